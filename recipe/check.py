"""Checks an installed conda package: run it with that environment's Python.

The tools get no environment variables, so nothing in the package can depend on activation.
"""

import ctypes
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import geoenc
import numpy as np
import shapely
from numpy.typing import ArrayLike

PREFIX = Path(sys.prefix)

# Where UTM zone 32's central meridian meets the equator is (500000, 0), so on this grid the point
# lies at (23, 37). Reprojecting it shows that PROJ finds its database.
LONGITUDE, LATITUDE = 9, 0
OPTIONS = {
    "crs": "EPSG:32632",
    "extent": "499977,-37,500077,63",
    "resolution": "20",
    "anchor": "corner",
}
X, Y = np.meshgrid(np.arange(0, 101, 20), np.arange(0, 101, 20))
SOUTH_FIRST = np.exp(-np.hypot(X - 23, Y - 37) / 20)


def variables_for_proj() -> dict[str, str]:
    """None, unless GDAL itself finds no CRS without activation, as conda-forge's 3.12 does."""
    probe = [str(PREFIX / "bin/gdalsrsinfo"), "EPSG:4326"]
    if subprocess.run(probe, env={}, capture_output=True, check=False).returncode == 0:
        return {}
    print("note: this GDAL needs PROJ_DATA, which activation sets")
    return {"PROJ_DATA": str(PREFIX / "share/proj")}


VARIABLES = variables_for_proj()


def tool(name: str, *arguments: str | Path) -> str:
    """Its output. A warning is a failure too."""
    command = [PREFIX / "bin" / name, *arguments]
    done = subprocess.run(command, env=VARIABLES, capture_output=True, text=True, check=False)
    if done.returncode != 0 or done.stderr:
        sys.exit(f"{name} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def expect(what: str, values: ArrayLike, right: ArrayLike) -> None:
    np.testing.assert_allclose(
        np.asarray(values), np.asarray(right), rtol=0, atol=5e-7, err_msg=what
    )
    print(f"right: {what}")


def expect_table(what: str, path: Path) -> None:
    if path.read_bytes()[:4] != b"PAR1":
        sys.exit(f"{what}: the output is not Parquet")
    (feature,) = json.loads(tool("ogrinfo", "-json", "-features", path))["layers"][0]["features"]
    expect(what, feature["properties"]["mpp"], SOUTH_FIRST.ravel())


def expect_raster(what: str, path: Path) -> None:
    lines = tool("gdal_translate", "-q", "-of", "XYZ", path, "/vsistdout/").splitlines()
    expect(what, np.loadtxt(lines)[:, 2], SOUTH_FIRST[::-1].ravel())


def check_plugin(folder: Path) -> None:
    source = folder / "in.gpkg"
    tool("ogr2ogr", source, json.dumps({"type": "Point", "coordinates": [LONGITUDE, LATITUDE]}))
    view = f"GEOENC:{source}?" + "&".join(f"{name}={value}" for name, value in OPTIONS.items())
    encode = ["geoenc", "encode", "-q", *(f"--{name}={value}" for name, value in OPTIONS.items())]

    tool("ogr2ogr", folder / "a.parquet", view)
    expect_table("ogr2ogr to Parquet", folder / "a.parquet")
    tool("gdal_translate", f"{view}&layout=grid", folder / "a.tif")
    expect_raster("gdal_translate to GeoTIFF", folder / "a.tif")
    tool("gdal", *encode, source, folder / "b.parquet")
    expect_table("gdal geoenc encode to Parquet", folder / "b.parquet")
    tool("gdal", *encode, "--layout=grid", source, folder / "b.tif")
    expect_raster("gdal geoenc encode to GeoTIFF", folder / "b.tif")


def check_python() -> None:
    if not Path(geoenc.__file__).is_relative_to(PREFIX):
        sys.exit(f"geoenc was imported from {geoenc.__file__}, outside {PREFIX}")
    point = shapely.Point(LONGITUDE, LATITUDE)
    recipe = geoenc.resolve(point, source_crs=4326, **OPTIONS)
    values = geoenc.encode(point, source_crs=4326, recipe=recipe)
    expect("geoenc.encode", values, SOUTH_FIRST.ravel())
    offset = geoenc.decode(values, recipe=recipe).distance(shapely.Point(500000, 0))
    expect("geoenc.decode", round(offset, 3), 0)


def check_library() -> None:
    for name in "include/geoenc.h", "lib/cmake/GeoEnc", "lib/pkgconfig/geoenc.pc":
        if not (PREFIX / name).exists():
            sys.exit(f"{name} is missing")
    version = ctypes.CDLL(str(PREFIX / "lib/libgeoenc.so")).geoenc_version
    version.restype = ctypes.c_char_p
    (record,) = PREFIX.glob("conda-meta/geoenc-*.json")
    packaged = json.loads(record.read_text())["version"]
    versions = {packaged, version().decode(), importlib.metadata.version("geoenc")}
    if len(versions) != 1:
        sys.exit(f"the package's parts differ in version: {versions}")
    print(f"right: libgeoenc {packaged}")


if __name__ == "__main__":
    os.environ.update(VARIABLES)
    with tempfile.TemporaryDirectory() as scratch:
        check_plugin(Path(scratch))
    check_python()
    check_library()
