/* The layers to encode: an OGR dataset, or shapes that a caller holds in memory. */
#ifndef GE_SOURCE_H
#define GE_SOURCE_H

#include "algs/options/options.h"
#include "algs/source/batch.h"

#include <gdal.h>
#include <pthread.h>
#include <sys/types.h>

/* Where the class of a feature comes from, if not from the field of that number. */
enum { GE_NO_CLASS = -1, GE_CLASS_IS_FID = -2 };

typedef struct {
    char *name, *fid_column;
    int index;                /* in the dataset */
    OGRFeatureDefnH defn;     /* NULL for shapes in memory */
    OGRSpatialReferenceH crs; /* after source_crs; may be NULL */
    int class_field;
    OGRFieldType class_type; /* OFTInteger64, OFTReal or OFTString */
    int text_fields[2];      /* of a CSV file: the columns that the geometry is read from, or -1 */
    struct ge_categories *categories; /* for each field; may be NULL */
    bool fast_arrow, random_read, fast_count;
    bool own_fids; /* its FIDs are data, and not just the numbers of its rows */
    bool cached;   /* `cache` holds all the layer's shapes */
    GE_VEC(ge_batch *) cache;
} ge_layer;

/* How the source's driver behaves, where that matters. */
typedef struct {
    bool interleaved;          /* it reads one layer only when told to drop the others */
    bool parses_ahead;         /* what it says while giving one feature may be about a later one */
    bool arrow_hides_damage;   /* a damaged geometry comes as null in Arrow batches */
    bool features_hide_damage; /* the same, in features */
    bool keeps_json;           /* it can give each feature's own JSON, which then tells */
    bool spells_numbers;       /* a NaN was written out, and does not stand for an empty point */
    bool ends_quietly;         /* only its count shows that a file is cut between two features */
} ge_habits;

enum { GE_UNREAD = -1 };

typedef struct {
    GDALDatasetH dataset;
    pid_t process; /* a child of fork() shares its parent's file offsets, so needs its own */
    int layer;     /* the last one read; an interleaved driver never takes the others up again */
} ge_handle;

typedef struct {
    char *name, *where;
    char **open_options, **files;
    ge_habits habits;
    bool encoded; /* it is read for its values; any geometry is left alone */
    int layer_count;
    ge_layer *layers;
    pthread_mutex_t lock;
    GE_VEC(ge_handle) idle;
} ge_source;

/* Whether or not these succeed, the source must be closed. */
GE_CHECKED bool ge_source_open(ge_source *source, const ge_options *options, ge_error *err);
/* Takes the batch. */
GE_CHECKED bool ge_source_of_batch(ge_source *source, ge_batch *batch, const ge_options *options,
                                   ge_error *err);
/* For a source that has no OGR layers. If `what` names it, the options for files are refused. */
GE_CHECKED bool ge_source_without_layers(ge_source *source, const ge_options *options,
                                         const char *what, ge_error *err);
void ge_source_close(ge_source *source);

/* Lends a dataset handle that no one else is using, so that readers never disturb each other. */
GE_CHECKED bool ge_source_borrow(ge_source *source, int layer, ge_handle *handle, ge_error *err);
void ge_source_return(ge_source *source, ge_handle handle);

/* With several geometry columns, ignoring fields crashes GDAL's Parquet reader. */
static inline bool ge_layer_may_ignore_fields(const ge_layer *layer)
{
    return OGR_FD_GetGeomFieldCount(layer->defn) <= 1;
}

void ge_layer_drop_cache(ge_layer *layer);
void ge_layer_free(ge_layer *layer);

/* Puts "feature N of layer L" in front of an error. */
void ge_blame_feature(const ge_layer *layer, int64_t fid, ge_error *err);

/* The names of the fields, for a message. */
ge_error ge_list_fields(OGRFeatureDefnH defn);

/* GDALOpenEx that takes any error while opening as a failure. */
GDALDatasetH ge_open_dataset(const char *name, unsigned flags, char **open_options, ge_error *err);

#endif
