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

import geoenc
import numpy as np
import pyarrow.parquet as pq
import pyogrio
import pyproj
import rival
import shapely
from harness import (
    ENCODE,
    Array,
    Cell,
    Results,
    best_of,
    case,
    command,
    describe,
    grid_points,
    require_close,
)
from inputs import EQUAL_AREA, SQUARE, load
from library import IMAGES, RASTER, VECTORS, Call
from tools import HERE, connection, copy_words, flags, source_of, values_of, words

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
    # Without Arrow, pyogrio cannot read a Parquet list of float32.
    yield on("geopandas", "100k buildings", 16, type="float64")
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


def input_time(job: Job, source: Path) -> float:
    """What GDAL and PROJ need, on one thread, to read the shapes and reproject each vertex once."""
    seconds, _ = best_of(partial(pyogrio.read_arrow, source, columns=[]), 3, 2)
    frame = load(job.name)
    if frame.crs.is_geographic:
        target = job.options.get("crs") or frame[:1000].estimate_utm_crs()
        transformer = pyproj.Transformer.from_crs(frame.crs, target, always_xy=True)
        x, y = shapely.get_coordinates(frame.geometry.array).T.copy()
        seconds += best_of(partial(transformer.transform, x, y), 3, 2)[0]
    return seconds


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
    *_, exact = rival.methods(np.asarray(load(job.name).geometry.array), job.options)
    label = f"{job.tool}, {job.name}: {describe(job.options)}"
    label += f", {job.suffix}" if job.tool == "gdal geoenc" else ""
    peer, reading = "rasterize" if approximate else exact, input_time(job, source)
    return Cell(label, {"GeoEnc": ours}, peer, theirs, floor, kernel, reading, 1.5)


def uncovered(values: Array, centres: Array, region: shapely.Geometry) -> Array:
    """The region minus the circles' discs, in cells: rough, and the usual way to decode."""
    discs = shapely.buffer(centres, -np.log(np.maximum(values, 1e-37)), quad_segs=4)
    return np.asarray(shapely.difference(region, shapely.union_all(discs, axis=1)))


def time_decoding(name: str, suffix: str, scratch: Path) -> Cell:
    encoded, out = scratch / f"encoded{suffix}", scratch / "out.parquet"
    command([*ENCODE, source_of(name, scratch), encoded, "--frame=feature"], encoded, runs=1)
    values, sides = geoenc.encode(load(name).geometry, frame="feature", sides=True)
    kernel, shapes = best_of(partial(geoenc.decode, values, frame="feature", sides=sides), 3)
    ours, _ = command(["gdal", "geoenc", "decode", "-q", encoded, out], out, budget=5)
    decoded = shapely.from_wkb(pq.read_table(out)["geometry"].to_pylist())
    require_close(shapely.get_coordinates(decoded), shapely.get_coordinates(shapes), 0)
    floor, _ = command(words("ogr2ogr", out, scratch / "copy.parquet"), scratch / "copy.parquet")
    centres = grid_points((0, 0, 16, 16), 16, 16)
    theirs, _ = best_of(partial(uncovered, values, centres, shapely.box(0, 0, 16, 16)), 1)
    label = f"gdal geoenc, {name}: decoding 16x16, from {suffix}"
    return Cell(label, {"GeoEnc": ours}, "shapely", theirs, floor, kernel, target=1.5)


@case
def matrix_files(scratch: Path) -> Results:
    for job in jobs():
        yield time_job(job, scratch)
    yield time_decoding("Kotka buildings", ".parquet", scratch)
    yield time_decoding("Monaco roads", ".zarr", scratch)
