/* A source together with its resolved recipe: what every view is made from. */
#ifndef GE_JOB_H
#define GE_JOB_H

#include "algs/crs/projection.h"
#include "algs/job/recipe.h"
#include "algs/source/source.h"

enum { GE_MAX_NESTED_JOBS = 8 };

typedef struct {
    ge_projection projection;
    struct ge_scene *rows; /* the vector view's samples, if they cannot be streamed */
    bool promoted;         /* its lines or polygons become multi-geometries, as some may be cut */
    bool reported;         /* its warnings have been given */
} ge_job_layer;

/* What surveys found over all the parts of a source, in the order in which they are asked for. A
 * survey that is not in it yet adds this part's result, and stops the opening. */
typedef struct {
    ge_box boxes[3];
    size_t count, used;
} ge_findings;

typedef struct {
    ge_view view;
    ge_batch *shapes; /* if set, they are the source, and the job takes them */
    bool (*proceed)(void *data);
    void *proceed_data;
    ge_findings *findings; /* NULL if the source is whole */
} ge_opening;

typedef struct ge_job {
    int references;
    ge_options options;
    ge_opening opening;
    ge_source source;
    ge_job_layer *layers;
    ge_recipe recipe;
    char *stored; /* the GEOENC item; NULL with decode=yes, which gives no encoding */
    struct ge_decoding *decoding; /* with decode=yes, instead of `layers` */
    int threads;
    const ge_isa *isa;
    uint64_t computed; /* values so far, for the debug message on release */
} ge_job;

/* Takes the options. It reads the source only for defaults that depend on it, and encodes nothing.
 */
ge_job *ge_job_open(ge_options *options, const ge_opening *opening, ge_error *err);

/* A stream may outlive its dataset, so a job is counted. */
ge_job *ge_job_retain(ge_job *job);
void ge_job_release(ge_job *job);

/* Workers for one reader of the job; free them with ge_crew_free. */
ge_crew ge_job_crew(const ge_job *job);

/* Whether each feature is one sample, in source order. */
static inline bool ge_job_streams(const ge_job *job)
{
    return job->decoding || (!job->recipe.by && job->recipe.frame != GE_FRAME_TILE);
}

#endif
