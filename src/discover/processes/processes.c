/* Watches processes for a moment: which threads are busy, on which CPUs, and their I/O. */
#include "discover/processes/processes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "import/scan.h"
#include "os/binding.h"
#include "os/cpu.h"
#include "os/tasks.h"

/* The kernel counts in ticks of 10 ms. */
#define WATCH_NS (200 * NML_MS)
/* Reading numa_maps walks every page table, at about 10 GiB in 0.1 s. */
#define SURVEYED_BYTES (32 * NML_GIB)

/* The counters at the start of the window. */
struct start {
    int64_t at_ns;
    int64_t disk_bytes;
};

static int64_t read_disk_bytes(const struct nml_root *root, int pid)
{
    struct nml_text io = {0};
    int64_t bytes;

    nml_root_read(root, nml_process_file(pid, "io").text, &io);
    bytes = nml_field_number(nml_text_string(&io), "read_bytes") +
            nml_field_number(nml_text_string(&io), "write_bytes");
    nml_text_release(&io);
    return bytes;
}

static double interface_bytes(const struct nml_text *table, const char *name)
{
    double numbers[9] = {NAN};

    /* Received bytes come first, and sent ones ninth. */
    for (const char *line = nml_text_string(table); (line = strchr(line, '\n')); line++) {
        const char *rest = line + 1 + strspn(line + 1, " ");

        if (nml_string_starts_with(rest, name) && rest[strlen(name)] == ':') {
            rest += strlen(name) + 1;
            for (size_t i = 0; i < NML_COUNT(numbers); i++) {
                int64_t number = 0;

                rest = nml_scan(rest, " %d", &number);
                numbers[i] = (double)number;
            }
        }
    }
    return numbers[0] + numbers[8];
}

static void finish_threads(const struct nml_root *root, double seconds, struct nml_process *process)
{
    process->busy_cpus = 0;
    NML_FOR_EACH (thread, process->threads) {
        struct nml_task task;

        if (nml_read_task(root, process->pid, thread->id, &task) == 0) {
            const double cpu_seconds = (double)task.cpu_ns / (double)NML_SECOND;

            thread->busy =
                round(100 * fmin(fmax(cpu_seconds - thread->cpu_seconds, 0) / seconds, 1)) / 100;
            thread->cpu_seconds = cpu_seconds;
            thread->cpu = task.cpu;
            process->busy_cpus += thread->busy;
        }
    }
}

/* Waits once for all the processes, whose threads have just been read at these times. */
static int watch(const struct nml_root *root, struct nml_snapshot *snapshot,
                 const struct start *starts, bool thorough)
{
    struct nml_text network[2] = {{0}};
    double network_ns = (double)-nml_now_ns();
    int64_t room_bytes = thorough ? INT64_MAX : SURVEYED_BYTES;
    int rc = 0;

    nml_root_read(root, "proc/net/dev", &network[0]);
    nml_sleep_ns(WATCH_NS);
    nml_root_read(root, "proc/net/dev", &network[1]);
    network_ns += (double)nml_now_ns();
    for (size_t i = 0; rc == 0 && i < snapshot->processes.count; i++) {
        struct nml_process *process = &snapshot->processes.items[i];
        const double ns = (double)(nml_now_ns() - starts[i].at_ns);
        const double disk_gbs =
            (double)(read_disk_bytes(root, process->pid) - starts[i].disk_bytes) / ns;
        struct nml_task task = {0};

        finish_threads(root, ns / (double)NML_SECOND, process);
        rc = nml_read_uses(root, false, process);
        NML_FOR_EACH (use, process->devices) {
            if (use->kind == NML_USE_SOCKET) {
                use->traffic_gbs =
                    nml_round_figure(fmax(interface_bytes(&network[1], use->name) -
                                              interface_bytes(&network[0], use->name),
                                          0) /
                                     network_ns);
            } else if (use->kind == NML_USE_FILE || use->kind == NML_USE_BLOCK) {
                use->traffic_gbs = nml_round_figure(fmax(disk_gbs, 0));
            }
        }
        if (rc == 0 && nml_read_task(root, process->pid, 0, &task) == 0 &&
            task.resident_bytes <= room_bytes) {
            room_bytes -= task.resident_bytes;
            rc = nml_read_pages(root, process);
        } else if (task.resident_bytes > room_bytes) {
            process->too_large = NML_YES;
        }
    }
    nml_text_release(&network[0]);
    nml_text_release(&network[1]);
    return rc;
}

static int add_process(const struct nml_root *root, int pid, struct nml_snapshot *snapshot,
                       struct start *start, struct nml_error *error)
{
    struct nml_process process;
    int rc;

    *start = (struct start){nml_now_ns(), read_disk_bytes(root, pid)};
    rc = nml_read_process(root, pid, &process, error);
    if (rc == 0 && !NML_LIST_ADD(&snapshot->processes)) {
        rc = -ENOMEM;
    }
    if (rc < 0) {
        nml_record_release(&nml_process_schema, &process);
        return rc;
    }
    snapshot->processes.items[snapshot->processes.count - 1] = process;
    return 0;
}

int nml_watch_processes(const struct nml_root *root, const int *pids, size_t count, bool thorough,
                        struct nml_snapshot *snapshot, struct nml_error *error)
{
    struct start *starts = calloc(count + 1, sizeof(*starts));
    int rc = starts ? 0 : -ENOMEM;

    nml_records_clear(&nml_process_schema, &snapshot->processes);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = add_process(root, pids[i], snapshot, &starts[snapshot->processes.count], error);
        rc = thorough || rc == -ENOMEM ? rc : 0;
    }
    if (rc == 0 && snapshot->processes.count > 0) {
        rc = watch(root, snapshot, starts, thorough);
    }
    free(starts);
    return rc;
}
