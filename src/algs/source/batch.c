#include "algs/source/batch.h"

#include <stdlib.h>

void ge_batch_free(ge_batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; batch->features && i < batch->count; i++)
        OGR_F_Destroy(batch->features[i]);
    if (batch->arrow.release)
        batch->arrow.release(&batch->arrow);
    ge_arena_free(&batch->arena);
    free(batch);
}

void ge_fid_set_complete(ge_fid_set *set)
{
    ge_sort_keys(set->fids.at, set->fids.n);
    set->complete = true;
}

static int compare_fids(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool ge_fid_set_has(const ge_fid_set *set, int64_t fid)
{
    const uint64_t key = (uint64_t)fid;
    return set->fids.n > 0 && bsearch(&key, set->fids.at, set->fids.n, sizeof key, compare_fids);
}

OGRGeometryH ge_geometry_of(OGRFeatureH feature)
{
    OGRGeometryH geometry = OGR_F_StealGeometry(feature);
    return geometry && OGR_F_SetGeometryDirectly(feature, geometry) == OGRERR_NONE ? geometry
                                                                                   : NULL;
}

static bool is_null(const struct ArrowArray *array, int64_t i)
{
    const uint8_t *valid = array->buffers[0];
    return array->null_count != 0 && valid && !(valid[i / 8] >> i % 8 & 1);
}

ge_bytes ge_arrow_bytes(const struct ArrowArray *array, bool large, int64_t i)
{
    if (is_null(array, i))
        return (ge_bytes){NULL, 0};
    const int64_t *wide = array->buffers[1];
    const int32_t *narrow = array->buffers[1];
    const int64_t start = large ? wide[i] : narrow[i], end = large ? wide[i + 1] : narrow[i + 1];
    return (ge_bytes){start < end ? (const uint8_t *)array->buffers[2] + start : NULL,
                      (size_t)(end - start)};
}
