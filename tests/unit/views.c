#include "support/check.h"
#include "support/server.h"
#include "view/text/layout.h"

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

TEST(a_matrix_tells_impossible_from_missing_and_doubtful)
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
    struct nml_text text = {0};

    server_add_cell(matrix, 0, 1, 100)->low = NAN;
    assert_ok(nml_string_set(&matrix->source, "=cmd(\"a\",1)"));
    nml_view_csv_rows(&text, matrix);
    assert_string_equal(
        text.data,
        "bandwidth-matrix,GB/"
        "s,0,1,,100,,101,false,false,,,,\"'=cmd(\"\"a\"\",1)\",,,,,,,,false,,,,,,,,,,,\n");
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_of_384_cpus_fits_one_screen),
        cmocka_unit_test(among_many_nodes_the_odd_one_gets_its_own_row),
        cmocka_unit_test(a_matrix_tells_impossible_from_missing_and_doubtful),
        cmocka_unit_test(csv_keeps_text_as_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
