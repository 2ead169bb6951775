/* A caller's shapes and labels, as a batch. */
#include "algs/api/api.h"
#include "algs/report.h"

#include <cpl_string.h>
#include <errno.h>
#include <inttypes.h>

static bool add_points(const ge_xy *xy, size_t count, ge_draft *draft, ge_error *err)
{
    /* Two NaNs are an empty point, as they are in WKB. */
    for (size_t v = 0; v < count; v++)
        if (!isnan(xy[v].x) || !isnan(xy[v].y))
            GE_TRY(ge_draft_add_xy(draft, xy[v], err) && ge_draft_end_path(draft, GE_POINT, err));
    return true;
}

static bool add_path(const geoenc_shapes *s, int64_t p, ge_draft *draft, ge_error *err)
{
    const int64_t first = s->first_vertex[p], end = s->first_vertex[p + 1];
    const uint8_t kind = s->path_kind[p];
    if (first < 0 || end < first)
        return GE_FAIL(err, "first_vertex is negative or falls");
    if (kind > GEOENC_HOLE)
        return GE_FAIL(err, "%d is no path_kind", kind);
    if (kind == GEOENC_SHELL)
        ge_draft_new_polygon(draft);
    const size_t count = (size_t)(end - first);
    if (count == 0)
        return true;
    const ge_xy *xy = (const ge_xy *)s->xy + first;
    if (kind == GEOENC_POINT)
        return add_points(xy, count, draft, err);
    GE_TRY(ge_draft_reserve(draft, count, err));
    memcpy(draft->xy.at + draft->xy.n, xy, count * sizeof *xy);
    draft->xy.n += count;
    return ge_draft_end_path(draft, kind == GEOENC_LINE ? GE_LINE : GE_RING, err);
}

static bool load_shape(const ge_batch *batch, size_t i, double arc_tolerance, ge_draft *draft,
                       ge_error *err)
{
    const geoenc_shapes *s = batch->shapes;
    if (s->wkb && s->wkb[i])
        return ge_wkb_read((ge_bytes){s->wkb[i], s->wkb_size[i]}, arc_tolerance, draft, err);
    ge_draft_clear(draft);
    if (!s->first_path)
        return true;
    const int64_t first = s->first_path[i], end = s->first_path[i + 1];
    if (first < 0 || end < first || end > s->first_path[s->count])
        return GE_FAIL(err, "first_path is negative or falls");
    for (int64_t p = first; p < end; p++) {
        if (s->path_kind[p] == GEOENC_HOLE && (p == first || s->path_kind[p - 1] < GEOENC_SHELL))
            return GE_FAIL(err, "a hole follows no shell");
        GE_TRY(add_path(s, p, draft, err));
    }
    return true;
}

void ge_batch_view(ge_batch *batch, const geoenc_shapes *s)
{
    *batch = (ge_batch){.count = s->count, .load = load_shape, .shapes = s};
    if (s->first_path && s->count > 0 && s->first_path[s->count] > 0)
        batch->bytes = (size_t)s->first_vertex[s->first_path[s->count]] * sizeof(ge_xy);
    for (size_t i = 0; s->wkb && i < s->count; i++)
        batch->bytes += s->wkb[i] ? s->wkb_size[i] : 0;
}

static bool parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}

/* Spells a number as the label of a file's feature is spelled, so that 1.0 and 1 are one class. */
static bool respell(const char *label, OGRFieldType type, ge_number *out, ge_error *err)
{
    int64_t integer = 0;
    double real = 0;
    if (type == OFTInteger64 && parse_integer(label, &integer))
        snprintf(out->text, sizeof out->text, "%" PRId64, integer);
    else if (CPLGetValueType(label) == CPL_VALUE_INTEGER && !parse_integer(label, &integer))
        return GE_FAIL(err, "the label %.100s does not fit in a signed 64-bit integer", label);
    else if (ge_number_parse(label, &real))
        *out = ge_number_text(real + 0.0);
    else
        return GE_FAIL(err, "the label '%.100s' is not a finite number", label);
    return true;
}

static bool take_numeric_labels(ge_batch *batch, const char *const *given, ge_error *err)
{
    int64_t ignored = 0;
    batch->label_type = OFTInteger64;
    for (size_t i = 0; i < batch->count; i++)
        if (given[i] && !parse_integer(given[i], &ignored))
            batch->label_type = OFTReal;
    const char **labels =
        (const char **)ge_arena_alloc(&batch->arena, batch->count * sizeof *labels, err);
    GE_TRY(labels);
    for (size_t i = 0; i < batch->count; i++) {
        ge_number number;
        labels[i] = NULL;
        if (!given[i])
            continue;
        GE_TRY(respell(given[i], batch->label_type, &number, err));
        labels[i] = ge_arena_copy(&batch->arena, number.text, strlen(number.text) + 1, err);
        GE_TRY(labels[i]);
    }
    batch->labels = labels;
    return true;
}

ge_batch *ge_batch_of_shapes(const geoenc_shapes *s, ge_error *err)
{
    ge_batch *batch = ge_alloc(1, sizeof *batch, err);
    if (!batch)
        return NULL;
    ge_batch_view(batch, s);
    batch->labels = s->labels;
    batch->label_type = OFTString;
    if (!s->labels || !s->numeric_labels || take_numeric_labels(batch, s->labels, err))
        return batch;
    ge_batch_free(batch);
    return NULL;
}
