/* Whole passes over a layer. */
#ifndef GE_SCAN_H
#define GE_SCAN_H

#include "algs/source/reader.h"

typedef bool ge_batch_fn(void *data, ge_batch *batch, ge_error *err);

/* Visits all of a layer's batches. Shapes that take at most `cache_bytes` are read only once. */
GE_CHECKED bool ge_scan(ge_source *source, int layer, ge_read_mode mode, bool ahead,
                        size_t cache_bytes, ge_batch_fn *visit, void *data, ge_error *err);

/* The same as a `second_look`, which leaves the cache alone. `visit` may be NULL. */
GE_CHECKED bool ge_scan_again(ge_source *source, int layer, ge_read_mode mode, ge_batch_fn *visit,
                              void *data, ge_error *err);

#endif
