"""Shapes at the antimeridian, at the poles and on the far side of the world."""

import numpy as np
import oracle
import pyproj
import pytest
from crs_oracle import Map, dense, rows_and_grid
from osgeo import gdal, ogr
from shapely.geometry import LineString, Polygon, box
from support import (
    ENCODINGS,
    array_values,
    open_raster,
    open_vector,
    raster_values,
    vector_values,
    warnings_raised,
    write_layer,
)

WORLD = box(-180, -90, 180, 90)
AUSTRIA = {"crs": "EPSG:32633", "extent": (0, 5e6, 8e5, 5.8e6), "size": (6, 6)}


def km(*values):
    return tuple(1000 * value for value in values)


def lonlat(tmp_path, *shapes):
    return write_layer(tmp_path / "shapes.gpkg", shapes, "EPSG:4326")


def parallel(latitude, start=-180):
    """Once round the world, in steps that end with one across the antimeridian."""
    longitudes = (start + np.arange(73) * 5 + 180) % 360 - 180
    return [(x, latitude) for x in longitudes]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("crs", "extent", "edge"),
    [
        ("EPSG:32760", km(600, 7900, 1000, 8300), None),
        ("EPSG:3832", km(3100, -2200, 3500, -1800), -30),
        ("EPSG:3857", km(19600, -2200, 20000, -1800), 180),
        ("EPSG:3857", km(-20000, -2200, -19600, -1800), 180),
        ("EPSG:4326", (178, -19, 182, -15), None),
    ],
)
def test_an_edge_crosses_the_antimeridian(tmp_path, encoding, crs, extent, edge):
    unwrapped = Polygon(
        box(179.2, -18.4, 180.7, -16.3).exterior, [box(179.8, -17.7, 180.3, -17.1).exterior]
    )
    rings = [np.array(ring.coords) for ring in (unwrapped.exterior, *unwrapped.interiors)]
    for ring in rings:
        ring[ring[:, 0] > 180, 0] -= 360
    source = lonlat(tmp_path, Polygon(rings[0], rings[1:]), unwrapped)
    rows, grid = rows_and_grid(source, crs=crs, extent=extent, size=(8, 8), encoding=encoding)
    for row in rows:
        Map(crs, step=2e-4, edge=edge).check(row, unwrapped, grid, encoding)


@pytest.mark.parametrize(
    "shape",
    [box(-180, 40, 180, 60), box(-179, -60, 179, 60), box(-165, 40, 175, 60), box(0, 40, 360, 60)],
    ids=["ends at 180", "world box", "over 10 degrees off", "0 to 360"],
)
def test_some_wide_boxes_go_the_long_way(tmp_path, shape):
    assert (vector_values(lonlat(tmp_path, shape), **AUSTRIA) == 1).all()


@pytest.mark.parametrize("encoding", ["mpp", "div", "distance"])
@pytest.mark.parametrize(
    "grid",
    [
        AUSTRIA,
        {"crs": "EPSG:3035", "extent": km(2000, 1000, 7000, 6000)},
        {"crs": "EPSG:3413", "extent": km(-3000, -3000, 3000, 3000)},
        {"crs": "EPSG:3857", "extent": km(-20000, -20000, 20000, 20000)},
        {"crs": "EPSG:8859", "extent": km(-9000, -5000, 9000, 5000)},
        {"crs": "EPSG:2154", "extent": km(0, 6000, 1200, 7200)},
        {"crs": "EPSG:2056", "extent": km(2480, 1070, 2840, 1300)},
        {"crs": "EPSG:4326", "extent": (0, -90, 360, 90)},
    ],
    ids=lambda grid: grid["crs"],
)
def test_the_whole_world_covers_any_grid(tmp_path, grid, encoding):
    values = vector_values(lonlat(tmp_path, WORLD), encoding=encoding, **grid)
    assert (values == (encoding != "distance")).all()


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:2056"])
@pytest.mark.parametrize("encoding", ["mpp", "div"])
def test_the_far_side_never_wraps_onto_the_grid(tmp_path, crs, encoding):
    pacific = [box(-175, -20, -150, 20), box(-179, -55, -160, -40), box(-179, 40, -160, 55)]
    x, y = Map(crs).forward(12, 47)
    options = {"crs": crs, "extent": (x - 4e5, y - 4e5, x + 4e5, y + 4e5), "encoding": encoding}
    source = lonlat(tmp_path, *pacific, "POINT (105 0)", "LINESTRING (-170 10, -170 -60)")
    with warnings_raised() as warnings:
        assert not vector_values(source, **options).any()
    assert any("anywhere near the grid" in text for text in warnings)
    assert not raster_values(source, layout="grid", **options).any()


def test_a_polygon_round_the_antipode_is_not_turned_inside_out(tmp_path):
    source = lonlat(tmp_path, box(-175, -57, -165, -47))
    europe = {"crs": "EPSG:3035", "extent": km(2000, 1000, 7000, 6000)}
    assert not vector_values(source, encoding="div", **europe).any()
    for options in ({}, {"frame": "feature"}):
        with pytest.raises(RuntimeError, match=r"feature 1 .*no coordinates"):
            vector_values(source, crs="EPSG:3035", **options)


def test_a_distance_that_cannot_be_had_names_the_feature(tmp_path):
    source = lonlat(tmp_path, "POINT (15 47)", "POINT (105 0)")
    for read in (vector_values, array_values):
        with pytest.raises(RuntimeError, match=r"feature 2 .*no coordinates"):
            read(source, encoding="distance", **AUSTRIA)
    with pytest.raises(RuntimeError, match=r"feature 2 .*give an extent"):
        open_vector(source, crs="EPSG:32633")
    union = raster_values(source, encoding="distance", **AUSTRIA)
    alone = raster_values(source, encoding="distance", where="fid = 1", **AUSTRIA)
    np.testing.assert_array_equal(union, alone)


@pytest.mark.parametrize("encoding", ["distance", "signed_distance"])
def test_a_shape_that_leaves_the_map_keeps_its_far_edges(tmp_path, encoding):
    shapes = [LineString([(60, -10), (110, 1)]), box(55, -20, 120, 10)]
    with warnings_raised() as warnings:
        rows, grid = rows_and_grid(lonlat(tmp_path, *shapes), encoding=encoding, **AUSTRIA)
    assert any("2 features reach where" in text for text in warnings)
    for row, shape in zip(rows, shapes, strict=True):
        Map("EPSG:32633").check(row, shape.intersection(box(0, -90, 85, 90)), grid, encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("start", [-180, 0, 45, 2.5])
@pytest.mark.parametrize(
    ("crs", "extent", "edge"),
    [
        ("EPSG:3031", km(-2400, -2400, 2400, 2400), None),
        ("EPSG:8857", km(-18e3, -9e3, 18e3, 0), 180),
    ],
)
def test_a_ring_round_a_pole_holds_that_pole(tmp_path, encoding, start, crs, extent, edge):
    """Reference points lie on the pole, and on the meridian where the ring starts."""
    source = lonlat(tmp_path, Polygon(parallel(-70, start)))
    size = (6, 6) if encoding == "div" else (7, 7)
    rows, grid = rows_and_grid(source, crs=crs, extent=extent, size=size, encoding=encoding)
    ring = LineString([(-180, -70), (180, -70)])
    cap = box(-180, -90, 180, -70)
    Map(crs, edge=edge).check(rows[0], cap, grid, encoding, rings=[ring])


def test_a_cut_through_a_polar_map_leaves_no_gap(tmp_path):
    """The polygon reaches the south pole, which is off this map, so it has to be cut."""
    source = lonlat(tmp_path, Polygon(parallel(-90, 2.5), [parallel(80, 2.5)]))
    options = {"crs": "EPSG:3995", "extent": km(-3500, -3500, 3500, 3500), "size": (7, 7)}
    band = vector_values(source, encoding="signed_distance", **options)[0].reshape(7, 7)
    assert band[3, 3] > 0
    np.testing.assert_allclose(band, band.T, atol=2e3)
    np.testing.assert_allclose(band, band[::-1], atol=2e3)
    assert band[0, 3] < 0


def test_a_parallel_gets_a_fitted_frame_of_its_own_size(tmp_path):
    source = lonlat(tmp_path, "LINESTRING (-180 -80, 180 -80)")
    dataset = open_vector(source, crs="EPSG:3031", frame="feature")
    feature = dataset.GetLayer(0).GetNextFeature()
    radius = Map("EPSG:3031").forward(0, -80)[1]
    assert feature["grid_resolution"] == pytest.approx(2 * radius / 12.8, rel=1e-3)
    assert feature.GetGeometryRef().GetPointCount() < 5000


@pytest.mark.parametrize("extent", [(-180, -90, 180, 90), (0, -90, 360, 90), None])
def test_a_lonlat_grid_keeps_shapes_in_its_first_and_last_cells(tmp_path, extent):
    source = lonlat(tmp_path, *(f"POINT ({x} 5)" for x in (-179.9, -0.1, 0.1, 179.9)))
    options = {"extent": extent} if extent else {}
    rows, grid = rows_and_grid(source, crs="EPSG:4326", resolution=7.2, encoding="div", **options)
    expected = [int((x - grid.xmin) % 360 / 7.2 + 1e-9) for x in (-179.9, -0.1, 0.1, 179.9)]
    assert rows.sum(axis=1).tolist() == [1] * 4
    assert (rows.argmax(axis=1) % grid.nx).tolist() == expected


@pytest.mark.parametrize("encoding", ["div", "signed_distance"])
@pytest.mark.parametrize(
    ("source_crs", "shape", "crs", "extent"),
    [
        ("EPSG:32760", box(*km(500, 7500, 1500, 8500)), "EPSG:4326", (-180, -30, 180, 0)),
        ("EPSG:32760", box(*km(500, 7500, 1500, 8500)), "EPSG:6933", km(-17e3, -3e3, 17e3, 0)),
        ("EPSG:3031", box(*km(-2000, -1500, 2500, 2000)), "EPSG:8857", km(-9e3, -9e3, 9e3, -5e3)),
        ("EPSG:3857", box(*km(-6000, 0, 2000, 6000)), "EPSG:8859", km(-18e3, -9e3, 18e3, 9e3)),
    ],
)
def test_a_projected_shape_is_cut_at_the_edge_of_the_map(
    tmp_path, encoding, source_crs, shape, crs, extent
):
    source = write_layer(tmp_path / "shapes.gpkg", [shape], source_crs)
    rows, grid = rows_and_grid(source, crs=crs, extent=extent, size=(24, 6), encoding=encoding)
    assert rows.any()
    Map(crs, source_crs, step=200).check(rows[0], shape, grid, encoding)


MAPS = [
    ("EPSG:32632", km(-1500, 4000, 2500, 8000), None, "Russia,Norway,Italy"),
    ("EPSG:32760", km(0, 7500, 1600, 8500), None, "Fiji,Vanuatu"),
    ("EPSG:3857", km(-20000, -20000, 20000, 20000), 180, "Fiji,Antarctica"),
    ("EPSG:3413", km(-4000, -4000, 4000, 4000), None, "Russia,Antarctica"),
    ("EPSG:3031", km(-3000, -3000, 3000, 3000), None, "Antarctica"),
    ("EPSG:3035", km(2000, 1000, 7000, 6000), None, "Russia,Australia"),
    ("EPSG:6931", km(-9000, -9000, 9000, 9000), None, "Antarctica,Fiji"),
    ("EPSG:8859", km(-18000, -9000, 18000, 9000), -30, "Antarctica,Fiji,Russia"),
    ("+proj=moll +lon_0=180", km(-18000, -9000, 18000, 9000), 0, "Antarctica,France,Ghana"),
    ("EPSG:6933", km(-17000, -7000, 17000, 7000), 180, "Antarctica,Russia"),
]


@pytest.mark.parametrize(("crs", "extent", "edge", "names"), MAPS, ids=[m[0] for m in MAPS])
def test_countries_match_the_oracle(data, crs, extent, edge, names):
    source, layer = data / "world.gpkg", "countries_50m"
    where = f"name IN ({', '.join(repr(name) for name in names.split(','))})"
    shapes = oracle.read_shapes(source, layer, where=where)
    assert len(shapes) == len(names.split(","))
    options = {"layer": layer, "where": where, "crs": crs, "extent": extent, "size": (5, 4)}
    for encoding in ("div", "distance", "signed_distance"):
        rows, grid = rows_and_grid(source, encoding=encoding, **options)
        for row, shape in zip(rows, shapes, strict=True):
            Map(crs, step=0.05, edge=edge).check(row, shape, grid, encoding)


@pytest.mark.parametrize(
    ("crs", "extent", "layer"),
    [(*m[:2], "countries_50m") for m in MAPS] + [(*MAPS[i][:2], "land_10m") for i in (0, 2, 6)],
)
def test_the_world_has_the_same_bits_in_every_view(data, crs, extent, layer):
    source = data / "world.gpkg"
    options = {"layer": layer, "crs": crs, "extent": extent, "size": (16, 8)}
    with warnings_raised():
        rows = vector_values(source, threads=1, **options).reshape(-1, 8, 16)[:, ::-1]
    np.testing.assert_array_equal(array_values(source, threads=3, **options), rows)
    dataset = open_raster(source, layout="grid", threads=2, **options)
    np.testing.assert_array_equal(dataset.ReadAsArray(3, 2, 9, 5), rows.max(axis=0)[2:7, 3:12])


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:3035", "EPSG:6931", "EPSG:8859", "ESRI:54009"])
def test_the_default_extent_of_the_world_is_its_image(data, crs):
    source, layer = data / "world.gpkg", "countries_50m"
    dataset = open_vector(source, layer=layer, crs=crs, size=(16, 16))
    grid = oracle.Grid.stored_in(dataset)
    xmin, xmax, ymin, ymax = dataset.GetLayer(0).GetExtent()
    corners = (grid.xmin, grid.ymin, grid.xmin + 16 * grid.rx, grid.ymin + 16 * grid.ry)
    np.testing.assert_allclose(corners, (xmin, ymin, xmax, ymax), atol=2e-3 * grid.ry)


def test_a_cut_line_keeps_its_z_and_m(tmp_path):
    source = lonlat(tmp_path, "LINESTRING ZM (179 10 0 100, -179 10 20 300)")
    dataset = open_vector(source, crs="EPSG:3857")
    feature = dataset.GetLayer(0).GetNextFeature()
    parts = feature.GetGeometryRef()
    ends = [[part.GetPointZM(i) for i in (0, part.GetPointCount() - 1)] for part in parts]
    edge, step = 20037508.343, 111319.491
    expected = [(-edge, 10, 200), (step - edge, 20, 300), (edge - step, 0, 100), (edge, 10, 200)]
    np.testing.assert_allclose(np.reshape(sorted(ends), (4, 4))[:, [0, 2, 3]], expected)


@pytest.mark.parametrize(
    ("crs", "expected"), [("EPSG:8859", ogr.wkbMultiPolygon), ("EPSG:8857", ogr.wkbPolygon)]
)
def test_a_layer_whose_polygons_may_be_cut_is_one_of_multipolygons(tmp_path, crs, expected):
    shapes = lonlat(tmp_path, box(-40, 0, -20, 10), box(0, 0, 10, 10))
    source = str(tmp_path / "polygons.gpkg")
    gdal.VectorTranslate(source, str(shapes), geometryType="POLYGON")
    dataset = open_vector(source, crs=crs)
    layer = dataset.GetLayer(0)
    assert layer.GetGeomType() == expected
    assert [feature.GetGeometryRef().GetGeometryType() for feature in layer] == [expected] * 2


def test_a_projection_without_an_inverse_works(tmp_path):
    crs, line = "+proj=august +datum=WGS84", LineString([(0, 0), (40, 30)])
    rows, grid = rows_and_grid(lonlat(tmp_path, line), crs=crs, encoding="distance", size=(4, 4))
    image = LineString(np.column_stack(pyproj.Proj(crs)(*dense(line, 0.05).T)))
    np.testing.assert_allclose(rows[0], oracle.values(image, grid, "distance"), atol=grid.ry / 1000)


def test_a_shape_off_its_own_map_blames_the_source_crs(tmp_path):
    source = write_layer(tmp_path / "a.gpkg", ["POINT (17000000 8000000)"], "ESRI:54009")
    with pytest.raises(RuntimeError, match=r"feature 1 .*source_crs"):
        vector_values(source, crs="EPSG:6933")


@pytest.mark.parametrize("clip", [False, True])
def test_tiles_find_a_polygon_that_had_to_be_cut(tmp_path, clip):
    options = {"crs": "EPSG:32633", "extent": AUSTRIA["extent"], "frame": "tile", "clip": clip}
    with warnings_raised():
        rows = vector_values(lonlat(tmp_path, WORLD), tile_size=2e5, **options)
    assert rows.shape == (16, 256)
    assert (rows == 1).all()


@pytest.mark.parametrize("options", [{}, {"frame": "feature"}])
def test_a_formula_out_of_range_sets_no_grid(tmp_path, options):
    """PROJ gives this point finite coordinates, which are those of another place."""
    source = lonlat(tmp_path, "POINT (-172.5 47)")
    with pytest.raises(RuntimeError, match=r"feature 1 .*no coordinates"):
        vector_values(source, crs="EPSG:2056", **options)
