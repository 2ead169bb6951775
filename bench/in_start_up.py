"""A job of one point, against the same tool on a GeoPackage of one point or one pixel."""

from pathlib import Path

import numpy as np
from harness import ENCODE, UTM, Overhead, Results, case, command, require_close
from tools import connection, flags, source_of, values_of, words

OPTIONS = {"resolution": 10}


@case
def start_up(scratch: Path) -> Results:
    table, image = scratch / "out.parquet", scratch / "out.tif"
    for name, crs in (("one point", UTM), ("one point, lon/lat", "EPSG:32635")):
        source = source_of(name, scratch)
        dataset = connection(source, OPTIONS)
        copy = [*words("ogr2ogr", source, table), *(["-t_srs", crs] if crs != UTM else [])]
        pixel = scratch / "pixel.gpkg"
        command(words("gdal_translate", dataset, pixel), pixel, runs=1)
        for tool, ours, theirs, out in [
            ("ogr2ogr", words("ogr2ogr", dataset, table), copy, table),
            ("gdal geoenc", [*ENCODE, source, table, *flags(OPTIONS)], copy, table),
            (
                "gdal_translate",
                words("gdal_translate", dataset, image),
                words("gdal_translate", pixel, image),
                image,
            ),
        ]:
            # In turns, as the machine's pace drifts by more than the difference.
            rounds = [[command(it, out, runs=1)[0] for it in (theirs, ours)] for _ in range(25)]
            require_close(values_of(out).max(), np.array(1), 1e-6)
            alone, with_us = np.min(rounds, axis=0)
            yield Overhead(f"{tool}, {name}", with_us, alone, 10e-3)
