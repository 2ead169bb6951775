/* Numbers a scene's samples, and encodes them. */
#include "algs/scene/scene.h"
#include "algs/source/reader.h"

ge_subject ge_scene_subject(const ge_scene *scene, size_t i)
{
    if (scene->job->recipe.frame != GE_FRAME_TILE)
        return (ge_subject){i, 0};
    if (scene->groups)
        return (ge_subject){i % scene->group_count,
                            ge_scene_tile_id(scene, i / scene->group_count)};
    return (ge_subject){(uint32_t)scene->tokens.at[i], (int64_t)(scene->tokens.at[i] >> 32)};
}

void ge_scene_sample(const ge_scene *scene, size_t i, ge_sample *out)
{
    const ge_subject subject = ge_scene_subject(scene, i);
    const ge_shape *shapes = scene->groups ? scene->groups : scene->shapes.at;
    ge_recipe_sample(&scene->job->recipe, &shapes[subject.index], subject.tile, out);
}

typedef struct {
    const ge_scene *scene;
    ge_selection selection;
} chosen;

static size_t number_of(const chosen *c, size_t i)
{
    return c->selection.list ? c->selection.list[i] : c->selection.first + i;
}

static void give_sample(const void *data, size_t i, ge_sample *out)
{
    const chosen *c = data;
    ge_scene_sample(c->scene, number_of(c, i), out);
}

/* Only a shape that was cut can fail to encode, so in a union that one is named. */
static void blame(const void *data, size_t i, ge_error *err)
{
    const ge_scene *s = ((const chosen *)data)->scene;
    size_t shape = ge_scene_subject(s, number_of(data, i)).index;
    if (s->groups) {
        size_t m = s->member_start[shape];
        const size_t end = s->member_start[shape + 1];
        while (m < end && isinf(s->shapes.at[s->members[m]].trusted))
            m++;
        if (m == end)
            return;
        shape = s->members[m];
    }
    const ge_origin *origin = &s->origins.at[shape];
    ge_blame_feature(&s->job->source.layers[origin->layer], origin->fid, err);
}

bool ge_scene_encode(const ge_scene *scene, ge_crew *crew, ge_selection selection,
                     const ge_window *window, ge_buffer out, ge_error *err)
{
    const chosen c = {scene, selection};
    const ge_request request = {.coding = scene->job->recipe.coding,
                                .count = selection.count,
                                .sample = give_sample,
                                .blame = blame,
                                .data = &c,
                                .window = *window,
                                .out = out};
    __atomic_fetch_add(&scene->job->computed,
                       selection.count * (uint64_t)(window->x.count * window->y.count),
                       __ATOMIC_RELAXED);
    return ge_encode(crew, &request, err);
}

bool ge_scene_encode_whole(const ge_scene *scene, ge_crew *crew, ge_selection selection,
                           bool north_up, void *out, ge_error *err)
{
    const ge_recipe *recipe = &scene->job->recipe;
    const ge_grid grid = ge_recipe_sample_grid(recipe);
    const ge_window window = ge_grid_whole(&grid);
    return selection.count == 0 ||
           ge_scene_encode(scene, crew, selection, &window,
                           ge_buffer_packed(out, recipe->coding.type, &window, north_up), err);
}
