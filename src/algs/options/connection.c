#include "algs/options/connection.h"

#include "algs/options/descriptor.h"
#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <gdal.h>

/* Only these are escapes, so that a filter such as LIKE '%bach%' stays as typed. */
static const struct {
    char character, code[4];
} escapes[] = {{'%', "%25"}, {'&', "%26"}, {'?', "%3F"}, {',', "%2C"}, {' ', "%20"}};

static void decode(char *text)
{
    const char *from = text;
    while (*from) {
        size_t e = 0;
        while (e < GE_COUNT(escapes) && !STARTS_WITH_CI(from, escapes[e].code))
            e++;
        *text++ = e < GE_COUNT(escapes) ? escapes[e].character : *from;
        from += e < GE_COUNT(escapes) ? 3 : 1;
    }
    *text = '\0';
}

bool ge_is_connection(const char *name)
{
    return STARTS_WITH_CI(name, GE_PREFIX);
}

bool ge_is_descriptor(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && EQUAL(dot + 1, GE_EXTENSION) && !ge_is_connection(name);
}

/* If so, calling the rest an unknown option would give part of the secret away. */
static bool splits_a_secret(const char *text, const char *query)
{
    ge_error name, seen;
    ge_option_id id = 0;
    ge_error_set(&name, "%.*s", (int)strcspn(query + 1, "=&"), query + 1);
    if (!query[1] || ge_option_find(name.message, &id, &seen))
        return false;
    ge_error_set(&seen, "%.*s\1%s", (int)(query - text), text, query + 1);
    const bool marked = strchr(seen.message, '\1');
    ge_scrub(&seen);
    return marked && !strchr(seen.message, '\1');
}

bool ge_connection_parse(const char *text, ge_options *options, ge_error *err)
{
    options->source = CPLStrdup(text + strlen(GE_PREFIX));
    char *query = strrchr(options->source, '?');
    bool ok = true;
    if (query && splits_a_secret(options->source, query))
        return GE_FAIL(err, "what follows the last ? is no option; in a password write ? as %%3F");
    if (query) {
        *query++ = '\0';
        char **pairs = CSLTokenizeString2(query, "&", 0);
        for (char **pair = pairs; ok && *pair; pair++)
            ok = ge_options_set_pair(options, *pair, decode, err);
        CSLDestroy(pairs);
    }
    decode(options->source);
    return ok && (options->source[0] ||
                  GE_FAIL(err, "no source is named; write GEOENC:SOURCE?OPTION=VALUE&..."));
}

static bool read_name(const char *name, ge_options *options, ge_error *err)
{
    if (ge_is_descriptor(name))
        return ge_descriptor_read(name, options, err);
    if (!ge_is_connection(name)) {
        options->source = CPLStrdup(name);
        return true;
    }
    GE_TRY(ge_connection_parse(name, options, err));
    if (!ge_is_descriptor(options->source))
        return true;
    /* GEOENC:roads.geoenc?layer=a adds to the descriptor's options. */
    ge_options more = *options;
    *options = (ge_options){0};
    char *descriptor = CPLStrdup(more.source);
    const bool ok = ge_options_read(descriptor, &more, options, err);
    CPLFree(descriptor);
    return ok;
}

/* A name that goes the other way than `more` does may be the source, and then lends no options. */
static bool read_with(const char *name, bool is_input, ge_options *more, ge_options *options,
                      ge_error *err)
{
    const bool ok = read_name(name, options, err);
    const bool nests = is_input || (options->descriptor && ge_decodes(more));
    if (nests && ge_decodes(options) != ge_decodes(more)) {
        ge_options_free(options);
        options->source = CPLStrdup(name);
    }
    ge_options_override(options, more);
    if (!ok)
        ge_options_free(options);
    return ok;
}

bool ge_options_read(const char *name, ge_options *more, ge_options *options, ge_error *err)
{
    return read_with(name, false, more, options, err);
}

bool ge_options_read_input(const char *name, ge_options *flags, ge_options *options, ge_error *err)
{
    return read_with(name, true, flags, options, err);
}

/* GDAL's own tools and QGIS hand these to whichever driver opens a dataset. */
static bool is_for_any_driver(const char *pair)
{
    static const char *const names[] = {
        "NATIVE_DATA=",           "NOLOCK=",          "OVERVIEW_LEVEL=",
        "VALIDATE_OPEN_OPTIONS=", "LIST_ALL_TABLES=", "ROOT_PATH="};
    for (size_t i = 0; i < GE_COUNT(names); i++)
        if (STARTS_WITH_CI(pair, names[i]))
            return true;
    return false;
}

bool ge_options_open(const char *name, const char *const *open_options, ge_options *options,
                     ge_error *err)
{
    ge_options more = {0};
    for (const char *const *pair = open_options; pair && *pair; pair++) {
        if (!is_for_any_driver(*pair) && !ge_options_set_pair(&more, *pair, NULL, err)) {
            ge_options_free(&more);
            return false;
        }
    }
    return ge_options_read(name, &more, options, err);
}

/* QGIS names no kind when it opens a raster layer, just as `gdal info` does for a dataset of either
 * kind. What tells them apart is a setting that QGIS makes for the length of that one call. */
static bool is_qgis_raster_layer(unsigned flags)
{
    const unsigned any_kind = GDAL_OF_RASTER | GDAL_OF_VECTOR | GDAL_OF_GNM;
    return (flags & (any_kind | GDAL_OF_VERBOSE_ERROR)) == any_kind &&
           CPLGetThreadLocalConfigOption("OGR_GPKG_FOREIGN_KEY_CHECK", NULL);
}

ge_view ge_view_for_flags(const ge_options *options, unsigned flags)
{
    const bool raster = flags & GDAL_OF_RASTER, vector = flags & GDAL_OF_VECTOR;
    const bool prefers_raster = ge_has(options, GE_OPT_LAYOUT) || is_qgis_raster_layer(flags);
    if (raster && vector)
        return prefers_raster && !ge_decodes(options) ? GE_VIEW_RASTER : GE_VIEW_VECTOR;
    if (flags & GDAL_OF_MULTIDIM_RASTER)
        return GE_VIEW_ARRAY;
    return raster ? GE_VIEW_RASTER : GE_VIEW_VECTOR;
}

/* Appends `plain` as it is, then `escaped`. */
static char *append(char *text, const char *plain, const char *escaped)
{
    const size_t length = text ? strlen(text) : 0;
    text = CPLRealloc(text, length + strlen(plain) + 3 * strlen(escaped) + 1);
    char *end = stpcpy(text + length, plain);
    for (; *escaped; escaped++) {
        size_t e = 0;
        while (e < GE_COUNT(escapes) && escapes[e].character != *escaped)
            e++;
        if (e < GE_COUNT(escapes))
            end = stpcpy(end, escapes[e].code);
        else
            *end++ = *escaped;
    }
    *end = '\0';
    return text;
}

char *ge_connection_for_layer(const ge_options *options, const char *layer)
{
    /* A descriptor may list points, which a connection string cannot. */
    const char *source = options->descriptor ? options->descriptor : options->source;
    char *text = append(append(NULL, GE_PREFIX, source), "?layer=", layer);
    for (int id = 0; id < GE_OPTION_COUNT; id++) {
        char **items =
            id != GE_OPT_LAYER && ge_given(options, id) ? options->values[id].texts : NULL;
        for (size_t i = 0; items && items[i]; i++)
            text = append(
                text,
                i > 0 && ge_option_is_list(id) ? "," : CPLSPrintf("&%s=", ge_option_table[id].name),
                items[i]);
    }
    return text;
}

/* Appends the `length` characters at `part`, of which those from `start` on may be a path. */
static char *append_absolute(char *text, const char *part, size_t start, size_t length,
                             const char *folder)
{
    char *typed = CPLStrdup(part);
    typed[length] = '\0';
    char *path = CPLStrdup(typed + start);
    decode(path);
    char *full = ge_resolve_path(folder, path);
    VSIStatBufL status;
    const bool moved = strcmp(full, path) != 0 && VSIStatL(full, &status) == 0;
    typed[moved ? start : length] = '\0';
    text = append(text, typed, moved ? full : "");
    CPLFree(full);
    CPLFree(path);
    CPLFree(typed);
    return text;
}

static const char *end_of_source(const char *name)
{
    const char *query = strrchr(name, '?');
    return query ? query : name + strlen(name);
}

char *ge_dataset_description(const char *name, ge_view view, unsigned flags)
{
    /* GDAL shares only datasets that keep the name they were given, and ogrinfo remarks on it. */
    if (!ge_is_connection(name) || flags & GDAL_OF_SHARED || view == GE_VIEW_VECTOR)
        return CPLStrdup(name);
    char *folder = CPLGetCurrentDir();
    const char *part = end_of_source(name);
    char *text = append_absolute(NULL, name, strlen(GE_PREFIX), (size_t)(part - name), folder);
    for (size_t length = 0; *part; part += length) {
        length = 1 + strcspn(part + 1, "&");
        size_t start = length;
        for (int id = 0; id < GE_OPTION_COUNT; id++) {
            const ge_option *option = &ge_option_table[id];
            const size_t n = strlen(option->name);
            if (option->kind == GE_KIND_PATH && EQUALN(part + 1, option->name, n) &&
                part[n + 1] == '=')
                start = n + 2;
        }
        text = append_absolute(text, part, start, length, folder);
    }
    CPLFree(folder);
    return text;
}

size_t ge_connection_path_length(const char *name)
{
    if (!ge_is_connection(name))
        return 0;
    const char *source = name + strlen(GE_PREFIX);
    const size_t length = (size_t)(end_of_source(name) - source);
    /* Other drivers' connection strings, URLs, and JSON or XML text have one of these early on. */
    const size_t first = strcspn(source, "/:<\"");
    if (first < length && source[first] != '/')
        return 0;
    /* GDAL replaces the first match of the path, which must not begin within the prefix. */
    for (const char *at = name; at < source; at++)
        if (strncmp(at, source, length) == 0)
            return 0;
    return length;
}
