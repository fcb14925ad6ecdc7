/* Figures. Every measurement is a list of points, and the conditions it was made under. */
#pragma once

#include <math.h>

#include "base/error.h"
#include "model/kinds.h"
#include "model/plan.h"
#include "model/proof.h"

/* A memory test must touch this many times the L2 and L3 of its CPUs, or it measures caches. */
#define NML_LEAST_CACHE_MULTIPLE 4

/* Another L3 is 3 to 4 times as far. A clock change or a busy sibling adds much less. */
#define NML_MOVED_RATIO 2.0

#define NML_MOST_POINTS ((size_t)NML_MAX_NODES * NML_MAX_NODES)
#define NML_MOST_MEASUREMENTS 4096

enum nml_pattern {
    NML_PATTERN_UNKNOWN,
    NML_PATTERN_WINDOWED,
    NML_PATTERN_RANDOM,
    NML_PATTERN_SEQUENTIAL,
};

enum nml_traffic {
    NML_TRAFFIC_UNKNOWN,
    NML_TRAFFIC_READ,
    NML_TRAFFIC_WRITE,
    NML_TRAFFIC_COPY,
    NML_TRAFFIC_TRIAD,
    /* Reads to writes. */
    NML_TRAFFIC_1_1,
    NML_TRAFFIC_2_1,
    NML_TRAFFIC_3_1,
};

#define NML_LAST_TRAFFIC NML_TRAFFIC_3_1

/* What the threads of a scaling series are confined to. */
enum nml_domain {
    NML_DOMAIN_UNKNOWN,
    NML_DOMAIN_L3_GROUP,
    NML_DOMAIN_NODE,
};

/* Where a cache line comes from, in MLC's cache-to-cache test. */
enum nml_transfer {
    NML_TRANSFER_UNKNOWN,
    NML_LOCAL_CLEAN,
    NML_LOCAL_MODIFIED,
    /* A modified line, by where its memory is. */
    NML_REMOTE_WRITER_HOME,
    NML_REMOTE_READER_HOME,
};

enum nml_rdma_test {
    NML_RDMA_TEST_UNKNOWN,
    NML_RDMA_WRITE,
    NML_RDMA_READ,
    NML_RDMA_SEND,
};

enum nml_pages {
    NML_PAGES_UNKNOWN,
    NML_PAGES_HUGE,
    NML_PAGES_SMALL,
};

enum nml_placement {
    NML_PLACEMENT_UNKNOWN,
    NML_PLACEMENT_MBIND,
    NML_PLACEMENT_FIRST_TOUCH,
};

enum nml_placement_check {
    NML_CHECK_NONE,
    NML_CHECK_MOVE_PAGES,
    NML_CHECK_NUMA_MAPS,
};

enum nml_level {
    NML_LEVEL_UNKNOWN,
    NML_LEVEL_L1,
    NML_LEVEL_L2,
    NML_LEVEL_L3,
    NML_LEVEL_MEMORY,
};

/* Where the command of a pasted run put it. The lists are cpulists, or NULL if it gives none. */
struct nml_binding {
    /* Unknown without the command. Yes also where the place is a shell variable. */
    enum nml_tristate bound;
    char *cpu_nodes;
    char *cpus;
    /* A device, as in numactl -N netdev:ib0. */
    char *near;
    enum nml_policy memory_policy;
    char *memory_nodes;
    struct json_t *foreign;
};

/* What decides the result of a pasted RDMA run, besides the test, the adapter and the binding. */
struct nml_rdma_settings {
    int queue_pairs;
    int mtu_bytes;
    int tx_depth;
    int post_list;
    int outstanding_reads;
    int gpu;
    /* "RC", "UD" and so on. */
    char *connection;
    enum nml_tristate relaxed_ordering;
    enum nml_tristate dual_port;
    enum nml_tristate rate_limited;
    /* A hash of the two ports' addresses, which themselves are not saved. */
    int path_id;
    struct json_t *foreign;
};

struct nml_conditions {
    enum nml_pattern pattern;
    enum nml_tristate prefetchers_off;
    int64_t stride_bytes;
    int64_t window_bytes;
    double clock_ghz;
    double timer_cost_ns;
    double timer_step_ns;
    enum nml_traffic traffic;
    char *kernel;
    int streams;
    int64_t prefetch_bytes;
    /* What was asked for; huge_page_share is the least that any buffer got. */
    enum nml_pages pages;
    double huge_page_share;
    enum nml_placement placement;
    enum nml_placement_check placement_check;
    enum nml_tristate placement_verified;
    enum nml_tristate host_busy;
    /* Of an RDMA test: both ends on one host; the sum of both directions; a GPU's memory. */
    enum nml_tristate loopback;
    enum nml_tristate bidirectional;
    enum nml_tristate gpu_memory;
    /* perftest printed "Conflicting CPU frequency values detected". */
    enum nml_tristate frequency_warnings;
    char *link_layer;
    struct nml_rdma_settings rdma;
    /* Of an RDMA test, `binding` is the client's. */
    struct nml_binding binding;
    struct nml_binding server_binding;
    /* Of STREAM: whether its arrays held the right values in the end; its MPI ranks. */
    enum nml_tristate validated;
    int ranks;
    /* Of a queue: what each thread does with an item. */
    int64_t work_ns;
    /* Of a trial, or of fills. Without a metric, a trial compares wall time. */
    char *command;
    char *metric;
    enum nml_tristate higher_is_better;
    struct nml_tried_server server;
    /* Of fills: perf publishes no codes for this processor; it counts retired loads instead. */
    enum nml_tristate events_assumed;
    enum nml_tristate counts_loads;
    char *why_no_counters;
    struct json_t *foreign;
};

struct nml_point {
    int cpu_node;
    int memory_node;
    int cpu;
    int cpu_a;
    int cpu_b;
    /* Cycles that each load thread waits after every KiB, and the bandwidth that results. */
    int delay;
    double bandwidth_gbs;
    double percentile;
    enum nml_traffic traffic;
    enum nml_domain domain;
    /* cpu_node is then the reader's. */
    enum nml_transfer transfer;
    int writer_node;
    char *device;
    int64_t message_bytes;
    enum nml_rdma_test test;
    enum nml_queue_model model;
    enum nml_ring_kind ring;
    enum nml_arrangement placement;
    enum nml_standing standing;
    enum nml_origin origin;
    int64_t items;
    /* The events as perf names them, and the share of the time for which they had a counter. */
    char *events;
    double counted_share;
    /* The buffer: a coordinate in a sweep, a condition elsewhere. */
    int64_t size_bytes;
    double value;
    /* With several rounds, where a rerun should fall; else the 10th and 90th percentiles. */
    double low;
    double high;
    /* What healthy machines of the processor's line reach in this test, where that is known. */
    double healthy_low;
    double healthy_high;
    /* Of a bandwidth: what the channels of that memory could carry. */
    double peak_gbs;
    /* Too few samples ran without losing a CPU, or the pages moved. */
    bool disturbed;
    /* The buffer was too small to keep the caches out of the figure. */
    bool undersized;
    /* The distance between two of its CPUs changed meanwhile: a hypervisor moved one. */
    enum nml_tristate unsteady;
    /* That distance, in a virtual machine. */
    double c2c_ns;
    /* Where the curve bends: more load or more threads gain little from here on. */
    enum nml_tristate knee;
    /* Its rounds disagreed so much that it says little about the next run. */
    enum nml_tristate wide;
    int rounds;
    int samples;
    int dropped_samples;
    int threads;
    /* A cpulist; of a queue, in the order of its stages. Not a set, which would make a point ten
     * times as large. */
    char *cpus;
    struct json_t *foreign;
};

/* A flat stretch of a sweep. */
struct nml_plateau {
    enum nml_level level;
    int64_t from_bytes;
    int64_t to_bytes;
    double value;
    double cycles;
    struct json_t *foreign;
};

/* CPUs, or a share of the lines, that have about the same latency. */
struct nml_group {
    double value;
    double share;
    struct nml_idset cpus;
    struct json_t *foreign;
};

struct nml_groups {
    struct nml_group *items;
    size_t count;
    bool unknown;
};

struct nml_measurement {
    enum nml_measurement_kind kind;
    char *unit;
    char *source;
    char *source_version;
    /* Some points that could exist are missing: time ran out, or a buffer could not be allocated.
     */
    bool incomplete;
    struct nml_conditions conditions;
    NML_LIST(struct nml_point) points;
    /* What analyze/ derives from the points; each kind has at most one of these. */
    NML_LIST(struct nml_plateau) plateaus;
    struct nml_groups classes;
    struct nml_groups modes;
    struct nml_groups clusters;
    struct nml_usage usage;
    struct json_t *foreign;
};

extern const struct nml_schema nml_measurement_schema;
extern const struct nml_schema nml_point_schema;
extern const struct nml_schema nml_rdma_settings_schema;
extern const struct nml_schema nml_plateau_schema;
extern const struct nml_schema nml_group_schema;
extern const struct nml_names nml_pattern_names;
extern const struct nml_names nml_traffic_names;
extern const struct nml_names nml_pages_names;
extern const struct nml_names nml_level_names;
extern const struct nml_names nml_domain_names;
extern const struct nml_names nml_transfer_names;
extern const struct nml_names nml_rdma_test_names;

/* The fields that identify a point of one kind. Every point has the first `required` of them. */
struct nml_coordinates {
    const struct nml_field *fields[4];
    size_t count;
    size_t required;
};

struct nml_coordinates nml_coordinates_of(enum nml_measurement_kind kind);

bool nml_measurement_is_from(const struct nml_measurement *measurement, const char *source);
bool nml_higher_is_better(const struct nml_measurement *measurement);

/* Checks what a schema cannot: the unit, and that each point has its kind's coordinates. */
int nml_measurement_validate(const struct nml_measurement *measurement, struct nml_error *error);

/* Orders the points by their coordinates. */
void nml_measurement_sort(struct nml_measurement *measurement);

/* A matrix's cell in a sorted measurement, or NULL. */
const struct nml_point *nml_measurement_cell(const struct nml_measurement *measurement,
                                             int cpu_node, int memory_node);

int nml_point_set_cpus(struct nml_point *point, const struct nml_idset *cpus);

/* copy must own no memory yet. */
int nml_point_copy(struct nml_point *copy, const struct nml_point *point);

/* Half the way from low to high, as a share of the value; NaN if they are unknown. */
static inline double nml_point_half_spread(const struct nml_point *point)
{
    return (point->high - point->low) / 2 / point->value;
}

/*
 * By what share chance can set two points apart; NaN if that is unknown. An interval from rounds
 * says by itself how far another run may be, so two of those do not add up.
 */
static inline double nml_noise_between(const struct nml_point *a, const struct nml_point *b)
{
    const double spread_a = nml_point_half_spread(a);
    const double spread_b = nml_point_half_spread(b);

    return a->rounds > 1 && b->rounds > 1 ? sqrt((spread_a * spread_a + spread_b * spread_b) / 2)
                                          : spread_a + spread_b;
}

/* False if the spread of either is unknown. */
static inline bool nml_gap_is_noise(const struct nml_point *lower, const struct nml_point *higher)
{
    return lower->rounds > 1 && higher->rounds > 1
               ? log(higher->value / lower->value) <= nml_noise_between(lower, higher)
               : lower->high >= higher->low;
}

/* Whether a finding may be based on the point. */
static inline bool nml_point_is_reliable(const struct nml_point *point)
{
    return point && !point->disturbed && !point->undersized && point->unsteady != NML_YES;
}
