"""One machine gives the same bits from every view, window, block size and thread count."""

import multiprocessing

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from oracle import Grid, assert_matches
from osgeo import gdal, osr
from shapely.geometry import LineString, Polygon, box
from support import (
    ENCODINGS,
    array_values,
    arrow_table,
    list_column,
    open_array,
    open_raster,
    open_vector,
    raster_values,
    spatial_reference,
    stored,
    vector_values,
    write_layer,
)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_any_view_and_thread_count(monaco, encoding):
    options = {"layer": "buildings", "encoding": encoding, "size": (21, 13)}
    flat = vector_values(monaco, threads=1, **options)
    assert len(np.unique(flat, axis=0)) > 20
    for threads in (1, 2, 7):
        options["threads"] = threads
        assert_array_equal(vector_values(monaco, **options), flat)
        assert_array_equal(raster_values(monaco, layout="rows", **options)[:, :, 0].T, flat)
        assert_array_equal(array_values(monaco, **options)[:, ::-1].reshape(flat.shape), flat)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("frame", ["fixed", "feature"])
def test_the_arrow_stream_on_any_thread_count(monaco, frame, threads):
    options = {"layer": "roads", "frame": frame, "threads": threads}
    dataset = open_vector(monaco, **options)
    table = arrow_table(dataset.GetLayer(0), "MAX_FEATURES_IN_BATCH=500")
    assert_array_equal(list_column(table, "mpp"), vector_values(monaco, **options))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_any_window_of_a_grid_on_several_threads(monaco, encoding):
    options = {"layer": "landuse,roads", "encoding": encoding, "resolution": 5, "layout": "grid"}
    whole = raster_values(monaco, threads=1, **options)
    dataset = open_raster(monaco, threads=3, **options)
    assert_array_equal(dataset.ReadAsArray(), whole)
    rng = np.random.default_rng(0)
    for _ in range(25):
        width, height = (int(n) for n in rng.integers(1, 300, 2))
        x, y = (int(rng.integers(n)) for n in (whole.shape[2] - width, whole.shape[1] - height))
        part = whole[:, y : y + height, x : x + width]
        assert_array_equal(dataset.ReadAsArray(x, y, width, height), part)
    block = np.frombuffer(dataset.GetRasterBand(2).ReadBlock(1, 1), whole.dtype)
    assert_array_equal(block.reshape(256, 256), whole[1, 256:512, 256:512])


@pytest.mark.parametrize("layout", ["map", "rows", "grid"])
def test_any_buffer_band_list_and_resampling_on_several_threads(monaco, layout):
    options = {"layer": "roads", "layout": layout, "resolution": 700, "threads": 3}
    options |= {"map": {"pixel_size": 11}, "grid": {"by": "class", "resolution": 9}}.get(layout, {})
    dataset = open_raster(monaco, **options)
    copy = gdal.GetDriverByName("MEM").CreateCopy("", open_raster(monaco, **options))
    whole = copy.ReadAsArray()
    assert whole.any()
    assert_array_equal(dataset.ReadAsArray(interleave="pixel"), whole.transpose(1, 2, 0))
    assert_array_equal(dataset.ReadAsArray(buf_type=gdal.GDT_Float64), whole)
    assert_array_equal(dataset.ReadAsArray(band_list=[5, 2, 2]), whole[[4, 1, 1]])
    assert_array_equal(dataset.GetRasterBand(3).ReadAsArray(), whole[2])
    for width, height in [(37, 23), (700, 811)]:
        size = {"buf_xsize": min(width, 2 * dataset.RasterXSize), "buf_ysize": height}
        assert_array_equal(dataset.ReadAsArray(**size), copy.ReadAsArray(**size))


@pytest.mark.parametrize("encoding", ["mpp", "div"])
def test_any_slice_of_an_array(monaco, encoding):
    options = {"layer": "roads", "by": "class", "frame": "tile", "tile_size": 800}
    dataset = open_array(monaco, encoding=encoding, **options)
    array = dataset.GetRootGroup().OpenMDArray(encoding)
    whole = array.ReadAsArray()
    assert whole.any()
    assert_array_equal(
        array[1::3, ::-2, 2:11:4, ::-1].ReadAsArray(), whole[1::3, ::-2, 2:11:4, ::-1]
    )
    assert_array_equal(array[:, 3, ::-1, 5].ReadAsArray(), whole[:, 3, ::-1, 5])
    assert_array_equal(array.Transpose([3, 0, 2, 1]).ReadAsArray(), whole.transpose(3, 0, 2, 1))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_reads_a_dataset_that_its_parent_has_used(monaco):
    dataset = open_raster(monaco, layer="roads", resolution=5, layout="grid", threads=4)
    whole = dataset.ReadAsArray()

    def compare():
        assert_array_equal(dataset.ReadAsArray(), whole)

    child = multiprocessing.get_context("fork").Process(target=compare, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:23032"], ids=["one datum", "datum shift"])
def test_threads_share_the_reprojection_of_one_large_shape(tmp_path, crs):
    angles = np.linspace(0, 2 * np.pi, 70_001)[:-1]
    radii = 2 + 0.3 * np.sin(50 * angles)
    ring = np.c_[9 + radii * np.cos(angles), 47 + radii * np.sin(angles)]
    source = write_layer(tmp_path / "a.gpkg", [Polygon(ring)], "EPSG:4326")
    transform = osr.CoordinateTransformation(*map(spatial_reference, ("EPSG:4326", crs)))
    expected = np.array(transform.TransformPoints(ring))[:, :2]
    results = []
    for threads in (1, 2, 7):
        dataset = open_vector(source, crs=crs, threads=threads)
        row = dataset.GetLayer(0).GetNextFeature()
        shape = oracle.shape_of(row)
        assert set(map(tuple, expected)) <= set(shape.exterior.coords)
        results.append((shape.wkb, row["mpp"], stored(dataset)["extent"]))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("kept", [0, 7])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_map_with_more_vectors_than_it_keeps_on_any_threads(tmp_path, kept, threads):
    lines = [LineString(ends) for ends in np.random.default_rng(0).uniform(0, 100, (60, 2, 2))]
    source = write_layer(tmp_path / "a.gpkg", lines, "EPSG:32632")
    extent = (0, 0, 100, 100)
    each = np.array([oracle.values(line, Grid.over(extent, 10)) for line in lines])
    pixels = [box(x, y, x + 5, y + 5) for y in range(95, -5, -5) for x in range(0, 100, 5)]
    expected = np.array(
        [each[[s.intersects(p) for s in lines]].max(axis=0, initial=0) for p in pixels]
    )
    dataset = open_raster(source, extent=extent, resolution=10, pixel_size=5, threads=threads)
    cache = gdal.GetCacheMax()
    gdal.SetCacheMax(4 * 400 * kept)  # a quarter of it is for vectors, of 400 bytes each
    try:
        for _ in range(2):
            assert_matches(dataset.ReadAsArray().reshape(100, -1).T, expected)
    finally:
        gdal.SetCacheMax(cache)


@pytest.mark.parametrize("encoding", ["mpp", "div"])
@pytest.mark.parametrize(
    "options",
    [
        {"size": (6, 5)},
        {"size": (6, 5), "frame": "feature"},
        {"frame": "tile", "tile_size": 600, "resolution": 100, "clip": True},
    ],
    ids=["fixed", "feature", "tile"],
)
def test_any_bands_of_the_rows_layout(monaco, encoding, options):
    options = {"layer": "landuse", "encoding": encoding, **options}
    flat = vector_values(monaco, **options)
    dataset = open_raster(monaco, layout="rows", **options)
    # Within one row of the grid, across two, out of order, and the two ends.
    for bands in ([8, 9, 10], [12, 13], [22, 15, 15], [30, 1]):
        expected = flat[2:, np.subtract(bands, 1)]
        window = (0, 2, 1, len(expected))
        assert_array_equal(dataset.ReadAsArray(*window, band_list=bands)[:, :, 0].T, expected)
        by_pixel = dataset.ReadAsArray(*window, band_list=bands, interleave="pixel")
        assert_array_equal(by_pixel[:, 0], expected)
