#include "algs/crs/projection.h"

#include "algs/crs/crs.h"
#include "algs/report.h"

#include <cpl_conv.h>

/* The length, in the CRS's units, of one radian of the earth. */
static double radian_of(OGRSpatialReferenceH crs)
{
    return ge_crs_is_lonlat(crs) ? ge_crs_degree(crs) / GE_RADIANS
                                 : GE_EARTH_RADIUS / OSRGetLinearUnits(crs, NULL);
}

/* The PROJ string is the one form that names the central meridian alike for all projections. */
static double central_meridian(OGRSpatialReferenceH crs)
{
    char *text = NULL;
    OSRExportToProj4(crs, &text);
    const char *zone = text ? strstr(text, "+zone=") : NULL;
    const char *meridian = text ? strstr(text, "+lon_0=") : NULL;
    const double degrees = meridian ? CPLAtof(meridian + 7)
                           : zone   ? 6 * CPLAtof(zone + 6) - 183
                                    : 0;
    CPLFree(text);
    return degrees + OSRGetPrimeMeridian(crs, NULL);
}

void ge_projection_centre(ge_projection *p, double degrees)
{
    /* Off Greenwich, rounding could send a vertex on the map's edge to its other side. */
    const double half = degrees == 0 ? 180 : 180 - 1e-9, degree = p->transform.source_degree;
    p->map =
        (ge_box){(degrees - half) * degree, -90 * degree, (degrees + half) * degree, 90 * degree};
}

/* An azimuthal or transverse map has no edge, and a cut there leaves a hairline gap inside a
 * polygon. The meridian opposite the central one often runs through reference points, so the cut is
 * moved off it. */
static void move_needless_edge(ge_projection *p)
{
    const ge_transform *t = &p->transform;
    ge_xy west = {p->map.xmin, 30 * t->source_degree}, east = {p->map.xmax, west.y};
    if (!ge_transform_forward(t, &west) || !ge_transform_forward(t, &east) ||
        hypot(east.x - west.x, east.y - west.y) > t->target_metre)
        return;
    p->map.xmin += GE_ODD_DEGREES * t->source_degree;
    p->map.xmax = p->map.xmin + 360 * t->source_degree;
}

/* An azimuthal equal-area map has no point for the far pole, but comes ever closer to a circle. */
static double last_latitude(const ge_projection *p, double pole)
{
    const ge_transform *t = &p->transform;
    const double x = ge_box_centre(p->map).x, near = pole * (1 - 1e-5);
    ge_xy at = {x, pole}, a = {x, near}, b = {x, pole * (1 - 2e-5)};
    return !ge_transform_forward(t, &at) && ge_transform_forward(t, &a) &&
                   ge_transform_forward(t, &b) &&
                   hypot(a.x - b.x, a.y - b.y) < 0.01 * t->target_metre
               ? near
               : pole;
}

static bool has_inverse(const ge_projection *p)
{
    ge_transform t = p->transform;
    t.inverse = t.forward ? OCTGetInverse(t.forward) : NULL;
    GE_TRY(t.inverse);
    ge_xy north = {ge_box_centre(p->map).x, 40 * t.source_degree}, south = {north.x, -north.y};
    const bool found = ge_transform_forward(&t, &north) || ge_transform_forward(&t, &south);
    OCTDestroyCoordinateTransformation(t.inverse);
    return found;
}

static void study_map(ge_projection *p, OGRSpatialReferenceH source, OGRSpatialReferenceH target)
{
    ge_projection_centre(p, central_meridian(target) - OSRGetPrimeMeridian(source, NULL));
    move_needless_edge(p);
    const double margin = 150 * p->transform.source_degree;
    p->safe.box = (ge_box){p->map.xmin + margin, p->map.ymin, p->map.xmax - margin, p->map.ymax};
    p->checkable = has_inverse(p);
    p->transform.south = last_latitude(p, p->transform.south);
    p->transform.north = last_latitude(p, p->transform.north);
}

static bool init(ge_projection *p, OGRSpatialReferenceH source, OGRSpatialReferenceH target,
                 ge_error *err)
{
    *p = (ge_projection){.active = true};
    p->cloning = ge_alloc(1, sizeof(pthread_mutex_t), err);
    GE_TRY(p->cloning);
    pthread_mutex_init(p->cloning, NULL);
    const double degree = ge_crs_degree(source);
    /* Rounding leaves some files a hair beyond a pole. */
    const double pole = degree > 0 ? 90 * degree : INFINITY;
    p->transform = (ge_transform){.source_degree = degree,
                                  .source_radian = radian_of(source),
                                  .target_metre = target ? radian_of(target) / GE_EARTH_RADIUS : 1,
                                  .wrap_period = 360 * ge_crs_degree(target),
                                  .south = -pole,
                                  .north = pole,
                                  .limit = GE_MAX_COORDINATE};
    ge_trap trap;
    ge_trap_begin(&trap);
    if (!target) {
        OSRExportToProj4(source, &p->datum);
        p->semi_major = OSRGetSemiMajor(source, NULL);
        p->semi_minor = OSRGetSemiMinor(source, NULL);
        return ge_trap_end(&trap, p->datum != NULL, err);
    }
    const bool same = ge_crs_same(source, target);
    p->transform.forward = same ? NULL : OCTNewCoordinateTransformation(source, target);
    if (!ge_trap_end(&trap, same || p->transform.forward, err))
        return GE_BLAME(err, "cannot reproject from %s to %s", OSRGetName(source),
                        OSRGetName(target));
    ge_trap_begin(&trap);
    if (degree > 0)
        study_map(p, source, target);
    ge_trap_drop(&trap);
    return true;
}

static bool add_leg(ge_projection **leg, OGRSpatialReferenceH source, OGRSpatialReferenceH target,
                    ge_error *err)
{
    *leg = ge_alloc(1, sizeof **leg, err);
    return *leg && init(*leg, source, target, err);
}

bool ge_projection_init(ge_projection *p, OGRSpatialReferenceH source, OGRSpatialReferenceH target,
                        ge_error *err)
{
    const bool projected = !ge_crs_is_lonlat(source);
    if (projected && !target)
        *p = (ge_projection){.active = true};
    else
        GE_TRY(init(p, source, target, err));
    /* On the target's datum, the map's edge lies where its definition says. */
    OGRSpatialReferenceH lonlat = projected ? ge_crs_lonlat_of(target ? target : source) : NULL;
    if (!lonlat)
        return !projected || target || GE_FAIL(err, "its CRS has no place on earth; give crs");
    const bool ok = add_leg(&p->to_lonlat, source, lonlat, err) &&
                    add_leg(&p->from_lonlat, lonlat, target, err);
    ge_crs_release(lonlat);
    GE_TRY(ok);
    p->to_lonlat->transform.gaps = GE_GAPS_BRIDGE;
    p->checkable = p->from_lonlat->checkable;
    return true;
}

static void free_leg(ge_projection *leg)
{
    if (leg)
        ge_projection_free(leg);
    free(leg);
}

void ge_projection_free(ge_projection *p)
{
    if (p->transform.forward)
        OCTDestroyCoordinateTransformation(p->transform.forward);
    if (p->cloning)
        pthread_mutex_destroy(p->cloning);
    free(p->cloning);
    CPLFree(p->datum);
    free_leg(p->to_lonlat);
    free_leg(p->from_lonlat);
    *p = (ge_projection){0};
}

void ge_projection_tune(ge_projection *p, ge_precision precision, bool solid)
{
    /* The second leg may stretch the first one's error, as Mercator does 12 times at 85 degrees. */
    enum { FINER = 64 };
    p->precision = precision;
    p->solid = solid;
    if (!p->from_lonlat)
        return;
    ge_projection_tune(p->from_lonlat, precision, solid);
    const double ratio =
        p->to_lonlat->transform.target_metre / p->from_lonlat->transform.target_metre;
    p->to_lonlat->precision =
        (ge_precision){precision.cell * ratio / FINER, precision.cells * FINER};
}

void ge_projection_face(ge_projection *p, ge_box extent)
{
    ge_transform *t = &p->transform;
    const double half = t->wrap_period / 2;
    if (p->from_lonlat)
        ge_projection_face(p->from_lonlat, extent);
    if (half == 0 || GE_MAX(-extent.xmin, extent.xmax) <= half * (1 + 1e-9))
        return;
    /* A grid wider than the world has grown eastward to whole cells. */
    t->wrap_centre = GE_MIN(ge_box_centre(extent).x, extent.xmin + half);
    if (t->source_degree > 0)
        ge_projection_centre(p, ge_box_centre(p->map).x / t->source_degree +
                                    t->wrap_centre / half * 180);
}
