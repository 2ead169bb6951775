import numpy as np
import pytest
from oracle import Grid, assert_matches
from support import array_values, raster_values, read_cases, vector_values, write_layer

CASES = read_cases("hard_cases.jsonl")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    return {c["name"]: write_layer(folder / f"{c['name']}.gpkg", [c["wkt"]]) for c in CASES}


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_every_view_gives_the_exact_values(case, sources):
    source = sources[case["name"]]
    grid = Grid.over(case["extent"], case["resolution"])
    distance = np.array(case["distance"])
    for options, expected in [
        ({"encoding": "distance", "type": "float64"}, distance),
        ({"encoding": "div"}, np.array(case["div"])),
        ({"encoding": "mpp", "scale": case["scale"]}, np.exp(-distance / case["scale"])),
    ]:
        options.update(extent=case["extent"], resolution=case["resolution"])
        flat = vector_values(source, **options)[0]
        assert_matches(flat, expected, options["encoding"])
        same = np.testing.assert_array_equal
        same(raster_values(source, layout="grid", **options)[0], grid.image(flat))
        same(raster_values(source, layout="rows", **options)[:, 0, 0], flat)
        same(array_values(source, **options)[0], grid.image(flat))

        touched = grid.image(case["div"]).astype(bool)
        blank = np.inf if options["encoding"] == "distance" else 0
        painted = np.where(touched, flat[:, None, None], blank)
        same(raster_values(source, layout="map", **options), painted)
