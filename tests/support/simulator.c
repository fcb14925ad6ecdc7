#include "support/simulator.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "diagnose/diagnose.h"
#include "diagnose/facts.h"
#include "model/host/topology.h"
#include "support/check.h"

/* Faulting, filling or flushing: 3 GB/s a thread, and 25 GB/s for all of them. */
#define SETUP_BYTES_PER_NS 3.0
#define MOST_SETUP_BYTES_PER_NS 25.0
#define THREAD_START_NS 40000

/* Two threads, started on cores that were asleep; and 16 lines of 26 round trips. */
#define PAIR_START_NS 400000
#define HOPS_PER_SAMPLE 832

static struct simulator *of(struct nml_backend *backend)
{
    return (struct simulator *)backend;
}

static void pass_time(struct simulator *simulator, int64_t ns)
{
    simulator->now_ns += ns;
    simulator->stop = simulator->now_ns >= simulator->interrupt_ns;
}

static int64_t now_ns(struct nml_backend *backend)
{
    return of(backend)->now_ns;
}

static int watch(struct nml_backend *backend, int64_t window_ns, struct nml_activity *activity)
{
    pass_time(of(backend), window_ns);
    *activity = (struct nml_activity){.busy_cpus = of(backend)->busy_cpus};
    return 0;
}

static struct nml_room room(struct nml_backend *backend, int node)
{
    return (struct nml_room){of(backend)->room_bytes[node], "the simulated limit"};
}

/* From 0 up to 1, the same for the same key. */
static double uniform(uint64_t key)
{
    return (double)(nml_hash(key) >> 11) / (double)(UINT64_C(1) << 53);
}

/* By Box and Muller. */
static double next_normal(struct simulator *simulator)
{
    const double radius = sqrt(-2 * log(1 - uniform(simulator->draws++)));

    return radius * cos(2 * M_PI * uniform(simulator->draws++));
}

/* Address space only: a runner that touched it outside the backend would crash. */
static int map(struct nml_backend *backend, size_t size_bytes, int node, enum nml_paging paging,
               struct nml_mapping *mapping)
{
    struct simulator *simulator = of(backend);
    void *data = mmap(NULL, size_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)paging;
    assert_true(data != MAP_FAILED);
    assert_true((int64_t)size_bytes <= simulator->room_bytes[node]);
    *mapping = (struct nml_mapping){data,  size_bytes, node,      !simulator->refuses_mbind,
                                    false, data,       size_bytes};
    simulator->open_buffers++;
    simulator->most_open_buffers = NML_MAX(simulator->most_open_buffers, simulator->open_buffers);
    simulator->read_remotely = false;
    if (simulator->buffer_noise > 0) {
        simulator->buffer_speed = exp(simulator->buffer_noise * next_normal(simulator));
    }
    return 0;
}

static struct nml_residence locate(struct nml_backend *backend, const struct nml_mapping *mapping)
{
    const struct simulator *simulator = of(backend);
    const bool elsewhere = mapping->node == simulator->spilling_node ||
                           (simulator->balancing && simulator->read_remotely && !mapping->bound);

    if (simulator->hides_pages) {
        return (struct nml_residence){NAN, false, NAN};
    }
    return (struct nml_residence){elsewhere ? 0.5 : 1, !simulator->refuses_mbind, 1};
}

static void unmap(struct nml_backend *backend, struct nml_mapping *mapping)
{
    of(backend)->open_buffers--;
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

static int work(struct nml_backend *backend, const struct nml_idset *cpus,
                const struct nml_setup_job *job, const struct nml_limits *limits,
                struct nml_error *error)
{
    const double rate =
        fmin(start_threads(of(backend), cpus) * SETUP_BYTES_PER_NS, MOST_SETUP_BYTES_PER_NS);
    int rc = 0;

    (void)error;
    for (size_t done = 0; rc == 0 && done < job->size_bytes; done += NML_MIB) {
        rc = nml_limits_check(limits, now_ns(backend));
        pass_time(of(backend), (int64_t)(NML_MIB / rate));
    }
    return rc;
}

double simulator_latency_ns(const struct simulator *simulator, int cpu_node, int memory_node)
{
    const struct nml_node *node = nml_node_by_id(&simulator->server->machine, cpu_node);

    return 10.0 * (double)nml_node_distance(node, memory_node);
}

/* The total bandwidth of threads that each ask for at most most_gbs from local memory. */
static double bandwidth_gbs(const struct simulator *simulator, const struct nml_idset *cpus,
                            double latency_ns, double most_gbs)
{
    const struct nml_machine *machine = &simulator->server->machine;
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, cpus);

    return fmin(fmin(400 / latency_ns, most_gbs) * nml_idset_count(cpus),
                fmin(simulator->group_gbs * nml_count_l3_groups(machine, cpus),
                     simulator->node_gbs * nml_idset_count(&nodes)));
}

static struct nml_sample true_sample(struct simulator *simulator, const struct nml_idset *cpus,
                                     const struct nml_workload *workload)
{
    const struct nml_idset nodes = nml_nodes_of_cpus(&simulator->server->machine, cpus);
    const int node_count = nml_idset_count(&nodes);
    double latency_ns = 100;
    double load_gbs;

    if (workload->unit == NML_WORK_CYCLES) {
        return (struct nml_sample){.rate = 3};
    }
    if (node_count == 1) {
        simulator->read_remotely |= !nml_idset_has(&nodes, workload->buffer->node);
        latency_ns =
            simulator_latency_ns(simulator, nml_idset_first(&nodes), workload->buffer->node);
    }
    if (workload->unit == NML_WORK_BYTES) {
        return (struct nml_sample){.rate = bandwidth_gbs(simulator, cpus, latency_ns, INFINITY)};
    }
    if (workload->unit == NML_WORK_LOADS) {
        return (struct nml_sample){.rate = 1 / latency_ns};
    }
    /* A queue, which doubles the latency at nine tenths of the load. */
    load_gbs =
        bandwidth_gbs(simulator, cpus, latency_ns, 3072.0 / ((double)workload->delay_cycles + 1));
    latency_ns *= 1 + 0.15 * load_gbs / (1.03 * simulator->node_gbs * node_count - load_gbs);
    return (struct nml_sample){.rate = 1 / latency_ns, .load_rate = load_gbs};
}

static bool next_is_clean(struct simulator *simulator)
{
    return simulator->samples++ % 10 >= simulator->disturbed_in_ten;
}

static int sample(struct nml_backend *backend, const struct nml_idset *cpus,
                  const struct nml_workload *workload, struct nml_batch *batch,
                  struct nml_error *error)
{
    struct simulator *simulator = of(backend);
    struct nml_sample truth = true_sample(simulator, cpus, workload);

    (void)error;
    truth.rate *= simulator->speed * simulator->buffer_speed;
    start_threads(simulator, cpus);
    pass_time(simulator, (int64_t)(batch->count + 1) * batch->window_ns);
    for (size_t i = 0; i < batch->count; i++) {
        const bool clean = next_is_clean(simulator);

        batch->samples[i] =
            (struct nml_sample){clean ? truth.rate : truth.rate / 2, clean, truth.load_rate};
    }
    return 0;
}

static int time_chunks(struct nml_backend *backend, int cpu, struct nml_timings *timings,
                       struct nml_error *error)
{
    struct simulator *simulator = of(backend);
    const int nodes = NML_MAX(simulator->hidden_nodes, 1);
    const int own = cpu % simulator->server->machine.counts.cores * nodes /
                    simulator->server->machine.counts.cores;

    (void)error;
    assert_true(timings->count * NML_CHUNK_BYTES <= timings->buffer->size_bytes);
    for (size_t i = 0; i < timings->count; i++) {
        const double ns =
            simulator->mixture_ns[own ^ (int)i % nodes] * (1 + 0.03 * uniform(simulator->draws++));

        pass_time(simulator, (int64_t)(4096 * ns) + NML_MS / 4);
        timings->ns[i] = next_is_clean(simulator) ? ns : (double)NAN;
    }
    return 0;
}

/* Lines vary by up to 12 ns. One load in 10 meets a refresh, and one in 500 an interrupt. */
static int time_lines(struct nml_backend *backend, int cpu, struct nml_timings *timings,
                      struct nml_error *error)
{
    struct simulator *simulator = of(backend);
    const double step_ns = simulator->timer_step_ns;
    size_t modes = 1;

    (void)cpu;
    (void)error;
    while (simulator->mixture_ns[modes] > 0) {
        modes++;
    }
    for (size_t line = 0; line < timings->count; line++) {
        const double luck = uniform(simulator->draws++);
        const double ns = simulator->mixture_ns[line % modes] +
                          12 * (uniform(~line) - uniform(~line << 20)) +
                          (luck < 0.1 ? 3000 * luck : 0) + (luck > 0.998 ? 20000 : 0);

        timings->ns[line] = step_ns * floor(ns / step_ns + uniform(simulator->draws++));
        pass_time(simulator, 1000);
    }
    timings->timer_cost_ns = 30;
    timings->timer_step_ns = step_ns;
    return 0;
}

static int ping_pong(struct nml_backend *backend, int cpu_a, int cpu_b, struct nml_timings *timings,
                     struct nml_error *error)
{
    static const double by_relation[] = {8, 24, 110, 130, 260, 260};
    struct simulator *simulator = of(backend);
    const size_t cpus = (size_t)simulator->server->machine.counts.cpus;
    double ns =
        simulator->pair_ns
            ? simulator
                  ->pair_ns[(size_t)NML_MAX(cpu_a, cpu_b) * cpus + (size_t)NML_MIN(cpu_a, cpu_b)]
            : by_relation[nml_relation_of(&simulator->places[cpu_a], &simulator->places[cpu_b])];

    (void)error;
    assert_int_not_equal(cpu_a, cpu_b);
    ns *= simulator->now_ns >= simulator->move_ns ? 4 : 1;
    pass_time(simulator, PAIR_START_NS + (int64_t)((double)timings->count * HOPS_PER_SAMPLE * ns));
    for (size_t i = 0; i < timings->count; i++) {
        timings->ns[i] = next_is_clean(simulator) ? ns : -2 * ns;
    }
    return 0;
}

/* A modified line takes one hop, a clean one 5 ns less. A remote home node adds 10 ns. */
static int time_transfers(struct nml_backend *backend, int writer, int reader, bool modified,
                          struct nml_timings *timings, struct nml_error *error)
{
    const bool at_home = of(backend)->places[writer].node == timings->buffer->node;

    ping_pong(backend, writer, reader, timings, error);
    for (size_t i = 0; i < timings->count; i++) {
        timings->ns[i] += (modified ? 0 : -5) + (at_home ? 0 : 10);
    }
    return 0;
}

/* A classic ring takes a hop for every item, and the tuned one for every eighth. */
static int run_pipeline(struct nml_backend *backend, struct nml_pipeline_run *run,
                        struct nml_error *error)
{
    struct simulator *simulator = of(backend);
    double slowest_ns = 0;

    for (int i = 1; i < run->stages->count; i++) {
        double ns;

        ping_pong(backend, run->stages->cpus[i - 1], run->stages->cpus[i],
                  &(struct nml_timings){.count = 1, .ns = &ns}, error);
        slowest_ns = fmax(slowest_ns, fabs(ns));
    }
    run->elapsed_ns =
        (int64_t)((double)run->items * slowest_ns / (run->ring == NML_RING_TUNED ? 8 : 1));
    run->clean = next_is_clean(simulator);
    pass_time(simulator, run->elapsed_ns);
    return nml_limits_check(run->limits, simulator->now_ns);
}

struct simulator *simulator_new(struct nml_snapshot *server)
{
    struct simulator *simulator = calloc(1, sizeof(*simulator));

    REQUIRE(simulator);
    simulator->backend = (struct nml_backend){
        now_ns, watch,       room,       map,       locate,         unmap,       work,
        sample, time_chunks, time_lines, ping_pong, time_transfers, run_pipeline};
    simulator->server = server;
    simulator->request = nml_request_default();
    simulator->spilling_node = NML_UNKNOWN;
    simulator->interrupt_ns = INT64_MAX;
    simulator->move_ns = INT64_MAX;
    simulator->group_gbs = simulator->node_gbs = 1000;
    simulator->speed = simulator->buffer_speed = 1;
    simulator->mixture_ns[0] = 100;
    simulator->timer_step_ns = 10;
    simulator->places = nml_places_new(&server->machine);
    for (size_t i = 0; i < NML_COUNT(simulator->room_bytes); i++) {
        simulator->room_bytes[i] = 48 * NML_GIB;
    }
    return simulator;
}

void simulator_free(struct simulator *simulator)
{
    assert_int_equal(simulator->open_buffers, 0);
    nml_snapshot_free(simulator->server);
    free(simulator->places);
    free(simulator);
}

int simulator_run(struct simulator *simulator, nml_experiment *experiment)
{
    const struct nml_observer observer = {.stop = &simulator->stop};
    struct nml_runner runner;
    const int rc = nml_runner_start(&runner, &simulator->backend, simulator->server,
                                    &simulator->request, &observer, &simulator->error);

    return rc < 0 ? rc : experiment(&runner);
}

int simulator_run_one(struct simulator *simulator, enum nml_measurement_kind kind)
{
    simulator->request.kind = kind;
    return simulator_run(simulator, nml_measure_one);
}

const struct nml_measurement *simulator_result(const struct simulator *simulator,
                                               enum nml_measurement_kind kind)
{
    const struct nml_measurement *result = nml_latest_measurement(simulator->server, kind);

    REQUIRE(result);
    return result;
}

const struct nml_finding *simulator_finding(struct simulator *simulator, const char *id)
{
    assert_ok(nml_diagnose(simulator->server));
    NML_FOR_EACH (finding, simulator->server->findings) {
        if (strcmp(finding->id, id) == 0) {
            return finding;
        }
    }
    return NULL;
}
