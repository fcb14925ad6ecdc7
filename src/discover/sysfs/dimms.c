/* The DIMMs: from SMBIOS, which needs root; else from udev's copy of it; else from EDAC. */
#include "discover/sysfs/sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "discover/sysfs/smbios.h"
#include "import/scan.h"
#include "import/slots.h"

#define DMI_DIRECTORY "sys/firmware/dmi"
#define UDEV_FILE "run/udev/data/+dmi:id"
#define EDAC_DIRECTORY "sys/devices/system/edac/mc"

static int read_structures(const struct nml_root *root, const char *path,
                           struct nml_machine *machine)
{
    struct nml_text table = {0};
    int rc = nml_root_read(root, path, &table);

    if (rc == 0) {
        rc = nml_smbios_read_slots((const unsigned char *)nml_text_string(&table), table.length,
                                   machine);
    }
    nml_text_release(&table);
    return rc;
}

static int read_smbios(const struct nml_root *root, struct nml_machine *machine)
{
    struct nml_strings entries = {0};
    int rc = read_structures(root, DMI_DIRECTORY "/tables/DMI", machine);

    /* Before Linux 4.2, and in hwloc's dumps, each structure is a file. */
    if (rc == -ENOENT) {
        rc = nml_root_list(root, DMI_DIRECTORY "/entries", &entries);
    }
    NML_FOR_EACH (entry, entries) {
        if (rc == 0 && nml_string_starts_with(*entry, "17-")) {
            rc = read_structures(
                root, nml_phrase_of("%s/entries/%s/raw", DMI_DIRECTORY, *entry).text, machine);
        }
    }
    nml_strings_release(&entries);
    return rc < 0 ? rc : nml_finish_slots(machine);
}

static void read_udev_property(const char *property, struct nml_slot_record *slot)
{
    const struct {
        const char *key;
        struct nml_phrase *text;
        int64_t *number;
    } properties[] = {
        {"LOCATOR=", &slot->locator, NULL},     {"BANK_LOCATOR=", &slot->bank, NULL},
        {"TYPE=", &slot->type, NULL},           {"SIZE=", NULL, &slot->size_bytes},
        {"PRESENT=", NULL, &slot->size_bytes},  {"RANK=", NULL, &slot->ranks},
        {"SPEED_MTS=", NULL, &slot->rated_mts}, {"CONFIGURED_SPEED_MTS=", NULL, &slot->speed_mts},
    };

    for (size_t i = 0; i < NML_COUNT(properties); i++) {
        const char *value = nml_scan(property, properties[i].key);

        if (value && properties[i].text) {
            *properties[i].text = nml_phrase_of("%s", value);
            nml_string_squeeze(properties[i].text->text);
        } else if (value && !nml_scan(property, "PRESENT=1")) {
            nml_scan(value, "%d", properties[i].number);
        }
    }
    slot->persistent |= nml_scan(property, "TYPE_DETAIL=") && strstr(property, "Non-Volatile");
}

static int read_udev(const struct nml_root *root, struct nml_machine *machine)
{
    NML_LIST(struct nml_slot_record) slots = {0};
    struct nml_text content = {0};
    int rc = nml_root_read(root, UDEV_FILE, &content);
    char *cursor = content.data;

    for (const char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        int64_t index;
        const char *property = nml_scan(line, "E:MEMORY_DEVICE_%d_", &index);

        if (!property) {
            continue;
        }
        rc = index < NML_MOST_DIMMS ? 0 : -ERANGE;
        while (rc == 0 && slots.count <= (size_t)index) {
            struct nml_slot_record *slot = NML_LIST_ADD(&slots);

            rc = slot ? 0 : -ENOMEM;
            if (slot) {
                slot->size_bytes = NML_UNKNOWN;
            }
        }
        if (rc == 0 && slots.items) {
            read_udev_property(property, &slots.items[index]);
        }
    }
    NML_FOR_EACH (slot, slots) {
        rc = rc < 0 ? rc : nml_add_slot(machine, slot);
    }
    free(slots.items);
    nml_text_release(&content);
    return rc < 0 ? rc : nml_finish_slots(machine);
}

static struct nml_dimm *find_channel(struct nml_machine *machine, const char *channel)
{
    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->channel && strcmp(dimm->channel, channel) == 0) {
            return dimm;
        }
    }
    return NULL;
}

static int read_edac_entry(const struct nml_root *root, const char *controller, const char *entry,
                           struct nml_machine *machine)
{
    const struct nml_phrase directory =
        nml_phrase_of("%s/%s/%s", EDAC_DIRECTORY, controller, entry);
    const int64_t mib = nml_root_number(root, nml_phrase_of("%s/size", directory.text).text);
    struct nml_phrase label = {{0}};
    struct nml_phrase location = {{0}};
    struct nml_phrase channel = {{0}};
    struct nml_dimm *dimm;
    int64_t number;

    nml_root_read_word(root, nml_phrase_of("%s/dimm_label", directory.text).text, &label);
    nml_root_read_word(root, nml_phrase_of("%s/dimm_location", directory.text).text, &location);
    if (mib <= 0 || mib > NML_GIB || strstr(label.text, "HBM")) {
        return 0;
    }
    if (machine->dimms.count == NML_MOST_DIMMS) {
        return -ERANGE;
    }
    if (nml_scan(strstr(location.text, "channel"), "channel %d", &number)) {
        channel = nml_phrase_of("%s.%lld", controller, (long long)number);
    }
    /* Ranks do not say which module they are on, so the ranks of a channel make one entry. */
    dimm = nml_string_starts_with(entry, "rank") ? find_channel(machine, channel.text) : NULL;
    if (dimm) {
        dimm->size_bytes += mib * NML_MIB;
        return 0;
    }
    dimm = nml_record_add(&nml_dimm_schema, &machine->dimms);
    if (!dimm || nml_string_set(&dimm->locator, label.text[0] ? label.text : NULL) < 0) {
        return -ENOMEM;
    }
    dimm->size_bytes = mib * NML_MIB;
    nml_root_read_word(root, nml_phrase_of("%s/dimm_mem_type", directory.text).text, &label);
    dimm->persistent = strstr(label.text, "Non-volatile") != NULL;
    machine->dimms_listed = NML_FILLED_SLOTS;
    return nml_string_set(&dimm->channel, channel.text[0] ? channel.text : NULL);
}

static int read_edac(const struct nml_root *root, struct nml_machine *machine)
{
    struct nml_strings controllers = {0};
    int rc = nml_root_list(root, EDAC_DIRECTORY, &controllers);

    NML_FOR_EACH (controller, controllers) {
        struct nml_strings entries = {0};

        nml_root_list(root, nml_phrase_of("%s/%s", EDAC_DIRECTORY, *controller).text, &entries);
        NML_FOR_EACH (entry, entries) {
            if (rc == 0 && (nml_scan(*entry, "dimm") || nml_scan(*entry, "rank"))) {
                rc = read_edac_entry(root, *controller, *entry, machine);
            }
        }
        nml_strings_release(&entries);
    }
    nml_strings_release(&controllers);
    return rc;
}

int nml_sysfs_read_dimms(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    static int (*const sources[])(const struct nml_root *,
                                  struct nml_machine *) = {read_smbios, read_udev, read_edac};
    struct nml_machine *machine = &snapshot->machine;
    bool refused = false;

    for (size_t i = 0; i < NML_COUNT(sources) && machine->dimms.count == 0; i++) {
        const int rc = sources[i](root, machine);

        if (rc == -ENOMEM ||
            (rc == -ERANGE &&
             nml_snapshot_warn(snapshot, "a list of more than %d DIMM slots is not read",
                               NML_MOST_DIMMS) < 0)) {
            return -ENOMEM;
        }
        if (rc < 0) {
            nml_records_clear(&nml_dimm_schema, &machine->dimms);
            machine->dimms.unknown = true;
        }
        refused |= rc == -EACCES;
    }
    return refused && machine->dimms_listed != NML_ALL_SLOTS
               ? nml_strings_add(&snapshot->settings.needs_root, "SMBIOS")
               : 0;
}
