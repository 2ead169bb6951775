"""The Python package, from shapely geometries to a NumPy array, conversion included."""

import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dask
import geoenc
import geoenc.dask
import geopandas
import numpy as np
import pyarrow.parquet
import shapely
from harness import (
    UTM,
    Array,
    Ratio,
    Results,
    best_of,
    case,
    grid_points,
    race,
    read_shapes,
    require_close,
    timer_of,
)

CALLS = 200


def layers() -> Iterator[tuple[str, Array, int]]:
    for layer in ("buildings", "roads", "landuse"):
        yield f"Liechtenstein {layer}", read_shapes("liechtenstein.gpkg", layer, UTM), 20
    land = read_shapes("world.gpkg", "land_10m", "EPSG:6933")
    yield "largest land polygons", land[np.argsort(-shapely.get_num_coordinates(land))[:5]], 64


def vectorised(shapes: Array, points: Array, scale: float) -> Array:
    return np.asarray(np.exp(shapely.distance(shapes[:, None], points) / -scale), np.float32)


def checked_time(encode: Callable[[], Any], expected: Array) -> float:
    seconds, values = best_of(encode, runs=30)
    require_close(values, expected)
    return seconds


@case
def python_mpp(scratch: Path) -> Results:
    for name, shapes, cells in layers():
        extent = shapely.total_bounds(shapes)
        points, scale = grid_points(extent, cells, cells), (extent[2] - extent[0]) / cells
        peer = partial(vectorised, shapes, points, scale)
        expected = peer()
        for label, threads in (("", None), (", one thread", 1)):
            options = {"extent": extent, "size": (cells, cells), "threads": threads}
            ours = partial(checked_time, partial(geoenc.encode, shapes, **options), expected)
            job = f"{len(shapes):,} {name}, {cells}x{cells}{label}"
            yield race(job, "shapely", ours, timer_of(peer, 3), None if threads else 100, rounds=3)


def by_encoder(encoder: geoenc.MPPEncoder, shape: object) -> Array:
    for _ in range(CALLS):
        values = encoder.encode(shape).values()
    return values


def by_loop(encoder: geoenc.MPPEncoder, shape: shapely.Geometry) -> Array:
    """Quicker than geo-encodings, which takes each exponential on its own."""
    for _ in range(CALLS):
        distances = np.array([shape.distance(point) for point in encoder.ref_points])
        values = np.exp(distances / -encoder.scale)
    return np.asarray(values)


def encoder_of(cells: int) -> geoenc.MPPEncoder:
    return geoenc.MPPEncoder((0, 0, 100, 100), 100 / cells, center=True)


def time_encoder(cells: int, shape: shapely.Geometry, expected: Array) -> float:
    seconds, values = best_of(partial(by_encoder, encoder_of(cells), shape), runs=100)
    require_close(values, expected, 1e-12)
    return seconds


@case
def python_one_shape(scratch: Path) -> Results:
    shape = shapely.from_wkt("POLYGON ((31 22, 58 18, 63 47, 49 49, 51 66, 37 68, 31 22))")
    for cells in (20, 16, 6):
        peer = partial(by_loop, encoder_of(cells), shape)
        ours = partial(time_encoder, cells, shape, peer())
        job = f"{CALLS} calls of `MPPEncoder.encode(shape).values()`, 6 vertices, {cells}x{cells}"
        yield race(job, "a loop", ours, timer_of(peer, 5), 20, rounds=5)


def write_part(source: Path, **options: Any) -> Path:
    output = source.with_name(uuid.uuid4().hex)
    with dask.config.set(scheduler="synchronous"):
        geoenc.dask.to_parquet([source], output, **options)
    return output


@case
def python_dask_worker(scratch: Path) -> Results:
    """What one core of a cluster does: read longitudes and latitudes, reproject, encode, write."""
    town = read_shapes("liechtenstein.gpkg", "buildings")
    many = np.resize(town, 100_000)
    extent = shapely.total_bounds(read_shapes("liechtenstein.gpkg", "buildings", UTM))
    jobs: list[tuple[str, Array, dict[str, Any]]] = [
        ("one grid", many, {"crs": UTM, "extent": extent, "size": (16, 16)}),
        ("a grid each", many, {"crs": UTM, "frame": "feature"}),
        # One far shape makes the data too wide for a UTM zone.
        ("a projection each", np.append(town[:9_999], shapely.Point(100, 0)), {"frame": "feature"}),
    ]
    source = scratch / "part.parquet"
    for name, shapes, options in jobs:
        geopandas.GeoDataFrame(geometry=shapes, crs="EPSG:4326").to_parquet(source)
        theirs, expected = best_of(partial(geoenc.encode, source, threads=1, **options), runs=3)
        ours, output = best_of(partial(write_part, source, threads=1, **options), runs=3)
        column = pyarrow.parquet.read_table(output)["mpp"].combine_chunks()
        require_close(column.flatten().to_numpy().reshape(len(column), -1), expected, 0)
        job = f"`geoenc.dask.to_parquet`, each building, 16x16, {name}, one thread"
        yield Ratio(job, "without Dask or writing", ours / len(shapes), theirs / len(shapes))
