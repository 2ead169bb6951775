#include "algs/source/attributes.h"

#include "algs/report.h"
#include "algs/source/formats.h"

#include <cpl_conv.h>
#include <cpl_string.h>

typedef struct ge_categories {
    bool coded;
    bool mixed;                /* the codes mean other texts further on in the file */
    const OGRCodedValue *list; /* by code; the dataset owns it */
    int64_t count;
} ge_categories;

static const ge_categories *categories_of(const ge_layer *layer, int field)
{
    return layer->categories && layer->categories[field].coded ? &layer->categories[field] : NULL;
}

static const char *name_of(const ge_layer *layer, int field)
{
    return OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(layer->defn, field));
}

static bool agrees(const ge_categories *c, const struct ArrowSchema *type,
                   const struct ArrowArray *texts)
{
    GE_TRY(type && texts && strchr("uU", type->format[0]) && texts->length <= c->count);
    for (int64_t i = 0; i < texts->length; i++) {
        const ge_bytes text = ge_arrow_bytes(texts, type->format[0] == 'U', texts->offset + i);
        const char *known = c->list[i].pszValue ? c->list[i].pszValue : "";
        GE_TRY(strlen(known) == text.size &&
               (!text.data || memcmp(known, text.data, text.size) == 0));
    }
    return true;
}

/* GDAL takes the texts from the first row group, and each of the others has its own. */
static bool compare_row_groups(ge_layer *layer, OGRLayerH handle)
{
    struct ArrowArrayStream stream;
    struct ArrowSchema schema = {0};
    struct ArrowArray batch;
    GE_TRY(OGR_L_GetArrowStream(handle, &stream, NULL));
    bool ok = stream.get_schema(&stream, &schema) == 0;
    while (ok && (ok = stream.get_next(&stream, &batch) == 0) && batch.release) {
        for (int64_t child = 0; child < schema.n_children; child++) {
            const int field = OGR_FD_GetFieldIndex(layer->defn, schema.children[child]->name);
            if (field >= 0 && categories_of(layer, field))
                layer->categories[field].mixed |=
                    !agrees(&layer->categories[field], schema.children[child]->dictionary,
                            batch.children[child]->dictionary);
        }
        batch.release(&batch);
    }
    if (schema.release)
        schema.release(&schema);
    stream.release(&stream);
    return ok;
}

bool ge_attributes_describe(ge_layer *layer, GDALDatasetH dataset, ge_error *err)
{
    const int count = OGR_FD_GetFieldCount(layer->defn);
    if (!ge_format_is_columnar(dataset))
        return true;
    GE_TRY(layer->categories = ge_alloc((size_t)count, sizeof *layer->categories, err));
    char **others = CSLAddString(NULL, "OGR_GEOMETRY");
    for (int i = 0; i < count; i++) {
        const char *name = OGR_Fld_GetDomainName(OGR_FD_GetFieldDefn(layer->defn, i));
        OGRFieldDomainH domain = name[0] ? GDALDatasetGetFieldDomain(dataset, name) : NULL;
        ge_categories *c = &layer->categories[i];
        c->coded = domain && OGR_FldDomain_GetDomainType(domain) == OFDT_CODED;
        if (!c->coded) {
            others = CSLAddString(others, name_of(layer, i));
            continue;
        }
        for (c->list = OGR_CodedFldDomain_GetEnumeration(domain); c->list[c->count].pszCode;)
            c->count++;
    }
    OGRLayerH handle = GDALDatasetGetLayer(dataset, layer->index);
    ge_trap trap;
    ge_trap_begin(&trap);
    bool ok = true;
    if (CSLCount(others) <= count) {
        OGR_L_SetIgnoredFields(handle, ge_layer_may_ignore_fields(layer) ? (void *)others : NULL);
        ok = compare_row_groups(layer, handle);
        OGR_L_SetIgnoredFields(handle, NULL);
        OGR_L_ResetReading(handle);
    }
    CSLDestroy(others);
    return ge_trap_end(&trap, ok, err);
}

void ge_attributes_free(ge_layer *layer)
{
    free(layer->categories);
}

OGRFieldType ge_attribute_type(const ge_layer *layer, int field)
{
    return categories_of(layer, field) ? OFTString
                                       : OGR_Fld_GetType(OGR_FD_GetFieldDefn(layer->defn, field));
}

bool ge_attribute_check(const ge_layer *layer, int field, ge_error *err)
{
    const ge_categories *c = categories_of(layer, field);
    return !c || !c->mixed ||
           GE_FAIL(err,
                   "the categories of column %s differ between row groups, and GDAL would mix "
                   "them up; save that column as plain text",
                   name_of(layer, field));
}

const char *ge_attribute_text(const ge_layer *layer, OGRFeatureH feature, int field)
{
    const ge_categories *c = categories_of(layer, field);
    if (!c)
        return OGR_F_GetFieldAsString(feature, field);
    const int64_t code = OGR_F_GetFieldAsInteger64(feature, field);
    return code >= 0 && code < c->count && c->list[code].pszValue ? c->list[code].pszValue : "";
}

OGRFieldDefnH ge_attribute_declare(const ge_layer *layer, int field, OGRFeatureDefnH defn,
                                   ge_error *err)
{
    if (!ge_attribute_check(layer, field, err))
        return NULL;
    OGR_FD_AddFieldDefn(defn, OGR_FD_GetFieldDefn(layer->defn, field));
    OGRFieldDefnH copy = OGR_FD_GetFieldDefn(defn, OGR_FD_GetFieldCount(defn) - 1);
    OGR_Fld_SetIgnored(copy, FALSE);
    /* The view has no domains. */
    OGR_Fld_SetDomainName(copy, "");
    if (categories_of(layer, field)) {
        OGR_Fld_SetSubType(copy, OFSTNone);
        OGR_Fld_SetType(copy, OFTString);
    }
    return copy;
}

void ge_attribute_copy(const ge_layer *layer, OGRFeatureH feature, int field, OGRFeatureH row,
                       int to_field)
{
    if (categories_of(layer, field) && OGR_F_IsFieldSetAndNotNull(feature, field))
        OGR_F_SetFieldString(row, to_field, ge_attribute_text(layer, feature, field));
    else if (OGR_F_IsFieldSet(feature, field))
        OGR_F_SetFieldRaw(row, to_field, OGR_F_GetRawFieldRef(feature, field));
}
