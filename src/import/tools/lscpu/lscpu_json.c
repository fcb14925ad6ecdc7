/*
 * lscpu -J and -J -e. They are read token by token, since they need not be valid JSON: a paste may
 * be cut short or grepped, and lscpu 2.38 prints a bare "-" for an offline CPU's node.
 */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "import/tools/lscpu/lscpu_rows.h"
#include "import/tools/lscpu/lscpu_summary.h"

/* Before a first row's last id. */
#define MOST_LINES_TO_IDS 12

struct reading {
    bool table;
    /* Of square brackets. A grepped part has none. */
    int depth;
    bool ended;
    /* The member whose value comes next. */
    struct nml_phrase name;
    /* The summary's "field" whose "data" comes next, as lscpu's text would have them. */
    struct nml_text field;
    struct nml_lscpu_summary summary;
    struct nml_lscpu_row row;
    bool in_row;
    struct nml_lscpu_rows rows;
};

static bool is_json(const char *line)
{
    return *line && strchr("{}[]\"", *line) && !nml_is_ellipsis(line) && (*line != '[' || !line[1]);
}

static bool opens_table(const char *line)
{
    return nml_scan(line + strspn(line, "{ "), "\"cpus\" : [");
}

static bool opens_listing(const char *line)
{
    return nml_scan(line + strspn(line, "{ "), "\"lscpu\" : [") || opens_table(line);
}

/* Other programs have lists of "cpus" too. */
static bool has_ids(const struct nml_paste *paste, int first)
{
    bool cpu = false;
    bool place = false;

    for (int i = first; i < first + MOST_LINES_TO_IDS && !(cpu && place); i++) {
        const char *line = nml_paste_peek(paste, i);

        if (!is_json(line) || (i > first && opens_listing(line))) {
            break;
        }
        cpu |= strstr(line, "\"cpu\"") != NULL;
        place |= strstr(line, "\"node\"") || strstr(line, "\"socket\"") || strstr(line, "\"core\"");
    }
    return cpu && place;
}

/* The offset of the line that names the listing. */
static int first_line(const struct nml_paste *paste)
{
    return strcmp(paste->line, "{") == 0;
}

static bool claims(const struct nml_paste *paste)
{
    const char *line = nml_paste_peek(paste, first_line(paste));
    const char *name;
    struct nml_lscpu_field field;

    if (*line != '{' && *line != '"') {
        return false;
    }
    if (opens_listing(line)) {
        return !opens_table(line) || has_ids(paste, first_line(paste));
    }
    name = nml_scan(line + strspn(line, "{ "), "\"field\" : \"");
    if (!name) {
        return false;
    }
    nml_lscpu_split(name, &field);
    return field.key && field.key != NML_LSCPU_UNUSED && *field.value == '"';
}

static int add_field(struct nml_paste *paste, struct reading *reading, const char *data,
                     size_t length)
{
    struct nml_lscpu_field field;

    nml_text_add(&reading->field, data, length);
    nml_lscpu_split(nml_text_string(&reading->field), &field);
    reading->field.length = 0;
    return field.key ? nml_lscpu_add(paste, &reading->summary, &field) : 0;
}

static int read_value(struct nml_paste *paste, struct reading *reading, const char *value,
                      size_t length)
{
    const char *name = reading->name.text;
    struct nml_lscpu_field field;

    if (reading->table) {
        nml_lscpu_set_cell(&reading->row, nml_lscpu_heading_of(name, strlen(name)), value, length);
        reading->in_row = true;
    } else if (strcmp(name, "field") == 0) {
        reading->field.length = 0;
        nml_text_printf(&reading->field, "%.*s:", (int)NML_MIN(length, strcspn(value, ":")), value);
        nml_lscpu_split(nml_text_string(&reading->field), &field);
        reading->ended = nml_lscpu_excludes(paste, &reading->summary, &field);
    } else if (strcmp(name, "data") == 0 && reading->field.length > 0) {
        return add_field(paste, reading, value, length);
    }
    return 0;
}

/* A string that is cut off takes the rest of the line with it. */
static int read_string(struct nml_paste *paste, struct reading *reading, const char **cursor)
{
    json_error_t error;
    json_t *string = json_loads(*cursor, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    int rc = 0;

    *cursor += string ? (size_t)error.position : strlen(*cursor);
    if (string && nml_scan(*cursor, " :")) {
        nml_scan(json_string_value(string), "%w", &reading->name);
    } else if (string) {
        rc = read_value(paste, reading, json_string_value(string), json_string_length(string));
    }
    json_decref(string);
    return rc;
}

static int read_mark(struct nml_paste *paste, struct reading *reading, char mark)
{
    int rc = 0;

    if (mark == '[') {
        reading->depth++;
    } else if (mark == ']' && reading->depth > 0) {
        reading->ended = --reading->depth == 0;
    } else if (mark == '}' && reading->in_row) {
        rc = nml_lscpu_add_row(paste, &reading->rows, &reading->row);
        reading->row = nml_lscpu_empty_row();
        reading->in_row = false;
    }
    return rc;
}

static int read_line(struct nml_paste *paste, struct reading *reading)
{
    const char *at = paste->line;
    int rc = 0;

    while (rc == 0 && *at && !reading->ended) {
        const size_t length = strcspn(at, "{}[]\",: ");

        if (*at == '"') {
            rc = read_string(paste, reading, &at);
        } else if (length > 0) {
            rc = read_value(paste, reading, at, nml_scan(at, "null") ? 0 : length);
            at += length;
        } else {
            rc = read_mark(paste, reading, *at++);
        }
    }
    return rc;
}

/* Whether the line has a field that this listing has already. */
static bool repeats(const struct nml_paste *paste, const struct reading *reading)
{
    const char *name = nml_scan(paste->line + strspn(paste->line, "{ "), "\"field\" : \"");
    struct nml_lscpu_field field;

    nml_lscpu_split(name ? name : "", &field);
    return nml_lscpu_excludes(paste, &reading->summary, &field);
}

static int read_lines(struct nml_paste *paste, struct reading *reading)
{
    const struct nml_line *opening = nml_paste_line(paste, first_line(paste));
    int rc = 0;

    do {
        if (nml_paste_line(paste, 0) > opening &&
            (opens_listing(nml_paste_peek(paste, first_line(paste))) || repeats(paste, reading))) {
            break;
        }
        if (is_json(paste->line)) {
            nml_paste_use(paste);
            rc = read_line(paste, reading);
        } else if (nml_is_ellipsis(paste->line) && reading->table) {
            nml_paste_use(paste);
            rc = nml_paste_incomplete(paste, "some rows were left out");
        } else if (strcmp(paste->line, "--") != 0 &&
                   !(reading->depth > 0 && is_json(nml_paste_peek(paste, 1)))) {
            break;
        }
    } while (rc == 0 && nml_paste_next(paste) && !reading->ended);
    if (rc == 0 && reading->ended && strcmp(paste->line, "}") == 0) {
        nml_paste_use(paste);
        nml_paste_next(paste);
    }
    return rc;
}

static int conclude(struct nml_paste *paste, const struct reading *reading)
{
    int rc = 0;

    if (reading->table) {
        return reading->depth > 0 ? nml_paste_incomplete(paste, "the list of CPUs is not closed")
                                  : nml_lscpu_add_groups(&paste->part->machine, &reading->rows);
    }
    if (reading->depth > 0) {
        rc = nml_paste_note(paste, "the output is cut short; the fields up to this line are used");
    }
    return rc < 0 ? rc : nml_lscpu_conclude(paste, &reading->summary);
}

static int read_json(struct nml_paste *paste)
{
    struct reading reading = {.table = opens_table(nml_paste_peek(paste, first_line(paste))),
                              .row = nml_lscpu_empty_row()};
    int rc = read_lines(paste, &reading);

    rc = rc < 0 ? rc : conclude(paste, &reading);
    free(reading.rows.items);
    return nml_text_release(&reading.field) < 0 ? -ENOMEM : rc;
}

const struct nml_importer nml_lscpu_json_importer = {"lscpu -J", claims, read_json};
