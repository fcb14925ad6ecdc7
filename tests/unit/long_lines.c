/* On a server with 1,024 CPUs, the text views print CPU lists and commands whole, on one line. */
#include "support/check.h"
#include "support/server.h"
#include "view/export/syntax.h"
#include "view/text/moves.h"
#include "view/text/plan.h"
#include "view/text/process.h"

#define CPUS 1024

struct fixture {
    /* Its plan has one instance, on the even CPUs and node 0. */
    struct nml_snapshot *server;
    struct nml_instance *instance;
    /* "0,2,4" and so on, to 1022. */
    struct nml_text list;
    struct nml_text out;
    struct nml_page page;
};

static int set_up(void **state)
{
    struct fixture *fixture = calloc(1, sizeof(*fixture));

    REQUIRE(fixture);
    fixture->server = server_new((struct server_shape){2, 2, 2, CPUS, false});
    fixture->instance = nml_record_add(&nml_instance_schema, &fixture->server->plan.instances);
    REQUIRE(fixture->instance);
    for (int cpu = 0; cpu < CPUS; cpu += 2) {
        nml_text_printf(&fixture->list, "%s%d", cpu ? "," : "", cpu);
    }
    fixture->instance->cpus = ids(fixture->list.data);
    fixture->instance->memory_nodes = ids("0");
    fixture->instance->memory_policy = NML_POLICY_PREFERRED;
    assert_ok(nml_string_set(&fixture->instance->reason, "a reason"));
    fixture->page = (struct nml_page){&fixture->out, {.width = 40}};
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    nml_snapshot_free(fixture->server);
    nml_text_release(&fixture->list);
    nml_text_release(&fixture->out);
    free(fixture);
    return 0;
}

static void expect_list(const struct fixture *fixture, const char *before, const char *after)
{
    struct nml_text expected = {0};

    nml_text_printf(&expected, "%s%s%s", before, fixture->list.data, after);
    assert_contains(fixture->out.data, expected.data);
    nml_text_release(&expected);
}

/* It may run on the even CPUs, and has 1 GiB on node 1. */
static struct nml_process *add_process(const struct fixture *fixture)
{
    struct nml_process *process = nml_record_add(&nml_process_schema, &fixture->server->processes);
    struct nml_node_pages *pages;

    REQUIRE(process);
    process->pid = 42;
    process->allowed_cpus = fixture->instance->cpus;
    assert_ok(nml_string_set(&process->name, "db"));
    pages = nml_record_add(&nml_node_pages_schema, &process->pages);
    REQUIRE(pages);
    pages->node = 1;
    pages->bytes = NML_GIB;
    return process;
}

static void a_plan_is_whole_in_every_syntax(void **state)
{
    static const char *const around[][2] = {
        [NML_AS_TEXT] = {"CPUs     ", "\n"},
        [NML_AS_CPULIST] = {"", "\n"},
        [NML_AS_TASKSET] = {"taskset -c ", "\n"},
        [NML_AS_NUMACTL] = {"numactl --physcpubind=", " --preferred=0\n"},
        [NML_AS_SYSTEMD] = {"\nCPUAffinity=\nCPUAffinity=", "\n"},
        [NML_AS_DOCKER] = {"--cpuset-cpus=", "\n"},
        [NML_AS_LIBVIRT] = {"<emulatorpin cpuset='", "'/>\n"},
    };
    struct fixture *fixture = *state;
    const struct nml_plan_request request = nml_plan_request_default();
    struct nml_strings warnings = {0};
    const struct nml_export export = {fixture->server, &request, &fixture->out, &warnings,
                                      ids("0-1023")};
    struct nml_error error;

    for (unsigned syntax = 0; syntax < NML_COUNT(around); syntax++) {
        if (syntax == NML_AS_TEXT) {
            nml_view_plan(&fixture->page, &fixture->server->plan);
        } else {
            assert_int_equal(nml_export_plan(&export, syntax, &error), 0);
        }
        nml_strings_release(&warnings);
        if (syntax == NML_AS_OMP) {
            assert_string_equal(strchr(fixture->out.data, '\n') - strlen(",{1022}"), ",{1022}\n");
        } else {
            expect_list(fixture, around[syntax][0], around[syntax][1]);
        }
        nml_text_release(&fixture->out);
    }
}

static void pin_prints_whole_lists_and_commands(void **state)
{
    struct fixture *fixture = *state;
    struct nml_process *process = add_process(fixture);
    struct nml_move_result result = {.before = *process, .after = process};
    const struct nml_plan plan = {.instances = fixture->server->plan.instances,
                                  .undo = fixture->list.data};
    const struct nml_move_request request = {.pin.each = true, .migrate = true};
    struct nml_move move = {0};

    assert_ok(nml_moves_index(&result.moves, &process->allowed_cpus, &move.old_cpus));
    for (int i = 0; i < 70; i++) {
        const struct nml_idset cpu = nml_idset_of(2 * i);

        move.thread.id = 100 + i;
        assert_ok(nml_moves_add(&result.moves, move, &cpu));
    }
    result.before.pinned_bytes = NML_MIB;
    nml_view_moves(&fixture->page,
                   &(struct nml_pin_report){&request, &plan, fixture->list.data, &result});
    expect_list(fixture, "\n           numalens run --near ", " -- CMD\n");
    expect_list(fixture, "\nUndo     ", "\n");
    nml_string_squeeze(fixture->out.data);
    expect_list(fixture, "Before 70 threads on CPUs ", " memory: 1 GiB on node 1");
    assert_contains(fixture->out.data, "thread 163 on CPU 126, and 6 more threads");
    nml_moves_release(&result.moves);
}

static void inspect_prints_the_whole_list_of_allowed_cpus(void **state)
{
    struct fixture *fixture = *state;

    nml_view_process(&fixture->page, &fixture->server->machine, add_process(fixture));
    nml_string_squeeze(fixture->out.data);
    expect_list(fixture, "allowed on CPUs ", " Memory");
}

static void the_map_and_the_settings_print_whole_lists(void **state)
{
    struct fixture *fixture = *state;
    struct nml_snapshot *server = fixture->server;

    server->machine.allowed.cpus = server->settings.isolated_cpus = fixture->instance->cpus;
    nml_view_machine(&fixture->page, &server->machine);
    nml_view_settings(&fixture->page, &server->settings);
    nml_string_squeeze(fixture->out.data);
    expect_list(fixture, "Usable only CPUs ", "");
    expect_list(fixture, "Isolated CPUs ", "");
}

static void fleet_prints_whole_differences_and_errors(void **state)
{
    struct fixture *fixture = *state;
    struct nml_oddity oddity = {.label = (char[]){"Isolated CPUs"},
                                .value = fixture->list.data,
                                .usual = (char[]){"none"},
                                .range = (char[]){"db1"}};
    struct nml_host_group group = {.hardware = (char[]){"A processor"},
                                   .range = oddity.range,
                                   .differences = {&oddity, 1, false}};
    struct nml_omission omission = {.name = (char[]){"db2.xml"},
                                    .reason =
                                        (char[]){"it is damaged; try lstopo --of xml db2.xml"}};
    const struct nml_fleet fleet = {.groups = {&group, 1, false},
                                    .left_out = {&omission, 1, false}};

    nml_view_fleet(&fixture->page, &fleet);
    assert_contains(fixture->out.data, "lstopo --of xml db2.xml\n");
    nml_string_squeeze(fixture->out.data);
    expect_list(fixture, "db1: Isolated CPUs: ", " (usually none)");
}

#define server_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        server_test(a_plan_is_whole_in_every_syntax),
        server_test(pin_prints_whole_lists_and_commands),
        server_test(inspect_prints_the_whole_list_of_allowed_cpus),
        server_test(the_map_and_the_settings_print_whole_lists),
        server_test(fleet_prints_whole_differences_and_errors),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
