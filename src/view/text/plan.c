#include "view/text/plan.h"

#include "view/text/blocks.h"

#define LABEL_COLUMN 9

/* "%s" stands for the nodes. */
static const char *const policies[] = {
    [NML_POLICY_PREFERRED] = TR_LATER("preferring %s"),
    [NML_POLICY_BIND] = TR_LATER("only %s"),
    [NML_POLICY_INTERLEAVE] = TR_LATER("interleaved over %s"),
    [NML_POLICY_LOCAL] = TR_LATER("local to each thread, on %s"),
};

struct nml_phrase nml_memory_phrase(const struct nml_instance *instance)
{
    return nml_phrase_fill(TR(policies[instance->memory_policy]),
                           nml_idset_told("node", &instance->memory_nodes).text);
}

static void put_text(const struct nml_page *page, const struct nml_instance *instance)
{
    struct nml_text cpus = {0};

    nml_idset_write(&instance->cpus, &cpus);
    nml_put_labelled_text(page, TR("CPUs"), LABEL_COLUMN, &cpus);
    nml_put_labelled(page, TR("Memory"), LABEL_COLUMN, nml_memory_phrase(instance).text);
    nml_put_labelled(page, TR("Why"), LABEL_COLUMN, instance->reason);
}

static void put_table(const struct nml_page *page, const struct nml_plan *plan)
{
    const bool has_devices = plan->instances.items->device != NULL;
    const char *const headings[] = {TR("Instance"), has_devices ? TR("Device") : NULL, TR("CPUs"),
                                    TR("Memory"), TR("Why")};
    struct nml_table table = {0};

    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        if (headings[i]) {
            nml_table_add(&table, NML_LEFT, NML_BOLD, headings[i]);
        }
    }
    NML_FOR_EACH (instance, plan->instances) {
        struct nml_text cpus = {0};

        nml_idset_write(&instance->cpus, &cpus);
        nml_table_end_row(&table);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN,
                      nml_phrase_of("%td", instance - plan->instances.items).text);
        if (has_devices) {
            nml_table_add(&table, NML_LEFT, NML_PLAIN,
                          instance->gpu ? instance->gpu : instance->device);
        }
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_text_string(&cpus));
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_memory_phrase(instance).text);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, instance->reason);
        table.failed |= nml_text_release(&cpus) < 0;
    }
    nml_put_table(page, &table, 2);
}

void nml_view_plan(const struct nml_page *page, const struct nml_plan *plan)
{
    if (plan->instances.count > 1) {
        put_table(page, plan);
    } else if (plan->instances.count == 1) {
        put_text(page, plan->instances.items);
    }
}
