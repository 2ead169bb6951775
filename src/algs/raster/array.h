/* The multidimensional view: one group of arrays, laid out so that xarray finds its labels. */
#ifndef GE_ARRAY_H
#define GE_ARRAY_H

#include "algs/scene/sides.h"

enum { GE_MAX_RANK = 4 };

typedef struct {
    const char *name, *type, *direction; /* as GDAL's dimensions have them */
    uint64_t size;
    int labels; /* the variable that indexes it, or -1 */
} ge_dimension;

typedef struct {
    char name[32];
    enum { GE_HOLDS_VALUES, GE_HOLDS_SIDE, GE_HOLDS_X, GE_HOLDS_Y, GE_HOLDS_TILE_OFFSETS } holds;
    ge_side side;
    size_t samples_per_item;
    int rank, dimensions[GE_MAX_RANK];
    uint64_t block[GE_MAX_RANK];
    GDALDataType type; /* GDT_Unknown is text */
    size_t text_length;
    char **attributes; /* NAME=text */
    double scale;
    bool georeferenced;
} ge_variable;

typedef struct {
    ge_job *job;
    const char *name; /* of its layer; "" for the root group */
    ge_scene_plan plan;
    ge_scene *scene;
    ge_crew crew;
    int dimension_count, variable_count;
    ge_dimension dimensions[GE_MAX_RANK + 2];
    ge_variable variables[GE_SIDE_COUNT + 5];
} ge_group;

/* Classes span the layers; otherwise each of several layers is a group of its own. */
int ge_group_count(const ge_job *job);
ge_group *ge_group_open(ge_job *job, int index, ge_error *err);
void ge_group_close(ge_group *group);

/* Strides count items. Text is written as pointers from CPLStrdup, for `type` GDT_Unknown. */
typedef struct {
    uint64_t start[GE_MAX_RANK];
    size_t count[GE_MAX_RANK];
    int64_t step[GE_MAX_RANK];
    ptrdiff_t stride[GE_MAX_RANK];
    GDALDataType type;
    void *data;
} ge_array_request;

GE_CHECKED bool ge_group_read(ge_group *group, const ge_variable *variable,
                              const ge_array_request *request, ge_error *err);

#endif
