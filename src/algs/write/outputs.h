/* What each output format can hold, and how it is written fast and without loss. */
#ifndef GE_OUTPUTS_H
#define GE_OUTPUTS_H

#include "algs/options/options.h"

#include <gdal.h>

typedef enum { GE_BINARY, GE_TEXT_PLAIN, GE_TEXT_JSON } ge_text_kind;

/* Where a vector format puts FIDs. */
typedef enum {
    GE_FIDS_BUILT_IN,
    GE_FIDS_ON_REQUEST, /* in the column that the option FID names */
    GE_FIDS_AS_FIELD,
} ge_fid_place;

typedef struct {
    GDALDriverH driver;
    const char *name;
    const char *dataset_options, *layer_options; /* NAME=VALUE, separated by spaces */
    const char *geometry_name; /* its usual geometry column, if an option can rename that */
    const char *extension;     /* if set, the driver makes a folder of any other name */
    ge_view view;
    ge_text_kind text;
    ge_fid_place fids;
    bool keeps_metadata; /* else the stored item goes in a sidecar file */
    bool own_io;         /* a library of its own writes the file, and reports failures */
    bool many_layers, no_arrays;
    int most_fields; /* 0 for no limit */
    int most_bands;  /* 0 for no limit */
} ge_format;

/* The format of that name, or for NULL the one that the path's extension stands for. `decoded` says
 * that it is to hold shapes, and not an encoding. */
GE_CHECKED bool ge_format_find(const char *name, const char *path, bool decoded, ge_format *format,
                               ge_error *err);

/* Refuses, with the way out, a format that cannot hold all of the dataset. */
GE_CHECKED bool ge_format_check(const ge_format *format, GDALDatasetH dataset, ge_error *err);

/* Warns once if creation options give up bits of a dataset that has passed ge_format_check. */
void ge_format_warn_of_loss(const ge_format *format, GDALDatasetH dataset, char **options);

#endif
