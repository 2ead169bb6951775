/* Options as JSON: descriptor files, and the GEOENC item stored with every output. */
#ifndef GE_DESCRIPTOR_H
#define GE_DESCRIPTOR_H

#include "algs/options/options.h"

#define GE_METADATA_ITEM "GEOENC"
#define GE_SIDECAR_SUFFIX ".geoenc.json"
enum { GE_FORMAT = 1, GE_MAX_DESCRIPTOR_BYTES = 1 << 20 };

/* The words stored for ge_crs_origin. */
extern const char *const ge_crs_origin_words[];

/* A dataset's name, with its path taken from `folder` if it is relative; free it with CPLFree. */
char *ge_resolve_path(const char *folder, const char *path);

/* Relative paths are taken from `folder`, which may be NULL. */
GE_CHECKED bool ge_descriptor_parse(const char *json, const char *folder, ge_options *options,
                                    ge_error *err);

GE_CHECKED bool ge_descriptor_read(const char *path, ge_options *options, ge_error *err);

/* The whole of a text file, to be freed with CPLFree. */
char *ge_read_text(const char *path, size_t most_bytes, ge_error *err);

#endif
