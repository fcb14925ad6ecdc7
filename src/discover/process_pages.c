/* Where a process's memory is, from numa_maps. Cached files are shared, so they do not count. */
#include "discover/processes.h"

#include <string.h>

#include "base/units.h"
#include "import/scan.h"
#include "os/memory.h"
#include "os/pages.h"
#include "os/tasks.h"

static const struct {
    const char *word;
    enum nml_policy policy;
} policies[] = {
    {"prefer", NML_POLICY_PREFERRED},
    {"bind", NML_POLICY_BIND},
    {"interleave", NML_POLICY_INTERLEAVE},
    {"weighted", NML_POLICY_INTERLEAVE},
};

struct tally {
    int64_t by_node[NML_MAX_NODES];
    int64_t by_policy[NML_POLICY_LOCAL + 1];
};

static bool is_process_memory(const char *line)
{
    static const char *const marks[] = {" anon=",      " huge",         " file=/dev/shm/",
                                        " file=/SYSV", " file=/memfd:", " file=/dev/zero"};

    for (size_t i = 0; i < NML_COUNT(marks); i++) {
        if (strstr(line, marks[i])) {
            return true;
        }
    }
    return false;
}

/* "7f12000 bind:1 anon=3 dirty=3 N0=1 N1=2 kernelpagesize_kB=4" */
static void count_mapping(const char *line, int64_t huge_page_bytes, struct tally *tally)
{
    const char *policy_name = strchr(line, ' ');
    enum nml_policy policy = NML_POLICY_LOCAL;
    int64_t page_bytes = strstr(line, " huge") ? huge_page_bytes : (int64_t)nml_page_bytes();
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
            tally->by_node[node] += number * page_bytes;
            tally->by_policy[policy] += number * page_bytes;
        }
    }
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
        if (tally->by_node[node] > 0) {
            struct nml_node_pages *pages = nml_record_add(&nml_node_pages_schema, &process->pages);

            if (!pages) {
                return -ENOMEM;
            }
            pages->node = node;
            pages->bytes = tally->by_node[node];
        }
    }
    return 0;
}

int nml_read_pages(const struct nml_root *root, struct nml_process *process)
{
    const int64_t huge_page_bytes = NML_MAX(nml_meminfo_bytes(root, "Hugepagesize"), 0);
    struct nml_text text = {0};
    struct tally tally = {0};
    char *cursor;
    int rc;

    nml_records_clear(&nml_node_pages_schema, &process->pages);
    process->pages.unknown = true;
    nml_root_read(root, nml_process_file(process->pid, "status").text, &text);
    process->pinned_bytes = nml_field_number(nml_text_string(&text), "VmPin");
    rc = nml_root_read(root, nml_process_file(process->pid, "numa_maps").text, &text);
    cursor = text.data;
    for (const char *line; (line = nml_take_line(&cursor));) {
        if (is_process_memory(line)) {
            count_mapping(line, huge_page_bytes, &tally);
        }
    }
    rc = rc == 0 && text.length > 0 ? store(&tally, process) : rc;
    nml_text_release(&text);
    return rc == -ENOMEM ? rc : 0;
}
