"""geoenc.decode, and through it geoenc_decode."""

import geoenc
import numpy as np
import pytest
from shapely.affinity import scale, translate
from shapely.geometry import Point
from test_decode import FRAMES, GRID, NAMES, RIM, SHAPES, TILES, assert_same_shapes, tile_box


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("images", [False, True])
def test_shapes_come_back_in_place(frame, images):
    options = {"images": images, **FRAMES[frame]}
    values, sides = geoenc.encode([*SHAPES, Point(5, 6)], sides=True, **options)
    decoded, residuals = geoenc.decode(values, sides=sides, residual=True, **options)
    assert_same_shapes(decoded, [*SHAPES, Point(5, 6)])
    assert residuals.shape == (4,)
    assert residuals.max() < 0.01


def test_one_vector_gives_one_geometry_and_none_give_none():
    assert_same_shapes([geoenc.decode(geoenc.encode(SHAPES[1], **GRID), **GRID)], SHAPES[1:2])
    assert geoenc.decode(np.zeros(576), **GRID).is_empty
    assert geoenc.decode(np.zeros((0, 576)), **GRID).shape == (0,)


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.ndarray.tolist, lambda a: a.astype(">f4"), lambda a: a.astype(float)],
    ids=["strided", "lists", "big-endian", "widened"],
)
def test_any_array_serves(convert):
    assert_same_shapes(geoenc.decode(convert(geoenc.encode(SHAPES, **GRID)), **GRID))


def test_sparse_values_decode():
    pytest.importorskip("scipy.sparse")
    values = geoenc.encode(SHAPES, sparse=True, floor=1e-3, **GRID)
    assert_same_shapes(geoenc.decode(values, floor=1e-3, **GRID))


def test_the_array_tells_levels_from_fractions_whatever_the_recipe():
    recipe = geoenc.resolve(type="uint8", **GRID)
    assert_same_shapes(geoenc.decode(geoenc.encode(SHAPES, recipe=recipe), **GRID), within=1)
    assert_same_shapes(geoenc.decode(geoenc.encode(SHAPES, **GRID), recipe=recipe))


def test_chips_keep_their_two_dimensions():
    options = {"by": NAMES[:2], "classes": NAMES[:2], **TILES}
    chips, sides = geoenc.rasterize(SHAPES[:2], sides=True, **options)
    decoded = geoenc.decode(chips, images=True, sides=sides, **TILES)
    assert decoded.shape == (4, 2)
    assert [shape.is_empty for shape in decoded[:, 0]] == [False, True, True, True]
    assert decoded[3, 1].hausdorff_distance(SHAPES[1].intersection(tile_box(3))) < RIM


def test_own_projections_lead_back_to_longitude_and_latitude():
    small = scale(SHAPES[1], 1e-4, 1e-4, origin=(0, 0))
    shapes = [translate(small, 9, 47), translate(small, -120, -33)]
    values, sides = geoenc.encode(shapes, source_crs="EPSG:4326", frame="feature", sides=True)
    assert_same_shapes(geoenc.decode(values, sides=sides, frame="feature"), shapes, within=1e-6)


def test_a_frame_without_sides_warns_and_counts_in_cells():
    values = geoenc.encode(SHAPES[1], frame="feature")
    with pytest.warns(geoenc.GeoEncWarning, match="no place") as caught:
        line = geoenc.decode(values, frame="feature")
    assert line.bounds[::2] == pytest.approx((1.6, 14.4), abs=1e-3)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.zeros((2, 575)), GRID, "has 575 values, and the grid has 576"),
        (np.zeros((12, 48)), {"images": True, **GRID}, r"\(12, 48\), and the grid has \(24, 24\)"),
        (np.stack([np.zeros(576), np.full(576, np.nan)]), GRID, "sample 1: .* NaN"),
        (np.zeros(576), {}, "give recipe, or extent"),
        (np.zeros(576), {"layer": "a", **GRID}, "layer applies to files"),
        (np.zeros(576), {"geometry_type": "blob", **GRID}, "option geometry_type"),
        (np.zeros(576), {"decode": False, **GRID}, "option decode"),
        (np.full(576, 256), GRID, "between 0 and 255"),
        (np.zeros(576, complex), GRID, "real numbers"),
        (0.5, GRID, "hold no vector"),
        (np.zeros((2, 256)), {"frame": "feature", "sides": {"grid_xmin": [0]}}, "1 items"),
    ],
)
def test_bad_input_is_refused(values, options, message):
    with pytest.raises(ValueError, match=message):
        geoenc.decode(values, **options)


@pytest.mark.parametrize("option", [{"decode": True}, {"tolerance": 0.1}], ids=str)
def test_encode_refuses_the_options_of_decode(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        geoenc.encode(SHAPES, **option)


@pytest.mark.parametrize("options", [{}, {"type": "uint8"}, {"tolerance": 0.05}], ids=str)
def test_values_on_another_scale_are_refused(options):
    for values, cause in [
        (geoenc.encode(SHAPES, type="uint8", **GRID).astype("f4"), "by 255"),
        (geoenc.encode(SHAPES, encoding="distance", **GRID), "distances"),
        (-geoenc.encode(SHAPES, **GRID), "negated"),
    ]:
        with pytest.raises(ValueError, match=rf"sample \d: the value at position \d+ .*{cause}"):
            geoenc.decode(values, **options, **GRID)


def test_an_overshoot_decodes_with_a_tolerance():
    values = geoenc.encode(SHAPES[1], **GRID)
    values[values.argmax()], values[values.argmin()] = 1.4, -0.4
    assert not geoenc.decode(values, tolerance=0.01, **GRID).is_empty


def test_divided_levels_decode_alike_with_a_type_and_a_recipe():
    values = geoenc.encode(SHAPES, type="uint8", **GRID) / 255
    expected = geoenc.decode(values, recipe=geoenc.resolve(type="uint8", **GRID))
    assert_same_shapes(geoenc.decode(values, type="uint8", **GRID), expected)


def test_images_taken_for_vectors_are_told_the_keyword():
    with pytest.raises(ValueError, match="give images=True"):
        geoenc.decode(geoenc.encode(SHAPES, images=True, **GRID), **GRID)
