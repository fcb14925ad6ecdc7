#include "import/tools/dmidecode/rows.h"

#include <string.h>

#include "base/units.h"
#include "import/slots.h"

/* A larger size may well be a disk's. */
#define LARGEST_USUAL_BYTES (256 * NML_GIB)
#define SMALLEST_OPTANE_BYTES (120 * NML_GIB)

static const struct {
    const char *name;
    enum nml_dmi_key key;
} spellings[] = {
    {"Size", NML_DMI_SIZE},
    {"Locator", NML_DMI_LOCATOR},
    {"Bank Locator", NML_DMI_BANK},
    {"Type Detail", NML_DMI_TYPE_DETAIL},
    {"Type", NML_DMI_TYPE},
    {"Speed", NML_DMI_RATED_SPEED},
    {"Rank", NML_DMI_RANK},
    {"Configured Memory Speed", NML_DMI_SPEED},
    {"Configured Clock Speed", NML_DMI_SPEED},
    {"Memory Technology", NML_DMI_TECHNOLOGY},
    {"Non-Volatile Size", NML_DMI_PERSISTENT_SIZE},
};

struct nml_dmi_field nml_dmi_field_of(const char *line)
{
    int64_t count = 0;

    if (*line >= '1' && *line <= '9' && nml_string_take_number(&line, &count) == 0) {
        line += *line == ' ';
    }
    for (size_t i = 0; i < NML_COUNT(spellings); i++) {
        const char *value =
            *line == *spellings[i].name ? nml_scan(nml_scan(line, spellings[i].name), " : ") : NULL;

        if (value) {
            return (struct nml_dmi_field){spellings[i].key, value, count};
        }
    }
    return (struct nml_dmi_field){0};
}

int64_t nml_dmi_size_bytes(const char *value)
{
    int64_t amount;
    const char *unit = nml_scan(value, "%d ", &amount);
    int64_t bytes = NML_UNKNOWN;

    if (unit && *unit) {
        nml_parse_size(
            nml_phrase_of("%lld%.*s", (long long)amount, (int)strcspn(unit, " "), unit).text,
            &bytes);
    }
    return nml_scan(value, "No Module") || nml_scan(value, "Not Installed") ? 0 : bytes;
}

static bool is_round(int64_t bytes)
{
    return bytes / (bytes & -bytes) <= 3;
}

bool nml_dmi_is_usual_size(int64_t bytes)
{
    return bytes == 0 || (bytes >= NML_GIB / 4 && bytes <= LARGEST_USUAL_BYTES && is_round(bytes));
}

int64_t nml_dmi_speed_mts(const char *value)
{
    int64_t mts;

    /* The unit shows that the figure was not cut off, and is not a network link's. */
    return nml_scan(value, "%d MT", &mts) || nml_scan(value, "%d MH", &mts) ? mts : 0;
}

static bool names_slots(const struct nml_dmi_list *list)
{
    return list->has[NML_DMI_SIZE] || list->has[NML_DMI_LOCATOR] || list->has[NML_DMI_BANK];
}

static bool is_slot(const struct nml_dmi_row *row)
{
    return row->values[NML_DMI_SIZE] || row->values[NML_DMI_LOCATOR] || row->values[NML_DMI_BANK];
}

static bool has_speed(const struct nml_dmi_row *row)
{
    return nml_dmi_speed_mts(row->values[NML_DMI_RATED_SPEED]) > 0 ||
           nml_dmi_speed_mts(row->values[NML_DMI_SPEED]) > 0;
}

/* Caches and other parts have a Speed or a Type too. */
static void keep_rows(struct nml_dmi_list *list, bool (*wanted)(const struct nml_dmi_row *))
{
    size_t kept = 0;

    NML_FOR_EACH (row, list->rows) {
        if (wanted(row)) {
            list->rows.items[kept++] = *row;
        }
    }
    list->rows.count = kept;
}

static bool is_uniform(const struct nml_dmi_list *list)
{
    NML_FOR_EACH (row, list->rows) {
        for (size_t key = 0; key < NML_DMI_KEY_COUNT; key++) {
            if (nml_string_compare(row->values[key], list->rows.items[0].values[key]) != 0) {
                return false;
            }
        }
    }
    return true;
}

static bool is_filled(const struct nml_dmi_row *row)
{
    return nml_dmi_size_bytes(row->values[NML_DMI_SIZE]) != 0;
}

/* The other list has a row for each slot or, like speeds, for each module. */
static bool pair(struct nml_dmi_list *slots, const struct nml_dmi_list *other)
{
    const bool each_slot = other->rows.count == slots->rows.count;
    const struct nml_dmi_row *theirs = other->rows.items;
    size_t modules = 0;

    NML_FOR_EACH (row, slots->rows) {
        modules += is_filled(row);
    }
    if ((!each_slot && (names_slots(other) || other->rows.count != modules)) ||
        ((slots->sorted || other->sorted) && !is_uniform(other))) {
        return false;
    }
    NML_FOR_EACH (row, slots->rows) {
        if (each_slot || is_filled(row)) {
            for (size_t key = 0; key < NML_DMI_KEY_COUNT; key++) {
                row->values[key] = row->values[key] ? row->values[key] : theirs->values[key];
            }
            theirs++;
        }
    }
    return true;
}

static bool is_persistent(const struct nml_dmi_row *row, int64_t bytes)
{
    const char *const texts[] = {row->values[NML_DMI_TYPE_DETAIL], row->values[NML_DMI_TECHNOLOGY]};

    for (size_t i = 0; i < NML_COUNT(texts); i++) {
        if (texts[i] && (strstr(texts[i], "Non-Volatile") || strstr(texts[i], "persistent") ||
                         strstr(texts[i], "NVDIMM"))) {
            return true;
        }
    }
    /* Optane keeps some of its capacity to itself. */
    return !texts[0] && (nml_dmi_size_bytes(row->values[NML_DMI_PERSISTENT_SIZE]) > 0 ||
                         (bytes >= SMALLEST_OPTANE_BYTES && !is_round(bytes)));
}

static void copy_text(struct nml_phrase *text, const char *value)
{
    text->text[0] = '\0';
    strncat(text->text, value ? value : "", sizeof(text->text) - 1);
}

static int add_slot(struct nml_machine *machine, const struct nml_dmi_row *row)
{
    struct nml_slot_record slot = {
        .size_bytes = nml_dmi_size_bytes(row->values[NML_DMI_SIZE]),
        .speed_mts = nml_dmi_speed_mts(row->values[NML_DMI_SPEED]),
        .rated_mts = nml_dmi_speed_mts(row->values[NML_DMI_RATED_SPEED]),
    };

    slot.persistent = is_persistent(row, slot.size_bytes);
    copy_text(&slot.locator, row->values[NML_DMI_LOCATOR]);
    copy_text(&slot.bank, row->values[NML_DMI_BANK]);
    copy_text(&slot.type, row->values[NML_DMI_TYPE]);
    nml_scan(row->values[NML_DMI_RANK], "%d", &slot.ranks);
    return nml_add_slot(machine, &slot);
}

int nml_dmi_add_slots(struct nml_paste *paste, struct nml_dmi_list *lists, size_t count,
                      bool *uneven)
{
    struct nml_dmi_list *slots = lists;
    bool paired = false;
    int rc = 0;

    for (struct nml_dmi_list *list = lists; list < lists + count; list++) {
        if (names_slots(list)) {
            keep_rows(list, is_slot);
        } else if (list->has[NML_DMI_RATED_SPEED] || list->has[NML_DMI_SPEED]) {
            keep_rows(list, has_speed);
        }
        slots = list->has[NML_DMI_SIZE] && !slots->has[NML_DMI_SIZE] ? list : slots;
    }
    for (struct nml_dmi_list *list = lists; rc == 0 && list < lists + count; list++) {
        if (list == slots || list->rows.count == 0) {
            continue;
        }
        if (pair(slots, list)) {
            paired = paired || names_slots(list);
        } else {
            rc =
                nml_paste_note(paste, "a list is left out, because its length or order differs "
                                      "from the others; paste the whole output of dmidecode -t 17");
        }
    }
    NML_FOR_EACH (row, slots->rows) {
        for (size_t key = NML_DMI_SIZE; key <= NML_DMI_TYPE; key++) {
            *uneven |= !row->values[key] != !slots->rows.items[0].values[key];
        }
        rc = rc < 0 ? rc : add_slot(&paste->part->machine, row);
    }
    NML_FOR_EACH (dimm, paste->part->machine.dimms) {
        dimm->paired = paired ? NML_YES : NML_MAYBE;
    }
    return rc;
}
