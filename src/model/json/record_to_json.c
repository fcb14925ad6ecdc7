/*
 * Writes what jansson would with JSON_INDENT(2), but builds no tree, which for a large matrix takes
 * far longer. Strings, long reals and what a later release added go through jansson.
 */
#include "model/json/record_json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "model/set_aside.h"

/* The most digits at which every decimal survives a double: 204.1 stays 204.1. */
#define REAL_DIGITS 15
#define INDENT 2

struct writer {
    struct nml_text *out;
    size_t depth;
    /* Whether the innermost open object or array has no member yet. */
    bool empty;
};

static void put_newline(struct writer *writer, bool comma)
{
    static const char start[] = ",\n                ";
    const size_t spaces = NML_MIN(writer->depth * INDENT, strlen(start + 2));

    nml_text_add(writer->out, start + !comma, comma + 1 + spaces);
    nml_text_repeat(writer->out, " ", writer->depth * INDENT - spaces);
}

static void open_with(struct writer *writer, const char *bracket)
{
    nml_text_puts(writer->out, bracket);
    writer->depth++;
    writer->empty = true;
}

static void begin_member(struct writer *writer)
{
    put_newline(writer, !writer->empty);
    writer->empty = false;
}

static void close_with(struct writer *writer, const char *bracket)
{
    writer->depth--;
    if (!writer->empty) {
        put_newline(writer, false);
    }
    nml_text_puts(writer->out, bracket);
    writer->empty = false;
}

/* For keys that need no escapes. */
static void put_key(struct writer *writer, const char *key)
{
    begin_member(writer);
    nml_text_puts(writer->out, "\"");
    nml_text_puts(writer->out, key);
    nml_text_puts(writer->out, "\": ");
}

static int put_indented(const char *bytes, size_t length, void *data)
{
    struct writer *writer = data;
    const char *end = bytes + length;

    for (const char *newline; (newline = memchr(bytes, '\n', (size_t)(end - bytes)));
         bytes = newline + 1) {
        nml_text_add(writer->out, bytes, (size_t)(newline - bytes));
        put_newline(writer, false);
    }
    nml_text_add(writer->out, bytes, (size_t)(end - bytes));
    return 0;
}

/* Takes the reference. NULL stands for a lack of memory. */
static void put_json(struct writer *writer, json_t *value)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_INDENT(INDENT) | JSON_REAL_PRECISION(REAL_DIGITS);

    if (!value || json_dump_callback(value, put_indented, writer, flags) < 0) {
        writer->out->failed = true;
    }
    json_decref(value);
}

/* Writes number / 10^decimals. printf would take most of a matrix's time. */
static void put_decimal(struct writer *writer, int64_t number, int decimals)
{
    char digits[sizeof("-9223372036854775808.")];
    char *start = digits + sizeof(digits);
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    for (int place = 1; rest > 0 || place <= decimals + 1; place++, rest /= 10) {
        *--start = (char)('0' + rest % 10);
        if (place == decimals) {
            *--start = '.';
        }
    }
    if (number < 0) {
        *--start = '-';
    }
    nml_text_add(writer->out, start, (size_t)(digits + sizeof(digits) - start));
}

static void put_real(struct writer *writer, double value)
{
    double scale = 1;

    /* Within these bounds, REAL_DIGITS digits show the whole decimal, without an exponent. */
    for (int decimals = 1; decimals <= 4 && value > 0 && value < 1e10; decimals++) {
        scale *= 10;
        if (round(value * scale) / scale == value) {
            put_decimal(writer, llround(value * scale), decimals);
            return;
        }
    }
    put_json(writer, json_real(value));
}

static void put_idset(struct writer *writer, const struct nml_idset *set)
{
    nml_text_puts(writer->out, "\"");
    nml_idset_write(set, writer->out);
    nml_text_puts(writer->out, "\"");
}

static void put_strings(struct writer *writer, const struct nml_strings *strings)
{
    open_with(writer, "[");
    NML_FOR_EACH (item, *strings) {
        begin_member(writer);
        put_json(writer, json_string(*item));
    }
    close_with(writer, "]");
}

static void put_ids(struct writer *writer, const struct nml_ids *ids)
{
    open_with(writer, "[");
    NML_FOR_EACH (id, *ids) {
        begin_member(writer);
        put_decimal(writer, *id, 0);
    }
    close_with(writer, "]");
}

/* A key must not repeat, so a node that is listed twice has its first place and its last value. */
static void put_distances(struct writer *writer, const struct nml_distances *distances)
{
    struct nml_idset listed = {0};
    struct nml_idset repeated = {0};

    NML_FOR_EACH (distance, *distances) {
        nml_idset_add(nml_idset_has(&listed, distance->node) ? &repeated : &listed, distance->node);
    }
    open_with(writer, "{");
    NML_FOR_EACH (distance, *distances) {
        const struct nml_distance *last = distance;

        if (nml_idset_has(&repeated, distance->node)) {
            if (!nml_idset_has(&listed, distance->node)) {
                continue;
            }
            nml_idset_remove(&listed, distance->node);
            last = &distances->items[distances->count - 1];
            while (last->node != distance->node) {
                last--;
            }
        }
        begin_member(writer);
        nml_text_puts(writer->out, "\"");
        put_decimal(writer, distance->node, 0);
        nml_text_puts(writer->out, "\": ");
        put_decimal(writer, last->value, 0);
    }
    close_with(writer, "}");
}

static void put_fields(struct writer *writer, const struct nml_schema *schema, const void *record);

static void put_record(struct writer *writer, const struct nml_schema *schema, const void *record)
{
    open_with(writer, "{");
    put_fields(writer, schema, record);
    close_with(writer, "}");
}

/* The records that were set aside return to their places. */
static void put_records(struct writer *writer, const struct nml_schema *schema,
                        const struct nml_field *field, const void *record)
{
    const struct nml_any_list list = nml_list_load((const char *)record + field->offset);
    const size_t aside_count = nml_aside_count(schema, record, field->key);

    open_with(writer, "[");
    for (size_t known = 0, restored = 0; known + restored < list.count + aside_count;) {
        const struct nml_aside next = nml_aside_get(schema, record, field->key, restored);

        begin_member(writer);
        if (restored < aside_count && (next.index <= known + restored || known == list.count)) {
            put_json(writer, json_incref(next.value));
            restored++;
        } else {
            put_record(writer, field->schema,
                       (const char *)list.items + known * field->schema->record_bytes);
            known++;
        }
    }
    close_with(writer, "]");
}

static void put_value(struct writer *writer, const struct nml_schema *schema,
                      const struct nml_field *field, const void *record)
{
    const void *value = (const char *)record + field->offset;

    switch (field->type) {
    case NML_FIELD_ID:
        put_decimal(writer, *(const int *)value, 0);
        break;
    case NML_FIELD_INTEGER:
        put_decimal(writer, *(const int64_t *)value, 0);
        break;
    case NML_FIELD_REAL:
        put_real(writer, *(const double *)value);
        break;
    case NML_FIELD_FLAG:
        nml_text_puts(writer->out, *(const bool *)value ? "true" : "false");
        break;
    case NML_FIELD_TRISTATE:
        nml_text_puts(writer->out, *(const enum nml_tristate *)value == NML_YES ? "true" : "false");
        break;
    case NML_FIELD_STRING:
        put_json(writer, json_string(*(char *const *)value));
        break;
    case NML_FIELD_IDSET:
        put_idset(writer, value);
        break;
    case NML_FIELD_STRINGS:
        put_strings(writer, value);
        break;
    case NML_FIELD_IDS:
        put_ids(writer, value);
        break;
    case NML_FIELD_DISTANCES:
        put_distances(writer, value);
        break;
    case NML_FIELD_ENUM:
        put_json(writer, nml_aside_count(schema, record, field->key) > 0
                             ? json_incref(nml_aside_get(schema, record, field->key, 0).value)
                             : json_string(nml_names_get(field->names, *(const unsigned *)value)));
        break;
    case NML_FIELD_RECORD:
        put_record(writer, field->schema, value);
        break;
    case NML_FIELD_RECORDS:
        put_records(writer, schema, field, record);
        break;
    }
}

static void put_fields(struct writer *writer, const struct nml_schema *schema, const void *record)
{
    json_t *foreign = nml_foreign_of(schema, record);

    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        const bool unknown = nml_field_is_unknown(field, record) &&
                             !(foreign && json_object_get(foreign, field->key));

        if (unknown && field->presence == NML_OPTIONAL) {
            continue;
        }
        put_key(writer, field->key);
        /* An unknown record is written with its keys, so that a script can always index it. */
        if (unknown && field->type != NML_FIELD_RECORD) {
            nml_text_puts(writer->out, "null");
        } else {
            put_value(writer, schema, field, record);
        }
    }
    for (void *at = json_object_iter(foreign); at; at = json_object_iter_next(foreign, at)) {
        if (!nml_schema_field(schema, json_object_iter_key(at))) {
            begin_member(writer);
            put_json(writer, json_string(json_object_iter_key(at)));
            nml_text_puts(writer->out, ": ");
            put_json(writer, json_incref(json_object_iter_value(at)));
        }
    }
}

void nml_record_to_json(const struct nml_schema *schema, const char *format, const void *record,
                        struct nml_text *out)
{
    struct writer writer = {.out = out};

    open_with(&writer, "{");
    put_key(&writer, "format");
    put_json(&writer, json_string(format));
    put_fields(&writer, schema, record);
    close_with(&writer, "}");
}
