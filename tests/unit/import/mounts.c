#include "support/check.h"
#include "support/verdict.h"

#include "discover/finish.h"
#include "import/import.h"

static int import_mounts(int count, struct nml_error *error)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_strings notes = {0};
    struct nml_text text = {0};
    int rc;

    for (int i = 0; i < count; i++) {
        nml_text_printf(&text, "/dev/d%d /m%d xfs rw 0 0\n", i, i);
    }
    rc = nml_import(&text, snapshot, &notes, error);
    nml_strings_release(&notes);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
    return rc;
}

TEST(a_paste_with_too_many_mounts_is_refused)
{
    struct nml_error error;

    assert_int_equal(import_mounts(NML_MOST_MOUNTS, &error), 0);
    assert_int_equal(import_mounts(NML_MOST_MOUNTS + 1, &error), -EINVAL);
    assert_non_null(strstr(error.message, "more than 4096 file systems"));
}

TEST(a_host_with_too_many_mounts_does_not_pass)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();

    for (int i = 0; i <= NML_MOST_MOUNTS; i++) {
        assert_int_equal(nml_settings_add_mount(&snapshot->settings, nml_phrase_of("%d", i).text,
                                                "/m", "xfs", "rw"),
                         0);
    }
    assert_int_equal(nml_discovery_finish(snapshot), 0);
    assert_int_equal(snapshot->warnings.count, 1);
    expect(snapshot, "mount-unsafe", "skipped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_paste_with_too_many_mounts_is_refused),
        cmocka_unit_test(a_host_with_too_many_mounts_does_not_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
