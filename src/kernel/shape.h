/* Flat shapes: every geometry type is a list of paths, and a union is a longer list. */
#ifndef GE_SHAPE_H
#define GE_SHAPE_H

#include "kernel/base.h"

typedef enum {
    GE_POINT,
    GE_LINE,
    GE_RING,
    /* A polygon that was cut to a box is held as two kinds, so that the cut is no ring: */
    GE_FILL, /* bounds the interior, but is not itself part of the shape */
    GE_EDGE, /* what is left of a ring */
} ge_path_kind;

typedef struct {
    const ge_xy *xy; /* a ring's last vertex repeats its first */
    uint32_t count;  /* at least 1 */
    unsigned kind : 3;
    unsigned polygon : 29; /* the rings of one polygon are adjacent and share this number */
} ge_path;

static inline bool ge_path_encloses(const ge_path *path)
{
    return path->kind == GE_RING || path->kind == GE_FILL;
}

/* A lone vertex counts as one segment of no length, so segment i ends at vertex i + step. */
static inline uint32_t ge_path_step(const ge_path *path)
{
    return path->count > 1;
}

static inline uint32_t ge_path_segments(const ge_path *path)
{
    return path->count - ge_path_step(path);
}

/* A view of paths that live in a draft or an arena. No paths means no shape. */
typedef struct {
    const ge_path *paths;
    size_t n_paths, n_vertices;
    ge_box box;
    const struct ge_index *index; /* may be NULL; it changes speed only */
    double trusted;               /* parts further than this from the grid may be missing */
} ge_shape;

ge_shape ge_shape_none(void);

/* One past the last path of the point, line or polygon that starts at path `first`. */
size_t ge_part_end(const ge_path *paths, size_t n_paths, size_t first);

/* Copies a shape into an arena, and indexes it if it is large. */
GE_CHECKED bool ge_shape_keep(ge_shape *shape, ge_arena *arena, ge_error *err);

/* The indexed union of shapes[members[0..count)], which shares their vertices. */
GE_CHECKED bool ge_shape_union(const ge_shape *shapes, const size_t *members, size_t count,
                               ge_arena *arena, ge_shape *out, ge_error *err);

/* A shape under construction. All zeros is an empty draft; reuse one to avoid allocation. */
typedef struct {
    GE_VEC(ge_xy) xy;
    GE_VEC(ge_xy) zm; /* beside xy if has_z or has_m; carried along, never encoded */
    GE_VEC(ge_path) paths;
    size_t path_start;
    uint32_t polygons;
    uint32_t type; /* the linear two-dimensional WKB type to write it as; 0 picks one */
    bool has_z, has_m;
    bool curved; /* arcs were replaced by chords */
} ge_draft;

static inline bool ge_draft_has_zm(const ge_draft *draft)
{
    return draft->has_z || draft->has_m;
}

void ge_draft_clear(ge_draft *draft);
/* Clears a draft, and gives it the type and dimensions of `model`. */
void ge_draft_clear_like(ge_draft *draft, const ge_draft *model);
void ge_draft_free(ge_draft *draft);

/* Makes room for `more` vertices, which ge_draft_put then adds without checks. */
GE_CHECKED static inline bool ge_draft_reserve(ge_draft *draft, size_t more, ge_error *err)
{
    return GE_RESERVE(draft->xy, draft->xy.n + more, err) &&
           (!ge_draft_has_zm(draft) || GE_RESERVE(draft->zm, draft->xy.n + more, err));
}

static inline void ge_draft_put(ge_draft *draft, ge_xy xy, ge_xy zm)
{
    if (ge_draft_has_zm(draft))
        draft->zm.at[draft->xy.n] = zm;
    draft->xy.at[draft->xy.n++] = xy;
}

GE_CHECKED static inline bool ge_draft_add(ge_draft *draft, ge_xy xy, ge_xy zm, ge_error *err)
{
    GE_TRY(ge_draft_reserve(draft, 1, err));
    ge_draft_put(draft, xy, zm);
    return true;
}

GE_CHECKED static inline bool ge_draft_add_xy(ge_draft *draft, ge_xy xy, ge_error *err)
{
    const ge_xy none = {0, 0};
    return ge_draft_add(draft, xy, none, err);
}

static inline ge_xy ge_draft_zm(const ge_draft *draft, size_t vertex)
{
    const ge_xy none = {0, 0};
    return ge_draft_has_zm(draft) ? draft->zm.at[vertex] : none;
}

static inline ge_xy ge_xy_mix(ge_xy a, ge_xy b, double t)
{
    const ge_xy mix = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
    return mix;
}

/* The rings that follow belong to a new polygon. */
static inline void ge_draft_new_polygon(ge_draft *draft)
{
    draft->polygons++;
}

/* Makes a path of the vertices added since the last one, if any. It closes a ring, and refuses
 * coordinates that are not finite. */
GE_CHECKED bool ge_draft_end_path(ge_draft *draft, ge_path_kind kind, ge_error *err);

/* Adds a rectangle as a new polygon. */
GE_CHECKED bool ge_draft_add_box(ge_draft *draft, ge_box box, ge_error *err);

/* The view is valid until the draft next changes. */
ge_shape ge_draft_shape(ge_draft *draft);

#endif
