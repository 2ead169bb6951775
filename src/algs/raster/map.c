/* The map layout: each pixel holds the union of the features that touch it. Workers take squares
 * of pixels small enough to stay in cache, and paint on each the features near it. */
#include "algs/raster/raster.h"

#include <stdlib.h>
#include <string.h>

enum { SQUARE_BYTES = 1 << 20, MAX_INDEXED_SHAPES = 1 << 29 };

static bool index_boxes(ge_raster *raster, ge_error *err)
{
    ge_scene *scene = raster->scene;
    if (scene->shapes.n > MAX_INDEXED_SHAPES)
        return GE_FAIL(err, "layout=map takes at most 2^29 features");
    ge_shape boxes = ge_shape_none();
    ge_path *paths = ge_arena_alloc(&scene->arena, scene->shapes.n * sizeof *paths, err);
    GE_TRY(paths);
    for (size_t i = 0; i < scene->shapes.n; i++) {
        const ge_box box = scene->shapes.at[i].box;
        if (!ge_box_meets(box, ge_grid_box(&raster->pixels)))
            continue;
        const ge_xy *diagonal = ge_arena_copy(&scene->arena, &box, sizeof box, err);
        GE_TRY(diagonal);
        paths[boxes.n_paths++] = (ge_path){diagonal, 2, GE_LINE, (unsigned)i};
        boxes.box = ge_box_join(boxes.box, box);
    }
    boxes.paths = paths;
    boxes.index = ge_index_build(&boxes, &scene->arena, err);
    GE_TRY(boxes.index &&
           (raster->memo = ge_memo_new(scene, (size_t)GDALGetCacheMax64() / 4, err)));
    raster->boxes = boxes;
    return true;
}

typedef struct {
    const ge_raster *raster;
    ge_crew crew; /* of this worker alone */
    ge_path_list near;
    char *square, *vector;
    ge_range held;    /* the bands that the square has */
    ge_window window; /* the square's pixels */
    size_t shape;
    bool encoded;
} painter;

typedef struct {
    ge_raster *raster;
    const ge_raster_request *request;
    ge_window pixels;
    ge_range held;
    int64_t side, across;
    painter *painters;
} painting;

static size_t bytes_of(const ge_raster *raster, int64_t values)
{
    return (size_t)values * ge_type_size(raster->job->recipe.coding.type);
}

static char *pixel_at(const painter *p, int64_t column, int64_t row)
{
    const int64_t i = (row - p->window.y.first) * p->window.x.count + column - p->window.x.first;
    return p->square + bytes_of(p->raster, i * p->held.count);
}

static bool paint(void *data, int64_t row, int64_t first, int64_t end, ge_error *err)
{
    painter *p = data;
    GE_TRY(p->encoded || ge_memo_get(p->raster->memo, &p->crew, p->shape, p->vector, err));
    p->encoded = true;
    const char *values = p->vector + bytes_of(p->raster, p->held.first);
    for (int64_t column = first; column < end; column++)
        ge_values_unite(&p->raster->job->recipe.coding, pixel_at(p, column, row), values,
                        (size_t)p->held.count);
    return true;
}

/* The cells from the first of `range` to its last. */
static ge_axis axis_over(ge_axis axis, const ge_range *range)
{
    axis.first = ge_range_at(range, 0);
    axis.cells = ge_range_at(range, range->count - 1) + 1 - axis.first;
    return axis;
}

static bool paint_square(painter *p, ge_workspace *workspace, ge_error *err)
{
    const ge_raster *raster = p->raster;
    const ge_coding *coding = &raster->job->recipe.coding;
    const ge_window *w = &p->window;
    ge_values_blank(coding, p->square, (size_t)(w->x.count * w->y.count * p->held.count));
    const ge_grid part = {.x = axis_over(raster->pixels.x, &w->x),
                          .y = axis_over(raster->pixels.y, &w->y)};
    ge_shape near;
    GE_TRY(ge_shape_near(&raster->boxes, ge_grid_box(&part), &p->near, &near, err));
    for (size_t i = 0; i < near.n_paths; i++) {
        p->shape = near.paths[i].polygon;
        p->encoded = false;
        GE_TRY(ge_touched(workspace, &raster->scene->shapes.at[p->shape], coding->outline,
                          &raster->pixels, (ge_tiling){1, 1}, w, paint, p, err));
    }
    return true;
}

static bool paint_squares(void *data, int worker, size_t first, size_t end, ge_error *err)
{
    const painting *all = data;
    ge_raster *raster = all->raster;
    const ge_raster_request *q = all->request;
    ge_workspace *workspace = ge_crew_workspace(&raster->crew, worker, err);
    GE_TRY(workspace);
    painter *p = &all->painters[worker];
    if (!p->square) {
        const int64_t values = all->side * all->side * all->held.count;
        *p = (painter){
            .raster = raster, .crew = {.threads = 1, .isa = raster->crew.isa}, .held = all->held};
        p->square = ge_alloc((size_t)(values + raster->bands), bytes_of(raster, 1), err);
        GE_TRY(p->square);
        p->vector = p->square + bytes_of(raster, values);
    }
    for (int64_t item = (int64_t)first; item < (int64_t)end; item++) {
        const int64_t column = item % all->across * all->side, row = item / all->across * all->side;
        p->window = (ge_window){ge_range_part(&all->pixels.x, column, all->side),
                                ge_range_part(&all->pixels.y, row, all->side)};
        GE_TRY(paint_square(p, workspace, err));
        for (int64_t j = 0; j < p->window.y.count; j++)
            ge_raster_deliver(raster, q, pixel_at(p, p->window.x.first, p->window.y.first + j),
                              p->held, (size_t)p->window.x.count, column, q->y.count - 1 - row - j,
                              q->x.stride);
    }
    return true;
}

static bool paint_window(ge_raster *raster, const ge_raster_request *q, ge_window window,
                         ge_error *err)
{
    const ge_range held = ge_raster_bands_wanted(q);
    const double pixels = (double)q->x.count * (double)q->y.count;
    const double per_square = GE_MIN((double)SQUARE_BYTES / (double)bytes_of(raster, held.count),
                                     pixels / (4.0 * raster->crew.threads));
    int64_t side = 1;
    while (4.0 * (double)(side * side) <= per_square)
        side *= 2;
    painting all = {raster,
                    q,
                    window,
                    held,
                    side,
                    (q->x.count + side - 1) / side,
                    ge_alloc((size_t)raster->crew.threads, sizeof(painter), err)};
    GE_TRY(all.painters);
    const double shapes =
        (double)raster->boxes.n_paths * pixels / (double)ge_grid_length(&raster->pixels);
    const bool ok = ge_crew_run(
        &raster->crew, (size_t)(all.across * ((q->y.count + side - 1) / side)),
        pixels * (double)held.count + 3 * shapes * raster->bands, paint_squares, &all, err);
    for (int w = 0; w < raster->crew.threads; w++) {
        ge_crew_free(&all.painters[w].crew);
        free(all.painters[w].near.at);
        free(all.painters[w].square);
    }
    free(all.painters);
    return ok;
}

bool ge_map_read(ge_raster *raster, const ge_raster_request *q, ge_error *err)
{
    ge_arena arena = {0};
    ge_window window;
    const bool ok = (raster->boxes.index || index_boxes(raster, err)) &&
                    ge_slice_range(&q->x, NULL, &arena, &window.x, err) &&
                    ge_slice_range(&q->y, &raster->pixels, &arena, &window.y, err) &&
                    paint_window(raster, q, window, err);
    ge_arena_free(&arena);
    return ok;
}
