/* The one call behind every view: a window of some samples, into the caller's buffer. */
#ifndef GE_ENCODE_H
#define GE_ENCODE_H

#include "kernel/crew.h"

/* One shape on one grid. */
typedef struct {
    const ge_shape *shape;
    ge_grid grid;
    double scale;
    bool clip; /* only the part of the shape on the grid counts */
} ge_sample;

/* Where values go. Columns are adjacent and strides are in bytes; for north-up output, point at
 * the last row and give a negative row stride. */
typedef struct {
    void *data;
    ptrdiff_t sample_stride, row_stride;
} ge_buffer;

typedef struct {
    ge_coding coding; /* each sample brings its own scale */
    size_t count;
    /* Both are called from any thread. `blame` names sample i in front of an error; may be NULL. */
    void (*sample)(const void *data, size_t i, ge_sample *out);
    void (*blame)(const void *data, size_t i, ge_error *err);
    const void *data;
    ge_window window; /* must be the whole grid if that has scattered points */
    ge_buffer out;
} ge_request;

GE_CHECKED bool ge_encode(ge_crew *crew, const ge_request *request, ge_error *err);

/* A buffer without gaps for a window; rows run from the south unless `north_up`. */
ge_buffer ge_buffer_packed(void *data, ge_type type, const ge_window *window, bool north_up);

/* Is told of the boxes [first, end) of one row, in rising order within each patch. */
typedef bool ge_touch_fn(void *data, int64_t row, int64_t first, int64_t end, ge_error *err);

/* Reports the boxes of a tiling of `grid`, within `window`, that a shape touches. Pick i of a
 * range is reported as number `first` + i. */
GE_CHECKED bool ge_touched(ge_workspace *workspace, const ge_shape *shape, bool outline,
                           const ge_grid *grid, ge_tiling tiling, const ge_window *window,
                           ge_touch_fn *report, void *data, ge_error *err);

#endif
