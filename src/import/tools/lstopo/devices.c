/* The adapters, disks and GPUs of lstopo's tree. */
#include <stdlib.h>
#include <string.h>

#include "import/tools/lstopo/tree.h"
#include "import/tools/pasted_device.h"
#include "model/host/topology.h"

#define FUNCTIONS_PER_DEVICE 8
#define FUNCTIONS_PER_BUS 256

/* The most familiar first. */
static const char *const gpu_names[] = {"nvml", "cuda", "rsmi", "card"};
/* What tells a GPU from the console of a BMC, which is VGA too and has a "card". */
static const char *const gpu_proofs[] = {"nvml", "cuda", "rsmi", "ze", "opencl", "renderD"};

struct context {
    struct nml_paste *paste;
    const struct nml_tree *tree;
    const struct nml_tree_nodes *nodes;
    /* The index from which it is unclear whether devices belong to the last node or to none. */
    int unclear_from;
};

/* Empty if it has none. */
static struct nml_phrase name_of(const struct nml_object *object)
{
    const char *end = memrchr(object->text, '"', (size_t)object->length);
    const char *start = end ? memrchr(object->text, '"', (size_t)(end - object->text)) : NULL;

    return nml_phrase_of("%.*s", start ? (int)(end - start - 1) : 0, start ? start + 1 : "");
}

/* Returns what follows it. NULL without -v in hwloc 1, which shows the vendor and model instead. */
static const char *read_address(const struct nml_object *function, struct nml_phrase *address)
{
    const char *verbose = nml_object_find(function, "busid=");
    const char *text = verbose ? verbose : nml_scan(function->text, "PCI ");

    return function->type == NML_OBJECT_PCI && text ? nml_scan_pci_address(text, address) : NULL;
}

static struct nml_idset nodes_of(const struct context *context, const struct nml_object *device)
{
    const struct nml_object *objects = context->tree->objects.items;
    const struct nml_object *anchor = device;
    struct nml_idset near = {0};
    bool near_all = true;

    while (anchor->type >= NML_OBJECT_HOST_BRIDGE) {
        anchor = &objects[anchor->parent];
    }
    NML_FOR_EACH (node, *context->nodes) {
        if (node->owns_cpus && nml_objects_overlap(context->tree, anchor, node->scope)) {
            nml_idset_add(&near, node->id);
        } else if (node->owns_cpus) {
            near_all = false;
        }
    }
    /* hwloc attaches a device to the whole machine if its node is unknown. */
    if (nml_idset_is_empty(&near) ||
        ((context->paste->part->machine.nodes_partial == NML_YES || context->nodes->count > 1) &&
         device - objects >= context->unclear_from) ||
        (near_all && nml_idset_count(&near) > 1) ||
        (anchor == objects && context->paste->part->machine.nodes_partial == NML_YES)) {
        near = (struct nml_idset){.unknown = true};
    }
    return near;
}

static int add_device(const struct context *context, const struct nml_object *object,
                      enum nml_device_kind kind, const char *name, const char *address)
{
    struct nml_device *device;
    const int rc = nml_paste_add_device(context->paste, kind, name, address, &device);

    if (rc == 0) {
        device->nodes = nodes_of(context, object);
    }
    return rc;
}

static int add_interface(const struct context *context, const struct nml_object *object)
{
    const struct nml_phrase name = name_of(object);
    struct nml_phrase address;
    const bool on_pci = read_address(&context->tree->objects.items[object->parent], &address);

    return name.text[0]
               ? add_device(context, object,
                            object->type == NML_OBJECT_RDMA ? NML_DEVICE_RDMA : NML_DEVICE_NETWORK,
                            name.text, on_pci ? address.text : NULL)
               : 0;
}

static struct nml_phrase find_name(const struct context *context, const struct nml_object *function,
                                   enum nml_object_type type, const char *prefix)
{
    for (const struct nml_object *child = function + 1;
         child < context->tree->objects.items + function->end; child++) {
        if (child->type == type && nml_string_starts_with(name_of(child).text, prefix)) {
            return name_of(child);
        }
    }
    return (struct nml_phrase){{0}};
}

/* "3b:00.2-01.1" or "3b:00.2-5" stands for several; they are known only if none is skipped. */
static int add_collapsed(const struct context *context, const struct nml_object *function,
                         enum nml_device_kind kind, const char *first, const char *range)
{
    const char *slot = strrchr(first, ':') + 1;
    const long start = strtol(slot, NULL, 16) * FUNCTIONS_PER_DEVICE + (slot[3] - '0');
    char *rest;
    const long number = strtol(range, &rest, 16) % FUNCTIONS_PER_BUS;
    const long end = *rest == '.' ? number * FUNCTIONS_PER_DEVICE + (rest[1] - '0')
                                  : start - start % FUNCTIONS_PER_DEVICE + number;
    const long step = end - start + 1 == function->copies ? 1 : end - start;
    int rc = 0;

    for (long at = start + step; rc == 0 && step > 0 && at <= end && at < FUNCTIONS_PER_BUS;
         at += step) {
        rc = add_device(context, function, kind, NULL,
                        nml_phrase_of("%.*s%02lx.%ld", (int)(slot - first), first,
                                      at / FUNCTIONS_PER_DEVICE, at % FUNCTIONS_PER_DEVICE)
                            .text);
    }
    return rc;
}

static enum nml_device_kind kind_of(const struct nml_object *function)
{
    const char *verbose = nml_object_find(function, "class=");
    const char *class = verbose ? strchr(verbose, '(') : nml_object_find(function, " (");

    return class ? nml_kind_of_pci_class(class + (*class == '(')) : NML_DEVICE_UNKNOWN;
}

static int add_function(const struct context *context, const struct nml_object *function)
{
    struct nml_phrase name = find_name(context, function, NML_OBJECT_DISK, "nvme");
    enum nml_device_kind kind = name.text[0] ? NML_DEVICE_NVME : kind_of(function);
    struct nml_phrase address;
    const char *rest = read_address(function, &address);
    int64_t numbers[2];
    int rc;

    if (find_name(context, function, NML_OBJECT_NETWORK, "").text[0] ||
        find_name(context, function, NML_OBJECT_RDMA, "").text[0]) {
        return 0;
    }
    /* nvme0n1 and nvme0c1n1 are namespaces; the controller is nvme0, and nvme1. */
    if (nml_scan(name.text, "nvme%dc%d", &numbers[1], &numbers[0]) ||
        nml_scan(name.text, "nvme%d", &numbers[0])) {
        name = nml_phrase_of("nvme%lld", (long long)numbers[0]);
    }
    for (size_t i = 0; kind == NML_DEVICE_UNKNOWN && i < NML_COUNT(gpu_proofs); i++) {
        if (find_name(context, function, NML_OBJECT_GPU, gpu_proofs[i]).text[0]) {
            kind = NML_DEVICE_GPU;
        }
    }
    for (size_t i = 0; kind == NML_DEVICE_GPU && !name.text[0] && i < NML_COUNT(gpu_names); i++) {
        name = find_name(context, function, NML_OBJECT_GPU, gpu_names[i]);
    }
    if (kind == NML_DEVICE_UNKNOWN || (!name.text[0] && !rest)) {
        return 0;
    }
    rc = add_device(context, function, kind, name.text[0] ? name.text : NULL,
                    rest ? address.text : NULL);
    return rc == 0 && rest && *rest == '-'
               ? add_collapsed(context, function, kind, address.text, rest + 1)
               : rc;
}

/* Without indentation, devices after the last CPU are its node's only if other nodes have some. */
static int find_unclear(const struct nml_tree *tree)
{
    int first_device = INT_MAX;
    int last_cpu = 0;

    for (int i = 0; tree->flat && i < (int)tree->objects.count; i++) {
        if (tree->objects.items[i].type < NML_OBJECT_HOST_BRIDGE) {
            last_cpu = i;
        } else {
            first_device = NML_MIN(first_device, i);
        }
    }
    return first_device > last_cpu ? first_device : INT_MAX;
}

int nml_tree_add_devices(struct nml_paste *paste, const struct nml_tree *tree,
                         const struct nml_tree_nodes *nodes)
{
    const struct context context = {paste, tree, nodes, find_unclear(tree)};
    int rc = 0;

    NML_FOR_EACH (object, tree->objects) {
        if (rc == 0 && (object->type == NML_OBJECT_NETWORK || object->type == NML_OBJECT_RDMA)) {
            rc = add_interface(&context, object);
        } else if (rc == 0 && object->type == NML_OBJECT_PCI) {
            rc = add_function(&context, object);
        }
    }
    return rc;
}
