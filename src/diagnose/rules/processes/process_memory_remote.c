/* Processes and services with their memory on nodes where they do not run. */
#include "diagnose/rules/processes/home.h"
#include "model/host/topology.h"

/* Workers on two sockets find half of their shared memory remote, wherever it is. */
#define LEAST_SPREAD_SHARE 0.35
/* A service is bound only where it could be this much busier, as it may be at another hour. */
#define HEADROOM 2
/* A node with this many times an even share of the pages serves too many of the misses. */
#define LOPSIDED 1.5

static void describe(struct nml_check *check, const struct nml_process *process,
                     const struct nml_location *place, const struct nml_node_pages *most)
{
    nml_say_location(check, place);
    nml_check_say(check, NML_EVIDENCE,
                  process->pages_estimated == NML_YES
                      ? TR("By a sample, it uses %s of memory, and %s of that is on node %d.")
                      : TR("It uses %s of memory, and %s of that is on node %d."),
                  nml_size_phrase(nml_process_bytes(process, NULL)).text,
                  nml_size_phrase(most->bytes).text, most->node);
}

static void advise_binding(struct nml_check *check, const struct nml_process *process,
                           const struct nml_home *home)
{
    nml_check_say(
        check, NML_REMEDY,
        process->pinned_bytes > 0
            ? TR("Memory that is registered with a device cannot move, so move the threads to %s:")
        : !nml_pages_can_move(process)
            ? TR("Its own memory policy keeps its memory in place, so move the threads to %s:")
            : TR("Bind it to %s:"),
        nml_idset_told("node", &home->memory_nodes).text);
    nml_advise_home(check, process, home);
}

/* The pages go to the threads if they can, and else the threads to the pages. */
static void give_remedy(struct nml_check *check, const struct nml_process *process,
                        const struct nml_location *place)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_idset of_nodes = nml_cpus_of_nodes(machine, &place->nodes);
    const struct nml_home_search search = {.cpus = nml_wanted_cpus(process)};
    struct nml_home here =
        nml_home_on(machine, process, place->confined ? &place->cpus : &of_nodes);
    struct nml_home home;
    const bool has_room = nml_has_room(machine, process, &here);
    /* Where the workers of a free service happen to be says little. */
    const bool stays = here.migrate && has_room && (place->confined || process->process_count <= 1);

    here.by_cpus = place->confined && !nml_idset_is_empty(&place->cpus);
    if (!place->confined && !process->cgroup.cpus.unknown) {
        here.cpus = nml_idset_and(&here.cpus, &process->cgroup.cpus);
    }
    if (!(stays && nml_cpuset_allows(process, &here)) &&
        nml_find_home(check->snapshot, process, &search, &home)) {
        advise_binding(check, process, &home);
    } else if (!nml_pages_can_move(process)) {
        nml_check_say(
            check, NML_REMEDY,
            TR("Its memory cannot move, so start it again with threads and memory together:"));
        nml_check_add_command(check, "numalens run --nodes %s -- CMD",
                              nml_check_id_list(check, &place->nodes));
    } else if (!has_room) {
        nml_advise_making_room(check, process, &here);
    } else if (!nml_cpuset_allows(process, &here) && !nml_can_widen_cpuset(process)) {
        nml_advise_cpuset(check, process, &here);
    } else {
        nml_check_say(check, NML_REMEDY, TR("Move the memory to where it runs:"));
        nml_advise_home(check, process, &here);
    }
}

/* Workers that run on several nodes, and share their memory. Those pinned one by one are meant to.
 */
static void judge_spread(struct nml_check *check, const struct nml_process *process,
                         const struct nml_location *place)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_node_pages *most = nml_fullest_node(process, NULL);
    const double total_bytes = (double)nml_process_bytes(process, NULL);
    const double share = nml_remote_share(machine, process);
    struct nml_home home = nml_home_on(machine, process, &process->allowed_cpus);
    bool fits;

    if (!nml_shares_memory(process) || !nml_is_placed_alike(process) ||
        !(process->busy_cpus >= NML_BUSY_SHARE) || !(share >= LEAST_SPREAD_SHARE) ||
        total_bytes < NML_LEAST_REMOTE_BYTES) {
        return;
    }
    fits = nml_find_home(check->snapshot, process,
                         &(struct nml_home_search){.cpus = HEADROOM * nml_wanted_cpus(process)},
                         &home);
    if (!fits &&
        ((double)most->bytes * nml_idset_count(&home.memory_nodes) < LOPSIDED * total_bytes ||
         !nml_cpuset_allows(process, &home))) {
        return;
    }
    nml_report_process(check, process, NML_ADVICE, NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("%s finds %.0f %% of its memory on other nodes"),
                  nml_process_title(process).text, 100 * share);
    describe(check, process, place, most);
    nml_check_say(check, NML_COST,
                  fits ? TR("Its processes share their memory, so many of their cache misses go to "
                            "another node.")
                       : TR("Its processes share their memory, and one node serves most of their "
                            "cache misses."));
    if (fits) {
        advise_binding(check, process, &home);
    } else {
        nml_advise_interleaving(check, process, &home);
    }
}

static enum nml_judgement judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_location place = nml_locate_process(check->machine, process);
    const struct nml_idset near = nml_near_memory(check->machine, &place.nodes);
    const int64_t total_bytes = nml_process_bytes(process, NULL);
    const int64_t remote_bytes = total_bytes - nml_process_bytes(process, &near);
    const struct nml_node_pages *most = nml_fullest_node(process, &near);

    if (nml_idset_is_empty(&place.nodes)) {
        return place.seen ? NML_JUDGED : NML_NOT_IN_INPUT;
    }
    if (process->pages.unknown || process->memory_policy == NML_POLICY_INTERLEAVE) {
        return process->pages.unknown ? NML_UNREAD : NML_JUDGED;
    }
    if (!most || remote_bytes < NML_LEAST_REMOTE_BYTES || 2 * remote_bytes <= total_bytes ||
        (nml_shares_memory(process) && !place.confined) ||
        !nml_fits_in_nodes(check->machine, &near, total_bytes)) {
        judge_spread(check, process, &place);
        return NML_JUDGED;
    }
    nml_report_process(check, process, NML_PROBLEM,
                       place.confined && place.seen ? NML_CERTAIN : NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("%s has %.0f %% of its memory on other nodes"),
                  nml_process_title(process).text,
                  100 * (double)remote_bytes / (double)total_bytes);
    describe(check, process, &place, most);
    nml_check_say(check, NML_COST, TR("Most of its cache misses go to another node."));
    nml_say_remote_latency(check, &place, most->node);
    give_remedy(check, process, &place);
    return NML_JUDGED;
}

static void run(struct nml_check *check)
{
    nml_judge_processes(check, check->machine->counts.nodes != 1, judge);
}

const struct nml_rule nml_process_memory_remote_rule = {
    .id = "process-memory-remote",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
