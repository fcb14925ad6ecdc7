#include "diagnose/rules/numa_mode/merged.h"

#include "base/units.h"
#include "hardware/cpu_options.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

/* Within a true node, latency differs less than this from core to core. */
#define HIDDEN_NODES_RATIO 1.4
/* A pasted figure below this comes from a cache or the prefetcher. */
#define FASTEST_MEMORY_NS 50

static struct nml_kernel_option find_off_switch(const struct nml_snapshot *snapshot)
{
    /* The kernel matches these by prefix: arch/x86/mm/numa.c and drivers/base/arch_numa.c. */
    static const struct nml_cpu_option switches[] = {
        {"numa=off", NML_ON_ANY_PROCESSOR},
        {"numa=noacpi", NML_NOT_ON_ARM},
        {"acpi=off", NML_ON_ANY_PROCESSOR},
    };
    struct nml_kernel_option option = {0};

    for (size_t i = 0; option.length == 0 && i < NML_COUNT(switches); i++) {
        if (!nml_processor_ignores(&snapshot->machine, switches[i].scope)) {
            option = nml_find_kernel_option(&snapshot->settings, switches[i].text);
        }
    }
    return option;
}

/* Counts a socket or an L3 group for each node that it meets, under that node's first CPU. */
static void count_part(const struct nml_idset *cpus, const int *first_cpu_of, int *counts)
{
    struct nml_idset met = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        nml_idset_add(&met, first_cpu_of[cpu]);
    }
    NML_FOR_EACH_ID (first, &met) {
        counts[first]++;
    }
}

/* No CPU may be in several nodes. */
static void count_merged_parts(const struct nml_machine *machine, struct nml_merge *merge)
{
    const int groups_per_die = nml_processor_of(machine)->l3_groups_per_die;
    int first_cpu_of[NML_MAX_CPUS];
    int packages[NML_MAX_CPUS] = {0};
    int groups[NML_MAX_CPUS] = {0};

    for (int cpu = 0; cpu < NML_MAX_CPUS; cpu++) {
        first_cpu_of[cpu] = NML_UNKNOWN;
    }
    NML_FOR_EACH (node, machine->nodes) {
        const int first = nml_idset_first(&node->cpus);

        NML_FOR_EACH_ID (cpu, &node->cpus) {
            first_cpu_of[cpu] = first;
        }
    }
    NML_FOR_EACH (package, machine->packages) {
        count_part(&package->cpus, first_cpu_of, packages);
    }
    for (size_t i = 0; groups_per_die && i < machine->l3_groups.count; i++) {
        count_part(&machine->l3_groups.items[i].cpus, first_cpu_of, groups);
    }
    NML_FOR_EACH (node, machine->nodes) {
        const int first = nml_idset_first(&node->cpus);
        const int sockets = first >= 0 ? packages[first] : 0;
        const int dies = first >= 0 && groups_per_die ? groups[first] / groups_per_die : 0;

        if (sockets > 1 || dies > 1) {
            nml_idset_add(&merge->nodes, node->id);
        }
        merge->sockets = NML_MAX(merge->sockets, sockets);
        merge->dies = NML_MAX(merge->dies, dies);
    }
    if (merge->only_node) {
        merge->sockets = NML_MAX(merge->sockets, machine->counts.packages);
    }
}

/* Nodes of CXL, HBM or a GPU have no socket. */
static int count_nodes_of_sockets(const struct nml_machine *machine)
{
    int nodes = machine->counts.nodes;

    NML_FOR_EACH (node, machine->nodes) {
        nodes -= node->cpus.unknown ? node->has_cpus == NML_NO : nml_idset_is_empty(&node->cpus);
    }
    return NML_MAX(nodes, 1);
}

/* lscpu gives only counts. Some node must have at least the average. */
static void infer_merged_parts(const struct nml_machine *machine, struct nml_merge *merge)
{
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const int sockets = NML_MIN(machine->counts.packages, NML_MAX_CPUS);
    const int nodes = count_nodes_of_sockets(machine);
    const int dies =
        machine->virtual_machine == NML_YES ? 0 : sockets * nml_memory_dies_per_socket(machine);

    if (sockets > 0 && machine->packages.unknown) {
        merge->sockets = 1 + (sockets - 1) / nodes;
        merge->irregular = sockets > nodes && sockets % nodes != 0;
    }
    if (dies > 0 && machine->l3_groups.unknown) {
        merge->dies = 1 + (dies - 1) / nodes;
        merge->irregular |= dies > nodes && dies % nodes != 0;
    }
    if (nml_idset_is_empty(&merge->nodes)) {
        merge->nodes = with_cpus;
    }
    merge->irregular |= !nml_idset_equals(&merge->nodes, &with_cpus) ||
                        nml_idset_next(&with_cpus, machine->counts.nodes - 1) >= 0;
}

static enum nml_merge_cause cannot_tell(struct nml_merge *merge, const char *skip_reason)
{
    merge->skip_reason = skip_reason;
    return NML_MERGE_UNKNOWN;
}

/* For a machine none of whose nodes is known to have several sockets or dies. */
static enum nml_merge_cause rule_out_merge(const struct nml_srat *srat, struct nml_merge *merge)
{
    if (srat->cpu_domains == 1) {
        return NML_NOTHING_MERGED;
    }
    if (merge->sockets < 1) {
        return cannot_tell(merge, TR("it is unknown which sockets belong to each node"));
    }
    /* One socket can be several nodes, as with NPS4 or sub-NUMA clustering. */
    return merge->option.length > 0 && srat->present != NML_NO
               ? cannot_tell(merge, TR("NUMA is off in the kernel, and only firmware's node table "
                                       "(SRAT) shows whether that hides any node"))
               : NML_NOTHING_MERGED;
}

/* The SRAT comes first: the command line only says what the kernel would do with several nodes. */
static enum nml_merge_cause find_cause(const struct nml_snapshot *snapshot,
                                       const struct nml_contradictions *flaws,
                                       struct nml_merge *merge)
{
    const struct nml_settings *settings = &snapshot->settings;
    const enum nml_tristate own_memory = nml_packages_have_memory(&snapshot->machine);
    const bool is_guest = snapshot->machine.virtual_machine == NML_YES;
    const int domains = settings->srat.cpu_domains;

    if (merge->only_node && domains > 1) {
        return NML_MERGED_BY_KERNEL;
    }
    if (own_memory == NML_NO) {
        return NML_NOTHING_MERGED;
    }
    if (merge->sockets <= 1 && merge->dies <= 1) {
        return rule_out_merge(&settings->srat, merge);
    }
    /* A guest gets only a note, whatever its processor. */
    if (!is_guest && !nml_idset_is_empty(&flaws->cpus_in_l3_across_packages)) {
        return cannot_tell(merge, TR("an L3 group spans several sockets, so they may not be real"));
    }
    if (!is_guest && own_memory == NML_MAYBE && merge->option.length == 0) {
        return cannot_tell(merge, TR("it is unknown whether each socket of this processor has "
                                     "memory channels of its own"));
    }
    if (!is_guest && !merge->only_node && merge->irregular) {
        return NML_MERGED_FOR_LACK_OF_MEMORY;
    }
    if (!merge->only_node || domains == 1) {
        return NML_MERGED_BY_FIRMWARE;
    }
    if (merge->option.length > 0) {
        return NML_MERGED_BY_KERNEL;
    }
    if (settings->srat.present == NML_NO ||
        (settings->kernel_command_line && settings->kernel_numa != NML_NO)) {
        return NML_MERGED_BY_FIRMWARE;
    }
    return merge->sockets > 1
               ? NML_MERGED_BY_EITHER
               : cannot_tell(merge, TR("the kernel command line (/proc/cmdline) is unknown"));
}

static struct nml_range range_of_run(const struct nml_measurement *by_cpu,
                                     const struct nml_idset *efficiency_cpus)
{
    struct nml_range range = {0};

    NML_FOR_EACH (point, by_cpu->points) {
        if (nml_point_is_reliable(point) && point->value >= FASTEST_MEMORY_NS &&
            !nml_idset_has(efficiency_cpus, point->cpu)) {
            nml_range_add(&range, point->value);
        }
    }
    return range;
}

/* The run that differs most. It is proof whatever the others show: they may have been unbound. */
static struct nml_range latency_by_cpu(const struct nml_snapshot *snapshot)
{
    struct nml_idset efficiency_cpus = {0};
    struct nml_range widest = {0};

    NML_FOR_EACH (core, snapshot->machine.cores) {
        if (core->kind == NML_CORE_EFFICIENCY) {
            efficiency_cpus = nml_idset_or(&efficiency_cpus, &core->cpus);
        }
    }
    NML_FOR_EACH (run, snapshot->measurements) {
        const struct nml_range range = run->kind == NML_LATENCY_BY_CPU
                                           ? range_of_run(run, &efficiency_cpus)
                                           : (struct nml_range){0};

        if (range.count > 1 &&
            (widest.count == 0 || range.high / range.low > widest.high / widest.low)) {
            widest = range;
        }
    }
    return widest;
}

static bool differs_by_cpu(const struct nml_merge *merge)
{
    return merge->by_cpu.count > 1 && merge->by_cpu.high >= HIDDEN_NODES_RATIO * merge->by_cpu.low;
}

struct nml_merge nml_find_merge(struct nml_check *check)
{
    const struct nml_snapshot *snapshot = check->snapshot;
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_contradictions flaws = nml_find_contradictions(machine);
    struct nml_merge merge = {.only_node = machine->counts.nodes == 1};

    if (merge.only_node) {
        merge.option = find_off_switch(snapshot);
        merge.by_cpu = latency_by_cpu(snapshot);
    }
    if (machine->counts.nodes < 1) {
        merge.cause = nml_packages_have_memory(machine) == NML_NO
                          ? NML_NOTHING_MERGED
                          : cannot_tell(&merge, TR("the NUMA nodes are unknown"));
    } else if (!nml_idset_is_empty(&flaws.cpus_without_node) ||
               !nml_idset_is_empty(&flaws.cpus_in_several_nodes)) {
        merge.cause =
            cannot_tell(&merge, TR("some CPUs are listed in no node, or in several nodes"));
    } else {
        count_merged_parts(machine, &merge);
        infer_merged_parts(machine, &merge);
        merge.cause = find_cause(snapshot, &flaws, &merge);
        /* Latency decides only if neither the SRAT nor the command line does. */
        if ((merge.cause == NML_MERGED_BY_EITHER || merge.cause == NML_MERGE_UNKNOWN) &&
            differs_by_cpu(&merge)) {
            merge.cause = NML_MERGED_BY_KERNEL;
        }
    }
    if (merge.cause == NML_MERGE_UNKNOWN && snapshot->settings.srat.needs_root == NML_YES) {
        nml_check_skip_without_root(check, merge.skip_reason);
    } else if (merge.cause == NML_MERGE_UNKNOWN) {
        nml_check_skip(check, merge.skip_reason);
    }
    return merge;
}

static const char *option_text(struct nml_check *check, const struct nml_merge *merge)
{
    struct nml_text text = {0};

    nml_text_add(&text, merge->option.start, (size_t)merge->option.length);
    return nml_check_keep(check, &text);
}

static void give_merged_parts(struct nml_check *check, const struct nml_merge *merge)
{
    if (merge->sockets > 1) {
        nml_check_say(check, NML_EVIDENCE,
                      merge->only_node ? TR("The only node has the CPUs of %d sockets.")
                                       : TR("One node has the CPUs of %d sockets."),
                      merge->sockets);
    } else if (merge->dies > 1) {
        nml_check_say(
            check, NML_EVIDENCE,
            merge->only_node
                ? TR("The only node has the CPUs of %d dies, and each die has its own memory "
                     "channels.")
                : TR("One node has the CPUs of %d dies, and each die has its own memory channels."),
            merge->dies);
    }
}

static void give_kernel_evidence(struct nml_check *check, const struct nml_merge *merge)
{
    const struct nml_settings *settings = &check->snapshot->settings;

    if (merge->option.length > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line has %s."),
                      option_text(check, merge));
    } else if (!merge->only_node) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The kernel shows %d nodes, so NUMA is on in the kernel."),
                      check->machine->counts.nodes);
    } else if (settings->kernel_numa == NML_NO) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel has no /sys/devices/system/node."));
    } else if (settings->kernel_command_line) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line does not turn NUMA off."));
    } else {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line is unknown."));
    }
}

static void give_firmware_evidence(struct nml_check *check, const struct nml_merge *merge)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const int domains = settings->srat.cpu_domains;

    if (domains >= 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("Firmware's node table (SRAT) lists %d node with CPUs.",
                          "Firmware's node table (SRAT) lists %d nodes with CPUs.", domains),
                      domains);
    } else if (settings->srat.present == NML_NO) {
        nml_check_say(check, NML_EVIDENCE, TR("Firmware provides no node table (SRAT)."));
    } else if (settings->srat.needs_root == NML_YES) {
        nml_check_say(
            check, NML_EVIDENCE,
            TR("Firmware's node table (SRAT) was not checked, because only root can read it."));
    }
    if (merge->only_node && settings->slit.farthest > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Firmware's distance table (SLIT) says that remote memory is up to %.1f "
                         "times as slow as local."),
                      settings->slit.farthest / 10.0);
    }
}

static void give_cost(struct nml_check *check, const struct nml_merge *merge)
{
    const int hidden = merge->only_node ? check->snapshot->settings.srat.cpu_domains : 0;
    const int parts = NML_MAX(hidden, NML_MAX(merge->sockets, merge->dies));
    const struct nml_idset nodes = merge->only_node ? nml_node_ids(check->machine) : merge->nodes;
    const struct nml_range latency =
        nml_local_range(nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX), &nodes);

    nml_check_say(check, NML_COST, TR("The kernel cannot put a program's memory near its CPUs."));
    if (parts > 1) {
        nml_check_say(check, NML_COST,
                      TRN("Calculated: on average, %d of every %d memory accesses goes to another "
                          "socket or die.",
                          "Calculated: on average, %d of every %d memory accesses go to another "
                          "socket or die.",
                          parts - 1),
                      parts - 1, parts);
    }
    if (merge->by_cpu.count > 1) {
        nml_check_say(check, NML_COST,
                      differs_by_cpu(merge)
                          ? TR("Measured: memory latency is %s ns, depending on the CPU.")
                          : TR("Measured: memory latency is %s ns, about the same from every CPU."),
                      nml_range_phrase(merge->by_cpu.low, merge->by_cpu.high).text);
    } else if (latency.count > 0) {
        nml_check_say(check, NML_COST, TR("Measured: memory latency is %s ns."),
                      nml_range_phrase(latency.low, latency.high).text);
    }
}

void nml_report_merge(struct nml_check *check, const struct nml_merge *merge,
                      enum nml_severity severity, enum nml_confidence confidence)
{
    const bool is_guest = check->machine->virtual_machine == NML_YES;
    const bool may_be_guest =
        check->machine->virtual_machine == NML_MAYBE && merge->cause != NML_MERGED_BY_KERNEL;

    nml_check_report(check, is_guest ? NML_NOTE : severity, may_be_guest ? NML_LIKELY : confidence,
                     merge->only_node || nml_idset_is_empty(&merge->nodes) ? NULL : &merge->nodes);
    give_merged_parts(check, merge);
    give_kernel_evidence(check, merge);
    give_firmware_evidence(check, merge);
    if (may_be_guest) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The input does not show whether this is a virtual machine, where that "
                         "can be harmless."));
    }
    if (is_guest) {
        nml_check_say(check, NML_COST,
                      TR("The cost cannot be seen from inside a virtual machine. There is none if "
                         "the host keeps the whole virtual machine on one node."));
    } else {
        give_cost(check, merge);
    }
}

void nml_advise_enabling_numa(struct nml_check *check, const struct nml_merge *merge)
{
    const char *option = option_text(check, merge);

    nml_check_say(check, NML_REMEDY, TR("Remove %s from the kernel command line and reboot."),
                  option);
    nml_advise_removing_options(check, option);
}

void nml_advise_virtual_nodes(struct nml_check *check)
{
    nml_check_say(check, NML_REMEDY,
                  TR("If the virtual machine is larger than one node of its host, give it virtual "
                     "NUMA nodes that match the host's, and pin its vCPUs."));
}
