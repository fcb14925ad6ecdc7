#include "view/text/top/top.h"
#include "diagnose/diagnose.h"
#include "support/check.h"
#include "support/server.h"
#include "view/text/top/window.h"

static struct nml_text frame;

/* 384 CPUs, of which those of node 1 are busy. Node 1 is full, too. */
static struct nml_snapshot *big_server(int nodes, int l3_groups)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, nodes, l3_groups, 192, true});

    NML_FOR_EACH (node, server->machine.nodes) {
        struct nml_node_load *rates = nml_record_add(&nml_node_load_schema, &server->load.nodes);

        *rates = (struct nml_node_load){node->id, 7, node->id == 1 ? 123456 : 0, NULL};
        node->usage.free_bytes = node->id == 1 ? 43 * NML_MIB : 1000 * NML_MIB;
        node->usage.cache_bytes = 50 * NML_GIB;
        NML_FOR_EACH_ID (id, &node->cpus) {
            struct nml_cpu_load *cpu = nml_record_add(&nml_cpu_load_schema, &server->load.cpus);

            *cpu = (struct nml_cpu_load){id, node->id == 1, NULL};
        }
    }
    server->host.as_root = NML_NO;
    return server;
}

/* One busy thread, bound to a node. With page_node NML_UNKNOWN, its pages could not be read. */
static struct nml_process *add_service(struct nml_snapshot *server, const char *name, double cpus,
                                       int node, int page_node, int gib)
{
    struct nml_process *service = nml_record_add(&nml_process_schema, &server->services);
    struct nml_thread *thread = nml_record_add(&nml_thread_schema, &service->threads);

    assert_ok(nml_string_set(&service->name, name));
    service->pid = thread->id = thread->pid = 4194000 + (int)server->services.count;
    service->thread_count = service->process_count = 1;
    service->target_kind = NML_SELECT_PID;
    service->busy_cpus = cpus;
    service->allowed_cpus = thread->allowed_cpus = server->machine.nodes.items[node].cpus;
    thread->cpu = nml_idset_first(&thread->allowed_cpus);
    thread->busy = 1;
    if (page_node >= 0) {
        struct nml_node_pages *pages = nml_record_add(&nml_node_pages_schema, &service->pages);

        pages->node = page_node;
        pages->bytes = gib * NML_GIB;
        service->memory_policy = NML_POLICY_LOCAL;
        service->pages_age_seconds = 8;
    }
    return service;
}

static struct nml_snapshot *busy_server(int nodes, int l3_groups)
{
    struct nml_snapshot *server = big_server(nodes, l3_groups);

    add_service(server, "secret", 2, 2, NML_UNKNOWN, 0);
    add_service(server, "large", 1, 3, 3, 40);
    add_service(server, "busiest", 383.5, 1, 1, 2);
    add_service(server, "far", 0.5, 0, nodes - 1, 1);
    for (int i = 0; i < 28; i++) {
        add_service(server, "很长的名字\033[2J很长的名字很长的名字很长的名字", 0.01, 4, 4, 1);
    }
    assert_ok(nml_diagnose_only(server, NML_CATEGORY_PROCESSES));
    return server;
}

static const char *draw_in(const struct nml_snapshot *server, struct nml_style style, size_t rows,
                           struct nml_top_view *view)
{
    size_t used = 0;

    nml_text_release(&frame);
    nml_view_top(&(struct nml_page){&frame, style}, server, rows, view);
    for (const char *line = frame.data; *line; line = strchr(line, '\n') + 1) {
        used += (NML_MAX(nml_line_width(line), 1) + style.width - 1) / style.width;
    }
    assert_int_equal(used, rows);
    assert_null(strstr(frame.data, "\033[2J"));
    return frame.data;
}

/* At 80 by 24, with runs of white space squeezed. */
static const char *draw(const struct nml_snapshot *server, struct nml_top_view *view)
{
    draw_in(server, (struct nml_style){.width = 80}, 24, view);
    nml_string_squeeze(frame.data);
    return frame.data;
}

TEST(every_node_and_l3_group_of_384_cpus_fits)
{
    static const struct {
        int nodes;
        int l3_groups;
        const char *busy_node;
        const char *last_node;
    } cases[] = {
        {8, 32, " 1 100 43M 50G 123k 100 100 100 100 ", " 7 0 1.0G 50G 0 0 0 0 0 "},
        {8, 48, " 1 100 43M 50G 123k 100 100 100 100 100 100 ", " 7 0 1.0G 50G 0 0 0 0 0 0 0 "},
        {16, 48, " 1 100 43M 50G 123k 100 100 100 ", " 15 0 1.0G 50G 0 0 0 0 "},
        {24, 48, " 1 100 43M 50G 123k ## ", " 23 0 1.0G 50G 0 __ "},
        {32, 32, " 1 100 43M 50G 123k # ", " 31 0 1.0G 50G 0 _ "},
        {32, 48, " 1 100 43M 50G 123k ", " 31 0 1.0G 50G 0 __ "},
    };

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct nml_snapshot *server = busy_server(cases[i].nodes, cases[i].l3_groups);
        const char *text = draw(server, &(struct nml_top_view){0});

        assert_contains(text, cases[i].busy_node);
        assert_contains(text, cases[i].last_node);
        assert_contains(text, ">busiest 38350 1 2.0G 1 0% 8s - secret 200 2 ? ? ? ? ? large");
        assert_contains(text, "100% 8s PROBLEM");
        assert_contains(text, "Only root may read");
        assert_contains(text, "f finding");
        nml_snapshot_free(server);
    }
}

TEST(nodes_that_do_not_fit_are_counted_and_have_a_page)
{
    struct nml_snapshot *server = busy_server(64, 64);
    struct nml_top_view view = {0};

    assert_contains(draw(server, &view), "Tab shows 34 more nodes.");
    view.page = NML_TOP_NODES;
    assert_contains(draw(server, &view), "(more below)");
    assert_ok(nml_top_move(server, 1000, &view));
    assert_contains(draw(server, &view), "189-191,381-383 0 % q quit");
    assert_null(strstr(frame.data, "(more below)"));
    nml_snapshot_free(server);
}

TEST(any_window_is_filled_exactly)
{
    static const size_t widths[] = {1, 2, 3, 9, 20, 41, 79, 80, 110, 300};
    static const size_t heights[] = {1, 2, 3, 5, 6, 7, 8, 10, 24, 90};
    struct nml_snapshot *server = busy_server(24, 48);

    for (size_t i = 0; i < NML_COUNT(widths) * NML_COUNT(heights) * 3; i++) {
        const struct nml_style style = {
            .width = widths[i / 3 % NML_COUNT(widths)], .utf8 = i % 2, .colour = i % 5 < 3};
        struct nml_top_view view = {.page = (enum nml_top_page)(i % 3), .pid = 4194004};

        nml_language_set(i % 2 ? NML_CHINESE : NML_ENGLISH);
        draw_in(server, style, heights[i / 3 / NML_COUNT(widths)], &view);
    }
    nml_language_set(NML_ENGLISH);
    nml_snapshot_free(server);
}

TEST(sorting_keeps_the_unknown_last_and_the_selection_on_its_service)
{
    struct nml_snapshot *server = busy_server(8, 32);
    struct nml_top_view view = {.order = NML_BY_MEMORY};

    assert_contains(draw(server, &view), "Finding >large");
    assert_ok(nml_top_move(server, 1000, &view));
    assert_contains(draw(server, &view), ">secret");
    view.order = NML_BY_CPU;
    assert_contains(draw(server, &view), "8s - >secret");
    assert_ok(nml_top_move(server, -5, &view));
    assert_contains(draw(server, &view), ">busiest");
    assert_contains(draw(server, &(struct nml_top_view){.order = NML_BY_REMOTE}), "Finding >far");
    assert_contains(draw(server, &(struct nml_top_view){.order = NML_BY_FINDING}),
                    "has 100 % of its memory on other nodes");
    nml_snapshot_free(server);
}

TEST(an_open_service_has_its_own_findings_and_whole_commands)
{
    struct nml_snapshot *server = busy_server(8, 32);
    struct nml_top_view view = {.page = NML_TOP_SERVICE, .pid = 4194004};

    assert_contains(draw_in(server, (struct nml_style){.width = 20}, 200, &view),
                    "numalens pin 4194004 --");
    assert_contains(draw(server, &view), "process-memory-remote");
    view.pid = 4194003;
    assert_contains(draw(server, &view), "Its pages were read 8s ago.");
    assert_null(strstr(frame.data, "process-memory-remote"));
    view.pid = 5;
    assert_contains(draw(server, &view), "The service has ended.");
    nml_snapshot_free(server);
}

TEST(what_is_absent_differs_from_what_is_unknown)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 3, 0, 6, false});
    const char *text;

    server->machine.nodes.items[1].memory_bytes = 0;
    server->machine.nodes.items[2].cpus = (struct nml_idset){0};
    text = draw(server, &(struct nml_top_view){0});
    assert_contains(text, "Miss/s 0 ? ? ? ? 1 ? - - - 2 - ? ? ? ");
    assert_contains(text, "The services are unknown.");
    nml_snapshot_free(server);
}

TEST(short_figures_and_cut_names)
{
    assert_string_equal(nml_short_figure(999.4, 1000).text, "999");
    assert_string_equal(nml_short_figure(999.5, 1000).text, "1.0k");
    assert_string_equal(nml_short_figure(9.96 * NML_GIB, 1024).text, "10G");
    assert_string_equal(nml_short_figure(NML_UNKNOWN, 1024).text, "?");
    assert_string_equal(nml_cut_phrase("数据库", 6).text, "数据库");
    assert_string_equal(nml_cut_phrase("数据库", 4).text, "数+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_node_and_l3_group_of_384_cpus_fits),
        cmocka_unit_test(nodes_that_do_not_fit_are_counted_and_have_a_page),
        cmocka_unit_test(any_window_is_filled_exactly),
        cmocka_unit_test(sorting_keeps_the_unknown_last_and_the_selection_on_its_service),
        cmocka_unit_test(an_open_service_has_its_own_findings_and_whole_commands),
        cmocka_unit_test(what_is_absent_differs_from_what_is_unknown),
        cmocka_unit_test(short_figures_and_cut_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
