/* The settings that the rules check, and a few that an operator will want beside them. */
#include "view/text/blocks.h"

#define VALUE_COLUMN 23

static const char *on_or_off(enum nml_tristate state)
{
    return (const char *[]){[NML_MAYBE] = NULL, [NML_NO] = TR("off"), [NML_YES] = TR("on")}[state];
}

static void describe_policy(const struct nml_frequency_policy *policy, struct nml_text *line)
{
    const char *preference = policy->energy_preference;
    struct nml_text cpus = {0};

    nml_start_item(line, TR("; "));
    nml_text_printf(line,
                    TRN("%s (%s) on CPU %s", "%s (%s) on CPUs %s", nml_idset_count(&policy->cpus)),
                    nml_phrase_of("%s%s%s", policy->governor ? policy->governor : TR("unknown"),
                                  preference ? ", " : "", preference ? preference : "")
                        .text,
                    policy->driver ? policy->driver : TR("unknown driver"),
                    nml_whole_list(&policy->cpus, &cpus));
    line->failed |= nml_text_release(&cpus) < 0;
}

/* policies and isolated are NULL if there are none. */
static void put_rows(const struct nml_page *page, const struct nml_settings *settings,
                     const char *policies, const char *isolated)
{
    const struct nml_phrase reclaim = nml_zone_reclaim_phrase(settings);
    const struct {
        const char *label;
        const char *value;
    } rows[] = {
        {TR("Kernel command line"), settings->kernel_command_line},
        {TR("CPU governor"), policies},
        {TR("CPU boost"), on_or_off(settings->boost)},
        {TR("Huge pages"), settings->transparent_huge_pages},
        {TR("NUMA balancing"), on_or_off(settings->numa_balancing)},
        {TR("Zone reclaim"), reclaim.text[0] ? reclaim.text : NULL},
        {"IOMMU", nml_names_get(&nml_iommu_names, settings->iommu)},
        {TR("Isolated CPUs"), isolated},
    };
    bool begun = false;

    for (size_t i = 0; i < NML_COUNT(rows); i++) {
        if (rows[i].value && !begun) {
            nml_put_section_title(page, TR("Settings"), NULL);
            begun = true;
        }
        if (rows[i].value) {
            nml_put_labelled(page, nml_phrase_of("  %s", rows[i].label).text, VALUE_COLUMN,
                             rows[i].value);
        }
    }
}

void nml_view_settings(const struct nml_page *page, const struct nml_settings *settings)
{
    struct nml_text policies = {0};
    struct nml_text isolated = {0};

    NML_FOR_EACH (policy, settings->frequency_policies) {
        describe_policy(policy, &policies);
    }
    nml_idset_write(&settings->isolated_cpus, &isolated);
    put_rows(page, settings, policies.data, isolated.length > 0 ? isolated.data : NULL);
    page->out->failed |= nml_text_release(&policies) < 0;
    page->out->failed |= nml_text_release(&isolated) < 0;
}
