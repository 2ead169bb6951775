#include "algs/scene/scene.h"

#include "algs/job/classes.h"
#include "algs/source/scan.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ge_scene *scene;
    ge_placer *placer;
    int layer;
    size_t first, offset; /* feature `first` of the batch becomes shape `offset` */
    double reach;         /* shapes further than this from the grid are not needed */
    ge_box near;
} filling;

static bool keep_record(ge_hand *hand, const ge_shape *shape, const ge_draft *draft, bool promoted,
                        ge_record *record, ge_error *err)
{
    const char *own_crs = hand->projector.own_crs;
    if (ge_projection_is_per_shape(hand->projection)) {
        record->own_crs = ge_arena_copy(&hand->arena, own_crs, strlen(own_crs) + 1, err);
        return record->own_crs != NULL;
    }
    const bool single = draft->type == GE_WKB_LINESTRING || draft->type == GE_WKB_POLYGON;
    const uint32_t type = draft->type + (promoted && single ? GE_WKB_MULTIPOINT - GE_WKB_POINT : 0);
    /* A type of 0 is a null geometry, which stays null. */
    return !hand->projection->active || type == 0 ||
           ge_wkb_write(shape, type, draft, &hand->arena, &record->wkb, err);
}

/* The parts of one shape may lie at both ends of a world map. */
static bool comes_near(const ge_shape *shape, ge_box near)
{
    for (size_t p = 0; ge_box_meets(near, shape->box) && p < shape->n_paths; p++)
        if (ge_box_meets(near, ge_box_of(shape->paths[p].xy, shape->paths[p].count)))
            return true;
    return false;
}

static bool place_feature(void *data, ge_hand *hand, ge_error *err)
{
    const filling *f = data;
    ge_scene *scene = f->scene;
    const ge_recipe *recipe = &scene->job->recipe;
    const size_t at = f->offset + hand->index - f->first;
    const int class_index = recipe->by ? ge_class_of(recipe, hand->batch, hand->index) : 0;
    scene->origins.at[at] =
        (ge_origin){ge_batch_fid(hand->batch, hand->index), f->layer, class_index};
    hand->tally.features++;
    hand->tally.unclassed += class_index == GE_UNCLASSED;
    ge_shape *shape = &scene->shapes.at[at];
    GE_TRY(ge_hand_read(hand, shape, err));
    hand->tally.empty += shape->n_paths == 0 && class_index >= 0;
    if (class_index < 0 ||
        (!hand->raw.curved && ge_projection_out_of_reach(hand->projection, shape->box, f->reach))) {
        const double degree = hand->projection->transform.source_degree;
        const bool ok = degree == 0 || ge_lonlat_check(shape, degree, err);
        *shape = ge_shape_none();
        return ok;
    }
    ge_draft *draft = NULL;
    GE_TRY(ge_hand_project(hand, shape, &draft, err));
    hand->tally.near += hand->tally.near == 0 && comes_near(shape, f->near);
    if (scene->keeps_records) {
        hand->tally.cut += isfinite(shape->trusted) != 0;
        GE_TRY(keep_record(hand, shape, draft, scene->job->layers[f->layer].promoted,
                           &scene->records.at[at], err));
    }
    return ge_shape_keep(shape, &hand->arena, err);
}

static bool append(ge_scene *scene, ge_placer *placer, int layer, ge_batch *batch, size_t first,
                   size_t count, ge_error *err)
{
    ge_job *job = scene->job;
    const ge_recipe *r = &job->recipe;
    const size_t offset = scene->shapes.n, total = offset + count;
    GE_TRY(GE_RESERVE(scene->shapes, total, err) && GE_RESERVE(scene->origins, total, err));
    if (scene->keeps_records) {
        GE_TRY(GE_RESERVE(scene->records, total, err));
        for (size_t i = first; i < first + count; i++) {
            scene->records.at[scene->records.n++] =
                (ge_record){.feature = batch->features ? batch->features[i] : NULL};
            if (batch->features)
                batch->features[i] = NULL;
        }
    }
    const ge_box place = ge_recipe_place(r);
    const bool needs_all = job->opening.view == GE_VIEW_VECTOR && r->frame != GE_FRAME_TILE;
    filling f = {scene,
                 placer,
                 layer,
                 first,
                 offset,
                 needs_all ? INFINITY : ge_coding_reach(&r->coding),
                 ge_box_pad(place, GE_MAX(ge_box_longer_side(place), 10 * r->coding.scale))};
    const bool ok =
        ge_placer_each(placer, &job->source.layers[layer], &job->layers[layer].projection, batch,
                       first, count, place_feature, &f, err);
    scene->count = scene->shapes.n = scene->origins.n = ok ? total : offset;
    return ok;
}

static void adopt_arenas(ge_scene *scene, ge_placer *placer)
{
    for (size_t w = 0; w < placer->hands.n; w++)
        if (placer->hands.at[w])
            ge_arena_adopt(&scene->arena, &placer->hands.at[w]->arena);
}

static void drop_shapes(ge_scene *scene)
{
    while (scene->records.n > 0)
        OGR_F_Destroy(scene->records.at[--scene->records.n].feature);
    ge_arena_free(&scene->arena);
    scene->count = scene->shapes.n = scene->origins.n = 0;
}

bool ge_scene_refill(ge_scene *scene, ge_placer *placer, int layer, ge_batch *batch, size_t first,
                     size_t count, ge_error *err)
{
    drop_shapes(scene);
    const bool ok = append(scene, placer, layer, batch, first, count, err);
    adopt_arenas(scene, placer);
    return ok;
}

void ge_scene_clear(ge_scene *scene)
{
    drop_shapes(scene);
    free(scene->shapes.at);
    free(scene->origins.at);
    free(scene->records.at);
    free(scene->tokens.at);
    *scene = (ge_scene){.job = scene->job};
}

void ge_scene_free(ge_scene *scene)
{
    if (scene)
        ge_scene_clear(scene);
    free(scene);
}

static bool append_batch(void *data, ge_batch *batch, ge_error *err)
{
    const filling *f = data;
    return append(f->scene, f->placer, f->layer, batch, 0, batch->count, err);
}

static bool unite_groups(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    const filling *f = data;
    const ge_scene *s = f->scene;
    ge_hand *hand = ge_placer_hand(f->placer, worker, err);
    GE_TRY(hand);
    for (size_t g = first; g < end; g++)
        GE_TRY(ge_shape_union(s->shapes.at, s->members + s->member_start[g],
                              s->member_start[g + 1] - s->member_start[g], &hand->arena,
                              &s->groups[g], err));
    return true;
}

static bool form_groups(ge_scene *s, ge_placer *placer, ge_scene_plan plan, ge_error *err)
{
    const bool by_class = s->job->recipe.by != NULL;
    s->count = s->group_count = by_class ? s->job->recipe.class_count : (size_t)plan.layer_count;
    s->groups = ge_arena_alloc(&s->arena, s->count * sizeof *s->groups, err);
    s->members = ge_arena_alloc(&s->arena, s->shapes.n * sizeof *s->members, err);
    /* Counted two places up, summed, then advanced while filling: each entry ends as a start. */
    size_t *start = s->member_start =
        ge_arena_alloc(&s->arena, (s->count + 2) * sizeof *start, err);
    GE_TRY(s->groups && s->members && start);
    memset(start, 0, (s->count + 2) * sizeof *start);
    double vertices = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < s->shapes.n; i++) {
            const int g =
                by_class ? s->origins.at[i].class_index : s->origins.at[i].layer - plan.first_layer;
            if (g >= 0 && pass == 0)
                start[g + 2]++;
            else if (g >= 0)
                s->members[start[g + 1]++] = i;
            vertices += (double)s->shapes.at[i].n_vertices / 2;
        }
        for (size_t g = 2; pass == 0 && g < s->count + 2; g++)
            start[g] += start[g - 1];
    }
    filling f = {.scene = s, .placer = placer};
    return ge_placer_prepare(placer, err) &&
           ge_crew_run(&placer->crew, s->count, 20 * vertices, unite_groups, &f, err);
}

static bool load(ge_scene *scene, ge_placer *placer, ge_scene_plan plan, ge_error *err)
{
    ge_job *job = scene->job;
    const bool features = plan.records && job->opening.view == GE_VIEW_VECTOR;
    for (int l = plan.first_layer; l < plan.first_layer + plan.layer_count; l++) {
        filling f = {.scene = scene, .placer = placer, .layer = l};
        GE_TRY(ge_scan(&job->source, l, features ? GE_READ_FEATURES : GE_READ_SHAPES,
                       job->threads > 1, 0, append_batch, &f, err));
        ge_placer_report(placer, l);
        if (job->source.layers[l].defn)
            ge_layer_drop_cache(&job->source.layers[l]);
    }
    if (job->recipe.by || plan.merge_layers)
        GE_TRY(form_groups(scene, placer, plan, err));
    return job->recipe.frame != GE_FRAME_TILE ||
           (ge_placer_prepare(placer, err) && ge_scene_find_tiles(scene, &placer->crew, err));
}

ge_scene *ge_scene_load(ge_job *job, ge_scene_plan plan, ge_error *err)
{
    ge_scene *scene = ge_alloc(1, sizeof *scene, err);
    if (!scene)
        return NULL;
    scene->job = job;
    plan.records |= job->recipe.own_crs;
    scene->keeps_records = plan.records;
    ge_placer placer = {.job = job};
    const bool ok = load(scene, &placer, plan, err);
    adopt_arenas(scene, &placer);
    ge_placer_free(&placer);
    if (ok)
        return scene;
    ge_scene_free(scene);
    return NULL;
}
