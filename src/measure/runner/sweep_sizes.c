#include "measure/runner/sweep_sizes.h"

#include "base/units.h"

static int64_t next_rung(const struct nml_ladder *ladder, int64_t size_bytes)
{
    const bool power_of_two = (size_bytes & (size_bytes - 1)) == 0;

    if (!ladder->half_rungs) {
        return 2 * size_bytes;
    }
    return size_bytes + size_bytes / (power_of_two ? 2 : 3);
}

/* The top itself comes last, whether or not it is a rung. */
static int64_t next_size(const struct nml_ladder *ladder, int64_t size_bytes)
{
    const int64_t next = next_rung(ladder, size_bytes);

    return size_bytes < ladder->top_bytes ? NML_MIN(next, ladder->top_bytes) : INT64_MAX;
}

struct nml_ladder nml_ladder_of(const struct nml_runner *runner, const struct nml_idset *cpus,
                                int64_t bottom_bytes, bool half_rungs)
{
    const int64_t wanted_bytes = nml_buffer_wanted_bytes(runner, cpus);
    struct nml_ladder ladder = {NML_MIN(bottom_bytes, wanted_bytes), wanted_bytes, half_rungs};

    if (runner->request->size_bytes <= 0) {
        ladder.top_bytes = ladder.bottom_bytes;
        while (next_rung(&ladder, ladder.top_bytes) <= wanted_bytes) {
            ladder.top_bytes = next_rung(&ladder, ladder.top_bytes);
        }
    }
    return ladder;
}

int nml_ladder_count(const struct nml_ladder *ladder)
{
    int count = 0;

    for (int64_t size = ladder->bottom_bytes; size < INT64_MAX; size = next_size(ladder, size)) {
        count++;
    }
    return count;
}

int nml_ladder_climb(struct nml_runner *runner, const struct nml_ladder *ladder,
                     const struct nml_buffer *buffer,
                     int (*measure)(void *state, int64_t size_bytes), void *state)
{
    const int64_t reach_bytes = (int64_t)buffer->mapping.size_bytes;
    int rc = 0;

    for (int64_t size = ladder->bottom_bytes; rc == 0 && size < INT64_MAX;
         size = next_size(ladder, size)) {
        rc = size <= reach_bytes ? measure(state, size)
                                 : NML_FAIL(runner->error, -ENOSPC, "there was memory for only %s",
                                            nml_size_phrase(reach_bytes).text);
    }
    return rc;
}
