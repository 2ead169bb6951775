"""The matrix in memory: the C library and the Python package, on all threads."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import geoenc
import numpy as np
import rival
from harness import UTM, Array, Cell, Results, Scaling, best_of, case, describe, require_close
from inputs import EQUAL_AREA, SQUARE, load
from library import Call, Wkb

Job = tuple[str, dict[str, Any]]
ENCODINGS = ("mpp", "div", "distance", "signed_distance")
HARD = ("circle", "diagonals", "holes", "parts", "far points")


def on(name: str, size: int, **options: Any) -> Job:
    return name, {"size": (size, size), **options}


def jobs() -> Iterator[Job]:
    yield on("one point", 16, extent=SQUARE)
    yield on("1M buildings", 4)
    yield on("1M buildings", 16)
    yield on("1M buildings", 16, encoding="div")
    yield on("1M buildings, lon/lat", 16, crs=UTM)
    for size in (4, 16, 64, 256):
        yield on("land", size)
    yield on("land", 256, encoding="div")
    yield on("land, lon/lat", 256, crs=EQUAL_AREA)
    for name in HARD:
        yield on(name, 256, extent=SQUARE, encoding="distance")
    yield on("diagonals", 256, extent=SQUARE, encoding="div")
    for encoding in ENCODINGS:
        yield on("Kotka buildings", 16, encoding=encoding)
        yield on("Monaco land use", 32, encoding=encoding, frame="feature")
        yield "Monaco roads", {"encoding": encoding, "frame": "tile", "tile_size": 256}
    yield on("rivers", 64)
    yield on("countries", 256)
    yield on("Fiji roads, lon/lat", 16, crs="EPSG:3460")


def by_peer(method: rival.Method, shapes: Any, options: dict[str, Any]) -> Array:
    shapes = np.asarray(shapes.to_crs(options["crs"]).array if "crs" in options else shapes.array)
    return method(shapes, rival.samples_of(shapes, options), options.get("encoding", "mpp"))


def check(ours: Array, theirs: Array, options: dict[str, Any]) -> None:
    if options.get("encoding") == "div" and "frame" in options:
        # The peer rounds the shapes as it moves them, which tells where they lie on a cell's edge.
        require_close(np.mean(ours != theirs), np.array(0), 1e-3)
    else:
        # The peer leaves edges straight, where reprojection bends them by up to 1/1000 cell.
        require_close(ours, theirs, 0.02 if "crs" in options else 1e-6 * max(theirs.max(), 1))


def c_call(name: str, options: dict[str, Any]) -> Call:
    shapes = load(name).geometry
    return Call(Wkb(np.asarray(shapes.array)), {"source_crs": shapes.crs.srs, **options})


def touch(source: Wkb | Path, out: Array) -> None:
    """The floor: read every byte of the input, and fill the output."""
    if isinstance(source, Wkb):
        source.bytes.max()
    out.fill(1)


@case
def matrix_memory(scratch: Path) -> Results:
    warnings.filterwarnings("ignore", ".*no feature is anywhere near")
    for name, options in jobs():
        shapes = load(name).geometry
        call = c_call(name, options)
        peers = {}
        for peer, method in rival.methods(np.asarray(shapes.array), options).items():
            if peer == "numba":
                by_peer(method, shapes[:1], {**options, "size": (4, 4)})  # compiles it
            peers[peer], expected = best_of(partial(by_peer, method, shapes, options), 9, 2)
            check(call.values, expected, options)
        peer = min(peers, key=peers.__getitem__)
        in_c, _ = best_of(call.whole, 200, 1.5)
        out = np.empty_like(call.values)
        in_python, _ = best_of(partial(geoenc.encode, shapes, out=out, **options), 200, 1.5)
        require_close(out, call.values, 0)
        floor, _ = best_of(partial(touch, call.source, out), 200, 0.5)
        ours = {"C": in_c, "Python": in_python}
        yield Cell(f"{name}: {describe(options)}", ours, peer, peers[peer], floor)


def side_by_side(*calls: Call) -> None:
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(Call.whole, calls))


@case
def threads(scratch: Path) -> Results:
    """Whole calls of the C library, so parsing and indexing count. Two jobs of one thread that
    share nothing show what the machine itself can gain."""
    for name, options in [
        on("100k buildings", 16, frame="feature"),
        on("100k buildings, lon/lat", 16, crs=UTM),
        on("rivers", 64),
        on("land", 2048),
        on("land", 256),
        on("land, lon/lat", 256, crs=EQUAL_AREA),
        on("circle", 256, extent=SQUARE, encoding="distance"),
    ]:
        one, other, two = (c_call(name, {**options, "threads": count}) for count in (1, 1, 2))
        require_close(two.values, one.values, 0)
        timed = (one.whole, two.whole, partial(side_by_side, one, other))
        rounds = [[best_of(call, 10, 0.1)[0] for call in timed] for _ in range(15)]
        alone, shared, both = np.min(rounds, axis=0)
        yield Scaling(f"{name}: {describe(options)}", alone, shared, both, 1.7)
