/* Options with every default worked out. It does not change once its job is open. */
#ifndef GE_RECIPE_H
#define GE_RECIPE_H

#include "algs/options/options.h"
#include "kernel/encode.h"

#include <ogr_api.h>
#include <ogr_srs_api.h>

enum { GE_MAX_BANDS = 65535, GE_MAX_VECTOR_LENGTH = 1 << 24 };

typedef struct {
    const char *key; /* as a feature's label spells it */
    int index;
} ge_class_key;

typedef struct {
    ge_coding coding; /* on a fitted grid, the scale counts in cells */
    ge_frame frame;
    bool fitted; /* frame=feature without a resolution */

    OGRSpatialReferenceH crs; /* NULL if there is none, or each feature has its own */
    ge_crs_origin crs_origin;
    bool own_crs;

    ge_box extent; /* empty if there is none */
    ge_grid grid;  /* over the extent; for frame=feature, only its size and steps count */
    const ge_xy *point_list;
    ge_points points;
    ge_box point_bounds;

    double tile_size, tile_stride;
    ge_tiling tiling;
    int64_t tiles_x, tiles_y, min_features;
    bool clip;

    const char *by;
    size_t class_count;
    const char **classes;
    ge_class_key *class_keys; /* sorted by key */
    OGRFieldType class_type;

    ge_layout layout;
    ge_xy pixel_size; /* 0 if the map layout has none */
    bool columns, sparse;
    ge_arena arena;
} ge_recipe;

/* Takes what the options say, and all defaults that need no data. */
void ge_recipe_begin(ge_recipe *recipe, const ge_options *options);

/* Lays out the grid over recipe->extent, which is the data's bounds unless `given`. */
GE_CHECKED bool ge_recipe_lay_out(ge_recipe *recipe, const ge_options *options, bool given,
                                  ge_error *err);

void ge_recipe_free(ge_recipe *recipe);

/* The bounds of the extent and the reference points; empty for frame=feature. */
static inline ge_box ge_recipe_place(const ge_recipe *recipe)
{
    return ge_box_join(recipe->extent, recipe->point_bounds);
}

/* The grid of one sample, apart from where it lies. */
ge_grid ge_recipe_sample_grid(const ge_recipe *recipe);

/* The coordinates that label value `flat` of a sample: true ones in a fixed frame, else offsets
 * from the sample's own south-west corner, which for frame=feature count in cells. */
ge_xy ge_recipe_point(const ge_recipe *recipe, int64_t flat);

/* What a stored value is multiplied by to give the true one. */
static inline double ge_recipe_value_scale(const ge_recipe *recipe)
{
    return recipe->coding.encoding == GE_MPP && recipe->coding.type == GE_UINT8 ? 1.0 / 255 : 1;
}

/* Puts a shape on its grid; `tile` counts in flat order, and matters for frame=tile only. */
void ge_recipe_sample(const ge_recipe *recipe, const ge_shape *shape, int64_t tile, ge_sample *out);

/* Refuses a grid that is too large for one flat vector. */
GE_CHECKED bool ge_recipe_check_flat(const ge_recipe *recipe, ge_error *err);

static inline ge_word ge_recipe_name(const ge_recipe *recipe)
{
    return ge_option_word(GE_OPT_ENCODING, recipe->coding.encoding);
}

#endif
