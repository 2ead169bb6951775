// The driver's entry points.
#include "driver/compat.h"

namespace geoenc
{

GDALDatasetH openView(ge_job *job, ge_error *err)
{
    GDALDataset *dataset = job->opening.view == GE_VIEW_RASTER  ? openRaster(job, err)
                           : job->opening.view == GE_VIEW_ARRAY ? openArray(job, err)
                                                                : openVector(job, err);
    if (dataset && job->stored)
        dataset->SetMetadataItem(GE_METADATA_ITEM, job->stored);
    return GDALDataset::ToHandle(dataset);
}

namespace
{

int identify(GDALOpenInfo *info)
{
    return ge_is_connection(info->pszFilename) ||
           (info->fpL && ge_is_descriptor(info->pszFilename));
}

GDALDataset *open(GDALOpenInfo *info)
{
    if (!identify(info))
        return nullptr;
    ge_error err;
    ge_options options{};
    if (!checked(info->eAccess == GA_ReadOnly || GE_FAIL(&err, "datasets are read-only"), err) ||
        !checked(ge_options_open(info->pszFilename, info->papszOpenOptions, &options, &err), err))
        return nullptr;
    const auto flags = static_cast<unsigned>(info->nOpenFlags);
    ge_opening opening{};
    opening.view = ge_view_for_flags(&options, flags);
    const Owned<ge_job, ge_job_release> job(ge_job_open(&options, &opening, &err));
    GDALDatasetH dataset = job ? openView(job.get(), &err) : nullptr;
    if (!checked(dataset != nullptr, err))
        return nullptr;
    char *description = ge_dataset_description(info->pszFilename, opening.view, flags);
    GDALSetDescription(dataset, description);
    CPLFree(description);
    return GDALDataset::FromHandle(dataset);
}

#if GE_GDAL_SINCE(3, 8)
// Lets a VRT hold the source's path relative to itself.
struct SourcePath final : GDALSubdatasetInfo {
    using GDALSubdatasetInfo::GDALSubdatasetInfo;

    void parseFileName() override
    {
        m_pathComponent =
            m_fileName.substr(strlen(GE_PREFIX), ge_connection_path_length(m_fileName.c_str()));
    }
};

GDALSubdatasetInfo *findSourcePath(const char *name)
{
    return ge_connection_path_length(name) > 0 ? new SourcePath(name) : nullptr;
}
#endif

} // namespace
} // namespace geoenc

extern "C" __attribute__((visibility("default"))) void GDALRegister_GeoEnc()
{
    if (!GDAL_CHECK_VERSION("GeoEnc") || GDALGetDriverByName("GeoEnc"))
        return;
    auto *driver = new GDALDriver();
    driver->SetDescription("GeoEnc");
    for (const char *capability : {GDAL_DCAP_RASTER, GDAL_DCAP_VECTOR, GDAL_DCAP_MULTIDIM_RASTER,
                                   GDAL_DCAP_VIRTUALIO, GDAL_DMD_SUBDATASETS})
        driver->SetMetadataItem(capability, "YES");
    driver->SetMetadataItem(GDAL_DMD_LONGNAME, "Geometry encodings for machine learning");
    driver->SetMetadataItem(GDAL_DMD_EXTENSION, GE_EXTENSION);
    driver->SetMetadataItem(GDAL_DMD_CONNECTION_PREFIX, GE_PREFIX);
    driver->SetMetadataItem("GEOENC_VERSION", GEOENC_VERSION);
    char *options = ge_options_xml();
    driver->SetMetadataItem(GDAL_DMD_OPENOPTIONLIST, options);
    CPLFree(options);
    driver->pfnIdentify = geoenc::identify;
    driver->pfnOpen = geoenc::open;
#if GE_GDAL_SINCE(3, 8)
    driver->pfnGetSubdatasetInfoFunc = geoenc::findSourcePath;
#endif
    GetGDALDriverManager()->RegisterDriver(driver);
#if GE_GDAL_SINCE(3, 11)
    geoenc::declareCommands();
#endif
}
