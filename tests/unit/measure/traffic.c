#include "measure/probes/traffic.h"
#include "support/check.h"

#define BUFFER_BYTES ((size_t)(12 * NML_MIB))

static struct nml_mapping filled_buffer(void)
{
    const struct nml_mapping buffer = {.data = aligned_alloc(4096, BUFFER_BYTES),
                                       .size_bytes = BUFFER_BYTES};
    const struct nml_setup_job filling = nml_traffic_filling(&buffer);

    filling.run(filling.state, 0, filling.size_bytes);
    return buffer;
}

static struct nml_traffic_source shared_by(const char *list, const struct nml_mapping *buffer,
                                           enum nml_traffic traffic)
{
    const struct nml_idset cpus = ids(list);
    struct nml_traffic_source source = {.traffic = traffic};

    assert_ok(nml_traffic_share(&source, &cpus, &cpus, buffer, buffer->size_bytes));
    return source;
}

static size_t changed_bytes(const struct nml_mapping *buffer, const struct nml_mapping *original)
{
    size_t count = 0;

    for (size_t i = 0; i < BUFFER_BYTES; i += sizeof(double)) {
        count += memcmp(buffer->data + i, original->data + i, sizeof(double)) ? sizeof(double) : 0;
    }
    return count;
}

/* Stores are the part of the traffic that leaves a trace: all of a write, a third of a triad. */
TEST(the_bytes_reported_are_the_bytes_moved)
{
    static const size_t moves_per_store[] = {
        [NML_TRAFFIC_WRITE] = 1, [NML_TRAFFIC_COPY] = 2, [NML_TRAFFIC_TRIAD] = 3,
        [NML_TRAFFIC_1_1] = 2,   [NML_TRAFFIC_2_1] = 3,  [NML_TRAFFIC_3_1] = 4};
    const struct nml_mapping original = filled_buffer();

    for (unsigned traffic = NML_TRAFFIC_WRITE; traffic <= NML_LAST_TRAFFIC; traffic++) {
        for (size_t streams = 1; streams <= 8; streams *= 8) {
            const struct nml_mapping buffer = filled_buffer();
            struct nml_traffic_source source = shared_by("0-2", &buffer, traffic);
            const struct nml_workload workload = nml_traffic_workload(&source);
            uint64_t reported = 0;

            nml_traffic_tune(&source, (struct nml_tuning){nml_kernel_set(0), streams, 512, false});
            for (size_t turn = 0; turn < 6; turn++) {
                reported += workload.step(workload.state, turn % 3, 4);
            }
            assert_int_equal(changed_bytes(&buffer, &original) * moves_per_store[traffic],
                             reported);
            nml_traffic_close(&source);
            free(buffer.data);
        }
    }
    free(original.data);
}

TEST(laps_cover_the_buffer_and_stay_inside_it)
{
    const struct nml_mapping original = filled_buffer();
    const struct nml_mapping buffer = filled_buffer();
    struct nml_traffic_source source = shared_by("7", &buffer, NML_TRAFFIC_WRITE);
    struct nml_workload workload;

    nml_traffic_tune(&source, (struct nml_tuning){nml_kernel_set(0), 8, 0, false});
    workload = nml_traffic_workload(&source);
    assert_true(workload.step(workload.state, 0, 1000) > 2 * BUFFER_BYTES);
    assert_true(changed_bytes(&buffer, &original) > BUFFER_BYTES / 100 * 99);
    nml_traffic_close(&source);
    free(buffer.data);
    free(original.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_reported_are_the_bytes_moved),
        cmocka_unit_test(laps_cover_the_buffer_and_stay_inside_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
