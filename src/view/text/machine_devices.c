/* The devices, by the nodes that they attach to. */
#include "view/text/machine_parts.h"

#include <stdlib.h>

/* An adapter can have hundreds of virtual functions. */
#define MOST_NAMES_OF_A_KIND 8

static const char *const kind_labels[] = {
    [NML_DEVICE_NETWORK] = TR_LATER("net"),
    [NML_DEVICE_RDMA] = "RDMA",
    [NML_DEVICE_NVME] = "NVMe",
    [NML_DEVICE_GPU] = "GPU",
    [NML_DEVICE_OTHER] = "PCI",
};

const char *nml_device_kind_label(enum nml_device_kind kind)
{
    return TR(kind_labels[kind]);
}

static void describe_kind(const struct nml_machine *machine, const struct nml_idset *nodes,
                          enum nml_device_kind kind, struct nml_text *line)
{
    int count = 0;

    NML_FOR_EACH (device, machine->devices) {
        if (device->kind != kind || (nodes && !nml_idset_equals(&device->nodes, nodes))) {
            continue;
        }
        if (count++ == 0) {
            nml_text_printf(line, "%s%s", line->length ? "; " : "", TR(kind_labels[kind]));
        }
        if (count <= MOST_NAMES_OF_A_KIND) {
            nml_text_printf(line, " %s", device->name);
        }
    }
    if (count > MOST_NAMES_OF_A_KIND) {
        nml_text_printf(line, TR(" and %d more"), count - MOST_NAMES_OF_A_KIND);
    }
}

/* nodes is NULL for all the devices. */
static void add_entry(struct nml_entries *entries, const struct nml_machine *machine,
                      const struct nml_idset *nodes)
{
    struct nml_text line = {0};

    for (unsigned kind = NML_DEVICE_NETWORK; kind < NML_COUNT(kind_labels); kind++) {
        describe_kind(machine, nodes, kind, &line);
    }
    nml_entries_add(entries, nodes ? nml_nodes_label(nodes).text : "", &line);
}

/* By first node, with the unknown last. */
static int compare_node_sets(const void *left, const void *right)
{
    const unsigned a = (unsigned)nml_idset_first(left);
    const unsigned b = (unsigned)nml_idset_first(right);

    return a != b ? (a > b) - (a < b) : nml_idset_count(left) - nml_idset_count(right);
}

static void add_by_node(struct nml_entries *entries, const struct nml_machine *machine)
{
    NML_LIST(struct nml_idset) node_sets = {0};

    NML_FOR_EACH (device, machine->devices) {
        struct nml_idset *node_set = NULL;

        NML_FOR_EACH (known, node_sets) {
            node_set = nml_idset_equals(known, &device->nodes) ? known : node_set;
        }
        node_set = node_set ? node_set : NML_LIST_ADD(&node_sets);
        if (node_set) {
            *node_set = device->nodes;
        }
        entries->failed |= !node_set;
    }
    NML_LIST_SORT(&node_sets, compare_node_sets);
    NML_FOR_EACH (node_set, node_sets) {
        add_entry(entries, machine, node_set);
    }
    free(node_sets.items);
}

struct nml_phrase nml_links_phrase(const struct nml_device *device)
{
    struct nml_phrase links = {{0}};

    if (device->pcie.width > 0 && device->pcie.speed_gts > 0) {
        nml_phrase_append(
            &links, ", ",
            nml_phrase_of("%g GT/s x%d", device->pcie.speed_gts, device->pcie.width).text);
    }
    if (device->active == NML_NO || device->rate_gbit > 0) {
        nml_phrase_append(&links, ", ",
                          device->active == NML_NO
                              ? TR("link down")
                              : nml_phrase_of("%g Gbit/s", device->rate_gbit).text);
    }
    if (device->irqs.count > 0) {
        nml_phrase_append(
            &links, ", ",
            nml_phrase_of(TRN("%zu IRQ", "%zu IRQs", device->irqs.count), device->irqs.count).text);
    }
    return links;
}

static void put_each(const struct nml_page *page, const struct nml_machine *machine)
{
    struct nml_table table = {0};

    NML_FOR_EACH (device, machine->devices) {
        nml_table_add(&table, NML_LEFT, NML_PLAIN, TR(kind_labels[device->kind]));
        nml_table_add(&table, NML_LEFT, NML_PLAIN, device->name);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, device->pci ? device->pci : "-");
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_device_nodes_phrase(&device->nodes).text);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_links_phrase(device).text);
        nml_table_end_row(&table);
    }
    nml_put_table(page, &table, 2);
}

void nml_view_devices(const struct nml_page *page, const struct nml_machine *machine)
{
    struct nml_entries entries = {0};

    if (machine->devices.count == 0) {
        return;
    }
    nml_put_section_title(page, TR("Devices"), NULL);
    if (page->style.verbose) {
        put_each(page, machine);
        return;
    }
    if (machine->counts.nodes == 1) {
        add_entry(&entries, machine, NULL);
    } else {
        add_by_node(&entries, machine);
    }
    nml_put_entries(page, &entries);
}
