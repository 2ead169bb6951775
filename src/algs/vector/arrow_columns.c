#include "algs/vector/arrow_columns.h"

#include "algs/raster/slab.h"

#include <stdlib.h>
#include <string.h>

ge_owner *ge_owner_new(ge_error *err)
{
    ge_owner *owner = ge_alloc(1, sizeof *owner, err);
    return owner ? ge_owner_retain(owner) : NULL;
}

ge_owner *ge_owner_retain(ge_owner *owner)
{
    __atomic_add_fetch(&owner->references, 1, __ATOMIC_RELAXED);
    return owner;
}

void ge_owner_release(ge_owner *owner)
{
    if (!owner || __atomic_sub_fetch(&owner->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (owner->schema.release)
        owner->schema.release(&owner->schema);
    ge_batch_free(owner->batch);
    free(owner->recycler
             ? __atomic_exchange_n(&owner->recycler->values, owner->values, __ATOMIC_ACQ_REL)
             : owner->values);
    ge_owner_release(owner->recycler);
    ge_owner_release(owner->also);
    ge_arena_free(&owner->arena);
    free(owner);
}

static void *zeroed(ge_owner *owner, size_t bytes, ge_error *err)
{
    void *memory = ge_arena_alloc(&owner->arena, bytes, err);
    return memory ? memset(memory, 0, bytes) : NULL;
}

/* The children of a borrowed node belong to the original. */
#define DEFINE_RELEASE(name, type, owns_children)                                                  \
    static void name(struct type *node)                                                            \
    {                                                                                              \
        for (int64_t i = 0; (owns_children) && i < node->n_children; i++)                          \
            if (node->children[i] && node->children[i]->release)                                   \
                node->children[i]->release(node->children[i]);                                     \
        node->release = NULL;                                                                      \
        ge_owner_release(node->private_data);                                                      \
    }
DEFINE_RELEASE(release_schema, ArrowSchema, true)
DEFINE_RELEASE(release_array, ArrowArray, true)
DEFINE_RELEASE(release_borrowed_schema, ArrowSchema, false)
DEFINE_RELEASE(release_borrowed_array, ArrowArray, false)

struct ArrowSchema *ge_schema_new(ge_owner *owner, const char *format, const char *name,
                                  int children, ge_error *err)
{
    struct ArrowSchema *node = zeroed(owner, sizeof *node + (size_t)children * sizeof(void *), err);
    format = ge_arena_copy(&owner->arena, format, strlen(format) + 1, err);
    name = ge_arena_copy(&owner->arena, name, strlen(name) + 1, err);
    if (!node || !format || !name)
        return NULL;
    *node = (struct ArrowSchema){.format = format,
                                 .name = name,
                                 .n_children = children,
                                 .children = (struct ArrowSchema **)(node + 1),
                                 .release = release_schema,
                                 .private_data = ge_owner_retain(owner)};
    return node;
}

struct ArrowArray *ge_array_new(ge_owner *owner, size_t length, int buffers, int children,
                                ge_error *err)
{
    struct ArrowArray *node =
        zeroed(owner, sizeof *node + (size_t)(buffers + children) * sizeof(void *), err);
    if (node)
        *node = (struct ArrowArray){.length = (int64_t)length,
                                    .n_buffers = buffers,
                                    .n_children = children,
                                    .buffers = (const void **)(node + 1),
                                    .children = (struct ArrowArray **)(node + 1) + buffers,
                                    .release = release_array,
                                    .private_data = ge_owner_retain(owner)};
    return node;
}

struct ArrowSchema *ge_schema_borrow(ge_owner *owner, const struct ArrowSchema *schema,
                                     ge_error *err)
{
    struct ArrowSchema *node = ge_arena_copy(&owner->arena, schema, sizeof *schema, err);
    if (node) {
        node->release = release_borrowed_schema;
        node->private_data = ge_owner_retain(owner);
    }
    return node;
}

struct ArrowArray *ge_array_borrow(ge_owner *owner, const struct ArrowArray *array, int64_t first,
                                   size_t length, ge_error *err)
{
    struct ArrowArray *node = ge_arena_copy(&owner->arena, array, sizeof *array, err);
    if (!node)
        return NULL;
    if (node->null_count != 0 && node->length != (int64_t)length)
        node->null_count = -1;
    node->offset += first;
    node->length = (int64_t)length;
    node->release = release_borrowed_array;
    node->private_data = ge_owner_retain(owner);
    return node;
}

static bool is_index(const ge_fields *f, int field)
{
    return f->job->recipe.sparse && field == 0;
}

struct ArrowSchema *ge_values_schema(ge_owner *owner, const ge_fields *f, int field, ge_error *err)
{
    static const char *const formats[] = {[GE_FLOAT32] = "f", [GE_FLOAT64] = "g", [GE_UINT8] = "C"};
    const ge_recipe *r = &f->job->recipe;
    const char *name = OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(f->defn, f->first_value + field));
    const char *item = is_index(f, field) ? "i" : formats[r->coding.type];
    if (r->columns)
        return ge_schema_new(owner, item, name, 0, err);
    char fixed[32];
    snprintf(fixed, sizeof fixed, "+w:%zu", f->length);
    struct ArrowSchema *list = ge_schema_new(owner, r->sparse ? "+l" : fixed, name, 1, err);
    if (!list || (list->children[0] = ge_schema_new(owner, item, "item", 0, err)))
        return list;
    list->release(list);
    return NULL;
}

static struct ArrowArray *plain_array(ge_owner *owner, const void *data, size_t length,
                                      ge_error *err)
{
    struct ArrowArray *array = data ? ge_array_new(owner, length, 2, 0, err) : NULL;
    if (array)
        array->buffers[1] = data;
    return array;
}

/* Without offsets, a list of fixed size. */
static struct ArrowArray *list_array(ge_owner *owner, size_t count, const int32_t *offsets,
                                     const void *items, size_t item_count, ge_error *err)
{
    struct ArrowArray *list = ge_array_new(owner, count, offsets ? 2 : 1, 1, err);
    if (list && offsets)
        list->buffers[1] = offsets;
    if (!list || (list->children[0] = plain_array(owner, items, item_count, err)))
        return list;
    list->release(list);
    return NULL;
}

static struct ArrowArray *sparse_array(ge_owner *owner, const ge_fields *f, bool index,
                                       size_t count, ge_error *err)
{
    const ge_type type = f->job->recipe.coding.type;
    const size_t size = index ? sizeof(int32_t) : ge_type_size(type);
    size_t total = 0;
    for (size_t i = 0; i < count * f->length; i++)
        total += ge_value_get(type, owner->values, i) != 0;
    int32_t *offsets = zeroed(owner, (count + 1) * sizeof *offsets, err);
    char *items = ge_arena_alloc(&owner->arena, total * size, err);
    if (!offsets || !items)
        return NULL;
    for (size_t row = 0, n = 0; row < count; offsets[++row] = (int32_t)n) {
        const char *vector = (const char *)owner->values + row * f->vector_bytes;
        for (int32_t i = 0; i < (int32_t)f->length; i++)
            if (ge_value_get(type, vector, (size_t)i) != 0)
                memcpy(items + size * n++, index ? (const void *)&i : vector + (size_t)i * size,
                       size);
    }
    return list_array(owner, count, offsets, items, total, err);
}

struct ArrowArray *ge_values_array(ge_owner *owner, const ge_fields *f, int field, size_t count,
                                   ge_error *err)
{
    const ge_recipe *r = &f->job->recipe;
    if (r->sparse)
        return sparse_array(owner, f, is_index(f, field), count, err);
    if (!r->columns)
        return list_array(owner, count, NULL, owner->values, count * f->length, err);
    const ge_type type = r->coding.type;
    const ptrdiff_t size = (ptrdiff_t)ge_type_size(type);
    void *column = ge_arena_alloc(&owner->arena, count * (size_t)size, err);
    if (column)
        ge_copy_values((char *)owner->values + field * size, type, (ptrdiff_t)f->vector_bytes,
                       column, ge_gdal_type(type), size, count);
    return plain_array(owner, column, count, err);
}

static void set_valid(struct ArrowArray *array, uint8_t *bits, size_t i, bool valid)
{
    bits[i / 8] |= (uint8_t)(valid << i % 8);
    array->null_count += !valid;
    if (!valid)
        array->buffers[0] = bits;
}

struct ArrowArray *ge_side_array(ge_owner *owner, const ge_scene *scene, ge_side side,
                                 ge_error *err)
{
    uint8_t *valid = zeroed(owner, scene->count / 8 + 1, err);
    double *values =
        valid ? ge_arena_alloc(&owner->arena, scene->count * sizeof *values, err) : NULL;
    struct ArrowArray *array = plain_array(owner, values, scene->count, err);
    for (size_t i = 0; array && i < scene->count; i++) {
        values[i] = ge_side_of(scene, i, side).real;
        set_valid(array, valid, i, !isnan(values[i]));
    }
    return array;
}

struct ArrowArray *ge_geometry_array(ge_owner *owner, const ge_scene *scene, ge_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < scene->count; i++)
        bytes += scene->records.at[i].wkb.size;
    if (bytes > INT32_MAX) {
        ge_error_set(err, "one batch of geometries passes 2 GiB; lower MAX_FEATURES_IN_BATCH");
        return NULL;
    }
    uint8_t *valid = zeroed(owner, scene->count / 8 + 1, err),
            *data = ge_arena_alloc(&owner->arena, bytes, err);
    int32_t *offsets = zeroed(owner, (scene->count + 1) * sizeof *offsets, err);
    struct ArrowArray *array =
        valid && data && offsets ? ge_array_new(owner, scene->count, 3, 0, err) : NULL;
    if (!array)
        return NULL;
    array->buffers[1] = offsets;
    array->buffers[2] = data;
    for (size_t i = 0; i < scene->count; i++) {
        const ge_bytes wkb = scene->records.at[i].wkb;
        if (wkb.data)
            memcpy(data + offsets[i], wkb.data, wkb.size);
        offsets[i + 1] = offsets[i] + (int32_t)wkb.size;
        set_valid(array, valid, i, wkb.data != NULL);
    }
    return array;
}
