/* The raster view, in its three layouts. */
#ifndef GE_RASTER_H
#define GE_RASTER_H

#include "algs/raster/slab.h"
#include "algs/scene/memo.h"

typedef struct {
    ge_job *job;
    int width, height, bands; /* no bands: each layer is a subdataset */
    int block_width, block_height;
    GDALDataType type;
    bool all_bands_at_once; /* one band costs as much as all of them */
    bool georeferenced;
    double geotransform[6];
    double value_scale;
    char **subdatasets;

    ge_grid pixels; /* of the map layout */
    ge_shape
        boxes; /* the map's index: line i is the diagonal of a shape's box, `polygon` its number */
    ge_memo *memo;   /* the map's vectors that later reads may need */
    int last_band;   /* of the latest block read */
    ge_scene *scene; /* loaded by the first read, and kept */
    ge_crew crew;
} ge_raster;

ge_raster *ge_raster_open(ge_job *job, ge_error *err);
void ge_raster_close(ge_raster *raster);

/* Of all bands together. */
static inline size_t ge_raster_pixel_bytes(const ge_raster *raster)
{
    return (size_t)raster->bands * ge_type_size(raster->job->recipe.coding.type);
}

/* The description of a band, counted from 0; valid until the next GDAL call. */
const char *ge_raster_band_name(const ge_raster *raster, int band);

/* Whether a window of one band is best read through GDAL's block cache. Where one band costs as
 * much as all, that keeps the others for the reads that follow, if the cache can hold them. */
bool ge_raster_prefers_blocks(const ge_raster *raster, int width, int height);

/* Call it for each block that is read: whether to cache that block of all the other bands too. */
bool ge_raster_shares_block(ge_raster *raster, int band);

/* The size of the sample for approximate statistics; false if the raster needs none. */
bool ge_raster_sample_size(const ge_raster *raster, int *width, int *height);

/* The approximate maximum of a band, counted from 1, given that of the sample just read. A sample
 * can miss every thin shape, and a viewer that stretches from 0 to 0 would never show them; so it
 * is then the value on a shape, if one may lie in the band. */
double ge_raster_sample_max(const ge_raster *raster, int band, double found);

/* The slices' steps must be positive. */
typedef struct {
    ge_slice x, y;
    int band_count;
    const int *bands; /* counted from 1 */
    ptrdiff_t band_stride;
    void *data;
    GDALDataType type;
} ge_raster_request;

GE_CHECKED bool ge_raster_read(ge_raster *raster, const ge_raster_request *request, ge_error *err);

/* From the lowest band that is asked for to the highest, counted from 0. */
ge_range ge_raster_bands_wanted(const ge_raster_request *q);

/* For the layouts that compute whole vectors: delivers `count` of them, which belong to pixels
 * from (column, row) of the request `q` onward, `step` bytes apart in its buffer. Each vector
 * has just the bands `held`, counted from 0. */
void ge_raster_deliver(const ge_raster *raster, const ge_raster_request *q, const char *vectors,
                       ge_range held, size_t count, int64_t column, int64_t row, ptrdiff_t step);

GE_CHECKED bool ge_map_read(ge_raster *raster, const ge_raster_request *request, ge_error *err);

#endif
