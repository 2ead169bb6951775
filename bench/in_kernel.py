"""The kernel alone, on one thread, against vectorised shapely."""

import math
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import brute
import numba
import numpy as np
import rival
import shapely
from harness import (
    MPP_BOUND,
    UTM,
    Array,
    Results,
    case,
    grid_points,
    race,
    read_shapes,
    require_close,
    timer_of,
)
from inputs import walks

CELLS = 20


def layers() -> Iterator[tuple[str, Array]]:
    for layer in ("buildings", "roads", "landuse"):
        yield f"Liechtenstein {layer}", read_shapes("liechtenstein.gpkg", layer, UTM)
    yield "New York boroughs", read_shapes("nybb.gpkg", "boroughs")
    # The kernel's thresholds were set on the layers above, and not on these.
    yield "Helsinki buildings", read_shapes("helsinki.gpkg", "buildings", "EPSG:32635")
    yield "Baltimore roads", read_shapes("baltimore.gpkg", "roads", "EPSG:32618")


def time_kernel(scratch: Path, shapes: Array, encoding: str, cells: int) -> tuple[float, Array]:
    """On a square grid over the shapes' bounds."""
    source, values = scratch / "shapes", scratch / "values"
    source.write_bytes(b"".join(len(w).to_bytes(8, "little") + w for w in shapely.to_wkb(shapes)))
    xmin, ymin, xmax, ymax = shapely.total_bounds(shapes)
    grid = (xmin, ymin, (xmax - xmin) / cells, (ymax - ymin) / cells, cells, cells)
    program = Path(os.environ["GEOENC_BUILD"]) / "bench/time_kernel"
    isa = os.environ.get("GEOENC_ISA", "auto")
    seconds = subprocess.check_output([program, source, values, isa, encoding, *map(str, grid)])
    kind = np.uint8 if encoding == "div" else np.float32
    return float(seconds), np.fromfile(values, kind).reshape(len(shapes), -1)


def checked_time(scratch: Path, shapes: Array, expected: Array, bound: float) -> float:
    encoding = "div" if expected.dtype == np.uint8 else "mpp"
    seconds, values = time_kernel(scratch, shapes, encoding, math.isqrt(expected.shape[1]))
    require_close(values, expected, bound)
    return seconds


@case
def kernel_mpp(scratch: Path) -> Results:
    for name, shapes in layers():
        bounds = shapely.total_bounds(shapes)
        points = grid_points(bounds, CELLS, CELLS)
        peer = partial(shapely.distance, shapes[:, None], points)
        expected = np.exp(-peer() / ((bounds[2] - bounds[0]) / CELLS))
        ours = partial(checked_time, scratch, shapes, expected, MPP_BOUND)
        yield race(f"MPP, {name}", "shapely.distance", ours, timer_of(peer, 3), 100, rounds=5)


@case
def kernel_div(scratch: Path) -> Results:
    for name, shapes in layers():
        shapes = shapes[shapely.is_valid(shapes)]
        samples = rival.samples_of(shapes, {"size": [CELLS]})
        peer = partial(rival.by_query, shapes, samples, "div")
        ours = partial(checked_time, scratch, shapes, peer(), 0)
        yield race(f"DIV, {name}", "STRtree.query", ours, timer_of(peer, 20), 3, rounds=3)


@case
def kernel_numba(scratch: Path) -> Results:
    """Both sides start from flat coordinates, and write to memory that they have used before."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    for cells in (16, 64):
        for vertices in (1, 2, 4, 10, 30, 100, 300, 1000, 10_000):
            shapes = walks(min(40_000 // vertices, 2**19 // cells**2), vertices)
            members, grids, _ = rival.samples_of(shapes, {"size": [cells]})
            out = np.empty((len(shapes), cells**2), np.float32)
            loop = partial(brute.encode, brute.flatten(shapes), members, grids, cells, "mpp", out)
            ours = partial(checked_time, scratch, shapes, loop().copy(), 1e-6)
            size = f"{vertices:,} vertices" if vertices > 1 else "1 vertex"
            job = f"{len(shapes):,} shapes of {size}, {cells}x{cells}"
            # numba stays on the CPU's best instruction set, so only that one is compared.
            yield race(job, "numba", ours, timer_of(loop, 1000), 3, rounds=4, avx2=False)
    numba.set_num_threads(threads)
