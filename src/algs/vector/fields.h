/* The fields of one layer of the vector view, and how a sample fills them. */
#ifndef GE_FIELDS_H
#define GE_FIELDS_H

#include "algs/scene/sides.h"

/* Fields come in this order: the source's, its further geometries as WKB, the sides, the values. */
typedef struct {
    ge_job *job;
    int layer;
    OGRFeatureDefnH defn;
    const char *fid_column;
    int source_count;
    int side_field[GE_SIDE_COUNT]; /* -1 where there is none */
    int first_value, value_count;
    size_t length, vector_bytes; /* of one sample */
    bool reprojected;            /* the geometry is ours, not the source's */
} ge_fields;

/* A source field whose name is taken becomes source_<name>, with a warning if `warn`. */
ge_fields *ge_fields_new(ge_job *job, int index, bool warn, ge_error *err);
void ge_fields_free(ge_fields *fields);

/* The feature of sample i, without its values. With `consume` it takes the source's geometry. */
OGRFeatureH ge_fields_make_row(const ge_fields *fields, const ge_scene *scene, size_t i,
                               bool consume, ge_error *err);

/* `scratch` has room for `length` doubles and as many ints. */
void ge_fields_set_values(const ge_fields *fields, OGRFeatureH row, const void *values,
                          void *scratch);

/* For any view that has rows. */
void ge_defn_add(OGRFeatureDefnH defn, const char *name, OGRFieldType type,
                 OGRFieldSubType subtype);
/* Renames field i if one from `ours_from` on has its name. */
void ge_defn_rename_if_taken(OGRFeatureDefnH defn, int i, int ours_from, bool warn);
void ge_row_set_side(OGRFeatureH row, int field, ge_side_value value);
void ge_row_drop_ignored(OGRFeatureH row);

#endif
