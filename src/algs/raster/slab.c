#include "algs/raster/slab.h"

#include <stdlib.h>
#include <string.h>

enum { STAGING_BYTES = 8 << 20 };

GDALDataType ge_gdal_type(ge_type type)
{
    return type == GE_UINT8 ? GDT_Byte : type == GE_FLOAT32 ? GDT_Float32 : GDT_Float64;
}

static inline void move_each(const char *from, ptrdiff_t from_stride, char *to, ptrdiff_t to_stride,
                             size_t count, size_t size)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

void ge_copy_values(const void *from, ge_type type, ptrdiff_t from_stride, void *to,
                    GDALDataType to_type, ptrdiff_t to_stride, size_t count)
{
    /* GDAL calls memcpy for each value when the types agree but the spacings do not. */
    if (to_type == GDT_Float32 && type == GE_FLOAT32)
        move_each(from, from_stride, to, to_stride, count, sizeof(float));
    else if (labs(from_stride) <= INT32_MAX && labs(to_stride) <= INT32_MAX)
        GDALCopyWords64(from, ge_gdal_type(type), (int)from_stride, to, to_type, (int)to_stride,
                        (GPtrDiff_t)count);
    else
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
            ge_copy_values((const char *)from + i * from_stride, type, 0,
                           (char *)to + i * to_stride, to_type, 0, 1);
}

/* A slice as the kernel wants it: rising grid indices, and the buffer walked to match. */
typedef struct {
    ge_range range;
    ptrdiff_t offset, stride;
} walk;

static bool is_reversed(const ge_slice *slice, const ge_grid *flip)
{
    return (slice->step < 0) != (flip != NULL);
}

bool ge_slice_range(const ge_slice *slice, const ge_grid *flip, ge_arena *arena, ge_range *range,
                    ge_error *err)
{
    const bool reversed = is_reversed(slice, flip);
    const int64_t last = slice->count - 1;
    const bool plain = fabs(slice->step) == 1 || slice->count == 1;
    const int64_t listed = plain ? 1 : slice->count;
    int64_t *picks = ge_arena_alloc(arena, (size_t)listed * sizeof *picks, err);
    GE_TRY(picks);
    for (int64_t i = 0; i < listed; i++) {
        const int64_t at = ge_slice_at(slice, reversed ? last - i : i);
        picks[i] = flip ? ge_grid_flip(flip, at) : at;
    }
    *range = (ge_range){picks[0], slice->count, plain ? NULL : picks};
    return true;
}

static bool arrange(const ge_slice *slice, const ge_grid *flip, ge_arena *arena, walk *w,
                    ge_error *err)
{
    const bool reversed = is_reversed(slice, flip);
    w->offset = reversed ? (slice->count - 1) * slice->stride : 0;
    w->stride = reversed ? -slice->stride : slice->stride;
    return ge_slice_range(slice, flip, arena, &w->range, err);
}

/* For a buffer that the kernel cannot fill itself: encodes some rows at a time, then copies them.
 */
static bool read_staged(const ge_scene *scene, ge_crew *crew, const ge_slab *slab, walk x, walk y,
                        ge_arena *arena, ge_error *err)
{
    const ge_recipe *r = &scene->job->recipe;
    const ge_type type = r->coding.type;
    const ptrdiff_t size = (ptrdiff_t)ge_type_size(type);
    ge_window window = {r->grid.points ? ge_grid_whole(&r->grid).x : x.range, y.range};
    const int64_t row_bytes = window.x.count * size;
    const int64_t rows = GE_MIN(GE_MAX(STAGING_BYTES / row_bytes, 1), y.range.count);
    const size_t samples =
        GE_MIN((size_t)GE_MAX(STAGING_BYTES / (rows * row_bytes), 1), slab->samples.count);
    char *staging = ge_arena_alloc(arena, samples * (size_t)(rows * row_bytes), err);
    GE_TRY(staging);
    /* Scattered points are always encoded whole, and the wanted ones taken from those. */
    const int64_t skip = r->grid.points ? x.range.first : 0;
    const int64_t step = r->grid.points ? (int64_t)fabs(slab->x.step) : 1;
    for (size_t s = 0; s < slab->samples.count; s += samples)
        for (int64_t row = 0; row < y.range.count; row += rows) {
            const ge_selection some = ge_selection_part(slab->samples, s, samples);
            window.y = ge_range_part(&y.range, row, rows);
            GE_TRY(ge_scene_encode(scene, crew, some, &window,
                                   ge_buffer_packed(staging, type, &window, false), err));
            for (int64_t i = 0; i < (int64_t)some.count * window.y.count; i++) {
                char *to = (char *)slab->data +
                           ((int64_t)s + i / window.y.count) * slab->sample_stride + y.offset +
                           (row + i % window.y.count) * y.stride + x.offset;
                ge_copy_values(staging + i * row_bytes + skip * size, type, step * size, to,
                               slab->type, x.stride, (size_t)x.range.count);
            }
        }
    return true;
}

static bool read_slab(const ge_scene *scene, ge_crew *crew, const ge_slab *slab, ge_arena *arena,
                      ge_error *err)
{
    const ge_recipe *r = &scene->job->recipe;
    const ge_grid grid = ge_recipe_sample_grid(r);
    walk x, y;
    GE_TRY(arrange(&slab->x, NULL, arena, &x, err) && arrange(&slab->y, &grid, arena, &y, err));
    const size_t size = ge_type_size(r->coding.type);
    const bool aligned =
        ((uintptr_t)slab->data | (uintptr_t)y.stride | (uintptr_t)slab->sample_stride) % size == 0;
    if (grid.points || slab->type != ge_gdal_type(r->coding.type) || x.stride != (ptrdiff_t)size ||
        !aligned)
        return read_staged(scene, crew, slab, x, y, arena, err);
    const ge_buffer out = {(char *)slab->data + y.offset + x.offset, slab->sample_stride, y.stride};
    return ge_scene_encode(scene, crew, slab->samples, &(ge_window){x.range, y.range}, out, err);
}

bool ge_slab_read(const ge_scene *scene, ge_crew *crew, const ge_slab *slab, ge_error *err)
{
    ge_arena arena = {0};
    const bool ok = read_slab(scene, crew, slab, &arena, err);
    ge_arena_free(&arena);
    return ok;
}
