// The C layer for C++, and every difference between GDAL releases that the driver must know.
#ifndef GE_COMPAT_H
#define GE_COMPAT_H

#include <gdal_priv.h>
#include <ogr_recordbatch.h>
#include <ogrsf_frmts.h>

#include <cmath>
#include <memory>

extern "C" {
#include "algs/crs/crs.h"
#include "algs/options/connection.h"
#include "algs/options/descriptor.h"
#include "algs/options/flags.h"
#include "algs/raster/array.h"
#include "algs/raster/raster.h"
#include "algs/report.h"
#include "algs/vector/arrow.h"
#include "algs/write/write.h"
}

#define GE_GDAL_SINCE(major, minor) (GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(major, minor, 0))

#if GE_GDAL_SINCE(3, 8)
#include <gdalsubdatasetinfo.h>
#endif

#if GE_GDAL_SINCE(3, 12)
#define GE_CONST const
#define GE_GEOTRANSFORM GDALGeoTransform &
#define GE_SET_GEOTRANSFORM(transform, values) ((transform) = GDALGeoTransform(values))
#else
#define GE_CONST
#define GE_GEOTRANSFORM double *
#define GE_SET_GEOTRANSFORM(transform, values) memcpy(transform, values, 6 * sizeof(double))
#endif

#if GE_GDAL_SINCE(3, 11)
#define GE_GET_EXTENT IGetExtent(int field, OGREnvelope *extent, bool force)
#define GE_BASE_EXTENT OGRLayer::IGetExtent(field, extent, force)
#else
#define GE_GET_EXTENT GetExtent(int field, OGREnvelope *extent, int force)
#define GE_BASE_EXTENT GetExtentInternal(field, extent, force)
#endif

#ifndef BANDMAP_TYPE
#define BANDMAP_TYPE int *
#endif

namespace geoenc
{

// Owns an object of the C layer.
template <typename T, void (*release)(T *)> struct Releaser {
    void operator()(T *object) const
    {
        release(object);
    }
};
template <typename T, void (*release)(T *)> using Owned = std::unique_ptr<T, Releaser<T, release>>;

// Raises the error unless `ok`.
inline bool checked(bool ok, const ge_error &err)
{
    if (!ok)
        ge_report(&err);
    return ok;
}

GDALDataset *openVector(ge_job *job, ge_error *err);
GDALDataset *openRaster(ge_job *job, ge_error *err);
GDALDataset *openArray(ge_job *job, ge_error *err);
GDALDatasetH openView(ge_job *job, ge_error *err);
void declareCommands();

} // namespace geoenc

#endif
