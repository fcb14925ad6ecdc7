#include "model/schema.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t field_bytes(const struct nml_field *field)
{
    static const size_t sizes[] = {
        [NML_FIELD_ID] = sizeof(int),
        [NML_FIELD_INTEGER] = sizeof(int64_t),
        [NML_FIELD_REAL] = sizeof(double),
        [NML_FIELD_FLAG] = sizeof(bool),
        [NML_FIELD_TRISTATE] = sizeof(enum nml_tristate),
        [NML_FIELD_STRING] = sizeof(char *),
        [NML_FIELD_IDSET] = sizeof(struct nml_idset),
        [NML_FIELD_STRINGS] = sizeof(struct nml_any_list),
        [NML_FIELD_IDS] = sizeof(struct nml_any_list),
        [NML_FIELD_DISTANCES] = sizeof(struct nml_any_list),
        [NML_FIELD_ENUM] = sizeof(unsigned),
        [NML_FIELD_RECORDS] = sizeof(struct nml_any_list),
    };

    return field->type == NML_FIELD_RECORD ? field->schema->record_bytes : sizes[field->type];
}

/* The field's bytes must be zero. */
static void init_field(const struct nml_field *field, void *record)
{
    void *value = (char *)record + field->offset;

    switch (field->type) {
    case NML_FIELD_ID:
        *(int *)value = NML_UNKNOWN;
        break;
    case NML_FIELD_INTEGER:
        *(int64_t *)value = NML_UNKNOWN;
        break;
    case NML_FIELD_REAL:
        *(double *)value = NAN;
        break;
    case NML_FIELD_IDSET:
        ((struct nml_idset *)value)->unknown = true;
        break;
    case NML_FIELD_STRINGS:
    case NML_FIELD_IDS:
    case NML_FIELD_DISTANCES:
    case NML_FIELD_RECORDS:
        nml_list_store(value, (struct nml_any_list){.unknown = true});
        break;
    case NML_FIELD_RECORD:
        for (size_t i = 0; i < field->schema->field_count; i++) {
            init_field(&field->schema->fields[i], value);
        }
        break;
    case NML_FIELD_FLAG:
    case NML_FIELD_TRISTATE:
    case NML_FIELD_STRING:
    case NML_FIELD_ENUM:
        break;
    }
}

void nml_record_init(const struct nml_schema *schema, void *record)
{
    memset(record, 0, schema->record_bytes);
    for (size_t i = 0; i < schema->field_count; i++) {
        init_field(&schema->fields[i], record);
    }
}

void nml_record_discard(const struct nml_schema *schema, void *record)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        void *value = (char *)record + field->offset;

        if (field->type == NML_FIELD_STRING) {
            free(*(char **)value);
        } else if (field->type == NML_FIELD_STRINGS) {
            nml_strings_release(value);
        } else if (field->type == NML_FIELD_IDS || field->type == NML_FIELD_DISTANCES) {
            free(nml_list_load(value).items);
        } else if (field->type == NML_FIELD_RECORD) {
            nml_record_discard(field->schema, value);
        } else if (field->type == NML_FIELD_RECORDS) {
            nml_records_clear(field->schema, value);
        }
    }
    json_decref(nml_foreign_of(schema, record));
}

void nml_record_release(const struct nml_schema *schema, void *record)
{
    nml_record_discard(schema, record);
    nml_record_init(schema, record);
}

void *nml_record_add(const struct nml_schema *schema, void *list)
{
    void *record = nml_list_add(list, schema->record_bytes);

    if (record) {
        nml_record_init(schema, record);
    }
    return record;
}

void nml_records_clear(const struct nml_schema *schema, void *list)
{
    const struct nml_any_list records = nml_list_load(list);

    for (size_t i = 0; i < records.count; i++) {
        nml_record_discard(schema, (char *)records.items + i * schema->record_bytes);
    }
    free(records.items);
    nml_list_store(list, (struct nml_any_list){0});
}

int nml_foreign_set(const struct nml_schema *schema, void *record, const char *key, json_t *value)
{
    json_t **foreign = (json_t **)((char *)record + schema->foreign_offset);

    *foreign = *foreign ? *foreign : json_object();
    return json_object_set_new(*foreign, key, value) < 0 ? -ENOMEM : 0;
}

const struct nml_field *nml_schema_field(const struct nml_schema *schema, const char *key)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        if (strcmp(schema->fields[i].key, key) == 0) {
            return &schema->fields[i];
        }
    }
    return NULL;
}

/* What donor has set aside under a field's key comes along only if the field itself does. */
static int adopt_foreign(const struct nml_schema *schema, void *record, const void *donor)
{
    json_t *theirs = nml_foreign_of(schema, donor);
    int rc = 0;

    for (void *at = json_object_iter(theirs); rc == 0 && at;
         at = json_object_iter_next(theirs, at)) {
        const char *key = json_object_iter_key(at);
        const struct nml_field *field = nml_schema_field(schema, key);

        if (!json_object_get(nml_foreign_of(schema, record), key) &&
            (!field || nml_field_is_unknown(field, record))) {
            rc = nml_foreign_set(schema, record, key, json_incref(json_object_iter_value(at)));
        }
    }
    return rc;
}

int nml_record_adopt(const struct nml_schema *schema, void *record, void *donor)
{
    int rc = adopt_foreign(schema, record, donor);

    for (size_t i = 0; rc == 0 && i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        void *to = (char *)record + field->offset;
        void *from = (char *)donor + field->offset;

        if (field->type == NML_FIELD_RECORD) {
            rc = nml_record_adopt(field->schema, to, from);
        } else if (field->type == NML_FIELD_FLAG) {
            *(bool *)to |= *(const bool *)from;
        } else if (!nml_field_is_unknown(field, donor) && nml_field_is_unknown(field, record) &&
                   json_object_get(nml_foreign_of(schema, record), field->key) ==
                       json_object_get(nml_foreign_of(schema, donor), field->key)) {
            /* The second test keeps a name that record has set aside, like any other value. */
            memcpy(to, from, field_bytes(field));
            memset(from, 0, field_bytes(field));
            init_field(field, donor);
        }
    }
    return rc;
}

static bool is_all_unknown(const struct nml_schema *schema, const void *record)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];

        /* A flag has no unknown state: it starts as false, so only true is information. */
        if (field->type == NML_FIELD_FLAG ? *((const bool *)((const char *)record + field->offset))
                                          : !nml_field_is_unknown(field, record)) {
            return false;
        }
    }
    return !nml_foreign_of(schema, record);
}

bool nml_field_is_unknown(const struct nml_field *field, const void *record)
{
    const void *value = (const char *)record + field->offset;

    switch (field->type) {
    case NML_FIELD_ID:
        return *(const int *)value < 0;
    case NML_FIELD_INTEGER:
        return *(const int64_t *)value < 0;
    case NML_FIELD_REAL:
        return !isfinite(*(const double *)value);
    case NML_FIELD_TRISTATE:
    case NML_FIELD_ENUM:
        return *(const unsigned *)value == 0;
    case NML_FIELD_STRING:
        return *(char *const *)value == NULL;
    case NML_FIELD_IDSET:
        return ((const struct nml_idset *)value)->unknown;
    case NML_FIELD_STRINGS:
    case NML_FIELD_IDS:
    case NML_FIELD_DISTANCES:
    case NML_FIELD_RECORDS:
        return nml_list_load(value).unknown;
    case NML_FIELD_RECORD:
        return is_all_unknown(field->schema, value);
    case NML_FIELD_FLAG:
        break;
    }
    return false;
}

struct nml_phrase nml_field_text(const struct nml_field *field, const void *record)
{
    const void *value = (const char *)record + field->offset;

    switch (nml_field_is_unknown(field, record) ? NML_FIELD_RECORD : field->type) {
    case NML_FIELD_ID:
        return nml_phrase_of("%d", *(const int *)value);
    case NML_FIELD_INTEGER:
        return nml_phrase_of("%lld", (long long)*(const int64_t *)value);
    case NML_FIELD_REAL:
        return nml_phrase_of("%.15g", *(const double *)value);
    case NML_FIELD_ENUM:
        return nml_phrase_of("%s", nml_names_get(field->names, *(const unsigned *)value));
    case NML_FIELD_STRING:
        return nml_phrase_of("%s", *(char *const *)value);
    default:
        return (struct nml_phrase){{0}};
    }
}
