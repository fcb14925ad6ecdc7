/* Cpusets that allow CPUs of one node, and only the memory of another. */
#include "diagnose/rules/processes/home.h"
#include "model/host/topology.h"

static enum nml_judgement judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_cgroup *cgroup = &process->cgroup;
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cgroup->cpus);
    const struct nml_idset near = nml_near_memory(machine, &nodes);
    struct nml_home home = nml_home_on(machine, process, &cgroup->cpus);

    if (process->process_count < 0) {
        return nml_is_confined(machine, process) || process->allowed_cpus.unknown ? NML_NOT_IN_INPUT
                                                                                  : NML_JUDGED;
    }
    if (nml_idset_is_empty(&nodes) || nml_idset_is_empty(&cgroup->memory_nodes) ||
        nml_idset_meets(&near, &cgroup->memory_nodes)) {
        return NML_JUDGED;
    }
    nml_report_process(check, process, NML_PROBLEM, NML_CERTAIN);
    nml_check_say(check, NML_SUMMARY, TR("%s may use only the memory of other nodes"),
                  nml_process_title(process).text);
    nml_check_say(check, NML_EVIDENCE, TR("Its cpuset has %s, on %s, but only the memory of %s."),
                  nml_idset_told("CPU", &cgroup->cpus).text, nml_idset_told("node", &nodes).text,
                  nml_idset_told("node", &cgroup->memory_nodes).text);
    nml_check_say(check, NML_COST, TR("All its cache misses go to another node."));
    nml_say_remote_latency(check, &(struct nml_location){.nodes = nodes},
                           nml_idset_first(&cgroup->memory_nodes));
    home.by_cpus = true;
    if (!nml_can_widen_cpuset(process)) {
        nml_advise_cpuset(check, process, &home);
    } else if (home.migrate && nml_has_room(machine, process, &home)) {
        nml_check_say(check, NML_REMEDY, TR("Allow it the memory of %s, and move its pages there:"),
                      nml_idset_told("node", &home.memory_nodes).text);
        nml_advise_home(check, process, &home);
    } else if (nml_find_home(check->snapshot, process,
                             &(struct nml_home_search){.cpus = nml_wanted_cpus(process),
                                                       .may_widen_cpuset = true},
                             &home)) {
        nml_check_say(check, NML_REMEDY, TR("Bind it to %s:"),
                      nml_idset_told("node", &home.memory_nodes).text);
        nml_advise_home(check, process, &home);
    } else {
        nml_advise_making_room(check, process, &home);
    }
    return NML_JUDGED;
}

static void run(struct nml_check *check)
{
    nml_judge_services(check, check->machine->counts.nodes != 1, judge);
}

const struct nml_rule nml_cpuset_memory_remote_rule = {
    .id = "cpuset-memory-remote",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
