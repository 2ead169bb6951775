"""The fastest way to each cell of the matrix that a user could write without GeoEnc.

As a program, `python rival.py SOURCE OUTPUT OPTIONS` takes GeoEnc's options as JSON. It imports
only what a job needs, as its start-up is timed too.
"""

import json
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

Array = NDArray[Any]
Options = dict[str, Any]


class Samples(NamedTuple):
    members: Array  # the shape of each
    grids: Array  # xmin, ymin, rx, ry of each
    size: int  # cells along a side


def samples_of(shapes: Array, o: Options) -> Samples:
    size, each = o.get("size", [16])[0], np.arange(len(shapes))
    if o.get("frame") == "feature":
        bounds = shapely.bounds(shapes)
        step = (bounds[:, 2:] - bounds[:, :2]).max(axis=1, keepdims=True) / (0.8 * size)
        corner = (bounds[:, 2:] + bounds[:, :2]) / 2 - size * step / 2
        return Samples(each, np.hstack([corner, step, step]), size)
    xmin, ymin, xmax, ymax = o.get("extent") or shapely.total_bounds(shapes)
    if o.get("frame") == "tile":
        side = o["tile_size"]
        spans = (np.arange(a // side * side, b, side) for a, b in ((xmin, xmax), (ymin, ymax)))
        x, y = (corners.ravel() for corners in np.meshgrid(*spans))
        pairs = shapely.STRtree(shapes).query(shapely.box(x, y, x + side, y + side), "intersects")
        tile, members = pairs[:, np.lexsort(pairs[::-1])]
        steps = np.full((len(tile), 2), side / size)
        return Samples(members, np.column_stack([x[tile], y[tile], steps]), size)
    grid = (xmin, ymin, (xmax - xmin) / size, (ymax - ymin) / size)
    return Samples(each, np.broadcast_to(np.array(grid), (len(shapes), 4)), size)


def centres(grids: Array, size: int) -> Array:
    at = np.indices((size, size))[::-1].reshape(2, -1).T + 0.5
    return np.asarray(shapely.points(grids[:, None, :2] + at * grids[:, None, 2:]))


def by_numba(shapes: Array, s: Samples, encoding: str) -> Array:
    import brute

    out = np.empty((len(s.members), s.size**2), np.float32)
    return brute.encode(brute.flatten(shapes), s.members, s.grids, s.size, encoding, out)


def finish(distances: Array, s: Samples, encoding: str) -> Array:
    values = np.exp(distances / -s.grids[:, 2:3]) if encoding == "mpp" else distances
    return np.asarray(values, np.float32)


def by_shapely(shapes: Array, s: Samples, encoding: str) -> Array:
    """On one grid."""
    return finish(shapely.distance(shapes[:, None], centres(s.grids[:1], s.size)), s, encoding)


def by_nearest(shapes: Array, s: Samples, encoding: str) -> Array:
    """On one grid: a tree over each shape's segments, and a prepared test for its interior."""
    points, rows = centres(s.grids[:1], s.size)[0], []
    for shape in shapes:
        pieces = shapely.get_parts(shape)
        solid = shapely.get_dimensions(shape) == 2
        if shapely.get_dimensions(shape) > 0:
            xy, path = shapely.get_coordinates(
                shapely.get_rings(pieces) if solid else pieces, return_index=True
            )
            pieces = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1)[path[:-1] == path[1:]])
        tree = shapely.STRtree(pieces)
        rows.append(tree.query_nearest(points, return_distance=True, all_matches=False)[1])
        if solid:
            inside = shapely.STRtree(points).query(shapely.get_parts(shape), "intersects")[1]
            rows[-1][inside] = 0
    return finish(np.array(rows), s, encoding)


def by_query(shapes: Array, s: Samples, encoding: str) -> Array:
    """DIV. With a grid for each sample, the shapes are moved onto one."""
    grid = s.grids[0]
    if s.grids.strides[0] != 0:
        shapes, grid = shapes[s.members], np.array([0, 0, 1, 1])
        own = np.repeat(s.grids, shapely.get_num_coordinates(shapes), axis=0)
        shapes = shapely.transform(shapes, lambda xy: (xy - own[:, :2]) / own[:, 2:])
    x, y = grid[:2, None] + np.arange(s.size + 1) * grid[2:, None]
    cells = shapely.box(x[:-1], y[:-1, None], x[1:], y[1:, None]).ravel()
    values = np.zeros((len(shapes), len(cells)), np.uint8)
    values[tuple(shapely.STRtree(cells).query(shapes, predicate="intersects"))] = 1
    return values


Method = Callable[[Array, Samples, str], Array]


def methods(shapes: Array, o: Options) -> dict[str, Method]:
    """Those that could be the fastest for this job; the last one most likely is."""
    if o.get("encoding") == "div":
        return {"STRtree.query": by_query}
    found: dict[str, Method] = {"numba": by_numba}
    if "frame" not in o and o.get("encoding") != "signed_distance" and len(shapes) < 10:
        vertices = shapely.get_num_coordinates(shapes).sum()
        found |= {"STRtree.nearest": by_nearest} if vertices > 20_000 else {}
        found |= {"shapely": by_shapely} if vertices < 100 else {}
    return found


def burn(frame: Any, o: Options) -> Array:
    """A band for each class, approximately: all-touched rasterize, and a distance transform."""
    from osgeo import gdal
    from rasterio import Affine, features

    gdal.UseExceptions()
    xmin, ymin, xmax, ymax = o.get("extent") or frame.total_bounds
    size = o["size"][0]
    place = Affine((xmax - xmin) / size, 0, xmin, 0, (ymin - ymax) / size, ymax)
    groups = [part for _, part in frame.groupby(o["by"])] if "by" in o else [frame]
    bands = []
    for part in groups:
        bands.append(
            features.rasterize(
                part.geometry, (size, size), transform=place, all_touched=True, dtype=np.uint8
            )
        )
        if o.get("encoding") != "div":
            both = gdal.GetDriverByName("MEM").Create("", size, size, 1, gdal.GDT_Byte)
            both.AddBand(gdal.GDT_Float32)
            both.GetRasterBand(1).WriteArray(bands[-1])
            gdal.ComputeProximity(both.GetRasterBand(1), both.GetRasterBand(2))
            bands[-1] = both.GetRasterBand(2).ReadAsArray()
            if o.get("encoding", "mpp") == "mpp":
                np.exp(np.negative(bands[-1], out=bands[-1]), out=bands[-1])
    return np.stack(bands)


def paint(shapes: Array, values: Array, pixel: float) -> Array:
    """The map layout."""
    xmin, ymin, xmax, ymax = shapely.total_bounds(shapes)
    x, y = np.meshgrid(np.arange(xmin, xmax, pixel), np.arange(ymin, ymax, pixel)[::-1])
    cells = shapely.box(x, y, x + pixel, y + pixel).ravel()
    shape, cell = shapely.STRtree(cells).query(shapes, "intersects")
    order = np.argsort(cell, kind="stable")
    touched, starts = np.unique(cell[order], return_index=True)
    image = np.zeros((x.size, values.shape[1]), values.dtype)
    image[touched] = np.maximum.reduceat(values[shape[order]], starts)
    return image.T.reshape(-1, *x.shape)


def write(frame: Any, members: Array, values: Array, output: str) -> None:
    if output.endswith(".parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        column = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        table = pa.table(frame.to_arrow()).take(members).append_column("values", column)
        pq.write_table(table, output)
    elif output.endswith(".zarr"):
        import zarr

        chunks = (max(2**20 // values[0].size, 1), *values.shape[1:])
        zarr.create_array(output, data=values, chunks=chunks, compressors=None)
    elif output.endswith(".tif"):
        from osgeo import gdal, gdal_array

        gdal.UseExceptions()
        image = gdal_array.OpenArray(values)
        gdal.GetDriverByName("GTiff").CreateCopy(output, image, options=["INTERLEAVE=BAND"]).Close()


def main(source: str, output: str, o: Options) -> None:
    import geopandas

    frame = geopandas.read_file(source, use_arrow=True)
    if frame.crs.is_geographic:
        frame = frame.to_crs(o.get("crs") or frame.estimate_utm_crs())
    shapes = np.asarray(frame.geometry.array)
    if o.get("layout") == "grid" or "by" in o:
        return write(frame, np.arange(0), burn(frame, o), output)
    samples = samples_of(shapes, o)
    *_, method = methods(shapes, o).values()
    values = method(shapes, samples, o.get("encoding", "mpp"))
    if o.get("layout") == "map":
        values = paint(shapes, values, o["pixel_size"])
    elif o.get("layout") == "rows":
        values = np.ascontiguousarray(values.T)[:, :, None]
    return write(frame, samples.members, values, output)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
