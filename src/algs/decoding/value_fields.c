#include "algs/decoding/value_fields.h"

#include <cpl_conv.h>
#include <cpl_string.h>

#define BLANKS " \t\r\n"

static const char *const first_suffix[] = {
    [GE_FORM_ARRAY] = "", [GE_FORM_SPARSE] = "_index", [GE_FORM_COLUMNS] = "_0"};

static int find(const ge_job *job, OGRFeatureDefnH defn, const char *suffix)
{
    return OGR_FD_GetFieldIndex(defn,
                                CPLSPrintf("%s%s", ge_recipe_name(&job->recipe).text, suffix));
}

static int recipe_form(const ge_recipe *r)
{
    return r->columns ? GE_FORM_COLUMNS : r->sparse ? GE_FORM_SPARSE : GE_FORM_ARRAY;
}

/* The recipe's form, or else any that the options leave open; -1 if there is none. */
static int find_form(const ge_job *job, OGRFeatureDefnH defn)
{
    const int wanted = recipe_form(&job->recipe);
    if (find(job, defn, first_suffix[wanted]) >= 0)
        return wanted;
    if (ge_given(&job->options, GE_OPT_COLUMNS) || ge_given(&job->options, GE_OPT_SPARSE))
        return -1;
    for (int form = 0; form < (int)GE_COUNT(first_suffix); form++)
        if (find(job, defn, first_suffix[form]) >= 0)
            return form;
    return -1;
}

bool ge_value_fields_exist(const ge_job *job, OGRFeatureDefnH defn)
{
    return find_form(job, defn) >= 0;
}

static bool require(const ge_job *job, OGRFeatureDefnH defn, const char *suffix,
                    ge_value_fields *out, ge_error *err)
{
    const int field = find(job, defn, suffix);
    if (field >= 0)
        return GE_PUSH(out->fields, field, err);
    return GE_FAIL(err,
                   "there is no field %s%s to decode; it is named after the option encoding. The "
                   "fields are: %s",
                   ge_recipe_name(&job->recipe).text, suffix, ge_list_fields(defn).message);
}

static bool find_columns(const ge_job *job, OGRFeatureDefnH defn, ge_value_fields *out,
                         ge_error *err)
{
    /* Columns nearly always follow one another, and a search by name is linear. */
    for (int field = -1;;) {
        const char *name = CPLSPrintf("%s_%zu", ge_recipe_name(&job->recipe).text, out->fields.n);
        if (++field == OGR_FD_GetFieldCount(defn) ||
            !EQUAL(name, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(defn, field))))
            field = OGR_FD_GetFieldIndex(defn, name);
        if (field < 0)
            break;
        GE_TRY(GE_PUSH(out->fields, field, err));
    }
    return out->fields.n == out->length ||
           GE_FAIL(err, "it has %zu columns of values, and the grid has %zu reference points",
                   out->fields.n, out->length);
}

static GDALDataType held_as(OGRFieldDefnH field)
{
    switch (OGR_Fld_GetType(field)) {
    case OFTInteger:
    case OFTInteger64:
    case OFTIntegerList:
    case OFTInteger64List:
        return GDT_Int32;
    case OFTReal:
    case OFTRealList:
        return OGR_Fld_GetSubType(field) == OFSTFloat32 ? GDT_Float32 : GDT_Float64;
    default:
        return GDT_Unknown;
    }
}

bool ge_value_fields_find(const ge_job *job, OGRFeatureDefnH defn, ge_value_fields *out,
                          ge_error *err)
{
    const ge_grid grid = ge_recipe_sample_grid(&job->recipe);
    const int form = find_form(job, defn);
    out->form = form < 0 ? recipe_form(&job->recipe) : form;
    out->length = (size_t)ge_grid_length(&grid);
    GE_TRY(form == GE_FORM_COLUMNS ? find_columns(job, defn, out, err)
                                   : require(job, defn, first_suffix[out->form], out, err));
    if (form == GE_FORM_SPARSE && job->recipe.coding.encoding != GE_DIV)
        GE_TRY(require(job, defn, "_value", out, err));
    /* GDAL guesses a text column's type from its values, so one real makes them all real. */
    for (size_t i = form == GE_FORM_COLUMNS ? 0 : out->fields.n - 1; i < out->fields.n; i++)
        if (out->held == GDT_Unknown || out->held == GDT_Int32)
            out->held = held_as(OGR_FD_GetFieldDefn(defn, out->fields.at[i]));
    return true;
}

void ge_value_fields_free(ge_value_fields *fields)
{
    free(fields->fields.at);
}

static const char *name_of(OGRFeatureH row, int field)
{
    return OGR_Fld_GetNameRef(OGR_F_GetFieldDefnRef(row, field));
}

/* Reads a number and the blanks around it. JSON has no infinity, so one may be in quotes. */
static bool take_number(const char **text, double *value)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{"infinity", INFINITY}, {"inf", INFINITY}, {"nan", NAN}, {"null", NAN}};
    const char *start = *text + strspn(*text, BLANKS "\"");
    size_t w = 0;
    while (w < GE_COUNT(words) && !STARTS_WITH_CI(start, words[w].word))
        w++;
    char *parsed = NULL;
    *value = w < GE_COUNT(words) ? words[w].value : CPLStrtod(start, &parsed);
    const char *end = w < GE_COUNT(words) ? start + strlen(words[w].word) : parsed;
    *text = end + strspn(end, BLANKS "\"");
    return end > start;
}

bool ge_field_number(OGRFeatureH row, int field, double *value, ge_error *err)
{
    *value = NAN;
    if (!OGR_F_IsFieldSetAndNotNull(row, field))
        return true;
    const OGRFieldType type = OGR_Fld_GetType(OGR_F_GetFieldDefnRef(row, field));
    if (type == OFTReal || type == OFTInteger || type == OFTInteger64) {
        *value = OGR_F_GetFieldAsDouble(row, field);
        return true;
    }
    const char *text = OGR_F_GetFieldAsString(row, field), *rest = text;
    return !text[0] || (take_number(&rest, value) && !rest[0]) ||
           GE_FAIL(err, "%s is '%.40s', which is not a number", name_of(row, field), text);
}

/* Walks a list field, or text: JSON, or GDAL's own "(3:1,2,3)". */
typedef struct {
    OGRFeatureH row;
    int field, count, next;
    OGRFieldType type;
    const void *items;
    const char *text; /* what is left of it */
    bool damaged;
} list;

static list list_open(OGRFeatureH row, int field)
{
    list l = {.row = row, .field = field, .type = OFTRealList};
    if (!OGR_F_IsFieldSetAndNotNull(row, field))
        return l;
    l.type = OGR_Fld_GetType(OGR_F_GetFieldDefnRef(row, field));
    if (l.type == OFTRealList) {
        l.items = OGR_F_GetFieldAsDoubleList(row, field, &l.count);
    } else if (l.type == OFTIntegerList) {
        l.items = OGR_F_GetFieldAsIntegerList(row, field, &l.count);
    } else if (l.type == OFTInteger64List) {
        l.items = OGR_F_GetFieldAsInteger64List(row, field, &l.count);
    } else {
        const char *text = OGR_F_GetFieldAsString(row, field);
        text += strspn(text, BLANKS);
        const char *opening = text[0] == '[' ? text : text[0] == '(' ? strchr(text, ':') : NULL;
        l.text = opening ? opening + 1 : NULL;
        l.damaged = text[0] && !opening;
    }
    return l;
}

/* False at the end, and where the text is damaged. */
static bool list_next(list *l, double *value)
{
    if (!l->text) {
        GE_TRY(l->next < l->count);
        *value = l->type == OFTRealList      ? ((const double *)l->items)[l->next]
                 : l->type == OFTIntegerList ? ((const int *)l->items)[l->next]
                                             : (double)((const GIntBig *)l->items)[l->next];
        l->next++;
        return true;
    }
    l->text += strspn(l->text, BLANKS);
    if (l->text[0] == ']' || l->text[0] == ')') {
        l->damaged = l->text[1 + strspn(l->text + 1, BLANKS)] != '\0';
        return false;
    }
    l->text += l->next > 0 && l->text[0] == ',';
    l->damaged = !take_number(&l->text, value);
    l->next += !l->damaged;
    return !l->damaged;
}

static bool list_is_sound(const list *l, ge_error *err)
{
    return !l->damaged || GE_FAIL(err, "%s is not a list of numbers; it breaks off after %d",
                                  name_of(l->row, l->field), l->next);
}

static bool read_array(const ge_value_fields *f, OGRFeatureH row, double *values, ge_error *err)
{
    list l = list_open(row, f->fields.at[0]);
    size_t count = 0;
    for (double value = 0; list_next(&l, &value); count++)
        if (count < f->length)
            values[count] = value;
    GE_TRY(list_is_sound(&l, err));
    return count == f->length ||
           GE_FAIL(err, "%s has %zu values, and the grid has %zu reference points",
                   name_of(row, l.field), count, f->length);
}

static bool read_sparse(const ge_value_fields *f, OGRFeatureH row, double *values, ge_error *err)
{
    const bool ones = f->fields.n == 1;
    list indices = list_open(row, f->fields.at[0]), items = list_open(row, f->fields.at[!ones]);
    memset(values, 0, f->length * sizeof *values);
    for (;;) {
        double index = 0, value = 0;
        const bool more = list_next(&indices, &index), paired = list_next(&items, &value);
        GE_TRY(list_is_sound(&indices, err) && list_is_sound(&items, err));
        if (more != paired)
            return GE_FAIL(err, "%s and %s differ in length", name_of(row, indices.field),
                           name_of(row, items.field));
        if (!more)
            return true;
        if (!(index >= 0 && index < (double)f->length && index == floor(index)))
            return GE_FAIL(err, "%s holds %g, and the grid has %zu reference points",
                           name_of(row, indices.field), index, f->length);
        values[(size_t)index] = ones ? 1 : value;
    }
}

bool ge_value_fields_read(const ge_value_fields *f, OGRFeatureH row, double *values, ge_error *err)
{
    if (f->form != GE_FORM_COLUMNS)
        return (f->form == GE_FORM_ARRAY ? read_array : read_sparse)(f, row, values, err);
    for (size_t i = 0; i < f->length; i++)
        GE_TRY(ge_field_number(row, f->fields.at[i], &values[i], err));
    return true;
}
