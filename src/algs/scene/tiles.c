/* Pairs shapes with the tiles they touch. Each shape looks only at the tiles under its own box. */
#include "algs/scene/scene.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    GE_VEC(uint64_t) tokens;
    size_t shape;
    int64_t tiles_x;
    char apart[64]; /* keeps workers off each other's cache lines */
} finds;

typedef struct {
    const ge_scene *scene;
    ge_crew *crew;
    finds *per_worker;
} search;

static bool add_tokens(void *data, int64_t row, int64_t first, int64_t end, ge_error *err)
{
    finds *f = data;
    for (int64_t column = first; column < end; column++)
        GE_TRY(GE_PUSH(f->tokens, (uint64_t)(row * f->tiles_x + column) << 32 | f->shape, err));
    return true;
}

static bool find_for_shapes(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    const search *s = data;
    const ge_recipe *r = &s->scene->job->recipe;
    const ge_window all = {{0, r->tiles_x, NULL}, {0, r->tiles_y, NULL}};
    ge_workspace *workspace = ge_crew_workspace(s->crew, worker, err);
    GE_TRY(workspace);
    finds *f = &s->per_worker[worker];
    f->tiles_x = r->tiles_x;
    for (f->shape = first; f->shape < end; f->shape++)
        GE_TRY(ge_touched(workspace, &s->scene->shapes.at[f->shape], r->coding.outline, &r->grid,
                          r->tiling, &all, add_tokens, f, err));
    return true;
}

static bool find_tokens(ge_scene *scene, ge_crew *crew, ge_error *err)
{
    if (scene->shapes.n > UINT32_MAX)
        return GE_FAIL(err, "frame=tile takes at most 2^32 features");
    search s = {scene, crew, ge_alloc((size_t)crew->threads, sizeof(finds), err)};
    GE_TRY(s.per_worker);
    bool ok = ge_crew_run(crew, scene->shapes.n, 300.0 * (double)scene->shapes.n, find_for_shapes,
                          &s, err);
    for (int w = 0; w < crew->threads; w++) {
        const finds *f = &s.per_worker[w];
        if (ok && f->tokens.n > 0 &&
            (ok = GE_RESERVE(scene->tokens, scene->tokens.n + f->tokens.n, err))) {
            memcpy(scene->tokens.at + scene->tokens.n, f->tokens.at,
                   f->tokens.n * sizeof(uint64_t));
            scene->tokens.n += f->tokens.n;
        }
        free(f->tokens.at);
    }
    free(s.per_worker);
    ge_sort_keys(scene->tokens.at, scene->tokens.n);
    return ok;
}

/* One past the last token of `tile`, whose tokens start at `first`. */
static size_t tile_end(const ge_scene *scene, size_t first, int64_t tile)
{
    while (first < scene->tokens.n && (int64_t)(scene->tokens.at[first] >> 32) == tile)
        first++;
    return first;
}

/* Drops the tokens of tiles that have too few, and lists the other tiles. */
static bool keep_tiles(ge_scene *scene, ge_error *err)
{
    const ge_recipe *r = &scene->job->recipe;
    const bool all = r->min_features == 0;
    const size_t tiles = (size_t)(r->tiles_x * r->tiles_y),
                 most = all ? tiles : GE_MIN(tiles, scene->tokens.n);
    scene->tile_start = ge_arena_alloc(&scene->arena, (most + 1) * sizeof(int64_t), err);
    scene->tile_ids = all ? NULL : ge_arena_alloc(&scene->arena, most * sizeof(int64_t), err);
    GE_TRY(scene->tile_start && (all || scene->tile_ids));
    size_t kept = 0;
    for (size_t first = 0, end = 0; all ? scene->tile_count < tiles : first < scene->tokens.n;
         first = end) {
        const int64_t tile =
            all ? (int64_t)scene->tile_count : (int64_t)(scene->tokens.at[first] >> 32);
        end = tile_end(scene, first, tile);
        if (end - first < (size_t)r->min_features)
            continue;
        if (!all)
            scene->tile_ids[scene->tile_count] = tile;
        scene->tile_start[scene->tile_count++] = (int64_t)kept;
        while (first < end)
            scene->tokens.at[kept++] = scene->tokens.at[first++];
    }
    scene->tile_start[scene->tile_count] = (int64_t)kept;
    scene->tokens.n = kept;
    return true;
}

bool ge_scene_find_tiles(ge_scene *scene, ge_crew *crew, ge_error *err)
{
    const ge_recipe *r = &scene->job->recipe;
    if (scene->groups && r->min_features == 0)
        scene->tile_count = (size_t)(r->tiles_x * r->tiles_y);
    else
        GE_TRY(find_tokens(scene, crew, err) && keep_tiles(scene, err));
    scene->count = scene->groups ? scene->tile_count * scene->group_count : scene->tokens.n;
    return true;
}
