#include "algs/options/flags.h"

#include <stdio.h>
#include <string.h>

static ge_flag_form form_of(ge_option_id id, bool decodes)
{
    const ge_option *option = &ge_option_table[id];
    if (id == GE_OPT_DECODE || (decodes ? option->view == GE_VIEW_RASTER : option->decoding))
        return GE_FLAG_ABSENT;
    return option->kind == GE_KIND_FLAG    ? GE_FLAG_SWITCH
           : ge_option_is_list(id)         ? GE_FLAG_LIST
           : option->kind == GE_KIND_PAIRS ? GE_FLAG_REPEATED
                                           : GE_FLAG_TEXT;
}

ge_flag ge_flag_of(ge_option_id id, bool decodes)
{
    ge_flag flag = {.form = form_of(id, decodes)};
    snprintf(flag.name, sizeof flag.name, "%s", ge_option_table[id].name);
    for (char *at = flag.name; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

bool ge_flag_set(ge_options *options, ge_option_id id, const char *const *items, ge_error *err)
{
    const ge_option *option = &ge_option_table[id];
    if (!items || !items[0])
        return ge_options_set(options, option->name, "", NULL, err);
    /* From Python a list of numbers may arrive as one text with commas. */
    if (!items[1] && option->kind != GE_KIND_NAMES && option->kind != GE_KIND_PAIRS)
        return ge_options_set(options, option->name, items[0], NULL, err);
    return ge_options_set_items(options, id, items, err);
}
