"""Expected values from shapely (GEOS) and pyproj, sharing no code with the product."""

import json
from dataclasses import dataclass

import numpy as np
import pyproj
import shapely.ops
import shapely.wkb
from osgeo import ogr
from shapely.geometry import GeometryCollection, Point, box


@dataclass
class Grid:
    xmin: float
    ymin: float
    nx: int
    ny: int
    rx: float
    ry: float
    corner: bool = False

    @classmethod
    def over(cls, extent, resolution, *, corner=False):
        """For an extent of whole cells."""
        rx, ry = np.broadcast_to(resolution, 2)
        nx, ny = round((extent[2] - extent[0]) / rx), round((extent[3] - extent[1]) / ry)
        return cls(extent[0], extent[1], nx, ny, rx, ry, corner)

    @classmethod
    def stored_in(cls, dataset):
        recipe = json.loads(dataset.GetMetadataItem("GEOENC"))
        return cls.over(recipe["extent"], recipe["resolution"], corner=recipe["anchor"] == "corner")

    def points(self):
        half = 0 if self.corner else 0.5
        return [
            Point(self.xmin + (i + half) * self.rx, self.ymin + (j + half) * self.ry)
            for j in range(self.ny + self.corner)
            for i in range(self.nx + self.corner)
        ]

    def cells(self):
        xs = [self.xmin + i * self.rx for i in range(self.nx + 1)]
        ys = [self.ymin + j * self.ry for j in range(self.ny + 1)]
        return [
            box(xs[i], ys[j], xs[i + 1], ys[j + 1]) for j in range(self.ny) for i in range(self.nx)
        ]

    def image(self, flat):
        """Turns flat vectors north-up."""
        flat = np.asarray(flat)
        shape = (*flat.shape[:-1], self.ny + self.corner, self.nx + self.corner)
        return flat.reshape(shape)[..., ::-1, :]


def parts(shapes):
    """The non-empty simple parts of a shape, or of a list of shapes."""
    if shapes is None:
        return []
    if isinstance(shapes, list) or hasattr(shapes, "geoms"):
        members = shapes if isinstance(shapes, list) else shapes.geoms
        return [part for member in members for part in parts(member)]
    return [] if shapes.is_empty else [shapes]


def outlines(shapes):
    return [part.boundary if part.geom_type == "Polygon" else part for part in parts(shapes)]


def distances(shapes, points):
    members = parts(shapes)
    if not members:
        return np.full(len(points), np.inf)
    union = GeometryCollection(members)
    return np.array([union.distance(point) for point in points])


def values(shapes, grid, encoding="mpp", *, scale=None, outline=False, points=None):
    """The flat vector of a shape, or of the union of a list."""
    members = outlines(shapes) if outline else parts(shapes)
    if encoding == "div":
        return np.array([any(m.intersects(cell) for m in members) for cell in grid.cells()], "u1")
    points = points or grid.points()
    d = distances(members, points)
    if encoding == "signed_distance":
        return np.where(d == 0, -distances(outlines(members), points), d)
    return d if encoding == "distance" else np.exp(-d / (scale or grid.rx))


def assert_matches(actual, expected, encoding="mpp"):
    """Holds values to the documented accuracy of their type."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    if encoding == "div":
        np.testing.assert_array_equal(actual, expected)
    elif actual.dtype == np.float64:
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-8)
    elif encoding == "mpp":
        scales = -np.log(np.maximum(expected, 1e-37))
        bound = np.minimum(5e-7, 5e-7 * (1 + scales) * expected + 1e-37)
        assert (np.abs(actual - expected) <= bound).all(), np.abs(actual - expected).max()
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-8)


def reprojected(shape, project):
    if hasattr(shapely, "transform"):
        return shapely.transform(shape, lambda xy: np.column_stack(project(*xy.T)))
    return shapely.ops.transform(project, shape)


def shape_of(feature):
    geometry = feature.GetGeometryRef()
    return geometry and shapely.wkb.loads(bytes(geometry.ExportToWkb()))


def read_features(path, layer, crs=None, where=None):
    """(fid, attributes, shape) for each feature; only the vertices are reprojected."""
    dataset = ogr.Open(str(path))
    source = dataset.GetLayerByName(layer)
    source.SetAttributeFilter(where)
    if crs:
        wkt = source.GetSpatialRef().ExportToWkt(["FORMAT=WKT2"])
        project = pyproj.Transformer.from_crs(wkt, crs, always_xy=True).transform
    features = []
    for feature in source:
        shape = shape_of(feature)
        if crs and shape is not None:
            shape = reprojected(shape, project)
        features.append((feature.GetFID(), feature.items(), shape))
    return features


def read_shapes(path, layer, crs=None, where=None):
    return [shape for _, _, shape in read_features(path, layer, crs, where)]
