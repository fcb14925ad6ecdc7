#include "import/import.h"
#include "measure/mlc_terms.h"
#include "measure/probes/chain.h"
#include "measure/probes/stride_chain.h"
#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"
#include "view/export/compat.h"

#define BUFFER_BYTES ((size_t)NML_MIB)

static size_t lap_length(void *start, const char *data, size_t stride_bytes)
{
    size_t loads = 0;
    void *at = start;

    do {
        assert_in_range((char *)at - data, 0, BUFFER_BYTES - sizeof(void *));
        assert_int_equal((size_t)((char *)at - data) % stride_bytes, 0);
        at = *(void **)at;
    } while (++loads <= BUFFER_BYTES && at != start);
    return loads;
}

static void do_job(struct nml_setup_job job)
{
    job.run(job.state, 0, job.size_bytes);
}

TEST(every_chain_of_lat_mem_rd_visits_each_of_its_slots)
{
    const struct nml_mapping buffer = {.data = calloc(BUFFER_BYTES, 1), .size_bytes = BUFFER_BYTES};
    const size_t strides[] = {8, 64, 256, 8192};

    for (size_t i = 0; i < 2 * NML_COUNT(strides); i++) {
        const size_t stride_bytes = strides[i / 2];
        struct nml_stride_chain chain;

        assert_ok(nml_stride_chain_open(&chain, &buffer, stride_bytes, i % 2));
        for (size_t size = NML_MAX(stride_bytes, 512); size <= BUFFER_BYTES;
             size = nml_stride_next_size(size)) {
            assert_ok(nml_stride_chain_resize(&chain, size));
            do_job(nml_stride_chain_linking(&chain));
            assert_int_equal(lap_length(chain.position, buffer.data, stride_bytes),
                             size / stride_bytes);
        }
        nml_stride_chain_close(&chain);
    }
    free(buffer.data);
}

TEST(thrashing_changes_page_with_every_load_and_reverses_the_slots)
{
    const struct nml_mapping buffer = {.data = calloc(BUFFER_BYTES, 1), .size_bytes = BUFFER_BYTES};
    const size_t page_bytes = nml_page_bytes();
    const size_t offsets[] = {0, page_bytes / 2, page_bytes / 4, page_bytes * 3 / 4};
    struct nml_stride_chain chain;
    size_t last_page = SIZE_MAX;
    size_t neighbours = 0;
    char *at;

    assert_ok(nml_stride_chain_open(&chain, &buffer, 64, true));
    assert_ok(nml_stride_chain_resize(&chain, BUFFER_BYTES));
    do_job(nml_stride_chain_linking(&chain));
    at = chain.position;
    for (size_t i = 0; i < chain.loads; i++, at = *(char **)at) {
        const size_t page = (size_t)(at - buffer.data) / page_bytes;

        assert_int_not_equal(page, last_page);
        assert_true(i >= NML_COUNT(offsets) ||
                    (size_t)(at - buffer.data) % page_bytes == offsets[i]);
        neighbours += page == last_page + 1;
        last_page = page;
    }
    assert_true(neighbours < chain.loads / 4);
    nml_stride_chain_close(&chain);
    free(buffer.data);
}

TEST(a_wider_stride_touches_only_its_own_lines)
{
    const struct nml_mapping buffer = {.data = calloc(BUFFER_BYTES, 1), .size_bytes = BUFFER_BYTES};
    struct nml_request request = nml_request_default();

    request.window_bytes = 50000;
    for (request.stride_bytes = 64; request.stride_bytes <= 576; request.stride_bytes += 64) {
        const size_t stride_bytes = (size_t)request.stride_bytes;
        const struct nml_chain chain = nml_chain_as_requested(&buffer, &request);

        do_job(nml_chain_linking(&chain));
        assert_int_equal(lap_length(chain.position, buffer.data, stride_bytes),
                         BUFFER_BYTES / stride_bytes);
    }
    free(buffer.data);
}

TEST(transfers_are_laid_out_by_writer_and_reader_and_read_back)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){2, 4, 8, 32, true}));
    struct nml_mlc_result result = {&simulator->server->machine, NULL, &simulator->request, 0};
    struct nml_snapshot *imported = nml_snapshot_new();
    struct nml_strings notes = {0};
    struct nml_text out = {0};

    assert_ok(simulator_run_one(simulator, NML_CACHE_TRANSFER));
    result.measurement = simulator_result(simulator, NML_CACHE_TRANSFER);
    nml_view_mlc_transfers(&out, &result);
    assert_contains(out.data, "HIT  latency\t19.0\nLocal Socket L2->L2 HITM latency\t24.0\n");
    assert_contains(out.data, "in writer socket)\n\t\t\tReader Numa Node\n"
                              "Writer Numa Node     0\t     1\t     2\t     3\n"
                              "            0\t     -\t 130.0\t 260.0\t 260.0\n");
    assert_contains(out.data, "            3\t 270.0\t 270.0\t 140.0\t     -\n");
    REQUIRE(imported);
    assert_ok(nml_import(&out, imported, &notes, &simulator->error));
    assert_int_equal(imported->measurements.items[0].points.count, 2 + 2 * 12);
    nml_strings_release(&notes);
    nml_snapshot_free(imported);
    nml_text_release(&out);
    simulator_free(simulator);
}

TEST(a_point_is_sampled_for_as_long_as_was_asked)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, 1, 4, true}));

    simulator->request.point_ns = 30 * NML_SECOND;
    simulator->request.threads = NML_EVERY_CPU;
    simulator->request.thread_bytes = 16 * NML_KIB;
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX));
    assert_near((double)simulator->now_ns / NML_SECOND, 30, 1);
    assert_int_equal(simulator_result(simulator, NML_BANDWIDTH_MATRIX)->points.items[0].size_bytes,
                     8 * simulator->request.thread_bytes);
    simulator_free(simulator);
}

TEST(a_thread_file_may_list_many_cpus_one_by_one)
{
    struct nml_load_request load = {0};
    struct nml_strings lines = {0};
    struct nml_text line = {0};
    struct nml_error error;

    for (int cpu = 0; cpu < 2048; cpu += 2) {
        nml_text_printf(&line, "%s%d", cpu > 0 ? "," : "", cpu);
    }
    nml_text_puts(&line, " R seq 4000 dram 1");
    assert_ok(nml_strings_add(&lines, nml_text_string(&line)));
    assert_ok(nml_mlc_read_teams(&lines, &load, &error));
    assert_int_equal(nml_idset_count(&load.teams.items[0].cpus), 1024);
    assert_true(nml_idset_has(&load.teams.items[0].cpus, 2046));
    assert_int_equal(load.teams.items[0].nodes[0], 1);
    free(load.teams.items);
    nml_strings_release(&lines);
    nml_text_release(&line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_chain_of_lat_mem_rd_visits_each_of_its_slots),
        cmocka_unit_test(thrashing_changes_page_with_every_load_and_reverses_the_slots),
        cmocka_unit_test(a_wider_stride_touches_only_its_own_lines),
        cmocka_unit_test(transfers_are_laid_out_by_writer_and_reader_and_read_back),
        cmocka_unit_test(a_point_is_sampled_for_as_long_as_was_asked),
        cmocka_unit_test(a_thread_file_may_list_many_cpus_one_by_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
