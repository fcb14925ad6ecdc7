/* The drawing of the machine: a card for each socket, with its nodes and its slots. */
#include "view/html/html.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/diagnose.h"
#include "model/host/topology.h"
#include "view/captions.h"

#define CORE_PITCH 11
#define CORES_ACROSS 8
#define MANY_CORES 32
#define SLOT_PITCH 29
#define SLOTS_ACROSS 16
#define SLOT_ROW_HEIGHT 70
#define MOST_DEVICES_IN_BOX 16

struct drawing {
    struct nml_text *out;
    const struct nml_snapshot *snapshot;
    const struct nml_machine *machine;
    const struct nml_place *places;
    struct nml_idset drawn_nodes;
};

/* What a finding may be about. */
struct part {
    int node;
    const char *device;
    bool is_slots;
};

static bool concerns(const struct nml_finding *finding, struct part part)
{
    const char *subject = finding->subject;
    struct nml_idset nodes = {0};

    if (finding->severity < NML_ADVICE) {
        return false;
    }
    if (part.is_slots) {
        return nml_category_of(finding->id) == NML_CATEGORY_DIMMS;
    }
    if (part.device) {
        return nml_string_starts_with(subject, "device:") &&
               strcmp(subject + strlen("device:"), part.device) == 0;
    }
    if (nml_string_starts_with(subject, "node:")) {
        return nml_idset_parse_list(subject + strlen("node:"), &nodes) == 0 &&
               nml_idset_has(&nodes, part.node);
    }
    return nml_category_of(finding->id) == NML_CATEGORY_NUMA_MODE;
}

/* The findings are sorted, so the first that applies is the worst. */
static const char *class_of(const struct drawing *drawing, struct part part)
{
    NML_FOR_EACH (finding, drawing->snapshot->findings) {
        if (concerns(finding, part)) {
            return nml_names_get(&nml_severity_names, finding->severity);
        }
    }
    return "";
}

static void put_flags(const struct drawing *drawing, struct part part)
{
    const struct nml_snapshot *snapshot = drawing->snapshot;

    NML_FOR_EACH (finding, snapshot->findings) {
        if (concerns(finding, part)) {
            nml_html(drawing->out, "<a class=\"flag %s\" href=\"#finding-%zu\" title=\"%s\">%s</a>",
                     nml_names_get(&nml_severity_names, finding->severity),
                     (size_t)(finding - snapshot->findings.items), finding->summary, finding->id);
        }
    }
}

static bool has_finding(const struct drawing *drawing, const char *id)
{
    NML_FOR_EACH (finding, drawing->snapshot->findings) {
        if (strcmp(finding->id, id) == 0) {
            return true;
        }
    }
    return false;
}

/* The indices of the cores that have any of the CPUs. */
static struct nml_idset cores_of(const struct drawing *drawing, const struct nml_idset *cpus)
{
    struct nml_idset cores = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        nml_idset_add(&cores, drawing->places[cpu].core);
    }
    return cores;
}

/* group may be NULL. */
static void put_cores(const struct drawing *drawing, const struct nml_l3_group *group,
                      const struct nml_idset *cpus)
{
    const struct nml_idset cores = cores_of(drawing, cpus);
    const int count = nml_idset_count(&cores);
    const int across = NML_MIN(count, count > MANY_CORES ? 2 * CORES_ACROSS : CORES_ACROSS);
    const int width = NML_MAX(across * CORE_PITCH + 8, 74);
    const int height = (count + NML_MAX(across, 1) - 1) / NML_MAX(across, 1) * CORE_PITCH + 22;
    const struct nml_phrase label =
        group ? nml_phrase_of("L3 %s",
                              group->size_bytes > 0 ? nml_size_phrase(group->size_bytes).text : "")
              : nml_phrase_of("%s", TR("Cores"));
    int index = 0;

    nml_html(drawing->out,
             "<svg width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\"><rect class=\"l3\" x=\".5\" "
             "y=\".5\" "
             "width=\"%d\" height=\"%d\" rx=\"3\"><title>%s: %s</title></rect>"
             "<text class=\"start tiny\" x=\"5\" y=\"13\">%s</text>",
             width, height, width, height, width - 1, height - 1, label.text,
             nml_idset_phrase(group ? &group->cpus : cpus).text, label.text);
    NML_FOR_EACH_ID (at, &cores) {
        const struct nml_core *core = &drawing->machine->cores.items[at];

        if (across > 0) {
            nml_html(drawing->out,
                     "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"9\" height=\"9\"><title>CPU "
                     "%s</title></rect>",
                     core->kind == NML_CORE_EFFICIENCY ? "efficiency" : "core",
                     5 + index % across * CORE_PITCH, 18 + index / across * CORE_PITCH,
                     nml_idset_phrase(&core->cpus).text);
            index++;
        }
    }
    nml_html(drawing->out, "</svg>");
}

/* With NML_UNKNOWN: whether the device belongs to no single node. */
static bool is_at(const struct drawing *drawing, const struct nml_device *device, int node)
{
    const int first = nml_idset_first(&device->nodes);
    const bool single =
        nml_idset_count(&device->nodes) == 1 && nml_node_by_id(drawing->machine, first);

    if (drawing->machine->counts.nodes == 1 && drawing->machine->nodes.count == 1) {
        return node >= 0;
    }
    return (single ? first : NML_UNKNOWN) == node;
}

static void put_devices(const struct drawing *drawing, int node)
{
    int plain = 0;

    nml_html(drawing->out, "<div>");
    NML_FOR_EACH (device, drawing->machine->devices) {
        const struct part part = {.device = device->name};
        const char *class = class_of(drawing, part);

        if (!is_at(drawing, device, node) || (!*class && plain++ >= MOST_DEVICES_IN_BOX)) {
            continue;
        }
        nml_html(drawing->out,
                 "<span class=\"device %s\" title=\"%s %s\"><span class=\"faint\">%s</span> %s",
                 class, device->pci ? device->pci : "", nml_links_phrase(device).text,
                 nml_device_kind_label(device->kind), device->name);
        if (node < 0 && !nml_idset_is_empty(&device->nodes)) {
            nml_html(drawing->out, " (%s)",
                     nml_phrase_of(TRN("node %s", "nodes %s", nml_idset_count(&device->nodes)),
                                   nml_idset_phrase(&device->nodes).text)
                         .text);
        }
        put_flags(drawing, part);
        nml_html(drawing->out, "</span>");
    }
    if (plain > MOST_DEVICES_IN_BOX) {
        nml_html(drawing->out, "<small>%s</small>",
                 nml_phrase_of(TR(" and %d more"), plain - MOST_DEVICES_IN_BOX).text);
    }
    nml_html(drawing->out, "</div>");
}

static struct nml_phrase describe_memory(const struct nml_node *node)
{
    if (node->memory_bytes <= 0) {
        return nml_phrase_of("%s", node->memory_bytes == 0 ? TR("no memory") : "");
    }
    return nml_phrase_of("%s %s", node->memory_kind ? node->memory_kind : "",
                         nml_size_phrase(node->memory_bytes).text);
}

/* cpus are those of the node that are in this socket. */
static void put_node(struct drawing *drawing, const struct nml_node *node,
                     const struct nml_idset *cpus)
{
    const struct part part = {.node = node->id};
    const bool again = nml_idset_has(&drawing->drawn_nodes, node->id);
    struct nml_idset left = *cpus;
    struct nml_idset groups = {0};
    struct nml_idset other_cores;

    nml_html(drawing->out, "<div class=\"node %s\"><p><b>%s</b><span>%s</span></p>",
             class_of(drawing, part), nml_phrase_of(TR("Node %d"), node->id).text,
             again ? TR("also on another socket") : describe_memory(node).text);
    put_flags(drawing, part);
    if (!nml_idset_is_empty(cpus)) {
        struct nml_text list = {0};

        nml_idset_write(cpus, &list);
        nml_html(drawing->out, "<p class=\"faint\">CPU %s</p>", nml_text_string(&list));
        drawing->out->failed |= nml_text_release(&list) < 0;
    }
    NML_FOR_EACH_ID (cpu, cpus) {
        nml_idset_add(&groups, drawing->places[cpu].l3_group);
    }
    NML_FOR_EACH_ID (at, &groups) {
        const struct nml_l3_group *group = &drawing->machine->l3_groups.items[at];
        const struct nml_idset own = nml_idset_and(&group->cpus, &left);

        if (!nml_idset_is_empty(&own)) {
            put_cores(drawing, group, &own);
            left = nml_idset_minus(&left, &own);
        }
    }
    other_cores = cores_of(drawing, &left);
    if (!nml_idset_is_empty(&other_cores)) {
        put_cores(drawing, NULL, &left);
    }
    if (!again) {
        put_devices(drawing, node->id);
    }
    nml_html(drawing->out, "</div>\n");
    nml_idset_add(&drawing->drawn_nodes, node->id);
}

static int count_identical(const struct nml_dimms *dimms, const struct nml_dimm *slot)
{
    int count = 0;

    NML_FOR_EACH (other, *dimms) {
        count += other->size_bytes == slot->size_bytes && other->ranks == slot->ranks;
    }
    return count;
}

static bool is_like_earlier(const struct nml_dimms *dimms, const struct nml_dimm *slot)
{
    for (const struct nml_dimm *other = dimms->items; other < slot; other++) {
        if (other->size_bytes == slot->size_bytes && other->ranks == slot->ranks) {
            return true;
        }
    }
    return false;
}

static int count_most_identical(const struct nml_dimms *dimms)
{
    int most = 0;

    NML_FOR_EACH (slot, *dimms) {
        if (slot->size_bytes && !is_like_earlier(dimms, slot)) {
            const int identical = count_identical(dimms, slot);

            most = NML_MAX(most, identical);
        }
    }
    return most;
}

static const char *class_of_slot(const struct drawing *drawing, const struct nml_dimm *slot,
                                 int most_identical)
{
    const struct nml_dimms *dimms = &drawing->machine->dimms;

    if (slot->size_bytes == 0) {
        return has_finding(drawing, "channels-unpopulated") &&
                       (!slot->channel || nml_channel_of(dimms, slot).modules == 0)
                   ? "vacant problem"
                   : "vacant";
    }
    if (has_finding(drawing, "dimms-mixed") && !slot->persistent &&
        count_identical(dimms, slot) < most_identical) {
        return "module problem";
    }
    return has_finding(drawing, "dimm-speed-below-rated") && slot->speed_mts < slot->rated_mts
               ? "module advice"
               : "module";
}

static void put_slot(const struct drawing *drawing, const struct nml_dimm *slot, int index,
                     int most_identical)
{
    const int x = 2 + index % SLOTS_ACROSS * SLOT_PITCH;
    const int y = 2 + index / SLOTS_ACROSS * SLOT_ROW_HEIGHT;
    const struct nml_phrase size =
        slot->size_bytes ? nml_size_phrase(slot->size_bytes) : nml_phrase_of("%s", TR("empty"));

    nml_html(drawing->out,
             "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"23\" height=\"48\" rx=\"2\"><title>%s: "
             "%s %s</title></rect>",
             class_of_slot(drawing, slot, most_identical), x, y, slot->locator ? slot->locator : "",
             size.text,
             slot->size_bytes && slot->speed_mts > 0
                 ? nml_phrase_of("%d MT/s", slot->speed_mts).text
                 : "");
    if (slot->size_bytes > 0) {
        nml_html(drawing->out, "<text class=\"on-module\" x=\"%d.5\" y=\"%d\">%.3g</text>", x + 11,
                 y + 28, (double)slot->size_bytes / NML_GIB);
    }
    if (slot->channel && strlen(slot->channel) <= 4) {
        nml_html(drawing->out, "<text class=\"tiny\" x=\"%d.5\" y=\"%d\">%s</text>", x + 11, y + 61,
                 slot->channel);
    }
}

static void put_slots(const struct drawing *drawing, int socket)
{
    const struct nml_dimms *dimms = &drawing->machine->dimms;
    const int slots = nml_population_of(dimms, socket).slots;
    const int width = NML_MIN(slots, SLOTS_ACROSS) * SLOT_PITCH;
    const int height = (slots + SLOTS_ACROSS - 1) / SLOTS_ACROSS * SLOT_ROW_HEIGHT;
    struct nml_text line = {0};
    bool marked = false;
    const int most_identical =
        has_finding(drawing, "dimms-mixed") ? count_most_identical(dimms) : 0;
    int index = 0;

    if (slots == 0) {
        return;
    }
    nml_html(drawing->out,
             "<div class=\"slots\"><svg width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">", width,
             height, width, height);
    NML_FOR_EACH (slot, *dimms) {
        if (slot->socket == socket) {
            put_slot(drawing, slot, index++, most_identical);
            marked |= strchr(class_of_slot(drawing, slot, most_identical), ' ') != NULL;
        }
    }
    nml_describe_dimms(drawing->machine, socket, &line);
    nml_html(drawing->out, "</svg><p><small>%s%s: %s</small></p>", TR("DIMMs"),
             drawing->machine->dimms_listed == NML_SOME_SLOTS ? TR(" (not all slots are listed)")
                                                              : "",
             nml_text_string(&line));
    if (marked) {
        put_flags(drawing, (struct part){.is_slots = true});
    }
    nml_html(drawing->out, "</div>\n");
    drawing->out->failed |= nml_text_release(&line) < 0;
}

static bool shows_slots(const struct nml_machine *machine)
{
    /* A hypervisor makes up the slots that it shows. */
    return machine->virtual_machine != NML_YES;
}

/* Slots count their sockets from 0, in the order of the packages. */
static void put_socket(struct drawing *drawing, int index)
{
    const struct nml_machine *machine = drawing->machine;
    const struct nml_package *package = &machine->packages.items[index];
    const struct nml_sparse_set sparse = nml_sparse_set_of(&package->cpus);
    const struct nml_idset own_cores = cores_of(drawing, &package->cpus);
    const int cores = nml_idset_count(&own_cores);

    nml_html(drawing->out,
             "<section class=\"card%s\">\n<h3>%s <small>%s</small></h3>\n<div class=\"nodes\">\n",
             machine->packages.count == 1 ? " wide" : "",
             nml_phrase_of(TR("Socket %d"), nml_socket_number(machine, (size_t)index)).text,
             cores > 0 ? nml_phrase_of(TRN("%d core", "%d cores", cores), cores).text : "");
    NML_FOR_EACH (node, machine->nodes) {
        if (nml_sparse_set_meets(&sparse, &node->cpus)) {
            const struct nml_idset cpus = nml_idset_and(&node->cpus, &package->cpus);

            put_node(drawing, node, &cpus);
        }
    }
    nml_html(drawing->out, "</div>\n");
    if (shows_slots(machine)) {
        put_slots(drawing, index);
    }
    nml_html(drawing->out, "</section>\n");
}

/* Whatever belongs to no socket that is known. */
static void put_rest(struct drawing *drawing)
{
    const struct nml_machine *machine = drawing->machine;
    const int sockets = (int)machine->packages.count;
    bool has_devices = false;

    if (nml_idset_count(&drawing->drawn_nodes) < (int)machine->nodes.count) {
        nml_html(
            drawing->out, "<section class=\"card wide\">\n<h3>%s</h3>\n<div class=\"nodes\">\n",
            nml_idset_is_empty(&drawing->drawn_nodes) ? TR("Nodes") : TR("Nodes without CPUs"));
        NML_FOR_EACH (node, machine->nodes) {
            if (!nml_idset_has(&drawing->drawn_nodes, node->id)) {
                put_node(drawing, node, &node->cpus);
            }
        }
        nml_html(drawing->out, "</div>\n</section>\n");
    }
    for (int socket = INT_MIN; shows_slots(machine) && nml_next_socket(&machine->dimms, &socket);) {
        if (socket < 0 || socket >= sockets) {
            nml_html(drawing->out, "<section class=\"card\">\n<h3>%s</h3>\n",
                     socket < 0 ? TR("DIMMs") : nml_phrase_of(TR("Socket %d"), socket).text);
            put_slots(drawing, socket);
            nml_html(drawing->out, "</section>\n");
        }
    }
    NML_FOR_EACH (device, machine->devices) {
        has_devices |= is_at(drawing, device, NML_UNKNOWN);
    }
    if (has_devices) {
        nml_html(drawing->out, "<section class=\"card wide\">\n<h3>%s</h3>\n",
                 TR("Devices that belong to no single node"));
        put_devices(drawing, NML_UNKNOWN);
        nml_html(drawing->out, "</section>\n");
    }
}

/* The drawing has no place for distances, offline CPUs, limits, or parts that are only counted. */
static void put_details(struct nml_text *out, const char *text, bool open)
{
    nml_html(out, "<details class=\"card\"%s>\n<summary>%s</summary>\n<pre>%s</pre>\n</details>\n",
             open ? " open" : "", TR("Details: cores, caches, usable CPUs and node distances"),
             text);
}

void nml_html_machine(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    const size_t parts = machine->nodes.count + machine->packages.count + machine->dimms.count +
                         machine->devices.count;
    struct nml_place *places = nml_places_new(machine);
    struct drawing drawing = {out, snapshot, machine, places, {{0}, false}};
    struct nml_text details = {0};
    const struct nml_page page = nml_html_text_page(&details);

    nml_view_machine(&page, machine);
    if (places && (parts > 0 || details.length > 0)) {
        nml_html(out, "<h2>%s</h2>\n<div class=\"pairs\">\n", TR("Machine"));
        for (size_t i = 0; i < machine->packages.count; i++) {
            put_socket(&drawing, (int)i);
        }
        put_rest(&drawing);
        nml_html(out, "</div>\n");
    }
    if (details.length > 0) {
        put_details(out, details.data, parts == 0);
    }
    out->failed |= nml_text_release(&details) < 0 || !places;
    free(places);
}
