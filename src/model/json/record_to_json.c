#include "model/json/record_json.h"

#include <jansson.h>

#include "model/set_aside.h"

/* Each builder returns NULL when out of memory, which makes jansson's setters fail too. */

static json_t *keep_if(bool whole, json_t *value)
{
    if (!whole) {
        json_decref(value);
        return NULL;
    }
    return value;
}

static json_t *build_idset(const struct nml_idset *set)
{
    struct nml_text list = {0};
    json_t *value;

    nml_idset_write(set, &list);
    value = json_string(nml_text_string(&list));
    return keep_if(nml_text_release(&list) == 0, value);
}

static json_t *build_strings(const struct nml_strings *strings)
{
    json_t *array = json_array();
    bool whole = true;

    NML_FOR_EACH (item, *strings) {
        whole = whole && json_array_append_new(array, json_string(*item)) == 0;
    }
    return keep_if(whole, array);
}

static json_t *build_distances(const struct nml_distances *distances)
{
    json_t *object = json_object();
    bool whole = true;

    NML_FOR_EACH (distance, *distances) {
        whole = whole && json_object_set_new(object, nml_phrase_of("%d", distance->node).text,
                                             json_integer(distance->value)) == 0;
    }
    return keep_if(whole, object);
}

static json_t *build_record(const struct nml_schema *schema, const void *record)
{
    json_t *object = json_object();

    return keep_if(object && nml_record_to_json(schema, record, object) == 0, object);
}

/* The records that were set aside return to their places. */
static json_t *build_records(const struct nml_schema *schema, const struct nml_field *field,
                             const void *record)
{
    const struct nml_any_list list = nml_list_load((const char *)record + field->offset);
    const size_t aside_count = nml_aside_count(schema, record, field->key);
    json_t *array = json_array();
    bool whole = true;

    for (size_t known = 0, restored = 0; whole && known + restored < list.count + aside_count;) {
        const struct nml_aside next = nml_aside_get(schema, record, field->key, restored);
        json_t *item;

        if (restored < aside_count && (next.index <= known + restored || known == list.count)) {
            item = json_incref(next.value);
            restored++;
        } else {
            item = build_record(field->schema,
                                (const char *)list.items + known * field->schema->record_bytes);
            known++;
        }
        whole = json_array_append_new(array, item) == 0;
    }
    return keep_if(whole, array);
}

static json_t *build_value(const struct nml_schema *schema, const struct nml_field *field,
                           const void *record)
{
    const void *value = (const char *)record + field->offset;

    switch (field->type) {
    case NML_FIELD_ID:
        return json_integer(*(const int *)value);
    case NML_FIELD_INTEGER:
        return json_integer(*(const int64_t *)value);
    case NML_FIELD_REAL:
        return json_real(*(const double *)value);
    case NML_FIELD_FLAG:
        return json_boolean(*(const bool *)value);
    case NML_FIELD_TRISTATE:
        return json_boolean(*(const enum nml_tristate *)value == NML_YES);
    case NML_FIELD_STRING:
        return json_string(*(char *const *)value);
    case NML_FIELD_IDSET:
        return build_idset(value);
    case NML_FIELD_STRINGS:
        return build_strings(value);
    case NML_FIELD_DISTANCES:
        return build_distances(value);
    case NML_FIELD_ENUM:
        return nml_aside_count(schema, record, field->key) > 0
                   ? json_incref(nml_aside_get(schema, record, field->key, 0).value)
                   : json_string(nml_names_get(field->names, *(const unsigned *)value));
    case NML_FIELD_RECORD:
        return build_record(field->schema, value);
    case NML_FIELD_RECORDS:
        return build_records(schema, field, record);
    }
    return NULL;
}

int nml_record_to_json(const struct nml_schema *schema, const void *record, json_t *object)
{
    json_t *foreign = nml_foreign_of(schema, record);

    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        const bool unknown =
            nml_field_is_unknown(field, record) && !json_object_get(foreign, field->key);

        if (unknown && field->presence == NML_OPTIONAL) {
            continue;
        }
        /* An unknown record is written with its keys, so that a script can always index it. */
        if (json_object_set_new(object, field->key,
                                unknown && field->type != NML_FIELD_RECORD
                                    ? json_null()
                                    : build_value(schema, field, record)) < 0) {
            return -ENOMEM;
        }
    }
    return foreign && json_object_update_missing(object, foreign) < 0 ? -ENOMEM : 0;
}
