#include "model/merge_devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/host/topology.h"

/* A node's cores and their SMT siblings. nvidia-smi cuts longer lists to fit its column. */
#define MOST_RUNS_OF_WHOLE_LIST 2

/* Some of a machine's devices, sorted for searching. */
struct entry {
    struct nml_device *device;
};

struct index {
    struct entry *entries;
    size_t count;
    int (*compare)(const void *, const void *);
};

static int by_name(const void *left, const void *right)
{
    const struct nml_device *a = ((const struct entry *)left)->device;
    const struct nml_device *b = ((const struct entry *)right)->device;

    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

static int by_address(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->device->pci,
                  ((const struct entry *)right)->device->pci);
}

/* entries is NULL when out of memory. */
static struct index index_of(const struct nml_machine *machine,
                             int (*compare)(const void *, const void *))
{
    struct index index = {calloc(machine->devices.count + 1, sizeof(struct entry)), 0, compare};

    if (index.entries) {
        NML_FOR_EACH (device, machine->devices) {
            if (device->pci || compare != by_address) {
                index.entries[index.count++].device = device;
            }
        }
        qsort(index.entries, index.count, sizeof(struct entry), compare);
    }
    return index;
}

static struct nml_device *find(const struct index *index, struct nml_device *like)
{
    const struct entry *found = bsearch(&(struct entry){like}, index->entries, index->count,
                                        sizeof(struct entry), index->compare);

    return found ? found->device : NULL;
}

static bool are_apart(const struct nml_idset *a, const struct nml_idset *b)
{
    return !a->unknown && !b->unknown && !nml_idset_is_empty(a) && !nml_idset_is_empty(b) &&
           !nml_idset_meets(a, b);
}

/* An idle GPU slows its link, and a device of unknown kind may be one. */
static bool keeps_its_speed(const struct nml_device *a, const struct nml_device *b)
{
    return a->kind != NML_DEVICE_GPU && b->kind != NML_DEVICE_GPU &&
           (a->kind != NML_DEVICE_OTHER || b->kind != NML_DEVICE_OTHER);
}

static int compare_device(const struct nml_device *a, const struct nml_device *b,
                          struct nml_error *error)
{
    if (a->pci && b->pci && strcmp(a->pci, b->pci) != 0) {
        return NML_FAIL(error, -EINVAL, "its device %s is at %s, not %s", b->name, b->pci, a->pci);
    }
    if (are_apart(&a->nodes, &b->nodes)) {
        return NML_FAIL(error, -EINVAL, "its device %s is on %s, not %s", b->name,
                        nml_idset_named("node", &b->nodes).text,
                        nml_idset_named("node", &a->nodes).text);
    }
    if (!a->cpus.unknown && !b->cpus.unknown && !nml_idset_equals(&a->cpus, &b->cpus)) {
        return NML_FAIL(error, -EINVAL, "its device %s is near CPUs %s, not %s", b->name,
                        nml_idset_phrase(&b->cpus).text, nml_idset_phrase(&a->cpus).text);
    }
    if (a->pcie.width > 0 && b->pcie.width > 0 && a->pcie.width != b->pcie.width) {
        return NML_FAIL(error, -EINVAL, "its PCIe link to %s is x%d, not x%d", b->name,
                        b->pcie.width, a->pcie.width);
    }
    if (keeps_its_speed(a, b) && islessgreater(a->pcie.speed_gts, b->pcie.speed_gts)) {
        return NML_FAIL(error, -EINVAL, "its PCIe link to %s runs at %g GT/s, not %g", b->name,
                        b->pcie.speed_gts, a->pcie.speed_gts);
    }
    if (islessgreater(a->rate_gbit, b->rate_gbit)) {
        return NML_FAIL(error, -EINVAL, "its port on %s runs at %g Gbit/s, not %g", b->name,
                        b->rate_gbit, a->rate_gbit);
    }
    return 0;
}

static int compare_place(const struct nml_device *device, const struct nml_machine *other,
                         const struct nml_idset *all_nodes, struct nml_error *error)
{
    const int id = nml_idset_first(&device->nodes);
    const struct nml_node *node = !device->cpus.unknown && nml_idset_next(&device->nodes, id) < 0
                                      ? nml_node_by_id(other, id)
                                      : NULL;
    const struct nml_idset *cpus = node && !node->cpus.unknown ? &node->cpus : &other->cpus;

    if (id >= 0 && !all_nodes->unknown && !nml_idset_has(all_nodes, id)) {
        return NML_FAIL(error, -EINVAL, "one has %s on node %d, but the other has only %s",
                        device->name, id, nml_idset_named("node", all_nodes).text);
    }
    if (!device->cpus.unknown && !cpus->unknown && !nml_idset_includes(cpus, &device->cpus)) {
        return NML_FAIL(error, -EINVAL, "one has %s near CPUs %s, but the other has CPUs %s there",
                        device->name, nml_idset_phrase(&device->cpus).text,
                        nml_idset_phrase(cpus).text);
    }
    return 0;
}

/* The devices of one source against the nodes and CPUs of the other. */
static int compare_places(const struct nml_machine *lister, const struct nml_machine *other,
                          struct nml_error *error)
{
    struct nml_idset all_nodes;
    int rc = 0;

    if (lister->devices.count == 0 || (other->nodes.count == 0 && other->cpus.unknown)) {
        return 0;
    }
    all_nodes = nml_node_ids(other);
    all_nodes.unknown = other->nodes.count == 0 || (int)other->nodes.count != other->counts.nodes;
    NML_FOR_EACH (device, lister->devices) {
        rc = rc < 0 ? rc : compare_place(device, other, &all_nodes, error);
    }
    return rc;
}

int nml_compare_devices(const struct nml_machine *ours, const struct nml_machine *theirs,
                        struct nml_error *error)
{
    const struct index names = index_of(theirs, by_name);
    const struct index addresses = index_of(theirs, by_address);
    int rc = names.entries && addresses.entries ? 0 : -ENOMEM;

    for (size_t i = 0; rc == 0 && names.count > 0 && i < ours->devices.count; i++) {
        struct nml_device *device = &ours->devices.items[i];
        const struct nml_device *namesake = find(&names, device);
        const struct nml_device *neighbour = device->pci ? find(&addresses, device) : NULL;

        rc = namesake ? compare_device(device, namesake, error) : 0;
        if (rc == 0 && neighbour && neighbour != namesake) {
            rc = compare_device(device, neighbour, error);
        }
    }
    free(names.entries);
    free(addresses.entries);
    rc = rc < 0 ? rc : compare_places(theirs, ours, error);
    return rc < 0 ? rc : compare_places(ours, theirs, error);
}

/* Leaves spare without a kind, for drop_absorbed. */
static int absorb(struct nml_device *device, struct nml_device *spare)
{
    const int rc = nml_record_adopt(&nml_device_schema, device, spare);

    spare->kind = NML_DEVICE_UNKNOWN;
    return rc;
}

static void drop_absorbed(struct nml_machine *machine)
{
    size_t kept = 0;

    NML_FOR_EACH (device, machine->devices) {
        if (device->kind == NML_DEVICE_UNKNOWN) {
            nml_record_release(&nml_device_schema, device);
        } else if (device != &machine->devices.items[kept++]) {
            machine->devices.items[kept - 1] = *device;
        }
    }
    machine->devices.count = kept;
}

static int join_by_name(struct nml_machine *machine, struct nml_machine *donor)
{
    const struct index names = index_of(donor, by_name);
    bool *joined = calloc(donor->devices.count + 1, sizeof(*joined));
    int rc = names.entries && joined ? 0 : -ENOMEM;

    NML_FOR_EACH (ours, machine->devices) {
        struct nml_device *theirs = rc == 0 ? find(&names, ours) : NULL;

        if (theirs) {
            joined[theirs - donor->devices.items] = true;
            rc = nml_record_adopt(&nml_device_schema, ours, theirs);
        }
    }
    for (size_t i = 0; rc == 0 && i < donor->devices.count; i++) {
        if (!joined[i]) {
            struct nml_device *added = nml_record_add(&nml_device_schema, &machine->devices);

            rc = added ? nml_record_adopt(&nml_device_schema, added, &donor->devices.items[i])
                       : -ENOMEM;
        }
    }
    free(names.entries);
    free(joined);
    return rc;
}

/* How well a device is identified. */
static int rank(const struct nml_device *device)
{
    return 2 * !nml_device_is_nameless(device) + (device->kind != NML_DEVICE_OTHER);
}

/* One function may be several interfaces and an RDMA device, but is at most one GPU. */
static int join_function(const struct entry *entries, size_t count)
{
    struct nml_device *best = entries[0].device;
    int rc = 0;

    for (size_t i = 1; i < count; i++) {
        best = rank(entries[i].device) > rank(best) ? entries[i].device : best;
    }
    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct nml_device *device = entries[i].device;

        if (device != best && (nml_device_is_nameless(device) ||
                               (device->kind == NML_DEVICE_GPU && best->kind == NML_DEVICE_GPU))) {
            rc = absorb(best, device);
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct nml_device *device = entries[i].device;

        if (device->nodes.unknown && !best->nodes.unknown) {
            device->nodes = best->nodes;
        }
        if (device->pcie.width < 0 && !device->pcie.foreign && best->pcie.width > 0) {
            device->pcie = best->pcie;
            device->pcie.foreign = NULL;
        }
    }
    return rc;
}

static bool is_numbered_gpu(const struct nml_device *device)
{
    return device->kind == NML_DEVICE_GPU && !device->pci;
}

/* nvidia-smi numbers GPUs in bus order, which identifies them if both sources show them all. */
static int join_gpus(struct nml_machine *machine, const struct index *addresses)
{
    struct entry *gpus = addresses->entries;
    size_t count = 0;
    size_t numbered = 0;
    int rc = 0;

    for (size_t i = 0; i < addresses->count; i++) {
        if (gpus[i].device->kind == NML_DEVICE_GPU) {
            gpus[count++] = gpus[i];
        }
    }
    NML_FOR_EACH (gpu, machine->devices) {
        if (!is_numbered_gpu(gpu)) {
            continue;
        }
        if (numbered == count || strcmp(gpu->name, nml_phrase_of("GPU%zu", numbered).text) != 0 ||
            are_apart(&gpu->nodes, &gpus[numbered].device->nodes)) {
            return 0;
        }
        numbered++;
    }
    for (size_t i = 0; rc == 0 && numbered == count && i < machine->devices.count; i++) {
        if (is_numbered_gpu(&machine->devices.items[i])) {
            rc = absorb(&machine->devices.items[i], gpus++->device);
        }
    }
    return rc;
}

static int join_by_address(struct nml_machine *machine)
{
    const struct index addresses = index_of(machine, by_address);
    int rc = addresses.entries ? 0 : -ENOMEM;

    for (size_t first = 0, end = 0; rc == 0 && first < addresses.count; first = end) {
        while (end < addresses.count &&
               by_address(&addresses.entries[first], &addresses.entries[end]) == 0) {
            end++;
        }
        rc = join_function(&addresses.entries[first], end - first);
    }
    rc = rc < 0 ? rc : join_gpus(machine, &addresses);
    free(addresses.entries);
    drop_absorbed(machine);
    return rc;
}

/* Old releases of nvidia-smi give CPUs, but no nodes. */
static void find_nodes_by_cpus(struct nml_machine *machine)
{
    NML_FOR_EACH (device, machine->devices) {
        if (device->nodes.unknown && !device->cpus.unknown) {
            const struct nml_idset nodes = nml_nodes_of_cpus(machine, &device->cpus);

            if (nml_idset_count(&nodes) == 1) {
                device->nodes = nodes;
            }
        }
    }
}

int nml_merge_devices(struct nml_machine *machine, struct nml_machine *donor)
{
    const bool both_list = machine->devices.count > 0 && donor->devices.count > 0;
    int rc = donor->devices.count > 0 ? join_by_name(machine, donor) : 0;

    rc = rc == 0 && both_list ? join_by_address(machine) : rc;
    if (machine->nodes.count > 0 && donor->devices.count + donor->nodes.count > 0) {
        find_nodes_by_cpus(machine);
    }
    return rc;
}

static int count_runs(const struct nml_idset *cpus)
{
    int runs = 0;

    NML_FOR_EACH_ID (cpu, cpus) {
        runs += !nml_idset_has(cpus, cpu - 1);
    }
    return runs;
}

/* NULL if no device lists the CPUs of this node alone. */
static const struct nml_idset *listed_cpus(const struct nml_machine *machine, int node)
{
    NML_FOR_EACH (device, machine->devices) {
        if (!device->cpus.unknown && nml_idset_has(&device->nodes, node) &&
            nml_idset_count(&device->nodes) == 1) {
            return &device->cpus;
        }
    }
    return NULL;
}

void nml_take_node_cpus_from_devices(struct nml_machine *machine)
{
    struct nml_idset all = {0};
    int each = 0;
    int lists = 0;

    /* A cpuset seldom leaves several nodes the same number of CPUs. */
    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_idset *cpus = listed_cpus(machine, node->id);

        if (!cpus) {
            continue;
        }
        if ((lists++ > 0 && nml_idset_count(cpus) != each) || nml_idset_meets(cpus, &all) ||
            count_runs(cpus) > MOST_RUNS_OF_WHOLE_LIST) {
            return;
        }
        each = nml_idset_count(cpus);
        all = nml_idset_or(&all, cpus);
    }
    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_idset *cpus = lists > 1 ? listed_cpus(machine, node->id) : NULL;

        if (cpus && node->cpus.unknown) {
            node->cpus = *cpus;
        }
    }
}
