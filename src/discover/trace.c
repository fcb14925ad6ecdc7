#include "discover/trace.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "discover/pci.h"
#include "discover/sysfs/sysfs.h"
#include "import/scan.h"

/* Deeper than any real stack; it only ends the loops that a dump may have. */
#define DEEPEST_STACK 8
#define MOST_ENDS 256

typedef void tracer(const struct nml_root *root, const char *name, struct nml_trace *trace);

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Climbs to the PCI function, since some devices below it, such as virtio's, have no node. */
void nml_trace_hardware(const struct nml_root *root, const char *path, struct nml_trace *trace)
{
    struct nml_phrase link;
    int64_t node = NML_UNKNOWN;
    const char *below =
        nml_root_read_link(root, path, &link) == 0 ? strstr(link.text, "devices/") : NULL;

    if (!below || nml_string_starts_with(below, "devices/virtual/")) {
        return;
    }
    trace->ends++;
    trace->pci.text[0] = '\0';
    if (!nml_string_has_word(trace->names.text, ", ", base_name(path))) {
        nml_phrase_append(&trace->names, ", ", base_name(path));
    }
    for (char *slash; !trace->pci.text[0] && (slash = strrchr(below, '/')); *slash = '\0') {
        /* -1 is the kernel's "unknown", and so is a missing file. */
        node =
            node >= 0 ? node : nml_root_number(root, nml_phrase_of("sys/%s/numa_node", below).text);
        if (nml_pci_is_address(slash + 1)) {
            trace->pci = nml_phrase_of("%s", slash + 1);
        }
    }
    if (node < NML_MAX_NODES) {
        nml_idset_add(&trace->nodes, (int)node);
    }
}

static void descend(const struct nml_root *root, tracer *follow, const char *name,
                    struct nml_trace *trace)
{
    if (trace->depth < DEEPEST_STACK && trace->ends < MOST_ENDS) {
        trace->depth++;
        follow(root, name, trace);
        trace->depth--;
    }
}

/* Follows each entry that has the prefix; `strip` removes it. Returns whether there was one. */
static bool follow_entries(const struct nml_root *root, const char *directory, const char *prefix,
                           bool strip, tracer *follow, struct nml_trace *trace)
{
    struct nml_strings entries = {0};
    bool any = false;

    nml_root_list(root, directory, &entries);
    NML_FOR_EACH (entry, entries) {
        if (nml_string_starts_with(*entry, prefix)) {
            descend(root, follow, *entry + (strip ? strlen(prefix) : 0), trace);
            any = true;
        }
    }
    nml_strings_release(&entries);
    return any;
}

static bool interface_says(const struct nml_root *root, const char *name, const char *file,
                           const char *beginning)
{
    struct nml_phrase word = {{0}};

    nml_root_read_word(root, nml_phrase_of("sys/class/net/%s/%s", name, file).text, &word);
    return nml_string_starts_with(word.text, beginning);
}

/* With 802.3ad, the ports of all aggregators but one are backups. */
static void trace_if_in_use(const struct nml_root *root, const char *name, struct nml_trace *trace)
{
    if (!interface_says(root, name, "bonding_slave/state", "backup") &&
        !interface_says(root, name, "bonding_slave/mii_status", "down")) {
        nml_trace_interface(root, name, trace);
    }
}

void nml_trace_interface(const struct nml_root *root, const char *name, struct nml_trace *trace)
{
    const struct nml_phrase directory = nml_phrase_of("sys/class/net/%s", name);
    const int ends_before = trace->ends;
    struct nml_phrase active = {{0}};

    nml_trace_hardware(root, directory.text, trace);
    if (trace->ends > ends_before) {
        return;
    }
    /* balance-tlb and balance-alb name one too, but use every link: include/net/bonding.h. */
    nml_root_read_word(root, nml_phrase_of("%s/bonding/active_slave", directory.text).text,
                       &active);
    if (active.text[0] && !interface_says(root, name, "bonding/mode", "balance-")) {
        descend(root, nml_trace_interface, active.text, trace);
        return;
    }
    if (nml_root_has(root, nml_phrase_of("%s/bonding", directory.text).text)) {
        follow_entries(root, directory.text, "lower_", true, trace_if_in_use, trace);
    }
    if (trace->ends == ends_before &&
        !follow_entries(root, directory.text, "lower_", true, nml_trace_interface, trace)) {
        /* Linux 3.10 has no lower_ links. */
        follow_entries(root, directory.text, "slave_", true, nml_trace_interface, trace);
        follow_entries(root, nml_phrase_of("%s/brif", directory.text).text, "", false,
                       nml_trace_interface, trace);
    }
}

void nml_trace_rdma(const struct nml_root *root, const char *name, struct nml_trace *trace)
{
    struct nml_phrase parent;

    /* Soft-RoCE has no hardware of its own; this names the interface that carries it. */
    if (nml_root_read_word(root, nml_phrase_of("sys/class/infiniband/%s/parent", name).text,
                           &parent) == 0) {
        descend(root, nml_trace_interface, parent.text, trace);
    } else {
        nml_trace_hardware(root, nml_phrase_of("sys/class/infiniband/%s", name).text, trace);
    }
}

/* An NVMe-oF controller is virtual, and leads to no hardware. */
static void trace_controller(const struct nml_root *root, const char *name, struct nml_trace *trace)
{
    nml_trace_hardware(root, nml_phrase_of("sys/class/nvme/%s", name).text, trace);
}

void nml_trace_disk(const struct nml_root *root, const char *name, struct nml_trace *trace)
{
    const struct nml_phrase directory = nml_phrase_of("sys/class/block/%s", name);
    struct nml_phrase link = {{0}};
    char *slash;

    nml_root_read_link(root, directory.text, &link);
    slash = strrchr(link.text, '/');
    if (slash && nml_root_has(root, nml_phrase_of("%s/partition", directory.text).text)) {
        *slash = '\0';
        descend(root, nml_trace_disk, base_name(link.text), trace);
    } else if (strstr(link.text, "/nvme-subsys")) {
        /* With multipath a disk belongs to a subsystem, which links to its controllers. */
        follow_entries(root, nml_phrase_of("%s/..", directory.text).text, "nvme", false,
                       trace_controller, trace);
    } else if (!follow_entries(root, nml_phrase_of("%s/slaves", directory.text).text, "", false,
                               nml_trace_disk, trace)) {
        nml_trace_hardware(root, directory.text, trace);
    }
}

void nml_trace_gpu(const struct nml_root *root, const char *name, struct nml_trace *trace)
{
    struct nml_strings addresses = {0};
    struct nml_text information = {0};
    int64_t minor = NML_UNKNOWN;
    const char *rest = nml_scan(name, "nvidia%d", &minor);

    if (!rest || *rest) {
        nml_trace_hardware(root, nml_phrase_of("sys/class/drm/%s", name).text, trace);
        return;
    }
    nml_root_list(root, NML_NVIDIA_DIRECTORY, &addresses);
    NML_FOR_EACH (address, addresses) {
        nml_root_read(root, nml_phrase_of("%s/%s/information", NML_NVIDIA_DIRECTORY, *address).text,
                      &information);
        if (nml_field_number(nml_text_string(&information), "Device Minor") == minor) {
            nml_trace_hardware(root, nml_phrase_of("%s/%s", NML_PCI_DIRECTORY, *address).text,
                               trace);
        }
    }
    nml_text_release(&information);
    nml_strings_release(&addresses);
}

struct nml_phrase nml_disk_name(const struct nml_root *root, dev_t device)
{
    struct nml_phrase link = {{0}};

    nml_root_read_link(
        root, nml_phrase_of("sys/dev/block/%u:%u", major(device), minor(device)).text, &link);
    return nml_phrase_of("%s", base_name(link.text));
}

struct nml_phrase nml_rdma_name(const struct nml_root *root, const char *path)
{
    struct nml_phrase name = {{0}};

    if (nml_string_starts_with(path, "/dev/infiniband/uverbs")) {
        nml_root_read_word(
            root, nml_phrase_of("sys/class/infiniband_verbs/%s/ibdev", base_name(path)).text,
            &name);
    }
    return name;
}

struct nml_idset nml_trace_nodes(const struct nml_trace *trace)
{
    return nml_idset_is_empty(&trace->nodes) ? (struct nml_idset){.unknown = true} : trace->nodes;
}
