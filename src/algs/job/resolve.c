#include "algs/job/resolve.h"

#include "algs/crs/crs.h"
#include "algs/job/classes.h"
#include "algs/job/survey.h"
#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>

static const char ways_out[] = "give a metric crs, or crs=source to measure in degrees";

static bool takes_source_as_is(const ge_options *o)
{
    return (ge_has(o, GE_OPT_CRS) && EQUAL(ge_text(o, GE_OPT_CRS), "source")) ||
           o->stored_crs_origin == GE_CRS_SOURCE;
}

/* A recipe's automatic CRS is only a preference, unless there are coordinates in it. */
static bool may_choose_again(const ge_options *o)
{
    return o->stored_crs_origin == GE_CRS_AUTOMATIC && !ge_has(o, GE_OPT_EXTENT) &&
           !ge_has(o, GE_OPT_LIKE) && !ge_has(o, GE_OPT_POINTS);
}

static bool choose_metric_crs(ge_job *job, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    const char *stored = ge_text(&job->options, GE_OPT_CRS);
    if (ge_has(&job->options, GE_OPT_EXTENT))
        return GE_FAIL(err, "extent has no clear units on a longitude/latitude source: %s",
                       ways_out);
    if (ge_has(&job->options, GE_OPT_LIKE) ||
        (ge_has(&job->options, GE_OPT_POINTS) && !ge_text(&job->options, GE_OPT_POINTS)))
        return GE_FAIL(err,
                       "like or points has no CRS, and the source is in longitude/latitude: %s",
                       ways_out);
    r->crs_origin = GE_CRS_AUTOMATIC;
    const bool each_may_have_one = r->frame == GE_FRAME_FEATURE && !r->by;
    /* A zone's north is not true north, so a recipe's features keep their own projections. */
    r->own_crs = each_may_have_one && may_choose_again(&job->options) && !stored;
    if (r->own_crs)
        return true;
    ge_box bounds;
    GE_TRY(ge_survey_lonlat(job, &bounds, err));
    const int preferred =
        stored && STARTS_WITH(stored, "EPSG:") ? (int)CPLAtoGIntBig(stored + 5) : 0;
    const int code = ge_box_is_empty(bounds) ? preferred : ge_crs_metric_code(bounds, preferred);
    if (code != 0) {
        r->crs = ge_crs_parse(CPLSPrintf("EPSG:%d", code), err);
        return r->crs != NULL;
    }
    r->own_crs = each_may_have_one;
    if (r->own_crs)
        return true;
    if (ge_box_is_empty(bounds))
        return GE_FAIL(
            err,
            "the source has no shapes to choose a CRS and an extent from; give crs and extent");
    return GE_FAIL(
        err,
        "the data spans longitudes %.4g to %.4g and latitudes %.4g to %.4g, over which one "
        "UTM zone would distort distances by more than 1%%: %s",
        bounds.xmin, bounds.xmax, bounds.ymin, bounds.ymax, ways_out);
}

/* The recipe's CRS is the one that the options name, or NULL. */
static bool agree_with_like(ge_job *job, OGRSpatialReferenceH like, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    if (r->crs && ge_crs_agree(r->crs, like, r->extent, r->grid.x.step / 1000))
        return true;
    if (r->crs && ge_given(&job->options, GE_OPT_CRS))
        return GE_FAIL(err, "crs (%s) contradicts like (%s); warp that raster to the CRS you want",
                       OSRGetName(r->crs), OSRGetName(like));
    if (ge_crs_is_lonlat(like) && r->coding.encoding != GE_DIV &&
        !ge_given(&job->options, GE_OPT_CRS))
        return GE_FAIL(
            err, "like is in longitude/latitude, so distances would be in degrees: warp "
                 "it to a metric crs, or give its own CRS as crs (or crs=source) to accept that");
    ge_crs_release(r->crs);
    r->crs = ge_crs_copy(like);
    r->crs_origin = GE_CRS_NAMED;
    return true;
}

static bool choose_crs(ge_job *job, OGRSpatialReferenceH like, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    const char *named = ge_text(&job->options, GE_OPT_CRS);
    OGRSpatialReferenceH source = job->source.layers[0].crs;
    r->crs_origin =
        takes_source_as_is(&job->options) ? GE_CRS_SOURCE : job->options.stored_crs_origin;
    if (named && EQUAL(named, "source"))
        r->crs = ge_crs_copy(source);
    else if (named && !may_choose_again(&job->options) && !(r->crs = ge_crs_parse(named, err)))
        return GE_BLAME(err, "option crs");
    if (like)
        GE_TRY(agree_with_like(job, like, err));
    if (r->crs || (r->crs_origin == GE_CRS_SOURCE && !ge_crs_is_lonlat(source)))
        return true;
    if (ge_crs_is_lonlat(source) || may_choose_again(&job->options))
        return choose_metric_crs(job, err);
    r->crs_origin = GE_CRS_NAMED;
    r->crs = ge_crs_copy(source);
    return true;
}

static bool connect_layer(ge_job *job, int l, ge_error *err)
{
    const ge_recipe *r = &job->recipe;
    OGRSpatialReferenceH from = job->source.layers[l].crs;
    ge_projection *projection = &job->layers[l].projection;
    const bool as_is = r->crs_origin == GE_CRS_SOURCE;
    if (!from)
        return (!r->crs && !r->own_crs) || as_is ||
               GE_FAIL(err, "it has no CRS to reproject from; name it in source_crs, or give "
                            "crs=source to take its coordinates as they are");
    if (r->own_crs)
        return ge_projection_init(projection, from, NULL, err);
    if (!r->crs)
        return as_is || GE_FAIL(err, "it has a CRS, and the first layer has none; give source_crs");
    if (ge_crs_same(from, r->crs) && (as_is || !ge_crs_is_lonlat(from)))
        return true;
    if (as_is && ge_given(&job->options, GE_OPT_CRS))
        return GE_FAIL(err, "crs=source needs all layers in one CRS, and its own differs");
    return ge_projection_init(projection, from, r->crs, err);
}

static void set_precision(ge_job *job)
{
    const ge_recipe *r = &job->recipe;
    const ge_grid *g = &r->grid;
    ge_precision precision = {r->fitted ? 0 : GE_MIN(g->x.step, g->y.step),
                              (double)GE_MAX(g->x.cells, g->y.cells)};
    /* Points have no cells, so the scale stands in, or else a thousandth of their spread. */
    if (g->points)
        precision.cell =
            ge_item(&job->options, GE_OPT_SCALE, 0, ge_box_longer_side(r->point_bounds) / 1000);
    const bool solid = !r->coding.outline && r->coding.encoding != GE_SIGNED_DISTANCE;
    for (int l = 0; l < job->source.layer_count; l++)
        ge_projection_tune(&job->layers[l].projection, precision, solid);
}

static bool needs_extent(const ge_job *job)
{
    const ge_recipe *r = &job->recipe;
    const bool map = job->opening.view == GE_VIEW_RASTER && r->layout == GE_LAYOUT_MAP;
    return r->frame != GE_FRAME_FEATURE && (!r->grid.points || map);
}

static bool aim(ge_projection *projection, const ge_recipe *r, ge_error *err)
{
    ge_box area = ge_recipe_place(r);
    ge_projection_face(projection, area);
    /* The last tiles and map pixels reach past the extent. */
    area.xmax += GE_MAX(r->tile_size, r->pixel_size.x);
    area.ymax += GE_MAX(r->tile_size, r->pixel_size.y);
    return ge_projection_aim(projection, area, ge_coding_reach(&r->coding), err);
}

/* Some formats refuse a multi-geometry in a layer of single ones. */
static bool choose_geometry_type(ge_job *job, int l, ge_error *err)
{
    const ge_recipe *r = &job->recipe;
    const OGRwkbGeometryType type =
        wkbFlatten(OGR_GT_GetLinear(OGR_FD_GetGeomType(job->source.layers[l].defn)));
    const bool may_need_it = job->layers[l].projection.active &&
                             r->crs_origin != GE_CRS_AUTOMATIC &&
                             (type == wkbLineString || type == wkbPolygon);
    return !may_need_it || ge_survey_splits(job, l, &job->layers[l].promoted, err);
}

static bool resolve_crs(ge_job *job, ge_error *err)
{
    OGRSpatialReferenceH like = NULL;
    const bool ok = (!ge_has(&job->options, GE_OPT_LIKE) || ge_resolve_like(job, &like, err)) &&
                    choose_crs(job, like, err);
    ge_crs_release(like);
    GE_TRY(ok);
    for (int l = 0; l < job->source.layer_count; l++) {
        const char *name = job->source.layers[l].name;
        GE_TRY(connect_layer(job, l, err) ||
               GE_BLAME(err, "%s%s", name ? "layer " : "the input", name ? name : ""));
    }
    return true;
}

bool ge_resolve(ge_job *job, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    ge_recipe_begin(r, &job->options);
    GE_TRY(resolve_crs(job, err));
    if (ge_has(&job->options, GE_OPT_POINTS))
        GE_TRY(ge_resolve_points(job, err));
    const bool given = !ge_box_is_empty(r->extent);
    if (!given && needs_extent(job)) {
        set_precision(job);
        GE_TRY(ge_survey_bounds(job, &r->extent, err));
        if (ge_box_is_empty(r->extent))
            return GE_FAIL(err, "the source has no shapes to take an extent from%s; give extent",
                           job->source.where ? " after the where filter" : "");
    }
    GE_TRY(ge_recipe_lay_out(r, &job->options, given, err));
    set_precision(job);
    if (r->by)
        GE_TRY(ge_classes_resolve(job, err));
    for (int l = 0; l < job->source.layer_count; l++) {
        if (r->frame != GE_FRAME_FEATURE)
            GE_TRY(aim(&job->layers[l].projection, r, err));
        if (job->opening.view == GE_VIEW_VECTOR && !r->by) {
            ge_layer_drop_cache(&job->source.layers[l]);
            GE_TRY(choose_geometry_type(job, l, err));
        }
    }
    return true;
}
