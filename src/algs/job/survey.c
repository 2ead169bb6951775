#include "algs/job/survey.h"

#include "algs/crs/crs.h"
#include "algs/report.h"
#include "algs/scene/placer.h"
#include "algs/source/scan.h"

enum { STREAM_CACHE_BYTES = 32 << 20, FIRST_STEP = 128, LAST_STEP = 4096 };

typedef struct {
    ge_placer placer;
    int layer;
    const ge_projection *projection;
    double degree;
    ge_box source_bounds, bounds;
    size_t step;  /* how many features are projected before `inner` is found anew */
    ge_box inner; /* a source box whose image lies within `bounds` */
} survey;

size_t ge_survey_cache_bytes(const ge_job *job)
{
    const bool loads_all =
        job->opening.view == GE_VIEW_RASTER || job->opening.view == GE_VIEW_ARRAY;
    return loads_all ? SIZE_MAX : STREAM_CACHE_BYTES / (size_t)job->source.layer_count;
}

static bool scan(survey *s, ge_batch_fn *visit, ge_error *err)
{
    ge_job *job = s->placer.job;
    return ge_scan(&job->source, s->layer, GE_READ_SHAPES, job->threads > 1,
                   ge_survey_cache_bytes(job), visit, s, err);
}

static bool each(survey *s, const ge_batch *batch, size_t first, size_t count, ge_feature_fn *visit,
                 ge_error *err)
{
    return ge_placer_each(&s->placer, &s->placer.job->source.layers[s->layer], s->projection, batch,
                          first, count, visit, s, err);
}

static bool recall(ge_findings *findings, ge_box *boxes, size_t count)
{
    if (!findings || findings->used + count > findings->count)
        return false;
    for (size_t i = 0; i < count; i++)
        boxes[i] = findings->boxes[findings->used++];
    return true;
}

static bool is_whole(ge_findings *findings, const ge_box *boxes, size_t count, ge_error *err)
{
    if (!findings)
        return true;
    if (findings->used != findings->count)
        return GE_FAIL(err, "the parts are not all in one CRS; give crs");
    for (size_t i = 0; i < count; i++)
        findings->boxes[findings->count++] = boxes[i];
    return GE_FAIL(err, "the other parts must be surveyed too");
}

static bool add_lonlat(void *data, ge_hand *hand, ge_error *err)
{
    const survey *s = data;
    ge_shape shape;
    ge_draft *draft = &hand->raw;
    GE_TRY(ge_hand_read(hand, &shape, err));
    if (hand->projection->active)
        GE_TRY(ge_hand_project(hand, &shape, &draft, err));
    GE_TRY(ge_lonlat_check(&shape, s->degree, err));
    if (ge_lonlat_may_cross(shape.box, s->degree)) {
        GE_TRY(ge_lonlat_unwrap(draft, s->degree, &hand->projector.unwrapped, err));
        shape = ge_draft_shape(&hand->projector.unwrapped);
    }
    ge_lonlat_bounds_add(&hand->lonlat, &shape, s->degree);
    return true;
}

static bool lonlat_batch(void *data, ge_batch *batch, ge_error *err)
{
    return each(data, batch, 0, batch->count, add_lonlat, err);
}

static bool survey_layer(survey *s, OGRSpatialReferenceH crs, ge_lonlat_bounds *all, ge_error *err)
{
    OGRSpatialReferenceH lonlat = crs ? ge_crs_lonlat_of(crs) : NULL;
    if (!lonlat)
        return true;
    ge_projection projection = {0};
    s->projection = &projection;
    s->degree = ge_crs_degree(lonlat);
    bool ok = ge_crs_is_lonlat(crs) || ge_projection_init(&projection, crs, lonlat, err);
    ge_projection_tune(&projection, (ge_precision){0, 1}, false);
    ok = ok && scan(s, lonlat_batch, err);
    for (size_t w = 0; w < s->placer.hands.n; w++)
        if (s->placer.hands.at[w])
            ge_lonlat_bounds_join(all, &s->placer.hands.at[w]->lonlat);
    ge_placer_free(&s->placer);
    ge_projection_free(&projection);
    ge_crs_release(lonlat);
    return ok;
}

bool ge_survey_lonlat(ge_job *job, ge_box *bounds, ge_error *err)
{
    ge_lonlat_bounds all = ge_lonlat_bounds_empty();
    if (!recall(job->opening.findings, all.frames, GE_COUNT(all.frames))) {
        for (int l = 0; l < job->source.layer_count; l++) {
            survey s = {.placer = {.job = job}, .layer = l};
            GE_TRY(survey_layer(&s, job->source.layers[l].crs, &all, err));
        }
        GE_TRY(is_whole(job->opening.findings, all.frames, GE_COUNT(all.frames), err));
    }
    *bounds = ge_lonlat_bounds_box(&all);
    return true;
}

static bool add_bounds(void *data, ge_hand *hand, ge_error *err)
{
    const survey *s = data;
    ge_shape shape;
    ge_draft *draft = NULL;
    GE_TRY(ge_hand_read(hand, &shape, err));
    if (!hand->raw.curved && ge_box_holds(s->inner, shape.box))
        return true;
    hand->source_bounds = ge_box_join(hand->source_bounds, shape.box);
    GE_TRY(ge_hand_project(hand, &shape, &draft, err));
    hand->bounds = ge_box_join(hand->bounds, shape.box);
    return true;
}

/* Shapes inside such a box cannot move the bounds, which spares most of them a reprojection. */
static void find_inner(survey *s, ge_hand *hand)
{
    static const double insets[] = {0.01, 0.03, 0.08, 0.2};
    ge_projection rough = *s->projection;
    rough.precision = GE_ROUGH;
    const ge_box b = s->source_bounds;
    if (!rough.transform.forward || !(ge_box_longer_side(b) < rough.transform.source_radian))
        return;
    ge_trap trap;
    ge_trap_begin(&trap);
    for (size_t i = 0; i < GE_COUNT(insets); i++) {
        const double dx = insets[i] * (b.xmax - b.xmin), dy = insets[i] * (b.ymax - b.ymin);
        const ge_box inner = {b.xmin + dx, b.ymin + dy, b.xmax - dx, b.ymax - dy};
        ge_error ignored;
        ge_draft_clear(&hand->raw);
        rough.transform.forward = hand->projector.forward;
        if (!rough.transform.forward || !ge_draft_add_box(&hand->raw, inner, &ignored) ||
            ge_densify(&rough.transform, rough.precision, &hand->raw, &hand->projector.memory,
                       &hand->projector.image, &ignored) != GE_DENSIFY_DONE)
            continue;
        const ge_box image = ge_draft_shape(&hand->projector.image).box;
        if (ge_box_holds(s->bounds,
                         ge_box_pad(image, 4 * ge_precision_tolerance(rough.precision, image)))) {
            s->inner = inner;
            break;
        }
    }
    ge_trap_drop(&trap);
}

static bool bounds_batch(void *data, ge_batch *batch, ge_error *err)
{
    survey *s = data;
    for (size_t first = 0, count = 0; first < batch->count; first += count) {
        count = GE_MIN(batch->count - first, s->step);
        GE_TRY(each(s, batch, first, count, add_bounds, err));
        ge_hand *ready = NULL; /* one that holds this layer's transformation */
        for (size_t w = 0; w < s->placer.hands.n; w++) {
            ge_hand *hand = s->placer.hands.at[w];
            if (!hand)
                continue;
            s->bounds = ge_box_join(s->bounds, hand->bounds);
            s->source_bounds = ge_box_join(s->source_bounds, hand->source_bounds);
            hand->source_bounds = ge_box_empty();
            if (hand->projector.of == s->projection)
                ready = hand;
        }
        if (ready && count >= FIRST_STEP)
            find_inner(s, ready);
        s->step *= s->step < LAST_STEP ? 2 : 1;
    }
    return true;
}

bool ge_survey_bounds(ge_job *job, ge_box *bounds, ge_error *err)
{
    if (recall(job->opening.findings, bounds, 1))
        return true;
    survey s = {.placer = {.job = job}, .bounds = ge_box_empty()};
    bool ok = true;
    for (; ok && s.layer < job->source.layer_count; s.layer++) {
        s.projection = &job->layers[s.layer].projection;
        s.step = s.projection->active ? FIRST_STEP : SIZE_MAX;
        s.source_bounds = s.inner = ge_box_empty();
        ok = scan(&s, bounds_batch, err);
    }
    *bounds = s.bounds;
    ge_placer_free(&s.placer);
    return ok && is_whole(job->opening.findings, bounds, 1, err);
}

bool ge_survey_splits(ge_job *job, int layer, bool *splits, ge_error *err)
{
    ge_handle borrowed;
    GE_TRY(ge_source_borrow(&job->source, GE_UNREAD, &borrowed, err));
    OGRLayerH handle = GDALDatasetGetLayer(borrowed.dataset, job->source.layers[layer].index);
    OGREnvelope e;
    ge_trap trap;
    ge_trap_begin(&trap);
    *splits = handle && OGR_L_TestCapability(handle, OLCFastGetExtent) &&
              OGR_L_GetExtent(handle, &e, FALSE) == OGRERR_NONE &&
              ge_projection_splits(&job->layers[layer].projection,
                                   (ge_box){e.MinX, e.MinY, e.MaxX, e.MaxY});
    ge_trap_drop(&trap);
    ge_source_return(&job->source, borrowed);
    return true;
}
