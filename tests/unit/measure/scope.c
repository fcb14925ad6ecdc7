#include "measure/runner/scope.h"
#include "support/check.h"
#include "support/server.h"

/* Node 0 has cores 0-7 in two L3 groups, with siblings 16-23. */
static const struct server_shape shape = {2, 2, 4, 16, true};

static void expect_pick(const struct nml_snapshot *server, const char *occupied, int count,
                        const char *expected)
{
    const struct nml_idset busy = ids(occupied);
    struct nml_idset picked;

    assert_ok(nml_pick_cpus(&server->machine, &server->machine.nodes.items[0].cpus, &busy, count,
                            &picked));
    assert_ids(&picked, expected);
}

TEST(threads_take_idle_whole_cores_across_the_l3_groups)
{
    struct nml_snapshot *server = server_new(shape);

    expect_pick(server, "", NML_UNKNOWN, "0-7");
    expect_pick(server, "", 1, "1");
    expect_pick(server, "17", 1, "2");
    expect_pick(server, "", 4, "1-2,4-5");
    expect_pick(server, "", 10, "0-7,17,20");
    server->machine.cores.items[1].kind = NML_CORE_EFFICIENCY;
    expect_pick(server, "", 1, "2");
    nml_snapshot_free(server);
}

TEST(an_impossible_request_lists_what_is_available)
{
    static const struct {
        const char *cpus;
        const char *cpu_nodes;
        const char *memory_nodes;
        const char *message;
    } cases[] = {
        {"99", "0", "1", "CPU 99: not in this machine; choose from CPUs 0-7"},
        {"40", "0", "1", "CPU 40: offline"},
        {"8", "0", "1", "CPU 8: outside this process's affinity"},
        {"0", "0", "7", "node 7: this machine has only nodes 0 and 1"},
        {"0", "1", "1", "no usable CPU on node 1"},
        {"0", "0", "0", "use --memory-nodes to choose from node 1"},
    };
    struct nml_snapshot *server = server_new(shape);

    server->machine.offline_cpus = ids("40");
    server->machine.allowed.cpus = ids("0-7");
    server_set_gib(server, (double[]){0, 64});
    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        const struct nml_request request = {.cpus = ids(cases[i].cpus),
                                            .cpu_nodes = ids(cases[i].cpu_nodes),
                                            .memory_nodes = ids(cases[i].memory_nodes)};
        struct nml_scope scope;
        struct nml_error error;

        assert_int_equal(nml_scope_resolve(&server->machine, &request, &scope, &error), -EINVAL);
        assert_contains(error.message, cases[i].message);
    }
    nml_snapshot_free(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_take_idle_whole_cores_across_the_l3_groups),
        cmocka_unit_test(an_impossible_request_lists_what_is_available),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
