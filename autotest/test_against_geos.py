"""Seeded random shapes and real ones, against shapely."""

import numpy as np
import oracle
import pytest
from oracle import Grid, assert_matches
from osgeo import ogr
from shapely.geometry import GeometryCollection, LineString, MultiPoint, MultiPolygon, Point
from support import (
    ENCODINGS,
    WORKED_EXAMPLE,
    open_vector,
    raster_values,
    stored,
    vector_values,
    write_layer,
)

EXTENT = (500_000, 5_000_000, 500_130, 5_000_090)


def random_shapes(seed):
    rng = np.random.default_rng(seed)

    def spot():
        return rng.uniform(np.subtract(EXTENT[:2], 20), np.add(EXTENT[2:], 20))

    def line(count):
        return LineString(spot() + rng.normal(0, 6, (count, 2)).cumsum(axis=0))

    def blob(count):
        return line(count).buffer(rng.uniform(1, 9), 3)

    return [
        Point(spot()),
        MultiPoint([spot() for _ in range(9)]),
        line(2),
        line(40),
        line(700),
        blob(3),
        blob(200),
        blob(20).difference(blob(60)),
        MultiPolygon(oracle.parts(blob(5).union(blob(5)).union(blob(5)))),
        GeometryCollection([Point(spot()), line(5), blob(4)]),
    ]


@pytest.mark.parametrize("outline", [False, True])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", [1, 2])
def test_random_shapes(tmp_path, seed, encoding, outline):
    shapes = random_shapes(seed)
    source = write_layer(tmp_path / "shapes.gpkg", shapes, "EPSG:32632")
    grid = Grid.over(EXTENT, (10, 7.5))
    values = vector_values(
        source, extent=EXTENT, resolution=(10, 7.5), encoding=encoding, outline=outline
    )
    expected = [oracle.values(shape, grid, encoding, outline=outline) for shape in shapes]
    assert_matches(values, expected, encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("layer", ["buildings", "roads", "landuse", "pois"])
def test_real_shapes_in_longitude_and_latitude(data, layer, encoding):
    source, where = data / "liechtenstein.gpkg", "fid % 401 = 0"
    options = {"layer": layer, "where": where, "encoding": encoding, "resolution": 2000}
    dataset = open_vector(source, **options)
    assert stored(dataset)["crs"] == "EPSG:32632"
    shapes, grid = oracle.read_shapes(source, layer, "EPSG:32632", where), Grid.stored_in(dataset)
    assert len(shapes) > 2
    expected = [oracle.values(shape, grid, encoding) for shape in shapes]
    assert_matches(vector_values(source, **options), expected, encoding)


@pytest.mark.usefixtures("isa")
def test_boroughs_in_feet(data):
    source = data / "nybb.gpkg"
    grid = Grid.stored_in(open_vector(source, size=(7, 9)))
    expected = [oracle.values(shape, grid) for shape in oracle.read_shapes(source, "boroughs")]
    assert_matches(vector_values(source, size=(7, 9)), expected)


def test_the_worked_example(tmp_path):
    source = write_layer(tmp_path / "point.gpkg", ["POINT (23 37)"])
    values = vector_values(source, extent=(0, 0, 100, 100), resolution=20, anchor="corner")
    assert values.shape == (1, 36)
    np.testing.assert_allclose(values[0, :3], WORKED_EXAMPLE, atol=2e-8)


@pytest.mark.parametrize("kind", ["float32", "float64", "uint8"])
def test_scale_floor_and_type(tmp_path, kind):
    shapes = random_shapes(3)
    source = write_layer(tmp_path / "shapes.gpkg", shapes)
    values = vector_values(source, extent=EXTENT, resolution=10, scale=25, floor=0.2, type=kind)
    exact = np.array([oracle.values(shape, Grid.over(EXTENT, 10), scale=25) for shape in shapes])
    exact[exact <= 0.2] = 0
    assert values.dtype == kind
    if kind == "uint8":
        np.testing.assert_array_equal(values, np.round(255 * exact))
    else:
        assert_matches(values, exact)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_layer_is_the_union_of_its_features(tmp_path, encoding):
    shapes = random_shapes(4)
    source = write_layer(tmp_path / "shapes.gpkg", [*shapes, None])
    grid = Grid.over(EXTENT, 5)
    values = raster_values(source, extent=EXTENT, resolution=5, encoding=encoding, layout="grid")
    assert_matches(values[0], grid.image(oracle.values(shapes, grid, encoding)), encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_map_pixel_holds_the_union_of_the_features_that_touch_it(tmp_path, encoding):
    shapes = random_shapes(5)
    source = write_layer(tmp_path / "shapes.gpkg", shapes)
    grid, pixels = Grid.over(EXTENT, (32.5, 30)), Grid.over(EXTENT, 10)
    expected = [
        oracle.values([shape for shape in shapes if shape.intersects(pixel)], grid, encoding)
        for pixel in pixels.cells()
    ]
    values = raster_values(
        source, extent=EXTENT, size=(4, 3), pixel_size=10, encoding=encoding, layout="map"
    )
    assert_matches(values, pixels.image(np.transpose(expected)), encoding)


def test_arcs_stay_true_when_another_library_has_switched_curves_off(tmp_path):
    source = write_layer(tmp_path / "arc.gpkg", ["CIRCULARSTRING (-300 0, 300 0, -300 0)"])
    extent, before = (-320, -320, 320, 320), ogr.GetNonLinearGeometriesEnabledFlag()
    ogr.SetNonLinearGeometriesEnabledFlag(False)
    try:
        values = vector_values(source, extent=extent, resolution=20, encoding="distance")
    finally:
        ogr.SetNonLinearGeometriesEnabledFlag(before)
    exact = [abs(np.hypot(p.x, p.y) - 300) for p in Grid.over(extent, 20).points()]
    np.testing.assert_allclose(values[0], exact, rtol=0, atol=20 / 1000)
