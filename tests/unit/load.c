#include "load/load.h"

#include "os/root.h"
#include "support/check.h"

static const struct nml_load_options plain;

static struct nml_text read_fixture(const char *name)
{
    struct nml_text text = {0};
    struct nml_root root;

    assert_ok(nml_root_open_dump(FIXTURES, &root));
    assert_ok(nml_root_read(&root, name, &text));
    nml_root_close(&root);
    return text;
}

static struct nml_snapshot *load_fixture(const char *name, const struct nml_load_options *options)
{
    struct nml_text text = read_fixture(name);
    struct nml_snapshot *snapshot;
    struct nml_error error;

    if (nml_load_buffer(text.data, text.length, options, &snapshot, &error) < 0) {
        fail_msg("%s", error.message);
    }
    nml_text_release(&text);
    return snapshot;
}

static bool has_finding(const struct nml_snapshot *snapshot, const char *id)
{
    NML_FOR_EACH (finding, snapshot->findings) {
        if (strcmp(finding->id, id) == 0) {
            return true;
        }
    }
    return false;
}

TEST(a_buffer_may_have_whatever_a_file_may)
{
    struct nml_strings notes = {0};
    struct nml_snapshot *snapshot = load_fixture("server.xml", &plain);

    assert_int_equal(snapshot->machine.counts.nodes, 3);
    nml_snapshot_free(snapshot);
    snapshot = load_fixture("ticket.txt", &(struct nml_load_options){.notes = &notes});
    assert_true(snapshot->measurements.count > 0);
    REQUIRE(notes.items);
    assert_contains(notes.items[0], "the input: ");
    nml_strings_release(&notes);
    nml_snapshot_free(snapshot);
}

TEST(a_buffer_needs_no_zero_byte_and_may_be_empty)
{
    static const char text[] = "{\"format\": \"numalens/1\", \"host\": {\"name\": \"a\"}}and more";
    struct nml_snapshot *snapshot;
    struct nml_error error;

    assert_ok(nml_load_buffer(text, strlen(text) - strlen("and more"), &plain, &snapshot, &error));
    assert_string_equal(snapshot->host.name, "a");
    nml_snapshot_free(snapshot);
    assert_int_equal(nml_load_buffer(NULL, 0, &plain, &snapshot, &error), -EINVAL);
    assert_contains(error.message, "it is empty");
}

TEST(the_rules_run_if_asked_or_if_findings_were_saved)
{
    static const char saved[] = "{\"format\": \"numalens/1\", \"findings\": [{\"id\": \"stale\"}]}";
    struct nml_strings ignored = {0};
    struct nml_snapshot *snapshot = load_fixture("server.xml", &plain);
    struct nml_error error;

    assert_true(snapshot->findings.unknown);
    nml_snapshot_free(snapshot);
    snapshot = load_fixture("server.xml", &(struct nml_load_options){.diagnose = true});
    assert_true(has_finding(snapshot, "node-without-memory"));
    nml_snapshot_free(snapshot);
    assert_ok(nml_load_buffer(saved, strlen(saved), &plain, &snapshot, &error));
    assert_false(has_finding(snapshot, "stale"));
    assert_true(snapshot->skipped_checks.count > 0);
    nml_snapshot_free(snapshot);
    assert_ok(nml_strings_add(&ignored, "split-l3"));
    snapshot = load_fixture("numalens-1.json", &(struct nml_load_options){.ignored = &ignored});
    assert_false(has_finding(snapshot, "split-l3"));
    assert_true(has_finding(snapshot, "node-memory-uneven"));
    nml_snapshot_free(snapshot);
    nml_strings_release(&ignored);
}

TEST(xml_that_crashes_hwloc_is_an_error)
{
    const char *path = FIXTURES "/../fuzz/crashes/xml-node-without-complete-nodeset";
    struct nml_snapshot *snapshot;
    struct nml_error error;

    assert_int_equal(nml_load_paths(&path, 1, &plain, &snapshot, &error), -EINVAL);
    assert_contains(error.message, "export it again");
}

TEST(reading_xml_neither_uses_nor_changes_the_environment)
{
    struct nml_snapshot *snapshot;

    assert_ok(unsetenv("HWLOC_PLUGINS_PATH") | setenv("HWLOC_THISSYSTEM", "1", 1) |
              setenv("HWLOC_THISSYSTEM_ALLOWED_RESOURCES", "1", 1));
    snapshot = load_fixture("server.xml", &plain);
    assert_ids(&snapshot->machine.allowed.memory_nodes, "0,2");
    assert_null(getenv("HWLOC_PLUGINS_PATH"));
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_may_have_whatever_a_file_may),
        cmocka_unit_test(a_buffer_needs_no_zero_byte_and_may_be_empty),
        cmocka_unit_test(the_rules_run_if_asked_or_if_findings_were_saved),
        cmocka_unit_test(xml_that_crashes_hwloc_is_an_error),
        cmocka_unit_test(reading_xml_neither_uses_nor_changes_the_environment),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
