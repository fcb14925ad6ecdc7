#include "model/json/record_json.h"

#include <jansson.h>

/* Each builder returns NULL when out of memory, and jansson's setters then fail in their turn. */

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

static json_t *build_records(const struct nml_schema *schema, struct nml_any_list records)
{
    json_t *array = json_array();
    bool whole = true;

    for (size_t i = 0; whole && i < records.count; i++) {
        const void *record = (const char *)records.items + i * schema->record_bytes;

        whole = json_array_append_new(array, build_record(schema, record)) == 0;
    }
    return keep_if(whole, array);
}

static json_t *build_value(const struct nml_field *field, const void *value)
{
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
        return json_string(nml_names_get(field->names, *(const unsigned *)value));
    case NML_FIELD_RECORD:
        return build_record(field->schema, value);
    case NML_FIELD_RECORDS:
        return build_records(field->schema, nml_list_load(value));
    }
    return NULL;
}

int nml_record_to_json(const struct nml_schema *schema, const void *record, json_t *object)
{
    json_t *foreign = *(json_t *const *)((const char *)record + schema->foreign_offset);

    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        const bool unknown = nml_field_is_unknown(field, record);
        const void *value = (const char *)record + field->offset;

        if (unknown && field->presence == NML_OPTIONAL) {
            continue;
        }
        /* A record keeps its keys, so that a script can always reach into it. */
        if (json_object_set_new(object, field->key,
                                unknown && field->type != NML_FIELD_RECORD
                                    ? json_null()
                                    : build_value(field, value)) < 0) {
            return -ENOMEM;
        }
    }
    return foreign && json_object_update_missing(object, foreign) < 0 ? -ENOMEM : 0;
}
