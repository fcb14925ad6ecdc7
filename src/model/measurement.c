#include "model/measurement.h"

#include <stdlib.h>
#include <string.h>

#define MOST_MEASUREMENTS 4096
#define MOST_POINTS ((size_t)NML_MAX_NODES * NML_MAX_NODES)
#define MOST_PLATEAUS 16

static const char *const kind_names[] = {
    [NML_LATENCY_MATRIX] = "latency-matrix",
    [NML_LATENCY_SWEEP] = "latency-sweep",
    [NML_BANDWIDTH_MATRIX] = "bandwidth-matrix",
};
const struct nml_names nml_measurement_kind_names = NML_NAMES(kind_names);

static const struct {
    const char *unit;
    /* The keys that every point must have. */
    const char *coordinates;
} kinds[] = {
    [NML_LATENCY_MATRIX] = {"ns", "cpu_node memory_node"},
    [NML_LATENCY_SWEEP] = {"ns", "size_bytes"},
    [NML_BANDWIDTH_MATRIX] = {"GB/s", "cpu_node memory_node"},
};

static const char *const patterns[] = {
    [NML_PATTERN_WINDOWED] = "windowed",
    [NML_PATTERN_RANDOM] = "random",
    [NML_PATTERN_SEQUENTIAL] = "sequential",
};
const struct nml_names nml_pattern_names = NML_NAMES(patterns);

static const char *const traffics[] = {
    [NML_TRAFFIC_READ] = "read",
    [NML_TRAFFIC_WRITE] = "write",
    [NML_TRAFFIC_COPY] = "copy",
    [NML_TRAFFIC_TRIAD] = "triad",
};
const struct nml_names nml_traffic_names = NML_NAMES(traffics);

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

static const struct nml_field conditions_fields[] = {
    NML_ENUM_FIELD(nml_conditions, pattern, NML_OPTIONAL, nml_pattern_names),
    NML_FIELD(nml_conditions, stride_bytes, NML_OPTIONAL),
    NML_FIELD(nml_conditions, window_bytes, NML_OPTIONAL),
    NML_FIELD(nml_conditions, clock_ghz, NML_OPTIONAL),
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
};
static const struct nml_schema conditions_schema = NML_SCHEMA(nml_conditions, conditions_fields, 0);

static const struct nml_field point_fields[] = {
    NML_FIELD(nml_point, cpu_node, NML_OPTIONAL),
    NML_FIELD(nml_point, memory_node, NML_OPTIONAL),
    NML_FIELD(nml_point, size_bytes, NML_OPTIONAL),
    NML_FIELD(nml_point, value, NML_REQUIRED),
    NML_FIELD(nml_point, low, NML_NULLABLE),
    NML_FIELD(nml_point, high, NML_NULLABLE),
    NML_FIELD(nml_point, disturbed, NML_NULLABLE),
    NML_FIELD(nml_point, undersized, NML_NULLABLE),
    NML_FIELD(nml_point, samples, NML_OPTIONAL),
    NML_FIELD(nml_point, dropped_samples, NML_OPTIONAL),
    NML_FIELD(nml_point, threads, NML_OPTIONAL),
    NML_FIELD(nml_point, cpus, NML_OPTIONAL),
};
const struct nml_schema nml_point_schema = NML_SCHEMA(nml_point, point_fields, MOST_POINTS);

static const struct nml_field plateau_fields[] = {
    NML_ENUM_FIELD(nml_plateau, level, NML_REQUIRED, nml_level_names),
    NML_FIELD(nml_plateau, from_bytes, NML_REQUIRED),
    NML_FIELD(nml_plateau, to_bytes, NML_REQUIRED),
    NML_FIELD(nml_plateau, value, NML_REQUIRED),
    NML_FIELD(nml_plateau, cycles, NML_NULLABLE),
};
const struct nml_schema nml_plateau_schema = NML_SCHEMA(nml_plateau, plateau_fields, MOST_PLATEAUS);

static const struct nml_field measurement_fields[] = {
    NML_ENUM_FIELD(nml_measurement, kind, NML_REQUIRED, nml_measurement_kind_names),
    NML_FIELD(nml_measurement, unit, NML_REQUIRED),
    NML_FIELD(nml_measurement, source, NML_NULLABLE),
    NML_FIELD(nml_measurement, incomplete, NML_NULLABLE),
    NML_RECORD_FIELD(nml_measurement, conditions, NML_NULLABLE, conditions_schema),
    NML_RECORDS_FIELD(nml_measurement, points, NML_REQUIRED, nml_point_schema),
    NML_RECORDS_FIELD(nml_measurement, plateaus, NML_OPTIONAL, nml_plateau_schema),
};
const struct nml_schema nml_measurement_schema =
    NML_SCHEMA(nml_measurement, measurement_fields, MOST_MEASUREMENTS);

const char *nml_measurement_unit(enum nml_measurement_kind kind)
{
    return kinds[kind].unit;
}

static const char *missing_coordinate(enum nml_measurement_kind kind, const struct nml_point *point)
{
    for (size_t i = 0; i < NML_COUNT(point_fields); i++) {
        if (nml_field_is_unknown(&point_fields[i], point) &&
            nml_string_has_word(kinds[kind].coordinates, " ", point_fields[i].key)) {
            return point_fields[i].key;
        }
    }
    return NULL;
}

int nml_measurement_validate(const struct nml_measurement *measurement, struct nml_error *error)
{
    const char *name = kind_names[measurement->kind];
    const char *unit = kinds[measurement->kind].unit;

    if (strcmp(measurement->unit, unit) != 0) {
        return NML_FAIL(error, -EINVAL, "the unit of a %s should be %s, not %s", name, unit,
                        measurement->unit);
    }
    NML_FOR_EACH (point, measurement->points) {
        const char *missing = missing_coordinate(measurement->kind, point);

        if (missing) {
            return NML_FAIL(error, -EINVAL, "a point of the %s has no %s", name, missing);
        }
        if (point->value <= 0 || point->size_bytes == 0) {
            return NML_FAIL(error, -EINVAL, "a point of the %s has a value or size of 0", name);
        }
        if (point->cpu_node >= NML_MAX_NODES || point->memory_node >= NML_MAX_NODES) {
            return NML_FAIL(error, -EINVAL, "a point of the %s names a node above %d", name,
                            NML_MAX_NODES - 1);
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

static int compare_points(const void *left, const void *right)
{
    const struct nml_point *a = left;
    const struct nml_point *b = right;
    const int by_cell = compare_cells(a, b);

    return by_cell ? by_cell : (a->size_bytes > b->size_bytes) - (a->size_bytes < b->size_bytes);
}

void nml_measurement_sort(struct nml_measurement *measurement)
{
    NML_LIST_SORT(&measurement->points, compare_points);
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
