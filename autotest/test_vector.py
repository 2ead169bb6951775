"""The vector view, feature by feature and as an Arrow stream."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr
from shapely.geometry import box
from support import (
    arrow_table,
    connection,
    layer_values,
    list_column,
    need_driver,
    needs_parquet,
    open_vector,
    run,
    vector_values,
    warnings_raised,
    write_layer,
)

UTM = "EPSG:32632"
WINDOW = (372_500, 4_843_000, 373_300, 4_843_900)


@pytest.fixture
def small(tmp_path):
    shapes = ["POINT (1 1)", None, "LINESTRING (0 3, 4 3)", "POLYGON EMPTY", "POINT (3.5 0.5)"]
    fields = {"name": ["a", "b", None, "d", "e"], "n": [1, 2, 3, 4, 5]}
    return write_layer(tmp_path / "small.gpkg", shapes, UTM, fields=fields)


def test_a_layer_keeps_its_fids_and_fields_and_moves_its_geometry(monaco):
    dataset = open_vector(monaco, where="fid % 50 = 1")
    assert [dataset.GetLayer(i).GetName() for i in range(dataset.GetLayerCount())] == [
        layer.GetName() for layer in ogr.Open(str(monaco))
    ]
    layer = dataset.GetLayerByName("landuse")
    assert layer.GetSpatialRef().GetAuthorityCode(None) == "32632"
    expected = oracle.read_features(monaco, "landuse", UTM, "fid % 50 = 1")
    assert layer.GetFeatureCount() == len(expected) == 4
    for feature, (fid, fields, shape) in zip(layer, expected, strict=True):
        assert feature.GetFID() == fid
        assert feature.items() == fields | {"mpp": feature["mpp"]}
        moved = oracle.shape_of(feature)
        assert moved.equals_exact(shape, 1e-8)
    bounds = np.array([shape.bounds for _, _, shape in expected])
    extent = [bounds[:, 0].min(), bounds[:, 2].max(), bounds[:, 1].min(), bounds[:, 3].max()]
    np.testing.assert_allclose(layer.GetExtent(), extent, rtol=0, atol=1e-8)


@pytest.mark.parametrize(("encoding", "blank"), [("mpp", 0), ("div", 0), ("distance", np.inf)])
def test_null_and_empty_geometries_keep_their_rows_with_one_warning(small, encoding, blank):
    dataset = open_vector(small, encoding=encoding, resolution=1)
    with warnings_raised() as texts:
        values = layer_values(dataset.GetLayer(0))
        layer_values(dataset.GetLayer(0))
    assert [(row == blank).all() for row in values] == [False, True, False, True, False]
    assert len(texts) == 1
    assert "2 of 5" in texts[0]


def filtered_fids(monaco, where, window):
    features = oracle.read_features(monaco, "roads", UTM, where)
    return [fid for fid, _, shape in features if not window or shape.intersects(box(*window))]


FILTERS = [
    ("class = 'steps'", None),
    (None, WINDOW),
    ("class LIKE 'foot%'", WINDOW),
    ("fid IN (3, 700, 2000)", None),
    ("class = 'none such'", None),
]


@pytest.mark.parametrize("path", ["features", "arrow"])
@pytest.mark.parametrize(("where", "window"), FILTERS)
def test_filters(monaco, where, window, path):
    dataset = open_vector(monaco, layer="roads", resolution=500)
    layer = dataset.GetLayer(0)
    everything = layer_values(layer)
    layer.SetAttributeFilter(where)
    if window:
        layer.SetSpatialFilterRect(*window)
    fids = filtered_fids(monaco, where, window)
    assert layer.GetFeatureCount() == len(fids) < len(everything)
    if path == "arrow":
        table = arrow_table(layer, "MAX_FEATURES_IN_BATCH=100")
        found, values = table["fid"].to_pylist(), list_column(table, "mpp")
    else:
        found, values = [feature.GetFID() for feature in layer], layer_values(layer)
    assert found == fids
    assert_array_equal(values.ravel(), everything[np.array(fids, int) - 1].ravel())


@needs_parquet
def test_ogr2ogr_applies_where_and_spat_on_the_arrow_path(monaco, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    source, out = connection(monaco, layer="roads", resolution=500), tmp_path / "out.parquet"
    where = "class = 'footway'"
    log = run(
        "ogr2ogr", out, source, "-where", where, "-spat", *WINDOW, "--debug", "OGR2OGR"
    ).stderr
    assert "WriteArrowBatch" in log
    table, fids = parquet.read_table(out), filtered_fids(monaco, where, WINDOW)
    assert table["fid"].to_pylist() == fids
    everything = vector_values(monaco, layer="roads", resolution=500)
    assert_array_equal(list_column(table, "mpp"), everything[np.array(fids) - 1])


def test_a_spatial_filter_without_reprojection(small):
    dataset = open_vector(small)
    layer = dataset.GetLayer(0)
    layer.SetSpatialFilterRect(3, 0, 5, 3)
    assert [feature["n"] for feature in layer] == [3, 5]
    layer.SetSpatialFilter(None)
    assert layer.GetFeatureCount() == 5


@pytest.mark.parametrize("path", ["features", "arrow"])
@pytest.mark.parametrize("more", ["", " AND OGR_GEOM_WKT <> ''", " AND OGR_GEOMETRY <> 'POLYGON'"])
def test_a_filter_may_test_the_values(small, path, more):
    dataset = open_vector(small, extent=(0, 0, 4, 4), resolution=2, columns=True)
    layer = dataset.GetLayer(0)
    layer.SetAttributeFilter(f"(mpp_2 = 1 OR mpp_0 = 1){more}")
    rows = arrow_table(layer).to_pylist() if path == "arrow" else list(layer)
    assert [(row["n"], row["mpp_0"] == 1) for row in rows] == [(1, True), (3, False)]


def test_random_reads_respect_where_and_leave_the_iteration_alone(monaco):
    dataset = open_vector(monaco, layer="roads", where="fid % 2 = 0")
    layer = dataset.GetLayer(0)
    values = layer_values(layer)
    layer.ResetReading()
    assert layer.GetNextFeature().GetFID() == 2
    assert_array_equal(layer.GetFeature(1000)["mpp"], values[499])
    assert layer.GetFeature(1001) is None
    assert layer.GetFeature(10**9) is None
    assert layer.GetNextFeature().GetFID() == 4


@pytest.mark.parametrize("ignored", [["mpp"], ["name", "OGR_GEOMETRY"], ["name", "n", "mpp"]])
def test_ignored_fields(small, ignored):
    dataset = open_vector(small)
    layer = dataset.GetLayer(0)
    values = layer_values(layer)
    layer.SetIgnoredFields(ignored)
    layer.ResetReading()
    feature = layer.GetNextFeature()
    kept = [name for name in ("name", "n", "mpp") if name not in ignored]
    assert [name for name, value in feature.items().items() if value is not None] == kept
    assert (feature.GetGeometryRef() is None) == ("OGR_GEOMETRY" in ignored)
    table = arrow_table(layer, "INCLUDE_FID=NO")
    assert table.column_names == kept + ["geom"] * ("OGR_GEOMETRY" not in ignored)
    if "mpp" in kept:
        assert_array_equal(list_column(table, "mpp"), values)


@pytest.mark.parametrize("crs", [UTM, "EPSG:32633"])
@pytest.mark.parametrize("driver", ["GPKG", "GeoJSON", "Parquet", "FlatGeobuf"])
@pytest.mark.parametrize("kind", ["float32", "float64", "uint8"])
def test_the_arrow_stream_equals_the_features(small, tmp_path, kind, driver, crs):
    need_driver(driver)
    source = tmp_path / f"copy.{driver.lower().replace('flatgeobuf', 'fgb')}"
    no_index = ["SPATIAL_INDEX=NO"] * (driver == "FlatGeobuf")
    gdal.VectorTranslate(str(source), str(small), format=driver, layerCreationOptions=no_index)
    dataset = open_vector(source, type=kind, crs=crs, frame="feature", size=(3, 2))
    layer = dataset.GetLayer(0)
    table = arrow_table(layer, "MAX_FEATURES_IN_BATCH=2")
    assert table["mpp"].type.list_size == 6
    assert list_column(table, "mpp").dtype == kind
    assert table["mpp"].num_chunks == 3
    for row, feature in zip(table.to_pylist(), layer, strict=True):
        fid, *_, wkb = row.values()
        geometry = feature.GetGeometryRef()
        assert fid == feature.GetFID()
        assert wkb == (geometry and bytes(geometry.ExportToIsoWkb()))
        assert {name: row[name] for name in feature.items()} == feature.items()


def test_a_stream_outlives_its_dataset_and_can_be_dropped_half_read_with_threads(monaco):
    pyarrow = pytest.importorskip("pyarrow")
    dataset = open_vector(monaco, layer="roads", threads=2)
    stream = dataset.GetLayer(0).GetArrowArrayStreamInterface(["MAX_FEATURES_IN_BATCH=100"])
    reader = pyarrow.RecordBatchReader.from_stream(stream)
    first = reader.read_next_batch()
    del dataset, stream
    second = reader.read_next_batch()
    del reader
    table = pyarrow.Table.from_batches([first, second])
    assert_array_equal(list_column(table, "mpp"), vector_values(monaco, layer="roads")[:200])


@pytest.mark.parametrize("path", ["features", "arrow"])
@pytest.mark.parametrize("encoding", ["mpp", "div"])
def test_columns_and_sparse_hold_the_same_values(monaco, encoding, path):
    options = {"layer": "landuse", "encoding": encoding, "size": (7, 5)}
    options |= {"floor": 0.3} if encoding == "mpp" else {}
    dense = vector_values(monaco, **options)

    def rows(**form):
        dataset = open_vector(monaco, **options, **form)
        layer = dataset.GetLayer(0)
        return arrow_table(layer).to_pylist() if path == "arrow" else [f.items() for f in layer]

    wide = [[row[f"{encoding}_{i}"] for i in range(35)] for row in rows(columns=True)]
    assert_array_equal(np.array(wide, dense.dtype), dense)
    for row, vector in zip(rows(sparse=True), dense, strict=True):
        assert row[f"{encoding}_index"] == list(np.flatnonzero(vector))
        assert row.get(f"{encoding}_value") == (
            list(vector[vector > 0]) if encoding == "mpp" else None
        )


@pytest.mark.parametrize("use_arrow", [False, True])
def test_geopandas_reads_it(monaco, use_arrow):
    geopandas = pytest.importorskip("geopandas")
    frame = geopandas.read_file(connection(monaco, layer="pois"), use_arrow=use_arrow)
    assert frame.crs == UTM
    assert_array_equal(np.stack(frame["mpp"]), vector_values(monaco, layer="pois"))
