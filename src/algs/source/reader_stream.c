/* Fills a batch from the source's Arrow stream. */
#include "algs/source/reader_paths.h"

#include <cpl_string.h>

static int find_child(const struct ArrowSchema *schema, const char *name, const char *fallback,
                      const char *formats)
{
    for (int i = 0; i < schema->n_children; i++)
        if (strcmp(schema->children[i]->name, name[0] ? name : fallback) == 0 &&
            strchr(formats, schema->children[i]->format[0]))
            return i;
    return -1;
}

void ge_reader_close_stream(ge_reader *r)
{
    if (r->schema.release)
        r->schema.release(&r->schema);
    if (r->stream.release)
        r->stream.release(&r->stream);
    r->schema.release = NULL;
    r->stream.release = NULL;
}

void ge_reader_open_stream(ge_reader *r)
{
    char **options = CSLDuplicate(r->how.arrow_options);
    options = CSLSetNameValue(options, "INCLUDE_FID", "YES");
    options = CSLSetNameValue(options, "GEOMETRY_ENCODING", "WKB");
    options = CSLSetNameValue(options, "MAX_FEATURES_IN_BATCH", CPLSPrintf("%zu", r->how.most));
    if (!OGR_L_GetArrowStream(r->handle, &r->stream, options))
        r->stream.release = NULL;
    CSLDestroy(options);
    if (r->stream.release && r->stream.get_schema(&r->stream, &r->schema) == 0) {
        r->fid_child = find_child(&r->schema, r->layer->fid_column, "OGC_FID", "l");
        r->geometry_child =
            find_child(&r->schema, OGR_L_GetGeometryColumn(r->handle), "wkb_geometry", "zZ");
        /* Without an FID column, positions are FIDs only while no filter skips any. */
        if (r->geometry_child >= 0 && (r->fid_child >= 0 || !(r->where || r->layer->fid_column[0])))
            return;
    }
    ge_reader_close_stream(r);
    OGR_L_ResetReading(r->handle);
}

static bool batch_failed(const ge_reader *r, const ge_trap *trap, ge_error *err)
{
    ge_reader_stopped_early(r, trap->failed ? trap->failure.message : "the Arrow stream failed",
                            err);
    if (!r->how.second_look)
        ge_recheck_failure(&r->recheck, err);
    return false;
}

bool ge_reader_read_stream(ge_reader *r, const ge_trap *trap, ge_error *err)
{
    struct ArrowArray *array = &r->batch->arrow;
    do {
        if (array->release)
            array->release(array);
        if (r->stream.get_next(&r->stream, array) != 0) {
            array->release = NULL;
            return batch_failed(r, trap, err);
        }
    } while (array->release && array->length == 0);
    const size_t count = array->release ? (size_t)array->length : 0;
    r->ended = count == 0;
    ge_batch_arrays c;
    GE_TRY(ge_reader_allocate(r, count, &c, err));
    const bool large = r->schema.children[r->geometry_child]->format[0] == 'Z';
    for (size_t i = 0; i < count; i++) {
        const struct ArrowArray *geometry = array->children[r->geometry_child];
        const struct ArrowArray *fids = r->fid_child < 0 ? NULL : array->children[r->fid_child];
        const int64_t row = array->offset + (int64_t)i;
        c.fids[i] = fids ? ((const int64_t *)fids->buffers[1])[fids->offset + row]
                         : r->position + (int64_t)i;
        c.wkb[i] = ge_arrow_bytes(geometry, large, geometry->offset + row);
        r->batch->bytes += c.wkb[i].size;
        if (!c.wkb[i].data && !r->how.second_look)
            GE_TRY(ge_recheck_null(&r->recheck, c.fids[i], true, err));
    }
    r->batch->count = count;
    r->position += (int64_t)count;
    return !trap->failed || batch_failed(r, trap, err);
}

bool ge_reader_schema(ge_reader *r, struct ArrowSchema *schema)
{
    return r->stream.release && r->stream.get_schema(&r->stream, schema) == 0;
}
