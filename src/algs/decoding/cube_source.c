/* Finds the cubes of a dataset. */
#include "algs/decoding/cube.h"
#include "algs/options/connection.h"
#include "algs/options/descriptor.h"
#include "algs/report.h"

#include <cpl_conv.h>
#include <cpl_string.h>

bool ge_cubes_open(ge_source *source, const ge_options *options, GDALDatasetH *dataset,
                   ge_error *err)
{
    const char *name = options->source;
    GDALDriverH driver = ge_is_connection(name) || ge_is_descriptor(name)
                             ? NULL
                             : GDALIdentifyDriverEx(name, 0, NULL, NULL);
    const bool arrays = driver && GDALGetMetadataItem(driver, GDAL_DCAP_MULTIDIM_RASTER, NULL);
    *dataset = NULL;
    if (!driver || (!arrays && GDALGetMetadataItem(driver, GDAL_DCAP_VECTOR, NULL)))
        return true;
    GE_TRY(ge_source_without_layers(source, NULL, NULL, err));
    if (ge_has(options, GE_OPT_WHERE))
        return GE_FAIL(err, "option where needs a vector source; filter the decoded layer instead");
    char **open_options = options->values[GE_OPT_SOURCE_OPTION].texts;
    if (arrays)
        *dataset = ge_open_dataset(name, GDAL_OF_MULTIDIM_RASTER, open_options, err);
    if (!*dataset)
        *dataset = ge_open_dataset(name, GDAL_OF_RASTER, open_options, err);
    GE_TRY(*dataset);
    source->name = CPLStrdup(name);
    source->files = GDALGetFileList(*dataset);
    const ge_handle handle = {.dataset = *dataset};
    if (GE_PUSH(source->idle, handle, err))
        return true;
    GDALClose(*dataset);
    return false;
}

static bool holds_array(GDALGroupH group, const char *name)
{
    char **names = group ? GDALGroupGetMDArrayNames(group, NULL) : NULL;
    const bool found = CSLFindStringCaseSensitive(names, name) >= 0;
    CSLDestroy(names);
    return found;
}

/* Tools such as xarray carry an array's attributes along, and drop those of its group. */
static char *item_of_array(GDALGroupH group, const char *name)
{
    GDALMDArrayH array = holds_array(group, name) ? GDALGroupOpenMDArray(group, name, NULL) : NULL;
    GDALAttributeH item = array ? GDALMDArrayGetAttribute(array, GE_METADATA_ITEM) : NULL;
    const char *text = item ? GDALAttributeReadAsString(item) : NULL;
    char *copy = text ? CPLStrdup(text) : NULL;
    GDALAttributeRelease(item);
    GDALMDArrayRelease(array);
    return copy;
}

char *ge_cubes_item(GDALDatasetH dataset)
{
    GDALGroupH root = GDALDatasetGetRootGroup(dataset);
    const char *own = root ? NULL : GDALGetMetadataItem(dataset, GE_METADATA_ITEM, NULL);
    char *item = own ? CPLStrdup(own) : NULL;
    for (int encoding = 0; !item && ge_option_word(GE_OPT_ENCODING, encoding).text[0]; encoding++)
        item = item_of_array(root, ge_option_word(GE_OPT_ENCODING, encoding).text);
    GDALGroupRelease(root);
    return item;
}

/* Free the list with CSLDestroy. */
static char **groups_holding(GDALGroupH root, const char *array)
{
    char **all = GDALGroupGetGroupNames(root, NULL), **names = NULL;
    for (char **name = all; name && *name; name++) {
        GDALGroupH group = GDALGroupOpenGroup(root, *name, NULL);
        if (holds_array(group, array))
            names = CSLAddString(names, *name);
        GDALGroupRelease(group);
    }
    CSLDestroy(all);
    return names;
}

static bool add_layers(ge_source *source, char **names, char **chosen, bool nested, ge_error *err)
{
    ge_error all = {""};
    for (char **name = names; *name; name++)
        ge_list_append(&all, *name);
    GE_TRY(source->layers = ge_alloc((size_t)CSLCount(chosen), sizeof *source->layers, err));
    for (int l = 0; chosen[l]; l++) {
        if (CSLFindStringCaseSensitive(names, chosen[l]) < 0)
            return GE_FAIL(err, "option layer: the source has no layer '%.200s'; it has: %s",
                           chosen[l], all.message);
        if (CSLFindStringCaseSensitive(chosen, chosen[l]) < l)
            return GE_FAIL(err, "option layer: %s is listed twice", chosen[l]);
        source->layers[source->layer_count++] = (ge_layer){.name = CPLStrdup(chosen[l]),
                                                           .index = nested ? l : -1,
                                                           .text_fields = {-1, -1},
                                                           .random_read = true,
                                                           .fast_count = true};
    }
    return true;
}

bool ge_cubes_list(ge_job *job, GDALDatasetH dataset, ge_error *err)
{
    const ge_word array = ge_recipe_name(&job->recipe);
    GDALGroupH root = GDALDatasetGetRootGroup(dataset);
    const bool nested = root && !holds_array(root, array.text);
    const char *file = CPLGetBasename(CPLCleanTrailingSlash(job->source.name));
    char **names = nested ? groups_holding(root, array.text) : CSLAddString(NULL, file);
    GDALGroupRelease(root);
    char **chosen = job->options.values[GE_OPT_LAYER].texts;
    const bool ok =
        names ? add_layers(&job->source, names, chosen ? chosen : names, nested, err)
              : GE_FAIL(err, "%s has no array %s to decode; it is named after the option encoding",
                        job->source.name, array.text);
    CSLDestroy(names);
    return ok;
}
