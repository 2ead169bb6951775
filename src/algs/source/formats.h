/* What particular source formats need before they read as people expect. */
#ifndef GE_FORMATS_H
#define GE_FORMATS_H

#include "algs/source/source.h"

/* Opens source->name, and settles the name and open options under which it reopens. `lonlat`
 * tells that the geometry came from columns named like longitude and latitude. */
GDALDatasetH ge_format_open(ge_source *source, bool *lonlat, ge_error *err);

/* Whether its Arrow stream is both fast and right. */
bool ge_format_has_sound_arrow(GDALDatasetH dataset, OGRLayerH layer);

bool ge_format_has_own_fids(GDALDatasetH dataset, OGRLayerH layer);

/* Fills in layer->text_fields. */
void ge_format_find_text_fields(const ge_source *source, GDALDatasetH dataset, ge_layer *layer);

/* The layer's own CRS, or NULL; a damaged one is an error. */
GE_CHECKED bool ge_format_crs(const ge_source *source, OGRLayerH layer, OGRSpatialReferenceH *crs,
                              ge_error *err);

/* Whether a warning of GDAL's says that it has dropped a geometry or a part of one. */
bool ge_format_means_damage(const char *warning);

/* For a driver that parses ahead: the feature from `fid` on that it has just complained of. This
 * moves the layer's reading position. */
int64_t ge_format_find_culprit(OGRLayerH layer, int64_t fid);

/* Refuses a feature whose geometry lacks something because that could not be read. `warning` is
 * what GDAL said while reading it, or NULL. */
GE_CHECKED bool ge_format_check_geometry(const ge_habits *habits, const ge_layer *layer,
                                         OGRFeatureH feature, const char *warning, ge_error *err);

/* Whether it is Parquet or Arrow. */
bool ge_format_is_columnar(GDALDatasetH dataset);

/* Refuses a GeoParquet layer whose first geometry column is not its primary one. */
GE_CHECKED bool ge_format_check_primary(OGRLayerH layer, ge_error *err);

#endif
