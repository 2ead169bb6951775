"""Which CRS the grid gets, and how truly shapes arrive in it."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import oracle
import pyproj
import pytest
import shapely.wkt
from crs_oracle import Map, rows_and_grid
from osgeo import ogr
from shapely.affinity import translate
from shapely.geometry import LineString, Point, Polygon, box
from support import (
    array_values,
    connection,
    layer_values,
    open_vector,
    raster_values,
    run,
    stored,
    vector_values,
    warnings_raised,
    write_layer,
)

VADUZ = box(9.50, 47.12, 9.54, 47.15)
SYDNEY = box(151.19, -33.88, 151.23, -33.85)


def write(tmp_path, shapes, crs="EPSG:4326", name="shapes", **keywords):
    return write_layer(tmp_path / f"{name}.gpkg", shapes, crs, **keywords)


def reprojected(shape, crs):
    return Polygon(np.column_stack(Map(crs).forward(*shape.exterior.xy)))


def recipe_of(source, **options):
    return open_vector(source, **options).GetMetadataItem("GEOENC")


@pytest.mark.parametrize(
    ("shapes", "crs"),
    [
        ([VADUZ], "EPSG:32632"),
        ([SYDNEY], "EPSG:32756"),
        ([box(283, 39, 284, 40)], "EPSG:32618"),
        ([Point(178, -17), Point(-179.5, -17)], "EPSG:32760"),
        (["LINESTRING (179.5 -17, -178 -17)"], "EPSG:32701"),
        ([Point(359, 51), Point(2, 51)], "EPSG:32631"),
        ([Point(0, 88), Point(120, 87), Point(-120, 86)], "EPSG:32661"),
        ([box(160, -86, 170, -83)], "EPSG:32761"),
    ],
)
def test_lonlat_data_gets_the_zone_of_its_centre(tmp_path, shapes, crs):
    assert stored(open_vector(write(tmp_path, shapes)))["crs"] == crs


@pytest.mark.parametrize(
    ("source_crs", "shape", "crs"),
    [
        ("EPSG:4326", box(8, 46, 12, 48), "EPSG:32632"),
        ("EPSG:4326", box(8, 46, 12, 48), "EPSG:3035"),
        ("EPSG:4326", LineString([(-40, -30), (40, 30)]), "EPSG:3857"),
        ("EPSG:4326", box(-60, 70, 100, 89.5), "EPSG:3413"),
        ("EPSG:4326", box(283, 39, 287, 42), "EPSG:2263"),
        ("EPSG:4807", box(-2, 50, 3, 54), "EPSG:2154"),
        ("EPSG:3035", box(4e6, 2.5e6, 4.6e6, 3e6), "EPSG:4326"),
        ("EPSG:3857", box(0, 5e6, 2e6, 8e6), "EPSG:32632"),
    ],
)
def test_long_edges_are_true_to_a_thousandth_of_a_cell(tmp_path, source_crs, shape, crs):
    source = write(tmp_path, [shape], source_crs)
    dataset = open_vector(source, crs=crs, size=(2000, 2000), encoding="div")
    grid = oracle.Grid.stored_in(dataset)
    layer = dataset.GetLayer(0)
    layer.SetIgnoredFields(["div"])
    feature = layer.GetNextFeature()
    (drawn,) = oracle.outlines(shapely.wkt.loads(feature.GetGeometryRef().ExportToWkt()))
    (true,) = Map(crs, source_crs, step=shape.length / 40000).image(oracle.outlines(shape))
    cell = min(grid.rx, grid.ry)
    assert max(drawn.distance(Point(xy)) for xy in list(true.geoms[0].coords)[::97]) < cell / 1000
    np.testing.assert_allclose(stored(dataset)["extent"], true.bounds, rtol=0, atol=cell / 500)


def test_the_default_extent_of_many_shapes_is_exact(data):
    source = data / "liechtenstein.gpkg"
    dataset = open_vector(source, layer="buildings", size=(16, 16), threads=2)
    xmin, xmax, ymin, ymax = dataset.GetLayer(0).GetExtent()
    assert stored(dataset)["extent"] == [xmin, ymin, xmax, ymax]


def test_roads_on_both_sides_of_180_share_a_zone(data):
    source = data / "fiji.gpkg"
    rows, grid = rows_and_grid(source, encoding="distance", size=(3, 3))
    assert stored(open_vector(source))["crs"] == "EPSG:32760"
    assert 3 * grid.rx < 4e5
    utm = Map("EPSG:32760")
    for row, shape in list(zip(rows, oracle.read_shapes(source, "roads"), strict=True))[::40]:
        utm.check(row, shape, grid, "distance")


def test_a_projected_source_keeps_its_feet(data):
    source = data / "nybb.gpkg"
    feet, grid = rows_and_grid(source, encoding="distance", size=(3, 3))
    assert stored(open_vector(source))["crs"] == "EPSG:2263"
    shapes = oracle.read_shapes(source, "boroughs")
    oracle.assert_matches(feet[0], oracle.values(shapes[0], grid, "distance"), "distance")
    metres, grid = rows_and_grid(source, crs="EPSG:32618", encoding="distance", size=(3, 3))
    Map("EPSG:32618", "EPSG:2263", step=1000).check(metres[0], shapes[0], grid, "distance")


@pytest.mark.parametrize(
    ("source_crs", "crs", "x", "y", "radius"),
    [
        ("EPSG:32632", "source", 5e5, 5e6, 300),
        ("EPSG:32632", "EPSG:2263", 5e5, 5e6, 300),
        ("EPSG:4326", "EPSG:32632", 9, 47, 0.5),
        ("EPSG:4326", "EPSG:3413", 9, 88, 1),
    ],
)
def test_arcs_are_true_to_a_thousandth_of_a_cell(tmp_path, source_crs, crs, x, y, radius):
    ring = f"CIRCULARSTRING ({x - radius} {y}, {x + radius} {y}, {x - radius} {y})"
    source = write(tmp_path, [f"CURVEPOLYGON ({ring})"], source_crs)
    rows, grid = rows_and_grid(source, crs=crs, size=(12, 12), encoding="signed_distance")
    circle = Point(x, y).buffer(radius, 1000)
    projection = Map(source_crs if crs == "source" else crs, source_crs, step=radius)
    projection.check(rows[0], circle, grid, "signed_distance")


def test_reprojected_geometry_keeps_its_type_z_and_m(tmp_path):
    shapes = [
        "POINT ZM (9.5 47.1 450 7)",
        "MULTILINESTRING M ((9.5 47.1 1, 9.501 47.1 2))",
        "GEOMETRYCOLLECTION Z (POLYGON Z ((9.5 47.1 1, 9.501 47.1 2, 9.5 47.101 3, 9.5 47.1 1)))",
        "POLYGON EMPTY",
    ]
    dataset = open_vector(write(tmp_path, shapes), resolution=100)
    with warnings_raised():
        found = [feature.GetGeometryRef().Clone() for feature in dataset.GetLayer(0)]
    types = [ogr.CreateGeometryFromWkt(shape).GetGeometryType() for shape in shapes]
    assert [geometry.GetGeometryType() for geometry in found] == types
    assert found[0].GetPointZM() == pytest.approx((*Map("EPSG:32632").forward(9.5, 47.1), 450, 7))
    assert found[1].GetGeometryRef(0).GetM(1) == 2


@pytest.mark.parametrize(
    ("crs", "options", "message"),
    [
        ("EPSG:4326", {"extent": (9, 47, 10, 48)}, "metric crs, or crs=source"),
        ("EPSG:4326", {"crs": "source", "extent": (9, 47, 10, 48), "resolution": 100}, "larger"),
        ("EPSG:4326", {"crs": "EPSG:4978"}, "horizontal"),
        ("EPSG:4326", {"crs": "nowhere"}, "option crs"),
        (None, {"crs": "EPSG:32632"}, "source_crs"),
    ],
)
def test_unclear_units_are_refused(tmp_path, crs, options, message):
    source = write_layer(tmp_path / "a.shp", [VADUZ], crs, driver="ESRI Shapefile")
    with pytest.raises(RuntimeError, match=message):
        open_vector(source, **options)


@pytest.mark.parametrize("options", [{}, {"crs": "EPSG:32632", "extent": (5e5, 5e6, 6e5, 6e6)}])
def test_metres_that_claim_to_be_degrees_are_refused(tmp_path, options):
    source = tmp_path / "metres.geojson"
    source.write_text('{"type": "Point", "coordinates": [540000, 5220000]}')
    for read in (vector_values, raster_values, array_values):
        with pytest.raises(RuntimeError, match=r"feature 0 .*source_crs"):
            read(source, **options)
    assert vector_values(source, source_crs="EPSG:32632", **options).max() > 0.4


@pytest.mark.parametrize("read", [vector_values, raster_values, array_values])
@pytest.mark.parametrize(("extent", "count"), [((9, 47, 10, 48), 1), ((5e5, 5.2e6, 6e5, 5.3e6), 0)])
def test_a_grid_far_from_every_feature_gives_one_warning(tmp_path, read, extent, count):
    with warnings_raised() as warnings:
        read(write(tmp_path, [VADUZ]), crs="EPSG:32632", extent=extent)
    assert sum("anywhere near the grid" in text for text in warnings) == count


def test_layers_in_different_systems_meet_on_one_grid(tmp_path):
    write(tmp_path, [VADUZ], layer="degrees")
    source = write(tmp_path, [reprojected(VADUZ, "EPSG:3035")], "EPSG:3035", layer="metres")
    for layers, crs in (("degrees,metres", "EPSG:32632"), ("metres,degrees", "EPSG:3035")):
        assert stored(open_vector(source, layer=layers))["crs"] == crs
        first, second = raster_values(source, layer=layers, layout="grid")
        np.testing.assert_allclose(first, second, atol=3e-3)
    with pytest.raises(RuntimeError, match="one CRS"):
        open_vector(source, crs="source")


def test_a_projected_layer_counts_in_the_choice_of_zone(tmp_path):
    write(tmp_path, [VADUZ], layer="degrees")
    source = write(tmp_path, [reprojected(SYDNEY, "EPSG:32756")], "EPSG:32756", layer="metres")
    with pytest.raises(RuntimeError, match="more than 1%"):
        open_vector(source)
    dataset = open_vector(source, frame="feature", resolution=500)
    alone = vector_values(
        write(tmp_path, [SYDNEY, VADUZ], name="b"), frame="feature", resolution=500
    )
    np.testing.assert_allclose(layer_values(dataset.GetLayer(1))[0], alone[0], atol=3e-3)


@pytest.mark.parametrize("options", [{}, {"frame": "tile", "tile_size": 1600}])
def test_data_wider_than_a_zone_asks_for_a_crs(tmp_path, options):
    with pytest.raises(RuntimeError, match=r"more than 1%.*metric crs"):
        open_vector(write(tmp_path, [VADUZ, SYDNEY]), **options)


@pytest.mark.parametrize("options", [{}, {"resolution": 400000}])
def test_scattered_features_each_get_their_own_projection(data, options):
    source, where = data / "world.gpkg", "name IN ('Fiji', 'Antarctica', 'Russia', 'Monaco')"
    options = {"layer": "countries_50m", "where": where, "frame": "feature", **options}
    options |= {"size": (5, 5), "encoding": "signed_distance"}
    dataset = open_vector(source, **options)
    layer = dataset.GetLayer(0)
    assert layer.GetSpatialRef().IsGeographic()
    for feature, shape in zip(
        layer, oracle.read_shapes(source, "countries_50m", where=where), strict=True
    ):
        assert oracle.shape_of(feature).wkb == shape.wkb
        assert "Azimuthal Equidistant" in pyproj.CRS(feature["grid_crs"]).to_wkt()
        step = feature["grid_resolution"]
        grid = oracle.Grid(feature["grid_xmin"], feature["grid_ymin"], 5, 5, step, step)
        assert np.hypot(grid.xmin + 2.5 * step, grid.ymin + 2.5 * step) < 2e6
        Map(feature["grid_crs"]).check(feature["signed_distance"], shape, grid, "signed_distance")
    flat = array_values(source, threads=3, **options)[:, ::-1].reshape(4, -1)
    np.testing.assert_array_equal(flat, layer_values(layer))


def test_a_recipe_keeps_its_zone_in_a_fixed_frame(tmp_path):
    recipe = recipe_of(write(tmp_path, [box(11.5, 47, 11.9, 47.3)]))
    other = write(tmp_path, [box(11.8, 47, 12.6, 47.3)], name="other")
    assert stored(open_vector(other))["crs"] == "EPSG:32633"
    assert stored(open_vector(other, recipe=recipe)) == json.loads(recipe)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2263"])
def test_a_feature_recipe_stays_in_metres_anywhere(tmp_path, crs):
    recipe = recipe_of(write(tmp_path, [VADUZ]), frame="feature", resolution=500)
    park = box(-73.98, 40.76, -73.95, 40.8)
    source = write(tmp_path, [reprojected(park, crs)], crs, name="park")
    assert stored(open_vector(source, recipe=recipe))["crs"] == "EPSG:32618"
    expected = vector_values(source, crs="EPSG:32618", frame="feature", resolution=500)
    np.testing.assert_array_equal(vector_values(source, recipe=recipe), expected)


def test_a_recipe_of_own_projections_gives_a_feature_the_same_values_alone(tmp_path):
    edge_of_zone = translate(VADUZ, 2.4)
    both = write(tmp_path, [edge_of_zone, SYDNEY])
    recipe = recipe_of(both, frame="feature")
    alone = vector_values(write(tmp_path, [edge_of_zone], name="alone"), recipe=recipe)
    np.testing.assert_array_equal(alone[0], vector_values(both, frame="feature")[0])


def test_a_datum_grid_that_cannot_be_downloaded_is_named_as_the_cause(tmp_path):
    class NoFiles(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    name = connection(write(tmp_path, [Point(-1, 52)]), crs="EPSG:27700")
    script = f"from osgeo import gdal; gdal.UseExceptions(); gdal.OpenEx({name!r})"
    with HTTPServer(("127.0.0.1", 0), NoFiles) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        network = {
            "PROJ_NETWORK": "ON",
            "PROJ_NETWORK_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        result = run(sys.executable, "-c", script, check=False, env=os.environ | network)
        server.shutdown()
    if result.returncode == 0:
        pytest.skip("this PROJ has the grid, or does without it")
    assert "PROJ_NETWORK=OFF" in result.stderr
