#include "algs/crs/densify.h"

#include "algs/report.h"
#include "kernel/crew.h"

#include <stdlib.h>

/* After this many halvings an edge is a point, and what is left between its ends is a jump. */
enum { MAX_HALVINGS = 44, MAX_ADDED_VERTICES = 1 << 24 };
/* PROJ switches between datum shifts at their borders; a jump this small is that, not a map's edge.
 */
#define SMALL_JUMP_METRES 2000

/* A formula used out of range is false over whole regions, so probes this many radians apart find
 * out. */
#define PROBE_ANGLE 0.005

typedef struct {
    ge_xy source, image, zm;
    bool lost; /* it has no image */
} vertex;

typedef struct {
    const ge_transform *t;
    ge_precision precision;
    ge_box box; /* of the images so far */
    double tolerance;
    ge_xy probed; /* the last source point whose image led back */
    size_t most_vertices;
    ge_draft *to;
    ge_error *err;
} pass;

double ge_precision_tolerance(ge_precision precision, ge_box shape)
{
    return (precision.cell > 0 ? precision.cell : ge_box_longer_side(shape) / precision.cells) /
           1000;
}

void ge_densify_memory_free(ge_densify_memory *memory)
{
    free(memory->x.at);
    free(memory->y.at);
    free(memory->ok.at);
}

static double span(ge_xy a, ge_xy b)
{
    return sqrt((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y));
}

static bool is_within(ge_xy point, double limit)
{
    return fabs(point.x) <= limit && fabs(point.y) <= limit;
}

static bool apply(OGRCoordinateTransformationH transformation, ge_xy *point)
{
    int ok = 1;
    if (transformation)
        OCTTransformEx(transformation, 1, &point->x, &point->y, NULL, &ok);
    return ok && is_within(*point, GE_MAX_COORDINATE);
}

static double wrap(const ge_transform *t, double x)
{
    const double off = x - t->wrap_centre;
    return t->wrap_period > 0 && fabs(off) > t->wrap_period * (0.5 + 1e-9)
               ? x - t->wrap_period * round(off / t->wrap_period)
               : x;
}

static double within_poles(const ge_transform *t, double y)
{
    return GE_MAX(t->south, GE_MIN(y, t->north));
}

static bool project(const ge_transform *t, ge_xy *point)
{
    point->y = within_poles(t, point->y);
    GE_TRY(apply(t->forward, point));
    point->x = wrap(t, point->x);
    return is_within(*point, t->limit);
}

/* The bound is loose, since the inverse may take another datum shift. */
static bool leads_back(const ge_transform *t, ge_xy point, ge_xy image)
{
    const double turn = 360 * t->source_degree;
    GE_TRY(apply(t->inverse, &image));
    const double east = turn > 0
                            ? remainder(image.x - point.x, turn) * cos(point.y / turn * 2 * M_PI)
                            : image.x - point.x;
    return hypot(east, image.y - point.y) < 1e-3 * t->source_radian;
}

bool ge_transform_forward(const ge_transform *t, ge_xy *point)
{
    const ge_xy source = *point;
    return project(t, point) && (!t->inverse || leads_back(t, source, *point));
}

bool ge_transform_back(const ge_transform *t, ge_xy image, ge_xy *point)
{
    *point = image;
    GE_TRY(apply(t->inverse, point));
    ge_xy again = *point;
    GE_TRY(project(t, &again));
    const double east =
        t->wrap_period > 0 ? remainder(again.x - image.x, t->wrap_period) : again.x - image.x;
    return hypot(east, again.y - image.y) <= SMALL_JUMP_METRES * t->target_metre &&
           (t->source_degree == 0 || fabs(point->y) <= 90 * t->source_degree);
}

/* On the very outline of a map some inverses fail, so a point just inside may vouch for it. */
static bool neighbour_leads_back(const ge_transform *t, const vertex *v)
{
    const double step = 1e-4 * t->source_radian;
    for (int side = -1; side <= 1; side += 2) {
        ge_xy near = {v->source.x + side * step, v->source.y - copysign(step, v->source.y)};
        if (ge_transform_forward(t, &near) &&
            span(near, v->image) < 0.01 * GE_EARTH_RADIUS * t->target_metre)
            return true;
    }
    return false;
}

static void probe(pass *p, vertex *v)
{
    const ge_transform *t = p->t;
    if (!t->inverse || v->lost ||
        (t->gaps != GE_GAPS_SKIP && span(p->probed, v->source) < PROBE_ANGLE * t->source_radian))
        return;
    v->lost = !leads_back(t, v->source, v->image) && !neighbour_leads_back(t, v);
    p->probed = v->source;
}

/* Vertices alone can understate a shape's size: both ends of a parallel may have one image. */
static void grow(pass *p, ge_box by)
{
    p->box = ge_box_join(p->box, by);
    /* PROJ's own rounding is some nanometres. */
    p->tolerance = GE_MAX(ge_precision_tolerance(p->precision, p->box), 1e-7 * p->t->target_metre);
}

/* Most edges need no test. The image of a lon/lat edge of `angle` radians turns by at most about
 * 2 * angle / cos(latitude), and so strays by a quarter of its length times that; this allows 8
 * times as much. A projected edge, of unknown latitude, is taken to lie within a degree of a pole.
 * An image far longer than the edge itself may be a jump, and is always tested. */
static bool is_surely_straight(const pass *p, const vertex *a, const vertex *b, double angle,
                               double length)
{
    const double degree = p->t->source_degree;
    if (degree == 0 && length <= p->tolerance && angle < 0.01)
        return true;
    const double cosine =
        degree > 0 ? 1 - GE_MAX(fabs(a->source.y), fabs(b->source.y)) / (90 * degree) : 0.01;
    return 4 * length * angle <= p->tolerance * cosine &&
           length <= 4 * angle * GE_EARTH_RADIUS * p->t->target_metre && angle < 0.01;
}

/* Whether the image of an edge's middle lies on the middle part of its chord. */
static bool follows_chord(const pass *p, ge_xy a, ge_xy middle, ge_xy b, double length)
{
    if (length <= p->tolerance)
        return span(ge_xy_mix(a, b, 0.5), middle) <= p->tolerance / 2;
    const ge_xy u = {(b.x - a.x) / length, (b.y - a.y) / length},
                v = {middle.x - a.x, middle.y - a.y};
    return fabs(u.x * v.y - u.y * v.x) <= 0.75 * p->tolerance &&
           fabs(u.x * v.x + u.y * v.y - length / 2) <= length / 8;
}

static ge_densify_result add_vertex(const pass *p, const vertex *v)
{
    if (v->lost)
        return p->t->gaps == GE_GAPS_SKIP ? GE_DENSIFY_DONE : GE_DENSIFY_BROKEN;
    return ge_draft_add(p->to, v->image, v->zm, p->err) ? GE_DENSIFY_DONE : GE_DENSIFY_FAILED;
}

/* Goes on at b, after a gap. */
static ge_densify_result add_gap(const pass *p, const vertex *b)
{
    if (p->t->gaps == GE_GAPS_BREAK)
        return GE_DENSIFY_BROKEN;
    if (p->t->gaps == GE_GAPS_SKIP && !ge_draft_end_path(p->to, GE_EDGE, p->err))
        return GE_DENSIFY_FAILED;
    return add_vertex(p, b);
}

/* Adds the vertices after a, up to b. */
static ge_densify_result add_edge(pass *p, const vertex *a, const vertex *b, int halvings)
{
    const double angle = span(a->source, b->source) / p->t->source_radian;
    const bool lost = a->lost || b->lost;
    const double length = lost ? INFINITY : span(a->image, b->image);
    if (lost && (p->t->gaps != GE_GAPS_SKIP || angle < PROBE_ANGLE))
        return add_gap(p, b);
    if (halvings == MAX_HALVINGS || angle == 0)
        return length > SMALL_JUMP_METRES * p->t->target_metre ? add_gap(p, b) : add_vertex(p, b);
    if (halvings == 0 && is_surely_straight(p, a, b, angle, length))
        return add_vertex(p, b);
    if (p->to->xy.n > p->most_vertices) {
        ge_error_set(p->err, "its edges need more than %d vertices to stay true at this resolution",
                     MAX_ADDED_VERTICES);
        return GE_DENSIFY_FAILED;
    }
    vertex middle = {.source = ge_xy_mix(a->source, b->source, 0.5),
                     .zm = ge_xy_mix(a->zm, b->zm, 0.5)};
    middle.image = middle.source;
    middle.lost = !project(p->t, &middle.image);
    probe(p, &middle);
    if (!middle.lost && p->precision.cell == 0)
        grow(p, ge_box_of(&middle.image, 1));
    /* An S-shaped image passes through its chord's middle, but strays by under length * angle^2. */
    if (!lost && !middle.lost && angle < 0.1 && length * angle * angle <= p->tolerance &&
        follows_chord(p, a->image, middle.image, b->image, length))
        return add_vertex(p, b);
    const ge_densify_result first = add_edge(p, a, &middle, halvings + 1);
    return first == GE_DENSIFY_DONE ? add_edge(p, &middle, b, halvings + 1) : first;
}

/* A ring's last vertex repeats its first, and PROJ is the slowest step, so it is left out. */
static uint32_t distinct_vertices(const ge_path *path)
{
    return ge_path_encloses(path) ? ge_path_segments(path) : path->count;
}

/* A copy of a transformation takes up to a millisecond to make and to warm up. */
enum { VERTICES_PER_STEP = 2048, VERTICES_PER_COPY = 16384, MAX_COPIES = 16 };

typedef struct {
    OGRCoordinateTransformationH copies[MAX_COPIES];
    ge_densify_memory *memory;
    size_t count;
} sharing;

static bool transform_steps(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    (void)err;
    const sharing *s = data;
    ge_trap trap;
    if (worker > 0)
        ge_trap_begin(&trap);
    for (size_t i = first * VERTICES_PER_STEP; i < end * VERTICES_PER_STEP; i += VERTICES_PER_STEP)
        OCTTransformEx(s->copies[worker], (int)GE_MIN(s->count - i, VERTICES_PER_STEP),
                       s->memory->x.at + i, s->memory->y.at + i, NULL, s->memory->ok.at + i);
    if (worker > 0)
        ge_trap_drop(&trap);
    return true;
}

static bool transform_all(const ge_transform *t, ge_densify_memory *m, size_t count, ge_error *err)
{
    sharing s = {{t->forward}, m, count};
    const size_t steps = (count + VERTICES_PER_STEP - 1) / VERTICES_PER_STEP;
    const int wanted =
        (int)GE_MIN(count / VERTICES_PER_COPY, (size_t)GE_MIN(t->threads, MAX_COPIES));
    if (wanted < 2)
        return transform_steps(&s, 0, 0, steps, err);
    ge_crew crew = {.threads = 1};
    while (crew.threads < wanted && (s.copies[crew.threads] = OCTClone(t->forward)))
        crew.threads++;
    const bool ok = ge_crew_run(&crew, steps, 100.0 * (double)count, transform_steps, &s, err);
    while (--crew.threads > 0)
        OCTDestroyCoordinateTransformation(s.copies[crew.threads]);
    ge_crew_free(&crew);
    return ok;
}

static ge_densify_result transform_vertices(pass *p, const ge_draft *from, ge_densify_memory *m)
{
    const ge_transform *t = p->t;
    const size_t count = from->xy.n;
    if (!GE_RESERVE(m->x, count, p->err) || !GE_RESERVE(m->y, count, p->err) ||
        !GE_RESERVE(m->ok, count, p->err))
        return GE_DENSIFY_FAILED;
    size_t n = 0;
    for (size_t k = 0, start = 0; k < from->paths.n; start += from->paths.at[k++].count)
        for (uint32_t i = 0; i < distinct_vertices(&from->paths.at[k]); i++, n++) {
            m->x.at[n] = from->xy.at[start + i].x;
            m->y.at[n] = within_poles(t, from->xy.at[start + i].y);
            m->ok.at[n] = 1;
        }
    if (t->forward && !transform_all(t, m, n, p->err))
        return GE_DENSIFY_FAILED;
    ge_box box = ge_box_empty();
    for (size_t i = 0; i < n; i++) {
        const ge_xy image = {m->x.at[i] = wrap(t, m->x.at[i]), m->y.at[i]};
        m->ok.at[i] = m->ok.at[i] && is_within(image, t->limit);
        if (m->ok.at[i])
            box = ge_box_join(box, (ge_box){image.x, image.y, image.x, image.y});
        else if (t->gaps != GE_GAPS_SKIP)
            return GE_DENSIFY_BROKEN;
    }
    grow(p, box);
    return GE_DENSIFY_DONE;
}

/* The path starts at vertex `start` of the draft, and its images at `first` in the memory. */
static ge_densify_result add_path(pass *p, const ge_draft *from, const ge_path *path, size_t start,
                                  const ge_densify_memory *m, size_t first)
{
    const uint32_t distinct = distinct_vertices(path);
    vertex last = {0};
    for (uint32_t i = 0; i < path->count; i++) {
        const size_t k = first + (i < distinct ? i : 0);
        vertex next = {from->xy.at[start + i],
                       {m->x.at[k], m->y.at[k]},
                       ge_draft_zm(from, start + i),
                       !m->ok.at[k]};
        probe(p, &next);
        const ge_densify_result result = i ? add_edge(p, &last, &next, 0) : add_vertex(p, &next);
        if (result != GE_DENSIFY_DONE)
            return result;
        last = next;
    }
    p->to->polygons = path->polygon;
    return ge_draft_end_path(p->to, p->t->gaps == GE_GAPS_SKIP ? GE_EDGE : path->kind, p->err)
               ? GE_DENSIFY_DONE
               : GE_DENSIFY_FAILED;
}

ge_densify_result ge_densify(const ge_transform *transform, ge_precision precision,
                             const ge_draft *from, ge_densify_memory *memory, ge_draft *to,
                             ge_error *err)
{
    const bool skips = transform->gaps == GE_GAPS_SKIP;
    if (!skips)
        ge_draft_clear_like(to, from);
    pass p = {.t = transform,
              .precision = precision,
              .box = ge_box_empty(),
              .probed = {INFINITY, INFINITY},
              .most_vertices = to->xy.n + from->xy.n + MAX_ADDED_VERTICES,
              .to = to,
              .err = err};
    ge_densify_result result = transform_vertices(&p, from, memory);
    size_t start = 0, first = 0;
    for (size_t k = 0; result == GE_DENSIFY_DONE && k < from->paths.n; k++) {
        const ge_path *path = &from->paths.at[k];
        if (!skips || path->kind != GE_FILL)
            result = add_path(&p, from, path, start, memory, first);
        start += path->count;
        first += distinct_vertices(path);
    }
    return result;
}
