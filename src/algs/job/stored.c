#include "algs/job/stored.h"

#include "algs/crs/crs.h"
#include "algs/job/job.h"
#include "algs/options/connection.h"
#include "algs/options/descriptor.h"
#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <json-c/json.h>

static json_object *number(double value)
{
    return json_object_new_double_s(value, ge_number_text(value).text);
}

static json_object *numbers(const double *values, size_t count)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(array, number(values[i]));
    return array;
}

static json_object *pair(double x, double y)
{
    return numbers((const double[]){x, y}, 2);
}

static void put(json_object *root, ge_option_id id, json_object *value)
{
    json_object_object_add(root, ge_option_table[id].name, value);
}

static void put_choice(json_object *root, ge_option_id id, int choice)
{
    put(root, id, json_object_new_string(ge_option_word(id, choice).text));
}

static void put_grid(json_object *root, const ge_recipe *r)
{
    if (r->crs) {
        char *crs = ge_crs_text(r->crs);
        put(root, GE_OPT_CRS, json_object_new_string(crs ? crs : ""));
        CPLFree(crs);
    }
    if (r->crs_origin != GE_CRS_NAMED)
        json_object_object_add(root, "crs_origin",
                               json_object_new_string(ge_crs_origin_words[r->crs_origin]));
    const ge_box e = r->extent;
    if (!ge_box_is_empty(e))
        put(root, GE_OPT_EXTENT, numbers((const double[]){e.xmin, e.ymin, e.xmax, e.ymax}, 4));
    if (r->grid.points) {
        json_object *points = json_object_new_array();
        for (size_t i = 0; i < r->points.count; i++)
            json_object_array_add(points, pair(r->point_list[i].x, r->point_list[i].y));
        put(root, GE_OPT_POINTS, points);
        return;
    }
    if (!r->fitted)
        put(root, GE_OPT_RESOLUTION, pair(r->grid.x.step, r->grid.y.step));
    if (r->frame == GE_FRAME_FEATURE)
        put(root, GE_OPT_SIZE, pair((double)r->grid.x.cells, (double)r->grid.y.cells));
    put_choice(root, GE_OPT_ANCHOR, r->grid.corner);
}

static void put_samples(json_object *root, const ge_recipe *r)
{
    put_choice(root, GE_OPT_FRAME, r->frame);
    if (r->frame == GE_FRAME_TILE) {
        put(root, GE_OPT_TILE_SIZE, number(r->tile_size));
        put(root, GE_OPT_TILE_STRIDE, number(r->tile_stride));
        put(root, GE_OPT_CLIP, json_object_new_boolean(r->clip));
        put(root, GE_OPT_MIN_FEATURES, json_object_new_int64(r->min_features));
    }
    if (r->by) {
        json_object *classes = json_object_new_array();
        for (size_t i = 0; i < r->class_count; i++)
            json_object_array_add(classes, json_object_new_string(r->classes[i]));
        put(root, GE_OPT_BY, json_object_new_string(r->by));
        put(root, GE_OPT_CLASSES, classes);
    }
}

char *ge_stored_format(const ge_recipe *r, const ge_options *options, ge_view view)
{
    json_object *root = json_object_new_object();
    json_object_object_add(root, "format", json_object_new_int(GE_FORMAT));
    put_choice(root, GE_OPT_ENCODING, r->coding.encoding);
    put_choice(root, GE_OPT_TYPE, r->coding.type);
    if (r->coding.encoding == GE_MPP) {
        put(root, GE_OPT_SCALE, number(r->coding.scale));
        put(root, GE_OPT_FLOOR, number(r->coding.floor));
    }
    put(root, GE_OPT_OUTLINE, json_object_new_boolean(r->coding.outline));
    put_grid(root, r);
    put_samples(root, r);
    const bool raster =
        view == GE_VIEW_RASTER || (view == GE_VIEW_ANY && ge_has(options, GE_OPT_LAYOUT));
    if (raster)
        put_choice(root, GE_OPT_LAYOUT, r->layout);
    if ((raster && r->layout == GE_LAYOUT_MAP && r->pixel_size.x > 0) ||
        (view == GE_VIEW_ANY && ge_has(options, GE_OPT_PIXEL_SIZE)))
        put(root, GE_OPT_PIXEL_SIZE, pair(r->pixel_size.x, r->pixel_size.y));
    if (view == GE_VIEW_VECTOR || view == GE_VIEW_ANY) {
        put(root, GE_OPT_COLUMNS, json_object_new_boolean(r->columns));
        put(root, GE_OPT_SPARSE, json_object_new_boolean(r->sparse));
    }
    char *json = CPLStrdup(json_object_to_json_string_ext(
        root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(root);
    return json;
}

static char *copy_or_null(const char *text)
{
    return text ? CPLStrdup(text) : NULL;
}

static char *from_metadata(GDALDatasetH dataset)
{
    char *json = copy_or_null(GDALGetMetadataItem(dataset, GE_METADATA_ITEM, NULL));
    for (int i = 0; !json && i < GDALDatasetGetLayerCount(dataset); i++)
        json = copy_or_null(
            GDALGetMetadataItem(GDALDatasetGetLayer(dataset, i), GE_METADATA_ITEM, NULL));
    GDALGroupH root = json ? NULL : GDALDatasetGetRootGroup(dataset);
    GDALAttributeH item = root ? GDALGroupGetAttribute(root, GE_METADATA_ITEM) : NULL;
    if (item) {
        json = copy_or_null(GDALAttributeReadAsString(item));
        GDALAttributeRelease(item);
    }
    if (root)
        GDALGroupRelease(root);
    return json;
}

static char *from_dataset(const char *name, ge_error *err)
{
    static const unsigned ways[] = {GDAL_OF_MULTIDIM_RASTER, GDAL_OF_RASTER | GDAL_OF_VECTOR};
    char *json = NULL;
    for (size_t i = 0; !json && i < GE_COUNT(ways); i++) {
        GDALDatasetH dataset = ge_open_dataset(name, ways[i], NULL, err);
        if (!dataset)
            continue;
        json = from_metadata(dataset);
        GDALClose(dataset);
        ge_error_set(err,
                     "%s holds no " GE_METADATA_ITEM " item, and has no " GE_SIDECAR_SUFFIX
                     " file beside it",
                     name);
    }
    return json;
}

static char *from_descriptor(const char *name, ge_error *err)
{
    ge_options options = {0};
    if (!ge_options_open(name, NULL, &options, err))
        return NULL;
    ge_job *job = ge_job_open(&options, &(ge_opening){.view = GE_VIEW_ANY}, err);
    char *json = job ? CPLStrdup(job->stored) : NULL;
    ge_job_release(job);
    return json;
}

char *ge_stored_find(const char *name, ge_error *err)
{
    const size_t length = strlen(name), suffix = strlen(GE_SIDECAR_SUFFIX);
    if (name[0] == '{')
        return CPLStrdup(name);
    if (ge_is_descriptor(name) || ge_is_connection(name))
        return from_descriptor(name, err);
    /* Classes and points can make a stored item far larger than a descriptor may be. */
    if (length > suffix && EQUAL(name + length - suffix, GE_SIDECAR_SUFFIX))
        return ge_read_text(name, INT32_MAX, err);
    char *json = from_dataset(name, err);
    char *sidecar = CPLStrdup(CPLSPrintf("%s" GE_SIDECAR_SUFFIX, name));
    VSIStatBufL status;
    if (!json && VSIStatL(sidecar, &status) == 0)
        json = ge_read_text(sidecar, INT32_MAX, err);
    CPLFree(sidecar);
    return json;
}

static bool differs(const ge_options *given, const ge_options *stored, ge_option_id id)
{
    return ge_has(given, id) &&
           (!ge_has(stored, id) || !EQUAL(ge_text(given, id), ge_text(stored, id)));
}

static bool moves_to_other_crs(const ge_options *given, const ge_options *stored)
{
    if (!ge_has(given, GE_OPT_CRS) || !ge_has(stored, GE_OPT_CRS))
        return false;
    ge_error ignored;
    OGRSpatialReferenceH a = ge_crs_parse(ge_text(given, GE_OPT_CRS), &ignored);
    OGRSpatialReferenceH b = ge_crs_parse(ge_text(stored, GE_OPT_CRS), &ignored);
    const bool other = a && b && !ge_crs_same(a, b);
    ge_crs_release(a);
    ge_crs_release(b);
    return other;
}

/* Drops stored values that meant something only under an option that is now given otherwise. */
static bool drop_outdated(const ge_options *given, ge_options *stored, ge_error *err)
{
    const bool was_fitted = !ge_has(stored, GE_OPT_RESOLUTION) && !ge_has(stored, GE_OPT_POINTS);
    const bool new_frame = differs(given, stored, GE_OPT_FRAME);
    if (differs(given, stored, GE_OPT_ENCODING))
        ge_options_unset(stored, GE_OPT_TYPE);
    if (differs(given, stored, GE_OPT_BY))
        ge_options_unset(stored, GE_OPT_CLASSES);
    if (new_frame)
        ge_options_unset(stored, GE_OPT_SIZE);
    if (was_fitted && (new_frame || ge_has(given, GE_OPT_RESOLUTION)))
        ge_options_unset(stored, GE_OPT_SCALE);
    const bool placed = ge_has(stored, GE_OPT_POINTS)
                            ? !ge_has(given, GE_OPT_POINTS)
                            : ge_has(stored, GE_OPT_EXTENT) && !ge_has(given, GE_OPT_EXTENT);
    return !placed || ge_has(given, GE_OPT_LIKE) || !moves_to_other_crs(given, stored) ||
           GE_FAIL(err, "its grid lies in another CRS than crs names; give extent (or points) too");
}

/* GDAL would fetch a CRS that is a URL or a path, and a data file must not make it do that. */
static bool check_stored_crs(const ge_options *stored, ge_error *err)
{
    const char *crs = ge_text(stored, GE_OPT_CRS);
    return !crs || crs[strcspn(crs, "[{/")] != '/' ||
           GE_FAIL(err, "its crs must be a code or WKT, not a URL or a path");
}

bool ge_options_inherit(ge_options *options, const char *json, ge_error *err)
{
    ge_options stored = {0};
    const bool ok = ge_descriptor_parse(json, NULL, &stored, err) &&
                    check_stored_crs(&stored, err) && drop_outdated(options, &stored, err);
    for (int id = 0; ok && id < GE_OPTION_COUNT; id++) {
        const bool is_path = ge_option_table[id].kind == GE_KIND_PATH && stored.values[id].texts;
        if (ge_has(options, id) || !ge_has(&stored, id) || ge_option_table[id].local || is_path)
            continue;
        options->values[id] = stored.values[id];
        options->values[id].inherited = true;
        stored.values[id] = (ge_value){0};
    }
    if (!ge_given(options, GE_OPT_CRS))
        options->stored_crs_origin = stored.stored_crs_origin;
    ge_options_free(&stored);
    return ok;
}
