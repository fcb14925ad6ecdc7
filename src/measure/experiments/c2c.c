/* One-way latency between CPUs, one pair at a time, since pairs would contend for the fabric. */
#include "measure/experiments.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"
#include "measure/probes/probes.h"
#include "measure/runner/buffer.h"
#include "measure/runner/drift.h"
#include "measure/runner/sampler.h"
#include "model/host/topology.h"

/* Sample at least this many CPUs, to reveal groups that the system does not report. */
#define LEAST_SAMPLED_CPUS 16
#define MOST_CPUS 1024

#define LEAST_SAMPLES 3
#define MOST_SAMPLES 4096
#define MOST_EXTRA_BATCHES 3

/* The time for extra samples in each round, shared by all pairs. */
#define WATCH_NS (20 * NML_MS)
#define NS_PER_SAMPLE (NML_MS / 10)

/* Spreads count of the cores evenly, from the first to the last. */
static void add_evenly(const struct nml_idset *cores, int count, struct nml_idset *chosen)
{
    const int total = nml_idset_count(cores);
    int index = 0;
    int taken = 0;

    NML_FOR_EACH_ID (cpu, cores) {
        if (index++ * (count - 1) >= taken * (total - 1) && taken < count) {
            nml_idset_add(chosen, cpu);
            taken++;
        }
    }
}

static int count_groups(const struct nml_runner *runner)
{
    struct nml_idset left = runner->scope.cpus;
    int count = 0;

    for (; !nml_idset_is_empty(&left); count++) {
        const struct nml_idset neighbours =
            nml_neighbours_of(runner->machine, &left, nml_idset_first(&left));

        left = nml_idset_minus(&left, &neighbours);
    }
    return count;
}

/* Two or more cores of every L3 group, and one SMT sibling, which covers every distance. */
static int sample_cpus(const struct nml_runner *runner, struct nml_idset *chosen)
{
    const int groups = count_groups(runner);
    const int each = NML_MAX(2, LEAST_SAMPLED_CPUS / NML_MAX(groups, 1));
    struct nml_idset left = runner->scope.cpus;

    while (!nml_idset_is_empty(&left)) {
        const struct nml_idset neighbours =
            nml_neighbours_of(runner->machine, &left, nml_idset_first(&left));
        struct nml_idset cores;

        if (nml_pick_cpus(runner->machine, &neighbours, &runner->occupied, NML_UNKNOWN, &cores) <
            0) {
            return -ENOMEM;
        }
        add_evenly(&cores, each, chosen);
        left = nml_idset_minus(&left, &neighbours);
    }
    NML_FOR_EACH (core, runner->machine->cores) {
        const struct nml_idset siblings = nml_idset_and(&core->cpus, &runner->scope.cpus);

        if (nml_idset_meets(&siblings, chosen) && nml_idset_count(&siblings) > 1) {
            nml_idset_add(chosen, nml_idset_next(&siblings, nml_idset_first(&siblings)));
            break;
        }
    }
    return 0;
}

static int measure_pair(struct nml_runner *runner, const struct nml_buffer *buffer, int cpu_a,
                        int cpu_b)
{
    const int64_t allowance_ns = nml_runner_allowance_ns(runner);
    const int64_t allowed_ns = NML_MIN(allowance_ns, WATCH_NS / runner->points_planned);
    const int64_t end_ns = nml_runner_now_ns(runner) + allowed_ns;
    const size_t batch =
        (size_t)NML_MIN(NML_MAX(allowed_ns / NS_PER_SAMPLE, LEAST_SAMPLES), NML_MOST_PING_PONGS);
    struct nml_drift drift = {cpu_a, cpu_b, NAN, NAN};
    double ns[MOST_SAMPLES];
    double unclean_ns = INFINITY;
    size_t taken = 0;
    size_t clean = 0;
    struct nml_point point;

    do {
        struct nml_timings timings = {.buffer = &buffer->mapping, .count = batch, .ns = ns + clean};
        const int rc =
            runner->backend->ping_pong(runner->backend, cpu_a, cpu_b, &timings, runner->error);
        size_t kept;

        if (rc < 0) {
            return rc;
        }
        unclean_ns = fmin(unclean_ns, fabs(timings.ns[0]));
        kept = nml_keep_clean(timings.ns, batch);
        nml_drift_note(&drift, timings.ns, kept);
        taken += batch;
        clean += kept;
    } while (clean + batch <= MOST_SAMPLES && nml_runner_check(runner) == 0 &&
             (nml_runner_now_ns(runner) < end_ns ||
              (clean < LEAST_SAMPLES && taken <= MOST_EXTRA_BATCHES * batch)));
    nml_point_of_samples(clean ? ns : &unclean_ns, NML_MAX(clean, 1), &point);
    point.cpu_a = cpu_a;
    point.cpu_b = cpu_b;
    point.samples = (int)clean;
    point.dropped_samples = (int)(taken - clean);
    point.disturbed = clean < LEAST_SAMPLES;
    if (nml_drift_happened(&drift)) {
        point.unsteady = NML_YES;
        point.low = fmin(point.low, nml_round_figure(drift.least_ns));
        point.high = fmax(point.high, nml_round_figure(drift.most_ns));
    }
    return nml_runner_add_point(runner, &point, NULL);
}

/*
 * Measures the pairs whose first CPU is on the node. It uses memory near that node, because the
 * latency depends on the home node of the cache line.
 */
static int measure_node(struct nml_runner *runner, const struct nml_idset *cpus,
                        const struct nml_idset *firsts, int node)
{
    struct nml_buffer buffer;
    int rc = nml_buffer_open_fixed(
        runner, nml_nearest_node(runner->machine, node, &runner->scope.memory_nodes),
        NML_CHUNK_BYTES, &buffer);

    NML_FOR_EACH_ID (a, firsts) {
        for (int b = nml_idset_next(cpus, a); rc == 0 && b >= 0; b = nml_idset_next(cpus, b)) {
            rc = nml_runner_check(runner);
            rc = rc < 0 ? rc : measure_pair(runner, &buffer, a, b);
        }
    }
    nml_buffer_close(runner, &buffer);
    return rc;
}

nml_experiment nml_measure_c2c;

int nml_measure_c2c(struct nml_runner *runner)
{
    struct nml_idset cpus = {0};
    struct nml_idset left;
    int count;
    int rc = 0;

    if (runner->request->all_pairs) {
        cpus = runner->scope.cpus;
    } else if (sample_cpus(runner, &cpus) < 0) {
        return -ENOMEM;
    }
    count = nml_idset_count(&cpus);
    if (count < 2) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "core-to-core latency needs two CPUs, but only one is usable; choose more "
                        "with --cpus, or widen this process's CPU affinity");
    }
    if (count > MOST_CPUS) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "core-to-core latency can be measured on at most %d CPUs, not %d; choose "
                        "fewer with --cpus",
                        MOST_CPUS, count);
    }
    nml_runner_begin(runner, NML_C2C, count * (count - 1) / 2);
    runner->shortcut = count > 2 ? "measure fewer CPUs with --cpus" : NULL;
    left = cpus;
    NML_FOR_EACH_ID (node, &runner->scope.cpu_nodes) {
        const struct nml_idset firsts = nml_cpus_on_node(runner->machine, &left, node);

        left = nml_idset_minus(&left, &firsts);
        rc =
            rc < 0 || nml_idset_is_empty(&firsts) ? rc : measure_node(runner, &cpus, &firsts, node);
    }
    return nml_runner_finish(runner, rc);
}
