#include "diagnose/next_step.h"

#include "analyze/trust.h"
#include "diagnose/check.h"
#include "diagnose/rules/nodes/sizes.h"
#include "hardware/platforms.h"
#include "model/host/topology.h"

#define ON_THE_HOST (NML_NEED_ROOT | NML_NEED_MEASURING)

static const struct {
    enum nml_need need;
    const char *command;
} tools[] = {
    {NML_NEED_LSCPU, "lscpu"},
    {NML_NEED_NUMACTL, "numactl -H"},
    {NML_NEED_CMDLINE, "cat /proc/cmdline"},
    {NML_NEED_DMIDECODE, "sudo dmidecode -t 4,16,17"},
};

/* Then it has read all that the tools would print, as far as its user was allowed to. */
static bool numalens_ran_on_host(const struct nml_snapshot *snapshot)
{
    return snapshot->host.taken_at != NULL;
}

static unsigned root_if(const struct nml_snapshot *snapshot, bool was_refused)
{
    return was_refused && snapshot->host.as_root != NML_YES ? NML_NEED_ROOT : 0;
}

/* The architecture is lscpu's first line, and the flags are far down: it is all there. */
static unsigned lscpu_if(const struct nml_snapshot *snapshot, bool is_wanted)
{
    const struct nml_machine *machine = &snapshot->machine;

    return is_wanted && !numalens_ran_on_host(snapshot) &&
                   !(machine->architecture && machine->cpu_flags)
               ? NML_NEED_LSCPU
               : 0;
}

/* Tries the rule on a copy with an ordinary command line. The copy owns only its results. */
static bool cmdline_would_settle(const struct nml_snapshot *snapshot)
{
    struct nml_snapshot trial = {.machine = snapshot->machine, .settings = snapshot->settings};
    char ordinary[] = "ro";
    bool settled;

    trial.settings.kernel_command_line = ordinary;
    settled = nml_check_run(&trial, nml_rule_by_id("numa-off")) == 0 && !trial.skipped_checks.count;
    nml_records_clear(&nml_finding_schema, &trial.findings);
    nml_records_clear(&nml_skipped_check_schema, &trial.skipped_checks);
    nml_strings_release(&trial.passed_checks);
    return settled;
}

/* POWER and IBM Z have neither SMBIOS for dmidecode to read, nor an SRAT. */
static bool lacks_pc_tables(const struct nml_machine *machine)
{
    const char *architecture = machine->architecture ? machine->architecture : "";

    return nml_string_starts_with(architecture, "ppc") ||
           nml_string_starts_with(architecture, "s390") ||
           (machine->model && nml_string_starts_with(machine->model, "POWER"));
}

/* A paste or XML may have lost what numalens would find in sysfs. */
static unsigned host_unless_sysfs_was_read(const struct nml_snapshot *snapshot)
{
    return snapshot->settings.kernel_numa == NML_MAYBE && !numalens_ran_on_host(snapshot)
               ? NML_NEED_ROOT
               : 0;
}

static bool has_misplaced_cpus(const struct nml_machine *machine)
{
    const struct nml_contradictions flaws = nml_find_contradictions(machine);

    return !nml_idset_is_empty(&flaws.cpus_without_node) ||
           !nml_idset_is_empty(&flaws.cpus_in_several_nodes);
}

unsigned nml_needs_of_numa_mode(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_counts *counts = &machine->counts;
    const bool lacks_counts = counts->packages < 1 || counts->nodes < 1;
    unsigned needs;

    if (numalens_ran_on_host(snapshot)) {
        return root_if(snapshot, snapshot->settings.srat.needs_root == NML_YES);
    }
    needs = lscpu_if(snapshot, lacks_counts || !machine->model);
    needs |= counts->nodes < 1 && counts->packages > 0 && !needs ? NML_NEED_NUMACTL : 0;
    if (counts->nodes <= 1 && !snapshot->settings.kernel_command_line &&
        (needs || cmdline_would_settle(snapshot))) {
        needs |= NML_NEED_CMDLINE;
    }
    /* Arm's lscpu may count clusters instead of sockets, which only the SRAT tells apart. */
    return needs || lacks_pc_tables(machine) ? needs : host_unless_sysfs_was_read(snapshot);
}

unsigned nml_needs_of_node_memory(const struct nml_snapshot *snapshot)
{
    if (!nml_node_sizes_are_known(&snapshot->machine)) {
        return numalens_ran_on_host(snapshot) ? 0 : NML_NEED_NUMACTL;
    }
    return has_misplaced_cpus(&snapshot->machine) ? host_unless_sysfs_was_read(snapshot) : 0;
}

static bool has_named_slots(const struct nml_machine *machine)
{
    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->locator && dimm->size_bytes >= 0) {
            return true;
        }
    }
    return false;
}

unsigned nml_needs_of_channels(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;

    if (nml_platform_of(machine)->slots_irrelevant || machine->dimm_table_faulty == NML_YES ||
        lacks_pc_tables(machine)) {
        return 0;
    }
    if (numalens_ran_on_host(snapshot)) {
        return root_if(snapshot, nml_strings_contain(&snapshot->settings.needs_root, "SMBIOS"));
    }
    if (machine->dimms_listed != NML_ALL_SLOTS || !has_named_slots(machine)) {
        return NML_NEED_DMIDECODE;
    }
    return lscpu_if(snapshot, !machine->model || machine->counts.packages < 1);
}

const char *nml_obstacle_to_channels(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;

    if (machine->dimm_table_faulty == NML_YES) {
        return TR("firmware's table of DIMM slots is wrong or incomplete");
    }
    if (nml_platform_of(machine)->slots_irrelevant) {
        return TR("this processor's DIMM slots do not show its channels");
    }
    if (lacks_pc_tables(machine)) {
        return TR("this platform has no table of DIMMs");
    }
    return machine->dimms.count == 0 ? TR("firmware has no table of DIMMs, or a container hides "
                                          "it; if so, run numalens outside it")
                                     : NULL;
}

/* Whether numalens has read each node's memory with all its cores, with nothing in the way. */
static bool was_measured_well(const struct nml_snapshot *snapshot)
{
    const struct nml_measurement *matrix = nml_trusted_matrix(snapshot, NML_BANDWIDTH_MATRIX);
    int threads = 0;

    if (!matrix || !nml_measurement_is_from(matrix, "numalens")) {
        return false;
    }
    NML_FOR_EACH (point, matrix->points) {
        if (point->cpu_node == point->memory_node && nml_point_is_reliable(point)) {
            threads += NML_MAX(point->threads, 0);
        }
    }
    return threads >= snapshot->machine.counts.cores;
}

const char *nml_obstacle_to_bandwidth(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_platform *platform = nml_platform_of(machine);

    if (!platform->healthy || platform->healthy->low_percent == 0) {
        return TR("no figures of healthy machines are known for this processor");
    }
    if (platform->channels == 0 && !(nml_socket_peak_gbs(machine, 0) > 0)) {
        return TR("this processor's peak bandwidth is unknown");
    }
    if (machine->counts.nodes > 0 && machine->counts.nodes < machine->counts.packages) {
        return TR("one node spans several sockets, so no figure is local");
    }
    return was_measured_well(snapshot)
               ? TR("the measured figure is neither clearly normal nor clearly too low")
               : NULL;
}

unsigned nml_needs_of_bandwidth(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;

    if (!machine->model && !numalens_ran_on_host(snapshot)) {
        return lscpu_if(snapshot, true);
    }
    if (nml_obstacle_to_bandwidth(snapshot)) {
        return 0;
    }
    return nml_trusted_matrix(snapshot, NML_BANDWIDTH_MATRIX) &&
                   lscpu_if(snapshot, machine->counts.packages < 1 || machine->counts.cores < 1)
               ? NML_NEED_LSCPU
               : NML_NEED_MEASURING;
}

const char *nml_next_step_words(unsigned needs)
{
    if (needs & NML_NEED_MEASURING) {
        return TR("run on the host, while it is idle:");
    }
    return needs & ON_THE_HOST ? TR("run on the host:") : TR("add the whole output of:");
}

struct nml_phrase nml_next_step_command(const struct nml_snapshot *snapshot, unsigned needs)
{
    struct nml_phrase line = {{0}};

    /* It covers what every tool would print, but only root reads the DIMMs and the SRAT. */
    if (needs & ON_THE_HOST) {
        return nml_phrase_of(
            "%snumalens", root_if(snapshot, needs & ~(unsigned)NML_NEED_MEASURING) ? "sudo " : "");
    }
    for (size_t i = 0; i < NML_COUNT(tools); i++) {
        if (needs & tools[i].need) {
            nml_phrase_append(&line, "; ", tools[i].command);
        }
    }
    return line;
}
