#include "model/set_aside.h"

#include <errno.h>
#include <jansson.h>

/* An array of [value, index, cause], or NULL. */
static json_t *entries_of(const struct nml_schema *schema, const void *record, const char *key)
{
    return json_object_get(nml_foreign_of(schema, record), key);
}

int nml_aside_add(const struct nml_schema *schema, void *record, const char *key,
                  struct nml_aside aside)
{
    json_t *entry;

    if (!entries_of(schema, record, key) &&
        nml_foreign_set(schema, record, key, json_array()) < 0) {
        return -ENOMEM;
    }
    entry = json_pack("[OIs]", aside.value, (json_int_t)aside.index, aside.cause);
    return json_array_append_new(entries_of(schema, record, key), entry) < 0 ? -ENOMEM : 0;
}

void nml_aside_drop(const struct nml_schema *schema, void *record, const char *key)
{
    json_object_del(nml_foreign_of(schema, record), key);
}

size_t nml_aside_count(const struct nml_schema *schema, const void *record, const char *key)
{
    return json_array_size(entries_of(schema, record, key));
}

struct nml_aside nml_aside_get(const struct nml_schema *schema, const void *record, const char *key,
                               size_t number)
{
    const json_t *entry = json_array_get(entries_of(schema, record, key), number);

    return (struct nml_aside){json_array_get(entry, 0),
                              (size_t)json_integer_value(json_array_get(entry, 1)),
                              json_string_value(json_array_get(entry, 2))};
}

static int list_field_causes(const struct nml_schema *schema, const void *record, const char *key,
                             size_t most, struct nml_strings *causes)
{
    const size_t count = nml_aside_count(schema, record, key);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count && causes->count < most; i++) {
        const char *cause = nml_aside_get(schema, record, key, i).cause;

        rc = nml_strings_contain(causes, cause) ? 0 : nml_strings_add(causes, cause);
    }
    return rc;
}

int nml_aside_list_causes(const struct nml_schema *schema, const void *record, size_t most,
                          struct nml_strings *causes)
{
    const bool has_foreign = nml_foreign_of(schema, record) != NULL;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        const void *value = (const char *)record + field->offset;

        if (field->type == NML_FIELD_RECORD) {
            rc = nml_aside_list_causes(field->schema, value, most, causes);
        } else if (field->type == NML_FIELD_RECORDS) {
            const struct nml_any_list list = nml_list_load(value);

            for (size_t at = 0; rc == 0 && at < list.count; at++) {
                const void *item = (const char *)list.items + at * field->schema->record_bytes;

                rc = nml_aside_list_causes(field->schema, item, most, causes);
            }
        }
        if (rc == 0 && has_foreign) {
            rc = list_field_causes(schema, record, field->key, most, causes);
        }
    }
    return rc;
}
