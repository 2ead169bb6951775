"""The manual says what the product does.

The `sh` and `python` blocks of each page run in order, in a folder that holds `examples/` and, for
the reader's own file, `your.gpkg`. A page's Python blocks share their names, and an expression with
a comment such as `# (2, 16)` must have that shape.

A block is left out if it builds, installs, reads the real data or is for a running QGIS (see
NOT_RUN), or if the line above it is `<!-- not run: REASON -->`. One that needs a missing package
is skipped, and so are those that depend on it.
"""

import ast
import importlib.util
import os
import re
import shutil
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import OLD_GDAL, ROOT, not_sanitized, run

PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in ROOT.glob("docs/**/*.md"))]

FENCE = re.compile(r"(?m)^(<!-- not run: .+ -->\n)? *```(.*)\n((?:.*\n)*?) *```$")
NOT_RUN = re.compile(
    r"(?m)GEOENC_DATA=|\bQgs[A-Z]|^ *(\w+=\S* +|scripts/run )*"
    r"(make|cmake|cc|pip|conda|mamba|micromamba|apt|apt-get|sudo|git|qgis)\s"
)
# Only these may be absent, so that a misspelt import fails. A block needs one if it has the words.
OPTIONAL = {
    **{name: rf"\b{name}\b" for name in ("geopandas", "pyarrow", "rasterio", "xarray", "dask")},
    "zarr": r"(open|to)_zarr",
    "torch": r"\btorch\b|train\.py",
}
FILE = re.compile(r"[\w-]+\.(?:csv|geoenc|gpkg|nc|parquet|tif|vrt|zarr)\b")


@dataclass
class Block:
    language: str
    code: str
    line: int  # of the opening fence


def blocks_to_run(text):
    found = []
    for match in FENCE.finditer(text):
        marked, language, code = match.groups()
        if language in ("sh", "python") and not marked and not NOT_RUN.search(code):
            line = text.count("\n", 0, match.start(3))
            found.append(Block(language, textwrap.dedent(code), line))
    return found


def what_is_lacking(code):
    has_commands = re.search(r"\bgdal (geoenc|raster|vector|mdim)|gdal\.Run", code)
    if has_commands and OLD_GDAL:
        return "GDAL 3.11"
    if ".parquet" in code and gdal.GetDriverByName("Parquet") is None:
        return "Parquet"
    for name, words in OPTIONAL.items():
        if re.search(words, code) and importlib.util.find_spec(name) is None:
            return name
    return None


def run_python(block, page, names):
    source = "\n" * block.line + block.code  # so that a traceback points into the page
    lines = source.splitlines()
    for statement in ast.parse(source).body:
        shape = re.search(r"  # (\([\d, ]+\))", lines[statement.end_lineno - 1])
        if shape and isinstance(statement, ast.Expr):
            value = eval(compile(ast.Expression(statement.value), page, "eval"), names)
            assert value.shape == ast.literal_eval(shape[1]), f"{page}:{statement.lineno}"
        else:
            exec(compile(ast.Module([statement], []), page, "exec"), names)


def run_page(page):
    """Runs its blocks in the current folder, and returns what the skipped ones lack."""
    names, unmade, lacking = {}, set(), set()
    for block in blocks_to_run(page.read_text()):
        absent = {name for name in FILE.findall(block.code) if not Path(name).exists()}
        lack = what_is_lacking(block.code)
        if lack or absent & unmade:
            unmade |= absent
            lacking |= {lack} - {None}
        elif block.language == "sh":
            # The tests already run as scripts/run would run them.
            run("bash", "-euo", "pipefail", "-c", block.code.replace("scripts/run ", ""))
        else:
            run_python(block, str(page), names)
    return lacking


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    gdal.VectorTranslate("your.gpkg", "examples/village.geojson")
    return tmp_path


@not_sanitized
@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks_to_run((ROOT / p).read_text())])
def test_the_blocks_of_a_page_run(page):
    if lacking := run_page(ROOT / page):
        pytest.skip(f"the other blocks ran, but some need {', '.join(sorted(lacking))}")


@pytest.mark.parametrize(
    ("block", "error", "message"),
    [
        ("sh\ngdalinfo 'GEOENC:your.gpkg?colour=red'\ntrue", AssertionError, "colour"),
        ("python\nimport numpy\nnumpy.ones(3)  # (4,)", AssertionError, "page.md:3"),
        ("python\nimport geoenk", ImportError, "geoenk"),
    ],
)
def test_a_wrong_block_fails(readers_folder, block, error, message):
    page = readers_folder / "page.md"
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(error, match=message):
        run_page(page)


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """The relative ones, as a file and an anchor."""
    for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_and_pictures_resolve(page):
    for path, anchor in links(ROOT / page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), f"{path.name} has no heading {anchor}"


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_by_naming_another_language(page):
    languages = {match[2] for match in FENCE.finditer((ROOT / page).read_text())}
    assert not languages & {"bash", "shell", "console", "py", "python3"}, "write sh or python"


def test_the_readme_lists_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {path for path, _ in links(ROOT / "README.md")}


def test_the_option_reference_is_current():
    table = run(sys.executable, ROOT / "docs/make_options.py").stdout
    assert "| `resolution` |" in table
    assert table in (ROOT / "docs/options.md").read_text(), "run docs/make_options.py --write"


@not_sanitized
def test_the_script_draws_the_pictures_that_the_manual_shows(tmp_path):
    pytest.importorskip("matplotlib", "3.7")
    from PIL import Image

    run(sys.executable, ROOT / "docs/make_pictures.py", tmp_path)
    shown = {path for page in PAGES for path, _ in links(ROOT / page) if path.suffix == ".png"}
    assert shown == set(ROOT.glob("docs/pictures/*"))
    assert {path.name for path in shown} == {path.name for path in tmp_path.iterdir()}
    for path in shown:
        with Image.open(path) as old, Image.open(tmp_path / path.name) as new:
            assert old.size == new.size, f"{path.name} is stale: run docs/make_pictures.py"
            # Other releases place text differently. The margin is for the choice of palette.
            if old.info["Software"] == new.info["Software"]:
                change = np.asarray(old.convert("L"), int) - np.asarray(new.convert("L"), int)
                assert np.abs(change).max() < 64, f"{path.name} is stale: run docs/make_pictures.py"


@not_sanitized
def test_the_demo_writes_what_it_says(tmp_path):
    said = run("sh", ROOT / "examples/demo.sh", tmp_path).stdout
    paths = re.findall(rf"(?m)^  ({re.escape(str(tmp_path))}\S+)", said)
    assert sorted(paths) == sorted(map(str, tmp_path.iterdir()))
    picture, stack, table = (gdal.OpenEx(path) for path in paths)
    assert table.GetLayer(0).GetFeatureCount() == 18

    bands, (red, green, blue) = stack.ReadAsArray(), picture.ReadAsArray().astype(int)
    names = [stack.GetRasterBand(i + 1).GetDescription() for i in range(len(bands))]
    assert names == ["building", "road", "tree", "water"]
    building, _, _, water = (bands == 1) & (bands.sum(axis=0) < 1.2)
    assert np.min((red - green)[building]) > 80 < np.min((blue - red)[water])
    assert np.min(blue[bands.max(axis=0) < 0.01]) > 245


def test_the_c_example_prints_the_worked_example():
    lines = run(Path(os.environ["GEOENC_BUILD"]) / "examples/c/encode").stdout.splitlines()
    assert lines[5].startswith("0.113234 0.156285 0.130559")
