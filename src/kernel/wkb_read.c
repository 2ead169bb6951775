#include "kernel/wkb.h"

#include <string.h>

enum {
    CIRCULARSTRING = 8,
    COMPOUNDCURVE,
    CURVEPOLYGON,
    MULTICURVE,
    MULTISURFACE,
    POLYHEDRALSURFACE = 15,
    TIN,
    TRIANGLE,
};

/* Keeps a few bytes of input from asking for any amount of memory. */
enum { MAX_CURVED_VERTICES = 1 << 24 };

typedef struct {
    const uint8_t *at, *end;
    double arc_tolerance;
    ge_draft *draft;
    ge_error *err;
} reader;

typedef struct {
    uint32_t type;
    bool swapped, has_z, has_m;
} header;

static bool need(const reader *r, uint64_t bytes)
{
    return bytes <= (uint64_t)(r->end - r->at) || GE_FAIL(r->err, "the WKB geometry is truncated");
}

static bool read_word(reader *r, const header *h, uint32_t *word)
{
    GE_TRY(need(r, 4));
    memcpy(word, r->at, 4);
    r->at += 4;
    *word = h->swapped ? __builtin_bswap32(*word) : *word;
    return true;
}

static double take_double(reader *r, const header *h)
{
    uint64_t bits = 0;
    memcpy(&bits, r->at, 8);
    r->at += 8;
    bits = h->swapped ? __builtin_bswap64(bits) : bits;
    double value = 0;
    memcpy(&value, &bits, 8);
    return value;
}

static bool read_header(reader *r, header *h)
{
    GE_TRY(need(r, 1));
    const uint8_t order = *r->at++;
    if (order > 1)
        return GE_FAIL(r->err, "the geometry is not WKB: its byte order mark is %u", order);
    h->swapped = order != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    uint32_t word = 0, srid = 0;
    GE_TRY(read_word(r, h, &word));
    const uint32_t iso = word & 0x1FFFFFFFU, dimensions = iso / 1000;
    h->type = dimensions <= 3 ? iso % 1000 : iso;
    h->has_z = (word & 0x80000000U) || (dimensions & 1);
    h->has_m = (word & 0x40000000U) || (dimensions & 2);
    return !(word & 0x20000000U) || read_word(r, h, &srid);
}

static bool read_vertices(reader *r, const header *h, uint32_t count)
{
    GE_TRY(need(r, (uint64_t)count * 8 * (2U + h->has_z + h->has_m)));
    GE_TRY(ge_draft_reserve(r->draft, count, r->err));
    if (count > 0 && !h->swapped && !h->has_z && !h->has_m && !ge_draft_has_zm(r->draft)) {
        memcpy(r->draft->xy.at + r->draft->xy.n, r->at, count * sizeof(ge_xy));
        r->draft->xy.n += count;
        r->at += count * sizeof(ge_xy);
        return true;
    }
    for (uint32_t i = 0; i < count; i++) {
        ge_xy xy;
        ge_xy zm = {0, 0};
        xy.x = take_double(r, h);
        xy.y = take_double(r, h);
        if (h->has_z)
            zm.x = take_double(r, h);
        if (h->has_m)
            zm.y = take_double(r, h);
        ge_draft_put(r->draft, xy, zm);
    }
    return true;
}

static bool read_sequence(reader *r, const header *h)
{
    uint32_t count = 0;
    return read_word(r, h, &count) && read_vertices(r, h, count);
}

typedef struct {
    ge_xy xy, zm;
} vertex;

/* Adds the vertices after `a` of the arc to `b` that turns by `sweep` about a + `centre`. */
static bool add_chords(reader *r, vertex a, vertex b, ge_xy centre, double sweep)
{
    const double radius = hypot(centre.x, centre.y);
    const double tolerance =
        r->arc_tolerance > 0 ? r->arc_tolerance : 1e-4 * radius * GE_MIN(fabs(sweep), 1);
    /* A chord over the angle t is at most radius * t^2 / 8 from its arc. */
    const double steps = ceil(fabs(sweep) * sqrt(radius / (8 * tolerance)));
    if (steps + (double)r->draft->xy.n > MAX_CURVED_VERTICES)
        return GE_FAIL(r->err, "its arcs need more than %d vertices at this resolution",
                       MAX_CURVED_VERTICES);
    for (int i = 1; i < steps; i++) {
        /* Rotating about `a`, with 1 - cos in this form, stays accurate for a nearly straight arc.
         */
        const double t = i / steps, sine = sin(sweep * t), half = sin(sweep * t / 2);
        const double versine = 2 * half * half;
        const ge_xy at = {a.xy.x + versine * centre.x + sine * centre.y,
                          a.xy.y + versine * centre.y - sine * centre.x};
        GE_TRY(ge_draft_add(r->draft, at, ge_xy_mix(a.zm, b.zm, t), r->err));
    }
    return ge_draft_add(r->draft, b.xy, b.zm, r->err);
}

static bool add_arc(reader *r, vertex a, vertex m, vertex b)
{
    const ge_xy u = {m.xy.x - a.xy.x, m.xy.y - a.xy.y}, v = {b.xy.x - a.xy.x, b.xy.y - a.xy.y};
    const ge_xy w = {b.xy.x - m.xy.x, b.xy.y - m.xy.y};
    const double cross = u.x * v.y - u.y * v.x;
    const double u2 = u.x * u.x + u.y * u.y, v2 = v.x * v.x + v.y * v.y;
    ge_xy centre = {u.x / 2, u.y / 2};
    double first = M_PI, second = M_PI;
    if (v2 > 0) {
        centre = (ge_xy){(u2 * v.y - v2 * u.y) / (2 * cross), (v2 * u.x - u2 * v.x) / (2 * cross)};
        /* Each half turns by twice the triangle's angle opposite its chord. */
        first = 2 * atan2(cross, v.x * w.x + v.y * w.y);
        second = 2 * atan2(cross, u.x * v.x + u.y * v.y);
    }
    /* Points in a line are joined straight; ge_draft_end_path refuses any that are not finite. */
    if (!(u2 > 0) || (v2 > 0 && !(fabs(cross) > 1e-12 * sqrt(u2) * sqrt(v2))) ||
        !isfinite(centre.x + centre.y))
        return ge_draft_add(r->draft, m.xy, m.zm, r->err) &&
               ge_draft_add(r->draft, b.xy, b.zm, r->err);
    return add_chords(r, a, m, centre, first) &&
           add_chords(r, m, b, (ge_xy){centre.x - u.x, centre.y - u.y}, second);
}

static bool read_arcs(reader *r, const header *h)
{
    ge_draft *draft = r->draft;
    uint32_t count = 0;
    GE_TRY(read_word(r, h, &count));
    if (count == 0)
        return true;
    if (count % 2 == 0)
        return GE_FAIL(r->err, "a circular string has %u points; it needs an odd number", count);
    draft->curved = true;
    GE_TRY(read_vertices(r, h, 1));
    for (uint32_t i = 1; i < count; i += 2) {
        GE_TRY(read_vertices(r, h, 2));
        vertex v[3];
        for (size_t k = 0; k < 3; k++)
            v[k] = (vertex){draft->xy.at[draft->xy.n - 3 + k],
                            ge_draft_zm(draft, draft->xy.n - 3 + k)};
        draft->xy.n -= 2;
        GE_TRY(add_arc(r, v[0], v[1], v[2]));
    }
    return true;
}

/* Adds a curve's vertices to the current path. */
static bool read_curve(reader *r, const header *h, bool may_be_compound)
{
    if (h->type == GE_WKB_LINESTRING)
        return read_sequence(r, h);
    if (h->type == CIRCULARSTRING)
        return read_arcs(r, h);
    if (h->type != COMPOUNDCURVE || !may_be_compound)
        return GE_FAIL(r->err, "WKB type %u stands where a curve must", h->type);
    uint32_t count = 0;
    GE_TRY(read_word(r, h, &count));
    for (header piece; count > 0; count--)
        GE_TRY(read_header(r, &piece) && read_curve(r, &piece, false));
    return true;
}

static bool read_polygon(reader *r, const header *h)
{
    uint32_t count = 0;
    GE_TRY(read_word(r, h, &count));
    ge_draft_new_polygon(r->draft);
    for (header ring; count > 0; count--) {
        GE_TRY(h->type == CURVEPOLYGON ? read_header(r, &ring) && read_curve(r, &ring, true)
                                       : read_sequence(r, h));
        GE_TRY(ge_draft_end_path(r->draft, GE_RING, r->err));
    }
    return true;
}

static bool read_point(reader *r, const header *h)
{
    GE_TRY(read_vertices(r, h, 1));
    const ge_xy point = r->draft->xy.at[r->draft->xy.n - 1];
    /* This is how WKB spells POINT EMPTY. */
    if (isnan(point.x) && isnan(point.y))
        r->draft->xy.n--;
    return ge_draft_end_path(r->draft, GE_POINT, r->err);
}

/* The type that a geometry has once its arcs are chords; 0 for an unknown one. */
static uint32_t linear_type(uint32_t type)
{
    static const uint8_t linear[] = {
        [CIRCULARSTRING] = GE_WKB_LINESTRING, [COMPOUNDCURVE] = GE_WKB_LINESTRING,
        [CURVEPOLYGON] = GE_WKB_POLYGON,      [MULTICURVE] = GE_WKB_MULTILINESTRING,
        [MULTISURFACE] = GE_WKB_MULTIPOLYGON, [POLYHEDRALSURFACE] = GE_WKB_MULTIPOLYGON,
        [TIN] = GE_WKB_MULTIPOLYGON,          [TRIANGLE] = GE_WKB_POLYGON};
    return type <= GE_WKB_COLLECTION ? type : type < GE_COUNT(linear) ? linear[type] : 0;
}

static bool read_geometry(reader *r, const header *h, int depth)
{
    switch (linear_type(h->type)) {
    case 0:
        return GE_FAIL(r->err, "WKB type %u is unknown", h->type);
    case GE_WKB_POINT:
        return read_point(r, h);
    case GE_WKB_LINESTRING:
        return read_curve(r, h, true) && ge_draft_end_path(r->draft, GE_LINE, r->err);
    case GE_WKB_POLYGON:
        return read_polygon(r, h);
    default:
        break;
    }
    if (depth >= GE_MAX_NESTING)
        return GE_FAIL(r->err, "the geometry is nested more than %d deep", GE_MAX_NESTING);
    uint32_t count = 0;
    GE_TRY(read_word(r, h, &count));
    for (header member; count > 0; count--)
        GE_TRY(read_header(r, &member) && read_geometry(r, &member, depth + 1));
    return true;
}

bool ge_wkb_read(ge_bytes wkb, double arc_tolerance, ge_draft *draft, ge_error *err)
{
    reader r = {wkb.data, wkb.data + wkb.size, arc_tolerance, draft, err};
    header h;
    ge_draft_clear(draft);
    GE_TRY(read_header(&r, &h));
    draft->type = linear_type(h.type);
    draft->has_z = h.has_z;
    draft->has_m = h.has_m;
    return read_geometry(&r, &h, 0);
}
