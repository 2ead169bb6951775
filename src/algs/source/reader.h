/* Reads a layer in batches, and turns any sign of damage into an error that names the feature. */
#ifndef GE_READER_H
#define GE_READER_H

#include "algs/source/source.h"

typedef enum {
    GE_READ_SHAPES,   /* geometry, FID and class only */
    GE_READ_FEATURES, /* also the OGR features */
    GE_READ_ARROW,    /* also the Arrow columns; needs layer->fast_arrow */
} ge_read_mode;

typedef struct ge_reader ge_reader;

/* Batches hold about `most` features. With `ahead`, the next one is read on another thread. */
typedef struct {
    ge_read_mode mode;
    size_t most;
    bool ahead;
    char **arrow_options, **ignored_fields; /* for GE_READ_ARROW */
    const ge_box *within;                   /* features that miss this box may be left out */
    bool second_look;                       /* ignore `where` and `by`, and take no further look */
} ge_reading;

ge_reader *ge_reader_open(ge_source *source, int layer, const ge_reading *how, ge_error *err);
void ge_reader_close(ge_reader *reader);

/* The caller frees the batch; NULL is the end. */
GE_CHECKED bool ge_reader_next(ge_reader *reader, ge_batch **batch, ge_error *err);

/* For a reader of features that does not read ahead. `fetch` ignores `where`. */
void ge_reader_resize(ge_reader *reader, size_t most);
GE_CHECKED bool ge_reader_fetch(ge_reader *reader, int64_t fid, ge_batch **batch, ge_error *err);
/* Negative if only reading the features can tell. */
int64_t ge_reader_count(ge_reader *reader);

/* Before the first read: whether batches hold Arrow columns, and if so the caller's own copy of
 * their schema. */
bool ge_reader_schema(ge_reader *reader, struct ArrowSchema *schema);

#endif
