/*
 * Where the memory of a process or a service is. Cached files do not count, unless the processes of
 * a service have mapped them to write to.
 */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "discover/processes/processes.h"
#include "discover/processes/shared_memory.h"
#include "import/scan.h"
#include "os/memory.h"
#include "os/pages.h"

/* Of more members than this, a sample is read. */
#define MOST_WALKS 32
/* Shared memory that the page tables of a service's members may lead through, in all. */
#define MOST_REWALKED_BYTES (4 * NML_GIB)
/* What the kernel's reply costs for a process of any size, as bytes of a walk. */
#define WALK_OVERHEAD_BYTES (32 * NML_MIB)

static const struct {
    const char *word;
    enum nml_policy policy;
} policies[] = {
    {"prefer", NML_POLICY_PREFERRED},
    {"bind", NML_POLICY_BIND},
    {"interleave", NML_POLICY_INTERLEAVE},
    {"weighted", NML_POLICY_INTERLEAVE},
};

struct by_node {
    double bytes[NML_MAX_NODES];
    double huge_bytes[NML_MAX_NODES];
};

struct tally {
    struct by_node own;
    struct by_node shared;
    double by_policy[NML_POLICY_LOCAL + 1];
};

/* From /proc/PID/status, which walks no page table. */
struct size {
    int pid;
    int64_t resident_bytes;
    int64_t own_bytes;
    /* The own_bytes of all the members that it stands for; 0 if it is not in the sample. */
    double represents_bytes;
};

/* "7f12000 bind:1 anon=3 dirty=3 N0=1 N1=2 kernelpagesize_kB=4" */
static void count_mapping(const char *line, int64_t huge_page_bytes, double weight,
                          struct by_node *by_node, double *by_policy)
{
    const char *policy_name = strchr(line, ' ');
    enum nml_policy policy = NML_POLICY_LOCAL;
    const bool is_huge = strstr(line, " huge") != NULL;
    int64_t page_bytes = is_huge ? huge_page_bytes : (int64_t)nml_page_bytes();
    int64_t number;

    for (size_t i = 0; i < NML_COUNT(policies); i++) {
        policy =
            nml_scan(nml_scan(policy_name, " "), policies[i].word) ? policies[i].policy : policy;
    }
    /* Linux 3.10 does not print the page size. */
    if (nml_scan(strstr(line, " kernelpagesize_kB="), " kernelpagesize_kB=%d", &number)) {
        page_bytes = number * NML_KIB;
    }
    for (const char *at = line; (at = strstr(at, " N")); at++) {
        int64_t node;

        if (nml_scan(at, " N%d=%d", &node, &number) && node < NML_MAX_NODES) {
            const double bytes = weight * (double)number * (double)page_bytes;

            by_node->bytes[node] += bytes;
            by_node->huge_bytes[node] += is_huge ? bytes : 0;
            by_policy[policy] += bytes;
        }
    }
}

/* After a fork, each process has its share of the pages that neither has written since. */
static double share_after_fork(const char *line, const char **smaps)
{
    const size_t address_length = strcspn(line, " ");
    const char *entry = *smaps;
    int64_t sharers;

    if (!nml_scan(strstr(line, " mapmax="), " mapmax=%d", &sharers) || sharers < 2) {
        return 1;
    }
    while (entry && (strncmp(entry, line, address_length) != 0 || entry[address_length] != '-')) {
        entry = strchr(entry, '\n');
        entry += entry != NULL;
    }
    *smaps = entry ? entry : *smaps;
    /* Reserved huge pages are in neither figure. */
    return entry && nml_field_number(entry, "Rss") > 0
               ? (double)nml_field_number(entry, "Pss") / (double)nml_field_number(entry, "Rss")
               : 1 / (double)sharers;
}

/* Adds a process's own pages, times weight, and raises the shared ones to those that it maps. */
static int walk(const struct nml_root *root, int pid, double weight, bool has_kin,
                struct tally *tally)
{
    const int64_t huge_page_bytes = NML_MAX(nml_meminfo_bytes(root, "Hugepagesize"), 0);
    struct by_node shared = {0};
    struct nml_text text = {0};
    struct nml_text smaps = {0};
    int rc = nml_root_read(root, nml_process_file(pid, "numa_maps").text, &text);
    char *cursor = text.data;
    const char *smaps_cursor = NULL;

    rc = rc == 0 && text.length == 0 ? -ESRCH : rc;
    for (const char *line; (line = nml_take_line(&cursor));) {
        const char *file = strstr(line, " file=");

        if (strstr(line, " anon=")) {
            if (has_kin && !smaps_cursor && strstr(line, " mapmax=")) {
                nml_root_read(root, nml_process_file(pid, "smaps").text, &smaps);
                smaps_cursor = nml_text_string(&smaps);
            }
            count_mapping(line, huge_page_bytes,
                          weight * (has_kin ? share_after_fork(line, &smaps_cursor) : 1),
                          &tally->own, tally->by_policy);
        } else if (strstr(line, " huge") || (file && nml_is_memory_file(file + strlen(" file=")))) {
            count_mapping(line, huge_page_bytes, 1, &shared, tally->by_policy);
        }
    }
    for (int node = 0; node < NML_MAX_NODES; node++) {
        tally->shared.bytes[node] = NML_MAX(tally->shared.bytes[node], shared.bytes[node]);
        tally->shared.huge_bytes[node] =
            NML_MAX(tally->shared.huge_bytes[node], shared.huge_bytes[node]);
    }
    nml_text_release(&smaps);
    nml_text_release(&text);
    return rc;
}

static int store(const struct tally *tally, struct nml_process *process)
{
    process->pages.unknown = false;
    process->memory_policy = NML_POLICY_LOCAL;
    for (unsigned policy = NML_POLICY_PREFERRED; policy < NML_POLICY_LOCAL; policy++) {
        if (tally->by_policy[policy] > tally->by_policy[process->memory_policy]) {
            process->memory_policy = policy;
        }
    }
    for (int node = 0; node < NML_MAX_NODES; node++) {
        const int64_t bytes = (int64_t)(tally->own.bytes[node] + tally->shared.bytes[node]);
        const int64_t shared_bytes = (int64_t)tally->shared.bytes[node];
        const int64_t huge_bytes =
            (int64_t)(tally->own.huge_bytes[node] + tally->shared.huge_bytes[node]);

        if (bytes > 0) {
            struct nml_node_pages *pages = nml_record_add(&nml_node_pages_schema, &process->pages);

            if (!pages) {
                return -ENOMEM;
            }
            pages->node = node;
            pages->bytes = bytes;
            pages->shared_bytes = shared_bytes > 0 ? shared_bytes : NML_UNKNOWN;
            pages->huge_bytes = huge_bytes > 0 ? huge_bytes : NML_UNKNOWN;
        }
    }
    return 0;
}

static void forget_pages(struct nml_process *record)
{
    nml_records_clear(&nml_node_pages_schema, &record->pages);
    record->pages.unknown = true;
    record->pinned_bytes = NML_UNKNOWN;
    record->too_large = NML_MAYBE;
    record->pages_estimated = NML_MAYBE;
}

/* It also adds the process's pinned bytes to the record. */
static struct size read_size(const struct nml_root *root, int pid, struct nml_process *record)
{
    struct nml_text text = {0};
    struct size size = {.pid = pid};
    int64_t pinned_bytes;

    nml_root_read(root, nml_process_file(pid, "status").text, &text);
    pinned_bytes = nml_field_number(nml_text_string(&text), "VmPin");
    if (pinned_bytes >= 0) {
        record->pinned_bytes = NML_MAX(record->pinned_bytes, 0) + pinned_bytes;
    }
    size.resident_bytes = NML_MAX(nml_field_number(nml_text_string(&text), "VmRSS"), 0);
    size.own_bytes = nml_field_number(nml_text_string(&text), "RssAnon");
    /* Before Linux 4.5, the size of its data is the nearest figure. */
    if (size.own_bytes < 0) {
        size.own_bytes =
            NML_MIN(nml_field_number(nml_text_string(&text), "VmData"), size.resident_bytes);
    }
    size.own_bytes = NML_MAX(size.own_bytes, 1);
    nml_text_release(&text);
    return size;
}

int nml_read_pages(const struct nml_root *root, struct nml_process *process)
{
    struct tally tally = {0};
    int rc;

    forget_pages(process);
    read_size(root, process->pid, process);
    rc = walk(root, process->pid, 1, false, &tally);
    rc = rc < 0 ? rc : store(&tally, process);
    return rc == -ENOMEM ? rc : 0;
}

/*
 * Picks members at even steps through the sum of their own memory, so a large one is always read.
 * One that maps much shared memory would be slow to read, and passes its turn to the last one
 * picked. Returns the cost of reading the sample.
 */
static int64_t pick_sample(struct size *sizes, size_t count)
{
    struct size *last = NULL;
    int64_t rewalked_bytes = 0;
    int64_t cost_bytes = 0;
    double step_bytes = 0;
    double pending_bytes = 0;

    for (size_t i = 0; count > MOST_WALKS && i < count; i++) {
        step_bytes += (double)sizes[i].own_bytes / MOST_WALKS;
    }
    for (struct size *size = sizes; size < sizes + count; size++) {
        const int64_t shared_bytes = NML_MAX(size->resident_bytes - size->own_bytes, 0);
        const bool is_large = (double)size->own_bytes >= step_bytes;
        const bool is_cheap =
            shared_bytes <= size->own_bytes || rewalked_bytes + shared_bytes <= MOST_REWALKED_BYTES;

        if (!last || (is_cheap && is_large)) {
            size->represents_bytes = (double)size->own_bytes;
        } else if ((pending_bytes += (double)size->own_bytes) >= step_bytes && is_cheap) {
            size->represents_bytes = pending_bytes;
            pending_bytes = 0;
        } else {
            continue;
        }
        last = !last || size->own_bytes <= last->own_bytes || !is_large ? size : last;
        rewalked_bytes += shared_bytes;
        cost_bytes += 2 * (size->resident_bytes + WALK_OVERHEAD_BYTES);
    }
    last->represents_bytes += pending_bytes;
    return cost_bytes;
}

/* Members that ended, or belong to another user, are taken to be like the rest, up to a point. */
static int walk_sample(const struct nml_root *root, const struct size *sizes, size_t count,
                       struct tally *tally, struct nml_process *record)
{
    double read_bytes = 0;
    double missed_bytes = 0;

    for (const struct size *size = sizes; size < sizes + count; size++) {
        const int rc = size->represents_bytes > 0
                           ? walk(root, size->pid, size->represents_bytes / (double)size->own_bytes,
                                  true, tally)
                           : -ESRCH;

        if (rc == -ENOMEM) {
            return rc;
        }
        *(rc == 0 ? &read_bytes : &missed_bytes) += size->represents_bytes;
        record->pages_estimated = rc == 0 ? record->pages_estimated : NML_YES;
    }
    if (read_bytes <= missed_bytes) {
        return -EACCES;
    }
    for (int node = 0; node < NML_MAX_NODES; node++) {
        tally->own.bytes[node] *= 1 + missed_bytes / read_bytes;
    }
    return 0;
}

/*
 * What one process maps is the least that there is. That matters where the kernel hides the pages
 * that NUMA balancing has marked, or a container may not look pages up.
 */
static void join_shared(const struct nml_shared_memory *found, struct by_node *walked)
{
    double all_bytes = 1;
    double huge_bytes = 0;

    for (int node = 0; node < NML_MAX_NODES; node++) {
        all_bytes += walked->bytes[node];
        huge_bytes += walked->huge_bytes[node];
    }
    for (int node = 0; node < NML_MAX_NODES; node++) {
        const double more_bytes = NML_MAX((double)found->bytes[node] - walked->bytes[node], 0);

        walked->bytes[node] += more_bytes;
        walked->huge_bytes[node] += more_bytes * huge_bytes / all_bytes;
    }
}

static int read_members(const struct nml_root *root, const struct nml_service *service,
                        const struct size *sizes, struct nml_process *record)
{
    struct tally tally = {0};
    struct nml_shared_memory shared = {0};
    int rc = walk_sample(root, sizes, service->members.count, &tally, record);

    rc = rc < 0 ? rc : nml_locate_shared_memory(root, service, &shared);
    if (rc < 0) {
        record->pages_estimated = NML_MAYBE;
        return rc;
    }
    join_shared(&shared, &tally.shared);
    record->pages_estimated = shared.estimated ? NML_YES : record->pages_estimated;
    return store(&tally, record);
}

int nml_read_service_pages(const struct nml_root *root, const struct nml_service *service,
                           int64_t *budget_bytes, struct nml_process *record)
{
    const size_t count = service->members.count;
    struct size *sizes = calloc(count, sizeof(*sizes));
    int64_t cost_bytes;
    int rc = 0;

    if (!sizes) {
        return -ENOMEM;
    }
    forget_pages(record);
    for (size_t i = 0; i < count; i++) {
        sizes[i] = read_size(root, service->members.items[i].pid, record);
    }
    cost_bytes = count == 1 ? sizes->resident_bytes
                            : pick_sample(sizes, count) + (int64_t)count * WALK_OVERHEAD_BYTES / 2;
    if (cost_bytes > *budget_bytes) {
        record->too_large = NML_YES;
    } else {
        *budget_bytes -= cost_bytes;
        rc = count == 1 ? nml_read_pages(root, record) : read_members(root, service, sizes, record);
    }
    free(sizes);
    return rc == -ENOMEM ? rc : 0;
}
