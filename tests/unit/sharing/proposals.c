/* Groups from pairs, and placements from groups, on servers of up to 384 CPUs. */
#include "analyze/groups.h"
#include "base/hash.h"
#include "load/load.h"
#include "model/host/topology.h"
#include "model/json/snapshot_json.h"
#include "plan/placements.h"
#include "support/check.h"
#include "support/server.h"

/* 2 sockets of 12 L3 groups of 8 cores; CPU n + 192 is n's sibling. */
static struct nml_snapshot *genoa(void)
{
    return server_new((struct server_shape){2, 2, 24, 192, true});
}

/* 2 nodes of 2 L3 groups of 4 CPUs. */
static struct nml_snapshot *small(void)
{
    return server_new((struct server_shape){2, 2, 4, 16, false});
}

/* Ids count from 1. */
static struct nml_sharer *add_thread(struct nml_snapshot *server, double busy)
{
    struct nml_sharer *thread = nml_record_add(&nml_sharer_schema, &server->sharing.threads);

    REQUIRE(thread);
    thread->id = (int)server->sharing.threads.count;
    thread->busy = busy;
    thread->allowed_cpus = server->machine.cpus;
    return thread;
}

static void add_pair(struct nml_snapshot *server, int a, int b, double weight, enum nml_via via)
{
    struct nml_pair *pair = nml_record_add(&nml_pair_schema, &server->sharing.pairs);

    REQUIRE(pair);
    *pair = (struct nml_pair){a, b, weight, via, NULL};
}

static void add_chain(struct nml_snapshot *server, int size, double busy)
{
    for (int i = 0; i < size; i++) {
        const int id = add_thread(server, busy)->id;

        if (i > 0) {
            add_pair(server, id - 1, id, 1, NML_VIA_MEMORY);
        }
    }
}

static struct nml_idset as_set(const struct nml_ids *threads)
{
    struct nml_idset set = {0};

    NML_FOR_EACH (id, *threads) {
        nml_idset_add(&set, *id);
    }
    return set;
}

/* "1-3; 4-5". Frees the server. */
static void expect_groups(struct nml_snapshot *server, const char *expected)
{
    struct nml_phrase found = {{0}};

    assert_ok(nml_find_thread_groups(&server->sharing));
    NML_FOR_EACH (group, server->sharing.groups) {
        const struct nml_idset set = as_set(&group->threads);

        nml_phrase_append(&found, "; ", nml_idset_phrase(&set).text);
    }
    assert_string_equal(found.text, expected);
    nml_snapshot_free(server);
}

static void plan(struct nml_snapshot *server)
{
    assert_ok(nml_find_thread_groups(&server->sharing));
    assert_ok(nml_plan_placements(server, NULL));
}

/* "THREADS@CPUS; ..." of the last placement, or the doubt. Frees the server. */
static void expect_parts(struct nml_snapshot *server, const char *expected)
{
    const struct nml_optimization *optimization = &server->optimization;
    struct nml_phrase found = {{0}};

    plan(server);
    if (optimization->doubt) {
        found = nml_phrase_of("%s", nml_names_get(&nml_doubt_names, optimization->doubt));
    } else {
        NML_FOR_EACH (part,
                      optimization->placements.items[optimization->placements.count - 1].parts) {
            const struct nml_idset set = as_set(&part->threads);

            nml_phrase_append(&found, "; ",
                              nml_phrase_of("%s@%s", nml_idset_phrase(&set).text,
                                            nml_idset_phrase(&part->cpus).text)
                                  .text);
        }
    }
    assert_string_equal(found.text, expected);
    nml_snapshot_free(server);
}

TEST(groups_have_their_own_sizes_and_loners_are_in_none)
{
    struct nml_snapshot *server = small();

    add_chain(server, 2, 1);
    add_chain(server, 1, 1);
    add_chain(server, 6, 1);
    add_chain(server, 1, 1);
    add_pair(server, 2, 4, 0.5, NML_VIA_MEMORY);
    add_pair(server, 3, 10, 0.07, NML_VIA_MEMORY);
    expect_groups(server, "1-2; 4-9");
}

TEST(a_hub_keeps_the_partners_that_it_serves_rarely)
{
    struct nml_snapshot *server = small();

    add_chain(server, 2, 1);
    add_chain(server, 1, 1);
    add_chain(server, 1, 1);
    add_pair(server, 1, 3, 0.18, NML_VIA_PIPE);
    add_pair(server, 1, 4, 0.18, NML_VIA_FUTEX);
    expect_groups(server, "1-3");
}

TEST(each_chain_gets_an_l3_group_of_its_own)
{
    struct nml_snapshot *server = small();

    for (int i = 0; i < 4; i++) {
        add_chain(server, 3, 0.3);
    }
    expect_parts(server, "1-3@0-3; 4-6@4-7; 7-9@8-11; 10-12@12-15");
}

TEST(groups_go_near_their_pages_and_devices_while_there_is_room)
{
    struct nml_snapshot *server = small();

    add_chain(server, 4, 1);
    add_chain(server, 4, 1);
    add_chain(server, 3, 1);
    NML_FOR_EACH (thread, server->sharing.threads) {
        thread->memory_node = 1;
    }
    expect_parts(server, "1-4@8-11; 5-8@12-15; 9-11@0-3");
    server = small();
    add_chain(server, 2, 1);
    NML_FOR_EACH (thread, server->sharing.threads) {
        thread->device_node = 1;
    }
    expect_parts(server, "1-2@8-11");
}

TEST(it_avoids_the_work_of_others_but_not_its_own)
{
    struct nml_snapshot *server = small();

    add_chain(server, 2, 1);
    server->sharing.threads.items[0].cpu = 12;
    server->sharing.threads.items[1].cpu = 13;
    for (int cpu = 0; cpu < 14; cpu++) {
        struct nml_cpu_load *load = nml_record_add(&nml_cpu_load_schema, &server->load.cpus);

        REQUIRE(load);
        load->cpu = cpu;
        load->busy = cpu < 12 ? 0.3 : 1;
    }
    expect_parts(server, "1-2@12-15");
}

TEST(a_group_that_is_too_big_is_cut_at_its_lightest_pair)
{
    for (int light = 0; light < 5; light++) {
        static const char *const expected[] = {
            "1-4@0-3; 5-6@4-7", "1-2@4-7; 3-6@0-3", "1-3@0-3; 4-6@4-7",
            "1-4@0-3; 5-6@4-7", "1-4@0-3; 5-6@4-7",
        };
        struct nml_snapshot *server = small();

        /* A cut at either end would take a third L3 group. */
        add_chain(server, 6, 1);
        server->sharing.pairs.items[light].weight = 0.7;
        server->sharing.pairs.items[3].weight -= 0.1;
        expect_parts(server, expected[light]);
    }
}

TEST(pinned_threads_stay_and_draw_their_partners)
{
    struct nml_snapshot *server = small();

    add_chain(server, 3, 1);
    server->sharing.threads.items[1].pinned = true;
    server->sharing.threads.items[1].allowed_cpus = ids("9");
    expect_parts(server, "1,3@8-11");
    server = small();
    add_chain(server, 2, 1);
    NML_FOR_EACH (thread, server->sharing.threads) {
        thread->pinned = true;
        thread->allowed_cpus = ids("0-7");
    }
    expect_parts(server, "pinned");
}

TEST(cpusets_and_isolated_cpus_are_respected)
{
    struct nml_snapshot *server = small();

    add_chain(server, 2, 1);
    add_chain(server, 2, 0.9);
    server->settings.isolated_cpus = ids("11");
    NML_FOR_EACH (thread, server->sharing.threads) {
        thread->allowed_cpus = ids("6-11");
    }
    expect_parts(server, "1-2@8-10; 3-4@6-7");
}

static struct nml_snapshot *two_cpus_with_chains(int chains, double sleeps_per_second)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 1, 1, 2, false});

    for (int i = 0; i < chains; i++) {
        add_chain(server, 2, 0.2);
    }
    NML_FOR_EACH (thread, server->sharing.threads) {
        thread->sleeps_per_second = sleeps_per_second;
    }
    return server;
}

TEST(only_sleepers_that_outnumber_the_cores_are_tried_on_one)
{
    expect_parts(two_cpus_with_chains(4, 9000), "1-2@0; 3-4@1; 5-6@0; 7-8@1");
    expect_parts(two_cpus_with_chains(4, 0), "no-choice");
    expect_parts(two_cpus_with_chains(1, 9000), "no-choice");
    expect_parts(two_cpus_with_chains(0, 0), "no-groups");
}

static struct nml_snapshot *save_and_load(struct nml_snapshot *server)
{
    struct nml_snapshot *loaded = NULL;
    struct nml_text json = {0};
    struct nml_error error;

    assert_ok(nml_snapshot_write_json(server, &json));
    assert_ok(
        nml_load_buffer(json.data, json.length, &(struct nml_load_options){0}, &loaded, &error));
    nml_text_release(&json);
    nml_snapshot_free(server);
    return loaded;
}

/* Each thread once; a part within one L3 group; the fewest parts; no group above its CPUs. */
static void check_placement(const struct nml_snapshot *server)
{
    const struct nml_proposal *placement = server->optimization.placements.items;
    size_t fewest = 0;
    size_t placed = 0;
    size_t in_group[24] = {0};

    REQUIRE(placement);
    NML_FOR_EACH (group, server->sharing.groups) {
        fewest += (group->threads.count + 16) / 17;
    }
    assert_int_equal(placement->parts.count, fewest);
    NML_FOR_EACH (part, placement->parts) {
        const struct nml_l3_group *group =
            nml_l3_group_of_cpu(&server->machine, nml_idset_first(&part->cpus));
        size_t *count = &in_group[group - server->machine.l3_groups.items];

        assert_true(nml_idset_equals(&group->cpus, &part->cpus));
        *count += part->threads.count;
        assert_in_range(*count, 1, 17);
        placed += part->threads.count;
    }
    assert_int_equal(placed, server->sharing.threads.count);
}

TEST(saved_graphs_are_placed_on_384_cpus)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct nml_snapshot *server = genoa();

        add_chain(server, 40, 1);
        for (uint64_t i = 0; server->sharing.threads.count < 300; i++) {
            add_chain(server, 2 + (int)(nml_hash(seed * 1000 + i) % 5), 1);
        }
        server = save_and_load(server);
        plan(server);
        server = save_and_load(server);
        check_placement(server);
        nml_snapshot_free(server);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_have_their_own_sizes_and_loners_are_in_none),
        cmocka_unit_test(a_hub_keeps_the_partners_that_it_serves_rarely),
        cmocka_unit_test(each_chain_gets_an_l3_group_of_its_own),
        cmocka_unit_test(groups_go_near_their_pages_and_devices_while_there_is_room),
        cmocka_unit_test(it_avoids_the_work_of_others_but_not_its_own),
        cmocka_unit_test(a_group_that_is_too_big_is_cut_at_its_lightest_pair),
        cmocka_unit_test(pinned_threads_stay_and_draw_their_partners),
        cmocka_unit_test(cpusets_and_isolated_cpus_are_respected),
        cmocka_unit_test(only_sleepers_that_outnumber_the_cores_are_tried_on_one),
        cmocka_unit_test(saved_graphs_are_placed_on_384_cpus),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
