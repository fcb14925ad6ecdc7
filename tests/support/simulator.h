/*
 * A backend that simulates any server, on a virtual clock. It runs no thread and touches no page,
 * so it tests the runner's decisions, never a machine's behaviour.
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
    /* This many samples in ten lose their CPU, and run at half speed. */
    int disturbed_in_ten;
    /* Each buffer is faster or slower by chance, with this standard deviation: 0.05 for 5 %. */
    double buffer_noise;
    /* Everything runs at this share of its speed. */
    double speed;
    /* The bandwidth limits of one L3 group, and of one node's memory. */
    double group_gbs;
    double node_gbs;
    /* A replayed matrix of one-way latencies, by CPU; NULL for figures that follow the topology. */
    const double *pair_ns;
    /* From this time on, every pair is four times as far apart. */
    int64_t move_ns;
    /* Line by line, memory is at one of these latencies; the list ends with 0. */
    double mixture_ns[5];
    double timer_step_ns;
    /* Chunks rotate over this many hidden nodes, at mixture_ns[CPU's node ^ chunk's node]. */
    int hidden_nodes;
    /* Ctrl-C comes at this time. */
    int64_t interrupt_ns;

    /* What happened. */
    int64_t now_ns;
    atomic_bool stop;
    int open_buffers;
    int most_open_buffers;
    int most_threads;
    int samples;
    uint64_t draws;
    double buffer_speed;
    struct nml_place *places;
    bool read_remotely;
};

/* Takes over server. The simulator is an idle machine with plenty of memory. */
struct simulator *simulator_new(struct nml_snapshot *server);
void simulator_free(struct simulator *simulator);

int simulator_run(struct simulator *simulator, nml_experiment *experiment);
int simulator_run_one(struct simulator *simulator, enum nml_measurement_kind kind);

/* Latency is ten times the firmware's distance, and each thread gets 400 / latency GB/s. */
double simulator_latency_ns(const struct simulator *simulator, int cpu_node, int memory_node);

/* The latest measurement of a kind, which must be there. */
const struct nml_measurement *simulator_result(const struct simulator *simulator,
                                               enum nml_measurement_kind kind);

/* Diagnoses the server, and returns the finding with this id, or NULL. */
const struct nml_finding *simulator_finding(struct simulator *simulator, const char *id);
