/* Exact nearest distances by culling. Compiled once for each instruction set.
 *
 * A block of reference points has a list of candidates: index nodes at first, then segments. It is
 * divided into parts, one to a vector lane. For each part take p, a point of the shape near its
 * centre. For a candidate C,
 *     d(x, C)^2 - |x - p|^2 = min over q in C of (|x - q|^2 - |x - p|^2)
 * is a minimum of functions linear in x, so it is concave and least at a corner of the part. If it
 * is positive at all four corners, C is nowhere the nearest there and is dropped. This repeats
 * until measuring every point against every survivor is cheaper than culling again.
 *
 * Culling keeps all that is within rounding of the nearest, so each result is the minimum of one
 * formula over all segments, whatever the blocks were. */
#include "kernel/exact.h"
#include "kernel/index.h"
#include "kernel/isa.h"
#include "kernel/simd.h"

/* Rows measured in one pass over the segments; a strip is that many vectors. */
enum { STRIP = 4, MAX_PARTS = 16 };
/* Measured on real data: a list of segments is culled if longer than FEW_SEGMENTS, and a list of
 * nodes is opened when it is as short as FEW_NODES. */
enum { FEW_SEGMENTS = 6, FEW_NODES = 24 };
/* The share of a squared length that rounding cannot reach. */
#define ROUNDING 0x1p-44

/* From a to a + d; u is d / |d|^2. */
typedef struct {
    ge_xy a, d, u;
} segment;

enum { SEGMENTS = -1 };

typedef struct {
    const void **items; /* segments, or nodes of one level */
    size_t count;
    int level;
    double size2; /* no item's squared diagonal is larger */
} list;

typedef struct {
    int x, y, width, height;
} block;

typedef struct {
    int count;
    bool are_points;
    block blocks[MAX_PARTS];
    double x[2][MAX_PARTS], y[2][MAX_PARTS]; /* their corners */
} parts;

typedef struct {
    ge_search is;
    bool measured;
} search;

GE_INLINE void *memory_at(search *s, int depth, size_t bytes)
{
    return GE_RESERVE(s->is.memory->lists[depth], bytes + 1, s->is.err)
               ? s->is.memory->lists[depth].at
               : NULL;
}

/* Room for `most` items; the segments themselves lie after the pointers to them. */
GE_INLINE bool start_list(search *s, int depth, size_t most, int level, list *l, segment **store)
{
    const size_t each = sizeof(void *) + (level == SEGMENTS ? sizeof(segment) : 0);
    *l = (list){(const void **)memory_at(s, depth, most * each), 0, level, 0};
    GE_TRY(l->items);
    *store = (segment *)(l->items + most);
    return true;
}

GE_INLINE void add_segment(list *l, segment *store, ge_xy a, ge_xy b)
{
    const ge_xy d = {b.x - a.x, b.y - a.y};
    const double length2 = d.x * d.x + d.y * d.y, inverse = 1 / (length2 + 1e-280);
    store[l->count] = (segment){a, d, {d.x * inverse, d.y * inverse}};
    l->items[l->count] = &store[l->count];
    l->size2 = GE_MAX(l->size2, length2);
    l->count++;
}

GE_INLINE void add_path(list *l, segment *store, const ge_path *path, const ge_box *clip)
{
    const uint32_t count = path->kind == GE_FILL ? 0 : ge_path_segments(path);
    const ge_xy *from = path->xy, *to = from + ge_path_step(path);
    double part[2];
    for (uint32_t i = 0; i < count; i++)
        if (!clip)
            add_segment(l, store, from[i], to[i]);
        else if (ge_segment_clip(from[i], to[i], *clip, part))
            add_segment(l, store, ge_xy_mix(from[i], to[i], part[0]),
                        part[1] < 1 ? ge_xy_mix(from[i], to[i], part[1]) : to[i]);
}

GE_INLINE void add_nodes(list *l, const ge_level *level, size_t first)
{
    for (size_t i = first; i < GE_MIN(first + GE_FANOUT, level->count); i++) {
        const double side = ge_box_longer_side(level->nodes[i].box);
        l->items[l->count++] = &level->nodes[i];
        l->size2 = GE_MAX(l->size2, 2 * side * side);
    }
}

/* Replaces nodes by their children. */
static bool open_nodes(search *s, const list *nodes, int depth, list *out)
{
    const ge_index *index = s->is.shape->index;
    const size_t each = nodes->level == 0 ? GE_RUN_SEGMENTS : GE_FANOUT;
    list l;
    segment *store = NULL;
    GE_TRY(start_list(s, depth, nodes->count * each, nodes->level - 1, &l, &store));
    for (size_t i = 0; i < nodes->count; i++) {
        const size_t id =
            (size_t)((const ge_index_node *)nodes->items[i] - index->levels[nodes->level].nodes);
        if (l.level == SEGMENTS)
            add_path(&l, store, &index->runs[id], NULL);
        else
            add_nodes(&l, &index->levels[l.level], id * GE_FANOUT);
    }
    *out = l;
    return true;
}

typedef struct {
    vd x, y;
} vxy;

GE_INLINE vd length2(vxy v)
{
    return vd_fma(v.x, v.x, v.y * v.y);
}

/* From the nearest point of a segment to (x, y). */
GE_INLINE vxy from_segment(const segment *s, vd x, vd y)
{
    const vd ex = x - s->a.x, ey = y - s->a.y;
    const vd along = vd_fma(ey, vd_set(s->u.y), ex * s->u.x);
    const vd t = vd_min(vd_max(along, vd_hold(0)), vd_hold(1));
    return (vxy){vd_fms(t, vd_set(s->d.x), ex), vd_fms(t, vd_set(s->d.y), ey)};
}

/* From the nearest point of a node's box to (x, y). */
GE_INLINE vxy from_node(const ge_index_node *n, vd x, vd y)
{
    return (vxy){x - vd_min(vd_max(x, vd_set(n->box.xmin)), vd_set(n->box.xmax)),
                 y - vd_min(vd_max(y, vd_set(n->box.ymin)), vd_set(n->box.ymax))};
}

/* The way from p to the centre. */
GE_INLINE vxy find_witness(bool segments, const list *l, vxy centre)
{
    vd best = vd_set(INFINITY);
    vxy best_way = {best, best};
    for (size_t i = 0; i < l->count; i++) {
        const ge_index_node *node = l->items[i];
        const vxy way = segments ? from_segment(l->items[i], centre.x, centre.y)
                                 : (vxy){centre.x - node->point.x, centre.y - node->point.y};
        const vd d2 = length2(way);
        best_way =
            (vxy){vd_if_less(d2, best, way.x, best_way.x), vd_if_less(d2, best, way.y, best_way.y)};
        best = vd_min(best, d2);
    }
    return best_way;
}

/* Bit i of kept[w * MAX_PARTS + k] says whether part k keeps item 64 * w + i. This fills it in for
 * the LANES parts from `first`. */
GE_INLINE void cull_lanes(bool segments, int corners, const list *l, const parts *p, int first,
                          double reach, uint64_t *kept)
{
    const vd x[2] = {vd_load(p->x[0] + first), vd_load(p->x[1] + first)};
    const vd y[2] = {vd_load(p->y[0] + first), vd_load(p->y[1] + first)};
    const vxy centre = {(x[0] + x[1]) / 2, (y[0] + y[1]) / 2},
              way = find_witness(segments, l, centre);
    vd bound[4], sum = vd_set(2 * l->size2);
#pragma GCC unroll 4
    for (int k = 0; k < corners; k++) {
        bound[k] = length2((vxy){x[k & 1] - centre.x + way.x, y[k >> 1] - centre.y + way.y});
        sum += bound[k];
    }
    const vd margin = sum * ROUNDING;
    /* What is this far from one corner is out of reach of the whole part. */
    const vd far = x[1] - x[0] + (y[1] - y[0]) + reach, far_excess = far * far - bound[0];
    for (size_t start = 0; start < l->count; start += 64, kept += MAX_PARTS) {
        vd_bits flags = {0}, bit = flags + 1;
        for (size_t i = start; i < GE_MIN(start + 64, l->count); i++, bit += bit) {
            vd excess[4];
#pragma GCC unroll 4
            for (int k = 0; k < corners; k++) {
                const vxy v = segments ? from_segment(l->items[i], x[k & 1], y[k >> 1])
                                       : from_node(l->items[i], x[k & 1], y[k >> 1]);
                excess[k] = vd_fma(v.x, v.x, vd_fma(v.y, v.y, -bound[k]));
            }
            vd least = excess[0];
#pragma GCC unroll 4
            for (int k = 1; k < corners; k++)
                least = vd_min(least, excess[k]);
            flags = vd_flag_at_most(flags, vd_max(least, excess[0] - far_excess), margin, bit);
        }
        memcpy(kept + first, &flags, sizeof flags);
    }
}

static void cull(const list *l, const parts *p, double reach, uint64_t *kept)
{
    for (int first = 0; first < p->count; first += LANES)
        if (l->level == SEGMENTS)
            cull_lanes(true, 4, l, p, first, reach, kept);
        else if (p->are_points)
            cull_lanes(false, 1, l, p, first, reach, kept);
        else
            cull_lanes(false, 4, l, p, first, reach, kept);
}

/* Fills `out` with the items that any of the parts [first, end) keeps. */
GE_INLINE void select_kept(const list *l, const uint64_t *kept, int first, int end, list *out)
{
    size_t count = 0;
    for (size_t start = 0; start < l->count; start += 64, kept += MAX_PARTS) {
        uint64_t bits = 0;
        for (int k = first; k < end; k++)
            bits |= kept[k];
        for (; bits; bits &= bits - 1)
            out->items[count++] = l->items[start + (size_t)__builtin_ctzll(bits)];
    }
    out->count = count;
}

GE_INLINE void measure_rows(const list *l, vd x, const vd *y, int rows, vd *best)
{
    for (int r = 0; r < rows; r++)
        best[r] = vd_set(INFINITY);
    for (size_t i = 0; i < l->count; i++) {
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            best[r] = vd_min(best[r], length2(from_segment(l->items[i], x, y[r])));
    }
}

/* Every point of the block against every segment. */
GE_INLINE void measure(search *s, const list *l, block b)
{
    const ge_patch *patch = s->is.patch;
    const ptrdiff_t stride = patch->x.count;
    s->measured = true;
    for (int i = b.x; i < b.x + b.width; i += LANES) {
        const int width = GE_MIN(b.x + b.width - i, LANES);
        const vd x = vd_load(patch->x.at + i);
        double *out = s->is.squared + b.y * stride + i;
        vd y[STRIP], best[STRIP];
        int j = b.y;
        for (; j + STRIP <= b.y + b.height; j += STRIP) {
#pragma GCC unroll 4
            for (int r = 0; r < STRIP; r++)
                y[r] = vd_hold(patch->y.at[j + r]);
            measure_rows(l, x, y, STRIP, best);
#pragma GCC unroll 4
            for (int r = 0; r < STRIP; r++, out += stride)
                vd_store_first(out, best[r], width);
        }
        for (; j < b.y + b.height; j++, out += stride) {
            y[0] = patch->scattered ? (vd)vd_load(patch->y.at + i) : vd_hold(patch->y.at[j]);
            measure_rows(l, x, y, 1, best);
            vd_store_first(out, best[0], width);
        }
    }
}

static bool is_skipped(const ge_mask *skip, block b)
{
    if (b.y < skip->first_row || b.y + b.height > skip->end_row)
        return false;
    for (int word = b.x / 64; 64 * word < b.x + b.width; word++) {
        const uint64_t wanted = ge_bits_between(word, b.x, b.x + b.width);
        for (int row = b.y; row < b.y + b.height; row++)
            if ((skip->bits[row][word] & wanted) != wanted)
                return false;
    }
    return true;
}

GE_INLINE int pieces(int length, int piece)
{
    return (int)((unsigned)(length + piece - 1) / (unsigned)piece);
}

/* Into groups of strips, a strip into rows, and a row into points. */
static void divide(const ge_patch *patch, block b, parts *p)
{
    p->are_points = b.width <= LANES && b.height == 1;
    int width = p->are_points ? 1 : LANES,
        height = b.width <= LANES && b.height <= STRIP ? 1 : STRIP;
    int across = p->are_points ? b.width : pieces(b.width, LANES);
    int up = height == 1 ? b.height : pieces(b.height, STRIP);
    for (const int most = across * up <= MAX_PARTS ? MAX_PARTS : MAX_PARTS / 2; across * up > most;)
        if (up == 1 || (across > 1 && width < height)) {
            width *= 2;
            across = pieces(across, 2);
        } else {
            height *= 2;
            up = pieces(up, 2);
        }
    int n = 0;
    for (int y = b.y; y < b.y + b.height; y += height)
        for (int x = b.x; x < b.x + b.width; x += width, n++) {
            const block part = p->blocks[n] =
                (block){x, y, GE_MIN(width, b.x + b.width - x), GE_MIN(height, b.y + b.height - y)};
            const double *xs = patch->x.at + x, *ys = patch->y.at + (patch->scattered ? x : y);
            ge_box box = {xs[0], ys[0], xs[patch->scattered ? 0 : part.width - 1],
                          ys[part.height - 1]};
            for (int i = 1; patch->scattered && i < part.width; i++)
                box = ge_box_join(box, (ge_box){xs[i], ys[i], xs[i], ys[i]});
            p->x[0][n] = box.xmin;
            p->x[1][n] = box.xmax;
            p->y[0][n] = box.ymin;
            p->y[1][n] = box.ymax;
        }
    for (p->count = n; n % LANES != 0; n++)
        p->x[0][n] = p->x[1][n] = p->y[0][n] = p->y[1][n] = 0;
}

GE_INLINE bool worth_culling(const list *l, block b)
{
    if (l->level != SEGMENTS || l->count == 0)
        return l->count > 0;
    /* A large block repays it even for a short list. */
    const int strips = pieces(b.width, LANES) * pieces(b.height, STRIP);
    return strips > 2 && l->count > (strips > 4 * MAX_PARTS ? 1 : FEW_SEGMENTS);
}

/* `nodes` are those that any part keeps, by the first `words` of `kept`. */
static bool worth_opening(const list *nodes, const parts *p, const uint64_t *kept, size_t words)
{
    if (nodes->count <= FEW_NODES || p->are_points)
        return true;
    /* Dividing gains nothing on boxes that are larger than the block, as those of long diagonals
     * are, if most parts keep most of them. */
    GE_ASSUME(p->count > 0);
    const double width = p->x[1][p->count - 1] - p->x[0][0],
                 height = p->y[1][p->count - 1] - p->y[0][0];
    if (nodes->size2 < width * width + height * height)
        return false;
    size_t shares = 0;
    for (size_t w = 0; w < words; w += MAX_PARTS)
        for (int k = 0; k < p->count; k++)
            shares += (size_t)__builtin_popcountll(kept[w + (size_t)k]);
    return 4 * shares > 3 * nodes->count * (size_t)p->count;
}

static bool solve_parts(search *s, list l, block b, const parts *p, int depth);

GE_INLINE bool solve(search *s, const list *l, block b, int depth)
{
    if (s->is.skip && is_skipped(s->is.skip, b))
        return true;
    if (!worth_culling(l, b)) {
        measure(s, l, b);
        return true;
    }
    parts p;
    divide(s->is.patch, b, &p);
    return solve_parts(s, *l, b, &p, depth);
}

static bool solve_parts(search *s, list l, block b, const parts *p, int depth)
{
    const size_t words = (l.count + 63) / 64 * MAX_PARTS;
    uint64_t *kept = memory_at(s, depth, words * sizeof *kept + l.count * sizeof(void *));
    GE_TRY(kept);
    cull(&l, p, s->is.reach, kept);
    list some = {(const void **)(kept + words), 0, l.level, l.size2};
    if (l.level != SEGMENTS) {
        select_kept(&l, kept, 0, p->count, &some);
        /* If no point of the whole patch has anything in reach, nothing is written. */
        if (some.count == 0 &&
            b.width * b.height == s->is.patch->x.count * ge_patch_rows(s->is.patch))
            return true;
        if (worth_opening(&some, p, kept, words)) {
            GE_TRY(open_nodes(s, &some, depth + 1, &l));
            if (worth_culling(&l, b))
                return solve_parts(s, l, b, p, depth + 2);
            measure(s, &l, b);
            return true;
        }
    }
    for (int k = 0; k < p->count; k++) {
        select_kept(&l, kept, k, k + 1, &some);
        GE_TRY(solve(s, &some, p->blocks[k], depth + 1));
    }
    return true;
}

static bool list_shape(search *s, list *out)
{
    const ge_shape *shape = s->is.shape;
    const ge_index *index = shape->index;
    GE_ASSUME(!index || index->top >= 0);
    size_t most = index ? GE_FANOUT : 0;
    for (size_t p = 0; !index && p < shape->n_paths; p++)
        most += shape->paths[p].count;
    list l;
    segment *store = NULL;
    GE_TRY(start_list(s, 0, most, index ? index->top : SEGMENTS, &l, &store));
    if (index)
        add_nodes(&l, &index->levels[index->top], 0);
    for (size_t p = 0; !index && p < shape->n_paths; p++)
        if (s->is.clip)
            add_path(&l, store, &shape->paths[p], s->is.clip);
        else
            add_path(&l, store, &shape->paths[p], NULL);
    *out = l;
    return true;
}

ge_search_result GE_PER_ISA(ge_nearest)(const ge_search *asked)
{
    const ge_patch *patch = asked->patch;
    if (asked->shape->n_paths == 0 ||
        !ge_box_meets(ge_box_pad(asked->shape->box, asked->reach), patch->box))
        return GE_SEARCH_NOTHING_IN_REACH;
    search s = {*asked, false};
    list l;
    if (!list_shape(&s, &l) ||
        !solve(&s, &l, (block){0, 0, patch->x.count, ge_patch_rows(patch)}, 1))
        return GE_SEARCH_FAILED;
    return s.measured ? GE_SEARCH_DONE : GE_SEARCH_NOTHING_IN_REACH;
}
