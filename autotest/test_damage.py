"""Damage is an error that names the feature, whichever way the source is read."""

import gzip
import json
import math
import sqlite3
import struct
from contextlib import closing

import pytest
from osgeo import gdal
from support import (
    OLD_GDAL,
    array_values,
    arrow_values,
    connection,
    need_driver,
    open_vector,
    raster_values,
    run,
    vector_values,
    warnings_raised,
    write_geojson,
    write_layer,
)

# With all of this given, opening reads nothing, so it is the view that meets the damage.
GRID = {"crs": "source", "extent": "0,0,40,40", "resolution": 20}
POINT = '{"type": "Point", "coordinates": [1, 1]}'
WKB = struct.pack("<BIdd", 1, 1, 1, 1)
BAD_WKB = {
    "cut": WKB[:-3],
    "text": b"not a geometry",
    "type": struct.pack("<BIdd", 1, 99, 1, 1),
    "nan": struct.pack("<BIdd", 1, 1, math.nan, 1),
    "infinite": struct.pack("<BIIdddd", 1, 2, 2, 0, 0, 1, math.inf),
}
FORMATS = {
    "gpkg": "GPKG",
    "shp": "ESRI Shapefile",
    "geojson": "GeoJSON",
    "fgb": "FlatGeobuf",
    "parquet": "Parquet",
    "kml": "KML",
    "gml": "GML",
}


def rows_values(source, **options):
    return raster_values(source, layout="rows", **options)[:, :, 0].T


READERS = {
    "features": vector_values,
    "arrow": arrow_values,
    "rows": rows_values,
    "array": array_values,
    "map": raster_values,
    "classes": lambda source, **options: raster_values(source, by="fid", **options),
    "survey": lambda source, **_: vector_values(source, crs="source"),
}


@pytest.fixture(params=READERS)
def read(request):
    with warnings_raised():
        yield lambda source: READERS[request.param](source, **GRID)


def refused(match):
    # pyarrow raises OSError.
    return pytest.raises((RuntimeError, OSError), match=match)


def lines(folder, extension, count=40):
    need_driver(FORMATS[extension])
    shapes = [f"LINESTRING ({i % 30} 1,5 {i % 20 + 2})" for i in range(count)]
    path = folder / f"lines.{extension}"
    fields = {"n": list(range(count))}
    return write_layer(path, shapes, "EPSG:4326", driver=FORMATS[extension], fields=fields)


def gpkg_with(folder, blob):
    path = write_layer(folder / "a.gpkg", ["POINT (1 1)"] * 3, options=["SPATIAL_INDEX=NO"])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE shapes SET geom = ? WHERE fid = 2", [blob])
    return path


def parquet_with(folder, blobs):
    need_driver("Parquet")
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    column = {"encoding": "WKB", "geometry_types": []}
    geo = {"version": "1.0.0", "primary_column": "g", "columns": {"g": column}}
    table = pyarrow.table({"n": range(len(blobs)), "g": blobs}, metadata={"geo": json.dumps(geo)})
    parquet.write_table(table, folder / "a.parquet")
    return folder / "a.parquet"


@pytest.mark.parametrize(
    "wkt",
    [
        "POINT (1",
        "LINESTRING (0 0,1 abc)",
        "POINT (1,5 2,5)",
        "POINT (1 2) POINT (3 4)",
        "POINT (nan 1)",
        "POINT (nan nan)",
        "MULTIPOINT (1 1,nan nan)",
        "LINESTRING (0 0,1e999 1)",
        "NULL",
    ],
)
def test_bad_wkt(tmp_path, read, wkt):
    source = tmp_path / "a.csv"
    source.write_text(f'id,Geometry\n1,POINT (1 1)\n2,"{wkt}"\n3,POINT (1 1)\n')
    with refused("feature 2 of layer a"):
        read(source)


@pytest.mark.parametrize(
    "cells", ["abc,1", "NA,NA", "nan,nan", "inf,1", "1,", "1", "-,-", "9.5°,1"]
)
def test_bad_coordinate_columns(tmp_path, read, cells):
    if OLD_GDAL and cells == "-,-":
        pytest.skip("this GDAL takes a dash for the number 0")
    source = tmp_path / "a.csv"
    source.write_text(f"id,x,y\n1,0,0\n2,{cells}\n3,1,1\n", "utf-8")
    with refused("feature 2 of layer a"):
        read(source)


@pytest.mark.parametrize("by_lines", [False, True], ids=["collection", "sequence"])
@pytest.mark.parametrize(
    "geometry",
    [
        '"Point", "coordinates": [1]',
        '"Point", "coordinates": ["1", "2"]',
        '"Point", "coordinates": [NaN, NaN]',
        '"LineString", "coordinates": [[1, 1], [null, null]]',
        '"Pointy", "coordinates": [1, 1]',
        '"LineString"',
        '"Polygon", "coordinates": [[[0, 0], [9, 0], [9, 9], [0, 0]], [[1, 0], [2]]]',
    ],
)
def test_bad_geojson(tmp_path, read, geometry, by_lines):
    if by_lines and "null" in geometry:
        pytest.skip("GDAL drops it without a word")
    if OLD_GDAL and (by_lines or "Polygon" in geometry):
        pytest.skip("this GDAL drops it without a word")
    source = tmp_path / ("a.geojsonl" if by_lines else "a.geojson")
    write_geojson(source, [POINT, "null", f'{{"type": {geometry}}}', POINT], by_lines)
    with refused("feature 2 of layer a" + ("|cannot open" if OLD_GDAL else "")):
        read(source)


def test_geojson_may_have_empty_coordinates(tmp_path):
    empties = [f'{{"type": "{kind}", "coordinates": []}}' for kind in ("Point", "Polygon")]
    source = write_geojson(tmp_path / "a.geojson", ["null", *empties, POINT])
    with warnings_raised():
        assert vector_values(source, **GRID).any(axis=1).tolist() == [False, False, False, True]


@pytest.mark.parametrize("kind", [*BAD_WKB, "header"])
def test_bad_geopackage_blob(tmp_path, read, kind):
    blob = b"GP\0\1\0\0\0\0" + BAD_WKB[kind] if kind in BAD_WKB else b"no header"
    with refused("feature 2 of layer shapes"):
        read(gpkg_with(tmp_path, blob))


@pytest.mark.parametrize("kind", BAD_WKB)
def test_bad_parquet_blob(tmp_path, read, kind):
    with refused("feature 2 of layer a"):
        read(parquet_with(tmp_path, [WKB, None, BAD_WKB[kind], WKB]))


def test_damage_met_by_the_thread_that_reads_ahead(tmp_path, read):
    source = parquet_with(tmp_path, [WKB, None] * 5000 + [BAD_WKB["cut"]])
    gdal.SetConfigOption("GDAL_NUM_THREADS", "3")
    try:
        with refused("feature 10000 of layer a"):
            read(source)
    finally:
        gdal.SetConfigOption("GDAL_NUM_THREADS", None)


def test_damage_that_is_not_read_does_no_harm(tmp_path):
    source = parquet_with(tmp_path, [WKB, None, BAD_WKB["cut"], WKB])
    with warnings_raised():
        assert len(vector_values(source, where="n <> 2", **GRID)) == 3


@pytest.mark.parametrize("part", ["shp", "dbf", "fgb", "gml"])
def test_a_cut_file_says_how_far_it_goes(tmp_path, read, part):
    source = lines(tmp_path, part.replace("dbf", "shp"))
    cut = source.with_suffix(f".{part}")
    data = cut.read_bytes()
    cut.write_bytes(data[: data.rindex(b"<ogr:n>")] if part == "gml" else data[:-5])
    with refused("feature 39 of|after the first 39 "):
        read(source)


@pytest.mark.parametrize("reader", ["features", "array"])
@pytest.mark.parametrize("part", [*FORMATS, "dbf", "shx", "gz"])
def test_no_cut_loses_a_row_quietly(tmp_path, part, reader):
    if part == "gz":
        cut = tmp_path / "a.csv.gz"
        cut.write_bytes(gzip.compress(b"x,y\n" + b"".join(b"%d,2\n" % i for i in range(400))))
        source = f"/vsigzip/{cut}"
    else:
        source = lines(tmp_path, "shp" if part in ("dbf", "shx") else part, 4)
        cut = source.with_suffix(f".{part}")
    data, whole = cut.read_bytes(), READERS[reader](source, **GRID)
    for length in range(len(data) - 4, 0, -max(4, len(data) // 160 * 4)):
        cut.write_bytes(data[:length])
        try:
            with warnings_raised():
                values = READERS[reader](source, **GRID)
        except RuntimeError:
            continue
        assert values.tolist() == whole.tolist(), length


def test_a_flatgeobuf_cut_between_features(tmp_path, read):
    sizes = []
    for count in (3, 4):
        source = tmp_path / f"{count}.fgb"
        write_layer(
            source, ["POINT (1 1)"] * count, driver="FlatGeobuf", options=["SPATIAL_INDEX=NO"]
        )
        sizes.append(source.stat().st_size)
    source.write_bytes(source.read_bytes()[: sizes[0]])
    with refused("after the first 3 "):
        read(source)


def test_the_tools_exit_with_an_error(tmp_path):
    source = connection(gpkg_with(tmp_path, b"GP\0\1\0\0\0\0" + BAD_WKB["nan"]), **GRID)
    for command in [
        ["ogr2ogr", tmp_path / "out.gpkg", source],
        ["ogr2ogr", "-select", "mpp", tmp_path / "out.csv", source],
        ["gdal_translate", source, tmp_path / "out.tif"],
        ["gdalmdimtranslate", source, tmp_path / "out.zarr"],
    ]:
        result = run(*command, check=False)
        assert result.returncode != 0, command
        assert "feature 2 of layer shapes" in result.stderr


@pytest.mark.parametrize("reader", ["features", "arrow", "rows", "array"])
@pytest.mark.parametrize("extension", ["gpkg", "shp", "geojson", "parquet", "fgb", "csv"])
def test_null_and_empty_geometries_keep_their_rows(tmp_path, extension, reader):
    driver = FORMATS.get(extension, "CSV")
    need_driver(driver)
    if OLD_GDAL and extension == "fgb":
        pytest.skip("this GDAL writes no such rows")
    options = {"csv": ["GEOMETRY=AS_WKT"], "fgb": ["SPATIAL_INDEX=NO"]}.get(extension, [])
    shapes = ["POINT (10 10)", None, "POINT EMPTY", "POINT (30 30)", None]
    path = tmp_path / f"a.{extension}"
    write_layer(path, shapes, driver=driver, options=options, fields={"n": [1, 2, 3, 4, 5]})
    with warnings_raised() as warnings:
        values = READERS[reader](path, **GRID)
    flat = values[:, ::-1].reshape(5, 4) if reader == "array" else values
    assert not flat[[1, 2, 4]].any()
    assert flat[0, 0] == flat[3, 3] == 1
    assert sum("3 of 5 features" in warning for warning in warnings) == 1


def test_a_source_that_is_replaced_while_open(tmp_path):
    source = tmp_path / "a.csv"
    source.write_text("x,y,a,b\n" + "1,1,a,b\n" * 20)
    dataset = open_vector(source, **GRID)
    layer = dataset.GetLayer(0)
    layer.GetNextFeature()
    gdal.Unlink(str(source))
    source.write_text("x,y\n1,1\n")
    with refused("has changed since it was opened"):
        layer.GetFeature(1)
