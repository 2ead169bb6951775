/* Reads a table row by row. Rows are filtered first where the filter allows, and only those that
 * pass are encoded or decoded. */
#ifndef GE_CURSOR_H
#define GE_CURSOR_H

#include "algs/vector/table.h"

/* All zeros lets every row pass. */
typedef struct {
    bool (*passes)(void *data, OGRFeatureH row);
    void *data;
    bool needs_computed;
    bool has_box; /* rows whose geometry misses the box do not pass */
    ge_box box;
} ge_filter;

/* Where what is computed goes. */
typedef enum {
    GE_VALUES_IN_FIELDS,
    GE_VALUES_ASIDE, /* when encoding: kept for ge_cursor_take_values */
    GE_VALUES_UNWANTED,
} ge_value_use;

typedef struct ge_cursor ge_cursor;

ge_cursor *ge_cursor_open(const ge_table *table, ge_filter filter, ge_value_use use, ge_error *err);
void ge_cursor_close(ge_cursor *cursor);

/* The caller destroys the row; NULL is the end. After a failure every call fails alike. */
GE_CHECKED bool ge_cursor_next(ge_cursor *cursor, OGRFeatureH *row, ge_error *err);
bool ge_cursor_is_sound(const ge_cursor *cursor, ge_error *err);

/* Moves out the values of the `count` oldest rows that were given. */
void ge_cursor_take_values(ge_cursor *cursor, size_t count, void *out);

/* The row of that FID, or NULL. Do not mix it with ge_cursor_next on one cursor. */
GE_CHECKED bool ge_cursor_fetch(ge_cursor *cursor, int64_t fid, OGRFeatureH *row, ge_error *err);

/* How many rows pass, and if `bounds` is not NULL, where they lie. Nothing is computed unless the
 * filter needs it, so a decoded table has no bounds. */
GE_CHECKED bool ge_table_measure(const ge_table *table, ge_filter filter, int64_t *count,
                                 ge_box *bounds, ge_error *err);

#endif
