/* Keeps the latest vectors of a scene's samples, for readers that come back to one. */
#ifndef GE_MEMO_H
#define GE_MEMO_H

#include "algs/scene/scene.h"

typedef struct ge_memo ge_memo;

/* It holds at least one vector, and takes memory only as it fills. */
ge_memo *ge_memo_new(const ge_scene *scene, size_t most_bytes, ge_error *err);
void ge_memo_free(ge_memo *memo);

/* Gives a sample's vector, and encodes it only if it is not kept. Any thread may call it. */
GE_CHECKED bool ge_memo_get(ge_memo *memo, ge_crew *crew, size_t sample, void *out, ge_error *err);

#endif
