/* The names that open a GeoEnc dataset: a connection string or a descriptor file. */
#ifndef GE_CONNECTION_H
#define GE_CONNECTION_H

#include "algs/options/options.h"

#define GE_PREFIX "GEOENC:"
#define GE_EXTENSION "geoenc"

bool ge_is_connection(const char *name);
bool ge_is_descriptor(const char *name);

GE_CHECKED bool ge_connection_parse(const char *text, ge_options *options, ge_error *err);

/* The options of a connection string or descriptor; any other name is the source itself. Those
 * of `more`, which is freed, win. With decode=yes there, the descriptor of an encoding is the
 * source. */
GE_CHECKED bool ge_options_read(const char *name, ge_options *more, ge_options *options,
                                ge_error *err);

/* The same for a command's input. What encodes is a source to `decode`, and the reverse. */
GE_CHECKED bool ge_options_read_input(const char *name, ge_options *flags, ge_options *options,
                                      ge_error *err);

/* ge_options_read with GDAL's open options. */
GE_CHECKED bool ge_options_open(const char *name, const char *const *open_options,
                                ge_options *options, ge_error *err);

/* The view that GDAL's open flags ask for. */
ge_view ge_view_for_flags(const ge_options *options, unsigned flags);

/* The connection string of the same options on one layer; free it with CPLFree. */
char *ge_connection_for_layer(const ge_options *options, const char *layer);

/* The name that GDAL will store in a VRT. A connection string's paths are made absolute, so that
 * the VRT opens from any folder. Free it with CPLFree. */
char *ge_dataset_description(const char *name, ge_view view, unsigned flags);

/* The length of the source, which follows the prefix, if it is a plain path; else 0. */
size_t ge_connection_path_length(const char *name);

#endif
