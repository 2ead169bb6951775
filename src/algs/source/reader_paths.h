/* A reader's state, and its two ways to fill a batch: feature by feature, or from an Arrow stream.
 */
#ifndef GE_READER_PATHS_H
#define GE_READER_PATHS_H

#include "algs/ahead.h"
#include "algs/source/recheck.h"

struct ge_reader {
    ge_source *source;
    const ge_layer *layer;
    ge_reading how;
    const char *where;
    bool labelled;
    ge_handle borrowed;
    OGRLayerH handle;
    int64_t position;
    bool ended; /* some drivers start over when read past their end */
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    int fid_child, geometry_child;
    ge_recheck recheck;
    ge_ahead ahead;
    ge_batch *batch;
};

/* The writable arrays of a batch. */
typedef struct {
    ge_bytes *wkb;
    int64_t *fids;
    const char **labels;
} ge_batch_arrays;

/* Gives r->batch room for `most` features. */
GE_CHECKED bool ge_reader_allocate(ge_reader *r, size_t most, ge_batch_arrays *c, ge_error *err);

/* Returns false. */
bool ge_reader_stopped_early(const ge_reader *r, const char *cause, ge_error *err);

/* Reads on, or just the feature `fid` if that is not NULL. */
GE_CHECKED bool ge_reader_read_features(ge_reader *r, const int64_t *fid, ge_trap *trap,
                                        ge_error *err);

/* Leaves the reader on the feature path if the stream is not of the plain form. */
void ge_reader_open_stream(ge_reader *r);
void ge_reader_close_stream(ge_reader *r);
GE_CHECKED bool ge_reader_read_stream(ge_reader *r, const ge_trap *trap, ge_error *err);

#endif
