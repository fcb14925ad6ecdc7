#include "support/fleet.h"

#include "analyze/analyze.h"
#include "base/hash.h"
#include "base/stats.h"
#include "model/host/topology.h"
#include "support/check.h"

#define CHANNELS 16

/* Roughly normal, with a deviation of 1. One value in fifty is doubled. */
static double noise(uint64_t *seed)
{
    double sum = -6;

    for (int i = 0; i < 12; i++) {
        sum += (double)((*seed = nml_hash(*seed)) >> 11) / (double)(UINT64_C(1) << 53);
    }
    return *seed % 50 ? sum : 2 * sum;
}

static bool is_filled(enum fault fault, int channel)
{
    return !(fault == HALF_THE_CHANNELS && channel % 2) &&
           !(fault == ONE_DIMM_MISSING && channel == 7);
}

static void add_memory(struct nml_machine *machine, enum fault fault, uint64_t *seed)
{
    NML_FOR_EACH (node, machine->nodes) {
        node->memory_bytes = -(int64_t)((900 + 30 * noise(seed)) * NML_MIB);
    }
    for (int channel = 0; channel < CHANNELS; channel++) {
        struct nml_dimm *dimm = nml_record_add(&nml_dimm_schema, &machine->dimms);

        dimm->socket = channel / 8;
        dimm->size_bytes = is_filled(fault, channel) ? 32 * NML_GIB : 0;
        assert_ok(nml_string_set(&dimm->channel, nml_phrase_of("%c", 'A' + channel % 8).text));
        assert_ok(nml_string_set(&dimm->locator,
                                 nml_phrase_of("P%d_%s0", dimm->socket, dimm->channel).text));
        if (dimm->size_bytes) {
            dimm->speed_mts = dimm->rated_mts = fault == SLOW_DIMMS ? 2400 : 3200;
        }
        machine->nodes.items[(size_t)channel * machine->nodes.count / CHANNELS].memory_bytes +=
            dimm->size_bytes;
    }
    machine->dimms_listed = NML_ALL_SLOTS;
}

static void add_matrix(struct nml_snapshot *host, enum nml_measurement_kind kind, enum fault fault,
                       uint64_t *seed)
{
    static const double bandwidths[FAULT_COUNT] = {1, 1, 1, 0.76, 8 * 0.45, 0.8, 0.7};
    static const double latencies[FAULT_COUNT] = {1, 1.02, 1, 1.08, 1.7, 1.3, 1};
    const int nodes = host->machine.counts.nodes;
    const double host_factor = 1 + 0.015 * noise(seed);
    struct nml_measurement *matrix = server_add_measurement(host, kind);

    assert_ok(nml_string_set(&matrix->source, "numalens"));
    matrix->conditions.pattern =
        kind == NML_LATENCY_MATRIX ? NML_PATTERN_WINDOWED : NML_PATTERN_UNKNOWN;
    matrix->conditions.traffic =
        kind == NML_LATENCY_MATRIX ? NML_TRAFFIC_UNKNOWN : NML_TRAFFIC_READ;
    for (int cell = 0; cell < nodes * nodes; cell++) {
        const int row = cell / nodes;
        const int column = cell % nodes;
        const double distance =
            (double)nml_node_distance(&host->machine.nodes.items[row], column) / 10;
        const double channels = is_filled(fault, 2 * column + 1) ? 1 : 0.55;
        const double value = kind == NML_LATENCY_MATRIX
                                 ? 110 * pow(distance, 0.7) * latencies[fault]
                                 : 38 / distance * channels * bandwidths[fault];
        struct nml_point *point = server_add_cell(
            matrix, row, column, nml_round_figure(value * host_factor * (1 + 0.012 * noise(seed))));

        point->low = nml_round_figure(point->low);
        point->high = nml_round_figure(point->high);
        point->threads = kind == NML_LATENCY_MATRIX ? 1 : host->machine.counts.cores / nodes;
        point->size_bytes = 512 * NML_MIB;
        point->samples = 144;
        point->dropped_samples = 0;
        assert_ok(nml_point_set_cpus(point, &host->machine.nodes.items[row].cpus));
    }
}

void fleet_add_c2c(struct nml_snapshot *host, int cpus, int step, uint64_t seed)
{
    static const double by_relation[] = {9, 26, 96, 125, 245, 245};
    struct nml_measurement *c2c = server_add_measurement(host, NML_C2C);
    struct nml_place *places = nml_places_new(&host->machine);

    REQUIRE(places);
    for (int a = 0; a < cpus * step; a += step) {
        for (int b = a + step; b < cpus * step; b += step) {
            const double ns =
                by_relation[nml_relation_of(&places[a], &places[b])] * (1 + 0.04 * noise(&seed));
            struct nml_point *point =
                server_add_cell(c2c, NML_UNKNOWN, NML_UNKNOWN, nml_round_figure(ns));

            point->cpu_a = a;
            point->cpu_b = b;
            point->low = nml_round_figure(point->low);
            point->high = nml_round_figure(point->high);
            point->samples = 7;
            point->dropped_samples = 0;
        }
    }
    free(places);
    assert_ok(nml_analyze(&host->machine, c2c));
}

struct nml_snapshot *fleet_host_new(const char *name, uint64_t seed, enum fault fault)
{
    struct nml_snapshot *host =
        server_new((struct server_shape){2, fault == NUMA_OFF ? 1 : 8, 16, 64, true});
    struct nml_frequency_policy *policy =
        nml_record_add(&nml_frequency_policy_schema, &host->settings.frequency_policies);

    seed = nml_hash(seed);
    assert_ok(nml_string_set(&host->host.name, name));
    assert_ok(nml_string_set(&host->host.taken_at, "2026-01-01T00:00:00Z"));
    /* A harmless difference, which must neither make an outlier nor explain one. */
    assert_ok(nml_string_set(&host->host.kernel, seed % 8 ? "5.10.0-60" : "5.10.0-61"));
    assert_ok(nml_string_set(&host->machine.model, "Made-up 32-core processor"));
    server_set_command_line(host, nml_phrase_of("root=UUID=%llx quiet%s", (unsigned long long)seed,
                                                fault == NUMA_OFF ? " numa=off" : "")
                                      .text);
    policy->cpus = host->machine.cpus;
    assert_ok(nml_string_set(&policy->driver, "acpi-cpufreq"));
    assert_ok(nml_string_set(&policy->governor, fault == POWERSAVE ? "powersave" : "performance"));
    add_memory(&host->machine, fault, &seed);
    add_matrix(host, NML_LATENCY_MATRIX, fault, &seed);
    add_matrix(host, NML_BANDWIDTH_MATRIX, fault, &seed);
    return host;
}
