#include "support/scenes.h"

#include "support/harness.h"
#include "support/wkt.h"

/* Draws in units where the grid runs from 0 to 1 each way. */
typedef struct {
    ge_draft draft;
    const ge_grid *grid;
    bool snapped;
} pen;

static double place(const ge_axis *axis, double unit, bool snapped)
{
    const double cells = unit * (double)axis->cells;
    return ge_axis_at(axis, snapped ? round(2 * cells) / 2 : cells);
}

static void add(pen *p, double x, double y)
{
    const ge_xy xy = {place(&p->grid->x, x, p->snapped), place(&p->grid->y, y, p->snapped)};
    MUST(ge_draft_add_xy(&p->draft, xy, &test_error));
}

static void end(pen *p, ge_path_kind kind)
{
    MUST(ge_draft_end_path(&p->draft, kind, &test_error));
}

static ge_xy anywhere(void)
{
    ge_xy at;
    at.x = random_between(-0.2, 1.2);
    at.y = random_between(-0.2, 1.2);
    return at;
}

static void scatter(pen *p, int count)
{
    for (int i = 0; i < count; i++) {
        const ge_xy at = anywhere();
        add(p, at.x, at.y);
    }
}

/* A simple ring whose vertices lie between `inner` and `outer` from the centre. */
static void star(pen *p, ge_xy centre, double inner, double outer, int count)
{
    for (int i = 0; i < count; i++) {
        const double radius = random_between(inner, outer), angle = 2 * M_PI * i / count;
        add(p, centre.x + radius * cos(angle), centre.y + radius * sin(angle));
    }
    end(p, GE_RING);
}

static void points(pen *p, int size)
{
    for (int i = 0; i < size; i++) {
        scatter(p, 1);
        end(p, GE_POINT);
    }
}

static void walk(pen *p, int size)
{
    const double stride = 0.6 / sqrt(size);
    ge_xy at = anywhere();
    for (int i = 0; i <= size; i++) {
        add(p, at.x, at.y);
        at.x += random_between(-stride, stride);
        at.y += random_between(-stride, stride);
    }
    end(p, GE_LINE);
}

/* Every box covers the whole grid, so an index of boxes can drop nothing. */
static void long_diagonals(pen *p, int size)
{
    for (int i = 0; i <= size / 8; i++) {
        const double shift = random_between(-0.5, 0.5);
        add(p, shift - 1, -1);
        add(p, shift + 2, 2);
        end(p, GE_LINE);
    }
}

static void polygon(pen *p, int size)
{
    ge_draft_new_polygon(&p->draft);
    star(p, anywhere(), 0.2, 0.5, size + 2);
}

static void polygon_with_holes(pen *p, int size)
{
    const int across = (int)ceil(sqrt(size / 6.0));
    ge_draft_new_polygon(&p->draft);
    star(p, (ge_xy){0.5, 0.5}, 0.55, 0.7, 12);
    for (int row = 0; row < across; row++)
        for (int column = 0; column < across; column++)
            star(p,
                 (ge_xy){0.15 + 0.7 * (column + 0.5) / across, 0.15 + 0.7 * (row + 0.5) / across},
                 0.2 / across, 0.34 / across, 5);
}

static void overlapping_polygons(pen *p, int size)
{
    for (int i = 0; i <= size / 6; i++) {
        ge_draft_new_polygon(&p->draft);
        star(p, anywhere(), 0.3 / sqrt(size), 1 / sqrt(size), 5);
    }
}

static void self_crossing_polygon(pen *p, int size)
{
    ge_draft_new_polygon(&p->draft);
    for (int ring = 0; ring < 2; ring++) {
        scatter(p, size / 12 + 4);
        end(p, GE_RING);
    }
}

/* From the middle every segment is all but the nearest, so culling must keep near ties. */
static void circle_round_the_grid(pen *p, int size)
{
    ge_draft_new_polygon(&p->draft);
    star(p, (ge_xy){0.5, 0.5}, 0.9, 0.9, size + 2);
}

static void far_polygon(pen *p, int size)
{
    ge_draft_new_polygon(&p->draft);
    star(p, (ge_xy){6, 4}, 0.2, 0.5, size + 2);
}

/* What is left of a large polygon after a cut that runs outside the grid. */
static void cut_polygon(pen *p, int size)
{
    const double phase = random_between(0, 6);
    ge_draft_new_polygon(&p->draft);
    for (ge_path_kind kind = GE_FILL; kind <= GE_EDGE; kind++) {
        for (int i = 0; i <= size; i++)
            add(p, 3.0 * i / size - 1, 0.6 + 0.3 * sin(phase + 40.0 * i / size));
        if (kind == GE_FILL) {
            add(p, 2, -1);
            add(p, -1, -1);
        }
        end(p, kind);
    }
}

static void collection(pen *p, int size)
{
    polygon(p, size / 4 + 1);
    points(p, size / 16 + 1);
    walk(p, size / 4 + 1);
    polygon(p, size / 4 + 1);
}

#define KIND(draw) {#draw, draw}
static const struct {
    const char *name;
    void (*draw)(pen *p, int size);
} kinds[] = {KIND(points),
             KIND(walk),
             KIND(long_diagonals),
             KIND(polygon),
             KIND(polygon_with_holes),
             KIND(overlapping_polygons),
             KIND(self_crossing_polygon),
             KIND(circle_round_the_grid),
             KIND(far_polygon),
             KIND(cut_polygon),
             KIND(collection)};

static ge_shape draw(size_t kind, int size, const ge_grid *grid, bool snapped)
{
    pen p = {.grid = grid, .snapped = snapped};
    kinds[kind].draw(&p, size);
    return finish_draft(&p.draft);
}

void for_each_scene(void (*check)(scene s))
{
    static const ge_grid grids[] = {
        {.x = {1024, 1, 0, 16}, .y = {2048, 1, 0, 16}},
        {.x = {500000.3, 10.1, 0, 23}, .y = {5200000.7, 7.3, 0, 9}},
        /* Far from the origin most differences of coordinates are exact; round it they are not. */
        {.x = {-1.3, 0.1, 0, 29}, .y = {-2.1, 0.3, 0, 13}},
        /* Part of a larger grid, and several patches each way. */
        {.x = {-75, 0.1, 700, 261}, .y = {1, 0.1, -30, 67}},
        {.x = {90, 0.7, 0, 1}, .y = {-90, 0.7, 0, 3}}};
    static const int sizes[] = {1, 9, 150, 3000};
    for (size_t kind = 0; kind < GE_COUNT(kinds); kind++)
        for (size_t g = 0; g < GE_COUNT(grids); g++)
            for (size_t s = 0; s < GE_COUNT(sizes); s++) {
                const bool snapped = (kind + g + s) % 2;
                set_subject("%s of size %d on grid %zu%s", kinds[kind].name, sizes[s], g,
                            snapped ? ", snapped" : "");
                check((scene){draw(kind, sizes[s], &grids[g], snapped), grids[g]});
            }
}

ge_shape random_shape(const ge_grid *grid)
{
    const size_t kind = (size_t)random_below(GE_COUNT(kinds));
    const int size = 1 + random_below(random_below(4) ? 20 : 1000);
    return draw(kind, size, grid, random_below(2));
}

ge_grid grid_at(double xmin, double ymin, double step, int64_t columns, int64_t rows)
{
    return (ge_grid){.x = {xmin, step, 0, columns}, .y = {ymin, step, 0, rows}};
}

size_t affordable_step(const scene *s)
{
    static const size_t primes[] = {1, 5, 11, 19, 41, 83, 167, 331, 661};
    const size_t work = (size_t)ge_grid_length(&s->grid) * (s->shape.n_vertices + 40);
    size_t i = 0;
    while (i + 1 < GE_COUNT(primes) && work / primes[i] > 100000)
        i++;
    return primes[i];
}
