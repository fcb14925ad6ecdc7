/*
 * Reads a record straight from its text, many times faster than through jansson's tree, which is
 * what a fleet of thousands needs. It takes only what this release writes: known keys in the
 * schema's order, known enum names and plain numbers. It gives up on anything else, and jansson
 * then reads the document.
 */
#include "model/json/record_json.h"

#include <string.h>
#include <utf8proc.h>

/* Up to this many digits are exact in a double, so dividing by a power of ten rounds correctly. */
#define MOST_DIGITS 15

struct scanner {
    /* The text ends in a zero byte. */
    const char *at;
    struct nml_text string;
};

static char peek(struct scanner *scanner)
{
    const char *at = scanner->at;

    while (*at == ' ' || *at == '\n') {
        at++;
    }
    scanner->at = at;
    return *at;
}

static bool take(struct scanner *scanner, char expected)
{
    const bool found = peek(scanner) == expected;

    scanner->at += found;
    return found;
}

static bool take_word(struct scanner *scanner, const char *word)
{
    const bool found = peek(scanner) == *word && strncmp(scanner->at, word, strlen(word)) == 0;

    scanner->at += found ? strlen(word) : 0;
    return found;
}

/* The string is valid until the next call. NULL if there is none. */
static const char *take_string(struct scanner *scanner)
{
    const char *at = take(scanner, '"') ? scanner->at : NULL;

    scanner->string.length = 0;
    while (at) {
        const char *start = at;
        utf8proc_int32_t ignored;
        utf8proc_ssize_t length = 1;

        while (length > 0 && (unsigned char)*at >= ' ' && *at != '"' && *at != '\\') {
            length = (unsigned char)*at < 0x80
                         ? 1
                         : utf8proc_iterate((const uint8_t *)at, (utf8proc_ssize_t)strnlen(at, 4),
                                            &ignored);
            at += NML_MAX(length, 0);
        }
        nml_text_add(&scanner->string, start, (size_t)(at - start));
        if (*at == '"') {
            scanner->at = at + 1;
            nml_text_add(&scanner->string, "", 1);
            return scanner->string.failed ? NULL : scanner->string.data;
        }
        if (*at != '\\' || (at[1] != '"' && at[1] != '\\')) {
            break;
        }
        nml_text_add(&scanner->string, at + 1, 1);
        at += 2;
    }
    return NULL;
}

/* Below 0 if there is none. An exponent is not consumed, so the scan fails on it. */
static double take_number(struct scanner *scanner, bool whole)
{
    const char *start = (peek(scanner), scanner->at);
    const char *at = start;
    double digits = 0;
    double scale = 1;

    for (; *at >= '0' && *at <= '9'; at++) {
        digits = digits * 10 + (*at - '0');
    }
    if (at == start || (*start == '0' && at > start + 1)) {
        return -1;
    }
    if (!whole && *at == '.' && at[1] >= '0' && at[1] <= '9') {
        for (at++; *at >= '0' && *at <= '9'; at++) {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        }
    }
    scanner->at = at;
    return at - start > MOST_DIGITS ? -1 : digits / scale;
}

static bool scan_record(struct scanner *scanner, const struct nml_schema *schema, void *record);

static bool scan_distance(struct scanner *scanner, struct nml_distances *distances)
{
    const bool opened = take(scanner, '"') && *scanner->at != ' ' && *scanner->at != '\n';
    const double node = opened ? take_number(scanner, true) : -1;
    const double value =
        node >= 0 && *scanner->at == '"' && take(scanner, '"') && take(scanner, ':')
            ? take_number(scanner, true)
            : -1;

    /* In rising order, so that none comes twice. */
    if (value < 0 || node >= NML_MAX_NODES ||
        (distances->count > 0 && distances->items[distances->count - 1].node >= (int)node) ||
        !NML_LIST_ADD(distances)) {
        return false;
    }
    distances->items[distances->count - 1] = (struct nml_distance){(int)node, (int64_t)value};
    return true;
}

static bool scan_item(struct scanner *scanner, const struct nml_field *field, void *list)
{
    const char *string;
    void *record;
    double id;

    switch (field->type) {
    case NML_FIELD_DISTANCES:
        return scan_distance(scanner, list);
    case NML_FIELD_IDS:
        id = take_number(scanner, true);
        return id >= 0 && id <= INT_MAX && nml_ids_add(list, (int)id) == 0;
    case NML_FIELD_STRINGS:
        string = take_string(scanner);
        return string && nml_strings_add(list, string) == 0;
    default:
        record = nml_list_load(list).count < field->schema->most_in_list
                     ? nml_record_add(field->schema, list)
                     : NULL;
        return record && scan_record(scanner, field->schema, record);
    }
}

static bool scan_list(struct scanner *scanner, const struct nml_field *field, void *list)
{
    const char *brackets = field->type == NML_FIELD_DISTANCES ? "{}" : "[]";
    bool good = take(scanner, brackets[0]);

    nml_list_store(list, (struct nml_any_list){0});
    if (!good || take(scanner, brackets[1])) {
        return good;
    }
    do {
        good = scan_item(scanner, field, list);
    } while (good && take(scanner, ','));
    return good && take(scanner, brackets[1]);
}

static bool scan_number(struct scanner *scanner, enum nml_field_type type, void *value)
{
    const double number = take_number(scanner, type != NML_FIELD_REAL);

    if (number < 0 || (type == NML_FIELD_ID && number > INT_MAX)) {
        return false;
    }
    if (type == NML_FIELD_ID) {
        *(int *)value = (int)number;
    } else if (type == NML_FIELD_INTEGER) {
        *(int64_t *)value = (int64_t)number;
    } else {
        *(double *)value = number;
    }
    return true;
}

static bool scan_value(struct scanner *scanner, const struct nml_field *field, void *value)
{
    const char *string;
    bool truth;

    switch (field->type) {
    case NML_FIELD_ID:
    case NML_FIELD_INTEGER:
    case NML_FIELD_REAL:
        return scan_number(scanner, field->type, value);
    case NML_FIELD_FLAG:
    case NML_FIELD_TRISTATE:
        truth = take_word(scanner, "true");
        if (field->type == NML_FIELD_FLAG) {
            *(bool *)value = truth;
        } else {
            *(enum nml_tristate *)value = nml_tristate_of(truth);
        }
        return truth || take_word(scanner, "false");
    case NML_FIELD_STRING:
        string = take_string(scanner);
        return string && nml_string_set(value, string) == 0;
    case NML_FIELD_IDSET:
        string = take_string(scanner);
        return string && nml_idset_parse_list(string, value) == 0;
    case NML_FIELD_ENUM:
        string = take_string(scanner);
        *(unsigned *)value = string ? nml_names_find(field->names, string) : 0;
        return *(unsigned *)value != 0;
    case NML_FIELD_RECORD:
        return scan_record(scanner, field->schema, value);
    default:
        return scan_list(scanner, field, value);
    }
}

static bool take_key(struct scanner *scanner, const char *key)
{
    const char *at = scanner->at;

    for (; *key && *at == *key; key++) {
        at++;
    }
    if (*key || *at != '"') {
        return false;
    }
    scanner->at = at + 1;
    return true;
}

/* From after the opening brace. */
static bool scan_members(struct scanner *scanner, const struct nml_schema *schema, void *record)
{
    bool more = take(scanner, '"');

    for (const struct nml_field *field = schema->fields;
         field < schema->fields + schema->field_count; field++) {
        bool given = more && take_key(scanner, field->key);

        if (given) {
            if (!take(scanner, ':')) {
                return false;
            }
            given = !take_word(scanner, "null");
            if (given && !scan_value(scanner, field, (char *)record + field->offset)) {
                return false;
            }
            more = take(scanner, ',');
            if (more && !take(scanner, '"')) {
                return false;
            }
        }
        if (!given && field->presence == NML_REQUIRED) {
            return false;
        }
    }
    return !more && take(scanner, '}');
}

static bool scan_record(struct scanner *scanner, const struct nml_schema *schema, void *record)
{
    return take(scanner, '{') && scan_members(scanner, schema, record);
}

bool nml_record_scan(const struct nml_schema *schema, const char *format, const char *text,
                     size_t length, void *record)
{
    struct scanner scanner = {.at = text};
    const char *found =
        take(&scanner, '{') && take_word(&scanner, "\"format\":") ? take_string(&scanner) : NULL;
    const bool good = found && strcmp(found, format) == 0 && take(&scanner, ',') &&
                      peek(&scanner) == '"' && scan_members(&scanner, schema, record) &&
                      !peek(&scanner) && scanner.at == text + length;

    nml_text_release(&scanner.string);
    return good;
}
