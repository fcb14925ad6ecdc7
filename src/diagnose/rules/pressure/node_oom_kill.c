/* Processes that the kernel killed because the nodes that a policy or cpuset allowed were full. */
#include "base/units.h"
#include "diagnose/rules/pressure/nodes.h"
#include "model/host/topology.h"

#include <string.h>

#define HOUR_SECONDS INT64_C(3600)
/* The log keeps a kill long after its cause has been removed. */
#define RECENT_SECONDS (24 * HOUR_SECONDS)
#define MOST_KILLS_DESCRIBED 3

/* An old kernel names a cpuset even if that has every node, so that the whole host was full. */
static enum nml_tristate was_confined(const struct nml_machine *machine,
                                      const struct nml_oom_kill *kill)
{
    const struct nml_idset all = nml_nodes_with_memory(machine);

    if (!kill->inferred || kill->confined_by == NML_BY_POLICY ||
        !nml_idset_includes(&kill->nodes, &all)) {
        return NML_YES;
    }
    if (machine->counts.nodes == (int)machine->nodes.count) {
        return NML_NO;
    }
    return nml_idset_has(&kill->nodes, 0) ? NML_MAYBE : NML_YES;
}

static struct nml_phrase name_victim(const struct nml_oom_kill *kill)
{
    return kill->pid < 0 ? nml_phrase_of(TR("a process"))
                         : nml_phrase_of(TR("process %d (%s)"), kill->pid,
                                         kill->name ? kill->name : TR("unknown"));
}

static void describe(struct nml_check *check, const struct nml_oom_kill *kill)
{
    const long long hours = kill->age_seconds / HOUR_SECONDS;
    const struct nml_phrase victim = name_victim(kill);
    const struct nml_phrase size = nml_size_phrase(kill->anonymous_bytes);

    if (kill->age_seconds >= 0) {
        nml_check_say(check, NML_EVIDENCE, TR("%s was killed %s ago."), victim.text,
                      hours > 1
                          ? nml_phrase_of(TR("%lld hours"), hours).text
                          : nml_duration_phrase(NML_MAX(kill->age_seconds, 1) * NML_SECOND).text);
    } else if (kill->anonymous_bytes >= 0) {
        nml_check_say(check, NML_EVIDENCE, TR("%s had %s of memory when it was killed."),
                      victim.text, size.text);
    }
}

static void advise_on_cpuset(struct nml_check *check, const struct nml_oom_kill *kill)
{
    const struct nml_machine *machine = check->machine;
    struct nml_idset nodes = kill->nodes;
    struct nml_text path = {0};

    NML_FOR_EACH (node, machine->nodes) {
        nml_idset_add(&nodes, nml_node_is_ordinary(node) ? node->id : NML_UNKNOWN);
    }
    nml_check_say(check, NML_REMEDY,
                  TR("Allow the cpuset more nodes, where it is defined: AllowedMemoryNodes= in a "
                     "systemd unit, --cpuset-mems in Docker, or the kubelet's memory manager."));
    /* The name comes from a log, so it must not lead out of the cgroups. */
    if (kill->cpuset && *kill->cpuset == '/' && !strstr(kill->cpuset, "..") &&
        !nml_idset_equals(&nodes, &kill->nodes)) {
        nml_text_printf(&path, "/sys/fs/cgroup%s/cpuset.mems", kill->cpuset);
        nml_check_say(check, NML_REMEDY,
                      TR("With cgroup v2, if the group still exists, this does so until it is made "
                         "again:"));
        nml_check_add_command(check, "echo %s | %stee %s", nml_check_id_list(check, &nodes),
                              nml_check_sudo(check),
                              nml_check_shell_word(check, nml_check_keep(check, &path)));
    }
}

static void advise_on_policy(struct nml_check *check, const struct nml_oom_kill *kill)
{
    if (nml_idset_count(&kill->nodes) == 1) {
        nml_check_say(check, NML_REMEDY,
                      TR("In place of --membind, only prefer the node, so that what does not fit "
                         "goes to others:"));
        nml_check_add_command(check, "numactl --preferred=%d CMD", nml_idset_first(&kill->nodes));
    }
    nml_advise_spreading(check, TR("If the program needs more memory than that, spread it out:"));
}

static bool are_alike(const struct nml_oom_kill *a, const struct nml_oom_kill *b)
{
    return a->confined_by == b->confined_by && nml_idset_equals(&a->nodes, &b->nodes);
}

/* One finding for the latest kill and those like it. */
static void report(struct nml_check *check, const struct nml_oom_kill *last)
{
    const struct nml_phrase nodes = nml_idset_told("node", &last->nodes);
    const bool recent = last->age_seconds < RECENT_SECONDS;
    int count = 0;

    nml_check_report(check, recent ? NML_PROBLEM : NML_NOTE,
                     last->inferred ? NML_LIKELY : NML_CERTAIN, &last->nodes);
    nml_check_say(check, NML_SUMMARY, TR("The kernel killed %s for lack of memory on %s"),
                  name_victim(last).text, nodes.text);
    if (last->confined_by == NML_BY_CPUSET) {
        nml_check_say(check, NML_EVIDENCE, TR("The cpuset %s allowed only the memory of %s."),
                      last->cpuset ? last->cpuset : TR("unknown"), nodes.text);
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TR("A memory policy, such as numactl --membind, bound a program to %s."),
                      nodes.text);
    }
    for (size_t i = check->machine->oom_kills.count; i-- > 0;) {
        const struct nml_oom_kill *kill = &check->machine->oom_kills.items[i];

        if (are_alike(kill, last) && count++ < MOST_KILLS_DESCRIBED) {
            describe(check, kill);
        }
    }
    if (count > MOST_KILLS_DESCRIBED) {
        nml_check_say(check, NML_EVIDENCE, TR("At least %d processes were killed in this way."),
                      count);
    }
    nml_check_say(check, NML_COST,
                  TR("It happens whenever that memory is used up, however much other nodes have "
                     "free. The victim can be any large process that may use it."));
    (last->confined_by == NML_BY_CPUSET ? advise_on_cpuset : advise_on_policy)(check, last);
    if (recent && last->age_seconds >= 0) {
        nml_check_say(check, NML_REMEDY, TR("A day after the last kill, this becomes a note."));
    }
}

static void run(struct nml_check *check)
{
    const struct nml_oom_kills *kills = &check->machine->oom_kills;
    bool doubtful = false;

    NML_FOR_EACH (kill, *kills) {
        const enum nml_tristate confined = was_confined(check->machine, kill);
        bool last = true;

        for (const struct nml_oom_kill *later = kill + 1; later < kills->items + kills->count;
             later++) {
            last &= !are_alike(kill, later);
        }
        doubtful |= confined == NML_MAYBE;
        if (last && confined == NML_YES) {
            report(check, kill);
        }
    }
    if (check->finding || !nml_may_spill(check->machine)) {
        return;
    }
    if (doubtful) {
        nml_skip_for_output(check,
                            TR("a process in a cpuset was killed, but it is unknown whether the "
                               "host has other nodes; add the output of:"),
                            "numactl -H");
    } else if (kills->unknown && check->snapshot->host.as_root == NML_NO) {
        nml_check_skip_without_root(check, TR("only root may read the kernel's log"));
    } else if (kills->unknown) {
        nml_skip_for_output(check,
                            TR("the kernel's log was not read; if a process was killed, add the "
                               "output of:"),
                            "sudo dmesg");
    }
}

const struct nml_rule nml_node_oom_kill_rule = {
    .id = "node-oom-kill",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
};
