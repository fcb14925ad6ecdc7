/* What the HTML pages say, and where. tests/system/page.sh checks how a browser lays them out. */
#include <math.h>

#include "diagnose/diagnose.h"
#include "fleet/diff.h"
#include "fleet/fleet.h"
#include "support/check.h"
#include "support/fleet.h"
#include "view/html/html.h"

extern const struct nml_format nml_html_format;

static struct nml_text page;

/* Each lasts until the next. It leaves out the style sheet, which has every class in it. */
static const char *page_of(struct nml_result result)
{
    nml_text_release(&page);
    nml_html_format.write(&page, &result);
    assert_false(page.failed);
    return strstr(page.data, "<main>");
}

static const char *report_of(const struct nml_snapshot *snapshot)
{
    return page_of((struct nml_result){.contents = NML_CONTENT_REPORT, .snapshot = snapshot});
}

static int count_of(const char *text, const char *part)
{
    int count = 0;

    for (const char *at = text; (at = strstr(at, part)); at++) {
        count++;
    }
    return count;
}

/* Fails unless the parts come in this order. Returns where the last one ends. */
static const char *find_in_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        const char *found = strstr(text, *parts);

        assert_contains(text, *parts);
        text = found ? found + strlen(*parts) : "";
    }
    return text;
}
#define IN_ORDER(text, ...) find_in_order((text), (const char *const[]){__VA_ARGS__, NULL})
#define NUMBER_AFTER(text, ...) strtod(IN_ORDER((text), __VA_ARGS__), NULL)

static void add_finding(struct nml_snapshot *snapshot, const char *id, const char *subject)
{
    struct nml_finding *finding = nml_record_add(&nml_finding_schema, &snapshot->findings);

    REQUIRE(finding);
    finding->severity = NML_PROBLEM;
    assert_ok(nml_string_set(&finding->id, id));
    assert_ok(nml_string_set(&finding->subject, subject));
    assert_ok(nml_string_set(&finding->summary, nml_phrase_of("About %s.", subject).text));
}

static void expect_range(struct nml_point *point, double low, double high, double peak_gbs)
{
    point->healthy_low = low;
    point->healthy_high = high;
    point->peak_gbs = peak_gbs;
}

TEST(only_a_clear_verdict_is_green)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();

    assert_contains(report_of(snapshot), "headline open");
    snapshot->verdict = NML_CLEAR;
    assert_contains(report_of(snapshot), "headline good");
    snapshot->verdict = NML_PROBLEMS;
    assert_contains(report_of(snapshot), "headline problem");
    snapshot->verdict = NML_INCONCLUSIVE;
    assert_ok(nml_string_set(&snapshot->verdict_reason, "Add: `lscpu <x`"));
    assert_ok(nml_strings_add(&snapshot->ignored_findings, "numa-off:machine"));
    IN_ORDER(report_of(snapshot), "headline open", "Inconclusive", "command\">lscpu &lt;x</code>",
             "--ignore: numa-off:machine", "</div>");
    nml_snapshot_free(snapshot);
}

TEST(a_title_stays_whole_and_is_only_text)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_text title = {0};

    assert_ok(nml_string_set(&snapshot->host.name, "db07"));
    assert_ok(nml_string_set(&snapshot->host.taken_at, "2026-03-01T09:30:59Z"));
    nml_text_repeat(&title, "long ", 200);
    nml_text_puts(&title, "</h1>{{body}}\n\xff");
    IN_ORDER(page_of((struct nml_result){
                 .contents = NML_CONTENT_REPORT, .snapshot = snapshot, .title = title.data}),
             "long &lt;/h1&gt;{{body}} ?</h1>", "Host: db07", "2026-03-01 09:30 UTC");
    nml_text_release(&title);
    nml_snapshot_free(snapshot);
}

TEST(a_finding_is_written_once_at_the_largest_part_that_it_covers)
{
    static const char *const subjects[] = {"node:0-3",    "node:2-3", "node:1", "device:eth0",
                                           "device:gone", "pid:7",    "node:77"};
    struct nml_snapshot *server = server_new((struct server_shape){2, 4, 4, 8, false});
    struct nml_device *device = nml_record_add(&nml_device_schema, &server->machine.devices);
    const char *drawing;

    REQUIRE(device);
    device->kind = NML_DEVICE_NETWORK;
    assert_ok(nml_string_set(&device->name, "eth0"));
    assert_ok(nml_idset_parse_list("3", &device->nodes));
    for (size_t i = 0; i < NML_COUNT(subjects); i++) {
        add_finding(server, "made-up", subjects[i]);
    }
    drawing = IN_ORDER(report_of(server), "<h2>Machine");
    IN_ORDER(drawing, "The whole machine", "About node:0-3", "About device:gone", "About pid:7",
             "About node:77", "Socket 0", "Node 1", "#finding-2", "About node:1", "Socket 1",
             "About node:2-3", "Node 2", "Node 3", "eth0", "About device:eth0");
    assert_int_equal(count_of(drawing, "class=\"flag"), NML_COUNT(subjects));
    nml_snapshot_free(server);
}

TEST(each_of_several_nodes_gets_words_about_itself)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 4, 4, 8, false});

    add_finding(server, "node-without-memory", "node:0,2");
    IN_ORDER(report_of(server), "Node 0", "CPUs but no memory", "Node 1", "Node 2",
             "CPUs but no memory", "Node 3");
    assert_null(strstr(page.data, "The whole machine"));
    nml_snapshot_free(server);
}

TEST(a_finding_about_dimms_is_written_at_the_slots_that_it_marks)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 2, 4, false});
    /* Two slots a channel. Socket 0's modules differ, but its channels do not. */
    static const int gib[] = {32, 0, 16, 16, 32, 0, 32, 0, 32, 32, 0, 0};
    const char *text;

    for (int i = 0; i < (int)NML_COUNT(gib); i++) {
        struct nml_dimm *slot = nml_record_add(&nml_dimm_schema, &server->machine.dimms);

        REQUIRE(slot);
        slot->socket = i / 6;
        slot->size_bytes = gib[i] * (INT64_C(1) << 30);
        assert_ok(nml_string_set(&slot->locator, nml_phrase_of("S%d", i).text));
        assert_ok(nml_string_set(&slot->channel, nml_phrase_of("%c", 'A' + i % 6 / 2).text));
    }
    server->machine.dimms_listed = NML_ALL_SLOTS;
    add_finding(server, "channels-unpopulated", "machine");
    add_finding(server, "dimms-mixed", "machine");
    text = report_of(server);
    IN_ORDER(text, "Socket 1", "#finding-0", "Marked here: S10, S11<", "#finding-1",
             "Marked here: S8, S9<");
    assert_int_equal(count_of(text, "class=\"flag"), 2);
    nml_snapshot_free(server);
}

TEST(a_slow_cell_is_drawn_far_from_its_range)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 2, 4, false});
    struct nml_measurement *matrix = server_add_measurement(server, NML_BANDWIDTH_MATRIX);
    const char *text;
    double origin;

    server_add_cell(matrix, 0, 0, 31);
    server_add_cell(matrix, 0, 1, 20);
    assert_null(strstr(report_of(server), "class=\"legend"));
    expect_range(matrix->points.items, 355, 369, 461);
    text = report_of(server);
    assert_int_equal(count_of(text, "<circle"), 1);
    assert_contains(text, "<path class=\"h0\" d=\"\"/>");
    text = IN_ORDER(text, "strips");
    origin = NUMBER_AFTER(text, "class=\"void\" x=\"");
    assert_near((NUMBER_AFTER(text, "cx=\"") - origin) /
                    (NUMBER_AFTER(text, "class=\"peak\" d=\"M") - origin),
                31.0 / 461, 0.005);
    assert_near((NUMBER_AFTER(text, "class=\"healthy\" x=\"") - origin) /
                    (NUMBER_AFTER(text, "class=\"peak\" d=\"M") - origin),
                355.0 / 461, 0.005);
    IN_ORDER(text, "healthy: 355-369", "healthy machines", "peak of the channels");
    nml_snapshot_free(server);
}

TEST(curves_and_bars_reach_their_range_even_if_it_is_one_figure)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 1, 1, 8, false});
    struct nml_measurement *scaling = server_add_measurement(server, NML_BANDWIDTH_SCALING);
    const char *text;

    for (int threads = 1; threads <= 4; threads++) {
        server_add_cell(scaling, 0, 0, 27 + threads)->threads = threads;
    }
    expect_range(&scaling->points.items[3], 355, 355, NAN);
    text = report_of(server);
    IN_ORDER(text, ">400</text>", "healthy: 355</text>", "healthy machines");
    assert_true(NUMBER_AFTER(text, "class=\"healthy\"", "height=\"") >= 5);
    assert_null(strstr(text, "class=\"peak"));

    /* Too few for a curve. */
    scaling->points.count = 1;
    expect_range(scaling->points.items, 280, 280, 560);
    text = report_of(server);
    assert_near(NUMBER_AFTER(text, "class=\"bar", "width=\"") /
                    (NUMBER_AFTER(text, "class=\"peak\" d=\"M") -
                     NUMBER_AFTER(text, "class=\"bar", " x=\"")),
                0.05, 0.002);
    scaling->points.count = 4;
    nml_snapshot_free(server);
}

TEST(a_diff_has_both_verdicts_the_findings_and_the_ratios)
{
    struct nml_snapshot *before = fleet_host_new("a", 1, HALF_THE_CHANNELS);
    struct nml_snapshot *after = fleet_host_new("b", 2, HEALTHY);
    struct nml_snapshot *result = nml_snapshot_new();
    struct nml_result request = {.contents = NML_CONTENT_DIFF, .snapshot = result};
    int rows;

    assert_ok(nml_diagnose(before));
    assert_ok(nml_diagnose(after));
    assert_ok(nml_string_set(&result->diff.before, "<old>"));
    assert_ok(nml_string_set(&result->diff.after, "new"));
    assert_ok(nml_diff_snapshots(before, after, &result->diff));
    IN_ORDER(page_of(request), "headline problem", "&lt;old&gt;", "headline good", "new", "Gone",
             "channels-unpopulated", "8 of 16 → 16 of 16", "local, total", "times better",
             "--verbose lists all");
    rows = count_of(page.data, "<tr");
    request.verbose = true;
    assert_true(count_of(page_of(request), "<tr") > rows + 64);
    nml_snapshot_free(before);
    nml_snapshot_free(after);
    nml_snapshot_free(result);
}

TEST(the_table_of_hosts_starts_with_those_that_need_attention)
{
    static const enum fault faults[8] = {[6] = HALF_THE_CHANNELS};
    struct nml_profile profiles[NML_COUNT(faults)];
    struct nml_snapshot *result = nml_snapshot_new();
    const char *text;

    for (size_t i = 0; i < NML_COUNT(faults); i++) {
        struct nml_snapshot *host = fleet_host_new(nml_phrase_of("db%zu", i).text, i, faults[i]);

        assert_ok(nml_diagnose(host));
        host->verdict = i == 5 ? NML_PROBLEMS : host->verdict;
        if (i == 3 || i == 4) {
            host->verdict = NML_INCONCLUSIVE;
            assert_ok(nml_string_set(&host->verdict_reason, "Add: `lscpu`"));
            assert_ok(nml_string_set(&host->host.taken_at, i == 3 ? "2031-01-01T00:00:00Z" : NULL));
        }
        assert_ok(nml_profile_make(host, "file", &profiles[i], &(struct nml_error){{0}}));
        nml_snapshot_free(host);
    }
    assert_ok(nml_fleet_compare(profiles, NML_COUNT(profiles), &result->fleet));
    text = page_of((struct nml_result){.contents = NML_CONTENT_FLEET, .snapshot = result});
    IN_ORDER(text, "UTC - 2031-01-01 00:00 UTC; unknown for 1 host", "<th>db6<", "OUTLIER",
             "channels-unpopulated", "class=\"slow\"", "<th>db5<", "Problems", "<th>db3<",
             "#reason-1", "<th>db4<", "#reason-1", "<th>db0<", "Clear", "<th>db7<", ">lscpu<");
    assert_near(NUMBER_AFTER(text, "class=\"slow\"", "<small>"), -47, 3);
    assert_int_equal(count_of(text, "id=\"reason-"), 1);
    for (size_t i = 0; i < NML_COUNT(profiles); i++) {
        nml_profile_release(&profiles[i]);
    }
    nml_snapshot_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_clear_verdict_is_green),
        cmocka_unit_test(a_title_stays_whole_and_is_only_text),
        cmocka_unit_test(a_finding_is_written_once_at_the_largest_part_that_it_covers),
        cmocka_unit_test(each_of_several_nodes_gets_words_about_itself),
        cmocka_unit_test(a_finding_about_dimms_is_written_at_the_slots_that_it_marks),
        cmocka_unit_test(a_slow_cell_is_drawn_far_from_its_range),
        cmocka_unit_test(curves_and_bars_reach_their_range_even_if_it_is_one_figure),
        cmocka_unit_test(a_diff_has_both_verdicts_the_findings_and_the_ratios),
        cmocka_unit_test(the_table_of_hosts_starts_with_those_that_need_attention),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);

    nml_text_release(&page);
    return failures;
}
