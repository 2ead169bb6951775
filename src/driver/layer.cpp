// The vector views.
#include "driver/rows.h"

#include <cerrno>
#include <utility>
#include <vector>

namespace geoenc
{
namespace
{

class EncodedLayer final : public RowLayer
{
  public:
    explicit EncodedLayer(Table table) : RowLayer(std::move(table))
    {
        SetMetadataItem(GE_METADATA_ITEM, m_table->job->stored);
    }

    void ResetReading() override
    {
        if (!m_feeds)
            RowLayer::ResetReading();
    }

    OGRErr SetAttributeFilter(const char *text) override
    {
        const OGRErr status = OGRLayer::SetAttributeFilter(text);
        m_queryText = status == OGRERR_NONE && text ? text : "";
        return status;
    }

    OGRErr GE_GET_EXTENT override
    {
        if (field != 0 || !force)
            return GE_BASE_EXTENT;
        ge_error err;
        int64_t count = 0;
        ge_box box;
        if (!checked(ge_table_measure(m_table.get(), ge_filter{}, &count, &box, &err), err) ||
            ge_box_is_empty(box))
            return OGRERR_FAILURE;
        *extent = OGREnvelope();
        extent->Merge(box.xmin, box.ymin);
        extent->Merge(box.xmax, box.ymax);
        return OGRERR_NONE;
    }

#if !GE_GDAL_SINCE(3, 11)
    OGRErr GetExtent(OGREnvelope *extent, int force) override
    {
        return GetExtent(0, extent, force);
    }
#endif

    bool GetArrowStream(ArrowArrayStream *out, CSLConstList options) override
    {
        if (m_feeds)
            return OGRLayer::GetArrowStream(out, options);
        ge_error err;
        std::unique_ptr<EncodedLayer> copy = makeFeed(&err);
        if (!checked(copy != nullptr, err))
            return false;
        const ge_arrow_feed feed = {OGRLayer::ToHandle(copy.get()), copy->m_table->fields,
                                    copy->m_cursor.get(), filtered(),
                                    [](OGRLayerH layer) { delete OGRLayer::FromHandle(layer); }};
        static_cast<void>(copy.release() != nullptr);
        return checked(ge_arrow_open(feed, options, out, &err), err);
    }

  protected:
    // GDAL's SQL layer takes our stream, then calls these with it in place of its own callbacks.
    int GetArrowSchema(ArrowArrayStream *stream, ArrowSchema *out) override
    {
        return m_feeds ? OGRLayer::GetArrowSchema(stream, out) : stream->get_schema(stream, out);
    }

    int GetNextArrowArray(ArrowArrayStream *stream, ArrowArray *out) override
    {
        return m_feeds ? OGRLayer::GetNextArrowArray(stream, out) : stream->get_next(stream, out);
    }

  private:
    std::unique_ptr<EncodedLayer> makeFeed(ge_error *err) const
    {
        Table table(ge_table_new(m_table->job, m_table->layer, false, err));
        if (!table)
            return nullptr;
        auto feed = std::make_unique<EncodedLayer>(std::move(table));
        for (int i = 0; i < defn()->GetFieldCount(); i++)
            feed->defn()->GetFieldDefn(i)->SetIgnored(defn()->GetFieldDefn(i)->IsIgnored());
        feed->defn()->SetGeometryIgnored(defn()->IsGeometryIgnored());
        if (m_poFilterGeom)
            feed->SetSpatialFilter(m_poFilterGeom);
        if (m_poAttrQuery)
            feed->SetAttributeFilter(m_queryText.c_str());
        const ge_value_use use =
            ge_table_wants_computed(m_table.get()) ? GE_VALUES_ASIDE : GE_VALUES_UNWANTED;
        feed->m_cursor.reset(ge_cursor_open(feed->m_table.get(), feed->filter(), use, err));
        // Seeing a filter on FIDs, GDAL's exporter would fetch rows itself and bypass the cursor.
        feed->hideQuery();
        feed->m_feeds = true;
        return feed->m_cursor ? std::move(feed) : nullptr;
    }

    std::string m_queryText;
    bool m_feeds = false; // this is the private copy behind an Arrow stream
};

class DecodedLayer final : public RowLayer
{
  public:
    using RowLayer::RowLayer;

  protected:
    // GDAL's own exporter would take a failure for the end of the layer.
    int GetNextArrowArray(ArrowArrayStream *stream, ArrowArray *out) override
    {
        const int status = OGRLayer::GetNextArrowArray(stream, out);
        if (status != 0 || !m_failed)
            return status;
        if (out->release)
            out->release(out);
        return EIO;
    }
};

class Dataset final : public GDALDataset
{
  public:
    std::vector<std::unique_ptr<OGRLayer>> layers;

    int GetLayerCount() GE_CONST override
    {
        return static_cast<int>(layers.size());
    }

    GE_CONST OGRLayer *GetLayer(int index) GE_CONST override
    {
        return index >= 0 && index < GetLayerCount() ? layers[static_cast<size_t>(index)].get()
                                                     : nullptr;
    }
};

} // namespace

GDALDataset *openVector(ge_job *job, ge_error *err)
{
    auto dataset = std::make_unique<Dataset>();
    for (int i = 0; i < job->source.layer_count; i++) {
        Table table(ge_table_new(job, i, true, err));
        if (!table)
            return nullptr;
        if (job->decoding)
            dataset->layers.push_back(std::make_unique<DecodedLayer>(std::move(table)));
        else
            dataset->layers.push_back(std::make_unique<EncodedLayer>(std::move(table)));
    }
    return dataset.release();
}

} // namespace geoenc
