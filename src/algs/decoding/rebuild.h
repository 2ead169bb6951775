/* Decodes samples on the workers, each on its own grid, into WKB in the output's CRS. */
#ifndef GE_REBUILD_H
#define GE_REBUILD_H

#include "algs/job/job.h"

/* Where a sample's grid lies; a fixed frame does not look. The encoding of no shape has NaN. */
typedef struct {
    ge_xy corner;      /* south-west */
    double resolution; /* of a fitted grid */
    const char *crs;   /* if each feature has its own */
} ge_place;

/* For a sample whose place is not known. */
static inline ge_place ge_place_at_origin(void)
{
    const ge_place place = {{0, 0}, 1, NULL};
    return place;
}

typedef struct {
    ge_bytes wkb; /* lasts until the rebuilder next runs */
    double residual;
} ge_rebuilt;

typedef struct {
    size_t count;
    /* Both are called from any thread. `values` is a flat vector, and `place` is at the origin. */
    bool (*load)(const void *data, size_t i, double *values, ge_place *place, ge_error *err);
    void (*blame)(const void *data, size_t i, ge_error *err);
    const void *data;
} ge_samples;

/* Set `job`, and leave the rest zero. */
typedef struct {
    const ge_job *job;
    ge_crew crew;
    struct ge_builder *builders; /* one for each thread */
    GE_VEC(ge_rebuilt) results;
} ge_rebuilder;

/* Replaces rebuilder->results. */
GE_CHECKED bool ge_rebuild(ge_rebuilder *rebuilder, const ge_samples *samples, ge_error *err);
void ge_rebuilder_free(ge_rebuilder *rebuilder);

#endif
