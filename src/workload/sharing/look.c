#include "workload/sharing/look.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/groups.h"
#include "discover/processes/watch.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "workload/sharing/channels.h"
#include "workload/sharing/gather.h"
#include "workload/sharing/graph.h"
#include "workload/sharing/tripwires.h"

/* Not a round time, which could keep step with the program. */
#define READ_EVERY_NS (53 * NML_MS)
#define READS 16
/* By then it shows which words change. */
#define READS_BEFORE_TRIPWIRES 6

struct look {
    struct nml_evidence evidence;
    struct nml_windows windows;
    int clock_refusal;
    bool missed_peers;
    struct nml_cpu_times cpu_times[2];
};

static int check_access(const struct nml_root *root, const struct nml_service *service,
                        struct nml_snapshot *snapshot, struct nml_error *error)
{
    size_t refused = 0;

    NML_FOR_EACH (member, service->members) {
        struct nml_phrase target;

        refused +=
            nml_root_read_link(root, nml_process_file(member->pid, "exe").text, &target) == -EACCES;
    }
    if (refused == service->members.count) {
        return NML_FAIL(error, -EACCES,
                        "process %d cannot be watched: it is another user's, or has changed its "
                        "user or privileges; run as root",
                        service->members.items->pid);
    }
    return refused > 0 ? nml_snapshot_warn(snapshot, "some of the processes are another user's, "
                                                     "and were not watched; run as root")
                       : 0;
}

static int warn_of_clock(const struct nml_root *root, int refusal, struct nml_snapshot *snapshot)
{
    static const char missed[] = "running threads could not be sampled, so queues that spin and "
                                 "calls that never block were missed";
    const int64_t paranoid = nml_root_number(root, "proc/sys/kernel/perf_event_paranoid");

    if (refusal == -ENOBUFS || refusal == -EMFILE) {
        return nml_snapshot_warn(snapshot, "some %s; run as root, or raise ulimit %s", missed,
                                 refusal == -EMFILE ? "-n" : "-l");
    }
    if (refusal == -EACCES && paranoid > 2) {
        return nml_snapshot_warn(
            snapshot, "%s: kernel.perf_event_paranoid is %d; run as root, or set it to 2", missed,
            (int)paranoid);
    }
    return nml_snapshot_warn(snapshot,
                             "%s: perf_event_open failed (%s); a container needs the capability "
                             "PERFMON, or run numalens on its host",
                             missed, strerror(-refusal));
}

static bool has_loose_end(const struct nml_evidence *evidence, const struct nml_sharing *sharing)
{
    NML_FOR_EACH (clue, evidence->clues) {
        if (clue->via >= NML_VIA_PIPE && !clue->passive &&
            !nml_group_of(sharing, evidence->threads.items[clue->thread].id)) {
            return true;
        }
    }
    return false;
}

static int warn_of_refusals(const struct look *look, struct nml_snapshot *snapshot)
{
    const struct nml_root *root = look->evidence.root;
    const int64_t scope = nml_root_number(root, "proc/sys/kernel/yama/ptrace_scope");
    bool memory_refused = false;
    int rc = look->clock_refusal ? warn_of_clock(root, look->clock_refusal, snapshot) : 0;

    NML_FOR_EACH (space, look->evidence.spaces) {
        memory_refused |= space->memory_refused;
    }
    if (rc == 0 && memory_refused) {
        rc = nml_snapshot_warn(
            snapshot,
            "memory could not be read, so sleeping threads and queue indices were missed, and "
            "data that is only read may count as shared: %s",
            scope > 0 ? nml_phrase_of("kernel.yama.ptrace_scope is %d; run as root, or set it to 0",
                                      (int)scope)
                            .text
                      : "run as root; a container needs the capability SYS_PTRACE");
    }
    if (rc == 0 && !look->evidence.saw_calls &&
        has_loose_end(&look->evidence, &snapshot->sharing)) {
        rc = nml_snapshot_warn(snapshot, "some pipes or sockets were seen at one end only; root "
                                         "also sees the calls that do not block");
    }
    return rc == 0 && look->missed_peers
               ? nml_snapshot_warn(snapshot,
                                   "the other ends of some Unix sockets were not found: that needs "
                                   "the module unix_diag, and the target's network namespace "
                                   "(nsenter -n -t PID)")
               : rc;
}

static int complete_clues(struct look *look)
{
    struct nml_evidence *evidence = &look->evidence;
    int rc = 0;

    NML_FOR_EACH (thread, evidence->threads) {
        if (rc == 0 && thread->active && thread->space->active_threads == 1 &&
            thread->space->memory_refused && !evidence->saw_calls) {
            rc = nml_assume_descriptors(evidence, thread);
        }
    }
    rc = rc < 0 ? rc : nml_find_channels(evidence, &look->missed_peers);
    nml_sort_clues(evidence);
    return rc < 0 ? rc : nml_guess_clues(evidence);
}

static int watch_memory(struct look *look, const struct nml_pause *pause)
{
    struct nml_tripwires tripwires = {0};
    const int64_t start_ns = nml_now_ns();
    int rc = nml_windows_open(&look->evidence, &look->windows);

    for (int read = 0; rc == 0 && read < READS; read++) {
        rc = pause->until(pause->context, start_ns + read * READ_EVERY_NS);
        nml_windows_read(&look->evidence, &look->windows);
        nml_tripwires_spare(&look->evidence, &tripwires);
        if (rc == 0 && read + 1 == READS_BEFORE_TRIPWIRES) {
            rc = nml_tripwires_set(&look->evidence, &look->windows, &tripwires);
        }
    }
    return nml_tripwires_finish(&look->evidence, &tripwires) < 0 ? -ENOMEM : rc;
}

static int study(struct look *look, const struct nml_pause *pause, struct nml_sharing *sharing,
                 struct nml_progress *progress)
{
    const struct nml_evidence *evidence = &look->evidence;
    struct nml_io *io = calloc(evidence->threads.count, sizeof(*io));
    int rc = io ? complete_clues(look) : -ENOMEM;

    for (size_t i = 0; rc == 0 && i < evidence->threads.count; i++) {
        if (evidence->threads.items[i].active) {
            io[i] = nml_read_io(evidence->root, evidence->threads.items[i].id);
        }
    }
    rc = rc < 0 ? rc : watch_memory(look, pause);
    rc = rc < 0 ? rc : nml_weigh_pairs(evidence, &look->windows, sharing);
    rc = rc < 0 ? rc : nml_find_thread_groups(sharing);
    rc = rc < 0 ? rc : nml_find_signs(evidence, &look->windows, io, sharing, progress);
    free(io);
    return rc;
}

/* isolcpus and systemd's CPUAffinity narrow every process alike, which pins none in particular. */
static void read_affinities(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_idset usual =
        nml_idset_minus(&snapshot->machine.cpus, &snapshot->settings.isolated_cpus);
    struct nml_cpuset_cache cache = {0};
    struct nml_task init;

    if (nml_read_task(root, 1, 0, &init) == 0 && strcmp(init.name, "systemd") == 0) {
        nml_affinity_of(1, &usual);
    }
    NML_FOR_EACH (thread, snapshot->sharing.threads) {
        const struct nml_idset *cpuset = nml_cpuset_of_thread(root, thread->id, &cache);
        const struct nml_idset unpinned = nml_idset_and(cpuset, &usual);

        thread->pinned = nml_affinity_of(thread->id, &thread->allowed_cpus) == 0 &&
                         !nml_idset_equals(&thread->allowed_cpus, cpuset) &&
                         !nml_idset_equals(&thread->allowed_cpus, &unpinned);
    }
}

int nml_look(const struct nml_root *root, const struct nml_service *service,
             const struct nml_pause *pause, struct nml_snapshot *snapshot,
             struct nml_progress *progress, struct nml_error *error)
{
    struct look *look = calloc(1, sizeof(*look));
    struct nml_sharing *sharing = &snapshot->sharing;
    const int64_t start_ns = nml_now_ns();
    int rc;

    if (!look) {
        return -ENOMEM;
    }
    look->evidence.root = root;
    nml_record_release(&nml_sharing_schema, sharing);
    nml_cpu_times_read(root, &look->cpu_times[0]);
    rc = check_access(root, service, snapshot, error);
    rc = rc < 0 ? rc
                : nml_gather_clues(service, pause, &look->evidence, sharing, &look->clock_refusal);
    nml_cpu_times_read(root, &look->cpu_times[1]);
    rc = rc < 0 ? rc
                : nml_record_cpu_load(&look->cpu_times[0], &look->cpu_times[1], &snapshot->load);
    rc = rc < 0 ? rc : study(look, pause, sharing, progress);
    rc = rc < 0 ? rc : warn_of_refusals(look, snapshot);
    read_affinities(root, snapshot);
    sharing->seconds = round((double)(nml_now_ns() - start_ns) / (10 * NML_MS)) / 100;
    nml_windows_close(&look->windows);
    nml_evidence_release(&look->evidence);
    free(look);
    return rc;
}
