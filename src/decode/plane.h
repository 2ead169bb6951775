/* Vectors in the plane, and the shorthands that the decoder's files share. */
#ifndef GE_PLANE_H
#define GE_PLANE_H

#include "kernel/shape.h"

#define GE_FULL_TURN 6.283185307179586

/* Points `array` at room for `count` items, which are not zeroed; false if memory ran out. */
#define GE_TAKE(array, count, arena, err)                                                          \
    (((array) = ge_arena_alloc(arena, ((size_t)(count) + 1) * sizeof *(array), err)) != NULL)

static inline ge_xy ge_sub(ge_xy a, ge_xy b)
{
    return (ge_xy){a.x - b.x, a.y - b.y};
}

/* a + t * direction */
static inline ge_xy ge_along(ge_xy a, ge_xy direction, double t)
{
    return (ge_xy){a.x + t * direction.x, a.y + t * direction.y};
}

static inline ge_xy ge_times(ge_xy a, double factor)
{
    return (ge_xy){a.x * factor, a.y * factor};
}

/* A quarter turn anticlockwise. */
static inline ge_xy ge_left(ge_xy a)
{
    return (ge_xy){-a.y, a.x};
}

static inline double ge_dot(ge_xy a, ge_xy b)
{
    return a.x * b.x + a.y * b.y;
}

static inline double ge_cross(ge_xy a, ge_xy b)
{
    return a.x * b.y - a.y * b.x;
}

static inline double ge_apart2(ge_xy a, ge_xy b)
{
    return ge_dot(ge_sub(a, b), ge_sub(a, b));
}

static inline double ge_apart(ge_xy a, ge_xy b)
{
    return sqrt(ge_apart2(a, b));
}

/* The zero vector stays zero. */
static inline ge_xy ge_unit(ge_xy a)
{
    const double length = sqrt(ge_dot(a, a));
    return length > 0 ? ge_times(a, 1 / length) : a;
}

/* A vector turned by the angle of this cosine, to the left for a `side` of 1 and right for -1. */
static inline ge_xy ge_turned(ge_xy a, double cosine, double side)
{
    cosine = GE_MIN(GE_MAX(cosine, -1), 1);
    return ge_along(ge_times(a, cosine), ge_left(a), side * sqrt(1 - cosine * cosine));
}

/* The vector x with x.u = p and x.v = q, where v points to the left of u. */
static inline ge_xy ge_with_products(ge_xy u, double p, ge_xy v, double q)
{
    const double area = GE_MAX(ge_cross(u, v), 1e-30);
    return ge_times((ge_xy){p * v.y - q * u.y, q * u.x - p * v.x}, 1 / area);
}

/* Where the point of segment ab that is nearest to p lies, from 0 at a to 1 at b. */
static inline double ge_foot(ge_xy a, ge_xy b, ge_xy p)
{
    const double reach = ge_dot(ge_sub(p, a), ge_sub(b, a)), length2 = ge_apart2(a, b);
    return reach <= 0 ? 0 : reach >= length2 ? 1 : reach / length2;
}

static inline double ge_off_segment2(ge_xy a, ge_xy b, ge_xy p)
{
    return ge_apart2(p, ge_xy_mix(a, b, ge_foot(a, b, p)));
}

/* Where the line through a along u meets that through b along v; not finite if they never do. */
static inline ge_xy ge_meet(ge_xy a, ge_xy u, ge_xy b, ge_xy v)
{
    return ge_along(a, u, ge_cross(ge_sub(b, a), v) / ge_cross(u, v));
}

#endif
