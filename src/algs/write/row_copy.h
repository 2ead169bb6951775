/* Copies layers feature by feature, for formats in which GDAL's own copy would lose digits or
 * FIDs. */
#ifndef GE_ROW_COPY_H
#define GE_ROW_COPY_H

#include "algs/write/outputs.h"

typedef struct {
    const ge_format *format;
    char **layer_options;
    const char *fid_field; /* if set, the FIDs go in a first field of this name */
    GDALProgressFunc progress;
    void *progress_data;
} ge_row_copy;

/* On failure the cause is on GDAL's error stack. */
GE_CHECKED bool ge_copy_rows(const ge_row_copy *how, OGRLayerH from, GDALDatasetH to);

#endif
