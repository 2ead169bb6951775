/* The jobs of the public C API. */
#include "algs/api/api.h"

#include <string.h>

struct geoenc_job {
    geoenc_settings settings;
    geoenc_shapes shapes;
    geoenc_info info;
    ge_findings findings;
    ge_job *job;     /* NULL after a survey that needs another round */
    ge_scene *scene; /* NULL with GEOENC_RECIPE */
    ge_crew crew;
    ge_placer placer; /* for geoenc_replace */
    const geoenc_side *sides;
    ge_arena side_memory;
};

const char *geoenc_version(void)
{
    return GEOENC_VERSION;
}

static bool resolve(geoenc_job *self, const char *source, ge_error *err)
{
    geoenc_survey *survey = self->settings.survey;
    ge_opening opening = {.view = GE_VIEW_ARRAY,
                          .proceed = self->settings.proceed,
                          .proceed_data = self->settings.data};
    if (survey) {
        _Static_assert(sizeof survey->boxes == sizeof self->findings.boxes, "they are copied");
        if (survey->count > GE_COUNT(survey->boxes))
            return GE_FAIL(err, "a survey must start as zeros");
        memcpy(self->findings.boxes, survey->boxes, sizeof survey->boxes);
        self->findings.count = survey->count;
        opening.findings = &self->findings;
    }
    ge_options options = {0};
    GE_TRY(ge_api_read_options(&self->settings, source, false, &options, err));
    if (!source && !(opening.shapes = ge_batch_of_shapes(&self->shapes, err))) {
        ge_options_free(&options);
        return false;
    }
    self->job = ge_job_open(&options, &opening, err);
    if (!survey || self->findings.count == survey->count)
        return self->job != NULL;
    memcpy(survey->boxes, self->findings.boxes, sizeof survey->boxes);
    survey->count = self->findings.count;
    return true;
}

static bool open_job(geoenc_job *self, const char *source, ge_error *err)
{
    GE_TRY(resolve(self, source, err));
    if (!self->job)
        return true;
    const geoenc_form form = self->settings.form;
    const ge_recipe *r = &self->job->recipe;
    const ge_grid grid = ge_recipe_sample_grid(r);
    self->info =
        (geoenc_info){.rows = (size_t)ge_grid_rows(&grid),
                      .columns = (size_t)ge_grid_columns(&grid),
                      .type = (geoenc_type)r->coding.type,
                      .sample_bytes = (size_t)ge_grid_length(&grid) * ge_type_size(r->coding.type),
                      .recipe = self->job->stored};
    if (form == GEOENC_RECIPE)
        return true;
    if (form == GEOENC_RASTER && (r->grid.points || (r->frame != GE_FRAME_FIXED && !r->by)))
        return GE_FAIL(err, "a raster needs one grid, so it cannot have %s",
                       r->grid.points ? "points" : "this frame without by");
    if (form == GEOENC_VECTORS)
        GE_TRY(ge_recipe_check_flat(r, err));
    self->crew = ge_job_crew(self->job);
    self->placer.job = self->job;
    const ge_scene_plan plan = {.layer_count = self->job->source.layer_count,
                                .merge_layers = form == GEOENC_RASTER};
    self->scene = ge_scene_load(self->job, plan, err);
    GE_TRY(self->scene);
    self->info.samples = self->scene->count;
    return (double)GE_MAX(self->info.samples, 1) * (double)ge_grid_length(&grid) < 0x1p59 ||
           GE_FAIL(err, "the samples are too large for any memory; use a coarser resolution");
}

static geoenc_job *open_any(const geoenc_shapes *shapes, const char *source,
                            const geoenc_settings *settings, geoenc_error *error)
{
    ge_error err;
    geoenc_job *self = ge_alloc(1, sizeof *self, &err);
    if (!ge_api_finish(self != NULL, &err, error))
        return NULL;
    self->settings = settings ? *settings : self->settings;
    self->shapes = shapes ? *shapes : self->shapes;
    ge_trap trap;
    ge_trap_begin(&trap);
    const bool ok = open_job(self, source, &err);
    ge_api_end_trap(&trap, &self->settings);
    if (ge_api_finish(ok, &err, error))
        return self;
    geoenc_close(self);
    return NULL;
}

geoenc_job *geoenc_open(const geoenc_shapes *shapes, const geoenc_settings *settings,
                        geoenc_error *error)
{
    return open_any(shapes, NULL, settings, error);
}

geoenc_job *geoenc_open_file(const char *source, const geoenc_settings *settings,
                             geoenc_error *error)
{
    return open_any(NULL, source ? source : "", settings, error);
}

void geoenc_close(geoenc_job *self)
{
    if (!self)
        return;
    ge_arena_free(&self->side_memory);
    ge_placer_free(&self->placer);
    ge_scene_free(self->scene);
    ge_crew_free(&self->crew);
    ge_job_release(self->job);
    free(self);
}

const geoenc_info *geoenc_describe(const geoenc_job *self)
{
    return &self->info;
}

bool geoenc_read(geoenc_job *self, size_t first, size_t count, void *out, geoenc_error *error)
{
    ge_error err;
    const size_t samples = self->info.samples;
    const bool north_up = self->settings.form != GEOENC_VECTORS;
    const bool ok = first <= samples && count <= samples - first
                        ? count == 0 || ge_scene_encode_whole(self->scene, &self->crew,
                                                              (ge_selection){first, count, NULL},
                                                              north_up, out, &err)
                        : GE_FAIL(&err, "%zu samples from %zu are asked for, and there are %zu",
                                  count, first, samples);
    return ge_api_finish(ok, &err, error);
}

const geoenc_side *geoenc_sides(geoenc_job *self, geoenc_error *error)
{
    ge_error err;
    if (!self->sides)
        self->sides = ge_sides_list(self->scene, &self->side_memory, &err);
    ge_api_finish(self->sides != NULL, &err, error);
    return self->sides;
}

static bool replace(geoenc_job *self, const geoenc_shapes *shapes, ge_error *err)
{
    if (!self->scene || self->scene->groups || !ge_job_streams(self->job) || shapes->labels)
        return GE_FAIL(err, "shapes can be replaced only where each of them is one sample");
    ge_batch batch;
    ge_batch_view(&batch, shapes);
    return ge_scene_refill(self->scene, &self->placer, 0, &batch, 0, batch.count, err);
}

bool geoenc_replace(geoenc_job *self, const geoenc_shapes *shapes, geoenc_error *error)
{
    ge_error err;
    self->sides = NULL;
    ge_arena_free(&self->side_memory);
    const bool ok = replace(self, shapes, &err);
    self->info.samples = ok ? self->scene->count : 0;
    return ge_api_finish(ok, &err, error);
}
