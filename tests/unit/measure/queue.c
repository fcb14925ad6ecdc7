#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"
#include "view/view.h"

static struct nml_phrase chains_of(struct server_shape shape, const char *usable, const char *busy,
                                   int stages)
{
    struct nml_snapshot *server = server_new(shape);
    const struct nml_idset cpus = usable ? ids(usable) : server->machine.cpus;
    const struct nml_idset occupied = ids(busy);
    struct nml_stages chains[NML_MOST_CHAINS];
    const int count = nml_find_chains(&server->machine, &cpus, &occupied, stages, chains);
    struct nml_phrase all = {{0}};

    for (int i = 0; i < count; i++) {
        nml_phrase_append(&all, "; ", nml_names_get(&nml_arrangement_names, chains[i].arrangement));
        for (int stage = 0; stage < stages; stage++) {
            nml_phrase_append(&all, " ", nml_phrase_of("%d", chains[i].cpus[stage]).text);
        }
    }
    nml_snapshot_free(server);
    return all;
}

TEST(each_distance_that_a_machine_has_gets_a_chain)
{
    const struct server_shape epyc = {2, 4, 8, 32, true};

    assert_string_equal(
        chains_of(epyc, NULL, "", 2).text,
        "smt-siblings 1 33; one-l3 1 2; other-l3 1 4; other-node 1 8; other-socket 1 16");
    assert_string_equal(chains_of(epyc, NULL, "", 3).text,
                        "one-l3 1 2 3; other-l3 1 4 2; other-node 1 8 2; other-socket 1 16 2");
    assert_string_equal(chains_of(epyc, "0-7", "0-3", 3).text, "one-l3 4 5 6; other-l3 4 1 5");
    assert_string_equal(chains_of(epyc, "0,32,1", "", 3).text, "");
    /* Sub-NUMA clusters share an L3. */
    assert_string_equal(chains_of((struct server_shape){1, 2, 1, 8, false}, NULL, "", 2).text,
                        "one-l3 1 2; other-node 1 4");
}

TEST(the_queue_names_the_winner_of_the_longest_model_with_the_classic_ring)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){2, 4, 8, 32, true}));
    struct nml_text text = {0};
    const struct nml_measurement *queue;

    assert_ok(simulator_run_one(simulator, NML_QUEUE));
    queue = simulator_result(simulator, NML_QUEUE);
    assert_int_equal(queue->points.count, 2 * (5 + 4));
    assert_near(queue->points.items[1].value, 1e9 / 24, 1e4);
    nml_view_measurement(&(struct nml_page){&text, {.width = 200}}, &simulator->server->machine,
                         queue);
    assert_contains(nml_text_string(&text), "moves 8.0 times as many");
    assert_contains(nml_text_string(&text),
                    "one-l3 is fastest: 10.8 times as fast as other-socket");
    assert_contains(nml_text_string(&text), "numalens run --cpus 1-3 -- CMD\n");
    nml_text_release(&text);
    simulator_free(simulator);
}

TEST(runs_that_lose_their_cpus_are_flagged_and_never_win)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, 2, 8, false}));
    struct nml_text text = {0};

    simulator->disturbed_in_ten = 10;
    assert_ok(simulator_run_one(simulator, NML_QUEUE));
    NML_FOR_EACH (point, simulator_result(simulator, NML_QUEUE)->points) {
        assert_true(point->disturbed);
    }
    nml_view_measurement(&(struct nml_page){&text, {.width = 200}}, &simulator->server->machine,
                         simulator_result(simulator, NML_QUEUE));
    assert_contains(nml_text_string(&text), "No winner");
    nml_text_release(&text);
    simulator_free(simulator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_distance_that_a_machine_has_gets_a_chain),
        cmocka_unit_test(the_queue_names_the_winner_of_the_longest_model_with_the_classic_ring),
        cmocka_unit_test(runs_that_lose_their_cpus_are_flagged_and_never_win),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
