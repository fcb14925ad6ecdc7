/* lspci, whole or grepped: each card's node and link, and what its slot can do. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/command.h"
#include "import/tools/pasted_device.h"

#define MOST_IDLE_LINES 24
/* sudo and pcilib may print something between the command and its output. */
#define LINES_TO_COMMAND 3

/* The vendors whose VGA function is a real GPU, not the console of a BMC or a hypervisor. */
static const char *const gpu_vendors[] = {"NVIDIA", "nVidia", "Advanced Micro", "Intel"};

/* What was read about one PCI function. */
struct function {
    /* Empty if the text does not show it. */
    struct nml_phrase address;
    /* Unknown if it is not to be listed. */
    enum nml_device_kind kind;
    bool has_heading;
    bool has_details;
    int line;
    int node;
    /* Of a bridge: the bus behind it. */
    struct nml_phrase secondary_bus;
    bool has_capability;
    bool has_status;
    struct nml_pcie_link link;
};

struct listing {
    struct function function;
    /* The command selected devices, so that a link without a heading is not a bridge's. */
    bool selected;
    bool denied;
    int links_without_device;
    /* The addresses so far; and for each bus such as "0000:3b", its bridge's [GT/s, lanes]. */
    json_t *seen;
};

/* Returns the text after the address: "Ethernet controller [0200]: Mellanox ...". */
static const char *read_heading(const char *line, struct nml_phrase *address)
{
    const char *rest = nml_scan_pci_address(line, address);
    const char *colon = rest && *rest == ' ' ? strstr(rest, ": ") : NULL;

    return colon && colon > rest + 1 && (rest[1] == '3' || (rest[1] >= 'A' && rest[1] <= 'Z'))
               ? rest + 1
               : NULL;
}

static bool is_link_line(const char *line)
{
    return (nml_scan(line, "LnkCap:") || nml_scan(line, "LnkSta:")) && strstr(line, "Speed");
}

/* The fields that lspci prints directly under a heading. lscpu has "Flags" too. */
static bool is_detail(const char *line)
{
    static const char keys[] =
        "Subsystem|DeviceName|Physical Slot|Control|Status|Latency|Interrupt|"
        "IOMMU group|Bus|Capabilities|Kernel driver in use|Kernel modules";
    struct nml_phrase key;

    return nml_split_field(line, &key) &&
           (strcmp(key.text, "Flags") == 0 ? strstr(line, "devsel") != NULL
                                           : nml_string_has_word(keys, "|", key.text));
}

static const char *find_command(const char *line)
{
    const char *command = strstr(line, "lspci");

    return command && nml_ends_word(command + strlen("lspci")) ? command : NULL;
}

static const char *find_earlier_command(const struct nml_paste *paste)
{
    const char *command = NULL;

    for (int back = 1; !command && back <= LINES_TO_COMMAND; back++) {
        const char *line = nml_paste_peek(paste, -back);

        command = find_command(line);
        if (nml_prompt_of(line).command) {
            break;
        }
    }
    return command;
}

static bool claims(const struct nml_paste *paste)
{
    struct nml_phrase address;
    int64_t node;

    if (nml_scan(paste->line, "NUMA node: %d", &node)) {
        return is_link_line(nml_paste_peek(paste, 1)) || find_earlier_command(paste);
    }
    if (nml_scan(paste->line, "Flags:")) {
        return is_detail(paste->line);
    }
    return is_link_line(paste->line) || read_heading(paste->line, &address);
}

static void begin_function(struct function *function, enum nml_device_kind kind)
{
    *function = (struct function){
        .kind = kind,
        .node = NML_UNKNOWN,
        .link = {.speed_gts = NAN,
                 .width = NML_UNKNOWN,
                 .device_speed_gts = NAN,
                 .device_width = NML_UNKNOWN,
                 .slot_speed_gts = NAN,
                 .slot_width = NML_UNKNOWN},
    };
}

/* The address follows -s, which may end a group of options, and may lack the function. */
static void read_command(const char *command, struct listing *listing)
{
    struct nml_phrase word;

    begin_function(&listing->function, NML_DEVICE_OTHER);
    listing->selected = false;
    while ((command = nml_scan(command, " %w", &word)) && word.text[0] != '|') {
        const char *option = word.text[0] == '-' ? strpbrk(word.text, "sd") : NULL;
        const char *value = option && option[1] ? option + 1 : command + (*command == ' ');

        listing->selected |= option != NULL;
        if (option && *option == 's') {
            value += *value == '"' || *value == '\'';
            nml_scan_pci_address(nml_phrase_of("%.*s.0", (int)strcspn(value, " |'\""), value).text,
                                 &listing->function.address);
        }
    }
}

static enum nml_device_kind kind_of(const char *heading)
{
    if (strcasestr(heading, "Virtual Function")) {
        return NML_DEVICE_UNKNOWN;
    }
    for (size_t i = 0; nml_scan(heading, "VGA") && i < NML_COUNT(gpu_vendors); i++) {
        if (nml_scan(nml_scan(strstr(heading, ": "), ": "), gpu_vendors[i])) {
            return NML_DEVICE_GPU;
        }
    }
    return nml_kind_of_pci_class(heading);
}

static const char *after(const char *line, const char *words)
{
    const char *found = strstr(line, words);

    return found ? found + strlen(words) : NULL;
}

/* pciutils 3.6 marks both "(ok)" and "(downgraded)"; since 3.8, only the latter. */
static bool is_marked(const char *value, const char *mark)
{
    return value && nml_scan(value + strcspn(value, " ,"), mark);
}

static void read_status(const char *speed, const char *width, struct function *function)
{
    struct nml_pcie_link *link = &function->link;
    const bool slow = is_marked(speed, " (downgraded");
    const bool narrow = is_marked(width, " (downgraded");

    link->speed_gts = nml_link_speed_gts(speed);
    link->width = nml_link_width(width);
    if (function->has_capability || !(slow || narrow || is_marked(width, " (ok"))) {
        return;
    }
    link->speed_downgraded = slow ? NML_YES : NML_MAYBE;
    link->width_downgraded = narrow ? NML_YES : NML_MAYBE;
    link->device_speed_gts = slow ? (double)NAN : link->speed_gts;
    link->device_width = narrow ? NML_UNKNOWN : link->width;
}

static int note_bridge(struct listing *listing)
{
    const struct function *bridge = &listing->function;
    const char *address = bridge->address.text;
    const struct nml_phrase bus =
        nml_phrase_of("%.*s:%s", (int)strcspn(address, ":"), address, bridge->secondary_bus.text);

    return bridge->link.device_speed_gts > 0 &&
                   json_object_set_new(listing->seen, bus.text,
                                       json_pack("[fi]", bridge->link.device_speed_gts,
                                                 bridge->link.device_width)) < 0
               ? -ENOMEM
               : 0;
}

static int end_function(struct nml_paste *paste, struct listing *listing)
{
    const struct function *function = &listing->function;
    const bool linked = function->link.width > 0 && function->link.speed_gts > 0;
    const char *address = function->address.text[0] ? function->address.text : NULL;
    struct nml_device *device;
    int rc;

    if (address && (function->has_heading || linked) &&
        json_object_set_new(listing->seen, address, json_null()) < 0) {
        return -ENOMEM;
    }
    if (function->secondary_bus.text[0]) {
        return note_bridge(listing);
    }
    if (function->kind == NML_DEVICE_UNKNOWN ||
        !(function->has_heading || linked || (address && function->node >= 0))) {
        return 0;
    }
    rc = nml_paste_add_device(
        paste, function->kind,
        address ? NULL : nml_phrase_of("device-on-line-%d", function->line).text, address, &device);
    if (rc == 0 && function->node >= 0) {
        device->nodes = nml_idset_of(function->node);
    }
    if (rc == 0 && linked) {
        device->pcie = function->link;
    }
    return rc;
}

/* A field came again without a heading: grep has dropped the headings between the two. */
static int begin_unnamed_function(struct nml_paste *paste, struct listing *listing)
{
    const bool named = listing->function.address.text[0];
    const bool wanted = listing->selected && !named && listing->function.kind == NML_DEVICE_OTHER;
    const int rc = named || wanted ? end_function(paste, listing) : 0;

    listing->links_without_device += !listing->selected;
    begin_function(&listing->function, wanted ? NML_DEVICE_OTHER : NML_DEVICE_UNKNOWN);
    return rc;
}

static int read_link(struct nml_paste *paste, struct listing *listing)
{
    struct function *function = &listing->function;
    const bool status = nml_scan(paste->line, "LnkSta");
    const char *speed = after(paste->line, "Speed ");
    const char *width = after(paste->line, "Width ");
    const int rc = function->has_status || (function->has_capability && !status)
                       ? begin_unnamed_function(paste, listing)
                       : 0;

    /* lspci prints more after a narrow width, so this is an "x16" that was cut. */
    if (width && strcmp(width, "x1") == 0 && !*nml_paste_peek(paste, 1)) {
        width = NULL;
    }
    if (status) {
        read_status(speed, width, function);
        function->has_status = true;
        function->line = nml_paste_line(paste, 0)->number;
    } else {
        function->link.device_speed_gts = nml_link_speed_gts(speed);
        function->link.device_width = nml_link_width(width);
        function->has_capability = true;
    }
    return rc;
}

static int read_node(struct nml_paste *paste, struct listing *listing, int64_t node)
{
    const struct function *function = &listing->function;
    int rc = nml_paste_check_node(paste, node);

    if (rc == 0 && function->node >= 0) {
        rc = begin_unnamed_function(paste, listing);
    }
    listing->function.node = rc == 0 ? (int)node : NML_UNKNOWN;
    return rc;
}

static int read_detail(struct nml_paste *paste, struct listing *listing)
{
    const char *line = paste->line;
    /* -v has the node among the flags. */
    const char *node_text =
        nml_scan(line, "Flags:") ? after(line, "NUMA node") : nml_scan(line, "NUMA node:");
    const char *bus = nml_scan(line, "Bus: primary=") ? after(line, "secondary=") : NULL;
    int64_t node;

    if (is_link_line(line)) {
        nml_paste_use(paste);
        return read_link(paste, listing);
    }
    if (nml_scan(node_text, " %d", &node)) {
        nml_paste_use(paste);
        return read_node(paste, listing, node);
    }
    if (bus) {
        listing->function.secondary_bus = nml_phrase_of("%.2s", bus);
    }
    if (nml_scan(line, "Capabilities:")) {
        listing->denied |= listing->function.kind && strstr(line, "access denied");
        if (strstr(line, "Express") && (strstr(line, " Port") || strstr(line, "Bridge"))) {
            listing->function.kind = NML_DEVICE_UNKNOWN;
        }
    }
    /* The rest of a function's block says nothing that is needed. */
    listing->function.has_details |= is_detail(line);
    if (is_detail(line) || (listing->function.has_details && paste->idle_lines == 1 &&
                            !nml_paste_line(paste, 0)->after_blank)) {
        nml_paste_use(paste);
    }
    return 0;
}

/* Returns 1 at an address that was listed before. */
static int read_line(struct nml_paste *paste, struct listing *listing)
{
    struct nml_phrase address;
    const char *heading = read_heading(paste->line, &address);
    const char *command = find_command(paste->line);
    int rc;

    if (!heading && !command && !nml_prompt_of(paste->line).command) {
        return read_detail(paste, listing);
    }
    rc = end_function(paste, listing);
    read_command(heading ? NULL : command, listing);
    if (heading) {
        listing->function.address = address;
        listing->function.kind = kind_of(heading);
        listing->function.has_heading = true;
    }
    if (rc == 0 && json_object_get(listing->seen, listing->function.address.text)) {
        begin_function(&listing->function, NML_DEVICE_UNKNOWN);
        return 1;
    }
    if (heading) {
        nml_paste_use(paste);
    }
    return rc;
}

/* A bridge may be pasted before or after its card. */
static void find_slots(struct nml_machine *machine, const struct listing *listing)
{
    NML_FOR_EACH (device, machine->devices) {
        if (device->pci && device->pcie.width > 0) {
            const int length = (int)(strrchr(device->pci, ':') - device->pci);

            json_unpack(
                json_object_get(listing->seen, nml_phrase_of("%.*s", length, device->pci).text),
                "[fi]", &device->pcie.slot_speed_gts, &device->pcie.slot_width);
        }
    }
}

static int warn(struct nml_snapshot *part, const struct listing *listing)
{
    const int rc = listing->denied
                       ? nml_snapshot_warn(part, "lspci shows the PCIe links only to root; run "
                                                 "sudo lspci -vv")
                       : 0;

    return rc == 0 && listing->links_without_device > 0
               ? nml_snapshot_warn(part, "some of lspci's lines are not used, because grep removed "
                                         "the lines that name their devices; paste the whole "
                                         "output of sudo lspci -vv")
               : rc;
}

static int read_lspci(struct nml_paste *paste)
{
    struct listing listing = {.seen = json_object()};
    int rc;

    if (!listing.seen) {
        return -ENOMEM;
    }
    read_command(find_earlier_command(paste), &listing);
    do {
        rc = read_line(paste, &listing);
    } while (rc == 0 && nml_paste_next(paste) && paste->idle_lines <= MOST_IDLE_LINES);
    rc = rc < 0 ? rc : end_function(paste, &listing);
    find_slots(&paste->part->machine, &listing);
    json_decref(listing.seen);
    return rc < 0 ? rc : warn(paste->part, &listing);
}

const struct nml_importer nml_lspci_importer = {"lspci", claims, read_lspci};
