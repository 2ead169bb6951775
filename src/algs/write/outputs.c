#include "algs/write/outputs.h"

#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>

#define RASTER(driver) .name = (driver), .view = GE_VIEW_RASTER
#define VECTOR(driver) .name = (driver), .view = GE_VIEW_VECTOR
#define ARRAY(driver) .name = (driver), .view = GE_VIEW_ARRAY, .keeps_metadata = true

/* Only these are written: each gives back every bit. Most others round or cut values without a
 * word. Dense floats do not compress, so trying would only cost time. */
static const ge_format known[] = {
    {RASTER("GTiff"), .dataset_options = "INTERLEAVE=BAND BIGTIFF=IF_SAFER",
     .keeps_metadata = true},
    {RASTER("COG"), .dataset_options = "BIGTIFF=IF_SAFER", .keeps_metadata = true},
    {RASTER("HFA")},
    /* A second or a fourth band would become transparency. */
    {RASTER("PNG"), .most_bands = 1},
    {VECTOR("Parquet"), .geometry_name = "geometry", .fids = GE_FIDS_ON_REQUEST,
     .keeps_metadata = true},
    /* Its default geometry encoding holds one geometry type only. */
    {VECTOR("Arrow"), .layer_options = "GEOMETRY_ENCODING=WKB", .geometry_name = "geometry",
     .fids = GE_FIDS_ON_REQUEST},
    {VECTOR("GPKG"), .own_io = true, .geometry_name = "geom", .keeps_metadata = true,
     .many_layers = true, .most_fields = 1998},
    {VECTOR("SQLite"), .own_io = true, .layer_options = "LAUNDER=NO", .geometry_name = "geometry",
     .many_layers = true, .most_fields = 1998},
    {VECTOR("CSV"), .extension = "csv", .layer_options = "GEOMETRY=AS_WKT STRING_QUOTING=IF_NEEDED",
     .geometry_name = "WKT", .text = GE_TEXT_PLAIN, .fids = GE_FIDS_AS_FIELD},
    {VECTOR("GeoJSON"), .layer_options = "SIGNIFICANT_FIGURES=17", .text = GE_TEXT_JSON},
    {VECTOR("GeoJSONSeq"), .layer_options = "COORDINATE_PRECISION=15", .text = GE_TEXT_JSON},
    /* Its index would reorder the rows and drop those without geometry. */
    {VECTOR("FlatGeobuf"), .extension = "fgb", .layer_options = "SPATIAL_INDEX=NO",
     .fids = GE_FIDS_AS_FIELD, .no_arrays = true},
    {ARRAY("Zarr")},
    {ARRAY("netCDF"), .own_io = true},
};

static bool can(GDALDriverH driver, const char *capability)
{
    return GDALGetMetadataItem(driver, capability, NULL) != NULL;
}

/* Whether a word is in one of the driver's lists, such as its extensions. */
static bool lists(GDALDriverH driver, const char *list, const char *word)
{
    const char *text = GDALGetMetadataItem(driver, list, NULL);
    char **words = CSLTokenizeString(text ? text : "");
    const bool found = CSLFindString(words, word) >= 0;
    CSLDestroy(words);
    return found;
}

static bool writes(GDALDriverH driver)
{
    return driver && (can(driver, GDAL_DCAP_CREATE) || can(driver, GDAL_DCAP_CREATECOPY));
}

static GDALDriverH driver_for(const char *path)
{
    char *trimmed = CPLStrdup(path);
    for (size_t n = strlen(trimmed); n > 0 && trimmed[n - 1] == '/'; n--)
        trimmed[n - 1] = '\0';
    char extension[32];
    snprintf(extension, sizeof extension, "%s", CPLGetExtension(trimmed));
    CPLFree(trimmed);
    const int preferred = (int)GE_COUNT(known);
    for (int i = 0; i < preferred + GDALGetDriverCount(); i++) {
        GDALDriverH driver =
            i < preferred ? GDALGetDriverByName(known[i].name) : GDALGetDriver(i - preferred);
        if (driver &&
            (lists(driver, GDAL_DMD_EXTENSIONS, extension) ||
             lists(driver, GDAL_DMD_EXTENSION, extension)) &&
            writes(driver))
            return driver;
    }
    return NULL;
}

/* Comes before the search by extension, in which some other driver may claim .nc. */
static bool check_installed(const char *name, const char *path, ge_error *err)
{
    static const struct {
        const char *driver, *extension, *package;
    } apart[] = {{"netCDF", "nc", "libgdal-netcdf"},
                 {"Parquet", "parquet", "libgdal-arrow-parquet"},
                 {"Arrow", "arrow", "libgdal-arrow-parquet"}};
    for (size_t i = 0; i < GE_COUNT(apart); i++) {
        if (name ? !EQUAL(name, apart[i].driver)
                 : !EQUAL(CPLGetExtension(path), apart[i].extension))
            continue;
        GDALDriverH driver = GDALGetDriverByName(apart[i].driver);
        if (!driver || can(driver, "MISSING_PLUGIN_FILENAME"))
            return GE_FAIL(err,
                           "this GDAL lacks the %s driver; on conda-forge it is the package %s",
                           apart[i].driver, apart[i].package);
    }
    return true;
}

bool ge_format_find(const char *name, const char *path, bool decoded, ge_format *format,
                    ge_error *err)
{
    GE_TRY(check_installed(name, path, err));
    GDALDriverH driver = name ? GDALGetDriverByName(name) : driver_for(path);
    const char *usual =
        decoded ? ".gpkg, .parquet, .fgb or .geojson" : ".parquet, .gpkg, .csv, .tif or .zarr";
    if (!writes(driver))
        return name ? GE_FAIL(err, "this GDAL cannot write the format %s", name)
                    : GE_FAIL(err,
                              "this GDAL writes no format with the extension of %s; use %s, or "
                              "give --of",
                              path, usual);
    name = GDALGetDriverShortName(driver);
    for (size_t i = 0; i < GE_COUNT(known); i++)
        if (EQUAL(known[i].name, name)) {
            *format = known[i];
            format->driver = driver;
            return !format->extension || EQUAL(CPLGetExtension(path), format->extension) ||
                   GE_FAIL(err, "the name of %s output must end in .%s", name, format->extension);
        }
    return GE_FAIL(err,
                   "%s cannot be relied on to hold %s whole; write %s. To have it all the same, "
                   "run %s",
                   name, decoded ? "the shapes and their fields" : "an encoding", usual,
                   decoded ? "ogr2ogr on a GEOENC: connection string with decode=yes"
                           : "ogr2ogr or gdal_translate on a GEOENC: connection string");
}

static bool is_positive(char **options, const char *key)
{
    return CPLAtof(CSLFetchNameValueDef(options, key, "0")) > 0;
}

/* The name of a creation option that changes values of this many bits, or NULL. */
static const char *lossy_option(char **options, int bits)
{
    const char *codec = CSLFetchNameValueDef(options, "COMPRESS", "");
    /* COG asks for lossless WebP by its quality. */
    const bool exact_webp = CPLFetchBool((CSLConstList)options, "WEBP_LOSSLESS", false) ||
                            CPLAtof(CSLFetchNameValueDef(options, "QUALITY", "0")) == 100;
    if (EQUAL(codec, "JPEG") || (EQUAL(codec, "WEBP") && !exact_webp) ||
        (EQUAL(codec, "JXL") && !CPLFetchBool((CSLConstList)options, "JXL_LOSSLESS", false)))
        return "COMPRESS";
    if (STARTS_WITH_CI(codec, "LERC") && is_positive(options, "MAX_Z_ERROR"))
        return "MAX_Z_ERROR";
    if (is_positive(options, "NBITS") && CPLAtof(CSLFetchNameValue(options, "NBITS")) < bits)
        return "NBITS";
    /* It may be a list, with a count for each band. */
    return strpbrk(CSLFetchNameValueDef(options, "DISCARD_LSB", ""), "123456789") ? "DISCARD_LSB"
                                                                                  : NULL;
}

void ge_format_warn_of_loss(const ge_format *format, GDALDatasetH dataset, char **options)
{
    if (format->view != GE_VIEW_RASTER)
        return;
    const GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(dataset, 1));
    const char *key = lossy_option(options, GDALGetDataTypeSizeBits(type));
    if (key)
        ge_warn("with the creation option %s=%s the file may not give back the values exactly", key,
                CSLFetchNameValue(options, key));
}

static bool check_layer(const ge_format *format, OGRLayerH layer, ge_error *err)
{
    OGRFeatureDefnH defn = OGR_L_GetLayerDefn(layer);
    const int count = OGR_FD_GetFieldCount(defn);
    if (format->most_fields > 0 && count > format->most_fields)
        return GE_FAIL(err,
                       "%s holds at most %d fields, and this would have %d; leave out --columns, "
                       "or write .parquet",
                       format->name, format->most_fields, count);
    for (int i = 0; format->no_arrays && i < count; i++) {
        OGRFieldDefnH field = OGR_FD_GetFieldDefn(defn, i);
        const OGRFieldType type = OGR_Fld_GetType(field);
        if (type == OFTRealList || type == OFTIntegerList || type == OFTInteger64List ||
            type == OFTStringList)
            return GE_FAIL(err, "%s has no array fields, and %s is one; %swrite .parquet",
                           format->name, OGR_Fld_GetNameRef(field),
                           i == count - 1 ? "give --columns, or " : "");
    }
    return true;
}

bool ge_format_check(const ge_format *format, GDALDatasetH dataset, ge_error *err)
{
    const int layers = GDALDatasetGetLayerCount(dataset);
    if (layers > 1 && !format->many_layers)
        return GE_FAIL(
            err,
            "%s holds one layer, and the source has %d; choose one with --layer, or write .gpkg",
            format->name, layers);
    for (int i = 0; i < layers; i++)
        GE_TRY(check_layer(format, GDALDatasetGetLayer(dataset, i), err));
    if (format->view != GE_VIEW_RASTER)
        return true;
    if (GDALGetRasterCount(dataset) == 0)
        return GE_FAIL(
            err,
            "this layout holds one layer, and the source has several; choose one with --layer, "
            "or give --layout grid for a band each");
    if (format->most_bands > 0 && GDALGetRasterCount(dataset) > format->most_bands)
        return GE_FAIL(err, "%s holds %d band of values, and this has %d; write .tif", format->name,
                       format->most_bands, GDALGetRasterCount(dataset));
    const char *type = GDALGetDataTypeName(GDALGetRasterDataType(GDALGetRasterBand(dataset, 1)));
    return !can(format->driver, GDAL_DMD_CREATIONDATATYPES) ||
           lists(format->driver, GDAL_DMD_CREATIONDATATYPES, type) ||
           GE_FAIL(err, "%s cannot hold %s values; write .tif, or give --type uint8", format->name,
                   type);
}
