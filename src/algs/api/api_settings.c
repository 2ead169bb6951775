/* What every call of the public C API does with a caller's options and warnings. */
#include "algs/api/api.h"
#include "algs/options/connection.h"
#include "algs/options/descriptor.h"
#include "algs/options/rules.h"

#include <cpl_string.h>

void ge_api_end_trap(ge_trap *trap, const geoenc_settings *settings)
{
    ge_trap_stop(trap);
    for (char **warning = trap->warnings; settings->warn && warning && *warning; warning++)
        settings->warn(settings->data, *warning);
    if (settings->warn)
        CSLDestroy(trap->warnings);
    else
        ge_trap_replay(trap);
}

static bool read_given(const char *const *items, bool decodes, ge_options *o, ge_error *err)
{
    for (; items && *items; items++)
        GE_TRY(**items == '{' ? ge_descriptor_parse(*items, NULL, o, err)
                              : ge_options_set_pair(o, *items, NULL, err));
    if (o->source)
        return GE_FAIL(err, "unknown option 'source'");
    if (decodes)
        return ge_decodes(o) || ge_options_set_pair(o, "decode=yes", NULL, err);
    /* A caller that packs the values itself passes `sparse`, to have it checked with the rest. */
    ge_options others = *o;
    others.values[GE_OPT_SPARSE].set = false;
    return ge_options_only_for(&others, GE_VIEW_ARRAY, err);
}

static void register_drivers(void)
{
    if (GDALGetDriverCount() == 0)
        GDALAllRegister();
}

bool ge_api_read_options(const geoenc_settings *settings, const char *source, bool decodes,
                         ge_options *o, ge_error *err)
{
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    ge_options given = {0};
    if (!read_given(settings->options, decodes, &given, err)) {
        ge_options_free(&given);
        return false;
    }
    /* Loading the drivers takes milliseconds, and shapes in memory need none. */
    const char *recipe = ge_text(&given, GE_OPT_RECIPE);
    if (source || ge_has(&given, GE_OPT_LIKE) || ge_text(&given, GE_OPT_POINTS) ||
        (recipe && recipe[0] != '{'))
        pthread_once(&registered, register_drivers);
    return ge_options_read(source ? source : "", &given, o, err);
}
