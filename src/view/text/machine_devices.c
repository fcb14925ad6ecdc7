/* The devices, by the nodes that they attach to. */
#include "view/text/machine_parts.h"

#include <stdlib.h>

#include "model/host/gpus.h"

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

/* Its nodes or, for a device of which only those are known, its CPUs. */
static const struct nml_idset *place_of(const struct nml_device *device)
{
    return nml_idset_is_empty(&device->nodes) ? &device->cpus : &device->nodes;
}

static bool share_a_place(const struct nml_device *a, const struct nml_device *b)
{
    return nml_idset_equals(&a->nodes, &b->nodes) && nml_idset_equals(place_of(a), place_of(b));
}

static bool has_only_cpus(const struct nml_device *device)
{
    return nml_idset_is_empty(&device->nodes) && !nml_idset_is_empty(&device->cpus);
}

static void describe_kind(const struct nml_machine *machine, const struct nml_device *first,
                          enum nml_device_kind kind, struct nml_text *line)
{
    const struct nml_gpus gpus =
        kind == NML_DEVICE_GPU ? nml_list_gpus(machine) : (struct nml_gpus){0};
    int count = 0;

    NML_FOR_EACH (device, machine->devices) {
        if (device->kind != kind || (first && !share_a_place(device, first))) {
            continue;
        }
        if (count++ == 0) {
            nml_text_printf(line, "%s%s", line->length ? "; " : "", TR(kind_labels[kind]));
        }
        if (count <= MOST_NAMES_OF_A_KIND) {
            nml_text_printf(line, " %s", nml_device_label(&gpus, device).text);
        }
    }
    if (count > MOST_NAMES_OF_A_KIND) {
        nml_text_printf(line, TR(" and %d more"), count - MOST_NAMES_OF_A_KIND);
    }
}

static struct nml_phrase label_of(const struct nml_device *device)
{
    return has_only_cpus(device)
               ? nml_phrase_of(TR("Near %s:"), nml_idset_told("CPU", &device->cpus).text)
               : nml_nodes_label(&device->nodes);
}

/* Lists the devices that are where first is; all the devices if it is NULL. */
static void add_entry(struct nml_entries *entries, const struct nml_machine *machine,
                      const struct nml_device *first)
{
    struct nml_text line = {0};

    for (unsigned kind = NML_DEVICE_NETWORK; kind < NML_COUNT(kind_labels); kind++) {
        describe_kind(machine, first, kind, &line);
    }
    nml_entries_add(entries, first ? label_of(first).text : "", &line);
}

struct place {
    const struct nml_device *first;
};

/* By first id, with the unknown last. */
static int compare_sets(const struct nml_idset *left, const struct nml_idset *right)
{
    const unsigned a = (unsigned)nml_idset_first(left);
    const unsigned b = (unsigned)nml_idset_first(right);

    return a != b ? (a > b) - (a < b) : nml_idset_count(left) - nml_idset_count(right);
}

static int compare_places(const void *left, const void *right)
{
    const struct nml_device *a = ((const struct place *)left)->first;
    const struct nml_device *b = ((const struct place *)right)->first;
    const int by_nodes = compare_sets(&a->nodes, &b->nodes);

    return by_nodes ? by_nodes : compare_sets(&a->cpus, &b->cpus);
}

static void add_by_node(struct nml_entries *entries, const struct nml_machine *machine)
{
    NML_LIST(struct place) places = {0};

    NML_FOR_EACH (device, machine->devices) {
        struct place *place = NULL;

        NML_FOR_EACH (known, places) {
            place = !place && share_a_place(known->first, device) ? known : place;
        }
        place = place ? place : NML_LIST_ADD(&places);
        if (place && !place->first) {
            place->first = device;
        }
        entries->failed |= !place;
    }
    NML_LIST_SORT(&places, compare_places);
    NML_FOR_EACH (place, places) {
        add_entry(entries, machine, place->first);
    }
    free(places.items);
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
    if (!nml_idset_is_empty(&device->cpus)) {
        nml_phrase_append(&links, ", ", nml_idset_told("CPU", &device->cpus).text);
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
    const struct nml_gpus gpus = nml_list_gpus(machine);
    struct nml_table table = {0};

    NML_FOR_EACH (device, machine->devices) {
        nml_table_add(&table, NML_LEFT, NML_PLAIN, TR(kind_labels[device->kind]));
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_device_label(&gpus, device).text);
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
