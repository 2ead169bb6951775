/* The GEOENC item: a recipe as JSON, stored with an output and read back by `recipe`. */
#ifndef GE_STORED_H
#define GE_STORED_H

#include "algs/job/recipe.h"

/* Free it with CPLFree. */
char *ge_stored_format(const ge_recipe *recipe, const ge_options *options, ge_view view);

/* The item of an earlier output, from its metadata or its sidecar file, or the resolved options of
 * a descriptor. Free it with CPLFree. */
char *ge_stored_find(const char *name, ge_error *err);

/* Fills in what `options` leaves open from a stored item. */
GE_CHECKED bool ge_options_inherit(ge_options *options, const char *json, ge_error *err);

#endif
