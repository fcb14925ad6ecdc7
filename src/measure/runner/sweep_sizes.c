#include "measure/runner/sweep_sizes.h"

#include "base/units.h"

static int64_t next_step(const struct nml_sweep_sizes *sizes, int64_t size_bytes)
{
    const bool power_of_two = (size_bytes & (size_bytes - 1)) == 0;

    if (!sizes->half_steps) {
        return 2 * size_bytes;
    }
    return size_bytes + size_bytes / (power_of_two ? 2 : 3);
}

/* The last size is always top_bytes, even if that is not a regular step. */
static int64_t next_size(const struct nml_sweep_sizes *sizes, int64_t size_bytes)
{
    const int64_t next = next_step(sizes, size_bytes);

    return size_bytes < sizes->top_bytes ? NML_MIN(next, sizes->top_bytes) : INT64_MAX;
}

struct nml_sweep_sizes nml_sweep_sizes_of(const struct nml_runner *runner,
                                          const struct nml_idset *cpus, int64_t bottom_bytes,
                                          bool half_steps)
{
    const int64_t wanted_bytes = nml_buffer_wanted_bytes(runner, cpus);
    struct nml_sweep_sizes sizes = {NML_MIN(bottom_bytes, wanted_bytes), wanted_bytes, half_steps};

    if (runner->request->size_bytes <= 0) {
        sizes.top_bytes = sizes.bottom_bytes;
        while (next_step(&sizes, sizes.top_bytes) <= wanted_bytes) {
            sizes.top_bytes = next_step(&sizes, sizes.top_bytes);
        }
    }
    return sizes;
}

int nml_sweep_sizes_count(const struct nml_sweep_sizes *sizes)
{
    int count = 0;

    for (int64_t size = sizes->bottom_bytes; size < INT64_MAX; size = next_size(sizes, size)) {
        count++;
    }
    return count;
}

int nml_sweep_sizes_for_each(struct nml_runner *runner, const struct nml_sweep_sizes *sizes,
                             const struct nml_buffer *buffer,
                             int (*measure)(void *state, int64_t size_bytes), void *state)
{
    const int64_t reach_bytes = (int64_t)buffer->mapping.size_bytes;
    int rc = 0;

    for (int64_t size = sizes->bottom_bytes; rc == 0 && size < INT64_MAX;
         size = next_size(sizes, size)) {
        rc = size <= reach_bytes ? measure(state, size)
                                 : NML_FAIL(runner->error, -ENOSPC,
                                            "there was not enough memory for sizes above %s",
                                            nml_size_phrase(reach_bytes).text);
    }
    return rc;
}
