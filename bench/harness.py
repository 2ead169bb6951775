"""Timing and reporting shared by the benchmarks. A case checks the values that it times."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import geopandas
import numpy as np
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray
from osgeo import gdal

gdal.UseExceptions()
T = TypeVar("T")
Array = NDArray[Any]
Timer = Callable[[], float]
UTM = "EPSG:32632"
MPP_BOUND = 5e-7
ENCODE = ("gdal", "geoenc", "encode", "-q")


@dataclass
class Ratio:
    """Seconds for one job, ours and a peer's. With AVX2 forced, half the target is asked."""

    job: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None
    avx2: float | None = None

    def columns(self) -> dict[str, str]:
        ratio = self.theirs / self.ours
        found = {"Job": self.job, "GeoEnc": duration(self.ours)}
        found |= {"Peer": f"{self.peer}: {duration(self.theirs)}"}
        found |= {"Ratio": marked(times_as(ratio), ratio >= (self.target or 0))}
        if self.avx2:
            forced = self.theirs / self.avx2
            found["AVX2"] = marked(times_as(forced), forced >= (self.target or 0) / 2)
        return found | {"Target": f"{self.target:g}x" if self.target else ""}


@dataclass
class Memory:
    """Peak megabytes for one job."""

    job: str
    peak: float
    limit: float | None = None

    def columns(self) -> dict[str, str]:
        peak = marked(f"{self.peak:.0f} MB", self.peak <= (self.limit or self.peak))
        return {
            "Job": self.job,
            "Peak": peak,
            "Target": f"{self.limit:.0f} MB" if self.limit else "",
        }


@dataclass
class Overhead:
    """Seconds for a tiny job, and for the like of it without GeoEnc."""

    job: str
    ours: float
    theirs: float
    limit: float

    def columns(self) -> dict[str, str]:
        added = self.ours - self.theirs
        found = {"Job": self.job, "GeoEnc": duration(self.ours), "GDAL": duration(self.theirs)}
        verdict = marked(f"{added * 1e3:+.1f} ms", added < self.limit)
        return found | {"Added": verdict, "Target": duration(self.limit)}


@dataclass
class Scaling:
    """Seconds for a job on one thread and on two, and for two such jobs at once on one each."""

    job: str
    one: float
    two: float
    both: float
    target: float

    def columns(self) -> dict[str, str]:
        gain = self.one / self.two
        found = {"Job": self.job, "One thread": duration(self.one), "Two": duration(self.two)}
        found["Gain"] = marked(times_as(gain), gain >= self.target)
        return found | {"Two jobs at once": times_as(2 * self.one / self.both)}


@dataclass
class Cell:
    """Seconds for one job of the matrix: through each interface, the peer's, and the floors."""

    job: str
    ours: dict[str, float]
    peer: str
    theirs: float
    floor: float
    kernel: float | None = None
    reading: float | None = None
    target: float | None = None

    def distance(self) -> float:
        return min(self.ours.values()) / max(self.floor, self.kernel or 0)

    def columns(self) -> dict[str, str]:
        found = {"Job": self.job, **{name: duration(time) for name, time in self.ours.items()}}
        found["Peer"] = f"{self.peer}: {duration(self.theirs)}"
        found["Lead"] = times_as(self.theirs / max(self.ours.values()))
        found["Floor"] = duration(self.floor)
        for name, seconds in (("Kernel", self.kernel), ("Input", self.reading)):
            found |= {name: duration(seconds)} if seconds else {}
        near = not self.target or self.distance() <= self.target
        return found | {"Distance": marked(times_as(self.distance()), near)}


Result = Ratio | Memory | Overhead | Scaling | Cell
Results = Iterator[Result]
CASES: dict[str, Callable[[Path], Results]] = {}


def case(function: Callable[[Path], Results]) -> Callable[[Path], Results]:
    """Registers a generator of results; it is given an empty scratch folder."""
    CASES[function.__name__] = function
    return function


def marked(figure: str, met: bool) -> str:
    """A figure that misses its target is bold."""
    return figure if met else f"**{figure}**"


def times_as(ratio: float) -> str:
    return f"{ratio:.3g}x" if ratio < 999 else f"{ratio:,.0f}x"


def spell(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def describe(options: dict[str, Any]) -> str:
    """What sets a job of the matrix apart."""
    parts = [options.get("encoding", "mpp"), "{}x{}".format(*options.get("size", (16, 16)))]
    parts += [f"{key}={options[key]}" for key in ("frame", "layout", "by") if key in options]
    return ", ".join(parts)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def best_of(function: Callable[[], T], runs: int = 5, budget: float = 6) -> tuple[float, T]:
    """The least time of up to `runs` calls, stopping after `budget` seconds; and the result."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
        if len(times) >= runs or sum(times) > budget:
            return min(times), result


def command(
    words: Iterable[object], output: Path, runs: int = 5, budget: float = 20
) -> tuple[float, float]:
    """Least seconds and greatest peak megabytes of a whole process that writes `output` anew."""
    times: list[float] = []
    peak = 0.0
    while len(times) < runs and sum(times) < budget:
        subprocess.run(["rm", "-rf", output], check=True)
        # A process started from this one would count this one's memory as its own first peak.
        line = subprocess.run(
            [sys.executable, "-S", Path(__file__).with_name("measure.py"), *map(str, words)],
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout.splitlines()[-1]
        times.append(float(line.split()[0]))
        peak = max(peak, float(line.split()[1]))
    return min(times), peak


def race(
    job: str,
    peer: str,
    ours: Timer,
    theirs: Timer,
    target: float | None,
    rounds: int,
    avx2: bool = True,
) -> Ratio:
    """Times both in turns, as a shared machine's pace drifts, and keeps the best of each. With
    `avx2`, ours also runs with AVX2 forced, if the CPU would otherwise use more."""
    timers = [theirs, ours]
    if avx2 and "avx512f" in Path("/proc/cpuinfo").read_text():
        timers.insert(1, mock.patch.dict(os.environ, GEOENC_ISA="avx2")(ours))
    times = np.min([[timer() for timer in timers] for _ in range(rounds)], axis=0)
    return Ratio(job, peer, times[-1], times[0], target, times[1] if len(timers) > 2 else None)


def timer_of(function: Callable[[], object], runs: int) -> Timer:
    return lambda: best_of(function, runs, 0.3)[0]


def data(name: str) -> Path:
    if not os.environ.get("GEOENC_DATA"):
        sys.exit("Set GEOENC_DATA to the folder of real data; docs/performance.md lists its files.")
    return Path(os.environ["GEOENC_DATA"]).resolve() / name


def read_shapes(name: str, layer: str, crs: str | None = None) -> Array:
    frame = geopandas.read_file(data(name), layer=layer)
    return np.asarray((frame.to_crs(crs) if crs else frame).geometry.array)


def grid_points(extent: Iterable[float], nx: int, ny: int) -> Array:
    """The cell centres of a grid, south-west first."""
    xmin, ymin, xmax, ymax = extent
    x = xmin + (np.arange(nx) + 0.5) * ((xmax - xmin) / nx)
    y = ymin + (np.arange(ny) + 0.5) * ((ymax - ymin) / ny)
    return np.asarray(shapely.points(np.tile(x, ny), np.repeat(y, nx)))


def parquet_values(path: Path) -> Array:
    names = {"mpp", "div", "distance", "signed_distance"} & set(pq.read_schema(path).names)
    column = pq.read_table(path, columns=list(names))[0].combine_chunks()
    return np.asarray(column.flatten()).reshape(len(column), -1)


def require_close(ours: Array, expected: Array, bound: float = MPP_BOUND) -> None:
    if ours.shape != expected.shape:
        sys.exit(f"wrong shape: {ours.shape}, where {expected.shape} is right")
    if np.array_equal(ours, expected):
        return
    error = np.abs(ours.astype(np.float64) - expected).max()
    if not error <= bound:
        sys.exit(f"wrong values: off by {error}, and the bound is {bound}")
