/* A job with decode=yes: its source holds encodings, and its recipe says how they were made. */
#ifndef GE_DECODING_H
#define GE_DECODING_H

#include "algs/decoding/cube.h"
#include "algs/decoding/value_fields.h"

typedef struct {
    ge_cube *cube; /* if the source is an array or a raster, which is then read as rows */
    ge_value_fields values;
    int side_field[GE_SIDE_COUNT]; /* -1 where there is none */
    bool placed;                   /* it is known where each sample's grid lies */
} ge_encoded_layer;

typedef struct ge_decoding {
    ge_encoded_layer *layers;
    OGRSpatialReferenceH crs; /* of the decoded shapes; may be NULL */
    bool own_item;            /* the recipe is the one stored with these very values */
    bool has_extent;
} ge_decoding;

/* Opens the source and resolves the recipe. A source named "" is values in the caller's memory. */
GE_CHECKED bool ge_decoding_open(ge_job *job, ge_error *err);
void ge_decoding_close(ge_job *job);

/* Completes the recipe from the values themselves: how they are held (GDT_Unknown for text),
 * whether each names a CRS, and the CRS that they are stored with, which may be NULL. */
GE_CHECKED bool ge_decoding_adapt(ge_job *job, GDALDataType held, bool names_crs,
                                  OGRSpatialReferenceH stored_crs, ge_error *err);

/* Says whether samples with these sides have a known place, and warns if not. Half a place is an
 * error. */
GE_CHECKED bool ge_decoding_check_sides(const ge_job *job, const bool has[GE_SIDE_COUNT],
                                        bool *placed, ge_error *err);

#endif
