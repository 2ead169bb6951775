/* The labels that go beside a sample's values, as fields or as arrays. */
#ifndef GE_SIDES_H
#define GE_SIDES_H

#include "algs/scene/scene.h"

typedef enum {
    GE_SIDE_FID,
    GE_SIDE_CLASS,
    GE_SIDE_TILE_ID,
    GE_SIDE_SOURCE_FID,
    GE_SIDE_GRID_XMIN,
    GE_SIDE_GRID_YMIN,
    GE_SIDE_GRID_RESOLUTION,
    GE_SIDE_GRID_CRS,
    GE_SIDE_COUNT
} ge_side;

/* Which member counts follows from the type. A sample of no shape has NaN or "" for its grid. */
typedef union {
    int64_t integer;
    double real;
    const char *text;
} ge_side_value;

const char *ge_side_name(ge_side side);
bool ge_side_applies(const ge_recipe *recipe, ge_side side);
/* OFTInteger64, OFTReal or OFTString. */
OGRFieldType ge_side_type(const ge_recipe *recipe, ge_side side);
ge_side_value ge_side_of(const ge_scene *scene, size_t i, ge_side side);

/* The scene's `tile_start` goes beside samples that are tokens, under this name. */
#define GE_TILE_OFFSET "tile_offset"

static inline bool ge_has_tile_offsets(const ge_recipe *recipe)
{
    return recipe->frame == GE_FRAME_TILE && !recipe->by;
}

#endif
