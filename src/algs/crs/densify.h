/* Transforming a shape's vertices, and adding those that keep its edges true. */
#ifndef GE_DENSIFY_H
#define GE_DENSIFY_H

#include "kernel/lonlat.h"

#include <ogr_srs_api.h>

/* What to do where an image jumps, or a point has none. */
typedef enum {
    GE_GAPS_BREAK,  /* give up */
    GE_GAPS_BRIDGE, /* draw an edge across a jump */
    GE_GAPS_SKIP,   /* append what has an image to the result, as GE_EDGE lines */
} ge_gaps;

/* A transformation serves one thread at a time, so each worker has a copy. */
typedef struct {
    OGRCoordinateTransformationH forward; /* NULL changes nothing but the wrapping */
    OGRCoordinateTransformationH inverse; /* if set, an image counts only if it leads back */
    int threads;                          /* how many may share one large shape; 0 is 1 */
    ge_gaps gaps;
    double source_degree;            /* a degree in source units, or 0 if they are no angles */
    double source_radian;            /* the source length that is one radian of the earth */
    double target_metre;             /* about a metre in target units */
    double wrap_centre, wrap_period; /* a target longitude is brought near this, if not 0 */
    double south, north;             /* a source y beyond these is moved onto them */
    double limit;                    /* an image with a larger coordinate counts as none */
} ge_transform;

/* How far a transformed edge may stray: 1/1000 of `cell`, or if that is 0, of the shape's own size
 * divided by `cells`. */
typedef struct {
    double cell, cells;
} ge_precision;

/* For learning how a projection behaves. */
#define GE_ROUGH ((ge_precision){0, 4})

double ge_precision_tolerance(ge_precision precision, ge_box shape);

typedef struct {
    GE_VEC(double) x, y;
    GE_VEC(int) ok;
} ge_densify_memory;

void ge_densify_memory_free(ge_densify_memory *memory);

typedef enum {
    GE_DENSIFY_FAILED,
    GE_DENSIFY_DONE,
    GE_DENSIFY_BROKEN /* a vertex has no image, or an edge's image jumps */
} ge_densify_result;

/* GDAL raises an error for each point without an image, so call these under a ge_trap. */
ge_densify_result ge_densify(const ge_transform *transform, ge_precision precision,
                             const ge_draft *from, ge_densify_memory *memory, ge_draft *to,
                             ge_error *err);

/* Replaces a source point by its image, if it has one. */
bool ge_transform_forward(const ge_transform *transform, ge_xy *point);
/* Finds the source point whose image this is; false off the map. It needs the inverse. */
bool ge_transform_back(const ge_transform *transform, ge_xy image, ge_xy *point);

#endif
