/* Parses and reprojects the features of a batch on the workers. */
#ifndef GE_PLACER_H
#define GE_PLACER_H

#include "algs/crs/projector.h"
#include "algs/job/job.h"

/* What became of a layer's features, for its warnings. */
typedef struct {
    size_t features, empty, unclassed, cut, near;
} ge_tally;

/* One worker's state. */
typedef struct {
    const ge_batch *batch;
    const ge_projection *projection;
    size_t index; /* the feature at hand */
    ge_draft raw;
    ge_projector projector;
    ge_arena arena;
    ge_tally tally;
    ge_box source_bounds, bounds;
    ge_lonlat_bounds lonlat;
} ge_hand;

/* Set `job`, and leave the rest zero. */
typedef struct {
    ge_job *job;
    ge_crew crew;
    GE_VEC(ge_hand *) hands; /* one for each worker that has run; may hold NULL */
} ge_placer;

void ge_placer_free(ge_placer *placer);

/* For running other tasks on the placer's crew: prepare first, then take a hand inside the task. */
GE_CHECKED bool ge_placer_prepare(ge_placer *placer, ge_error *err);
ge_hand *ge_placer_hand(ge_placer *placer, int worker, ge_error *err);

typedef bool ge_feature_fn(void *data, ge_hand *hand, ge_error *err);

/* Calls `visit` for features [first, first + count), and names the feature in any error. */
GE_CHECKED bool ge_placer_each(ge_placer *placer, const ge_layer *layer,
                               const ge_projection *projection, const ge_batch *batch, size_t first,
                               size_t count, ge_feature_fn *visit, void *data, ge_error *err);

/* The feature at hand in source coordinates, with arcs only roughly followed. */
GE_CHECKED bool ge_hand_read(ge_hand *hand, ge_shape *shape, ge_error *err);

/* Takes what ge_hand_read gave into the grid's CRS. Both views last until the next feature. */
GE_CHECKED bool ge_hand_project(ge_hand *hand, ge_shape *shape, ge_draft **draft, ge_error *err);

/* Gives a layer's warnings, once for each job, from the tallies since the last call. */
void ge_placer_report(ge_placer *placer, int layer);

#endif
