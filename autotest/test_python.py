"""geoenc.encode, rasterize and resolve."""

import json
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import geoenc
import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr
from shapely import wkt
from shapely.geometry import LineString, Point
from support import (
    WORKED_EXAMPLE,
    array_values,
    needs_parquet,
    open_array,
    raster_values,
    read_cases,
    stored,
    vector_values,
    write_layer,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(null or empty|no value in|anywhere near)")

GRID = {"extent": (0, 0, 100, 100), "resolution": 20}
SHAPES = [
    wkt.loads(text)
    for text in [
        "POINT (23 37)",
        "LINESTRING Z (12 81 1, 50 50 2, 71 64 3, 93 18 4)",
        "POLYGON ((8 12, 88 6, 95 77, 41 92, 8 12), (35 30, 70 28, 66 66, 35 30))",
        "MULTIPOINT (25 25, 80 61)",
        "MULTIPOLYGON (((0 0, 60 0, 60 60, 0 0)), ((20 5, 90 5, 90 45, 20 5)))",
        "GEOMETRYCOLLECTION (POINT (5 95), MULTILINESTRING ((1 1, 9 9), (70 90, 99 99)))",
        "LINESTRING EMPTY",
    ]
] + [None]
WKB = [None if shape is None else shape.wkb for shape in SHAPES]
KINDS = ["b", "a", "c", "a", None, "b", "b", "c"]
TILES = {"frame": "tile", "tile_size": 50, "tile_stride": 25, "resolution": 5}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("python") / "shapes.gpkg"
    fields = {"kind": KINDS, "rank": [10, 9, 100, 9, 10, -1, 9, 9]}
    return write_layer(path, SHAPES, "EPSG:32632", fields=fields)


def test_one_geometry_gives_the_worked_example():
    values = geoenc.encode(Point(23, 37), anchor="corner", **GRID)
    assert (values.shape, values.dtype) == ((36,), np.float32)
    np.testing.assert_allclose(values[:3], WORKED_EXAMPLE, atol=5e-7)


def test_hard_cases_are_exact():
    for case in read_cases("hard_cases.jsonl"):
        grid = {"extent": case["extent"], "resolution": case["resolution"]}
        shapes = [bytes(ogr.CreateGeometryFromWkt(case["wkt"]).ExportToIsoWkb())]
        if case["kind"] != "invalid":
            shapes.append(wkt.loads(case["wkt"]))
        for row in geoenc.encode(shapes, encoding="distance", type="float64", **grid):
            oracle.assert_matches(row, case["distance"], "distance")
        for row in geoenc.encode(shapes, encoding="div", **grid):
            assert_array_equal(row, case["div"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        GRID,
        {"encoding": "div", "size": (7, 3)},
        {"encoding": "signed_distance", "type": "float64", "anchor": "corner"},
        {"type": "uint8", "floor": 0.1, "outline": True, "scale": 1 / 3},
        {"frame": "feature"},
        {**TILES, "clip": True},
        {"crs": "EPSG:3857"},
    ],
    ids=str,
)
def test_the_bits_are_the_drivers(source, options):
    expected = vector_values(source, **options)
    for geometries in SHAPES, WKB, source:
        values = geoenc.encode(geometries, source_crs="EPSG:32632", **options)
        assert values.dtype == expected.dtype
        assert_array_equal(values, expected)
    images = geoenc.encode(SHAPES, source_crs="EPSG:32632", images=True, **options)
    assert_array_equal(images, array_values(source, **options))
    recipe = geoenc.resolve(SHAPES, source_crs="EPSG:32632", **options)
    assert recipe == stored(open_array(source, **options))


@pytest.mark.parametrize("layer", ["buildings", "roads", "landuse"])
def test_real_data_has_the_drivers_bits_on_any_threads(data, layer):
    frame = pytest.importorskip("geopandas").read_file(data / "helsinki.gpkg", layer=layer)
    expected = vector_values(data / "helsinki.gpkg", layer=layer)
    for threads in 1, 3:
        assert_array_equal(geoenc.encode(frame.geometry, threads=threads), expected)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda: tuple(SHAPES),
        lambda: iter(SHAPES),
        lambda: np.array(WKB, object),
        lambda: [wkb and bytearray(wkb) for wkb in WKB],
        lambda: SHAPES[:3] + WKB[3:],
        lambda: pytest.importorskip("geopandas").GeoSeries(SHAPES).array,
        lambda: pytest.importorskip("geopandas").GeoSeries(SHAPES).to_wkb(),
        lambda: pytest.importorskip("geopandas").GeoDataFrame(geometry=SHAPES),
        lambda: pytest.importorskip("pyarrow").array([b"", *WKB])[1:],
        lambda: pytest.importorskip("pyarrow").array(WKB, "large_binary"),
        lambda: pytest.importorskip("pyarrow").chunked_array([WKB[:2], WKB[2:]]),
    ],
)
def test_every_container_gives_the_same(wrap):
    assert_array_equal(geoenc.encode(wrap(), **GRID), geoenc.encode(SHAPES, **GRID))


@needs_parquet
def test_an_arrow_crs_is_honoured_after_gdal_has_registered_its_type(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    gdal.OpenEx(str(write_layer(tmp_path / "a.parquet", ["POINT (1 2)"], driver="Parquet")))
    series = pytest.importorskip("geopandas").GeoSeries([Point(9, 47), Point(9.1, 47.1)], crs=4326)
    array = pyarrow.array(series.to_arrow())
    for geometries in series.to_arrow(), array, pyarrow.chunked_array([array]):
        assert geoenc.resolve(geometries)["crs"] == "EPSG:32632"


def test_a_crs_is_honoured_and_can_be_overridden():
    series = pytest.importorskip("geopandas").GeoSeries([Point(9, 47), Point(9.1, 47.1)], crs=4326)
    expected = geoenc.encode(list(series), source_crs="EPSG:4326", resolution=1000)
    for geometries in series, series.array, series.to_arrow():
        assert geoenc.resolve(geometries)["crs"] == "EPSG:32632"
        assert_array_equal(geoenc.encode(geometries, resolution=1000), expected)
    assert geoenc.resolve(series, source_crs="EPSG:3857")["crs"] == "EPSG:3857"
    assert geoenc.resolve(series, crs=series.to_crs(3035).crs)["crs"] == "EPSG:3035"


def test_rare_geometries_encode_as_their_wkb():
    pytest.importorskip("shapely", "2")
    texts = [
        "GEOMETRYCOLLECTION (" * 12 + "POINT (1 2)" + ")" * 12,
        "LINEARRING (0 0, 9 0, 9 9, 0 0)",
    ]
    texts += ["POINT EMPTY", "POLYGON EMPTY", "MULTIPOINT (EMPTY, (4 4))", "POINT (nan nan)"]
    shapes = [wkt.loads(text) for text in texts]
    expected = geoenc.encode([shape.wkb for shape in shapes], **GRID)
    assert_array_equal(geoenc.encode(shapes, **GRID), expected)


def test_a_long_input_keeps_its_order():
    values = geoenc.encode(SHAPES * 9000 + WKB, extent=GRID["extent"], size=(2, 2))
    assert (values.reshape(-1, 32) == values[-8:].ravel()).all()


def test_no_geometries_give_no_rows():
    assert geoenc.encode([], **GRID).shape == (0, 25)
    assert geoenc.encode([], sparse=True, **GRID).shape == (0, 25)
    assert not geoenc.rasterize([], **GRID).any()


def test_empty_rows_are_counted_in_one_warning():
    with pytest.warns(geoenc.GeoEncWarning, match="^2 of 8 features") as caught:
        values = geoenc.encode(SHAPES, **GRID)
    assert [warning.filename for warning in caught] == [__file__]
    assert not values[-2:].any()


def test_rasterize_equals_the_drivers_grid(source):
    same = assert_array_equal
    same(geoenc.rasterize(SHAPES, **GRID), raster_values(source, layout="grid", **GRID))
    values, sides = geoenc.rasterize(SHAPES, by=KINDS, sides=True, **GRID)
    same(values, raster_values(source, by="kind", **GRID))
    same(sides["class"], ["a", "b", "c"])
    same(geoenc.rasterize(source, by="kind", **GRID), values)

    values, sides = geoenc.rasterize(SHAPES, by=np.array([10, 9, 100, 9, 10, -1, 9, 9]), sides=True)
    same(values, raster_values(source, by="rank"))
    same(sides["class"], [-1, 9, 10, 100])

    chips, sides = geoenc.rasterize(SHAPES, by=KINDS, sides=True, **TILES)
    same(chips, array_values(source, by="kind", **TILES))
    same(sides["class"], ["a", "b", "c"])
    same(sides["grid_xmin"], array_values(source, "grid_xmin", by="kind", **TILES))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["a,b", " é", "a,b"], [" é", "a,b"]),
        ([2.5, float("nan"), 10.0], [2.5, 10]),
        (np.array([0.1, 0.2, 0.1], "f4"), np.array([0.1, 0.2], "f4")),
        ([2**62 + 1, 2**62, None], [2**62, 2**62 + 1]),
        ([True, False, True], [False, True]),
    ],
)
def test_labels_of_each_kind_match_their_classes(labels, classes):
    values, sides = geoenc.rasterize(SHAPES[:3], by=labels, sides=True, **GRID)
    assert sides["class"].tolist() == list(classes)
    turned = geoenc.rasterize(SHAPES[:3], by=labels, classes=classes[::-1], **GRID)
    assert_array_equal(turned, values[::-1])


def test_by_takes_a_column_or_its_name():
    frame = pytest.importorskip("geopandas").GeoDataFrame({"kind": KINDS}, geometry=SHAPES)
    expected = geoenc.rasterize(SHAPES, by=KINDS)
    for by in "kind", frame.kind, frame.kind.astype("category"), frame.kind.astype("string"):
        assert_array_equal(geoenc.rasterize(frame, by=by), expected)


def test_a_recipe_keeps_the_grid_and_the_classes(source):
    recipe = geoenc.resolve(source, by="kind")
    values = geoenc.rasterize(SHAPES[2:3], by=["c"], recipe=recipe, source_crs=recipe["crs"])
    assert not values[:2].any()
    assert_array_equal(values[2], raster_values(source, by="kind")[2])


@pytest.mark.parametrize("options", [{"frame": "feature"}, TILES], ids=str)
def test_the_sides_are_the_drivers(source, options):
    _, sides = geoenc.encode(source, sides=True, **options)
    names = open_array(source, **options).GetRootGroup().GetMDArrayNames()
    assert set(sides) == set(names) - {"mpp", "x", "y"}
    for name, items in sides.items():
        assert_array_equal(items, array_values(source, name, **options))


def test_points_may_be_an_array_or_geometries():
    xy = np.random.default_rng(0).uniform(0, 100, (30, 2))
    points = [Point(*pair) for pair in xy]
    values = geoenc.encode(SHAPES[2], points=xy, scale=9)
    oracle.assert_matches(values, oracle.values(SHAPES[2], None, scale=9, points=points))
    assert_array_equal(geoenc.encode(SHAPES[2], points=points, scale=9), values)


@pytest.mark.parametrize("options", [{"floor": 0.05}, {"encoding": "div"}], ids=str)
def test_sparse_holds_the_non_zero_values(options):
    dense = geoenc.encode(SHAPES * 3, size=(300, 300), **options)
    packed = geoenc.encode(SHAPES * 3, size=(300, 300), sparse=True, **options)
    assert (type(packed).__name__, packed.dtype) == ("csr_array", dense.dtype)
    assert packed.nnz == np.count_nonzero(dense)
    assert_array_equal(packed.toarray(), dense)


def test_out_is_filled_and_returned(tmp_path):
    out = np.memmap(tmp_path / "values", np.float32, "w+", shape=(10, 25))
    part = out[1:9]
    assert geoenc.encode(SHAPES, out=part, **GRID) is part
    assert_array_equal(part, geoenc.encode(SHAPES, **GRID))
    assert not out[[0, 9]].any()


@pytest.mark.parametrize(
    "out",
    [
        np.ma.zeros((8, 25), "f4"),
        np.zeros((8, 25), "f8"),
        np.zeros((8, 25), ">f4"),
        np.zeros((25, 8), "f4"),
        np.zeros((8, 25), "f4", order="F"),
        np.zeros((8, 50), "f4")[:, ::2],
        np.zeros(801, "u1")[1:].view("f4").reshape(8, 25),
        np.frombuffer(bytes(800), "f4").reshape(8, 25),
        bytearray(800),
    ],
    ids=range(9),
)
def test_a_wrong_out_is_refused_untouched(out):
    with pytest.raises(ValueError, match=r"^out "):
        geoenc.encode(SHAPES, out=out, **GRID)
    assert not np.any(out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resolutoin": 1}, "unknown option 'resolutoin'"),
        ({"resolution": -1}, "option resolution: -1 is not positive"),
        ({"resolution": ...}, "option resolution cannot take"),
        ({"extent": (0, 0, 1, float("nan"))}, "option extent: 'nan'"),
        ({"extent": (0, 0, 1)}, "option extent"),
        ({"encoding": "mpp\0"}, "null character"),
        ({"encoding": "distance", "sparse": True}, "sparse=yes contradicts"),
        ({"sparse": True, "images": True}, "sparse contradicts images"),
        ({"layout": "map"}, "option layout"),
        ({"where": "a = 1"}, "applies to files"),
        ({"by": ["a"]}, "1 labels for 8 geometries"),
        ({"by": [2**63] * 8}, "64-bit"),
        ({"points": [1, 2], "scale": 1}, "option points"),
        ({"resolution": 1e-3}, r"2\^24"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        geoenc.encode(SHAPES, **options)


def test_a_bad_geometry_is_named():
    with pytest.raises(ValueError, match="shape 1"):
        geoenc.encode([WKB[0], WKB[2][:-1]], **GRID)
    with pytest.raises(ValueError, match=r"shape 1.*infinite"):
        geoenc.encode([SHAPES[0], LineString([(0, 0), (1, np.inf)])], **GRID)
    with pytest.raises(TypeError, match="geometry 1 is of type str"):
        geoenc.encode([SHAPES[0], "POINT (1 2)"], **GRID)
    with pytest.raises(ValueError, match="one dimension"):
        geoenc.encode(np.full((2, 2), None), **GRID)


def test_calls_keep_no_references():
    shape, wkb, label = Point(1, 2), Point(3, 4).wkb, "".join(["la", "bel"])
    before = [sys.getrefcount(item) for item in (shape, wkb, label)]
    geoenc.encode([shape, wkb], by=[label, label], sides=True, **GRID)
    with pytest.raises(TypeError):
        geoenc.encode([shape, wkb, 1])
    assert [sys.getrefcount(item) for item in (shape, wkb, label)] == before


def test_threads_may_share_geometries():
    def run(_):
        return geoenc.encode(SHAPES[:6] * 50, threads=2, **GRID)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(run, range(16))), [run(0)] * 16)


def test_another_thread_runs_during_a_call_and_ctrl_c_stops_it():
    # Every segment of a circle is about as near as any other, so this would take long.
    turn = np.linspace(0, 2 * np.pi, 20_000)
    circle = LineString(np.column_stack([np.cos(turn), np.sin(turn)]) * 1e9)
    out = np.zeros((100, 256 * 256), np.float32)
    ended = threading.Event()

    def interrupt_once_begun():
        while not ended.wait(0.001):
            if out[0, 0]:
                return signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A shell starts a background job with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    watcher = threading.Thread(target=interrupt_once_begun)
    watcher.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            geoenc.encode(
                [circle] * 100,
                extent=(-9, -9, 9, 9),
                size=(256, 256),
                scale=1e9,
                threads=2,
                out=out,
            )
    finally:
        ended.set()
        watcher.join()
        signal.signal(signal.SIGINT, earlier)
    assert not out[-1].any()


@pytest.mark.parametrize("form", [dict, json.dumps])
@pytest.mark.parametrize("by", ["kind", None])
@pytest.mark.parametrize("function", [geoenc.encode, geoenc.rasterize])
def test_a_recipe_finds_its_column(function, by, form):
    geopandas = pytest.importorskip("geopandas")
    frame = geopandas.GeoDataFrame({"kind": ["b", "a"]}, geometry=[Point(1, 2), Point(70, 80)])
    frame = frame.set_crs(32632)
    recipe = form(geoenc.resolve(frame, by=by, **GRID))
    assert_array_equal(function(frame, recipe=recipe), function(frame, by=by, **GRID))


def test_labels_with_another_index_are_refused():
    pandas = pytest.importorskip("pandas")
    shapes, labels = pandas.Series([Point(1, 2), Point(70, 80)]), pandas.Series(["a", "b"])
    assert len(geoenc.rasterize(shapes, by=labels, **GRID)) == 2
    with pytest.raises(ValueError, match="index of by differs"):
        geoenc.rasterize(shapes, by=labels[::-1], **GRID)


@pytest.mark.parametrize("kind", [np.float64, np.dtype("f8")])
def test_epsg_codes_and_numpy_types_serve(kind):
    spelled = geoenc.resolve(crs="EPSG:32632", source_crs="EPSG:4326", type="float64", **GRID)
    assert geoenc.resolve(crs=32632, source_crs=np.int64(4326), type=kind, **GRID) == spelled


def test_like_takes_a_rasterio_dataset(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    path = tmp_path / "like.tif"
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 0, 0, -10, 30)}
    rasterio.open(path, "w", width=4, height=3, count=1, dtype="uint8", **place).close()
    with rasterio.open(path) as dataset:
        recipe = geoenc.resolve(like=dataset, source_crs=32632)
    assert recipe == geoenc.resolve(like=path, source_crs=32632)
