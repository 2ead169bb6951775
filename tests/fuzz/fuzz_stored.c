/* Any text either is refused as a GEOENC item or gives a grid, and replays nothing that belongs to
 * one source or machine. The item written for that grid can be read again. */
#include "algs/job/stored.h"
#include "algs/options/rules.h"
#include "fuzzing.h"

#include <cpl_conv.h>

static void check_grid(const ge_options *options)
{
    ge_error err;
    ge_recipe recipe = {0};
    ge_recipe_begin(&recipe, options);
    /* Points and classes are settled with the source at hand. */
    recipe.by = NULL;
    const bool given = !ge_box_is_empty(recipe.extent);
    if (!given && recipe.frame != GE_FRAME_FEATURE)
        recipe.extent = (ge_box){-3, 10, 250, 99};
    if (ge_recipe_lay_out(&recipe, options, given, &err)) {
        const ge_grid grid = ge_recipe_sample_grid(&recipe);
        require(ge_grid_length(&grid) > 0);
        char *json = ge_stored_format(&recipe, options, GE_VIEW_VECTOR);
        ge_options again = {0};
        /* Growing to whole cells can take an extent past the largest coordinate. */
        require(ge_options_inherit(&again, json, &err) || strstr(err.message, "is not between"));
        ge_options_free(&again);
        CPLFree(json);
    }
    ge_recipe_free(&recipe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const beside[] = {"threads=1", "encoding=div", "frame=feature",
                                         "resolution=2", "size=3,4"};
    CPLSetErrorHandler(CPLQuietErrorHandler);
    char *text = as_text("", data, size);
    ge_error err;
    ge_options options = {0};
    require(ge_options_set_pair(&options, beside[size % GE_COUNT(beside)], NULL, &err));
    if (ge_options_inherit(&options, text, &err) && ge_options_reconcile(&options, &err)) {
        for (int id = 0; id < GE_OPTION_COUNT; id++)
            require(!ge_option_table[id].local || !options.values[id].inherited);
        require(!options.source && !ge_text(&options, GE_OPT_POINTS));
        check_grid(&options);
    }
    ge_options_free(&options);
    free(text);
    return 0;
}
