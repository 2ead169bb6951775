#include "algs/decoding/cube.h"

#include "algs/crs/crs.h"
#include "algs/report.h"
#include "algs/vector/fields.h"

#include <cpl_conv.h>
#include <cpl_string.h>

enum { MAX_LEADING = 2, MAX_RANK = MAX_LEADING + 2 };

/* Sample i has item (i / repeat) % count. */
typedef struct {
    ge_side_value *items; /* NULL if there is no such side */
    size_t count, repeat;
    OGRFieldType type;
    int field;
} side_array;

struct ge_cube {
    GDALDatasetH raster;
    GDALMDArrayH array;
    GDALDataType type;
    int rank, leading; /* the leading dimensions number the samples */
    size_t sizes[MAX_RANK];
    size_t count, length;
    side_array sides[GE_SIDE_COUNT];
    OGRFeatureDefnH defn;
};

/* Returns the rank, which may be more than MAX_RANK. */
static int measure(GDALMDArrayH array, size_t sizes[MAX_RANK], GDALDataType *type)
{
    size_t rank = 0;
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &rank);
    for (size_t d = 0; d < GE_MIN(rank, (size_t)MAX_RANK); d++)
        sizes[d] = GDALDimensionGetSize(dimensions[d]);
    GDALReleaseDimensions(dimensions, rank);
    GDALExtendedDataTypeH extended = GDALMDArrayGetDataType(array);
    *type = GDALExtendedDataTypeGetNumericDataType(extended);
    GDALExtendedDataTypeRelease(extended);
    return (int)rank;
}

/* `type` GDT_Unknown reads text. */
static bool read_array(GDALMDArrayH array, const GUInt64 *start, const size_t *count,
                       const GPtrDiff_t *stride, GDALDataType type, void *out)
{
    GDALExtendedDataTypeH extended = type == GDT_Unknown ? GDALExtendedDataTypeCreateString(0)
                                                         : GDALExtendedDataTypeCreate(type);
    const bool ok = GDALMDArrayRead(array, start, count, NULL, stride, extended, out, NULL, 0);
    GDALExtendedDataTypeRelease(extended);
    return ok;
}

static bool make_side(ge_cube *c, ge_side side, OGRFieldType type, size_t count, size_t repeat,
                      ge_error *err)
{
    c->sides[side] =
        (side_array){ge_alloc(count, sizeof(ge_side_value), err), count, repeat, type, .field = -1};
    return c->sides[side].items != NULL;
}

static bool load_side(ge_cube *c, GDALMDArrayH array, ge_side side, ge_error *err)
{
    size_t sizes[MAX_RANK] = {0};
    GDALDataType held = GDT_Unknown;
    const bool per_tile = c->leading == MAX_LEADING && side != GE_SIDE_CLASS;
    const size_t count = c->leading == 0 ? 1 : c->sizes[per_tile ? 0 : c->leading - 1];
    if (measure(array, sizes, &held) != 1 || sizes[0] != count)
        return GE_FAIL(err, "the array %s does not have %zu items, to match the values",
                       ge_side_name(side), count);
    const bool whole = side == GE_SIDE_FID || GDALDataTypeIsInteger(held);
    const OGRFieldType type = whole ? OFTInteger64 : held == GDT_Unknown ? OFTString : OFTReal;
    GE_TRY(make_side(c, side, type, count, per_tile ? c->sizes[1] : 1, err));
    ge_trap trap;
    ge_trap_begin(&trap);
    const GDALDataType wanted = whole ? GDT_Int64 : type == OFTReal ? GDT_Float64 : GDT_Unknown;
    const bool ok = count == 0 || read_array(array, (const GUInt64[]){0}, &count, NULL, wanted,
                                             c->sides[side].items);
    return ge_trap_end(&trap, ok, err) || GE_BLAME(err, "the array %s", ge_side_name(side));
}

static bool load_sides(ge_cube *c, GDALGroupH group, ge_error *err)
{
    bool ok = true;
    for (int side = 0; ok && side < GE_SIDE_COUNT; side++) {
        ge_trap trap;
        ge_trap_begin(&trap);
        GDALMDArrayH array = GDALGroupOpenMDArray(group, ge_side_name(side), NULL);
        ge_trap_drop(&trap);
        ok = !array || load_side(c, array, side, err);
        GDALMDArrayRelease(array);
    }
    return ok;
}

static bool split_dimensions(ge_cube *c, const ge_grid *grid, ge_error *err)
{
    const int last = GE_MIN(c->rank, (int)MAX_RANK) - 1;
    const bool image = last >= 1 && !grid->points &&
                       c->sizes[last - 1] == (size_t)ge_grid_rows(grid) &&
                       c->sizes[last] == (size_t)ge_grid_columns(grid);
    c->leading = c->rank - 1 - image;
    if (last < 0 || c->leading > MAX_LEADING || (!image && c->sizes[last] != c->length)) {
        ge_error shape = {""};
        for (int d = 0; d <= last; d++)
            ge_list_append(&shape, CPLSPrintf("%zu", c->sizes[d]));
        return GE_FAIL(err,
                       "the array has the shape (%s), and a sample on this grid has (%.0f, %.0f)",
                       shape.message, (double)ge_grid_rows(grid), (double)ge_grid_columns(grid));
    }
    c->count = 1;
    for (int d = 0; d < c->leading; d++)
        if (__builtin_mul_overflow(c->count, c->sizes[d], &c->count) || c->count > INT64_MAX)
            return GE_FAIL(err, "the array has too many samples to number");
    return true;
}

static bool open_array(ge_cube *c, const ge_job *job, GDALGroupH root, ge_layer *layer,
                       ge_error *err)
{
    const ge_grid grid = ge_recipe_sample_grid(&job->recipe);
    ge_trap trap;
    ge_trap_begin(&trap);
    GDALGroupH inner = layer->index < 0 ? NULL : GDALGroupOpenGroup(root, layer->name, NULL);
    GDALGroupH group = inner ? inner : root;
    c->array = GDALGroupOpenMDArray(group, ge_recipe_name(&job->recipe).text, NULL);
    bool ok = ge_trap_end(&trap, c->array != NULL, err);
    if (ok) {
        c->rank = measure(c->array, c->sizes, &c->type);
        OGRSpatialReferenceH crs = GDALMDArrayGetSpatialRef(c->array);
        layer->crs = ge_crs_copy(crs);
        ge_crs_release(crs);
    }
    ok = ok && split_dimensions(c, &grid, err) && load_sides(c, group, err);
    GDALGroupRelease(inner);
    return ok;
}

/* A raster has no side arrays, but classes come in a known order, and so do tiles if all are kept.
 */
static bool infer_sides(ge_cube *c, const ge_job *job, ge_error *err)
{
    const ge_recipe *r = &job->recipe;
    const ge_value *classes = &job->options.values[GE_OPT_CLASSES];
    if (!classes->set || c->count % classes->count != 0)
        return true;
    GE_TRY(make_side(c, GE_SIDE_CLASS, OFTString, classes->count, 1, err));
    for (size_t i = 0; i < classes->count; i++)
        c->sides[GE_SIDE_CLASS].items[i].text = CPLStrdup(classes->texts[i]);
    const size_t tiles = c->count / classes->count;
    if (r->frame != GE_FRAME_TILE || tiles != (size_t)(r->tiles_x * r->tiles_y))
        return true;
    GE_TRY(make_side(c, GE_SIDE_TILE_ID, OFTInteger64, tiles, classes->count, err));
    for (size_t i = 0; i < tiles; i++)
        c->sides[GE_SIDE_TILE_ID].items[i].integer = (int64_t)i;
    return true;
}

static bool open_raster(ge_cube *c, const ge_job *job, GDALDatasetH dataset, ge_error *err)
{
    if (GDALGetRasterXSize(dataset) != 1 || (size_t)GDALGetRasterCount(dataset) != c->length)
        return GE_FAIL(err,
                       "the raster is %d wide with %d bands; layout=rows on this grid is 1 wide "
                       "with %zu",
                       GDALGetRasterXSize(dataset), GDALGetRasterCount(dataset), c->length);
    c->raster = dataset;
    c->count = (size_t)GDALGetRasterYSize(dataset);
    c->type = GDALGetRasterDataType(GDALGetRasterBand(dataset, 1));
    return infer_sides(c, job, err);
}

static void define_fields(ge_cube *c, const ge_job *job, ge_layer *layer)
{
    const bool has_fids = c->sides[GE_SIDE_FID].items != NULL;
    layer->fid_column = CPLStrdup(has_fids ? ge_side_name(GE_SIDE_FID) : "");
    layer->own_fids = has_fids;
    layer->defn = c->defn = OGR_FD_Create(layer->name);
    OGR_FD_Reference(c->defn);
    OGR_FD_SetGeomType(c->defn, wkbNone);
    for (int side = 0; side < GE_SIDE_COUNT; side++) {
        side_array *s = &c->sides[side];
        s->field = s->items && side != GE_SIDE_FID ? OGR_FD_GetFieldCount(c->defn) : -1;
        if (s->field >= 0)
            ge_defn_add(c->defn, ge_side_name(side), s->type, OFSTNone);
    }
    ge_defn_add(c->defn, ge_recipe_name(&job->recipe).text, OFTRealList, OFSTNone);
}

ge_cube *ge_cube_open(const ge_job *job, GDALDatasetH dataset, ge_layer *layer, ge_error *err)
{
    ge_cube *c = ge_alloc(1, sizeof *c, err);
    if (!c)
        return NULL;
    const ge_grid grid = ge_recipe_sample_grid(&job->recipe);
    c->length = (size_t)ge_grid_length(&grid);
    GDALGroupH root = GDALDatasetGetRootGroup(dataset);
    const bool ok = root ? open_array(c, job, root, layer, err) : open_raster(c, job, dataset, err);
    GDALGroupRelease(root);
    if (!ok) {
        ge_cube_close(c);
        return NULL;
    }
    define_fields(c, job, layer);
    return c;
}

void ge_cube_close(ge_cube *c)
{
    if (!c)
        return;
    for (side_array *s = c->sides; s < c->sides + GE_SIDE_COUNT; s++) {
        for (size_t i = 0; s->items && s->type == OFTString && i < s->count; i++)
            CPLFree((void *)s->items[i].text);
        free(s->items);
    }
    if (c->defn)
        OGR_FD_Release(c->defn);
    GDALMDArrayRelease(c->array);
    free(c);
}

size_t ge_cube_count(const ge_cube *c)
{
    return c->count;
}

GDALDataType ge_cube_type(const ge_cube *c)
{
    return c->type;
}

static ge_side_value side_of(const side_array *s, size_t sample)
{
    return s->items[sample / s->repeat % s->count];
}

/* Numbered rows start at 1, as in the vector view. */
static int64_t fid_of(const ge_cube *c, size_t sample)
{
    const side_array *fids = &c->sides[GE_SIDE_FID];
    return fids->items ? side_of(fids, sample).integer : (int64_t)sample + 1;
}

size_t ge_cube_find(const ge_cube *c, int64_t fid)
{
    if (!c->sides[GE_SIDE_FID].items)
        return fid >= 1 ? GE_MIN((size_t)fid - 1, c->count) : c->count;
    size_t sample = 0;
    while (sample < c->count && fid_of(c, sample) != fid)
        sample++;
    return sample;
}

/* Reads a run of samples that differ only in the last leading dimension. */
static bool read_run(const ge_cube *c, size_t first, size_t count, double *out)
{
    GUInt64 start[MAX_RANK] = {0};
    size_t counts[MAX_RANK];
    GPtrDiff_t strides[MAX_RANK];
    for (int d = c->rank - 1; d >= 0; d--) {
        const bool leads = d < c->leading;
        counts[d] = !leads ? c->sizes[d] : d == c->leading - 1 ? count : 1;
        strides[d] = leads ? (GPtrDiff_t)c->length : 1;
        start[d] = leads ? first % c->sizes[d] : 0;
        first /= leads ? c->sizes[d] : 1;
        /* An image is north-up. */
        if (!leads && d < c->rank - 1) {
            strides[d] = -(GPtrDiff_t)c->sizes[d + 1];
            out += c->length - c->sizes[d + 1];
        }
    }
    return read_array(c->array, start, counts, strides, GDT_Float64, out);
}

static bool read_values(const ge_cube *c, size_t first, size_t count, double *out)
{
    const GSpacing sample_bytes = (GSpacing)c->length * (GSpacing)sizeof *out;
    if (c->raster)
        return GDALDatasetRasterIOEx(c->raster, GF_Read, 0, (int)first, 1, (int)count, out, 1,
                                     (int)count, GDT_Float64, (int)c->length, NULL, sample_bytes,
                                     sample_bytes, sizeof *out, NULL) == CE_None;
    const size_t inner = c->leading > 0 ? c->sizes[c->leading - 1] : 1;
    for (size_t done = 0, run = 0; done < count; done += run) {
        run = GE_MIN(count - done, inner - (first + done) % inner);
        GE_TRY(read_run(c, first + done, run, out + done * c->length));
    }
    return true;
}

static OGRFeatureH make_row(const ge_cube *c, size_t sample, const double *values)
{
    OGRFeatureH row = OGR_F_Create(c->defn);
    for (const side_array *s = c->sides; s < c->sides + GE_SIDE_COUNT; s++)
        if (s->field >= 0)
            ge_row_set_side(row, s->field, side_of(s, sample));
    OGR_F_SetFieldDoubleList(row, OGR_FD_GetFieldCount(c->defn) - 1, (int)c->length, values);
    return row;
}

static bool fill(const ge_cube *c, size_t first, size_t count, ge_batch *batch, ge_error *err)
{
    int64_t *fids = ge_arena_alloc(&batch->arena, count * sizeof *fids, err);
    double *values = ge_arena_alloc(&batch->arena, count * c->length * sizeof *values, err);
    batch->features =
        (OGRFeatureH *)ge_arena_alloc(&batch->arena, count * sizeof(OGRFeatureH), err);
    batch->fids = fids;
    GE_TRY(fids && values && batch->features);
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool ok = read_values(c, first, count, values);
    GE_TRY(ge_trap_end(&trap, ok, err) || GE_BLAME(err, "the samples from number %zu", first));
    for (; batch->count < count; batch->count++) {
        const size_t i = batch->count;
        fids[i] = fid_of(c, first + i);
        batch->features[i] = make_row(c, first + i, values + i * c->length);
    }
    return true;
}

bool ge_cube_read(const ge_cube *c, size_t first, size_t most, ge_batch **batch, ge_error *err)
{
    *batch = NULL;
    if (first >= c->count)
        return true;
    GE_TRY(*batch = ge_alloc(1, sizeof **batch, err));
    if (fill(c, first, GE_MIN(most, c->count - first), *batch, err))
        return true;
    ge_batch_free(*batch);
    *batch = NULL;
    return false;
}
