// Approximate statistics from pixels spread evenly over a band. GDAL's own are taken from whole
// blocks, ever more of them as the raster grows. Overviews would mend that too, but gdalwarp and
// averaging reads would then use them in place of the true values.
#ifndef GE_DRIVER_SAMPLED_BAND_H
#define GE_DRIVER_SAMPLED_BAND_H

#include "driver/compat.h"

#include <vector>

namespace geoenc
{

class SampledBand : public GDALRasterBand
{
  public:
    explicit SampledBand(const ge_raster &view) : m_view(view) {}

    CPLErr ComputeRasterMinMax(int approximate, double *range) override
    {
        // GDAL answers from the statistics that the band has, which may be exact.
        if (approximate && GetMetadataItem("STATISTICS_MINIMUM") &&
            GetMetadataItem("STATISTICS_MAXIMUM"))
            return GDALRasterBand::ComputeRasterMinMax(approximate, range);
        return measure(approximate, [&](GDALRasterBand &band, int roughly) {
            const CPLErr status = band.GDALRasterBand::ComputeRasterMinMax(roughly, range);
            if (status == CE_None && &band != this)
                range[1] = ge_raster_sample_max(&m_view, nBand, range[1]);
            return status;
        });
    }

    CPLErr ComputeStatistics(int approximate, double *min, double *max, double *mean,
                             double *deviation, GDALProgressFunc progress, void *data) override
    {
        return measure(approximate, [&](GDALRasterBand &band, int roughly) {
            double highest = 0;
            const CPLErr status = band.GDALRasterBand::ComputeStatistics(
                roughly, min, &highest, mean, deviation, progress, data);
            if (status == CE_None && &band != this) {
                highest = ge_raster_sample_max(&m_view, nBand, highest);
                keepStatisticsOf(band, highest);
            }
            if (max)
                *max = highest;
            return status;
        });
    }

    CPLErr GetHistogram(double min, double max, int buckets, GUIntBig *counts, int outliers,
                        int approximate, GDALProgressFunc progress, void *data) override
    {
        return measure(approximate, [&](GDALRasterBand &band, int roughly) {
            return band.GDALRasterBand::GetHistogram(min, max, buckets, counts, outliers, roughly,
                                                     progress, data);
        });
    }

  private:
    // Applies `how` to this band, or exactly to a sample of it.
    template <typename How> CPLErr measure(int approximate, How how)
    {
        int width = 0, height = 0;
        GDALDriver *memory = GetGDALDriverManager()->GetDriverByName("MEM");
        if (!approximate || !memory || !ge_raster_sample_size(&m_view, &width, &height))
            return how(*this, approximate);
        const GDALDatasetUniquePtr sample(memory->Create("", width, height, 1, eDataType, nullptr));
        std::vector<double> values(static_cast<size_t>(width) * static_cast<size_t>(height));
        GDALRasterIOExtraArg nearest;
        INIT_RASTERIO_EXTRA_ARG(nearest);
        if (!sample ||
            IRasterIO(GF_Read, 0, 0, nRasterXSize, nRasterYSize, values.data(), width, height,
                      GDT_Float64, sizeof(double), width * GSpacing{sizeof(double)},
                      &nearest) != CE_None ||
            sample->GetRasterBand(1)->RasterIO(GF_Write, 0, 0, width, height, values.data(), width,
                                               height, GDT_Float64, 0, 0, nullptr) != CE_None)
            return CE_Failure;
        return how(*sample->GetRasterBand(1), FALSE);
    }

    void keepStatisticsOf(GDALRasterBand &sample, double max)
    {
        for (const char *item : {"STATISTICS_MINIMUM", "STATISTICS_MEAN", "STATISTICS_STDDEV",
                                 "STATISTICS_VALID_PERCENT"})
            SetMetadataItem(item, sample.GetMetadataItem(item));
        SetMetadataItem("STATISTICS_MAXIMUM", CPLSPrintf("%.14g", max));
        SetMetadataItem("STATISTICS_APPROXIMATE", "YES");
    }

    const ge_raster &m_view;
};

} // namespace geoenc

#endif
