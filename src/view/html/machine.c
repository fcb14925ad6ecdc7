/* The drawing of the machine: a card for each socket, with its nodes and its slots. */
#include "view/html/machine.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/diagnose.h"
#include "model/host/gpus.h"
#include "view/captions.h"

#define CORE_PITCH 11
#define CORES_ACROSS 8
#define MANY_CORES 32
#define MOST_DEVICES_IN_BOX 16

/* What to write at one node of several, where the summary would list them all again. */
static const struct {
    const char *id;
    enum nml_severity least;
    const char *words;
} node_words[] = {
    {"node-without-memory", NML_NOTE, TR_LATER("CPUs but no memory")},
    {"node-memory-uneven", NML_NOTE, TR_LATER("Less memory than comparable nodes")},
    /* Its note is about runs that disagree. */
    {"node-bandwidth-uneven", NML_ADVICE, TR_LATER("Less bandwidth than comparable nodes")},
    {"node-latency-uneven", NML_ADVICE, TR_LATER("Higher latency than comparable nodes")},
    {"node-memory-exhausted", NML_NOTE, TR_LATER("Full while another node has room")},
    {"numa-misses", NML_NOTE, TR_LATER("Allocations went to other nodes")},
    {"hugepages-uneven", NML_NOTE, TR_LATER("Uneven pools of huge pages")},
    {"split-l3", NML_NOTE, TR_LATER("Several L3 caches")},
};

static const char *words_at_node(const struct nml_finding *finding)
{
    for (size_t i = 0; i < NML_COUNT(node_words); i++) {
        if (strcmp(finding->id, node_words[i].id) == 0 &&
            finding->severity >= node_words[i].least) {
            return TR(node_words[i].words);
        }
    }
    return finding->summary;
}

void nml_draw_flag(struct nml_machine_drawing *drawing, const struct nml_finding *finding,
                   const char *words, const char *detail)
{
    const size_t number = (size_t)(finding - drawing->snapshot->findings.items);

    nml_html(drawing->out,
             "<a class=\"flag %s\" href=\"#finding-%zu\"><b>%s</b> %s%s<small>%s</small></a>",
             nml_names_get(&nml_severity_names, finding->severity), number,
             nml_severity_tag(finding->severity), words,
             finding->confidence == NML_LIKELY ? TR(" (likely)") : "", detail);
    drawing->flagged[number] = true;
}

static struct nml_idset nodes_concerned(const struct nml_machine_drawing *drawing,
                                        const struct nml_finding *finding)
{
    struct nml_idset nodes = {0};

    if (nml_string_starts_with(finding->subject, "node:")) {
        return nml_idset_parse_list(finding->subject + strlen("node:"), &nodes) == 0
                   ? nodes
                   : (struct nml_idset){0};
    }
    return nml_category_of(finding->id) == NML_CATEGORY_NUMA_MODE ? nml_node_ids(drawing->machine)
                                                                  : nodes;
}

static bool covers(const struct nml_idset *set, const struct nml_idset *part)
{
    return !nml_idset_is_empty(part) && nml_idset_includes(set, part);
}

/* A finding is written once at the largest part that it covers: machine, socket or node. */
static void put_node_flags(struct nml_machine_drawing *drawing, const struct nml_idset *part,
                           const struct nml_idset *around)
{
    NML_FOR_EACH (finding, drawing->snapshot->findings) {
        const struct nml_idset nodes = nodes_concerned(drawing, finding);

        if (covers(&nodes, part) && !covers(&nodes, around)) {
            const bool is_one_of_several =
                nml_idset_count(part) == 1 && nml_idset_count(&nodes) > 1;

            nml_draw_flag(drawing, finding,
                          is_one_of_several ? words_at_node(finding) : finding->summary, "");
        }
    }
}

/* The findings are sorted, so the first that applies is the worst. A note is no fault. */
static const char *class_of_node(const struct nml_machine_drawing *drawing, int node)
{
    NML_FOR_EACH (finding, drawing->snapshot->findings) {
        const struct nml_idset nodes = nodes_concerned(drawing, finding);

        if (finding->severity >= NML_ADVICE && nml_idset_has(&nodes, node)) {
            return nml_names_get(&nml_severity_names, finding->severity);
        }
    }
    return "";
}

static bool concerns_device(const struct nml_finding *finding, const struct nml_device *device)
{
    return nml_string_starts_with(finding->subject, "device:") &&
           strcmp(finding->subject + strlen("device:"), device->name) == 0;
}

static const char *class_of_device(const struct nml_machine_drawing *drawing,
                                   const struct nml_device *device)
{
    NML_FOR_EACH (finding, drawing->snapshot->findings) {
        if (concerns_device(finding, device)) {
            return nml_names_get(&nml_severity_names, finding->severity);
        }
    }
    return "";
}

/* The indices of the cores that have any of the CPUs. */
static struct nml_idset cores_of(const struct nml_machine_drawing *drawing,
                                 const struct nml_idset *cpus)
{
    struct nml_idset cores = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        nml_idset_add(&cores, drawing->places[cpu].core);
    }
    return cores;
}

/* group may be NULL. */
static void put_cores(const struct nml_machine_drawing *drawing, const struct nml_l3_group *group,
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
static bool is_at(const struct nml_machine_drawing *drawing, const struct nml_device *device,
                  int node)
{
    const int first = nml_idset_first(&device->nodes);
    const bool single =
        nml_idset_count(&device->nodes) == 1 && nml_node_by_id(drawing->machine, first);

    if (drawing->machine->counts.nodes == 1 && drawing->machine->nodes.count == 1) {
        return node >= 0;
    }
    return (single ? first : NML_UNKNOWN) == node;
}

static void put_devices(struct nml_machine_drawing *drawing, int node)
{
    const struct nml_gpus gpus = nml_list_gpus(drawing->machine);
    int plain = 0;

    nml_html(drawing->out, "<div>");
    NML_FOR_EACH (device, drawing->machine->devices) {
        const char *class = class_of_device(drawing, device);

        if (!is_at(drawing, device, node) || (!*class && plain++ >= MOST_DEVICES_IN_BOX)) {
            continue;
        }
        nml_html(drawing->out,
                 "<span class=\"device %s\" title=\"%s %s\"><span class=\"faint\">%s</span> %s",
                 class, device->pci ? device->pci : "", nml_links_phrase(device).text,
                 nml_device_kind_label(device->kind), nml_device_label(&gpus, device).text);
        if (node < 0 && !nml_idset_is_empty(&device->nodes)) {
            nml_html(drawing->out, " (%s)",
                     nml_phrase_of(TRN("node %s", "nodes %s", nml_idset_count(&device->nodes)),
                                   nml_idset_phrase(&device->nodes).text)
                         .text);
        }
        NML_FOR_EACH (finding, drawing->snapshot->findings) {
            if (concerns_device(finding, device)) {
                nml_draw_flag(drawing, finding, finding->summary, "");
            }
        }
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

/* cpus are those of the node that are in this socket. around has the nodes of the next larger part.
 */
static void put_usage(struct nml_text *out, const struct nml_node *node)
{
    struct nml_phrase list;

    if (node->usage.free_bytes < 0 || node->memory_bytes == 0) {
        return;
    }
    list = nml_phrase_of(TR("%s free"), nml_size_phrase(node->usage.free_bytes).text);
    if (node->usage.cache_bytes >= 0) {
        nml_phrase_append(
            &list, TR(", "),
            nml_phrase_of(TR("%s of page cache"), nml_size_phrase(node->usage.cache_bytes).text)
                .text);
    }
    nml_html(out, "<p class=\"faint\">%s</p>", list.text);
}

static void put_node(struct nml_machine_drawing *drawing, const struct nml_node *node,
                     const struct nml_idset *cpus, const struct nml_idset *around)
{
    struct nml_idset itself = {0};
    const bool again = nml_idset_has(&drawing->drawn_nodes, node->id);
    struct nml_idset left = *cpus;
    struct nml_idset groups = {0};
    struct nml_idset other_cores;

    nml_html(drawing->out, "<div class=\"node %s\"><p><b>%s</b><span>%s</span></p>",
             class_of_node(drawing, node->id), nml_phrase_of(TR("Node %d"), node->id).text,
             again ? TR("also on another socket") : describe_memory(node).text);
    nml_idset_add(&itself, node->id);
    put_node_flags(drawing, &itself, around);
    if (!again) {
        put_usage(drawing->out, node);
    }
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

static bool shows_slots(const struct nml_machine *machine)
{
    /* A hypervisor makes up the slots that it shows. */
    return machine->virtual_machine != NML_YES;
}

/* Slots count their sockets from 0, in the order of the packages. */
static void put_socket(struct nml_machine_drawing *drawing, int index)
{
    const struct nml_machine *machine = drawing->machine;
    const struct nml_package *package = &machine->packages.items[index];
    const struct nml_sparse_set sparse = nml_sparse_set_of(&package->cpus);
    const struct nml_idset own_cores = cores_of(drawing, &package->cpus);
    const int cores = nml_idset_count(&own_cores);
    const struct nml_idset all = nml_node_ids(machine);
    struct nml_idset nodes = {0};

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_sparse_set_meets(&sparse, &node->cpus)) {
            nml_idset_add(&nodes, node->id);
        }
    }
    nml_html(drawing->out, "<section class=\"card%s\">\n<h3>%s <small>%s</small></h3>\n",
             machine->packages.count == 1 ? " wide" : "",
             nml_phrase_of(TR("Socket %d"), nml_socket_number(machine, (size_t)index)).text,
             cores > 0 ? nml_phrase_of(TRN("%d core", "%d cores", cores), cores).text : "");
    if (nml_idset_count(&nodes) > 1) {
        put_node_flags(drawing, &nodes, &all);
    }
    nml_html(drawing->out, "<div class=\"nodes\">\n");
    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(&nodes, node->id)) {
            const struct nml_idset cpus = nml_idset_and(&node->cpus, &package->cpus);

            put_node(drawing, node, &cpus, nml_idset_count(&nodes) > 1 ? &nodes : &all);
        }
    }
    nml_html(drawing->out, "</div>\n");
    if (shows_slots(machine)) {
        nml_draw_slots(drawing, index);
    }
    nml_html(drawing->out, "</section>\n");
}

/* Whatever belongs to no socket that is known. */
static void put_rest(struct nml_machine_drawing *drawing)
{
    const struct nml_machine *machine = drawing->machine;
    const int sockets = (int)machine->packages.count;
    const struct nml_idset all = nml_node_ids(machine);
    bool has_devices = false;

    if (nml_idset_count(&drawing->drawn_nodes) < (int)machine->nodes.count) {
        nml_html(
            drawing->out, "<section class=\"card wide\">\n<h3>%s</h3>\n<div class=\"nodes\">\n",
            nml_idset_is_empty(&drawing->drawn_nodes) ? TR("Nodes") : TR("Nodes without CPUs"));
        NML_FOR_EACH (node, machine->nodes) {
            if (!nml_idset_has(&drawing->drawn_nodes, node->id)) {
                put_node(drawing, node, &node->cpus, &all);
            }
        }
        nml_html(drawing->out, "</div>\n</section>\n");
    }
    for (int socket = INT_MIN; shows_slots(machine) && nml_next_socket(&machine->dimms, &socket);) {
        if (socket < 0 || socket >= sockets) {
            nml_html(drawing->out, "<section class=\"card\">\n<h3>%s</h3>\n",
                     socket < 0 ? TR("DIMMs") : nml_phrase_of(TR("Socket %d"), socket).text);
            nml_draw_slots(drawing, socket);
            nml_html(drawing->out, "</section>\n");
        }
    }
    NML_FOR_EACH (device, machine->devices) {
        has_devices |= is_at(drawing, device, NML_UNKNOWN);
    }
    if (has_devices) {
        nml_html(drawing->out, "<section class=\"card wide\">\n<h3>%s</h3>\n",
                 TR("Devices that belong to no single node"));
        NML_FOR_EACH (finding, drawing->snapshot->findings) {
            if (strcmp(finding->id, "device-node-unknown") == 0) {
                nml_draw_flag(drawing, finding, finding->summary, "");
            }
        }
        put_devices(drawing, NML_UNKNOWN);
        nml_html(drawing->out, "</section>\n");
    }
}

/* It takes every finding that no part has taken. */
static void put_whole_machine(struct nml_machine_drawing *drawing)
{
    const struct nml_snapshot *snapshot = drawing->snapshot;

    if (!memchr(drawing->flagged, false, snapshot->findings.count)) {
        return;
    }
    nml_html(drawing->out, "<section class=\"card wide\">\n<h3>%s</h3>\n", TR("The whole machine"));
    NML_FOR_EACH (finding, snapshot->findings) {
        if (!drawing->flagged[finding - snapshot->findings.items]) {
            nml_draw_flag(drawing, finding, finding->summary, "");
        }
    }
    nml_html(drawing->out, "</section>\n");
}

static void put_drawing(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    struct nml_place *places = nml_places_new(machine);
    bool *flagged = calloc(snapshot->findings.count + 1, sizeof(*flagged));
    struct nml_text parts = {0};
    struct nml_machine_drawing drawing = {&parts, snapshot, machine, places, .flagged = flagged};

    if (places && flagged) {
        for (size_t i = 0; i < machine->packages.count; i++) {
            put_socket(&drawing, (int)i);
        }
        put_rest(&drawing);
        drawing.out = out;
        nml_html(out, "<div class=\"pairs\">\n");
        put_whole_machine(&drawing);
        nml_text_printf(out, "%s</div>\n", nml_text_string(&parts));
    }
    out->failed |= nml_text_release(&parts) < 0 || !places || !flagged;
    free(places);
    free(flagged);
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
    struct nml_text details = {0};
    const struct nml_page page = nml_html_text_page(&details);

    nml_view_machine(&page, machine);
    if (parts > 0 || details.length > 0) {
        nml_html(out, "<h2>%s</h2>\n", TR("Machine"));
        put_drawing(out, snapshot);
    }
    if (details.length > 0) {
        put_details(out, details.data, parts == 0);
    }
    out->failed |= nml_text_release(&details) < 0;
}
