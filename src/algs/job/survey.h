/* Passes over the source for the defaults that depend on it. Memory does not grow with its size. */
#ifndef GE_SURVEY_H
#define GE_SURVEY_H

#include "algs/job/job.h"

/* The bounds, in degrees, of all layers that have a place on earth. */
GE_CHECKED bool ge_survey_lonlat(ge_job *job, ge_box *bounds, ge_error *err);

/* The exact bounds of all layers in the grid's CRS. */
GE_CHECKED bool ge_survey_bounds(ge_job *job, ge_box *bounds, ge_error *err);

/* Whether the bounds in a layer's header say that the map's edge may cut its shapes in two. */
GE_CHECKED bool ge_survey_splits(ge_job *job, int layer, bool *splits, ge_error *err);

/* How much of a layer is worth keeping between passes. */
size_t ge_survey_cache_bytes(const ge_job *job);

#endif
