#!/bin/sh
# Encodes a small made-up village into the folder given. `make demo` runs it.
set -eu
sample=$(dirname "$0")/village.geojson
out=$1
run=$(cd "$(dirname "$0")/.." && pwd)/scripts/run
table=$out/village.gpkg
if ogrinfo --formats | grep -q Parquet; then
    table=$out/village.parquet
fi
mkdir -p "$out"
rm -f "$out/village.tif" "$out/village.png" "$table"

gdal_translate -q "GEOENC:$sample?by=class&resolution=1&scale=15" "$out/village.tif"
ogr2ogr --config GDAL_PAM_ENABLED NO "$table" "GEOENC:$sample?resolution=40"

# Each band is an ink on white paper. Red, green and blue channels would fail colour-blind readers.
GDAL_PAM_ENABLED=NO python - "$out/village.tif" "$out/village.png" <<'EOF'
import sys

import numpy as np
from osgeo import gdal, gdal_array

gdal.UseExceptions()
# Building, road, tree and water: the bands are sorted by class.
inks = np.array([(230, 97, 0), (50, 50, 50), (240, 210, 0), (0, 114, 178)]) / 255
bands = gdal_array.LoadFile(sys.argv[1])
paper = np.prod(1 - bands[:, None] * (1 - inks[:, :, None, None]), axis=0)
gdal_array.SaveArray(np.rint(255 * paper).astype("uint8"), sys.argv[2], "PNG")
EOF

cat <<EOF
Wrote, from $sample:
  $out/village.png	look at this first: how near each pixel is to buildings (orange),
			roads (grey), trees (yellow) and water (blue)
  $out/village.tif	those values: a band for each class, on 1 m pixels
  $table	each feature with its MPP vector, on a 40 m grid

On your own data (any vector format that GDAL reads; lengths are in metres for longitude/latitude):
  $run gdal_translate "GEOENC:your.gpkg?layout=grid&resolution=10&scale=100" near.tif
  $run ogr2ogr vectors.${table##*.} "GEOENC:your.gpkg?layer=NAME"
More recipes are in docs/recipes.md, and all options in docs/options.md.
EOF
