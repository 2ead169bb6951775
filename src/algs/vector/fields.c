#include "algs/vector/fields.h"

#include "algs/crs/crs.h"
#include "algs/report.h"
#include "algs/source/attributes.h"

#include <cpl_conv.h>
#include <cpl_string.h>

void ge_defn_add(OGRFeatureDefnH defn, const char *name, OGRFieldType type, OGRFieldSubType subtype)
{
    OGRFieldDefnH field = OGR_Fld_Create(name, type);
    OGR_Fld_SetSubType(field, subtype);
    OGR_FD_AddFieldDefn(defn, field);
    OGR_Fld_Destroy(field);
}

static void add_value_fields(ge_fields *f)
{
    const ge_recipe *r = &f->job->recipe;
    const ge_word name = ge_recipe_name(r);
    const bool bytes = r->coding.type == GE_UINT8;
    /* A list has no Float32 subtype: pyogrio cannot read one that has. */
    const OGRFieldType list = bytes ? OFTIntegerList : OFTRealList;
    f->first_value = OGR_FD_GetFieldCount(f->defn);
    if (r->columns) {
        const OGRFieldSubType subtype = bytes                          ? OFSTInt16
                                        : r->coding.type == GE_FLOAT32 ? OFSTFloat32
                                                                       : OFSTNone;
        for (size_t i = 0; i < f->length; i++)
            ge_defn_add(f->defn, CPLSPrintf("%s_%zu", name.text, i), bytes ? OFTInteger : OFTReal,
                        subtype);
    } else if (r->sparse) {
        ge_defn_add(f->defn, CPLSPrintf("%s_index", name.text), OFTIntegerList, OFSTNone);
        if (r->coding.encoding != GE_DIV)
            ge_defn_add(f->defn, CPLSPrintf("%s_value", name.text), list, OFSTNone);
    } else {
        ge_defn_add(f->defn, name.text, list, OFSTNone);
    }
    f->value_count = OGR_FD_GetFieldCount(f->defn) - f->first_value;
}

static void add_side_fields(ge_fields *f)
{
    const ge_recipe *r = &f->job->recipe;
    const ge_layer *layer = &f->job->source.layers[f->layer];
    for (int side = 0; side < GE_SIDE_COUNT; side++) {
        const bool added = side != GE_SIDE_FID && ge_side_applies(r, side);
        f->side_field[side] = added ? OGR_FD_GetFieldCount(f->defn) : -1;
        const char *name = ge_side_name(side);
        if (side == GE_SIDE_CLASS)
            name = layer->class_field < 0
                       ? ge_side_name(GE_SIDE_SOURCE_FID)
                       : OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(layer->defn, layer->class_field));
        if (added)
            ge_defn_add(f->defn, name, ge_side_type(r, side), OFSTNone);
    }
}

static bool add_source_fields(ge_fields *f, const ge_layer *layer, ge_error *err)
{
    for (int i = 0; i < f->source_count; i++) {
        OGRFieldDefnH field = ge_attribute_declare(layer, i, f->defn, err);
        GE_TRY(field);
        /* A feature recurs in each of its tiles. */
        if (!ge_job_streams(f->job))
            OGR_Fld_SetUnique(field, FALSE);
    }
    /* Most formats hold one geometry, and all can hold WKB. */
    for (int i = 1; !f->job->recipe.by && i < OGR_FD_GetGeomFieldCount(layer->defn); i++)
        ge_defn_add(f->defn, OGR_GFld_GetNameRef(OGR_FD_GetGeomFieldDefn(layer->defn, i)),
                    OFTBinary, OFSTNone);
    return true;
}

static bool name_recurs(OGRFeatureDefnH defn, const char *name, int from)
{
    for (int i = from; i < OGR_FD_GetFieldCount(defn); i++)
        if (EQUAL(name, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(defn, i))))
            return true;
    return false;
}

void ge_defn_rename_if_taken(OGRFeatureDefnH defn, int i, int ours_from, bool warn)
{
    OGRFieldDefnH field = OGR_FD_GetFieldDefn(defn, i);
    if (!name_recurs(defn, OGR_Fld_GetNameRef(field), ours_from))
        return;
    char *name = CPLStrdup(OGR_Fld_GetNameRef(field));
    while (name_recurs(defn, name, 0)) {
        char *longer = CPLStrdup(CPLSPrintf("source_%s", name));
        CPLFree(name);
        name = longer;
    }
    if (warn)
        ge_warn("layer %s: the source's field %s is named %s here, as this view adds a field of "
                "that name",
                OGR_FD_GetName(defn), OGR_Fld_GetNameRef(field), name);
    OGR_Fld_SetName(field, name);
    CPLFree(name);
}

static void add_geometry_field(ge_fields *f, const ge_layer *layer)
{
    const ge_recipe *r = &f->job->recipe;
    OGRGeomFieldDefnH source = OGR_FD_GetGeomFieldDefn(layer->defn, 0);
    OGRwkbGeometryType type = OGR_GFld_GetType(source);
    if (r->by)
        type = r->frame == GE_FRAME_TILE ? wkbPolygon : wkbUnknown;
    else if (f->reprojected)
        type = wkbFlatten(type) >= wkbPolyhedralSurface ? wkbUnknown : OGR_GT_GetLinear(type);
    if (f->job->layers[f->layer].promoted)
        type = OGR_GT_GetCollection(type);
    OGRGeomFieldDefnH field = OGR_GFld_Create(OGR_GFld_GetNameRef(source), type);
    /* Each layer has its own copy: a CRS object cannot be shared between threads. */
    OGRSpatialReferenceH crs = ge_crs_copy(r->own_crs ? layer->crs : r->crs);
    OGR_GFld_SetSpatialRef(field, crs);
    ge_crs_release(crs);
    OGR_FD_SetGeomType(f->defn, wkbNone);
    OGR_FD_AddGeomFieldDefn(f->defn, field);
    OGR_GFld_Destroy(field);
}

ge_fields *ge_fields_new(ge_job *job, int index, bool warn, ge_error *err)
{
    const ge_recipe *r = &job->recipe;
    const ge_layer *layer = &job->source.layers[index];
    const ge_grid grid = ge_recipe_sample_grid(r);
    if (!ge_recipe_check_flat(r, err))
        return NULL;
    if (r->columns && ge_grid_length(&grid) > GE_MAX_BANDS) {
        ge_error_set(err, "columns=yes would make %.0f fields; the limit is 65,535",
                     (double)ge_grid_length(&grid));
        return NULL;
    }
    const int source_count = r->by ? 0 : OGR_FD_GetFieldCount(layer->defn);
    ge_fields *f = ge_alloc(1, sizeof *f, err);
    if (!f)
        return NULL;
    *f = (ge_fields){.job = ge_job_retain(job),
                     .layer = index,
                     .defn = OGR_FD_Create(layer->name),
                     .fid_column = ge_job_streams(job) ? layer->fid_column : "",
                     .source_count = source_count,
                     .length = (size_t)ge_grid_length(&grid),
                     .vector_bytes = (size_t)ge_grid_length(&grid) * ge_type_size(r->coding.type),
                     .reprojected = job->layers[index].projection.active && !r->own_crs};
    OGR_FD_Reference(f->defn);
    if (!add_source_fields(f, layer, err)) {
        ge_fields_free(f);
        return NULL;
    }
    const int theirs = OGR_FD_GetFieldCount(f->defn);
    add_side_fields(f);
    add_value_fields(f);
    for (int i = 0; i < theirs; i++)
        ge_defn_rename_if_taken(f->defn, i, theirs, warn);
    if (r->by)
        ge_defn_rename_if_taken(f->defn, f->side_field[GE_SIDE_CLASS],
                                f->side_field[GE_SIDE_CLASS] + 1, warn);
    add_geometry_field(f, layer);
    return f;
}

void ge_fields_free(ge_fields *f)
{
    if (!f)
        return;
    OGR_FD_Release(f->defn);
    ge_job_release(f->job);
    free(f);
}

static bool parse_geometry(ge_bytes wkb, OGRGeometryH *geometry, ge_error *err)
{
    return !wkb.data || OGR_G_CreateFromWkbEx(wkb.data, NULL, geometry, wkb.size) == OGRERR_NONE ||
           GE_FAIL(err, "GDAL cannot read back a reprojected geometry");
}

/* A class is drawn as its shapes, and a chip as its tile. */
static bool group_geometry(const ge_scene *scene, size_t i, OGRGeometryH *geometry, ge_error *err)
{
    ge_sample sample;
    ge_scene_sample(scene, i, &sample);
    ge_draft tile = {0};
    ge_arena arena = {0};
    ge_shape shape = *sample.shape;
    bool ok = true;
    if (scene->job->recipe.frame == GE_FRAME_TILE) {
        ok = ge_draft_add_box(&tile, ge_grid_box(&sample.grid), err);
        shape = ge_draft_shape(&tile);
    }
    ge_bytes wkb;
    ok = ok && ge_wkb_write(&shape, 0, NULL, &arena, &wkb, err) &&
         parse_geometry(wkb, geometry, err);
    ge_draft_free(&tile);
    ge_arena_free(&arena);
    return ok;
}

static bool set_wkb(OGRFeatureH row, int field, OGRGeometryH geometry, ge_error *err)
{
    if (!geometry)
        return true;
    const int size = OGR_G_WkbSize(geometry);
    unsigned char *wkb = ge_alloc((size_t)size, 1, err);
    GE_TRY(wkb);
    const bool ok = size > 0 && OGR_G_ExportToIsoWkb(geometry, wkbNDR, wkb) == OGRERR_NONE;
    if (ok)
        OGR_F_SetFieldBinary(row, field, size, wkb);
    free(wkb);
    return ok || GE_FAIL(err, "a second geometry has no WKB form");
}

static bool copy_record(const ge_fields *f, const ge_record *record, bool consume, OGRFeatureH row,
                        OGRGeometryH *geometry, ge_error *err)
{
    const ge_layer *layer = &f->job->source.layers[f->layer];
    for (int i = 0; i < f->source_count; i++)
        ge_attribute_copy(layer, record->feature, i, row, i);
    for (int i = 1; i < OGR_F_GetGeomFieldCount(record->feature); i++)
        GE_TRY(
            set_wkb(row, f->source_count + i - 1, OGR_F_GetGeomFieldRef(record->feature, i), err));
    if (f->reprojected)
        return parse_geometry(record->wkb, geometry, err);
    if (OGR_F_GetGeometryRef(record->feature))
        *geometry = consume ? OGR_F_StealGeometry(record->feature)
                            : OGR_G_Clone(OGR_F_GetGeometryRef(record->feature));
    return true;
}

void ge_row_set_side(OGRFeatureH row, int field, ge_side_value value)
{
    const OGRFieldType type = OGR_Fld_GetType(OGR_F_GetFieldDefnRef(row, field));
    if (type == OFTInteger64)
        OGR_F_SetFieldInteger64(row, field, value.integer);
    else if (type == OFTString)
        OGR_F_SetFieldString(row, field, value.text);
    else if (isnan(value.real))
        OGR_F_SetFieldNull(row, field);
    else
        OGR_F_SetFieldDouble(row, field, value.real);
}

static void set_sides(const ge_fields *f, const ge_scene *scene, size_t i, OGRFeatureH row)
{
    for (int side = 0; side < GE_SIDE_COUNT; side++)
        if (f->side_field[side] >= 0)
            ge_row_set_side(row, f->side_field[side], ge_side_of(scene, i, side));
}

OGRFeatureH ge_fields_make_row(const ge_fields *f, const ge_scene *scene, size_t i, bool consume,
                               ge_error *err)
{
    OGRFeatureH row = OGR_F_Create(f->defn);
    OGRGeometryH geometry = NULL;
    const size_t index = ge_scene_subject(scene, i).index;
    if (!(scene->groups
              ? group_geometry(scene, i, &geometry, err)
              : copy_record(f, &scene->records.at[index], consume, row, &geometry, err))) {
        OGR_F_Destroy(row);
        return NULL;
    }
    if (geometry) {
        OGR_G_AssignSpatialReference(geometry,
                                     OGR_GFld_GetSpatialRef(OGR_FD_GetGeomFieldDefn(f->defn, 0)));
        OGR_F_SetGeometryDirectly(row, geometry);
    }
    /* Numbered rows start at 1, as GeoPackage needs. */
    OGR_F_SetFID(row, ge_job_streams(f->job) ? scene->origins.at[index].fid : (int64_t)i + 1);
    set_sides(f, scene, i, row);
    return row;
}

void ge_fields_set_values(const ge_fields *f, OGRFeatureH row, const void *values, void *scratch)
{
    const ge_recipe *r = &f->job->recipe;
    double *reals = scratch;
    int *positions = (int *)(reals + f->length), count = 0;
    for (size_t i = 0; i < f->length; i++) {
        reals[count] = ge_value_get(r->coding.type, values, i);
        positions[count] = (int)i;
        count += !r->sparse || reals[count] != 0;
    }
    if (r->columns) {
        for (int i = 0; i < count; i++)
            OGR_F_SetFieldDouble(row, f->first_value + i, reals[i]);
        return;
    }
    if (r->sparse)
        OGR_F_SetFieldIntegerList(row, f->first_value, count, positions);
    if (f->value_count > (int)r->sparse)
        OGR_F_SetFieldDoubleList(row, f->first_value + r->sparse, count, reals);
}

void ge_row_drop_ignored(OGRFeatureH row)
{
    OGRFeatureDefnH defn = OGR_F_GetDefnRef(row);
    for (int i = 0; i < OGR_FD_GetFieldCount(defn); i++)
        if (OGR_Fld_IsIgnored(OGR_FD_GetFieldDefn(defn, i)))
            OGR_F_UnsetField(row, i);
    for (int i = 0; i < OGR_FD_GetGeomFieldCount(defn); i++)
        if (OGR_GFld_IsIgnored(OGR_FD_GetGeomFieldDefn(defn, i)))
            OGR_F_SetGeomFieldDirectly(row, i, NULL);
}
