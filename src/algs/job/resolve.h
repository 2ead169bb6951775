/* Works out a job's recipe and projections from its options and its source. */
#ifndef GE_RESOLVE_H
#define GE_RESOLVE_H

#include "algs/job/job.h"

GE_CHECKED bool ge_resolve(ge_job *job, ge_error *err);

/* Takes the extent and cells from the `like` raster, and gives its CRS, which may be NULL. */
GE_CHECKED bool ge_resolve_like(ge_job *job, OGRSpatialReferenceH *crs, ge_error *err);

/* Takes the reference points from the `points` file or list; the recipe's CRS must be known. */
GE_CHECKED bool ge_resolve_points(ge_job *job, ge_error *err);

#endif
