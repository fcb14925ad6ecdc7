/*
 * A backend that stands for any server, on a virtual clock. It runs no thread and touches no page,
 * so it tests what the runner decides, never what a machine does.
 */
#pragma once

#include "measure/experiments.h"
#include "model/host/topology.h"

struct simulator {
    struct nml_backend backend;
    struct nml_snapshot *server;
    struct nml_request request;
    struct nml_error error;

    /* What the machine is like. */
    double busy_cpus;
    int64_t room_bytes[NML_MAX_NODES];
    bool refuses_mbind;
    bool hides_pages;
    /* Pages meant for this node land elsewhere. */
    int spilling_node;
    /* Unbound pages migrate once another node has read them. */
    bool balancing;
    /* Of each ten samples, so many lose their CPU, and run at half speed. */
    int dirty_in_ten;
    /* What one L3 group, and one node's memory, can carry. */
    double group_gbs;
    double node_gbs;
    /* A replayed matrix of one-way latencies, by CPU; NULL for figures that follow the topology. */
    const double *pair_ns;
    /* From this time on, every pair is four times as far apart. */
    int64_t move_ns;
    /* Line by line, memory is at one of these latencies; the list ends with 0. */
    double mixture_ns[5];
    double timer_step_ns;
    /* With so many hidden nodes, chunks lie on each in turn, at mixture_ns[cpu's node ^ chunk's].
     */
    int hidden_nodes;
    /* Ctrl-C comes at this time. */
    int64_t interrupt_ns;

    /* What happened. */
    int64_t now_ns;
    atomic_bool stop;
    int buffers_held;
    int most_buffers_held;
    int most_threads;
    int samples;
    uint64_t draws;
    struct nml_place *places;
    bool read_remotely;
};

/* Takes over server. The simulator is an idle machine with plenty of memory. */
struct simulator *simulator_new(struct nml_snapshot *server);
void simulator_free(struct simulator *simulator);

int simulator_run(struct simulator *simulator, nml_experiment *experiment);

/* Its figures: latency is ten times firmware's distance, and each thread gets 400 / latency GB/s.
 */
double simulator_latency_ns(const struct simulator *simulator, int cpu_node, int memory_node);

/* The latest measurement of a kind, which must be there. */
const struct nml_measurement *simulator_result(const struct simulator *simulator,
                                               enum nml_measurement_kind kind);

/* Diagnoses the server, and returns the finding with this id, or NULL. */
const struct nml_finding *simulator_finding(struct simulator *simulator, const char *id);
