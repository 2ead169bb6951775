/* What differs between the encoded and the decoded rows of a cursor. */
#ifndef GE_MAKER_H
#define GE_MAKER_H

#include "algs/vector/cursor.h"

/* The rows that are made and computed together. */
typedef struct {
    const ge_table *table;
    ge_filter filter;
    void *state;             /* the maker's own */
    size_t first_size, most; /* steps grow from the one to the other */
    size_t held;             /* the number of samples, unless the table streams */

    /* The step's `count` samples: from `first` in the batch, or without one among those held. */
    ge_batch *batch;
    size_t first, count;

    /* Those that are left after the filter, and their numbers. */
    GE_VEC(OGRFeatureH) rows;
    GE_VEC(size_t) samples;
    GE_VEC(char) values; /* when encoding: a vector for each row */
} ge_row_step;

typedef struct ge_maker {
    /* Fills in a table that has its job and layer. */
    bool (*describe)(ge_table *table, bool warn, ge_error *err);

    /* Sets `state`, the sizes and `held`. Any state that it leaves is closed, even on failure. */
    bool (*open)(ge_row_step *step, ge_error *err);
    void (*close)(void *state);

    /* The number of the held sample with that FID, or at least `held`. */
    size_t (*find)(const ge_row_step *step, int64_t fid);

    /* A step goes through these in turn. `load` may replace the batch, and renumber the samples by
     * changing `first`. `make_row` leaves out what is computed, and may give NULL
     * for a row that cannot pass the filter. `fill` puts what was computed into rows.at[i]. */
    bool (*load)(ge_row_step *step, ge_error *err);
    bool (*make_row)(ge_row_step *step, size_t sample, OGRFeatureH *row, ge_error *err);
    bool (*compute)(ge_row_step *step, ge_error *err);
    bool (*fill)(ge_row_step *step, size_t i, ge_error *err);

    /* Optional: gives the warnings about a layer that has been read from end to end. */
    void (*report)(ge_row_step *step);
} ge_maker;

extern const ge_maker ge_encoded_maker, ge_decoded_maker;

#endif
