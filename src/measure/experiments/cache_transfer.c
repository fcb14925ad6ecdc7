/* What a load takes when another core's cache has the line: MLC's cache-to-cache test. */
#include "measure/experiments.h"

#include <math.h>

#include "measure/probes/chain.h"
#include "measure/probes/probes.h"
#include "measure/runner/buffer.h"
#include "measure/runner/drift.h"
#include "measure/runner/sampler.h"
#include "model/host/topology.h"

#define BATCHES 8

struct trip {
    enum nml_transfer transfer;
    int writer;
    int reader;
};

static int node_of(const struct nml_runner *runner, int cpu)
{
    const struct nml_idset one = nml_idset_of(cpu);
    const struct nml_idset nodes = nml_nodes_of_cpus(runner->machine, &one);

    return nml_idset_first(&nodes);
}

static int sample_trip(struct nml_runner *runner, const struct nml_buffer *buffer, struct trip trip)
{
    double ns[BATCHES * NML_MOST_PING_PONGS];
    double unclean_ns = 0;
    size_t clean = 0;
    struct nml_point point;

    for (int batch = 0; batch < BATCHES; batch++) {
        struct nml_timings timings = {&buffer->mapping, NML_MOST_PING_PONGS, ns + clean, 0, 0};
        int rc = nml_runner_check(runner);

        rc = rc < 0 ? rc
                    : runner->backend->time_transfers(runner->backend, trip.writer, trip.reader,
                                                      trip.transfer != NML_LOCAL_CLEAN, &timings,
                                                      runner->error);
        if (rc < 0) {
            return rc;
        }
        unclean_ns = fmax(unclean_ns, fabs(timings.ns[0]));
        clean += nml_keep_clean(timings.ns, timings.count);
    }
    if (unclean_ns <= 0 && clean == 0) {
        return NML_FAIL(runner->error, -EBUSY,
                        "threads on CPUs %d and %d never ran together; measure when they are idle",
                        trip.writer, trip.reader);
    }
    nml_point_of_samples(clean ? ns : &unclean_ns, NML_MAX(clean, 1), &point);
    point.disturbed = clean < NML_LEAST_CLEAN_SAMPLES;
    point.transfer = trip.transfer;
    point.cpu_a = trip.writer;
    point.cpu_b = trip.reader;
    if (trip.transfer >= NML_REMOTE_WRITER_HOME) {
        point.writer_node = node_of(runner, trip.writer);
        point.cpu_node = node_of(runner, trip.reader);
    }
    return nml_runner_add_point(runner, &point, NULL);
}

static int measure_trip(struct nml_runner *runner, struct trip trip)
{
    const int home =
        node_of(runner, trip.transfer == NML_REMOTE_READER_HOME ? trip.reader : trip.writer);
    struct nml_buffer buffer;
    int rc = nml_buffer_open_fixed(
        runner, nml_nearest_node(runner->machine, home, &runner->scope.memory_nodes),
        NML_CHUNK_BYTES, &buffer);

    if (rc == 0) {
        const struct nml_chain chain =
            nml_chain_describe(buffer.mapping.data, NML_CHUNK_BYTES, NML_PATTERN_WINDOWED);
        const struct nml_setup_job linking = nml_chain_linking(&chain);

        rc = nml_runner_work(runner, &buffer.crew, &linking);
    }
    rc = rc < 0 ? rc : sample_trip(runner, &buffer, trip);
    nml_buffer_close(runner, &buffer);
    return rc;
}

/* Two cores of the first L3 group that has two; failing that, of a node. */
static int choose_local_pair(struct nml_runner *runner, struct nml_idset *pair)
{
    const struct nml_scope *scope = &runner->scope;

    for (int whole_node = 0; whole_node < 2; whole_node++) {
        NML_FOR_EACH_ID (cpu, &scope->cpus) {
            const struct nml_idset near =
                whole_node ? nml_cpus_on_node(runner->machine, &scope->cpus, node_of(runner, cpu))
                           : nml_neighbours_of(runner->machine, &scope->cpus, cpu);

            if (nml_count_cores(runner->machine, &near) > 1) {
                return nml_pick_cpus(runner->machine, &near, &runner->occupied, 2, pair);
            }
        }
    }
    return 0;
}

/* The best CPU of each node. */
static int choose_delegates(struct nml_runner *runner, struct nml_idset *delegates)
{
    NML_FOR_EACH_ID (node, &runner->scope.cpu_nodes) {
        const struct nml_idset own = nml_cpus_on_node(runner->machine, &runner->scope.cpus, node);
        struct nml_idset best;

        if (nml_pick_cpus(runner->machine, &own, &runner->occupied, 1, &best) < 0) {
            return -ENOMEM;
        }
        *delegates = nml_idset_or(delegates, &best);
    }
    return 0;
}

static int measure_remote(struct nml_runner *runner, const struct nml_idset *delegates,
                          enum nml_transfer transfer)
{
    int rc = 0;

    NML_FOR_EACH_ID (writer, delegates) {
        NML_FOR_EACH_ID (reader, delegates) {
            if (rc == 0 && writer != reader) {
                rc = measure_trip(runner, (struct trip){transfer, writer, reader});
            }
        }
    }
    return rc;
}

nml_experiment nml_measure_cache_transfer;

int nml_measure_cache_transfer(struct nml_runner *runner)
{
    struct nml_idset pair = {0};
    struct nml_idset delegates = {0};
    int rc = nml_runner_needs_flush(runner);
    int points;

    rc = rc < 0 ? rc : choose_local_pair(runner, &pair);
    if (rc == 0 && nml_count_packages(runner->machine, &runner->scope.cpus) > 1) {
        rc = choose_delegates(runner, &delegates);
    }
    points = nml_idset_count(&pair) +
             2 * nml_idset_count(&delegates) * (nml_idset_count(&delegates) - 1);
    if (rc < 0 || points == 0) {
        return rc < 0 ? rc
                      : NML_FAIL(runner->error, -ENOTSUP,
                                 "a transfer between caches needs two cores, and only one can be "
                                 "used; widen this process's affinity");
    }
    nml_runner_begin(runner, NML_CACHE_TRANSFER, points);
    for (enum nml_transfer transfer = NML_LOCAL_CLEAN;
         rc == 0 && transfer <= NML_LOCAL_MODIFIED && !nml_idset_is_empty(&pair); transfer++) {
        const int reader = nml_idset_first(&pair);

        rc = measure_trip(runner, (struct trip){transfer, nml_idset_next(&pair, reader), reader});
    }
    rc = rc < 0 ? rc : measure_remote(runner, &delegates, NML_REMOTE_WRITER_HOME);
    rc = rc < 0 ? rc : measure_remote(runner, &delegates, NML_REMOTE_READER_HOME);
    return nml_runner_finish(runner, rc);
}
