#include "algs/options/rules.h"

#include "algs/report.h"
#include "kernel/coding.h"

#include <stdio.h>

/* That an option is set at all, or has one choice (or flag value), set or by default. */
enum { SET = -1, YES = 1, CORNER = 1 };
typedef struct {
    ge_option_id id;
    int choice;
} condition;

typedef struct {
    condition a, b;
    const char *why;
} rule;

#define IS_SET(name) {GE_OPT_##name, SET}
#define IS(name, choice) {GE_OPT_##name, choice}
#define FEATURE_FRAME IS(FRAME, GE_FRAME_FEATURE)
#define TILE_FRAME IS(FRAME, GE_FRAME_TILE)
#define MAP IS(LAYOUT, GE_LAYOUT_MAP)
#define GRID IS(LAYOUT, GE_LAYOUT_GRID)

static const char from_like[] = "the raster already sets the grid";
static const char no_grid[] = "the points stand in for the grid";
static const char own_grid[] = "each grid is centred on its feature";
static const char use_rows[] = "its samples lie on different grids; use layout=rows";
static const char no_zeros[] = "distances are not mostly zero";
static const char no_bytes[] = "a distance does not fit in a byte";

static const rule exclusions[] = {
    {IS_SET(EXTENT), IS_SET(LIKE), from_like},
    {IS_SET(RESOLUTION), IS_SET(LIKE), from_like},
    {IS_SET(SIZE), IS_SET(LIKE), from_like},
    {IS_SET(LIKE), IS_SET(POINTS), no_grid},
    {IS_SET(RESOLUTION), IS_SET(POINTS), no_grid},
    {IS_SET(SIZE), IS_SET(POINTS), no_grid},
    {IS(ANCHOR, CORNER), IS_SET(POINTS), no_grid},
    {IS_SET(POINTS), FEATURE_FRAME, "points lie at fixed places"},
    {IS_SET(POINTS), TILE_FRAME, "points lie at fixed places"},
    {IS_SET(POINTS), IS(ENCODING, GE_DIV), "DIV needs cells"},
    {IS(ANCHOR, CORNER), IS(ENCODING, GE_DIV), "DIV has a value for each cell"},
    {IS_SET(EXTENT), FEATURE_FRAME, own_grid},
    {IS_SET(LIKE), FEATURE_FRAME, own_grid},
    {IS_SET(SIZE), TILE_FRAME, "tile_size and resolution set a tile's cells"},
    {IS(TYPE, GE_UINT8), IS(ENCODING, GE_DISTANCE), no_bytes},
    {IS(TYPE, GE_UINT8), IS(ENCODING, GE_SIGNED_DISTANCE), no_bytes},
    {IS(SPARSE, YES), IS(ENCODING, GE_DISTANCE), no_zeros},
    {IS(SPARSE, YES), IS(ENCODING, GE_SIGNED_DISTANCE), no_zeros},
    {IS(COLUMNS, YES), IS(SPARSE, YES), "they are two forms of the same values"},
    {MAP, FEATURE_FRAME, use_rows},
    {MAP, TILE_FRAME, use_rows},
    {GRID, FEATURE_FRAME, use_rows},
    {GRID, TILE_FRAME, use_rows},
    {MAP, IS_SET(BY), "a map has no place for classes; use layout=grid or layout=rows"},
    {GRID, IS_SET(POINTS), "the points form no raster; use layout=map or layout=rows"},
};

/* The first is meaningless without the second. */
static const rule needs[] = {
    {IS_SET(TILE_SIZE), TILE_FRAME, NULL},
    {IS_SET(TILE_STRIDE), TILE_FRAME, NULL},
    {IS(CLIP, YES), TILE_FRAME, NULL},
    {IS_SET(MIN_FEATURES), TILE_FRAME, NULL},
    {TILE_FRAME, IS_SET(TILE_SIZE), NULL},
    {IS_SET(CLASSES), IS_SET(BY), NULL},
    {IS_SET(GEOMETRY_TYPE), IS(DECODE, YES), NULL},
    {IS_SET(TOLERANCE), IS(DECODE, YES), NULL},
};

static bool holds(const ge_options *options, condition c)
{
    return ge_has(options, c.id) && (c.choice == SET || ge_choice(options, c.id, 0) == c.choice);
}

typedef struct {
    char text[48];
} phrase;

static phrase spell(condition c)
{
    const ge_option *option = &ge_option_table[c.id];
    phrase p;
    snprintf(p.text, sizeof p.text, "%s%s%s", option->name, c.choice == SET ? "" : "=",
             c.choice == SET                ? ""
             : option->kind == GE_KIND_FLAG ? "yes"
                                            : ge_option_word(c.id, c.choice).text);
    return p;
}

static bool yields(ge_options *options, ge_option_id id)
{
    const bool inherited = options->values[id].inherited;
    if (inherited)
        ge_options_unset(options, id);
    return inherited;
}

static bool exclude(ge_options *options, const rule *r, ge_error *err)
{
    return !holds(options, r->a) || !holds(options, r->b) || yields(options, r->a.id) ||
           yields(options, r->b.id) ||
           GE_FAIL(err, "%s contradicts %s: %s", spell(r->a).text, spell(r->b).text, r->why);
}

ge_layout ge_options_layout(const ge_options *options)
{
    const bool grid = ge_choice(options, GE_OPT_ENCODING, GE_MPP) != GE_MPP ||
                      ge_has(options, GE_OPT_LIKE) || ge_has(options, GE_OPT_BY);
    return ge_choice(options, GE_OPT_LAYOUT, grid ? GE_LAYOUT_GRID : GE_LAYOUT_MAP);
}

static bool check_values(ge_options *options, ge_error *err)
{
    const int encoding = ge_choice(options, GE_OPT_ENCODING, GE_MPP);
    const phrase named = spell((condition){GE_OPT_ENCODING, encoding});
    if (encoding != GE_MPP && ge_item(options, GE_OPT_FLOOR, 0, 0) > 0 &&
        !yields(options, GE_OPT_FLOOR))
        return GE_FAIL(err, "floor contradicts %s: it applies to MPP only", named.text);
    if (ge_item(options, GE_OPT_FLOOR, 0, 0) == 1)
        return GE_FAIL(err, "option floor: 1 would make every value 0");
    if (encoding != GE_MPP && ge_given(options, GE_OPT_SCALE) && !ge_has(options, GE_OPT_POINTS))
        ge_warn("scale has no effect on %s", named.text);
    if (encoding == GE_MPP && ge_has(options, GE_OPT_POINTS) && !ge_has(options, GE_OPT_SCALE))
        return GE_FAIL(err, "points needs scale: there is no resolution to take it from");
    if (ge_has(options, GE_OPT_PIXEL_SIZE) && ge_options_layout(options) != GE_LAYOUT_MAP &&
        !yields(options, GE_OPT_PIXEL_SIZE))
        return GE_FAIL(err, "pixel_size needs layout=map, and the layout is %s",
                       ge_option_word(GE_OPT_LAYOUT, ge_options_layout(options)).text);
    if (ge_has(options, GE_OPT_EXTENT)) {
        const double *e = options->values[GE_OPT_EXTENT].numbers;
        if (e[0] >= e[2] || e[1] >= e[3])
            return GE_FAIL(err, "option extent: it is XMIN,YMIN,XMAX,YMAX, and each minimum must "
                                "be below its maximum");
    }
    return true;
}

bool ge_options_reconcile(ge_options *options, ge_error *err)
{
    static const rule fixed_frame = {IS_SET(SIZE), IS_SET(RESOLUTION),
                                     "in a fixed frame each of them sets the cells"};
    for (size_t i = 0; i < GE_COUNT(exclusions); i++)
        GE_TRY(exclude(options, &exclusions[i], err));
    if (ge_choice(options, GE_OPT_FRAME, GE_FRAME_FIXED) == GE_FRAME_FIXED)
        GE_TRY(exclude(options, &fixed_frame, err));
    for (const rule *r = needs; r < needs + GE_COUNT(needs); r++)
        if (holds(options, r->a) && !holds(options, r->b) && !yields(options, r->a.id))
            return GE_FAIL(err, "%s needs %s", spell(r->a).text, spell(r->b).text);
    return check_values(options, err);
}

bool ge_options_check_default_layout(const ge_options *options, ge_error *err)
{
    if (ge_has(options, GE_OPT_LAYOUT))
        return true;
    for (const rule *r = exclusions; r < exclusions + GE_COUNT(exclusions); r++)
        if (r->a.id == GE_OPT_LAYOUT && r->a.choice == (int)ge_options_layout(options) &&
            holds(options, r->b))
            return GE_FAIL(err, "%s, the default here, contradicts %s: %s", spell(r->a).text,
                           spell(r->b).text, r->why);
    return true;
}

bool ge_options_only_for(const ge_options *options, ge_view view, ge_error *err)
{
    static const char *const names[] = {[GE_VIEW_ANY] = "",
                                        [GE_VIEW_VECTOR] = "vector",
                                        [GE_VIEW_RASTER] = "raster",
                                        [GE_VIEW_ARRAY] = "multidimensional"};
    for (int id = 0; id < GE_OPTION_COUNT; id++) {
        const ge_option *option = &ge_option_table[id];
        if (ge_given(options, id) && option->view != GE_VIEW_ANY && option->view != view)
            return GE_FAIL(err, "option %s is for %s output, and this output is %s", option->name,
                           names[option->view], names[view]);
    }
    return true;
}
