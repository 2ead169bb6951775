#include "algs/write/write.h"

#include "algs/options/connection.h"
#include "algs/options/descriptor.h"
#include "algs/options/rules.h"
#include "algs/report.h"
#include "algs/write/outputs.h"
#include "algs/write/row_copy.h"
#include "algs/write/staging.h"
#include "algs/write/watch.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal_utils.h>

typedef struct {
    const ge_writing *asked;
    ge_format format;
    ge_job *job;
    GDALDatasetH view;
    pthread_t thread;
    double done;
    bool cancelled;
} copying;

static int CPL_STDCALL report_progress(double done, const char *message, void *data)
{
    copying *c = data;
    c->done = done;
    if (c->asked->progress && !c->asked->progress(done, message, c->asked->progress_data))
        __atomic_store_n(&c->cancelled, true, __ATOMIC_RELAXED);
    return !c->cancelled;
}

/* Lets a long step be cancelled too. The callback belongs to the thread that started the copy. */
static bool proceed(void *data)
{
    copying *c = data;
    return pthread_equal(c->thread, pthread_self())
               ? report_progress(c->done, "", c)
               : !__atomic_load_n(&c->cancelled, __ATOMIC_RELAXED);
}

/* Adds the defaults that the user's options leave open. */
static char **with_defaults(char **options, const char *defaults)
{
    char **list = CSLTokenizeString2(defaults ? defaults : "", " ", 0);
    return CSLMerge(list, options);
}

static char **add_each(char **arguments, const char *flag, char **values)
{
    for (char **value = values; value && *value; value++)
        arguments = CSLAddString(CSLAddString(arguments, flag), *value);
    return arguments;
}

static GDALDatasetH copy_raster(copying *c, const char *path)
{
    char **options = with_defaults(c->asked->creation_options, c->format.dataset_options);
    /* Tiles serve random windows, but would pad a small raster many times over. */
    if (EQUAL(c->format.name, "GTiff") && !CSLFetchNameValue(options, "TILED") &&
        GE_MIN(GDALGetRasterXSize(c->view), GDALGetRasterYSize(c->view)) >= 1024)
        options = CSLSetNameValue(options, "TILED", "YES");
    GDALDatasetH out =
        GDALCreateCopy(c->format.driver, path, c->view, TRUE, options, report_progress, c);
    CSLDestroy(options);
    return out;
}

static bool names_a_field(GDALDatasetH view, const char *name)
{
    for (int i = 0; i < GDALDatasetGetLayerCount(view); i++)
        if (OGR_FD_GetFieldIndex(OGR_L_GetLayerDefn(GDALDatasetGetLayer(view, i)), name) >= 0)
            return true;
    return false;
}

/* A column that a format adds would swallow a field of the same name. Free it with CPLFree. */
static char *unused_name(GDALDatasetH view, const char *usual)
{
    char *name = CPLStrdup(usual);
    for (int n = 1; names_a_field(view, name); n++) {
        CPLFree(name);
        name = CPLStrdup(CPLSPrintf("%s_%d", usual, n));
    }
    return name;
}

static char **set_if_open(char **options, const char *key, const char *value)
{
    return CSLFetchNameValue(options, key) ? options : CSLSetNameValue(options, key, value);
}

/* Whether the FIDs tell more than the order of the rows does. */
static bool fids_matter(const ge_job *job)
{
    return ge_job_streams(job) && (job->source.where || job->source.layers[0].own_fids);
}

/* A database sorts its rows by FID. The ids of GeoJSON and OpenStreetMap come in any order, and
 * keeping the order matters more: people match rows to their source by position. */
static bool ids_may_fall(const ge_job *job)
{
    const ge_layer *first = job->source.layers;
    return ge_job_streams(job) && first->own_fids && !first->fid_column[0];
}

/* What GDAL's Arrow streams call a layer's FIDs. */
static const char *fid_name(const copying *c, int layer)
{
    const char *own = OGR_L_GetFIDColumn(GDALDatasetGetLayer(c->view, layer));
    return own[0] ? own : "OGC_FID";
}

static bool keeps_fids(const copying *c)
{
    /* GDAL would take a field of that name for the FIDs, and such a field is a copy of them. */
    for (int l = 0; l < GDALDatasetGetLayerCount(c->view); l++)
        if (names_a_field(c->view, fid_name(c, l)))
            return false;
    if (c->format.fids != GE_FIDS_BUILT_IN)
        return fids_matter(c->job);
    return !ids_may_fall(c->job);
}

static GDALDatasetH copy_by_rows(copying *c, const char *path, char **dataset_options,
                                 char **layer_options, const char *fid)
{
    const bool fid_field = c->format.fids == GE_FIDS_AS_FIELD && fids_matter(c->job);
    const ge_row_copy how = {&c->format, layer_options, fid_field ? fid : NULL, report_progress, c};
    GDALDatasetH out = GDALCreate(c->format.driver, path, 0, 0, 0, GDT_Unknown, dataset_options);
    if (!out || ge_copy_rows(&how, GDALDatasetGetLayer(c->view, 0), out))
        return out;
    GDALClose(out);
    return NULL;
}

static GDALDatasetH translate(copying *c, const char *path, char **dataset_options,
                              char **layer_options)
{
    /* Elsewhere only a layer has room for the item, and GDAL would put this copy in an .aux.xml. */
    if (!EQUAL(c->format.name, "GPKG"))
        GDALSetMetadata(c->view, NULL, NULL);
    char **arguments = CSLAddString(CSLAddString(NULL, "-f"), c->format.name);
    arguments = add_each(add_each(arguments, "-dsco", dataset_options), "-lco", layer_options);
    arguments = CSLAddString(arguments, keeps_fids(c) ? "-preserve_fid" : "-unsetFid");
    if (c->format.fids == GE_FIDS_BUILT_IN && ids_may_fall(c->job) &&
        !c->job->source.habits.interleaved)
        ge_warn("%s numbers the rows anew, so the features' ids are left out; .parquet keeps them",
                c->format.name);
    GDALVectorTranslateOptions *options = GDALVectorTranslateOptionsNew(arguments, NULL);
    CSLDestroy(arguments);
    if (!options)
        return NULL;
    if (c->asked->progress)
        GDALVectorTranslateOptionsSetProgress(options, report_progress, c);
    GDALDatasetH out = GDALVectorTranslate(path, NULL, 1, &c->view, options, NULL);
    GDALVectorTranslateOptionsFree(options);
    return out;
}

static GDALDatasetH copy_vector(copying *c, const char *path)
{
    const ge_format *format = &c->format;
    const bool by_rows = format->text || format->fids == GE_FIDS_AS_FIELD;
    char **dataset = with_defaults(c->asked->creation_options, format->dataset_options);
    char **layer = with_defaults(c->asked->layer_options, format->layer_options);
    const char *own = OGR_L_GetFIDColumn(GDALDatasetGetLayer(c->view, 0));
    const bool one_layer = GDALDatasetGetLayerCount(c->view) == 1;
    char *fid = unused_name(c->view, own[0] && one_layer ? own : "fid");
    if (!by_rows && format->fids == GE_FIDS_BUILT_IN)
        layer = set_if_open(layer, "FID", fid);
    else if (!by_rows)
        layer = set_if_open(layer, "FID", keeps_fids(c) ? fid_name(c, 0) : "");
    if (format->geometry_name) {
        char *geometry = unused_name(c->view, format->geometry_name);
        layer = set_if_open(layer, "GEOMETRY_NAME", geometry);
        CPLFree(geometry);
    }
    GDALDatasetH out =
        by_rows ? copy_by_rows(c, path, dataset, layer, fid) : translate(c, path, dataset, layer);
    CPLFree(fid);
    CSLDestroy(dataset);
    CSLDestroy(layer);
    return out;
}

static GDALDatasetH copy_array(copying *c, const char *path)
{
    /* GDAL would pass an array through a quarter of its cache's size in fresh memory. */
    const bool ours = !CPLGetConfigOption("GDAL_SWATH_SIZE", NULL);
    if (ours)
        CPLSetThreadLocalConfigOption("GDAL_SWATH_SIZE", "8388608");
    GDALDatasetH out = GDALCreateCopy(c->format.driver, path, c->view, TRUE,
                                      c->asked->creation_options, report_progress, c);
    if (ours)
        CPLSetThreadLocalConfigOption("GDAL_SWATH_SIZE", NULL);
    return out;
}

static bool write_sidecar(const char *path, const char *json)
{
    VSILFILE *file = VSIFOpenExL(CPLSPrintf("%s" GE_SIDECAR_SUFFIX, path), "wb", TRUE);
    const bool written =
        file && VSIFWriteL(json, strlen(json), 1, file) == 1 && VSIFWriteL("\n", 1, 1, file) == 1;
    const bool ok = file && VSIFCloseL(file) == 0 && written;
    if (!ok)
        CPLError(CE_Failure, CPLE_FileIO, "cannot write its " GE_SIDECAR_SUFFIX " file");
    return ok;
}

static bool copy(copying *c, const char *staged, ge_error *err)
{
    char *path = c->format.own_io ? CPLStrdup(staged) : ge_watched_path(staged);
    ge_trap trap;
    ge_trap_begin(&trap);
    GDALDatasetH out = c->format.view == GE_VIEW_RASTER   ? copy_raster(c, path)
                       : c->format.view == GE_VIEW_VECTOR ? copy_vector(c, path)
                                                          : copy_array(c, path);
    /* A full disk often shows only now, as the last buffers are written. */
    const bool ok =
        out && GDALClose(out) == CE_None &&
        (c->format.keeps_metadata || !c->job->stored || write_sidecar(path, c->job->stored));
    const bool whole = ge_trap_end(&trap, ok, err);
    CPLFree(path);
    if (whole && c->done < 1)
        report_progress(1, "", c);
    if (c->cancelled)
        return GE_FAIL(err, "cancelled");
    return whole || GE_BLAME(err, "%s is not written", c->asked->output);
}

/* Also those of the descriptors that it reads through. */
static char **add_inputs(char **list, const ge_options *options, int depth)
{
    const char *names[] = {options->source, options->descriptor, ge_text(options, GE_OPT_LIKE),
                           ge_text(options, GE_OPT_POINTS)};
    for (size_t i = 0; i < GE_COUNT(names); i++)
        if (names[i])
            list = CSLAddString(list, names[i]);
    ge_options inner = {0};
    ge_error ignored;
    if (depth < GE_MAX_NESTED_JOBS &&
        (ge_is_descriptor(options->source) || ge_is_connection(options->source)) &&
        ge_options_open(options->source, NULL, &inner, &ignored))
        list = add_inputs(list, &inner, depth + 1);
    ge_options_free(&inner);
    return list;
}

/* Takes the options. All that can be refused without reading the source is refused first. */
static bool prepare(copying *c, ge_options *options, ge_error *err)
{
    const ge_writing *w = c->asked;
    char **inputs = add_inputs(NULL, options, 0);
    const bool ok = ge_staging_check(w->output, w->overwrite, inputs, err);
    CSLDestroy(inputs);
    if (!ok) {
        ge_options_free(options);
        return false;
    }
    c->job = ge_job_open(
        options, &(ge_opening){.view = c->format.view, .proceed = proceed, .proceed_data = c}, err);
    GE_TRY(c->job && ge_staging_check(w->output, w->overwrite, c->job->source.files, err));
    c->view = w->open_view(c->job, err);
    GE_TRY(c->view && ge_format_check(&c->format, c->view, err));
    ge_format_warn_of_loss(&c->format, c->view, w->creation_options);
    return true;
}

static bool check_layer_options(const copying *c, ge_error *err)
{
    return c->format.view == GE_VIEW_VECTOR || CSLCount(c->asked->layer_options) == 0 ||
           GE_FAIL(err, "--lco is for vector output, and %s has no layers; use --co",
                   c->format.name);
}

bool ge_write(const ge_writing *w, ge_options *flags, ge_error *err)
{
    copying c = {.asked = w, .thread = pthread_self()};
    ge_options options = {0};
    /* A descriptor serves every view, so only the command's own flags can be out of place. */
    if (!ge_format_find(w->format, w->output, ge_decodes(flags), &c.format, err) ||
        !ge_options_only_for(flags, c.format.view, err) || !check_layer_options(&c, err)) {
        ge_options_free(flags);
        return false;
    }
    ge_staging staging = {0};
    const bool ok = ge_options_read_input(w->input, flags, &options, err) &&
                    prepare(&c, &options, err) && ge_staging_begin(&staging, w->output, err) &&
                    copy(&c, staging.path, err) &&
                    ge_staging_commit(&staging, w->overwrite, c.job->source.files, err);
    ge_staging_end(&staging);
    if (c.view)
        GDALClose(c.view);
    ge_job_release(c.job);
    return ok;
}
