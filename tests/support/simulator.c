#include "support/simulator.h"

#include <sys/mman.h>

#include "model/topology.h"
#include "support/check.h"

/* Faulting, filling or flushing: 3 GB/s a thread, and 25 GB/s for all of them. */
#define CHORE_BYTES_PER_NS 3.0
#define MOST_CHORE_BYTES_PER_NS 25.0
#define THREAD_START_NS 40000

static struct simulator *of(struct nml_rig *rig)
{
    return (struct simulator *)rig;
}

static void pass_time(struct simulator *simulator, int64_t ns)
{
    simulator->now_ns += ns;
    simulator->stop = simulator->now_ns >= simulator->interrupt_ns;
}

static int64_t now_ns(struct nml_rig *rig)
{
    return of(rig)->now_ns;
}

static int watch(struct nml_rig *rig, int64_t window_ns, struct nml_activity *activity)
{
    pass_time(of(rig), window_ns);
    *activity = (struct nml_activity){.busy_cpus = of(rig)->busy_cpus};
    return 0;
}

static struct nml_room room(struct nml_rig *rig, int node)
{
    return (struct nml_room){of(rig)->room_bytes[node], "the simulated limit"};
}

/* Address space only: a runner that touched it outside the rig would crash. */
static int map(struct nml_rig *rig, size_t size_bytes, int node, bool huge_pages,
               struct nml_mapping *mapping)
{
    struct simulator *simulator = of(rig);
    void *data = mmap(NULL, size_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)huge_pages;
    assert_true(data != MAP_FAILED);
    assert_true((int64_t)size_bytes <= simulator->room_bytes[node]);
    *mapping =
        (struct nml_mapping){data, size_bytes, node, !simulator->refuses_mbind, data, size_bytes};
    simulator->buffers_held++;
    simulator->most_buffers_held = NML_MAX(simulator->most_buffers_held, simulator->buffers_held);
    simulator->read_remotely = false;
    return 0;
}

static struct nml_residence locate(struct nml_rig *rig, const struct nml_mapping *mapping)
{
    const struct simulator *simulator = of(rig);
    const bool elsewhere = mapping->node == simulator->spilling_node ||
                           (simulator->balancing && simulator->read_remotely && !mapping->bound);

    if (simulator->hides_pages) {
        return (struct nml_residence){NAN, false, NAN};
    }
    return (struct nml_residence){elsewhere ? 0.5 : 1, !simulator->refuses_mbind, 1};
}

static void unmap(struct nml_rig *rig, struct nml_mapping *mapping)
{
    of(rig)->buffers_held--;
    nml_mapping_close(mapping);
}

static int start_threads(struct simulator *simulator, const struct nml_idset *cpus)
{
    const int threads = nml_idset_count(cpus);

    assert_true(threads > 0);
    assert_true(nml_idset_includes(&simulator->server->machine.allowed.cpus, cpus));
    simulator->most_threads = NML_MAX(simulator->most_threads, threads);
    pass_time(simulator, (int64_t)threads * THREAD_START_NS);
    return threads;
}

static int work(struct nml_rig *rig, const struct nml_idset *cpus, const struct nml_chore *chore,
                const struct nml_limits *limits, struct nml_error *error)
{
    const double rate =
        fmin(start_threads(of(rig), cpus) * CHORE_BYTES_PER_NS, MOST_CHORE_BYTES_PER_NS);
    int rc = 0;

    (void)error;
    for (size_t done = 0; rc == 0 && done < chore->size_bytes; done += NML_MIB) {
        rc = nml_limits_check(limits, now_ns(rig));
        pass_time(of(rig), (int64_t)(NML_MIB / rate));
    }
    return rc;
}

double simulator_latency_ns(const struct simulator *simulator, int cpu_node, int memory_node)
{
    const struct nml_node *node = nml_node_by_id(&simulator->server->machine, cpu_node);

    return 10.0 * (double)nml_node_distance(node, memory_node);
}

static double true_rate(struct simulator *simulator, const struct nml_idset *cpus,
                        const struct nml_workload *workload)
{
    const struct nml_idset nodes = nml_nodes_of_cpus(&simulator->server->machine, cpus);
    double latency_ns;

    if (workload->unit == NML_WORK_CYCLES) {
        return 3;
    }
    assert_int_equal(nml_idset_count(&nodes), 1);
    simulator->read_remotely |= !nml_idset_has(&nodes, workload->buffer->node);
    latency_ns = simulator_latency_ns(simulator, nml_idset_first(&nodes), workload->buffer->node);
    return (workload->unit == NML_WORK_LOADS ? 1 : 400 * nml_idset_count(cpus)) / latency_ns;
}

static int sample(struct nml_rig *rig, const struct nml_idset *cpus,
                  const struct nml_workload *workload, struct nml_batch *batch,
                  struct nml_error *error)
{
    struct simulator *simulator = of(rig);
    const double rate = true_rate(simulator, cpus, workload);

    (void)error;
    start_threads(simulator, cpus);
    pass_time(simulator, (int64_t)(batch->count + 1) * batch->window_ns);
    for (size_t i = 0; i < batch->count; i++) {
        const bool clean = simulator->samples++ % 10 >= simulator->dirty_in_ten;

        batch->samples[i] = (struct nml_sample){clean ? rate : rate / 2, clean};
    }
    return 0;
}

struct simulator *simulator_new(struct nml_snapshot *server)
{
    struct simulator *simulator = calloc(1, sizeof(*simulator));

    REQUIRE(simulator);
    simulator->rig = (struct nml_rig){now_ns, watch, room, map, locate, unmap, work, sample};
    simulator->server = server;
    simulator->request = nml_request_default();
    simulator->spilling_node = NML_UNKNOWN;
    simulator->interrupt_ns = INT64_MAX;
    for (size_t i = 0; i < NML_COUNT(simulator->room_bytes); i++) {
        simulator->room_bytes[i] = 48 * NML_GIB;
    }
    return simulator;
}

void simulator_free(struct simulator *simulator)
{
    assert_int_equal(simulator->buffers_held, 0);
    nml_snapshot_free(simulator->server);
    free(simulator);
}

int simulator_run(struct simulator *simulator, nml_experiment *experiment)
{
    const struct nml_observer observer = {.stop = &simulator->stop};
    struct nml_runner runner;
    const int rc = nml_runner_start(&runner, &simulator->rig, simulator->server,
                                    &simulator->request, &observer, &simulator->error);

    return rc < 0 ? rc : experiment(&runner);
}
