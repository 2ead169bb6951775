/* The rows of the vector view, when it encodes. */
#include "algs/vector/maker.h"

#include <stdlib.h>

enum { FIRST_STEP = 8, MAX_STEP = 2048, STEP_BYTES = 4 << 20 };

typedef struct {
    ge_placer placer;
    ge_scene batch_scene;
    const ge_scene *scene; /* that one, or the whole layer's */
    GE_VEC(char) scratch;
} encoder;

static bool describe(ge_table *t, bool warn, ge_error *err)
{
    const ge_fields *f = t->fields = ge_fields_new(t->job, t->layer, warn, err);
    GE_TRY(f);
    t->defn = f->defn;
    OGR_FD_Reference(t->defn);
    t->fid_column = f->fid_column;
    t->first_computed = f->first_value;
    t->keeps_geometry = !f->reprojected;
    t->streams = ge_job_streams(t->job);
    return true;
}

static const ge_scene *whole_layer(const ge_table *t, ge_error *err)
{
    ge_scene **rows = &t->job->layers[t->layer].rows;
    if (!*rows)
        *rows =
            ge_scene_load(t->job, (ge_scene_plan){t->layer, 1, .records = !t->job->recipe.by}, err);
    return *rows;
}

static bool open_encoder(ge_row_step *s, ge_error *err)
{
    const ge_table *t = s->table;
    encoder *e = s->state = ge_alloc(1, sizeof *e, err);
    GE_TRY(e);
    e->placer.job = e->batch_scene.job = t->job;
    e->batch_scene.keeps_records = true;
    e->scene = t->streams ? &e->batch_scene : whole_layer(t, err);
    GE_TRY(e->scene);
    s->held = e->scene->count;
    s->first_size = FIRST_STEP;
    s->most = GE_MIN(MAX_STEP, STEP_BYTES / t->fields->vector_bytes);
    return ge_placer_prepare(&e->placer, err);
}

static void close_encoder(void *state)
{
    encoder *e = state;
    ge_scene_clear(&e->batch_scene);
    ge_placer_free(&e->placer);
    free(e->scratch.at);
    free(e);
}

static size_t find(const ge_row_step *s, int64_t fid)
{
    return fid >= 1 ? (size_t)fid - 1 : s->held;
}

static bool load(ge_row_step *s, ge_error *err)
{
    encoder *e = s->state;
    if (!s->batch)
        return true;
    GE_TRY(ge_scene_refill(&e->batch_scene, &e->placer, s->table->layer, s->batch, s->first,
                           s->count, err));
    /* The scene holds the features now, and numbers them from 0. */
    ge_batch_free(s->batch);
    s->batch = NULL;
    s->first = 0;
    return true;
}

/* A quick test that spares building most rows when the box is small. */
static bool surely_misses(const ge_filter *filter, const ge_scene *scene, size_t i)
{
    const ge_recipe *r = &scene->job->recipe;
    if (!filter->has_box || r->own_crs)
        return false;
    ge_sample sample;
    ge_scene_sample(scene, i, &sample);
    const ge_box box =
        r->by && r->frame == GE_FRAME_TILE ? ge_grid_box(&sample.grid) : sample.shape->box;
    return !ge_box_meets(filter->box, ge_box_pad(box, GE_MAX(ge_box_longer_side(box), 0)));
}

static bool make_row(ge_row_step *s, size_t sample, OGRFeatureH *row, ge_error *err)
{
    const encoder *e = s->state;
    if (surely_misses(&s->filter, e->scene, sample))
        return true;
    *row = ge_fields_make_row(s->table->fields, e->scene, sample, s->table->streams, err);
    return *row != NULL;
}

static bool compute(ge_row_step *s, ge_error *err)
{
    encoder *e = s->state;
    return GE_RESERVE(s->values, s->rows.n * s->table->fields->vector_bytes, err) &&
           ge_scene_encode_whole(e->scene, &e->placer.crew,
                                 (ge_selection){0, s->samples.n, s->samples.at}, false,
                                 s->values.at, err);
}

static bool fill(ge_row_step *s, size_t i, ge_error *err)
{
    encoder *e = s->state;
    const ge_fields *f = s->table->fields;
    GE_TRY(GE_RESERVE(e->scratch, f->length * (sizeof(double) + sizeof(int)), err));
    ge_fields_set_values(f, s->rows.at[i], s->values.at + i * f->vector_bytes, e->scratch.at);
    return true;
}

static void report(ge_row_step *s)
{
    encoder *e = s->state;
    ge_placer_report(&e->placer, s->table->layer);
}

const ge_maker ge_encoded_maker = {.describe = describe,
                                   .open = open_encoder,
                                   .close = close_encoder,
                                   .find = find,
                                   .load = load,
                                   .make_row = make_row,
                                   .compute = compute,
                                   .fill = fill,
                                   .report = report};
