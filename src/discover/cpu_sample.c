#include "discover/cpu_sample.h"

#include "discover/finish.h"

static int64_t if_same(int64_t a, int64_t b)
{
    return a == b ? a : NML_UNKNOWN;
}

struct nml_cpu_sample nml_take_cpu_sample(struct nml_machine *machine)
{
    struct nml_cpu_sample sample = {.l3_bytes = NML_UNKNOWN};
    struct nml_idset missing = machine->cpus;

    if (machine->cores.count == 0) {
        return sample;
    }
    sample.kind = machine->cores.items->kind;
    sample.l1d_bytes = machine->cores.items->l1d_bytes;
    sample.l2_bytes = machine->cores.items->l2_bytes;
    NML_FOR_EACH (core, machine->cores) {
        missing = nml_idset_minus(&missing, &core->cpus);
        sample.kind = core->kind == sample.kind ? sample.kind : NML_CORE_UNKNOWN;
        sample.l1d_bytes = if_same(sample.l1d_bytes, core->l1d_bytes);
        sample.l2_bytes = if_same(sample.l2_bytes, core->l2_bytes);
    }
    NML_FOR_EACH (group, machine->l3_groups) {
        sample.l3_bytes = group == machine->l3_groups.items
                              ? group->size_bytes
                              : if_same(sample.l3_bytes, group->size_bytes);
    }
    sample.is_partial = !nml_idset_is_empty(&missing);
    if (sample.is_partial) {
        nml_records_clear(&nml_core_schema, &machine->cores);
        nml_records_clear(&nml_l3_group_schema, &machine->l3_groups);
        machine->cores.unknown = machine->l3_groups.unknown = true;
        machine->counts.cores = machine->counts.l3_groups = NML_UNKNOWN;
    }
    return sample;
}

/* Unless the described CPUs differ, the others are very likely set up like them. */
static int extend_frequency_policy(struct nml_snapshot *snapshot)
{
    struct nml_settings *settings = &snapshot->settings;
    struct nml_idset unset = snapshot->machine.cpus;

    NML_FOR_EACH (policy, settings->frequency_policies) {
        unset = nml_idset_minus(&unset, &policy->cpus);
    }
    if (settings->frequency_policies.count == 1) {
        struct nml_idset *cpus = &settings->frequency_policies.items->cpus;

        *cpus = nml_idset_or(cpus, &unset);
        return nml_warn_about_cpus(snapshot,
                                   "the sosreport lacks the frequency settings of some CPUs, so "
                                   "they are taken to be those of the others",
                                   &unset);
    }
    return settings->frequency_policies.count == 0
               ? 0
               : nml_warn_about_cpus(snapshot,
                                     "the sosreport lacks the frequency settings of some CPUs, so "
                                     "the checks and numalens tune leave them out",
                                     &unset);
}

int nml_extend_cpu_sample(const struct nml_cpu_sample *sample, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;

    /* A missing CPU's core is known from its sibling, but its frequency settings are not. */
    if (!sample->is_partial) {
        return extend_frequency_policy(snapshot);
    }
    NML_FOR_EACH (core, machine->cores) {
        core->kind = sample->kind;
        core->l1d_bytes = sample->l1d_bytes;
        core->l2_bytes = sample->l2_bytes;
    }
    NML_FOR_EACH (group, machine->l3_groups) {
        group->size_bytes = sample->l3_bytes;
    }
    if (machine->cores.unknown &&
        nml_snapshot_warn(snapshot, "the sosreport describes only some CPUs, so the cores and L3 "
                                    "groups are unknown; add the output of lscpu -ae") < 0) {
        return -ENOMEM;
    }
    return extend_frequency_policy(snapshot);
}
