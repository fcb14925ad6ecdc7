/* The settings that the rules judge, and a few that an operator will want beside them. */
#include "view/text/layout.h"

#define VALUE_COLUMN 18

static const char *on_or_off(enum nml_tristate state)
{
    return (const char *[]){[NML_MAYBE] = NULL, [NML_NO] = TR("off"), [NML_YES] = TR("on")}[state];
}

static struct nml_phrase describe_policies(const struct nml_settings *settings)
{
    struct nml_phrase policies = {{0}};

    NML_FOR_EACH (policy, settings->frequency_policies) {
        nml_phrase_append(&policies, "; ",
                          nml_phrase_of(TR("%s%s%s (%s) on CPUs %s"), policy->governor,
                                        policy->energy_preference ? ", " : "",
                                        policy->energy_preference ? policy->energy_preference : "",
                                        policy->driver ? policy->driver : TR("unknown driver"),
                                        nml_idset_phrase(&policy->cpus).text)
                              .text);
    }
    return policies;
}

void nml_view_settings(const struct nml_page *page, const struct nml_settings *settings)
{
    const struct nml_phrase policies = describe_policies(settings);
    const struct nml_phrase isolated = nml_idset_phrase(&settings->isolated_cpus);
    const struct {
        const char *label;
        const char *value;
    } rows[] = {
        {TR("  Command line"), settings->kernel_command_line},
        {TR("  Governor"), policies.text[0] ? policies.text : NULL},
        {TR("  Boost"), on_or_off(settings->boost)},
        {TR("  Huge pages"), settings->transparent_huge_pages},
        {TR("  NUMA balancing"), on_or_off(settings->numa_balancing)},
        {"  IOMMU", nml_names_get(&nml_iommu_names, settings->iommu)},
        {TR("  Isolated CPUs"),
         nml_idset_is_empty(&settings->isolated_cpus) ? NULL : isolated.text},
    };
    bool begun = false;

    for (size_t i = 0; i < NML_COUNT(rows); i++) {
        if (rows[i].value && !begun) {
            nml_text_puts(page->out, "\n");
            nml_put(page, NML_BOLD, TR("Settings"));
            nml_text_puts(page->out, "\n");
            begun = true;
        }
        if (rows[i].value) {
            nml_put_labelled(page, rows[i].label, VALUE_COLUMN, rows[i].value);
        }
    }
}
