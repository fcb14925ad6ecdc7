#include "discover/sysfs/sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "discover/sosreport.h"
#include "os/memory.h"

#define LARGEST_DISTANCE 255

static struct nml_phrase node_file(int node, const char *name)
{
    return nml_phrase_of("%s/node%d/%s", NML_NODE_DIRECTORY, node, name);
}

static void read_cpus(const struct nml_root *root, const struct nml_machine *machine,
                      struct nml_node *node)
{
    struct nml_idset cpus = {0};
    const bool listed = nml_root_read_mask(root, node_file(node->id, "cpumap").text, &cpus) == 0 ||
                        nml_root_read_list(root, node_file(node->id, "cpulist").text, &cpus) == 0;

    /* Some dumps keep only the links to the CPUs, so finding no links proves nothing. */
    if (!listed) {
        nml_root_list_ids(root, node_file(node->id, "").text, "cpu", NML_MAX_CPUS, &cpus);
    }
    if (listed || !nml_idset_is_empty(&cpus)) {
        node->cpus = nml_idset_and(&cpus, &machine->cpus);
    }
}

/* The file has one figure per online node, in order and without their ids. */
static int read_distances(const struct nml_root *root, const struct nml_idset *ids,
                          struct nml_node *node, struct nml_idset *mismatched)
{
    struct nml_text content = {0};
    const char *cursor;
    bool fits = true;
    int rc = 0;

    if (nml_root_read(root, node_file(node->id, "distance").text, &content) < 0) {
        return 0;
    }
    cursor = nml_text_string(&content);
    NML_FOR_EACH_ID (to, ids) {
        int64_t value = 0;

        cursor += strspn(cursor, " ");
        fits = fits && nml_string_take_number(&cursor, &value) == 0 && value <= LARGEST_DISTANCE;
        rc = rc < 0 ? rc : nml_node_add_distance(node, to, value);
    }
    if (!fits || cursor[strspn(cursor, " \r\n")] != '\0') {
        free(node->distances.items);
        node->distances = (struct nml_distances){.unknown = true};
        nml_idset_add(mismatched, node->id);
    }
    nml_text_release(&content);
    return rc;
}

static int read_listed_nodes(const struct nml_root *root, const struct nml_idset *ids,
                             struct nml_snapshot *snapshot)
{
    struct nml_idset with_memory = *ids;
    struct nml_idset mismatched = {0};

    nml_root_read_list(root, NML_NODE_DIRECTORY "/has_memory", &with_memory);
    NML_FOR_EACH_ID (id, ids) {
        struct nml_node *node = nml_machine_add_node(&snapshot->machine, id);
        const int64_t memory_bytes = nml_node_meminfo_bytes(root, id, "MemTotal");

        if (!node || read_distances(root, ids, node, &mismatched) < 0) {
            return -ENOMEM;
        }
        read_cpus(root, &snapshot->machine, node);
        if (memory_bytes >= 0 && memory_bytes <= NML_LARGEST_NODE_BYTES) {
            node->memory_bytes = memory_bytes;
        } else if (!nml_idset_has(&with_memory, id)) {
            node->memory_bytes = 0;
        }
    }
    if (nml_idset_is_empty(&mismatched)) {
        return 0;
    }
    return nml_snapshot_warn(snapshot,
                             "the topology is inconsistent: the distances of %s do not match the "
                             "list of nodes, so they are ignored",
                             nml_idset_named("node", &mismatched).text);
}

/* A kernel built without NUMA treats the whole machine as node 0. */
static int assume_one_node(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_node *node = nml_machine_add_node(&snapshot->machine, 0);

    if (!node) {
        return -ENOMEM;
    }
    node->cpus = snapshot->machine.cpus;
    node->memory_bytes = nml_meminfo_bytes(root, "MemTotal");
    snapshot->settings.kernel_numa = NML_NO;
    return 0;
}

int nml_sysfs_read_nodes(const struct nml_root *root, struct nml_snapshot *snapshot,
                         struct nml_error *error)
{
    struct nml_idset ids = {0};
    struct nml_idset online = {0};
    struct nml_idset missing;
    const int rc = nml_root_list_ids(root, NML_NODE_DIRECTORY, "node", NML_MAX_NODES, &ids);

    if (rc == -ERANGE) {
        return NML_FAIL(error, -EINVAL,
                        "%s lists a node number above %d, the highest that Linux supports",
                        NML_NODE_DIRECTORY, NML_MAX_NODES - 1);
    }
    if (rc == -ENOMEM) {
        return rc;
    }
    if (nml_idset_is_empty(&ids)) {
        if (root->live) {
            return assume_one_node(root, snapshot);
        }
        /* A dump may just lack the directory. A sosreport gets its nodes from lscpu instead. */
        return nml_root_has(root, NML_SOS_DIRECTORY)
                   ? 0
                   : nml_snapshot_warn(snapshot,
                                       "the dump has no %s, so its NUMA nodes are unknown",
                                       NML_NODE_DIRECTORY);
    }
    snapshot->settings.kernel_numa = NML_YES;
    nml_root_read_list(root, NML_NODE_DIRECTORY "/online", &online);
    missing = nml_idset_minus(&online, &ids);
    if (!nml_idset_is_empty(&missing) &&
        nml_snapshot_warn(
            snapshot,
            NML_PLURAL(
                "%s is listed as online but has no directory in sysfs, so it is left out",
                "%s are listed as online but have no directories in sysfs, so they are left out",
                nml_idset_count(&missing)),
            nml_idset_named("node", &missing).text) < 0) {
        return -ENOMEM;
    }
    return read_listed_nodes(root, &ids, snapshot);
}
