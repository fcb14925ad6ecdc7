/* Busy threads that are pinned onto the same CPUs, while other CPUs are idle. */
#include <math.h>

#include "diagnose/facts.h"
#include "diagnose/rules/processes/home.h"
#include "model/host/topology.h"

#define OVERLOAD 1.5
/* With less, they wait for something else: a quota, a hypervisor, or work that is not pinned. */
#define LEAST_USED_SHARE 0.6
#define LEAST_OWN_CPUS 0.5
/* More CPUs do not help a cgroup that has used this much of its quota. */
#define QUOTA_SPENT_SHARE 0.9
#define IDLE_BELOW 0.5

/* The threads that may run only within some CPUs. */
struct crowd {
    struct nml_idset cpus;
    struct nml_demand own;
    struct nml_demand all;
    const struct nml_process *rival;
};

static bool overloads(const struct nml_demand *demand, const struct nml_idset *cpus)
{
    return demand->wanted_cpus >= OVERLOAD * nml_idset_count(cpus);
}

/* Those that have a finding will be moved, and no longer count. */
static struct crowd crowd_on(const struct nml_check *check, const struct nml_process *process,
                             const struct nml_idset *cpus)
{
    const struct nml_snapshot *snapshot = check->snapshot;
    struct crowd crowd = {*cpus, nml_demand_within(process, cpus), nml_demand_within(process, cpus),
                          NULL};
    double most_cpus = NML_ACTIVE_SHARE;

    for (size_t i = 0; nml_examined_at(snapshot, i); i++) {
        const struct nml_process *other = nml_examined_at(snapshot, i);
        const struct nml_demand theirs = nml_demand_within(other, cpus);

        if (other == process || nml_service_by_pid(snapshot, other->service_pid)) {
            continue;
        }
        crowd.all.used_cpus += theirs.used_cpus;
        if (!nml_is_reported(check, other->pid)) {
            crowd.all.wanted_cpus += theirs.wanted_cpus;
            crowd.all.threads += theirs.threads;
            crowd.rival = theirs.wanted_cpus > most_cpus ? other : crowd.rival;
            most_cpus = fmax(most_cpus, theirs.wanted_cpus);
        }
    }
    return crowd;
}

/* Of two that collide, the one that crowds the CPUs by itself moves; else the target, or the first.
 */
static bool is_to_move(const struct nml_process *process, const struct crowd *crowd)
{
    const int count = nml_idset_count(&crowd->cpus);
    const struct nml_demand rival = crowd->rival && crowd->rival->neighbour != NML_YES
                                        ? nml_demand_within(crowd->rival, &crowd->cpus)
                                        : (struct nml_demand){0};

    return overloads(&crowd->all, &crowd->cpus) &&
           crowd->all.used_cpus >= LEAST_USED_SHARE * count &&
           crowd->own.wanted_cpus >= LEAST_OWN_CPUS &&
           !(crowd->own.used_cpus >= QUOTA_SPENT_SHARE * process->cgroup.quota_cpus) &&
           (overloads(&crowd->own, &crowd->cpus) || !overloads(&rival, &crowd->cpus));
}

static struct nml_idset idle_cpus(const struct nml_snapshot *snapshot, const struct crowd *crowd)
{
    struct nml_idset idle = nml_idset_minus(&snapshot->machine.cpus, &crowd->cpus);

    NML_FOR_EACH (load, snapshot->load.cpus) {
        if (load->busy >= IDLE_BELOW) {
            nml_idset_remove(&idle, load->cpu);
        }
    }
    return nml_idset_minus(&idle, &snapshot->settings.isolated_cpus);
}

/* A program that gives its threads CPUs of their own must keep the rest of that layout. */
static bool has_layout(const struct nml_process *process, const struct crowd *crowd)
{
    NML_FOR_EACH (thread, process->threads) {
        if (!nml_idset_meets(&thread->allowed_cpus, &crowd->cpus) &&
            thread->busy >= NML_BUSY_SHARE &&
            nml_idset_count(&thread->allowed_cpus) <= nml_idset_count(&crowd->cpus)) {
            return true;
        }
    }
    return false;
}

/* Gives idle CPUs of the same nodes to the threads that are too many. False if there are too few.
 */
static bool separate_threads(const struct nml_check *check, const struct nml_process *process,
                             const struct crowd *crowd, struct nml_idset idle,
                             struct nml_text *commands)
{
    const struct nml_idset nodes = nml_nodes_of_cpus(check->machine, &crowd->cpus);
    const struct nml_idset near = nml_cpus_of_nodes(check->machine, &nodes);
    int extra = crowd->all.threads - nml_idset_count(&crowd->cpus);

    idle = nml_idset_and(&idle, &near);
    idle = process->cgroup.cpus.unknown ? idle : nml_idset_and(&idle, &process->cgroup.cpus);
    NML_FOR_EACH (thread, process->threads) {
        if (extra > 0 && nml_thread_demand(thread) >= NML_BUSY_SHARE &&
            !nml_idset_is_empty(&idle) && nml_idset_includes(&crowd->cpus, &thread->allowed_cpus)) {
            nml_add_item(
                commands, " && ",
                nml_phrase_of("taskset -cp %d %d", nml_idset_first(&idle), thread->id).text);
            nml_idset_remove(&idle, nml_idset_first(&idle));
            extra--;
        }
    }
    return extra <= 0 && commands->length > 0;
}

/* Within the cpuset if that will do. False if it cannot be given more CPUs than it has. */
static bool find_home(const struct nml_check *check, const struct nml_process *process,
                      const struct crowd *crowd, struct nml_home *home)
{
    struct nml_home_search search = {.cpus = nml_wanted_cpus(process)};
    const bool fills_cpuset = nml_idset_equals(&crowd->cpus, &process->cgroup.cpus);

    if (nml_find_home(check->snapshot, process, &search, home)) {
        return true;
    }
    search.may_widen_cpuset = fills_cpuset && nml_can_widen_cpuset(process);
    if (search.may_widen_cpuset && nml_find_home(check->snapshot, process, &search, home)) {
        return true;
    }
    *home = nml_home_of_many_nodes(check->snapshot, process, &search);
    return !nml_idset_includes(&crowd->cpus, &home->cpus);
}

static void describe(struct nml_check *check, const struct nml_process *process,
                     const struct crowd *crowd, int idle_count)
{
    nml_report_process(check, process, NML_PROBLEM, NML_CERTAIN);
    nml_check_say(check, NML_SUMMARY, TR("%s waits for %s while other CPUs are idle"),
                  nml_process_title(process).text, nml_idset_told("CPU", &crowd->cpus).text);
    nml_check_say(check, NML_EVIDENCE,
                  TRN("%d thread of it may run only there. It needed %.1f CPUs, and got %.1f.",
                      "%d threads of it may run only there. They needed %.1f CPUs, and got "
                      "%.1f.",
                      crowd->own.threads),
                  crowd->own.threads, crowd->own.wanted_cpus, crowd->own.used_cpus);
    if (crowd->rival) {
        nml_check_say(check, NML_EVIDENCE, TR("%s is pinned there too."),
                      nml_process_title(crowd->rival).text);
    }
    nml_check_say(check, NML_EVIDENCE,
                  TRN("%d other CPU was idle.", "%d other CPUs were idle.", idle_count),
                  idle_count);
    nml_check_say(check, NML_COST,
                  TR("Measured: it spent %.0f %% of its working time waiting for a CPU."),
                  100 * (1 - crowd->own.used_cpus / crowd->own.wanted_cpus));
}

static void report(struct nml_check *check, const struct nml_process *process,
                   const struct crowd *crowd)
{
    const struct nml_idset idle = idle_cpus(check->snapshot, crowd);
    struct nml_text commands = {0};
    struct nml_home home;

    if (nml_idset_is_empty(&idle)) {
        return;
    }
    if (has_layout(process, crowd) && separate_threads(check, process, crowd, idle, &commands)) {
        describe(check, process, crowd, nml_idset_count(&idle));
        nml_check_say(
            check, NML_REMEDY,
            TR("Give those threads CPUs of their own, here and in the program's settings:"));
        nml_check_add_command(check, "%s", nml_text_string(&commands));
    } else if (find_home(check, process, crowd, &home)) {
        const struct nml_idset nodes = nml_nodes_of_cpus(check->machine, &home.cpus);

        describe(check, process, crowd, nml_idset_count(&idle));
        nml_check_say(check, NML_REMEDY, TR("Give it the CPUs of %s:"),
                      nml_idset_told("node", &nodes).text);
        nml_advise_home(check, process, &home);
    }
    check->out_of_memory |= nml_text_release(&commands) < 0;
}

static enum nml_judgement judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_idset *tried = NULL;
    bool measured = false;

    NML_FOR_EACH (thread, process->threads) {
        struct crowd crowd;

        measured |= !isnan(thread->waiting);
        if (!(thread->waiting >= NML_ACTIVE_SHARE) ||
            (tried && nml_idset_equals(tried, &thread->allowed_cpus)) ||
            nml_idset_is_empty(&thread->allowed_cpus) || nml_is_reported(check, process->pid)) {
            continue;
        }
        tried = &thread->allowed_cpus;
        crowd = crowd_on(check, process, tried);
        if (is_to_move(process, &crowd)) {
            report(check, process, &crowd);
        }
    }
    if (measured || nml_idset_includes(&process->allowed_cpus, &check->machine->cpus)) {
        return NML_JUDGED;
    }
    return process->thread_count > 0 && isnan(process->busy_cpus) ? NML_UNREAD : NML_NOT_IN_INPUT;
}

static void run(struct nml_check *check)
{
    nml_judge_services(check, check->machine->counts.cpus != 1, judge);
}

const struct nml_rule nml_cpus_oversubscribed_rule = {
    .id = "cpus-oversubscribed",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
