/* The side arrays, as the public API gives them. */
#include "algs/api/api.h"
#include "algs/scene/sides.h"

static bool fill_side(const ge_scene *scene, ge_side side, ge_arena *arena, geoenc_side *out,
                      ge_error *err)
{
    _Static_assert(sizeof(ge_side_value) == sizeof(char *), "callers index the items by type");
    ge_side_value *items = ge_arena_alloc(arena, scene->count * sizeof *items, err);
    GE_TRY(items);
    for (size_t i = 0; i < scene->count; i++)
        items[i] = ge_side_of(scene, i, side);
    const OGRFieldType type = ge_side_type(&scene->job->recipe, side);
    *out = (geoenc_side){ge_side_name(side),
                         type == OFTString ? GEOENC_TEXT
                         : type == OFTReal ? GEOENC_FLOAT64
                                           : GEOENC_INT64,
                         scene->count, items};
    return true;
}

const geoenc_side *ge_sides_list(const ge_scene *scene, ge_arena *arena, ge_error *err)
{
    static const geoenc_side none = {0};
    /* A merged layer is no feature, and has no class. */
    if (!scene || (scene->groups && !scene->job->recipe.by))
        return &none;
    const ge_recipe *r = &scene->job->recipe;
    geoenc_side *list = ge_arena_alloc(arena, (GE_SIDE_COUNT + 2) * sizeof *list, err), *at = list;
    if (!list)
        return NULL;
    for (int side = 0; side < GE_SIDE_COUNT; side++)
        if (ge_side_applies(r, side) && !fill_side(scene, side, arena, at++, err))
            return NULL;
    if (ge_has_tile_offsets(r))
        *at++ =
            (geoenc_side){GE_TILE_OFFSET, GEOENC_INT64, scene->tile_count + 1, scene->tile_start};
    *at = none;
    return list;
}
