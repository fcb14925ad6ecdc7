#include "model/json/record_json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

/* Above any real size or figure, and low enough that sums of them cannot overflow. */
#define LARGEST_NUMBER 1e15

static int expected(struct nml_error *error, const char *path, const char *what)
{
    return NML_FAIL(error, -EINVAL, "%s should be %s", path, what);
}

static bool is_number(const json_t *json, double largest)
{
    return json_is_number(json) && json_number_value(json) >= 0 &&
           json_number_value(json) <= largest;
}

/* Tools that rewrite JSON may turn 1024 into 1024.0. */
static bool is_whole_number(const json_t *json, double largest)
{
    return is_number(json, largest) && floor(json_number_value(json)) >= json_number_value(json);
}

static int read_strings(const json_t *json, const char *path, struct nml_strings *strings,
                        struct nml_error *error)
{
    bool valid = json_is_array(json);
    int rc = 0;

    strings->unknown = false;
    for (size_t i = 0; valid && rc == 0 && i < json_array_size(json); i++) {
        const char *item = json_string_value(json_array_get(json, i));

        valid = item != NULL;
        rc = valid ? nml_strings_add(strings, item) : 0;
    }
    return valid ? rc : expected(error, path, "a list of strings");
}

static int read_distances(json_t *json, const char *path, struct nml_distances *distances,
                          struct nml_error *error)
{
    static const char form[] = "an object such as {\"0\": 10, \"1\": 20}";

    if (!json_is_object(json) || json_object_size(json) > NML_MAX_NODES) {
        return expected(error, path, form);
    }
    distances->unknown = false;
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        struct nml_distance *distance;
        int64_t node;

        if (nml_string_take_number(&key, &node) < 0 || *key || node >= NML_MAX_NODES ||
            !is_whole_number(value, LARGEST_NUMBER)) {
            return expected(error, path, form);
        }
        distance = NML_LIST_ADD(distances);
        if (!distance) {
            return -ENOMEM;
        }
        *distance = (struct nml_distance){(int)node, (int64_t)json_number_value(value)};
    }
    return 0;
}

static int read_records(const struct nml_schema *schema, const json_t *json, const char *path,
                        void *list, struct nml_error *error)
{
    int rc = 0;

    if (!json_is_array(json) || json_array_size(json) > schema->most_in_list) {
        return expected(error, path,
                        nml_phrase_of("a list of at most %zu objects", schema->most_in_list).text);
    }
    nml_records_clear(schema, list);
    for (size_t i = 0; rc == 0 && i < json_array_size(json); i++) {
        void *record = nml_record_add(schema, list);

        rc = record ? nml_record_from_json(schema, json_array_get(json, i),
                                           nml_phrase_of("%s[%zu]", path, i).text, record, error)
                    : -ENOMEM;
    }
    return rc;
}

/* Returns NULL, or what the value should have been. */
static const char *read_scalar(enum nml_field_type type, const json_t *json, void *value)
{
    if (type == NML_FIELD_ID) {
        if (!is_whole_number(json, INT_MAX)) {
            return "a whole number from 0 to 2147483647";
        }
        *(int *)value = (int)json_number_value(json);
    } else if (type == NML_FIELD_INTEGER) {
        if (!is_whole_number(json, LARGEST_NUMBER)) {
            return "a whole number from 0 to 10^15";
        }
        *(int64_t *)value = (int64_t)json_number_value(json);
    } else if (type == NML_FIELD_REAL) {
        if (!is_number(json, LARGEST_NUMBER)) {
            return "a number from 0 to 10^15";
        }
        *(double *)value = json_number_value(json);
    } else if (type == NML_FIELD_IDSET) {
        if (!json_is_string(json) || nml_idset_parse_list(json_string_value(json), value) < 0) {
            return "a string such as \"0-3,8\", with ids below 8192";
        }
    } else if (!json_is_boolean(json)) {
        return "true or false";
    } else if (type == NML_FIELD_FLAG) {
        *(bool *)value = json_is_true(json);
    } else {
        *(enum nml_tristate *)value = nml_tristate_of(json_is_true(json));
    }
    return NULL;
}

static int read_value(const struct nml_field *field, json_t *json, const char *path, void *value,
                      struct nml_error *error)
{
    const char *string = json_string_value(json);
    const char *complaint;

    switch (field->type) {
    case NML_FIELD_STRING:
        return string ? nml_string_set(value, string) : expected(error, path, "a string");
    case NML_FIELD_ENUM:
        *(unsigned *)value = string ? nml_names_find(field->names, string) : 0;
        return *(unsigned *)value ? 0 : expected(error, path, nml_names_phrase(field->names).text);
    case NML_FIELD_STRINGS:
        return read_strings(json, path, value, error);
    case NML_FIELD_DISTANCES:
        return read_distances(json, path, value, error);
    case NML_FIELD_RECORD:
        return nml_record_from_json(field->schema, json, path, value, error);
    case NML_FIELD_RECORDS:
        return read_records(field->schema, json, path, value, error);
    default:
        complaint = read_scalar(field->type, json, value);
        return complaint ? expected(error, path, complaint) : 0;
    }
}

int nml_record_from_json(const struct nml_schema *schema, json_t *object, const char *path,
                         void *record, struct nml_error *error)
{
    if (!json_is_object(object)) {
        return expected(error, path, "an object");
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        const struct nml_phrase field_path = nml_phrase_of("%s.%s", path, field->key);
        json_t *json = json_object_get(object, field->key);
        int rc = 0;

        if (json && !json_is_null(json)) {
            rc = read_value(field, json, field_path.text, (char *)record + field->offset, error);
        } else if (field->presence == NML_REQUIRED) {
            rc = NML_FAIL(error, -EINVAL, "%s is missing", field_path.text);
        }
        if (rc < 0) {
            return rc;
        }
        json_object_del(object, field->key);
    }
    if (json_object_size(object) > 0) {
        *nml_record_foreign(schema, record) = json_incref(object);
    }
    return 0;
}
