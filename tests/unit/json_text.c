/* The snapshot's text is what jansson prints for the same document. */
#include "support/check.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "model/json/snapshot_json.h"

static void numbers_and_foreign_values_are_written_like_jansson(void **state)
{
    static const char saved[] =
        "{\"format\": \"" NML_SNAPSHOT_FORMAT "\", \"a\\\"b\": [{}, [], {\"c\": [\"\\n\"]}],"
        "\"machine\": {\"nodes\": [{\"id\": 0, \"distances\": {\"1\": 20, \"0\": 10, \"01\": "
        "21}}]},"
        "\"measurements\": []}";
    static const double reals[] = {0, 1e-5, 0.0001, 0.05, 0.1 + 0.2, 100, 204.1, 1.0 / 3, 1e15};
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_measurement *measurement;
    struct nml_error error;
    struct nml_text text = {0};
    json_t *document;
    json_t *points;
    char *expected;

    (void)state;
    assert_int_equal(nml_snapshot_read_json(saved, strlen(saved), snapshot, &error), 0);
    measurement = nml_record_add(&nml_measurement_schema, &snapshot->measurements);
    for (size_t i = 0; i < NML_COUNT(reals); i++) {
        struct nml_point *point = nml_record_add(
            nml_schema_field(&nml_measurement_schema, "points")->schema, &measurement->points);

        point->value = reals[i];
    }
    assert_int_equal(nml_snapshot_write_json(snapshot, &text), 0);
    assert_non_null(strstr(text.data, "\"1\": 21\n"));
    assert_non_null(strstr(text.data, "\"a\\\"b\": ["));
    document = json_loads(text.data, JSON_REJECT_DUPLICATES, NULL);
    points =
        json_object_get(json_array_get(json_object_get(document, "measurements"), 0), "points");
    for (size_t i = 0; i < NML_COUNT(reals); i++) {
        assert_int_equal(
            json_object_set_new(json_array_get(points, i), "value", json_real(reals[i])), 0);
    }
    expected = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    text.data[text.length - 1] = '\0';
    assert_string_equal(text.data, expected);
    free(expected);
    json_decref(document);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_foreign_values_are_written_like_jansson),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
