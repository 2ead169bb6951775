#include "algs/source/scan.h"
#include "algs/vector/maker.h"

#include <stdlib.h>
#include <string.h>

struct ge_cursor {
    const ge_maker *maker;
    ge_value_use use;
    ge_reader *reader;
    size_t position, size; /* of the next step */
    bool ended, failed;
    ge_error failure;

    ge_row_step step;
    size_t next_row;
    bool computed;
    GE_VEC(char) aside;

    bool searched;
    ge_fid_set meeting_where;
};

ge_cursor *ge_cursor_open(const ge_table *table, ge_filter filter, ge_value_use use, ge_error *err)
{
    ge_cursor *c = ge_alloc(1, sizeof *c, err);
    if (!c)
        return NULL;
    filter.needs_computed |= filter.has_box && table->computes_geometry;
    c->maker = table->maker;
    c->use = use;
    c->step.table = table;
    c->step.filter = filter;
    if (c->maker->open(&c->step, err)) {
        c->size = c->step.first_size;
        return c;
    }
    ge_cursor_close(c);
    return NULL;
}

static void drop_rows(ge_cursor *c)
{
    for (; c->next_row < c->step.rows.n; c->next_row++)
        OGR_F_Destroy(c->step.rows.at[c->next_row]);
    c->next_row = c->step.rows.n = c->step.samples.n = 0;
}

static void close_reader(ge_cursor *c)
{
    ge_reader_close(c->reader);
    c->reader = NULL;
}

void ge_cursor_close(ge_cursor *c)
{
    if (!c)
        return;
    drop_rows(c);
    if (c->step.state)
        c->maker->close(c->step.state);
    close_reader(c);
    free((void *)c->step.rows.at);
    free(c->step.samples.at);
    free(c->step.values.at);
    free(c->aside.at);
    free(c->meeting_where.fids.at);
    free(c);
}

static bool need_reader(ge_cursor *c, ge_error *err)
{
    if (c->reader)
        return true;
    const ge_table *t = c->step.table;
    const ge_filter *filter = &c->step.filter;
    /* A source without FIDs numbers its features as they come, so it must give them all. */
    const bool narrow = filter->has_box && t->keeps_geometry && ge_table_source(t)->random_read;
    const ge_reading how = {.mode = GE_READ_FEATURES, .within = narrow ? &filter->box : NULL};
    c->reader = ge_reader_open(&t->job->source, t->layer, &how, err);
    return c->reader != NULL;
}

/* Steps start small, so that reading one row computes little, and grow to keep workers busy. */
static size_t next_size(ge_cursor *c)
{
    const size_t size = GE_MAX(GE_MIN(c->size, c->step.most), 1);
    c->size = 4 * size;
    return size;
}

static bool read_batch(ge_cursor *c, ge_batch **batch, ge_error *err)
{
    GE_TRY(need_reader(c, err));
    ge_reader_resize(c->reader, next_size(c));
    return ge_reader_next(c->reader, batch, err);
}

/* Destroys a row that fails the filter, if this is the stage at which that is applied. */
static bool survives(const ge_filter *filter, bool computed, OGRFeatureH row)
{
    if (computed != filter->needs_computed || !filter->passes || filter->passes(filter->data, row))
        return true;
    OGR_F_Destroy(row);
    return false;
}

static bool make_rows(ge_cursor *c, ge_error *err)
{
    ge_row_step *s = &c->step;
    GE_TRY(c->maker->load(s, err));
    GE_TRY(GE_RESERVE(s->rows, s->count, err) && GE_RESERVE(s->samples, s->count, err));
    for (size_t sample = s->first; sample < s->first + s->count; sample++) {
        OGRFeatureH row = NULL;
        GE_TRY(c->maker->make_row(s, sample, &row, err));
        if (row && survives(&s->filter, false, row)) {
            s->rows.at[s->rows.n++] = row;
            s->samples.at[s->samples.n++] = sample;
        }
    }
    c->computed = s->filter.needs_computed || c->use == GE_VALUES_ASIDE ||
                  (c->use == GE_VALUES_IN_FIELDS && ge_table_wants_computed(s->table));
    return !c->computed || c->maker->compute(s, err);
}

/* Takes the batch. */
static bool begin_step(ge_cursor *c, ge_batch *batch, size_t first, size_t count, ge_error *err)
{
    drop_rows(c);
    c->step.batch = batch;
    c->step.first = first;
    c->step.count = count;
    const bool ok = make_rows(c, err);
    ge_batch_free(c->step.batch);
    c->step.batch = NULL;
    return ok;
}

static bool advance(ge_cursor *c, ge_error *err)
{
    if (!c->step.table->streams) {
        const size_t first = c->position, size = next_size(c);
        c->position = GE_MIN(first + size, c->step.held);
        c->ended = c->position == first;
        return c->ended || begin_step(c, NULL, first, c->position - first, err);
    }
    ge_batch *batch = NULL;
    GE_TRY(read_batch(c, &batch, err));
    if (batch)
        return begin_step(c, batch, 0, batch->count, err);
    if (c->maker->report && !c->step.filter.has_box)
        c->maker->report(&c->step);
    close_reader(c);
    c->ended = true;
    return true;
}

/* Finishes the next row of the step, and leaves `out` alone if it then fails the filter. */
static bool finish_row(ge_cursor *c, OGRFeatureH *out, ge_error *err)
{
    ge_row_step *s = &c->step;
    const size_t i = c->next_row;
    const size_t bytes = c->use == GE_VALUES_ASIDE ? s->table->fields->vector_bytes : 0;
    GE_TRY(GE_RESERVE(c->aside, c->aside.n + bytes, err));
    if (c->computed && (c->use == GE_VALUES_IN_FIELDS || s->filter.needs_computed))
        GE_TRY(c->maker->fill(s, i, err));
    OGRFeatureH row = s->rows.at[c->next_row++];
    if (!survives(&s->filter, true, row))
        return true;
    if (bytes > 0) {
        memcpy(c->aside.at + c->aside.n, s->values.at + i * bytes, bytes);
        c->aside.n += bytes;
    } else if (c->use == GE_VALUES_IN_FIELDS) {
        ge_row_drop_ignored(row);
    }
    *out = row;
    return true;
}

bool ge_cursor_is_sound(const ge_cursor *c, ge_error *err)
{
    if (c->failed)
        *err = c->failure;
    return !c->failed;
}

bool ge_cursor_next(ge_cursor *c, OGRFeatureH *row, ge_error *err)
{
    *row = NULL;
    while (!c->failed && !*row && !c->ended)
        c->failed = c->next_row < c->step.rows.n ? !finish_row(c, row, &c->failure)
                                                 : !advance(c, &c->failure);
    return ge_cursor_is_sound(c, err);
}

void ge_cursor_take_values(ge_cursor *c, size_t count, void *out)
{
    const size_t bytes = count * c->step.table->fields->vector_bytes;
    memcpy(out, c->aside.at, bytes);
    memmove(c->aside.at, c->aside.at + bytes, c->aside.n - bytes);
    c->aside.n -= bytes;
}

/* Reads the layer from its start as far as that feature. */
static bool search(ge_cursor *c, int64_t fid, ge_error *err)
{
    c->searched = true;
    c->size = c->step.first_size;
    for (ge_batch *batch = NULL;; ge_batch_free(batch)) {
        GE_TRY(read_batch(c, &batch, err));
        if (!batch)
            return true;
        for (size_t i = 0; i < batch->count; i++)
            if (batch->fids[i] == fid)
                return begin_step(c, batch, i, 1, err);
    }
}

static bool list_fids(void *data, ge_batch *batch, ge_error *err)
{
    ge_fid_set *set = data;
    for (size_t i = 0; i < batch->count; i++)
        GE_TRY(GE_PUSH(set->fids, (uint64_t)batch->fids[i], err));
    return true;
}

/* Makes a step of that feature, if there is one. OGR's random reads ignore `where`, so the FIDs
 * that meet it are listed; but not for the first read, which may be the only one. */
static bool fetch_feature(ge_cursor *c, int64_t fid, ge_error *err)
{
    const ge_table *t = c->step.table;
    ge_source *source = &t->job->source;
    if (!ge_table_source(t)->random_read || (source->where && !c->searched)) {
        const bool ok = search(c, fid, err);
        close_reader(c);
        return ok;
    }
    ge_fid_set *set = &c->meeting_where;
    if (source->where && !set->complete) {
        set->fids.n = 0;
        GE_TRY(ge_scan(source, t->layer, GE_READ_SHAPES, false, 0, list_fids, set, err));
        ge_fid_set_complete(set);
    }
    if (source->where && !ge_fid_set_has(set, fid))
        return true;
    ge_batch *batch = NULL;
    GE_TRY(need_reader(c, err) && ge_reader_fetch(c->reader, fid, &batch, err));
    return !batch || begin_step(c, batch, 0, 1, err);
}

static bool fetch_sample(ge_cursor *c, int64_t fid, ge_error *err)
{
    const size_t sample = c->maker->find(&c->step, fid);
    return sample >= c->step.held || begin_step(c, NULL, sample, 1, err);
}

bool ge_cursor_fetch(ge_cursor *c, int64_t fid, OGRFeatureH *row, ge_error *err)
{
    *row = NULL;
    drop_rows(c);
    GE_TRY(c->step.table->streams ? fetch_feature(c, fid, err) : fetch_sample(c, fid, err));
    return c->step.rows.n == 0 || finish_row(c, row, err);
}

static bool measure(ge_cursor *c, int64_t *count, ge_box *bounds, ge_error *err)
{
    if (!bounds && !c->step.filter.passes) {
        GE_TRY(!c->step.table->streams || need_reader(c, err));
        *count = c->reader ? ge_reader_count(c->reader) : (int64_t)c->step.held;
        if (*count >= 0)
            return true;
    }
    ge_box all = ge_box_empty();
    OGRFeatureH row = NULL;
    for (*count = 0;; ++*count) {
        GE_TRY(ge_cursor_next(c, &row, err));
        if (!row)
            break;
        OGRGeometryH geometry = OGR_F_GetGeometryRef(row);
        if (geometry && !OGR_G_IsEmpty(geometry)) {
            OGREnvelope e;
            OGR_G_GetEnvelope(geometry, &e);
            all = ge_box_join(all, (ge_box){e.MinX, e.MinY, e.MaxX, e.MaxY});
        }
        OGR_F_Destroy(row);
    }
    if (bounds)
        *bounds = all;
    return true;
}

bool ge_table_measure(const ge_table *table, ge_filter filter, int64_t *count, ge_box *bounds,
                      ge_error *err)
{
    ge_cursor *c = ge_cursor_open(table, filter, GE_VALUES_UNWANTED, err);
    const bool ok = c && measure(c, count, bounds, err);
    ge_cursor_close(c);
    return ok;
}
