"""One machine gives the same bits from every view, window, block size and thread count."""

import multiprocessing

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal
from support import (
    ENCODINGS,
    array_values,
    arrow_table,
    list_column,
    open_array,
    open_raster,
    open_vector,
    raster_values,
    vector_values,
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
