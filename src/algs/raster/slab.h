/* Reads north-up windows of samples into a buffer of any GDAL type and spacing. */
#ifndef GE_SLAB_H
#define GE_SLAB_H

#include "algs/scene/scene.h"

/* Item i is number floor(start + i * step), and lies i * stride bytes into the buffer. */
typedef struct {
    double start, step;
    int64_t count;
    ptrdiff_t stride;
} ge_slice;

static inline int64_t ge_slice_at(const ge_slice *slice, int64_t i)
{
    return (int64_t)floor(slice->start + (double)i * slice->step);
}

/* The slice's items in rising order; with `flip`, as rows of that grid from the south. */
GE_CHECKED bool ge_slice_range(const ge_slice *slice, const ge_grid *flip, ge_arena *arena,
                               ge_range *range, ge_error *err);

typedef struct {
    ge_selection samples;
    ptrdiff_t sample_stride;
    ge_slice y, x; /* rows count from the north */
    void *data;
    GDALDataType type;
} ge_slab;

GE_CHECKED bool ge_slab_read(const ge_scene *scene, ge_crew *crew, const ge_slab *slab,
                             ge_error *err);

GDALDataType ge_gdal_type(ge_type type);

/* Copies `count` values between two spacings, in bytes, converting their type. */
void ge_copy_values(const void *from, ge_type type, ptrdiff_t from_stride, void *to,
                    GDALDataType to_type, ptrdiff_t to_stride, size_t count);

#endif
