"""The package installs outside the checkout, and runs there."""

import os
import shutil
import sys

import pytest
from support import ROOT, WORKED_EXAMPLE, not_sanitized, run

pytestmark = not_sanitized
pytest.importorskip("scikit_build_core")

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-build-isolation", "--no-index", "--no-deps"]
# Optimising would triple the time, and changes nothing that is tested here.
OFFLINE += ["--config-settings=cmake.build-type=None"]
USE = """
import importlib.metadata, pathlib, sys, shapely, geoenc
here = pathlib.Path(geoenc.__file__).parent
assert here.parent == pathlib.Path.cwd()
assert (here / "py.typed").exists() and (here / "_native.pyi").exists()
assert geoenc.__version__ == importlib.metadata.version("geoenc")
assert not {"dask", "osgeo", "pandas", "pyarrow", "scipy", "torch"} & set(sys.modules)
if sys.platform == "linux":
    assert str(here / "libgeoenc.so") in pathlib.Path("/proc/self/maps").read_text()
point = shapely.Point(23, 37)
print(geoenc.encode(point, extent=(0, 0, 100, 100), resolution=20, anchor="corner")[0])
"""


def first_value(target):
    clean = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "GDAL_DRIVER_PATH")}
    return float(run(sys.executable, "-c", USE, cwd=target, env=clean).stdout)


@pytest.fixture
def copy(tmp_path):
    """The files as they are now, committed or not."""
    left_out = shutil.ignore_patterns(".*", "build", "demo", "dist", "__pycache__")
    return shutil.copytree(ROOT, tmp_path / "copy", ignore=left_out)


def test_installs_from_a_wheel(copy, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, copy)
    shutil.rmtree(copy)
    run(*PIP, "install", *OFFLINE, "--target", tmp_path / "site", *tmp_path.glob("geoenc-*.whl"))
    assert first_value(tmp_path / "site") == pytest.approx(WORKED_EXAMPLE[0], abs=5e-7)


@pytest.mark.skipif(not shutil.which("git"), reason="there is no git")
def test_installs_from_a_git_url(copy, tmp_path):
    git = ["git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    # Inside a git hook, these would point at the project's own repository.
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for words in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Copy"]:
        run(*git, *words, env=clean)
    run(*PIP, "install", *OFFLINE, "--target", tmp_path / "site", f"git+{copy.as_uri()}", env=clean)
    shutil.rmtree(copy)
    assert first_value(tmp_path / "site") == pytest.approx(WORKED_EXAMPLE[0], abs=5e-7)
