#include "os/memory.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/string.h"
#include "base/units.h"
#include "os/binding.h"
#include "os/cgroup.h"

/* Thread stacks, page tables and the results need a little on top of the buffer. */
#define OVERHEAD_BYTES (8 * NML_MIB)

static int64_t read_field(const struct nml_root *root, const char *path, const char *key)
{
    struct nml_text content = {0};
    int64_t bytes;

    nml_root_read(root, path, &content);
    /* Old kernels begin a node's meminfo with an empty line, which this skips like any other. */
    bytes = nml_field_number(nml_text_string(&content), key);
    nml_text_release(&content);
    return bytes;
}

int64_t nml_node_meminfo_bytes(const struct nml_root *root, int node, const char *key)
{
    return read_field(root, nml_phrase_of("sys/devices/system/node/node%d/meminfo", node).text,
                      nml_phrase_of("Node %d %s", node, key).text);
}

int64_t nml_meminfo_bytes(const struct nml_root *root, const char *key)
{
    return read_field(root, "proc/meminfo", key);
}

/* Without NUMA support the one node has no file of its own. An absent figure counts as 0. */
static int64_t node_figure(const struct nml_root *root, int node, const char *key)
{
    const int64_t bytes = nml_root_has(root, "sys/devices/system/node")
                              ? nml_node_meminfo_bytes(root, node, key)
                              : nml_meminfo_bytes(root, key);

    return NML_MAX(bytes, 0);
}

static int64_t node_room_bytes(const struct nml_root *root, int node)
{
    const int64_t reclaimable =
        node_figure(root, node, "Active(file)") + node_figure(root, node, "Inactive(file)") -
        node_figure(root, node, "Dirty") - node_figure(root, node, "Mapped");
    const int64_t min_free_kib = nml_root_number(root, "proc/sys/vm/min_free_kbytes");
    const int64_t host_bytes = nml_meminfo_bytes(root, "MemTotal");
    int64_t room = node_figure(root, node, "MemFree") + NML_MAX(reclaimable, 0);

    /* The kernel reserves about 1.5 times min_free_kbytes, shared among the nodes by size. */
    if (min_free_kib > 0 && host_bytes > 0) {
        const double share = (double)node_figure(root, node, "MemTotal") / (double)host_bytes;

        room -= (int64_t)(1.5 * share * (double)(min_free_kib * NML_KIB));
    }
    return room;
}

static int64_t policy_room_bytes(const struct nml_root *root)
{
    struct nml_text status = {0};
    struct nml_idset nodes = {0};
    const char *key = "Mems_allowed_list:\t";
    char *cursor;
    int64_t room = 0;
    int mode = MPOL_DEFAULT;

    if (nml_mempolicy_get(&mode, &nodes) < 0 || (mode & ~MPOL_MODE_FLAGS) != MPOL_BIND) {
        nml_root_read(root, "proc/self/status", &status);
        cursor = status.data ? strstr(status.data, key) : NULL;
        if (!cursor || nml_idset_parse_list(nml_take_line(&cursor) + strlen(key), &nodes) < 0) {
            nodes = nml_idset_of(0);
        }
    }
    NML_FOR_EACH_ID (node, &nodes) {
        const int64_t bytes = node_room_bytes(root, node);

        room += NML_MAX(bytes, 0);
    }
    nml_text_release(&status);
    return room;
}

static int64_t rlimit_room_bytes(const struct nml_root *root, unsigned resource,
                                 const char *usage_key)
{
    struct rlimit limit;
    int64_t used;

    if (!root->live || getrlimit(resource, &limit) < 0 || limit.rlim_cur >= (rlim_t)INT64_MAX) {
        return INT64_MAX;
    }
    used = read_field(root, "proc/self/status", usage_key);
    return (int64_t)limit.rlim_cur - NML_MAX(used, 0);
}

struct nml_room nml_memory_room(const struct nml_root *root, int node)
{
    const int64_t available = nml_meminfo_bytes(root, "MemAvailable");
    const struct nml_room bounds[] = {
        {node < 0 ? policy_room_bytes(root) : node_room_bytes(root, node),
         "the node's free memory"},
        {available >= 0 ? available : INT64_MAX, "the host's available memory"},
        {nml_cgroup_room_bytes(root), "the cgroup's memory limit"},
        {rlimit_room_bytes(root, RLIMIT_AS, "VmSize"), "ulimit -v"},
        {rlimit_room_bytes(root, RLIMIT_DATA, "VmData"), "ulimit -d"},
    };
    struct nml_room room = bounds[0];

    for (size_t i = 1; i < NML_COUNT(bounds); i++) {
        if (bounds[i].bytes < room.bytes) {
            room = bounds[i];
        }
    }
    /* A quarter stays for neighbours that grow while we measure. */
    room.bytes = NML_MAX(room.bytes / 4 * 3 - OVERHEAD_BYTES, 0);
    return room;
}

void nml_volunteer_for_oom_kill(void)
{
    static const char highest[] = "1000";
    const int descriptor = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    /* nml_memory_room is the main protection, so a refusal here is not an error. */
    if (descriptor >= 0) {
        const ssize_t written = write(descriptor, highest, strlen(highest));

        (void)written;
        close(descriptor);
    }
}
