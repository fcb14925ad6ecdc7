#include "fleet/fleet.h"

#include "base/host_range.h"
#include "diagnose/diagnose.h"
#include "support/check.h"
#include "support/fleet.h"

typedef void alteration(struct nml_snapshot *host, size_t index);

/* faults has one for each host, or is NULL. alter runs after the diagnosis, and may be NULL. */
static struct nml_fleet compare(size_t count, uint64_t seed, const enum fault *faults,
                                alteration *alter)
{
    struct nml_profile *profiles = calloc(count, sizeof(*profiles));
    struct nml_error error;
    struct nml_fleet fleet;

    REQUIRE(profiles);
    for (size_t i = 0; i < count; i++) {
        struct nml_snapshot *host =
            fleet_host_new(nml_phrase_of("db%zu", i).text, seed + i, faults ? faults[i] : HEALTHY);

        assert_ok(nml_diagnose(host));
        if (alter) {
            alter(host, i);
        }
        assert_ok(nml_profile_make(host, "file", &profiles[i], &error));
        nml_snapshot_free(host);
    }
    nml_record_init(&nml_fleet_schema, &fleet);
    assert_ok(nml_fleet_compare(profiles, count, &fleet));
    for (size_t i = 0; i < count; i++) {
        nml_profile_release(&profiles[i]);
    }
    free(profiles);
    return fleet;
}

static void expect_outliers(struct nml_fleet fleet, size_t groups, size_t outliers)
{
    assert_int_equal(fleet.groups.count, groups);
    assert_int_equal(nml_fleet_count_outliers(&fleet), outliers);
    nml_record_release(&nml_fleet_schema, &fleet);
}

TEST(healthy_fleets_have_no_outlier)
{
    expect_outliers(compare(1000, 0, NULL, NULL), 1, 0);
    for (size_t count = 1; count <= 40; count++) {
        expect_outliers(compare(count, 10000 * count, NULL, NULL), 1, 0);
    }
}

TEST(every_planted_fault_is_found_and_explained)
{
    static const char *const causes[FAULT_COUNT] = {NULL,    "channels", "channels", "dimm-speed",
                                                    "nodes", "governor", NULL};
    static const size_t sizes[] = {16, 60, 600};

    for (size_t run = 0; run < NML_COUNT(sizes); run++) {
        enum fault faults[600] = {HEALTHY};
        const size_t planted =
            sizes[run] > 100 ? 3 * (FAULT_COUNT - 1) : (sizes[run] > 20 ? FAULT_COUNT - 1 : 3);
        struct nml_fleet fleet;

        for (size_t i = 0; i < planted; i++) {
            faults[2 * i + 1] = (enum fault)(1 + i % (FAULT_COUNT - 1));
        }
        fleet = compare(sizes[run], 777 * run, faults, NULL);
        assert_int_equal(fleet.groups.items[0].outliers.count, planted);
        for (size_t i = 0; i < planted; i++) {
            const struct nml_outlier *outlier = &fleet.groups.items[0].outliers.items[i];
            const char *cause = causes[faults[2 * i + 1]];

            assert_string_equal(outlier->host, nml_phrase_of("db%zu", 2 * i + 1).text);
            assert_true(outlier->figures.count > 0);
            assert_ok(
                nml_string_compare(outlier->causes.count ? outlier->causes.items[0] : NULL, cause));
        }
        expect_outliers(fleet, 1, planted);
    }
}

/* The first five hosts look slow only because of how they were measured. */
static void change_method(struct nml_snapshot *host, size_t index)
{
    struct nml_measurement *bandwidth = &host->measurements.items[1];

    bandwidth->conditions.host_busy = nml_tristate_of(index == 0);
    bandwidth->conditions.traffic = index == 1 ? NML_TRAFFIC_WRITE : NML_TRAFFIC_READ;
    bandwidth->incomplete = index == 2;
    NML_FOR_EACH (point, bandwidth->points) {
        point->disturbed = index == 3;
        point->threads = index == 4 ? 1 : point->threads;
        point->value /= index < 5 ? 2 : 1;
    }
}

TEST(a_figure_of_another_method_makes_no_outlier)
{
    expect_outliers(compare(20, 5, NULL, change_method), 1, 0);
}

static void forget_figures(struct nml_snapshot *host, size_t index)
{
    nml_records_clear(&nml_measurement_schema, &host->measurements);
    /* Without root. */
    if (index % 3 == 0) {
        nml_records_clear(&nml_dimm_schema, &host->machine.dimms);
    }
}

TEST(missing_hardware_shows_without_figures)
{
    const enum fault faults[12] = {[3] = HALF_THE_CHANNELS, [4] = SLOW_DIMMS, [5] = POWERSAVE};
    struct nml_fleet fleet = compare(NML_COUNT(faults), 9, faults, forget_figures);

    assert_string_equal(fleet.groups.items[0].outliers.items[0].summary,
                        "it has about 256 GiB of memory (only this host; usually 512 GiB)");
    assert_string_equal(fleet.groups.items[0].differences.items[0].value, "powersave");
    expect_outliers(fleet, 1, 2);
}

TEST(a_common_configuration_is_a_group_of_its_own)
{
    enum fault faults[30] = {HEALTHY};

    for (size_t i = 0; i < 10; i++) {
        faults[i] = HALF_THE_CHANNELS;
    }
    expect_outliers(compare(NML_COUNT(faults), 3, faults, NULL), 2, 0);
}

/* Names and kernel options that differ only after 600 bytes. Host 1 has another option. */
static void lengthen_values(struct nml_snapshot *host, size_t index)
{
    struct nml_text text = {0};

    nml_text_printf(&text, "%600sx%zu", "", index);
    memset(text.data, 'n', 600);
    assert_ok(nml_string_set(&host->host.name, text.data));
    text.data[601] = index == 1 ? 'b' : 'a';
    server_set_command_line(host, text.data);
    nml_text_release(&text);
}

TEST(long_values_are_compared_and_saved_whole)
{
    const enum fault faults[8] = {[1] = UNEXPLAINED};
    struct nml_fleet fleet = compare(NML_COUNT(faults), 1, NULL, lengthen_values);
    const struct nml_host_group *group = fleet.groups.items;

    assert_int_equal(fleet.hosts, NML_COUNT(faults));
    assert_string_equal(group->differences.items->key, "options");
    assert_string_equal(group->differences.items->value + 599, "nxb");
    assert_string_equal(group->differences.items->usual + 599, "nxa");
    expect_outliers(fleet, 1, 0);

    fleet = compare(NML_COUNT(faults), 1, faults, lengthen_values);
    assert_contains(fleet.groups.items->outliers.items->summary,
                    "nxb (only this host; usually nnn");
    assert_contains(fleet.groups.items->outliers.items->summary, "nxa)");
    expect_outliers(fleet, 1, 1);
}

/* One row for each of the first hosts. Those whose RDMA is not slow have slow memory. */
static const struct {
    const char *id;
    bool slow_rdma;
    bool is_cause;
} findings[] = {
    {"numa-hidden", false, true},
    {"node-memory-uneven", false, true},
    {"process-far-from-device", true, true},
    {"irqs-far-from-device", true, true},
    {"irqs-far-from-device", false, false},
    {"rdma-below-link-rate", true, false},
    {"mount-unsafe", false, false},
};

static void add_finding(struct nml_snapshot *host, size_t index)
{
    const bool slow_rdma = index < NML_COUNT(findings) && findings[index].slow_rdma;

    server_add_cell(server_add_measurement(host, NML_RDMA), 0, 0, slow_rdma ? 12 : 24)
        ->message_bytes = NML_MIB;
    assert_ok(nml_string_set(&host->host.kernel, "5.10"));
    if (index < NML_COUNT(findings)) {
        struct nml_finding *finding = nml_record_add(&nml_finding_schema, &host->findings);

        REQUIRE(finding);
        finding->severity = NML_PROBLEM;
        assert_ok(nml_string_set(&finding->id, findings[index].id));
        assert_ok(nml_string_set(&finding->summary, "Its summary"));
    }
}

TEST(a_finding_is_a_cause_if_it_can_slow_what_is_slow)
{
    enum fault faults[40] = {HEALTHY};
    struct nml_fleet fleet;

    for (size_t i = 0; i < NML_COUNT(findings); i++) {
        faults[i] = findings[i].slow_rdma ? HEALTHY : UNEXPLAINED;
    }
    fleet = compare(NML_COUNT(faults), 2, faults, add_finding);
    assert_int_equal(fleet.groups.items->outliers.count, NML_COUNT(findings));
    for (size_t i = 0; i < NML_COUNT(findings); i++) {
        const struct nml_outlier *outlier = &fleet.groups.items->outliers.items[i];

        assert_int_equal(nml_strings_contain(&outlier->causes, findings[i].id),
                         findings[i].is_cause);
        assert_contains(outlier->summary, findings[i].is_cause ? "; Its summary" : "; no cause");
    }
    expect_outliers(fleet, 1, NML_COUNT(findings));
}

TEST(names_fold_into_ranges)
{
    static const char *const cases[][2] = {
        {"db02 db01 db03 db05", "db[01-03,05]"},
        {"n9 n10 n8 gw", "gw,n[8-10]"},
        {"n09 n10 n011 n1", "n[1,09-10,011]"},
        {"a1.r7.net a2.r7.net", "a[1-2].r7.net"},
        {"10.0.0.1 10.0.0.2 10.0.1.1", "10.0.0.[1-2],10.0.1.1"},
        {"db db1 x12345678901234567890", "db,db1,x12345678901234567890"},
    };

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct nml_strings names = {0};
        struct nml_text range = {0};

        for (const char *at = cases[i][0]; *at; at += strspn(at, " ")) {
            assert_ok(
                nml_strings_add(&names, nml_phrase_of("%.*s", (int)strcspn(at, " "), at).text));
            at += strcspn(at, " ");
        }
        nml_host_range_write(&names, &range);
        assert_string_equal(range.data, cases[i][1]);
        nml_text_release(&range);
        nml_strings_release(&names);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_fleets_have_no_outlier),
        cmocka_unit_test(every_planted_fault_is_found_and_explained),
        cmocka_unit_test(a_figure_of_another_method_makes_no_outlier),
        cmocka_unit_test(missing_hardware_shows_without_figures),
        cmocka_unit_test(a_common_configuration_is_a_group_of_its_own),
        cmocka_unit_test(long_values_are_compared_and_saved_whole),
        cmocka_unit_test(a_finding_is_a_cause_if_it_can_slow_what_is_slow),
        cmocka_unit_test(names_fold_into_ranges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
