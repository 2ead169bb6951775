#include "algs/options/options.h"

#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>

void ge_options_unset(ge_options *options, ge_option_id id)
{
    CSLDestroy(options->values[id].texts);
    free(options->values[id].numbers);
    options->values[id] = (ge_value){0};
}

void ge_options_free(ge_options *options)
{
    for (int id = 0; id < GE_OPTION_COUNT; id++)
        ge_options_unset(options, id);
    CPLFree(options->source);
    CPLFree(options->descriptor);
    *options = (ge_options){0};
}

bool ge_option_find(const char *name, ge_option_id *id, ge_error *err)
{
    for (*id = 0; *id < GE_OPTION_COUNT; (*id)++)
        if (EQUAL(name, ge_option_table[*id].name))
            return true;
    ge_error names = {""};
    for (int i = 0; i < GE_OPTION_COUNT; i++)
        ge_list_append(&names, ge_option_table[i].name);
    return GE_FAIL(err, "unknown option '%.100s'; the options are %s", name, names.message);
}

bool ge_option_is_list(ge_option_id id)
{
    return ge_option_table[id].kind == GE_KIND_NAMES || ge_option_table[id].most > 1;
}

ge_word ge_option_word(ge_option_id id, int choice)
{
    const char *word = ge_option_table[id].form;
    for (; choice > 0 && *word; choice--) {
        word += strcspn(word, "|");
        word += *word == '|';
    }
    ge_word out;
    snprintf(out.text, sizeof out.text, "%.*s", (int)strcspn(word, "|"), word);
    return out;
}

static bool parse_choice(ge_option_id id, const char *text, double *number)
{
    for (int choice = 0; ge_option_word(id, choice).text[0]; choice++)
        if (EQUAL(text, ge_option_word(id, choice).text)) {
            *number = choice;
            return true;
        }
    return false;
}

static bool parse_flag(const char *text, double *number)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    const int index = CSLFindString((CSLConstList)words, text);
    *number = index % 2;
    return index >= 0;
}

static bool parse_item(ge_option_id id, const char *text, double *number, ge_error *err)
{
    const ge_option *option = &ge_option_table[id];
    switch (option->kind) {
    case GE_KIND_FLAG:
    case GE_KIND_CHOICE:
        return (option->kind == GE_KIND_FLAG ? parse_flag(text, number)
                                             : parse_choice(id, text, number)) ||
               GE_FAIL(err, "'%.100s' is not one of %s", text, option->form);
    case GE_KIND_NUMBERS:
    case GE_KIND_INTEGERS:
        if (!ge_number_parse(text, number))
            return GE_FAIL(err, "'%.100s' is not a finite number", text);
        if (option->kind == GE_KIND_INTEGERS && *number != floor(*number))
            return GE_FAIL(err, "'%.100s' is not a whole number", text);
        if (*number <= 0 && option->low > 0)
            return GE_FAIL(err, "%.100s is not positive", text);
        return (*number >= option->low && *number <= option->high) ||
               GE_FAIL(err, "%.100s is not between %s and %s", text,
                       ge_number_text(option->low).text, ge_number_text(option->high).text);
    case GE_KIND_PAIRS:
        return (text[0] != '=' && strchr(text, '=')) || GE_FAIL(err, "it must be KEY=VALUE");
    default:
        /* An empty string is a class like any other. */
        return text[0] || id == GE_OPT_CLASSES || GE_FAIL(err, "it is empty");
    }
}

static bool add_items(ge_value *value, ge_option_id id, const char *const *items, ge_error *err)
{
    const ge_option *option = &ge_option_table[id];
    const size_t count = (size_t)CSLCount((CSLConstList)items);
    const bool any_count = option->kind == GE_KIND_NAMES || option->kind == GE_KIND_PAIRS;
    if (count < (size_t)GE_MAX(option->fewest, 1) ||
        (!any_count && count > (size_t)GE_MAX(option->most, 1)))
        return GE_FAIL(err, "it takes %s, but has %zu values", option->form, count);
    if (value->set && option->kind != GE_KIND_PAIRS)
        return GE_FAIL(err, "it is given twice");
    free(value->numbers);
    value->numbers = ge_alloc(count, sizeof *value->numbers, err);
    GE_TRY(value->numbers);
    for (size_t i = 0; i < count; i++)
        GE_TRY(parse_item(id, items[i], &value->numbers[i], err));
    value->texts = CSLInsertStrings(value->texts, -1, (CSLConstList)items);
    value->count = count;
    value->set = true;
    return true;
}

bool ge_options_set_items(ge_options *options, ge_option_id id, const char *const *items,
                          ge_error *err)
{
    return add_items(&options->values[id], id, items, err) ||
           GE_BLAME(err, "option %s", ge_option_table[id].name);
}

bool ge_options_set(ge_options *options, const char *name, const char *text, void (*decode)(char *),
                    ge_error *err)
{
    ge_option_id id = 0;
    GE_TRY(ge_option_find(name, &id, err));
    if (!text[strspn(text, " \t\n\v\f\r")])
        return GE_FAIL(err, "option %s has no value", ge_option_table[id].name);
    char **items =
        ge_option_is_list(id)
            ? CSLTokenizeString2(text, ",",
                                 CSLT_ALLOWEMPTYTOKENS | CSLT_STRIPLEADSPACES | CSLT_STRIPENDSPACES)
            : CSLAddString(NULL, text);
    for (char **item = items; decode && *item; item++)
        decode(*item);
    const bool ok = ge_options_set_items(options, id, (const char *const *)items, err);
    CSLDestroy(items);
    return ok;
}

bool ge_options_set_pair(ge_options *options, const char *pair, void (*decode)(char *),
                         ge_error *err)
{
    char name[101];
    const size_t length = strcspn(pair, "=");
    snprintf(name, sizeof name, "%.*s", (int)GE_MIN(length, sizeof name - 1), pair);
    return ge_options_set(options, name, pair + length + (pair[length] == '='), decode, err);
}

void ge_options_override(ge_options *options, ge_options *from)
{
    for (int id = 0; id < GE_OPTION_COUNT; id++) {
        ge_value *value = &from->values[id];
        if (!value->set)
            continue;
        /* Pairs add up; GDAL takes the first of a key. */
        if (ge_option_table[id].kind == GE_KIND_PAIRS)
            value->texts = CSLInsertStrings(value->texts, -1, options->values[id].texts);
        ge_options_unset(options, id);
        options->values[id] = *value;
        *value = (ge_value){0};
    }
    ge_options_free(from);
}

char *ge_option_help(ge_option_id id)
{
    const ge_option *option = &ge_option_table[id];
    return CPLStrdup(option->fallback
                         ? CPLSPrintf("%s (default: %s)", option->help, option->fallback)
                         : option->help);
}

char *ge_options_xml(void)
{
    CPLXMLNode *list = CPLCreateXMLNode(NULL, CXT_Element, "OpenOptionList");
    for (int id = 0; id < GE_OPTION_COUNT; id++) {
        const ge_option *option = &ge_option_table[id];
        const bool choice = option->kind == GE_KIND_CHOICE;
        CPLXMLNode *node = CPLCreateXMLNode(list, CXT_Element, "Option");
        char *name = CPLStrdup(option->name), *help = ge_option_help(id);
        for (char *c = name; *c; c++)
            *c = (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
        CPLAddXMLAttributeAndValue(node, "name", name);
        CPLAddXMLAttributeAndValue(node, "type",
                                   choice                         ? "string-select"
                                   : option->kind == GE_KIND_FLAG ? "boolean"
                                                                  : "string");
        CPLAddXMLAttributeAndValue(node, "description", CPLSPrintf("%s: %s", option->form, help));
        for (int i = 0; choice && ge_option_word(id, i).text[0]; i++)
            CPLCreateXMLElementAndValue(node, "Value", ge_option_word(id, i).text);
        CPLFree(name);
        CPLFree(help);
    }
    /* QGIS passes this to every source; unlisted, it would draw a warning each time. */
    CPLXMLNode *nolock = CPLCreateXMLNode(list, CXT_Element, "Option");
    CPLAddXMLAttributeAndValue(nolock, "name", "NOLOCK");
    CPLAddXMLAttributeAndValue(nolock, "type", "boolean");
    CPLAddXMLAttributeAndValue(nolock, "description", "Accepted and ignored");
    char *xml = CPLSerializeXMLTree(list);
    CPLDestroyXMLNode(list);
    return xml;
}
