"""The C library, called as a C program would call it."""

import ctypes as c
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from harness import Array

VECTORS, IMAGES, RASTER = range(3)
LIBRARY = c.CDLL(str(Path(os.environ["GEOENC_BUILD"]) / "libgeoenc.so"))
LIBRARY.geoenc_open.restype = LIBRARY.geoenc_open_file.restype = c.c_void_p
LIBRARY.geoenc_describe.restype = c.POINTER(c.c_size_t * 5)
LIBRARY.geoenc_read.restype = c.c_bool


class Wkb:
    """A geoenc_shapes that holds WKB alone."""

    def __init__(self, shapes: Array) -> None:
        items = shapely.to_wkb(shapes)
        self.bytes = np.frombuffer(b"".join(items), np.uint8)
        self.sizes = np.fromiter(map(len, items), np.uint64)
        self.starts = self.bytes.ctypes.data + np.cumsum(self.sizes) - self.sizes
        self.struct = (c.c_size_t * 9)(len(items), self.starts.ctypes.data, self.sizes.ctypes.data)


class Call:
    """Everything that a job needs is prepared here, so that little but C is timed."""

    def __init__(self, source: Wkb | Path, options: dict[str, Any], form: int = VECTORS) -> None:
        self.source = source
        self.options = (c.c_char_p * 2)(json.dumps(options).encode())
        self.settings = (c.c_size_t * 6)(form, c.addressof(self.options))
        self.error = c.create_string_buffer(1024)
        self.open()
        samples, rows, columns, kind, _ = LIBRARY.geoenc_describe(self.job).contents
        dtype = (np.float32, np.float64, np.uint8)[kind & 0xFF]
        self.values = np.empty((samples, rows * columns), dtype)
        self.where = (c.c_size_t(0), c.c_size_t(samples), c.c_void_p(self.values.ctypes.data))
        self.read()
        self.close()

    def check(self, ok: object) -> None:
        if not ok:
            sys.exit(self.error.value.decode())

    def open(self) -> None:
        self.job = c.c_void_p(
            LIBRARY.geoenc_open(self.source.struct, self.settings, self.error)
            if isinstance(self.source, Wkb)
            else LIBRARY.geoenc_open_file(bytes(self.source), self.settings, self.error)
        )
        self.check(self.job)

    def read(self) -> None:
        self.check(LIBRARY.geoenc_read(self.job, *self.where, self.error))

    def close(self) -> None:
        LIBRARY.geoenc_close(self.job)

    def whole(self) -> None:
        self.open()
        self.read()
        self.close()
