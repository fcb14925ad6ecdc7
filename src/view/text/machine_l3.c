/* The L3 groups, by the nodes that they serve. */
#include "view/text/machine_parts.h"

#include "base/units.h"
#include "model/host/topology.h"

struct nml_phrase nml_l3_phrase(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    int64_t least_bytes = INT64_MAX;
    int64_t most_bytes = NML_UNKNOWN;
    bool shared = false;
    int count = 0;
    struct nml_phrase caches;

    NML_FOR_EACH (group, machine->l3_groups) {
        if (nml_idset_meets(&group->cpus, cpus)) {
            least_bytes = NML_MIN(least_bytes, group->size_bytes);
            most_bytes = NML_MAX(most_bytes, group->size_bytes);
            shared = shared || !nml_idset_includes(cpus, &group->cpus);
            count++;
        }
    }
    if (count == 0) {
        return nml_phrase_of("-");
    }
    caches = most_bytes < 0 ? nml_phrase_of(TRN("%d group", "%d groups", count), count)
                            : nml_size_phrase(most_bytes);
    if (most_bytes >= 0 && count > 1) {
        caches = nml_phrase_of(least_bytes < most_bytes ? TR("%d x up to %s") : "%d x %s", count,
                               caches.text);
    }
    return shared ? nml_phrase_of(TR("%s shared"), caches.text) : caches;
}

/* The first CPU of each core. The line on cores says how their siblings are numbered. */
static struct nml_idset without_siblings(const struct nml_machine *machine,
                                         const struct nml_idset *cpus)
{
    struct nml_idset firsts = *cpus;

    NML_FOR_EACH (core, machine->cores) {
        const int first = nml_idset_first(&core->cpus);

        NML_FOR_EACH_ID (cpu, &core->cpus) {
            /* Siblings with neighbouring numbers make a range shorter, not longer. */
            if (cpu > first && !nml_idset_has(&core->cpus, cpu - 1)) {
                nml_idset_remove(&firsts, cpu);
            }
        }
    }
    return firsts;
}

static bool groups_differ_from_nodes(const struct nml_machine *machine)
{
    NML_FOR_EACH (group, machine->l3_groups) {
        const struct nml_idset nodes = nml_nodes_of_cpus(machine, &group->cpus);
        const struct nml_idset cpus = nml_cpus_of_nodes(machine, &nodes);

        if (nml_idset_count(&nodes) != 1 || !nml_idset_equals(&cpus, &group->cpus)) {
            return true;
        }
    }
    return false;
}

/* Lists the groups, from `first` on, that serve the same nodes, and marks them done. */
static void list_groups(const struct nml_machine *machine, const struct nml_idset *shown,
                        size_t first, struct nml_idset *done, struct nml_text *list)
{
    const struct nml_l3_group *groups = machine->l3_groups.items;
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &groups[first].cpus);

    for (size_t i = first; i < machine->l3_groups.count; i++) {
        const struct nml_idset own_nodes = nml_nodes_of_cpus(machine, &groups[i].cpus);
        const struct nml_idset cpus = nml_idset_and(&groups[i].cpus, shown);

        if (nml_idset_equals(&own_nodes, &nodes)) {
            nml_text_printf(list, "%s%s", list->length ? "  " : "", nml_cpus_phrase(&cpus).text);
            nml_idset_add(done, (int)i);
        }
    }
}

static void put_groups(const struct nml_page *page, const struct nml_machine *machine,
                       const struct nml_idset *shown)
{
    struct nml_entries entries = {0};
    struct nml_idset done = {0};

    for (size_t i = 0; i < machine->l3_groups.count; i++) {
        const struct nml_idset nodes =
            nml_nodes_of_cpus(machine, &machine->l3_groups.items[i].cpus);
        struct nml_text list = {0};

        if (!nml_idset_has(&done, (int)i)) {
            list_groups(machine, shown, i, &done, &list);
            nml_entries_add(&entries, nml_nodes_label(&nodes).text, &list);
        }
    }
    nml_put_entries(page, &entries);
}

void nml_view_l3_groups(const struct nml_page *page, const struct nml_machine *machine)
{
    struct nml_idset all = {0};
    struct nml_idset shown;

    if (!groups_differ_from_nodes(machine)) {
        return;
    }
    NML_FOR_EACH (group, machine->l3_groups) {
        all = nml_idset_or(&all, &group->cpus);
    }
    shown = page->style.verbose ? all : without_siblings(machine, &all);
    nml_put_section_title(page, TR("CPUs of each L3 group"),
                          nml_idset_equals(&shown, &all) ? NULL : TR("SMT siblings not shown"));
    put_groups(page, machine, &shown);
}
