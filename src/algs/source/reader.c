#include "algs/source/formats.h"
#include "algs/source/reader_paths.h"

#include <cpl_string.h>
#include <inttypes.h>
#include <unistd.h>

static bool load_wkb(const ge_batch *batch, size_t i, double arc_tolerance, ge_draft *draft,
                     ge_error *err)
{
    const ge_bytes wkb = ((const ge_bytes *)batch->shapes)[i];
    ge_draft_clear(draft);
    return !wkb.data || ge_wkb_read(wkb, arc_tolerance, draft, err);
}

bool ge_reader_allocate(ge_reader *r, size_t most, ge_batch_arrays *c, ge_error *err)
{
    ge_batch *batch = r->batch;
    batch->load = load_wkb;
    batch->shapes = c->wkb = ge_arena_alloc(&batch->arena, most * sizeof *c->wkb, err);
    batch->fids = c->fids = ge_arena_alloc(&batch->arena, most * sizeof *c->fids, err);
    c->labels = NULL;
    if (r->labelled) {
        batch->labels = c->labels =
            (const char **)ge_arena_alloc(&batch->arena, most * sizeof(char *), err);
        GE_TRY(c->labels);
    }
    if (r->how.mode == GE_READ_FEATURES) {
        batch->features =
            (OGRFeatureH *)ge_arena_alloc(&batch->arena, most * sizeof(OGRFeatureH), err);
        GE_TRY(batch->features);
    }
    batch->bytes = most * 32;
    return c->wkb && c->fids;
}

bool ge_reader_stopped_early(const ge_reader *r, const char *cause, ge_error *err)
{
    return GE_FAIL(err, "layer %s: the feature after the first %" PRId64 " cannot be read: %s",
                   r->layer->name, r->position, cause);
}

static bool check_end(const ge_reader *r, ge_error *err)
{
    return !r->source->habits.ends_quietly || r->where || r->how.within ||
           OGR_L_GetFeatureCount(r->handle, FALSE) <= r->position ||
           ge_reader_stopped_early(r, "the file is shorter than its header says", err);
}

static bool read_batch(ge_reader *r, const int64_t *fid, ge_error *err)
{
    if (r->ended && !fid)
        return true;
    if (r->borrowed.process != getpid())
        return GE_FAIL(err, "a read begun before fork() cannot go on in the child; start it anew");
    r->batch = ge_alloc(1, sizeof *r->batch, err);
    GE_TRY(r->batch);
    ge_trap trap;
    ge_trap_begin(&trap);
    trap.is_failure = ge_format_means_damage;
    const bool ok = (r->stream.release ? ge_reader_read_stream(r, &trap, err)
                                       : ge_reader_read_features(r, fid, &trap, err)) &&
                    (fid || !r->ended || check_end(r, err));
    ge_trap_stop(&trap);
    ge_trap_replay(&trap);
    if (!ok || r->batch->count == 0) {
        ge_batch_free(r->batch);
        r->batch = NULL;
    }
    return ok;
}

static bool read_next(void *reader, ge_error *err)
{
    return read_batch(reader, NULL, err);
}

static bool hand_over(ge_reader *r, bool ok, ge_batch **batch)
{
    *batch = ok ? r->batch : NULL;
    if (ok)
        r->batch = NULL;
    return ok;
}

bool ge_reader_next(ge_reader *r, ge_batch **batch, ge_error *err)
{
    GE_TRY(hand_over(r, ge_ahead_finish(&r->ahead, err), batch));
    if (r->how.ahead && !r->ended)
        ge_ahead_start(&r->ahead);
    return true;
}

void ge_reader_resize(ge_reader *r, size_t most)
{
    r->how.most = most;
}

int64_t ge_reader_count(ge_reader *r)
{
    ge_trap trap;
    ge_trap_begin(&trap);
    const int64_t count = OGR_L_GetFeatureCount(r->handle, TRUE);
    ge_trap_drop(&trap);
    return trap.failed ? -1 : count;
}

/* Free the list with CSLDestroy. A filter sees ignored fields as null, so with one none are. */
static char **unneeded_fields(const ge_reader *r)
{
    const ge_layer *layer = r->layer;
    if (!ge_layer_may_ignore_fields(layer))
        return NULL;
    if (r->source->encoded && !r->where && OGR_FD_GetGeomFieldCount(layer->defn) > 0)
        return CSLAddString(NULL, "OGR_GEOMETRY");
    if (r->where || r->how.mode == GE_READ_FEATURES)
        return NULL;
    if (r->how.mode == GE_READ_ARROW)
        return CSLDuplicate(r->how.ignored_fields);
    char **names = NULL;
    for (int i = 0; i < OGR_FD_GetFieldCount(layer->defn); i++)
        if (i != layer->class_field && i != layer->text_fields[0] && i != layer->text_fields[1])
            names = CSLAddString(names, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(layer->defn, i)));
    return names;
}

static bool start(ge_reader *r)
{
    if (r->source->habits.interleaved)
        GDALDatasetExecuteSQL(r->borrowed.dataset,
                              CPLSPrintf("SET interest_layers = %s", r->layer->name), NULL, NULL);
    char **ignored = unneeded_fields(r);
    OGR_L_SetIgnoredFields(r->handle, (void *)ignored);
    CSLDestroy(ignored);
    const ge_box *box = r->how.within;
    if (box)
        OGR_L_SetSpatialFilterRect(r->handle, box->xmin, box->ymin, box->xmax, box->ymax);
    else if (OGR_L_GetSpatialFilter(r->handle))
        OGR_L_SetSpatialFilter(r->handle, NULL);
    GE_TRY(OGR_L_SetAttributeFilter(r->handle, r->where) == OGRERR_NONE);
    OGR_L_ResetReading(r->handle);
    if (r->layer->fast_arrow && r->how.mode != GE_READ_FEATURES && !r->labelled)
        ge_reader_open_stream(r);
    return true;
}

/* Fields are found by their numbers, which hold only for the file as it first was. */
static bool is_unchanged(const ge_layer *layer, OGRLayerH handle)
{
    OGRFeatureDefnH defn = handle ? OGR_L_GetLayerDefn(handle) : NULL;
    bool same = defn && OGR_FD_GetFieldCount(defn) == OGR_FD_GetFieldCount(layer->defn) &&
                OGR_FD_GetGeomFieldCount(defn) == OGR_FD_GetGeomFieldCount(layer->defn);
    for (int i = 0; same && i < OGR_FD_GetFieldCount(defn); i++)
        same = OGR_Fld_GetType(OGR_FD_GetFieldDefn(defn, i)) ==
               OGR_Fld_GetType(OGR_FD_GetFieldDefn(layer->defn, i));
    return same;
}

static bool attach(ge_reader *r, ge_error *err)
{
    ge_handle fresh;
    GE_TRY(ge_source_borrow(r->source, r->layer->index, &fresh, err));
    OGRLayerH handle = GDALDatasetGetLayer(fresh.dataset, r->layer->index);
    if (!is_unchanged(r->layer, handle)) {
        GDALClose(fresh.dataset);
        return GE_FAIL(err, "layer %s has changed since it was opened", r->layer->name);
    }
    if (r->borrowed.dataset)
        ge_source_return(r->source, r->borrowed);
    r->borrowed = fresh;
    r->handle = handle;
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool started = start(r);
    return ge_trap_end(&trap, started, err) || GE_BLAME(err, "layer %s", r->layer->name);
}

ge_reader *ge_reader_open(ge_source *source, int layer, const ge_reading *how, ge_error *err)
{
    ge_reader *r = ge_alloc(1, sizeof *r, err);
    if (!r)
        return NULL;
    r->source = source;
    r->layer = &source->layers[layer];
    r->how = *how;
    r->where = how->second_look ? NULL : source->where;
    r->labelled = r->layer->class_field >= 0 && !how->second_look;
    r->recheck = (ge_recheck){.source = source, .layer = layer};
    r->ahead.step = read_next;
    r->ahead.data = r;
    if (attach(r, err))
        return r;
    ge_reader_close(r);
    return NULL;
}

bool ge_reader_fetch(ge_reader *r, int64_t fid, ge_batch **batch, ge_error *err)
{
    const bool ours = r->borrowed.process == getpid() || attach(r, err);
    return hand_over(r, ours && read_batch(r, &fid, err), batch);
}

void ge_reader_close(ge_reader *r)
{
    if (!r || !ge_ahead_abandon(&r->ahead))
        return;
    ge_batch_free(r->batch);
    ge_reader_close_stream(r);
    ge_recheck_free(&r->recheck);
    if (r->handle && r->borrowed.process == getpid()) {
        /* This ends any threads and transactions that the driver keeps for reading. */
        ge_trap trap;
        ge_trap_begin(&trap);
        OGR_L_ResetReading(r->handle);
        ge_trap_drop(&trap);
    }
    if (r->borrowed.dataset)
        ge_source_return(r->source, r->borrowed);
    free(r);
}
