#include "support/check.h"
#include "support/server.h"
#include "view/export/compat.h"
#include "view/format.h"
#include "view/kinds.h"

/* The caller releases the text. */
static struct nml_text write_as(const char *name, const struct nml_snapshot *snapshot)
{
    struct nml_result result = {
        .contents = NML_CONTENT_TEXT | NML_CONTENT_SNAPSHOT | NML_CONTENT_MEASUREMENTS |
                    NML_CONTENT_METRICS | NML_CONTENT_REPORT,
        .snapshot = snapshot,
    };
    const struct nml_page page = {&result.text, {.width = 100}};
    struct nml_text out = {0};

    NML_FOR_EACH (measurement, snapshot->measurements) {
        *NML_LIST_ADD(&result.measurements) = measurement;
        nml_view_measurement(&page, &snapshot->machine, measurement);
    }
    for (size_t i = 0; nml_format_at(i); i++) {
        if (strcmp(nml_format_at(i)->name, name) == 0) {
            nml_format_at(i)->write(&out, &result);
        }
    }
    assert_true(out.length > 0 && !out.failed);
    nml_text_release(&result.text);
    free(result.measurements.items);
    return out;
}

static void assert_shows(const char *format, const struct nml_snapshot *snapshot, const char *part)
{
    struct nml_text out = write_as(format, snapshot);

    assert_contains(out.data, part);
    nml_text_release(&out);
}

static size_t count_lines(const struct nml_text *text, size_t most_width)
{
    size_t count = 0;

    for (const char *line = text->data; *line; line = strchr(line, '\n') + 1) {
        assert_in_range(strcspn(line, "\n"), 0, most_width);
        count++;
    }
    return count;
}

TEST(a_server_of_384_cpus_fits_one_screen)
{
    static const struct server_shape shapes[] = {{2, 2, 24, 192, true},
                                                 {2, 8, 24, 192, true},
                                                 {2, 24, 24, 192, true},
                                                 {24, 24, 24, 192, true}};

    for (size_t i = 0; i < NML_COUNT(shapes); i++) {
        struct nml_snapshot *server = server_new(shapes[i]);
        struct nml_text text = {0};
        const struct nml_page page = {&text, {.width = 80}};

        nml_view_heading(&page, &server->machine);
        nml_view_machine(&page, &server->machine);
        assert_in_range(count_lines(&text, 80), 5, 23);
        assert_contains(text.data, "384 CPUs");
        nml_text_release(&text);
        nml_snapshot_free(server);
    }
}

TEST(among_many_nodes_the_odd_one_gets_its_own_row)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 24, 24, 48, false});
    struct nml_text text = {0};

    server->machine.nodes.items[5].memory_bytes = 0;
    nml_view_machine(&(struct nml_page){&text, {.width = 100}}, &server->machine);
    nml_string_squeeze(text.data);
    assert_contains(text.data, " 0-4 0 64 GiB each 0-9 ");
    assert_contains(text.data, " 5 0 none 10-11 ");
    nml_text_release(&text);
    nml_snapshot_free(server);
}

TEST(a_matrix_marks_impossible_missing_and_unreliable_cells)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 3, 3, 6, false});
    struct nml_measurement *matrix = server_add_measurement(server, NML_LATENCY_MATRIX);
    struct nml_text text = {0};

    server_set_gib(server, (double[]){0, 64, 64});
    server_add_cell(matrix, 0, 1, 204.1);
    server_add_cell(matrix, 0, 2, 98.76)->disturbed = true;
    server_add_cell(matrix, 1, 1, 150)->undersized = true;
    nml_view_measurement(&(struct nml_page){&text, {.utf8 = true, .width = 100}}, &server->machine,
                         matrix);
    assert_contains(text.data, "       0     1     2\n"
                               "  0    ·   204  98.8*\n"
                               "  1    ·   150~    -\n");
    assert_contains(text.data, "* disturbed");
    assert_contains(text.data, "~ undersized");
    nml_text_release(&text);
    nml_snapshot_free(server);
}

TEST(csv_keeps_text_as_text)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_measurement *matrix = server_add_measurement(snapshot, NML_BANDWIDTH_MATRIX);

    server_add_cell(matrix, 0, 1, 100)->low = NAN;
    assert_ok(nml_string_set(&matrix->source, "=cmd(\"a\",1)"));
    assert_shows("csv", snapshot,
                 "\nbandwidth-matrix,GB/s,0,1,,100,,101,false,false,,,,"
                 "\"'=cmd(\"\"a\"\",1)\",,,,,,,,false,,,,,,,,,,,,,,,,false\n");
    nml_snapshot_free(snapshot);
}

TEST(every_kind_has_a_whole_row)
{
    for (enum nml_measurement_kind kind = 1; kind < NML_KIND_COUNT; kind++) {
        const struct nml_kind_view *view = nml_kind_view_of(kind);

        assert_int_equal(view->kind, kind);
        assert_true(view->title && view->point_label && view->text_picture && view->page_picture);
        assert_true(view->page_picture != nml_draw_curve ||
                    (view->axis.label && view->axis.position && view->axis.least_points > 1));
        assert_true(view->text_picture != nml_view_bars || view->axis.label);
        assert_true(!view->metric.name || (view->metric.scale > 0 && view->metric.help));
    }
}

/* Each has every coordinate, so that it suits any kind. The values are 731, 732 and so on. */
static void add_points(struct nml_measurement *measurement, int count)
{
    for (int i = 0; i < count; i++) {
        struct nml_point *point = server_add_cell(measurement, 0, i, 731 + i);

        point->cpu = point->cpu_a = point->delay = i;
        point->cpu_b = point->threads = i + 1;
        point->size_bytes = point->message_bytes = INT64_C(4096) << i;
        point->percentile = point->bandwidth_gbs = i + 1;
        point->traffic = NML_TRAFFIC_READ;
        point->transfer = NML_LOCAL_CLEAN;
        point->model = NML_PIPELINE;
        point->ring = NML_RING_CLASSIC;
        point->placement = NML_IN_ONE_L3;
        point->origin = NML_OWN_L2;
        assert_ok(nml_string_set(&point->cpus, "0-1"));
    }
}

TEST(every_kind_shows_in_every_format)
{
    for (enum nml_measurement_kind kind = 1; kind < NML_KIND_COUNT; kind++) {
        const struct nml_kind_view *view = nml_kind_view_of(kind);
        struct nml_snapshot *server = server_new((struct server_shape){1, 2, 2, 4, false});
        struct nml_measurement *measurement = server_add_measurement(server, kind);

        assert_ok(nml_string_set(&measurement->unit, "unit"));
        assert_shows("text", server, nml_title_of(kind, "unit").text);
        assert_shows("html", server, nml_title_of(kind, "unit").text);
        add_points(measurement, 1);
        /* The queue's table is in millions. */
        assert_shows("text", server, kind == NML_QUEUE ? "0.001" : "731");
        assert_shows("html", server, nml_point_tip(measurement, measurement->points.items).text);
        assert_shows("json", server, nml_kind_of(kind)->name);
        assert_shows("csv", server,
                     nml_phrase_of("\n%s,unit,0,0,4096,731,", nml_kind_of(kind)->name).text);
        if (view->metric.name) {
            assert_shows("prometheus", server,
                         nml_phrase_of("\nnumalens_%s{", view->metric.name).text);
            assert_shows("prometheus", server,
                         nml_phrase_of("} %.15g\n", 731 * view->metric.scale).text);
        }
        add_points(measurement, 40);
        assert_shows("html", server, "770");
        nml_snapshot_free(server);
    }
}

TEST(a_command_for_many_cpus_is_whole_in_the_text_and_on_the_page)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_measurement *queue = server_add_measurement(snapshot, NML_QUEUE);
    struct nml_text cpus = {0};
    struct nml_text command = {0};

    for (int cpu = 0; cpu < 1024; cpu += 2) {
        nml_text_printf(&cpus, "%s%d", cpu ? "," : "", cpu);
    }
    add_points(queue, 1);
    assert_ok(nml_string_set(&queue->points.items->cpus, cpus.data));
    nml_text_printf(&command, "numalens run --cpus %s -- CMD", cpus.data);
    assert_shows("text", snapshot, command.data);
    assert_shows("html", snapshot, command.data);
    nml_text_release(&cpus);
    nml_text_release(&command);
    nml_snapshot_free(snapshot);
}

TEST(a_long_metric_and_a_long_command_are_whole)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_measurement *trial = server_add_measurement(snapshot, NML_TRIAL);
    struct nml_text command = {0};
    struct nml_text metric = {0};

    nml_text_repeat(&command, "word ", 200);
    nml_text_puts(&command, "end");
    nml_text_repeat(&metric, "m", 700);
    add_points(trial, 1);
    trial->points.items->samples = 5;
    assert_ok(nml_string_set(&trial->unit, "metric"));
    assert_ok(nml_string_set(&trial->conditions.command, command.data));
    assert_ok(nml_string_set(&trial->conditions.metric, metric.data));
    assert_shows("text", snapshot, command.data);
    assert_shows("html", snapshot, command.data);
    assert_shows("text", snapshot, metric.data);
    nml_text_release(&command);
    nml_text_release(&metric);
    nml_snapshot_free(snapshot);
}

TEST(the_mlc_banner_repeats_a_long_argument_whole)
{
    struct nml_text argument = {0};
    struct nml_text out = {0};

    nml_text_repeat(&argument, "0,", 400);
    nml_view_mlc_banner(&out, "1.2.3", (char *const[]){argument.data, NULL});
    assert_contains(out.data, argument.data);
    nml_text_release(&argument);
    nml_text_release(&out);
}

TEST(a_socket_has_the_kernels_number_unless_that_cannot_be_used)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 2, 4, false});
    struct nml_machine *machine = &server->machine;

    machine->packages.items[1].id = 8;
    assert_int_equal(nml_socket_number(machine, 1), 8);
    machine->packages.items[1].id = NML_MAX_CPUS;
    assert_int_equal(nml_socket_number(machine, 1), 1);
    machine->packages.items[1].id = 8;
    assert_non_null(nml_record_add(&nml_dimm_schema, &machine->dimms));
    assert_int_equal(nml_socket_number(machine, 1), 1);
    nml_snapshot_free(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_of_384_cpus_fits_one_screen),
        cmocka_unit_test(among_many_nodes_the_odd_one_gets_its_own_row),
        cmocka_unit_test(a_matrix_marks_impossible_missing_and_unreliable_cells),
        cmocka_unit_test(csv_keeps_text_as_text),
        cmocka_unit_test(every_kind_has_a_whole_row),
        cmocka_unit_test(every_kind_shows_in_every_format),
        cmocka_unit_test(a_command_for_many_cpus_is_whole_in_the_text_and_on_the_page),
        cmocka_unit_test(a_long_metric_and_a_long_command_are_whole),
        cmocka_unit_test(the_mlc_banner_repeats_a_long_argument_whole),
        cmocka_unit_test(a_socket_has_the_kernels_number_unless_that_cannot_be_used),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
