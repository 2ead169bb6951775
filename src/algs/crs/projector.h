/* Takes one shape through a projection. */
#ifndef GE_PROJECTOR_H
#define GE_PROJECTOR_H

#include "algs/crs/projection.h"

/* Whether a shape with this source box is surely further than `reach` from the grid. */
bool ge_projection_out_of_reach(const ge_projection *projection, ge_box box, double reach);

/* Whether shapes in this source box may come out in more parts than they had. */
bool ge_projection_splits(const ge_projection *projection, ge_box box);

/* One worker's state; all zeros to start with. */
typedef struct ge_projector {
    int threads; /* may be set, to share a large shape */
    const ge_projection *of;
    OGRCoordinateTransformationH forward, inverse;
    ge_densify_memory memory;
    ge_draft unwrapped, cut, image;
    struct ge_projector *legs; /* NULL, or two: to longitude and latitude, and on from there */
    char own_crs[512];         /* of the last shape, if it got its own projection */
} ge_projector;

void ge_projector_free(ge_projector *projector);

/* `shape` comes in as the view of `raw`, and leaves as that of `draft`, which is `raw` itself or
 * lies in the projector. Call it under a ge_trap. */
GE_CHECKED bool ge_project(ge_projector *projector, const ge_projection *projection, ge_draft *raw,
                           ge_draft **draft, ge_shape *shape, ge_error *err);

#endif
