/* Each of GDAL's ways to read a layer hides some damage that another shows, so a doubt is settled
 * by a second look. */
#ifndef GE_RECHECK_H
#define GE_RECHECK_H

#include "algs/source/reader.h"

/* Set `source` and `layer`, and leave the rest zero. */
typedef struct {
    ge_source *source;
    int layer;
    ge_reader *reader;
    ge_fid_set nulls; /* the features that truly have no geometry */
} ge_recheck;

void ge_recheck_free(ge_recheck *recheck);

/* Refuses a feature whose geometry came as null only because it is damaged. */
GE_CHECKED bool ge_recheck_null(ge_recheck *recheck, int64_t fid, bool from_arrow, ge_error *err);

/* An Arrow batch fails as a whole. This replaces the error by one that names the feature, if it
 * can. */
void ge_recheck_failure(const ge_recheck *recheck, ge_error *err);

#endif
