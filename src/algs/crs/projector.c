#include "algs/crs/projector.h"

#include "algs/report.h"
#include "kernel/cut.h"
#include "kernel/lonlat.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <string.h>

static void drop_transformations(ge_projector *projector)
{
    if (projector->forward)
        OCTDestroyCoordinateTransformation(projector->forward);
    if (projector->inverse)
        OCTDestroyCoordinateTransformation(projector->inverse);
    projector->forward = projector->inverse = NULL;
    projector->of = NULL;
}

void ge_projector_free(ge_projector *projector)
{
    drop_transformations(projector);
    ge_densify_memory_free(&projector->memory);
    ge_draft_free(&projector->unwrapped);
    ge_draft_free(&projector->cut);
    ge_draft_free(&projector->image);
    for (int i = 0; projector->legs && i < 2; i++)
        ge_projector_free(&projector->legs[i]);
    free(projector->legs);
}

static bool take_up(ge_projector *projector, const ge_projection *p, ge_error *err)
{
    if (projector->of == p)
        return true;
    drop_transformations(projector);
    if (p->transform.forward) {
        pthread_mutex_lock(p->cloning);
        projector->forward = OCTClone(p->transform.forward);
        pthread_mutex_unlock(p->cloning);
        GE_TRY(projector->forward || GE_FAIL(err, "cannot copy the coordinate transformation"));
    }
    projector->of = p;
    return true;
}

/* The projection's transform on this worker's copies; `checked` makes it test its images. */
static ge_transform own_transform(ge_projector *projector, const ge_projection *p, bool checked)
{
    if (checked && projector->forward && !projector->inverse)
        projector->inverse = OCTGetInverse(projector->forward);
    ge_transform transform = p->transform;
    transform.forward = projector->forward;
    transform.inverse = checked ? projector->inverse : NULL;
    transform.threads = projector->threads;
    return transform;
}

/* Sets up the azimuthal equidistant projection on the shape's centre. */
static bool centre_on(ge_projector *projector, const ge_projection *own, const ge_shape *shape,
                      ge_error *err)
{
    const double degree = own->transform.source_degree;
    ge_lonlat_bounds bounds = ge_lonlat_bounds_empty();
    ge_lonlat_bounds_add(&bounds, shape, degree);
    const ge_xy middle = ge_box_centre(ge_lonlat_bounds_box(&bounds));
    const ge_xy centre = {round(remainder(middle.x, 360) * 1e7) / 1e7,
                          GE_MAX(-90, GE_MIN(round(middle.y * 1e7) / 1e7, 90))};
    char aeqd[96], pipeline[320];
    CPLsnprintf(aeqd, sizeof aeqd, "+proj=aeqd +lat_0=%.10g +lon_0=%.10g", centre.y, centre.x);
    snprintf(projector->own_crs, sizeof projector->own_crs, "%s +units=m%s", aeqd,
             own->datum + strcspn(own->datum, " "));
    /* A bare pipeline skips PROJ's database, which would cost a millisecond a shape. */
    CPLsnprintf(pipeline, sizeof pipeline,
                "+proj=pipeline +step +proj=affine +s11=%.17g +s22=%.17g "
                "+step +proj=unitconvert +xy_in=deg +xy_out=rad +step %s +a=%.17g +b=%.17g",
                1 / degree, 1 / degree, aeqd, own->semi_major, own->semi_minor);
    OGRCoordinateTransformationOptionsH options = OCTNewCoordinateTransformationOptions();
    OCTCoordinateTransformationOptionsSetOperation(options, pipeline, FALSE);
    drop_transformations(projector);
    projector->forward = OCTNewCoordinateTransformationEx(NULL, NULL, options);
    OCTDestroyCoordinateTransformationOptions(options);
    return projector->forward || GE_FAIL(err, "PROJ refuses %s", aeqd);
}

/* Moves a source box by whole turns to lie about the safe box. */
static ge_box near_safe(const ge_projection *p, ge_box box)
{
    const double turn = 360 * p->transform.source_degree;
    const double off = ge_box_centre(box).x - ge_box_centre(p->safe.box).x;
    const double shift = turn > 0 ? turn * round(off / turn) : 0;
    return (ge_box){box.xmin - shift, box.ymin, box.xmax - shift, box.ymax};
}

bool ge_projection_out_of_reach(const ge_projection *p, ge_box box, double reach)
{
    const double degree = p->transform.source_degree;
    return p->safe.clearance > reach && !(degree > 0 && ge_lonlat_may_cross(box, degree)) &&
           !ge_box_meets(p->safe.box, near_safe(p, box));
}

static bool source_contains(const ge_projection *p, const ge_shape *shape, ge_xy point)
{
    const double turn = 360 * p->transform.source_degree;
    for (int k = turn > 0 ? -2 : 0; k <= (turn > 0 ? 2 : 0); k++) {
        const ge_xy moved = {point.x + k * turn, point.y};
        if (ge_box_meets(shape->box, ge_box_of(&moved, 1)) && ge_shape_contains(shape, moved))
            return true;
    }
    return false;
}

/* A polygon round the point opposite a projection's centre has an unbroken image that is inside
 * out, and as large as the earth. Any one point tells. */
static bool is_inside_out(ge_projector *projector, const ge_projection *p, ge_draft *source)
{
    const ge_shape image = ge_draft_shape(&projector->image);
    const ge_box b = image.box;
    if (!(ge_box_longer_side(b) > GE_EARTH_RADIUS * p->transform.target_metre))
        return false;
    const ge_transform transform = own_transform(projector, p, true);
    const ge_shape shape = ge_draft_shape(source);
    /* A point that happens to lie on a ring may seem to change sides, so two must agree. */
    static const ge_xy spots[] = {{0.4713, 0.5291}, {0.5437, 0.4819}};
    for (size_t i = 0; i < GE_COUNT(spots); i++) {
        const ge_xy at = {b.xmin + spots[i].x * (b.xmax - b.xmin),
                          b.ymin + spots[i].y * (b.ymax - b.ymin)};
        ge_xy point;
        if (!transform.inverse || !ge_transform_back(&transform, at, &point) ||
            source_contains(p, &shape, point) == ge_shape_contains(&image, at))
            return false;
    }
    return true;
}

/* Projects the part of `source` in `box`, or all of it for NULL. A `doubtful` image may be unbroken
 * and yet false: a formula used out of range lands anywhere. */
static bool attempt(ge_projector *projector, const ge_projection *p, ge_draft *source,
                    const ge_box *box, bool doubtful, bool *done, ge_error *err)
{
    if (box) {
        const ge_cutter cutter = {*box, 360 * p->transform.source_degree, p->solid};
        GE_TRY(ge_cut(source, &cutter, &projector->cut, err));
        source = &projector->cut;
    }
    const ge_transform transform = own_transform(projector, p, doubtful && p->checkable);
    const ge_densify_result result =
        ge_densify(&transform, p->precision, source, &projector->memory, &projector->image, err);
    *done = result == GE_DENSIFY_DONE && !(doubtful && is_inside_out(projector, p, source));
    return result != GE_DENSIFY_FAILED;
}

/* From a grid point outside a polygon, the way to any part of it crosses a ring or leaves the map.
 * So with all edges that have an image, distances are true as far as the map goes on. */
static bool add_far_edges(ge_projector *projector, const ge_projection *p, const ge_draft *source,
                          ge_error *err)
{
    ge_transform transform = own_transform(projector, p, true);
    transform.gaps = GE_GAPS_SKIP;
    return ge_densify(&transform, p->precision, source, &projector->memory, &projector->image,
                      err) == GE_DENSIFY_DONE;
}

static bool needs_download(const ge_projector *projector, ge_xy point)
{
    enum { NETWORK_ERROR = 4099 }; /* PROJ_ERR_OTHER_NETWORK_ERROR */
    int code = 0;
    if (projector->forward)
        OCTTransform4DWithErrorCodes(projector->forward, 1, &point.x, &point.y, NULL, NULL, &code);
    return code == NETWORK_ERROR;
}

static bool refuse(const ge_projector *projector, const ge_projection *p, const ge_draft *source,
                   ge_error *err)
{
    if (needs_download(projector, source->xy.at[0]))
        return GE_FAIL(err, "PROJ cannot download the grid for its datum shift; install that, or "
                            "set PROJ_NETWORK=OFF to accept a coarser shift");
    /* Had it got as far as longitude and latitude, the second leg would be refusing it. */
    if (p->to_lonlat)
        return GE_FAIL(
            err,
            "it reaches off the map of its own CRS; check source_crs, or leave it out with where");
    return GE_FAIL(err, "it reaches where the grid's CRS has no coordinates; %s",
                   p->datum   ? "one map cannot hold it, so give crs, or leave it out with where"
                   : p->aimed ? "choose a crs that covers it, or leave it out with where"
                              : "give an extent for the grid, choose a crs that covers it, or "
                                "leave it out with where");
}

/* For a shape that cannot be projected whole. */
static bool project_in_part(ge_projector *projector, const ge_projection *p, ge_draft *source,
                            bool doubtful, double *trusted, ge_error *err)
{
    bool done = false;
    if (p->transform.source_degree > 0 && !p->datum)
        GE_TRY(attempt(projector, p, source, &p->map, doubtful, &done, err));
    if (done)
        return true;
    const ge_refuge *refuge = p->world.clearance > 0 ? &p->world : &p->safe;
    if (refuge->clearance > 0)
        GE_TRY(attempt(projector, p, source, &refuge->box, false, &done, err));
    *trusted = GE_MAX(refuge->clearance, p->inland);
    return done ? p->inland <= refuge->clearance || add_far_edges(projector, p, source, err)
                : refuse(projector, p, source, err);
}

static bool project_by_lonlat(ge_projector *projector, const ge_projection *p, ge_draft *source,
                              ge_draft **draft, ge_shape *shape, ge_error *err)
{
    if (!projector->legs)
        projector->legs = ge_alloc(2, sizeof *projector->legs, err);
    GE_TRY(projector->legs);
    ge_projector *first = &projector->legs[0], *second = &projector->legs[1];
    first->threads = second->threads = projector->threads;
    bool done = false;
    GE_TRY(take_up(first, p->to_lonlat, err) &&
           attempt(first, p->to_lonlat, source, NULL, false, &done, err));
    *draft = NULL;
    if (!done)
        return true;
    GE_TRY(ge_lonlat_unwrap_dense(&first->image, p->from_lonlat->transform.source_degree,
                                  &first->unwrapped, err));
    *shape = ge_draft_shape(&first->unwrapped);
    GE_TRY(ge_project(second, p->from_lonlat, &first->unwrapped, draft, shape, err));
    memcpy(projector->own_crs, second->own_crs, sizeof projector->own_crs);
    return true;
}

bool ge_projection_splits(const ge_projection *p, ge_box box)
{
    ge_projector scratch = {0};
    ge_error ignored;
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool whole = ge_draft_add_box(&scratch.cut, box, &ignored) &&
                       ge_densify(&p->transform, GE_ROUGH, &scratch.cut, &scratch.memory,
                                  &scratch.image, &ignored) == GE_DENSIFY_DONE;
    ge_trap_drop(&trap);
    ge_projector_free(&scratch);
    return !whole;
}

bool ge_project(ge_projector *projector, const ge_projection *p, ge_draft *raw, ge_draft **draft,
                ge_shape *shape, ge_error *err)
{
    const double degree = p->transform.source_degree;
    *draft = raw;
    projector->own_crs[0] = '\0';
    if (!p->active || shape->n_paths == 0)
        return true;
    if (degree > 0)
        GE_TRY(ge_lonlat_check(shape, degree, err));
    if (degree > 0 && ge_lonlat_may_cross(shape->box, degree)) {
        GE_TRY(ge_lonlat_unwrap(raw, degree, &projector->unwrapped, err));
        *draft = raw = &projector->unwrapped;
        *shape = ge_draft_shape(raw);
    }
    const bool moves = p->transform.forward || p->datum;
    /* From lon/lat to the same, only a shape off the grid's side of the world has to move. */
    if (degree > 0 && !moves && (!p->aimed || ge_box_holds(ge_box_pad(p->map, 1e-6), shape->box)))
        return true;
    GE_TRY(p->datum ? centre_on(projector, p, shape, err) : take_up(projector, p, err));

    const bool doubtful = !ge_box_holds(p->safe.box, near_safe(p, shape->box));
    bool done = false;
    if (degree > 0 || moves)
        GE_TRY(attempt(projector, p, raw, NULL, doubtful, &done, err));
    if (!done && p->to_lonlat) {
        GE_TRY(project_by_lonlat(projector, p, raw, draft, shape, err));
        if (*draft)
            return true;
    }
    double trusted = INFINITY;
    GE_TRY(done || project_in_part(projector, p, raw, doubtful, &trusted, err));
    *draft = &projector->image;
    *shape = ge_draft_shape(*draft);
    shape->trusted = trusted;
    return true;
}
