"""File to file, as whole processes."""

import sys
from pathlib import Path

import geopandas
import numpy as np
import pyarrow.parquet as pq
import shapely
import zarr
from harness import (
    ENCODE,
    UTM,
    Array,
    Memory,
    Results,
    Timer,
    case,
    command,
    data,
    parquet_values,
    race,
    require_close,
)
from inputs import buildings
from osgeo import gdal

PEER = (sys.executable, Path(__file__).with_name("peers.py"))
LAYERS = "buildings,roads,landuse,waterways"


def process(words: list[object], out: Path, runs: int = 1) -> Timer:
    return lambda: command(words, out, runs)[0]


def write_buildings(path: Path, count: int) -> Path:
    buildings(count).to_file(path, layer="buildings", index=False, SPATIAL_INDEX="NO")
    return path


@case
def parquet(scratch: Path) -> Results:
    source, out = write_buildings(scratch / "in.gpkg", 100_000), scratch / "out.parquet"
    peer_out = scratch / "peer.parquet"
    theirs = process([*PEER, "parquet", source, peer_out, 20], peer_out)
    tools: dict[str, list[object]] = {
        "gdal geoenc": [*ENCODE, source, out, "--size", "20,20"],
        "ogr2ogr": ["ogr2ogr", out, f"GEOENC:{source}?size=20,20"],
    }
    for tool, words in tools.items():
        job = f"100,000 buildings to Parquet, {tool}"
        result = race(job, "geopandas", process(words, out, 5), theirs, 20, rounds=3)
        require_close(parquet_values(out), parquet_values(peer_out))
        yield result


@case
def parquet_memory(scratch: Path) -> Results:
    out, limit = scratch / "out.parquet", None
    for count in (100_000, 1_000_000):
        source = write_buildings(scratch / f"{count}.gpkg", count)
        _, peak = command([*ENCODE, source, out, "--size", "20,20"], out, runs=2)
        require_close(np.array(pq.read_metadata(out).num_rows), np.array(count), 0)
        yield Memory(f"{count:,} buildings to Parquet", peak, limit)
        limit = min(1.3 * peak, 500)


def write_template(path: Path, pixels: int, resolution: float) -> Path:
    """A square raster about the middle of Liechtenstein."""
    raster = gdal.GetDriverByName("GTiff").Create(path, pixels, pixels, options=["SPARSE_OK=YES"])
    half = pixels * resolution / 2
    raster.SetGeoTransform([541_500 - half, resolution, 0, 5_222_500 + half, 0, -resolution])
    raster.SetProjection(UTM)
    raster.Close()
    return path


def write_projected(path: Path, layers: str) -> Path:
    """Already in the grid's CRS, so that both sides and the check see the very same shapes."""
    for layer in layers.split(","):
        frame = geopandas.read_file(data("liechtenstein.gpkg"), layer=layer).to_crs(UTM)
        frame[frame.is_valid].to_file(path, layer=layer)
    return path


def check_pixels(path: Path, band: int, shapes: Array, scale: float) -> None:
    """Compares 20,000 random pixels with exact distances."""
    raster = gdal.Open(path)
    column, row = np.random.default_rng(band).integers(raster.RasterXSize, size=(2, 20_000))
    x0, step, _, y0, _, _ = raster.GetGeoTransform()
    points = shapely.points(x0 + (column + 0.5) * step, y0 - (row + 0.5) * step)
    _, distances = shapely.STRtree(shapes).query_nearest(
        points, return_distance=True, all_matches=False
    )
    require_close(raster.GetRasterBand(band).ReadAsArray()[row, column], np.exp(-distances / scale))


@case
def proximity(scratch: Path) -> Results:
    source, out = data("liechtenstein.gpkg"), scratch / "out.tif"
    like = write_template(scratch / "like.tif", 4096, 6)
    theirs = process([*PEER, "proximity", source, out, like, 100, LAYERS], out)
    options = ["--like", like, "--layer", LAYERS, "--scale", 100]
    ours = process([*ENCODE, source, out, *options], out, 3)
    result = race("Four layers to a 4096² MPP GeoTIFF", "ComputeProximity", ours, theirs, 4, 3)
    # The few long edges that reprojection bends would differ from shapely's straight ones.
    projected = scratch / "projected.gpkg"
    gdal.VectorTranslate(
        projected, f"GEOENC:{source}?like={like}&layer={LAYERS}", selectFields=["class"]
    ).Close()
    for band, layer in enumerate(LAYERS.split(","), 1):
        shapes = np.asarray(geopandas.read_file(projected, layer=layer).geometry.array)
        check_pixels(out, band, shapes, 100)
    yield result


@case
def stack_memory(scratch: Path) -> Results:
    source, out = write_projected(scratch / "in.gpkg", "roads"), scratch / "out.tif"
    like = write_template(scratch / "like.tif", 10_980, 2.5)
    classes = ["residential", "service", "track", "path", "footway", "secondary"]
    options = ["--like", like, "--by", "class", "--classes", ",".join(classes), "--scale", 100]
    _, peak = command([*ENCODE, source, out, *options, "--config", "GDAL_CACHEMAX=64"], out, runs=1)
    roads = geopandas.read_file(source)
    check_pixels(out, 6, np.asarray(roads[roads["class"] == classes[5]].geometry.array), 100)
    yield Memory("10,980² x 6 classes to GeoTIFF, 64 MB block cache", peak, 500)


@case
def div_raster(scratch: Path) -> Results:
    source, out = (
        write_projected(scratch / "in.gpkg", "buildings,roads,landuse"),
        scratch / "out.tif",
    )
    half, pixels = 12_288, 8192
    extent = [541_500 - half, 5_222_500 - half, 541_500 + half, 5_222_500 + half]
    for layer in ("buildings", "roads", "landuse"):
        burn = ["-at", "-burn", 1, "-ot", "Byte", "-l", layer, "-te", *extent, "-tr", 3, 3]
        theirs = process(["gdal_rasterize", "-q", *burn, source, out], out)
        options = ["--layer", layer, "--extent", ",".join(map(str, extent)), "--resolution", 3]
        ours = process([*ENCODE, source, out, "--encoding", "div", *options], out)
        result = race(f"8192² DIV GeoTIFF, {layer}", "gdal_rasterize -at", ours, theirs, 2, 15)
        column, row = np.random.default_rng(0).integers(pixels, size=(2, 200_000))
        x, y = extent[0] + 3 * column, extent[3] - 3 * row
        tree = shapely.STRtree(np.asarray(geopandas.read_file(source, layer=layer).geometry.array))
        expected = np.zeros(len(x))
        expected[tree.query(shapely.box(x, y - 3, x + 3, y), predicate="intersects")[0]] = 1
        require_close(gdal.Open(out).ReadAsArray()[row, column], expected, 0)
        yield result


@case
def tokens(scratch: Path) -> Results:
    layers, extent = LAYERS + ",pois", "535000,5210000,549000,5236000"
    source = write_projected(scratch / "in.gpkg", layers)
    out, peer_out = scratch / "out.zarr", scratch / "out.npz"
    theirs = process([*PEER, "tokens", source, peer_out, layers, extent], peer_out)
    options = ["--frame", "tile", "--tile-size", 2000, "--tile-stride", 1000, "--resolution", 100]
    more = ["--clip", "--min-features", 20, "--extent", extent, "--crs", UTM]
    ours = process([*ENCODE, source, out, *options, *more], out, 3)
    result = race("Tile tokens for Liechtenstein, to Zarr", "STRtree", ours, theirs, 20, 2)
    for layer, expected in np.load(peer_out).items():
        images = np.asarray(zarr.open_array(str(out / layer / "mpp"), mode="r"))
        require_close(images[:, ::-1].reshape(len(images), -1), expected)
    yield result
