"""The command lines of GDAL's tools and of Python clients, and the files they read and write."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
from harness import Array, parquet_values, spell
from inputs import load
from osgeo import gdal

HERE = Path(__file__).parent
CLIENT = (sys.executable, HERE / "clients.py")
BY_BAND = ("-co", "INTERLEAVE=BAND")


def flags(options: dict[str, Any]) -> list[str]:
    return [f"--{key.replace('_', '-')}={spell(value)}" for key, value in options.items()]


def connection(source: Path, options: dict[str, Any]) -> str:
    return f"GEOENC:{source}?{urlencode({k: spell(v) for k, v in options.items()}, safe=',:')}"


def words(tool: str, dataset: object, out: Path) -> list[object]:
    commands: dict[str, list[object]] = {
        "ogr2ogr": [out, dataset],
        "gdal_translate": ["-q", dataset, out],
        "gdalmdimtranslate": ["-q", dataset, out],
        "gdalwarp": ["-q", "-t_srs", "EPSG:3857", dataset, out],
    }
    clients = {"rasterio": "windows", "geopandas": "frame", "geopandas, Arrow": "arrow_frame"}
    if tool in clients:
        return [*CLIENT, clients[tool], dataset, out]
    if tool == "gdalinfo -stats":
        return ["gdalinfo", "-stats", "-json", "--config", "GDAL_PAM_ENABLED=NO", dataset]
    return [tool, *commands[tool]]


def copy_words(finished: Path, out: Path) -> list[object]:
    """GDAL's own copy, with the creation options that `gdal geoenc` picks."""
    if finished.suffix != ".tif":
        return words(
            "ogr2ogr" if finished.suffix == ".parquet" else "gdalmdimtranslate", finished, out
        )
    with gdal.Open(finished) as raster:
        tiled = raster.GetRasterBand(1).GetBlockSize() == [256, 256]
    return [*words("gdal_translate", finished, out), *BY_BAND, "-co", f"TILED={tiled}"]


def values_of(path: Path) -> Array:
    if path.suffix == ".npy":
        return np.asarray(np.load(path))
    if path.suffix == ".parquet":
        return parquet_values(path)
    if path.suffix == ".tif":
        return np.asarray(gdal.Open(path).ReadAsArray())
    root = gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER).GetRootGroup()
    arrays = map(root.OpenMDArray, root.GetMDArrayNames())
    return np.asarray(max(arrays, key=lambda a: a.GetDimensionCount()).ReadAsArray())


def source_of(name: str, scratch: Path) -> Path:
    path = scratch / f"{''.join(filter(str.isalnum, name))}.gpkg"
    if not path.exists():
        load(name).to_file(path, index=False, SPATIAL_INDEX="NO")
    return path
