/* The latency of a load when another core's cache has the line: MLC's cache-to-cache test. */
#include "measure/experiments.h"

#include <math.h>

#include "measure/probes/chain.h"
#include "measure/probes/probes.h"
#include "measure/runner/buffer.h"
#include "measure/runner/drift.h"
#include "measure/runner/sampler.h"
#include "model/host/topology.h"

#define BATCHES 8

struct route {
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

static int sample_route(struct nml_runner *runner, const struct nml_buffer *buffer,
                        struct route route)
{
    double ns[BATCHES * NML_MOST_PING_PONGS];
    double unclean_ns = 0;
    size_t clean = 0;
    struct nml_point point;

    for (int batch = 0; batch < BATCHES; batch++) {
        struct nml_timings timings = {&buffer->mapping, NML_MOST_PING_PONGS, ns + clean, 0, 0};
        int rc = nml_runner_check(runner);

        rc = rc < 0 ? rc
                    : runner->backend->time_transfers(runner->backend, route.writer, route.reader,
                                                      route.transfer != NML_LOCAL_CLEAN, &timings,
                                                      runner->error);
        if (rc < 0) {
            return rc;
        }
        unclean_ns = fmax(unclean_ns, fabs(timings.ns[0]));
        clean += nml_keep_clean(timings.ns, timings.count);
    }
    if (unclean_ns <= 0 && clean == 0) {
        return NML_FAIL(runner->error, -EBUSY,
                        "the threads on CPUs %d and %d never ran at the same time; try again when "
                        "those CPUs are idle",
                        route.writer, route.reader);
    }
    nml_point_of_samples(clean ? ns : &unclean_ns, NML_MAX(clean, 1), &point);
    point.disturbed = clean < NML_LEAST_CLEAN_SAMPLES;
    point.transfer = route.transfer;
    point.cpu_a = route.writer;
    point.cpu_b = route.reader;
    if (route.transfer >= NML_REMOTE_WRITER_HOME) {
        point.writer_node = node_of(runner, route.writer);
        point.cpu_node = node_of(runner, route.reader);
    }
    return nml_runner_add_point(runner, &point, NULL);
}

static int measure_route(struct nml_runner *runner, struct route route)
{
    const int home =
        node_of(runner, route.transfer == NML_REMOTE_READER_HOME ? route.reader : route.writer);
    struct nml_buffer buffer;
    int rc = nml_buffer_open_fixed(
        runner, nml_nearest_node(runner->machine, home, &runner->scope.memory_nodes),
        NML_CHUNK_BYTES, &buffer);

    if (rc == 0) {
        const struct nml_chain chain =
            nml_chain_describe(buffer.mapping.data, NML_CHUNK_BYTES, NML_PATTERN_WINDOWED);
        const struct nml_setup_job linking = nml_chain_linking(&chain);

        rc = nml_runner_work(runner, &buffer.setup_cpus, &linking);
    }
    rc = rc < 0 ? rc : sample_route(runner, &buffer, route);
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
static int choose_node_cpus(struct nml_runner *runner, struct nml_idset *node_cpus)
{
    NML_FOR_EACH_ID (node, &runner->scope.cpu_nodes) {
        const struct nml_idset own = nml_cpus_on_node(runner->machine, &runner->scope.cpus, node);
        struct nml_idset best;

        if (nml_pick_cpus(runner->machine, &own, &runner->occupied, 1, &best) < 0) {
            return -ENOMEM;
        }
        *node_cpus = nml_idset_or(node_cpus, &best);
    }
    return 0;
}

static int measure_remote(struct nml_runner *runner, const struct nml_idset *node_cpus,
                          enum nml_transfer transfer)
{
    int rc = 0;

    NML_FOR_EACH_ID (writer, node_cpus) {
        NML_FOR_EACH_ID (reader, node_cpus) {
            if (rc == 0 && writer != reader) {
                rc = measure_route(runner, (struct route){transfer, writer, reader});
            }
        }
    }
    return rc;
}

nml_experiment nml_measure_cache_transfer;

int nml_measure_cache_transfer(struct nml_runner *runner)
{
    struct nml_idset pair = {0};
    struct nml_idset node_cpus = {0};
    int rc = nml_runner_needs_flush(runner);
    int points;

    rc = rc < 0 ? rc : choose_local_pair(runner, &pair);
    if (rc == 0 && nml_count_packages(runner->machine, &runner->scope.cpus) > 1) {
        rc = choose_node_cpus(runner, &node_cpus);
    }
    points = nml_idset_count(&pair) +
             2 * nml_idset_count(&node_cpus) * (nml_idset_count(&node_cpus) - 1);
    if (rc < 0 || points == 0) {
        return rc < 0 ? rc
                      : NML_FAIL(runner->error, -ENOTSUP,
                                 "cache-to-cache latency needs two cores, but only one is usable; "
                                 "widen this process's CPU affinity");
    }
    nml_runner_begin(runner, NML_CACHE_TRANSFER, points);
    for (enum nml_transfer transfer = NML_LOCAL_CLEAN;
         rc == 0 && transfer <= NML_LOCAL_MODIFIED && !nml_idset_is_empty(&pair); transfer++) {
        const int reader = nml_idset_first(&pair);

        rc = measure_route(runner, (struct route){transfer, nml_idset_next(&pair, reader), reader});
    }
    rc = rc < 0 ? rc : measure_remote(runner, &node_cpus, NML_REMOTE_WRITER_HOME);
    rc = rc < 0 ? rc : measure_remote(runner, &node_cpus, NML_REMOTE_READER_HOME);
    return nml_runner_finish(runner, rc);
}
