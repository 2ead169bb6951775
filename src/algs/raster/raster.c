#include "algs/raster/raster.h"

#include "algs/options/connection.h"

#include <cpl_conv.h>
#include <cpl_string.h>

enum { DEFAULT_MAP_BANDS = 4096, GRID_BLOCK = 256, BYTES_PER_BLOCK_SET = 8 << 20 };

static bool load(ge_raster *raster, ge_error *err)
{
    if (raster->scene)
        return true;
    const ge_layout layout = raster->job->recipe.layout;
    const ge_scene_plan plan = {.layer_count = raster->job->source.layer_count,
                                .merge_layers = layout == GE_LAYOUT_GRID};
    raster->scene = ge_scene_load(raster->job, plan, err);
    return raster->scene != NULL;
}

static bool set_bands(ge_raster *raster, int64_t count, const char *what, ge_error *err)
{
    if (count > GE_MAX_BANDS)
        return GE_FAIL(err, "layout=%s would have %.0f bands, one for each %s; the limit is 65,535",
                       ge_option_word(GE_OPT_LAYOUT, raster->job->recipe.layout).text,
                       (double)count, what);
    raster->bands = (int)count;
    return true;
}

static void georeference(ge_raster *raster, const ge_grid *grid, double north)
{
    /* A reference point is the centre of its pixel. */
    const double shift = 0.5 - ge_grid_anchor(grid);
    const double transform[] = {grid->x.origin - shift * grid->x.step,
                                grid->x.step,
                                0,
                                north + shift * grid->y.step,
                                0,
                                -grid->y.step};
    memcpy(raster->geotransform, transform, sizeof transform);
    raster->georeferenced = true;
    raster->width = (int)ge_grid_columns(grid);
    raster->height = (int)ge_grid_rows(grid);
}

static bool plan_grid(ge_raster *raster, ge_error *err)
{
    const ge_job *job = raster->job;
    georeference(raster, &job->recipe.grid, job->recipe.extent.ymax);
    raster->block_width = raster->block_height = GRID_BLOCK;
    return job->recipe.by ? set_bands(raster, (int64_t)job->recipe.class_count, "class", err)
                          : set_bands(raster, job->source.layer_count, "layer", err);
}

static bool plan_map(ge_raster *raster, ge_error *err)
{
    const ge_recipe *r = &raster->job->recipe;
    const int64_t length = ge_grid_length(&r->grid);
    if (length > DEFAULT_MAP_BANDS && !ge_has(&raster->job->options, GE_OPT_LAYOUT))
        return GE_FAIL(
            err,
            "this grid has %.0f reference points, and the default layout makes a band of "
            "each. For one proximity band at this resolution give layout=grid; to have all "
            "the bands give layout=map; for fine pixels on a coarse grid raise resolution "
            "and give pixel_size",
            (double)length);
    if (r->pixel_size.x == 0)
        return GE_FAIL(err, "layout=map with points needs pixel_size");
    const ge_box e = r->extent;
    const double across = ge_cells_over(e.xmax - e.xmin, r->pixel_size.x);
    const double up = ge_cells_over(e.ymax - e.ymin, r->pixel_size.y);
    if (GE_MAX(across, up) > INT32_MAX)
        return GE_FAIL(err, "pixel_size gives %.0f by %.0f pixels; the limit is 2^31-1 a side",
                       across, up);
    raster->pixels = (ge_grid){.x = {e.xmin, r->pixel_size.x, 0, (int64_t)across},
                               .y = {e.ymin, r->pixel_size.y, 0, (int64_t)up}};
    georeference(raster, &raster->pixels, ge_grid_box(&raster->pixels).ymax);
    GE_TRY(set_bands(raster, length, "reference point", err));
    int side = GRID_BLOCK;
    while (side > 16 &&
           (size_t)side * (size_t)side * ge_raster_pixel_bytes(raster) > BYTES_PER_BLOCK_SET)
        side /= 2;
    raster->block_width = raster->block_height = side;
    return true;
}

static bool plan_rows(ge_raster *raster, ge_error *err)
{
    const ge_grid grid = ge_recipe_sample_grid(&raster->job->recipe);
    GE_TRY(set_bands(raster, ge_grid_length(&grid), "reference point", err) && load(raster, err));
    if (raster->scene->count == 0 || raster->scene->count > INT32_MAX)
        return GE_FAIL(err, "layout=rows needs 1 to 2^31-1 samples, and there are %zu",
                       raster->scene->count);
    raster->width = raster->block_width = 1;
    raster->height = (int)raster->scene->count;
    raster->block_height = (int)GE_MAX(BYTES_PER_BLOCK_SET / ge_raster_pixel_bytes(raster), 1);
    return true;
}

static void list_subdatasets(ge_raster *raster)
{
    const ge_job *job = raster->job;
    for (int l = 0; l < job->source.layer_count; l++) {
        const char *layer = job->source.layers[l].name;
        char *name = ge_connection_for_layer(&job->options, layer);
        raster->subdatasets =
            CSLSetNameValue(raster->subdatasets, CPLSPrintf("SUBDATASET_%d_NAME", l + 1), name);
        raster->subdatasets =
            CSLSetNameValue(raster->subdatasets, CPLSPrintf("SUBDATASET_%d_DESC", l + 1), layer);
        CPLFree(name);
    }
}

static bool plan(ge_raster *raster, ge_error *err)
{
    const ge_recipe *r = &raster->job->recipe;
    raster->type = ge_gdal_type(r->coding.type);
    raster->value_scale = ge_recipe_value_scale(r);
    raster->all_bands_at_once = r->layout != GE_LAYOUT_GRID;
    if (r->layout != GE_LAYOUT_GRID && !r->by && raster->job->source.layer_count > 1) {
        list_subdatasets(raster);
        return true;
    }
    GE_TRY(r->layout == GE_LAYOUT_GRID  ? plan_grid(raster, err)
           : r->layout == GE_LAYOUT_MAP ? plan_map(raster, err)
                                        : plan_rows(raster, err));
    raster->block_width = GE_MIN(raster->block_width, raster->width);
    raster->block_height = GE_MIN(raster->block_height, raster->height);
    return true;
}

ge_raster *ge_raster_open(ge_job *job, ge_error *err)
{
    ge_raster *raster = ge_alloc(1, sizeof *raster, err);
    if (!raster)
        return NULL;
    raster->job = ge_job_retain(job);
    raster->crew = ge_job_crew(job);
    if (plan(raster, err))
        return raster;
    ge_raster_close(raster);
    return NULL;
}

void ge_raster_close(ge_raster *raster)
{
    if (!raster)
        return;
    ge_memo_free(raster->memo);
    ge_scene_free(raster->scene);
    ge_crew_free(&raster->crew);
    CSLDestroy(raster->subdatasets);
    ge_job_release(raster->job);
    free(raster);
}

const char *ge_raster_band_name(const ge_raster *raster, int band)
{
    const ge_recipe *r = &raster->job->recipe;
    if (r->layout == GE_LAYOUT_GRID)
        return r->by ? r->classes[band] : raster->job->source.layers[band].name;
    const ge_xy at = ge_recipe_point(r, band);
    return CPLSPrintf("%s_%d (%.12g, %.12g)", ge_recipe_name(r).text, band, at.x, at.y);
}

bool ge_raster_prefers_blocks(const ge_raster *raster, int width, int height)
{
    const double bytes = (double)width * height * (double)ge_raster_pixel_bytes(raster);
    return raster->all_bands_at_once && raster->bands > 1 && bytes <= (double)GDALGetCacheMax64();
}

/* A reader that stays on one band of a raster too large for the cache would push the other bands'
 * blocks out before it came to them. */
bool ge_raster_shares_block(ge_raster *raster, int band)
{
    const bool stays = band == raster->last_band;
    raster->last_band = band;
    return ge_raster_prefers_blocks(raster, stays ? raster->width : raster->block_width,
                                    stays ? raster->height : raster->block_height);
}

bool ge_raster_sample_size(const ge_raster *raster, int *width, int *height)
{
    /* A viewer asks for the statistics of every band in one go. */
    const int side = raster->bands <= 32 ? 512 : raster->bands <= 128 ? 256 : 128;
    const int pixels = side * side;
    *width = GE_MIN(raster->width, GE_MAX(side, pixels / raster->height));
    *height = GE_MIN(raster->height, pixels / *width);
    return (int64_t)raster->width * raster->height > pixels;
}

static bool may_show_a_shape(const ge_raster *raster, int band)
{
    const ge_layout layout = raster->job->recipe.layout;
    if (layout != GE_LAYOUT_GRID)
        return layout == GE_LAYOUT_MAP && raster->boxes.n_paths > 0;
    ge_sample sample;
    ge_scene_sample(raster->scene, (size_t)band - 1, &sample);
    return ge_box_meets(sample.shape->box, ge_grid_box(&sample.grid));
}

double ge_raster_sample_max(const ge_raster *raster, int band, double found)
{
    const ge_encoding encoding = raster->job->recipe.coding.encoding;
    const bool missed =
        found == 0 && (encoding == GE_MPP || encoding == GE_DIV) && may_show_a_shape(raster, band);
    return missed ? round(1 / raster->value_scale) : found;
}

ge_range ge_raster_bands_wanted(const ge_raster_request *q)
{
    int low = q->bands[0], high = low;
    for (int b = 1; b < q->band_count; b++) {
        low = GE_MIN(low, q->bands[b]);
        high = GE_MAX(high, q->bands[b]);
    }
    return (ge_range){low - 1, high - low + 1, NULL};
}

void ge_raster_deliver(const ge_raster *raster, const ge_raster_request *q, const char *vectors,
                       ge_range held, size_t count, int64_t column, int64_t row, ptrdiff_t step)
{
    /* Few enough vectors at a time that they stay in cache while each band is picked out. */
    enum { AT_A_TIME = 64 };
    const ge_type type = raster->job->recipe.coding.type;
    const size_t size = ge_type_size(type), length = (size_t)held.count * size;
    char *to = (char *)q->data + column * q->x.stride + row * q->y.stride;
    bool in_order = labs(q->band_stride) < labs(step);
    for (int b = 1; in_order && b < q->band_count; b++)
        in_order = q->bands[b] == q->bands[0] + b;
    for (size_t i = 0; in_order && i < count; i++)
        ge_copy_values(vectors + i * length + (size_t)(q->bands[0] - 1 - held.first) * size, type,
                       (ptrdiff_t)size, to + (ptrdiff_t)i * step, q->type, q->band_stride,
                       (size_t)q->band_count);
    for (size_t i = 0; !in_order && i < count; i += AT_A_TIME)
        for (int b = 0; b < q->band_count; b++)
            ge_copy_values(vectors + i * length + (size_t)(q->bands[b] - 1 - held.first) * size,
                           type, (ptrdiff_t)length, to + (ptrdiff_t)i * step + b * q->band_stride,
                           q->type, step, GE_MIN(count - i, AT_A_TIME));
}

/* The least window of the grid whose points are adjacent bands, and include those of `bands`. */
static ge_window window_over(const ge_grid *grid, ge_range bands)
{
    ge_window window = ge_grid_whole(grid);
    const int64_t columns = window.x.count, row = bands.first / columns;
    window.y = (ge_range){row, (bands.first + bands.count - 1) / columns + 1 - row, NULL};
    if (window.y.count == 1 && !grid->points)
        window.x = (ge_range){bands.first % columns, bands.count, NULL};
    return window;
}

static bool read_rows(ge_raster *raster, const ge_raster_request *q, ge_error *err)
{
    const ge_recipe *r = &raster->job->recipe;
    const ge_grid grid = ge_recipe_sample_grid(r);
    const ge_window window = window_over(&grid, ge_raster_bands_wanted(q));
    const ge_range held = {window.y.first * ge_grid_columns(&grid) + window.x.first,
                           window.x.count * window.y.count, NULL};
    const int64_t most = GE_MIN(q->y.count, raster->block_height);
    char *vectors = ge_alloc_large((size_t)(most * held.count) * ge_type_size(r->coding.type), err);
    size_t *samples = vectors ? ge_alloc((size_t)most, sizeof *samples, err) : NULL;
    bool ok = samples != NULL;
    for (int64_t row = 0; ok && row < q->y.count; row += most) {
        const ge_selection some = {0, (size_t)GE_MIN(q->y.count - row, most), samples};
        for (size_t i = 0; i < some.count; i++)
            samples[i] = (size_t)ge_slice_at(&q->y, row + (int64_t)i);
        ok = ge_scene_encode(raster->scene, &raster->crew, some, &window,
                             ge_buffer_packed(vectors, r->coding.type, &window, false), err);
        for (int64_t column = 0; ok && column < q->x.count; column++)
            ge_raster_deliver(raster, q, vectors, held, some.count, column, row, q->y.stride);
    }
    free(samples);
    free(vectors);
    return ok;
}

static bool read_grid(ge_raster *raster, const ge_raster_request *q, ge_error *err)
{
    size_t *samples = ge_alloc((size_t)q->band_count, sizeof *samples, err);
    GE_TRY(samples);
    for (int b = 0; b < q->band_count; b++)
        samples[b] = (size_t)q->bands[b] - 1;
    const ge_slab slab = {
        {0, (size_t)q->band_count, samples}, q->band_stride, q->y, q->x, q->data, q->type};
    const bool ok = ge_slab_read(raster->scene, &raster->crew, &slab, err);
    free(samples);
    return ok;
}

bool ge_raster_read(ge_raster *raster, const ge_raster_request *request, ge_error *err)
{
    GE_TRY(load(raster, err));
    switch (raster->job->recipe.layout) {
    case GE_LAYOUT_MAP:
        return ge_map_read(raster, request, err);
    case GE_LAYOUT_ROWS:
        return read_rows(raster, request, err);
    default:
        return read_grid(raster, request, err);
    }
}
