"""The multidimensional view, and its copies as xarray reads them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal
from support import (
    array_values,
    connection,
    encode,
    need_driver,
    needs_commands,
    open_array,
    run,
    write_layer,
)

GRID = {"extent": (0, 0, 40, 30), "resolution": 10}
TILES = GRID | {"frame": "tile", "tile_size": 20}


@pytest.fixture
def source(tmp_path):
    shapes = ["POINT (5 5)", "LINESTRING (1 25, 39 25)", "POINT (35 5)"]
    fields = {"kind": ["café", "rue", "café"]}
    return write_layer(tmp_path / "in.gpkg", shapes, "EPSG:32632", fields=fields)


CASES = {
    "features": (
        GRID,
        {"sample": 3, "y": 3, "x": 4},
        {"fid": [1, 2, 3], "y": [25, 15, 5], "x": [5, 15, 25, 35]},
    ),
    "classes": (GRID | {"by": "kind"}, {"class": 2, "y": 3, "x": 4}, {"class": ["café", "rue"]}),
    "shapes": (
        {"frame": "feature", "size": (2, 2), "resolution": 3},
        {"sample": 3, "y": 2, "x": 2},
        {"grid_xmin": [2, 17, 32], "grid_ymin": [2, 22, 2], "grid_resolution": [3, 3, 3]},
    ),
    "tokens": (
        TILES,
        {"sample": 4, "y": 2, "x": 2},
        {"tile_id": [0, 1, 2, 3], "source_fid": [1, 3, 2, 2], "tile_offset": [0, 1, 2, 3, 4]},
    ),
    "chips": (
        TILES | {"by": "kind"},
        {"tile": 4, "class": 2, "y": 2, "x": 2},
        {"class": ["café", "rue"], "grid_xmin": [0, 20, 0, 20], "y": [15, 5]},
    ),
}


@pytest.mark.parametrize(("options", "dimensions", "labels"), CASES.values(), ids=CASES)
def test_dimensions_and_labels(source, options, dimensions, labels):
    dataset = open_array(source, **options)
    assert dataset.RasterCount == 0
    root = dataset.GetRootGroup()
    array = root.OpenMDArray("mpp")
    assert [(d.GetName(), d.GetSize()) for d in array.GetDimensions()] == list(dimensions.items())
    assert json.loads(array.GetAttribute("GEOENC").Read())["format"] == 1
    for name, expected in labels.items():
        label = root.OpenMDArray(name)
        assert list(label.Read() if name == "class" else label.ReadAsArray()) == expected


@pytest.mark.parametrize("tool", ["gdalmdimtranslate", pytest.param("gdal", marks=needs_commands)])
@pytest.mark.parametrize(("driver", "extension"), [("Zarr", "zarr"), ("netCDF", "nc")])
@pytest.mark.parametrize("case", CASES)
def test_copies_keep_values_and_labels(source, tmp_path, case, driver, extension, tool):
    need_driver(driver)
    options, dimensions, labels = CASES[case]
    out = tmp_path / f"out.{extension}"
    if tool == "gdal":
        encode(source, out, **options)
    else:
        run(tool, "-of", driver, connection(source, **options), out)
    copy = gdal.OpenEx(str(out), gdal.OF_MULTIDIM_RASTER)
    values = array_values(source, **options)
    assert_array_equal(copy.GetRootGroup().OpenMDArray("mpp").ReadAsArray(), values)
    for name, expected in labels.items():
        label = copy.GetRootGroup().OpenMDArray(name)
        assert list(label.Read() if name == "class" else label.ReadAsArray()) == expected

    if driver == "Zarr":
        arrays = pytest.importorskip("xarray").open_zarr(out)
        assert dict(arrays["mpp"].sizes) == dimensions
        assert_array_equal(arrays["mpp"], values)
        assert {name: list(arrays[name].values) for name in labels} == labels
        assert set(labels) - {"tile_offset"} <= set(arrays["mpp"].coords)


@needs_commands
def test_zeros_and_eight_bit_values_survive_in_xarray(source, tmp_path):
    xarray = pytest.importorskip("xarray")
    options = GRID | {"type": "uint8", "floor": 0.3}
    encode(source, tmp_path / "out.zarr", **options)
    levels = array_values(source, **options)
    assert (levels == 0).any()
    np.testing.assert_allclose(xarray.open_zarr(tmp_path / "out.zarr")["mpp"], levels / 255)


def test_several_layers_are_groups(source):
    write_layer(source, ["POINT (15 15)"], "EPSG:32632", layer="more")
    dataset = open_array(source, **GRID)
    root = dataset.GetRootGroup()
    assert root.GetGroupNames() == ["shapes", "more"]
    values = root.OpenGroup("more").OpenMDArray("mpp").ReadAsArray()
    assert_array_equal(values, array_values(source, layer="more", **GRID))


def test_a_fixed_grid_is_georeferenced(source):
    dataset = open_array(source, **GRID)
    image = dataset.GetRootGroup().OpenMDArray("mpp")[1].AsClassicDataset(1, 0)
    assert image.GetGeoTransform() == (0, 10, 0, 30, 0, -10)
    assert image.GetSpatialRef().GetAuthorityCode(None) == "32632"
    assert image.GetSpatialRef().GetDataAxisToSRSAxisMapping() == [1, 2]
