/* Which options contradict each other. */
#ifndef GE_RULES_H
#define GE_RULES_H

#include "algs/options/options.h"

/* Refuses contradictions by name. An option that came from a recipe yields instead. */
GE_CHECKED bool ge_options_reconcile(ge_options *options, ge_error *err);

/* For the raster view: refuses a default layout that has no meaning. */
GE_CHECKED bool ge_options_check_default_layout(const ge_options *options, ge_error *err);

/* Refuses a given option that only another view uses. */
GE_CHECKED bool ge_options_only_for(const ge_options *options, ge_view view, ge_error *err);

/* The given layout, or the default one. */
ge_layout ge_options_layout(const ge_options *options);

#endif
