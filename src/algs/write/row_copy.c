#include "algs/write/row_copy.h"

#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <ogr_api.h>

enum { ROWS_PER_REPORT = 256 };

typedef struct {
    const ge_row_copy *how;
    OGRLayerH to;
    int first; /* the output field of the input's first */
    int *map;  /* the output field of each input field, or -1 for one that we spell */
} copier;

static bool add_field(OGRLayerH layer, OGRFieldDefnH field)
{
    return OGR_L_CreateField(layer, field, TRUE) == OGRERR_NONE;
}

static bool add_new_field(OGRLayerH layer, const char *name, OGRFieldType type,
                          OGRFieldSubType subtype)
{
    OGRFieldDefnH field = OGR_Fld_Create(name, type);
    OGR_Fld_SetSubType(field, subtype);
    const bool ok = add_field(layer, field);
    OGR_Fld_Destroy(field);
    return ok;
}

/* GDAL's text formats round a real to 8 or 15 digits, but pass a string of JSON on as it is. */
static bool add_fields(copier *c, OGRFeatureDefnH defn)
{
    GE_TRY(!c->how->fid_field || add_new_field(c->to, c->how->fid_field, OFTInteger64, OFSTNone));
    for (int i = 0; i < OGR_FD_GetFieldCount(defn); i++) {
        OGRFieldDefnH field = OGR_FD_GetFieldDefn(defn, i);
        const OGRFieldType type = OGR_Fld_GetType(field);
        const bool spelled = c->how->format->text && (type == OFTReal || type == OFTRealList);
        c->map[i] = spelled ? -1 : c->first + i;
        GE_TRY(spelled ? add_new_field(c->to, OGR_Fld_GetNameRef(field), OFTString, OFSTJSON)
                       : add_field(c->to, field));
    }
    return true;
}

/* JSON has no word for infinity; GDAL, json-c and Python read this one. */
static char *spell(char *end, double value, bool in_list, ge_text_kind kind)
{
    const bool json = in_list || kind == GE_TEXT_JSON;
    if (isnan(value))
        return stpcpy(end, json ? "null" : "nan");
    if (isinf(value))
        return stpcpy(stpcpy(end, value < 0 ? "-" : ""), json ? "Infinity" : "inf");
    /* Looking for the shortest digits would double the time that an array takes. */
    ge_number number;
    if (in_list)
        CPLsnprintf(number.text, sizeof number.text, "%.17g", value);
    else
        number = ge_number_text(value);
    /* Readers would take a column of zeros for integers. */
    return stpcpy(stpcpy(end, number.text), strpbrk(number.text, ".e") ? "" : ".0");
}

static bool spell_field(copier *c, OGRFeatureH from, int field, OGRFeatureH to)
{
    const bool list = OGR_Fld_GetType(OGR_F_GetFieldDefnRef(from, field)) == OFTRealList;
    int count = 1;
    const double *values = list ? OGR_F_GetFieldAsDoubleList(from, field, &count)
                                : &OGR_F_GetRawFieldRef(from, field)->Real;
    char *text = VSI_MALLOC2_VERBOSE((size_t)count + 1, sizeof(ge_number));
    GE_TRY(text);
    char *end = stpcpy(text, list ? "[" : "");
    for (int i = 0; i < count; i++)
        end = spell(stpcpy(end, i > 0 ? "," : ""), values[i], list, c->how->format->text);
    stpcpy(end, list ? "]" : "");
    OGR_F_SetFieldString(to, c->first + field, text);
    VSIFree(text);
    return true;
}

static bool copy_row(copier *c, OGRFeatureH from)
{
    OGRFeatureH to = OGR_F_Create(OGR_L_GetLayerDefn(c->to));
    bool ok = OGR_F_SetFromWithMap(to, from, FALSE, c->map) == OGRERR_NONE;
    for (int i = 0; ok && i < OGR_F_GetFieldCount(from); i++) {
        if (c->map[i] < 0 && OGR_F_IsFieldSetAndNotNull(from, i))
            ok = spell_field(c, from, i, to);
        else if (c->map[i] < 0)
            OGR_F_SetFieldNull(to, c->first + i);
    }
    if (c->how->fid_field)
        OGR_F_SetFieldInteger64(to, c->first - 1, OGR_F_GetFID(from));
    if (c->how->format->text == GE_TEXT_JSON)
        OGR_F_SetFID(to, OGR_F_GetFID(from));
    ok = ok && OGR_L_CreateFeature(c->to, to) == OGRERR_NONE;
    OGR_F_Destroy(to);
    return ok;
}

static bool copy_all(copier *c, OGRLayerH from)
{
    const ge_row_copy *how = c->how;
    const double total = (double)OGR_L_GetFeatureCount(from, FALSE);
    bool ok = true;
    OGRFeatureH row = NULL;
    for (int64_t n = 0; ok && (row = OGR_L_GetNextFeature(from)); n++) {
        ok = copy_row(c, row) &&
             (n % ROWS_PER_REPORT != 0 ||
              how->progress(total > 0 ? GE_MIN((double)n / total, 1) : 0, "", how->progress_data));
        OGR_F_Destroy(row);
    }
    return ok;
}

bool ge_copy_rows(const ge_row_copy *how, OGRLayerH from, GDALDatasetH to)
{
    OGRFeatureDefnH defn = OGR_L_GetLayerDefn(from);
    /* A shapefile's polygon layer also holds multipolygons, which a typed layer would refuse. */
    const OGRwkbGeometryType type = OGR_L_GetGeomType(from);
    copier c = {.how = how,
                .to = GDALDatasetCreateLayer(
                    to, OGR_L_GetName(from), OGR_L_GetSpatialRef(from),
                    OGR_GT_SetModifier(wkbUnknown, OGR_GT_HasZ(type), OGR_GT_HasM(type)),
                    how->layer_options),
                .map = CPLCalloc((size_t)OGR_FD_GetFieldCount(defn) + 1, sizeof(int))};
    c.first = c.to ? OGR_FD_GetFieldCount(OGR_L_GetLayerDefn(c.to)) + (how->fid_field != NULL) : 0;
    const bool ok = c.to && add_fields(&c, defn) && copy_all(&c, from);
    CPLFree(c.map);
    return ok;
}
