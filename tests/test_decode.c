/* Shapes are encoded by the kernel and decoded again; GEOS compares the outcome with the original.
 */
#include "decode/decode.h"
#include "support/encoder.h"
#include "support/harness.h"
#include "support/wkt.h"

#include <geos_c.h>

static const char *const bend = "LINESTRING (4.2 5.1, 15.3 9.4, 17.6 22.8, 27.1 25.3)";
static const char *const ell =
    "POLYGON ((5.2 4.3, 26.1 6.2, 25.3 15.1, 15.4 14.2, 14.3 26.7, 3.3 25.6, 5.2 4.3))";
static const char *const holed = "POLYGON ((4.2 4.3, 27.1 5.2, 26.3 27.7, 5.1 26.2, 4.2 4.3),"
                                 "(10.2 10.4, 19.3 11.1, 15.2 20.8, 10.2 10.4))";

static ge_decoder *decoder;

/* A round trip. Each test starts from 32 x 32 unit cells and float32 MPP. */
static struct {
    ge_coding coding;
    ge_grid grid;
    ge_geometry_type type;
    double tolerance, residual, *values;
    GEOSGeometry *original, *decoded;
} trip;

static double gaussian(void)
{
    const double radius = sqrt(-2 * log(1 - random_between(0, 1)));
    return radius * cos(random_between(0, 2 * M_PI));
}

static void replace(GEOSGeometry **slot, GEOSGeometry *geometry)
{
    if (*slot)
        GEOSGeom_destroy(*slot);
    *slot = geometry;
}

static size_t length(void)
{
    return (size_t)ge_grid_length(&trip.grid);
}

static void encode_wkt(const char *wkt)
{
    set_subject("%s", wkt);
    replace(&trip.original, GEOSGeomFromWKT(wkt));
    EXPECT(trip.original);
    trip.values = encode((scene){shape_from_wkt(wkt), trip.grid}, (job){.coding = trip.coding});
}

static void add_noise(double deviation)
{
    for (size_t i = 0; i < length(); i++)
        trip.values[i] += deviation * gaussian();
    trip.tolerance = deviation;
}

/* Every result must be valid. */
static bool try_decode(void)
{
    ge_draft draft = {0};
    const bool ok =
        ge_decode(decoder, ge_isa_find(NULL, &test_error), &trip.coding, &trip.grid, trip.values,
                  trip.type, trip.tolerance, &draft, &trip.residual, &test_error);
    if (ok) {
        const ge_shape shape = ge_draft_shape(&draft);
        ge_bytes wkb;
        MUST(ge_wkb_write(&shape, draft.type, NULL, &test_arena, &wkb, &test_error));
        replace(&trip.decoded, GEOSGeomFromWKB_buf(wkb.data, wkb.size));
        EXPECT(trip.decoded);
        assert_int_equal(GEOSisValid(trip.decoded), 1);
    }
    ge_draft_free(&draft);
    return ok;
}

static void round_trip(const char *wkt)
{
    encode_wkt(wkt);
    MUST(try_decode());
}

static void assert_near(const GEOSGeometry *expected, double limit)
{
    double distance = 0;
    EXPECT(GEOSHausdorffDistanceDensify(expected, trip.decoded, 0.05, &distance));
    if (!(distance <= limit) || GEOSisEmpty(trip.decoded))
        fail_msg("%s is %g from %s", GEOSGeomToWKT(trip.decoded), distance,
                 GEOSGeomToWKT(expected));
    assert_int_equal(GEOSGeomTypeId(trip.decoded), GEOSGeomTypeId(expected));
}

static void assert_comes_back(const char *wkt, double limit)
{
    round_trip(wkt);
    assert_near(trip.original, limit);
    assert_int_equal(GEOSGetNumCoordinates(trip.decoded), GEOSGetNumCoordinates(trip.original));
    EXPECT(trip.residual <= limit);
}

static void assert_all_kinds_come_back(double limit)
{
    assert_comes_back("POINT (12.3 17.9)", limit);
    assert_comes_back(bend, limit);
    assert_comes_back(ell, limit);
    assert_comes_back(holed, limit);
}

TEST(points_come_back_from_anywhere_in_reach)
{
    for (int i = 0; i < 50; i++) {
        char wkt[80];
        const double x = random_between(-8, 40), y = random_between(-8, 40);
        snprintf(wkt, sizeof wkt, "POINT (%.9f %.9f)", x, y);
        assert_comes_back(wkt, 1e-5);
    }
    assert_comes_back("POINT (4.5 4.5)", 1e-5);
    assert_comes_back("MULTIPOINT ((5.3 6.1), (20.2 9.7), (14.4 25.9), (14.9 25.5))", 1e-5);
    assert_comes_back("MULTIPOINT ((-6 10), (40 22), (15.2 15.7))", 1e-4);
}

TEST(lines_come_back_open_closed_and_in_parts)
{
    assert_comes_back(bend, 1e-4);
    assert_comes_back("LINESTRING (4.5 4.5, 4.5 20.5, 20.5 20.5)", 1e-4);
    assert_comes_back("LINESTRING (6.2 6.1, 25.3 7.7, 22.1 24.4, 8.2 21.3, 6.2 6.1)", 1e-4);
    assert_comes_back("MULTILINESTRING ((4.2 5.1, 27.3 7.4), (6.1 16.2, 15.2 25, 25.7 14.9))",
                      1e-4);
    assert_comes_back("MULTILINESTRING ((4.2 5.1, 28.2 9.1), (16.2 7.1, 13.7 24.9))", 1e-4);
}

TEST(polygons_come_back_with_holes_in_parts_and_thin)
{
    assert_comes_back(ell, 1e-4);
    assert_comes_back(holed, 1e-4);
    assert_comes_back("POLYGON ((8.5 8.5, 24.5 8.5, 24.5 20.5, 8.5 20.5, 8.5 8.5))", 1e-4);
    assert_comes_back("MULTIPOLYGON (((3.2 3.3, 12.1 4.2, 8.3 12.7, 3.2 3.3)),"
                      "((18.2 17.1, 28.3 18.4, 27.1 28.2, 17.7 26.9, 18.2 17.1)))",
                      1e-4);
    assert_comes_back("POLYGON ((4.2 10.6, 27.1 10.7, 27.1 11.1, 4.2 11, 4.2 10.6))", 1e-4);
    assert_comes_back("POLYGON ((10.6 10.6, 11.2 10.7, 11 11.3, 10.6 10.6))", 1e-4);
}

TEST(a_collection_comes_back)
{
    assert_comes_back("GEOMETRYCOLLECTION (POINT (25.2 6.3), LINESTRING (4.1 25.2, 26.3 27.9),"
                      "POLYGON ((3.2 3.3, 14.1 4.2, 8.3 15.7, 3.2 3.3)))",
                      1e-4);
}

TEST(random_star_polygons_come_back)
{
    enum { SHAPES = 30, CORNERS = 7 };
    int exact = 0;
    for (int i = 0; i < SHAPES; i++) {
        ge_xy xy[CORNERS];
        for (int k = 0; k < CORNERS; k++) {
            const double angle = (k + random_between(0, 0.5)) * 0.8976,
                         radius = random_between(6, 13);
            xy[k] = (ge_xy){16 + radius * cos(angle), 16 + radius * sin(angle)};
        }
        char wkt[400] = "POLYGON ((";
        for (int k = 0; k <= CORNERS; k++)
            snprintf(wkt + strlen(wkt), sizeof wkt - strlen(wkt), "%.6f %.6f%s", xy[k % CORNERS].x,
                     xy[k % CORNERS].y, k < CORNERS ? "," : "))");
        round_trip(wkt);
        assert_near(trip.original, 0.15);
        exact += trip.residual < 1e-4 && GEOSGetNumCoordinates(trip.decoded) == CORNERS + 1;
    }
    EXPECT(exact >= SHAPES * 9 / 10);
}

TEST(a_step_that_no_circle_touches_is_made_square)
{
    assert_comes_back("POLYGON ((4 4, 28 4, 28 20, 16.2 20, 16.2 20.4, 4 20.4, 4 4))", 1e-3);
}

TEST(a_notch_that_a_spike_would_fit_is_made_square)
{
    assert_comes_back("POLYGON ((4 4, 28 4, 28 20.7, 13.7 20.7, 13.7 19.3, 12.2 19.3, 12.2 20.7,"
                      "4 20.7, 4 4))",
                      1e-3);
}

TEST(distances_and_doubles_decode)
{
    trip.coding.type = GE_FLOAT64;
    const ge_encoding encodings[] = {GE_MPP, GE_DISTANCE, GE_SIGNED_DISTANCE};
    for (size_t i = 0; i < GE_COUNT(encodings); i++) {
        trip.coding.encoding = encodings[i];
        assert_all_kinds_come_back(1e-5);
    }
}

TEST(floored_and_underflowed_values_are_only_bounds)
{
    trip.coding.floor = 0.1;
    assert_all_kinds_come_back(1e-4);
    trip.coding.floor = 0;
    trip.coding.scale = 0.05;
    assert_all_kinds_come_back(1e-4);
}

TEST(eight_bit_levels_decode)
{
    trip.coding.type = GE_UINT8;
    const char *const shapes[] = {"POINT (12.3 17.9)", bend, ell};
    for (size_t i = 0; i < GE_COUNT(shapes); i++) {
        round_trip(shapes[i]);
        assert_near(trip.original, 0.05);
    }
}

TEST(noise_within_the_tolerance_adds_few_vertices)
{
    const char *const shapes[] = {"POINT (12.3 17.9)", bend, ell};
    for (size_t i = 0; i < 5 * GE_COUNT(shapes); i++) {
        encode_wkt(shapes[i % GE_COUNT(shapes)]);
        add_noise(0.01);
        MUST(try_decode());
        assert_near(trip.original, 0.15);
        EXPECT(GEOSGetNumCoordinates(trip.decoded) <= GEOSGetNumCoordinates(trip.original) + 2);
    }
}

TEST(an_outline_is_a_line_unless_a_polygon_is_asked_for)
{
    trip.coding.outline = true;
    round_trip(ell);
    GEOSGeometry *ring = GEOSBoundary(trip.original);
    assert_near(ring, 1e-4);
    GEOSGeom_destroy(ring);
    trip.type = GE_AS_POLYGON;
    assert_comes_back(holed, 1e-4);
}

TEST(corners_oblong_cells_and_scattered_points_decode)
{
    trip.grid.corner = true;
    assert_all_kinds_come_back(1e-4);
    trip.grid = (ge_grid){.x = {0, 1, 0, 32}, .y = {-4, 2, 2, 16}};
    assert_all_kinds_come_back(1e-4);

    static ge_xy xy[1500];
    for (size_t i = 0; i < GE_COUNT(xy); i++) {
        xy[i].x = random_between(0, 32);
        xy[i].y = random_between(0, 32);
    }
    ge_points points;
    MUST(ge_points_build(xy, GE_COUNT(xy), &test_arena, &points, &test_error));
    trip.grid = (ge_grid){.points = &points};
    assert_all_kinds_come_back(1e-4);
}

TEST(a_large_grid_at_utm_coordinates_decodes)
{
    trip.grid = (ge_grid){.x = {385000, 0.125, 0, 256}, .y = {6672000, 0.125, 0, 256}};
    trip.coding.scale = 0.125;
    assert_comes_back("POLYGON ((385004.2 6672004.3, 385027.1 6672005.2, 385015.3 6672012.7,"
                      "385005.1 6672026.2, 385004.2 6672004.3))",
                      1e-5);
}

TEST(shapes_that_leave_the_grid_are_right_on_it)
{
    const char *const shapes[] = {"LINESTRING (-9 3.3, 14.2 12.7, 45 30.1)",
                                  "POLYGON ((-10 -10, 20.3 -8, 17.2 18.4, -12 22, -10 -10))",
                                  "POLYGON ((-9 -9, 50 -9, 50 50, -9 50, -9 -9))",
                                  "POLYGON ((-9 -9, 50 -9, 50 50, -9 50, -9 -9), (10.2 10.4, 19.3 "
                                  "11.1, 15.2 20.8, 10.2 10.4))"};
    GEOSGeometry *inner = GEOSGeom_createRectangle(0.5, 0.5, 31.5, 31.5);
    for (size_t i = 0; i < GE_COUNT(shapes); i++) {
        round_trip(shapes[i]);
        EXPECT(trip.residual < 1e-4);
        replace(&trip.original, GEOSIntersection(trip.original, inner));
        replace(&trip.decoded, GEOSIntersection(trip.decoded, inner));
        assert_near(trip.original, 1e-4);
    }
    GEOSGeom_destroy(inner);
}

TEST(the_type_asked_for_is_given_and_the_residual_tells_the_price)
{
    const char *const shapes[] = {"POINT (12.3 17.9)", bend, ell};
    for (int dimension = 0; dimension < 3; dimension++)
        for (int given = 0; given < 3; given++) {
            trip.type = (ge_geometry_type)(GE_AS_POINT + dimension);
            round_trip(shapes[given]);
            assert_int_equal(GEOSGeom_getDimensions(trip.decoded), dimension);
            EXPECT(given != dimension || trip.residual < 1e-4);
            EXPECT(given <= dimension || trip.residual > 1e-3);
        }
}

TEST(the_residual_is_the_largest_mismatch_in_grid_units)
{
    trip.grid = (ge_grid){.x = {0, 2, 0, 16}, .y = {0, 2, 0, 16}};
    trip.coding = (ge_coding){.encoding = GE_DISTANCE, .type = GE_FLOAT64};
    encode_wkt(ell);
    add_noise(0.05);
    MUST(try_decode());
    double largest = 0;
    for (int row = 0; row < 16; row++)
        for (int column = 0; column < 16; column++) {
            GEOSGeometry *point = GEOSGeom_createPointFromXY(2 * column + 1, 2 * row + 1);
            double distance = 0;
            EXPECT(GEOSDistance(point, trip.decoded, &distance));
            largest = fmax(largest, fabs(distance - fmax(trip.values[16 * row + column], 0)));
            GEOSGeom_destroy(point);
        }
    EXPECT(fabs(trip.residual - largest) < 1e-9);
}

TEST(the_zone_holds_the_shape_and_little_more)
{
    trip.type = GE_AS_ZONE;
    const char *const shapes[] = {"POINT (12.3 17.9)", bend, ell, holed};
    for (size_t i = 0; i < GE_COUNT(shapes); i++) {
        round_trip(shapes[i]);
        assert_int_equal(GEOSCovers(trip.decoded, trip.original), 1);
        GEOSGeometry *near = GEOSBuffer(trip.original, 1, 8);
        assert_int_equal(GEOSCovers(near, trip.decoded), 1);
        GEOSGeom_destroy(near);
    }
}

TEST(div_decodes_to_the_union_of_its_cells)
{
    trip.coding = (ge_coding){.encoding = GE_DIV, .type = GE_UINT8};
    round_trip(
        "MULTILINESTRING ((2.5 2.5, 6.5 2.5, 6.5 5.5, 2.5 5.5, 2.5 2.5), (7.2 6.5, 7.8 6.5))");
    replace(&trip.original,
            GEOSGeomFromWKT("MULTIPOLYGON (((2 2, 7 2, 7 6, 2 6, 2 2),"
                            "(3 3, 6 3, 6 5, 3 5, 3 3)), ((7 6, 8 6, 8 7, 7 7, 7 6)))"));
    assert_int_equal(GEOSEquals(trip.decoded, trip.original), 1);
    assert_int_equal(GEOSGetNumCoordinates(trip.decoded), 15);
}

TEST(no_shape_decodes_to_an_empty_geometry)
{
    for (int encoding = GE_MPP; encoding <= GE_SIGNED_DISTANCE; encoding++)
        for (int type = GE_AS_AUTO; type <= GE_AS_ZONE; type++) {
            trip.coding.encoding = (ge_encoding)encoding;
            trip.type = (ge_geometry_type)type;
            round_trip("LINESTRING EMPTY");
            assert_int_equal(GEOSisEmpty(trip.decoded), 1);
            EXPECT(trip.residual == 0);
        }
}

TEST(nan_and_infinite_proximity_are_errors_that_name_the_position)
{
    encode_wkt(bend);
    trip.values[77] = NAN;
    REFUSED(try_decode(), "position 77 is NaN");
    trip.values[77] = INFINITY;
    REFUSED(try_decode(), "position 77");
}

TEST(values_that_no_shape_gives_decode_validly_and_repeatably)
{
    for (int64_t i = 0; i < 40; i++) {
        trip.grid = (ge_grid){.x = {0, 1, 0, 1 + i % 8}, .y = {0, 1, 0, 1 + i % 11}};
        trip.type = (ge_geometry_type)(i % 5);
        encode_wkt(bend);
        for (size_t k = 0; k < length(); k++)
            trip.values[k] = random_between(-0.1, 1.1);
        MUST(try_decode());
        replace(&trip.original, GEOSGeom_clone(trip.decoded));
        MUST(try_decode());
        assert_int_equal(GEOSEqualsExact(trip.decoded, trip.original, 0), 1);
    }
}

static int start_trip(void **state)
{
    (void)state;
    memset(&trip, 0, sizeof trip);
    trip.coding = (ge_coding){.encoding = GE_MPP, .type = GE_FLOAT32, .scale = 1};
    trip.grid = (ge_grid){.x = {0, 1, 0, 32}, .y = {0, 1, 0, 32}};
    trip.tolerance = -1;
    return 0;
}

static int end_trip(void **state)
{
    replace(&trip.original, NULL);
    replace(&trip.decoded, NULL);
    return end_test(state);
}

#define TRIP(name) cmocka_unit_test_setup_teardown(name, start_trip, end_trip)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIP(points_come_back_from_anywhere_in_reach),
        TRIP(lines_come_back_open_closed_and_in_parts),
        TRIP(polygons_come_back_with_holes_in_parts_and_thin),
        TRIP(a_collection_comes_back),
        TRIP(random_star_polygons_come_back),
        TRIP(a_step_that_no_circle_touches_is_made_square),
        TRIP(a_notch_that_a_spike_would_fit_is_made_square),
        TRIP(distances_and_doubles_decode),
        TRIP(floored_and_underflowed_values_are_only_bounds),
        TRIP(eight_bit_levels_decode),
        TRIP(noise_within_the_tolerance_adds_few_vertices),
        TRIP(an_outline_is_a_line_unless_a_polygon_is_asked_for),
        TRIP(corners_oblong_cells_and_scattered_points_decode),
        TRIP(a_large_grid_at_utm_coordinates_decodes),
        TRIP(shapes_that_leave_the_grid_are_right_on_it),
        TRIP(the_type_asked_for_is_given_and_the_residual_tells_the_price),
        TRIP(the_residual_is_the_largest_mismatch_in_grid_units),
        TRIP(the_zone_holds_the_shape_and_little_more),
        TRIP(div_decodes_to_the_union_of_its_cells),
        TRIP(no_shape_decodes_to_an_empty_geometry),
        TRIP(nan_and_infinite_proximity_are_errors_that_name_the_position),
        TRIP(values_that_no_shape_gives_decode_validly_and_repeatably),
    };
    initGEOS(NULL, NULL);
    decoder = ge_decoder_new(&test_error);
    const int failed = decoder ? RUN(tests) : 1;
    ge_decoder_free(decoder);
    finishGEOS();
    return failed;
}
