/*
 * The sweep of lat_mem_rd, with its sizes, its pointer chains and its best of N. Memory is
 * allocated as malloc would, so the result reflects the caller's own CPU and memory binding.
 */
#include "measure/experiments.h"

#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/probes/stride_chain.h"

#define WINDOW_NS (4 * NML_MS)
#define WARMUP_WINDOW_NS (50 * NML_MS)
#define LOADS_PER_EFFORT ((size_t)4 * NML_UNROLL)

/* Extra batches to try while no sample is clean. */
#define MOST_RETRIES 4

struct chaser {
    alignas(128) struct nml_stride_chain chain;
    struct nml_mapping buffer;
};

struct sweep {
    struct nml_runner *runner;
    struct nml_idset cpus;
    struct chaser *chasers;
    size_t count;
};

static uint64_t chase(void *state, size_t thread, size_t effort)
{
    struct nml_stride_chain *chain = &((struct sweep *)state)->chasers[thread].chain;

    chain->position = nml_chase(chain->position, effort * LOADS_PER_EFFORT);
    return effort * LOADS_PER_EFFORT;
}

/* Each chain is linked on its own CPU, which places the pages and warms that CPU's caches. */
static int link_chains(struct sweep *sweep, size_t size_bytes)
{
    struct chaser *chaser = sweep->chasers;
    int rc = 0;

    NML_FOR_EACH_ID (cpu, &sweep->cpus) {
        const struct nml_idset own = nml_idset_of(cpu);
        struct nml_setup_job jobs[2];

        rc = rc < 0 ? rc : nml_stride_chain_resize(&chaser->chain, size_bytes);
        jobs[0] = nml_stride_chain_linking(&chaser->chain);
        jobs[1] = nml_stride_chain_warming(&chaser->chain);
        for (size_t i = 0; rc == 0 && i < NML_COUNT(jobs); i++) {
            rc = nml_runner_work(sweep->runner, &own, &jobs[i]);
        }
        chaser++;
    }
    return rc;
}

static int take_best(struct sweep *sweep, struct nml_point *point)
{
    const struct nml_stride_request *asked = &sweep->runner->request->stride;
    const struct nml_workload workload = {
        .step = chase, .state = sweep, .unit = NML_WORK_LOADS, .buffer = &sweep->chasers->buffer};
    int left = asked->repetitions;
    int rc = 0;

    /* Every batch warms up for a window anyway. */
    for (int64_t warm_ns = WINDOW_NS; rc == 0 && warm_ns < asked->warmup_ns;
         warm_ns += WARMUP_WINDOW_NS) {
        struct nml_batch batch = {.window_ns =
                                      NML_MIN(asked->warmup_ns - warm_ns, WARMUP_WINDOW_NS)};

        rc = nml_runner_sample(sweep->runner, &sweep->cpus, &workload, &batch);
    }
    for (int retries = 0; rc == 0 && (left > 0 || (!point->samples && retries++ < MOST_RETRIES));) {
        struct nml_batch batch = {
            .window_ns = WINDOW_NS,
            .count = (size_t)NML_MIN(left > 0 ? left : 2, NML_MOST_SAMPLES_PER_BATCH)};

        rc = nml_runner_sample(sweep->runner, &sweep->cpus, &workload, &batch);
        for (size_t i = 0; rc == 0 && i < batch.count; i++) {
            point->value = fmin(point->value, (double)sweep->count / batch.samples[i].rate);
            point->samples += batch.samples[i].clean;
        }
        left -= (int)batch.count;
    }
    point->disturbed = point->samples == 0;
    return rc;
}

static int measure_size(struct sweep *sweep, size_t size_bytes)
{
    struct nml_point point;
    int rc = link_chains(sweep, size_bytes);

    nml_record_init(&nml_point_schema, &point);
    point.size_bytes = (int64_t)size_bytes;
    point.samples = 0;
    rc = rc < 0 ? rc : take_best(sweep, &point);
    return rc < 0 ? rc : nml_runner_add_point(sweep->runner, &point, &sweep->cpus);
}

static int open_buffers(struct sweep *sweep)
{
    struct nml_runner *runner = sweep->runner;
    const struct nml_request *request = runner->request;
    const struct nml_room room = runner->backend->room(runner->backend, NML_UNKNOWN);
    int rc = request->size_bytes > room.bytes / (int64_t)sweep->count ? -ENOSPC : 0;

    for (size_t i = 0; rc == 0 && i < sweep->count; i++) {
        struct chaser *chaser = &sweep->chasers[i];

        rc = runner->backend->map(runner->backend, (size_t)request->size_bytes, NML_UNKNOWN,
                                  NML_PAGING_INHERITED, &chaser->buffer);
        rc = rc < 0 ? rc
                    : nml_stride_chain_open(&chaser->chain, &chaser->buffer,
                                            (size_t)request->stride_bytes, request->stride.thrash);
    }
    return rc < 0 ? NML_FAIL(runner->error, -ENOSPC,
                             NML_PLURAL("not enough memory for %zu buffer of %s: %s allows only "
                                        "%s; give a smaller length",
                                        "not enough memory for %zu buffers of %s: %s allows only "
                                        "%s; give a smaller length",
                                        sweep->count),
                             sweep->count, nml_size_phrase(request->size_bytes).text, room.bound,
                             nml_size_phrase(room.bytes).text)
                  : 0;
}

/* The next size that is at least the stride and fits in the buffer, or 0. */
static size_t next_size(const struct nml_request *request, size_t size_bytes)
{
    do {
        size_bytes = nml_stride_next_size(size_bytes);
    } while (size_bytes < (size_t)request->stride_bytes);
    return size_bytes <= (size_t)request->size_bytes ? size_bytes : 0;
}

static int measure_sizes(struct sweep *sweep)
{
    struct nml_runner *runner = sweep->runner;
    const struct nml_request *request = runner->request;
    int sizes = 0;
    int rc;

    for (size_t size = next_size(request, 0); size; size = next_size(request, size)) {
        sizes++;
    }
    if (sizes == 0) {
        return NML_FAIL(runner->error, -EINVAL,
                        "there is no size to measure between the stride and the length; give a "
                        "smaller stride or a larger length");
    }
    nml_runner_begin(runner, NML_LATENCY_SWEEP, sizes);
    runner->measurement.conditions.stride_bytes = request->stride_bytes;
    runner->measurement.conditions.pattern =
        request->stride.thrash ? NML_PATTERN_RANDOM : NML_PATTERN_SEQUENTIAL;
    rc = open_buffers(sweep);
    for (size_t size = next_size(request, 0); rc == 0 && size; size = next_size(request, size)) {
        rc = measure_size(sweep, size);
    }
    return nml_runner_finish(runner, rc);
}

int nml_measure_stride_sweep(struct nml_runner *runner)
{
    const struct nml_idset *usable = &runner->scope.cpus;
    struct sweep sweep = {.runner = runner, .count = (size_t)runner->request->threads};
    int rc;

    if (runner->request->threads > nml_idset_count(usable)) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "%zu threads need one CPU each, but only %s can be used; give a smaller -P",
                        sweep.count, nml_idset_named("CPU", usable).text);
    }
    rc = nml_pick_cpus(runner->machine, usable, &runner->occupied, (int)sweep.count, &sweep.cpus);
    sweep.chasers = aligned_alloc(alignof(struct chaser), sweep.count * sizeof(struct chaser));
    if (!sweep.chasers) {
        return -ENOMEM;
    }
    memset(sweep.chasers, 0, sweep.count * sizeof(struct chaser));
    rc = rc < 0 ? rc : measure_sizes(&sweep);
    for (size_t i = 0; i < sweep.count; i++) {
        nml_stride_chain_close(&sweep.chasers[i].chain);
        if (sweep.chasers[i].buffer.size_bytes > 0) {
            runner->backend->unmap(runner->backend, &sweep.chasers[i].buffer);
        }
    }
    free(sweep.chasers);
    return rc;
}
