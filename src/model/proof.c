#include "model/proof.h"

static const char *const arrangements[] = {
    [NML_UNPINNED] = "unpinned",
    [NML_ON_SIBLINGS] = "smt-siblings",
    [NML_IN_ONE_L3] = "one-l3",
    [NML_IN_FEWEST_L3] = "fewest-l3",
    [NML_ACROSS_L3] = "other-l3",
    [NML_ACROSS_NODES] = "other-node",
    [NML_ACROSS_SOCKETS] = "other-socket",
    [NML_AS_CHAINED] = "chain",
    [NML_SPREAD] = "spread",
    [NML_NEAR_DEVICE] = "near",
    [NML_FAR_FROM_DEVICE] = "far",
    [NML_ON_NODE] = "node",
    [NML_INTERLEAVED] = "interleaved",
    [NML_AS_FOUND] = "current",
};
const struct nml_names nml_arrangement_names = NML_NAMES(arrangements);

static const char *const models[] = {
    [NML_ROUTE_WORKER] = "route-worker",
    [NML_PIPELINE] = "pipeline",
};
const struct nml_names nml_queue_model_names = NML_NAMES(models);

static const char *const rings[] = {
    [NML_RING_CLASSIC] = "classic",
    [NML_RING_TUNED] = "tuned",
};
const struct nml_names nml_ring_kind_names = NML_NAMES(rings);

static const char *const standing_names[] = {
    [NML_BEST] = "best",
    [NML_TIED] = "tied",
    [NML_WORSE] = "worse",
};
const struct nml_names nml_standing_names = NML_NAMES(standing_names);

static const char *const origins[] = {
    [NML_OWN_L2] = "own-l2",
    [NML_OWN_L3] = "own-l3",
    [NML_LOCAL_CACHE] = "local-cache",
    [NML_OTHER_L3] = "other-l3",
    [NML_LOCAL_MEMORY] = "local-memory",
    [NML_REMOTE_CACHE] = "remote-cache",
    [NML_REMOTE_MEMORY] = "remote-memory",
    [NML_EXTENSION_MEMORY] = "extension-memory",
    [NML_BEYOND_L1] = "beyond-l1",
    [NML_BEYOND_L2] = "beyond-l2",
    [NML_BEYOND_L3] = "beyond-l3",
    [NML_BEYOND_SOCKET] = "beyond-socket",
};
const struct nml_names nml_origin_names = NML_NAMES(origins);

static const struct nml_field usage_fields[] = {
    NML_FIELD(nml_usage, seconds, NML_NULLABLE),
    NML_FIELD(nml_usage, cpu_seconds, NML_NULLABLE),
    NML_FIELD(nml_usage, migrations, NML_NULLABLE),
    NML_FIELD(nml_usage, migrations_sampled, NML_NULLABLE),
    NML_FIELD(nml_usage, page_faults, NML_NULLABLE),
    NML_FIELD(nml_usage, memory_bytes, NML_NULLABLE),
    NML_FIELD(nml_usage, remote_page_share, NML_NULLABLE),
};
const struct nml_schema nml_usage_schema = NML_SCHEMA(nml_usage, usage_fields, 0);

static const struct nml_field server_fields[] = {
    NML_ENUM_FIELD(nml_tried_server, target_kind, NML_OPTIONAL, nml_selector_kind_names),
    NML_FIELD(nml_tried_server, target, NML_OPTIONAL),
    NML_FIELD(nml_tried_server, pid, NML_OPTIONAL),
    NML_FIELD(nml_tried_server, name, NML_OPTIONAL),
    NML_FIELD(nml_tried_server, load_cpus, NML_OPTIONAL),
    NML_FIELD(nml_tried_server, pages_moved, NML_OPTIONAL),
};
const struct nml_schema nml_tried_server_schema = NML_SCHEMA(nml_tried_server, server_fields, 0);
