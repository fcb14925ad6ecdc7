/*
 * One table per record lists its fields. Initialising, releasing, merging, and reading and writing
 * JSON all work from that table, so they always agree.
 */
#pragma once

#include "base/idset.h"
#include "base/list.h"
#include "base/string.h"

struct json_t;

enum nml_field_type {
    NML_FIELD_ID,      /* int */
    NML_FIELD_INTEGER, /* int64_t */
    NML_FIELD_REAL,    /* double */
    NML_FIELD_FLAG,    /* bool, which has no unknown: absent is false */
    NML_FIELD_TRISTATE,
    NML_FIELD_STRING,
    NML_FIELD_IDSET,
    NML_FIELD_STRINGS,
    NML_FIELD_IDS,
    NML_FIELD_DISTANCES,
    NML_FIELD_ENUM,
    NML_FIELD_RECORD,
    NML_FIELD_RECORDS,
};

/*
 * This also decides what happens to an enum's name from a later release (model/set_aside.h). A
 * nullable field reads as unknown. Any other says what its record is about, so the nearest list
 * item that contains it is set aside.
 */
enum nml_field_presence {
    NML_NULLABLE, /* written as null when unknown */
    NML_OPTIONAL, /* left out when unknown: it does not apply */
    NML_REQUIRED, /* a document without it is refused */
};

struct nml_field {
    const char *key;
    size_t offset;
    enum nml_field_type type;
    enum nml_field_presence presence;
    const struct nml_names *names;
    const struct nml_schema *schema;
    /* Of an enum: a name from a later release reads as this value, if it is not 0. */
    unsigned fallback;
    /* Of an enum: the items of its list are judged together, so such a name sets all aside. */
    bool affects_siblings;
};

struct nml_schema {
    const struct nml_field *fields;
    size_t field_count;
    size_t record_bytes;
    /* Where the record keeps unknown keys and what was set aside, to write them out again. */
    size_t foreign_offset;
    /* The most records that one list may have. */
    size_t most_in_list;
};

struct nml_distance {
    int node;
    int64_t value;
};

struct nml_distances {
    struct nml_distance *items;
    size_t count;
    bool unknown;
};

/* A field's key is its member's name; NML_FIELD takes the type from the member too. */
/* clang-format off */
#define NML_MEMBER(record, member) .key = #member, .offset = offsetof(struct record, member)
#define NML_FIELD(record, member, when) \
    {NML_MEMBER(record, member), .presence = (when), .type = \
     _Generic(((struct record *)0)->member, \
              int: NML_FIELD_ID, \
              int64_t: NML_FIELD_INTEGER, \
              double: NML_FIELD_REAL, \
              bool: NML_FIELD_FLAG, \
              enum nml_tristate: NML_FIELD_TRISTATE, \
              char *: NML_FIELD_STRING, \
              struct nml_idset: NML_FIELD_IDSET, \
              struct nml_strings: NML_FIELD_STRINGS, \
              struct nml_ids: NML_FIELD_IDS, \
              struct nml_distances: NML_FIELD_DISTANCES)}
#define NML_ENUM_MEMBER(record, member, when, table) \
    NML_MEMBER(record, member), .type = NML_FIELD_ENUM, .presence = (when), .names = &(table)
#define NML_ENUM_FIELD(record, member, when, table) {NML_ENUM_MEMBER(record, member, when, table)}
#define NML_RECORD_FIELD(record, member, when, table) \
    {NML_MEMBER(record, member), .type = NML_FIELD_RECORD, .presence = (when), .schema = &(table)}
#define NML_RECORDS_FIELD(record, member, when, table) \
    {NML_MEMBER(record, member), .type = NML_FIELD_RECORDS, .presence = (when), .schema = &(table)}
#define NML_SCHEMA(record, fields, most_in_list) \
    {(fields), NML_COUNT(fields), sizeof(struct record), offsetof(struct record, foreign), \
     (most_in_list)}
/* clang-format on */

/* Makes every field unknown. */
void nml_record_init(const struct nml_schema *schema, void *record);

/* Frees what the record owns, and makes every field unknown. */
void nml_record_release(const struct nml_schema *schema, void *record);

/* The same for a record that will not be used again. */
void nml_record_discard(const struct nml_schema *schema, void *record);

/* Appends an unknown record to an NML_LIST. NULL: no memory. */
void *nml_record_add(const struct nml_schema *schema, void *list);

/* Releases every record of an NML_LIST, and leaves the list known to be empty. */
void nml_records_clear(const struct nml_schema *schema, void *list);

/* Moves into record each value that it lacks and donor has. */
int nml_record_adopt(const struct nml_schema *schema, void *record, void *donor);

bool nml_field_is_unknown(const struct nml_field *field, const void *record);

/* A number, an enum or a string, as text; empty if it is unknown, or of another type. */
struct nml_phrase nml_field_text(const struct nml_field *field, const void *record);

/* The record's `foreign` object, or NULL. */
static inline struct json_t *nml_foreign_of(const struct nml_schema *schema, const void *record)
{
    return *(struct json_t *const *)((const char *)record + schema->foreign_offset);
}

/* Sets one of its keys. It takes over the caller's reference to value, and fails if that is NULL.
 */
int nml_foreign_set(const struct nml_schema *schema, void *record, const char *key,
                    struct json_t *value);

/* NULL if no field has this key. */
const struct nml_field *nml_schema_field(const struct nml_schema *schema, const char *key);
