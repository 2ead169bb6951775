"""Writing sources, and reading the three views."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr, osr

ROOT = Path(__file__).parents[1]
OLD_GDAL = int(gdal.VersionInfo()) < 3110000
ENCODINGS = ["mpp", "div", "distance", "signed_distance"]
# The first values of POINT (23 37) with extent=0,0,100,100, resolution=20 and anchor=corner.
WORKED_EXAMPLE = [0.11323363, 0.15628545, 0.13055936]

needs_commands = pytest.mark.skipif(OLD_GDAL, reason="`gdal geoenc` needs GDAL 3.11")
needs_parquet = pytest.mark.skipif(
    gdal.GetDriverByName("Parquet") is None, reason="this GDAL has no Parquet driver"
)
not_sanitized = pytest.mark.skipif(
    "san.so" in os.environ.get("LD_PRELOAD", ""), reason="sanitizers take more time and memory"
)

FIELD_TYPES = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}


def need_driver(name):
    if gdal.GetDriverByName(name) is None:
        pytest.skip(f"this GDAL has no {name} driver")


def read_cases(name):
    """One of the files of cases that the C tests share."""
    return [json.loads(line) for line in (ROOT / "tests/cases" / name).read_text().splitlines()]


def spatial_reference(crs):
    srs = osr.SpatialReference()
    srs.SetFromUserInput(crs)
    srs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return srs


def write_layer(path, shapes, crs=None, *, layer="shapes", driver="GPKG", fields=None, options=()):
    """Adds a layer of WKT, shapely or None shapes; `fields` maps names to a value for each."""
    fields = fields or {}
    if gdal.VSIStatL(str(path)):
        dataset = ogr.Open(str(path), update=1)
    else:
        dataset = ogr.GetDriverByName(driver).CreateDataSource(str(path))
    out = dataset.CreateLayer(layer, crs and spatial_reference(crs), options=list(options))
    for name, column in fields.items():
        kind = type(next(value for value in column if value is not None))
        out.CreateField(ogr.FieldDefn(name, FIELD_TYPES[kind]))
    out.StartTransaction()
    for i, shape in enumerate(shapes):
        feature = ogr.Feature(out.GetLayerDefn())
        if isinstance(shape, str):
            feature.SetGeometry(ogr.CreateGeometryFromWkt(shape))
        elif shape is not None:
            feature.SetGeometry(ogr.CreateGeometryFromWkb(shape.wkb))
        for name, column in fields.items():
            feature.SetField(name, column[i])
        out.CreateFeature(feature)
    out.CommitTransaction()
    return path


def write_geojson(path, geometries, lines=False):
    """The geometries are JSON texts, so that they can be wrong."""
    features = [f'{{"type": "Feature", "properties": {{}}, "geometry": {g}}}' for g in geometries]
    collection = f'{{"type": "FeatureCollection", "features": [{",".join(features)}]}}'
    path.write_text("\n".join(features) if lines else collection)
    return path


def spell(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, (list, tuple, np.ndarray)):
        return ",".join(spell(item) for item in value)
    return str(value)


def connection(source, **options):
    """For sources and values that need no escapes."""
    return f"GEOENC:{source}?" + "&".join(f"{k}={spell(v)}" for k, v in options.items())


def open_view(flag, source, **options):
    pairs = [f"{name}={spell(value)}" for name, value in options.items()]
    return gdal.OpenEx(f"GEOENC:{source}?", flag, open_options=pairs)


def open_vector(source, **options):
    return open_view(gdal.OF_VECTOR, source, **options)


def open_raster(source, **options):
    return open_view(gdal.OF_RASTER, source, **options)


def open_array(source, **options):
    return open_view(gdal.OF_MULTIDIM_RASTER, source, **options)


def stored(dataset):
    """The GEOENC item of a dataset or a layer."""
    return json.loads(dataset.GetMetadataItem("GEOENC"))


def layer_values(layer):
    """The array field, feature by feature, in the stored type."""
    recipe = stored(layer)
    layer.ResetReading()
    return np.array([feature[recipe["encoding"]] for feature in layer], recipe["type"])


def vector_values(source, **options):
    dataset = open_vector(source, **options)
    return layer_values(dataset.GetLayer(0))


def raster_values(source, **options):
    """(band, y, x), also for one band."""
    dataset = open_raster(source, **options)
    return dataset.ReadAsArray().reshape(-1, dataset.RasterYSize, dataset.RasterXSize)


def array_values(source, name=None, **options):
    dataset = open_array(source, **options)
    return dataset.GetRootGroup().OpenMDArray(name or stored(dataset)["encoding"]).ReadAsArray()


def arrow_table(layer, *options):
    """The layer's Arrow stream as one validated table; skips the test without pyarrow."""
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.table(layer.GetArrowArrayStreamInterface(list(options)))
    table.validate(full=True)
    return table


def list_column(table, name):
    column = table[name].combine_chunks()
    return column.flatten().to_numpy().reshape(len(column), column.type.list_size)


def arrow_values(source, **options):
    """Through the Arrow stream; skips the test without pyarrow."""
    dataset = open_vector(source, **options)
    return list_column(arrow_table(dataset.GetLayer(0)), stored(dataset)["encoding"])


def run(*command, check=True, **keywords):
    """Runs a real command-line tool."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, check=False, **keywords)
    assert not check or result.returncode == 0, result.stderr
    return result


def flags(**options):
    return [f"--{name.replace('_', '-')}={spell(value)}" for name, value in options.items()]


def encode(source, output, *more, check=True, **options):
    return run("gdal", "geoenc", "encode", source, output, *flags(**options), *more, check=check)


@contextmanager
def warnings_raised():
    """Collects the text of GDAL's warnings."""
    texts = []
    gdal.PushErrorHandler(lambda kind, _, text: kind == gdal.CE_Warning and texts.append(text))
    try:
        yield texts
    finally:
        gdal.PopErrorHandler()
