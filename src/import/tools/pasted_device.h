/* What the importers of devices share. */
#pragma once

#include "import/paste.h"

#define NML_MOST_PASTED_DEVICES 1024

/*
 * Adds a device to the part; the earlier ones may move. Either name or pci may be NULL. Refuses
 * more than NML_MOST_PASTED_DEVICES.
 */
int nml_paste_add_device(struct nml_paste *paste, enum nml_device_kind kind, const char *name,
                         const char *pci, struct nml_device **added);

/* Finds the part's devices by name, in a listing that may be long. Starts as {0}. */
struct nml_device_finder {
    struct json_t *indexes;
    size_t indexed;
};

/* Sets *found to NULL if the part has no such device. */
int nml_paste_find_device(struct nml_paste *paste, struct nml_device_finder *finder,
                          const char *name, struct nml_device **found);
void nml_device_finder_release(struct nml_device_finder *finder);

/* Reads "c1:00.0" or "0000:c1:00.0" in its long form. Returns what follows, or NULL. */
const char *nml_scan_pci_address(const char *text, struct nml_phrase *address);

/*
 * The kind for a text that begins with a PCI class as lspci or lstopo names it. Unknown for
 * bridges, chipsets' functions and the like, and for VGA, which may be only the console of a BMC.
 */
enum nml_device_kind nml_kind_of_pci_class(const char *text);

/* Reads "8GT/s" or "16.0 GT/s". NaN for "unknown", and for what no link can be. */
double nml_link_speed_gts(const char *text);

/* Reads "x16". NML_UNKNOWN for the x0 and x255 of a function that has no link of its own. */
int nml_link_width(const char *text);
