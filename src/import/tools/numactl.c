/* numactl -H, whole or in fragments. */
#include "import/tools/node_table.h"

#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"

#define LOCAL_DISTANCE 10
#define LARGEST_DISTANCE 255

static const char available[] = "available : %d nodes (";

static const char *node_field(const char *line, const char *key, int64_t *id)
{
    return nml_scan(nml_scan(nml_scan(line, "node %d ", id), key), " : ");
}

static bool is_distance_header(const struct nml_paste *paste)
{
    int64_t id;

    return nml_is_number_row(nml_scan(paste->line, "node")) &&
           (nml_scan(paste->previous, "node distances") ||
            nml_scan(nml_paste_peek(paste, 1), "%d : %d", &id, &id));
}

static bool claims(const struct nml_paste *paste)
{
    int64_t id;

    return nml_scan(paste->line, available, &id) || node_field(paste->line, "cpus", &id) ||
           node_field(paste->line, "size", &id) || nml_scan(paste->line, "node distances :") ||
           is_distance_header(paste);
}

static int read_available(struct nml_paste *paste, const char *list, int64_t count)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_text ids = {0};
    struct nml_idset nodes = {0};
    int rc;

    nml_text_add(&ids, list, strcspn(list, ")"));
    rc = nml_idset_parse_list(nml_text_string(&ids), &nodes);
    nml_text_release(&ids);
    if (count > NML_MAX_NODES || nml_idset_next(&nodes, NML_MAX_NODES - 1) >= 0) {
        return nml_paste_check_node(paste, NML_MAX_NODES);
    }
    if (rc < 0 || nml_idset_count(&nodes) != count) {
        return nml_paste_incomplete(paste, "the list of nodes does not match the node count");
    }
    machine->counts.nodes = (int)count;
    NML_FOR_EACH_ID (id, &nodes) {
        rc = nml_machine_node(machine, id) ? rc : -ENOMEM;
    }
    return rc;
}

static int add_cpus(struct nml_paste *paste, const char *list, struct nml_idset *cpus)
{
    int64_t cpu;

    while (nml_ends_word(list = nml_scan(list, " %d", &cpu))) {
        if (nml_paste_check_cpu(paste, cpu) < 0) {
            return -EINVAL;
        }
        if (nml_idset_next(cpus, (int)cpu - 1) >= 0) {
            return nml_paste_incomplete(paste, "the CPU numbers are not in ascending order");
        }
        nml_idset_add(cpus, (int)cpu);
    }
    return 0;
}

static int read_cpus(struct nml_paste *paste, const char *list, struct nml_node *node)
{
    const bool abridged = strstr(list, "...");
    struct nml_idset cpus = {0};
    int rc = add_cpus(paste, list, &cpus);

    while (rc == 0 && *list && nml_is_number_row(nml_paste_peek(paste, 1))) {
        nml_paste_next(paste);
        nml_paste_use(paste);
        rc = add_cpus(paste, paste->line, &cpus);
    }
    if (abridged) {
        node->has_cpus = NML_YES;
    } else {
        node->cpus = cpus;
    }
    return rc;
}

static int read_size(struct nml_paste *paste, const char *value, struct nml_node *node)
{
    int64_t mib;

    if (!nml_scan(value, "%d MB", &mib)) {
        return nml_paste_incomplete(paste, "the node's size does not end in MB");
    }
    if (mib > NML_LARGEST_NODE_BYTES / NML_MIB) {
        return nml_paste_refuse(paste, "the node's size is above %s, which no real node has",
                                nml_size_phrase(NML_LARGEST_NODE_BYTES).text);
    }
    node->memory_bytes = mib * NML_MIB;
    return 0;
}

static int read_distance_row(struct nml_paste *paste, const struct nml_node_columns *columns,
                             const char *cells, struct nml_node *node)
{
    int count = 0;

    for (; count < columns->count; count++) {
        int64_t distance;

        cells = nml_scan(cells, " %d", &distance);
        if (!cells || distance < LOCAL_DISTANCE) {
            break;
        }
        if (distance > LARGEST_DISTANCE) {
            return nml_paste_refuse(paste, "a distance is above %d, the largest that Linux reports",
                                    LARGEST_DISTANCE);
        }
        if (nml_node_add_distance(node, columns->ids[count], distance) < 0) {
            return -ENOMEM;
        }
    }
    return nml_check_row_length(paste, columns, count, cells);
}

static int read_distances(struct nml_paste *paste)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_node_columns columns;
    int rc = nml_read_node_columns(paste, nml_scan(paste->line, "node"), &columns);
    struct nml_idset missing = columns.set;
    bool abridged = false;

    while (rc == 0 && !nml_idset_is_empty(&missing)) {
        const char *line = nml_paste_peek(paste, 1);
        int64_t id;
        const char *cells = nml_scan(line, "%d :", &id);

        if (!nml_is_ellipsis(line) &&
            (!cells || !nml_idset_has(&missing, (int)NML_MIN(id, NML_MAX_NODES)))) {
            break;
        }
        nml_paste_next(paste);
        nml_paste_use(paste);
        abridged |= !cells;
        if (cells) {
            nml_idset_remove(&missing, (int)id);
            rc = read_distance_row(paste, &columns, cells, nml_machine_node(machine, (int)id));
        }
    }
    if (rc == 0 && !abridged && !nml_idset_is_empty(&missing)) {
        return nml_paste_incomplete(paste, nml_phrase_of("the distances from %s are missing",
                                                         nml_idset_named("node", &missing).text)
                                               .text);
    }
    machine->counts.nodes = machine->counts.nodes < 0 ? columns.count : machine->counts.nodes;
    return rc;
}

/* A line that repeats a fact of this listing belongs to the next listing. */
static bool is_repeated(const struct nml_paste *paste)
{
    const struct nml_machine *machine = &paste->part->machine;
    const struct nml_node *node;
    int64_t id = NML_UNKNOWN;

    if (nml_scan(paste->line, available, &id)) {
        return machine->nodes.count > 0;
    }
    if (is_distance_header(paste)) {
        NML_FOR_EACH (known, machine->nodes) {
            if (!known->distances.unknown) {
                return true;
            }
        }
        return false;
    }
    nml_scan(paste->line, "node %d", &id);
    node = id >= 0 ? nml_node_by_id(machine, (int)NML_MIN(id, NML_MAX_NODES)) : NULL;
    return node && ((node_field(paste->line, "cpus", &id) && !node->cpus.unknown) ||
                    (node_field(paste->line, "size", &id) && node->memory_bytes >= 0));
}

static int read_line(struct nml_paste *paste)
{
    int64_t id = 0;
    const char *list = nml_scan(paste->line, available, &id);
    const char *cpus = node_field(paste->line, "cpus", &id);
    const char *size = node_field(paste->line, "size", &id);
    struct nml_node *node;

    if (list) {
        return read_available(paste, list, id);
    }
    if (!cpus && !size) {
        return is_distance_header(paste) ? read_distances(paste) : 0;
    }
    if (nml_paste_check_node(paste, id) < 0) {
        return -EINVAL;
    }
    node = nml_machine_node(&paste->part->machine, (int)id);
    if (!node) {
        return -ENOMEM;
    }
    return cpus ? read_cpus(paste, cpus, node) : read_size(paste, size, node);
}

static int conclude(struct nml_paste *paste)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_idset cpus = {0};
    struct nml_idset undescribed = {0};
    int sized = 0;

    machine->nodes_partial = NML_YES;
    if (machine->counts.nodes >= 0 && (int)machine->nodes.count > machine->counts.nodes) {
        return nml_paste_refuse(paste,
                                "the node count is %d, but %zu nodes are listed; if this is the "
                                "output of two machines, put each in a separate file",
                                machine->counts.nodes, machine->nodes.count);
    }
    NML_FOR_EACH (node, machine->nodes) {
        sized += node->memory_bytes >= 0;
    }
    NML_FOR_EACH (node, machine->nodes) {
        if (sized > 0 && node->memory_bytes < 0) {
            /* The text may have ended in the middle of its CPUs. */
            node->has_cpus = nml_node_has_cpus(node) ? NML_YES : NML_MAYBE;
            node->cpus = (struct nml_idset){.unknown = true};
            nml_idset_add(&undescribed, node->id);
        }
        cpus = cpus.unknown || node->cpus.unknown ? (struct nml_idset){.unknown = true}
                                                  : nml_idset_or(&cpus, &node->cpus);
    }
    if (machine->counts.nodes >= 0 && !nml_idset_is_empty(&cpus)) {
        machine->cpus = cpus;
    }
    return nml_idset_is_empty(&undescribed)
               ? 0
               : nml_paste_note(
                     paste, "the output is incomplete, so the CPUs and memory of %s are unknown",
                     nml_idset_named("node", &undescribed).text);
}

static int read_numactl(struct nml_paste *paste)
{
    int64_t id;
    int rc = 0;

    do {
        if (claims(paste) || node_field(paste->line, "free", &id)) {
            if (is_repeated(paste)) {
                break;
            }
            nml_paste_use(paste);
            rc = read_line(paste);
        }
    } while (rc == 0 && nml_paste_next(paste));
    return rc < 0 ? rc : conclude(paste);
}

const struct nml_importer nml_numactl_importer = {"numactl -H", claims, read_numactl};
