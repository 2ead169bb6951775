#include "algs/source/formats.h"

#include "algs/crs/crs.h"
#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <json-c/json.h>
#include <unistd.h>

#define GEOMETRY_KEY "GEOM_POSSIBLE_NAMES"
#define X_KEY "X_POSSIBLE_NAMES"
#define Y_KEY "Y_POSSIBLE_NAMES"

static bool driver_is(GDALDatasetH dataset, const char *name)
{
    GDALDriverH driver = GDALGetDatasetDriver(dataset);
    return driver && EQUAL(GDALGetDriverShortName(driver), name);
}

/* The first field with one of the comma-separated names, in any letter case, or -1. */
static int find_field(OGRFeatureDefnH defn, const char *names)
{
    char **list = CSLTokenizeString2(names ? names : "", ",", 0);
    int field = -1;
    for (char **name = list; field < 0 && *name; name++)
        field = OGR_FD_GetFieldIndex(defn, *name);
    CSLDestroy(list);
    return field;
}

static void name_column(ge_source *source, const char *key, OGRFeatureDefnH defn, int field)
{
    source->open_options = CSLSetNameValue(source->open_options, key,
                                           OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(defn, field)));
}

/* Unaided, GDAL finds only a column named WKT. Its X and Y options would override a geometry
 * column, so only one kind is ever passed. */
static bool find_csv_columns(ge_source *source, OGRFeatureDefnH defn, bool *lonlat)
{
    static const char *const pairs[][2] = {{"longitude,lon,lng,long", "latitude,lat"}, {"x", "y"}};
    if (OGR_FD_GetGeomFieldCount(defn) > 0)
        return false;
    const int geometry = find_field(defn, "wkt,geometry,geom");
    if (geometry >= 0) {
        name_column(source, GEOMETRY_KEY, defn, geometry);
        return true;
    }
    for (size_t i = 0; i < GE_COUNT(pairs); i++) {
        const int x = find_field(defn, pairs[i][0]), y = find_field(defn, pairs[i][1]);
        if (x >= 0 && y >= 0) {
            name_column(source, X_KEY, defn, x);
            name_column(source, Y_KEY, defn, y);
            *lonlat = i == 0;
            return true;
        }
    }
    return false;
}

static void set_name(ge_source *source, const char *name)
{
    char *copy = CPLStrdup(name);
    CPLFree(source->name);
    source->name = copy;
}

/* Points the source at the folder of a zip file that holds its shapefiles, or else at its root. */
static bool enter_zip(ge_source *source, ge_error *err)
{
    char *root = CPLStrdup(CPLSPrintf("/vsizip/%s", source->name));
    char **entries = VSIReadDirRecursive(root), **folders = NULL;
    for (char **entry = entries; entry && *entry; entry++)
        if (EQUAL(CPLGetExtension(*entry), "shp") && !STARTS_WITH(*entry, "__MACOSX") &&
            CSLFindStringCaseSensitive(folders, CPLGetPath(*entry)) < 0)
            folders = CSLAddString(folders, CPLGetPath(*entry));
    const bool ok = !folders || !folders[1] ||
                    GE_FAIL(err, "%s has shapefiles in several folders; name one, such as %s/%s",
                            source->name, root, folders[1]);
    if (entries)
        set_name(source, folders && folders[0][0] ? CPLFormFilename(root, folders[0], NULL) : root);
    CSLDestroy(entries);
    CSLDestroy(folders);
    CPLFree(root);
    return ok;
}

/* The source is opened again later, when the working folder may be another. */
static void make_absolute(ge_source *source)
{
    char *folder = CPLGetCurrentDir();
    if (folder && CPLIsFilenameRelative(source->name) && access(source->name, F_OK) == 0)
        set_name(source, CPLSPrintf("%s/%s", folder, source->name));
    CPLFree(folder);
}

static bool is_geojson(GDALDatasetH dataset)
{
    return driver_is(dataset, "GeoJSON") || driver_is(dataset, "GeoJSONSeq");
}

bool ge_format_is_columnar(GDALDatasetH dataset)
{
    return driver_is(dataset, "Parquet") || driver_is(dataset, "Arrow");
}

static ge_habits habits_of(GDALDatasetH dataset)
{
    return (ge_habits){.interleaved = driver_is(dataset, "OSM"),
                       .parses_ahead = driver_is(dataset, "GeoJSON"),
                       .arrow_hides_damage = driver_is(dataset, "GPKG"),
                       .features_hide_damage =
                           ge_format_is_columnar(dataset) || driver_is(dataset, "GeoJSON"),
                       .keeps_json = driver_is(dataset, "GeoJSON"),
                       .spells_numbers = is_geojson(dataset) || driver_is(dataset, "CSV"),
                       .ends_quietly = driver_is(dataset, "FlatGeobuf")};
}

GDALDatasetH ge_format_open(ge_source *source, bool *lonlat, ge_error *err)
{
    make_absolute(source);
    if (EQUAL(CPLGetExtension(source->name), "zip") && !STARTS_WITH(source->name, "/vsizip/") &&
        !GDALIdentifyDriverEx(source->name, GDAL_OF_VECTOR, NULL, NULL) && !enter_zip(source, err))
        return NULL;
    GDALDatasetH dataset = ge_open_dataset(source->name, GDAL_OF_VECTOR, source->open_options, err);
    if (dataset && driver_is(dataset, "CSV") && GDALDatasetGetLayerCount(dataset) > 0 &&
        find_csv_columns(source, OGR_L_GetLayerDefn(GDALDatasetGetLayer(dataset, 0)), lonlat)) {
        GDALClose(dataset);
        dataset = ge_open_dataset(source->name, GDAL_OF_VECTOR, source->open_options, err);
    }
    if (dataset)
        source->habits = habits_of(dataset);
    return dataset;
}

bool ge_format_has_sound_arrow(GDALDatasetH dataset, OGRLayerH layer)
{
    /* Earlier releases do not apply filters alike on both paths. Only drivers that are tested here
     * qualify: after a null geometry, FlatGeobuf's stream overwrites the geometries before it. */
    return GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 8, 0) &&
           (driver_is(dataset, "GPKG") || ge_format_is_columnar(dataset)) &&
           OGR_L_TestCapability(layer, OLCFastGetArrowStream);
}

/* GeoJSON's "id" members become FIDs without a column; features that lack them count from 0. */
bool ge_format_has_own_fids(GDALDatasetH dataset, OGRLayerH layer)
{
    if (OGR_L_GetFIDColumn(layer)[0] || driver_is(dataset, "OSM"))
        return true;
    if (!is_geojson(dataset))
        return false;
    ge_trap trap;
    ge_trap_begin(&trap);
    OGRFeatureH first = OGR_L_GetNextFeature(layer);
    const bool own = first && OGR_F_GetFID(first) > 0;
    OGR_F_Destroy(first);
    ge_trap_drop(&trap);
    return own;
}

void ge_format_find_text_fields(const ge_source *source, GDALDatasetH dataset, ge_layer *layer)
{
    int *fields = layer->text_fields;
    fields[0] = fields[1] = -1;
    if (!driver_is(dataset, "CSV"))
        return;
    char **options = source->open_options;
    fields[0] = find_field(layer->defn, CSLFetchNameValue(options, X_KEY));
    fields[1] = find_field(layer->defn, CSLFetchNameValue(options, Y_KEY));
    if (fields[0] < 0)
        fields[0] = find_field(layer->defn, CSLFetchNameValueDef(options, GEOMETRY_KEY, "wkt"));
}

/* GDAL reads a shapefile whose .prj makes no sense as one without a CRS. */
static bool has_prj(const ge_source *source, const char *layer)
{
    for (char **file = source->files; file && *file; file++) {
        VSIStatBufL status;
        if (EQUAL(CPLGetExtension(*file), "shp") && strcmp(CPLGetBasename(*file), layer) == 0 &&
            (VSIStatL(CPLResetExtension(*file, "prj"), &status) == 0 ||
             VSIStatL(CPLResetExtension(*file, "PRJ"), &status) == 0))
            return true;
    }
    return false;
}

static bool same_axes(OGRSpatialReferenceH a, OGRSpatialReferenceH b)
{
    int count_a = 0, count_b = 0;
    const int *first = OSRGetDataAxisToSRSAxisMapping(a, &count_a);
    const int *second = OSRGetDataAxisToSRSAxisMapping(b, &count_b);
    return count_a == 0 || count_b == 0 || first[0] == second[0];
}

bool ge_format_crs(const ge_source *source, OGRLayerH layer, OGRSpatialReferenceH *crs,
                   ge_error *err)
{
    ge_trap trap;
    ge_trap_begin(&trap);
    OGRSpatialReferenceH own = OGR_L_GetSpatialRef(layer);
    ge_trap_drop(&trap);
    if (!own && (trap.failed || has_prj(source, OGR_L_GetName(layer))))
        return GE_FAIL(err, "its CRS (for a shapefile, the .prj file) is damaged; repair it, or "
                            "give the true one in source_crs");
    /* This is how a GeoPackage says that it has none. */
    if (!own || (OSRGetName(own) && STARTS_WITH_CI(OSRGetName(own), "Undefined ")))
        return true;
    *crs = ge_crs_copy(own);
    return same_axes(own, *crs) ||
           GE_FAIL(err, "it is read with y before x; use source_option to swap its axes");
}

/* GeoJSON allows "coordinates": [] for an empty geometry. */
static bool is_about_empty_point(const char *warning)
{
    return strstr(warning, "Invalid coord dimension for '[ ]'");
}

bool ge_format_means_damage(const char *warning)
{
    return (strstr(warning, "Invalid coord dimension") && !is_about_empty_point(warning)) ||
           strstr(warning, "Unsupported geometry type detected");
}

static bool fetch_fails(OGRLayerH layer, int64_t fid)
{
    ge_trap trap;
    ge_trap_begin(&trap);
    trap.is_failure = ge_format_means_damage;
    OGR_F_Destroy(OGR_L_GetFeature(layer, fid));
    ge_trap_drop(&trap);
    return trap.failed;
}

int64_t ge_format_find_culprit(OGRLayerH layer, int64_t fid)
{
    /* More than the features in the 40 kB that GDAL parses at a time. */
    enum { AHEAD = 2048 };
    int64_t fids[AHEAD] = {fid};
    size_t count = 1;
    ge_trap trap;
    ge_trap_begin(&trap);
    for (OGRFeatureH next = NULL; count < AHEAD && (next = OGR_L_GetNextFeature(layer));
         OGR_F_Destroy(next))
        fids[count++] = OGR_F_GetFID(next);
    /* The first random read parses the whole file; later ones, only their feature. */
    OGR_F_Destroy(OGR_L_GetFeature(layer, fid));
    ge_trap_drop(&trap);
    for (size_t i = 0; i < count; i++)
        if (fetch_fails(layer, fids[i]))
            return fids[i];
    return fid;
}

/* In WKB a point of NaNs is the empty point, so this must be seen before it becomes WKB. */
static bool has_nan_point(OGRGeometryH geometry, bool spelled)
{
    const OGRwkbGeometryType type = wkbFlatten(OGR_G_GetGeometryType(geometry));
    if (type == wkbPoint) {
        const bool x = isnan(OGR_G_GetX(geometry, 0)), y = isnan(OGR_G_GetY(geometry, 0));
        return OGR_G_IsEmpty(geometry) && !spelled ? x != y : x || y;
    }
    const bool may_hold_points = type == wkbMultiPoint || type == wkbGeometryCollection;
    for (int i = 0; may_hold_points && i < OGR_G_GetGeometryCount(geometry); i++)
        if (has_nan_point(OGR_G_GetGeometryRef(geometry, i), spelled))
            return true;
    return false;
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

/* GDAL reads WKT up to the bracket that closes the first, and ignores the rest. */
static bool has_text_after_wkt(const char *text)
{
    int depth = 0;
    for (const char *c = text; (c = strpbrk(c, "()")); c++)
        if ((depth += *c == '(' ? 1 : -1) == 0)
            return !is_blank(c + 1);
    return false;
}

/* GDAL takes a "-" or a "." for the coordinate 0, though not for the field's value. */
static bool is_number(OGRFeatureH feature, int field, double coordinate)
{
    return coordinate != 0 || OGR_F_IsFieldSetAndNotNull(feature, field);
}

static bool check_text(const ge_layer *layer, OGRFeatureH feature, ge_error *err)
{
    OGRGeometryH geometry = ge_geometry_of(feature);
    const bool whole = geometry && !OGR_G_IsEmpty(geometry);
    const int first = layer->text_fields[0], second = layer->text_fields[1];
    const char *name = OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(layer->defn, first));
    if (second >= 0)
        return (whole ? is_number(feature, first, OGR_G_GetX(geometry, 0)) &&
                            is_number(feature, second, OGR_G_GetY(geometry, 0))
                      : is_blank(OGR_F_GetFieldAsString(feature, first)) &&
                            is_blank(OGR_F_GetFieldAsString(feature, second))) ||
               GE_FAIL(err, "its columns %s and %s do not both hold a finite number", name,
                       OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(layer->defn, second)));
    const char *text = OGR_F_GetFieldAsString(feature, first);
    const bool ok = whole ? !has_text_after_wkt(text)
                          : is_blank(text) || (geometry && strcasestr(text, "EMPTY"));
    return ok || GE_FAIL(err, "its column %s is not one valid geometry: '%.80s'", name, text);
}

bool ge_format_check_geometry(const ge_habits *habits, const ge_layer *layer, OGRFeatureH feature,
                              const char *warning, ge_error *err)
{
    OGRGeometryH geometry = ge_geometry_of(feature);
    if (geometry && has_nan_point(geometry, habits->spells_numbers))
        return GE_FAIL(err, "one of its coordinates is NaN");
    GE_TRY(layer->text_fields[0] < 0 || check_text(layer, feature, err));
    return geometry || !warning || habits->parses_ahead || is_about_empty_point(warning) ||
           GE_FAIL(err, "its geometry cannot be read: %s", warning);
}

bool ge_format_check_primary(OGRLayerH layer, ge_error *err)
{
    if (OGR_FD_GetGeomFieldCount(OGR_L_GetLayerDefn(layer)) < 2)
        return true;
    const char *json = GDALGetMetadataItem(layer, "geo", "_PARQUET_METADATA_");
    json_object *geo = json ? json_tokener_parse(json) : NULL;
    const char *primary = json_object_get_string(json_object_object_get(geo, "primary_column"));
    const char *first = OGR_L_GetGeometryColumn(layer);
    const bool ok = !primary || strcmp(primary, first) == 0 ||
                    GE_FAIL(err,
                            "the first geometry column is the one encoded, and that is %s, not the "
                            "primary one, %s; save the file with the one you want as both",
                            first, primary);
    json_object_put(geo);
    return ok;
}
