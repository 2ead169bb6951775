"""A Dask array over a virtual raster."""

import os
import threading
import uuid
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import dask.array
import numpy as np

from geoenc._job import Array
from geoenc._options import plain_value

_PREFIX = "GEOENC:"


def _open(name: str, options: tuple[str, ...]) -> Any:
    from osgeo import gdal

    if gdal.GetDriverByName("GeoEnc") is None:
        raise ValueError(
            "GDAL has not loaded the GeoEnc plugin; install it, or set GDAL_DRIVER_PATH"
        )
    return _checked(gdal.OpenEx, name, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, ["GeoEnc"], options)


def _checked(call: Any, *arguments: object, **keywords: object) -> Any:
    """Raises ValueError, whether or not the program has turned on GDAL's exceptions."""
    from osgeo import gdal

    # GDAL 3.6 cannot turn them on for one call, and then returns None.
    with getattr(gdal, "ExceptionMgr", nullcontext)():
        try:
            result = call(*arguments, **keywords)
        except RuntimeError as error:
            raise ValueError(str(error)) from None
    if result is None:
        raise ValueError(gdal.GetLastErrorMsg())
    return result


@dataclass(frozen=True)
class _Raster:
    """What a worker needs to open the dataset itself."""

    name: str
    options: tuple[str, ...]
    token: str  # keeps an earlier array's shapes from standing in for a file that has changed


_opening = threading.Lock()


@lru_cache(maxsize=4)
def _handle(raster: _Raster, process: int) -> tuple[Any, threading.Lock]:
    """A dataset holds all its shapes, so a process has one, and its threads take turns."""
    return _open(raster.name, raster.options), threading.Lock()


def _read(raster: _Raster, block_info: Any = None) -> Array:
    (first, end), (top, bottom), (left, right) = block_info[None]["array-location"]
    with _opening:
        dataset, turn = _handle(raster, os.getpid())
    window = map(int, (left, top, right - left, bottom - top))
    with turn:
        values: Array = _checked(
            dataset.ReadAsArray, *window, band_list=list(range(first + 1, end + 1))
        )
    return values.reshape(block_info[None]["chunk-shape"])


def _pairs(name: str, value: object) -> list[str]:
    plain = plain_value(name, value)
    if isinstance(plain, str):
        return [f"{name}={plain}"]
    if name == "source_option":
        return [f"{name}={item}" for item in plain]
    if not all(isinstance(item, str) and "," not in item for item in plain):
        raise ValueError(
            f"option {name}: GDAL cannot pass this list; put it in a descriptor or a recipe"
        )
    return [f"{name}={','.join(plain)}"]


def _open_options(options: Mapping[str, object]) -> tuple[str, ...]:
    given = (item for item in options.items() if item[1] is not None)
    return tuple(pair for item in given for pair in _pairs(*item))


def open_raster(
    source: str | os.PathLike[str], *, chunks: Any = (-1, "auto", "auto"), **options: object
) -> Any:
    """The driver's raster view, as a lazy (band, y, x) array. Workers need the GDAL plugin.

    Args:
        source: a vector file, a `GEOENC:` connection string or a descriptor.
        chunks: as for any Dask array.
        options: GeoEnc's options, `layout` and `pixel_size` among them.
    """
    from osgeo import gdal_array

    name = os.fspath(source)
    if not name.upper().startswith(_PREFIX):
        name = _PREFIX + name.replace("%", "%25").replace("?", "%3F")
    dataset = _open(name, _open_options(options))
    if dataset.RasterCount == 0:
        raise ValueError("the source has several layers, and this layout holds one; give layer")
    # With the recipe resolved here, no worker has to survey the source for its grid.
    pairs = _open_options({**options, "recipe": dataset.GetMetadataItem("GEOENC")})
    raster = _Raster(name, pairs, uuid.uuid4().hex)
    dtype = gdal_array.GDALTypeCodeToNumericTypeCode(dataset.GetRasterBand(1).DataType)
    shape = (dataset.RasterCount, dataset.RasterYSize, dataset.RasterXSize)
    return dask.array.map_blocks(
        partial(_read, raster),
        name=f"geoenc-raster-{raster.token}",
        chunks=dask.array.core.normalize_chunks(chunks, shape, dtype=dtype),
        dtype=dtype,
        meta=np.empty((0, 0, 0), dtype),
    )
