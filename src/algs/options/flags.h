/* The options as flags of the `gdal geoenc` commands. */
#ifndef GE_FLAGS_H
#define GE_FLAGS_H

#include "algs/options/options.h"

typedef enum {
    GE_FLAG_ABSENT, /* the command does not take it */
    GE_FLAG_SWITCH,
    GE_FLAG_TEXT,
    GE_FLAG_REPEATED, /* an item each time it is given */
    GE_FLAG_LIST,     /* the same, or items split by commas */
} ge_flag_form;

typedef struct {
    ge_flag_form form;
    char name[32];
} ge_flag;

ge_flag ge_flag_of(ge_option_id id, bool decodes);

/* `items` ends with NULL, and for a switch or a text holds just its value. */
GE_CHECKED bool ge_flag_set(ge_options *options, ge_option_id id, const char *const *items,
                            ge_error *err);

#endif
