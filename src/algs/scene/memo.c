#include "algs/scene/memo.h"

#include <pthread.h>
#include <string.h>

enum { SAMPLE_LOCKS = 64 };

/* The vectors form a ring: the n-th one kept lies in slot n % slots, until it is overwritten. */
struct ge_memo {
    const ge_scene *scene;
    size_t bytes, slots, kept;
    size_t *kept_as; /* for each sample: n + 1, or 0 */
    char *vectors;
    pthread_mutex_t ring, samples[SAMPLE_LOCKS];
};

ge_memo *ge_memo_new(const ge_scene *scene, size_t most_bytes, ge_error *err)
{
    ge_memo *memo = ge_alloc(1, sizeof *memo, err);
    if (!memo)
        return NULL;
    const ge_recipe *r = &scene->job->recipe;
    memo->scene = scene;
    memo->bytes = (size_t)ge_grid_length(&r->grid) * ge_type_size(r->coding.type);
    memo->slots = GE_MAX(GE_MIN(most_bytes / memo->bytes, scene->count), 1);
    pthread_mutex_init(&memo->ring, NULL);
    for (int i = 0; i < SAMPLE_LOCKS; i++)
        pthread_mutex_init(&memo->samples[i], NULL);
    if ((memo->kept_as = ge_alloc(scene->count, sizeof *memo->kept_as, err)) &&
        (memo->vectors = ge_alloc_large(memo->slots * memo->bytes, err)))
        return memo;
    ge_memo_free(memo);
    return NULL;
}

void ge_memo_free(ge_memo *memo)
{
    if (!memo)
        return;
    pthread_mutex_destroy(&memo->ring);
    for (int i = 0; i < SAMPLE_LOCKS; i++)
        pthread_mutex_destroy(&memo->samples[i]);
    free(memo->kept_as);
    free(memo->vectors);
    free(memo);
}

static bool recall(ge_memo *memo, size_t sample, void *out)
{
    pthread_mutex_lock(&memo->ring);
    const size_t number = memo->kept_as[sample];
    const bool found = number > 0 && memo->kept - number < memo->slots;
    if (found)
        memcpy(out, memo->vectors + (number - 1) % memo->slots * memo->bytes, memo->bytes);
    pthread_mutex_unlock(&memo->ring);
    return found;
}

static void keep(ge_memo *memo, size_t sample, const void *vector)
{
    pthread_mutex_lock(&memo->ring);
    memcpy(memo->vectors + memo->kept % memo->slots * memo->bytes, vector, memo->bytes);
    memo->kept_as[sample] = ++memo->kept;
    pthread_mutex_unlock(&memo->ring);
}

bool ge_memo_get(ge_memo *memo, ge_crew *crew, size_t sample, void *out, ge_error *err)
{
    /* A second thread that wants the same sample waits for the first. */
    pthread_mutex_t *lock = &memo->samples[sample % SAMPLE_LOCKS];
    pthread_mutex_lock(lock);
    bool ok = recall(memo, sample, out);
    if (!ok && (ok = ge_scene_encode_whole(memo->scene, crew, (ge_selection){sample, 1, NULL},
                                           false, out, err)))
        keep(memo, sample, out);
    pthread_mutex_unlock(lock);
    return ok;
}
