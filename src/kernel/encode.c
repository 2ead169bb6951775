#include "kernel/encode.h"

#include "kernel/cover.h"

#include <string.h>

static int64_t pieces(int64_t length, int64_t piece)
{
    return (length + piece - 1) / piece;
}

/* Leaves in the workspace's mask the points inside the shape and, if asked, the cells it touches.
 */
static bool mark(ge_workspace *w, const ge_shape *shape, bool interior, bool cells, ge_error *err)
{
    ge_shape near;
    ge_mask_clear(&w->mask);
    if (!interior && !cells)
        return true;
    GE_TRY(ge_shape_near(shape, w->patch.box, &w->near, &near, err));
    if (interior)
        ge_mark_interior(&near, &w->patch, &w->parity, &w->mask);
    if (cells)
        ge_mark_cells(&near, &w->patch, &w->mask);
    return true;
}

/* The rows of a patch in the caller's buffer; rows without gaps count as one long row. */
typedef struct {
    char *data;
    ptrdiff_t stride;
    size_t length;
    int count;
} rows;

static rows join_rows(const ge_patch *patch, ge_type type, char *out, ptrdiff_t stride)
{
    const size_t columns = (size_t)patch->x.count;
    const int count = ge_patch_rows(patch);
    return stride == (ptrdiff_t)(columns * ge_type_size(type))
               ? (rows){out, 0, columns * (size_t)count, 1}
               : (rows){out, stride, columns, count};
}

/* Writes 1 where the mask is set, and the value of no shape elsewhere. */
static void write_mask(const ge_workspace *w, const ge_coding *coding, char *out, ptrdiff_t stride)
{
    const rows r = join_rows(&w->patch, coding->type, out, stride);
    for (int row = 0; row < r.count; row++)
        ge_values_blank(coding, r.data + row * r.stride, r.length);
    for (ge_span s = {0}; ge_mask_next(&w->mask, &s);)
        ge_values_fill(coding->type, out + s.row * stride + s.first * ge_type_size(coding->type),
                       (size_t)(s.end - s.first), 1);
}

static void apply_interior(ge_workspace *w, bool is_signed)
{
    for (ge_span s = {0}; ge_mask_next(&w->mask, &s);) {
        double *row = w->squared + (ptrdiff_t)s.row * w->patch.x.count;
        for (int i = s.first; i < s.end; i++)
            row[i] = is_signed ? 0 - row[i] : 0;
    }
}

static bool all_within(const double *squared, size_t count, double limit)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(squared[i]) <= limit * limit))
            return false;
    return true;
}

/* How far a missing part of a shape could still spoil a value. Past 16.2 scales MPP is under 1e-7,
 * which leaves it within its absolute accuracy. */
static double doubt_reach(const ge_coding *coding)
{
    const double reach = ge_coding_reach(coding);
    return coding->encoding == GE_MPP ? GE_MIN(reach, 16.2 * coding->scale) : reach;
}

static bool encode_distances(const ge_isa *isa, ge_workspace *w, const ge_sample *sample,
                             const ge_coding *coding, char *out, ptrdiff_t stride, ge_error *err)
{
    const bool is_signed = coding->encoding == GE_SIGNED_DISTANCE;
    const size_t count = (size_t)w->patch.x.count * (size_t)ge_patch_rows(&w->patch);
    ge_search search = {.shape = sample->shape,
                        .patch = &w->patch,
                        .skip = is_signed || ge_mask_is_clear(&w->mask) ? NULL : &w->mask,
                        .reach = ge_coding_reach(coding),
                        .memory = &w->search,
                        .squared = w->squared,
                        .err = err};
    /* The way from an outside point of the (convex) grid to any part of a polygon on the grid
     * crosses a ring on the grid. So clipping the segments is enough, and the cut never counts. */
    ge_box clip;
    ge_shape clipped;
    if (sample->clip) {
        clip = ge_grid_box(&sample->grid);
        GE_TRY(ge_shape_near(sample->shape, clip, &w->near, &clipped, err));
        search.shape = &clipped;
        search.clip = &clip;
    }
    const bool doubtful = !sample->clip && sample->shape->trusted < doubt_reach(coding);
    const ge_search_result result = isa->nearest(&search);
    GE_TRY(result != GE_SEARCH_FAILED);
    if (result == GE_SEARCH_NOTHING_IN_REACH) {
        if (!doubtful && ge_mask_is_clear(&w->mask)) {
            write_mask(w, coding, out, stride);
            return true;
        }
        ge_values_fill(GE_FLOAT64, w->squared, count, INFINITY);
    }
    apply_interior(w, is_signed);
    if (doubtful && !all_within(w->squared, count, sample->shape->trusted))
        return GE_FAIL(err, "its nearest point may lie where the grid's CRS has no coordinates; "
                            "choose a crs that covers it, or leave it out with where");
    memset(w->squared + count, 0, GE_MAX_LANES * sizeof(double));
    const rows r = join_rows(&w->patch, coding->type, out, stride);
    for (int row = 0; row < r.count; row++)
        isa->values(coding, w->squared + (size_t)row * r.length, r.length, r.data + row * r.stride);
    return true;
}

/* Computes the workspace's patch; `out` is where its first value goes. */
static bool encode_patch(const ge_isa *isa, ge_workspace *w, const ge_sample *sample,
                         const ge_coding *coding, char *out, ptrdiff_t stride, ge_error *err)
{
    GE_TRY(mark(w, sample->shape, !coding->outline, coding->encoding == GE_DIV, err));
    if (coding->encoding != GE_DIV)
        return encode_distances(isa, w, sample, coding, out, stride, err);
    write_mask(w, coding, out, stride);
    return true;
}

static bool encode_scattered(const ge_isa *isa, ge_workspace *w, const ge_sample *sample,
                             const ge_coding *coding, int64_t first, char *out, ge_error *err)
{
    double sorted[GE_PATCH_COLUMNS];
    GE_TRY(encode_patch(isa, w, sample, coding, (char *)sorted, 0, err));
    const uint32_t *position = sample->grid.points->position + first;
    const size_t size = ge_type_size(coding->type);
    for (int i = 0; i < w->patch.x.count; i++)
        memcpy(out + position[i] * size, (char *)sorted + i * size, size);
    return true;
}

/* Work items are sample x patch, so one huge shape spreads over all workers too. */
typedef struct {
    ge_crew *crew;
    const ge_request *request;
    int64_t patch_rows, across, per_sample;
} plan;

static bool same_place(const ge_axis *a, const ge_axis *b)
{
    return a->origin == b->origin && a->step == b->step && a->first == b->first;
}

static bool encode_items(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    const plan *p = data;
    const ge_request *request = p->request;
    ge_workspace *w = ge_crew_workspace(p->crew, worker, err);
    GE_TRY(w);
    ge_coding coding = request->coding;
    ge_grid laid_out = {0};
    size_t index = first / (size_t)p->per_sample;
    int64_t piece = (int64_t)(first % (size_t)p->per_sample), column = 0, row = 0;
    for (size_t item = first; item < end; item++) {
        ge_sample sample;
        request->sample(request->data, index, &sample);
        coding.scale = sample.scale;
        if (item == first || p->per_sample > 1 || !same_place(&sample.grid.x, &laid_out.x) ||
            !same_place(&sample.grid.y, &laid_out.y)) {
            column = piece % p->across * GE_PATCH_COLUMNS;
            row = piece / p->across * p->patch_rows;
            const ge_window window = {ge_range_part(&request->window.x, column, GE_PATCH_COLUMNS),
                                      ge_range_part(&request->window.y, row, p->patch_rows)};
            if (coding.encoding == GE_DIV)
                ge_patch_of_cells(&w->patch, &sample.grid, (ge_tiling){1, 1}, &window);
            else
                ge_patch_of_points(&w->patch, &sample.grid, &window);
            laid_out = sample.grid;
        }
        const ptrdiff_t stride = request->out.row_stride;
        char *out = (char *)request->out.data + (ptrdiff_t)index * request->out.sample_stride;
        const ge_isa *isa = p->crew->isa;
        if (!(sample.grid.points
                  ? encode_scattered(isa, w, &sample, &coding, column, out, err)
                  : encode_patch(isa, w, &sample, &coding,
                                 out + row * stride + column * ge_type_size(coding.type), stride,
                                 err))) {
            if (request->blame)
                request->blame(request->data, index, err);
            return false;
        }
        if (++piece == p->per_sample) {
            piece = 0;
            index++;
        }
    }
    return true;
}

/* A rough cost from a few of the samples. */
static double estimate_nanoseconds(const ge_request *request)
{
    const size_t step = request->count / 16 + 1;
    const double points = (double)request->window.x.count * (double)request->window.y.count;
    double total = 0;
    for (size_t i = 0; i < request->count; i += step) {
        ge_sample sample;
        request->sample(request->data, i, &sample);
        total += 50 + points * (request->coding.encoding == GE_DIV ? 0.1 : 1.5) +
                 5 * GE_MIN((double)sample.shape->n_vertices, 50 * points);
    }
    return total * (double)step;
}

bool ge_encode(ge_crew *crew, const ge_request *request, ge_error *err)
{
    const ge_window *window = &request->window;
    if (request->count == 0 || window->x.count == 0 || window->y.count == 0)
        return true;
    const double nanoseconds = estimate_nanoseconds(request);
    plan p = {crew, request, GE_PATCH_ROWS, pieces(window->x.count, GE_PATCH_COLUMNS), 0};
    for (;; p.patch_rows /= 2) {
        p.per_sample = p.across * pieces(window->y.count, p.patch_rows);
        const double items = (double)p.per_sample * (double)request->count;
        const bool idle_workers = crew->threads > 1 && items < 4.0 * crew->threads;
        if (!idle_workers || p.patch_rows <= 8 || nanoseconds / items < 100e3)
            break;
    }
    return ge_crew_run(crew, (size_t)p.per_sample * request->count, nanoseconds, encode_items, &p,
                       err);
}

ge_buffer ge_buffer_packed(void *data, ge_type type, const ge_window *window, bool north_up)
{
    const ptrdiff_t row = window->x.count * (ptrdiff_t)ge_type_size(type);
    const ptrdiff_t sample = row * window->y.count;
    return north_up ? (ge_buffer){(char *)data + sample - row, sample, -row}
                    : (ge_buffer){data, sample, row};
}

/* How many members of `range` are below the whole number `limit`. */
static int64_t members_below(const ge_range *range, double limit)
{
    if (!range->picks)
        return (int64_t)GE_MAX(0, GE_MIN(limit - (double)range->first, (double)range->count));
    int64_t low = 0;
    for (int64_t high = range->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if ((double)range->picks[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The part of `range` whose boxes may meet [low, high]; a spare box each side covers rounding. */
static ge_range boxes_near(const ge_axis *axis, ge_tiling tiling, const ge_range *range, double low,
                           double high)
{
    const double start = ge_axis_at(axis, 0), pitch = (double)tiling.pitch;
    const double first = floor(((low - start) / axis->step - (double)tiling.span) / pitch);
    const double end = floor((high - start) / axis->step / pitch) + 2;
    const int64_t from = members_below(range, first), to = members_below(range, end);
    return from < to ? ge_range_part(range, from, to - from) : (ge_range){0};
}

bool ge_touched(ge_workspace *workspace, const ge_shape *shape, bool outline, const ge_grid *grid,
                ge_tiling tiling, const ge_window *window, ge_touch_fn *report, void *data,
                ge_error *err)
{
    const ge_range x = boxes_near(&grid->x, tiling, &window->x, shape->box.xmin, shape->box.xmax);
    const ge_range y = boxes_near(&grid->y, tiling, &window->y, shape->box.ymin, shape->box.ymax);
    for (int64_t row = 0; row < y.count; row += GE_PATCH_ROWS)
        for (int64_t column = 0; column < x.count; column += GE_PATCH_COLUMNS) {
            const ge_window piece = {ge_range_part(&x, column, GE_PATCH_COLUMNS),
                                     ge_range_part(&y, row, GE_PATCH_ROWS)};
            ge_patch_of_cells(&workspace->patch, grid, tiling, &piece);
            GE_TRY(mark(workspace, shape, !outline, true, err));
            for (ge_span s = {0}; ge_mask_next(&workspace->mask, &s);)
                GE_TRY(report(data, piece.y.first + s.row, piece.x.first + s.first,
                              piece.x.first + s.end, err));
        }
    return true;
}
