"""The matrix from file to file, as whole processes.

The floor is the same tool on the finished file, and its output must equal ours. The kernel's time
is the C library's for the same values, once the shapes are loaded.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import geoenc
import numpy as np
import pyarrow.parquet as pq
import shapely
from harness import (
    ENCODE,
    UTM,
    Array,
    Cell,
    Overhead,
    Results,
    best_of,
    case,
    command,
    describe,
    parquet_values,
    require_close,
    spell,
)
from inputs import EQUAL_AREA, SQUARE, load
from library import IMAGES, RASTER, VECTORS, Call
from osgeo import gdal

HERE = Path(__file__).parent
CLIENT = (sys.executable, HERE / "clients.py")
BY_BAND = ("-co", "INTERLEAVE=BAND")
FINISHED = {
    "ogr2ogr": ".parquet",
    "geopandas": ".parquet",
    "geopandas, Arrow": ".parquet",
    "gdalmdimtranslate": ".zarr",
}


@dataclass
class Job:
    tool: str
    name: str
    options: dict[str, Any]
    suffix: str  # of the finished file


def on(tool: str, name: str, size: int | None, suffix: str = "", **options: Any) -> Job:
    options = {"size": (size, size), **options} if size else options
    return Job(tool, name, options, suffix or FINISHED.get(tool, ".tif"))


def jobs() -> Iterator[Job]:
    yield on("ogr2ogr", "1M buildings", 4)
    yield on("ogr2ogr", "1M buildings", 16)
    yield on("ogr2ogr", "100k buildings, lon/lat", 16)
    yield on("ogr2ogr", "100k buildings", 16, encoding="div")
    yield on("ogr2ogr", "100k buildings", 16, encoding="signed_distance", frame="feature")
    yield on("ogr2ogr", "100k buildings", None, frame="tile", tile_size=1600)
    yield on("ogr2ogr", "land", 256)
    yield on("ogr2ogr", "land, lon/lat", 256, crs=EQUAL_AREA)
    yield on("gdal geoenc", "1M buildings, lon/lat", 16, ".parquet")
    yield on("gdal geoenc", "rivers", 64, ".parquet", encoding="distance")
    yield on("geopandas", "100k buildings", 16)
    yield on("geopandas, Arrow", "100k buildings", 16)
    for tool in ("gdalmdimtranslate", "gdal geoenc"):
        yield on(tool, "1M buildings", 16, ".zarr")
        yield on(tool, "countries", 256, ".zarr", frame="feature")
    yield on("gdal geoenc", "100k buildings, lon/lat", 16, ".zarr", encoding="div")
    yield on("gdal geoenc", "100k buildings", None, ".zarr", frame="tile", tile_size=1600)
    for tool in ("gdal_translate", "gdal geoenc"):
        yield on(tool, "waterways", 8192, layout="grid")
        yield on(tool, "roads, lon/lat", 8192, layout="grid", encoding="div")
        yield on(tool, "roads", 1024, by="class", encoding="distance")
        yield on(tool, "roads", 16, layout="map", pixel_size=30)
        yield on(tool, "roads", 16, layout="rows")
    yield on("gdal_translate", "land, lon/lat", 4096, layout="grid", crs=EQUAL_AREA)
    yield on("gdal_translate", "1M buildings", 4096, layout="grid")
    yield on("gdal_translate", "circle", 1024, layout="grid", extent=SQUARE, encoding="distance")
    for tool in ("gdalwarp", "gdalinfo -stats", "rasterio"):
        yield on(tool, "roads", 4096, layout="grid")
        yield on(tool, "roads", 4, layout="map", pixel_size=15)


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
    tiled = gdal.Open(finished).GetRasterBand(1).GetBlockSize() == [256, 256]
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


def result_of(job: Job, run: list[object], out: Path) -> Array:
    if job.tool != "gdalinfo -stats":
        return values_of(out)
    bands = json.loads(subprocess.check_output(list(map(str, run))))["bands"]
    return np.array([[band[key] for key in ("minimum", "maximum", "mean")] for band in bands])


def kernel_time(job: Job, source: Path, finished: Path) -> float | None:
    """It also checks the finished file against the C library."""
    options = {k: v for k, v in job.options.items() if k not in ("layout", "pixel_size")}
    layout = job.options.get("layout", "grid" if job.suffix == ".tif" else None)
    call = Call(
        source,
        options,
        RASTER if layout == "grid" else IMAGES if job.suffix == ".zarr" else VECTORS,
    )
    stored = values_of(finished)
    if layout == "map":
        require_close(stored.max(axis=(1, 2)), call.values.max(axis=0), 0)
    else:
        stored = stored.T if layout == "rows" else stored
        require_close(stored.reshape(call.values.shape), call.values, 0)
    if job.tool == "rasterio":
        return None
    call.open()
    seconds, _ = best_of(call.read, 3, 2)
    call.close()
    return seconds


def source_of(name: str, scratch: Path) -> Path:
    path = scratch / f"{''.join(filter(str.isalnum, name))}.gpkg"
    if not path.exists():
        load(name).to_file(path, index=False, SPATIAL_INDEX="NO")
    return path


def time_job(job: Job, scratch: Path) -> Cell:
    source, finished = source_of(job.name, scratch), scratch / f"finished{job.suffix}"
    copies = job.tool.startswith("gdal") or job.tool == "ogr2ogr"
    out = scratch / f"out{job.suffix if copies else '.npy'}"
    command([*ENCODE, source, finished, *flags(job.options)], finished, runs=1)
    kernel = kernel_time(job, source, finished)
    if job.tool == "gdal geoenc":
        runs = [[*ENCODE, source, out, *flags(job.options)], copy_words(finished, out)]
    else:
        runs = [words(job.tool, it, out) for it in (connection(source, job.options), finished)]
    ours, ours_gave = command(runs[0], out, budget=5)[0], result_of(job, runs[0], out)
    floor, floor_gave = command(runs[1], out, budget=5)[0], result_of(job, runs[1], out)
    require_close(ours_gave, floor_gave, 0)

    # Where the tool does more than copy, a user would make the file and then run the tool on it.
    made = scratch / f"peer{'' if 'geopandas' in job.tool else job.suffix}"
    program = [sys.executable, HERE / "rival.py", source, made, json.dumps(job.options)]
    theirs = command(program, made, runs=2, budget=3)[0]
    theirs += floor if job.tool in ("gdalwarp", "gdalinfo -stats", "rasterio") else 0
    approximate = job.options.get("layout") == "grid" or "by" in job.options
    exact = "STRtree.query" if job.options.get("encoding") == "div" else "numba"
    label = f"{job.name}: {describe(job.options)}" + (f", {job.suffix}" if copies else "")
    return Cell(
        label, {job.tool: ours}, "rasterize" if approximate else exact, theirs, floor, kernel, 1.5
    )


def uncovered(values: Array, centres: Array, region: shapely.Geometry) -> Array:
    """The region minus the circles' discs, in cells: rough, and the usual way to decode."""
    discs = shapely.buffer(centres, -np.log(np.maximum(values, 1e-37)), quad_segs=4)
    return np.asarray(shapely.difference(region, shapely.union_all(discs, axis=1)))


def time_decoding(name: str, suffix: str, scratch: Path) -> Cell:
    encoded, out = scratch / f"encoded{suffix}", scratch / "out.parquet"
    command([*ENCODE, source_of(name, scratch), encoded, "--frame=feature"], encoded, runs=1)
    values = geoenc.encode(load(name).geometry, frame="feature")
    kernel, shapes = best_of(partial(geoenc.decode, values, frame="feature"), 3)
    ours, _ = command(["gdal", "geoenc", "decode", "-q", encoded, out], out, budget=5)
    decoded = shapely.from_wkb(pq.read_table(out)["geometry"].to_pylist())
    require_close(shapely.get_dimensions(decoded), shapely.get_dimensions(shapes), 0)
    floor, _ = command(words("ogr2ogr", out, scratch / "copy.parquet"), scratch / "copy.parquet")
    centres = shapely.points(np.indices((16, 16))[::-1].reshape(2, -1).T + 0.5)
    theirs, _ = best_of(partial(uncovered, values, centres, shapely.box(0, 0, 16, 16)), 1)
    label = f"{name}: decoding 16x16, from {suffix}"
    return Cell(label, {"gdal geoenc": ours}, "shapely", theirs, floor, kernel, 1.5)


@case
def matrix_files(scratch: Path) -> Results:
    for job in jobs():
        yield time_job(job, scratch)
    yield time_decoding("Kotka buildings", ".parquet", scratch)
    yield time_decoding("Monaco roads", ".zarr", scratch)


@case
def start_up(scratch: Path) -> Results:
    """Against GDAL's own nearest job on the same file, with the same reprojection."""
    table, image = scratch / "out.parquet", scratch / "out.tif"
    for name, crs in (("one point", UTM), ("one point, lon/lat", "EPSG:32635")):
        source, options = source_of(name, scratch), {"resolution": 10}
        moved = [] if crs == UTM else ["-t_srs", crs]
        plain = [*words("ogr2ogr", source, table), *moved]
        finished = scratch / "finished.tif"
        command([*ENCODE, source, finished], finished, runs=1)
        warped = [*words("gdal_translate", finished, image)]
        for tool, ours, theirs, out in [
            ("ogr2ogr", words("ogr2ogr", connection(source, options), table), plain, table),
            ("gdal geoenc", [*ENCODE, source, table, *flags(options)], plain, table),
            (
                "gdal_translate",
                words("gdal_translate", connection(source, options), image),
                warped,
                image,
            ),
        ]:
            times = [command(it, out, runs=25)[0] for it in (theirs, ours)]
            require_close(values_of(out).max(), np.array(1), 1e-6)
            yield Overhead(f"Start-up, {name}, {tool}", times[1], times[0], 10e-3)
