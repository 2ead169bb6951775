"""A copy through any tool computes each value once, by the count in the driver's debug message."""

import re

import numpy as np
import pytest
from shapely.geometry import LineString
from support import connection, flags, need_driver, needs_commands, run, write_layer

COUNT, POINTS = 300, 8 * 8
GRID = {"extent": (0, 0, 1000, 1000), "size": (8, 8)}
MAP = {**GRID, "layout": "map", "pixel_size": 2.5}
ROWS = {**GRID, "layout": "rows"}
FINE = {"extent": (0, 0, 1000, 1000), "size": (700, 700), "layout": "grid"}
SMALL_CACHE = ("--config", "GDAL_CACHEMAX", "4")


@pytest.fixture
def source(tmp_path):
    """Long lines, so that each crosses many blocks of a map."""
    ends = np.random.default_rng(0).uniform(1, 999, (COUNT, 2, 2))
    return write_layer(tmp_path / "in.gpkg", map(LineString, ends), "EPSG:32632")


def computed(*command):
    result = run(*command, "--debug", "GeoEnc", "--config", "GDAL_PAM_ENABLED", "NO")
    return sum(map(int, re.findall(r"computed (\d+) values", result.stderr)))


@pytest.mark.parametrize(("driver", "suffix"), [("GPKG", "gpkg"), ("Parquet", "parquet")])
@pytest.mark.parametrize(
    "more", [(), ("-progress",), ("-where", "fid > 0"), ("-t_srs", "EPSG:3857")]
)
def test_ogr2ogr(source, tmp_path, driver, suffix, more):
    need_driver(driver)
    output = tmp_path / f"out.{suffix}"
    assert computed("ogr2ogr", output, connection(source, **GRID), *more) == COUNT * POINTS


@pytest.mark.parametrize("cache", [(), SMALL_CACHE], ids=["usual cache", "small cache"])
@pytest.mark.parametrize(
    ("options", "values"),
    [(MAP, COUNT * POINTS), (ROWS, COUNT * POINTS), (FINE, 700 * 700)],
    ids=["map", "rows", "grid"],
)
@pytest.mark.parametrize(
    "words",
    [
        ("gdal_translate",),
        ("gdal_translate", "-co", "INTERLEAVE=BAND", "-co", "TILED=YES"),
        ("gdal_translate", "-ot", "Float64", "-co", "COMPRESS=PACKBITS"),
        ("gdalinfo", "-stats"),
    ],
    ids=" ".join,
)
def test_raster_tools(source, tmp_path, words, options, values, cache):
    output = [tmp_path / "out.tif"] if words[0] == "gdal_translate" else []
    assert computed(*words, connection(source, **options), *output, *cache) == values


@pytest.mark.parametrize(("options", "values"), [(MAP, COUNT * POINTS), (FINE, 700 * 700)])
def test_gdalwarp(source, tmp_path, options, values):
    words = ("gdalwarp", "-t_srs", "EPSG:3857", connection(source, **options), tmp_path / "out.tif")
    assert computed(*words) == values


def test_gdalmdimtranslate(source, tmp_path):
    need_driver("Zarr")
    words = ("gdalmdimtranslate", "-of", "Zarr", connection(source, **GRID), tmp_path / "out.zarr")
    assert computed(*words) == COUNT * POINTS


@needs_commands
@pytest.mark.parametrize(
    ("name", "options", "values"),
    [
        *[(f"out.{suffix}", GRID, COUNT * POINTS) for suffix in ("parquet", "csv", "gpkg", "zarr")],
        ("out.tif", MAP, COUNT * POINTS),
        ("out.tif", ROWS, COUNT * POINTS),
        ("out.tif", FINE, 700 * 700),
    ],
)
def test_gdal_geoenc(source, tmp_path, name, options, values):
    words = ("gdal", "geoenc", "encode", source, tmp_path / name, *flags(**options))
    assert computed(*words) == values
