/* How one layer's shapes get into the grid's CRS, wherever on earth they lie.
 *
 * A shape is first projected whole. If its image breaks, it is cut at the map's edge. If that is
 * not enough, or the image is false, it is cut to the safe box: a box around the grid, in source
 * coordinates, over which the projection is known to behave. Outside that box only its edges
 * matter, and those that have an image are kept. A projected shape goes through longitude and
 * latitude for all but the first step, since only there is the map's edge a straight line. */
#ifndef GE_PROJECTION_H
#define GE_PROJECTION_H

#include "algs/crs/densify.h"

#include <pthread.h>

/* What lies outside this source box is at least `clearance` from the grid. */
typedef struct {
    ge_box box;
    double clearance; /* 0 if no such box is known */
} ge_refuge;

typedef struct ge_projection {
    bool active; /* else coordinates are taken as they are */
    ge_transform transform;
    pthread_mutex_t *cloning;
    bool checkable; /* it has an inverse, as most do */
    ge_precision precision;
    bool solid;  /* the encoding cannot tell a polygon's rings from its interior */
    ge_box map;  /* for a lon/lat source: the world, from one edge of the map to the other */
    char *datum; /* if set, each shape gets its own projection, on this datum's PROJ string */
    double semi_major, semi_minor;
    struct ge_projection *to_lonlat, *from_lonlat; /* for a projected source; may be NULL */

    bool aimed;      /* the rest is known only once the grid is */
    ge_refuge safe;  /* until then, the middle of the map, with no clearance */
    ge_refuge world; /* the map, less any pole that has no image */
    double inland;   /* the map goes on at least this far all round the grid */
} ge_projection;

static inline bool ge_projection_is_per_shape(const ge_projection *projection)
{
    return (projection->from_lonlat ? projection->from_lonlat : projection)->datum != NULL;
}

/* `target` NULL means that each shape gets an azimuthal equidistant projection on its centre. */
GE_CHECKED bool ge_projection_init(ge_projection *projection, OGRSpatialReferenceH source,
                                   OGRSpatialReferenceH target, ge_error *err);
void ge_projection_free(ge_projection *projection);

void ge_projection_tune(ge_projection *projection, ge_precision precision, bool solid);

/* For a lon/lat grid that reaches past 180: makes the map lie where the grid does. */
void ge_projection_face(ge_projection *projection, ge_box extent);

/* Finds the safe box for a grid over `area` on which shapes count up to `reach` away. */
GE_CHECKED bool ge_projection_aim(ge_projection *projection, ge_box area, double reach,
                                  ge_error *err);

/* Puts the middle of the map at a source longitude. */
void ge_projection_centre(ge_projection *projection, double degrees);

#endif
