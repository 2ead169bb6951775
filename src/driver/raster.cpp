// The raster view.
#include "driver/sampled_band.h"

#include <vector>

namespace geoenc
{
namespace
{

using Raster = Owned<ge_raster, ge_raster_close>;

// The pixels that GDAL's nearest-neighbour resampling would pick.
ge_slice slice(double first, double size, int count, GSpacing space)
{
    const double step = size / count;
    return {first + step / 2 + 1e-10, step, count, static_cast<ptrdiff_t>(space)};
}

bool within(const ge_slice &picks, int size)
{
    return picks.step > 0 && picks.start >= 0 && ge_slice_at(&picks, picks.count - 1) < size;
}

struct Read {
    int x, y, width, height;
    void *data;
    int bufferWidth, bufferHeight;
    GDALDataType type;
    GSpacing pixelSpace, lineSpace;
    const GDALRasterIOExtraArg *extra;

    bool resamples() const
    {
        return width != bufferWidth || height != bufferHeight;
    }

    // A VRT gives a window in fractions of a pixel.
    bool fractional() const
    {
        return resamples() && extra && extra->bFloatingPointWindowValidity;
    }

    ge_slice columns() const
    {
        return fractional() ? slice(extra->dfXOff, extra->dfXSize, bufferWidth, pixelSpace)
                            : slice(x, width, bufferWidth, pixelSpace);
    }

    ge_slice rows() const
    {
        return fractional() ? slice(extra->dfYOff, extra->dfYSize, bufferHeight, lineSpace)
                            : slice(y, height, bufferHeight, lineSpace);
    }
};

class Dataset final : public GDALDataset
{
  public:
    explicit Dataset(Raster view);

    ge_raster &view() const
    {
        return *m_view;
    }

    CPLErr GetGeoTransform(GE_GEOTRANSFORM transform) GE_CONST override
    {
        static const double identity[] = {0, 1, 0, 0, 0, 1};
        const double *values = m_view->georeferenced ? m_view->geotransform : identity;
        GE_SET_GEOTRANSFORM(transform, values);
        return m_view->georeferenced ? CE_None : CE_Failure;
    }

    const OGRSpatialReference *GetSpatialRef() const override
    {
        return m_view->georeferenced ? OGRSpatialReference::FromHandle(m_view->job->recipe.crs)
                                     : nullptr;
    }

    // Whether a read can go straight to the caller's buffer, computing just the pixels it keeps.
    bool serves(GDALRWFlag flag, const Read &r, int bands) const
    {
        if (flag != GF_Read)
            return false;
        if (!r.resamples())
            return bands > 1 || !ge_raster_prefers_blocks(m_view.get(), r.width, r.height);
        return (!r.extra || r.extra->eResampleAlg == GRIORA_NearestNeighbour) &&
               within(r.columns(), nRasterXSize) && within(r.rows(), nRasterYSize);
    }

    CPLErr read(const Read &r, int count, const int *bands, GSpacing bandSpace)
    {
        const ge_raster_request request = {
            r.columns(), r.rows(), count, bands, static_cast<ptrdiff_t>(bandSpace), r.data, r.type};
        ge_error err;
        return checked(ge_raster_read(m_view.get(), &request, &err), err) ? CE_None : CE_Failure;
    }

  protected:
    CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void *data,
                     int bufferWidth, int bufferHeight, GDALDataType type, int count,
                     BANDMAP_TYPE bands, GSpacing pixelSpace, GSpacing lineSpace,
                     GSpacing bandSpace, GDALRasterIOExtraArg *extra) override
    {
        const Read r = {x,    y,          width,     height, data, bufferWidth, bufferHeight,
                        type, pixelSpace, lineSpace, extra};
        if (serves(flag, r, count))
            return read(r, count, bands, bandSpace);
        return GDALDataset::IRasterIO(flag, x, y, width, height, data, bufferWidth, bufferHeight,
                                      type, count, bands, pixelSpace, lineSpace, bandSpace, extra);
    }

  private:
    Raster m_view;
};

class Band final : public SampledBand
{
  public:
    Band(Dataset *dataset, int number) : SampledBand(dataset->view())
    {
        const ge_raster &view = dataset->view();
        poDS = dataset;
        nBand = number;
        eDataType = view.type;
        nBlockXSize = view.block_width;
        nBlockYSize = view.block_height;
        GDALMajorObject::SetDescription(ge_raster_band_name(&view, number - 1));
    }

    double GetScale(int *known) override
    {
        if (known)
            *known = dataset().view().value_scale != 1;
        return dataset().view().value_scale;
    }

    double GetOffset(int *known) override
    {
        GetScale(known);
        return 0;
    }

  protected:
    CPLErr IReadBlock(int column, int row, void *data) override
    {
        const GSpacing size = GDALGetDataTypeSizeBytes(eDataType), line = size * nBlockXSize;
        const size_t bytes = static_cast<size_t>(line) * static_cast<size_t>(nBlockYSize);
        Read r = {column * nBlockXSize,
                  row * nBlockYSize,
                  0,
                  0,
                  data,
                  0,
                  0,
                  eDataType,
                  size,
                  line,
                  nullptr};
        GetActualBlockSize(column, row, &r.width, &r.height);
        r.bufferWidth = r.width;
        r.bufferHeight = r.height;
        memset(data, 0, bytes);
        if (!ge_raster_shares_block(&dataset().view(), nBand))
            return dataset().read(r, 1, &nBand, 0);

        std::vector<int> bands(static_cast<size_t>(poDS->GetRasterCount()));
        for (size_t i = 0; i < bands.size(); i++)
            bands[i] = static_cast<int>(i) + 1;
        const Owned<void, VSIFree> all(VSI_CALLOC_VERBOSE(bands.size(), bytes));
        r.data = all.get();
        if (!all || dataset().read(r, poDS->GetRasterCount(), bands.data(),
                                   static_cast<GSpacing>(bytes)) != CE_None)
            return CE_Failure;
        for (const int band : bands) {
            GDALRasterBlock *block =
                band == nBand ? nullptr
                              : poDS->GetRasterBand(band)->GetLockedBlockRef(column, row, TRUE);
            if (block || band == nBand)
                memcpy(block ? block->GetDataRef() : data,
                       static_cast<char *>(all.get()) + static_cast<size_t>(band - 1) * bytes,
                       bytes);
            if (block)
                block->DropLock();
        }
        return CE_None;
    }

    CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void *data,
                     int bufferWidth, int bufferHeight, GDALDataType type, GSpacing pixelSpace,
                     GSpacing lineSpace, GDALRasterIOExtraArg *extra) override
    {
        const Read r = {x,    y,          width,     height, data, bufferWidth, bufferHeight,
                        type, pixelSpace, lineSpace, extra};
        if (dataset().serves(flag, r, 1))
            return dataset().read(r, 1, &nBand, 0);
        return GDALRasterBand::IRasterIO(flag, x, y, width, height, data, bufferWidth, bufferHeight,
                                         type, pixelSpace, lineSpace, extra);
    }

  private:
    Dataset &dataset() const
    {
        return *static_cast<Dataset *>(poDS);
    }
};

Dataset::Dataset(Raster view) : m_view(std::move(view))
{
    if (m_view->bands == 0) {
        GDALDataset::SetMetadata(m_view->subdatasets, "SUBDATASETS");
        return;
    }
    nRasterXSize = m_view->width;
    nRasterYSize = m_view->height;
    for (int band = 1; band <= m_view->bands; band++)
        SetBand(band, new Band(this, band));
    GDALDataset::SetMetadataItem("INTERLEAVE", m_view->all_bands_at_once ? "PIXEL" : "BAND",
                                 "IMAGE_STRUCTURE");
}

} // namespace

GDALDataset *openRaster(ge_job *job, ge_error *err)
{
    Raster view(ge_raster_open(job, err));
    return view ? new Dataset(std::move(view)) : nullptr;
}

} // namespace geoenc
