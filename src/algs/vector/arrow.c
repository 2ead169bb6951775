#include "algs/vector/arrow.h"

#include "algs/ahead.h"
#include "algs/source/reader.h"
#include "algs/vector/arrow_columns.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <errno.h>

/* GDAL's Parquet writer makes a row group of each batch, and spends 10 ms on each in vain trying
 * a dictionary; much smaller batches would double its time. */
enum { BATCH_VALUES = 8 << 20, BATCH_ROWS = 65536 };

/* Where an output column comes from. */
typedef struct {
    enum { BORROWED, ATTRIBUTE, VALUES, SIDE, GEOMETRY } kind; /* an attribute keeps its own type */
    int number; /* of the input's column, the value field, or the side */
    int model;  /* its column in the exporter's schema */
} column;

typedef struct {
    ge_arrow_feed feed;
    size_t rows; /* per batch */
    bool wants_values;
    GE_VEC(column) columns;
    struct ArrowArrayStream exporter;
    ge_owner
        *model; /* holds the exporter's schema, a spare buffer, and `also` the source's schema */

    /* If the source's own Arrow columns can be passed on, no feature is ever built. */
    ge_reader *reader;
    ge_owner *input;
    size_t position;
    ge_placer placer;
    ge_scene scene;

    ge_ahead ahead;
    struct ArrowArray next;
    bool ended, failed;
    ge_error err;
} stream;

static struct ArrowArray *make_column(stream *s, ge_owner *owner, column c, size_t first,
                                      size_t count, ge_error *err)
{
    const struct ArrowArray *input = &s->input->batch->arrow;
    switch (c.kind) {
    case BORROWED:
    case ATTRIBUTE:
        return ge_array_borrow(owner, input->children[c.number], input->offset + (int64_t)first,
                               count, err);
    case VALUES:
        return ge_values_array(owner, s->feed.fields, c.number, count, err);
    case SIDE:
        return ge_side_array(owner, &s->scene, c.number, err);
    default:
        return ge_geometry_array(owner, &s->scene, err);
    }
}

static bool compute_values(stream *s, ge_owner *owner, size_t first, size_t count, ge_error *err)
{
    const ge_fields *f = s->feed.fields;
    if (s->reader)
        GE_TRY(
            ge_scene_refill(&s->scene, &s->placer, f->layer, s->input->batch, first, count, err));
    if (!s->wants_values)
        return true;
    /* Fresh pages cost more than the values on them, so full batches reuse released ones. */
    if (count == s->rows) {
        owner->recycler = ge_owner_retain(s->model);
        owner->values = __atomic_exchange_n(&s->model->values, NULL, __ATOMIC_ACQ_REL);
    }
    if (!owner->values)
        owner->values = ge_alloc_large(count * f->vector_bytes, err);
    GE_TRY(owner->values);
    if (s->reader)
        return ge_scene_encode_whole(&s->scene, &s->placer.crew, (ge_selection){0, count, NULL},
                                     false, owner->values, err);
    ge_cursor_take_values(s->feed.cursor, count, owner->values);
    return true;
}

static bool assemble(stream *s, ge_owner *owner, size_t first, size_t count, ge_error *err)
{
    GE_TRY(compute_values(s, owner, first, count, err));
    struct ArrowArray *batch = ge_array_new(owner, count, 1, (int)s->columns.n, err);
    GE_TRY(batch);
    bool ok = true;
    for (size_t i = 0; ok && i < s->columns.n; i++)
        ok = (batch->children[i] = make_column(s, owner, s->columns.at[i], first, count, err)) !=
             NULL;
    if (ok)
        s->next = *batch;
    else
        batch->release(batch);
    return ok;
}

static bool export_rows(stream *s, ge_batch **out, ge_error *err)
{
    ge_batch *batch = *out = ge_alloc(1, sizeof *batch, err);
    GE_TRY(batch);
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool ok = s->exporter.get_next(&s->exporter, &batch->arrow) == 0;
    if (!ok)
        batch->arrow.release = NULL;
    batch->count = batch->arrow.release ? (size_t)batch->arrow.length : 0;
    return ge_trap_end(&trap, ok, err) && ge_cursor_is_sound(s->feed.cursor, err);
}

static size_t rows_left(const stream *s)
{
    return s->input && s->input->batch ? s->input->batch->count - s->position : 0;
}

static bool produce(void *data, ge_error *err)
{
    stream *s = data;
    if (rows_left(s) == 0) {
        ge_owner_release(s->input);
        s->position = 0;
        s->input = ge_owner_new(err);
        GE_TRY(s->input);
        GE_TRY(s->reader ? ge_reader_next(s->reader, &s->input->batch, err)
                         : export_rows(s, &s->input->batch, err));
    }
    const size_t count = GE_MIN(rows_left(s), s->rows);
    if (count == 0) {
        if (s->reader)
            ge_placer_report(&s->placer, s->feed.fields->layer);
        return true;
    }
    ge_owner *owner = ge_owner_new(err);
    GE_TRY(owner);
    owner->also = ge_owner_retain(s->input);
    const bool ok = assemble(s, owner, s->position, count, err);
    s->position += count;
    ge_owner_release(owner);
    return ok;
}

static int fail(stream *s)
{
    s->failed = true;
    ge_scrub(&s->err);
    ge_report(&s->err);
    return EIO;
}

static int get_next(struct ArrowArrayStream *self, struct ArrowArray *out)
{
    stream *s = self->private_data;
    memset(out, 0, sizeof *out);
    const bool waits = ge_ahead_is_busy(&s->ahead);
    if (s->failed || (!s->ended && !ge_ahead_finish(&s->ahead, &s->err)))
        return fail(s);
    *out = s->next;
    s->next.release = NULL;
    s->ended = !out->release;
    const int threads = s->feed.fields->job->threads;
    if (!s->ended && threads > 1) {
        /* While the consumer sets the pace, as a writer does, a core is left to it. */
        s->placer.crew.threads = waits ? threads : threads - 1;
        ge_ahead_start(&s->ahead);
    }
    return 0;
}

static int get_schema(struct ArrowArrayStream *self, struct ArrowSchema *out)
{
    stream *s = self->private_data;
    ge_owner *owner = ge_owner_new(&s->err);
    struct ArrowSchema *schema =
        owner ? ge_schema_new(owner, "+s", "", (int)s->columns.n, &s->err) : NULL;
    bool ok = schema != NULL;
    if (ok)
        owner->also = ge_owner_retain(s->model);
    for (size_t i = 0; ok && i < s->columns.n; i++) {
        const column c = s->columns.at[i];
        const struct ArrowSchema *from =
            c.kind == ATTRIBUTE ? &s->model->also->schema : &s->model->schema;
        schema->children[i] =
            c.kind == VALUES
                ? ge_values_schema(owner, s->feed.fields, c.number, &s->err)
                : ge_schema_borrow(owner, from->children[c.kind == ATTRIBUTE ? c.number : c.model],
                                   &s->err);
        ok = schema->children[i] != NULL;
    }
    if (ok)
        *out = *schema;
    else if (schema)
        schema->release(schema);
    ge_owner_release(owner);
    return ok ? 0 : fail(s);
}

static const char *get_last_error(struct ArrowArrayStream *self)
{
    const stream *s = self->private_data;
    return s->failed ? s->err.message : NULL;
}

static void release(struct ArrowArrayStream *self)
{
    stream *s = self->private_data;
    self->release = NULL;
    if (!ge_ahead_abandon(&s->ahead))
        return;
    if (s->next.release)
        s->next.release(&s->next);
    ge_owner_release(s->input);
    ge_owner_release(s->model);
    ge_reader_close(s->reader);
    ge_scene_clear(&s->scene);
    ge_placer_free(&s->placer);
    if (s->exporter.release)
        s->exporter.release(&s->exporter);
    s->feed.destroy(s->feed.layer);
    free(s->columns.at);
    free(s);
}

/* Whether the column can be had without building features; if so, it is changed to say how. */
static bool find_in_source(const stream *s, const struct ArrowSchema *source, column *c,
                           bool is_geometry)
{
    const ge_fields *f = s->feed.fields;
    const struct ArrowSchema *wanted = s->model->schema.children[c->model];
    if (is_geometry && f->reprojected) {
        c->kind = GEOMETRY;
        return strcmp(wanted->format, "z") == 0;
    }
    for (int side = 0; side < GE_SIDE_COUNT; side++)
        if (f->side_field[side] >= 0 && strcmp(wanted->name, ge_side_name(side)) == 0) {
            *c = (column){SIDE, side, c->model};
            return ge_side_type(&f->job->recipe, side) == OFTReal;
        }
    for (c->number = 0; c->number < source->n_children; c->number++) {
        const struct ArrowSchema *child = source->children[c->number];
        if (strcmp(child->name, wanted->name) != 0)
            continue;
        /* OGR's fields would round 64-bit unsigned ids, decimals and microseconds. */
        if (OGR_FD_GetFieldIndex(f->defn, wanted->name) >= 0 && !is_geometry)
            c->kind = ATTRIBUTE;
        return c->kind == ATTRIBUTE || strcmp(child->format, wanted->format) == 0;
    }
    return false;
}

static bool try_passing_on(stream *s, char **options, ge_error *err)
{
    const ge_fields *f = s->feed.fields;
    ge_job *job = f->job;
    if (s->feed.filtered || !ge_job_streams(job) || !job->source.layers[f->layer].fast_arrow ||
        OGR_FD_GetGeomFieldCount(job->source.layers[f->layer].defn) > 1)
        return true;
    ge_reading how = {.mode = GE_READ_ARROW,
                      .most = s->rows,
                      .ahead = job->threads > 1,
                      .arrow_options = options};
    for (int i = 0; i < f->source_count; i++)
        if (OGR_Fld_IsIgnored(OGR_FD_GetFieldDefn(f->defn, i)))
            how.ignored_fields = CSLAddString(
                how.ignored_fields,
                OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(job->source.layers[f->layer].defn, i)));
    s->reader = ge_reader_open(&job->source, f->layer, &how, err);
    CSLDestroy(how.ignored_fields);
    GE_TRY(s->reader);
    GE_TRY(s->model->also = ge_owner_new(err));
    struct ArrowSchema *source = &s->model->also->schema;
    const size_t geometry = s->columns.n - (size_t)!OGR_FD_IsGeometryIgnored(f->defn);
    bool possible = ge_reader_schema(s->reader, source);
    for (size_t i = 0; possible && i < s->columns.n; i++)
        possible = s->columns.at[i].kind == VALUES ||
                   find_in_source(s, source, &s->columns.at[i], i == geometry);
    if (possible)
        return true;
    for (column *c = s->columns.at; c < s->columns.at + s->columns.n; c++)
        if (c->kind != VALUES)
            *c = (column){BORROWED, c->model, c->model};
    ge_reader_close(s->reader);
    s->reader = NULL;
    return true;
}

/* The values go between the exporter's fields and its geometry. */
static bool plan_columns(stream *s, char **options, ge_error *err)
{
    const ge_fields *f = s->feed.fields;
    for (int i = 0; i < f->value_count; i++) {
        OGRFieldDefnH field = OGR_FD_GetFieldDefn(f->defn, f->first_value + i);
        if (!OGR_Fld_IsIgnored(field))
            GE_TRY(GE_PUSH(s->columns, ((column){VALUES, i, -1}), err));
        OGR_Fld_SetIgnored(field, TRUE);
    }
    const size_t values = s->columns.n;
    s->wants_values = values > 0;
    s->model = ge_owner_new(err);
    GE_TRY(s->model);
    ge_trap trap;
    ge_trap_begin(&trap);
    if (!OGR_L_GetArrowStream(s->feed.layer, &s->exporter, options))
        s->exporter.release = NULL;
    const bool ok =
        s->exporter.release && s->exporter.get_schema(&s->exporter, &s->model->schema) == 0;
    GE_TRY(ge_trap_end(&trap, ok, err));

    const int others = (int)s->model->schema.n_children,
              fields = others - !OGR_FD_IsGeometryIgnored(f->defn);
    GE_TRY(GE_RESERVE(s->columns, values + (size_t)others + 1, err));
    memmove(s->columns.at + fields, s->columns.at, values * sizeof(column));
    for (int i = 0; i < others; i++)
        s->columns.at[(size_t)i + (i < fields ? 0 : values)] = (column){BORROWED, i, i};
    s->columns.n += (size_t)others;
    return true;
}

bool ge_arrow_open(ge_arrow_feed feed, const char *const *given, struct ArrowArrayStream *out,
                   ge_error *err)
{
    stream *s = ge_alloc(1, sizeof *s, err);
    if (!s) {
        feed.destroy(feed.layer);
        return false;
    }
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, s};
    s->feed = feed;
    s->ahead.step = produce;
    s->ahead.data = s;
    s->placer.job = s->scene.job = feed.fields->job;
    s->scene.keeps_records = true;
    const int64_t asked =
        CPLAtoGIntBig(CSLFetchNameValueDef((CSLConstList)given, "MAX_FEATURES_IN_BATCH", "0"));
    const size_t most = asked > 0 && asked < BATCH_ROWS ? (size_t)asked : BATCH_ROWS;
    s->rows = GE_MAX(GE_MIN(BATCH_VALUES / feed.fields->length, most), 1);
    char **options = CSLSetNameValue(CSLDuplicate((CSLConstList)given), "MAX_FEATURES_IN_BATCH",
                                     CPLSPrintf("%zu", s->rows));
    const bool ok = plan_columns(s, options, err) && try_passing_on(s, options, err);
    CSLDestroy(options);
    if (!ok)
        release(out);
    return ok;
}
