"""A VRT over a GeoEnc source opens from any folder."""

import json
import os
from pathlib import Path

import oracle
import pytest
from oracle import Grid, assert_matches
from osgeo import gdal
from shapely.geometry import LineString, mapping
from support import warnings_raised, write_layer

LINE = LineString([(3, 95), (97, 41), (70, 2)])
GRID = Grid.over((0, 0, 100, 100), 10)
OPTIONS = "?layout=grid&extent=0,0,100,100&resolution=10"
STRINGS = {
    "string": "GEOENC:data/a.gpkg" + OPTIONS,
    "like": "GEOENC:data/a.gpkg?LIKE=data/like.tif&layout=grid",
    "recipe": "GEOENC:data/a.gpkg?recipe=a.geoenc&layout=grid",
    "descriptor in a string": "GEOENC:a.geoenc",
}
NAMES = STRINGS | {"descriptor": "a.geoenc"}
TOOLS = {
    "translate": lambda vrt, name: gdal.Translate(vrt, name),
    "warp": lambda vrt, name: gdal.Warp(vrt, name),
    "buildvrt": lambda vrt, name: gdal.BuildVRT(vrt, [name]),
}
knows_paths_in_strings = pytest.mark.skipif(
    int(gdal.VersionInfo()) < 3090000, reason="this GDAL's VRT takes a connection string as it is"
)


@pytest.fixture
def folder(request, tmp_path, monkeypatch):
    """The current folder, which holds the sources."""
    folder = tmp_path / getattr(request, "param", "project")
    (folder / "data").mkdir(parents=True)
    (folder / "out").mkdir()
    monkeypatch.chdir(folder)
    write_layer("data/a.gpkg", [LINE], "EPSG:32632")
    options = {"layout": "grid", "extent": [0, 0, 100, 100], "resolution": 10}
    Path("a.geoenc").write_text(json.dumps({"source": "data/a.gpkg"} | options))
    gdal.Translate("data/like.tif", "a.geoenc")
    return folder


def assert_opens_elsewhere(vrt):
    vrt = Path(vrt).absolute()
    os.chdir(vrt.anchor)
    assert_matches(gdal.Open(str(vrt)).ReadAsArray(), GRID.image(oracle.values(LINE, GRID)))


@pytest.mark.parametrize("tool", ["translate", "warp"])
@pytest.mark.parametrize("name", STRINGS)
@pytest.mark.parametrize("vrt", ["a.vrt", "out/a.vrt", "{}/a.vrt"])
def test_relative_paths_in_a_connection_string(folder, tool, name, vrt):
    TOOLS[tool](vrt.format(folder), NAMES[name])
    assert_opens_elsewhere(vrt.format(folder))


@pytest.mark.parametrize("folder", ["a b, c&d? 100%20"], indirect=True)
@pytest.mark.parametrize("name", NAMES)
def test_a_folder_whose_name_needs_escapes(folder, name):
    gdal.Translate(str(folder / "a.vrt"), NAMES[name])
    assert_opens_elsewhere("a.vrt")


@pytest.mark.parametrize(
    ("tool", "name", "vrt"),
    [
        *[(tool, "descriptor", "a.vrt") for tool in TOOLS],
        pytest.param("buildvrt", "string", "a.vrt", marks=knows_paths_in_strings),
        pytest.param("translate", "string", "{}/a.vrt", marks=knows_paths_in_strings),
    ],
)
def test_the_folder_can_move(folder, tool, name, vrt):
    TOOLS[tool](vrt.format(folder), NAMES[name])
    assert_opens_elsewhere(folder.rename(folder.with_name("moved")) / "a.vrt")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_source_that_is_no_path_stays_as_typed(folder, tool):
    TOOLS[tool]("a.vrt", f"GEOENC:{json.dumps(mapping(LINE))}{OPTIONS}&source_crs=EPSG:32632")
    assert_opens_elsewhere("a.vrt")


def test_a_shared_dataset_keeps_its_name(folder):
    with warnings_raised() as warnings:
        first, second = (gdal.OpenShared(NAMES["string"]) for _ in range(2))
    assert first.this == second.this
    assert not warnings
