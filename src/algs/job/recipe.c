#include "algs/job/recipe.h"

#include "algs/crs/crs.h"
#include "algs/options/rules.h"
#include "algs/report.h"

enum { DEFAULT_CELLS = 16 };
#define FITTED_SHARE 0.8

void ge_recipe_begin(ge_recipe *r, const ge_options *o)
{
    r->coding.encoding = ge_choice(o, GE_OPT_ENCODING, GE_MPP);
    r->coding.type =
        ge_choice(o, GE_OPT_TYPE, r->coding.encoding == GE_DIV ? GE_UINT8 : GE_FLOAT32);
    r->coding.floor = ge_item(o, GE_OPT_FLOOR, 0, 0);
    r->coding.outline = ge_choice(o, GE_OPT_OUTLINE, false);
    r->frame = ge_choice(o, GE_OPT_FRAME, GE_FRAME_FIXED);
    r->fitted = r->frame == GE_FRAME_FEATURE && !ge_has(o, GE_OPT_RESOLUTION);
    r->by = ge_text(o, GE_OPT_BY);
    r->tile_size = ge_item(o, GE_OPT_TILE_SIZE, 0, 0);
    r->tile_stride = ge_item(o, GE_OPT_TILE_STRIDE, 0, r->tile_size);
    r->min_features = ge_choice(o, GE_OPT_MIN_FEATURES, r->by ? 0 : 1);
    r->clip = ge_choice(o, GE_OPT_CLIP, false);
    r->layout = ge_options_layout(o);
    r->columns = ge_choice(o, GE_OPT_COLUMNS, false);
    r->sparse = ge_choice(o, GE_OPT_SPARSE, false);
    r->grid.corner = ge_choice(o, GE_OPT_ANCHOR, 0);

    /* A step of 0 is still to be worked out. */
    const double step = r->fitted ? 1 : r->tile_size / DEFAULT_CELLS;
    r->grid.x.step = ge_item(o, GE_OPT_RESOLUTION, 0, step);
    r->grid.y.step = ge_item(o, GE_OPT_RESOLUTION, 1, step);
    r->grid.x.cells = (int64_t)ge_item(o, GE_OPT_SIZE, 0, DEFAULT_CELLS);
    r->grid.y.cells = (int64_t)ge_item(o, GE_OPT_SIZE, 1, DEFAULT_CELLS);
    r->extent = r->point_bounds = ge_box_empty();
    if (ge_has(o, GE_OPT_EXTENT)) {
        const double *e = o->values[GE_OPT_EXTENT].numbers;
        r->extent = (ge_box){e[0], e[1], e[2], e[3]};
    }
}

void ge_recipe_free(ge_recipe *r)
{
    ge_crs_release(r->crs);
    ge_arena_free(&r->arena);
}

/* Covers [*low, *high] with cells, and moves the ends to where they then are. */
static bool cover(ge_axis *axis, double *low, double *high, bool keep_count, ge_error *err)
{
    const double length = *high - *low;
    const double cells = keep_count ? (double)axis->cells : ge_cells_over(length, axis->step);
    if (cells > INT32_MAX - 1)
        return GE_FAIL(
            err, "resolution %g gives %.0f cells along a side of the extent; the limit is 2^31-1",
            axis->step, cells);
    if (length == 0)
        *low -= cells * axis->step / 2;
    axis->origin = *low;
    axis->cells = (int64_t)cells;
    if (!ge_is_whole_cells(length, axis->step))
        *high = ge_axis_at(axis, cells);
    return axis->step > 0x1p-50 * GE_MAX(fabs(*low), fabs(*high)) ||
           GE_FAIL(err, "resolution %g is finer than coordinates near %g can tell apart",
                   axis->step, *high);
}

static void default_steps(ge_recipe *r, bool by_size)
{
    ge_axis *x = &r->grid.x, *y = &r->grid.y;
    const double width = r->extent.xmax - r->extent.xmin, height = r->extent.ymax - r->extent.ymin;
    x->step = width / (double)x->cells;
    y->step = height / (double)y->cells;
    if (!by_size || width == 0 || height == 0)
        x->step = y->step = GE_MAX(x->step, y->step);
    if (x->step < 1 / GE_MAX_COORDINATE)
        x->step = y->step = 1;
}

static bool whole_cells(const ge_recipe *r, const char *name, double length, int64_t *cells,
                        ge_error *err)
{
    const double rx = r->grid.x.step, ry = r->grid.y.step;
    if (!ge_is_whole_cells(length, rx) || !ge_is_whole_cells(length, ry))
        return GE_FAIL(err, "%s %.15g is not a whole multiple of the resolution, %.15g", name,
                       length, ge_is_whole_cells(length, rx) ? ry : rx);
    if (round(length / rx) != round(length / ry))
        return GE_FAIL(err, "frame=tile needs square cells, and the resolution is %g,%g", rx, ry);
    if (length / rx > INT32_MAX - 1)
        return GE_FAIL(err, "%s %g is more than 2^31-1 cells", name, length);
    *cells = (int64_t)round(length / rx);
    return true;
}

static void snap(double *low, double *high, double stride)
{
    *low = floor(*low / stride) * stride;
    *high = GE_MAX(ceil(*high / stride) * stride, *low + stride);
}

static bool count_tiles(ge_recipe *r, ge_error *err)
{
    GE_TRY(whole_cells(r, "tile_size", r->tile_size, &r->tiling.span, err));
    GE_TRY(whole_cells(r, "tile_stride", r->tile_stride, &r->tiling.pitch, err));
    r->tiles_x = (r->grid.x.cells + r->tiling.pitch - 1) / r->tiling.pitch;
    r->tiles_y = (r->grid.y.cells + r->tiling.pitch - 1) / r->tiling.pitch;
    return r->tiles_x * r->tiles_y <= INT32_MAX ||
           GE_FAIL(err, "tile_stride %g gives %.0f tiles; the limit is 2^31-1", r->tile_stride,
                   (double)(r->tiles_x * r->tiles_y));
}

static bool lay_out_cells(ge_recipe *r, const ge_options *o, bool given, ge_error *err)
{
    ge_box *e = &r->extent;
    ge_grid *g = &r->grid;
    const bool by_size = ge_has(o, GE_OPT_SIZE);
    if (g->x.step == 0)
        default_steps(r, by_size);
    else if (ge_given(o, GE_OPT_EXTENT) && g->x.step > (e->xmax - e->xmin) * (1 + 1e-6) &&
             g->y.step > (e->ymax - e->ymin) * (1 + 1e-6))
        return GE_FAIL(err,
                       "resolution %g is larger than both sides of the extent (%g by %g); both "
                       "are in the units of the grid's CRS",
                       g->x.step, e->xmax - e->xmin, e->ymax - e->ymin);
    if (r->frame == GE_FRAME_TILE && !given) {
        snap(&e->xmin, &e->xmax, r->tile_stride);
        snap(&e->ymin, &e->ymax, r->tile_stride);
    }
    GE_TRY(cover(&g->x, &e->xmin, &e->xmax, by_size, err) &&
           cover(&g->y, &e->ymin, &e->ymax, by_size, err));
    return r->frame != GE_FRAME_TILE || count_tiles(r, err);
}

bool ge_recipe_lay_out(ge_recipe *r, const ge_options *o, bool given, ge_error *err)
{
    if (r->frame != GE_FRAME_FEATURE && !r->grid.points)
        GE_TRY(lay_out_cells(r, o, given, err));
    r->coding.scale = ge_item(o, GE_OPT_SCALE, 0, r->grid.points ? 1 : r->grid.x.step);
    r->pixel_size = (ge_xy){ge_item(o, GE_OPT_PIXEL_SIZE, 0, r->grid.x.step),
                            ge_item(o, GE_OPT_PIXEL_SIZE, 1, r->grid.y.step)};
    return true;
}

ge_grid ge_recipe_sample_grid(const ge_recipe *r)
{
    ge_grid grid = r->grid;
    if (r->frame == GE_FRAME_TILE)
        grid.x.cells = grid.y.cells = r->tiling.span;
    return grid;
}

ge_xy ge_recipe_point(const ge_recipe *r, int64_t flat)
{
    if (r->grid.points)
        return r->point_list[flat];
    ge_grid grid = ge_recipe_sample_grid(r);
    if (r->frame != GE_FRAME_FIXED)
        grid.x.origin = grid.y.origin = 0;
    if (r->frame == GE_FRAME_FEATURE)
        grid.x.step = grid.y.step = 1;
    const int64_t column = flat % ge_grid_columns(&grid), row = flat / ge_grid_columns(&grid);
    return (ge_xy){ge_axis_at(&grid.x, (double)column + ge_grid_anchor(&grid)),
                   ge_axis_at(&grid.y, (double)row + ge_grid_anchor(&grid))};
}

static void centre_on(const ge_recipe *r, ge_box box, ge_sample *sample)
{
    ge_axis *x = &sample->grid.x, *y = &sample->grid.y;
    if (r->fitted) {
        const double step = GE_MAX((box.xmax - box.xmin) / (FITTED_SHARE * (double)x->cells),
                                   (box.ymax - box.ymin) / (FITTED_SHARE * (double)y->cells));
        x->step = y->step = step * sample->scale > 1 / GE_MAX_COORDINATE ? step : 1;
        sample->scale *= x->step;
    }
    x->origin = ge_box_centre(box).x - (double)x->cells * x->step / 2;
    y->origin = ge_box_centre(box).y - (double)y->cells * y->step / 2;
}

void ge_recipe_sample(const ge_recipe *r, const ge_shape *shape, int64_t tile, ge_sample *out)
{
    *out = (ge_sample){shape, ge_recipe_sample_grid(r), r->coding.scale, r->clip};
    if (r->frame == GE_FRAME_TILE) {
        out->grid.x.first = tile % r->tiles_x * r->tiling.pitch;
        out->grid.y.first = tile / r->tiles_x * r->tiling.pitch;
    } else if (r->frame == GE_FRAME_FEATURE && shape->n_paths > 0) {
        centre_on(r, shape->box, out);
    }
}

bool ge_recipe_check_flat(const ge_recipe *r, ge_error *err)
{
    const ge_grid grid = ge_recipe_sample_grid(r);
    return ge_grid_length(&grid) <= GE_MAX_VECTOR_LENGTH ||
           GE_FAIL(
               err,
               "the grid has %.0f reference points, and a flat vector holds at most 2^24; use a "
               "coarser resolution, or a raster with layout=grid",
               (double)ge_grid_length(&grid));
}
