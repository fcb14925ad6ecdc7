#include "model/measurement.h"

#include <stdlib.h>
#include <string.h>

#define MOST_PLATEAUS 16

static const char *const patterns[] = {
    [NML_PATTERN_WINDOWED] = "windowed",
    [NML_PATTERN_RANDOM] = "random",
    [NML_PATTERN_SEQUENTIAL] = "sequential",
};
const struct nml_names nml_pattern_names = NML_NAMES(patterns);

static const char *const traffics[] = {
    [NML_TRAFFIC_READ] = "read",   [NML_TRAFFIC_WRITE] = "write", [NML_TRAFFIC_COPY] = "copy",
    [NML_TRAFFIC_TRIAD] = "triad", [NML_TRAFFIC_1_1] = "1:1",     [NML_TRAFFIC_2_1] = "2:1",
    [NML_TRAFFIC_3_1] = "3:1",
};
const struct nml_names nml_traffic_names = NML_NAMES(traffics);

static const char *const domains[] = {
    [NML_DOMAIN_L3_GROUP] = "l3-group",
    [NML_DOMAIN_NODE] = "node",
};
const struct nml_names nml_domain_names = NML_NAMES(domains);

static const char *const transfers[] = {
    [NML_LOCAL_CLEAN] = "local-clean",
    [NML_LOCAL_MODIFIED] = "local-modified",
    [NML_REMOTE_WRITER_HOME] = "remote-writer-home",
    [NML_REMOTE_READER_HOME] = "remote-reader-home",
};
const struct nml_names nml_transfer_names = NML_NAMES(transfers);

static const char *const rdma_tests[] = {
    [NML_RDMA_WRITE] = "write",
    [NML_RDMA_READ] = "read",
    [NML_RDMA_SEND] = "send",
};
const struct nml_names nml_rdma_test_names = NML_NAMES(rdma_tests);

static const char *const pages[] = {
    [NML_PAGES_HUGE] = "huge",
    [NML_PAGES_SMALL] = "small",
};
const struct nml_names nml_pages_names = NML_NAMES(pages);

static const char *const placements[] = {
    [NML_PLACEMENT_MBIND] = "mbind",
    [NML_PLACEMENT_FIRST_TOUCH] = "first-touch",
};
static const struct nml_names placement_names = NML_NAMES(placements);

static const char *const checks[] = {
    [NML_CHECK_MOVE_PAGES] = "move_pages",
    [NML_CHECK_NUMA_MAPS] = "numa_maps",
};
static const struct nml_names check_names = NML_NAMES(checks);

static const char *const levels[] = {
    [NML_LEVEL_L1] = "L1",
    [NML_LEVEL_L2] = "L2",
    [NML_LEVEL_L3] = "L3",
    [NML_LEVEL_MEMORY] = "memory",
};
const struct nml_names nml_level_names = NML_NAMES(levels);

static const struct nml_field binding_fields[] = {
    NML_FIELD(nml_binding, bound, NML_OPTIONAL),
    NML_FIELD(nml_binding, cpu_nodes, NML_OPTIONAL),
    NML_FIELD(nml_binding, cpus, NML_OPTIONAL),
    NML_FIELD(nml_binding, near, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_binding, memory_policy, NML_OPTIONAL, nml_policy_names),
    NML_FIELD(nml_binding, memory_nodes, NML_OPTIONAL),
};
static const struct nml_schema binding_schema = NML_SCHEMA(nml_binding, binding_fields, 0);

static const struct nml_field rdma_fields[] = {
    NML_FIELD(nml_rdma_settings, queue_pairs, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, mtu_bytes, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, tx_depth, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, post_list, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, outstanding_reads, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, gpu, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, connection, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, relaxed_ordering, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, dual_port, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, rate_limited, NML_OPTIONAL),
    NML_FIELD(nml_rdma_settings, path_id, NML_OPTIONAL),
};
const struct nml_schema nml_rdma_settings_schema = NML_SCHEMA(nml_rdma_settings, rdma_fields, 0);

static const struct nml_field conditions_fields[] = {
    NML_ENUM_FIELD(nml_conditions, pattern, NML_OPTIONAL, nml_pattern_names),
    NML_FIELD(nml_conditions, prefetchers_off, NML_OPTIONAL),
    NML_FIELD(nml_conditions, stride_bytes, NML_OPTIONAL),
    NML_FIELD(nml_conditions, window_bytes, NML_OPTIONAL),
    NML_FIELD(nml_conditions, clock_ghz, NML_OPTIONAL),
    NML_FIELD(nml_conditions, timer_cost_ns, NML_OPTIONAL),
    NML_FIELD(nml_conditions, timer_step_ns, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_conditions, traffic, NML_OPTIONAL, nml_traffic_names),
    NML_FIELD(nml_conditions, kernel, NML_OPTIONAL),
    NML_FIELD(nml_conditions, streams, NML_OPTIONAL),
    NML_FIELD(nml_conditions, prefetch_bytes, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_conditions, pages, NML_NULLABLE, nml_pages_names),
    NML_FIELD(nml_conditions, huge_page_share, NML_NULLABLE),
    NML_ENUM_FIELD(nml_conditions, placement, NML_NULLABLE, placement_names),
    NML_ENUM_FIELD(nml_conditions, placement_check, NML_NULLABLE, check_names),
    NML_FIELD(nml_conditions, placement_verified, NML_NULLABLE),
    NML_FIELD(nml_conditions, host_busy, NML_NULLABLE),
    NML_FIELD(nml_conditions, loopback, NML_OPTIONAL),
    NML_FIELD(nml_conditions, bidirectional, NML_OPTIONAL),
    NML_FIELD(nml_conditions, gpu_memory, NML_OPTIONAL),
    NML_FIELD(nml_conditions, frequency_warnings, NML_OPTIONAL),
    NML_FIELD(nml_conditions, link_layer, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_conditions, rdma, NML_OPTIONAL, nml_rdma_settings_schema),
    NML_RECORD_FIELD(nml_conditions, binding, NML_OPTIONAL, binding_schema),
    NML_RECORD_FIELD(nml_conditions, server_binding, NML_OPTIONAL, binding_schema),
    NML_FIELD(nml_conditions, validated, NML_OPTIONAL),
    NML_FIELD(nml_conditions, ranks, NML_OPTIONAL),
    NML_FIELD(nml_conditions, work_ns, NML_OPTIONAL),
    NML_FIELD(nml_conditions, command, NML_OPTIONAL),
    NML_FIELD(nml_conditions, metric, NML_OPTIONAL),
    NML_FIELD(nml_conditions, higher_is_better, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_conditions, server, NML_OPTIONAL, nml_tried_server_schema),
    NML_FIELD(nml_conditions, events_assumed, NML_OPTIONAL),
    NML_FIELD(nml_conditions, counts_loads, NML_OPTIONAL),
    NML_FIELD(nml_conditions, why_no_counters, NML_OPTIONAL),
};
static const struct nml_schema conditions_schema = NML_SCHEMA(nml_conditions, conditions_fields, 0);

static const struct nml_field point_fields[] = {
    NML_FIELD(nml_point, cpu_node, NML_OPTIONAL),
    NML_FIELD(nml_point, memory_node, NML_OPTIONAL),
    NML_FIELD(nml_point, cpu, NML_OPTIONAL),
    NML_FIELD(nml_point, cpu_a, NML_OPTIONAL),
    NML_FIELD(nml_point, cpu_b, NML_OPTIONAL),
    NML_FIELD(nml_point, percentile, NML_OPTIONAL),
    NML_FIELD(nml_point, delay, NML_OPTIONAL),
    NML_FIELD(nml_point, bandwidth_gbs, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_point, traffic, NML_OPTIONAL, nml_traffic_names),
    NML_ENUM_FIELD(nml_point, domain, NML_OPTIONAL, nml_domain_names),
    NML_ENUM_FIELD(nml_point, transfer, NML_OPTIONAL, nml_transfer_names),
    NML_FIELD(nml_point, writer_node, NML_OPTIONAL),
    NML_FIELD(nml_point, device, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_point, test, NML_OPTIONAL, nml_rdma_test_names),
    NML_FIELD(nml_point, message_bytes, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_point, model, NML_OPTIONAL, nml_queue_model_names),
    NML_ENUM_FIELD(nml_point, ring, NML_OPTIONAL, nml_ring_kind_names),
    /* Placements are ranked against each other, and origins are shown as shares of their sum. */
    {NML_ENUM_MEMBER(nml_point, placement, NML_OPTIONAL, nml_arrangement_names),
     .affects_siblings = true},
    {NML_ENUM_MEMBER(nml_point, origin, NML_OPTIONAL, nml_origin_names), .affects_siblings = true},
    NML_FIELD(nml_point, size_bytes, NML_OPTIONAL),
    NML_FIELD(nml_point, value, NML_REQUIRED),
    NML_FIELD(nml_point, low, NML_NULLABLE),
    NML_FIELD(nml_point, high, NML_NULLABLE),
    NML_FIELD(nml_point, healthy_low, NML_OPTIONAL),
    NML_FIELD(nml_point, healthy_high, NML_OPTIONAL),
    NML_FIELD(nml_point, peak_gbs, NML_OPTIONAL),
    NML_FIELD(nml_point, disturbed, NML_NULLABLE),
    NML_FIELD(nml_point, undersized, NML_NULLABLE),
    NML_FIELD(nml_point, unsteady, NML_OPTIONAL),
    NML_FIELD(nml_point, c2c_ns, NML_OPTIONAL),
    NML_FIELD(nml_point, knee, NML_OPTIONAL),
    {NML_ENUM_MEMBER(nml_point, standing, NML_OPTIONAL, nml_standing_names),
     .affects_siblings = true},
    NML_FIELD(nml_point, items, NML_OPTIONAL),
    NML_FIELD(nml_point, events, NML_OPTIONAL),
    NML_FIELD(nml_point, counted_share, NML_OPTIONAL),
    NML_FIELD(nml_point, wide, NML_OPTIONAL),
    NML_FIELD(nml_point, rounds, NML_OPTIONAL),
    NML_FIELD(nml_point, samples, NML_OPTIONAL),
    NML_FIELD(nml_point, dropped_samples, NML_OPTIONAL),
    NML_FIELD(nml_point, threads, NML_OPTIONAL),
    NML_FIELD(nml_point, cpus, NML_OPTIONAL),
};
const struct nml_schema nml_point_schema = NML_SCHEMA(nml_point, point_fields, NML_MOST_POINTS);

static const struct nml_field plateau_fields[] = {
    NML_ENUM_FIELD(nml_plateau, level, NML_REQUIRED, nml_level_names),
    NML_FIELD(nml_plateau, from_bytes, NML_REQUIRED),
    NML_FIELD(nml_plateau, to_bytes, NML_REQUIRED),
    NML_FIELD(nml_plateau, value, NML_REQUIRED),
    NML_FIELD(nml_plateau, cycles, NML_NULLABLE),
};
const struct nml_schema nml_plateau_schema = NML_SCHEMA(nml_plateau, plateau_fields, MOST_PLATEAUS);

static const struct nml_field group_fields[] = {
    NML_FIELD(nml_group, value, NML_NULLABLE),
    NML_FIELD(nml_group, share, NML_OPTIONAL),
    NML_FIELD(nml_group, cpus, NML_OPTIONAL),
};
const struct nml_schema nml_group_schema = NML_SCHEMA(nml_group, group_fields, NML_MAX_CPUS);

static const struct nml_field measurement_fields[] = {
    NML_ENUM_FIELD(nml_measurement, kind, NML_REQUIRED, nml_measurement_kind_names),
    NML_FIELD(nml_measurement, unit, NML_REQUIRED),
    NML_FIELD(nml_measurement, source, NML_NULLABLE),
    NML_FIELD(nml_measurement, source_version, NML_OPTIONAL),
    NML_FIELD(nml_measurement, incomplete, NML_NULLABLE),
    NML_RECORD_FIELD(nml_measurement, conditions, NML_NULLABLE, conditions_schema),
    NML_RECORDS_FIELD(nml_measurement, points, NML_REQUIRED, nml_point_schema),
    NML_RECORDS_FIELD(nml_measurement, plateaus, NML_OPTIONAL, nml_plateau_schema),
    NML_RECORDS_FIELD(nml_measurement, classes, NML_OPTIONAL, nml_group_schema),
    NML_RECORDS_FIELD(nml_measurement, modes, NML_OPTIONAL, nml_group_schema),
    NML_RECORDS_FIELD(nml_measurement, clusters, NML_OPTIONAL, nml_group_schema),
    NML_RECORD_FIELD(nml_measurement, usage, NML_OPTIONAL, nml_usage_schema),
};
const struct nml_schema nml_measurement_schema =
    NML_SCHEMA(nml_measurement, measurement_fields, NML_MOST_MEASUREMENTS);

struct nml_coordinates nml_coordinates_of(enum nml_measurement_kind kind)
{
    struct nml_coordinates coordinates = {0};

    for (int optional = 0; optional < 2; optional++) {
        const char *keys =
            optional ? nml_kind_of(kind)->optional_coordinates : nml_kind_of(kind)->coordinates;

        coordinates.required = coordinates.count;
        for (size_t i = 0; i < NML_COUNT(point_fields); i++) {
            if (nml_string_has_word(keys, " ", point_fields[i].key)) {
                coordinates.fields[coordinates.count++] = &point_fields[i];
            }
        }
    }
    return coordinates;
}

static const char *missing_coordinate(const struct nml_coordinates *coordinates,
                                      const struct nml_point *point)
{
    for (size_t i = 0; i < coordinates->required; i++) {
        if (nml_field_is_unknown(coordinates->fields[i], point)) {
            return coordinates->fields[i]->key;
        }
    }
    return NULL;
}

int nml_measurement_validate(const struct nml_measurement *measurement, struct nml_error *error)
{
    const char *name = nml_kind_of(measurement->kind)->name;
    const char *unit = nml_kind_of(measurement->kind)->unit;
    const struct nml_coordinates coordinates = nml_coordinates_of(measurement->kind);

    if (unit && strcmp(measurement->unit, unit) != 0) {
        return NML_FAIL(error, -EINVAL, "the unit of the %s measurement should be %s, not %s", name,
                        unit, measurement->unit);
    }
    NML_FOR_EACH (point, measurement->points) {
        const char *missing = missing_coordinate(&coordinates, point);

        if (missing) {
            return NML_FAIL(error, -EINVAL, "a point of the %s measurement has no %s", name,
                            missing);
        }
        if ((point->value <= 0 && !nml_kind_of(measurement->kind)->may_be_zero) ||
            point->size_bytes == 0) {
            return NML_FAIL(error, -EINVAL,
                            "a point of the %s measurement has a value or size of 0", name);
        }
        if (NML_MAX(point->cpu_node, point->memory_node) >= NML_MAX_NODES ||
            NML_MAX(point->cpu, NML_MAX(point->cpu_a, point->cpu_b)) >= NML_MAX_CPUS) {
            return NML_FAIL(error, -EINVAL,
                            "a point of the %s measurement names a node above %d or a CPU above %d",
                            name, NML_MAX_NODES - 1, NML_MAX_CPUS - 1);
        }
    }
    return 0;
}

static int compare_cells(const void *left, const void *right)
{
    const struct nml_point *a = left;
    const struct nml_point *b = right;

    return a->cpu_node != b->cpu_node ? a->cpu_node - b->cpu_node : a->memory_node - b->memory_node;
}

/* Reads first, then more and more writes, then triad: the order that MLC users know. */
static int rank_of(enum nml_traffic traffic)
{
    static const int ranks[] = {
        [NML_TRAFFIC_READ] = 1,  [NML_TRAFFIC_3_1] = 2,   [NML_TRAFFIC_2_1] = 3,
        [NML_TRAFFIC_1_1] = 4,   [NML_TRAFFIC_WRITE] = 5, [NML_TRAFFIC_COPY] = 6,
        [NML_TRAFFIC_TRIAD] = 7,
    };

    return ranks[traffic];
}

static int compare_points(const void *left, const void *right)
{
    const struct nml_point *a = left;
    const struct nml_point *b = right;
    /* The longest delay is the lightest load, and comes first. */
    const double keys[][2] = {
        {a->model, b->model},
        {a->ring, b->ring},
        {a->placement, b->placement},
        {a->origin, b->origin},
        {a->transfer, b->transfer},
        {a->writer_node, b->writer_node},
        {a->cpu, b->cpu},
        {a->cpu_a, b->cpu_a},
        {a->cpu_b, b->cpu_b},
        {a->cpu_node, b->cpu_node},
        {a->memory_node, b->memory_node},
        {a->percentile, b->percentile},
        {b->delay, a->delay},
        {rank_of(a->traffic), rank_of(b->traffic)},
        {a->domain, b->domain},
        {a->threads, b->threads},
        {(double)a->size_bytes, (double)b->size_bytes},
        {(double)a->message_bytes, (double)b->message_bytes},
    };

    for (size_t i = 0; i < NML_COUNT(keys); i++) {
        const int order = (keys[i][0] > keys[i][1]) - (keys[i][0] < keys[i][1]);

        if (order != 0) {
            return order;
        }
    }
    return 0;
}

void nml_measurement_sort(struct nml_measurement *measurement)
{
    const struct nml_point *points = measurement->points.items;
    size_t sorted = 1;

    /* A saved measurement is already sorted, and a fleet reads thousands of them. */
    while (sorted < measurement->points.count &&
           compare_points(&points[sorted - 1], &points[sorted]) <= 0) {
        sorted++;
    }
    if (sorted < measurement->points.count) {
        NML_LIST_SORT(&measurement->points, compare_points);
    }
}

const struct nml_point *nml_measurement_cell(const struct nml_measurement *measurement,
                                             int cpu_node, int memory_node)
{
    const struct nml_point wanted = {.cpu_node = cpu_node, .memory_node = memory_node};

    if (measurement->points.count == 0) {
        return NULL;
    }
    return bsearch(&wanted, measurement->points.items, measurement->points.count, sizeof(wanted),
                   compare_cells);
}

int nml_point_set_cpus(struct nml_point *point, const struct nml_idset *cpus)
{
    struct nml_text list = {0};
    int rc;

    nml_idset_write(cpus, &list);
    rc = nml_string_set(&point->cpus, nml_text_string(&list));
    return nml_text_release(&list) < 0 ? -ENOMEM : rc;
}

int nml_point_copy(struct nml_point *copy, const struct nml_point *point)
{
    *copy = *point;
    copy->device = copy->events = copy->cpus = NULL;
    copy->foreign = NULL;
    return nml_string_set(&copy->device, point->device) < 0 ||
                   nml_string_set(&copy->events, point->events) < 0
               ? -ENOMEM
               : nml_string_set(&copy->cpus, point->cpus);
}

bool nml_measurement_is_from(const struct nml_measurement *measurement, const char *source)
{
    return nml_string_compare(measurement->source, source) == 0;
}

bool nml_higher_is_better(const struct nml_measurement *measurement)
{
    const struct nml_kind *kind = nml_kind_of(measurement->kind);

    return kind->unit ? kind->higher_is_better
                      : measurement->conditions.higher_is_better == NML_YES;
}
