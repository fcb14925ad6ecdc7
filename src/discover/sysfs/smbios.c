#include "discover/sysfs/smbios.h"

#include <string.h>

#include "base/bytes.h"
#include "base/units.h"
#include "import/slots.h"
#include "import/sockets.h"

/* Layouts: DMTF's DSP0134, as dmidecode reads it. */
#define HEADER_BYTES 4
#define TYPE_PROCESSOR 4
#define TYPE_ARRAY 16
#define TYPE_DEVICE 17
#define TYPE_END 127
#define USE_SYSTEM_MEMORY 3
#define STATUS_POPULATED 0x40U
#define STATUS_STATE 0x07U
#define DISABLED_BY_USER 2
#define DISABLED_BY_BIOS 3
#define DETAIL_NON_VOLATILE 0x1000U

enum offset {
    HANDLE = 0x02,

    DESIGNATION = 0x04,
    MAKER = 0x07,
    VERSION = 0x10,
    STATUS = 0x18,

    ARRAY_USE = 0x05,
    ARRAY_DEVICES = 0x0d,

    ARRAY_HANDLE = 0x04,
    SIZE = 0x0c,
    LOCATOR = 0x10,
    BANK = 0x11,
    MEMORY_TYPE = 0x12,
    TYPE_DETAIL = 0x13,
    RATED_SPEED = 0x15,
    ATTRIBUTES = 0x1b,
    EXTENDED_SIZE = 0x1c,
    SPEED = 0x20,
    EXTENDED_RATED_SPEED = 0x54,
    EXTENDED_SPEED = 0x58,
};

static const char *const memory_types[] = {
    [0x08] = "ROM", [0x09] = "Flash", [0x0a] = "EEPROM", [0x0b] = "FEPROM", [0x0c] = "EPROM",
    [0x12] = "DDR", [0x13] = "DDR2",  [0x18] = "DDR3",   [0x1a] = "DDR4",   [0x1e] = "LPDDR4",
    [0x20] = "HBM", [0x21] = "HBM2",  [0x22] = "DDR5",   [0x23] = "LPDDR5", [0x24] = "HBM3",
};
static const struct nml_names memory_type_names = NML_NAMES(memory_types);

struct structure {
    const unsigned char *start;
    /* Of its fields, and of those with the strings that follow them. */
    size_t fields_bytes;
    size_t whole_bytes;
};

static bool take_structure(const unsigned char *table, size_t length, size_t *offset,
                           struct structure *structure)
{
    const unsigned char *start = table + *offset;
    const size_t left = length - *offset;
    const unsigned char *end;

    if (left < HEADER_BYTES || start[0] == TYPE_END || start[1] < HEADER_BYTES || start[1] > left) {
        return false;
    }
    end = memmem(start + start[1], left - start[1], "\0", 2);
    if (!end) {
        return false;
    }
    *structure = (struct structure){start, start[1], (size_t)(end - start) + 2};
    *offset += structure->whole_bytes;
    return true;
}

/* 0 for a field that this version of the structure lacks. */
static uint32_t field(const struct structure *structure, enum offset offset, size_t bytes)
{
    const unsigned char *at = structure->start + offset;

    if (offset + bytes > structure->fields_bytes) {
        return 0;
    }
    if (bytes == 1) {
        return *at;
    }
    return bytes == 2 ? nml_read_u16(at) : nml_read_u32(at);
}

static struct nml_phrase string_field(const struct structure *structure, enum offset offset)
{
    const char *string = (const char *)structure->start + structure->fields_bytes;
    const uint32_t number = field(structure, offset, 1);
    struct nml_phrase text;

    for (uint32_t i = 1; i < number && *string; i++) {
        string += strlen(string) + 1;
    }
    text = nml_phrase_of("%s", number > 0 ? string : "");
    nml_string_squeeze(text.text);
    return text;
}

static int64_t size_of(const struct structure *device)
{
    const uint32_t size = field(device, SIZE, 2);

    if (size == 0xffff) {
        return NML_UNKNOWN;
    }
    if (size == 0x7fff && device->fields_bytes >= SPEED) {
        return (field(device, EXTENDED_SIZE, 4) & 0x7fffffff) * NML_MIB;
    }
    return (size & 0x7fff) * (size & 0x8000 ? NML_KIB : NML_MIB);
}

static int64_t speed_of(const struct structure *device, enum offset plain, enum offset extended)
{
    return field(device, plain, 2) == 0xffff ? field(device, extended, 4) : field(device, plain, 2);
}

static int add_device(const struct structure *device, struct nml_machine *machine)
{
    const char *type = nml_names_get(&memory_type_names, field(device, MEMORY_TYPE, 1));
    const struct nml_slot_record record = {
        .locator = string_field(device, LOCATOR),
        .bank = string_field(device, BANK),
        .type = nml_phrase_of("%s", type ? type : ""),
        .size_bytes = size_of(device),
        .ranks = field(device, ATTRIBUTES, 1) & 0xf,
        .speed_mts = speed_of(device, SPEED, EXTENDED_SPEED),
        .rated_mts = speed_of(device, RATED_SPEED, EXTENDED_RATED_SPEED),
        .persistent = field(device, TYPE_DETAIL, 2) & DETAIL_NON_VOLATILE,
    };

    return nml_add_slot(machine, &record);
}

static void add_socket(const struct structure *processor, struct nml_sockets *sockets)
{
    const struct nml_phrase designation = string_field(processor, DESIGNATION);
    const struct nml_phrase maker = string_field(processor, MAKER);
    const struct nml_phrase version = string_field(processor, VERSION);
    const uint32_t status = field(processor, STATUS, 1);
    const uint32_t state = status & STATUS_STATE;
    struct nml_socket_record record = {designation.text, maker.text, version.text,
                                       NML_SOCKET_EMPTY};

    if (status & STATUS_POPULATED) {
        record.status = state == DISABLED_BY_USER || state == DISABLED_BY_BIOS ? NML_SOCKET_DISABLED
                                                                               : NML_SOCKET_IN_USE;
    }
    nml_sockets_add(sockets, &record);
}

int nml_smbios_read_slots(const unsigned char *table, size_t length, struct nml_machine *machine)
{
    unsigned char foreign_arrays[(UINT16_MAX + 1) / CHAR_BIT] = {0};
    struct nml_sockets sockets = {0};
    struct structure structure;
    int64_t missing_slots = 0;
    int rc = 0;

    for (size_t offset = 0; take_structure(table, length, &offset, &structure);) {
        const uint32_t handle = field(&structure, HANDLE, 2);

        if (structure.start[0] == TYPE_PROCESSOR) {
            add_socket(&structure, &sockets);
        } else if (structure.start[0] == TYPE_ARRAY &&
                   field(&structure, ARRAY_USE, 1) == USE_SYSTEM_MEMORY) {
            missing_slots += field(&structure, ARRAY_DEVICES, 2);
        } else if (structure.start[0] == TYPE_ARRAY) {
            foreign_arrays[handle / CHAR_BIT] |= (unsigned char)(1U << handle % CHAR_BIT);
        }
    }
    for (size_t offset = 0; rc == 0 && take_structure(table, length, &offset, &structure);) {
        const uint32_t array = field(&structure, ARRAY_HANDLE, 2);

        if (structure.start[0] == TYPE_DEVICE && structure.fields_bytes > MEMORY_TYPE &&
            !(foreign_arrays[array / CHAR_BIT] >> array % CHAR_BIT & 1)) {
            missing_slots--;
            rc = add_device(&structure, machine);
        }
    }
    /* The kernel's own list of packages, where there is one, comes first. */
    if (rc == 0 && machine->packages.count > 0) {
        sockets.in_use = sockets.disabled = 0;
    }
    rc = rc < 0 ? rc : nml_sockets_describe(&sockets, machine);
    return rc < 0 ? rc : nml_finish_slots(machine, missing_slots <= 0);
}
