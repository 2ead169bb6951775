/* Any text either is refused or gives options that survive being written as a subdataset's name.
 * No source is opened. */
#include "algs/options/connection.h"
#include "algs/options/rules.h"
#include "algs/report.h"
#include "fuzzing.h"

#include <cpl_conv.h>
#include <cpl_string.h>

static void check_round_trip(const ge_options *options)
{
    ge_error err;
    ge_options again = {0};
    char *name = ge_connection_for_layer(options, "a, b&c?");
    require(ge_connection_parse(name, &again, &err));
    require(strcmp(again.source, options->source) == 0);
    require(strcmp(ge_text(&again, GE_OPT_LAYER), "a, b&c?") == 0);
    for (int id = 0; id < GE_OPTION_COUNT; id++) {
        char **before = options->values[id].texts, **after = again.values[id].texts;
        if (id == GE_OPT_LAYER)
            continue;
        require(CSLCount(before) == CSLCount(after));
        for (int i = 0; before && before[i]; i++)
            require(strcmp(before[i], after[i]) == 0);
    }
    CPLFree(name);
    ge_options_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CPLSetErrorHandler(CPLQuietErrorHandler);
    char *text = as_text(GE_PREFIX, data, size);
    ge_error err;
    ge_options options = {0};
    if (ge_connection_parse(text, &options, &err) && ge_options_reconcile(&options, &err))
        check_round_trip(&options);
    else
        require(err.message[0]);
    /* Connection strings are quoted in messages. */
    ge_error_set(&err, "%s", text);
    ge_scrub(&err);
    ge_options_free(&options);
    free(text);
    return 0;
}
