/* Any text either is refused or gives options whose values lie in the table's ranges. No source is
 * opened. */
#include "algs/options/descriptor.h"
#include "algs/options/rules.h"
#include "fuzzing.h"

#include <cpl_error.h>

static void check_ranges(const ge_options *options)
{
    for (int id = 0; id < GE_OPTION_COUNT; id++) {
        const ge_option *option = &ge_option_table[id];
        if (!ge_has(options, id) ||
            (option->kind != GE_KIND_NUMBERS && option->kind != GE_KIND_INTEGERS))
            continue;
        for (int i = 0; i < option->most; i++) {
            const double value = ge_item(options, id, (size_t)i, NAN);
            require(value >= option->low && value <= option->high);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CPLSetErrorHandler(CPLQuietErrorHandler);
    char *text = as_text("", data, size);
    ge_error err;
    ge_options options = {0};
    if (ge_descriptor_parse(text, "/vsimem/folder", &options, &err) &&
        ge_options_reconcile(&options, &err))
        check_ranges(&options);
    else
        require(err.message[0]);
    ge_options_free(&options);
    free(text);
    return 0;
}
