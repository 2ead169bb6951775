/* The exact tests, and the tilings built on them, against integer arithmetic. */
#include "kernel/exact.h"
#include "support/encoder.h"
#include "support/harness.h"
#include "support/oracle.h"

static ge_xy random_point(double low, double high)
{
    ge_xy p;
    p.x = random_between(low, high);
    p.y = random_between(low, high);
    return p;
}

TEST(orientation_is_exact_within_a_few_roundings_of_the_line)
{
    int wrong_in_doubles = 0;
    for (int trial = 0; trial < 50000; trial++) {
        const ge_xy a = random_point(-1, 1), b = random_point(-100, 100);
        ge_xy p = ge_xy_mix(a, b, random_between(0, 1));
        for (int nudges = random_below(3); nudges > 0; nudges--)
            p.x = nextafter(p.x, trial % 2 ? -INFINITY : INFINITY);
        const int side = oracle_orientation(a, b, p);
        EXPECT(ge_orientation(a, b, p) == side && ge_orientation(b, a, p) == -side);
        const double area = (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
        wrong_in_doubles += (area > 0) - (area < 0) != side;
    }
    EXPECT(wrong_in_doubles > 1000);
}

TEST(orientation_is_zero_on_the_line_and_positive_to_its_left)
{
    const ge_xy a = {0.1, 0.1}, b = {1e15, 1e15};
    EXPECT(ge_orientation(a, b, (ge_xy){0.3, 0.3}) == 0);
    EXPECT(ge_orientation(a, b, (ge_xy){0.3, nextafter(0.3, 1)}) == 1);
    EXPECT(ge_orientation(a, a, b) == 0);
}

TEST(orientation_sees_the_smallest_step_away_from_zero)
{
    const ge_xy b = {0.2, 0.2}, p = {0.1, 0.1};
    const double least = nextafter(0, 1);
    EXPECT(ge_orientation((ge_xy){least, 0}, b, p) == 1);
    EXPECT(ge_orientation((ge_xy){0, least}, b, p) == -1);
    EXPECT(ge_orientation((ge_xy){1e-190, 0}, (ge_xy){0, 1e-190}, (ge_xy){0, 0}) == 1);
    EXPECT(ge_orientation((ge_xy){-1e100, -1e100}, (ge_xy){1e100, 1e100}, (ge_xy){0, least}) == 1);
}

TEST(every_segment_of_a_small_lattice_is_clipped_exactly)
{
    const ge_box box = {1.2, 1.2, 1.2 + 0.1 * 2, 1.2 + 0.1 * 3};
    ge_xy lattice[64];
    for (int row = 0; row < 8; row++)
        for (int column = 0; column < 8; column++)
            lattice[8 * row + column] = (ge_xy){1.2 + 0.1 * (column - 2), 1.2 + 0.1 * (row - 2)};
    for (const ge_xy *a = lattice; a < lattice + 64; a++)
        for (const ge_xy *b = lattice; b < lattice + 64; b++) {
            double range[2];
            const bool meets = ge_segment_clip(*a, *b, box, range);
            EXPECT(meets == oracle_segment_touches(*a, *b, box));
            for (int i = 0; i < 2 && meets; i++) {
                const ge_xy end = ge_xy_mix(*a, *b, range[i]);
                EXPECT(ge_box_holds(ge_box_pad(box, 1e-15), ge_box_of(&end, 1)));
            }
        }
}

typedef struct {
    ge_window window;
    uint8_t *reports;
} touches;

static bool count_reports(void *data, int64_t row, int64_t first, int64_t end,
                          ge_error *err __attribute__((unused)))
{
    const touches *t = data;
    const ge_range *x = &t->window.x, *y = &t->window.y;
    EXPECT(row >= y->first && row < y->first + y->count);
    EXPECT(first >= x->first && first < end && end <= x->first + x->count);
    for (int64_t i = first; i < end; i++)
        t->reports[(row - y->first) * x->count + i - x->first]++;
    return true;
}

static bool touched(scene s, bool outline, ge_tiling tiling, ge_touch_fn *report, touches *t)
{
    ge_crew crew = {.threads = 1};
    MUST(GE_PUSH(crew.workspaces, NULL, &test_error));
    ge_workspace *workspace = ge_crew_workspace(&crew, 0, &test_error);
    const bool ok = workspace && ge_touched(workspace, &s.shape, outline, &s.grid, tiling,
                                            &t->window, report, t, &test_error);
    ge_crew_free(&crew);
    return ok;
}

/* The boxes that start on the axis, less some at the start. */
static ge_range boxes_on(const ge_axis *axis, ge_tiling tiling)
{
    const int64_t count = (axis->cells + tiling.pitch - 1) / tiling.pitch;
    const int64_t first = random_below((int)count / 8 + 1);
    return (ge_range){first, count - first, NULL};
}

static void check_tiling(scene s, ge_tiling tiling)
{
    touches t = {0};
    t.window.x = boxes_on(&s.grid.x, tiling);
    t.window.y = boxes_on(&s.grid.y, tiling);
    const int64_t columns = t.window.x.count, count = columns * t.window.y.count;
    t.reports = scratch((size_t)count, 1);
    const bool outline = random_below(3) == 0;
    MUST(touched(s, outline, tiling, count_reports, &t));
    const int64_t step = (int64_t)affordable_step(&s) / tiling.pitch + 1;
    for (int64_t i = 0; i < count; i += step) {
        const int64_t column = t.window.x.first + i % columns, row = t.window.y.first + i / columns;
        const double x = (double)(column * tiling.pitch), y = (double)(row * tiling.pitch);
        const ge_box box = {ge_axis_at(&s.grid.x, x), ge_axis_at(&s.grid.y, y),
                            ge_axis_at(&s.grid.x, x + (double)tiling.span),
                            ge_axis_at(&s.grid.y, y + (double)tiling.span)};
        CHECK(t.reports[i] == oracle_touches(&s.shape, box, outline),
              "box (%d, %d) of span %d and pitch %d was reported %d times", (int)column, (int)row,
              (int)tiling.span, (int)tiling.pitch, t.reports[i]);
    }
}

static void check_tilings(scene s)
{
    const ge_tiling tilings[] = {{1, 1}, {3, 3}, {1, 3}, {2, 3}, {3, 1}, {5, 2}};
    for (size_t i = 0; i < GE_COUNT(tilings); i++)
        check_tiling(s, tilings[i]);
}

TEST(each_touched_box_of_an_abutting_overlapping_or_gapped_tiling_is_reported_once)
{
    for_each_scene(check_tilings);
}

TEST(a_side_within_a_millionth_of_whole_cells_is_whole_and_any_other_grows)
{
    EXPECT(ge_cells_over(0.1 + 0.2, 0.1) == 3);
    EXPECT(ge_cells_over(10 + 9e-7, 1) == 10);
    EXPECT(ge_cells_over(10 + 2e-6, 1) == 11);
    EXPECT(ge_cells_over(9.5, 1) == 10);
    EXPECT(ge_cells_over(0, 1) == 1);
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(keys_sort_as_the_c_library_sorts_them_whichever_bits_differ)
{
    for (int trial = 0; trial < 200; trial++) {
        const size_t count = (size_t)random_below(trial % 2 ? 100 : 5000);
        uint64_t *ours = scratch(count + 1, sizeof *ours),
                 *theirs = scratch(count + 1, sizeof *ours);
        const int values = 1 << random_below(20), shift = random_below(45);
        for (size_t i = 0; i < count; i++) {
            ours[i] = (uint64_t)random_below(values) << shift;
            theirs[i] = ours[i] |= (uint64_t)random_below(3);
        }
        ge_sort_keys(ours, count);
        qsort(theirs, count, sizeof *theirs, compare_keys);
        EXPECT(memcmp(ours, theirs, count * sizeof *ours) == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(orientation_is_exact_within_a_few_roundings_of_the_line),
        CASE(orientation_is_zero_on_the_line_and_positive_to_its_left),
        CASE(orientation_sees_the_smallest_step_away_from_zero),
        CASE(every_segment_of_a_small_lattice_is_clipped_exactly),
        CASE(each_touched_box_of_an_abutting_overlapping_or_gapped_tiling_is_reported_once),
        CASE(a_side_within_a_millionth_of_whole_cells_is_whole_and_any_other_grows),
        CASE(keys_sort_as_the_c_library_sorts_them_whichever_bits_differ)};
    return RUN(tests);
}
