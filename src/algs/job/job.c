#include "algs/job/job.h"

#include "algs/decoding/decoding.h"
#include "algs/job/resolve.h"
#include "algs/job/stored.h"
#include "algs/options/rules.h"
#include "algs/report.h"
#include "algs/scene/scene.h"

#include <cpl_conv.h>
#include <cpl_multiproc.h>
#include <sched.h>

static int usable_cpus(void)
{
#ifdef __linux__
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        return CPU_COUNT(&set);
#endif
    return CPLGetNumCPUs();
}

static bool choose_workers(ge_job *job, ge_error *err)
{
    double threads = ge_item(&job->options, GE_OPT_THREADS, 0, 0);
    const char *configured = CPLGetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS");
    if (threads == 0 && EQUAL(configured, "ALL_CPUS"))
        threads = usable_cpus();
    else if (threads == 0 && !ge_number_parse(configured, &threads))
        return GE_FAIL(err, "GDAL_NUM_THREADS is '%.50s'; it must be a number or ALL_CPUS",
                       configured);
    job->threads = (int)GE_MAX(1, GE_MIN(threads, GE_MAX_THREADS));
    job->isa = ge_isa_find(CPLGetConfigOption("GEOENC_ISA", NULL), err);
    return job->isa || GE_BLAME(err, "GEOENC_ISA");
}

static bool apply_recipe(ge_options *options, ge_error *err)
{
    if (!ge_has(options, GE_OPT_RECIPE))
        return true;
    char *json = ge_stored_find(ge_text(options, GE_OPT_RECIPE), err);
    const bool ok = json && ge_options_inherit(options, json, err);
    CPLFree(json);
    return ok || GE_BLAME(err, "option recipe");
}

/* This follows the recipe, which keeps its classes only under its own name for `by`. */
static bool imply_by(ge_options *options, const ge_batch *shapes, ge_error *err)
{
    return !shapes || !shapes->labels || ge_has(options, GE_OPT_BY) ||
           ge_options_set(options, "by", "class", NULL, err);
}

static bool prepare(ge_job *job, ge_error *err)
{
    ge_options *options = &job->options;
    GE_TRY(choose_workers(job, err) && apply_recipe(options, err));
    if (ge_decodes(options))
        return ge_decoding_open(job, err);
    GE_TRY(imply_by(options, job->opening.shapes, err) && ge_options_reconcile(options, err));
    if (job->opening.view == GE_VIEW_RASTER)
        GE_TRY(ge_options_check_default_layout(options, err));
    ge_batch *shapes = job->opening.shapes;
    job->opening.shapes = NULL;
    GE_TRY(shapes ? ge_source_of_batch(&job->source, shapes, options, err)
                  : ge_source_open(&job->source, options, err));
    job->layers = ge_alloc((size_t)job->source.layer_count, sizeof *job->layers, err);
    GE_TRY(job->layers && ge_resolve(job, err));
    job->stored = ge_stored_format(&job->recipe, options, job->opening.view);
    return true;
}

ge_job *ge_job_open(ge_options *options, const ge_opening *opening, ge_error *err)
{
    static _Thread_local int depth;
    ge_job *job = ge_alloc(1, sizeof *job, err);
    if (!job) {
        ge_options_free(options);
        ge_batch_free(opening->shapes);
        return NULL;
    }
    job->references = 1;
    job->options = *options;
    job->opening = *opening;
    *options = (ge_options){0};
    const bool ok = ++depth <= GE_MAX_NESTED_JOBS
                        ? prepare(job, err)
                        : GE_FAIL(err, "descriptors refer to descriptors more than %d deep",
                                  GE_MAX_NESTED_JOBS);
    depth--;
    if (ok)
        return job;
    ge_job_release(job);
    return NULL;
}

ge_job *ge_job_retain(ge_job *job)
{
    __atomic_add_fetch(&job->references, 1, __ATOMIC_RELAXED);
    return job;
}

void ge_job_release(ge_job *job)
{
    if (!job || __atomic_sub_fetch(&job->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (job->computed > 0)
        CPLDebug("GeoEnc", "computed %.0f values", (double)job->computed);
    for (int l = 0; job->layers && l < job->source.layer_count; l++) {
        ge_scene_free(job->layers[l].rows);
        ge_projection_free(&job->layers[l].projection);
    }
    free(job->layers);
    ge_decoding_close(job);
    ge_batch_free(job->opening.shapes);
    ge_source_close(&job->source);
    ge_recipe_free(&job->recipe);
    ge_options_free(&job->options);
    CPLFree(job->stored);
    free(job);
}

ge_crew ge_job_crew(const ge_job *job)
{
    return (ge_crew){.threads = job->threads,
                     .isa = job->isa,
                     .proceed = job->opening.proceed,
                     .proceed_data = job->opening.proceed_data};
}
