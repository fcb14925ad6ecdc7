/* dmidecode: all of it, some types, or what grep has left. Serial numbers are never read. */
#include "import/tools/dmidecode/rows.h"

#include <stdlib.h>
#include <string.h>

#include "import/command.h"
#include "import/identity.h"
#include "import/slots.h"
#include "import/sockets.h"

#define GREPPED_LINES_AHEAD 3
/* From a record's Handle line to its Bank Locator. */
#define NAME_LINES_AHEAD 10
#define MOST_STRAY_LINES 100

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

/* A filter with one of these picks slots, rather than lines of every slot. */
static const char *const narrowing_words[] = {
    "head", "tail", " -m", "sort -u", "GB",  "MB",   "[0-9",   "[1-9",      "digit",
    "\\d",  "v No", "DDR", "DIMM",    "CPU", "PROC", "Module", "Installed", "CHANNEL",
};

struct reading {
    enum record_type type;
    /* Whether the record had its title. If not, only the order of the keys shows where it ends. */
    bool titled;
    enum nml_dmi_key last_key;
    /* Each list begins with a key that the earlier ones lack. */
    struct nml_dmi_list lists[NML_DMI_KEY_COUNT];
    struct nml_dmi_list *list;
    struct nml_prompt prompt;
    /* Of a further grep, whose first key is still to come. */
    struct nml_prompt next_prompt;
    const char *first_handle;
    /* Text that is not dmidecode's has come since the last record began. */
    bool interrupted;
    /* The command or the program's version shows where the output starts. */
    bool start_shown;
    /* Why slots may be missing, or NULL. */
    const char *doubt;
    /* Of any record, not only a processor's. */
    struct nml_socket_record socket;
    const char *signature;
    int64_t declared_slots;
    /* It has records that the command which numalens asks for does not print. */
    bool has_other_types;
    struct nml_sockets sockets;
};

static bool is_handle(const char *line)
{
    return *line == 'H' && nml_scan(line, "Handle 0x") && strstr(line, "DMI type");
}

static bool is_version(const char *line)
{
    return *line == '#' && nml_scan(line, "# dmidecode") && !strpbrk(line, "-|");
}

/* Its command is NULL unless the line runs dmidecode. */
static struct nml_prompt prompt_of(const char *line)
{
    const struct nml_prompt prompt = nml_prompt_of(line);

    return prompt.command && strstr(prompt.command, "dmidecode") && !is_version(line)
               ? prompt
               : (struct nml_prompt){0};
}

static bool could_be_a_slots(struct nml_dmi_field field)
{
    switch (field.key) {
    case NML_DMI_SIZE:
        return nml_dmi_is_usual_size(nml_dmi_size_bytes(field.value));
    case NML_DMI_RATED_SPEED:
        return nml_dmi_speed_mts(field.value) > 0;
    default:
        return field.key == NML_DMI_LOCATOR || field.key == NML_DMI_BANK ||
               field.key == NML_DMI_SPEED;
    }
}

/* One such line alone could be anybody's. */
static bool is_grepped(const struct nml_paste *paste)
{
    const struct nml_dmi_field field = nml_dmi_field_of(paste->line);
    const bool likely = could_be_a_slots(field);

    if (!likely && field.key != NML_DMI_SIZE &&
        !(field.key == NML_DMI_RATED_SPEED && strcmp(field.value, "Unknown") == 0)) {
        return false;
    }
    for (int ahead = 1; ahead <= GREPPED_LINES_AHEAD; ahead++) {
        const struct nml_dmi_field next = nml_dmi_field_of(nml_paste_peek(paste, ahead));

        if (next.key == NML_DMI_LOCATOR || next.key == NML_DMI_SPEED ||
            next.key == NML_DMI_PERSISTENT_SIZE ||
            (likely && (next.key == field.key || could_be_a_slots(next)))) {
            return true;
        }
    }
    return (likely && field.count > 0) ||
           (field.key != NML_DMI_RATED_SPEED && prompt_of(paste->previous).command);
}

static bool claims(const struct nml_paste *paste)
{
    return is_handle(paste->line) || is_version(paste->line) ||
           strcmp(paste->line, record_titles[DEVICE]) == 0 || is_grepped(paste);
}

static enum nml_socket_status status_of(const char *value)
{
    if (nml_scan(value, "Populated, Disabled")) {
        return NML_SOCKET_DISABLED;
    }
    return nml_scan(value, "Populated") ? NML_SOCKET_IN_USE : NML_SOCKET_EMPTY;
}

static int add_socket(struct nml_machine *machine, struct reading *reading, const char *status)
{
    int64_t family;
    int64_t model;

    reading->socket.status = status_of(status);
    nml_sockets_add(&reading->sockets, &reading->socket);
    if (reading->socket.status == NML_SOCKET_EMPTY || machine->vendor) {
        return 0;
    }
    if (nml_scan(strstr(reading->signature, "Family"), "Family %d, Model %d", &family, &model) &&
        family <= INT_MAX && model <= INT_MAX) {
        machine->cpu_family = (int)family;
        machine->cpu_model = (int)model;
    }
    for (size_t i = 0; i < NML_COUNT(vendors); i++) {
        if (strcasestr(reading->socket.maker, vendors[i].maker)) {
            return nml_string_set(&machine->vendor, vendors[i].vendor);
        }
    }
    return 0;
}

static int read_other_field(struct nml_paste *paste, const char *key, const char *value,
                            struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    int64_t count;

    if (reading->type == ARRAY && nml_scan(key, "Number Of Devices") &&
        nml_scan(value, "%d", &count)) {
        reading->declared_slots += NML_MIN(count, NML_MOST_DIMMS);
    } else if (strcmp(key, "Socket Designation") == 0) {
        reading->socket.designation = value;
    } else if (strcmp(key, "Manufacturer") == 0) {
        reading->socket.maker = value;
    } else if (strcmp(key, "Version") == 0) {
        reading->socket.version = value;
    } else if (strcmp(key, "Signature") == 0) {
        reading->signature = value;
    } else if (reading->type == SYSTEM && strcmp(key, "Product Name") == 0 &&
               nml_platform_is_virtual(reading->socket.maker, value)) {
        machine->virtual_machine = NML_YES;
    } else if (reading->type == PROCESSOR && strcmp(key, "Status") == 0) {
        return add_socket(machine, reading, value);
    }
    return 0;
}

static void begin_record(struct reading *reading, enum record_type type, bool titled)
{
    reading->type = type;
    reading->titled = titled;
    reading->interrupted = false;
    reading->last_key = NML_DMI_NONE;
    reading->socket = (struct nml_socket_record){"", "", "", NML_SOCKET_EMPTY};
    reading->signature = "";
}

static struct nml_dmi_row *last_row(const struct reading *reading)
{
    return &reading->list->rows.items[reading->list->rows.count - 1];
}

static int begin_row(struct nml_paste *paste, struct reading *reading, bool titled)
{
    if (reading->list->rows.count == NML_MOST_DIMMS) {
        return nml_paste_refuse(
            paste, "the output lists more than %d DIMM slots, the most that numalens reads",
            NML_MOST_DIMMS);
    }
    if (++paste->slot_count > NML_MOST_PASTED_SLOTS) {
        return nml_paste_refuse(
            paste, "the input has more than %d DIMM slots; split it into smaller files",
            NML_MOST_PASTED_SLOTS);
    }
    begin_record(reading, DEVICE, titled);
    return NML_LIST_ADD(&reading->list->rows) ? 0 : -ENOMEM;
}

static bool has_key(const struct reading *reading, enum nml_dmi_key key)
{
    for (const struct nml_dmi_list *list = reading->lists; list <= reading->list; list++) {
        if (list->has[key]) {
            return true;
        }
    }
    return false;
}

static bool is_left_by_grep(const char *line)
{
    return strcmp(line, "--") == 0 ||
           ((strcasestr(line, "size") || strcasestr(line, "speed") || strstr(line, "Locator")) &&
            (line[strlen(line) - 1] != ':' || strcmp(line, "Supported Speeds:") == 0));
}

/* The command whose output begins here, but for the lines of other records that grep lets through.
 */
static struct nml_prompt command_before(const struct nml_paste *paste)
{
    for (int back = 1; back <= MOST_STRAY_LINES; back++) {
        const struct nml_line *line = nml_paste_line(paste, -back);
        const struct nml_prompt prompt = prompt_of(line->text);

        if (prompt.command || is_handle(line->text) ||
            could_be_a_slots(nml_dmi_field_of(line->text)) ||
            (line->indent == 0 && !is_left_by_grep(line->text))) {
            return prompt;
        }
    }
    return (struct nml_prompt){0};
}

static void read_command(struct reading *reading, struct nml_prompt prompt)
{
    const char *filter = prompt.command ? strchr(prompt.command, '|') : NULL;
    bool narrowed = filter && strstr(filter, "uniq") && !strstr(filter, "uniq -c");

    for (size_t i = 0; filter && i < NML_COUNT(narrowing_words); i++) {
        narrowed = narrowed || strcasestr(filter, narrowing_words[i]);
    }
    if (narrowed) {
        reading->doubt = "the command may have left out some DIMM slots";
    }
    reading->list->sorted = filter && strstr(filter, "sort");
    reading->start_shown |= prompt.command != NULL;
    reading->prompt = prompt.command ? prompt : reading->prompt;
}

/* Separate greps are set apart by their commands or by a blank line; sorted keys by themselves. */
static bool begins_list(const struct nml_paste *paste, const struct reading *reading,
                        struct nml_dmi_field field)
{
    return !reading->titled && reading->list->rows.count > 0 && !has_key(reading, field.key) &&
           (field.count > 0 || reading->list->sorted || reading->next_prompt.command ||
            (reading->list->rows.count > 1 && nml_paste_line(paste, 0)->after_blank &&
             !nml_paste_line(paste, -1)->after_blank));
}

static int read_device_field(struct nml_paste *paste, struct reading *reading,
                             struct nml_dmi_field field)
{
    int rc = 0;

    if (begins_list(paste, reading, field)) {
        const bool sorted = reading->list++->sorted && !reading->next_prompt.command;

        read_command(reading, reading->next_prompt);
        reading->next_prompt.command = NULL;
        reading->list->sorted |= sorted;
        reading->type = OTHER;
    }
    reading->list->has[field.key] = true;
    reading->list->sorted |= field.count > 0;
    for (int64_t i = 0; rc == 0 && i < NML_MAX(field.count, 1); i++) {
        if (reading->type != DEVICE ||
            (reading->titled ? field.key <= NML_DMI_LOCATOR && last_row(reading)->values[field.key]
                             : field.key <= reading->last_key)) {
            rc = begin_row(paste, reading, false);
        }
        if (rc == 0 && !last_row(reading)->values[field.key]) {
            last_row(reading)->values[field.key] = field.value;
        }
        reading->last_key = field.key;
    }
    return rc;
}

static int read_title(struct nml_paste *paste, struct reading *reading, enum record_type type)
{
    const struct nml_line *before = nml_paste_line(paste, -1);
    const bool after_untitled = reading->type == DEVICE && !reading->titled;

    if (after_untitled
            ? !nml_scan(last_row(reading)->values[NML_DMI_RATED_SPEED], "Unknown") ||
                  last_row(reading)->values[NML_DMI_SIZE]
            : !paste->first_used && strstr(paste->line, "DMI type 17,") &&
                  before->indent > nml_paste_line(paste, 0)->indent && strstr(before->text, ": ")) {
        reading->doubt = "the output begins in the middle of a Memory Device record";
    }
    if (is_handle(paste->line) && !reading->first_handle) {
        reading->first_handle = paste->line;
    }
    reading->start_shown |= is_version(paste->line);
    reading->has_other_types |=
        is_handle(paste->line) && !nml_names_find(&record_names, nml_paste_peek(paste, 1));
    nml_paste_use(paste);
    begin_record(reading, type, true);
    return type == DEVICE ? begin_row(paste, reading, true) : 0;
}

static int read_line(struct nml_paste *paste, struct reading *reading)
{
    const char *line = paste->line;
    const enum record_type titled = nml_names_find(&record_names, line);
    const struct nml_dmi_field field = nml_dmi_field_of(line);
    const bool indented = nml_paste_line(paste, 0)->indent > 0;
    struct nml_phrase key;
    const char *value = nml_split_field(line, &key);

    if (titled || is_handle(line) || is_version(line) || nml_scan(line, "Memory Device Mapped")) {
        return read_title(paste, reading, titled);
    }
    if (field.key && (reading->type == DEVICE || is_grepped(paste))) {
        nml_paste_use(paste);
        return read_device_field(paste, reading, field);
    }
    if (reading->list->rows.count > 0 && prompt_of(line).command) {
        reading->next_prompt = prompt_of(line);
        return 0;
    }
    /* Within a record, it stands for a serial number or the like. */
    if (nml_is_ellipsis(line) &&
        !(reading->titled && strstr(nml_paste_peek(paste, 1), ": ") &&
          !is_handle(nml_paste_peek(paste, 1))) &&
        reading->declared_slots == 0 && reading->list->rows.count > 0) {
        reading->doubt = "some lines were left out";
    }
    if (indented || is_left_by_grep(line) || is_handle(paste->previous) ||
        (value && *value && (reading->titled || reading->list->has[NML_DMI_LOCATOR]))) {
        if (!reading->interrupted || (value && reading->titled && reading->type != OTHER)) {
            nml_paste_use(paste);
        }
    } else {
        reading->interrupted = true;
    }
    return value && reading->type != OTHER && reading->type != DEVICE
               ? read_other_field(paste, key.text, value, reading)
               : 0;
}

/* Whether the slot that begins here has the name of the first one. */
static bool repeats_first_slot(const struct nml_paste *paste, const struct nml_dmi_row *first)
{
    for (int ahead = 0; ahead <= NAME_LINES_AHEAD; ahead++) {
        const struct nml_dmi_field field = nml_dmi_field_of(nml_paste_peek(paste, ahead));

        if (field.key == NML_DMI_LOCATOR || field.key == NML_DMI_BANK) {
            const bool same = nml_string_compare(field.value, first->values[field.key]) == 0;

            if (!same || field.key == NML_DMI_BANK || !first->values[NML_DMI_BANK]) {
                return same;
            }
        }
    }
    return false;
}

/* Whether the prompt on this line runs another grep, for other lines, on the same host. */
static bool adds_a_list(const struct nml_paste *paste, const struct reading *reading)
{
    const struct nml_prompt ours = reading->prompt;
    const struct nml_prompt theirs = prompt_of(paste->line);
    const char *next = nml_paste_peek(paste, 1);
    const enum nml_dmi_key key = nml_dmi_field_of(next).key;

    return theirs.command && !reading->titled && !reading->interrupted &&
           (key ? !has_key(reading, key) : is_left_by_grep(next)) &&
           (!ours.host || !theirs.host ||
            (ours.host_length == theirs.host_length &&
             memcmp(ours.host, theirs.host, ours.host_length) == 0));
}

static bool begins_next_listing(const struct nml_paste *paste, const struct reading *reading)
{
    const struct nml_dmi_list *list = reading->list;
    const enum nml_dmi_key key = nml_dmi_field_of(paste->line).key;

    if (list->rows.count == 0 && reading->sockets.in_use == 0) {
        return false;
    }
    if (is_version(paste->line) || (!key && nml_prompt_of(paste->line).command)) {
        return !adds_a_list(paste, reading);
    }
    if (key && reading->next_prompt.command) {
        return has_key(reading, key);
    }
    if (!reading->interrupted) {
        return false;
    }
    if (nml_string_compare(paste->line, reading->first_handle) == 0) {
        return true;
    }
    return list->has[NML_DMI_LOCATOR] && list->has[NML_DMI_SIZE]
               ? claims(paste) && repeats_first_slot(paste, list->rows.items)
               : !reading->titled;
}

static enum nml_dmi_key last_key_of(const struct nml_dmi_row *row)
{
    enum nml_dmi_key key = NML_DMI_KEY_COUNT - 1;

    while (key > NML_DMI_NONE && !row->values[key]) {
        key--;
    }
    return key;
}

/* Whether the last slot lacks a line that the one before it of its kind, filled or empty, has. */
static bool ends_early(const struct nml_dmi_list *list)
{
    const struct nml_dmi_row *last = list->rows.items + list->rows.count - 1;
    const bool empty = nml_dmi_size_bytes(last->values[NML_DMI_SIZE]) == 0;

    for (const struct nml_dmi_row *row = last; row-- > list->rows.items;) {
        if ((nml_dmi_size_bytes(row->values[NML_DMI_SIZE]) == 0) == empty) {
            return last_key_of(last) < last_key_of(row);
        }
    }
    return false;
}

/* Other records come before and after the slots, or it is just what numalens asks for. */
static bool is_whole(const struct reading *reading)
{
    return reading->start_shown && reading->declared_slots > 0 && !reading->doubt &&
           (reading->type != DEVICE || (reading->sockets.in_use > 0 && !reading->has_other_types));
}

static struct nml_phrase find_doubt(const struct nml_dimms *dimms, const struct reading *reading,
                                    bool uneven)
{
    const size_t records = reading->lists[0].rows.count;
    bool sizes_known = true;
    bool shows_empty = false;

    NML_FOR_EACH (dimm, *dimms) {
        sizes_known = sizes_known && dimm->size_bytes >= 0;
        shows_empty = shows_empty || dimm->size_bytes == 0;
    }
    if ((int64_t)records < reading->declared_slots) {
        return nml_phrase_of("the output lists only %zu of %lld DIMM slots (some firmware omits "
                             "the empty ones)",
                             records, (long long)reading->declared_slots);
    }
    if (reading->doubt) {
        return nml_phrase_of("%s", reading->doubt);
    }
    if (!sizes_known || uneven) {
        return nml_phrase_of("some DIMM slots have no %s", sizes_known ? "name or type" : "size");
    }
    if (reading->declared_slots == 0 &&
        (nml_slots_seem_missing(dimms, reading->start_shown) ||
         (!reading->start_shown && !shows_empty && !has_key(reading, NML_DMI_LOCATOR)))) {
        return nml_phrase_of("the output seems to list only some of the DIMM slots");
    }
    return (struct nml_phrase){{0}};
}

static int conclude(struct nml_paste *paste, struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    const size_t records = reading->lists[0].rows.count;
    struct nml_phrase doubt;
    bool uneven = false;
    int rc;

    if (nml_sockets_describe(&reading->sockets, machine) < 0) {
        return -ENOMEM;
    }
    if (records > 0 && reading->type == DEVICE && reading->titled &&
        reading->last_key == NML_DMI_NONE) {
        if (records == 1) {
            return nml_paste_incomplete(paste, "a Memory Device record has no Size line");
        }
        reading->doubt = "the output ends in the middle of a Memory Device record";
    }
    if (!reading->doubt && records > 0 && reading->type == DEVICE && reading->titled &&
        (int64_t)records != reading->declared_slots && ends_early(reading->lists)) {
        reading->doubt = "the output ends in the middle of a Memory Device record";
    }
    rc = nml_dmi_add_slots(paste, reading->lists, (size_t)(reading->list - reading->lists) + 1,
                           &uneven);
    rc = rc < 0 ? rc : nml_finish_slots(machine, true);
    if (rc < 0 || machine->dimms.count == 0) {
        return rc;
    }
    machine->dimms_uncounted = reading->declared_slots == 0 ? NML_YES : NML_MAYBE;
    doubt = find_doubt(&machine->dimms, reading, uneven);
    if (doubt.text[0]) {
        machine->dimms_listed = NML_SOME_SLOTS;
        machine->dimm_table_faulty = is_whole(reading) ? NML_YES : NML_MAYBE;
        rc = nml_paste_note(
            paste, "%s; %s", doubt.text,
            machine->dimm_table_faulty == NML_YES
                ? "unless the output was cut, firmware is at fault, and no command shows more"
                : "the checks need the whole output of dmidecode -t 4,16,17");
    }
    return rc;
}

static int read_dmidecode(struct nml_paste *paste)
{
    struct reading reading = {.list = reading.lists};
    int rc;

    read_command(&reading, command_before(paste));
    do {
        rc = read_line(paste, &reading);
    } while (rc == 0 && nml_paste_next(paste) && !begins_next_listing(paste, &reading));
    rc = rc < 0 ? rc : conclude(paste, &reading);
    for (size_t i = 0; i < NML_COUNT(reading.lists); i++) {
        free(reading.lists[i].rows.items);
    }
    return rc;
}

const struct nml_importer nml_dmidecode_importer = {"dmidecode", claims, read_dmidecode};
