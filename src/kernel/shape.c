#include "kernel/shape.h"

#include "kernel/index.h"

#include <stdlib.h>

/* Below this many vertices, building an index costs more than it saves. */
enum { INDEX_FROM = 256 };

ge_shape ge_shape_none(void)
{
    return (ge_shape){.box = ge_box_empty(), .trusted = INFINITY};
}

size_t ge_part_end(const ge_path *paths, size_t n_paths, size_t first)
{
    size_t end = first + 1;
    if (ge_path_encloses(&paths[first]))
        while (end < n_paths && ge_path_encloses(&paths[end]) &&
               paths[end].polygon == paths[first].polygon)
            end++;
    return end;
}

static bool index_if_large(ge_shape *shape, ge_arena *arena, ge_error *err)
{
    if (shape->n_vertices < INDEX_FROM)
        return true;
    shape->index = ge_index_build(shape, arena, err);
    return shape->index != NULL;
}

bool ge_shape_keep(ge_shape *shape, ge_arena *arena, ge_error *err)
{
    ge_path *paths = ge_arena_copy(arena, shape->paths, shape->n_paths * sizeof *paths, err);
    GE_TRY(paths);
    for (size_t p = 0; p < shape->n_paths; p++) {
        paths[p].xy = ge_arena_copy(arena, paths[p].xy, paths[p].count * sizeof(ge_xy), err);
        GE_TRY(paths[p].xy);
    }
    shape->paths = paths;
    return index_if_large(shape, arena, err);
}

bool ge_shape_union(const ge_shape *shapes, const size_t *members, size_t count, ge_arena *arena,
                    ge_shape *out, ge_error *err)
{
    if (count == 1) {
        *out = shapes[members[0]];
        return true;
    }
    size_t n_paths = 0;
    for (size_t m = 0; m < count; m++)
        n_paths += shapes[members[m]].n_paths;
    ge_path *paths = ge_arena_alloc(arena, n_paths * sizeof *paths, err);
    GE_TRY(paths);
    *out = ge_shape_none();
    out->paths = paths;
    uint32_t part = 0;
    for (size_t m = 0; m < count; m++) {
        const ge_shape *member = &shapes[members[m]];
        for (size_t p = 0; p < member->n_paths; part++)
            for (size_t end = ge_part_end(member->paths, member->n_paths, p); p < end; p++) {
                paths[out->n_paths] = member->paths[p];
                paths[out->n_paths++].polygon = part;
            }
        out->n_vertices += member->n_vertices;
        out->box = ge_box_join(out->box, member->box);
        out->trusted = GE_MIN(out->trusted, member->trusted);
    }
    return index_if_large(out, arena, err);
}

void ge_draft_clear(ge_draft *draft)
{
    draft->xy.n = draft->paths.n = draft->path_start = 0;
    draft->polygons = draft->type = 0;
    draft->has_z = draft->has_m = draft->curved = false;
}

void ge_draft_clear_like(ge_draft *draft, const ge_draft *model)
{
    ge_draft_clear(draft);
    draft->type = model->type;
    draft->has_z = model->has_z;
    draft->has_m = model->has_m;
}

void ge_draft_free(ge_draft *draft)
{
    free(draft->xy.at);
    free(draft->zm.at);
    free(draft->paths.at);
    *draft = (ge_draft){0};
}

bool ge_draft_end_path(ge_draft *draft, ge_path_kind kind, ge_error *err)
{
    const size_t start = draft->path_start;
    if (draft->xy.n == start)
        return true;
    for (size_t i = start; i < draft->xy.n; i++) {
        const ge_xy v = draft->xy.at[i];
        if (!(fabs(v.x) <= GE_MAX_COORDINATE && fabs(v.y) <= GE_MAX_COORDINATE))
            return GE_FAIL(err, "the coordinate (%g, %g) is NaN, infinite or beyond %g", v.x, v.y,
                           GE_MAX_COORDINATE);
    }
    ge_path path = {.kind = kind, .polygon = draft->polygons};
    const ge_xy first = draft->xy.at[start], last = draft->xy.at[draft->xy.n - 1];
    if (ge_path_encloses(&path) && (first.x != last.x || first.y != last.y))
        GE_TRY(ge_draft_add(draft, first, ge_draft_zm(draft, start), err));
    if (draft->xy.n - start > UINT32_MAX)
        return GE_FAIL(err, "a line or ring has more than 2^32 vertices");
    path.count = (uint32_t)(draft->xy.n - start);
    draft->path_start = draft->xy.n;
    return GE_PUSH(draft->paths, path, err);
}

bool ge_draft_add_box(ge_draft *draft, ge_box box, ge_error *err)
{
    const ge_xy corners[] = {
        {box.xmin, box.ymin}, {box.xmax, box.ymin}, {box.xmax, box.ymax}, {box.xmin, box.ymax}};
    ge_draft_new_polygon(draft);
    for (size_t i = 0; i < GE_COUNT(corners); i++)
        GE_TRY(ge_draft_add_xy(draft, corners[i], err));
    return ge_draft_end_path(draft, GE_RING, err);
}

ge_shape ge_draft_shape(ge_draft *draft)
{
    ge_shape shape = ge_shape_none();
    for (size_t p = 0; p < draft->paths.n; p++) {
        draft->paths.at[p].xy = draft->xy.at + shape.n_vertices;
        shape.n_vertices += draft->paths.at[p].count;
    }
    shape.paths = draft->paths.at;
    shape.n_paths = draft->paths.n;
    shape.box = ge_box_of(draft->xy.at, shape.n_vertices);
    return shape;
}
