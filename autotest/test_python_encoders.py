"""The stand-ins for the classes of geo-encodings."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import geoenc
import numpy as np
import pytest
from geoenc import DIVEncoder, MPPEncoder
from numpy.testing import assert_allclose, assert_array_equal
from shapely import wkt
from shapely.geometry import LineString, Point
from support import read_cases

REGION = [0, 0, 100, 100]
LINE = LineString([(12, 81), (50, 50), (71, 64)])


@pytest.mark.parametrize("case", read_cases("geo_encodings_values.jsonl"))
def test_values_are_those_of_geo_encodings(case):
    made = getattr(geoenc, case["encoder"])(**case["args"])
    for encoder in made, pickle.loads(pickle.dumps(made)):
        assert (encoder.nx, encoder.ny) == (case["nx"], case["ny"])
        encoding = encoder.encode(wkt.loads(case["wkt"]))
        assert len(encoder) == len(encoding) == len(case["values"])
        assert encoding.values().dtype == np.float64
        assert_allclose(encoding.values(), case["values"], rtol=0, atol=1e-12)
        assert type(encoding.sparse()).__name__ == "csr_array"
        assert_array_equal(encoding.sparse().toarray(), [encoding.values()])


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize(
    ("region", "resolution"),
    [(REGION, 6.25), ([9.5, 47.1, 9.6, 47.2], 0.01), ([0, 0, 100, 15], 20), ([0, 0, 15, 15], 20)],
)
def test_mpp_is_measured_from_unrounded_points(region, resolution, center):
    encoder = MPPEncoder(region, resolution, center=center)
    xs, ys = (
        np.arange(low + center * resolution / 2, high + resolution / 10, resolution)
        for low, high in (region[::2], region[1::2])
    )
    assert_allclose([encoder.ref_x, encoder.ref_y], [v.ravel() for v in np.meshgrid(xs, ys)])
    shape = Point(region[0] + resolution / 3, region[1] + resolution)
    expected = np.exp([-shape.distance(point) / encoder.scale for point in encoder.ref_points])
    assert_allclose(encoder.encode(shape).values(), expected, rtol=0, atol=1e-12)


def test_div_marks_its_tiles():
    encoder = DIVEncoder([-20, 10, 115, 90], 10, sparse=True)
    assert encoder.resolution == 10
    assert_array_equal(encoder.encode(LINE).values(), [LINE.intersects(t) for t in encoder.tiles])


def test_floor_drops_the_small_values():
    values = MPPEncoder(REGION, 10).encode(LINE).values()
    encoding = MPPEncoder(REGION, 10, floor=0.2).encode(LINE)
    assert_array_equal(encoding.values(), np.where(values > 0.2, values, 0))
    assert encoding.sparse().nnz == (values > 0.2).sum()


def test_no_shape_gives_zeros():
    for encoder in MPPEncoder(REGION, 20), DIVEncoder(REGION, 20):
        for shape in LINE, None, LineString(), wkt.loads("GEOMETRYCOLLECTION EMPTY"):
            assert encoder.encode(shape).values().any() == (shape is LINE)


def test_an_encoding_cannot_be_changed_through_its_values():
    encoding = MPPEncoder(REGION, 20).encode(LINE)
    encoding.values()[:] = 0
    assert pickle.loads(pickle.dumps(encoding)).values().all()


def test_threads_share_an_encoder_for_small_and_large_shapes():
    encoder = MPPEncoder(REGION, 5, center=True)
    shapes = [Point(i, 50).buffer(9, 2000 if i % 10 == 0 else 2) for i in range(100)]
    with ThreadPoolExecutor(4) as pool:
        values = [encoding.values() for encoding in pool.map(encoder.encode, shapes)]
    assert_array_equal(values, geoenc.encode(shapes, extent=REGION, resolution=5, type="float64"))


def test_a_bad_shape_leaves_the_encoder_usable():
    encoder = MPPEncoder(REGION, 20)
    expected = encoder.encode(LINE).values()
    with pytest.raises(ValueError, match="infinite"):
        encoder.encode(Point(np.inf, 0))
    with pytest.raises(TypeError, match="list"):
        encoder.encode([LINE])
    assert_array_equal(encoder.encode(LINE).values(), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0, 1], 1), "region"),
        (([9, 0, 0, 9], 1), "region"),
        ((REGION, 0), "resolution"),
        ((REGION, 1e-3), r"2\^24"),
        ((REGION, 20, -1), "scale"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        MPPEncoder(*arguments)
