"""The PyTorch examples, with real loader workers."""

import importlib
import re
import sys

import geoenc
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from shapely.geometry import LineString
from support import ROOT, connection, not_sanitized, raster_values, run, write_layer

pytestmark = [not_sanitized, pytest.mark.filterwarnings("ignore:.*(fork|DataLoader)")]

EXAMPLES = ROOT / "examples/python"
ENDS = np.random.default_rng(0).uniform(0, 4000, (25, 2, 2))
ROADS = [LineString(ends) for ends in ENDS]
HOUSES = [road.interpolate(along).buffer(25, 2) for road in ROADS for along in range(0, 4000, 60)]


@pytest.fixture
def torch(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("torch") / "town.gpkg"
    write_layer(path, ROADS, "EPSG:32632", layer="roads")
    return write_layer(path, HOUSES, "EPSG:32632", layer="houses")


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_load_what_the_parent_encoded_on_threads(torch, source, start):
    loaders = importlib.import_module("loaders")
    options = {"layout": "grid", "size": (600, 400), "threads": 4}
    whole = raster_values(source, **options)
    chips = loaders.Chips(connection(source, **options), 200)
    assert_array_equal(chips[4], whole[:, 200:, 200:400])
    vectors = geoenc.encode(HOUSES, threads=4)
    shapes = loaders.Shapes(HOUSES)

    # One loader serves both, since starting a worker takes seconds under spawn.
    both = torch.utils.data.ConcatDataset([chips, shapes])
    batches = [[0, 1, 2], [3, 4, 5], list(range(6, 106)), list(range(106, 206))]
    loaded = list(
        torch.utils.data.DataLoader(
            both, batch_sampler=batches, num_workers=2, multiprocessing_context=start, timeout=120
        )
    )
    windows = whole.reshape(2, 2, 200, 3, 200).transpose(1, 3, 0, 2, 4).reshape(6, 2, 200, 200)
    assert_array_equal(torch.cat(loaded[:2]), windows)
    assert_array_equal(torch.cat(loaded[2:]), vectors[:200])
    assert_array_equal(torch.cat(list(torch.utils.data.DataLoader(shapes, 500))), vectors)


@pytest.mark.usefixtures("torch")
def test_the_cnn_learns_from_chips(source):
    output = run(sys.executable, EXAMPLES / "train.py", source, "roads", "houses").stdout
    losses = [float(text) for text in re.findall(r"([\d.]+)$", output, re.MULTILINE)]
    assert losses[-1] < 0.7 * losses[0]
