#include "algs/decoding/rebuild.h"

#include "algs/crs/crs.h"
#include "algs/crs/projector.h"
#include "algs/decoding/decoding.h"
#include "algs/report.h"
#include "decode/decode.h"
#include "kernel/cut.h"

#include <stdlib.h>

enum { NANOSECONDS_A_VALUE = 1000 };

typedef struct ge_builder {
    ge_decoder *decoder;
    double *values;
    ge_draft draft, cut;
    ge_arena arena;
    OGRSpatialReferenceH crs; /* a CRS object cannot be shared between threads */
} ge_builder;

typedef struct {
    ge_rebuilder *rebuilder;
    const ge_samples *samples;
    size_t length;
} run;

static bool is_sound(const ge_recipe *r, ge_place place)
{
    return fabs(place.corner.x) <= GE_MAX_COORDINATE && fabs(place.corner.y) <= GE_MAX_COORDINATE &&
           (!r->fitted ||
            (place.resolution >= 1 / GE_MAX_COORDINATE && place.resolution <= GE_MAX_COORDINATE));
}

/* A cut polygon is held as its fill and its edges; in a result, the fill's border is the ring. */
static bool copy_as_rings(ge_draft *from, ge_draft *to, ge_error *err)
{
    const ge_shape shape = ge_draft_shape(from);
    ge_draft_clear(to);
    for (const ge_path *path = shape.paths; path < shape.paths + shape.n_paths; path++) {
        if (path->kind == GE_EDGE)
            continue;
        to->polygons = path->polygon;
        for (uint32_t i = 0; i < path->count; i++)
            GE_TRY(ge_draft_add_xy(to, path->xy[i], err));
        GE_TRY(ge_draft_end_path(to, ge_path_encloses(path) ? GE_RING : path->kind, err));
    }
    return true;
}

/* Makes an image the builder's draft: valid, and split where it reaches past the antimeridian. */
static bool settle(ge_builder *b, ge_draft *image, ge_error *err)
{
    const double degree = ge_crs_degree(b->crs);
    const ge_cutter world = {
        {-180 * degree, -90 * degree, 180 * degree, 90 * degree}, 360 * degree, false};
    GE_TRY(image == &b->draft || copy_as_rings(image, &b->draft, err));
    if (degree > 0)
        GE_TRY(ge_cut(&b->draft, &world, &b->cut, err) && copy_as_rings(&b->cut, &b->draft, err));
    return ge_decoder_repair(b->decoder, &b->draft, err);
}

/* Takes the shape from its own projection back to the source's CRS. */
static bool reproject(ge_builder *b, const char *crs, const ge_grid *grid, ge_error *err)
{
    /* Other ways to name a CRS would let a row's text open files. */
    if (!crs || strncmp(crs, "+proj=aeqd ", strlen("+proj=aeqd ")) != 0)
        return GE_FAIL(err, "its grid_crs is not an azimuthal equidistant PROJ string");
    OGRSpatialReferenceH own = ge_crs_parse(crs, err);
    GE_TRY(own || GE_BLAME(err, "grid_crs"));
    ge_projection projection;
    ge_projector projector = {0};
    ge_shape shape = ge_draft_shape(&b->draft);
    ge_draft *image = NULL;
    bool ok = ge_projection_init(&projection, own, b->crs, err);
    const ge_precision precision = {0, (double)GE_MAX(grid->x.cells, grid->y.cells)};
    ge_projection_tune(&projection, precision, true);
    ge_trap trap;
    ge_trap_begin(&trap);
    ok = ok && ge_project(&projector, &projection, &b->draft, &image, &shape, err) &&
         settle(b, image, err);
    ge_trap_drop(&trap);
    ge_projector_free(&projector);
    ge_projection_free(&projection);
    ge_crs_release(own);
    return ok;
}

/* Whatever is above 1 reads as covered and whatever is below 0 as far away, so values on another
 * scale would fit some shape perfectly. A model may overshoot, which `tolerance` announces. */
static bool check_range(const ge_coding *coding, const double *values, size_t length,
                        double tolerance, ge_error *err)
{
    if (coding->encoding != GE_MPP)
        return true;
    const double top = coding->type == GE_UINT8 ? 255 : 1;
    const double slack = top * (tolerance > 0 ? 0.5 + 6 * tolerance : 0.25);
    for (size_t i = 0; i < length; i++)
        if (values[i] < -slack || values[i] > top + slack)
            return GE_FAIL(err,
                           "the value at position %zu is %g, which no shape gives: MPP lies "
                           "between 0 and %g. %s; for noise, give a larger tolerance",
                           i, values[i], top,
                           values[i] < 0 ? "The values may be negated, standardised or logits"
                           : top > 1 ? "The values may be distances, which need their encoding"
                                     : "Divide levels by 255, or give distances their encoding");
    return true;
}

static bool rebuild_one(const run *w, ge_builder *b, size_t i, ge_error *err)
{
    const ge_job *job = w->rebuilder->job;
    const ge_recipe *r = &job->recipe;
    ge_rebuilt *out = &w->rebuilder->results.at[i];
    ge_place place = ge_place_at_origin();
    GE_TRY(w->samples->load(w->samples->data, i, b->values, &place, err));
    const double tolerance = ge_item(&job->options, GE_OPT_TOLERANCE, 0, -1);
    GE_TRY(check_range(&r->coding, b->values, w->length, tolerance, err));
    ge_grid grid = ge_recipe_sample_grid(r);
    ge_coding coding = r->coding;
    const bool lost = r->frame != GE_FRAME_FIXED && !is_sound(r, place);
    if (r->frame != GE_FRAME_FIXED && !lost) {
        grid.x.origin = place.corner.x;
        grid.y.origin = place.corner.y;
    }
    if (r->fitted && !lost) {
        grid.x.step = grid.y.step = place.resolution;
        coding.scale *= place.resolution;
    }
    GE_TRY(ge_decode(b->decoder, job->isa, &coding, &grid, b->values,
                     ge_choice(&job->options, GE_OPT_GEOMETRY_TYPE, GE_AS_AUTO), tolerance,
                     &b->draft, &out->residual, err));
    const bool empty = b->draft.paths.n == 0;
    if (lost && !empty)
        return GE_FAIL(err, "its grid_xmin, grid_ymin or grid_resolution is null or out of range");
    if (r->own_crs && !empty)
        GE_TRY(reproject(b, place.crs, &grid, err));
    const ge_shape shape = ge_draft_shape(&b->draft);
    return ge_wkb_write(&shape, b->draft.type, NULL, &b->arena, &out->wkb, err);
}

static bool rebuild_some(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    const run *w = data;
    ge_builder *b = &w->rebuilder->builders[worker];
    GE_TRY(b->decoder || (b->decoder = ge_decoder_new(err)));
    GE_TRY(b->values || (b->values = ge_alloc(w->length, sizeof *b->values, err)));
    for (size_t i = first; i < end; i++)
        if (!rebuild_one(w, b, i, err)) {
            w->samples->blame(w->samples->data, i, err);
            return false;
        }
    return true;
}

bool ge_rebuild(ge_rebuilder *rebuilder, const ge_samples *samples, ge_error *err)
{
    const ge_job *job = rebuilder->job;
    if (!rebuilder->builders) {
        rebuilder->crew = ge_job_crew(job);
        GE_TRY(rebuilder->builders = ge_alloc((size_t)job->threads, sizeof(ge_builder), err));
    }
    for (ge_builder *b = rebuilder->builders; b < rebuilder->builders + job->threads; b++) {
        ge_arena_free(&b->arena);
        if (job->recipe.own_crs && !b->crs)
            b->crs = ge_crs_copy(job->decoding->crs);
    }
    GE_TRY(GE_RESERVE(rebuilder->results, samples->count, err));
    rebuilder->results.n = samples->count;
    const ge_grid grid = ge_recipe_sample_grid(&job->recipe);
    run w = {rebuilder, samples, (size_t)ge_grid_length(&grid)};
    return ge_crew_run(&rebuilder->crew, samples->count,
                       (double)samples->count * (double)w.length * NANOSECONDS_A_VALUE,
                       rebuild_some, &w, err);
}

void ge_rebuilder_free(ge_rebuilder *rebuilder)
{
    for (int i = 0; rebuilder->builders && i < rebuilder->crew.threads; i++) {
        ge_builder *b = &rebuilder->builders[i];
        ge_decoder_free(b->decoder);
        free(b->values);
        ge_draft_free(&b->draft);
        ge_draft_free(&b->cut);
        ge_arena_free(&b->arena);
        ge_crs_release(b->crs);
    }
    free(rebuilder->builders);
    free(rebuilder->results.at);
    ge_crew_free(&rebuilder->crew);
}
