/* Arrow C data interface columns for values, sides and geometry. */
#ifndef GE_ARROW_COLUMNS_H
#define GE_ARROW_COLUMNS_H

#include "algs/vector/fields.h"

/* Memory that several Arrow arrays or schemas point into. It lasts until the last is released, as
 * a consumer may keep one column and let go of the others. */
typedef struct ge_owner {
    int references;
    ge_arena arena;
    struct ArrowSchema schema;
    ge_batch *batch;
    void *values;
    struct ge_owner *recycler; /* on release, takes the values in place of its own */
    struct ge_owner *also;
} ge_owner;

ge_owner *ge_owner_new(ge_error *err);
ge_owner *ge_owner_retain(ge_owner *owner);
void ge_owner_release(ge_owner *owner);

/* Each new node keeps its owner alive. Children start as NULL; releasing a node releases them. */
struct ArrowSchema *ge_schema_new(ge_owner *owner, const char *format, const char *name,
                                  int children, ge_error *err);
struct ArrowArray *ge_array_new(ge_owner *owner, size_t length, int buffers, int children,
                                ge_error *err);

/* Nodes that share the contents of one that the owner holds. */
struct ArrowSchema *ge_schema_borrow(ge_owner *owner, const struct ArrowSchema *schema,
                                     ge_error *err);
struct ArrowArray *ge_array_borrow(ge_owner *owner, const struct ArrowArray *array, int64_t first,
                                   size_t length, ge_error *err);

/* Value field number `field`, from the vectors of `count` samples at owner->values. */
struct ArrowSchema *ge_values_schema(ge_owner *owner, const ge_fields *fields, int field,
                                     ge_error *err);
struct ArrowArray *ge_values_array(ge_owner *owner, const ge_fields *fields, int field,
                                   size_t count, ge_error *err);

/* For all samples of a scene: a side of type OFTReal, and the reprojected geometry. */
struct ArrowArray *ge_side_array(ge_owner *owner, const ge_scene *scene, ge_side side,
                                 ge_error *err);
struct ArrowArray *ge_geometry_array(ge_owner *owner, const ge_scene *scene, ge_error *err);

#endif
