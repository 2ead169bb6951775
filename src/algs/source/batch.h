/* Some features of one layer, as read, before any geometry work. */
#ifndef GE_BATCH_H
#define GE_BATCH_H

#include "kernel/wkb.h"

#include <ogr_api.h>
#include <ogr_recordbatch.h>

typedef struct ge_batch {
    size_t count;
    /* Replaces the draft with shape i; called from any thread. */
    bool (*load)(const struct ge_batch *batch, size_t i, double arc_tolerance, ge_draft *draft,
                 ge_error *err);
    const void *shapes;        /* what `load` reads */
    const int64_t *fids;       /* NULL numbers them from 0 */
    const char *const *labels; /* with `by`: each feature's class, or NULL for none */
    OGRFieldType label_type;   /* of shapes in memory; a file's layer has its own */
    OGRFeatureH *features;     /* if asked for; whoever takes one sets it to NULL */
    struct ArrowArray arrow;   /* if read that way */
    size_t bytes;              /* roughly what it holds */
    ge_arena arena;
} ge_batch;

static inline int64_t ge_batch_fid(const ge_batch *batch, size_t i)
{
    return batch->fids ? batch->fids[i] : (int64_t)i;
}

void ge_batch_free(ge_batch *batch);

/* Push the FIDs, complete the set, and then ask. All zeros is empty; free `fids.at`. */
typedef struct {
    GE_VEC(uint64_t) fids;
    bool complete;
} ge_fid_set;

void ge_fid_set_complete(ge_fid_set *set);
bool ge_fid_set_has(const ge_fid_set *set, int64_t fid);

/* A feature's geometry with its arcs intact. OGR_F_GetGeometryRef replaces them with coarse chords
 * once a library in the process, such as pyogrio, has switched curves off. */
OGRGeometryH ge_geometry_of(OGRFeatureH feature);

/* Item i, its offset included, of an array of binary or text; no data if it is null or empty. */
ge_bytes ge_arrow_bytes(const struct ArrowArray *array, bool large, int64_t i);

#endif
