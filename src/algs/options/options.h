/* The one table of options, and values checked against it. */
#ifndef GE_OPTIONS_H
#define GE_OPTIONS_H

#include "kernel/base.h"

typedef enum {
    GE_OPT_LAYER,
    GE_OPT_WHERE,
    GE_OPT_SOURCE_CRS,
    GE_OPT_SOURCE_OPTION,
    GE_OPT_ENCODING,
    GE_OPT_SCALE,
    GE_OPT_FLOOR,
    GE_OPT_OUTLINE,
    GE_OPT_TYPE,
    GE_OPT_CRS,
    GE_OPT_EXTENT,
    GE_OPT_RESOLUTION,
    GE_OPT_SIZE,
    GE_OPT_LIKE,
    GE_OPT_ANCHOR,
    GE_OPT_POINTS,
    GE_OPT_BY,
    GE_OPT_CLASSES,
    GE_OPT_FRAME,
    GE_OPT_TILE_SIZE,
    GE_OPT_TILE_STRIDE,
    GE_OPT_CLIP,
    GE_OPT_MIN_FEATURES,
    GE_OPT_LAYOUT,
    GE_OPT_PIXEL_SIZE,
    GE_OPT_COLUMNS,
    GE_OPT_SPARSE,
    GE_OPT_RECIPE,
    GE_OPT_DECODE,
    GE_OPT_GEOMETRY_TYPE,
    GE_OPT_TOLERANCE,
    GE_OPT_THREADS,
    GE_OPTION_COUNT
} ge_option_id;

typedef enum { GE_FRAME_FIXED, GE_FRAME_FEATURE, GE_FRAME_TILE } ge_frame;
typedef enum { GE_LAYOUT_MAP, GE_LAYOUT_ROWS, GE_LAYOUT_GRID } ge_layout;
typedef enum { GE_VIEW_ANY, GE_VIEW_VECTOR, GE_VIEW_RASTER, GE_VIEW_ARRAY } ge_view;

typedef enum {
    GE_KIND_TEXT,
    GE_KIND_PATH,  /* in a descriptor, relative to it */
    GE_KIND_NAMES, /* a list */
    GE_KIND_PAIRS, /* KEY=VALUE; giving it again adds one */
    GE_KIND_FLAG,
    GE_KIND_CHOICE,
    GE_KIND_NUMBERS,
    GE_KIND_INTEGERS,
} ge_option_kind;

typedef struct {
    const char *name, *help, *fallback;
    const char *form; /* how a value looks; for a choice, its words in enum order, split by | */
    ge_option_kind kind;
    ge_view view; /* the only view that uses it */
    int fewest, most;
    double low, high;
    bool local;    /* belongs to one source or machine: never stored, never replayed */
    bool decoding; /* means nothing to an encoding */
} ge_option;

extern const ge_option ge_option_table[GE_OPTION_COUNT];

typedef struct {
    bool set;
    bool inherited; /* from a recipe, so it yields to an option it contradicts */
    char **texts;
    double *numbers; /* also a flag's 0 or 1, a choice's index, and stored points as x, y, ... */
    size_t count;
} ge_value;

/* How the grid's CRS came about. */
typedef enum { GE_CRS_NAMED, GE_CRS_SOURCE, GE_CRS_AUTOMATIC } ge_crs_origin;

/* All zeros is an empty set. */
typedef struct {
    char *source;
    char *descriptor; /* the file that these came from, if any */
    ge_value values[GE_OPTION_COUNT];
    ge_crs_origin stored_crs_origin;
} ge_options;

void ge_options_free(ge_options *options);
void ge_options_unset(ge_options *options, ge_option_id id);

GE_CHECKED bool ge_option_find(const char *name, ge_option_id *id, ge_error *err);
bool ge_option_is_list(ge_option_id id);

/* The word for a choice's index. */
typedef struct {
    char text[24];
} ge_word;
ge_word ge_option_word(ge_option_id id, int choice);

/* Sets an option from its items; giving one twice is an error. */
GE_CHECKED bool ge_options_set_items(ge_options *options, ge_option_id id, const char *const *items,
                                     ge_error *err);
/* Splits a list at its commas, then passes each item through `decode` (in place) if given. */
GE_CHECKED bool ge_options_set(ge_options *options, const char *name, const char *text,
                               void (*decode)(char *), ge_error *err);
/* The same for "NAME=VALUE". */
GE_CHECKED bool ge_options_set_pair(ge_options *options, const char *pair, void (*decode)(char *),
                                    ge_error *err);

/* Moves the values of `from` over those of `options`, and frees `from`. */
void ge_options_override(ge_options *options, ge_options *from);

static inline bool ge_has(const ge_options *options, ge_option_id id)
{
    return options->values[id].set;
}

static inline bool ge_given(const ge_options *options, ge_option_id id)
{
    return options->values[id].set && !options->values[id].inherited;
}

static inline const char *ge_text(const ge_options *options, ge_option_id id)
{
    return options->values[id].texts ? options->values[id].texts[0] : NULL;
}

/* Item i; a shorter list repeats its last. */
static inline double ge_item(const ge_options *options, ge_option_id id, size_t i, double fallback)
{
    const ge_value *value = &options->values[id];
    return value->set ? value->numbers[GE_MIN(i, value->count - 1)] : fallback;
}

static inline int ge_choice(const ge_options *options, ge_option_id id, int fallback)
{
    return (int)ge_item(options, id, 0, fallback);
}

static inline bool ge_decodes(const ge_options *options)
{
    return ge_choice(options, GE_OPT_DECODE, 0) != 0;
}

/* The help text with the default, and GDAL's list of open options; free both with CPLFree. */
char *ge_option_help(ge_option_id id);
char *ge_options_xml(void);

#endif
