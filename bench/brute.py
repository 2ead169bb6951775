"""Every reference point against every segment, in numba: the fastest peer on small shapes.

The inner loop runs over points and has no branch, so that it is compiled to vector instructions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
import shapely
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])
POINTS_AT_ONCE = 1024  # they stay in the first cache, and one large grid is shared by the threads
FAST = {"nsz", "nnan", "ninf", "contract", "arcp", "afn"}


class Paths(NamedTuple):
    xy: Array
    first_vertex: Array  # of each path
    first_path: Array  # of each shape
    closed: bool


def flatten(shapes: Array) -> Paths:
    """For shapes that are all points, all lines or all polygons."""
    kind, xy, levels = shapely.to_ragged_array(shapes)
    offsets = [np.arange(len(xy) + 1)] * ("POINT" in kind.name) + list(levels)
    first_path = np.arange(len(shapes) + 1)
    for level in offsets[:0:-1]:
        first_path = level[first_path]
    return Paths(xy, offsets[0].astype(np.int64), first_path.astype(np.int64), "POLY" in kind.name)


def compiled(function: F) -> F:
    jit = numba.njit(fastmath=FAST, parallel=True, cache=True, error_model="numpy")
    return cast(F, jit(function))


@compiled
def measure(
    paths: Paths, members: Array, grids: Array, nx: int, ny: int, inside: float, out: Array
) -> None:
    """Sample i is the shape members[i] on the grid (xmin, ymin, rx, ry, factor) = grids[i]. It gets
    its distances times `factor`, and within a polygon times `inside` too."""
    xy, first_vertex, first_path, closed = paths
    rows = max(POINTS_AT_ONCE // nx, 1)
    bands = (ny + rows - 1) // rows
    items, batches = len(members) * bands, 64
    for batch in numba.prange(batches):
        px, py, best, sign = np.empty((4, rows * nx))
        laid = (np.inf, 0.0, 0.0, 0.0, 0)
        for item in range(items * batch // batches, items * (batch + 1) // batches):
            i, row = item // bands, item % bands * rows
            x0, y0, rx, ry = grids[i, 0], grids[i, 1], grids[i, 2], grids[i, 3]
            height = min(rows, ny - row)
            n = height * nx
            if laid != (x0, y0, rx, ry, row):
                laid = (x0, y0, rx, ry, row)
                for j in range(height):
                    for k in range(nx):
                        px[j * nx + k] = x0 + (k + 0.5) * rx
                        py[j * nx + k] = y0 + (row + j + 0.5) * ry
            for k in range(n):
                best[k], sign[k] = 1e300, 1.0
            for path in range(first_path[members[i]], first_path[members[i] + 1]):
                first, last = first_vertex[path], first_vertex[path + 1] - 1
                for v in range(first, max(last, first + 1)):
                    ax, ay, w = xy[v, 0], xy[v, 1], min(v + 1, last)
                    dx, dy = xy[w, 0] - ax, xy[w, 1] - ay
                    inverse = 1 / (dx * dx + dy * dy + 1e-280)
                    ux, uy = dx * inverse, dy * inverse
                    for k in range(n):
                        ex, ey = px[k] - ax, py[k] - ay
                        t = min(max(ex * ux + ey * uy, 0.0), 1.0)
                        ex, ey = ex - t * dx, ey - t * dy
                        best[k] = min(best[k], ex * ex + ey * ey)
                    for j in range(height if closed else 0):
                        y = py[j * nx]
                        if (ay <= y) != (xy[w, 1] <= y):
                            crossing = ax + (y - ay) / dy * dx
                            for k in range(j * nx, (j + 1) * nx):
                                sign[k] = -sign[k] if px[k] > crossing else sign[k]
            values, factor = out[i, row * nx : row * nx + n], grids[i, 4]
            for k in range(n):
                values[k] = np.sqrt(best[k]) * (factor * inside if sign[k] < 0 else factor)


def encode(
    paths: Paths, members: Array, grids: Array, size: int, encoding: str, out: Array
) -> Array:
    """`grids` has the columns xmin, ymin, rx and ry; the scale is rx."""
    factor = -1 / grids[:, 2] if encoding == "mpp" else np.ones(len(grids))
    inside = -1.0 if encoding == "signed_distance" else 0.0
    measure(paths, members, np.column_stack([grids, factor]), size, size, inside, out)
    # NumPy's exp is vectorised, and numba's is not.
    return np.exp(out, out=out) if encoding == "mpp" else out
