/* Reads a sample's values back from the fields of a row, in any form that the vector view takes. */
#ifndef GE_VALUE_FIELDS_H
#define GE_VALUE_FIELDS_H

#include "algs/job/job.h"

typedef struct {
    enum { GE_FORM_ARRAY, GE_FORM_SPARSE, GE_FORM_COLUMNS } form;
    /* The array; or the index and then, but for DIV, the value; or each column in flat order. */
    GE_VEC(int) fields;
    size_t length;     /* of a sample */
    GDALDataType held; /* GDT_Unknown for text */
} ge_value_fields;

bool ge_value_fields_exist(const ge_job *job, OGRFeatureDefnH defn);

/* `out` starts as zeros, and must be freed whether or not this succeeds. */
GE_CHECKED bool ge_value_fields_find(const ge_job *job, OGRFeatureDefnH defn, ge_value_fields *out,
                                     ge_error *err);
void ge_value_fields_free(ge_value_fields *fields);

/* Fills `length` values. Different threads may read different rows. */
GE_CHECKED bool ge_value_fields_read(const ge_value_fields *fields, OGRFeatureH row, double *values,
                                     ge_error *err);

/* A number, held as one or as text; NaN if the field is null or empty. */
GE_CHECKED bool ge_field_number(OGRFeatureH row, int field, double *value, ge_error *err);

#endif
