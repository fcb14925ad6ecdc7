#include "fleet/diff.h"

#include "support/check.h"
#include "support/server.h"

struct side {
    const char *source;
    double ns;
    double half_spread;
    enum nml_pattern pattern;
    bool disturbed;
};

static struct nml_snapshot *snapshot_of(struct side side)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 1, 1, 2, false});
    struct nml_measurement *matrix = server_add_measurement(server, NML_LATENCY_MATRIX);
    struct nml_point *point = server_add_cell(matrix, 0, 0, side.ns);

    assert_ok(nml_string_set(&matrix->source, side.source));
    matrix->conditions.pattern = side.pattern;
    point->low = side.ns - side.half_spread;
    point->high = side.ns + side.half_spread;
    point->disturbed = side.disturbed;
    return server;
}

static void expect(struct side a, struct side b, enum nml_diff_verdict verdict, const char *caveat)
{
    struct nml_snapshot *before = snapshot_of(a);
    struct nml_snapshot *after = snapshot_of(b);
    const struct nml_pairing *pairing;

    assert_ok(nml_diff_snapshots(before, after, &after->diff));
    pairing = after->diff.measurements.items;
    assert_int_equal(pairing->points.items[0].verdict, verdict);
    assert_int_equal(pairing->comparable, !caveat);
    assert_true(!caveat || nml_strings_contain(&pairing->caveats, caveat));
    nml_snapshot_free(before);
    nml_snapshot_free(after);
}

static struct side ours(double ns, double half_spread)
{
    return (struct side){"numalens", ns, half_spread, NML_PATTERN_WINDOWED, false};
}

TEST(a_change_must_exceed_the_recorded_spread)
{
    struct side disturbed = ours(200, 1);

    disturbed.disturbed = true;
    expect(ours(100, 1), ours(108, 1), NML_GOT_WORSE, NULL);
    expect(ours(108, 1), ours(100, 1), NML_GOT_BETTER, NULL);
    expect(ours(100, 5), ours(108, 5), NML_WITHIN_NOISE, NULL);
    expect(ours(100, 0), ours(104, 0), NML_WITHIN_NOISE, NULL);
    expect(ours(100, NAN), ours(108, 1), NML_WITHIN_NOISE, NULL);
    expect(ours(100, 1), disturbed, NML_DOUBTFUL, NULL);
}

TEST(methods_that_differ_get_a_warning_and_no_verdict)
{
    const struct side sequential = {"mlc", 80, NAN, NML_PATTERN_SEQUENTIAL, false};
    const struct side shuffled = {"mlc", 100, NAN, NML_PATTERN_RANDOM, false};
    const struct side random = {"numalens", 160, 1, NML_PATTERN_RANDOM, false};

    expect(sequential, shuffled, NML_DOUBTFUL, "Access order: sequential in A, random in B.");
    expect(ours(100, 1), random, NML_DOUBTFUL, "TLB misses: left out in A, included in B.");
    expect(shuffled, ours(100, 1), NML_DOUBTFUL, "Tool: mlc in A, numalens in B.");
}

TEST(unknown_and_host_specific_values_are_not_changes)
{
    struct nml_snapshot *before = snapshot_of(ours(1, 0));
    struct nml_snapshot *after = snapshot_of(ours(1, 0));

    server_set_command_line(before, "root=/dev/a quiet iommu=pt");
    server_set_command_line(after, "iommu=pt root=/dev/b quiet -- single");
    server_set_gib(after, (double[]){64.1});
    after->settings.boost = NML_NO;
    assert_ok(nml_diff_snapshots(before, after, &after->diff));
    assert_int_equal(after->diff.changes.count, 0);
    nml_snapshot_free(before);
    nml_snapshot_free(after);
}

/* An option, a mount and a CPU list of over 512 bytes each, which all end in last_cpu. */
static struct nml_snapshot *with_long_values(int last_cpu)
{
    struct nml_snapshot *server = snapshot_of(ours(1, 0));
    struct nml_settings *settings = &server->settings;
    struct nml_mount *mount = NML_LIST_ADD(&settings->mounts);
    struct nml_text option = {0};

    REQUIRE(mount);
    settings->isolated_cpus = nml_idset_of(last_cpu);
    for (int cpu = 0; cpu < 1000; cpu += 2) {
        nml_idset_add(&settings->isolated_cpus, cpu);
    }
    nml_text_puts(&option, "nohz_full=");
    nml_idset_write(&settings->isolated_cpus, &option);
    server_set_command_line(server, option.data);
    assert_ok(nml_string_set(&mount->path, "/data"));
    assert_ok(nml_string_set(&mount->options, option.data));
    nml_text_release(&option);
    return server;
}

TEST(long_values_are_compared_and_saved_whole)
{
    static const char *const keys[] = {"options", "isolated", "mounts"};
    struct nml_snapshot *before = with_long_values(1020);
    struct nml_snapshot *after = with_long_values(1022);

    assert_ok(nml_diff_snapshots(before, after, &after->diff));
    assert_int_equal(after->diff.changes.count, NML_COUNT(keys));
    for (size_t i = 0; i < NML_COUNT(keys); i++) {
        const struct nml_change *change = &after->diff.changes.items[i];

        assert_string_equal(change->key, keys[i]);
        assert_contains(change->before, ",998,1020");
        assert_contains(change->after, ",998,1022");
    }
    nml_snapshot_free(before);
    nml_snapshot_free(after);
}

TEST(only_the_words_that_differ_are_listed)
{
    struct nml_snapshot *before = snapshot_of(ours(1, 0));
    struct nml_snapshot *after = snapshot_of(ours(1, 0));

    server_set_command_line(before, "a b c d e");
    server_set_command_line(after, "b bb d");
    assert_ok(nml_diff_snapshots(before, after, &after->diff));
    assert_int_equal(after->diff.changes.count, 1);
    assert_string_equal(after->diff.changes.items->before, "a c e");
    assert_string_equal(after->diff.changes.items->after, "bb");
    nml_snapshot_free(before);
    nml_snapshot_free(after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_must_exceed_the_recorded_spread),
        cmocka_unit_test(methods_that_differ_get_a_warning_and_no_verdict),
        cmocka_unit_test(unknown_and_host_specific_values_are_not_changes),
        cmocka_unit_test(long_values_are_compared_and_saved_whole),
        cmocka_unit_test(only_the_words_that_differ_are_listed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
