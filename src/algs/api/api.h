/* What the files of the public C API share. */
#ifndef GE_API_H
#define GE_API_H

#include "algs/report.h"
#include "algs/scene/scene.h"
#include "geoenc.h"

#include <stdio.h>

/* Returns `ok`, and if that is false hands the cause to the caller. */
static inline bool ge_api_finish(bool ok, ge_error *err, geoenc_error *error)
{
    if (!ok && error) {
        ge_scrub(err);
        snprintf(error->message, sizeof error->message, "%s", err->message);
    }
    return ok;
}

/* Stops a trap, and hands its warnings to the caller. */
void ge_api_end_trap(ge_trap *trap, const geoenc_settings *settings);

/* `source` is NULL for data in memory. */
GE_CHECKED bool ge_api_read_options(const geoenc_settings *settings, const char *source,
                                    bool decodes, ge_options *options, ge_error *err);

/* Makes a batch that reads a caller's shapes in place, without their labels. */
void ge_batch_view(ge_batch *batch, const geoenc_shapes *shapes);

/* The same with the labels; free it with ge_batch_free. */
ge_batch *ge_batch_of_shapes(const geoenc_shapes *shapes, ge_error *err);

/* A scene's side arrays, in `arena`. A NULL scene has none. */
const geoenc_side *ge_sides_list(const ge_scene *scene, ge_arena *arena, ge_error *err);

#endif
