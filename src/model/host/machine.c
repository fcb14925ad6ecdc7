#include "model/host/machine.h"

#include <errno.h>
#include <string.h>

static const char *const core_kinds[] = {
    [NML_CORE_STANDARD] = "standard",
    [NML_CORE_PERFORMANCE] = "performance",
    [NML_CORE_EFFICIENCY] = "efficiency",
};
const struct nml_names nml_core_kind_names = NML_NAMES(core_kinds);

static const struct nml_field counts_fields[] = {
    NML_FIELD(nml_counts, packages, NML_NULLABLE),  NML_FIELD(nml_counts, cores, NML_NULLABLE),
    NML_FIELD(nml_counts, cpus, NML_NULLABLE),      NML_FIELD(nml_counts, nodes, NML_NULLABLE),
    NML_FIELD(nml_counts, l3_groups, NML_NULLABLE),
};
static const struct nml_schema counts_schema = NML_SCHEMA(nml_counts, counts_fields, 0);

static const struct nml_field allowed_fields[] = {
    NML_FIELD(nml_allowed, cpus, NML_NULLABLE),
    NML_FIELD(nml_allowed, memory_nodes, NML_NULLABLE),
};
static const struct nml_schema allowed_schema = NML_SCHEMA(nml_allowed, allowed_fields, 0);

static const struct nml_field package_fields[] = {
    NML_FIELD(nml_package, id, NML_NULLABLE),
    NML_FIELD(nml_package, cpus, NML_NULLABLE),
};
const struct nml_schema nml_package_schema = NML_SCHEMA(nml_package, package_fields, NML_MAX_CPUS);

static const struct nml_field core_fields[] = {
    NML_FIELD(nml_core, cpus, NML_REQUIRED),
    NML_ENUM_FIELD(nml_core, kind, NML_NULLABLE, nml_core_kind_names),
    NML_FIELD(nml_core, l1d_bytes, NML_NULLABLE),
    NML_FIELD(nml_core, l2_bytes, NML_NULLABLE),
};
const struct nml_schema nml_core_schema = NML_SCHEMA(nml_core, core_fields, NML_MAX_CPUS);

static const struct nml_field node_fields[] = {
    NML_FIELD(nml_node, id, NML_REQUIRED),
    NML_FIELD(nml_node, cpus, NML_NULLABLE),
    NML_FIELD(nml_node, has_cpus, NML_OPTIONAL),
    NML_FIELD(nml_node, memory_bytes, NML_NULLABLE),
    NML_FIELD(nml_node, memory_kind, NML_NULLABLE),
    NML_FIELD(nml_node, distances, NML_NULLABLE),
    NML_RECORD_FIELD(nml_node, usage, NML_OPTIONAL, nml_node_usage_schema),
    NML_RECORDS_FIELD(nml_node, huge_pools, NML_OPTIONAL, nml_huge_pool_schema),
    NML_RECORD_FIELD(nml_node, counters, NML_OPTIONAL, nml_node_counters_schema),
};
const struct nml_schema nml_node_schema = NML_SCHEMA(nml_node, node_fields, NML_MAX_NODES);

static const struct nml_field l3_group_fields[] = {
    NML_FIELD(nml_l3_group, cpus, NML_REQUIRED),
    NML_FIELD(nml_l3_group, size_bytes, NML_NULLABLE),
};
const struct nml_schema nml_l3_group_schema =
    NML_SCHEMA(nml_l3_group, l3_group_fields, NML_MAX_CPUS);

static const struct nml_field l3_summary_fields[] = {
    NML_FIELD(nml_l3_summary, group_bytes, NML_NULLABLE),
    NML_FIELD(nml_l3_summary, total_bytes, NML_NULLABLE),
};
static const struct nml_schema l3_summary_schema = NML_SCHEMA(nml_l3_summary, l3_summary_fields, 0);

static const struct nml_field machine_fields[] = {
    NML_FIELD(nml_machine, model, NML_NULLABLE),
    NML_FIELD(nml_machine, vendor, NML_NULLABLE),
    NML_FIELD(nml_machine, cpu_family, NML_NULLABLE),
    NML_FIELD(nml_machine, cpu_model, NML_NULLABLE),
    NML_FIELD(nml_machine, architecture, NML_NULLABLE),
    NML_FIELD(nml_machine, cpu_flags, NML_NULLABLE),
    NML_FIELD(nml_machine, virtual_machine, NML_NULLABLE),
    NML_RECORD_FIELD(nml_machine, counts, NML_NULLABLE, counts_schema),
    NML_FIELD(nml_machine, cpus, NML_NULLABLE),
    NML_FIELD(nml_machine, offline_cpus, NML_NULLABLE),
    NML_RECORD_FIELD(nml_machine, allowed, NML_NULLABLE, allowed_schema),
    NML_RECORDS_FIELD(nml_machine, packages, NML_NULLABLE, nml_package_schema),
    NML_RECORDS_FIELD(nml_machine, cores, NML_NULLABLE, nml_core_schema),
    NML_RECORDS_FIELD(nml_machine, nodes, NML_NULLABLE, nml_node_schema),
    NML_FIELD(nml_machine, nodes_partial, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_machine, l3_groups, NML_NULLABLE, nml_l3_group_schema),
    NML_RECORD_FIELD(nml_machine, l3, NML_OPTIONAL, l3_summary_schema),
    NML_RECORDS_FIELD(nml_machine, dimms, NML_NULLABLE, nml_dimm_schema),
    /* The rules draw no conclusion from a list that may lack slots. */
    {NML_ENUM_MEMBER(nml_machine, dimms_listed, NML_OPTIONAL, nml_dimm_listing_names),
     .fallback = NML_SOME_SLOTS},
    NML_FIELD(nml_machine, dimm_table_faulty, NML_OPTIONAL),
    NML_FIELD(nml_machine, dimms_uncounted, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_machine, devices, NML_NULLABLE, nml_device_schema),
    NML_RECORDS_FIELD(nml_machine, aliases, NML_OPTIONAL, nml_alias_schema),
    NML_RECORDS_FIELD(nml_machine, oom_kills, NML_OPTIONAL, nml_oom_kill_schema),
};
const struct nml_schema nml_machine_schema = NML_SCHEMA(nml_machine, machine_fields, 0);

struct nml_package *nml_machine_add_package(struct nml_machine *machine, int id)
{
    struct nml_package *package = nml_record_add(&nml_package_schema, &machine->packages);

    if (package) {
        package->id = id;
    }
    return package;
}

struct nml_core *nml_machine_add_core(struct nml_machine *machine, const struct nml_idset *cpus)
{
    struct nml_core *core = nml_record_add(&nml_core_schema, &machine->cores);

    if (core) {
        core->cpus = *cpus;
    }
    return core;
}

struct nml_node *nml_machine_add_node(struct nml_machine *machine, int id)
{
    struct nml_node *node = nml_record_add(&nml_node_schema, &machine->nodes);

    if (node) {
        node->id = id;
    }
    return node;
}

struct nml_node *nml_machine_node(struct nml_machine *machine, int id)
{
    if ((size_t)id < machine->nodes.count && machine->nodes.items[id].id == id) {
        return &machine->nodes.items[id];
    }
    NML_FOR_EACH (node, machine->nodes) {
        if (node->id == id) {
            return node;
        }
    }
    return nml_machine_add_node(machine, id);
}

struct nml_l3_group *nml_machine_add_l3_group(struct nml_machine *machine,
                                              const struct nml_idset *cpus)
{
    struct nml_l3_group *group = nml_record_add(&nml_l3_group_schema, &machine->l3_groups);

    if (group) {
        group->cpus = *cpus;
    }
    return group;
}

int nml_machine_add_device(struct nml_machine *machine, enum nml_device_kind kind, const char *name,
                           const char *pci, const struct nml_idset *nodes)
{
    struct nml_device *device = nml_record_add(&nml_device_schema, &machine->devices);

    if (!device || nml_string_set(&device->name, name) < 0) {
        return -ENOMEM;
    }
    device->kind = kind;
    device->nodes = *nodes;
    return nml_string_set(&device->pci, pci);
}

int nml_node_add_distance(struct nml_node *node, int to, int64_t value)
{
    struct nml_distance *distance = NML_LIST_ADD(&node->distances);

    if (!distance) {
        return -ENOMEM;
    }
    *distance = (struct nml_distance){to, value};
    return 0;
}

static int order(int a, int b)
{
    return (a > b) - (a < b);
}

/* Packages, nodes and distances all begin with their id. */
static int compare_ids(const void *left, const void *right)
{
    return order(*(const int *)left, *(const int *)right);
}

/* Cores and L3 groups both begin with their CPUs. */
static int compare_cpus(const void *left, const void *right)
{
    const int by_first = order(nml_idset_first(left), nml_idset_first(right));

    return by_first ? by_first : order(nml_idset_count(left), nml_idset_count(right));
}

static int compare_devices(const void *left, const void *right)
{
    const struct nml_device *a = left;
    const struct nml_device *b = right;

    if (a->kind != b->kind) {
        return order((int)a->kind, (int)b->kind);
    }
    /* A name with a colon is a PCI address, whose digits are hexadecimal. */
    return strchr(a->name, ':') && strchr(b->name, ':') ? strcmp(a->name, b->name)
                                                        : strverscmp(a->name, b->name);
}

static void count_if_unknown(int *count, const void *list)
{
    const struct nml_any_list members = nml_list_load(list);

    if (*count < 0 && !members.unknown) {
        *count = (int)members.count;
    }
}

void nml_machine_settle(struct nml_machine *machine)
{
    NML_LIST_SORT(&machine->packages, compare_ids);
    NML_LIST_SORT(&machine->nodes, compare_ids);
    NML_LIST_SORT(&machine->cores, compare_cpus);
    NML_LIST_SORT(&machine->l3_groups, compare_cpus);
    NML_LIST_SORT(&machine->devices, compare_devices);
    NML_FOR_EACH (node, machine->nodes) {
        NML_LIST_SORT(&node->distances, compare_ids);
        node->has_cpus = node->cpus.unknown ? node->has_cpus : NML_MAYBE;
    }
    if (machine->nodes_partial != NML_YES) {
        count_if_unknown(&machine->counts.nodes, &machine->nodes);
    } else if (machine->counts.nodes == (int)machine->nodes.count) {
        machine->nodes_partial = NML_MAYBE;
    }
    count_if_unknown(&machine->counts.packages, &machine->packages);
    count_if_unknown(&machine->counts.cores, &machine->cores);
    count_if_unknown(&machine->counts.l3_groups, &machine->l3_groups);
    if (machine->counts.cpus < 0 && !machine->cpus.unknown) {
        machine->counts.cpus = nml_idset_count(&machine->cpus);
    }
}
