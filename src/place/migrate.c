#include "place/migrate.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "discover/processes/shared_memory.h"
#include "discover/sysfs/node_memory.h"
#include "import/scan.h"
#include "model/host/topology.h"
#include "os/binding.h"
#include "os/memory.h"
#include "os/pages.h"

#define HOME_SHARE 0.75

/* What would arrive from each node, and could not be dropped there like cache. */
struct cargo {
    int64_t bytes[NML_MAX_NODES];
    /* The part that is in reserved huge pages. */
    int64_t huge_bytes[NML_MAX_NODES];
    bool has_shared;
};

/* Of a line of numa_maps. */
static int64_t number_after(const char *line, const char *key)
{
    const char *at = strstr(line, key);
    int64_t number = 0;

    nml_scan(at ? at + strlen(key) : NULL, "%d", &number);
    return number;
}

/* The kernel moves mapped files too. Those count as far as they are dirty, in memory or locked. */
static double lasting_share(const char *line, int64_t page_bytes, int64_t *locked_bytes)
{
    const char *file = strstr(line, " file=");
    const int64_t mapped = number_after(line, " mapped=");
    int64_t lasting = NML_MAX(number_after(line, " dirty="), number_after(line, " anon="));
    const int64_t locked = NML_MIN(NML_MAX(mapped - lasting, 0), *locked_bytes / page_bytes);

    /* The kernel leaves out "mapped" where it equals one of the other two. */
    if (!file || mapped == 0 || strstr(line, " huge") ||
        nml_is_memory_file(file + strlen(" file="))) {
        return 1;
    }
    *locked_bytes -= locked * page_bytes;
    return (double)(lasting + locked) / (double)mapped;
}

static int weigh(const struct nml_root *root, int pid, const struct nml_idset *from,
                 struct cargo *cargo)
{
    struct nml_text text = {0};
    int64_t locked_bytes;
    char *cursor;
    int rc;

    nml_root_read(root, nml_process_file(pid, "status").text, &text);
    locked_bytes = NML_MAX(nml_field_number(nml_text_string(&text), "VmLck"), 0);
    rc = nml_root_read(root, nml_process_file(pid, "numa_maps").text, &text);
    cursor = text.data;

    for (const char *line; (line = nml_take_line(&cursor));) {
        const bool huge = strstr(line, " huge") != NULL;
        /* Linux 3.10 does not print it. */
        const int64_t stated = number_after(line, " kernelpagesize_kB=") * NML_KIB;
        const int64_t usual = huge && !stated ? nml_meminfo_bytes(root, "Hugepagesize") : 0;
        const int64_t page_bytes = NML_MAX(NML_MAX(stated, usual), (int64_t)nml_page_bytes());
        const double share = lasting_share(line, page_bytes, &locked_bytes);
        int64_t node;
        int64_t pages;

        for (const char *at = line; (at = strstr(at, " N")); at++) {
            if (nml_scan(at, " N%d=%d", &node, &pages) && node < NML_MAX_NODES &&
                nml_idset_has(from, (int)node)) {
                cargo->bytes[node] += (int64_t)(share * (double)(pages * page_bytes));
                cargo->huge_bytes[node] += huge ? pages * page_bytes : 0;
                cargo->has_shared |= share == 1 && number_after(line, " mapmax=") > 1;
            }
        }
    }
    nml_text_release(&text);
    return rc;
}

/* What the node would have left, as far as the scarcer of its pool and its other memory goes. */
static int64_t room_after(const struct nml_node *node, const struct cargo *arrived,
                          const struct cargo *cargo, int source)
{
    const int64_t huge_bytes = arrived->huge_bytes[node->id] + cargo->huge_bytes[source];
    const int64_t other_bytes = arrived->bytes[node->id] + cargo->bytes[source] - huge_bytes;

    return huge_bytes > nml_node_free_pool_bytes(node)
               ? INT64_MIN
               : NML_MAX(nml_node_room_bytes(node), 0) - other_bytes;
}

static int refuse_for_room(const struct cargo *cargo, int source, const struct nml_node *node,
                           int64_t left_bytes, struct nml_error *error)
{
    const int64_t other_bytes = cargo->bytes[source] - cargo->huge_bytes[source];

    if (left_bytes == INT64_MIN) {
        return NML_FAIL(error, -ENOSPC,
                        "%s of huge pages would arrive from node %d, but the pool of node %d has "
                        "%s free, so the kernel would shrink the one pool and grow the other",
                        nml_size_phrase(cargo->huge_bytes[source]).text, source, node->id,
                        nml_size_phrase(nml_node_free_pool_bytes(node)).text);
    }
    return NML_FAIL(error, -ENOSPC,
                    "node %d has room for %s, counting the cache that it can drop, but %s would "
                    "arrive from node %d, and a full node can get a process killed",
                    node->id, nml_size_phrase(left_bytes + other_bytes).text,
                    nml_size_phrase(other_bytes).text, source);
}

/*
 * Sends each node's pages to the one with the most room left. The kernel's own pairing of two sets
 * of nodes ignores room.
 */
static int route(const struct nml_root *root, struct nml_machine *machine,
                 const struct cargo *cargo, const struct nml_idset *nodes,
                 int destinations[NML_MAX_NODES], struct nml_error *error)
{
    struct cargo arrived = {0};

    for (int source = 0, fresh = false; source < NML_MAX_NODES; source++) {
        const struct nml_node *best = NULL;
        int64_t best_left = 0;

        if (cargo->bytes[source] == 0) {
            continue;
        }
        if (!fresh++) {
            nml_read_node_usage(root, machine);
            if (nml_read_huge_pools(root, machine) < 0) {
                return -ENOMEM;
            }
        }
        NML_FOR_EACH (node, machine->nodes) {
            const int64_t left = room_after(node, &arrived, cargo, source);

            if (nml_idset_has(nodes, node->id) && (!best || left > best_left)) {
                best = node;
                best_left = left;
            }
        }
        if (!best) {
            return NML_FAIL(error, -EACCES, "there is no node to move the pages to");
        }
        if (best_left < 0) {
            return refuse_for_room(cargo, source, best, best_left, error);
        }
        arrived.bytes[best->id] += cargo->bytes[source];
        arrived.huge_bytes[best->id] += cargo->huge_bytes[source];
        destinations[source] = best->id;
    }
    return 0;
}

/* Given the right, the kernel would move pages out of the process's cpuset; but not out of ours. */
static int check_nodes(const struct nml_root *root, const struct nml_machine *machine, int pid,
                       const struct nml_idset *nodes, struct nml_error *error)
{
    struct nml_idset allowed = nml_nodes_with_memory(machine);
    const struct nml_idset empty = nml_idset_minus(nodes, &allowed);

    if (!nml_idset_is_empty(&empty)) {
        return NML_FAIL(error, -EACCES, "there is no memory on %s",
                        nml_idset_named("node", &empty).text);
    }
    nml_read_status_set(root, pid, "Mems_allowed_list", &allowed);
    return nml_idset_includes(&allowed, nodes)
               ? 0
               : NML_FAIL(error, -EACCES, "the cpuset of %s allows memory only on %s",
                          pid ? nml_phrase_of("process %d", pid).text : "numalens itself",
                          nml_idset_named("node", &allowed).text);
}

/* A capability in a user namespace, as in a rootless container, does not count for this. */
static bool may_move_shared_pages(const struct nml_root *root)
{
    struct nml_text status = {0};
    struct nml_phrase users = {"4294967295"};
    uint64_t capabilities;

    nml_root_read(root, "proc/self/status", &status);
    capabilities = strtoull(nml_field_phrase(nml_text_string(&status), "CapEff").text, NULL, 16);
    nml_text_release(&status);
    nml_root_read_word(root, "proc/self/uid_map", &users);
    return (capabilities >> CAP_SYS_NICE & 1) && strstr(users.text, "4294967295");
}

int nml_check_migration(const struct nml_root *root, struct nml_machine *machine,
                        const struct nml_service *service, const struct nml_process *record,
                        const struct nml_idset *nodes, struct nml_obstacles *obstacles,
                        struct nml_error *error)
{
    const struct nml_idset all = nml_node_ids(machine);
    const struct nml_idset others = nml_idset_minus(&all, nodes);
    int destinations[NML_MAX_NODES];
    struct cargo cargo = {0};
    int rc = 0;

    weigh(root, service->members.items->pid, &others, &cargo);
    NML_FOR_EACH (member, service->members) {
        rc = rc < 0 ? rc : check_nodes(root, machine, member->pid, nodes, error);
    }
    /* The record has all the members, with shared memory once. */
    NML_FOR_EACH (pages, record->pages) {
        if (nml_idset_has(&others, pages->node)) {
            cargo.bytes[pages->node] = NML_MAX(cargo.bytes[pages->node], pages->bytes);
            cargo.huge_bytes[pages->node] = NML_MAX(pages->huge_bytes, 0);
            obstacles->huge_pages |= pages->huge_bytes > 0;
        }
    }
    obstacles->shared_pages =
        (cargo.has_shared || service->members.count > 1) && !may_move_shared_pages(root);
    rc = rc < 0 ? rc : check_nodes(root, machine, 0, nodes, error);
    return rc < 0 ? rc : route(root, machine, &cargo, nodes, destinations, error);
}

static int explain(int rc, int pid, const struct nml_idset *nodes, struct nml_error *error)
{
    if (rc == -EPERM || rc == -EACCES) {
        return NML_FAIL(error, -EPERM,
                        "the pages of process %d could not be moved: permission denied; another "
                        "user's process needs root, and containers refuse the call",
                        pid);
    }
    if (rc == -ENOMEM) {
        return NML_FAIL(
            error, -ENOSPC,
            "some pages of process %d could not be moved: %s ran out of free memory, or "
            "of huge pages",
            pid, nml_idset_named("node", nodes).text);
    }
    return rc < 0 ? NML_FAIL(error, rc == -EINVAL ? -EACCES : rc,
                             "the pages of process %d could not be moved to %s: %s", pid,
                             nml_idset_named("node", nodes).text, strerror(-rc))
                  : 0;
}

static int migrate_process(const struct nml_root *root, struct nml_machine *machine,
                           struct nml_held process, const struct nml_idset *from,
                           const struct nml_idset *nodes, struct nml_error *error)
{
    int destinations[NML_MAX_NODES];
    struct cargo cargo = {0};
    int rc = explain(weigh(root, process.id, from, &cargo), process.id, nodes, error);

    rc = rc < 0 ? rc : check_nodes(root, machine, process.id, nodes, error);
    rc = rc < 0 ? rc : route(root, machine, &cargo, nodes, destinations, error);
    NML_FOR_EACH_ID (source, from) {
        if (rc == 0 && cargo.bytes[source] > 0 && nml_process_lives(root, process)) {
            const struct nml_idset one = nml_idset_of(source);
            const struct nml_idset other = nml_idset_of(destinations[source]);

            rc = explain(nml_pages_migrate(process.id, &one, &other), process.id, &other, error);
        }
    }
    return rc < 0 && !nml_process_lives(root, process) ? 0 : rc;
}

struct transport {
    const struct nml_root *root;
    struct nml_machine *machine;
    int pid;
    const struct nml_idset *from;
    const struct nml_idset *nodes;
    struct nml_error *error;
};

static int migrate_batch(const struct transport *transport, uintptr_t *addresses, size_t count)
{
    int nodes[NML_SEGMENT_BATCH];
    int destinations[NML_MAX_NODES] = {0};
    struct cargo cargo = {0};
    size_t leaving = 0;
    int rc;

    if (nml_segment_reach(addresses, count) < 0 ||
        nml_nodes_of_pages(0, addresses, count, nodes) < 0) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (nodes[i] >= 0 && nml_idset_has(transport->from, nodes[i])) {
            cargo.bytes[nodes[i]] += (int64_t)nml_page_bytes();
            addresses[leaving] = addresses[i];
            nodes[leaving++] = nodes[i];
        }
    }
    rc = route(transport->root, transport->machine, &cargo, transport->nodes, destinations,
               transport->error);
    for (size_t i = 0; i < leaving; i++) {
        nodes[i] = destinations[nodes[i]];
    }
    return rc < 0 || leaving == 0 ? rc
                                  : explain(nml_segment_move(addresses, leaving, nodes),
                                            transport->pid, transport->nodes, transport->error);
}

/* migrate_pages moves only what a process has touched, and leaves the work of ended workers. */
static int migrate_segment(const struct nml_segment *segment, void *transport)
{
    const size_t page_bytes = nml_page_bytes();
    int rc = 0;

    for (size_t at = 0; rc == 0 && at < segment->bytes;) {
        uintptr_t addresses[NML_SEGMENT_BATCH];
        size_t count = 0;

        for (; count < NML_SEGMENT_BATCH && at < segment->bytes; at += page_bytes) {
            addresses[count++] = (uintptr_t)segment->data + at;
        }
        rc = migrate_batch(transport, addresses, count);
    }
    return rc;
}

int nml_migrate(const struct nml_root *root, struct nml_machine *machine,
                const struct nml_service *service, const struct nml_idset *from,
                const struct nml_idset *nodes, struct nml_error *error)
{
    const struct nml_idset all = nml_node_ids(machine);
    struct nml_idset sources = nml_idset_and(&all, from ? from : &all);
    int rc = 0;

    sources = nml_idset_minus(&sources, nodes);
    NML_FOR_EACH (member, service->members) {
        rc = rc < 0 || nml_idset_is_empty(&sources)
                 ? rc
                 : migrate_process(root, machine, nml_hold(member), &sources, nodes, error);
    }
    return rc < 0 || service->members.count < 2 || nml_idset_is_empty(&sources) ||
                   !may_move_shared_pages(root)
               ? rc
               : nml_visit_segments(root, service, migrate_segment,
                                    &(struct transport){root, machine, service->members.items->pid,
                                                        &sources, nodes, error});
}

int nml_home_node(const struct nml_process *record)
{
    const struct nml_node_pages *most = nml_fullest_node(record, NULL);

    return most && (double)most->bytes >= HOME_SHARE * (double)nml_process_bytes(record, NULL)
               ? most->node
               : NML_UNKNOWN;
}
