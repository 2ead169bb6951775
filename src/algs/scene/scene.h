/* Shapes in the grid's CRS, and the samples made of them. A scene holds whole layers for views that
 * read at random, or one batch at a time for views that stream. */
#ifndef GE_SCENE_H
#define GE_SCENE_H

#include "algs/scene/placer.h"

typedef struct {
    int64_t fid;
    int layer, class_index;
} ge_origin;

/* What a row of the vector view needs beside its values. */
typedef struct {
    OGRFeatureH feature; /* may be NULL */
    ge_bytes wkb;        /* if the geometry was reprojected */
    const char *own_crs;
} ge_record;

typedef struct ge_scene {
    ge_job *job;
    bool keeps_records;
    GE_VEC(ge_shape) shapes;
    GE_VEC(ge_origin) origins;
    GE_VEC(ge_record) records;
    ge_arena arena;

    size_t count; /* of samples */

    /* If set, a sample's shape is one of these unions. Group g has the shapes numbered
     * members[member_start[g]] up to members[member_start[g + 1]]. */
    ge_shape *groups;
    size_t group_count, *members, *member_start;

    /* With frame=tile. A token is a tile's number << 32 | a shape's number; those of kept tile t
     * start at tile_start[t]. `tile_ids` is NULL if every tile is kept. */
    size_t tile_count;
    int64_t *tile_ids, *tile_start;
    GE_VEC(uint64_t) tokens;
} ge_scene;

typedef struct {
    int first_layer, layer_count;
    bool merge_layers; /* without `by`, each layer is one sample */
    bool records;
} ge_scene_plan;

ge_scene *ge_scene_load(ge_job *job, ge_scene_plan plan, ge_error *err);
void ge_scene_free(ge_scene *scene);

/* For streaming: makes a scene (zeros, with `job` and `keeps_records` set) hold just these
 * features, a sample each. It takes their OGR features. */
GE_CHECKED bool ge_scene_refill(ge_scene *scene, ge_placer *placer, int layer, ge_batch *batch,
                                size_t first, size_t count, ge_error *err);
/* Releases what a scene holds, but not the scene itself. */
void ge_scene_clear(ge_scene *scene);

/* Finds which tiles each shape touches. */
GE_CHECKED bool ge_scene_find_tiles(ge_scene *scene, ge_crew *crew, ge_error *err);

static inline int64_t ge_scene_tile_id(const ge_scene *scene, size_t kept_tile)
{
    return scene->tile_ids ? scene->tile_ids[kept_tile] : (int64_t)kept_tile;
}

/* What sample i is made of: the number of a group or else of a shape, and the tile it lies on. */
typedef struct {
    size_t index;
    int64_t tile;
} ge_subject;

ge_subject ge_scene_subject(const ge_scene *scene, size_t i);
void ge_scene_sample(const ge_scene *scene, size_t i, ge_sample *out);

/* Which samples to encode: `count` from `first`, or those in `list`. */
typedef struct {
    size_t first, count;
    const size_t *list;
} ge_selection;

/* At most `most` of them, from the one at `start`. */
static inline ge_selection ge_selection_part(ge_selection all, size_t start, size_t most)
{
    const ge_selection part = {all.first + start, GE_MIN(all.count - start, most),
                               all.list ? all.list + start : NULL};
    return part;
}

GE_CHECKED bool ge_scene_encode(const ge_scene *scene, ge_crew *crew, ge_selection selection,
                                const ge_window *window, ge_buffer out, ge_error *err);

/* Whole samples, one after another without gaps. */
GE_CHECKED bool ge_scene_encode_whole(const ge_scene *scene, ge_crew *crew, ge_selection selection,
                                      bool north_up, void *out, ge_error *err);

#endif
