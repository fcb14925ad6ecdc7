/* Processes that run on a different socket from the devices that they use. */
#include "base/units.h"
#include "diagnose/rules/processes/home.h"
#include "model/host/topology.h"

static void give_remedy(struct nml_check *check, const struct nml_process *process,
                        const struct nml_use *use)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_idset near = nml_cpus_of_nodes(machine, &use->nodes);
    const struct nml_idset allowed = nml_idset_and(&near, &process->cgroup.cpus);
    struct nml_home home =
        nml_home_on(machine, process, nml_idset_is_empty(&allowed) ? &near : &allowed);
    struct nml_home_search search = {.cpus = nml_wanted_cpus(process),
                                     .may_widen_cpuset = nml_can_widen_cpuset(process)};
    const bool has_room = nml_has_room(machine, process, &home);

    home.near = use->name;
    if (process->pinned_bytes > 0 ||
        (!nml_pages_can_move(process) && process->memory_policy != NML_POLICY_INTERLEAVE)) {
        if (process->pinned_bytes > 0) {
            nml_check_say(
                check, NML_REMEDY,
                TR("The process has registered %s of memory with a device, and that memory "
                   "cannot move. Restart the program next to the device:"),
                nml_size_phrase(process->pinned_bytes).text);
        } else {
            nml_check_say(check, NML_REMEDY,
                          TR("Its own memory policy keeps its memory in place. Restart the program "
                             "next to the device:"));
        }
        nml_check_add_command(check, "numalens run --near %s -- CMD",
                              nml_check_shell_word(check, use->name));
    } else if (!nml_cpuset_allows(process, &home) && !search.may_widen_cpuset) {
        nml_advise_cpuset(check, process, &home);
    } else if ((has_room && search.cpus <= nml_idset_count(&home.cpus)) ||
               nml_find_home(check->snapshot, process, &search, &home) || has_room) {
        nml_check_say(check, NML_REMEDY, TR("Move it and its memory next to the device:"));
        nml_advise_home(check, process, &home);
    } else {
        nml_advise_making_room(check, process, &home);
    }
}

static void report(struct nml_check *check, const struct nml_process *process,
                   const struct nml_location *place, const struct nml_use *use)
{
    nml_report_process(check, process, NML_PROBLEM,
                       place->confined && use->kind <= NML_USE_BLOCK ? NML_CERTAIN : NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("%s runs on a different socket from %s"),
                  nml_process_title(process).text, use->name);
    nml_say_location(check, place);
    nml_check_say(check, NML_EVIDENCE, TR("It uses %s, which is on %s."), use->name,
                  nml_idset_told("node", &use->nodes).text);
    nml_check_say(check, NML_COST,
                  TR("All its traffic with the device crosses the link between the sockets."));
    nml_say_remote_latency(check, place, nml_idset_first(&use->nodes));
    give_remedy(check, process, use);
}

static enum nml_judgement judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_location place = nml_locate_process(check->machine, process);
    const struct nml_use *use = nml_find_far_use(check->machine, process, &place);

    if (use) {
        report(check, process, &place, use);
    }
    if (!process->devices.unknown) {
        return NML_JUDGED;
    }
    return !place.seen                       ? NML_NOT_IN_INPUT
           : nml_idset_is_empty(&place.cpus) ? NML_JUDGED
                                             : NML_UNREAD;
}

static void run(struct nml_check *check)
{
    nml_judge_processes(
        check, check->machine->counts.packages != 1 && check->machine->counts.nodes != 1, judge);
}

const struct nml_rule nml_process_far_from_device_rule = {
    .id = "process-far-from-device",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
