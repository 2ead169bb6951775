"""decode=yes and `gdal geoenc decode`. What comes back is compared with the original shapes."""

import json

import numpy as np
import pytest
from oracle import shape_of
from osgeo import gdal, ogr
from shapely import wkt
from shapely.affinity import scale, translate
from shapely.geometry import Point, box
from shapely.ops import unary_union
from support import (
    connection,
    encode,
    flags,
    need_driver,
    needs_commands,
    open_array,
    open_raster,
    open_vector,
    run,
    vector_values,
    warnings_raised,
    write_layer,
)

UTM = "EPSG:32632"
SHAPES = [
    wkt.loads(text)
    for text in (
        "POINT (23.4 37.1)",
        "LINESTRING (12 15, 46 28, 53 68, 81 76)",
        "POLYGON ((16 13, 78 19, 76 45, 46 43, 43 80, 10 77, 16 13))",
    )
]
NAMES = ["well", "path", "yard"]
GRID = {"extent": (0, 0, 96, 96), "resolution": 4}
FRAMES = {
    "fixed": GRID,
    "oblong cells": {"extent": (0, 0, 96, 90), "resolution": (4, 3), "anchor": "corner"},
    "fitted": {"frame": "feature", "size": (24, 20), "scale": 2},
    "true size": {"frame": "feature", "size": (24, 24), "resolution": 4},
}


@pytest.fixture
def source(tmp_path):
    return write_layer(tmp_path / "shapes.gpkg", SHAPES, UTM, fields={"name": NAMES})


def rows_of(dataset, layer=0):
    return [
        {"FID": feature.GetFID(), "shape": shape_of(feature), **feature.items()}
        for feature in dataset.GetLayer(layer)
    ]


def decode(source, **options):
    return rows_of(open_vector(source, decode=True, **options))


def assert_same_shapes(decoded, shapes=SHAPES, within=0.01):
    for ours, shape in zip(decoded, shapes, strict=True):
        assert ours.geom_type == shape.geom_type
        assert ours.is_valid
        assert ours.hausdorff_distance(shape) < within


def assert_same(rows, shapes=SHAPES, within=0.01):
    assert_same_shapes([row["shape"] for row in rows], shapes, within)


def crs_code(dataset):
    crs = dataset.GetLayer(0).GetSpatialRef()
    return crs and crs.GetAuthorityCode(None)


def write_values(path, rows, **fields):
    """A model's output: no geometry, no item."""
    texts = [row if isinstance(row, str) else json.dumps(list(map(float, row))) for row in rows]
    columns = {"mpp": texts, **fields}
    lines = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(f'"{cell}"' for cell in line) + ",\n" for line in lines))
    return path


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("encoding", ["mpp", "distance", "signed_distance"])
def test_a_virtual_dataset_decodes_in_place(source, frame, encoding):
    options = {k: v for k, v in FRAMES[frame].items() if encoding == "mpp" or k != "scale"}
    dataset = open_vector(connection(source, encoding=encoding, **options), decode=True)
    rows = rows_of(dataset)
    assert_same(rows)
    assert [(row["FID"], row["name"]) for row in rows] == list(enumerate(NAMES, 1))
    assert all(0 <= row["residual"] < 0.01 and encoding not in row for row in rows)
    assert crs_code(dataset) == "32632"


@needs_commands
@pytest.mark.parametrize("form", [{}, {"columns": True}, {"sparse": True}], ids=str)
@pytest.mark.parametrize(
    ("driver", "suffix"),
    [
        ("Parquet", "parquet"),
        ("Arrow", "arrow"),
        ("GPKG", "gpkg"),
        ("SQLite", "sqlite"),
        ("CSV", "csv"),
        ("GeoJSON", "geojson"),
    ],
)
def test_every_vector_output_decodes(tmp_path, driver, suffix, form):
    need_driver(driver)
    source = write_layer(tmp_path / "in.gpkg", [*SHAPES, None], UTM, fields={"n": [*NAMES, "no"]})
    output = tmp_path / f"out.{suffix}"
    with warnings_raised():
        gdal.Run("geoenc", "encode", input=str(source), output=str(output), frame="feature", **form)
    dataset = open_vector(output, decode=True)
    *rows, nothing = rows_of(dataset)
    assert_same(rows)
    assert nothing["shape"].is_empty
    assert [row["n"] for row in rows] == NAMES
    sides = {"grid_xmin", "grid_ymin", "grid_resolution"}
    assert set(rows[0]) - {"fid"} == {"FID", "shape", "n", "residual", *sides}
    assert crs_code(dataset) == "32632"


def copy_array(source, path, driver="Zarr", **options):
    need_driver(driver)
    gdal.GetDriverByName(driver).CreateCopy(str(path), open_array(source, **options))
    return path


def copy_raster(source, path, **options):
    gdal.GetDriverByName("GTiff").CreateCopy(str(path), open_raster(source, **options))
    return path


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(("driver", "suffix"), [("Zarr", "zarr"), ("netCDF", "nc")])
def test_an_array_decodes_with_its_fids(source, tmp_path, driver, suffix, frame):
    path = copy_array(source, tmp_path / f"a.{suffix}", driver, where="fid > 1", **FRAMES[frame])
    dataset = open_vector(path, decode=True)
    rows = rows_of(dataset)
    assert_same(rows, SHAPES[1:])
    assert [row["FID"] for row in rows] == [2, 3]
    assert shape_of(dataset.GetLayer(0).GetFeature(3)).equals(rows[1]["shape"])
    assert crs_code(dataset) == "32632"


def test_the_groups_of_an_array_are_layers(source, tmp_path):
    write_layer(source, SHAPES[:1], UTM, layer="more")
    path = copy_array(source, tmp_path / "a.zarr", **GRID)
    assert open_vector(path, decode=True).GetLayerCount() == 2
    assert_same(decode(path, layer="more"), SHAPES[:1])
    with pytest.raises(RuntimeError, match="no layer 'other'"):
        decode(path, layer="other")


def test_a_models_array_of_flat_vectors_decodes(source, tmp_path):
    need_driver("Zarr")
    values, path = vector_values(source, **GRID), tmp_path / "model.zarr"
    dataset = gdal.GetDriverByName("Zarr").CreateMultiDimensional(str(path))
    root = dataset.GetRootGroup()
    axes = [root.CreateDimension(f"d{i}", None, None, n) for i, n in enumerate(values.shape)]
    root.CreateMDArray("mpp", axes, gdal.ExtendedDataType.Create(gdal.GDT_Float32)).Write(values)
    del axes, root, dataset
    assert_same(decode(path, **GRID))
    with pytest.raises(RuntimeError, match="no array div"):
        decode(path, encoding="div", **GRID)
    with pytest.raises(RuntimeError, match="where needs a vector source"):
        decode(path, where="fid = 1", **GRID)


@needs_commands
@pytest.mark.parametrize("suffix", ["csv", "geojson", "gpkg"])
def test_infinite_distances_in_text_decode_to_no_shape(tmp_path, suffix):
    source = write_layer(tmp_path / "in.gpkg", [*SHAPES, None], UTM)
    encode(source, tmp_path / f"out.{suffix}", encoding="signed_distance", **GRID)
    *rows, nothing = decode(tmp_path / f"out.{suffix}")
    assert_same(rows)
    assert nothing["shape"].is_empty


def test_a_rows_raster_decodes(source, tmp_path):
    assert_same(decode(copy_raster(source, tmp_path / "r.tif", layout="rows", **GRID)))


def test_samples_without_a_place_lie_at_the_origin(source, tmp_path):
    path = copy_raster(source, tmp_path / "r.tif", layout="rows", **FRAMES["true size"])
    with warnings_raised() as warnings:
        dataset = open_vector(path, decode=True)
    centres = [shape.envelope.centroid for shape in SHAPES]
    moved = [translate(s, 48 - c.x, 48 - c.y) for s, c in zip(SHAPES, centres, strict=True)]
    assert_same(rows_of(dataset), moved)
    assert crs_code(dataset) is None
    assert len(warnings) == 1
    assert "no place" in warnings[0]


@pytest.mark.parametrize("layout", ["map", "grid"])
def test_other_rasters_are_refused(source, tmp_path, layout):
    path = copy_raster(source, tmp_path / "r.tif", layout=layout, **GRID)
    with pytest.raises(RuntimeError, match=f"layout={layout} cannot be decoded"):
        decode(path)


def encoded_as(view, source, folder, **options):
    if view == "vector":
        return connection(source, **options)
    if view == "array":
        return copy_array(source, folder / "a.zarr", **options)
    return copy_raster(source, folder / "r.tif", layout="rows", **options)


TILES = {"frame": "tile", "tile_size": 48, "clip": True, "extent": (0, 0, 96, 96), "resolution": 2}
# A line may end unseen between the outermost reference points and the edge of its tile.
RIM = 1


def tile_box(tile_id):
    return translate(box(0, 0, 48, 48), 48 * (tile_id % 2), 48 * (tile_id // 2))


@pytest.mark.parametrize("view", ["vector", "array"])
def test_tile_tokens_decode_to_their_clipped_parts(source, tmp_path, view):
    rows = decode(encoded_as(view, source, tmp_path, where="fid < 3", **TILES))
    assert [(row["tile_id"], row["source_fid"]) for row in rows] == [(0, 1), (0, 2), (1, 2), (3, 2)]
    for row in rows:
        part = SHAPES[row["source_fid"] - 1].intersection(tile_box(row["tile_id"]))
        assert row["shape"].hausdorff_distance(part) < RIM


@pytest.mark.parametrize("view", ["vector", "array", "raster"])
def test_chips_decode_with_their_tile_and_class(source, tmp_path, view):
    rows = decode(encoded_as(view, source, tmp_path, by="name", classes="well,path", **TILES))
    labels = [(row["tile_id"], row.get("name") or row["class"]) for row in rows]
    assert labels == [(tile, name) for tile in range(4) for name in NAMES[:2]]
    for row, (tile, name) in zip(rows, labels, strict=True):
        part = SHAPES[NAMES.index(name)].intersection(tile_box(tile))
        assert row["shape"].is_empty == part.is_empty
        assert part.is_empty or row["shape"].hausdorff_distance(part) < RIM


@pytest.mark.parametrize("view", ["vector", "array", "raster"])
def test_classes_decode_to_their_unions(tmp_path, view):
    points = [Point(10, 20), Point(70, 61), Point(33, 80)]
    source = write_layer(tmp_path / "p.gpkg", points, UTM, fields={"class": ["b", "a", "b"]})
    rows = decode(encoded_as(view, source, tmp_path, by="class", **GRID))
    assert [row["class"] for row in rows] == ["a", "b"]
    assert_same(rows, [points[1], unary_union(points[::2])])


@pytest.mark.parametrize("view", ["vector", "array", "raster"])
def test_scattered_reference_points_decode(source, tmp_path, view):
    places = [Point(xy) for xy in np.random.default_rng(0).uniform(0, 96, (40, 2))]
    points = write_layer(tmp_path / "points.gpkg", places, UTM)
    encoded = encoded_as(view, source, tmp_path, points=points, scale=20, where="fid = 1")
    assert_same(decode(encoded), SHAPES[:1])


@pytest.mark.parametrize("view", ["vector", "array"])
def test_shapes_with_their_own_projections_return_to_longitude_and_latitude(tmp_path, view):
    small = scale(SHAPES[2], 1e-4, 1e-4, origin=(0, 0))
    shapes = [translate(small, 9, 47), translate(small, -120, -33), Point(100.5, 70.25)]
    source = write_layer(tmp_path / "world.gpkg", shapes, "EPSG:4326")
    encoded = encoded_as(view, source, tmp_path, frame="feature", size=(32, 32))
    dataset = open_vector(encoded, decode=True)
    rows = rows_of(dataset)
    assert all("aeqd" in row["grid_crs"] for row in rows)
    assert_same(rows, shapes, within=1e-6)
    assert crs_code(dataset) == "4326"


def test_shapes_over_the_antimeridian_or_a_pole_come_back_valid_and_in_range(tmp_path):
    island = unary_union([box(179.2, -17, 180, -16), box(-180, -17, -179.5, -16)])
    ferry = wkt.loads("MULTILINESTRING ((179.5 10, 180 10.2), (-180 10.2, -179.5 10.4))")
    shapes = [island, ferry, box(-180, -90, 180, -80)]
    source = write_layer(tmp_path / "world.gpkg", shapes, "EPSG:4326")
    rows = decode(connection(source, frame="feature", size=(32, 32)))
    for row, shape in zip(rows, shapes, strict=True):
        assert row["shape"].is_valid
        assert box(-180, -90, 180, 90).covers(row["shape"])
        assert row["shape"].symmetric_difference(shape).area <= 0.01 * shape.area
    assert_same(rows[:2], shapes[:2])


@pytest.mark.parametrize("form", [{}, {"sparse": True}, {"columns": True}], ids=str)
def test_div_decodes_to_the_cells_that_the_shape_touches(source, form):
    cells = [box(x, y, x + 4, y + 4) for x in range(0, 96, 4) for y in range(0, 96, 4)]
    rows = decode(connection(source, encoding="div", **GRID, **form))
    for row, shape in zip(rows, SHAPES, strict=True):
        assert row["shape"].equals(unary_union([c for c in cells if c.intersects(shape)]))
        assert row["residual"] == 0


@pytest.mark.parametrize("view", ["vector", "array", "raster"])
def test_bytes_decode_within_their_rounding(source, tmp_path, view):
    assert_same(decode(encoded_as(view, source, tmp_path, type="uint8", **GRID)), within=1)


def test_geometry_type_is_obeyed(source):
    encoded = connection(source, **GRID)
    assert "Line" in decode(encoded, geometry_type="line")[2]["shape"].geom_type
    for row, shape in zip(decode(encoded, geometry_type="zone"), SHAPES, strict=True):
        assert row["shape"].buffer(1e-3).covers(shape)


def test_a_models_output_decodes_with_a_grid_or_a_recipe(source, tmp_path):
    values = vector_values(source, **GRID)
    noisy = values + np.random.default_rng(0).normal(0, 0.01, values.shape)
    path = write_values(tmp_path / "model.csv", noisy)
    assert_same(decode(path, tolerance=0.01, **GRID), within=1.5)
    descriptor = tmp_path / "train.geoenc"
    descriptor.write_text(json.dumps({"source": source.name, **GRID}))
    dataset = open_vector(path, decode=True, tolerance=0.01, recipe=descriptor)
    assert_same(rows_of(dataset), within=1.5)
    assert crs_code(dataset) == "32632"
    with pytest.raises(RuntimeError, match="give recipe, or extent"):
        decode(path)


def test_the_residual_is_the_largest_mismatch(source, tmp_path):
    values = vector_values(source, **GRID, encoding="distance", type="float64")[:1]
    values[0, 100] += 0.5
    path = write_values(tmp_path / "model.csv", np.exp(-values / 40))
    (row,) = decode(path, geometry_type="point", tolerance=0.01, scale=40, **GRID)
    centres = [Point(x, y) for y in range(2, 96, 4) for x in range(2, 96, 4)]
    mismatch = np.abs([row["shape"].distance(centre) for centre in centres] - values[0]).max()
    assert row["residual"] == pytest.approx(mismatch, abs=1e-6)
    assert mismatch > 0.4


def test_the_stored_geometry_plays_no_part(source, tmp_path):
    values = vector_values(source, **GRID)
    path = write_values(tmp_path / "m.csv", values, WKT=["POINT (1 1)", "POLYGON ((", ""])
    rows = decode(path, **GRID)
    assert_same(rows)
    assert "WKT" not in rows[0]


def test_given_options_win_over_the_stored_ones(source):
    rows = decode(connection(source, **GRID), extent=(100, 0, 196, 96))
    assert_same(rows, [translate(shape, 100) for shape in SHAPES])


def test_a_descriptor_is_decoded_or_decodes(source, tmp_path):
    (tmp_path / "a.geoenc").write_text(json.dumps({"source": source.name, **GRID}))
    (tmp_path / "b.geoenc").write_text(json.dumps({"source": "a.geoenc", "decode": True}))
    assert_same(decode(tmp_path / "a.geoenc"))
    assert_same(rows_of(gdal.OpenEx(str(tmp_path / "b.geoenc"))))


def test_a_source_field_named_residual_is_kept(tmp_path):
    source = write_layer(tmp_path / "s.gpkg", SHAPES[:1], UTM, fields={"residual": ["mine"]})
    with warnings_raised() as warnings:
        (row,) = decode(connection(source, **GRID))
    assert (row["source_residual"], row["residual"] < 0.01) == ("mine", True)
    assert "source_residual" in warnings[0]


def test_layers_without_values_are_passed_over(source, tmp_path):
    path = tmp_path / "mixed.gpkg"
    write_layer(path, SHAPES, UTM, layer="plain")
    gdal.VectorTranslate(str(path), open_vector(source, **GRID), accessMode="update")
    assert_same(decode(path))
    with pytest.raises(RuntimeError, match="layer plain: there is no field mpp"):
        decode(path, layer="plain")


def test_filters_counts_and_random_reads(source):
    dataset = open_vector(connection(source, **GRID), decode=True)
    layer = dataset.GetLayer(0)
    assert layer.GetFeatureCount() == 3
    assert layer.GetFeature(2)["name"] == "path"
    for where, fids in [("name = 'yard'", [3]), ("residual < 1", [1, 2, 3]), ("fid = 2", [2])]:
        layer.SetAttributeFilter(where)
        assert [feature.GetFID() for feature in layer] == fids
        assert layer.GetFeatureCount() == len(fids)
    layer.SetAttributeFilter("OGR_GEOMETRY = 'POINT'")
    assert [feature.GetFID() for feature in layer] == [1]
    layer.SetAttributeFilter(None)
    layer.SetSpatialFilterRect(79, 70, 90, 90)
    assert [feature["name"] for feature in layer] == ["path"]
    assert_same(decode(connection(source, **GRID), where="name <> 'well'"), SHAPES[1:])


@pytest.mark.parametrize("driver", ["GPKG", "GeoJSONSeq", "Parquet"])
def test_random_reads_obey_where(tmp_path, driver):
    need_driver(driver)
    shapes = [translate(SHAPES[0], i / 4, 0) for i in range(60)]
    source = write_layer(tmp_path / "many.gpkg", shapes, UTM, fields={"n": list(range(60))})
    path = tmp_path / f"values.{driver.lower().replace('seq', 'l')}"
    gdal.VectorTranslate(str(path), connection(source, **GRID), format=driver)
    options = GRID | {"crs": UTM, "where": "n % 3 = 0"}
    expected = {row["FID"]: (row["n"], row["shape"]) for row in decode(path, **options)}
    assert len(expected) == 20
    for first in min(expected), max(expected), max(expected) - 1:
        dataset = open_vector(path, decode=True, **options)
        for fid in first, *range(62, -2, -1):
            row = dataset.GetLayer(0).GetFeature(fid)
            assert (row and (row["n"], shape_of(row))) == expected.get(fid)


def test_a_random_read_goes_on_after_a_bad_row(tmp_path):
    path = write_values(tmp_path / "model.csv", [[1, 0, 0, 0], "[1, 0]", [0, 0, 0, 1]])
    dataset = open_vector(path, decode=True, extent=(0, 0, 2, 2), resolution=1)
    layer = dataset.GetLayer(0)
    last = shape_of(layer.GetFeature(3))
    with pytest.raises(RuntimeError, match="feature 2"):
        layer.GetFeature(2)
    assert shape_of(layer.GetFeature(3)) == last != shape_of(layer.GetFeature(1))


def test_threads_change_nothing(tmp_path):
    shapes = [translate(SHAPES[i % 3], i / 10, i / 20) for i in range(90)]
    encoded = connection(write_layer(tmp_path / "many.gpkg", shapes, UTM), **GRID)
    one, four = (decode(encoded, threads=threads) for threads in (1, 4))
    assert [row["shape"].wkb for row in one] == [row["shape"].wkb for row in four]
    assert [row["FID"] for row in four] == list(range(1, 91))


SMALL = {"extent": (0, 0, 2, 2), "resolution": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[0, NaN, 0, 0]", "position 1 is NaN"),
        ("[0, 0, null, 0]", "position 2 is NaN"),
        ("[0, 0, 0]", "mpp has 3 values, and the grid has 4"),
        ("[0, 0, 0, 0, 0]", "mpp has 5 values, and the grid has 4"),
        ("", "mpp has 0 values"),
        ("[0, 0, 0, 0", "not a list of numbers"),
        ("[0, 0, x, 0]", "not a list of numbers"),
    ],
)
def test_bad_values_are_an_error_that_names_the_feature(tmp_path, text, message):
    path = write_values(tmp_path / "bad.csv", ["[0, 0, 0, 0]", text], n=[1, 2])
    with pytest.raises(RuntimeError, match=f"feature 2 of layer bad: .*{message}"):
        decode(path, **SMALL)
    (row,) = decode(path, where="n = '1'", **SMALL)
    assert row["shape"].is_empty


def test_nothing_is_decoded_when_the_shape_and_residual_are_ignored(tmp_path):
    dataset = open_vector(write_values(tmp_path / "bad.csv", ["[0]"], n=[7]), decode=True, **SMALL)
    layer = dataset.GetLayer(0)
    layer.SetIgnoredFields(["OGR_GEOMETRY", "residual"])
    assert [(row["n"], row["residual"], row.GetGeometryRef()) for row in layer] == [
        ("7", None, None)
    ]


def test_bad_values_fail_the_arrow_stream(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    dataset = open_vector(write_values(tmp_path / "bad.csv", ["[0]"]), decode=True, **SMALL)
    with warnings_raised(), pytest.raises((OSError, RuntimeError), match="mpp has 1 values"):
        pyarrow.table(dataset.GetLayer(0).GetArrowArrayStreamInterface())


@pytest.mark.parametrize(
    ("header", "row", "options", "message"),
    [
        ("mpp_index,mpp_value", '"[4]","[1]"', SMALL, "holds 4, and the grid has 4"),
        ("mpp_index,mpp_value", '"[1,2]","[1]"', SMALL, "differ in length"),
        ("mpp_0,mpp_1", "0,0", SMALL, "2 columns of values"),
        ("div,n", '"[1]",1', SMALL, "no field mpp .* div, n"),
        ("mpp,grid_xmin,grid_ymin", '"[1]",0,0', {"frame": "feature"}, "no grid_resolution"),
        (
            "mpp,grid_xmin,grid_ymin",
            '"[1]",,0',
            {"frame": "feature", "size": (1, 1), "resolution": 1},
            "feature 1 .* null or out of range",
        ),
    ],
)
def test_fields_that_do_not_fit_the_grid_are_refused(tmp_path, header, row, options, message):
    (tmp_path / "t.csv").write_text(f"{header}\n{row}\n")
    with pytest.raises(RuntimeError, match=message):
        decode(tmp_path / "t.csv", **options)


def test_an_array_of_another_shape_is_refused(source, tmp_path):
    with pytest.raises(RuntimeError, match=r"shape \(3, 24, 24\).* \(12, 12\)"):
        decode(copy_array(source, tmp_path / "a.zarr", **GRID), resolution=8)


@pytest.mark.parametrize(
    ("encoding", "options", "message"),
    [
        ("mpp", {"geometry_type": "line"}, "geometry_type needs decode=yes"),
        ("mpp", {"tolerance": 0.1, "decode": False}, "tolerance needs decode=yes"),
        ("mpp", {"tolerance": -1, "decode": True}, "option tolerance"),
        ("mpp", {"pixel_size": 1, "decode": True}, "pixel_size contradicts"),
        ("mpp", {"source_crs": UTM, "decode": True}, "source_crs contradicts"),
        ("div", {"geometry_type": "line", "decode": True}, "geometry_type=line contradicts"),
        ("div", {"tolerance": 0.1, "decode": True}, "tolerance contradicts"),
    ],
)
def test_options_that_mean_nothing_are_refused(source, encoding, options, message):
    with pytest.raises(RuntimeError, match=message):
        open_vector(connection(source, encoding=encoding, **GRID), **options)


@pytest.mark.parametrize("view", [open_raster, open_array])
def test_there_is_only_a_vector_view(source, view):
    with pytest.raises(RuntimeError, match="vector view only"):
        view(connection(source, **GRID), decode=True)


def test_decoding_options_are_never_replayed(source):
    recipe = json.dumps({"format": 1, "decode": True, "tolerance": 1, **GRID})
    assert vector_values(source, recipe=recipe).shape == (3, 576)


def run_decode(source, output, *more, check=True, **options):
    return run("gdal", "geoenc", "decode", source, output, *flags(**options), *more, check=check)


@needs_commands
@pytest.mark.parametrize(
    ("driver", "suffix"), [("GPKG", "gpkg"), ("Parquet", "parquet"), ("CSV", "csv")]
)
def test_the_command_writes_shapes_that_do_not_pass_for_an_encoding(
    source, tmp_path, driver, suffix
):
    need_driver(driver)
    output = tmp_path / f"out.{suffix}"
    encode(source, output, **GRID)
    encode(source, tmp_path / "in.gpkg", where="fid > 1", **GRID)
    run_decode(tmp_path / "in.gpkg", output, "--overwrite")
    rows = rows_of(ogr.Open(str(output)))
    assert_same(rows, SHAPES[1:])
    assert [int(row.get("fid", row["FID"])) for row in rows] == [2, 3]
    with pytest.raises(RuntimeError, match="holds no GEOENC item"):
        open_vector(source, recipe=output)


@needs_commands
def test_each_command_takes_the_others_virtual_dataset_as_its_source(source, tmp_path):
    encoded = connection(source, **GRID)
    gdal.Run("geoenc", "decode", input=encoded, output=str(tmp_path / "shapes2.gpkg"))
    assert_same(rows_of(ogr.Open(str(tmp_path / "shapes2.gpkg"))))
    encode(connection(encoded, decode=True), tmp_path / "again.gpkg", frame="feature")
    assert_same(decode(tmp_path / "again.gpkg"))


@needs_commands
@pytest.mark.parametrize(("name", "message"), [("o.gpkg", "feature 2"), ("o.tif", "is raster")])
def test_a_failed_command_leaves_nothing(tmp_path, name, message):
    path = write_values(tmp_path / "bad.csv", ["[0, 0, 0, 0]", "[0, NaN, 0, 0]"])
    result = run_decode(path, tmp_path / name, check=False, **SMALL)
    assert result.returncode == 1
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == [path]
