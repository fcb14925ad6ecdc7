#include "view/captions.h"

#include "base/language.h"
#include "base/units.h"
#include "plan/candidates.h"

static const char *const origins[NML_ORIGIN_COUNT] = {
    [NML_OWN_L2] = TR_LATER("own L2"),
    [NML_OWN_L3] = TR_LATER("own L3 group"),
    [NML_LOCAL_CACHE] = TR_LATER("own or another L3 group"),
    [NML_OTHER_L3] = TR_LATER("another L3 group"),
    [NML_LOCAL_MEMORY] = TR_LATER("local memory"),
    [NML_REMOTE_CACHE] = TR_LATER("remote cache"),
    [NML_REMOTE_MEMORY] = TR_LATER("remote memory"),
    [NML_EXTENSION_MEMORY] = TR_LATER("extension memory (CXL)"),
    [NML_BEYOND_L1] = TR_LATER("beyond the L1"),
    [NML_BEYOND_L2] = TR_LATER("beyond the L2"),
    [NML_BEYOND_L3] = TR_LATER("beyond the last cache"),
    [NML_BEYOND_SOCKET] = TR_LATER("another socket"),
};

const char *nml_origin_label(enum nml_origin origin)
{
    return TR(origins[origin]);
}

const char *nml_transfer_label(enum nml_transfer transfer)
{
    static const char *const lines[] = {
        [NML_LOCAL_CLEAN] = TR_LATER("same socket, clean"),
        [NML_LOCAL_MODIFIED] = TR_LATER("same socket, modified"),
        [NML_REMOTE_WRITER_HOME] = TR_LATER("in the writer's memory"),
        [NML_REMOTE_READER_HOME] = TR_LATER("in the reader's memory"),
    };

    return TR(lines[transfer]);
}

const char *nml_domain_label(enum nml_domain domain)
{
    return (const char *[]){"", TR("one L3 group"), TR("one node")}[domain];
}

struct nml_phrase nml_value_phrase(double value)
{
    if (value >= 1e9) {
        return nml_phrase_of("%s G", nml_figure_phrase(value / 1e9).text);
    }
    return value >= 1e6 ? nml_phrase_of("%s M", nml_figure_phrase(value / 1e6).text)
                        : nml_figure_phrase(value);
}

struct nml_phrase nml_point_label(enum nml_measurement_kind kind, const struct nml_point *point)
{
    struct nml_phrase label = {{0}};

    switch (kind) {
    case NML_LATENCY_MATRIX:
    case NML_BANDWIDTH_MATRIX:
        return nml_phrase_of(TR("node %d to %d"), point->cpu_node, point->memory_node);
    case NML_LATENCY_SWEEP:
    case NML_BANDWIDTH_SWEEP:
        return nml_size_phrase(point->size_bytes);
    case NML_LATENCY_BY_CPU:
        return nml_phrase_of("CPU %d", point->cpu);
    case NML_LATENCY_DISTRIBUTION:
        return nml_phrase_of(TR("percentile %g"), point->percentile);
    case NML_LOADED_LATENCY:
        return nml_phrase_of(TR("delay %d"), point->delay);
    case NML_C2C:
        return nml_phrase_of(TR("CPUs %d and %d"), point->cpu_a, point->cpu_b);
    case NML_BANDWIDTH_MIX:
        label = nml_phrase_of("%s", nml_names_get(&nml_traffic_names, point->traffic));
        return point->delay > 0 ? nml_phrase_of(TR("%s, delay %d"), label.text, point->delay)
                                : label;
    case NML_BANDWIDTH_SCALING:
        label = nml_phrase_of(TR("%d thread%s"), point->threads, nml_plural(point->threads));
        return point->domain
                   ? nml_phrase_of(TR("%s, %s"), label.text, nml_domain_label(point->domain))
                   : label;
    case NML_CACHE_TRANSFER:
        label = nml_phrase_of(TR("node %d to %d"), point->writer_node, point->cpu_node);
        return point->writer_node >= 0
                   ? nml_phrase_of(TR("%s, %s"), label.text, nml_transfer_label(point->transfer))
                   : nml_phrase_of("%s", nml_transfer_label(point->transfer));
    case NML_RDMA:
        return point->cpu_node >= 0 ? nml_phrase_of(TR("from node %d"), point->cpu_node)
                                    : nml_size_phrase(point->message_bytes);
    case NML_QUEUE:
        return nml_phrase_of("%s, %s: %s", nml_names_get(&nml_queue_model_names, point->model),
                             nml_names_get(&nml_ring_kind_names, point->ring),
                             nml_arrangement_phrase(point->placement, point->cpu_node).text);
    case NML_TRIAL:
        return nml_arrangement_phrase(point->placement, point->cpu_node);
    default:
        return nml_phrase_of("%s", nml_origin_label(point->origin));
    }
}
