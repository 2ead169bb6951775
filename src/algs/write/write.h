/* The `gdal geoenc` commands: open the virtual dataset, and copy it to a file. */
#ifndef GE_WRITE_H
#define GE_WRITE_H

#include "algs/job/job.h"

typedef struct {
    const char *input, *output;
    const char *format; /* NULL goes by the extension */
    char **creation_options, **layer_options;
    bool overwrite;
    GDALProgressFunc progress; /* may be NULL */
    void *progress_data;
    GDALDatasetH (*open_view)(ge_job *job, ge_error *err);
} ge_writing;

/* Takes the options, which win over those that the input's name carries. */
GE_CHECKED bool ge_write(const ge_writing *writing, ge_options *options, ge_error *err);

#endif
