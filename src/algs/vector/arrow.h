/* The vector view as an Arrow stream. Reading, encoding and the consumer's own work overlap. */
#ifndef GE_ARROW_H
#define GE_ARROW_H

#include "algs/vector/cursor.h"

/* A private copy of the layer, with the same filters, whose features come from `cursor`. GDAL's own
 * exporter turns them into Arrow columns, and the stream adds the values that the cursor set aside.
 */
typedef struct {
    OGRLayerH layer;
    ge_fields *fields;
    ge_cursor *cursor;
    bool filtered;
    void (*destroy)(OGRLayerH layer);
} ge_arrow_feed;

/* Takes the feed. */
GE_CHECKED bool ge_arrow_open(ge_arrow_feed feed, const char *const *options,
                              struct ArrowArrayStream *out, ge_error *err);

#endif
