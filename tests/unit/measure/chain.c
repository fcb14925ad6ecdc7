#include "measure/probes/chain.h"
#include "measure/kernels/scalar.h"
#include "support/check.h"

/* Links in uneven pieces, as a team would. */
static struct nml_chain link_chain(size_t size_bytes, enum nml_pattern pattern)
{
    const size_t piece_bytes = (size_t)1237 * NML_LINE_BYTES;
    const struct nml_chain chain = nml_chain_describe(calloc(size_bytes, 1), size_bytes, pattern);
    const struct nml_setup_job job = nml_chain_linking(&chain);

    for (size_t from = 0; from < job.size_bytes; from += piece_bytes) {
        job.run(job.state, from, NML_MIN(from + piece_bytes, job.size_bytes));
    }
    return chain;
}

static size_t line_of(const struct nml_chain *chain, const void *address)
{
    return (size_t)((const char *)address - chain->data) / NML_LINE_BYTES;
}

TEST(a_lap_visits_every_line_once)
{
    static const size_t sizes[] = {4096, 6144, 5000, 262144 + 256, 3 * NML_MIB};

    for (size_t i = 0; i < NML_PATTERN_SEQUENTIAL * NML_COUNT(sizes); i++) {
        const struct nml_chain chain =
            link_chain(sizes[i % NML_COUNT(sizes)], (enum nml_pattern)(1 + i / NML_COUNT(sizes)));
        const size_t lines = chain.size_bytes / NML_LINE_BYTES;
        const struct nml_setup_job warming = nml_chain_warming(&chain);
        size_t steps = 0;
        void *at = chain.position;

        warming.run(warming.state, 0, warming.size_bytes);
        do {
            at = *(void **)at;
            assert_true(line_of(&chain, at) < lines && ++steps <= lines);
        } while (at != chain.position);
        assert_int_equal(steps, lines);
        free(chain.data);
    }
}

TEST(a_chain_that_extends_a_shorter_one_is_the_same_as_a_new_one)
{
    static const size_t sizes[] = {6144, 262144, 393216, NML_MIB, 3 * NML_MIB};
    char *grown = calloc(3, NML_MIB);

    for (size_t i = 0; i < NML_COUNT(sizes); i++) {
        const struct nml_chain fresh = link_chain(sizes[i], NML_PATTERN_WINDOWED);
        struct nml_chain chain = nml_chain_describe(grown, sizes[i], NML_PATTERN_WINDOWED);
        struct nml_setup_job job;

        chain.linked_bytes = i > 0 ? sizes[i - 1] : 0;
        job = nml_chain_linking(&chain);
        job.run(job.state, 0, job.size_bytes);
        for (size_t byte = 0; byte < chain.size_bytes; byte += NML_LINE_BYTES) {
            assert_int_equal(line_of(&chain, *(void **)(grown + byte)),
                             line_of(&fresh, *(void **)(fresh.data + byte)));
        }
        free(fresh.data);
    }
    free(grown);
}

TEST(no_stride_repeats_often_and_adjacent_lines_are_loaded_far_apart)
{
    const struct nml_chain chain = link_chain(NML_MIB, NML_PATTERN_WINDOWED);
    const size_t lines = NML_MIB / NML_LINE_BYTES;
    size_t *strides = calloc(lines, sizeof(*strides));
    size_t *times = calloc(lines, sizeof(*times));
    void *at = chain.position;

    REQUIRE(strides && times);
    for (size_t step = 0; step < lines; step++, at = *(void **)at) {
        const size_t stride = (line_of(&chain, *(void **)at) - line_of(&chain, at)) % lines;

        assert_true(++strides[stride] < lines / 200);
        times[line_of(&chain, at)] = step;
    }
    for (size_t line = 0; line < lines; line += 2) {
        assert_in_range((times[line] - times[line + 1]) % lines, lines / 4, 3 * lines / 4);
    }
    free(strides);
    free(times);
    free(chain.data);
}

static size_t count_window_changes(enum nml_pattern pattern, size_t window_bytes, size_t windows)
{
    const struct nml_chain chain = link_chain(windows * window_bytes, pattern);
    const size_t window_lines = window_bytes / NML_LINE_BYTES;
    size_t changes = 0;
    void *at = chain.position;

    for (size_t step = 0; step < windows * window_lines; step++, at = *(void **)at) {
        changes +=
            line_of(&chain, at) / window_lines != line_of(&chain, *(void **)at) / window_lines;
    }
    free(chain.data);
    return changes;
}

TEST(only_the_windowed_pattern_stays_on_few_pages)
{
    const size_t window_bytes = 64 * nml_page_bytes();

    assert_int_equal(count_window_changes(NML_PATTERN_WINDOWED, window_bytes, 4), 4 * 4);
    assert_true(count_window_changes(NML_PATTERN_RANDOM, window_bytes, 4) > window_bytes / 32);
}

TEST(the_workload_makes_the_loads_that_it_reports)
{
    struct nml_chain chain = link_chain(NML_MIB, NML_PATTERN_WINDOWED);
    const struct nml_workload workload = nml_chain_chasing(&chain, NULL);
    void *at = chain.position;

    for (uint64_t loads = workload.step(workload.state, 0, 3); loads > 0; loads--) {
        at = *(void **)at;
    }
    assert_ptr_equal(at, chain.position);
    free(chain.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lap_visits_every_line_once),
        cmocka_unit_test(a_chain_that_extends_a_shorter_one_is_the_same_as_a_new_one),
        cmocka_unit_test(no_stride_repeats_often_and_adjacent_lines_are_loaded_far_apart),
        cmocka_unit_test(only_the_windowed_pattern_stays_on_few_pages),
        cmocka_unit_test(the_workload_makes_the_loads_that_it_reports),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
