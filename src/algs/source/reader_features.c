/* Fills a batch feature by feature. */
#include "algs/source/attributes.h"
#include "algs/source/formats.h"
#include "algs/source/reader_paths.h"

#include <cpl_conv.h>
#include <cpl_string.h>

enum { MAX_BATCH_BYTES = 32 << 20 };

static bool copy_label(ge_reader *r, OGRFeatureH feature, const char **label, ge_error *err)
{
    const int field = r->layer->class_field;
    *label = NULL;
    if (!OGR_F_IsFieldSetAndNotNull(feature, field))
        return true;
    /* GDAL's own text for a real depends on the field's width. */
    ge_number number;
    const char *text = ge_attribute_text(r->layer, feature, field);
    if (r->layer->class_type == OFTReal) {
        const bool single =
            OGR_Fld_GetSubType(OGR_F_GetFieldDefnRef(feature, field)) == OFSTFloat32;
        const double value = single ? CPLAtof(text) : OGR_F_GetFieldAsDouble(feature, field);
        if (isnan(value))
            return true;
        number = ge_number_text(value + 0.0);
        text = number.text;
    }
    *label = ge_arena_copy(&r->batch->arena, text, strlen(text) + 1, err);
    return *label != NULL;
}

static bool copy_geometry(ge_batch *batch, OGRGeometryH geometry, ge_bytes *wkb, ge_error *err)
{
    *wkb = (ge_bytes){NULL, 0};
    if (!geometry)
        return true;
    const size_t size = OGR_G_WkbSizeEx(geometry);
    uint8_t *data = ge_arena_alloc(&batch->arena, size, err);
    GE_TRY(data);
    *wkb = (ge_bytes){data, size};
    batch->bytes += size;
    return OGR_G_ExportToIsoWkb(geometry, wkbNDR, data) == OGRERR_NONE ||
           GE_FAIL(err, "its geometry has no WKB form");
}

static bool check_geometry(ge_reader *r, OGRFeatureH feature, int64_t fid, const char *warning,
                           ge_error *err)
{
    GE_TRY(ge_format_check_geometry(&r->source->habits, r->layer, feature, warning, err));
    return ge_geometry_of(feature) || r->how.second_look ||
           ge_recheck_null(&r->recheck, fid, false, err);
}

/* Takes the feature. */
static bool add_feature(ge_reader *r, const ge_batch_arrays *c, OGRFeatureH feature,
                        const ge_trap *trap, int warnings_before, ge_error *err)
{
    ge_batch *batch = r->batch;
    const size_t i = batch->count++;
    int64_t fid = c->fids[i] =
        OGR_F_GetFID(feature) == OGRNullFID ? r->position : OGR_F_GetFID(feature);
    r->position++;
    const char *warning =
        trap->warning_count > warnings_before ? trap->warnings[CSLCount(trap->warnings) - 1] : NULL;
    const bool ok =
        (!trap->failed || GE_FAIL(err, "%s", trap->failure.message)) &&
        (r->source->encoded || (check_geometry(r, feature, fid, warning, err) &&
                                copy_geometry(batch, ge_geometry_of(feature), &c->wkb[i], err))) &&
        (!c->labels || copy_label(r, feature, &c->labels[i], err));
    if (batch->features)
        batch->features[i] = feature;
    else
        OGR_F_Destroy(feature);
    if (trap->failed && r->source->habits.parses_ahead)
        fid = ge_format_find_culprit(r->handle, fid);
    if (!ok)
        ge_blame_feature(r->layer, fid, err);
    return ok;
}

bool ge_reader_read_features(ge_reader *r, const int64_t *fid, ge_trap *trap, ge_error *err)
{
    const size_t most = fid ? 1 : r->how.most;
    ge_batch_arrays c;
    GE_TRY(ge_reader_allocate(r, most, &c, err));
    while (r->batch->count < most && r->batch->bytes < MAX_BATCH_BYTES) {
        const int warnings = trap->warning_count;
        OGRFeatureH feature =
            fid ? OGR_L_GetFeature(r->handle, *fid) : OGR_L_GetNextFeature(r->handle);
        if (!feature) {
            r->ended = !fid;
            return fid || !trap->failed || ge_reader_stopped_early(r, trap->failure.message, err);
        }
        GE_TRY(add_feature(r, &c, feature, trap, warnings, err));
    }
    return true;
}
