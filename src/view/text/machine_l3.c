/* The L3 groups, by the nodes that they serve. */
#include "view/text/machine_parts.h"

#include <stdlib.h>

#include "base/units.h"
#include "model/host/topology.h"

struct nml_phrase nml_l3_phrase(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(cpus);
    int64_t least_bytes = INT64_MAX;
    int64_t most_bytes = NML_UNKNOWN;
    bool shared = false;
    int count = 0;
    struct nml_phrase caches;

    NML_FOR_EACH (group, machine->l3_groups) {
        if (nml_sparse_set_meets(&sparse, &group->cpus)) {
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

/* The groups that serve the same nodes. */
struct row {
    struct nml_idset nodes;
    struct nml_text list;
};

static void put_groups(const struct nml_page *page, const struct nml_machine *machine,
                       const struct nml_idset *shown)
{
    struct nml_place *places = nml_places_new(machine);
    const struct nml_contradictions found = nml_find_contradictions(machine);
    NML_LIST(struct row) rows = {0};
    struct nml_entries entries = {0};

    page->out->failed |= !places;
    for (size_t i = 0; places && i < machine->l3_groups.count; i++) {
        const struct nml_idset *all = &machine->l3_groups.items[i].cpus;
        const struct nml_idset cpus = nml_idset_and(all, shown);
        const struct nml_idset nodes = nml_idset_meets(all, &found.cpus_in_several_nodes)
                                           ? nml_nodes_of_cpus(machine, all)
                                           : nml_nodes_at(machine, places, all);
        size_t at = rows.count;
        struct row *row;

        /* Neighbours mostly share a row. */
        while (at > 0 && !nml_idset_equals(&rows.items[at - 1].nodes, &nodes)) {
            at--;
        }
        row = at > 0 ? &rows.items[at - 1] : NML_LIST_ADD(&rows);
        if (!row) {
            page->out->failed = true;
            break;
        }
        row->nodes = nodes;
        nml_text_printf(&row->list, "%s%s", row->list.length ? "  " : "",
                        nml_cpus_phrase(&cpus).text);
    }
    NML_FOR_EACH (row, rows) {
        nml_entries_add(&entries, nml_nodes_label(&row->nodes).text, &row->list);
    }
    nml_put_entries(page, &entries);
    free(rows.items);
    free(places);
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
