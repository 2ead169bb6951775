#include "algs/scene/placer.h"

#include "algs/report.h"
#include "algs/source/reader.h"

#include <stdlib.h>

void ge_placer_free(ge_placer *placer)
{
    for (size_t w = 0; w < placer->hands.n; w++) {
        ge_hand *hand = placer->hands.at[w];
        if (!hand)
            continue;
        ge_draft_free(&hand->raw);
        ge_projector_free(&hand->projector);
        ge_arena_free(&hand->arena);
        free(hand);
    }
    free((void *)placer->hands.at);
    ge_crew_free(&placer->crew);
    *placer = (ge_placer){.job = placer->job};
}

typedef struct {
    ge_placer *placer;
    const ge_layer *layer;
    const ge_projection *projection;
    const ge_batch *batch;
    size_t first;
    ge_feature_fn *visit;
    void *data;
} walk;

bool ge_placer_prepare(ge_placer *placer, ge_error *err)
{
    if (!placer->crew.isa)
        placer->crew = ge_job_crew(placer->job);
    while (placer->hands.n < (size_t)placer->crew.threads)
        GE_TRY(GE_PUSH(placer->hands, NULL, err));
    return true;
}

ge_hand *ge_placer_hand(ge_placer *placer, int worker, ge_error *err)
{
    ge_hand **hand = &placer->hands.at[worker];
    if (!*hand && (*hand = ge_alloc(1, sizeof **hand, err))) {
        (*hand)->source_bounds = (*hand)->bounds = ge_box_empty();
        (*hand)->lonlat = ge_lonlat_bounds_empty();
    }
    return *hand;
}

static bool walk_features(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    const walk *w = data;
    ge_hand *hand = ge_placer_hand(w->placer, worker, err);
    GE_TRY(hand);
    hand->batch = w->batch;
    hand->projection = w->projection;
    hand->projector.threads = w->placer->crew.threads;
    ge_trap trap;
    if (w->projection->active)
        ge_trap_begin(&trap);
    bool ok = true;
    for (size_t i = first; ok && i < end; i++) {
        hand->index = w->first + i;
        ok = w->visit(w->data, hand, err);
    }
    if (w->projection->active)
        ge_trap_drop(&trap);
    if (!ok)
        ge_blame_feature(w->layer, ge_batch_fid(w->batch, hand->index), err);
    return ok;
}

bool ge_placer_each(ge_placer *placer, const ge_layer *layer, const ge_projection *projection,
                    const ge_batch *batch, size_t first, size_t count, ge_feature_fn *visit,
                    void *data, ge_error *err)
{
    GE_TRY(ge_placer_prepare(placer, err));
    const double vertices =
        (double)batch->bytes / sizeof(ge_xy) * (double)count / (double)GE_MAX(batch->count, 1);
    walk w = {placer, layer, projection, batch, first, visit, data};
    const double nanoseconds = 60 * (double)count + vertices * (projection->active ? 120 : 4);
    return ge_crew_run(&placer->crew, count, nanoseconds, walk_features, &w, err);
}

static bool read_with(ge_hand *hand, double arc_tolerance, ge_shape *shape, ge_error *err)
{
    GE_TRY(hand->batch->load(hand->batch, hand->index, arc_tolerance, &hand->raw, err));
    *shape = ge_draft_shape(&hand->raw);
    return true;
}

bool ge_hand_read(ge_hand *hand, ge_shape *shape, ge_error *err)
{
    return read_with(hand, 0, shape, err);
}

bool ge_hand_project(ge_hand *hand, ge_shape *shape, ge_draft **draft, ge_error *err)
{
    const ge_projection *projection = hand->projection;
    const double source_size = ge_box_longer_side(shape->box);
    GE_TRY(ge_project(&hand->projector, projection, &hand->raw, draft, shape, err));
    const double size = ge_box_longer_side(shape->box);
    if (!hand->raw.curved || !(size > 0))
        return true;
    /* Only now is it known how long a cell is in source units. The earth's own scale counts too, as
     * a shape may have been cut, or be wide in longitude only. The eighth leaves room for the
     * reprojection's own error, and for a scale that differs from place to place. */
    const ge_transform *t = &projection->transform;
    const double usual =
        t->source_radian > 0 ? GE_EARTH_RADIUS * t->target_metre / t->source_radian : 1;
    const double tolerance = ge_precision_tolerance(projection->precision, shape->box);
    return read_with(hand, tolerance / 8 / GE_MAX(size / source_size, usual), shape, err) &&
           ge_project(&hand->projector, projection, &hand->raw, draft, shape, err);
}

static void warn(const ge_job *job, const char *layer, ge_tally t)
{
    const ge_box e = ge_recipe_place(&job->recipe);
    if (t.empty > 0)
        ge_warn("%s%zu of %zu features have a null or empty geometry, and encode as no shape",
                layer, t.empty, t.features);
    if (t.unclassed > 0)
        ge_warn("%s%zu of %zu features have no value in %s, and are left out", layer, t.unclassed,
                t.features, job->recipe.by);
    if (t.cut > 0)
        ge_warn("%s%zu features reach where the grid's CRS has no coordinates; their geometry "
                "keeps only the part around the grid",
                layer, t.cut);
    if (t.features == 0 && job->source.where)
        ge_warn("%sno feature passes the where filter", layer);
    else if (t.near == 0 && t.features > t.empty + t.unclassed && !ge_box_is_empty(e))
        ge_warn("%sno feature is anywhere near the grid (%.10g,%.10g,%.10g,%.10g); check extent, "
                "crs, source_crs and classes",
                layer, e.xmin, e.ymin, e.xmax, e.ymax);
}

void ge_placer_report(ge_placer *placer, int layer)
{
    ge_tally sum = {0};
    for (size_t w = 0; w < placer->hands.n; w++) {
        ge_hand *hand = placer->hands.at[w];
        const ge_tally t = hand ? hand->tally : (ge_tally){0};
        sum = (ge_tally){sum.features + t.features, sum.empty + t.empty,
                         sum.unclassed + t.unclassed, sum.cut + t.cut, sum.near + t.near};
        if (hand)
            hand->tally = (ge_tally){0};
    }
    ge_job *job = placer->job;
    if (__atomic_exchange_n(&job->layers[layer].reported, true, __ATOMIC_RELAXED))
        return;
    const char *name = job->source.layers[layer].name;
    ge_error prefix = {""};
    if (name)
        ge_error_set(&prefix, "layer %s: ", name);
    warn(job, prefix.message, sum);
}
