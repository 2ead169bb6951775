#include "algs/source/recheck.h"

#include "algs/report.h"
#include "algs/source/scan.h"

#include <cpl_string.h>
#include <json-c/json.h>

void ge_recheck_free(ge_recheck *recheck)
{
    ge_reader_close(recheck->reader);
    free(recheck->nulls.fids.at);
}

static bool list_nulls(void *data, ge_batch *batch, ge_error *err)
{
    ge_recheck *recheck = data;
    const ge_bytes *wkb = batch->shapes;
    for (size_t i = 0; i < batch->count; i++)
        GE_TRY(wkb[i].data || GE_PUSH(recheck->nulls.fids, (uint64_t)batch->fids[i], err));
    return true;
}

/* Whether a GeoJSON feature says that it has no geometry, or an empty one. */
static bool states_none(const char *json)
{
    json_object *feature = json ? json_tokener_parse(json) : NULL;
    json_object *geometry = json_object_object_get(feature, "geometry");
    json_object *coordinates = json_object_object_get(geometry, "coordinates");
    const bool none = !geometry || (json_object_is_type(coordinates, json_type_array) &&
                                    json_object_array_length(coordinates) == 0);
    json_object_put(feature);
    return none;
}

static bool list_json_nulls(ge_recheck *recheck, ge_error *err)
{
    const ge_source *source = recheck->source;
    char **options = CSLSetNameValue(CSLDuplicate(source->open_options), "NATIVE_DATA", "YES");
    GDALDatasetH dataset = ge_open_dataset(source->name, GDAL_OF_VECTOR, options, err);
    CSLDestroy(options);
    GE_TRY(dataset);
    OGRLayerH layer = GDALDatasetGetLayer(dataset, source->layers[recheck->layer].index);
    bool ok = true;
    for (OGRFeatureH row = NULL; ok && layer && (row = OGR_L_GetNextFeature(layer));
         OGR_F_Destroy(row))
        if (!ge_geometry_of(row) && states_none(OGR_F_GetNativeData(row)))
            ok = GE_PUSH(recheck->nulls.fids, (uint64_t)OGR_F_GetFID(row), err);
    GDALClose(dataset);
    return ok;
}

static bool check_in_list(ge_recheck *recheck, int64_t fid, ge_error *err)
{
    const bool json = recheck->source->habits.keeps_json;
    if (!recheck->nulls.complete) {
        recheck->nulls.fids.n = 0;
        /* What GDAL says of other features must not be laid at this one's door. */
        ge_trap trap;
        ge_trap_begin(&trap);
        const bool ok = json ? list_json_nulls(recheck, err)
                             : ge_scan_again(recheck->source, recheck->layer, GE_READ_SHAPES,
                                             list_nulls, recheck, err);
        ge_trap_drop(&trap);
        GE_TRY(ok);
        ge_fid_set_complete(&recheck->nulls);
    }
    return ge_fid_set_has(&recheck->nulls, fid) ||
           GE_FAIL(err, "its geometry is not valid %s", json ? "GeoJSON" : "WKB");
}

static bool check_as_feature(ge_recheck *recheck, int64_t fid, ge_error *err)
{
    const ge_reading how = {.mode = GE_READ_FEATURES, .second_look = true};
    if (!recheck->reader)
        recheck->reader = ge_reader_open(recheck->source, recheck->layer, &how, err);
    ge_batch *batch = NULL;
    const bool ok = recheck->reader && ge_reader_fetch(recheck->reader, fid, &batch, err);
    ge_batch_free(batch);
    return ok;
}

bool ge_recheck_null(ge_recheck *recheck, int64_t fid, bool from_arrow, ge_error *err)
{
    const ge_habits *habits = &recheck->source->habits;
    if (from_arrow)
        return !habits->arrow_hides_damage || check_as_feature(recheck, fid, err);
    return !habits->features_hide_damage || check_in_list(recheck, fid, err);
}

void ge_recheck_failure(const ge_recheck *recheck, ge_error *err)
{
    ge_error closer;
    ge_trap trap;
    ge_trap_begin(&trap);
    if (!ge_scan_again(recheck->source, recheck->layer, GE_READ_FEATURES, NULL, NULL, &closer))
        *err = closer;
    ge_trap_drop(&trap);
}
