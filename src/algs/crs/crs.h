/* Coordinate reference systems: reading, naming, and choosing a metric one for lon/lat data. */
#ifndef GE_CRS_H
#define GE_CRS_H

#include "kernel/lonlat.h"

#include <ogr_srs_api.h>

/* Every CRS here has x east and y north, whatever its authority says; release with ge_crs_release.
 */
OGRSpatialReferenceH ge_crs_parse(const char *text, ge_error *err);
OGRSpatialReferenceH ge_crs_copy(OGRSpatialReferenceH crs);
void ge_crs_release(OGRSpatialReferenceH crs);

bool ge_crs_is_lonlat(OGRSpatialReferenceH crs);
/* The size of a degree in the CRS's unit, or 0 if it is not in longitude and latitude. */
double ge_crs_degree(OGRSpatialReferenceH crs);
/* The longitude/latitude CRS that it is based on, or NULL. */
OGRSpatialReferenceH ge_crs_lonlat_of(OGRSpatialReferenceH crs);
/* Whether coordinates in the two mean the same. */
bool ge_crs_same(OGRSpatialReferenceH a, OGRSpatialReferenceH b);
/* The same for coordinates in a box, within a tolerance, however the two are spelled. */
bool ge_crs_agree(OGRSpatialReferenceH a, OGRSpatialReferenceH b, ge_box box, double tolerance);

/* Its authority code if that says all, else WKT; free it with CPLFree. */
char *ge_crs_text(OGRSpatialReferenceH crs);

/* The EPSG code of the UTM zone or polar projection that keeps distances within 1% over `bounds`,
 * which is in degrees; `preferred` if that does; 0 if none does. */
int ge_crs_metric_code(ge_box bounds, int preferred);
/* Whether such a CRS still keeps distances within 1% at these points of its own. */
bool ge_crs_metric_holds(OGRSpatialReferenceH crs, const ge_xy *points, size_t count);

#endif
