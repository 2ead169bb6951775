/* Samples that are held in an N-d array or a `rows` raster, read as the rows of a layer: the side
 * arrays as fields, and then the values as a flat vector. */
#ifndef GE_CUBE_H
#define GE_CUBE_H

#include "algs/scene/sides.h"

typedef struct ge_cube ge_cube;

/* Opens the source, which keeps the dataset, unless it is for a vector driver: then *dataset is
 * NULL and the source is untouched. */
GE_CHECKED bool ge_cubes_open(ge_source *source, const ge_options *options, GDALDatasetH *dataset,
                              ge_error *err);

/* The item of the dataset or of its array of values, or NULL; free it with CPLFree. */
char *ge_cubes_item(GDALDatasetH dataset);

/* Names the source's layers: the raster, or the groups that hold the recipe's array. */
GE_CHECKED bool ge_cubes_list(ge_job *job, GDALDatasetH dataset, ge_error *err);

/* Also gives the layer its fields, which last until the cube is closed. */
ge_cube *ge_cube_open(const ge_job *job, GDALDatasetH dataset, ge_layer *layer, ge_error *err);
void ge_cube_close(ge_cube *cube);

size_t ge_cube_count(const ge_cube *cube);
GDALDataType ge_cube_type(const ge_cube *cube);

/* The number of the sample with that FID, or the count. */
size_t ge_cube_find(const ge_cube *cube, int64_t fid);

/* Up to `most` rows from `first`, which the caller frees; NULL past the end. */
GE_CHECKED bool ge_cube_read(const ge_cube *cube, size_t first, size_t most, ge_batch **batch,
                             ge_error *err);

#endif
