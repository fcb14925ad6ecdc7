/* Whether a figure is normal: what healthy machines of the processor's line reach in that test. */
#pragma once

#include "hardware/platforms.h"
#include "model/measurement.h"

/* What every expectation needs to know of a machine. */
struct nml_yardstick {
    const struct nml_machine *machine;
    const struct nml_platform *platform;
    /* Never NULL. */
    const struct nml_healthy *healthy;
    /* The model's top rate with one and with two DIMMs in a channel. */
    int mts[2];
    /* Those that have CPUs, or may have. */
    struct nml_idset nodes;
    int node_count;
    int sockets;
    /*
     * The input does not say how many sockets there are, or which nodes have CPUs. One socket and
     * all nodes are then assumed, which asks the least of each node.
     */
    bool layout_assumed;
    int16_t socket_of_node[NML_MAX_NODES];
};

void nml_yardstick_init(struct nml_yardstick *yardstick, const struct nml_machine *machine);

/* False unless both nodes are known to have CPUs, and to be in different sockets. */
bool nml_crosses_sockets(const struct nml_yardstick *yardstick, int cpu_node, int memory_node);

/* The nodes whose own memory a point tested. Empty if it used other memory, or may have. */
struct nml_idset nml_local_nodes_of(const struct nml_yardstick *yardstick,
                                    const struct nml_measurement *run,
                                    const struct nml_point *point);

enum nml_bottleneck {
    NML_BY_CHANNELS,
    NML_BY_CCDS,
    NML_BY_CORES,
};

/* Each figure is NaN where it is not known. */
struct nml_expectation {
    double low;
    double high;
    double peak_gbs;
    /* The DIMMs are unknown, so the peak is that of full channels at the model's top rate. */
    bool peak_assumed;
    enum nml_bottleneck bottleneck;
    /* The CCDs or the cores that limit it. */
    int bottleneck_count;
    /* The figure is that of another socket's memory. */
    bool remote;
    /*
     * A figure worse than `alarm` is abnormal, and one as good as `normal` is normal, however the
     * things that the input leaves open turn out. One between the two cannot be judged.
     */
    double alarm;
    double normal;
};

struct nml_expectation nml_no_expectation(void);

typedef struct nml_expectation nml_expecter(const struct nml_yardstick *yardstick,
                                            const struct nml_measurement *run,
                                            const struct nml_point *point);

/* Each expects nothing of another kind of measurement. */
nml_expecter nml_expect_bandwidth;
nml_expecter nml_expect_latency;

/* Whichever applies, as it is shown: without the figures that rest on an assumed layout. */
nml_expecter nml_expect;

/* Gives each point its healthy range and its peak. */
void nml_mark_expected(const struct nml_machine *machine, struct nml_measurement *run);
