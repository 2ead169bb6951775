"""GeoEnc in QGIS itself. `make test-qgis` runs this file, in a process of its own."""

import gc
import json
import os

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Grid, assert_matches
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFillSymbol,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsProperty,
    QgsProviderRegistry,
    QgsProviderSublayerDetails,
    QgsRasterLayer,
    QgsRectangle,
    QgsSymbolLayer,
    QgsVectorLayer,
    QgsVectorLayerCache,
)
from qgis.gui import QgsAttributeTableModel
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QColor, QImage
from shapely.geometry import Point, box
from support import connection, write_layer

CRS = "EPSG:32632"
SHAPES = [box(10, 10, 40, 30), box(55, 20, 95, 45), Point(30, 70).buffer(12), box(70, 70, 80, 80)]
NAMES = ["barn", "field", "pond", "shed"]
EXTENT = (0, 0, 100, 100)
COARSE = {"extent": EXTENT, "resolution": 25}
VALUES = np.array([oracle.values(shape, Grid.over(EXTENT, 25)) for shape in SHAPES])
# 2^60 pixels: a test that finishes cannot have encoded them.
TINY = 100 / 2**30
HUGE_GRID = {"extent": EXTENT, "layout": "grid", "resolution": TINY, "scale": 10}
HUGE_MAP = COARSE | {"layout": "map", "pixel_size": TINY}
VIEWS = {"whole": EXTENT, "zoomed": (35, 15, 60, 40), "panned": (60, 60, 85, 85)}
SIDE = 40


@pytest.fixture(scope="module", autouse=True)
def qgis(tmp_path_factory):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QgsApplication([], True, str(tmp_path_factory.mktemp("profile")))
    application.initQgis()
    yield
    # A layer that outlives the application crashes it.
    gc.collect()
    application.exitQgis()


@pytest.fixture
def source(tmp_path):
    (tmp_path / "my project").mkdir()
    return write_layer(tmp_path / "my project/a.gpkg", SHAPES, CRS, fields={"name": NAMES})


def descriptor(source, **options):
    path = source.with_suffix(".geoenc")
    path.write_text(json.dumps({"source": source.name} | options))
    return str(path)


either_name = pytest.mark.parametrize("name", [descriptor, connection])


def load(kind, uri):
    layer = kind(uri, "layer")
    assert layer.isValid(), layer.error().summary()
    return layer


def render(layer, view=EXTENT, crs=CRS):
    """(y, x, RGB) of the map on a blue background."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
    settings.setOutputSize(QSize(SIDE, SIDE))
    settings.setExtent(QgsRectangle(*view))
    settings.setBackgroundColor(QColor("blue"))
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    assert not job.errors()
    image = job.renderedImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), "u1")
    return pixels.reshape(SIDE, SIDE, 4)[..., :3].astype(int)


def screen(view):
    """The grid of a picture's pixels."""
    return Grid.over(view, (view[2] - view[0]) / SIDE)


def shade(values, stretch):
    low, high = stretch.minimumValue(), stretch.maximumValue()
    return 255 * np.clip((values - low) / (high - low), 0, 1)


def assert_shows_proximity(layer, view=EXTENT):
    grid = screen(view)
    values = grid.image(oracle.values(SHAPES, grid, scale=10))
    assert_allclose(render(layer, view)[..., 0], 255 * values, atol=2)


def table(layer):
    return {feature["name"]: feature["mpp"] for feature in layer.getFeatures()}


def dragged_in(uri):
    """The layers that QGIS offers for a file, by provider."""
    options = QgsProviderSublayerDetails.LayerOptions(QgsProject().transformContext())
    layers = {}
    for offer in QgsProviderRegistry.instance().querySublayers(uri):
        layers.setdefault(offer.providerKey(), []).append(offer.toLayer(options))
    return layers


@either_name
@pytest.mark.parametrize(
    ("options", "bands"), [({}, 16), ({"layout": "grid"}, 1), ({"encoding": "div"}, 1)]
)
def test_one_name_is_offered_as_a_raster_and_as_a_vector_layer(source, name, options, bands):
    layers = dragged_in(name(source, **COARSE, **options))
    (raster,), (vector,) = layers["gdal"], layers["ogr"]
    assert (raster.bandCount(), raster.extent()) == (bands, QgsRectangle(*EXTENT))
    assert (vector.featureCount(), vector.extent()) == (4, QgsRectangle(10, 10, 95, 82))
    assert raster.crs().authid() == vector.crs().authid() == CRS
    assert not vector.supportsEditing()


def test_a_script_in_qgis_still_gets_the_vector_view(source):
    name = descriptor(source, **COARSE)
    assert load(QgsRasterLayer, name).bandCount() == 16
    with gdal.ExceptionMgr(useExceptions=False):
        dataset = gdal.OpenEx(name)
    assert (dataset.RasterCount, dataset.GetLayerCount()) == (0, 1)


@either_name
def test_each_of_several_layers_is_offered(source, name):
    write_layer(source, SHAPES[:1], CRS, layer="first")
    layers = dragged_in(name(source, **COARSE))
    assert sorted(layer.featureCount() for layer in layers["ogr"]) == [1, 4]
    samples = [r.dataProvider().sample(QgsPointXY(90, 40), 8)[0] for r in layers["gdal"]]
    assert sorted(samples) == pytest.approx([0, VALUES[1, 7]])


@either_name
def test_a_huge_grid_pans_and_zooms(source, name):
    layer = load(QgsRasterLayer, name(source, **HUGE_GRID))
    stretch = layer.renderer().contrastEnhancement()
    assert 0 < stretch.minimumValue() < 0.1
    assert stretch.maximumValue() == 1
    stretch.setMinimumValue(0)
    for view in VIEWS.values():
        assert_shows_proximity(layer, view)


@either_name
def test_a_huge_map_pans_and_zooms(source, name):
    layer = load(QgsRasterLayer, name(source, **HUGE_MAP))
    stretch = layer.renderer().greenContrastEnhancement()
    for view in VIEWS.values():
        grid = screen(view)
        inside = np.array([[shape.contains(p) for shape in SHAPES] for p in grid.points()])
        clear = oracle.distances(oracle.outlines(SHAPES), grid.points()) > 1e-3
        shown = render(layer, view)[::-1, :, 1].ravel()
        assert_allclose(shown[clear], shade(inside @ VALUES[:, 1], stretch)[clear], atol=2)


def test_rows_show_a_stripe_for_each_feature(source):
    layer = load(QgsRasterLayer, descriptor(source, **COARSE, layout="rows"))
    stripes = render(layer, (-1.5, -4, 2.5, 0), crs="")[5::10, SIDE // 2, 0]
    assert_allclose(stripes, shade(VALUES[:, 0], layer.renderer().redContrastEnhancement()), atol=2)


def test_a_speck_that_the_statistics_miss_shows_on_zooming_in(tmp_path):
    source = write_layer(tmp_path / "a.gpkg", [box(50, 50, 50.01, 50.01)], CRS)
    layer = load(QgsRasterLayer, descriptor(source, extent=EXTENT, encoding="div", resolution=TINY))
    expected = np.zeros((SIDE, SIDE))
    expected[20:, :20] = 255
    assert_array_equal(render(layer, (50, 50, 50.02, 50.02))[..., 0], expected)


def test_a_huge_grid_on_a_map_in_another_crs(source):
    layer = load(QgsRasterLayer, descriptor(source, **HUGE_GRID))
    mercator = QgsCoordinateReferenceSystem("EPSG:3857")
    centre = QgsCoordinateTransform(layer.crs(), mercator, QgsProject()).transform(75, 75)
    view = (centre.x() - 20, centre.y() - 20, centre.x() + 20, centre.y() + 20)
    picture = render(layer, view, mercator.authid())[..., 0]
    assert (picture[17:23, 17:23] == 255).all()
    assert picture[0, -1] < 50


@pytest.mark.parametrize("stage", Qgis.RasterResamplingStage)
def test_smooth_resampling_does_not_read_every_pixel(source, stage):
    layer = load(QgsRasterLayer, descriptor(source, **HUGE_GRID))
    layer.renderer().contrastEnhancement().setMinimumValue(0)
    layer.dataProvider().setZoomedOutResamplingMethod(Qgis.RasterResamplingMethod.Average)
    layer.setResamplingStage(stage)
    grid = screen(EXTENT)
    expected = 255 * grid.image(oracle.values(SHAPES, grid, scale=10))
    assert_allclose(render(layer)[..., 0], expected, atol=20)


def test_identify_gives_a_features_vector(source):
    provider = (layer := load(QgsRasterLayer, descriptor(source, **HUGE_MAP))).dataProvider()
    found = provider.identify(QgsPointXY(30, 70), Qgis.RasterIdentifyFormat.Value).results()
    assert_matches(np.array([found[band] for band in range(1, 17)], "f4"), VALUES[2])
    assert "mpp_15 (87.5, 87.5)" in layer.htmlMetadata()


@either_name
def test_the_attribute_table(source, name):
    layer = load(QgsVectorLayer, name(source, **COARSE))
    cache = QgsVectorLayerCache(layer, 2)
    model = QgsAttributeTableModel(cache)
    model.loadLayer()
    assert layer.fields().names() == ["fid", "name", "mpp"]
    rows = range(model.rowCount())
    cells = [[model.index(r, c).data(Qt.ItemDataRole.EditRole) for r in rows] for c in (1, 2)]
    assert cells[0] == NAMES
    assert_matches(np.array(cells[1], "f4"), VALUES)


@either_name
def test_expressions_select_and_style_by_the_array(source, name):
    layer = load(QgsVectorLayer, name(source, **COARSE))
    layer.selectByExpression('array_max("mpp") < 0.9')
    assert [feature["name"] for feature in layer.selectedFeatures()] == ["shed"]
    layer.removeSelection()
    symbol = QgsFillSymbol.createSimple({"outline_style": "no"})
    red = QgsProperty.fromExpression('color_rgb(255 * array_max("mpp"), 0, 0)')
    symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.FillColor, red)
    layer.renderer().setSymbol(symbol)
    for view in VIEWS.values():
        grid = screen(view)
        picture = render(layer, view)[::-1, :, 0].ravel()
        for shape, values in zip(SHAPES, VALUES, strict=True):
            inside = [shape.contains(cell) for cell in grid.cells()]
            assert_allclose(picture[inside], 255 * values.max(), atol=1)


def test_drawing_features_does_not_encode_them(tmp_path):
    cells = Grid.over(EXTENT, 0.625).cells()
    source = write_layer(tmp_path / "a.gpkg", cells[: len(cells) // 2], CRS)
    # 2^24 values for each of 12,800 features.
    layer = load(QgsVectorLayer, descriptor(source, extent=EXTENT, size=[4096, 4096]))
    background = (render(layer) == (0, 0, 255)).all(axis=2)
    assert background[:19].all()
    assert not background[21:].any()


@either_name
@pytest.mark.parametrize(
    ("options", "subset", "kept"),
    [
        ({}, "\"name\" LIKE '%d'", [1, 2, 3]),
        ({}, '"fid" IN (1, 3)', [0, 2]),
        ({"columns": True}, '"mpp_0" > 0.5', [0]),
    ],
)
def test_a_subset_string_filters_rows_and_keeps_the_grid(source, name, options, subset, kept):
    layer = load(QgsVectorLayer, name(source, **COARSE, **options))
    assert layer.setSubsetString(subset)
    assert layer.featureCount() == len(kept)
    assert layer.uniqueValues(1) == {NAMES[i] for i in kept}
    values = [np.hstack(feature.attributes()[2:]) for feature in layer.getFeatures()]
    assert_matches(np.array(values, "f4"), VALUES[kept])


def test_decoded_shapes_are_a_vector_layer(source):
    name = descriptor(source, extent=EXTENT, resolution=2.5, type="float64")
    layers = dragged_in(connection(name, decode=True))
    assert list(layers) == ["ogr"]
    areas = [feature.geometry().area() for feature in layers["ogr"][0].getFeatures()]
    assert areas == pytest.approx([shape.area for shape in SHAPES], rel=0.02)


@pytest.mark.parametrize("suffix", ["qgs", "qgz"])
@pytest.mark.parametrize(
    ("name", "move"), [(descriptor, False), (descriptor, True), (connection, False)]
)
def test_a_saved_project_reopens(source, name, move, suffix):
    uri, folder = name(source, **COARSE), source.parent
    # Open options are how one descriptor serves several layers.
    fine = uri + "".join(
        f"|option:{pair}" for pair in ("layout=grid", f"resolution={TINY!r}", "scale=10")
    )
    project = QgsProject()
    raster, vector = load(QgsRasterLayer, fine), load(QgsVectorLayer, uri)
    raster.renderer().contrastEnhancement().setMinimumValue(0)
    vector.setSubsetString("name <> 'barn'")
    project.addMapLayers([raster, vector])
    raster, vector = raster.id(), vector.id()
    assert project.write(str(folder / f"a.{suffix}"))
    project.clear()
    if move:
        folder = folder.rename(folder.with_name("moved"))
    assert project.read(str(folder / f"a.{suffix}"))
    assert_shows_proximity(project.mapLayer(raster))
    rows = table(project.mapLayer(vector))
    assert list(rows) == NAMES[1:]
    assert_matches(np.array(list(rows.values()), "f4"), VALUES[1:])


def test_a_relative_connection_string_starts_from_the_current_folder(source, monkeypatch):
    monkeypatch.chdir(source.parent)
    layer = load(QgsVectorLayer, connection(source.name, **COARSE))
    assert_matches(np.array(list(table(layer).values()), "f4"), VALUES)


@either_name
def test_a_vrt_opens_from_another_folder(source, name, monkeypatch):
    vrt = source.with_suffix(".vrt")
    with monkeypatch.context() as inside:
        inside.chdir(source.parent)
        gdal.Translate(vrt.name, name(source.relative_to(source.parent), **HUGE_GRID))
    layer = load(QgsRasterLayer, str(vrt))
    layer.renderer().contrastEnhancement().setMinimumValue(0)
    assert_shows_proximity(layer, VIEWS["zoomed"])
