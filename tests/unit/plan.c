#include "plan/plan.h"
#include "base/hash.h"
#include "model/host/topology.h"
#include "support/check.h"
#include "support/server.h"

#define CASES 3000
#define MOST_GROUPS 12

/* 2 sockets of 2 nodes of 2 groups of 4 cores; CPU n + 32 is n's sibling. */
static struct nml_snapshot *epyc(void)
{
    return server_new((struct server_shape){2, 4, 8, 32, true});
}

static struct nml_plan_request ask(int threads, int instances)
{
    struct nml_plan_request request = nml_plan_request_default();

    request.threads = threads;
    request.instances = instances;
    return request;
}

/* Expects "CPUS@NODES POLICY" for each instance, or a part of the error. Frees the server. */
static void expect_plan(struct nml_snapshot *server, struct nml_plan_request request,
                        const char *expected)
{
    struct nml_phrase found = {{0}};
    struct nml_error error;

    if (nml_make_plan(server, &request, &server->plan, &error) < 0) {
        assert_contains(error.message, expected);
    } else {
        NML_FOR_EACH (instance, server->plan.instances) {
            nml_phrase_append(
                &found, "; ",
                nml_phrase_of("%s@%s %s", nml_idset_phrase(&instance->cpus).text,
                              nml_idset_phrase(&instance->memory_nodes).text,
                              nml_names_get(&nml_policy_names, instance->memory_policy))
                    .text);
        }
        assert_string_equal(found.text, expected);
    }
    nml_snapshot_free(server);
}

static struct nml_snapshot *pinned(struct nml_snapshot *server, const char *cpus)
{
    struct nml_pinned_cpus *entry =
        nml_record_add(&nml_pinned_cpus_schema, &server->load.pinned_cpus);

    entry->cpus = ids(cpus);
    entry->processes = 1;
    return server;
}

static struct nml_snapshot *allowed(const char *cpus)
{
    struct nml_snapshot *server = epyc();

    server->machine.allowed.cpus = ids(cpus);
    return server;
}

TEST(threads_get_whole_cores_in_the_fewest_groups)
{
    struct nml_plan_request smt = ask(8, 1);

    smt.smt = true;
    expect_plan(epyc(), ask(3, 1), "4-6@0 preferred");
    expect_plan(epyc(), ask(8, 1), "8-15@1 preferred");
    expect_plan(epyc(), ask(16, 1), "16-31@2-3 local");
    expect_plan(epyc(), smt, "4-7,36-39@0 preferred");
    expect_plan(allowed("0-1,4-5,28-30"), ask(3, 1), "28-30@3 preferred");
    expect_plan(epyc(), ask(NML_UNKNOWN, 1), "4-7,36-39@0 preferred");
    expect_plan(epyc(), ask(33, 1),
                "only 32 cores can be used (CPUs 0-63); with --smt there is room for 64 threads");
}

TEST(instances_are_balanced_over_sockets_and_nodes)
{
    expect_plan(epyc(), ask(2, 2), "4-5@0 preferred; 16-17@2 preferred");
    expect_plan(epyc(), ask(NML_UNKNOWN, 4),
                "8-15@1 preferred; 16-23@2 preferred; 24-31@3 preferred; 0-7@0 preferred");
    /* An instance takes what is left of one node, rather than larger groups of two nodes. */
    expect_plan(server_new((struct server_shape){2, 2, 16, 48, false}), ask(8, 6),
                "3-10@0 preferred; 24-31@1 preferred; 12-19@0 preferred; 33-40@1 preferred; "
                "32,41-47@1 preferred; 0-2,11,20-23@0 preferred");
    /* An even share would be 3 cores, and split a group. */
    expect_plan(allowed("0-11"), ask(NML_UNKNOWN, 4),
                "4-5@0 preferred; 8-9@1 preferred; 1-2@0 preferred; 10-11@1 preferred");
}

TEST(bandwidth_spreads_over_nodes_and_groups)
{
    struct nml_plan_request request = ask(8, 1);

    request.goal = NML_GOAL_BANDWIDTH;
    expect_plan(epyc(), request, "1,4,8,12,16,20,24,28@0-3 interleave");
    request.threads = 2;
    request.instances = 4;
    expect_plan(epyc(), request,
                "1,4@0 preferred; 16,20@2 preferred; 8,12@1 preferred; 24,28@3 preferred");
}

TEST(it_avoids_pinned_busy_slow_and_isolated_cores)
{
    struct nml_snapshot *hybrid = server_new((struct server_shape){1, 1, 1, 4, false});
    struct nml_snapshot *isolated = epyc();
    struct nml_snapshot *named = epyc();
    struct nml_snapshot *busy = epyc();
    struct nml_plan_request request = ask(2, 1);

    expect_plan(pinned(epyc(), "37"), ask(2, 1), "8-9@1 preferred");
    expect_plan(pinned(pinned(allowed("4-7,36-39"), "4"), "37"), ask(2, 1), "6-7@0 preferred");
    busy->load.occupied_cpus = ids("4-27");
    expect_plan(busy, ask(2, 1), "28-29@3 preferred");
    hybrid->machine.cores.items[1].kind = hybrid->machine.cores.items[2].kind = NML_CORE_EFFICIENCY;
    expect_plan(hybrid, ask(2, 1), "0,3@0 preferred");
    isolated->settings.isolated_cpus = named->settings.isolated_cpus = ids("4-7,36-39");
    expect_plan(isolated, request, "8-9@1 preferred");
    request.cpus = ids("6-7");
    expect_plan(named, request, "6-7@0 preferred");
    expect_plan(allowed("0-3"), request,
                "--cpus: CPUs 6 and 7 cannot be used here; choose from 0-3");
}

static struct nml_snapshot *half_empty(void)
{
    struct nml_snapshot *server = epyc();

    server_set_gib(server, (double[]){0, 32, 0, 64});
    return server;
}

TEST(memoryless_nodes_come_last_and_get_the_nearest_memory)
{
    struct nml_snapshot *measured = half_empty();
    struct nml_measurement *latency = server_add_measurement(measured, NML_LATENCY_MATRIX);
    struct nml_plan_request request = ask(NML_UNKNOWN, 1);

    expect_plan(half_empty(), ask(2, 1), "24-25@3 preferred");
    expect_plan(half_empty(), ask(16, 1), "8-15,24-31@1,3 local");
    request.nodes = ids("2");
    expect_plan(half_empty(), request, "16-23,48-55@3 preferred");
    server_add_cell(latency, 2, 1, 150);
    server_add_cell(latency, 2, 3, 250);
    expect_plan(measured, request, "16-23,48-55@1 preferred");
}

static struct nml_snapshot *with_adapter(struct nml_snapshot *server, const char *nodes)
{
    const struct nml_idset set = nodes ? ids(nodes) : (struct nml_idset){.unknown = true};

    assert_ok(
        nml_machine_add_device(&server->machine, NML_DEVICE_RDMA, "mlx5_0", "0000:c1:00.0", &set));
    return server;
}

TEST(near_means_its_node_then_its_socket)
{
    struct nml_plan_request request = ask(3, 1);

    request.near = nml_near_one("00000000:C1:00.0");
    expect_plan(with_adapter(epyc(), "3"), request, "24-26@3 preferred");
    request.near = nml_near_one("mlx5_0");
    expect_plan(with_adapter(allowed("0-19,24-25,28-29"), "3"), request, "16-18@2 preferred");
    expect_plan(with_adapter(pinned(epyc(), "24-31"), "3"), request, "16-18@2 preferred");
    expect_plan(with_adapter(allowed("0-17"), "3"), request, "4-6@0 preferred");
    expect_plan(with_adapter(epyc(), NULL), request, "the node of mlx5_0 is unknown");
    request.threads = NML_UNKNOWN;
    expect_plan(with_adapter(epyc(), "3"), request, "24-31,56-63@3 preferred");
    expect_plan(with_adapter(half_empty(), "2"), request, "24-31,56-63@3 preferred");
    request.near = nml_near_one("eth9");
    expect_plan(with_adapter(epyc(), "3"), request,
                "--near: there is no device named eth9; the known devices are: mlx5_0");
}

/* Frees the server. */
static void expect_reason(struct nml_snapshot *server, struct nml_plan_request request,
                          const char *expected)
{
    struct nml_error error;

    assert_ok(nml_make_plan(server, &request, &server->plan, &error));
    assert_string_equal(server->plan.instances.items[0].reason, expected);
    nml_snapshot_free(server);
}

TEST(the_reason_explains_the_choice)
{
    struct nml_plan_request near = ask(3, 1);
    struct nml_plan_request memoryless = ask(NML_UNKNOWN, 1);

    expect_reason(epyc(), ask(1, 1), "1 core in one L3 group on node 0");
    expect_reason(epyc(), ask(17, 1),
                  "17 cores in 5 L3 groups on nodes 0, 1 and 2; the CPUs span 2 sockets; the "
                  "threads do not fit in fewer groups");
    expect_reason(
        pinned(epyc(), "4"), ask(2, 1),
        "2 cores in one L3 group on node 1; no pinned or busy thread uses the same L3 cache");
    near.near = nml_near_one("mlx5_0");
    expect_reason(with_adapter(epyc(), "3"), near,
                  "3 cores in one L3 group on node 3; mlx5_0 is on node 3 too");
    expect_reason(with_adapter(allowed("16-19"), "3"), near,
                  "3 cores in one L3 group on node 2; mlx5_0 is on node 3, in the same socket");
    memoryless.nodes = ids("2");
    expect_reason(half_empty(), memoryless,
                  "16 CPUs of 8 cores in 2 L3 groups on node 2; there is no usable memory on node "
                  "2, and the nearest is on node 3");
}

TEST(a_long_path_is_found_and_named_in_full)
{
    struct nml_snapshot *server = epyc();
    struct nml_alias *alias = nml_record_add(&nml_alias_schema, &server->machine.aliases);
    struct nml_plan_request request = ask(1, 1);
    struct nml_text path = {0};
    struct nml_text reason = {0};

    nml_text_repeat(&path, "/directory", 100);
    nml_text_printf(&reason, "1 core in one L3 group on node 3; %s (nvme0) is on node 3 too",
                    path.data);
    REQUIRE(alias);
    assert_ok(nml_string_set(&alias->name, path.data));
    assert_ok(nml_string_set(&alias->via, "nvme0"));
    alias->nodes = ids("3");
    request.near = nml_near_one(path.data);
    expect_reason(server, request, reason.data);
    nml_text_release(&reason);
    nml_text_release(&path);
}

static struct nml_snapshot *clustered(const char *first, const char *second)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 1, 1, 6, false});
    struct nml_measurement *c2c = server_add_measurement(server, NML_C2C);

    ((struct nml_group *)nml_record_add(&nml_group_schema, &c2c->clusters))->cpus = ids(first);
    ((struct nml_group *)nml_record_add(&nml_group_schema, &c2c->clusters))->cpus = ids(second);
    return server;
}

TEST(measured_clusters_replace_a_group_that_they_cover)
{
    expect_plan(clustered("0,2,4", "1,3,5"), ask(3, 1), "1,3,5@0 preferred");
    expect_plan(clustered("0,2", "1,3"), ask(3, 1), "1-3@0 preferred");
}

static int draw(uint64_t *seed, int bound)
{
    *seed = nml_hash(*seed);
    return (int)(*seed >> 33) % bound;
}

/* Nodes may contain several groups, or share one; there may be too many to try every set of. */
static struct nml_snapshot *random_server(uint64_t *seed)
{
    static const struct server_shape shapes[] = {
        {1, 1, 4, 16, true}, {2, 2, 6, 24, false}, {2, 4, 8, 24, true},   {2, 4, 12, 36, false},
        {2, 8, 2, 32, true}, {4, 4, 4, 20, false}, {2, 12, 12, 36, true},
    };
    struct nml_snapshot *server = server_new(shapes[draw(seed, NML_COUNT(shapes))]);
    const int holes_percent = draw(seed, 70);

    NML_FOR_EACH_ID (cpu, &server->machine.cpus) {
        if (cpu > 0 && draw(seed, 100) < holes_percent) {
            nml_idset_remove(&server->machine.allowed.cpus, cpu);
        }
    }
    for (int i = draw(seed, 4); i > 0; i--) {
        pinned(server, nml_phrase_of("%d", draw(seed, 16)).text);
    }
    return server;
}

static int count_slots(const struct nml_machine *machine, const struct nml_idset *cpus, bool smt)
{
    return smt ? nml_idset_count(cpus) : nml_count_cores(machine, cpus);
}

/* By trying every set of groups. */
static int fewest_groups(const struct nml_machine *machine, const struct nml_idset *spare,
                         const struct nml_plan_request *request)
{
    int sizes[MOST_GROUPS] = {0};
    int fewest = INT_MAX;

    for (size_t i = 0; i < machine->l3_groups.count; i++) {
        const struct nml_idset cpus = nml_idset_and(&machine->l3_groups.items[i].cpus, spare);

        sizes[i] = count_slots(machine, &cpus, request->smt);
    }
    for (unsigned set = 1; set < 1U << machine->l3_groups.count; set++) {
        int sum = 0;

        for (int i = 0; i < MOST_GROUPS; i++) {
            sum += set >> i & 1 ? sizes[i] : 0;
        }
        fewest = sum >= request->threads ? NML_MIN(fewest, __builtin_popcount(set)) : fewest;
    }
    return fewest;
}

/* One of several instances stays within a node if it can, unless it fits in one group. */
static int expected_groups(const struct nml_machine *machine, const struct nml_idset *spare,
                           const struct nml_plan_request *request)
{
    const int anywhere = fewest_groups(machine, spare, request);
    int within = INT_MAX;

    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_idset there = nml_idset_and(&node->cpus, spare);

        within = NML_MIN(within, fewest_groups(machine, &there, request));
    }
    return request->instances > 1 && anywhere > 1 && within < INT_MAX ? within : anywhere;
}

/* No smaller set of nodes may do with as few groups. */
static void check_nodes(const struct nml_machine *machine, const struct nml_idset *spare,
                        const struct nml_plan_request *request, const struct nml_idset *cpus)
{
    const struct nml_idset used = nml_nodes_of_cpus(machine, cpus);

    for (unsigned set = 1; machine->nodes.count <= 4 && set < 1U << machine->nodes.count; set++) {
        const struct nml_idset nodes = {{set}, false};
        const struct nml_idset theirs = nml_cpus_of_nodes(machine, &nodes);
        const struct nml_idset there = nml_idset_and(&theirs, spare);

        if (nml_idset_count(&nodes) < nml_idset_count(&used)) {
            assert_true(fewest_groups(machine, &there, request) >
                        nml_count_l3_groups(machine, cpus));
        }
    }
}

static void check_plan(const struct nml_snapshot *server, const struct nml_plan_request *request)
{
    const struct nml_machine *machine = &server->machine;
    struct nml_idset spare = machine->allowed.cpus;

    assert_int_equal(server->plan.instances.count, request->instances);
    NML_FOR_EACH (instance, server->plan.instances) {
        assert_true(nml_idset_includes(&spare, &instance->cpus));
        assert_int_equal(nml_idset_count(&instance->cpus), request->threads);
        assert_int_equal(count_slots(machine, &instance->cpus, request->smt), request->threads);
        if (request->goal == NML_GOAL_SHARE) {
            assert_int_equal(nml_count_l3_groups(machine, &instance->cpus),
                             expected_groups(machine, &spare, request));
            check_nodes(machine, &spare, request, &instance->cpus);
        }
        NML_FOR_EACH_ID (cpu, &instance->cpus) {
            const struct nml_idset taken =
                request->smt ? nml_idset_of(cpu) : nml_core_of_cpu(machine, cpu)->cpus;

            spare = nml_idset_minus(&spare, &taken);
        }
    }
}

TEST(plans_are_disjoint_allowed_whole_and_minimal)
{
    uint64_t seed = 5;
    int planned = 0;

    for (int i = 0; i < CASES; i++) {
        struct nml_snapshot *server = random_server(&seed);
        const int instances = 1 + draw(&seed, 4);
        struct nml_plan_request request = ask(1 + draw(&seed, 24 / instances), instances);
        struct nml_error error;
        bool fits;

        request.smt = draw(&seed, 3) == 0;
        request.goal = draw(&seed, 4) == 0 ? NML_GOAL_BANDWIDTH : NML_GOAL_SHARE;
        fits = request.threads * instances <=
               count_slots(&server->machine, &server->machine.allowed.cpus, request.smt);
        assert_int_equal(nml_make_plan(server, &request, &server->plan, &error),
                         fits ? 0 : -ENOSPC);
        if (fits) {
            check_plan(server, &request);
            planned++;
        }
        nml_snapshot_free(server);
    }
    assert_true(planned > CASES / 2);
}

/* Gives each node 1 GiB and no cache, and leaves nothing free on these. */
static struct nml_snapshot *filled(const char *nodes)
{
    struct nml_snapshot *server = epyc();
    const struct nml_idset full = ids(nodes);

    NML_FOR_EACH (node, server->machine.nodes) {
        node->memory_bytes = 1 << 30;
        node->usage.cache_bytes = 0;
        node->usage.free_bytes = nml_idset_has(&full, node->id) ? 0 : 1 << 29;
    }
    assert_ok(nml_machine_add_device(&server->machine, NML_DEVICE_NETWORK, "nic9", NULL,
                                     (struct nml_idset[]){nml_idset_of(3)}));
    return server;
}

TEST(a_node_with_room_is_preferred)
{
    struct nml_plan_request request = ask(4, 1);
    struct nml_snapshot *pooled = filled("3");

    request.prefers_room = true;
    expect_plan(filled("0-2"), request, "24-27@3 preferred");
    request.threads = 2;
    expect_plan(pinned(filled("0-2"), "24,28"), request, "25-26@3 preferred");
    request.threads = 4;
    expect_plan(pinned(filled("0-2"), "24-31,56-63"), request, "4-7@0 preferred");
    request.threads = NML_UNKNOWN;
    request.near = nml_near_one("nic9");
    expect_plan(filled("3"), request, "16-23,48-55@2 preferred");
    expect_plan(filled("2-3"), request, "24-31,56-63@3 preferred");
    assert_ok(nml_node_add_huge_pool(&pooled->machine.nodes.items[3], 1 << 21, 1 << 29, 1 << 29));
    expect_plan(pooled, request, "24-31,56-63@3 preferred");
}

TEST(several_instances_ignore_what_is_full)
{
    struct nml_plan_request request = ask(4, 2);

    request.prefers_room = true;
    expect_plan(filled(""), request, "4-7@0 preferred; 16-19@2 preferred");
    expect_plan(filled("0,2"), request, "4-7@0 preferred; 16-19@2 preferred");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_with_room_is_preferred),
        cmocka_unit_test(several_instances_ignore_what_is_full),
        cmocka_unit_test(threads_get_whole_cores_in_the_fewest_groups),
        cmocka_unit_test(instances_are_balanced_over_sockets_and_nodes),
        cmocka_unit_test(bandwidth_spreads_over_nodes_and_groups),
        cmocka_unit_test(it_avoids_pinned_busy_slow_and_isolated_cores),
        cmocka_unit_test(memoryless_nodes_come_last_and_get_the_nearest_memory),
        cmocka_unit_test(near_means_its_node_then_its_socket),
        cmocka_unit_test(the_reason_explains_the_choice),
        cmocka_unit_test(a_long_path_is_found_and_named_in_full),
        cmocka_unit_test(measured_clusters_replace_a_group_that_they_cover),
        cmocka_unit_test(plans_are_disjoint_allowed_whole_and_minimal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
