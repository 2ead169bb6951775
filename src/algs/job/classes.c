#include "algs/job/classes.h"

#include "algs/job/survey.h"
#include "algs/report.h"
#include "algs/source/scan.h"

#include <cpl_conv.h>
#include <cpl_hash_set.h>
#include <cpl_string.h>
#include <inttypes.h>

typedef struct {
    ge_recipe *recipe;
    CPLHashSet *seen;
    GE_VEC(const char *) names;
} collection;

static ge_number integer_text(int64_t value)
{
    ge_number number;
    snprintf(number.text, sizeof number.text, "%" PRId64, value);
    return number;
}

static const char *label_of(const ge_batch *batch, size_t i, ge_number *space)
{
    if (batch->labels)
        return batch->labels[i];
    *space = integer_text(ge_batch_fid(batch, i));
    return space->text;
}

static bool add_name(collection *c, const char *name, ge_error *err)
{
    char *copy = ge_arena_copy(&c->recipe->arena, name, strlen(name) + 1, err);
    GE_TRY(copy);
    CPLHashSetInsert(c->seen, copy);
    return c->names.n < INT32_MAX ? GE_PUSH(c->names, copy, err) : GE_FAIL(err, "too many classes");
}

static bool collect(void *data, ge_batch *batch, ge_error *err)
{
    collection *c = data;
    for (size_t i = 0; i < batch->count; i++) {
        ge_number space;
        const char *label = label_of(batch, i, &space);
        if (!label || CPLHashSetLookup(c->seen, label))
            continue;
        if (!CPLIsUTF8(label, -1))
            return GE_FAIL(err,
                           "option by: the class of feature %" PRId64
                           " is not UTF-8 text; save the "
                           "source as UTF-8, or give its ENCODING in source_option",
                           ge_batch_fid(batch, i));
        GE_TRY(add_name(c, label, err));
    }
    return true;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_numbers(const void *left, const void *right)
{
    const double a = CPLAtof(*(const char *const *)left), b = CPLAtof(*(const char *const *)right);
    return a == b ? compare_texts(left, right) : a < b ? -1 : 1;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const ge_class_key *)left)->key, ((const ge_class_key *)right)->key);
}

static bool from_source(ge_job *job, collection *c, ge_error *err)
{
    for (int l = 0; l < job->source.layer_count; l++)
        GE_TRY(ge_scan(&job->source, l, GE_READ_SHAPES, job->threads > 1,
                       ge_survey_cache_bytes(job), collect, c, err));
    if (c->names.n == 0)
        return GE_FAIL(err, "option by: no feature has a value in %s; list the classes in classes",
                       c->recipe->by);
    qsort((void *)c->names.at, c->names.n, sizeof *c->names.at,
          c->recipe->class_type == OFTString ? compare_texts : compare_numbers);
    return true;
}

/* A number is respelled as a feature's label would be, so that 1.0 finds 1. */
static bool from_option(char **names, collection *c, ge_error *err)
{
    const OGRFieldType type = c->recipe->class_type;
    for (; *names; names++) {
        const char *name = *names;
        double value = 0;
        ge_number number;
        if (type != OFTString) {
            if (!ge_number_parse(name, &value) || (type == OFTInteger64 && value != floor(value)))
                return GE_FAIL(err, "option classes: %s holds %s, and '%.100s' is none",
                               c->recipe->by, type == OFTReal ? "numbers" : "whole numbers", name);
            const bool plain = type == OFTInteger64 && CPLGetValueType(name) == CPL_VALUE_INTEGER;
            number = plain ? integer_text(CPLAtoGIntBig(name)) : ge_number_text(value + 0.0);
            name = number.text;
        }
        if (CPLHashSetLookup(c->seen, name))
            return GE_FAIL(err, "option classes: '%.100s' is listed twice", name);
        GE_TRY(add_name(c, name, err));
    }
    return true;
}

static bool keep(const collection *c, ge_error *err)
{
    ge_recipe *r = c->recipe;
    r->class_count = c->names.n;
    r->classes = (const char **)ge_arena_copy(&r->arena, (const void *)c->names.at,
                                              c->names.n * sizeof(char *), err);
    r->class_keys = ge_arena_alloc(&r->arena, c->names.n * sizeof *r->class_keys, err);
    GE_TRY(r->classes && r->class_keys);
    for (size_t i = 0; i < r->class_count; i++)
        r->class_keys[i] = (ge_class_key){r->classes[i], (int)i};
    qsort(r->class_keys, r->class_count, sizeof *r->class_keys, compare_keys);
    return true;
}

bool ge_classes_resolve(ge_job *job, ge_error *err)
{
    ge_recipe *r = &job->recipe;
    r->class_type = OFTInteger64;
    for (int l = 0; l < job->source.layer_count; l++)
        if (r->class_type != OFTString && job->source.layers[l].class_type != OFTInteger64)
            r->class_type = job->source.layers[l].class_type;
    collection c = {.recipe = r,
                    .seen = CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, NULL)};
    char **listed = job->options.values[GE_OPT_CLASSES].texts;
    const bool ok =
        (listed ? from_option(listed, &c, err) : from_source(job, &c, err)) && keep(&c, err);
    CPLHashSetDestroy(c.seen);
    free((void *)c.names.at);
    return ok;
}

int ge_class_of(const ge_recipe *r, const ge_batch *batch, size_t i)
{
    ge_number space;
    const ge_class_key wanted = {label_of(batch, i, &space), 0};
    if (!wanted.key)
        return GE_UNCLASSED;
    const ge_class_key *found =
        bsearch(&wanted, r->class_keys, r->class_count, sizeof wanted, compare_keys);
    return found ? found->index : GE_LEFT_OUT;
}
