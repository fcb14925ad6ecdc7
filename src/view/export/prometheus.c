/* The text format of Prometheus. Scripts rely on the names and labels. */
#include "view/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "diagnose/verdict.h"
#include "view/kinds.h"

struct sample {
    char *labels;
    double value;
    size_t order;
};

/* One metric. Its samples are collected first, because a repeated one makes the file invalid. */
struct family {
    struct nml_text *out;
    NML_LIST(struct sample) samples;
    struct nml_text labels;
};

static void add_label(struct family *family, const char *name, const char *value)
{
    if (!value || !*value) {
        return;
    }
    nml_text_printf(&family->labels, "%s%s=\"", family->labels.length ? "," : "", name);
    for (; *value; value++) {
        nml_text_puts(&family->labels, *value == '\\' || *value == '"' ? "\\" : "");
        nml_text_add(&family->labels, value, 1);
    }
    nml_text_puts(&family->labels, "\"");
}

/* It gets the labels that were added since the last sample. An unknown value makes no sample. */
static void add_sample(struct family *family, double value)
{
    struct sample *sample = value >= 0 ? NML_LIST_ADD(&family->samples) : NULL;

    if (sample) {
        *sample =
            (struct sample){strdup(nml_text_string(&family->labels)), value, family->samples.count};
        family->samples.count -= !sample->labels;
    }
    family->out->failed |=
        nml_text_release(&family->labels) < 0 || (value >= 0 && !(sample && sample->labels));
}

/* Of those with the same labels, the latest comes first. */
static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    const int order = strverscmp(a->labels, b->labels);

    return order ? order : (a->order < b->order) - (a->order > b->order);
}

static void put_family(struct family *family, const char *name, const char *help)
{
    const char *last = NULL;

    NML_LIST_SORT(&family->samples, compare_samples);
    NML_FOR_EACH (sample, family->samples) {
        const bool labelled = *sample->labels;

        if (!last) {
            nml_text_printf(family->out, "# HELP numalens_%s %s\n# TYPE numalens_%s %s\n", name,
                            help, name, strstr(name, "_total") ? "counter" : "gauge");
        }
        if (!last || strcmp(last, sample->labels) != 0) {
            nml_text_printf(family->out, "numalens_%s%s%s%s %.15g\n", name, labelled ? "{" : "",
                            sample->labels, labelled ? "}" : "", sample->value);
        }
        last = sample->labels;
    }
    NML_FOR_EACH (sample, family->samples) {
        free(sample->labels);
    }
    free(family->samples.items);
    *family = (struct family){.out = family->out};
}

static void put_single(struct family *family, const char *name, const char *help, double value)
{
    add_sample(family, value);
    put_family(family, name, help);
}

static void add_node_sample(struct family *family, const struct nml_node *node, int64_t value)
{
    add_label(family, "node", nml_phrase_of("%d", node->id).text);
    add_sample(family, (double)value);
}

static void put_host(struct family *family, const struct nml_snapshot *snapshot)
{
    const struct nml_counts *counts = &snapshot->machine.counts;
    struct tm taken = {0};

    add_label(family, "model", snapshot->machine.model);
    add_label(family, "kernel", snapshot->host.kernel);
    put_single(family, "host_info",
               "Always 1; the labels give the processor model and the kernel version.", 1);
    if (snapshot->host.taken_at &&
        strptime(snapshot->host.taken_at, "%Y-%m-%dT%H:%M:%SZ", &taken)) {
        put_single(family, "snapshot_timestamp_seconds", "When the snapshot of the host was taken.",
                   (double)timegm(&taken));
    }
    put_single(family, "sockets", "Number of sockets.", counts->packages);
    put_single(family, "nodes", "Number of NUMA nodes that the kernel shows.", counts->nodes);
    put_single(family, "l3_groups", "Number of groups of cores that share an L3 cache.",
               counts->l3_groups);
    put_single(family, "cores", "Number of online cores.", counts->cores);
    put_single(family, "cpus", "Number of online CPUs.", counts->cpus);
    NML_FOR_EACH (node, snapshot->machine.nodes) {
        add_node_sample(family, node, node->memory_bytes);
    }
    put_family(family, "node_memory_bytes", "Memory size of each NUMA node.");
    NML_FOR_EACH (dimm, snapshot->machine.dimms) {
        add_label(family, "slot", dimm->locator);
        add_sample(family, (double)dimm->size_bytes);
    }
    put_family(family, "dimm_bytes", "Size of the module in each slot; 0 if it is empty.");
    NML_FOR_EACH (device, snapshot->machine.devices) {
        add_label(family, "device", device->name);
        add_sample(family, device->pcie.width);
    }
    put_family(family, "pcie_lanes", "Current number of lanes of each device's PCIe link.");
}

static void put_node_usage(struct family *family, const struct nml_snapshot *snapshot)
{
    static const struct {
        const char *name;
        const char *help;
        size_t offset;
    } figures[] = {
        {"node_free_bytes", "Free memory of each node.",
         offsetof(struct nml_node, usage.free_bytes)},
        {"node_cache_bytes", "Page cache of each node, without shared memory.",
         offsetof(struct nml_node, usage.cache_bytes)},
        {"node_shmem_bytes", "Shared memory and tmpfs of each node.",
         offsetof(struct nml_node, usage.shmem_bytes)},
        {"node_anonymous_bytes", "Anonymous memory of each node.",
         offsetof(struct nml_node, usage.anonymous_bytes)},
        {"node_hits_total", "Allocations that were meant for each node and made there (numa_hit).",
         offsetof(struct nml_node, counters.numa_hit)},
        {"node_spills_total",
         "Allocations that were meant for each node but made on another (numa_foreign).",
         offsetof(struct nml_node, counters.numa_foreign)},
    };
    const struct nml_machine *machine = &snapshot->machine;

    for (size_t i = 0; i < NML_COUNT(figures); i++) {
        NML_FOR_EACH (node, machine->nodes) {
            add_node_sample(family, node,
                            *(const int64_t *)((const char *)node + figures[i].offset));
        }
        put_family(family, figures[i].name, figures[i].help);
    }
    NML_FOR_EACH (node, machine->nodes) {
        add_node_sample(family, node, nml_node_room_bytes(node));
    }
    put_family(family, "node_room_bytes", "What each node can take without swapping or killing.");
    NML_FOR_EACH (node, machine->nodes) {
        add_node_sample(family, node, nml_node_huge_bytes(node));
    }
    put_family(family, "node_huge_pages_bytes", "Size of each node's pools of huge pages.");
    put_single(family, "zone_reclaim_mode", "The kernel's vm.zone_reclaim_mode; 0 is off.",
               snapshot->settings.zone_reclaim_mode);
}

static void put_verdict(struct family *family, const struct nml_snapshot *snapshot)
{
    for (enum nml_verdict verdict = NML_PROBLEMS; snapshot->verdict && verdict <= NML_INCONCLUSIVE;
         verdict++) {
        add_label(family, "verdict", nml_names_get(&nml_verdict_names, verdict));
        add_label(family, "scope", nml_verdict_is_of_processes(snapshot) ? "processes" : NULL);
        add_sample(family, verdict == snapshot->verdict);
    }
    put_family(family, "verdict",
               "1 for the verdict that holds: problems, clear, or inconclusive if too little "
               "could be checked.");
}

static void put_findings(struct family *family, const struct nml_snapshot *snapshot)
{
    int counts[NML_PROBLEM + 1] = {0};

    NML_FOR_EACH (finding, snapshot->findings) {
        add_label(family, "id", finding->id);
        add_label(family, "subject", finding->subject);
        add_label(family, "severity", nml_names_get(&nml_severity_names, finding->severity));
        add_label(family, "confidence", nml_names_get(&nml_confidence_names, finding->confidence));
        add_sample(family, 1);
        counts[finding->severity]++;
    }
    put_family(family, "finding", "1 for each finding; run numalens on the host for the details.");
    for (unsigned severity = NML_NOTE; !snapshot->findings.unknown && severity <= NML_PROBLEM;
         severity++) {
        add_label(family, "severity", nml_names_get(&nml_severity_names, severity));
        add_sample(family, counts[severity]);
    }
    put_family(family, "findings", "Number of findings of each severity.");
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        add_label(family, "id", check->id);
        add_sample(family, 1);
    }
    put_family(family, "check_skipped",
               "1 for each check that was skipped; numalens --verbose says why.");
}

static void add_points(struct family *family, const struct nml_measurement *measurement,
                       double scale)
{
    const struct nml_coordinates coordinates = nml_coordinates_of(measurement->kind);
    const struct nml_conditions *conditions = &measurement->conditions;
    bool varies_traffic = false;

    for (size_t i = 0; i < coordinates.count; i++) {
        varies_traffic |= strcmp(coordinates.fields[i]->key, "traffic") == 0;
    }
    NML_FOR_EACH (point, measurement->points) {
        for (size_t i = 0; i < coordinates.count; i++) {
            const struct nml_field *field = coordinates.fields[i];

            /* It differs from run to run, and each value would be a new series. */
            if (strcmp(field->key, "bandwidth_gbs") != 0) {
                add_label(family, field->key, nml_field_text(field, point).text);
            }
        }
        add_label(family, "device", point->device);
        add_label(family, "test", nml_names_get(&nml_rdma_test_names, point->test));
        add_label(family, "pattern", nml_names_get(&nml_pattern_names, conditions->pattern));
        if (!varies_traffic) {
            add_label(family, "traffic", nml_names_get(&nml_traffic_names, conditions->traffic));
        }
        add_label(family, "source", measurement->source);
        add_sample(family, nml_point_is_reliable(point) ? scale * point->value : NML_UNKNOWN);
    }
}

static void put_kind(struct family *family, const struct nml_snapshot *snapshot,
                     const struct nml_kind_view *view)
{
    NML_FOR_EACH (measurement, snapshot->measurements) {
        if (measurement->kind == view->kind) {
            add_points(family, measurement, view->metric.scale);
        }
    }
    put_family(family, view->metric.name,
               nml_phrase_of("%s; unreliable measurements are left out.", view->metric.help).text);
}

/* Metrics of one unit stay together: latencies, then bandwidths, and so on. */
static void put_measurements(struct family *family, const struct nml_snapshot *snapshot)
{
    bool written[NML_KIND_COUNT] = {false};

    for (enum nml_measurement_kind first = 1; first < NML_KIND_COUNT; first++) {
        const double scale = nml_kind_view_of(first)->metric.scale;

        for (enum nml_measurement_kind kind = first; kind < NML_KIND_COUNT; kind++) {
            const struct nml_kind_view *view = nml_kind_view_of(kind);

            if (view->metric.name && view->metric.scale == scale && !written[kind]) {
                put_kind(family, snapshot, view);
                written[kind] = true;
            }
        }
    }
}

static void write_metrics(struct nml_text *out, const struct nml_result *result)
{
    struct family family = {.out = out};

    put_host(&family, result->snapshot);
    put_node_usage(&family, result->snapshot);
    put_verdict(&family, result->snapshot);
    put_findings(&family, result->snapshot);
    put_measurements(&family, result->snapshot);
}

void nml_write_watch_metrics(struct nml_text *out, const struct nml_watch_counts *counts)
{
    struct family family = {.out = out};

    put_single(&family, "optimize_timestamp_seconds", "When this file was written.",
               (double)counts->at_seconds);
    put_single(&family, "optimize_looks_total", "Looks that were taken.", (double)counts->looks);
    for (enum nml_effect verdict = NML_FASTER; verdict <= NML_EFFECT_UNKNOWN; verdict++) {
        add_label(&family, "verdict", nml_names_get(&nml_effect_names, verdict));
        add_sample(&family, (double)counts->decisions[verdict]);
    }
    put_family(&family, "optimize_decisions_total", "Decisions with each verdict.");
    put_single(&family, "optimize_undone_total", "Placements that were kept, and later undone.",
               (double)counts->undone);
    put_single(&family, "optimize_groups", "Groups of threads that the last look found.",
               (double)counts->groups);
    put_single(&family, "optimize_placed_threads", "Threads that are placed now.",
               (double)counts->placed_threads);
    put_single(&family, "optimize_cpu_seconds_total", "CPU time that the watch has used.",
               counts->cpu_seconds);
}

const struct nml_format nml_prometheus_format = {
    .name = "prometheus",
    .suffix = ".prom",
    .contents = NML_CONTENT_METRICS,
    .write = write_metrics,
};
