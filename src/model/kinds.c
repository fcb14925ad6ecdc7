#include "model/kinds.h"

static const struct nml_kind kinds[] = {
    [NML_LATENCY_MATRIX] = {"latency-matrix", "ns", "cpu_node memory_node", "", NML_FIND_NOTHING,
                            false, false},
    [NML_LATENCY_SWEEP] = {"latency-sweep", "ns", "size_bytes", "", NML_FIND_PLATEAUS, false,
                           false},
    [NML_BANDWIDTH_MATRIX] = {"bandwidth-matrix", "GB/s", "cpu_node memory_node", "",
                              NML_FIND_NOTHING, true, false},
    [NML_LATENCY_BY_CPU] = {"latency-by-cpu", "ns", "cpu", "", NML_FIND_CLASSES, false, false},
    [NML_LATENCY_DISTRIBUTION] = {"latency-distribution", "ns", "percentile", "", NML_FIND_MODES,
                                  false, false},
    [NML_LOADED_LATENCY] = {"loaded-latency", "ns", "delay bandwidth_gbs", "", NML_FIND_LOAD_KNEE,
                            false, false},
    [NML_BANDWIDTH_MIX] = {"bandwidth-mix", "GB/s", "traffic", "delay", NML_FIND_SMALL_ARRAYS, true,
                           false},
    [NML_BANDWIDTH_SCALING] = {"bandwidth-scaling", "GB/s", "threads", "domain",
                               NML_FIND_SCALING_KNEES, true, false},
    [NML_BANDWIDTH_SWEEP] = {"bandwidth-sweep", "GB/s", "size_bytes", "", NML_FIND_PLATEAUS, true,
                             false},
    [NML_C2C] = {"c2c", "ns", "cpu_a cpu_b", "", NML_FIND_CLUSTERS, false, false},
    [NML_CACHE_TRANSFER] = {"cache-transfer", "ns", "transfer", "writer_node cpu_node",
                            NML_FIND_NOTHING, false, false},
    [NML_RDMA] = {"rdma", "GB/s", "message_bytes", "cpu_node", NML_FIND_NOTHING, true, false},
    [NML_QUEUE] = {"queue", "items/s", "model ring placement cpus", "", NML_FIND_NOTHING, true,
                   false},
    [NML_TRIAL] = {"trial", NULL, "placement", "cpu_node", NML_FIND_NOTHING, false, true},
    [NML_FILLS] = {"fills", "count", "origin", "", NML_FIND_NOTHING, false, true},
};
_Static_assert(NML_COUNT(kinds) == NML_KIND_COUNT, "every kind of measurement needs a row");

const struct nml_names nml_measurement_kind_names = NML_NAMES_OF_ROWS(kinds);

const struct nml_kind *nml_kind_of(enum nml_measurement_kind kind)
{
    return &kinds[kind];
}
