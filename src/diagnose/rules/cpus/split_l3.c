/* Nodes with several L3 caches, among which numactl cannot choose. */
#include "base/units.h"
#include "diagnose/check.h"
#include "hardware/l3_groups.h"
#include "model/host/topology.h"

/* The last group of the node: the first has CPU 0, and with it most of the interrupts. */
static const struct nml_l3_group *example_group(const struct nml_machine *machine,
                                                const struct nml_node *node)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(&node->cpus);
    const struct nml_l3_group *example = NULL;

    NML_FOR_EACH (group, machine->l3_groups) {
        example = nml_sparse_set_meets(&sparse, &group->cpus) ? group : example;
    }
    return example;
}

static void give_cost(struct nml_check *check, double groups)
{
    nml_check_say(
        check, NML_COST,
        TR("Threads in different L3 groups cannot share data through an L3 cache. Calculated: two "
           "threads placed at random on a node are in different groups about %.0f %% of the time."),
        100 * (groups - 1) / groups);
}

static void report(struct nml_check *check, const struct nml_idset *split,
                   const struct nml_node *node, const struct nml_l3_group *group)
{
    const int groups = nml_count_l3_groups(check->machine, &node->cpus);
    const int cores = nml_count_cores(check->machine, &group->cpus);
    const struct nml_idset cpus = nml_idset_and(&group->cpus, &node->cpus);

    nml_check_report(check, NML_NOTE, NML_CERTAIN, split);
    nml_check_say(
        check, NML_SUMMARY,
        TRN("%s has several L3 caches", "%s each have several L3 caches", nml_idset_count(split)),
        nml_idset_told("node", split).text);
    if (cores > 0 && group->size_bytes > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("Node %d has %d L3 groups. One of them is CPUs %s (%d core, %s).",
                          "Node %d has %d L3 groups. One of them is CPUs %s (%d cores, %s).",
                          cores),
                      node->id, groups, nml_idset_phrase(&cpus).text, cores,
                      nml_size_phrase(group->size_bytes).text);
    } else {
        nml_check_say(check, NML_EVIDENCE, TR("Node %d has %d L3 groups. One of them is CPUs %s."),
                      node->id, groups, nml_idset_phrase(&cpus).text);
    }
    give_cost(check, groups);
    nml_check_say(check, NML_REMEDY, TR("Keep threads that share data in one L3 group:"));
    nml_check_add_command(check, "numalens run --threads %d -- CMD", NML_MAX(cores, 2));
}

/* From lscpu, which at best counts the groups. */
static void report_counts(struct nml_check *check, int groups, bool exact)
{
    const struct nml_counts *counts = &check->machine->counts;

    nml_check_report(check, NML_NOTE, exact ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("A node has several L3 caches"));
    nml_check_say(check, NML_EVIDENCE,
                  exact ? TRN("There are %d L3 groups in %d node.",
                              "There are %d L3 groups in %d nodes.", counts->nodes)
                        : TRN("Going by its cores, this processor has at least %d L3 groups in %d "
                              "node.",
                              "Going by its cores, this processor has at least %d L3 groups in %d "
                              "nodes.",
                              counts->nodes),
                  groups, counts->nodes);
    give_cost(check, (double)groups / counts->nodes);
    nml_check_say(check, NML_REMEDY, TR("Keep threads that share data in one L3 group:"));
    nml_check_add_command(check, "numalens run --threads N -- CMD");
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_contradictions flaws = nml_find_contradictions(machine);
    const struct nml_counts *counts = &machine->counts;
    const int counted = nml_l3_group_count(machine);
    const int groups = counted > 0 ? counted : nml_fewest_l3_groups(machine);
    const struct nml_node *example = NULL;
    struct nml_idset split = {0};

    if (machine->l3_groups.unknown && counts->nodes > 0 && groups > counts->nodes) {
        report_counts(check, groups, counted > 0);
        return;
    }
    if (machine->l3_groups.unknown && counts->nodes > 0 && counted > 0) {
        return;
    }
    if (machine->l3_groups.unknown || machine->nodes.unknown) {
        nml_check_skip(check, TR("the L3 groups or the nodes are unknown"));
        return;
    }
    if (!nml_idset_is_empty(&flaws.cpus_in_several_l3_groups)) {
        nml_check_skip(check, TR("some CPUs are listed in several L3 groups"));
        return;
    }
    NML_FOR_EACH (node, machine->nodes) {
        if (nml_count_l3_groups(machine, &node->cpus) > 1) {
            nml_idset_add(&split, node->id);
            example = !example || example->memory_bytes == 0 ? node : example;
        }
    }
    if (example) {
        report(check, &split, example, example_group(machine, example));
    }
}

const struct nml_rule nml_split_l3_rule = {
    .id = "split-l3",
    .category = NML_CATEGORY_CPUS,
    .run = run,
};
