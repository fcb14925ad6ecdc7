#include "discover/room.h"

#include <linux/mempolicy.h>
#include <string.h>
#include <sys/resource.h>

#include "base/units.h"
#include "discover/sysfs/node_memory.h"
#include "os/binding.h"
#include "os/cgroup.h"

/* Thread stacks, page tables and the results need a little on top of the buffer. */
#define OVERHEAD_BYTES (8 * NML_MIB)

static int64_t node_room_bytes(const struct nml_root *root, int id)
{
    struct nml_node node;
    struct nml_machine machine = {.nodes = {&node, 1, false}};

    nml_record_init(&nml_node_schema, &node);
    node.id = id;
    node.memory_bytes = nml_node_meminfo_bytes(root, id, "MemTotal");
    if (node.memory_bytes < 0) {
        node.memory_bytes = nml_meminfo_bytes(root, "MemTotal");
    }
    nml_read_node_usage(root, &machine);
    /* Some sandboxes show free memory alone. */
    node.usage.cache_bytes = NML_MAX(node.usage.cache_bytes, 0);
    return node.usage.free_bytes < 0 ? 0 : nml_node_room_bytes(&node);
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
        room += node_room_bytes(root, node);
    }
    nml_text_release(&status);
    return room;
}

static int64_t rlimit_room_bytes(const struct nml_root *root, unsigned resource,
                                 const char *usage_key)
{
    struct nml_text status = {0};
    struct rlimit limit;
    int64_t used;

    if (!root->live || getrlimit(resource, &limit) < 0 || limit.rlim_cur >= (rlim_t)INT64_MAX) {
        return INT64_MAX;
    }
    nml_root_read(root, "proc/self/status", &status);
    used = nml_field_number(nml_text_string(&status), usage_key);
    nml_text_release(&status);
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
