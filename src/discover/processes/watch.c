#include "discover/processes/watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "import/scan.h"
#include "os/cpu.h"
#include "os/tasks.h"

/* Some kernels count in ticks of 10 ms. */
#define WATCH_NS (200 * NML_MS)
/* The clock of a process lags by up to a tick for each running thread. */
#define CLOCK_MARGIN 1.25
/* Workers are alike, so a few show the devices of all. */
#define MOST_MEMBERS_ASKED 8

/* A service at the start of the window. */
struct start {
    struct nml_process record;
    int64_t at_ns;
    int64_t disk_bytes;
    int64_t clock_ns;
};

/* The host at both ends of it. */
struct window {
    struct nml_text network[2];
    struct nml_cpu_times cpus[2];
};

static int64_t read_disk_bytes(const struct nml_root *root, const struct nml_service *service)
{
    struct nml_text io = {0};
    int64_t bytes = 0;

    NML_FOR_EACH (member, service->members) {
        nml_root_read(root, nml_process_file(member->pid, "io").text, &io);
        bytes += nml_field_number(nml_text_string(&io), "read_bytes") +
                 nml_field_number(nml_text_string(&io), "write_bytes");
    }
    nml_text_release(&io);
    return bytes;
}

static int64_t read_clock_ns(const struct nml_root *root, const struct nml_service *service)
{
    int64_t sum_ns = 0;

    NML_FOR_EACH (member, service->members) {
        const int64_t clock_ns = root->live ? nml_task_clock_ns(member->pid) : 0;

        sum_ns += NML_MAX(clock_ns, 0);
    }
    return sum_ns;
}

/* Threads that came and went within the window show only on the clock of their process. */
static void count_ended_threads(const struct nml_root *root, const struct nml_service *service,
                                struct start *start)
{
    const int64_t ran_ns = read_clock_ns(root, service) - start->clock_ns;
    const double busy_cpus = (double)ran_ns / (double)(nml_now_ns() - start->at_ns);

    if (busy_cpus > CLOCK_MARGIN * start->record.busy_cpus) {
        start->record.busy_cpus = round(100 * busy_cpus) / 100;
    }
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

int nml_record_cpu_load(const struct nml_cpu_times *before, const struct nml_cpu_times *after,
                        struct nml_load *load)
{
    const struct nml_idset listed = nml_idset_and(&before->listed, &after->listed);

    nml_records_clear(&nml_cpu_load_schema, &load->cpus);
    NML_FOR_EACH_ID (cpu, &listed) {
        struct nml_cpu_load *entry = nml_record_add(&nml_cpu_load_schema, &load->cpus);

        if (!entry) {
            return -ENOMEM;
        }
        entry->cpu = cpu;
        entry->busy = round(1000 * nml_cpu_busy_share(before, after, cpu)) / 1000;
    }
    return 0;
}

static int wait_a_moment(const struct nml_root *root, struct window *window, struct nml_load *load)
{
    for (int end = 0; end <= 1; end++) {
        nml_sleep_ns(end * WATCH_NS);
        nml_root_read(root, "proc/net/dev", &window->network[end]);
        nml_cpu_times_read(root, &window->cpus[end]);
    }
    return nml_record_cpu_load(&window->cpus[0], &window->cpus[1], load);
}

static int read_devices(const struct nml_root *root, const struct window *window,
                        const struct nml_service *service, const struct start *start,
                        struct nml_process *record)
{
    const int64_t disk_bytes = read_disk_bytes(root, service) - start->disk_bytes;
    const double disk_gbs = (double)disk_bytes / (double)(nml_now_ns() - start->at_ns);
    int pids[MOST_MEMBERS_ASKED] = {record->pid};
    size_t asked = 1;
    int rc;

    NML_FOR_EACH (thread, record->threads) {
        if (thread->pid != pids[asked - 1] && asked < MOST_MEMBERS_ASKED &&
            (thread->busy > 0 || service->members.count <= MOST_MEMBERS_ASKED)) {
            pids[asked++] = thread->pid;
        }
    }
    rc = nml_read_uses(root, pids, asked, false, record);
    NML_FOR_EACH (use, record->devices) {
        if (use->kind == NML_USE_SOCKET) {
            use->traffic_gbs =
                nml_round_figure(fmax(interface_bytes(&window->network[1], use->name) -
                                          interface_bytes(&window->network[0], use->name),
                                      0) /
                                 (double)(window->cpus[1].at_ns - window->cpus[0].at_ns));
        } else if (use->kind == NML_USE_FILE || use->kind == NML_USE_BLOCK) {
            use->traffic_gbs = nml_round_figure(fmax(disk_gbs, 0));
        }
    }
    return rc;
}

/* So that a process which is its whole service is not stalled twice. */
static int copy_pages(const struct nml_process *service, struct nml_process *process)
{
    process->pages.unknown = service->pages.unknown;
    process->too_large = service->too_large;
    process->memory_policy = service->memory_policy;
    process->pinned_bytes = service->pinned_bytes;
    NML_FOR_EACH (pages, service->pages) {
        struct nml_node_pages *copy = NML_LIST_ADD(&process->pages);

        if (!copy) {
            return -ENOMEM;
        }
        *copy = *pages;
    }
    return 0;
}

/* Moves the record into the snapshot, if it belongs there. */
static int keep(const struct nml_root *root, const struct nml_watched *watched,
                int64_t *budget_bytes, struct nml_process *record, struct nml_snapshot *snapshot)
{
    const struct nml_process *service = nml_service_by_pid(snapshot, watched->service_pid);
    struct nml_process *slot;

    if (watched->role == NML_ROLE_PART && service && nml_acts_as_one(&snapshot->machine, service)) {
        return 0;
    }
    slot = watched->role < NML_ROLE_PROCESS ? NML_LIST_ADD(&snapshot->services)
                                            : NML_LIST_ADD(&snapshot->processes);
    if (!slot) {
        return -ENOMEM;
    }
    *slot = *record;
    nml_record_init(&nml_process_schema, record);
    slot->service_pid = service ? watched->service_pid : NML_UNKNOWN;
    if (watched->role == NML_ROLE_NEIGHBOUR) {
        slot->neighbour = NML_YES;
        return 0;
    }
    return service && service->process_count == 1
               ? copy_pages(service, slot)
               : nml_read_service_pages(root, &watched->service, budget_bytes, slot);
}

int nml_watch(const struct nml_root *root, const struct nml_watched *watched, size_t count,
              int64_t budget_bytes, struct nml_snapshot *snapshot)
{
    struct start *starts = calloc(count + 1, sizeof(*starts));
    struct window *window = calloc(1, sizeof(*window));
    int rc = starts && window ? 0 : -ENOMEM;

    nml_records_clear(&nml_process_schema, &snapshot->processes);
    for (size_t i = 0; rc != -ENOMEM && i < count; i++) {
        starts[i].at_ns = nml_now_ns();
        starts[i].clock_ns = read_clock_ns(root, &watched[i].service);
        starts[i].disk_bytes = read_disk_bytes(root, &watched[i].service);
        rc = nml_read_service(root, &watched[i].service, NULL, &starts[i].record);
    }
    rc = rc == -ENOMEM || count == 0 ? rc : wait_a_moment(root, window, &snapshot->load);
    /* Every thread first, since reading pages takes long, and disturbs them. */
    for (size_t i = 0; rc != -ENOMEM && i < count; i++) {
        struct nml_process before = starts[i].record;

        rc = nml_read_service(root, &watched[i].service, &before, &starts[i].record);
        count_ended_threads(root, &watched[i].service, &starts[i]);
        rc = rc < 0
                 ? rc
                 : read_devices(root, window, &watched[i].service, &starts[i], &starts[i].record);
        nml_record_discard(&nml_process_schema, &before);
    }
    for (size_t i = 0; starts && i < count; i++) {
        if (rc != -ENOMEM && starts[i].record.thread_count > 0) {
            rc = keep(root, &watched[i], &budget_bytes, &starts[i].record, snapshot);
        }
        nml_record_discard(&nml_process_schema, &starts[i].record);
    }
    for (int end = 0; window && end <= 1; end++) {
        nml_text_release(&window->network[end]);
    }
    free(window);
    free(starts);
    return rc == -ENOMEM ? rc : 0;
}
