/* dmidecode: all of it, some types, or what grep has left. Serial numbers are never read. */
#include "import/paste.h"

#include <string.h>

#include "base/units.h"
#include "import/identity.h"
#include "import/slots.h"

#define GREPPED_LINES_AHEAD 3

enum record_type {
    OTHER,
    SYSTEM,
    PROCESSOR,
    ARRAY,
    DEVICE,
};

static const char *const record_titles[] = {
    [SYSTEM] = "System Information",
    [PROCESSOR] = "Processor Information",
    [ARRAY] = "Physical Memory Array",
    [DEVICE] = "Memory Device",
};
static const struct nml_names record_names = NML_NAMES(record_titles);

static const struct {
    const char *maker;
    const char *vendor;
} vendors[] = {
    {"Intel", "GenuineIntel"},
    {"AMD", "AuthenticAMD"},
    {"Advanced Micro", "AuthenticAMD"},
    {"Hygon", "HygonGenuine"},
};

struct reading {
    enum record_type type;
    /* Whether the record had its title, and so should have all its lines. */
    bool titled;
    struct nml_slot_record slot;
    bool has_size;
    bool has_type;
    bool earlier_had_type;
    bool began_mid_record;
    struct nml_phrase maker;
    struct nml_phrase version;
    struct nml_phrase signature;
    int64_t declared_slots;
    int records;
    int sockets;
};

static bool is_record_start(const char *line)
{
    return (nml_scan(line, "Handle 0x") && strstr(line, "DMI type")) ||
           nml_scan(line, "# dmidecode");
}

static bool is_grepped_size(const struct nml_paste *paste)
{
    for (int ahead = 1; nml_scan(paste->line, "Size:") && ahead <= GREPPED_LINES_AHEAD; ahead++) {
        if (nml_scan(nml_paste_peek(paste, ahead), "Locator:")) {
            return true;
        }
    }
    return false;
}

static bool claims(const struct nml_paste *paste)
{
    return is_record_start(paste->line) || strcmp(paste->line, record_titles[DEVICE]) == 0 ||
           is_grepped_size(paste);
}

static int64_t read_size(const char *value)
{
    struct nml_phrase unit;
    int64_t amount;
    int64_t bytes = NML_UNKNOWN;

    if (nml_scan(value, "%d %w", &amount, &unit)) {
        nml_parse_size(nml_phrase_of("%lld%s", (long long)amount, unit.text).text, &bytes);
    }
    return nml_scan(value, "No Module") || nml_scan(value, "Not Installed") ? 0 : bytes;
}

static void read_device_field(const char *key, const char *value, struct reading *reading)
{
    struct nml_slot_record *slot = &reading->slot;

    if (strcmp(key, "Size") == 0) {
        slot->size_bytes = read_size(value);
        reading->has_size = true;
    } else if (strcmp(key, "Locator") == 0) {
        slot->locator = nml_phrase_of("%s", value);
    } else if (strcmp(key, "Bank Locator") == 0) {
        slot->bank = nml_phrase_of("%s", value);
    } else if (strcmp(key, "Type") == 0) {
        slot->type = nml_phrase_of("%s", value);
        reading->has_type = true;
    } else if (strcmp(key, "Type Detail") == 0 || strcmp(key, "Memory Technology") == 0) {
        slot->persistent |=
            strstr(value, "Non-Volatile") || strstr(value, "persistent") || strstr(value, "NVDIMM");
    } else if (strcmp(key, "Rank") == 0) {
        nml_scan(value, "%d", &slot->ranks);
    } else if (strcmp(key, "Speed") == 0 || (nml_scan(key, "Configured") && strstr(key, "Speed"))) {
        int64_t mts;

        /* The unit, MHz or MT/s, shows that the figure was not cut off. */
        if (nml_scan(value, "%d M", &mts)) {
            *(*key == 'S' ? &slot->rated_mts : &slot->speed_mts) = mts;
        }
    }
}

static int describe_processor(struct nml_machine *machine, const struct reading *reading)
{
    int64_t family;
    int64_t model;

    for (size_t i = 0; i < NML_COUNT(vendors); i++) {
        if (strcasestr(reading->maker.text, vendors[i].maker) &&
            nml_string_set(&machine->vendor, vendors[i].vendor) < 0) {
            return -ENOMEM;
        }
    }
    if (nml_scan(strstr(reading->signature.text, "Family"), "Family %d, Model %d", &family,
                 &model) &&
        family <= INT_MAX && model <= INT_MAX) {
        machine->cpu_family = (int)family;
        machine->cpu_model = (int)model;
    }
    /* A hypervisor puts its own version there. */
    return strpbrk(reading->version.text, "0123456789") &&
                   !nml_platform_is_virtual(reading->maker.text, NULL)
               ? nml_string_set(&machine->model, reading->version.text)
               : 0;
}

static int read_field(struct nml_paste *paste, const char *key, const char *value,
                      struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    int64_t count;

    if (reading->type == DEVICE) {
        read_device_field(key, value, reading);
    } else if (reading->type == ARRAY && nml_scan(key, "Number Of Devices") &&
               nml_scan(value, "%d", &count)) {
        reading->declared_slots += NML_MIN(count, NML_MOST_DIMMS);
    } else if (strcmp(key, "Manufacturer") == 0) {
        reading->maker = nml_phrase_of("%s", value);
    } else if (strcmp(key, "Version") == 0) {
        reading->version = nml_phrase_of("%s", value);
    } else if (strcmp(key, "Signature") == 0) {
        reading->signature = nml_phrase_of("%s", value);
    } else if (reading->type == SYSTEM && strcmp(key, "Product Name") == 0 &&
               nml_platform_is_virtual(reading->maker.text, value)) {
        machine->virtual_machine = NML_YES;
    } else if (reading->type == PROCESSOR && strcmp(key, "Status") == 0 &&
               nml_scan(value, "Populated, Enabled")) {
        return reading->sockets++ == 0 ? describe_processor(machine, reading) : 0;
    }
    return 0;
}

static int end_device(struct nml_paste *paste, struct reading *reading)
{
    const struct nml_slot_record *slot = &reading->slot;
    int rc;

    if (reading->titled &&
        (!reading->has_size || (reading->earlier_had_type && !reading->has_type))) {
        return nml_paste_incomplete(paste, "a Memory Device record has no Size or Type line");
    }
    reading->earlier_had_type = reading->has_type;
    reading->records++;
    rc = nml_add_slot(&paste->part->machine, slot);
    return rc == -ERANGE
               ? nml_paste_refuse(
                     paste,
                     "the output lists more than %d DIMM slots, the most that numalens reads",
                     NML_MOST_DIMMS)
               : rc;
}

static int begin_record(struct nml_paste *paste, struct reading *reading, enum record_type type,
                        bool titled)
{
    const int rc = reading->type == DEVICE ? end_device(paste, reading) : 0;

    reading->began_mid_record |= titled && !reading->titled && reading->records == 1;
    reading->type = type;
    reading->titled = titled;
    reading->slot = (struct nml_slot_record){.size_bytes = NML_UNKNOWN};
    reading->has_size = false;
    reading->has_type = false;
    reading->maker.text[0] = reading->version.text[0] = reading->signature.text[0] = '\0';
    return rc;
}

static int read_line(struct nml_paste *paste, struct reading *reading)
{
    const enum record_type titled = nml_names_find(&record_names, paste->line);
    struct nml_phrase key;
    const char *value = nml_split_field(paste->line, &key);
    int rc = 0;

    if (titled || is_record_start(paste->line)) {
        rc = begin_record(paste, reading, titled, true);
    } else if (!value) {
        return 0;
    } else if (reading->type == DEVICE
                   ? (strcmp(key.text, "Size") == 0 && reading->has_size) ||
                         (strcmp(key.text, "Locator") == 0 && reading->slot.locator.text[0])
                   : is_grepped_size(paste)) {
        rc = begin_record(paste, reading, DEVICE, false);
    }
    if (titled || is_record_start(paste->line) || reading->type != OTHER) {
        nml_paste_use(paste);
    }
    return rc < 0 || !value || reading->type == OTHER ? rc
                                                      : read_field(paste, key.text, value, reading);
}

static int conclude(struct nml_paste *paste, const struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    bool sizes_known = true;
    int rc = nml_place_slots(machine);

    if (reading->sockets > 0) {
        machine->counts.packages = reading->sockets;
    }
    NML_FOR_EACH (dimm, machine->dimms) {
        sizes_known = sizes_known && dimm->size_bytes >= 0;
    }
    if (rc == 0 && reading->began_mid_record) {
        machine->dimms_listed = NML_SOME_SLOTS;
        rc = nml_paste_note(paste, "the output begins in the middle of a Memory Device record, so "
                                   "some slots may be missing");
    } else if (rc == 0 && reading->records > 0 &&
               (reading->records < reading->declared_slots || !sizes_known)) {
        machine->dimms_listed = NML_SOME_SLOTS;
        rc = sizes_known
                 ? nml_paste_note(paste,
                                  "the output lists only %d of %d DIMM slots; it is incomplete, or "
                                  "the firmware omits some slots",
                                  reading->records, (int)NML_MIN(reading->declared_slots, INT_MAX))
                 : nml_paste_note(
                       paste,
                       "some DIMM slots have no size; paste the whole output of dmidecode -t 17");
    }
    return rc;
}

/* Each run of the program prints its version first. */
static bool begins_next_listing(const struct nml_paste *paste, const struct reading *reading)
{
    return nml_scan(paste->line, "# dmidecode") &&
           (reading->records > 0 || reading->sockets > 0 || reading->type == DEVICE);
}

static int read_dmidecode(struct nml_paste *paste)
{
    struct reading reading = {0};
    int rc = 0;

    do {
        if (begins_next_listing(paste, &reading)) {
            break;
        }
        rc = read_line(paste, &reading);
    } while (rc == 0 && nml_paste_next(paste));
    rc = rc < 0 ? rc : begin_record(paste, &reading, OTHER, false);
    return rc < 0 ? rc : conclude(paste, &reading);
}

const struct nml_importer nml_dmidecode_importer = {"dmidecode", claims, read_dmidecode};
