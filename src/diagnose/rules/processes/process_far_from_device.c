/* Processes that run on a different socket from the devices that they use. */
#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/rules/processes/location.h"
#include "model/host/topology.h"

/* Every server has files and sockets open. They count only with this much traffic. */
#define HEAVY_TRAFFIC_GBS 0.05

static bool matters(const struct nml_use *use, const struct nml_location *place)
{
    return use->kind == NML_USE_RDMA || use->kind == NML_USE_GPU ||
           (use->kind == NML_USE_BLOCK && place->busy_threads > 0) ||
           (use->traffic_gbs >= HEAVY_TRAFFIC_GBS &&
            (use->kind != NML_USE_SOCKET || place->busy_threads > 0));
}

/* NULL if any device is near: a process with devices on both sockets cannot be near them all. */
static const struct nml_use *find_far_use(const struct nml_machine *machine,
                                          const struct nml_process *process,
                                          const struct nml_location *place)
{
    const struct nml_idset sockets = nml_cpus_of_sockets(machine, &place->cpus);
    const struct nml_use *far = NULL;

    NML_FOR_EACH (use, process->devices) {
        const struct nml_idset cpus = nml_cpus_of_nodes(machine, &use->nodes);

        if (matters(use, place) &&
            (nml_idset_is_empty(&cpus) || nml_idset_meets(&cpus, &sockets))) {
            return NULL;
        }
        far = matters(use, place) && (!far || use->kind < far->kind) ? use : far;
    }
    return far;
}

static void report(struct nml_check *check, const struct nml_process *process,
                   const struct nml_location *place, const struct nml_use *use)
{
    const char *device = nml_check_shell_word(check, use->name);

    nml_report_process(check, process, NML_PROBLEM,
                       place->confined && use->kind <= NML_USE_BLOCK ? NML_CERTAIN : NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("Process %d (%s) runs on a different socket from %s"),
                  process->pid, process->name, use->name);
    nml_say_location(check, place);
    nml_check_say(check, NML_EVIDENCE, TR("It uses %s, which is on %s."), use->name,
                  nml_idset_told("node", &use->nodes).text);
    nml_check_say(check, NML_COST,
                  TR("All its traffic with the device crosses the link between the sockets."));
    nml_say_remote_latency(check, place, nml_idset_first(&use->nodes));
    if (process->pinned_bytes > 0) {
        nml_check_say(check, NML_REMEDY,
                      TR("The process has registered %s of memory with a device, and that memory "
                         "cannot move. Restart the program next to the device:"),
                      nml_size_phrase(process->pinned_bytes).text);
        nml_check_add_command(check, "numalens run --near %s -- CMD", device);
    } else {
        nml_check_say(check, NML_REMEDY, TR("Move the process and its memory next to the device:"));
        nml_check_add_command(check, "numalens pin %d --near %s --migrate", process->pid, device);
    }
}

static bool judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_location place = nml_locate_process(check->machine, process);
    const struct nml_use *use =
        nml_idset_is_empty(&place.cpus) || check->machine->packages.count < 2
            ? NULL
            : find_far_use(check->machine, process, &place);

    if (!use) {
        return !process->devices.unknown || nml_idset_is_empty(&place.cpus);
    }
    report(check, process, &place, use);
    return true;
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
