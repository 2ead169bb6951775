"""Python programs that read a dataset: python clients.py NAME DATASET OUTPUT

Each saves a digest of what it read, to be checked."""

import sys
from typing import Any

import numpy as np


def windows(dataset: str) -> Any:
    """What a data loader does: 200 random 256 x 256 windows of all bands."""
    import rasterio

    with rasterio.open(dataset) as raster:
        corners = np.random.default_rng(0).integers(np.array(raster.shape) - 255, size=(200, 2))
        return [raster.read(window=((y, y + 256), (x, x + 256)))[:, ::9, ::9] for y, x in corners]


def frame(dataset: str, use_arrow: bool = False) -> Any:
    import geopandas

    rows = geopandas.read_file(dataset, use_arrow=use_arrow)
    return np.stack(rows["mpp"][::97])


def arrow_frame(dataset: str) -> Any:
    return frame(dataset, use_arrow=True)


if __name__ == "__main__":
    np.save(sys.argv[3], globals()[sys.argv[1]](sys.argv[2]))
