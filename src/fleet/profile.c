#include "fleet/profile.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/trust.h"
#include "base/hash.h"
#include "base/stats.h"
#include "fleet/method.h"
#include "fleet/names.h"
#include "load/load.h"
#include "model/host/topology.h"

/* With smaller messages, the adapter's message rate is the limit and not its link. */
#define LEAST_MESSAGE_BYTES 65536

struct sum {
    uint64_t test;
    double total;
    double least;
    double most;
    double spread;
    int count;
    int threads;
    bool unreliable;
};

static void add_point(struct sum *sum, const struct nml_point *point)
{
    sum->least = sum->count ? fmin(sum->least, point->value) : point->value;
    sum->most = fmax(sum->most, point->value);
    sum->total += point->value;
    /* An interval for a rerun is about twice as wide as from the 10th to the 90th percentile. */
    sum->spread += nml_point_half_spread(point) / (point->rounds > 1 ? 2 : 1);
    sum->threads += NML_MAX(point->threads, 0);
    sum->unreliable |= !nml_point_is_reliable(point);
    sum->count++;
}

static void set_gauge(struct nml_gauge_reading *gauges, enum nml_gauge gauge, const struct sum *sum,
                      double value, uint64_t method)
{
    if (sum->count > 0 && !sum->unreliable) {
        gauges[gauge] = (struct nml_gauge_reading){nml_round_figure(value),
                                                   sum->spread / sum->count, method, sum->test};
    }
}

/* A run on some of the cores cannot be compared with one on all. 0 if it used all of them. */
static uint64_t coverage_of(const struct nml_machine *machine, const struct nml_idset *nodes,
                            const struct sum *sum)
{
    const struct nml_idset cpus = nml_cpus_of_nodes(machine, nodes);

    if (sum->threads == 0 || machine->cores.count == 0 ||
        sum->threads == nml_count_cores(machine, &cpus)) {
        return 0;
    }
    return nml_hash((uint64_t)sum->threads);
}

static void read_matrix(const struct nml_snapshot *snapshot, enum nml_measurement_kind kind,
                        struct nml_gauge_reading *gauges)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_measurement *matrix = nml_trusted_matrix(snapshot, kind);
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const struct nml_idset complete_nodes = nml_idset_and(&with_cpus, &with_memory);
    struct sum local = {0};
    struct sum remote = {0};
    uint64_t method;
    uint64_t by_node;

    if (!matrix || matrix->incomplete) {
        return;
    }
    NML_FOR_EACH (point, matrix->points) {
        add_point(point->cpu_node == point->memory_node ? &local : &remote, point);
    }
    method = local.test = remote.test = nml_method_of(matrix);
    if (kind == NML_BANDWIDTH_MATRIX) {
        method ^= coverage_of(machine, &complete_nodes, &local) ^
                  (uint64_t)NML_MAX(nml_idset_count(&complete_nodes) - local.count, 0);
    }
    /* One node's figure, or one path's, depends on how the machine is divided into nodes. */
    by_node = nml_hash(method ^ nml_hash((uint64_t)local.count << 32 | (uint64_t)remote.count));
    if (kind == NML_BANDWIDTH_MATRIX) {
        set_gauge(gauges, NML_LOCAL_BANDWIDTH, &local, local.total, method);
        set_gauge(gauges, NML_REMOTE_BANDWIDTH, &remote, remote.total / remote.count, by_node);
    } else {
        set_gauge(gauges, NML_LOCAL_LATENCY, &local, local.total / local.count, method);
        set_gauge(gauges, NML_REMOTE_LATENCY, &remote, remote.total / remote.count, by_node);
    }
    if (local.count > 1) {
        const bool bandwidth = kind == NML_BANDWIDTH_MATRIX;

        set_gauge(gauges, bandwidth ? NML_SLOWEST_NODE_BANDWIDTH : NML_SLOWEST_NODE_LATENCY, &local,
                  bandwidth ? local.least : local.most, by_node);
    }
}

/* Of several runs, the best: nothing makes a run faster than its machine. */
static void read_run(const struct nml_machine *machine, const struct nml_measurement *run,
                     struct nml_gauge_reading *gauges)
{
    const bool is_rdma = run->kind == NML_RDMA;
    const enum nml_gauge gauge = is_rdma ? NML_RDMA_BANDWIDTH : NML_READ_BANDWIDTH;
    const struct nml_idset nodes = nml_node_ids(machine);
    struct sum sum = {.test = nml_method_of(run)};

    NML_FOR_EACH (point, run->points) {
        if (is_rdma ? point->message_bytes >= LEAST_MESSAGE_BYTES
                    : point->traffic == NML_TRAFFIC_READ && point->delay <= 0) {
            add_point(&sum, point);
        }
    }
    if (!(gauges[gauge].value > sum.most)) {
        set_gauge(gauges, gauge, &sum, sum.most,
                  sum.test ^ (is_rdma ? 0 : coverage_of(machine, &nodes, &sum)));
    }
}

void nml_gauges_read(const struct nml_snapshot *snapshot, struct nml_gauge_reading *gauges)
{
    for (size_t i = 0; i < NML_GAUGE_COUNT; i++) {
        gauges[i] = (struct nml_gauge_reading){.value = NAN};
    }
    read_matrix(snapshot, NML_LATENCY_MATRIX, gauges);
    read_matrix(snapshot, NML_BANDWIDTH_MATRIX, gauges);
    NML_FOR_EACH (run, snapshot->measurements) {
        if (run->kind == NML_RDMA ||
            (run->kind == NML_BANDWIDTH_MIX && run->conditions.host_busy != NML_YES)) {
            read_run(&snapshot->machine, run, gauges);
        }
    }
}

static int set_name(struct nml_profile *profile, const struct nml_host *host, const char *source)
{
    static const char placeholders[] = "localhost localhost.localdomain (none)";

    profile->names_itself =
        host->collected_as ||
        (host->name && *host->name && !nml_string_has_word(placeholders, " ", host->name));
    if (profile->names_itself) {
        return nml_string_set(&profile->name, host->collected_as ? host->collected_as : host->name);
    }
    return nml_string_set(&profile->name, nml_host_of_path(source).text);
}

int nml_profile_make(struct nml_snapshot *snapshot, const char *source, struct nml_profile *profile,
                     struct nml_error *error)
{
    bool has_content = snapshot->measurements.count > 0;

    *profile = (struct nml_profile){.verdict = snapshot->verdict,
                                    .is_guest = snapshot->machine.virtual_machine == NML_YES};
    if (nml_facts_read(snapshot, profile->facts) < 0 ||
        set_name(profile, &snapshot->host, source) < 0 ||
        nml_string_set(&profile->source, source) < 0 ||
        nml_string_set(&profile->warning, nml_later_release_warning(snapshot)) < 0 ||
        nml_string_set(&profile->verdict_reason, snapshot->verdict_reason) < 0 ||
        nml_string_set(&profile->taken_at, snapshot->host.taken_at) < 0) {
        return -ENOMEM;
    }
    nml_gauges_read(snapshot, profile->gauges);
    nml_list_store(&profile->findings, nml_list_load(&snapshot->findings));
    nml_list_store(&snapshot->findings, (struct nml_any_list){0});
    profile->ignored_findings = snapshot->ignored_findings;
    snapshot->ignored_findings = (struct nml_strings){.unknown = true};
    for (size_t id = 0; id < NML_FACT_COUNT; id++) {
        has_content |= profile->facts[id].text != NULL;
    }
    return has_content
               ? 0
               : NML_FAIL(error, -EINVAL, "it has no hardware, settings or measurements of a host");
}

void nml_profile_release(struct nml_profile *profile)
{
    free(profile->name);
    free(profile->source);
    free(profile->taken_at);
    free(profile->warning);
    free(profile->verdict_reason);
    nml_strings_release(&profile->ignored_findings);
    nml_facts_release(profile->facts);
    nml_records_clear(&nml_finding_schema, &profile->findings);
    *profile = (struct nml_profile){0};
}
