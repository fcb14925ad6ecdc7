/* Several sockets or dies that show as one node: who merged them, the kernel or the firmware? */
#include "diagnose/rules.h"

#include "base/units.h"
#include "diagnose/facts.h"
#include "hardware/platforms.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

/* No one node is this much nearer to some of its cores than to others. */
#define HIDDEN_NODES_RATIO 1.4
/* A pasted figure below this is a cache's or the prefetcher's. */
#define FASTEST_MEMORY_NS 50
#define CHANNELS_PER_DIE 2

enum cause {
    NOTHING_MERGED,
    CANNOT_TELL,
    BY_KERNEL,
    BY_FIRMWARE,
    BY_EITHER,
};

struct merger {
    enum cause cause;
    const char *why_not;
    /* The nodes that hold several sockets or dies, and the most that any one holds. */
    struct nml_idset nodes;
    int sockets;
    int dies;
    bool only_node;
    /* The kernel option that turns NUMA off, or an empty phrase. */
    struct nml_phrase option;
    /* The latency of one piece of memory from different CPUs. */
    struct nml_range by_cpu;
};

static struct nml_phrase find_off_switch(const struct nml_settings *settings)
{
    /* The kernel matches these by prefix: numa_setup() in arch/x86/mm/numa.c. */
    static const char *const switches[] = {"numa=off", "numa=noacpi", "acpi=off"};
    struct nml_phrase option = {{0}};

    for (size_t i = 0; !option.text[0] && i < NML_COUNT(switches); i++) {
        option = nml_kernel_option(settings, switches[i]);
    }
    return option;
}

static void count_merged_parts(const struct nml_machine *machine, struct merger *merger)
{
    const int groups_per_die = nml_processor_of(machine)->l3_groups_per_die;

    NML_FOR_EACH (node, machine->nodes) {
        const int sockets = nml_count_packages(machine, &node->cpus);
        const int dies =
            groups_per_die ? nml_count_l3_groups(machine, &node->cpus) / groups_per_die : 0;

        if (sockets > 1 || dies > 1) {
            nml_idset_add(&merger->nodes, node->id);
        }
        merger->sockets = NML_MAX(merger->sockets, sockets);
        merger->dies = NML_MAX(merger->dies, dies);
    }
    if (merger->only_node) {
        merger->sockets = NML_MAX(merger->sockets, machine->counts.packages);
    }
}

/* lscpu gives counts without members. Then some node holds at least the average. */
static void infer_merged_parts(const struct nml_machine *machine, struct merger *merger)
{
    const int sockets = NML_MIN(machine->counts.packages, NML_MAX_CPUS);
    const int nodes = machine->counts.nodes;
    const int dies_per_socket =
        nml_processor_of(machine)->l3_groups_per_die && machine->virtual_machine != NML_YES
            ? nml_platform_of(machine)->channels / CHANNELS_PER_DIE
            : 0;

    if (sockets > 0 && machine->packages.unknown) {
        merger->sockets = 1 + (sockets - 1) / nodes;
    }
    if (sockets > 0 && machine->l3_groups.unknown) {
        merger->dies = sockets * dies_per_socket / nodes;
    }
    if (nml_idset_is_empty(&merger->nodes)) {
        merger->nodes = nml_nodes_with_cpus(machine);
    }
}

static enum cause cannot_tell(struct merger *merger, const char *why_not)
{
    merger->why_not = why_not;
    return CANNOT_TELL;
}

/* Without an SRAT, Arm's packages may be clusters of one chip. Other platforms we do not know. */
static bool sockets_have_memory(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;

    if (nml_is_architecture(machine, "aarch64")) {
        /* Each of Kunpeng's sockets has its own channels, and its firmware reports them truly. */
        return snapshot->settings.srat.present == NML_YES || nml_is_vendor(machine, "HiSilicon");
    }
    return !machine->architecture || nml_is_architecture(machine, "x86_64");
}

/* Firmware's table outranks the command line, which only says what the kernel would have done. */
static enum cause find_cause(const struct nml_snapshot *snapshot, struct merger *merger)
{
    const struct nml_settings *settings = &snapshot->settings;
    const int domains = settings->srat.cpu_domains;

    if (merger->only_node && domains > 1) {
        return BY_KERNEL;
    }
    if (merger->sockets <= 1 && merger->dies <= 1) {
        return merger->sockets == 1 || domains == 1
                   ? NOTHING_MERGED
                   : cannot_tell(merger, TR("it is unknown which sockets each node holds"));
    }
    if (nml_processor_of(&snapshot->machine)->shares_a_bus) {
        return NOTHING_MERGED;
    }
    if (!sockets_have_memory(snapshot) && !merger->option.text[0]) {
        return cannot_tell(merger,
                           TR("on this platform a package need not have memory of its own"));
    }
    if (!merger->only_node || domains == 1) {
        return BY_FIRMWARE;
    }
    if (merger->option.text[0]) {
        return BY_KERNEL;
    }
    if (settings->srat.present == NML_NO ||
        (settings->kernel_command_line && settings->kernel_numa != NML_NO)) {
        return BY_FIRMWARE;
    }
    return merger->sockets > 1 ? BY_EITHER
                               : cannot_tell(merger, TR("the kernel command line is unknown"));
}

static struct nml_range latency_by_cpu(const struct nml_snapshot *snapshot)
{
    const struct nml_measurement *by_cpu = nml_latest_measurement(snapshot, NML_LATENCY_BY_CPU);
    struct nml_range range = {0};

    for (size_t i = 0; by_cpu && i < by_cpu->points.count; i++) {
        const struct nml_point *point = &by_cpu->points.items[i];
        const struct nml_core *core = nml_core_of_cpu(&snapshot->machine, point->cpu);

        if (nml_point_is_reliable(point) && point->value >= FASTEST_MEMORY_NS &&
            !(core && core->kind == NML_CORE_EFFICIENCY)) {
            nml_range_add(&range, point->value);
        }
    }
    return range;
}

static bool differs_by_cpu(const struct merger *merger)
{
    return merger->by_cpu.count > 1 &&
           merger->by_cpu.high >= HIDDEN_NODES_RATIO * merger->by_cpu.low;
}

static struct merger examine(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_contradictions flaws = nml_find_contradictions(machine);
    struct merger merger = {.only_node = machine->counts.nodes == 1};

    if (merger.only_node) {
        merger.option = find_off_switch(&snapshot->settings);
        merger.by_cpu = latency_by_cpu(snapshot);
    }
    if (machine->counts.nodes < 1) {
        merger.cause = cannot_tell(&merger, TR("the nodes are unknown"));
    } else if (!nml_idset_is_empty(&flaws.cpus_without_node) ||
               !nml_idset_is_empty(&flaws.cpus_in_several_nodes)) {
        merger.cause = cannot_tell(&merger, TR("some CPUs are in no node, or in several"));
    } else {
        count_merged_parts(machine, &merger);
        infer_merged_parts(machine, &merger);
        merger.cause = find_cause(snapshot, &merger);
        /* Timings speak only where the table and the command line are silent. */
        if ((merger.cause == BY_EITHER || merger.cause == CANNOT_TELL) && differs_by_cpu(&merger)) {
            merger.cause = BY_KERNEL;
        }
    }
    return merger;
}

/* Skips the check if the cause cannot be told, and says whether it is the rule's own. */
static bool is_caused(struct nml_check *check, const struct merger *merger, enum cause cause)
{
    if (merger->cause == CANNOT_TELL) {
        (check->snapshot->settings.srat.needs_root == NML_YES
             ? nml_check_skip_without_root
             : nml_check_skip)(check, merger->why_not);
    }
    return merger->cause == cause;
}

static bool in_virtual_machine(const struct nml_check *check)
{
    return check->machine->virtual_machine == NML_YES;
}

static struct nml_phrase merged_parts(const struct merger *merger)
{
    if (merger->sockets <= 1 && merger->dies <= 1) {
        return nml_phrase_of(TR("several nodes"));
    }
    return merger->sockets > 1 ? nml_phrase_of(TR("%d sockets"), merger->sockets)
                               : nml_phrase_of(TR("%d dies"), merger->dies);
}

static void give_evidence(struct nml_check *check, const struct merger *merger)
{
    const struct nml_settings *settings = &check->snapshot->settings;

    if (merger->sockets > 1 || merger->dies > 1) {
        nml_check_say(check, NML_EVIDENCE, TR("%s holds the CPUs of %s%s."),
                      merger->only_node ? TR("the only node") : TR("a node"),
                      merged_parts(merger).text,
                      merger->sockets > 1 ? "" : TR(", each with its own memory channels"));
    }
    if (merger->option.text[0]) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line has %s."),
                      merger->option.text);
    } else if (!merger->only_node) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel shows %d nodes, so it has NUMA on."),
                      check->machine->counts.nodes);
    } else if (settings->kernel_numa == NML_NO) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel has no /sys/devices/system/node."));
    } else {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line %s."),
                      settings->kernel_command_line ? TR("does not turn NUMA off")
                                                    : TR("is unknown"));
    }
    if (settings->srat.cpu_domains >= 0) {
        nml_check_say(check, NML_EVIDENCE, TR("Firmware's SRAT lists %d node%s with CPUs."),
                      settings->srat.cpu_domains, nml_plural(settings->srat.cpu_domains));
    } else if (settings->srat.present == NML_NO) {
        nml_check_say(check, NML_EVIDENCE, TR("Firmware gives no SRAT, its table of nodes."));
    } else if (settings->srat.needs_root == NML_YES) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("As root, numalens would check firmware's SRAT too."));
    }
    if (merger->only_node && settings->slit.farthest > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Its SLIT puts them up to %.1f times as far apart as local memory."),
                      settings->slit.farthest / 10.0);
    }
}

static void give_cost(struct nml_check *check, const struct merger *merger)
{
    const int hidden = merger->only_node ? check->snapshot->settings.srat.cpu_domains : 0;
    const int parts = NML_MAX(hidden, NML_MAX(merger->sockets, merger->dies));
    const struct nml_idset nodes = merger->only_node ? nml_node_ids(check->machine) : merger->nodes;
    const struct nml_range latency =
        nml_local_range(nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX), &nodes);

    if (in_virtual_machine(check)) {
        nml_check_say(
            check, NML_COST,
            TR("Not known from inside a virtual machine: none, if the host keeps all of it "
               "on one of its own nodes."));
        return;
    }
    nml_check_say(check, NML_COST, TR("No program can be kept near its memory."));
    if (parts > 1) {
        nml_check_say(check, NML_COST,
                      TR("By arithmetic, %d of every %d accesses go to another socket's or die's "
                         "memory, on average."),
                      parts - 1, parts);
    }
    if (differs_by_cpu(merger)) {
        nml_check_say(check, NML_COST, TR("Memory latency measured %s ns, depending on the CPU."),
                      nml_range_phrase(merger->by_cpu.low, merger->by_cpu.high).text);
    } else if (merger->by_cpu.count > 1) {
        nml_check_say(check, NML_COST, TR("Memory latency measured %s ns, alike from every CPU."),
                      nml_range_phrase(merger->by_cpu.low, merger->by_cpu.high).text);
    } else if (latency.count > 0) {
        nml_check_say(check, NML_COST, TR("Memory latency measured %s ns."),
                      nml_range_phrase(latency.low, latency.high).text);
    }
}

static void open_finding(struct nml_check *check, const struct merger *merger,
                         enum nml_severity severity, enum nml_confidence confidence)
{
    nml_check_report(check, in_virtual_machine(check) ? NML_NOTE : severity, confidence,
                     merger->only_node || nml_idset_is_empty(&merger->nodes) ? NULL
                                                                             : &merger->nodes);
    give_evidence(check, merger);
    give_cost(check, merger);
}

static void advise_removing(struct nml_check *check, const char *option)
{
    nml_check_say(check, NML_REMEDY, TR("Remove %s from the kernel command line and reboot. %s"),
                  option, nml_grub_phrase(option, false).text);
}

static void advise_guest(struct nml_check *check)
{
    nml_check_say(check, NML_REMEDY,
                  TR("If the virtual machine is larger than one node of its host, give it virtual "
                     "NUMA nodes that match the host's, and pin its vCPUs."));
}

void nml_rule_numa_off(struct nml_check *check)
{
    const struct merger merger = examine(check->snapshot);
    const int domains = check->snapshot->settings.srat.cpu_domains;

    if (!is_caused(check, &merger, BY_KERNEL)) {
        return;
    }
    open_finding(check, &merger, NML_PROBLEM, merger.option.text[0] ? NML_CERTAIN : NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("NUMA is off in the kernel: %s show as one node"),
                  domains > 1 ? nml_phrase_of(TR("%d nodes"), domains).text
                              : merged_parts(&merger).text);
    if (merger.option.text[0]) {
        advise_removing(check, merger.option.text);
    } else if (domains <= 1) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Latency differs by CPU, as interleaving would not allow."));
        nml_check_say(check, NML_REMEDY,
                      TR("Look for numa=off in /proc/cmdline, remove it and reboot."));
    } else {
        nml_check_say(
            check, NML_REMEDY,
            TR("Boot a kernel built with CONFIG_NUMA and CONFIG_ACPI_NUMA. If this one is, "
               "it rejected the table: see dmesg | grep -i -e numa -e srat, and update the "
               "BIOS."));
    }
}

void nml_rule_numa_interleaved(struct nml_check *check)
{
    const struct merger merger = examine(check->snapshot);
    const struct nml_srat *srat = &check->snapshot->settings.srat;
    const bool proven = srat->cpu_domains >= 0 || srat->present == NML_NO || !merger.only_node;

    if (!is_caused(check, &merger, BY_FIRMWARE)) {
        return;
    }
    open_finding(check, &merger, merger.sockets > 1 ? NML_PROBLEM : NML_ADVICE,
                 proven ? NML_CERTAIN : NML_LIKELY);
    if (in_virtual_machine(check)) {
        nml_check_say(check, NML_SUMMARY, TR("The hypervisor shows %s as one node"),
                      merged_parts(&merger).text);
        advise_guest(check);
    } else {
        nml_check_say(check, NML_SUMMARY, TR("Firmware interleaves the memory of %s into one node"),
                      merged_parts(&merger).text);
        nml_check_say(check, NML_REMEDY, TR("In the BIOS, %s."),
                      TR(nml_processor_of(check->machine)->interleave_setting));
    }
    if (merger.sockets <= 1 && !in_virtual_machine(check)) {
        nml_check_say(check, NML_REMEDY,
                      TR("Leave it if one unpinned program needs the whole socket's memory."));
    }
    if (merger.option.text[0]) {
        advise_removing(check, merger.option.text);
    }
}

void nml_rule_numa_hidden(struct nml_check *check)
{
    const struct merger merger = examine(check->snapshot);

    if (!is_caused(check, &merger, BY_EITHER)) {
        return;
    }
    open_finding(check, &merger, NML_PROBLEM, NML_CERTAIN);
    nml_check_say(check, NML_SUMMARY, TR("%s show as one node, and the cause is unknown"),
                  merged_parts(&merger).text);
    if (in_virtual_machine(check)) {
        advise_guest(check);
        return;
    }
    nml_check_say(check, NML_REMEDY,
                  TR("Run sudo numalens --no-measure on the host itself, or cat /proc/cmdline. If "
                     "numa=off is there, remove it. If not: in the BIOS, %s."),
                  TR(nml_processor_of(check->machine)->interleave_setting));
}
