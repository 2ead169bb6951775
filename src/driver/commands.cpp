// `gdal geoenc ...`, for GDAL 3.11 and later. Its flags come from the option table.
#include "driver/compat.h"

#include <gdalalgorithm.h>

#include <array>

namespace geoenc
{
namespace
{

class Command final : public GDALAlgorithm
{
  public:
    explicit Command(bool decodes)
        : GDALAlgorithm(decodes ? "decode" : "encode",
                        decodes ? "Decode encodings back into shapes."
                                : "Encode a vector dataset as MPP, DIV or distances.",
                        ""),
          m_decodes(decodes)
    {
        AddProgressArg();
#if !GE_GDAL_SINCE(3, 12)
        AddArg("quiet", 'q', "Show no progress, which is the default here", &m_noProgress);
#endif
        AddArg("input", 'i',
               decodes ? "Encoded vectors, array or rows raster"
                       : "Vector dataset, connection string or descriptor",
               &m_input)
            .SetPositional()
            .SetRequired();
        AddArg("output", 'o',
               decodes ? "Output vector file" : "Output file; its format picks the view", &m_output)
            .SetPositional()
            .SetRequired();
        AddArg("output-format", 'f', "Output format", &m_format).AddAlias("of").AddAlias("format");
        AddCreationOptionsArg(&m_creationOptions);
        AddLayerCreationOptionsArg(&m_layerOptions);
        AddArg("overwrite", 0, "Replace the output if it exists", &m_overwrite);
        for (size_t id = 0; id < m_options.size(); id++)
            declare(static_cast<ge_option_id>(id));
    }

  private:
    struct Option {
        GDALInConstructionAlgorithmArg *arg = nullptr;
        ge_flag_form form = GE_FLAG_ABSENT;
        bool on = false;
        std::string text;
        std::vector<std::string> items;
    };

    void declare(ge_option_id id)
    {
        const ge_flag flag = ge_flag_of(id, m_decodes);
        if (flag.form == GE_FLAG_ABSENT)
            return;
        Option &option = m_options[id];
        option.form = flag.form;
        const Owned<void, VSIFree> memory(ge_option_help(id));
        const std::string help = static_cast<const char *>(memory.get());
        if (flag.form == GE_FLAG_SWITCH) {
            option.arg = &AddArg(flag.name, 0, help, &option.on);
            return;
        }
        option.arg = flag.form == GE_FLAG_TEXT
                         ? &AddArg(flag.name, 0, help, &option.text)
                         : &AddArg(flag.name, 0, help, &option.items)
                                .SetPackedValuesAllowed(flag.form == GE_FLAG_LIST)
                                .SetDisplayHintAboutRepetition(false);
        option.arg->SetMetaVar(ge_option_table[id].form);
    }

    bool gather(ge_options *options, ge_error *err) const
    {
        for (size_t id = 0; id < m_options.size(); id++) {
            const Option &option = m_options[id];
            if (!option.arg || !option.arg->IsExplicitlySet())
                continue;
            CPLStringList items(option.items);
            if (option.form == GE_FLAG_SWITCH)
                items.AddString(option.on ? "yes" : "no");
            else if (option.form == GE_FLAG_TEXT)
                items.AddString(option.text.c_str());
            GE_TRY(ge_flag_set(options, static_cast<ge_option_id>(id), items.List(), err));
        }
        return !m_decodes || ge_options_set_pair(options, "decode=yes", nullptr, err);
    }

    bool RunImpl(GDALProgressFunc progress, void *progressData) override
    {
        CPLStringList creation(m_creationOptions), layer(m_layerOptions);
        const ge_writing writing = {
            m_input.c_str(), m_output.c_str(), m_format.empty() ? nullptr : m_format.c_str(),
            creation.List(), layer.List(),     m_overwrite,
            progress,        progressData,     openView};
        ge_error err;
        ge_options options{};
        const bool ok = gather(&options, &err) && ge_write(&writing, &options, &err);
        ge_options_free(&options);
        return checked(ok, err);
    }

    bool m_decodes;
    std::string m_input, m_output, m_format;
    std::vector<std::string> m_creationOptions, m_layerOptions;
    bool m_overwrite = false;
#if !GE_GDAL_SINCE(3, 12)
    bool m_noProgress = false;
#endif
    std::array<Option, GE_OPTION_COUNT> m_options;
};

} // namespace

void declareCommands()
{
    GDALGlobalAlgorithmRegistry &registry = GDALGlobalAlgorithmRegistry::GetSingleton();
    // Drivers can be registered again, and the registry outlives them.
    if (registry.HasDeclaredSubAlgorithm({"geoenc", "encode"}))
        return;
    registry.DeclareAlgorithm({"geoenc"}, [] {
        return std::make_unique<GDALContainerAlgorithm>("geoenc",
                                                        "Geometry encodings for machine learning.");
    });
    registry.DeclareAlgorithm({"geoenc", "encode"},
                              [] { return std::make_unique<Command>(false); });
    registry.DeclareAlgorithm({"geoenc", "decode"}, [] { return std::make_unique<Command>(true); });
}

} // namespace geoenc
