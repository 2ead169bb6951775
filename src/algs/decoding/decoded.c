/* The rows of the vector view with decode=yes: the source's fields without the values, and then the
 * residual. */
#include "algs/crs/crs.h"
#include "algs/decoding/decoding.h"
#include "algs/decoding/rebuild.h"
#include "algs/source/attributes.h"
#include "algs/vector/maker.h"

#include <stdlib.h>

enum { FIRST_STEP = 4, ROWS_A_THREAD = 256, STEP_VALUES = 1 << 22 };

static const ge_encoded_layer *encoded_of(const ge_table *t)
{
    return &t->job->decoding->layers[t->layer];
}

static bool add_fields(ge_table *t, bool warn, ge_error *err)
{
    const ge_layer *layer = ge_table_source(t);
    const ge_value_fields *values = &encoded_of(t)->values;
    /* The list first marks the fields to leave out; no entry is rewritten before it is read. */
    for (size_t i = 0; i < values->fields.n; i++)
        t->source_field[values->fields.at[i]] = -1;
    /* GDAL shows a CSV file's geometry as a field too. */
    if (layer->text_fields[0] >= 0 && layer->text_fields[1] < 0)
        t->source_field[layer->text_fields[0]] = -1;
    for (int i = 0; i < OGR_FD_GetFieldCount(layer->defn); i++)
        if (t->source_field[i] == 0) {
            GE_TRY(ge_attribute_declare(layer, i, t->defn, err));
            t->source_field[t->first_computed++] = i;
        }
    ge_defn_add(t->defn, "residual", OFTReal, OFSTNone);
    for (int i = 0; i < t->first_computed; i++)
        ge_defn_rename_if_taken(t->defn, i, t->first_computed, warn);
    return true;
}

static bool describe(ge_table *t, bool warn, ge_error *err)
{
    const ge_layer *layer = ge_table_source(t);
    t->defn = OGR_FD_Create(layer->name);
    OGR_FD_Reference(t->defn);
    t->fid_column = layer->fid_column;
    t->computes_geometry = true;
    t->streams = !encoded_of(t)->cube;
    t->source_field = ge_alloc((size_t)OGR_FD_GetFieldCount(layer->defn), sizeof(int), err);
    GE_TRY(t->source_field && add_fields(t, warn, err));
    OGRSpatialReferenceH crs = encoded_of(t)->placed ? ge_crs_copy(t->job->decoding->crs) : NULL;
    OGR_GFld_SetSpatialRef(OGR_FD_GetGeomFieldDefn(t->defn, 0), crs);
    ge_crs_release(crs);
    return true;
}

static bool open_rebuilder(ge_row_step *s, ge_error *err)
{
    const ge_encoded_layer *encoded = encoded_of(s->table);
    ge_rebuilder *rebuilder = s->state = ge_alloc(1, sizeof *rebuilder, err);
    GE_TRY(rebuilder);
    rebuilder->job = s->table->job;
    s->held = encoded->cube ? ge_cube_count(encoded->cube) : 0;
    s->first_size = FIRST_STEP;
    s->most = GE_MIN(ROWS_A_THREAD * (size_t)s->table->job->threads,
                     STEP_VALUES / encoded->values.length);
    return true;
}

static void close_rebuilder(void *rebuilder)
{
    ge_rebuilder_free(rebuilder);
    free(rebuilder);
}

static size_t find(const ge_row_step *s, int64_t fid)
{
    return ge_cube_find(encoded_of(s->table)->cube, fid);
}

static bool load(ge_row_step *s, ge_error *err)
{
    if (s->batch)
        return true;
    GE_TRY(ge_cube_read(encoded_of(s->table)->cube, s->first, s->count, &s->batch, err));
    s->first = 0;
    return true;
}

static bool make_row(ge_row_step *s, size_t sample, OGRFeatureH *row, ge_error *err)
{
    (void)err;
    const ge_table *t = s->table;
    *row = OGR_F_Create(t->defn);
    OGR_F_SetFID(*row, s->batch->fids[sample]);
    for (int f = 0; f < t->first_computed; f++)
        ge_attribute_copy(ge_table_source(t), s->batch->features[sample], t->source_field[f], *row,
                          f);
    return true;
}

static bool place_by_tile(const ge_recipe *r, double tile, ge_place *place, ge_error *err)
{
    if (!(tile >= 0 && tile < (double)(r->tiles_x * r->tiles_y)))
        return GE_FAIL(err, "its tile_id, %g, is not that of a tile of this extent", tile);
    const ge_shape none = ge_shape_none();
    ge_sample sample;
    ge_recipe_sample(r, &none, (int64_t)tile, &sample);
    place->corner = (ge_xy){ge_axis_at(&sample.grid.x, 0), ge_axis_at(&sample.grid.y, 0)};
    return true;
}

static bool load_row(const void *data, size_t i, double *values, ge_place *place, ge_error *err)
{
    const ge_row_step *s = data;
    const ge_recipe *r = &s->table->job->recipe;
    const ge_encoded_layer *encoded = encoded_of(s->table);
    const int *side = encoded->side_field;
    OGRFeatureH row = s->batch->features[s->samples.at[i]];
    GE_TRY(ge_value_fields_read(&encoded->values, row, values, err));
    if (r->own_crs && side[GE_SIDE_GRID_CRS] >= 0)
        place->crs = OGR_F_GetFieldAsString(row, side[GE_SIDE_GRID_CRS]);
    if (r->fitted && side[GE_SIDE_GRID_RESOLUTION] >= 0)
        GE_TRY(ge_field_number(row, side[GE_SIDE_GRID_RESOLUTION], &place->resolution, err));
    if (r->frame == GE_FRAME_FIXED || !encoded->placed)
        return true;
    if (side[GE_SIDE_GRID_XMIN] >= 0)
        return ge_field_number(row, side[GE_SIDE_GRID_XMIN], &place->corner.x, err) &&
               ge_field_number(row, side[GE_SIDE_GRID_YMIN], &place->corner.y, err);
    double tile = 0;
    return ge_field_number(row, side[GE_SIDE_TILE_ID], &tile, err) &&
           place_by_tile(r, tile, place, err);
}

static void blame_row(const void *data, size_t i, ge_error *err)
{
    const ge_row_step *s = data;
    ge_blame_feature(ge_table_source(s->table), OGR_F_GetFID(s->rows.at[i]), err);
}

static bool compute(ge_row_step *s, ge_error *err)
{
    return ge_rebuild(s->state, &(ge_samples){s->rows.n, load_row, blame_row, s}, err);
}

static bool fill(ge_row_step *s, size_t i, ge_error *err)
{
    const ge_rebuilder *rebuilder = s->state;
    const ge_rebuilt *result = &rebuilder->results.at[i];
    OGRSpatialReferenceH crs = OGR_GFld_GetSpatialRef(OGR_FD_GetGeomFieldDefn(s->table->defn, 0));
    OGRGeometryH geometry = NULL;
    if (OGR_G_CreateFromWkbEx(result->wkb.data, crs, &geometry, result->wkb.size) != OGRERR_NONE)
        return GE_FAIL(err, "GDAL cannot read a decoded geometry");
    OGR_F_SetGeometryDirectly(s->rows.at[i], geometry);
    OGR_F_SetFieldDouble(s->rows.at[i], s->table->first_computed, result->residual);
    return true;
}

const ge_maker ge_decoded_maker = {.describe = describe,
                                   .open = open_rebuilder,
                                   .close = close_rebuilder,
                                   .find = find,
                                   .load = load,
                                   .make_row = make_row,
                                   .compute = compute,
                                   .fill = fill};
