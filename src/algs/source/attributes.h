/* A source's attributes as the views show them. GDAL gives a categorical column of Parquet or Arrow
 * as codes that mean nothing outside that file, so the views give its texts. */
#ifndef GE_ATTRIBUTES_H
#define GE_ATTRIBUTES_H

#include "algs/source/source.h"

/* Fills in layer->categories. */
GE_CHECKED bool ge_attributes_describe(ge_layer *layer, GDALDatasetH dataset, ge_error *err);
void ge_attributes_free(ge_layer *layer);

OGRFieldType ge_attribute_type(const ge_layer *layer, int field);

/* Refuses a field that GDAL would misread. */
GE_CHECKED bool ge_attribute_check(const ge_layer *layer, int field, ge_error *err);

/* Of a field that is set and not null. */
const char *ge_attribute_text(const ge_layer *layer, OGRFeatureH feature, int field);

/* Adds a copy of the field to `defn`; NULL if it is refused. */
OGRFieldDefnH ge_attribute_declare(const ge_layer *layer, int field, OGRFeatureDefnH defn,
                                   ge_error *err);
void ge_attribute_copy(const ge_layer *layer, OGRFeatureH feature, int field, OGRFeatureH row,
                       int to_field);

#endif
