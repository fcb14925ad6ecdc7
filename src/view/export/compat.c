#include "view/export/compat.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "measure/mlc_terms.h"
#include "model/host/topology.h"

#define MB_PER_GB 1000

static const char units_line[] = "Bandwidths are in MB/sec (1 MB/sec = 1,000,000 Bytes/sec)\n";

void nml_view_mlc_banner(struct nml_text *out, const char *version, char *const *arguments)
{
    /* Scripts take the sixth word, and PerfSpect would read three parts as a row of figures. */
    nml_text_printf(out, "numalens memory latency stand-in - v%.*s\n",
                    (int)(strrchr(version, '.') - version), version);
    if (!*arguments) {
        return;
    }
    nml_text_puts(out, "Command line parameters: ");
    for (; *arguments; arguments++) {
        char *word = NULL;

        out->failed |= nml_string_set(&word, *arguments) < 0;
        nml_text_printf(out, "%s ", word ? word : "");
        free(word);
    }
    nml_text_puts(out, "\n\n");
}

void nml_view_mlc_buffer(struct nml_text *out, const struct nml_mlc_result *result)
{
    const struct nml_measurement *measurement = result->measurement;
    const struct nml_point *point = measurement->points.items;
    const struct nml_request *request = result->request;
    const enum nml_traffic traffic = request->without_writes ? NML_TRAFFIC_TRIAD : request->traffic;
    double mib = (double)point->size_bytes / (double)NML_MIB;

    if (measurement->kind == NML_LATENCY_MATRIX) {
        nml_text_printf(out, "Using buffer size of %.3fMiB\n", mib);
    } else if (measurement->kind != NML_CACHE_TRANSFER) {
        mib = request->thread_bytes > 0 && !request->load.teams.count
                  ? (double)request->thread_bytes / (double)NML_MIB
                  : mib / point->threads / nml_buffers_per_thread(traffic);
        nml_text_printf(out,
                        "Using buffer size of %.3fMiB/thread for reads and an additional "
                        "%.3fMiB/thread for writes\n%s",
                        mib, mib, measurement->kind == NML_BANDWIDTH_MATRIX ? "" : "\n");
    }
}

static void put_threads(struct nml_text *out, const struct nml_request *request)
{
    nml_text_printf(out, "Using %s from each core if Hyper-threading is enabled\n",
                    request->threads == NML_EVERY_CPU ? "all the threads" : "only one thread");
}

static void put_traffic(struct nml_text *out, const struct nml_request *request)
{
    bool reads = request->traffic == NML_TRAFFIC_READ;

    NML_FOR_EACH (team, request->load.teams) {
        reads &= team->traffic == NML_TRAFFIC_READ;
    }
    put_threads(out, request);
    nml_text_puts(out, reads ? "Using Read-only traffic type\n" : "");
}

/* A dash says that a node has no memory, so a node that we may not use gets no column. */
static void put_matrix(struct nml_text *out, const struct nml_mlc_result *result, int width,
                       double scale)
{
    const struct nml_measurement *matrix = result->measurement;
    const struct nml_point *end = matrix->points.items + matrix->points.count;
    const struct nml_idset all = nml_node_ids(result->machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(result->machine);
    struct nml_idset columns = nml_idset_minus(&all, &with_memory);

    NML_FOR_EACH (point, matrix->points) {
        nml_idset_add(&columns, point->memory_node);
    }
    nml_text_printf(out, "\t\tNuma node\n%s", result->request->row_per_cpu ? "CPU" : "Numa node");
    NML_FOR_EACH_ID (node, &columns) {
        nml_text_printf(out, "\t%6d", node);
    }
    for (const struct nml_point *point = matrix->points.items; point < end;) {
        nml_text_printf(out, "\n%8d", point->cpu >= 0 ? point->cpu : point->cpu_node);
        NML_FOR_EACH_ID (node, &columns) {
            if (point < end && point->memory_node == node) {
                nml_text_printf(out, "\t%*.1f", width, scale * point++->value);
            } else {
                nml_text_puts(out, "\t-");
            }
        }
    }
    nml_text_puts(out, "\n");
}

void nml_view_mlc_latency_matrix(struct nml_text *out, const struct nml_mlc_result *result)
{
    nml_text_puts(out, "Measuring idle latencies for random access (in ns)...\n");
    put_matrix(out, result, 6, 1);
}

void nml_view_mlc_bandwidth_matrix(struct nml_text *out, const struct nml_mlc_result *result)
{
    nml_text_printf(out, "Measuring Memory Bandwidths between nodes within system\n%s", units_line);
    put_traffic(out, result->request);
    put_matrix(out, result, 7, MB_PER_GB);
}

void nml_view_mlc_idle(struct nml_text *out, const struct nml_mlc_result *result)
{
    const double ns = result->measurement->points.items[0].value;

    nml_text_printf(out, "Each iteration took %.1f base frequency clocks (\t%.1f\tns)\n",
                    ns * result->base_ghz, ns);
}

static void put_mixes(struct nml_text *out, const struct nml_mlc_result *result, int decimals)
{
    static const char *const labels[] = {
        [NML_TRAFFIC_READ] = "ALL Reads",          [NML_TRAFFIC_3_1] = "3:1 Reads-Writes",
        [NML_TRAFFIC_2_1] = "2:1 Reads-Writes",    [NML_TRAFFIC_1_1] = "1:1 Reads-Writes",
        [NML_TRAFFIC_TRIAD] = "Stream-triad like",
    };

    nml_text_puts(out, units_line);
    put_threads(out, result->request);
    nml_text_puts(out, "Using traffic with the following read-write ratios\n");
    NML_FOR_EACH (point, result->measurement->points) {
        nml_text_printf(out, "%-17s:\t%.*f\n", labels[point->traffic], decimals,
                        MB_PER_GB * point->value);
    }
}

void nml_view_mlc_peak(struct nml_text *out, const struct nml_mlc_result *result)
{
    nml_text_puts(out, "Measuring Peak Injection Memory Bandwidths for the system\n");
    put_mixes(out, result, 1);
}

void nml_view_mlc_maximum(struct nml_text *out, const struct nml_mlc_result *result)
{
    nml_text_puts(out, "Measuring Maximum Memory Bandwidths for the system\n"
                       "Will take several minutes to complete as multiple injection rates will be "
                       "tried to get the best bandwidth\n");
    put_mixes(out, result, 2);
    nml_text_puts(out, "\n");
}

void nml_view_mlc_loaded(struct nml_text *out, const struct nml_mlc_result *result)
{
    const struct nml_load_request *load = &result->request->load;

    nml_text_puts(out, "Measuring Loaded Latencies for the system\n");
    put_traffic(out, result->request);
    nml_text_puts(out, "Inject\tLatency\tBandwidth\nDelay\t(ns)\tMB/sec\n"
                       "==========================\n");
    /* In the order asked for; a delay that was asked for twice has two points. */
    NML_FOR_EACH (delay, load->delays) {
        size_t earlier = 0;

        for (const size_t *other = load->delays.items; other < delay; other++) {
            earlier += *other == *delay;
        }
        NML_FOR_EACH (point, result->measurement->points) {
            if ((size_t)point->delay == *delay && earlier-- == 0) {
                nml_text_printf(out, " %05d\t%6.2f\t%9.1f\n",
                                point->delay / NML_CYCLES_PER_MLC_DELAY,
                                load->alone ? 0 : point->value,
                                MB_PER_GB * (load->alone ? point->value : point->bandwidth_gbs));
            }
        }
    }
}

static void put_remote_transfers(struct nml_text *out, const struct nml_measurement *transfers,
                                 enum nml_transfer transfer)
{
    const struct nml_point *point = NULL;
    struct nml_idset nodes = {0};
    const char *separator = "";

    NML_FOR_EACH (each, transfers->points) {
        if (each->transfer == transfer) {
            point = point ? point : each;
            nml_idset_add(&nodes, each->writer_node);
        }
    }
    if (!point) {
        return;
    }
    nml_text_printf(out,
                    "Remote Socket L2->L2 HITM latency (data address homed in %s socket)\n"
                    "\t\t\tReader Numa Node\nWriter Numa Node",
                    transfer == NML_REMOTE_WRITER_HOME ? "writer" : "reader");
    NML_FOR_EACH_ID (node, &nodes) {
        nml_text_printf(out, "%s%6d", separator, node);
        separator = "\t";
    }
    NML_FOR_EACH_ID (writer, &nodes) {
        nml_text_printf(out, "\n%13d", writer);
        NML_FOR_EACH_ID (reader, &nodes) {
            const struct nml_point *cell = point;

            while (writer != reader && (cell->writer_node != writer || cell->cpu_node != reader)) {
                cell++;
            }
            nml_text_puts(out, writer == reader ? "\t     -"
                                                : nml_phrase_of("\t%6.1f", cell->value).text);
        }
    }
    nml_text_puts(out, "\n");
}

void nml_view_mlc_transfers(struct nml_text *out, const struct nml_mlc_result *result)
{
    nml_text_puts(out, "Measuring cache-to-cache transfer latency (in ns)...\n");
    NML_FOR_EACH (point, result->measurement->points) {
        if (point->transfer <= NML_LOCAL_MODIFIED) {
            nml_text_printf(out, "Local Socket L2->L2 %-4s latency\t%.1f\n",
                            point->transfer == NML_LOCAL_CLEAN ? "HIT" : "HITM", point->value);
        }
    }
    put_remote_transfers(out, result->measurement, NML_REMOTE_WRITER_HOME);
    put_remote_transfers(out, result->measurement, NML_REMOTE_READER_HOME);
}

void nml_view_lat_mem_rd(struct nml_text *out, const struct nml_measurement *sweep)
{
    nml_text_printf(out, "\"stride=%lld\n", (long long)sweep->conditions.stride_bytes);
    NML_FOR_EACH (point, sweep->points) {
        nml_text_printf(out, "%.5f %.3f\n", (double)point->size_bytes / (double)NML_MIB,
                        point->value);
    }
}
