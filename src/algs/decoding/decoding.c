#include "algs/decoding/decoding.h"

#include "algs/crs/crs.h"
#include "algs/job/resolve.h"
#include "algs/job/stored.h"
#include "algs/options/descriptor.h"
#include "algs/options/rules.h"
#include "algs/report.h"
#include "decode/decode.h"

#include <cpl_conv.h>

/* The item that the chosen layers share, or NULL; free it with CPLFree. */
static bool find_layer_item(ge_source *source, char **item, ge_error *err)
{
    ge_handle handle;
    GE_TRY(ge_source_borrow(source, GE_UNREAD, &handle, err));
    bool ok = true;
    for (int l = 0; ok && l < source->layer_count; l++) {
        const char *own = GDALGetMetadataItem(
            GDALDatasetGetLayer(handle.dataset, source->layers[l].index), GE_METADATA_ITEM, NULL);
        if (own && !*item)
            *item = CPLStrdup(own);
        ok = !own || strcmp(own, *item) == 0 ||
             GE_FAIL(err, "layer %s is encoded unlike those before it; choose one with layer",
                     source->layers[l].name);
    }
    ge_source_return(source, handle);
    return ok;
}

static bool inherit_own_item(ge_job *job, GDALDatasetH cubes, ge_error *err)
{
    char *item = cubes ? ge_cubes_item(cubes) : NULL;
    bool ok = cubes || find_layer_item(&job->source, &item, err);
    ge_error absent;
    if (ok && !item)
        item = ge_stored_find(job->source.name, &absent);
    job->decoding->own_item = item != NULL;
    ok = ok && (!item || ge_options_inherit(&job->options, item, err) ||
                GE_BLAME(err, "the " GE_METADATA_ITEM " item of %s", job->source.name));
    CPLFree(item);
    return ok;
}

/* These never yield as a recipe's options do when encoding: the values are what they are. */
static bool check_options(const ge_options *o, bool is_raster, ge_error *err)
{
    const int type = ge_choice(o, GE_OPT_GEOMETRY_TYPE, GE_AS_AUTO);
    const int layout = ge_choice(o, GE_OPT_LAYOUT, GE_LAYOUT_ROWS);
    const bool cells = ge_choice(o, GE_OPT_ENCODING, GE_MPP) == GE_DIV;
    if (cells && (type == GE_AS_POINT || type == GE_AS_LINE))
        return GE_FAIL(err, "geometry_type=%s contradicts encoding=div: DIV decodes to its cells",
                       ge_option_word(GE_OPT_GEOMETRY_TYPE, type).text);
    if (cells && ge_has(o, GE_OPT_TOLERANCE))
        return GE_FAIL(err, "tolerance contradicts encoding=div: a cell counts if it is above 0.5");
    if (layout != GE_LAYOUT_ROWS && (ge_given(o, GE_OPT_LAYOUT) || is_raster))
        return GE_FAIL(err, "layout=%s cannot be decoded; a raster must have layout=rows",
                       ge_option_word(GE_OPT_LAYOUT, layout).text);
    return !ge_given(o, GE_OPT_PIXEL_SIZE) ||
           GE_FAIL(err, "pixel_size contradicts decode=yes: a map cannot be decoded");
}

static bool resolve_grid(ge_job *job, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    const ge_options *o = &job->options;
    const char *crs = ge_text(o, GE_OPT_CRS);
    ge_recipe_begin(r, o);
    if (crs && !EQUAL(crs, "source") && !(r->crs = ge_crs_parse(crs, err)))
        return GE_BLAME(err, "option crs");
    OGRSpatialReferenceH like = NULL;
    GE_TRY(!ge_has(o, GE_OPT_LIKE) || ge_resolve_like(job, &like, err));
    if (like && !ge_given(o, GE_OPT_CRS)) {
        ge_crs_release(r->crs);
        r->crs = ge_crs_copy(like);
    }
    ge_crs_release(like);
    GE_TRY(!ge_has(o, GE_OPT_POINTS) || ge_resolve_points(job, err));
    job->decoding->has_extent = !ge_box_is_empty(r->extent);
    if (!job->decoding->has_extent && r->frame == GE_FRAME_TILE)
        r->extent = (ge_box){0, 0, r->tile_size, r->tile_size};
    if (ge_box_is_empty(r->extent) && r->frame == GE_FRAME_FIXED && !r->grid.points)
        return GE_FAIL(err, "no " GE_METADATA_ITEM " item tells on which grid the values lie; give "
                            "recipe, or extent and resolution, or the frame and its options");
    return ge_recipe_lay_out(r, o, true, err) && ge_recipe_check_flat(r, err);
}

bool ge_decoding_adapt(ge_job *job, GDALDataType held, bool names_crs,
                       OGRSpatialReferenceH stored_crs, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    ge_decoding *d = job->decoding;
    const ge_options *o = &job->options;
    /* A model trained on one type may well give another. Reals are never levels, whether
     * uint8 comes from a recipe or is given. */
    const bool open = !ge_given(o, GE_OPT_TYPE) || r->coding.type == GE_UINT8;
    if (!d->own_item && open && held != GDT_Unknown) {
        if (GDALDataTypeIsInteger(held) && r->coding.encoding == GE_MPP)
            r->coding.type = GE_UINT8;
        else if (held != GDT_Float64 || r->coding.type != GE_FLOAT64)
            r->coding.type = GE_FLOAT32;
    }
    /* In a feature frame each encoding chooses anew, so a recipe's choice says nothing here. */
    const bool chosen_anew =
        r->frame == GE_FRAME_FEATURE && !d->own_item && o->stored_crs_origin == GE_CRS_AUTOMATIC;
    r->own_crs = names_crs && r->frame == GE_FRAME_FEATURE && (!r->crs || chosen_anew);
    const char *given = ge_text(o, GE_OPT_SOURCE_CRS);
    if (r->own_crs && (given || !stored_crs)) {
        d->crs = ge_crs_parse(given ? given : "EPSG:4326", err);
        return d->crs || GE_BLAME(err, "option source_crs");
    }
    if (given)
        return GE_FAIL(err, "source_crs contradicts decode=yes: no stored geometry is read; to "
                            "name the grid's CRS, give crs");
    /* GeoJSON claims longitude and latitude for whatever has no CRS. */
    const bool credible = !d->own_item && stored_crs && !ge_crs_is_lonlat(stored_crs);
    const bool as_is = ge_has(o, GE_OPT_CRS) && !r->crs;
    d->crs = ge_crs_copy(r->own_crs || as_is || (credible && (!r->crs || chosen_anew)) ? stored_crs
                                                                                       : r->crs);
    return true;
}

bool ge_decoding_check_sides(const ge_job *job, const bool has[GE_SIDE_COUNT], bool *placed,
                             ge_error *err)
{
    const ge_recipe *r = &job->recipe;
    const bool corner = has[GE_SIDE_GRID_XMIN] || has[GE_SIDE_GRID_YMIN];
    *placed = r->frame == GE_FRAME_FIXED || corner ||
              (r->frame == GE_FRAME_TILE && has[GE_SIDE_TILE_ID] && job->decoding->has_extent);
    if (!*placed)
        ge_warn("without grid_xmin and grid_ymin the samples have no place; each is decoded on a "
                "grid whose south-west corner is 0,0, in no CRS");
    if (r->frame == GE_FRAME_FIXED || !corner)
        return true;
    if (r->fitted && !has[GE_SIDE_GRID_RESOLUTION])
        return GE_FAIL(err, "there is no grid_resolution, which a fitted grid needs; for shapes "
                            "at true size give resolution");
    return (has[GE_SIDE_GRID_XMIN] && has[GE_SIDE_GRID_YMIN]) ||
           GE_FAIL(err, "there is only one of grid_xmin and grid_ymin");
}

static bool describe_layer(ge_job *job, int l, ge_error *err)
{
    const ge_layer *layer = &job->source.layers[l];
    ge_encoded_layer *encoded = &job->decoding->layers[l];
    GE_TRY(ge_value_fields_find(job, layer->defn, &encoded->values, err));
    bool has[GE_SIDE_COUNT];
    for (int side = 0; side < GE_SIDE_COUNT; side++) {
        encoded->side_field[side] = OGR_FD_GetFieldIndex(layer->defn, ge_side_name(side));
        has[side] = encoded->side_field[side] >= 0;
    }
    const GDALDataType held = encoded->cube ? ge_cube_type(encoded->cube) : encoded->values.held;
    return (l > 0 || ge_decoding_adapt(job, held, has[GE_SIDE_GRID_CRS], layer->crs, err)) &&
           ge_decoding_check_sides(job, has, &encoded->placed, err);
}

/* Unless they are asked for by name, layers without values are passed over, if any has them. */
static void drop_plain_layers(ge_job *job)
{
    ge_source *source = &job->source;
    int kept = 0;
    for (int l = 0; l < source->layer_count; l++)
        if (ge_value_fields_exist(job, source->layers[l].defn)) {
            const ge_layer other = source->layers[kept];
            source->layers[kept++] = source->layers[l];
            source->layers[l] = other;
        }
    while (kept > 0 && source->layer_count > kept)
        ge_layer_free(&source->layers[--source->layer_count]);
}

static bool describe_layers(ge_job *job, GDALDatasetH cubes, ge_error *err)
{
    ge_source *source = &job->source;
    if (cubes)
        GE_TRY(ge_cubes_list(job, cubes, err));
    else if (!ge_has(&job->options, GE_OPT_LAYER))
        drop_plain_layers(job);
    ge_encoded_layer *layers = job->decoding->layers =
        ge_alloc((size_t)source->layer_count, sizeof *layers, err);
    GE_TRY(layers);
    for (int l = 0; l < source->layer_count; l++)
        GE_TRY(((!cubes || (layers[l].cube = ge_cube_open(job, cubes, &source->layers[l], err))) &&
                describe_layer(job, l, err)) ||
               GE_BLAME(err, "layer %s", source->layers[l].name));
    return true;
}

bool ge_decoding_open(ge_job *job, ge_error *err)
{
    ge_options *o = &job->options;
    const bool in_memory = !o->source[0];
    if (job->opening.view != GE_VIEW_VECTOR)
        return GE_FAIL(err, "decode=yes gives shapes: it has a vector view only, and no recipe");
    GE_TRY(job->decoding = ge_alloc(1, sizeof *job->decoding, err));
    GDALDatasetH cubes = NULL;
    if (in_memory)
        GE_TRY(ge_source_without_layers(&job->source, o, "values in memory", err));
    else
        GE_TRY(ge_cubes_open(&job->source, o, &cubes, err) &&
               (cubes || ge_source_open(&job->source, o, err)) &&
               (ge_has(o, GE_OPT_RECIPE) || inherit_own_item(job, cubes, err)));
    const bool is_raster = cubes && GDALGetRasterCount(cubes) > 0 && job->decoding->own_item;
    return check_options(o, is_raster, err) && ge_options_reconcile(o, err) &&
           resolve_grid(job, err) && (in_memory || describe_layers(job, cubes, err));
}

void ge_decoding_close(ge_job *job)
{
    ge_decoding *d = job->decoding;
    if (!d)
        return;
    for (int l = 0; d->layers && l < job->source.layer_count; l++) {
        ge_cube_close(d->layers[l].cube);
        ge_value_fields_free(&d->layers[l].values);
    }
    free(d->layers);
    ge_crs_release(d->crs);
    free(d);
}
