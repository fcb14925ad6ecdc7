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
#define UDEV_KEPT_BYTES (16 * NML_KIB)
#define EDAC_DIRECTORY "sys/devices/system/edac/mc"

/* Before Linux 4.2, and in hwloc's dumps, each structure is a file. */
static int read_entries(const struct nml_root *root, struct nml_text *table)
{
    struct nml_strings entries = {0};
    int rc = nml_root_list(root, DMI_DIRECTORY "/entries", &entries);

    NML_FOR_EACH (entry, entries) {
        struct nml_text structure = {0};

        if (rc == 0 &&
            (nml_scan(*entry, "4-") || nml_scan(*entry, "16-") || nml_scan(*entry, "17-"))) {
            rc = nml_root_read(root, nml_phrase_of("%s/entries/%s/raw", DMI_DIRECTORY, *entry).text,
                               &structure);
            nml_text_add(table, nml_text_string(&structure), structure.length);
        }
        nml_text_release(&structure);
    }
    nml_strings_release(&entries);
    return table->failed ? -ENOMEM : rc;
}

static int read_smbios(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    struct nml_text table = {0};
    int rc = nml_root_read(root, DMI_DIRECTORY "/tables/DMI", &table);

    rc = rc == -ENOENT ? read_entries(root, &table) : rc;
    if (rc == 0) {
        rc = nml_smbios_read_slots((const unsigned char *)nml_text_string(&table), table.length,
                                   machine);
    }
    nml_text_release(&table);
    return rc == 0 && machine->dimms_listed == NML_SOME_SLOTS
               ? nml_snapshot_warn(snapshot, "firmware lists fewer DIMM slots than it says there "
                                             "are, so they are not checked")
               : rc;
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

/*
 * udevd keeps 16 KiB of what dmi_memory_id prints, and the number of records comes last (systemd
 * 252, src/udev/udev-rules.c and dmi_memory_id.c). Some versions give one array's number instead.
 */
static bool is_cut(size_t records, int64_t declared, size_t size_bytes)
{
    return declared <= 0 || (int64_t)records < declared ||
           ((int64_t)records > declared && size_bytes >= UDEV_KEPT_BYTES);
}

static int read_udev(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    NML_LIST(struct nml_slot_record) slots = {0};
    struct nml_text content = {0};
    int rc = nml_root_read(root, UDEV_FILE, &content);
    char *cursor = content.data;
    int64_t declared = 0;
    bool cut;

    for (const char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        int64_t index;
        const char *property = nml_scan(line, "E:MEMORY_DEVICE_%d_", &index);

        if (!property) {
            nml_scan(line, "E:MEMORY_ARRAY_NUM_DEVICES=%d", &declared);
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
    cut = slots.count > 0 && is_cut(slots.count, declared, content.length);
    /* The last record is cut too. */
    slots.count -= cut;
    NML_FOR_EACH (slot, slots) {
        rc = rc < 0 ? rc : nml_add_slot(machine, slot);
    }
    free(slots.items);
    nml_text_release(&content);
    if (rc == 0 && cut) {
        rc = nml_snapshot_warn(snapshot, "udev's list of DIMM slots is cut short (udev keeps 16 "
                                         "KiB of it); run as root to read them all from firmware");
    }
    return rc < 0 ? rc : nml_finish_slots(machine, !cut);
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
    /* All the modules say more than some of the slots. */
    if (machine->dimms_listed == NML_SOME_SLOTS) {
        nml_records_clear(&nml_dimm_schema, &machine->dimms);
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

static int read_edac(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_strings controllers = {0};
    int rc = nml_root_list(root, EDAC_DIRECTORY, &controllers);

    NML_FOR_EACH (controller, controllers) {
        struct nml_strings entries = {0};

        nml_root_list(root, nml_phrase_of("%s/%s", EDAC_DIRECTORY, *controller).text, &entries);
        NML_FOR_EACH (entry, entries) {
            if (rc == 0 && (nml_scan(*entry, "dimm") || nml_scan(*entry, "rank"))) {
                rc = read_edac_entry(root, *controller, *entry, &snapshot->machine);
            }
        }
        nml_strings_release(&entries);
    }
    nml_strings_release(&controllers);
    return rc;
}

/* Forgets the slots of a source that fails halfway. */
static int read_source(int (*read)(const struct nml_root *, struct nml_snapshot *),
                       const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    const int rc = read(root, snapshot);

    if (rc < 0 && machine->dimms_listed != NML_SOME_SLOTS) {
        nml_records_clear(&nml_dimm_schema, &machine->dimms);
        machine->dimms.unknown = true;
        machine->dimms_listed = NML_LISTING_UNKNOWN;
    }
    return rc == -ERANGE
               ? nml_snapshot_warn(snapshot, "a list of more than %d DIMM slots is not read",
                                   NML_MOST_DIMMS)
               : rc;
}

int nml_sysfs_read_dimms(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    int rc = read_source(read_smbios, root, snapshot);
    bool needs_root = rc == -EACCES;

    if (rc == -ENOMEM || machine->dimms.count > 0) {
        return rc;
    }
    rc = read_source(read_udev, root, snapshot);
    if (rc == -ENOMEM || machine->dimms_listed == NML_ALL_SLOTS) {
        return rc;
    }
    needs_root = needs_root || machine->dimms_listed == NML_SOME_SLOTS;
    if (read_source(read_edac, root, snapshot) == -ENOMEM) {
        return -ENOMEM;
    }
    return needs_root ? nml_strings_add(&snapshot->settings.needs_root, "SMBIOS") : 0;
}
