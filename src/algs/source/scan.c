#include "algs/source/scan.h"

enum { SCAN_FEATURES = 4096 };

typedef struct {
    ge_layer *layer;
    size_t bytes, most_bytes;
} cache;

/* Takes the batch. */
static bool keep(cache *c, ge_batch *batch, ge_error *err)
{
    c->bytes += batch->bytes;
    const bool fits = c->bytes <= c->most_bytes;
    if (fits && GE_PUSH(c->layer->cache, batch, err))
        return true;
    ge_batch_free(batch);
    ge_layer_drop_cache(c->layer);
    return !fits;
}

/* Without a cache, each batch is freed after its visit. */
static bool visit_all(ge_source *source, int layer, ge_reading how, cache *c, ge_batch_fn *visit,
                      void *data, ge_error *err)
{
    how.most = SCAN_FEATURES;
    ge_reader *reader = ge_reader_open(source, layer, &how, err);
    ge_batch *batch = NULL;
    bool ok = reader != NULL;
    while (ok && (ok = ge_reader_next(reader, &batch, err)) && batch) {
        ok = !visit || visit(data, batch, err);
        if (ok && c)
            ok = keep(c, batch, err);
        else
            ge_batch_free(batch);
    }
    ge_reader_close(reader);
    return ok;
}

bool ge_scan(ge_source *source, int index, ge_read_mode mode, bool ahead, size_t cache_bytes,
             ge_batch_fn *visit, void *data, ge_error *err)
{
    ge_layer *layer = &source->layers[index];
    if (layer->cached && mode == GE_READ_SHAPES) {
        for (size_t i = 0; i < layer->cache.n; i++)
            GE_TRY(visit(data, layer->cache.at[i], err));
        return true;
    }
    ge_layer_drop_cache(layer);
    cache c = {layer, 0, cache_bytes};
    const ge_reading how = {.mode = mode, .ahead = ahead};
    const bool ok = visit_all(source, index, how, &c, visit, data, err);
    if (!ok)
        ge_layer_drop_cache(layer);
    layer->cached = ok && cache_bytes > 0 && c.bytes <= cache_bytes;
    return ok;
}

bool ge_scan_again(ge_source *source, int layer, ge_read_mode mode, ge_batch_fn *visit, void *data,
                   ge_error *err)
{
    const ge_reading how = {.mode = mode, .second_look = true};
    return visit_all(source, layer, how, NULL, visit, data, err);
}
