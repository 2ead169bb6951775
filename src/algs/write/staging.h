/* Makes an output appear whole or not at all: it is written in a folder beside its place, then
 * moved. */
#ifndef GE_STAGING_H
#define GE_STAGING_H

#include "kernel/base.h"

typedef struct {
    char *target;
    char *folder;
    char *path; /* write here */
} ge_staging;

/* Refuses a target that exists unless `overwrite`, and one that is or holds any of `inputs`. */
GE_CHECKED bool ge_staging_check(const char *target, bool overwrite, char **inputs, ge_error *err);

GE_CHECKED bool ge_staging_begin(ge_staging *staging, const char *target, ge_error *err);
/* Files that came with the output, such as a .prj, are checked like a target. */
GE_CHECKED bool ge_staging_commit(const ge_staging *staging, bool overwrite, char **inputs,
                                  ge_error *err);

/* Removes whatever is left in the folder. */
void ge_staging_end(ge_staging *staging);

#endif
