"""The kernel alone, on one thread, against vectorised shapely."""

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
    UTM,
    Array,
    Ratio,
    Results,
    best_of,
    case,
    grid_points,
    read_shapes,
    require_close,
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


def time_kernel(
    scratch: Path, shapes: Array, encoding: str, isa: str = "auto"
) -> tuple[float, Array]:
    """On a grid of CELLS by CELLS over the shapes' bounds."""
    source, values = scratch / "shapes", scratch / "values"
    source.write_bytes(b"".join(len(w).to_bytes(8, "little") + w for w in shapely.to_wkb(shapes)))
    xmin, ymin, xmax, ymax = shapely.total_bounds(shapes)
    grid = (xmin, ymin, (xmax - xmin) / CELLS, (ymax - ymin) / CELLS, CELLS, CELLS)
    program = Path(os.environ["GEOENC_BUILD"]) / "bench/time_kernel"
    seconds = subprocess.check_output([program, source, values, isa, encoding, *map(str, grid)])
    kind = np.uint8 if encoding == "div" else np.float32
    return float(seconds), np.fromfile(values, kind).reshape(len(shapes), -1)


@case
def kernel_mpp(scratch: Path) -> Results:
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    for name, shapes in layers():
        bounds = shapely.total_bounds(shapes)
        points = grid_points(bounds, CELLS, CELLS)
        theirs, distances = best_of(partial(shapely.distance, shapes[:, None], points))
        expected = np.exp(-distances / ((bounds[2] - bounds[0]) / CELLS))
        for isa, note, target in [("auto", "", 100), ("avx2", ", AVX2 forced", 50)][
            : 1 + has_avx512
        ]:
            ours, values = time_kernel(scratch, shapes, "mpp", isa)
            require_close(values, expected)
            yield Ratio(f"Kernel, MPP, {name}{note}", "shapely.distance", ours, theirs, target)


@case
def kernel_div(scratch: Path) -> Results:
    for name, shapes in layers():
        shapes = shapes[shapely.is_valid(shapes)]
        samples = rival.samples_of(shapes, {"size": [CELLS]})
        theirs, expected = best_of(partial(rival.by_query, shapes, samples, "div"))
        ours, values = time_kernel(scratch, shapes, "div")
        require_close(values, expected, 0)
        yield Ratio(f"Kernel, DIV, {name}", "STRtree.query", ours, theirs, 3)


@case
def kernel_numba(scratch: Path) -> Results:
    """Both sides start from flat coordinates, and write to memory that they have used before."""
    counts = (1, 2, 3, 4, 6, 10, 16, 30, 60, 100, 300, 1000, 10_000)
    made = [(f"{n:,} vertices", walks(min(40_000 // n, 2000), n)) for n in counts]
    for name, shapes in [*made, *layers()]:
        shapes = shapes[shapely.is_valid(shapes)]
        members, grids, _ = rival.samples_of(shapes, {"size": [CELLS]})
        out = np.empty((len(shapes), CELLS**2), np.float32)
        loop = partial(brute.encode, brute.flatten(shapes), members, grids, CELLS, "mpp", out)
        numba.set_num_threads(1)
        theirs, expected = best_of(loop, runs=50)
        numba.set_num_threads(numba.config.NUMBA_NUM_THREADS)
        ours, values = time_kernel(scratch, shapes, "mpp")
        require_close(values, expected, 1e-6)
        yield Ratio(f"Kernel, MPP, {name}", "numba", ours, theirs, 3)
