/* The classes of `by`. */
#ifndef GE_CLASSES_H
#define GE_CLASSES_H

#include "algs/job/job.h"

enum { GE_LEFT_OUT = -1, GE_UNCLASSED = -2 };

/* Fills in the recipe's classes from the option, or else from the source. */
GE_CHECKED bool ge_classes_resolve(ge_job *job, ge_error *err);

/* The class number of a feature, GE_LEFT_OUT if its class is not listed, or GE_UNCLASSED. */
int ge_class_of(const ge_recipe *recipe, const ge_batch *batch, size_t i);

#endif
