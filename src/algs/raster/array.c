#include "algs/raster/array.h"

#include "algs/options/descriptor.h"
#include "algs/raster/slab.h"

#include <cpl_conv.h>
#include <cpl_string.h>

enum { BLOCK_SIDE = 512, BLOCK_BYTES = 4 << 20, LABEL_BLOCK = 1 << 18 };

int ge_group_count(const ge_job *job)
{
    return job->recipe.by ? 1 : job->source.layer_count;
}

static bool load(ge_group *g, ge_error *err)
{
    return g->scene || (g->scene = ge_scene_load(g->job, g->plan, err));
}

static int add_dimension(ge_group *g, const char *name, uint64_t size)
{
    g->dimensions[g->dimension_count] = (ge_dimension){name, "", "", size, -1};
    return g->dimension_count++;
}

static ge_variable *add_variable(ge_group *g, const char *name, int holds, GDALDataType type,
                                 int dimension)
{
    ge_variable *v = &g->variables[g->variable_count];
    *v = (ge_variable){
        .holds = holds, .rank = 1, .dimensions = {dimension}, .type = type, .scale = 1};
    snprintf(v->name, sizeof v->name, "%s", name);
    v->block[0] = GE_MAX(GE_MIN(g->dimensions[dimension].size, LABEL_BLOCK), 1);
    if (strcmp(name, g->dimensions[dimension].name) == 0)
        g->dimensions[dimension].labels = g->variable_count;
    g->variable_count++;
    return v;
}

static void add_side(ge_group *g, ge_side side, int dimension, size_t samples_per_item)
{
    const ge_recipe *r = &g->job->recipe;
    const OGRFieldType type = ge_side_type(r, side);
    ge_variable *v = add_variable(g, ge_side_name(side), GE_HOLDS_SIDE,
                                  type == OFTString ? GDT_Unknown
                                  : type == OFTReal ? GDT_Float64
                                                    : GDT_Int64,
                                  dimension);
    v->side = side;
    v->samples_per_item = samples_per_item;
    if (type != OFTString)
        return;
    /* Zarr stores text at a fixed length, and xarray gives bytes unless told their encoding. */
    v->text_length = 1;
    for (size_t i = 0; i < g->dimensions[dimension].size; i++)
        v->text_length = GE_MAX(
            v->text_length,
            strlen(side == GE_SIDE_CLASS ? r->classes[i] : ge_side_of(g->scene, i, side).text));
    v->attributes = CSLSetNameValue(NULL, "_Encoding", "utf-8");
}

/* Returns how many leading dimensions the values have. */
static int add_sample_dimensions(ge_group *g)
{
    const ge_recipe *r = &g->job->recipe;
    const bool chips = r->by && r->frame == GE_FRAME_TILE;
    if (chips)
        add_dimension(g, "tile",
                      g->scene ? g->scene->tile_count : (uint64_t)(r->tiles_x * r->tiles_y));
    const int last = r->by ? add_dimension(g, "class", r->class_count)
                           : add_dimension(g, "sample", g->scene->count);
    for (int side = 0; side < GE_SIDE_COUNT; side++) {
        const bool per_tile = chips && side != GE_SIDE_CLASS;
        if (ge_side_applies(r, side))
            add_side(g, side, per_tile ? 0 : last, per_tile ? r->class_count : 1);
    }
    return last + 1;
}

static void add_grid_dimensions(ge_group *g)
{
    const ge_recipe *r = &g->job->recipe;
    const ge_grid grid = ge_recipe_sample_grid(r);
    const int y = grid.points ? add_dimension(g, "point", grid.points->count)
                              : add_dimension(g, "y", (uint64_t)ge_grid_rows(&grid));
    const int x = grid.points ? y : add_dimension(g, "x", (uint64_t)ge_grid_columns(&grid));
    add_variable(g, "y", GE_HOLDS_Y, GDT_Float64, y);
    add_variable(g, "x", GE_HOLDS_X, GDT_Float64, x);
    if (r->frame == GE_FRAME_FIXED && !grid.points) {
        g->dimensions[y].type = GDAL_DIM_TYPE_HORIZONTAL_Y;
        g->dimensions[y].direction = "NORTH";
        g->dimensions[x].type = GDAL_DIM_TYPE_HORIZONTAL_X;
        g->dimensions[x].direction = "EAST";
    }
}

static void add_values(ge_group *g, int leading)
{
    const ge_recipe *r = &g->job->recipe;
    char labels[256] = "";
    for (const ge_variable *v = g->variables; v < g->variables + g->variable_count; v++)
        if (strcmp(v->name, g->dimensions[v->dimensions[0]].name) != 0)
            snprintf(labels + strlen(labels), sizeof labels - strlen(labels), "%s%.31s",
                     labels[0] ? " " : "", v->name);
    ge_variable *v =
        add_variable(g, ge_recipe_name(r).text, GE_HOLDS_VALUES, ge_gdal_type(r->coding.type), 0);
    v->rank = g->dimension_count;
    uint64_t room = BLOCK_BYTES / ge_type_size(r->coding.type);
    for (int d = v->rank - 1; d >= 0; d--) {
        v->dimensions[d] = d;
        v->block[d] = GE_MAX(
            GE_MIN(g->dimensions[d].size, d >= leading && !r->grid.points ? BLOCK_SIDE : room), 1);
        room /= v->block[d];
    }
    v->scale = ge_recipe_value_scale(r);
    v->georeferenced = r->crs && r->frame == GE_FRAME_FIXED && !r->grid.points;
    v->attributes = CSLSetNameValue(NULL, GE_METADATA_ITEM, g->job->stored);
    if (labels[0])
        v->attributes = CSLSetNameValue(v->attributes, "coordinates", labels);
}

static bool describe(ge_group *g, ge_error *err)
{
    const ge_recipe *r = &g->job->recipe;
    /* Only with `by`, and no tile left out, is the shape known without reading the source. */
    if (!r->by || (r->frame == GE_FRAME_TILE && r->min_features > 0))
        GE_TRY(load(g, err));
    if (g->scene && g->scene->count == 0)
        return GE_FAIL(err, "there are no samples, and an array cannot be empty; check where%s",
                       r->frame == GE_FRAME_TILE ? ", extent and min_features" : "");
    const int leading = add_sample_dimensions(g);
    add_grid_dimensions(g);
    add_values(g, leading);
    if (ge_has_tile_offsets(r))
        add_variable(g, GE_TILE_OFFSET, GE_HOLDS_TILE_OFFSETS, GDT_Int64,
                     add_dimension(g, "tile_edge", g->scene->tile_count + 1));
    return true;
}

ge_group *ge_group_open(ge_job *job, int index, ge_error *err)
{
    ge_group *g = ge_alloc(1, sizeof *g, err);
    if (!g)
        return NULL;
    g->job = ge_job_retain(job);
    g->crew = ge_job_crew(job);
    g->name = ge_group_count(job) > 1 ? job->source.layers[index].name : "";
    g->plan = (ge_scene_plan){.first_layer = index,
                              .layer_count = job->recipe.by ? job->source.layer_count : 1};
    if (describe(g, err))
        return g;
    ge_group_close(g);
    return NULL;
}

void ge_group_close(ge_group *g)
{
    if (!g)
        return;
    for (int i = 0; i < g->variable_count; i++)
        CSLDestroy(g->variables[i].attributes);
    ge_scene_free(g->scene);
    ge_crew_free(&g->crew);
    ge_job_release(g->job);
    free(g);
}

static size_t index_at(const ge_array_request *q, int dimension, size_t i)
{
    return (size_t)((int64_t)q->start[dimension] + (int64_t)i * q->step[dimension]);
}

static ge_side_value label_at(const ge_group *g, const ge_variable *v, size_t i)
{
    const ge_recipe *r = &g->job->recipe;
    if (v->holds == GE_HOLDS_SIDE)
        return ge_side_of(g->scene, i * v->samples_per_item, v->side);
    if (v->holds == GE_HOLDS_TILE_OFFSETS)
        return (ge_side_value){.integer = g->scene->tile_start[i]};
    const ge_grid grid = ge_recipe_sample_grid(r);
    const int64_t flat = v->holds == GE_HOLDS_X || grid.points
                             ? (int64_t)i
                             : ge_grid_flip(&grid, (int64_t)i) * ge_grid_columns(&grid);
    const ge_xy at = ge_recipe_point(r, flat);
    return (ge_side_value){.real = v->holds == GE_HOLDS_X ? at.x : at.y};
}

static void read_labels(const ge_group *g, const ge_variable *v, const ge_array_request *q)
{
    for (size_t i = 0; i < q->count[0]; i++) {
        const ge_side_value value = label_at(g, v, index_at(q, 0, i));
        const ptrdiff_t at = (ptrdiff_t)i * q->stride[0];
        if (v->type == GDT_Unknown)
            ((char **)q->data)[at] = CPLStrdup(value.text);
        else
            GDALCopyWords(&value, v->type, 0,
                          (char *)q->data + at * GDALGetDataTypeSizeBytes(q->type), q->type, 0, 1);
    }
}

static ge_slice slice_of(const ge_array_request *q, int d)
{
    return (ge_slice){(double)q->start[d], (double)q->step[d], (int64_t)q->count[d],
                      q->stride[d] * GDALGetDataTypeSizeBytes(q->type)};
}

static bool read_values(ge_group *g, const ge_variable *v, const ge_array_request *q, ge_error *err)
{
    const bool scattered = g->job->recipe.grid.points != NULL, chips = v->rank == GE_MAX_RANK;
    const int inner = chips;
    const size_t tiles = chips ? q->count[0] : 1, each = q->count[inner];
    /* Chips go in one call if the buffer spaces them evenly, else a tile at a time. */
    const size_t together = q->stride[0] == q->stride[inner] * (ptrdiff_t)each ? tiles : 1;
    size_t *samples = ge_alloc(together * each, sizeof *samples, err);
    ge_slab slab = {.samples = {0, together * each, samples},
                    .sample_stride = slice_of(q, inner).stride,
                    .y = scattered ? (ge_slice){0, 1, 1, 0} : slice_of(q, v->rank - 2),
                    .x = slice_of(q, v->rank - 1),
                    .type = q->type};
    bool ok = samples != NULL;
    for (size_t tile = 0; ok && tile < tiles; tile += together) {
        for (size_t i = 0; i < together * each; i++)
            samples[i] = (chips ? index_at(q, 0, tile + i / each) * g->scene->group_count : 0) +
                         index_at(q, inner, i % each);
        slab.data = (char *)q->data + (ptrdiff_t)tile * slice_of(q, 0).stride;
        ok = ge_slab_read(g->scene, &g->crew, &slab, err);
    }
    free(samples);
    return ok;
}

bool ge_group_read(ge_group *g, const ge_variable *v, const ge_array_request *q, ge_error *err)
{
    if ((v->type == GDT_Unknown) != (q->type == GDT_Unknown))
        return GE_FAIL(err, "the array %s cannot be read as that type", v->name);
    if (v->holds != GE_HOLDS_X && v->holds != GE_HOLDS_Y)
        GE_TRY(load(g, err));
    if (v->holds == GE_HOLDS_VALUES)
        return read_values(g, v, q, err);
    read_labels(g, v, q);
    return true;
}
