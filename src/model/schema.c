#include "model/schema.h"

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
        [NML_FIELD_DISTANCES] = sizeof(struct nml_any_list),
        [NML_FIELD_ENUM] = sizeof(unsigned),
        [NML_FIELD_RECORDS] = sizeof(struct nml_any_list),
    };

    return field->type == NML_FIELD_RECORD ? field->schema->record_bytes : sizes[field->type];
}

/* Its bytes are zero. */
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
    case NML_FIELD_DISTANCES:
    case NML_FIELD_RECORDS:
        nml_list_store(value, (struct nml_any_list){.unknown = true});
        break;
    case NML_FIELD_RECORD:
        nml_record_init(field->schema, value);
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

static void free_contents(const struct nml_schema *schema, void *record)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        void *value = (char *)record + field->offset;

        if (field->type == NML_FIELD_STRING) {
            free(*(char **)value);
        } else if (field->type == NML_FIELD_STRINGS) {
            nml_strings_release(value);
        } else if (field->type == NML_FIELD_DISTANCES) {
            free(nml_list_load(value).items);
        } else if (field->type == NML_FIELD_RECORD) {
            free_contents(field->schema, value);
        } else if (field->type == NML_FIELD_RECORDS) {
            nml_records_clear(field->schema, value);
        }
    }
    json_decref(*nml_record_foreign(schema, record));
}

void nml_record_release(const struct nml_schema *schema, void *record)
{
    free_contents(schema, record);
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
        free_contents(schema, (char *)records.items + i * schema->record_bytes);
    }
    free(records.items);
    nml_list_store(list, (struct nml_any_list){0});
}

void nml_record_adopt(const struct nml_schema *schema, void *record, void *donor)
{
    json_t **foreign = nml_record_foreign(schema, record);

    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        void *to = (char *)record + field->offset;
        void *from = (char *)donor + field->offset;

        if (field->type == NML_FIELD_RECORD) {
            nml_record_adopt(field->schema, to, from);
        } else if (field->type == NML_FIELD_FLAG) {
            *(bool *)to |= *(const bool *)from;
        } else if (nml_field_is_unknown(field, record)) {
            memcpy(to, from, field_bytes(field));
            memset(from, 0, field_bytes(field));
            init_field(field, donor);
        }
    }
    if (*foreign) {
        json_object_update_missing(*foreign, *nml_record_foreign(schema, donor));
    } else {
        *foreign = json_incref(*nml_record_foreign(schema, donor));
    }
}

static bool is_all_unknown(const struct nml_schema *schema, const void *record)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];

        /* A flag has no unknown state: it begins false, and only true tells anything. */
        if (field->type == NML_FIELD_FLAG ? *((const bool *)((const char *)record + field->offset))
                                          : !nml_field_is_unknown(field, record)) {
            return false;
        }
    }
    return !*(json_t *const *)((const char *)record + schema->foreign_offset);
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
