#include "algs/options/descriptor.h"

#include "algs/options/connection.h"
#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <json-c/json.h>

const char *const ge_crs_origin_words[] = {"named", "source", "automatic", NULL};

char *ge_resolve_path(const char *folder, const char *path)
{
    /* In "/vsizip/data.zip/a.shp" and "GEOENC:a.gpkg" the path proper follows the prefix. */
    static const char *const wrappers[] = {"/vsizip/", "/vsigzip/", "/vsitar/", "/vsi7z/",
                                           GE_PREFIX};
    size_t prefix = 0;
    for (size_t i = 0; i < GE_COUNT(wrappers); i++)
        if (STARTS_WITH_CI(path, wrappers[i]))
            prefix = strlen(wrappers[i]);
    const char *rest = path + prefix;
    if (!folder || !folder[0] || !rest[0] || rest[0] == '{' ||
        (prefix && STARTS_WITH(rest, "vsi")) || !CPLIsFilenameRelative(rest))
        return CPLStrdup(path);
    const size_t size = strlen(folder) + strlen(path) + 2;
    char *joined = CPLMalloc(size);
    snprintf(joined, size, "%.*s%s/%s", (int)prefix, path, folder, rest);
    /* "PG:dbname=x" is no path, but a file may have a colon in its name. */
    VSIStatBufL status;
    if (!prefix && rest[strcspn(rest, ":/")] == ':' && VSIStatL(joined, &status) != 0)
        snprintf(joined, size, "%s", path);
    return joined;
}

/* The text of a string, number or boolean, else NULL. */
static const char *scalar_text(json_object *value)
{
    if (!value || json_object_is_type(value, json_type_array) ||
        json_object_is_type(value, json_type_object))
        return NULL;
    const char *text = json_object_get_string(value);
    const bool cut_by_nul = json_object_is_type(value, json_type_string) &&
                            strlen(text) != (size_t)json_object_get_string_len(value);
    return cut_by_nul ? NULL : text;
}

static bool read_points(json_object *array, ge_value *value, ge_error *err)
{
    const size_t count = json_object_array_length(array);
    if (value->set || count == 0)
        return GE_FAIL(err, "option points is empty or given twice");
    value->numbers = ge_alloc(count, 2 * sizeof *value->numbers, err);
    GE_TRY(value->numbers);
    for (size_t i = 0; i < 2 * count; i++) {
        json_object *pair = json_object_array_get_idx(array, i / 2);
        const bool is_pair =
            json_object_is_type(pair, json_type_array) && json_object_array_length(pair) == 2;
        const char *text = is_pair ? scalar_text(json_object_array_get_idx(pair, i % 2)) : NULL;
        if (!text || !ge_number_parse(text, &value->numbers[i]) ||
            fabs(value->numbers[i]) > GE_MAX_COORDINATE)
            return GE_FAIL(err, "option points: item %zu is not a pair of finite numbers", i / 2);
    }
    value->count = 2 * count;
    value->set = true;
    return true;
}

static bool read_list(json_object *array, ge_option_id id, ge_options *options, ge_error *err)
{
    const size_t count = json_object_array_length(array);
    const char **items = (const char **)ge_alloc(count + 1, sizeof *items, err);
    GE_TRY(items);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        items[i] = scalar_text(json_object_array_get_idx(array, i));
        ok = items[i] || GE_FAIL(err, "option %s: item %zu is not a string or a number",
                                 ge_option_table[id].name, i);
    }
    ok = ok && ge_options_set_items(options, id, items, err);
    free((void *)items);
    return ok;
}

static bool read_option(const char *key, json_object *value, const char *folder,
                        ge_options *options, ge_error *err)
{
    ge_option_id id = 0;
    GE_TRY(ge_option_find(key, &id, err));
    if (!value)
        return true;
    if (json_object_is_type(value, json_type_array))
        return id == GE_OPT_POINTS ? read_points(value, &options->values[id], err)
                                   : read_list(value, id, options, err);
    const char *text = scalar_text(value);
    if (!text)
        return GE_FAIL(err, "option %s must be a string, number, boolean or array", key);
    char *full = ge_resolve_path(ge_option_table[id].kind == GE_KIND_PATH ? folder : NULL, text);
    const bool ok = ge_options_set(options, key, full, NULL, err);
    CPLFree(full);
    return ok;
}

static bool read_member(const char *key, json_object *value, const char *folder,
                        ge_options *options, ge_error *err)
{
    const char *text = scalar_text(value);
    if (EQUAL(key, "format"))
        return true;
    if (EQUAL(key, "source")) {
        if (!text || !text[0] || options->source)
            return GE_FAIL(err, "source must be one file name or connection string");
        options->source = ge_resolve_path(folder, text);
        return true;
    }
    if (EQUAL(key, "crs_origin")) {
        const int origin = text ? CSLFindString((CSLConstList)ge_crs_origin_words, text) : -1;
        options->stored_crs_origin = GE_MAX(origin, 0);
        return origin >= 0 || GE_FAIL(err, "crs_origin must be named, source or automatic");
    }
    return read_option(key, value, folder, options, err);
}

static bool read_object(json_object *root, const char *folder, ge_options *options, ge_error *err)
{
    if (!json_object_is_type(root, json_type_object))
        return GE_FAIL(err, "it must be a JSON object");
    json_object *format = NULL;
    if (json_object_object_get_ex(root, "format", &format) &&
        json_object_get_double(format) != GE_FORMAT)
        return GE_FAIL(err, "it has format %.20s, and this release reads format %d",
                       json_object_to_json_string(format), GE_FORMAT);
    struct json_object_iterator at = json_object_iter_begin(root), end = json_object_iter_end(root);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        GE_TRY(read_member(json_object_iter_peek_name(&at), json_object_iter_peek_value(&at),
                           folder, options, err));
    return true;
}

bool ge_descriptor_parse(const char *json, const char *folder, ge_options *options, ge_error *err)
{
    if (STARTS_WITH(json, "\xEF\xBB\xBF"))
        json += 3;
    /* In strict mode, and when asked to check UTF-8, json-c 0.18 refuses every accent. */
    if (!CPLIsUTF8(json, -1))
        return GE_FAIL(err, "it is not UTF-8 text; save it as UTF-8");
    json_tokener *parser = json_tokener_new();
    if (!parser)
        return GE_FAIL(err, "out of memory");
    json_object *root = json_tokener_parse_ex(parser, json, -1);
    const enum json_tokener_error status = json_tokener_get_error(parser);
    const size_t end = json_tokener_get_parse_end(parser);
    const bool parsed = status == json_tokener_success;
    const bool ok = parsed && end >= strlen(json)
                        ? read_object(root, folder, options, err)
                        : GE_FAIL(err, "it is not valid JSON: %s at byte %zu",
                                  parsed ? "more text" : json_tokener_error_desc(status), end);
    json_object_put(root);
    json_tokener_free(parser);
    return ok;
}

char *ge_read_text(const char *path, size_t most_bytes, ge_error *err)
{
    VSIStatBufL status;
    if (VSIStatL(path, &status) == 0 && (uint64_t)status.st_size > most_bytes) {
        ge_error_set(err, "it is larger than the limit of %zu MiB", most_bytes >> 20);
        return NULL;
    }
    GByte *text = NULL;
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool read = VSIIngestFile(NULL, path, &text, NULL, (GIntBig)most_bytes);
    if (ge_trap_end(&trap, read, err))
        return (char *)text;
    CPLFree(text);
    return NULL;
}

bool ge_descriptor_read(const char *path, ge_options *options, ge_error *err)
{
    char *json = ge_read_text(path, GE_MAX_DESCRIPTOR_BYTES, err);
    char *folder = CPLStrdup(CPLGetPath(path));
    const bool ok = json && ge_descriptor_parse(json, folder, options, err) &&
                    (options->source || GE_FAIL(err, "it names no source"));
    options->descriptor = CPLStrdup(path);
    CPLFree(json);
    CPLFree(folder);
    return ok || GE_BLAME(err, "descriptor %s", path);
}
