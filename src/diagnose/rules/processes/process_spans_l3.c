/* Processes whose busy threads are in several L3 groups, and would fit in one. */
#include <math.h>

#include "diagnose/check.h"
#include "diagnose/rules/processes/location.h"
#include "model/host/topology.h"

static bool judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_machine *machine = check->machine;
    int busy;
    const struct nml_idset cpus = nml_process_cpus(process, true, &busy);
    const int groups = nml_count_l3_groups(machine, &cpus);
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cpus);
    const struct nml_idset first = nml_idset_of(nml_idset_first(&nodes));
    int largest = 0;

    NML_FOR_EACH (group, machine->l3_groups) {
        largest = groups > 1 && nml_idset_meets(&group->cpus, &cpus)
                      ? NML_MAX(largest, nml_count_cores(machine, &group->cpus))
                      : largest;
    }
    /* Many slightly busy threads need cores too. A process that interleaves wants bandwidth. */
    if (busy > largest || process->busy_cpus > largest || groups < 2 ||
        process->memory_policy == NML_POLICY_INTERLEAVE ||
        !nml_fits_in_nodes(machine, &first, nml_process_bytes(process, NULL))) {
        return true;
    }
    nml_report_process(check, process, NML_ADVICE, NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("Process %d (%s) is spread over %d L3 groups"),
                  process->pid, process->name, groups);
    nml_check_say(check, NML_EVIDENCE,
                  TR("Its %d busy threads ran on %s. They would fit in one L3 group of %d cores."),
                  busy, nml_idset_told("CPU", &cpus).text, largest);
    nml_check_say(check, NML_COST,
                  TR("Data that the threads exchange crosses the interconnect, which is slower "
                     "than a shared L3 cache. If they share no data, leave them where they are."));
    nml_check_say(check, NML_REMEDY, TR("Try the threads in one L3 group:"));
    nml_check_add_command(check, "numalens pin %d --threads %d%s", process->pid,
                          NML_MAX(busy, (int)ceil(fmax(process->busy_cpus, 0))),
                          machine->counts.nodes > 1 ? " --migrate" : "");
    return true;
}

static void run(struct nml_check *check)
{
    const int groups = check->machine->counts.l3_groups;

    if (groups < 0 && check->snapshot->processes.count > 0) {
        nml_check_skip(check, TR("the L3 groups are unknown"));
    } else {
        nml_judge_processes(check, groups > 1, judge);
    }
}

const struct nml_rule nml_process_spans_l3_rule = {
    .id = "process-spans-l3",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
