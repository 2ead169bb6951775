/* Every encoding and type against brute force. */
#include "support/encoder.h"
#include "support/harness.h"
#include "support/oracle.h"
#include "support/wkt.h"

/* `points` are the reference points if the grid has scattered ones. */
static void check_distances(scene s, bool clip, const ge_xy *points)
{
    const size_t count = (size_t)ge_grid_length(&s.grid), step = affordable_step(&s);
    const ge_box box = ge_grid_box(&s.grid);
    double *exact = scratch(count, sizeof *exact);
    for (size_t i = 0; i < count; i += step)
        exact[i] = oracle_signed_distance(&s.shape, points ? points[i] : oracle_point(&s.grid, i),
                                          clip ? &box : NULL);
    /* A large grid takes a few of the codings; a small one takes them all. */
    const int skip = count > 1000 ? 6 : 1;
    FOR_EACH_ISA (isa)
        for (int c = random_below(skip); c < CODINGS; c += skip) {
            const job j = {coding_number(c, s.grid.x.step), .isa = isa, .clip = clip};
            if (j.coding.encoding == GE_DIV)
                continue;
            const void *stored = encode_scenes(&s, 1, j);
            for (size_t i = 0; i < count; i += step) {
                const double value = ge_value_get(j.coding.type, stored, i);
                CHECK(oracle_accepts(&j.coding, value, exact[i], oracle_slack(&s.grid)),
                      "%s: value %zu is %.17g at distance %.17g", describe(j), i, value, exact[i]);
            }
        }
}

static void check_cells(scene s)
{
    const size_t count = (size_t)ge_grid_length(&s.grid), step = affordable_step(&s);
    for (int c = 0; c < CODINGS; c++) {
        const job j = {coding_number(c, 1), .clip = random_below(2)};
        if (j.coding.encoding != GE_DIV)
            continue;
        const double *values = encode(s, j);
        for (size_t i = (size_t)c % step; i < count; i += step)
            CHECK(values[i] == oracle_touches(&s.shape, oracle_cell(&s.grid, i), j.coding.outline),
                  "%s: cell %zu is %g", describe(j), i, values[i]);
    }
}

static void check_centres(scene s)
{
    check_distances(s, false, NULL);
}

static void check_corners(scene s)
{
    s.grid.corner = true;
    check_distances(s, false, NULL);
}

static void check_clipped(scene s)
{
    s.grid.corner = random_below(2);
    check_distances(s, true, NULL);
}

static void check_scattered(scene s)
{
    const size_t count = 1 + (size_t)random_below(random_below(3) ? 40 : 600);
    ge_xy *xy = scratch(count, sizeof *xy);
    for (size_t i = 0; i < count; i++) {
        xy[i] = oracle_point(&s.grid, (size_t)random_below((int)ge_grid_length(&s.grid)));
        xy[i].x += random_below(2) ? random_between(-1, 1) * s.grid.x.step : 0;
    }
    ge_points points;
    MUST(ge_points_build(xy, count, &test_arena, &points, &test_error));
    s.grid.points = &points;
    check_distances(s, false, xy);
}

static void check_every_encoding(scene s)
{
    check_centres(s);
    check_cells(s);
}

TEST(distances_and_mpp_at_cell_centres_are_within_their_bounds)
{
    for_each_scene(check_centres);
}

TEST(corner_anchors_measure_from_the_cell_corners)
{
    for_each_scene(check_corners);
}

TEST(clipping_keeps_the_part_on_the_grid_and_the_cut_is_no_ring)
{
    for_each_scene(check_clipped);
}

TEST(scattered_points_keep_the_order_given)
{
    for_each_scene(check_scattered);
}

TEST(div_marks_exactly_the_closed_cells_that_are_touched)
{
    for_each_scene(check_cells);
}

TEST(a_union_has_the_values_of_all_its_members)
{
    const ge_grid grid = grid_at(700.1, 900.2, 0.3, 19, 14);
    ge_shape shapes[40] = {ge_shape_none()};
    size_t members[GE_COUNT(shapes)] = {0};
    for (size_t i = 1; i < GE_COUNT(shapes); i++) {
        shapes[i] = random_shape(&grid);
        members[i] = i;
    }
    for (size_t count = 0; count < GE_COUNT(shapes); count += 1 + count / 3) {
        set_subject("%zu members", count);
        scene s = {.grid = grid};
        MUST(ge_shape_union(shapes, members, count, &test_arena, &s.shape, &test_error));
        check_every_encoding(s);
    }
}

TEST(a_spiral_deep_enough_for_five_index_levels_is_exact)
{
    enum { VERTICES = 100000 };
    ge_draft draft = {0};
    for (int i = 0; i < VERTICES; i++) {
        const double radius = 40.0 * i / VERTICES + random_between(0, 0.1), angle = 2 * radius;
        const ge_xy xy = {radius * cos(angle), radius * sin(angle)};
        MUST(ge_draft_add(&draft, xy, xy, &test_error));
    }
    MUST(ge_draft_end_path(&draft, GE_RING, &test_error));
    const scene s = {finish_draft(&draft), grid_at(-45, -11, 0.3, 300, 70)};
    EXPECT(s.shape.index->top == 4);
    check_every_encoding(s);
}

TEST(no_shape_gives_zero_or_infinity)
{
    const scene s = {ge_shape_none(), grid_at(0, 0, 1, 5, 3)};
    for (int c = 0; c < CODINGS; c++) {
        const job j = {coding_number(c, 1), .clip = c % 2};
        const bool zero = j.coding.encoding == GE_MPP || j.coding.encoding == GE_DIV;
        const double *values = encode(s, j);
        for (int i = 0; i < 15; i++)
            CHECK(values[i] == (zero ? 0 : INFINITY), "%s gives %g", describe(j), values[i]);
    }
}

TEST(a_cut_bounds_the_interior_and_is_never_the_nearest_ring)
{
    const ge_grid grid = grid_at(100, 100, 1, 9, 7);
    for (int vertices = 5; vertices <= 5000; vertices *= 10) {
        ge_draft draft = {0};
        for (int i = 0; i < vertices; i++) {
            const double angle = 2 * M_PI * i / vertices;
            const ge_xy xy = {104 + 20 * cos(angle), 104 + 20 * sin(angle)};
            MUST(ge_draft_add(&draft, xy, xy, &test_error));
        }
        MUST(ge_draft_end_path(&draft, GE_FILL, &test_error));
        set_subject("%d vertices", vertices);
        check_every_encoding((scene){ge_draft_shape(&draft), grid});
        MUST(ge_draft_add_xy(&draft, (ge_xy){160, 100}, &test_error));
        MUST(ge_draft_end_path(&draft, GE_EDGE, &test_error));
        check_every_encoding((scene){finish_draft(&draft), grid});
    }
}

TEST(the_worked_example_starts_at_the_south_west_corner)
{
    scene s = {shape_from_wkt("POINT (23 37)"), grid_at(0, 0, 20, 5, 5)};
    s.grid.corner = true;
    const double *values = encode(s, (job){.coding = {GE_MPP, GE_FLOAT64, .scale = 20}});
    const double expected[] = {0.11323363, 0.15628545, 0.13055936};
    EXPECT(ge_grid_length(&s.grid) == 36);
    for (size_t i = 0; i < GE_COUNT(expected); i++)
        EXPECT(fabs(values[i] - expected[i]) < 1e-8);
}

TEST(mpp_keeps_its_relative_accuracy_until_it_underflows)
{
    const scene s = {shape_from_wkt("POINT (0 0.5)"), grid_at(0, 0, 1, 20000, 1)};
    const ge_coding codings[] = {{GE_MPP, GE_FLOAT32, .scale = 211.3},
                                 {GE_MPP, GE_FLOAT32, .scale = 9001},
                                 {GE_MPP, GE_FLOAT64, .scale = 26.1},
                                 {GE_MPP, GE_UINT8, .scale = 3000}};
    FOR_EACH_ISA (isa)
        for (size_t c = 0; c < GE_COUNT(codings); c++) {
            const job j = {codings[c], .isa = isa};
            const double *values = encode(s, j);
            for (int i = 0; i < s.grid.x.cells; i++)
                CHECK(oracle_accepts(&j.coding, values[i], i + 0.5, 0), "%s: value %d is %.17g",
                      describe(j), i, values[i]);
        }
}

TEST(a_value_equal_to_the_floor_becomes_zero)
{
    const scene s = {shape_from_wkt("POINT (0 0.5)"), grid_at(0, 0, 1, 3, 1)};
    FOR_EACH_ISA (isa)
        for (ge_type type = GE_FLOAT32; type <= GE_FLOAT64; type++) {
            job j = {{GE_MPP, type, .scale = 1}, .isa = isa};
            const double middle = j.coding.floor = encode(s, j)[1];
            EXPECT(encode(s, j)[1] == 0);
            j.coding.floor = nextafter(middle, 0);
            EXPECT(encode(s, j)[1] == middle);
        }
}

TEST(values_do_not_depend_on_the_unit_of_length)
{
    const ge_grid grid = grid_at(64, 64, 1, 12, 10);
    for (int trial = 0; trial < 4 * CODINGS; trial++) {
        const scene s = {random_shape(&grid), grid};
        const double unit = ldexp(1, trial / CODINGS % 2 ? 300 : -300);
        ge_draft draft = {0};
        for (const ge_path *path = s.shape.paths; path < s.shape.paths + s.shape.n_paths; path++) {
            draft.polygons = path->polygon;
            for (const ge_xy *v = path->xy; v < path->xy + path->count; v++)
                MUST(ge_draft_add(&draft, (ge_xy){v->x * unit, v->y * unit}, *v, &test_error));
            MUST(ge_draft_end_path(&draft, path->kind, &test_error));
        }
        const scene scaled = {finish_draft(&draft), grid_at(64 * unit, 64 * unit, unit, 12, 10)};
        const job j = {.coding = coding_number(trial, 1)};
        const bool is_length = j.coding.encoding != GE_MPP && j.coding.encoding != GE_DIV;
        if (is_length && j.coding.type == GE_FLOAT32)
            continue;
        const double *expected = encode(s, j);
        const double *values = encode(scaled, (job){.coding = coding_number(trial, unit)});
        for (int i = 0; i < ge_grid_length(&grid); i++)
            CHECK(values[i] == expected[i] * (is_length ? unit : 1), "%s in units of %g",
                  describe(j), unit);
    }
}

TEST(a_value_that_missing_parts_could_change_is_an_error)
{
    scene s = {shape_from_wkt("POINT (0.5 0.5)"), grid_at(0, 0, 1, 20, 1)};
    const job distance = {.coding = {.encoding = GE_DISTANCE, .type = GE_FLOAT64}};
    s.shape.trusted = 19;
    EXPECT(encode(s, distance)[19] == 19);
    s.shape.trusted = 18;
    EXPECT(encode(s, (job){.coding = {GE_MPP, GE_UINT8, .scale = 1}})[19] == 0);

    const ge_request request = request_for(&s, 1, distance);
    ge_crew crew = {.threads = 1, .isa = next_isa(NULL)};
    REFUSED(ge_encode(&crew, &request, &test_error), "nearest point");
    ge_crew_free(&crew);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(distances_and_mpp_at_cell_centres_are_within_their_bounds),
        CASE(corner_anchors_measure_from_the_cell_corners),
        CASE(clipping_keeps_the_part_on_the_grid_and_the_cut_is_no_ring),
        CASE(scattered_points_keep_the_order_given),
        CASE(div_marks_exactly_the_closed_cells_that_are_touched),
        CASE(a_union_has_the_values_of_all_its_members),
        CASE(a_spiral_deep_enough_for_five_index_levels_is_exact),
        CASE(no_shape_gives_zero_or_infinity),
        CASE(a_cut_bounds_the_interior_and_is_never_the_nearest_ring),
        CASE(the_worked_example_starts_at_the_south_west_corner),
        CASE(mpp_keeps_its_relative_accuracy_until_it_underflows),
        CASE(a_value_equal_to_the_floor_becomes_zero),
        CASE(values_do_not_depend_on_the_unit_of_length),
        CASE(a_value_that_missing_parts_could_change_is_an_error)};
    return RUN(tests);
}
