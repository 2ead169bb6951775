/* Grids that come from another file: the pixels of a raster, or the points of a layer. */
#include "algs/crs/crs.h"
#include "algs/job/resolve.h"
#include "algs/report.h"
#include "algs/scene/placer.h"
#include "algs/source/scan.h"

#include <cpl_conv.h>

static bool take_pixels(ge_recipe *r, GDALDatasetH raster, ge_error *err)
{
    double t[6];
    if (GDALGetRasterCount(raster) == 0 || GDALGetGeoTransform(raster, t) != CE_None)
        return GE_FAIL(
            err, "it has no bands or no geotransform; name one georeferenced raster or subdataset");
    if (t[2] != 0 || t[4] != 0 || !(t[1] > 0) || !(fabs(t[5]) > 0))
        return GE_FAIL(err, "it is rotated or mirrored; warp it to a north-up grid first");
    const double east = t[0] + GDALGetRasterXSize(raster) * t[1];
    const double other = t[3] + GDALGetRasterYSize(raster) * t[5];
    r->extent = (ge_box){t[0], GE_MIN(t[3], other), east, GE_MAX(t[3], other)};
    r->grid.x.step = t[1];
    r->grid.y.step = fabs(t[5]);
    const double limit = GE_MAX_COORDINATE;
    return (isfinite(east + other) &&
            ge_box_holds((ge_box){-limit, -limit, limit, limit}, r->extent)) ||
           GE_FAIL(err, "its geotransform is not finite");
}

bool ge_resolve_like(ge_job *job, OGRSpatialReferenceH *crs, ge_error *err)
{
    GDALDatasetH raster =
        ge_open_dataset(ge_text(&job->options, GE_OPT_LIKE), GDAL_OF_RASTER, NULL, err);
    const bool ok = raster && take_pixels(&job->recipe, raster, err);
    if (ok)
        *crs = ge_crs_copy(GDALGetSpatialRef(raster));
    if (raster)
        GDALClose(raster);
    return ok || GE_BLAME(err, "option like");
}

typedef struct {
    ge_placer placer;
    ge_source source;
    ge_projection projection;
    GE_VEC(ge_xy) xy;
} gathering;

static bool add_points(void *data, ge_hand *hand, ge_error *err)
{
    gathering *g = data;
    ge_shape shape;
    ge_draft *draft = NULL;
    GE_TRY(ge_hand_read(hand, &shape, err) && ge_hand_project(hand, &shape, &draft, err));
    if (shape.n_paths == 0)
        return GE_FAIL(err, "it has no geometry");
    for (size_t p = 0; p < shape.n_paths; p++)
        GE_TRY(shape.paths[p].kind == GE_POINT ? GE_PUSH(g->xy, shape.paths[p].xy[0], err)
                                               : GE_FAIL(err, "it is not a point"));
    return g->xy.n <= GE_MAX_VECTOR_LENGTH || GE_FAIL(err, "there are more than 2^24 points");
}

static bool points_batch(void *data, ge_batch *batch, ge_error *err)
{
    gathering *g = data;
    return ge_placer_each(&g->placer, g->source.layers, &g->projection, batch, 0, batch->count,
                          add_points, g, err);
}

static bool read_points(ge_job *job, gathering *g, ge_error *err)
{
    ge_options options = {.source = CPLStrdup(ge_text(&job->options, GE_OPT_POINTS))};
    const bool opened = ge_source_open(&g->source, &options, err);
    ge_options_free(&options);
    GE_TRY(opened);
    if (g->source.layer_count > 1)
        return GE_FAIL(err, "it has %d layers, and must have one", g->source.layer_count);
    OGRSpatialReferenceH from = g->source.layers[0].crs, to = job->recipe.crs;
    if (!from && job->recipe.crs_origin == GE_CRS_AUTOMATIC)
        return GE_FAIL(err, "it has no CRS, and the source is in longitude/latitude; give the CRS "
                            "of its coordinates as crs");
    if (from && to && !ge_crs_same(from, to))
        GE_TRY(ge_projection_init(&g->projection, from, to, err));
    ge_projection_tune(&g->projection, (ge_precision){0, 1}, false);
    /* One worker keeps the file's order. */
    g->placer.crew = ge_job_crew(job);
    g->placer.crew.threads = 1;
    GE_TRY(ge_scan(&g->source, 0, GE_READ_SHAPES, false, 0, points_batch, g, err));
    if (job->recipe.crs_origin == GE_CRS_AUTOMATIC && !ge_crs_metric_holds(to, g->xy.at, g->xy.n))
        return GE_FAIL(err,
                       "it reaches where the source's zone (%s) would distort distances by more "
                       "than 1%%; give crs",
                       OSRGetName(to));
    return g->xy.n > 0 || GE_FAIL(err, "it holds no points");
}

static bool keep_points(ge_recipe *r, const void *xy, size_t count, ge_error *err)
{
    r->point_list = ge_arena_copy(&r->arena, xy, count * sizeof(ge_xy), err);
    r->grid.points = &r->points;
    r->point_bounds = ge_box_of(xy, count);
    return r->point_list && ge_points_build(r->point_list, count, &r->arena, &r->points, err);
}

bool ge_resolve_points(ge_job *job, ge_error *err)
{
    const ge_value *listed = &job->options.values[GE_OPT_POINTS];
    if (!listed->texts)
        return keep_points(&job->recipe, listed->numbers, listed->count / 2, err);
    gathering g = {.placer = {.job = job}};
    const bool ok = read_points(job, &g, err) && keep_points(&job->recipe, g.xy.at, g.xy.n, err);
    free(g.xy.at);
    ge_placer_free(&g.placer);
    ge_projection_free(&g.projection);
    ge_source_close(&g.source);
    return ok || GE_BLAME(err, "option points");
}
