"""How well real shapes come back from their encodings. It prints Markdown tables.

The sample is a seeded draw of valid shapes from four towns on which the decoder was not tuned.
Each is encoded on a fitted grid, and decoded on one thread without being told its type.
"""

import time
from dataclasses import dataclass
from typing import Any

import geoenc
import numpy as np
import shapely
from harness import Array, marked, read_shapes

TOWNS = {"helsinki": 32635, "kotka": 32635, "baltimore": 32618, "monaco": 32632}
LAYERS = {"points": "pois", "buildings": "buildings", "roads": "roads"}
A_TOWN = 300  # every town has this many buildings and roads, so all weigh alike
NOISE = 0.01
STEP = 0.05  # outlines are compared at their vertices and at this spacing, in cells


@dataclass
class Outcome:
    """Each array has an item for each shape."""

    error: Array  # Hausdorff distance between outlines, in cells
    overlap: Array  # intersection over union; NaN without an area
    vertices: Array  # as a multiple of the original's
    valid: Array
    residual: Array  # in cells
    milliseconds: float  # of CPU time for a shape


def draw(town: str, layer: str) -> Array:
    shapes = read_shapes(f"{town}.gpkg", layer, f"EPSG:{TOWNS[town]}")
    shapes = shapes[shapely.is_valid(shapes) & ~shapely.is_empty(shapes)]
    return np.random.default_rng(0).permutation(shapes)[:A_TOWN]


def hausdorff(one: Any, other: Any, cell: float) -> float:
    if other.is_empty:
        return float("inf")
    a, b = (
        shapely.GeometryCollection([p.boundary if p.area else p for p in shapely.get_parts(shape)])
        for shape in (one, other)
    )

    def farthest(start: Any, end: Any) -> float:
        points = shapely.points(shapely.get_coordinates(shapely.segmentize(start, STEP * cell)))
        return float(shapely.distance(points, end).max())

    return max(farthest(a, b), farthest(b, a)) / cell


def round_trip(shapes: Array, size: int, kind: str) -> Outcome:
    options: dict[str, Any] = {"frame": "feature", "size": (size, size), "threads": 1}
    options["encoding"] = "div" if kind == "DIV" else "mpp"
    values, sides = geoenc.encode(shapes, sides=True, **options)
    if kind == "noisy MPP":
        values = values + np.random.default_rng(1).normal(0, NOISE, values.shape)
        options["tolerance"] = NOISE
    start = time.process_time()
    decoded, residuals = geoenc.decode(values, sides=sides, residual=True, **options)
    seconds = time.process_time() - start
    cells = sides["grid_resolution"]
    overlap = np.full(len(shapes), np.nan)
    if shapely.area(shapes).all():
        shared = shapely.area(shapely.intersection(shapes, decoded))
        overlap = shared / (shapely.area(shapes) + shapely.area(decoded) - shared)
    return Outcome(
        np.array([hausdorff(*each) for each in zip(shapes, decoded, cells, strict=True)]),
        overlap,
        shapely.get_num_coordinates(decoded) / shapely.get_num_coordinates(shapes),
        shapely.is_valid(decoded),
        residuals / cells,
        1000 * seconds / len(shapes),
    )


def ninetieth(error: Array) -> float:
    return float(np.quantile(error, 0.9, method="higher"))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_targets(found: dict[tuple[int, str, str], Outcome]) -> None:
    def check(what: str, value: float, bound: float, at_least: bool = False) -> None:
        target = f"at {'least' if at_least else 'most'} {bound:g}"
        print_row(
            what, marked(f"{value:.3g}", value >= bound if at_least else value <= bound), target
        )

    print_head("At 32 x 32", "Measured", "Target")
    check("points, largest error", found[32, "MPP", "points"].error.max(), 1e-5)
    for layer, bound in (("buildings", 0.15), ("roads", 0.05)):
        error = found[32, "MPP", layer].error
        check(f"{layer}, share within 0.01", float(np.mean(error <= 0.01)), 0.8, at_least=True)
        check(f"{layer}, 90th percentile", ninetieth(error), bound)
    overlap = float(np.median(found[32, "noisy MPP", "buildings"].overlap))
    check("noisy buildings, median IoU", overlap, 0.98, at_least=True)
    check("noisy roads, median error", np.median(found[32, "noisy MPP", "roads"].error), 0.15)
    for kind in ("MPP", "noisy MPP"):
        mean = np.mean([found[32, kind, layer].milliseconds for layer in ("buildings", "roads")])
        check(f"{kind}, mean ms for a building or road", float(mean), 2)


def main() -> None:
    found = {}
    samples = {name: [draw(town, layer) for town in TOWNS] for name, layer in LAYERS.items()}
    print(", ".join(f"{sum(map(len, parts))} {name}" for name, parts in samples.items()))
    measures = ("Within 0.01", "Median", "90th percentile")
    print_head("Grid", "Values", "Shapes", *measures, "Median IoU", "Vertices", "Invalid", "ms")

    def summary(error: Array) -> list[str]:
        share = np.mean(error <= 0.01)
        return [f"{share:.1%}", f"{np.median(error):.2g}", f"{ninetieth(error):.3g}"]

    for size in (32, 16):
        for kind in ("MPP", "noisy MPP", "DIV"):
            for name, parts in samples.items():
                o = found[size, kind, name] = round_trip(np.concatenate(parts), size, kind)
                overlap = f"{np.median(o.overlap):.3f}".replace("nan", "")
                rest = (f"{np.mean(o.vertices):.2f}x", (~o.valid).sum(), f"{o.milliseconds:.2f}")
                print_row(size, kind, name, *summary(o.error), overlap, *rest)
    print_targets(found)
    print_head("Buildings, MPP at 32 x 32", *measures)
    errors = np.split(found[32, "MPP", "buildings"].error, len(TOWNS))
    for town, error in zip(TOWNS, errors, strict=True):
        print_row(town.title(), *summary(error))
    unsettled = np.mean(found[32, "MPP", "buildings"].residual > 0.002)
    print(f"\n{unsettled:.1%} of these buildings end with a residual above 0.002 cell.")
    for name in ("buildings", "roads"):
        few = np.concatenate([part[:5] for part in samples[name]])
        fine = round_trip(few, 256, "MPP")
        print(f"At 256 x 256, {len(few)} {name} take {fine.milliseconds:.0f} ms each.")


if __name__ == "__main__":
    main()
