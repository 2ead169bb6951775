"""What a viewer asks of a raster: reduced and enlarged reads, and approximate statistics."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from oracle import Grid, assert_matches
from osgeo import gdal
from shapely.geometry import LineString, Point, box
from support import connection, open_raster, write_layer

SHAPES = [
    Point(20, 70).buffer(17).difference(box(15, 65, 25, 75)),
    box(10, 10, 60, 62),
    LineString([(3, 95), (97, 41), (70, 2)]),
    *[Point(65 + i, 60 + i) for i in range(30)],
]
EXTENT = (0, 0, 100, 100)
LAYOUTS = {
    "grid": {"layout": "grid", "resolution": 0.25, "scale": 10},
    "map": {"layout": "map", "resolution": 25, "pixel_size": 0.25},
    "rows": {"layout": "rows", "resolution": 25},
}
# 2^60 pixels, of which no machine could compute even the blocks that GDAL would sample.
TINY = 100 / 2**30
HUGE = {
    "grid": LAYOUTS["grid"] | {"resolution": TINY},
    "map": LAYOUTS["map"] | {"pixel_size": TINY},
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_layer(tmp_path_factory.mktemp("previews") / "a.gpkg", SHAPES, "EPSG:32632")


def in_memory(dataset):
    return gdal.GetDriverByName("MEM").CreateCopy("", dataset)


def huge_values(layout, side):
    """(band, y, x) of the pixels that a side x side read of a huge raster picks."""
    starts = (np.arange(side) + 0.5) * 100 / side
    pixels = [box(x, y - TINY, x + TINY, y) for y in starts[::-1] for x in starts]
    if layout == "grid":
        values = oracle.values(SHAPES, None, scale=10, points=[p.centroid for p in pixels])
        return values.reshape(1, side, side)
    each = np.array([oracle.values(shape, Grid.over(EXTENT, 25)) for shape in SHAPES])
    values = [each[[s.intersects(p) for s in SHAPES]].max(axis=0, initial=0) for p in pixels]
    return np.transpose(values).reshape(-1, side, side)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [(1, 1), (7, 13), (301, 150), (530, 3), (450, 470)])
@pytest.mark.parametrize("bands", [None, [1], [-1, 1], [-2, -3]])
def test_a_resampled_read_picks_the_pixels_that_gdal_would(source, layout, size, bands):
    dataset = open_raster(source, extent=EXTENT, **LAYOUTS[layout])
    width, height, count = dataset.RasterXSize, dataset.RasterYSize, dataset.RasterCount
    window = (width // 9, 3, width - width // 5, height - 4)
    how = {"buf_xsize": size[0], "buf_ysize": size[1]}
    how["band_list"] = bands and [band % count + 1 for band in bands]
    expected = in_memory(dataset).ReadAsArray(*window, **how)
    assert_array_equal(dataset.ReadAsArray(*window, **how), expected)


@pytest.mark.parametrize("layout", ["grid", "map"])
@pytest.mark.parametrize("resampling", [gdal.GRIORA_NearestNeighbour, gdal.GRIORA_Average])
def test_a_window_in_fractions_of_a_pixel(source, layout, resampling):
    dataset = open_raster(source, extent=EXTENT, **LAYOUTS[layout])
    copy = in_memory(dataset)
    request = (10.7, 3.4, 350.9, 380.3, 41, 29)
    actual, expected = (
        d.GetRasterBand(1).ReadAsArray(*request, resample_alg=resampling) for d in (dataset, copy)
    )
    assert_array_equal(actual, expected)


def test_one_band_of_a_window_too_large_for_the_cache(source):
    dataset = open_raster(source, extent=EXTENT, **LAYOUTS["map"])
    expected, cache = dataset.ReadAsArray()[5], gdal.GetCacheMax()
    gdal.SetCacheMax(4 << 20)
    try:
        before = gdal.GetCacheUsed()
        assert_array_equal(dataset.GetRasterBand(6).ReadAsArray(), expected)
        assert gdal.GetCacheUsed() == before
    finally:
        gdal.SetCacheMax(cache)


@pytest.mark.parametrize("layout", HUGE)
def test_a_huge_raster_is_seen_whole(source, layout):
    dataset = open_raster(source, extent=EXTENT, **HUGE[layout])
    expected = huge_values(layout, 16)
    assert_matches(dataset.ReadAsArray(buf_xsize=16, buf_ysize=16).reshape(-1, 16, 16), expected)
    last = dataset.GetRasterBand(dataset.RasterCount)
    assert_matches(last.ReadAsArray(buf_xsize=16, buf_ysize=16), expected[-1])


@pytest.mark.parametrize("layout", HUGE)
def test_a_huge_raster_is_seen_through_a_mosaic(source, layout):
    name = connection(source, extent=EXTENT, **HUGE[layout])
    mosaic = gdal.BuildVRT("", [name], outputBounds=(-37.5, 0, 100, 100))
    picture = mosaic.GetRasterBand(1).ReadAsArray(buf_xsize=22, buf_ysize=16)
    assert_matches(picture[:, 6:], huge_values(layout, 16)[0])
    assert mosaic.GetRasterBand(1).ReadAsArray(buf_xsize=37, buf_ysize=41).max() > 0


@pytest.mark.parametrize("layout", HUGE)
def test_approximate_statistics_come_from_an_even_sample(source, layout):
    dataset = open_raster(source, extent=EXTENT, **HUGE[layout])
    band = dataset.GetRasterBand(1)
    sample = band.ReadAsArray(buf_xsize=512, buf_ysize=512).astype(float)
    expected = [sample.min(), sample.max(), sample.mean(), sample.std()]
    assert band.ComputeRasterMinMax(True) == pytest.approx(expected[:2])
    assert band.GetStatistics(True, True) == pytest.approx(expected, 1e-5)
    assert band.GetMetadataItem("STATISTICS_APPROXIMATE") == "YES"
    counts = np.histogram(sample, 5, (-0.125, 1.125))[0]
    assert_array_equal(band.GetHistogram(-0.125, 1.125, 5, approx_ok=True), counts)


@pytest.mark.parametrize(
    ("options", "top"),
    [({"encoding": "div"}, 1), ({"layout": "grid"}, 1), ({"layout": "grid", "type": "uint8"}, 255)],
)
def test_a_sample_that_misses_every_shape_still_gives_a_range(source, options, top):
    dataset = open_raster(source, extent=EXTENT, where="fid > 3", resolution=TINY, **options)
    band = dataset.GetRasterBand(1)
    assert band.ComputeRasterMinMax(True) == (0, top)
    assert band.GetStatistics(True, True) == [0, top, 0, 0]
    assert band.GetMaximum() == top


@pytest.mark.parametrize(
    "options",
    [
        {"extent": EXTENT, "by": "fid", "classes": (4, 99), "encoding": "div"},
        {"extent": EXTENT, "by": "fid", "classes": (4, 99)},
        {"extent": (200, 0, 300, 100), "encoding": "div"},
        {"extent": (200, 0, 300, 100), **HUGE["map"]},
    ],
    ids=["absent class, div", "absent class, mpp", "shapes elsewhere", "shapes off the map"],
)
def test_a_band_without_shapes_has_a_maximum_of_zero(source, options):
    dataset = open_raster(source, **{"resolution": TINY} | options)
    band = dataset.GetRasterBand(dataset.RasterCount)
    assert band.ComputeRasterMinMax(True) == (0, 0)
    assert band.GetStatistics(True, True) == [0, 0, 0, 0]


@pytest.mark.parametrize("size", [(1, 2**20), (2**20, 2)])
def test_a_narrow_raster_has_as_large_a_sample_as_a_square_one(source, size):
    dataset = open_raster(source, extent=EXTENT, encoding="div", size=size)
    assert sum(dataset.GetRasterBand(1).GetHistogram(approx_ok=True)) == 512 * 512


def test_an_approximate_range_uses_exact_statistics_once_they_are_known(source):
    dataset = open_raster(source, extent=EXTENT, encoding="signed_distance", resolution=0.04)
    band, values = dataset.GetRasterBand(1), dataset.ReadAsArray()
    exact = pytest.approx((values.min(), values.max()))
    assert band.ComputeRasterMinMax(True) != exact
    band.ComputeStatistics(False)
    assert band.ComputeRasterMinMax(True) == exact


def test_many_bands_have_smaller_samples(source):
    dataset = open_raster(source, extent=EXTENT, layout="map", resolution=5, pixel_size=TINY)
    assert sum(dataset.GetRasterBand(400).GetHistogram(approx_ok=True)) == 128 * 128


def test_exact_statistics_see_every_pixel(source):
    dataset = open_raster(source, extent=EXTENT, encoding="div", resolution=0.1)
    band, values = dataset.GetRasterBand(1), dataset.ReadAsArray()
    assert band.GetStatistics(True, True)[2] != pytest.approx(values.mean(), 1e-9)
    assert band.GetStatistics(False, True)[2] == pytest.approx(values.mean(), 1e-9)
    assert band.GetMetadataItem("STATISTICS_APPROXIMATE") is None
    assert band.GetHistogram(approx_ok=False)[1] == values.sum()
