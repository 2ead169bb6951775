#include "algs/vector/maker.h"

#include <stdlib.h>

ge_table *ge_table_new(ge_job *job, int layer, bool warn, ge_error *err)
{
    ge_table *t = ge_alloc(1, sizeof *t, err);
    if (!t)
        return NULL;
    t->maker = job->decoding ? &ge_decoded_maker : &ge_encoded_maker;
    t->job = ge_job_retain(job);
    t->layer = layer;
    if (t->maker->describe(t, warn, err))
        return t;
    ge_table_free(t);
    return NULL;
}

void ge_table_free(ge_table *t)
{
    if (!t)
        return;
    if (t->defn)
        OGR_FD_Release(t->defn);
    ge_fields_free(t->fields);
    free(t->source_field);
    ge_job_release(t->job);
    free(t);
}

bool ge_table_wants_computed(const ge_table *t)
{
    for (int i = t->first_computed; i < OGR_FD_GetFieldCount(t->defn); i++)
        if (!OGR_Fld_IsIgnored(OGR_FD_GetFieldDefn(t->defn, i)))
            return true;
    return t->computes_geometry && !OGR_FD_IsGeometryIgnored(t->defn);
}

bool ge_table_query_needs_computed(const ge_table *t, const char *const *used)
{
    /* GDAL lists no fields at all for a query that uses the geometry. */
    bool needs = !used || !*used;
    for (; !needs && *used; used++) {
        const int field = OGR_FD_GetFieldIndex(t->defn, *used);
        needs = field < 0 ? !EQUAL(*used, "FID") : field >= t->first_computed;
    }
    return needs;
}

bool ge_table_can(const ge_table *t, const char *capability, bool filtered)
{
    if (EQUAL(capability, OLCFastFeatureCount))
        return !filtered && (!t->streams || ge_table_source(t)->fast_count);
    if (EQUAL(capability, OLCRandomRead))
        return !t->streams || ge_table_source(t)->random_read;
    /* Where it may use the stream, ogr2ogr takes fields of these names for its own. */
    if (EQUAL(capability, OLCFastGetArrowStream))
        return t->fields && OGR_FD_GetFieldIndex(t->defn, "OGC_FID") < 0 &&
               OGR_FD_GetFieldIndex(t->defn, "wkb_geometry") < 0;
    if (EQUAL(capability, OLCCurveGeometries) || EQUAL(capability, OLCMeasuredGeometries) ||
        EQUAL(capability, OLCZGeometries))
        return !t->computes_geometry;
    return EQUAL(capability, OLCIgnoreFields) || EQUAL(capability, OLCStringsAsUTF8);
}
