#include "import/tools/pasted_device.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define SHORTEST_ADDRESS "00:00.0"
#define SLOWEST_LINK_GTS 2.5
#define FASTEST_LINK_GTS 256
#define WIDEST_LINK 32

/* Sources: pci.ids, and hwloc_pci_class_string(). Either's name begins with these words. */
static const struct {
    const char *name;
    enum nml_device_kind kind;
} classes[] = {
    {"Ethernet", NML_DEVICE_NETWORK},
    {"InfiniBand", NML_DEVICE_NETWORK},
    {"Fabric", NML_DEVICE_NETWORK},
    {"Non-Volatile memory", NML_DEVICE_NVME},
    {"NVMExp", NML_DEVICE_NVME},
    {"3D", NML_DEVICE_GPU},
    {"Display", NML_DEVICE_GPU},
    {"Processing accelerator", NML_DEVICE_GPU},
    {"ProcessingAccelerator", NML_DEVICE_GPU},
    /* lspci's alone: these cards matter only for their links, which lstopo does not show. */
    {"Network controller", NML_DEVICE_OTHER},
    {"RAID bus", NML_DEVICE_OTHER},
    {"Serial Attached SCSI", NML_DEVICE_OTHER},
    {"Fibre Channel", NML_DEVICE_OTHER},
};

int nml_paste_add_device(struct nml_paste *paste, enum nml_device_kind kind, const char *name,
                         const char *pci, struct nml_device **added)
{
    static const struct nml_idset nodes = {.unknown = true};
    struct nml_machine *machine = &paste->part->machine;

    if (machine->devices.count >= NML_MOST_PASTED_DEVICES) {
        nml_paste_refuse(paste, "the output has more than %d devices; paste only those that matter",
                         NML_MOST_PASTED_DEVICES);
        return -EINVAL;
    }
    if (nml_machine_add_device(machine, kind, name ? name : pci, pci, &nodes) < 0) {
        return -ENOMEM;
    }
    *added = &machine->devices.items[machine->devices.count - 1];
    return 0;
}

int nml_paste_find_device(struct nml_paste *paste, struct nml_device_finder *finder,
                          const char *name, struct nml_device **found)
{
    const struct nml_machine *machine = &paste->part->machine;
    const json_t *index;

    *found = NULL;
    finder->indexes = finder->indexes ? finder->indexes : json_object();
    for (; finder->indexed < machine->devices.count; finder->indexed++) {
        if (json_object_set_new(finder->indexes, machine->devices.items[finder->indexed].name,
                                json_integer((json_int_t)finder->indexed)) < 0) {
            return -ENOMEM;
        }
    }
    index = json_object_get(finder->indexes, name);
    *found = index ? &machine->devices.items[json_integer_value(index)] : NULL;
    return 0;
}

void nml_device_finder_release(struct nml_device_finder *finder)
{
    json_decref(finder->indexes);
}

const char *nml_scan_pci_address(const char *text, struct nml_phrase *address)
{
    size_t length = strspn(text, "0123456789abcdefABCDEF:");

    if (length < strlen(SHORTEST_ADDRESS) - 2 || text[length] != '.' || text[length - 3] != ':' ||
        text[length + 1] < '0' || text[length + 1] > '7') {
        return NULL;
    }
    length += 2;
    *address = nml_pci_spelling(nml_phrase_of("%.*s", (int)length, text).text);
    return address->text[0] ? text + length : NULL;
}

enum nml_device_kind nml_kind_of_pci_class(const char *text)
{
    for (size_t i = 0; i < NML_COUNT(classes); i++) {
        if (strncasecmp(text, classes[i].name, strlen(classes[i].name)) == 0) {
            return classes[i].kind;
        }
    }
    return NML_DEVICE_UNKNOWN;
}

double nml_link_speed_gts(const char *text)
{
    double gts;

    return nml_scan(text, " %f G", &gts) && gts >= SLOWEST_LINK_GTS && gts <= FASTEST_LINK_GTS
               ? gts
               : (double)NAN;
}

int nml_link_width(const char *text)
{
    int64_t lanes;

    return nml_scan(text, " x%d", &lanes) && lanes > 0 && lanes <= WIDEST_LINK ? (int)lanes
                                                                               : NML_UNKNOWN;
}
