"""The shapes that the matrix is timed on: real ones, and ones made to defeat culling."""

from collections.abc import Callable
from functools import cache

import geopandas
import numpy as np
import shapely
from harness import UTM, Array, data

EQUAL_AREA = "EPSG:6933"
SIDE = 1000.0  # the made shapes are for the extent (0, 0, SIDE, SIDE)
SQUARE = (0, 0, SIDE, SIDE)


def real(name: str, layer: str, crs: str | None = None) -> geopandas.GeoDataFrame:
    """Valid shapes only, as the peers have no rule for the others."""
    frame = geopandas.read_file(data(f"{name}.gpkg"), layer=layer)
    frame = frame.to_crs(crs) if crs else frame
    return frame[frame.is_valid].reset_index(drop=True)


def buildings(count: int, crs: str | None = None) -> geopandas.GeoDataFrame:
    """Liechtenstein's, repeated some ten metres apart until there are enough."""
    frame = real("liechtenstein", "buildings", crs)
    rows = np.arange(count)
    shapes = np.asarray(frame.geometry.array)[rows % len(frame)]
    steps = np.repeat(rows // len(frame), shapely.get_num_coordinates(shapes))
    moved = shapely.transform(shapes, lambda xy: xy + steps[:, None] * (10 if crs else 1e-4))
    return frame.iloc[rows % len(frame)].set_geometry(moved, crs=frame.crs).reset_index(drop=True)


def made(*shapes: shapely.Geometry) -> geopandas.GeoDataFrame:
    return geopandas.GeoDataFrame({"class": ["made"] * len(shapes)}, geometry=[*shapes], crs=UTM)


def circle(vertices: int) -> shapely.Geometry:
    angle = np.linspace(0, 2 * np.pi, vertices)
    return shapely.LineString(SIDE / 2 + SIDE * np.column_stack([np.cos(angle), np.sin(angle)]))


def diagonals(count: int) -> shapely.Geometry:
    ends = np.random.default_rng(0).uniform(-0.1 * SIDE, 0.1 * SIDE, (count, 2, 2))
    ends[:, 1] += SIDE
    ends[::2, :, 0] = SIDE - ends[::2, :, 0]
    return shapely.multilinestrings(ends)


def discs(across: int) -> Array:
    step = SIDE / across
    centres = (np.indices((across, across)).reshape(2, -1).T + 0.5) * step
    centres += np.random.default_rng(0).uniform(-step / 8, step / 8, centres.shape)
    return np.asarray(shapely.buffer(shapely.points(centres), step / 3, quad_segs=3))


def far_cloud(count: int) -> shapely.Geometry:
    return shapely.multipoints(np.random.default_rng(0).normal(6 * SIDE, SIDE / 4, (count, 2)))


def walks(count: int, vertices: int) -> Array:
    """Random walks that span about a quarter of the extent; one vertex gives points."""
    rng = np.random.default_rng(vertices)
    xy = rng.normal(0, SIDE / 8 / np.sqrt(vertices), (count, vertices, 2)).cumsum(axis=1)
    xy += rng.uniform(0, SIDE, (count, 1, 2))
    return np.asarray(shapely.linestrings(xy) if vertices > 1 else shapely.points(xy[:, 0]))


MAKERS: dict[str, Callable[[], geopandas.GeoDataFrame]] = {
    "one point": lambda: made(shapely.Point(230, 370)),
    "one point, lon/lat": lambda: real("kotka", "pois")[:1],
    "1M buildings": lambda: buildings(1_000_000, UTM),
    "1M buildings, lon/lat": lambda: buildings(1_000_000),
    "100k buildings": lambda: buildings(100_000, UTM),
    "100k buildings, lon/lat": lambda: buildings(100_000),
    "land": lambda: geopandas.read_file(data("world.gpkg"), layer="land_10m_merged").to_crs(
        EQUAL_AREA
    ),
    "land, lon/lat": lambda: geopandas.read_file(data("world.gpkg"), layer="land_10m_merged"),
    "roads": lambda: real("liechtenstein", "roads", UTM),
    "roads, lon/lat": lambda: real("liechtenstein", "roads"),
    "waterways": lambda: real("liechtenstein", "waterways", UTM),
    "Kotka buildings": lambda: real("kotka", "buildings", "EPSG:32635"),
    "Monaco roads": lambda: real("monaco", "roads", UTM),
    "Monaco land use": lambda: real("monaco", "landuse", UTM),
    "rivers": lambda: real("world", "rivers_10m", EQUAL_AREA),
    "countries": lambda: real("world", "countries_50m", EQUAL_AREA),
    "Fiji roads, lon/lat": lambda: real("fiji", "roads"),
    "circle": lambda: made(circle(100_000)),
    "diagonals": lambda: made(diagonals(5000)),
    "holes": lambda: made(
        shapely.Polygon(shapely.box(*SQUARE).exterior, shapely.get_exterior_ring(discs(70)))
    ),
    "parts": lambda: made(shapely.multipolygons(discs(70))),
    "far points": lambda: made(far_cloud(200_000)),
}


@cache
def load(name: str) -> geopandas.GeoDataFrame:
    return MAKERS[name]()
