/* Finds the box around the grid, in source coordinates, over which a projection behaves. */
#include "algs/crs/projector.h"
#include "algs/report.h"
#include "kernel/cut.h"

#include <stdlib.h>

typedef struct {
    ge_projection *p;
    ge_transform checked; /* the projection's, with its inverse */
    ge_box area;
    ge_xy witness;       /* a point of the area that is on the map */
    double south, north; /* how far a box may go */
    ge_projector scratch;
    ge_error *err;
} search;

/* The source box of the grid, from those points of a lattice on it that the source CRS has. */
static ge_box find_grid(search *s)
{
    enum { STEPS = 8 };
    const double turn = 360 * s->checked.source_degree;
    const ge_box area = s->area;
    ge_box found = ge_box_empty();
    double nearest = INFINITY;
    for (int k = 0; k < (STEPS + 1) * (STEPS + 1); k++) {
        const int i = k % (STEPS + 1), j = k / (STEPS + 1);
        /* Uneven steps keep the witness off round numbers, where the sides of boxes run. */
        const ge_xy image = {area.xmin + (area.xmax - area.xmin) * pow((double)i / STEPS, 1.01),
                             area.ymin + (area.ymax - area.ymin) * pow((double)j / STEPS, 1.02)};
        ge_xy point;
        if (!ge_transform_back(&s->checked, image, &point))
            continue;
        if (turn > 0)
            point.x -= turn * round((point.x - ge_box_centre(s->p->map).x) / turn);
        found = ge_box_join(found, ge_box_of(&point, 1));
        const double off_centre = abs(2 * i - STEPS) + abs(2 * j - STEPS);
        if (off_centre < nearest) {
            nearest = off_centre;
            s->witness = image;
        }
    }
    return found;
}

static bool add_line(search *s, ge_xy from, ge_xy to, int pieces)
{
    for (int i = 0; i <= pieces; i++)
        GE_TRY(ge_draft_add_xy(&s->scratch.cut, ge_xy_mix(from, to, (double)i / pieces), s->err));
    return ge_draft_end_path(&s->scratch.cut, GE_LINE, s->err);
}

/* Projects what was added to the scratch draft, and empties that. */
static bool trace(search *s, bool *unbroken)
{
    ge_projector *w = &s->scratch;
    const ge_densify_result result =
        ge_densify(&s->p->transform, GE_ROUGH, &w->cut, &w->memory, &w->image, s->err);
    ge_draft_clear(&w->cut);
    *unbroken = result == GE_DENSIFY_DONE;
    return result != GE_DENSIFY_FAILED;
}

/* Mercator and its kin have no poles, and a polar or conic map has only one. */
static bool find_last_parallel(search *s, double sign, double *parallel)
{
    static const double latitudes[] = {90, 89.99999, 89.9, 89, 85};
    const double degree = s->checked.source_degree, x = ge_box_centre(s->p->map).x;
    bool found = false;
    for (size_t i = 0; !found && i < GE_COUNT(latitudes); i++) {
        *parallel = sign * latitudes[i] * degree;
        GE_TRY(add_line(s, (ge_xy){x, *parallel - sign * degree}, (ge_xy){x, *parallel}, 1) &&
               trace(s, &found));
    }
    return true;
}

static double box_gap(ge_box a, ge_box b)
{
    return hypot(GE_MAX(GE_MAX(a.xmin - b.xmax, b.xmin - a.xmax), 0),
                 GE_MAX(GE_MAX(a.ymin - b.ymax, b.ymin - a.ymax), 0));
}

/* Replaces `best` if the box's image is sound, holds the grid, and leaves more room between it and
 * the box's sides, other than poles and the map's edges. */
static bool try_box(search *s, ge_box box, ge_refuge *best)
{
    enum { PIECES = 32 };
    const ge_box map = s->p->map;
    const ge_xy corners[] = {{box.xmin, box.ymin},
                             {box.xmax, box.ymin},
                             {box.xmax, box.ymax},
                             {box.xmin, box.ymax},
                             {box.xmin, box.ymin}};
    const bool lonlat = s->checked.source_degree > 0, all_round = lonlat && box.xmin == map.xmin;
    const bool is_cut[] = {!lonlat || box.ymin > map.ymin, !all_round,
                           !lonlat || box.ymax < map.ymax, !all_round};
    GE_TRY(ge_draft_add_box(&s->scratch.cut, box, s->err));
    for (int side = 0; side < 4; side++)
        GE_TRY(!is_cut[side] || add_line(s, corners[side], corners[side + 1], PIECES));
    bool sound = false;
    GE_TRY(trace(s, &sound));
    if (!sound)
        return true;
    const ge_shape image = ge_draft_shape(&s->scratch.image);
    sound = ge_shape_contains(&image, s->witness);
    /* A fold shows inside the box; on the map's very edge, some inverses fail. */
    for (int k = 0; sound && k < 16; k++) {
        static const double shares[] = {0.002, 0.35, 0.65, 0.998};
        ge_xy point = {box.xmin + shares[k % 4] * (box.xmax - box.xmin),
                       box.ymin + shares[k / 4] * (box.ymax - box.ymin)};
        sound = ge_transform_forward(&s->checked, &point);
    }
    double least = INFINITY;
    for (const ge_path *side = image.paths + 1; side < image.paths + image.n_paths; side++)
        for (uint32_t i = 0; i + 1 < side->count; i++)
            least = GE_MIN(least, box_gap(s->area, ge_box_of(side->xy + i, 2)));
    const double clearance = least - ge_precision_tolerance(GE_ROUGH, image.box);
    if (sound && clearance > best->clearance)
        *best = (ge_refuge){box, clearance};
    return true;
}

static ge_box round_the_world(const search *s, ge_box box)
{
    return (ge_box){s->p->map.xmin, box.ymin, s->p->map.xmax, box.ymax};
}

static bool try_margin(search *s, ge_box grid, double degrees)
{
    ge_projection *p = s->p;
    ge_box box = ge_box_pad(grid, degrees * GE_RADIANS * s->checked.source_radian);
    if (s->checked.source_degree == 0)
        return try_box(s, box, &p->safe);
    box.ymin = GE_MAX(box.ymin, s->south);
    box.ymax = GE_MIN(box.ymax, s->north);
    const bool fits = box.xmin > p->map.xmin && box.xmax < p->map.xmax;
    /* Meridians meet at a pole, so there a cap may leave more room than a wedge. */
    const bool polar = box.ymin == p->map.ymin || box.ymax == p->map.ymax;
    return (!fits || try_box(s, box, &p->safe)) &&
           ((fits && !polar) || try_box(s, round_the_world(s, box), &p->safe));
}

static bool is_all_on_map(const search *s, ge_box box)
{
    enum { STEPS = 16 };
    for (int i = 0; i <= STEPS; i++) {
        const ge_xy at =
            ge_xy_mix((ge_xy){box.xmin, box.ymin}, (ge_xy){box.xmax, box.ymax}, (double)i / STEPS);
        const ge_xy sides[] = {
            {at.x, box.ymin}, {at.x, box.ymax}, {box.xmin, at.y}, {box.xmax, at.y}};
        ge_xy point;
        for (size_t k = 0; k < GE_COUNT(sides); k++)
            GE_TRY(ge_transform_back(&s->checked, sides[k], &point));
    }
    return true;
}

/* It stops a step short of the last outline that is on the map, for what lies between its points.
 */
static double find_inland(const search *s, double reach)
{
    enum { MOST_STEPS = 32 };
    const double step = GE_EARTH_RADIUS / 8 * s->checked.target_metre;
    int steps = 0;
    while (steps < MOST_STEPS && (steps - 2) * step <= reach &&
           is_all_on_map(s, ge_box_pad(s->area, steps * step)))
        steps++;
    return GE_MAX(steps - 2, 0) * step;
}

static bool find_refuges(search *s, double reach)
{
    static const double margins[] = {0.25, 1, 4, 12, 25, 40, 55, 70, 100, 140, 180};
    ge_projection *p = s->p;
    const ge_box grid = find_grid(s);
    if (ge_box_is_empty(grid))
        return true;
    p->checkable = true;
    if (s->checked.source_degree > 0) {
        GE_TRY(find_last_parallel(s, -1, &s->south) && find_last_parallel(s, 1, &s->north));
        if (s->south > p->map.ymin || s->north < p->map.ymax)
            GE_TRY(try_box(s, round_the_world(s, (ge_box){0, s->south, 0, s->north}), &p->world));
    }
    for (size_t m = 0; m < GE_COUNT(margins) && !(p->safe.clearance > reach); m++) {
        GE_TRY(try_margin(s, grid, margins[m]));
        if (isinf(p->safe.clearance))
            return true;
    }
    if (GE_MAX(p->safe.clearance, p->world.clearance) <= reach && s->checked.wrap_period == 0)
        p->inland = find_inland(s, reach);
    return true;
}

bool ge_projection_aim(ge_projection *p, ge_box area, double reach, ge_error *err)
{
    if (!p->active || ge_projection_is_per_shape(p))
        return true;
    GE_TRY(!p->from_lonlat || ge_projection_aim(p->from_lonlat, area, reach, err));
    p->aimed = true;
    ge_transform *t = &p->transform;
    /* Near a pole that lies at infinity, true edges would take millions of vertices. */
    const double size = GE_MAX(GE_MAX(-area.xmin, area.xmax), GE_MAX(-area.ymin, area.ymax));
    t->limit = 1000 * GE_EARTH_RADIUS * t->target_metre + 10 * size;
    ge_trap trap;
    ge_trap_begin(&trap);
    search s = {.p = p, .checked = *t, .area = area, .err = err};
    s.checked.inverse = t->forward ? OCTGetInverse(t->forward) : NULL;
    const bool ok = (t->forward && !s.checked.inverse) || find_refuges(&s, reach);
    if (s.checked.inverse)
        OCTDestroyCoordinateTransformation(s.checked.inverse);
    ge_projector_free(&s.scratch);
    ge_trap_drop(&trap);
    return ok;
}
