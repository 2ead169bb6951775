/* One layer of a vector view: of encoded shapes, or with decode=yes of decoded ones. */
#ifndef GE_TABLE_H
#define GE_TABLE_H

#include "algs/vector/fields.h"

typedef struct {
    const struct ge_maker *maker;
    ge_job *job;
    int layer;
    OGRFeatureDefnH defn;
    const char *fid_column;
    int first_computed;     /* fields from this one on are known only after encoding or decoding */
    bool computes_geometry; /* and so is the geometry */
    bool keeps_geometry;    /* the geometry is the source's own */
    bool streams;           /* row for row from the source's layer, and not from held samples */
    ge_fields *fields;      /* when encoding */
    int *source_field;      /* when decoding: for each field but the last, which is the residual */
} ge_table;

/* With `warn`, a source field that must be renamed gives a warning. */
ge_table *ge_table_new(ge_job *job, int layer, bool warn, ge_error *err);
void ge_table_free(ge_table *table);

/* Whether anything that is computed is not ignored. */
bool ge_table_wants_computed(const ge_table *table);

/* Whether an attribute filter needs what is computed. `used` lists its fields, as OGR does. */
bool ge_table_query_needs_computed(const ge_table *table, const char *const *used);

/* Whether the layer has one of OGR's capabilities. */
bool ge_table_can(const ge_table *table, const char *capability, bool filtered);

static inline const ge_layer *ge_table_source(const ge_table *table)
{
    return &table->job->source.layers[table->layer];
}

#endif
