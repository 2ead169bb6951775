#include "kernel/index.h"

#include <stdlib.h>

/* Fewer paths than this are indexed in the order given. */
enum { SORT_FROM = 32 };
#define NOWHERE (100 * GE_MAX_COORDINATE)

/* Sorts `count` keys, each the number of a path, by where those paths start. */
static void sort_by_place(const ge_shape *shape, uint64_t *keys, size_t count)
{
    if (shape->n_paths < SORT_FROM || count < 2)
        return;
    for (size_t i = 0; i < count; i++)
        keys[i] |= (uint64_t)ge_locality_key(shape->box, shape->paths[keys[i]].xy[0]) << 32;
    ge_sort_keys(keys, count);
}

/* Brings neighbouring paths together, and keeps the rings of each polygon adjacent. The low half of
 * each key is the number of a path. */
static void order_paths(const ge_shape *shape, uint64_t *order)
{
    size_t parts = 0;
    for (size_t p = 0; p < shape->n_paths; p = ge_part_end(shape->paths, shape->n_paths, p))
        order[parts++] = p;
    sort_by_place(shape, order, parts);
    /* From the back, so that no part's rings overwrite a part still to come; when as many places
     * as parts are left, each of those is one path, and in its place. */
    for (size_t at = shape->n_paths; parts < at;) {
        const size_t first = (uint32_t)order[--parts];
        const size_t count = ge_part_end(shape->paths, shape->n_paths, first) - first;
        at -= count;
        for (size_t i = 0; i < count; i++)
            order[at + i] = first + i;
        sort_by_place(shape, order + at, count);
    }
}

static bool allocate_level(ge_level *level, size_t count, ge_arena *arena, ge_error *err)
{
    *level = (ge_level){count, ge_arena_alloc(arena, count * sizeof(ge_index_node), err)};
    return level->nodes != NULL;
}

/* Records geocoded to one spot are common, and culling cannot tell them apart. */
static bool repeats_point(const ge_path *path, const ge_path *previous)
{
    return path->kind == GE_POINT && previous->kind == GE_POINT && path->xy->x == previous->xy->x &&
           path->xy->y == previous->xy->y;
}

/* Returns how many runs there are. */
static size_t cut_runs(const ge_shape *shape, const uint64_t *order, ge_path *runs,
                       ge_index_node *nodes)
{
    size_t n = 0;
    for (size_t p = 0; p < shape->n_paths; p++) {
        /* In this order the paths lie all over memory. */
        if (p + 16 < shape->n_paths) {
            __builtin_prefetch(&shape->paths[(uint32_t)order[p + 16]]);
            __builtin_prefetch(shape->paths[(uint32_t)order[p + 8]].xy);
        }
        const ge_path *path = &shape->paths[(uint32_t)order[p]];
        const size_t segments =
            n > 0 && repeats_point(path, &runs[n - 1]) ? 0 : ge_path_segments(path);
        for (size_t s = 0; s < segments; s += GE_RUN_SEGMENTS, n++) {
            ge_path run = *path;
            run.xy += s;
            run.count = (uint32_t)GE_MIN(segments - s, GE_RUN_SEGMENTS) + ge_path_step(path);
            runs[n] = run;
            const ge_box box = ge_box_of(run.xy, run.count);
            const ge_xy nowhere = {NOWHERE, NOWHERE};
            nodes[n] = (ge_index_node){box, run.kind == GE_FILL ? nowhere : run.xy[run.count / 2],
                                       box.xmax};
        }
    }
    for (size_t first = 0, end = 0; first < n; first = end) {
        end = ge_part_end(runs, n, first);
        double furthest = nodes[first].east;
        for (size_t r = first; r < end; r++)
            furthest = GE_MAX(furthest, nodes[r].east);
        for (size_t r = first; r < end; r++)
            nodes[r].east = furthest;
    }
    return n;
}

static void summarise(const ge_level *below, ge_level *level)
{
    for (size_t i = 0; i < level->count; i++) {
        const size_t first = i * GE_FANOUT, end = GE_MIN(first + GE_FANOUT, below->count);
        ge_index_node node = below->nodes[(first + end) / 2];
        for (const ge_index_node *child = below->nodes + first; child < below->nodes + end; child++)
            node = (ge_index_node){ge_box_join(node.box, child->box),
                                   node.point.x == NOWHERE ? child->point : node.point,
                                   GE_MAX(node.east, child->east)};
        level->nodes[i] = node;
    }
}

const ge_index *ge_index_build(const ge_shape *shape, ge_arena *arena, ge_error *err)
{
    size_t count = 0;
    for (size_t p = 0; p < shape->n_paths; p++)
        count += ((size_t)ge_path_segments(&shape->paths[p]) - 1) / GE_RUN_SEGMENTS + 1;
    ge_index *index = ge_arena_alloc(arena, sizeof *index, err);
    ge_path *runs = ge_arena_alloc(arena, count * sizeof *runs, err);
    if (!index || !runs || !allocate_level(&index->levels[0], count, arena, err))
        return NULL;
    uint64_t *order = ge_alloc(shape->n_paths, sizeof *order, err);
    if (!order)
        return NULL;
    order_paths(shape, order);
    count = index->levels[0].count = cut_runs(shape, order, runs, index->levels[0].nodes);
    free(order);

    index->runs = runs;
    for (index->top = 0; count > GE_FANOUT; index->top++) {
        count = (count + GE_FANOUT - 1) / GE_FANOUT;
        ge_level *level = &index->levels[index->top + 1];
        if (!allocate_level(level, count, arena, err))
            return NULL;
        summarise(level - 1, level);
    }
    return index;
}

static bool collect(const ge_index *index, int depth, size_t first, ge_box box, ge_path_list *found,
                    ge_error *err)
{
    const ge_level *level = &index->levels[depth];
    for (size_t i = first; i < GE_MIN(first + GE_FANOUT, level->count); i++) {
        ge_box influence = level->nodes[i].box;
        influence.xmax = level->nodes[i].east;
        if (ge_box_meets(influence, box))
            GE_TRY(depth == 0 ? GE_PUSH(*found, index->runs[i], err)
                              : collect(index, depth - 1, i * GE_FANOUT, box, found, err));
    }
    return true;
}

bool ge_shape_near(const ge_shape *shape, ge_box box, ge_path_list *scratch, ge_shape *found,
                   ge_error *err)
{
    *found = *shape;
    if (!ge_box_meets(shape->box, box)) {
        found->n_paths = 0;
    } else if (shape->index) {
        scratch->n = 0;
        GE_TRY(collect(shape->index, shape->index->top, 0, box, scratch, err));
        found->paths = scratch->at;
        found->n_paths = scratch->n;
    }
    found->index = NULL;
    return true;
}
