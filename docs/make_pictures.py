"""Draws every picture of the manual from values that GeoEnc computes.

scripts/run python docs/make_pictures.py [FOLDER]
"""

import sys
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import geoenc
import matplotlib as mpl
import numpy as np
import shapely
import shapely.affinity
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure, SubFigure
from matplotlib.ft2font import __freetype_version__
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray
from osgeo import gdal
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from shapely.plotting import patch_from_polygon

Array = NDArray[Any]
Box = Sequence[float]  # xmin, ymin, xmax, ymax

DOCS = Path(__file__).parent
VILLAGE = DOCS.parent / "examples/village.geojson"

# Values are blue and shapes orange, a pair that all common kinds of colour blindness keep apart.
BLUE, ORANGE, INK, GREY = "#0072b2", "#e66100", "#000000", "#b4b4b4"
SHADES = LinearSegmentedColormap.from_list("shades", ["white", "#a9d3ee", "#3b97d3"])
STYLE: Any = {
    "font.size": 11,
    "axes.titlesize": 12,
    "figure.dpi": 110,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
}

REGION = (0, 0, 400, 300)
COURTYARD = shapely.Polygon(
    [(115, 75), (300, 30), (385, 185), (275, 275), (130, 215)],
    [[(205, 115), (295, 105), (300, 200), (215, 205)]],
)


def subfigures(figure: Figure, rows: int, columns: int, **spacing: Any) -> list[SubFigure]:
    return list(np.asarray(figure.subfigures(rows, columns, **spacing)).flat)


def frame(axes: Axes, box: Box, title: str = "", caption: str = "") -> None:
    """Makes a panel a map of the box."""
    axes.set(xlim=(box[0], box[2]), ylim=(box[1], box[3]), xticks=[], yticks=[], aspect="equal")
    axes.set(title=title, xlabel=caption)
    axes.spines[:].set_color(GREY)


def draw_shape(axes: Axes, shape: Any, colour: str = ORANGE, fill: float = 0.3, **pen: Any) -> None:
    pen = {"linewidth": 2, "zorder": 3, **pen}
    for part in shapely.get_parts(shape):
        if part.geom_type == "Point":
            axes.plot(part.x, part.y, "o", color=colour, markersize=3 * pen["linewidth"], **pen)
        elif part.geom_type == "LineString":
            axes.plot(*part.xy, color=colour, **pen)
        else:
            face = to_rgba(colour, fill)
            # Matplotlib leaves a hole open only if it winds against the outer ring.
            axes.add_patch(patch_from_polygon(part.normalize(), fc=face, ec=colour, **pen))


def draw_values(axes: Axes, image: Array, box: Box, numbers: str = "", size: float = 11) -> None:
    """A north-up image of values from 0 to 1, each written out if `numbers` gives a format."""
    edges = (box[0], box[2], box[1], box[3])
    axes.imshow(image, SHADES, vmin=0, vmax=1, extent=edges, interpolation="nearest")
    if numbers:
        for (x, y), value in zip(centres(box, image.shape), image[::-1].flat, strict=True):
            text = axes.text(x, y, f"{value:{numbers}}", size=size, ha="center", va="center")
            # A rim in the cell's colour keeps the number legible where a shape passes under it.
            text.set(
                zorder=5, path_effects=[withStroke(linewidth=4, foreground=SHADES(1.0 * value))]
            )


def draw_cells(axes: Axes, box: Box, shape: Sequence[int], colour: str = GREY) -> None:
    xs, ys = np.linspace(box[0], box[2], shape[1] + 1), np.linspace(box[1], box[3], shape[0] + 1)
    axes.vlines(xs, box[1], box[3], colour, linewidth=0.6)
    axes.hlines(ys, box[0], box[2], colour, linewidth=0.6)


def centres(box: Box, shape: Sequence[int]) -> Array:
    """The reference points of an (ny, nx) grid, in the order of a flat vector."""
    rows, columns = np.indices(shape).reshape(2, -1) + 0.5
    x = box[0] + columns * (box[2] - box[0]) / shape[1]
    y = box[1] + rows * (box[3] - box[1]) / shape[0]
    return np.column_stack([x, y])


def read_village() -> tuple[Array, list[str], Box]:
    """The sample's shapes in the grid's CRS, their classes, and a box of whole 40 m cells."""
    dataset = gdal.OpenEx(f"GEOENC:{VILLAGE}?resolution=40", gdal.OF_VECTOR)
    features = list(dataset.GetLayer(0))
    shapes = shapely.from_wkb([bytes(f.GetGeometryRef().ExportToWkb()) for f in features])
    x, y = shapely.total_bounds(shapes)[:2]
    return shapes, [f["class"] for f in features], (x, y, x + 640, y + 480)


def overview() -> Figure:
    shapes, classes, box = read_village()
    lake = shapes[classes.index("water")]
    figure = Figure((10, 3.15))
    source, vector, stack = subfigures(figure, 1, 3)

    source.suptitle("Shapes in", weight="bold")
    axes = source.subplots()
    for shape in shapes:
        draw_shape(axes, shape, ORANGE if shape is lake else "#666666", linewidth=1.5)
    frame(axes, box, caption="any vector file that GDAL reads")

    vector.suptitle("Out: a vector for each feature", weight="bold")
    axes = vector.subplots()
    values = geoenc.encode(lake, extent=box, resolution=80, scale=160, images=True)
    draw_values(axes, values, box, ".1f", 9)
    draw_shape(axes, lake, fill=0, linewidth=1.5)
    frame(axes, box, caption="how near the lake is to 48 points")

    stack.suptitle("Or a channel for each class", weight="bold")
    stack.supxlabel("how near the class is to each pixel", size=11)
    bands, sides = geoenc.rasterize(
        shapes, by=classes, extent=box, resolution=4, scale=25, sides=True
    )
    for axes, band, name in zip(stack.subplots(2, 2).flat, bands, sides["class"], strict=True):
        draw_values(axes, band, box)
        axes.text(0.97, 0.04, name, transform=axes.transAxes, ha="right", size=10)
        frame(axes, box)
    return figure


def embedding() -> Figure:
    figure = Figure((9, 2.5))
    axes = figure.subplots()
    draw_shape(axes, COURTYARD)

    values = geoenc.encode(COURTYARD, extent=REGION, resolution=100, images=True)
    draw_values(axes, values, (760, 0, 1160, 300), ".2f", 10)

    # The network is a diagram: GeoEnc's work ends at the encoding.
    layers = [
        [(x, 150 + 65 * (i - (count - 1) / 2)) for i in range(count)]
        for x, count in ((1310, 5), (1430, 4), (1550, 3))
    ]
    for before, after in pairwise(layers):
        for a, b in product(before, after):
            axes.plot(*zip(a, b, strict=True), color=GREY, linewidth=0.7, zorder=1)
        for centre in before:
            axes.add_patch(Circle(centre, 15, fc="white", ec=INK))
    for i, (x, y) in enumerate(layers[-1][::-1], 1):
        axes.add_patch(Rectangle((x, y - 32.5), 80, 65, fc="#eeeeee", ec=INK))
        axes.text(x + 40, y, f"$z_{i}$", ha="center", va="center")

    for start, end in ((430, 720), (1185, 1275)):
        axes.annotate("", (end, 150), (start, 150), arrowprops={"arrowstyle": "-|>", "color": INK})
    axes.text(575, 170, "GeoEnc", ha="center", weight="bold")
    axes.text(575, 130, "a fixed rule", ha="center", va="top")
    for x, name, note in (
        (250, "Shape", "any number of vertices"),
        (960, "Encoding", "the same length for every shape"),
        (1470, "Embedding", "learned by your network"),
    ):
        axes.text(x, 330, name, ha="center", weight="bold", size=12)
        axes.text(x, -50, note, ha="center")
    frame(axes, (60, -70, 1680, 380))
    axes.set_axis_off()
    return figure


def polygon() -> Figure:
    grid: dict[str, Any] = {"extent": REGION, "resolution": 100}
    figure = Figure((9, 5))
    panels = figure.subplot_mosaic("ab;cc", height_ratios=(4.6, 1))

    axes = panels["a"]
    draw_cells(axes, REGION, (3, 4))
    draw_shape(axes, COURTYARD)
    distances = geoenc.encode(COURTYARD, encoding="distance", **grid)
    for (x, y), distance in zip(centres(REGION, (3, 4)), distances, strict=True):
        reach = shapely.shortest_line(shapely.Point(x, y), COURTYARD)
        axes.plot(*reach.xy, color=BLUE, linewidth=1.5, zorder=4)
        axes.plot(x, y, "o", color=INK, markersize=5, zorder=5)
        rise = -17 if reach.coords[1][1] > y or (distance == 0 and y > 200) else 15
        axes.text(x, y + rise, f"{distance:.0f}", ha="center", va="center", zorder=5)
    frame(axes, REGION, "Distance d from each reference point")

    draw_values(panels["b"], geoenc.encode(COURTYARD, images=True, **grid), REGION, ".2f")
    frame(panels["b"], REGION, "MPP = exp(-d / 100)")

    axes, strip = panels["c"], (0, 0, 12, 0.6)
    draw_values(axes, geoenc.encode([COURTYARD], **grid), strip, ".2f")
    frame(axes, strip, "The 12 values as a flat vector")
    axes.vlines([4, 8], 0, 0.6, "white", linewidth=4)
    axes.set_xticks([2, 6, 10], ["south row, west to east", "middle row", "north row"])
    axes.tick_params(length=0)
    return figure


def line() -> Figure:
    road = shapely.LineString([(20, 40), (130, 70), (190, 190), (290, 215), (392, 266)])
    figure = Figure((9, 3.75))
    for axes, encoding, title, numbers in zip(
        figure.subplots(1, 2),
        ("mpp", "div"),
        ("MPP: how near is the line?", "DIV: does it touch the cell?"),
        (".2f", "d"),
        strict=True,
    ):
        values = geoenc.encode(road, extent=REGION, resolution=50, encoding=encoding, images=True)
        draw_values(axes, values, REGION, numbers, 10)
        draw_cells(axes, REGION, values.shape)
        draw_shape(axes, road)
        frame(axes, REGION, title)
    return figure


def moving() -> Figure:
    box, xs = (0, 0, 300, 100), np.linspace(5, 295, 581)
    points = shapely.points(xs, 25)
    pens = (("A", BLUE, "-"), ("B", INK, "--"), ("C", "#56b4e9", "-."))
    figure = Figure((7, 5.2))
    panels = figure.subplot_mosaic("a;b;c", height_ratios=(1.2, 1.2, 0.8), sharex=True)

    axes = panels["a"]
    draw_cells(axes, box, (1, 3))
    for (x, y), (name, colour, _) in zip(centres(box, (1, 3)), pens, strict=True):
        axes.plot(x, y, "o", color=colour)
        axes.text(x, y + 7, name, ha="center", weight="bold")
    draw_shape(axes, points[0])
    arrow = {"arrowstyle": "-|>", "color": ORANGE, "linewidth": 2}
    axes.annotate("", (xs[-1], 25), (xs[0], 25), arrowprops=arrow)
    axes.set(xlim=(0, 300), ylim=(0, 100), yticks=[], title="A point moves through three cells")
    axes.tick_params(length=0)
    axes.spines[:].set_color(GREY)

    for axes, encoding, title in (
        (panels["b"], "mpp", "MPP: every step changes the values"),
        (panels["c"], "div", "DIV: nothing changes, then a jump"),
    ):
        values = geoenc.encode(points, extent=box, resolution=100, encoding=encoding)
        for i, (name, colour, dashes) in enumerate(pens):
            axes.plot(xs, values[:, i], dashes, color=colour, linewidth=2)
            if encoding == "div":
                axes.fill_between(xs, values[:, i], color=colour, alpha=0.15, linewidth=0)
            axes.text(50 + 100 * i, values[:, i].max() + 0.08, name, ha="center", weight="bold")
        axes.set(title=title, yticks=[0, 1], ylim=(0, 1.05 if encoding == "mpp" else 1.4))
        axes.spines[["top", "right"]].set_visible(False)
    panels["c"].set_xlabel("x of the point")
    return figure


def decoding() -> Figure:
    house = shapely.from_wkt(
        "POLYGON ((90 60, 310 60, 310 150, 270 150, 270 240, 205 240, 205 165, 160 165, 160 240,"
        " 90 240, 90 60))"
    )
    house = shapely.affinity.rotate(house, 14)
    figure = Figure((9, 4.5))
    for axes, resolution in zip(figure.subplots(1, 2), (100, 25), strict=True):
        grid: dict[str, Any] = {"extent": REGION, "resolution": resolution}
        values = geoenc.encode(house, **grid)
        points = centres(REGION, (300 // resolution, 400 // resolution))
        for centre, radius in zip(points, -resolution * np.log(values), strict=True):
            axes.add_patch(Circle(centre, radius, fill=False, ec="#86bde0", linewidth=0.7))
        axes.plot(*points.T, "o", color=BLUE, markersize=1.5 + resolution / 40, zorder=4)
        decoded = geoenc.decode(values, geometry_type="polygon", **grid)
        draw_shape(axes, house, label="encoded shape")
        draw_shape(axes, decoded, INK, 0, linestyle="--", linewidth=1.6, label="decoded shape")
        overlap = (house & decoded).area / (house | decoded).area
        frame(axes, REGION, f"Resolution {resolution}: {len(values)} values", f"IoU {overlap:.2f}")
    handles = axes.get_legend_handles_labels()[0][:2]
    ring = Line2D([], [], color="#86bde0", marker="o", ms=12, mfc="none", ls="", label="one value")
    figure.legend(handles=[ring, *handles], loc="outside lower center", ncols=3, frameon=False)
    return figure


def layouts() -> Figure:
    box = (0, 0, 300, 200)
    features = (
        ("house", shapely.box(20, 120, 80, 180)),
        ("road", shapely.LineString([(10, 25), (140, 85), (290, 105)])),
        ("house", shapely.box(200, 10, 280, 70)),
    )
    rows = "".join(f'"{shape.wkt}",{name}\n' for name, shape in features)
    gdal.FileFromMemBuffer("/vsimem/three.csv", "wkt,class\n" + rows)

    def read(options: str) -> Array:
        grid = "extent=0,0,300,200&resolution=100"
        return np.asarray(gdal.Open(f"GEOENC:/vsimem/three.csv?{grid}&{options}").ReadAsArray())

    figure = Figure((9.4, 6.6))
    source, as_map, as_rows, as_grid = subfigures(figure, 2, 2, wspace=0.06, hspace=0.06)
    points = centres(box, (2, 3))

    source.suptitle("Three features, six reference points", weight="bold")
    axes = source.subplots()
    draw_cells(axes, box, (2, 3))
    for _, shape in features:
        draw_shape(axes, shape)
    for text, place in (("house A", (22, 103)), ("road", (235, 108)), ("house B", (202, 76))):
        axes.text(*place, text)
    for band, (x, y) in enumerate(points, 1):
        bubble = {"boxstyle": "circle", "fc": "white", "ec": INK}
        axes.text(x, y, str(band), ha="center", va="center", bbox=bubble, size=10, zorder=5)
    frame(axes, box)

    as_map.suptitle("layout=map", weight="bold")
    as_map.supxlabel("A band for each reference point.\nFeatures are painted in place.", size=11)
    bands = read("layout=map&pixel_size=10")
    for i, axes in enumerate(as_map.subplots(2, 3)[::-1].flat):
        draw_values(axes, bands[i], box)
        axes.plot(*points[i], "o", mfc="white", mec=INK, markersize=5)
        frame(axes, box)
        axes.set_title(f"band {i + 1}", size=10)

    as_rows.suptitle("layout=rows", weight="bold")
    as_rows.supxlabel("A band for each reference point.\nA pixel is a feature.", size=11)
    strip = (0, 0, 1, 3)
    for i, (axes, band) in enumerate(zip(as_rows.subplots(1, 6), read("layout=rows"), strict=True)):
        draw_values(axes, band, strip, ".2f", 10)
        frame(axes, strip)
        axes.set_title(f"band {i + 1}", size=10)
        if i == 0:
            axes.set_yticks([2.5, 1.5, 0.5], ["house A", "road", "house B"])

    as_grid.suptitle("layout=grid", weight="bold")
    as_grid.supxlabel("A band for each class or layer.\nA pixel is a reference point.", size=11)
    bands = read("layout=grid&by=class")
    for axes, band, name in zip(as_grid.subplots(1, 2), bands, ("house", "road"), strict=True):
        draw_values(axes, band, box, ".2f", 10)
        frame(axes, box)
        axes.set_title(f"band “{name}”", size=10)
    gdal.Unlink("/vsimem/three.csv")
    return figure


def frames() -> Figure:
    shapes, classes, box = read_village()
    lake = classes.index("water")
    chosen = [lake, int(np.argmax(shapely.get_num_interior_rings(shapes)))]
    figure = Figure((10, 3.5))
    fixed, feature, tile = figure.subplots(1, 3)

    def draw(axes: Axes, image: Array, x: float, y: float, resolution: float) -> None:
        width, height = resolution * image.shape[1], resolution * image.shape[0]
        draw_values(axes, image, (x, y, x + width, y + height))
        axes.add_patch(Rectangle((x, y), width, height, fill=False, ec=INK, zorder=4))

    values = geoenc.encode(shapes[lake], extent=box, resolution=40, images=True)
    draw(fixed, values, box[0], box[1], 40)

    values, sides = geoenc.encode(shapes, frame="feature", size=(8, 8), images=True, sides=True)
    for i in chosen:
        draw(feature, values[i], *(sides[f"grid_{n}"][i] for n in ("xmin", "ymin", "resolution")))

    values, sides = geoenc.encode(
        shapes, frame="tile", extent=box, tile_size=160, resolution=20, images=True, sides=True
    )
    draw_cells(tile, box, (3, 4))
    for i in np.flatnonzero(np.isin(sides["source_fid"], chosen)).tolist():
        draw(tile, values[i], sides["grid_xmin"][i], sides["grid_ymin"][i], 20)

    view = (box[0] - 15, box[1] - 85, box[2] + 15, box[3] + 15)
    for axes, name, caption in (
        (fixed, "fixed", "the same grid for every feature"),
        (feature, "feature", "a grid round each feature"),
        (tile, "tile", "a grid on each tile that it touches"),
    ):
        for i, shape in enumerate(shapes):
            shown = i == lake or (i in chosen and axes is not fixed)
            draw_shape(axes, shape, ORANGE if shown else GREY, 0, linewidth=1.3)
        frame(axes, view, f"frame={name}", caption)
        axes.spines[:].set_visible(False)
    return figure


def save(figure: Figure, path: Path) -> None:
    """With the largest palette that keeps the file small."""
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    notes = PngInfo()
    notes.add_text("Software", f"matplotlib {mpl.__version__}, FreeType {__freetype_version__}")
    for colours in (256, 128, 64, 32):
        image.quantize(colours).save(path, optimize=True, pnginfo=notes)
        if path.stat().st_size < 60_000:
            break


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else DOCS / "pictures"
    folder.mkdir(exist_ok=True)
    gdal.UseExceptions()
    mpl.rcdefaults()
    mpl.rcParams.update(STYLE)
    for picture in (overview, embedding, polygon, line, moving, decoding, layouts, frames):
        save(picture(), folder / f"{picture.__name__}.png")


if __name__ == "__main__":
    main()
