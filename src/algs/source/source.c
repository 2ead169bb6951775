#include "algs/source/source.h"

#include "algs/crs/crs.h"
#include "algs/report.h"
#include "algs/source/attributes.h"
#include "algs/source/formats.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <inttypes.h>
#include <unistd.h>

GDALDatasetH ge_open_dataset(const char *name, unsigned flags, char **open_options, ge_error *err)
{
    ge_trap trap;
    ge_trap_begin(&trap);
    trap.is_failure = ge_format_means_damage;
    GDALDatasetH dataset = GDALOpenEx(name, flags | GDAL_OF_VERBOSE_ERROR | GDAL_OF_INTERNAL, NULL,
                                      (const char *const *)open_options, NULL);
    if (ge_trap_end(&trap, dataset != NULL, err))
        return dataset;
    if (dataset)
        GDALClose(dataset);
    if (!strstr(err->message, "cannot open "))
        ge_error_prefix(err, "cannot open %s", name);
    return NULL;
}

static bool suits(const ge_source *source, ge_handle idle, ge_handle wanted)
{
    return idle.process == wanted.process &&
           (!source->habits.interleaved || idle.layer == wanted.layer || idle.layer == GE_UNREAD);
}

bool ge_source_borrow(ge_source *source, int layer, ge_handle *handle, ge_error *err)
{
    *handle = (ge_handle){NULL, getpid(), layer};
    pthread_mutex_lock(&source->lock);
    for (size_t i = source->idle.n; i-- > 0 && !handle->dataset;)
        if (suits(source, source->idle.at[i], *handle)) {
            handle->dataset = source->idle.at[i].dataset;
            source->idle.at[i] = source->idle.at[--source->idle.n];
        }
    pthread_mutex_unlock(&source->lock);
    if (!handle->dataset)
        handle->dataset = ge_open_dataset(source->name, GDAL_OF_VECTOR, source->open_options, err);
    return handle->dataset != NULL;
}

void ge_source_return(ge_source *source, ge_handle handle)
{
    ge_error ignored;
    pthread_mutex_lock(&source->lock);
    const bool kept = GE_PUSH(source->idle, handle, &ignored);
    pthread_mutex_unlock(&source->lock);
    if (!kept)
        GDALClose(handle.dataset);
}

ge_error ge_list_fields(OGRFeatureDefnH defn)
{
    ge_error names = {""};
    for (int i = 0; i < OGR_FD_GetFieldCount(defn); i++)
        ge_list_append(&names, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(defn, i)));
    return names;
}

static bool no_geometry(OGRLayerH layer, ge_error *err)
{
    return GE_FAIL(
        err,
        "layer %s has no geometry; its columns are: %s. Name the right ones with "
        "source_option=GEOM_POSSIBLE_NAMES=..., or X_POSSIBLE_NAMES and Y_POSSIBLE_NAMES",
        OGR_L_GetName(layer), ge_list_fields(OGR_L_GetLayerDefn(layer)).message);
}

static bool has_geometry(OGRLayerH layer)
{
    return layer && OGR_FD_GetGeomFieldCount(OGR_L_GetLayerDefn(layer)) > 0;
}

static bool choose_by_name(ge_source *source, GDALDatasetH dataset, const char *name, ge_error *err)
{
    OGRLayerH wanted = GDALDatasetGetLayerByName(dataset, name);
    ge_error names = {""};
    for (int i = 0; i < GDALDatasetGetLayerCount(dataset); i++) {
        OGRLayerH layer = GDALDatasetGetLayer(dataset, i);
        if (layer && layer != wanted)
            ge_list_append(&names, OGR_L_GetName(layer));
        if (!layer || layer != wanted)
            continue;
        for (int l = 0; l < source->layer_count; l++)
            if (source->layers[l].index == i)
                return GE_FAIL(err, "option layer: %s is listed twice", name);
        source->layers[source->layer_count++].index = i;
        return source->encoded || has_geometry(layer) || no_geometry(layer, err);
    }
    return GE_FAIL(err, "option layer: the source has no layer '%.200s'; it has: %s", name,
                   names.message);
}

static bool choose_layers(ge_source *source, GDALDatasetH dataset, char **names, ge_error *err)
{
    const int available = GDALDatasetGetLayerCount(dataset);
    source->layers = ge_alloc((size_t)available, sizeof *source->layers, err);
    GE_TRY(source->layers);
    for (char **name = names; name && *name; name++)
        GE_TRY(choose_by_name(source, dataset, *name, err));
    for (int i = 0; !names && i < available; i++)
        if (source->encoded || has_geometry(GDALDatasetGetLayer(dataset, i)))
            source->layers[source->layer_count++].index = i;
    if (source->layer_count > 0)
        return true;
    return available > 0 ? no_geometry(GDALDatasetGetLayer(dataset, 0), err)
                         : GE_FAIL(err, "%s has no vector layers", source->name);
}

static bool find_class_field(ge_layer *layer, const char *by, ge_error *err)
{
    layer->class_field = by ? OGR_FD_GetFieldIndex(layer->defn, by) : GE_NO_CLASS;
    layer->class_type = OFTInteger64;
    if (layer->class_field >= 0) {
        GE_TRY(ge_attribute_check(layer, layer->class_field, err));
        const OGRFieldType type = ge_attribute_type(layer, layer->class_field);
        if (type != OFTInteger && type != OFTInteger64)
            layer->class_type = type == OFTReal ? OFTReal : OFTString;
    } else if (by && (EQUAL(by, "fid") || EQUAL(by, layer->fid_column))) {
        layer->class_field = GE_CLASS_IS_FID;
    } else if (by) {
        return GE_FAIL(err, "option by: there is no field '%.200s'; the fields are: %s", by,
                       ge_list_fields(layer->defn).message);
    }
    return true;
}

/* Some drivers look at a filter only when the first feature is read. */
static bool check_filter(OGRLayerH layer, const char *where, bool read, ge_error *err)
{
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool ok = OGR_L_SetAttributeFilter(layer, where) == OGRERR_NONE;
    if (ok && read)
        OGR_F_Destroy(OGR_L_GetNextFeature(layer));
    /* A query left open makes GeoPackage's Arrow reader crash on the next layer. */
    OGR_L_ResetReading(layer);
    return ge_trap_end(&trap, ok, err) || GE_BLAME(err, "option where");
}

static bool set_crs(ge_layer *layer, const char *text, ge_error *err)
{
    layer->crs = ge_crs_parse(text, err);
    return layer->crs || GE_BLAME(err, "option source_crs");
}

static bool describe_layer(ge_source *source, GDALDatasetH dataset, ge_layer *layer,
                           const ge_options *options, bool lonlat, ge_error *err)
{
    OGRLayerH handle = GDALDatasetGetLayer(dataset, layer->index);
    layer->name = CPLStrdup(OGR_L_GetName(handle));
    layer->fid_column = CPLStrdup(OGR_L_GetFIDColumn(handle));
    layer->defn = OGR_L_GetLayerDefn(handle);
    layer->random_read = OGR_L_TestCapability(handle, OLCRandomRead);
    layer->fast_count = !source->where && OGR_L_TestCapability(handle, OLCFastFeatureCount);
    layer->fast_arrow = ge_format_has_sound_arrow(dataset, handle);
    layer->own_fids = ge_format_has_own_fids(dataset, handle);
    ge_format_find_text_fields(source, dataset, layer);
    const char *given = ge_text(options, GE_OPT_SOURCE_CRS);
    GE_TRY(given ? set_crs(layer, given, err) : ge_format_crs(source, handle, &layer->crs, err));
    if (!layer->crs && lonlat)
        GE_TRY(set_crs(layer, "EPSG:4326", err));
    GE_TRY((source->encoded || ge_format_check_primary(handle, err)) &&
           ge_attributes_describe(layer, dataset, err));
    GE_TRY(find_class_field(layer, source->encoded ? NULL : ge_text(options, GE_OPT_BY), err));
    return !source->where || check_filter(handle, source->where, !source->habits.interleaved, err);
}

bool ge_source_open(ge_source *source, const ge_options *options, ge_error *err)
{
    pthread_mutex_init(&source->lock, NULL);
    source->name = CPLStrdup(options->source);
    source->where =
        ge_has(options, GE_OPT_WHERE) ? CPLStrdup(ge_text(options, GE_OPT_WHERE)) : NULL;
    source->open_options = CSLDuplicate(options->values[GE_OPT_SOURCE_OPTION].texts);
    source->encoded = ge_decodes(options);
    bool lonlat = false;
    GDALDatasetH dataset = ge_format_open(source, &lonlat, err);
    GE_TRY(dataset);
    ge_trap trap;
    ge_trap_begin(&trap);
    source->files = GDALGetFileList(dataset);
    ge_trap_drop(&trap);
    bool ok = choose_layers(source, dataset, options->values[GE_OPT_LAYER].texts, err);
    for (int l = 0; ok && l < source->layer_count; l++)
        ok = describe_layer(source, dataset, &source->layers[l], options, lonlat, err) ||
             GE_BLAME(err, "layer %s", source->layers[l].name);
    ge_source_return(source, (ge_handle){dataset, getpid(), GE_UNREAD});
    return ok;
}

bool ge_source_without_layers(ge_source *source, const ge_options *options, const char *what,
                              ge_error *err)
{
    pthread_mutex_init(&source->lock, NULL);
    static const ge_option_id for_files[] = {GE_OPT_LAYER, GE_OPT_WHERE, GE_OPT_SOURCE_OPTION};
    for (size_t i = 0; what && i < GE_COUNT(for_files); i++)
        if (ge_has(options, for_files[i]))
            return GE_FAIL(err, "option %s applies to files, not to %s",
                           ge_option_table[for_files[i]].name, what);
    return true;
}

bool ge_source_of_batch(ge_source *source, ge_batch *batch, const ge_options *options,
                        ge_error *err)
{
    const bool ok = ge_source_without_layers(source, options, "shapes in memory", err);
    ge_layer *layer = source->layers = ok ? ge_alloc(1, sizeof *layer, err) : NULL;
    if (!layer || !GE_PUSH(layer->cache, batch, err)) {
        ge_batch_free(batch);
        return false;
    }
    source->layer_count = 1;
    layer->cached = true;
    layer->class_type = batch->labels ? batch->label_type : OFTInteger64;
    layer->class_field = !ge_has(options, GE_OPT_BY) ? GE_NO_CLASS
                         : batch->labels             ? 0
                                                     : GE_CLASS_IS_FID;
    if (layer->class_field == GE_CLASS_IS_FID && !EQUAL(ge_text(options, GE_OPT_BY), "fid"))
        return GE_FAIL(err, "option by needs a label for each shape");
    const char *crs = ge_text(options, GE_OPT_SOURCE_CRS);
    return !crs || set_crs(layer, crs, err);
}

void ge_blame_feature(const ge_layer *layer, int64_t fid, ge_error *err)
{
    if (layer->name)
        ge_error_prefix(err, "feature %" PRId64 " of layer %s", fid, layer->name);
    else
        ge_error_prefix(err, "shape %" PRId64, fid);
}

void ge_layer_drop_cache(ge_layer *layer)
{
    while (layer->cache.n > 0)
        ge_batch_free(layer->cache.at[--layer->cache.n]);
    layer->cached = false;
}

void ge_layer_free(ge_layer *layer)
{
    ge_layer_drop_cache(layer);
    free((void *)layer->cache.at);
    CPLFree(layer->name);
    CPLFree(layer->fid_column);
    ge_attributes_free(layer);
    ge_crs_release(layer->crs);
}

void ge_source_close(ge_source *source)
{
    for (ge_layer *layer = source->layers; layer && layer < source->layers + source->layer_count;
         layer++)
        ge_layer_free(layer);
    while (source->idle.n > 0)
        GDALClose(source->idle.at[--source->idle.n].dataset);
    free(source->idle.at);
    free(source->layers);
    CPLFree(source->name);
    CPLFree(source->where);
    CSLDestroy(source->open_options);
    CSLDestroy(source->files);
    *source = (ge_source){0};
}
