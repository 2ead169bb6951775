// What the encoded and the decoded layer share: OGR's calls and filters, passed on to a cursor.
#ifndef GE_DRIVER_ROWS_H
#define GE_DRIVER_ROWS_H

#include "driver/compat.h"

#include <utility>

namespace geoenc
{

using Table = Owned<ge_table, ge_table_free>;
using Cursor = Owned<ge_cursor, ge_cursor_close>;

class RowLayer : public OGRLayer
{
  public:
    explicit RowLayer(Table table) : m_table(std::move(table))
    {
        OGRLayer::SetDescription(defn()->GetName());
    }

    GE_CONST OGRFeatureDefn *GetLayerDefn() GE_CONST override
    {
        return defn();
    }

    const char *GetFIDColumn() GE_CONST override
    {
        return m_table->fid_column;
    }

    int TestCapability(const char *name) GE_CONST override
    {
        return ge_table_can(m_table.get(), name, filtered());
    }

    void ResetReading() override
    {
        m_cursor.reset();
        m_failed = false;
    }

    OGRFeature *GetNextFeature() override
    {
        ge_error err;
        OGRFeatureH row = nullptr;
        if (!m_cursor)
            m_cursor.reset(ge_cursor_open(m_table.get(), filter(), GE_VALUES_IN_FIELDS, &err));
        m_failed = !checked(m_cursor && ge_cursor_next(m_cursor.get(), &row, &err), err);
        return OGRFeature::FromHandle(row);
    }

    OGRFeature *GetFeature(GIntBig fid) override
    {
        ge_error err;
        OGRFeatureH row = nullptr;
        if (!m_fetcher)
            m_fetcher.reset(ge_cursor_open(m_table.get(), ge_filter{}, GE_VALUES_IN_FIELDS, &err));
        m_failed |= !checked(m_fetcher && ge_cursor_fetch(m_fetcher.get(), fid, &row, &err), err);
        return OGRFeature::FromHandle(row);
    }

    GIntBig GetFeatureCount(int force) override
    {
        if (!force && !TestCapability(OLCFastFeatureCount))
            return -1;
        ge_error err;
        int64_t rows = 0;
        const bool ok = ge_table_measure(m_table.get(), filter(), &rows, nullptr, &err);
        return checked(ok, err) ? rows : -1;
    }

  protected:
    OGRFeatureDefn *defn() const
    {
        return OGRFeatureDefn::FromHandle(m_table->defn);
    }

    bool filtered() const
    {
        return query() || m_poFilterGeom;
    }

    // The filter still applies, but GDAL no longer sees it.
    void hideQuery()
    {
        m_hiddenQuery.reset(std::exchange(m_poAttrQuery, nullptr));
    }

    ge_filter filter()
    {
        ge_filter filter{};
        if (!filtered())
            return filter;
        filter.data = this;
        filter.passes = [](void *data, OGRFeatureH handle) {
            auto *self = static_cast<RowLayer *>(data);
            OGRFeature *row = OGRFeature::FromHandle(handle);
            return (!self->query() || self->query()->Evaluate(row)) &&
                   (!self->m_poFilterGeom || self->FilterGeometry(row->GetGeometryRef()));
        };
        filter.needs_computed =
            query() && ge_table_query_needs_computed(
                           m_table.get(), CPLStringList(query()->GetUsedFields()).List());
        filter.has_box = m_poFilterGeom != nullptr;
        filter.box = {m_sFilterEnvelope.MinX, m_sFilterEnvelope.MinY, m_sFilterEnvelope.MaxX,
                      m_sFilterEnvelope.MaxY};
        return filter;
    }

    Table m_table;
    Cursor m_cursor;
    bool m_failed = false;

  private:
    OGRFeatureQuery *query() const
    {
        return m_hiddenQuery ? m_hiddenQuery.get() : m_poAttrQuery;
    }

    Cursor m_fetcher;
    std::unique_ptr<OGRFeatureQuery> m_hiddenQuery;
};

} // namespace geoenc

#endif
