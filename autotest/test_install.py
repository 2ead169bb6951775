"""`cmake --install`, C programs outside the project, and what the binaries export."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, WORKED_EXAMPLE, connection, run, write_layer

BUILD = Path(os.environ["GEOENC_BUILD"])
PLUGIN = "gdal_GeoEnc.so"
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]

pytestmark = pytest.mark.skipif(
    "GEOENC_VARIANT" in os.environ, reason="an instrumented library is not for installing"
)


def install(prefix, stage="", **keywords):
    env = os.environ | {"DESTDIR": str(stage)}
    return run("cmake", "--install", BUILD, "--prefix", prefix, env=env, **keywords).stdout


def files_in(folder):
    return {path for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def gdal_prefix():
    return Path(run("pkg-config", "--variable=prefix", "gdal").stdout.strip())


@pytest.fixture(scope="module")
def searched():
    """The plugin folder that is compiled into GDAL."""
    library = re.search(r"/\S*/libgdal\.so\S*", Path("/proc/self/maps").read_text())[0]
    return Path(re.search(rb"/[\w./+-]+/gdalplugins", Path(library).read_bytes())[0].decode())


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """An installation that no longer lies where it was made."""
    folder = tmp_path_factory.mktemp("installed")
    install(folder / "first")
    return (folder / "first").rename(folder / "second")


@pytest.mark.parametrize("suffix", ["", "/", "/local"])
def test_the_plugin_goes_where_gdal_looks(tmp_path, gdal_prefix, searched, suffix):
    install(f"{gdal_prefix}{suffix}", tmp_path)
    assert list(tmp_path.rglob(PLUGIN)) == [Path(f"{tmp_path}{searched}/{PLUGIN}")]


def test_a_link_to_gdals_prefix_counts_as_that_prefix(tmp_path, gdal_prefix, searched):
    (tmp_path / "link").symlink_to(gdal_prefix)
    install(tmp_path / "link", tmp_path / "stage")
    assert Path(f"{tmp_path}/stage{searched}/{PLUGIN}").is_file()


def test_gdal_runs_the_installed_plugin_with_no_variable_set(tmp_path, gdal_prefix, searched):
    """The staged folder covers GDAL's own, for this one command alone."""
    install(gdal_prefix, tmp_path / "stage")
    cover = ["sh", "-c", 'mount --bind "$1" "$2" && shift 2 && exec env -i "$@"', "-"]
    covered = [*PRIVATE_MOUNTS, *cover, f"{tmp_path}/stage{searched}", searched]
    if not shutil.which("unshare") or run(*covered, "/bin/true", check=False).returncode != 0:
        pytest.skip("there are no private mounts here")
    source = write_layer(tmp_path / "in.gpkg", ["POINT (23 37)"], "EPSG:32632")
    view = connection(source, extent=(0, 0, 100, 100), resolution=20, anchor="corner")
    run(*covered, shutil.which("gdal_translate"), f"{view}&layout=rows", tmp_path / "out.tif")
    values = run("gdallocationinfo", "-valonly", tmp_path / "out.tif", 0, 0).stdout.split()
    assert list(map(float, values[:3])) == pytest.approx(WORKED_EXAMPLE, abs=5e-7)


def test_another_prefix_holds_everything_and_says_what_to_set(tmp_path):
    said = install("relative", cwd=tmp_path)
    folder = tmp_path / "relative/lib/gdalplugins"
    assert f"add {folder} to GDAL_DRIVER_PATH" in said
    found = run(shutil.which("ogrinfo"), "--format", "GeoEnc", env={"GDAL_DRIVER_PATH": folder})
    assert "GEOENC_VERSION" in found.stdout


def test_the_manifest_lists_what_there_is_to_uninstall(tmp_path, gdal_prefix):
    install(gdal_prefix / "local", tmp_path)
    listed = (BUILD / "install_manifest.txt").read_text().splitlines()
    assert {Path(f"{tmp_path}{name}") for name in listed} == files_in(tmp_path)


def prints_the_worked_example(program):
    return " ".join(f"{value:.6f}" for value in WORKED_EXAMPLE) in run(program, env={}).stdout


def test_an_outside_program_links_through_find_package(tmp_path, moved):
    source = shutil.copytree(ROOT / "examples/c", tmp_path / "source")
    run("cmake", "-S", source, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={moved}")
    run("cmake", "--build", tmp_path)
    assert prints_the_worked_example(tmp_path / "encode")


def test_an_outside_program_links_through_pkg_config(tmp_path, moved):
    (pc,) = moved.rglob("geoenc.pc")
    env = os.environ | {"PKG_CONFIG_PATH": str(pc.parent)}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "geoenc", env=env).stdout)
    libdir = run("pkg-config", "--variable=libdir", "geoenc", env=env).stdout.strip()
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    source, program = ROOT / "examples/c/encode.c", tmp_path / "encode"
    run("cc", *strict, source, "-o", program, *flags, f"-Wl,-rpath,{libdir}")
    assert prints_the_worked_example(program)


def exports(folder, pattern):
    (binary,) = folder.rglob(pattern)
    lines = run("nm", "--dynamic", "--defined-only", binary).stdout.splitlines()
    return {line.split()[-1] for line in lines}


def test_the_library_exports_what_its_header_declares(moved):
    declared = re.findall(r"\b(geoenc_\w+)\(", (moved / "include/geoenc.h").read_text())
    assert "geoenc_open" in declared
    assert exports(moved, "libgeoenc.so") == set(declared)


def test_the_plugin_exports_only_its_entry_point(moved):
    assert exports(moved, PLUGIN) == {"GDALRegister_GeoEnc"}


def test_the_python_extension_exports_only_its_entry_point():
    assert exports(BUILD / "python/geoenc", "_native.*.so") == {"PyInit__native"}
