#include "model/json/record_json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "model/set_aside.h"

/* Above any real size or figure, and low enough that sums of them cannot overflow. */
#define LARGEST_NUMBER 1e15

/* Beside 0 and errors: the value has a name from a later release, and must be set aside. */
#define FROM_LATER_RELEASE 1

struct reader {
    struct nml_error *error;
    /* How many lists the value that is being read is inside. */
    int list_depth;
    /* After FROM_LATER_RELEASE: the depth of the list whose item is set aside, and why. */
    int aside_depth;
    struct nml_phrase cause;
};

static int read_record(struct reader *reader, const struct nml_schema *schema, json_t *object,
                       const char *path, void *record);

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

static int read_ids(const json_t *json, const char *path, struct nml_ids *ids,
                    struct nml_error *error)
{
    bool valid = json_is_array(json);
    int rc = 0;

    ids->unknown = false;
    for (size_t i = 0; valid && rc == 0 && i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i);

        valid = is_whole_number(item, INT_MAX);
        rc = valid ? nml_ids_add(ids, (int)json_number_value(item)) : 0;
    }
    return valid ? rc : expected(error, path, "a list of ids");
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

/* `settings.iommu "nested"`. Without indexes, so that all points with one name have one cause. */
static struct nml_phrase describe_name(const char *path, const char *name)
{
    struct nml_phrase keys = {{0}};
    struct nml_phrase cause;

    for (size_t length = 0; *++path;) {
        if (*path == '[') {
            path += strcspn(path, "]");
        } else {
            keys.text[length++] = *path;
        }
    }
    cause = nml_phrase_of("%s \"%s\"", keys.text, name);
    nml_string_make_printable(cause.text);
    return cause;
}

static int read_enum(struct reader *reader, const struct nml_schema *schema,
                     const struct nml_field *field, json_t *json, const char *path, void *record)
{
    unsigned *value = (unsigned *)((char *)record + field->offset);
    const char *name = json_string_value(json);

    if (!name) {
        return expected(reader->error, path, nml_names_phrase(field->names).text);
    }
    *value = nml_names_find(field->names, name);
    if (*value != 0) {
        return 0;
    }
    reader->cause = describe_name(path, name);
    if (field->presence == NML_NULLABLE || field->fallback || reader->list_depth == 0) {
        *value = field->fallback;
        return nml_aside_add(schema, record, field->key,
                             (struct nml_aside){json, 0, reader->cause.text});
    }
    reader->aside_depth = NML_MAX(reader->list_depth - field->affects_siblings, 1);
    return FROM_LATER_RELEASE;
}

static int read_records(struct reader *reader, const struct nml_schema *schema,
                        const struct nml_field *field, const json_t *json, const char *path,
                        void *record)
{
    const struct nml_schema *items = field->schema;
    void *list = (char *)record + field->offset;
    int rc = 0;

    if (!json_is_array(json) || json_array_size(json) > items->most_in_list) {
        return expected(reader->error, path,
                        nml_phrase_of("a list of at most %zu objects", items->most_in_list).text);
    }
    nml_records_clear(items, list);
    reader->list_depth++;
    for (size_t i = 0; rc == 0 && i < json_array_size(json); i++) {
        json_t *object = json_array_get(json, i);
        void *item = nml_record_add(items, list);

        rc = item ? read_record(reader, items, object, nml_phrase_of("%s[%zu]", path, i).text, item)
                  : -ENOMEM;
        if (rc == FROM_LATER_RELEASE && reader->aside_depth == reader->list_depth) {
            struct nml_any_list shorter = nml_list_load(list);

            nml_record_release(items, item);
            shorter.count--;
            nml_list_store(list, shorter);
            rc = nml_aside_add(schema, record, field->key,
                               (struct nml_aside){object, i, reader->cause.text});
        }
    }
    reader->list_depth--;
    /* With all its points set aside, a measurement would be shown as one that found nothing. */
    if (rc == 0 && field->presence == NML_REQUIRED && reader->list_depth > 0 &&
        json_array_size(json) > 0 && nml_list_load(list).count == 0) {
        reader->aside_depth = reader->list_depth;
        return FROM_LATER_RELEASE;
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

static int read_field(struct reader *reader, const struct nml_schema *schema,
                      const struct nml_field *field, json_t *json, const char *path, void *record)
{
    void *value = (char *)record + field->offset;
    const char *string = json_string_value(json);
    const char *complaint;

    switch (field->type) {
    case NML_FIELD_STRING:
        return string ? nml_string_set(value, string) : expected(reader->error, path, "a string");
    case NML_FIELD_ENUM:
        return read_enum(reader, schema, field, json, path, record);
    case NML_FIELD_STRINGS:
        return read_strings(json, path, value, reader->error);
    case NML_FIELD_IDS:
        return read_ids(json, path, value, reader->error);
    case NML_FIELD_DISTANCES:
        return read_distances(json, path, value, reader->error);
    case NML_FIELD_RECORD:
        return read_record(reader, field->schema, json, path, value);
    case NML_FIELD_RECORDS:
        return read_records(reader, schema, field, json, path, record);
    default:
        complaint = read_scalar(field->type, json, value);
        return complaint ? expected(reader->error, path, complaint) : 0;
    }
}

static int keep_unknown_keys(const struct nml_schema *schema, json_t *object, void *record)
{
    int rc = 0;

    for (void *at = json_object_iter(object); rc == 0 && at;
         at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);

        if (!nml_schema_field(schema, key)) {
            rc = nml_foreign_set(schema, record, key, json_incref(json_object_iter_value(at)));
        }
    }
    return rc;
}

/* It stops at a name that sets the record aside, since the rest may then have any shape. */
static int read_record(struct reader *reader, const struct nml_schema *schema, json_t *object,
                       const char *path, void *record)
{
    size_t known_keys = 0;

    if (!json_is_object(object)) {
        return expected(reader->error, path, "an object");
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct nml_field *field = &schema->fields[i];
        const struct nml_phrase field_path = nml_phrase_of("%s.%s", path, field->key);
        json_t *json = json_object_get(object, field->key);
        int rc = 0;

        if (json && !json_is_null(json)) {
            rc = read_field(reader, schema, field, json, field_path.text, record);
        } else if (field->presence == NML_REQUIRED) {
            rc = NML_FAIL(reader->error, -EINVAL, "%s is missing", field_path.text);
        }
        if (rc != 0) {
            return rc;
        }
        known_keys += json != NULL;
    }
    return known_keys < json_object_size(object) ? keep_unknown_keys(schema, object, record) : 0;
}

int nml_record_from_json(const struct nml_schema *schema, json_t *object, void *record,
                         struct nml_error *error)
{
    struct reader reader = {.error = error};

    return read_record(&reader, schema, object, "", record);
}
