#include "algs/crs/crs.h"

#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>

enum { UTM_NORTH = 32600, UTM_SOUTH = 32700, POLAR = 61 };
#define UTM_SCALE 0.9996
#define POLAR_SCALE 0.994
#define GREATEST_SCALE 1.01

OGRSpatialReferenceH ge_crs_parse(const char *text, ge_error *err)
{
    OGRSpatialReferenceH crs = OSRNewSpatialReference(NULL);
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool ok = OSRSetFromUserInput(crs, text) == OGRERR_NONE;
    ge_trap_drop(&trap);
    if (ok && !OSRIsGeocentric(crs) && (!OSRIsVertical(crs) || OSRIsCompound(crs))) {
        OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
        return crs;
    }
    ge_error_set(err, "'%.200s' is not %s", text,
                 ok ? "a horizontal CRS" : "a CRS that PROJ knows, such as EPSG:32632");
    ge_crs_release(crs);
    return NULL;
}

OGRSpatialReferenceH ge_crs_copy(OGRSpatialReferenceH crs)
{
    OGRSpatialReferenceH copy = crs ? OSRClone(crs) : NULL;
    if (copy)
        OSRSetAxisMappingStrategy(copy, OAMS_TRADITIONAL_GIS_ORDER);
    return copy;
}

void ge_crs_release(OGRSpatialReferenceH crs)
{
    if (crs)
        OSRRelease(crs);
}

bool ge_crs_is_lonlat(OGRSpatialReferenceH crs)
{
    return crs && OSRIsGeographic(crs);
}

double ge_crs_degree(OGRSpatialReferenceH crs)
{
    if (!ge_crs_is_lonlat(crs))
        return 0;
    const double degree = GE_RADIANS / OSRGetAngularUnits(crs, NULL);
    return fabs(degree - 1) < 1e-9 ? 1 : degree;
}

OGRSpatialReferenceH ge_crs_lonlat_of(OGRSpatialReferenceH crs)
{
    if (!OSRIsProjected(crs))
        return ge_crs_is_lonlat(crs) ? ge_crs_copy(crs) : NULL;
    OGRSpatialReferenceH lonlat = OSRCloneGeogCS(crs);
    if (lonlat)
        OSRSetAxisMappingStrategy(lonlat, OAMS_TRADITIONAL_GIS_ORDER);
    return lonlat;
}

bool ge_crs_same(OGRSpatialReferenceH a, OGRSpatialReferenceH b)
{
    static const char *const how[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                      "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", NULL};
    return a == b || (a && b && OSRIsSameEx(a, b, how));
}

bool ge_crs_agree(OGRSpatialReferenceH a, OGRSpatialReferenceH b, ge_box box, double tolerance)
{
    if (ge_crs_same(a, b))
        return true;
    const double x0[] = {box.xmin, box.xmax, box.xmin}, y0[] = {box.ymin, box.ymin, box.ymax};
    ge_trap trap;
    ge_trap_begin(&trap);
    OGRCoordinateTransformationH transformation = OCTNewCoordinateTransformation(a, b);
    bool agree = transformation != NULL;
    for (size_t i = 0; agree && i < GE_COUNT(x0); i++) {
        double x = x0[i], y = y0[i];
        agree = OCTTransform(transformation, 1, &x, &y, NULL) &&
                hypot(x - x0[i], y - y0[i]) <= tolerance;
    }
    if (transformation)
        OCTDestroyCoordinateTransformation(transformation);
    ge_trap_drop(&trap);
    return agree;
}

char *ge_crs_text(OGRSpatialReferenceH crs)
{
    const char *authority = OSRGetAuthorityName(crs, NULL), *code = OSRGetAuthorityCode(crs, NULL);
    if (authority && code) {
        char *name = CPLStrdup(CPLSPrintf("%s:%s", authority, code));
        ge_error ignored;
        OGRSpatialReferenceH named = ge_crs_parse(name, &ignored);
        const bool same = named && ge_crs_same(crs, named);
        ge_crs_release(named);
        if (same)
            return name;
        CPLFree(name);
    }
    static const char *const form[] = {"FORMAT=WKT2_2019", "MULTILINE=NO", NULL};
    char *wkt = NULL;
    OSRExportToWktEx(crs, &wkt, form);
    return wkt;
}

/* The largest scale factor over the bounds, from the spherical formulas. */
static double greatest_scale(ge_box bounds, int code)
{
    const int zone = code % 100;
    if (zone == POLAR) {
        const double furthest = code - zone == UTM_NORTH ? bounds.ymin : -bounds.ymax;
        return POLAR_SCALE * 2 / (1 + sin(furthest * GE_RADIANS));
    }
    const double offset = fabs(remainder(ge_box_centre(bounds).x - (6.0 * zone - 183), 360));
    const double across = GE_MIN(offset + (bounds.xmax - bounds.xmin) / 2, 90);
    const double lowest = GE_MAX(GE_MAX(bounds.ymin, -bounds.ymax), 0);
    const double b = cos(lowest * GE_RADIANS) * sin(across * GE_RADIANS);
    return UTM_SCALE / sqrt(1 - b * b);
}

int ge_crs_metric_code(ge_box bounds, int preferred)
{
    const ge_xy centre = ge_box_centre(bounds);
    const int half = centre.y >= 0 ? UTM_NORTH : UTM_SOUTH;
    const int zone = (int)floor((remainder(centre.x, 360) + 180) / 6) % 60 + 1;
    const bool polar = centre.y > 84 || centre.y < -80 || bounds.xmax - bounds.xmin > 180;
    const int candidates[] = {preferred, half + (polar ? POLAR : zone), half + POLAR};
    for (size_t i = 0; i < GE_COUNT(candidates); i++) {
        const int code = candidates[i], number = code % 100;
        const bool known = (code - number == UTM_NORTH || code - number == UTM_SOUTH) &&
                           number >= 1 && number <= POLAR;
        if (known && greatest_scale(bounds, code) <= GREATEST_SCALE)
            return code;
    }
    return 0;
}

bool ge_crs_metric_holds(OGRSpatialReferenceH crs, const ge_xy *points, size_t count)
{
    const bool utm = OSRGetUTMZone(crs, NULL) != 0;
    const ge_xy origin = {OSRGetProjParm(crs, SRS_PP_FALSE_EASTING, 0, NULL),
                          OSRGetProjParm(crs, SRS_PP_FALSE_NORTHING, 0, NULL)};
    for (size_t i = 0; i < count; i++) {
        const double x = (points[i].x - origin.x) / GE_EARTH_RADIUS;
        const double y = (points[i].y - origin.y) / GE_EARTH_RADIUS;
        if ((utm ? UTM_SCALE * cosh(x) : POLAR_SCALE * (1 + (x * x + y * y) / 4)) > GREATEST_SCALE)
            return false;
    }
    return true;
}
