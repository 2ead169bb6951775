#include "algs/scene/sides.h"

#include <cpl_conv.h>

static const struct {
    const char *name;
    OGRFieldType type;
} sides[GE_SIDE_COUNT] = {
    [GE_SIDE_FID] = {"fid", OFTInteger64},
    [GE_SIDE_CLASS] = {"class", OFTString},
    [GE_SIDE_TILE_ID] = {"tile_id", OFTInteger64},
    [GE_SIDE_SOURCE_FID] = {"source_fid", OFTInteger64},
    [GE_SIDE_GRID_XMIN] = {"grid_xmin", OFTReal},
    [GE_SIDE_GRID_YMIN] = {"grid_ymin", OFTReal},
    [GE_SIDE_GRID_RESOLUTION] = {"grid_resolution", OFTReal},
    [GE_SIDE_GRID_CRS] = {"grid_crs", OFTString},
};

const char *ge_side_name(ge_side side)
{
    return sides[side].name;
}

OGRFieldType ge_side_type(const ge_recipe *recipe, ge_side side)
{
    return side == GE_SIDE_CLASS ? recipe->class_type : sides[side].type;
}

bool ge_side_applies(const ge_recipe *r, ge_side side)
{
    const bool tile = r->frame == GE_FRAME_TILE, feature = r->frame == GE_FRAME_FEATURE;
    const bool applies[GE_SIDE_COUNT] = {
        [GE_SIDE_FID] = !r->by && !tile,
        [GE_SIDE_CLASS] = r->by != NULL,
        [GE_SIDE_TILE_ID] = tile,
        [GE_SIDE_SOURCE_FID] = tile && !r->by,
        [GE_SIDE_GRID_XMIN] = tile || feature,
        [GE_SIDE_GRID_YMIN] = tile || feature,
        [GE_SIDE_GRID_RESOLUTION] = feature,
        [GE_SIDE_GRID_CRS] = r->own_crs,
    };
    return applies[side];
}

static ge_side_value class_value(const ge_recipe *r, const char *name)
{
    return r->class_type == OFTInteger64 ? (ge_side_value){.integer = CPLAtoGIntBig(name)}
           : r->class_type == OFTReal    ? (ge_side_value){.real = CPLAtof(name)}
                                         : (ge_side_value){.text = name};
}

ge_side_value ge_side_of(const ge_scene *scene, size_t i, ge_side side)
{
    const ge_recipe *r = &scene->job->recipe;
    const ge_subject subject = ge_scene_subject(scene, i);
    switch (side) {
    case GE_SIDE_FID:
    case GE_SIDE_SOURCE_FID:
        return (ge_side_value){.integer = scene->origins.at[subject.index].fid};
    case GE_SIDE_CLASS:
        return class_value(r, r->classes[subject.index]);
    case GE_SIDE_TILE_ID:
        return (ge_side_value){.integer = subject.tile};
    case GE_SIDE_GRID_CRS:
        return (ge_side_value){.text = scene->records.at[subject.index].own_crs};
    default:
        break;
    }
    ge_sample sample;
    ge_scene_sample(scene, i, &sample);
    if (r->frame == GE_FRAME_FEATURE && sample.shape->n_paths == 0)
        return (ge_side_value){.real = NAN};
    return (ge_side_value){.real = side == GE_SIDE_GRID_XMIN   ? ge_axis_at(&sample.grid.x, 0)
                                   : side == GE_SIDE_GRID_YMIN ? ge_axis_at(&sample.grid.y, 0)
                                                               : sample.grid.x.step};
}
