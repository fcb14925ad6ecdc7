#include "model/json/record_json.h"
#include "model/json/snapshot_json.h"
#include "model/merge.h"
#include "os/root.h"
#include "support/check.h"
#include "support/server.h"

#define DOCUMENT(members) "{\"format\": \"numalens/1\", " members "}"

static const struct server_shape two_sockets = {2, 2, 2, 8, true};

static struct nml_snapshot *parse(const char *text)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_error error;

    if (nml_snapshot_read_json(text, strlen(text), snapshot, &error) < 0) {
        fail_msg("%s", error.message);
    }
    return snapshot;
}

static struct nml_text print_and_free(struct nml_snapshot *snapshot)
{
    struct nml_text text = {0};

    assert_ok(nml_snapshot_write_json(snapshot, &text));
    nml_snapshot_free(snapshot);
    return text;
}

TEST(what_is_written_reads_back_the_same)
{
    struct nml_snapshot *server = server_new((struct server_shape){4, 16, 64, 1024, true});
    struct nml_text first;
    struct nml_text second;

    server_add_cell(server_add_measurement(server, NML_LATENCY_MATRIX), 0, 1, 204.1)->disturbed =
        true;
    first = print_and_free(server);
    server = parse(first.data);
    assert_int_equal(server->machine.counts.cpus, 2048);
    assert_ids(&server->machine.nodes.items[15].cpus, "960-1023,1984-2047");
    assert_true(server->measurements.items[0].points.items[0].disturbed);
    second = print_and_free(server);
    assert_string_equal(first.data, second.data);
    assert_contains(first.data, "\"value\": 204.1,");
    nml_text_release(&first);
    nml_text_release(&second);
}

TEST(unknown_is_neither_zero_nor_empty)
{
    struct nml_snapshot *snapshot = parse(DOCUMENT(
        "\"machine\": {\"l3_groups\": [], \"nodes\": [{\"id\": 0, \"memory_bytes\": 0, \"cpus\": "
        "\"\"}, {\"id\": 1, \"memory_bytes\": null}]}"));
    const struct nml_machine *machine = &snapshot->machine;

    assert_int_equal(machine->nodes.items[0].memory_bytes, 0);
    assert_ids(&machine->nodes.items[0].cpus, "none");
    assert_int_equal(machine->nodes.items[1].memory_bytes, NML_UNKNOWN);
    assert_ids(&machine->nodes.items[1].cpus, "unknown");
    assert_int_equal(machine->counts.l3_groups, 0);
    assert_int_equal(machine->counts.cores, NML_UNKNOWN);
    nml_snapshot_free(snapshot);
}

TEST(keys_of_a_later_release_are_kept)
{
    struct nml_text text = print_and_free(
        parse(DOCUMENT("\"rack\": \"B4\", \"machine\": {\"nodes\": [{\"id\": 0, \"tier\": 22}]}")));

    assert_contains(text.data, "\"rack\": \"B4\"");
    assert_contains(text.data, "\"tier\": 22");
    nml_text_release(&text);
}

TEST(errors_say_what_is_damaged)
{
    static const char *const cases[][2] = {
        {"{\n\"format\":", "line 2"},
        {"{\"a\": 1}", "not a snapshot"},
        {"{\"format\": \"numalens/2\"}", "newer numalens"},
        {DOCUMENT("\"load\": {}, \"load\": {}"), "duplicate"},
        {DOCUMENT("\"machine\": {\"nodes\": [{\"id\": 0}, {}]}"),
         ".machine.nodes[1].id is missing"},
        {DOCUMENT("\"machine\": {\"nodes\": [{\"id\": 3}, {\"id\": 3}]}"),
         "node 3 is listed twice"},
        {DOCUMENT("\"settings\": {\"iommu\": 1}"), ".settings.iommu should be off, "},
        {DOCUMENT("\"machine\": {\"cpus\": \"0-99999\"}"), ".machine.cpus should be"},
        {DOCUMENT("\"machine\": {\"counts\": {\"cpus\": -2}}"), ".machine.counts.cpus should be"},
        {DOCUMENT("\"measurements\": [{\"kind\": \"latency-matrix\", \"unit\": \"us\", "
                  "\"points\": []}]"),
         "should be ns"},
        {DOCUMENT("\"measurements\": [{\"kind\": \"latency-sweep\", \"unit\": \"ns\", "
                  "\"points\": [{\"value\": 1}]}]"),
         "no size_bytes"},
    };

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct nml_snapshot *snapshot = nml_snapshot_new();
        struct nml_error error;

        assert_int_equal(nml_snapshot_read_json(cases[i][0], strlen(cases[i][0]), snapshot, &error),
                         -EINVAL);
        assert_contains(error.message, cases[i][1]);
        nml_snapshot_free(snapshot);
    }
}

TEST(inputs_fill_each_others_gaps)
{
    struct nml_snapshot *first = server_new(two_sockets);
    struct nml_snapshot *second = server_new(two_sockets);
    struct nml_error error;

    first->machine.nodes.items[1].memory_bytes = NML_UNKNOWN;
    server_add_measurement(first, NML_LATENCY_MATRIX);
    server_add_measurement(second, NML_BANDWIDTH_MATRIX);
    server_set_command_line(second, "quiet");
    assert_ok(nml_snapshot_merge(first, second, &error));
    nml_snapshot_free(second);
    assert_int_equal(first->measurements.count, 2);
    assert_int_equal(first->machine.nodes.items[1].memory_bytes, 64 * NML_GIB);
    assert_string_equal(first->settings.kernel_command_line, "quiet");
    nml_snapshot_free(first);
}

TEST(two_machines_do_not_merge)
{
    struct nml_snapshot *first = server_new(two_sockets);
    struct nml_snapshot *second = server_new((struct server_shape){2, 4, 2, 8, true});
    struct nml_error error;

    assert_int_equal(nml_snapshot_merge(first, second, &error), -EINVAL);
    assert_contains(error.message, "nodes 0, 1, 2 and 3, not nodes 0 and 1");
    nml_snapshot_free(first);
    nml_snapshot_free(second);
}

TEST(long_kernel_command_lines_are_named_by_their_difference)
{
    static const char *const cases[][3] = {
        {"numa=on quiet", "numa=off quiet", "has numa=off in place of numa=on"},
        {"quiet", "quiet numa=off", "has numa=off in place of nothing"},
        {"quiet numa=off", "quiet", "has nothing in place of numa=off"},
    };

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct nml_snapshot *servers[2];
        struct nml_error error;

        for (size_t side = 0; side < 2; side++) {
            struct nml_text line = {0};

            nml_text_repeat(&line, "console=tty0 ", 100);
            nml_text_puts(&line, cases[i][side]);
            servers[side] = server_new(two_sockets);
            server_set_command_line(servers[side], line.data);
            nml_text_release(&line);
        }
        assert_int_equal(nml_snapshot_compare(servers[0], servers[1], &error), -EINVAL);
        assert_contains(error.message, cases[i][2]);
        nml_snapshot_free(servers[0]);
        nml_snapshot_free(servers[1]);
    }
}

/* The scanner gives up on an unknown key or name, so its success shows that all are known. */
TEST(every_key_of_the_released_format_is_still_known)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_text text = {0};
    struct nml_root root;

    assert_ok(nml_root_open_dump(FIXTURES, &root));
    assert_ok(nml_root_read(&root, "numalens-1.json", &text));
    assert_true(
        nml_record_scan(&nml_snapshot_schema, "numalens/1", text.data, text.length, snapshot));
    nml_root_close(&root);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_of_the_released_format_is_still_known),
        cmocka_unit_test(what_is_written_reads_back_the_same),
        cmocka_unit_test(unknown_is_neither_zero_nor_empty),
        cmocka_unit_test(keys_of_a_later_release_are_kept),
        cmocka_unit_test(errors_say_what_is_damaged),
        cmocka_unit_test(inputs_fill_each_others_gaps),
        cmocka_unit_test(two_machines_do_not_merge),
        cmocka_unit_test(long_kernel_command_lines_are_named_by_their_difference),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
