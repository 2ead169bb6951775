/* Decoding through the public C API. */
#include "algs/api/api.h"
#include "algs/decoding/decoding.h"
#include "algs/decoding/rebuild.h"
#include "algs/raster/slab.h"

#include <stdlib.h>

typedef struct {
    geoenc_decoded public; /* first, so that its address is that of the whole */
    ge_job *job;
    ge_rebuilder rebuilder;
    ge_arena arena;
} decoding;

static bool load_sample(const void *data, size_t i, double *values, ge_place *place, ge_error *err)
{
    (void)err;
    const geoenc_values *v = data;
    const size_t rows = GE_MAX(v->rows, 1);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < v->columns; column++)
            *values++ = ge_value_get((ge_type)v->type, v->values,
                                     ((i + 1) * rows - 1 - row) * v->columns + column);
    if (v->grid_xmin && v->grid_ymin)
        place->corner = (ge_xy){v->grid_xmin[i], v->grid_ymin[i]};
    if (v->grid_resolution)
        place->resolution = v->grid_resolution[i];
    if (v->grid_crs)
        place->crs = v->grid_crs[i];
    return true;
}

static void blame_sample(const void *data, size_t i, ge_error *err)
{
    (void)data;
    ge_error_prefix(err, "sample %zu", i);
}

static bool check_shape(const geoenc_values *v, const ge_recipe *r, ge_error *err)
{
    const ge_grid grid = ge_recipe_sample_grid(r);
    if (v->rows == 0)
        return v->columns == (size_t)ge_grid_length(&grid) ||
               GE_FAIL(err, "a sample has %zu values, and the grid has %.0f reference points",
                       v->columns, (double)ge_grid_length(&grid));
    return (v->rows == (size_t)ge_grid_rows(&grid) &&
            v->columns == (size_t)ge_grid_columns(&grid)) ||
           GE_FAIL(err, "an image has the shape (%zu, %zu), and the grid has (%.0f, %.0f)", v->rows,
                   v->columns, (double)ge_grid_rows(&grid), (double)ge_grid_columns(&grid));
}

static bool open_job(decoding *d, const geoenc_values *v, const geoenc_settings *settings,
                     ge_error *err)
{
    if (v->type > GEOENC_UINT8)
        return GE_FAIL(err, "the values must be float32, float64 or uint8");
    ge_options options = {0};
    GE_TRY(ge_api_read_options(settings, NULL, true, &options, err));
    const ge_opening opening = {
        .view = GE_VIEW_VECTOR, .proceed = settings->proceed, .proceed_data = settings->data};
    GE_TRY(d->job = ge_job_open(&options, &opening, err));
    const bool has[GE_SIDE_COUNT] = {[GE_SIDE_GRID_XMIN] = v->grid_xmin != NULL,
                                     [GE_SIDE_GRID_YMIN] = v->grid_ymin != NULL,
                                     [GE_SIDE_GRID_RESOLUTION] = v->grid_resolution != NULL};
    bool placed = false;
    return check_shape(v, &d->job->recipe, err) &&
           ge_decoding_adapt(d->job, ge_gdal_type((ge_type)v->type), v->grid_crs != NULL, NULL,
                             err) &&
           ge_decoding_check_sides(d->job, has, &placed, err);
}

static bool decode_all(decoding *d, const geoenc_values *v, ge_error *err)
{
    d->rebuilder.job = d->job;
    GE_TRY(ge_rebuild(&d->rebuilder, &(ge_samples){v->count, load_sample, blame_sample, v}, err));
    const uint8_t **wkb = (const uint8_t **)ge_arena_alloc(&d->arena, v->count * sizeof *wkb, err);
    size_t *sizes = ge_arena_alloc(&d->arena, v->count * sizeof *sizes, err);
    double *residuals = ge_arena_alloc(&d->arena, v->count * sizeof *residuals, err);
    GE_TRY(wkb && sizes && residuals);
    for (size_t i = 0; i < v->count; i++) {
        const ge_rebuilt *result = &d->rebuilder.results.at[i];
        wkb[i] = result->wkb.data;
        sizes[i] = result->wkb.size;
        residuals[i] = result->residual;
    }
    d->public = (geoenc_decoded){v->count, wkb, sizes, residuals};
    return true;
}

geoenc_decoded *geoenc_decode(const geoenc_values *values, const geoenc_settings *settings,
                              geoenc_error *error)
{
    static const geoenc_settings defaults;
    settings = settings ? settings : &defaults;
    ge_error err;
    ge_trap trap;
    ge_trap_begin(&trap);
    decoding *d = ge_alloc(1, sizeof *d, &err);
    const bool opened = d && open_job(d, values, settings, &err);
    ge_api_end_trap(&trap, settings);
    if (ge_api_finish(opened && decode_all(d, values, &err), &err, error))
        return &d->public;
    geoenc_decoded_free((geoenc_decoded *)d);
    return NULL;
}

void geoenc_decoded_free(geoenc_decoded *decoded)
{
    decoding *d = (decoding *)decoded;
    if (!d)
        return;
    ge_rebuilder_free(&d->rebuilder);
    ge_arena_free(&d->arena);
    ge_job_release(d->job);
    free(d);
}
