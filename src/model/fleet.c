#include "model/fleet.h"

#include <string.h>

#include "base/error.h"
#include "base/language.h"

#define MOST_HOSTS 10000000

#define GAUGE(gauge, name)                                       \
    [gauge] = {.key = (name),                                    \
               .offset = offsetof(struct nml_gauges, of[gauge]), \
               .type = NML_FIELD_REAL,                           \
               .presence = NML_OPTIONAL}

static const struct nml_field gauges_fields[] = {
    GAUGE(NML_LOCAL_BANDWIDTH, "local_bandwidth_gbs"),
    GAUGE(NML_SLOWEST_NODE_BANDWIDTH, "slowest_node_bandwidth_gbs"),
    GAUGE(NML_LOCAL_LATENCY, "local_latency_ns"),
    GAUGE(NML_SLOWEST_NODE_LATENCY, "slowest_node_latency_ns"),
    GAUGE(NML_REMOTE_BANDWIDTH, "remote_bandwidth_gbs"),
    GAUGE(NML_REMOTE_LATENCY, "remote_latency_ns"),
    GAUGE(NML_READ_BANDWIDTH, "read_bandwidth_gbs"),
    GAUGE(NML_RDMA_BANDWIDTH, "rdma_bandwidth_gbs"),
};
static const struct nml_schema gauges_schema = NML_SCHEMA(nml_gauges, gauges_fields, 0);

static const char *const gauge_labels[] = {
    [NML_LOCAL_BANDWIDTH] = TR_LATER("local bandwidth"),
    [NML_SLOWEST_NODE_BANDWIDTH] = TR_LATER("slowest node's bandwidth"),
    [NML_LOCAL_LATENCY] = TR_LATER("local latency"),
    [NML_SLOWEST_NODE_LATENCY] = TR_LATER("slowest node's latency"),
    [NML_REMOTE_BANDWIDTH] = TR_LATER("remote bandwidth"),
    [NML_REMOTE_LATENCY] = TR_LATER("remote latency"),
    [NML_READ_BANDWIDTH] = TR_LATER("whole machine's bandwidth"),
    [NML_RDMA_BANDWIDTH] = TR_LATER("RDMA bandwidth"),
};

static const struct nml_field member_fields[] = {
    NML_FIELD(nml_member, name, NML_REQUIRED),
    NML_FIELD(nml_member, source, NML_NULLABLE),
    NML_FIELD(nml_member, taken_at, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_member, figures, NML_NULLABLE, gauges_schema),
    NML_ENUM_FIELD(nml_member, verdict, NML_OPTIONAL, nml_verdict_names),
    NML_FIELD(nml_member, verdict_reason, NML_OPTIONAL),
    NML_FIELD(nml_member, findings, NML_NULLABLE),
};
const struct nml_schema nml_member_schema = NML_SCHEMA(nml_member, member_fields, MOST_HOSTS);

static const struct nml_field norm_fields[] = {
    NML_FIELD(nml_norm, figure, NML_REQUIRED), NML_FIELD(nml_norm, hosts, NML_NULLABLE),
    NML_FIELD(nml_norm, median, NML_NULLABLE), NML_FIELD(nml_norm, low, NML_NULLABLE),
    NML_FIELD(nml_norm, high, NML_NULLABLE),   NML_FIELD(nml_norm, limit, NML_NULLABLE),
};
const struct nml_schema nml_norm_schema = NML_SCHEMA(nml_norm, norm_fields, MOST_HOSTS);

static const struct nml_field outlier_fields[] = {
    NML_FIELD(nml_outlier, host, NML_REQUIRED),    NML_FIELD(nml_outlier, figures, NML_NULLABLE),
    NML_FIELD(nml_outlier, ratio, NML_NULLABLE),   NML_FIELD(nml_outlier, causes, NML_NULLABLE),
    NML_FIELD(nml_outlier, summary, NML_NULLABLE),
};
const struct nml_schema nml_outlier_schema = NML_SCHEMA(nml_outlier, outlier_fields, MOST_HOSTS);

static const struct nml_field oddity_fields[] = {
    NML_FIELD(nml_oddity, key, NML_REQUIRED),         NML_FIELD(nml_oddity, label, NML_NULLABLE),
    NML_FIELD(nml_oddity, value, NML_NULLABLE),       NML_FIELD(nml_oddity, usual, NML_NULLABLE),
    NML_FIELD(nml_oddity, range, NML_NULLABLE),       NML_FIELD(nml_oddity, other, NML_OPTIONAL),
    NML_FIELD(nml_oddity, other_range, NML_OPTIONAL),
};
const struct nml_schema nml_oddity_schema = NML_SCHEMA(nml_oddity, oddity_fields, MOST_HOSTS);

static const struct nml_field host_group_fields[] = {
    NML_FIELD(nml_host_group, hardware, NML_NULLABLE),
    NML_FIELD(nml_host_group, range, NML_NULLABLE),
    NML_RECORDS_FIELD(nml_host_group, norms, NML_NULLABLE, nml_norm_schema),
    NML_RECORDS_FIELD(nml_host_group, outliers, NML_NULLABLE, nml_outlier_schema),
    NML_RECORDS_FIELD(nml_host_group, differences, NML_NULLABLE, nml_oddity_schema),
    NML_RECORDS_FIELD(nml_host_group, hosts, NML_NULLABLE, nml_member_schema),
};
const struct nml_schema nml_host_group_schema =
    NML_SCHEMA(nml_host_group, host_group_fields, MOST_HOSTS);

static const struct nml_field common_finding_fields[] = {
    NML_FIELD(nml_common_finding, hosts, NML_NULLABLE),
    NML_FIELD(nml_common_finding, range, NML_NULLABLE),
    NML_FIELD(nml_common_finding, example, NML_NULLABLE),
    NML_FIELD(nml_common_finding, alike, NML_NULLABLE),
    NML_RECORD_FIELD(nml_common_finding, finding, NML_REQUIRED, nml_finding_schema),
};
const struct nml_schema nml_common_finding_schema =
    NML_SCHEMA(nml_common_finding, common_finding_fields, MOST_HOSTS);

static const struct nml_field omission_fields[] = {
    NML_FIELD(nml_omission, name, NML_REQUIRED),
    NML_FIELD(nml_omission, reason, NML_NULLABLE),
};
const struct nml_schema nml_omission_schema = NML_SCHEMA(nml_omission, omission_fields, MOST_HOSTS);

static const struct nml_field fleet_fields[] = {
    NML_FIELD(nml_fleet, hosts, NML_NULLABLE),
    NML_RECORDS_FIELD(nml_fleet, groups, NML_NULLABLE, nml_host_group_schema),
    NML_RECORDS_FIELD(nml_fleet, findings, NML_NULLABLE, nml_common_finding_schema),
    NML_RECORDS_FIELD(nml_fleet, left_out, NML_NULLABLE, nml_omission_schema),
};
const struct nml_schema nml_fleet_schema = NML_SCHEMA(nml_fleet, fleet_fields, 0);

const char *nml_gauge_key(enum nml_gauge gauge)
{
    return gauges_fields[gauge].key;
}

enum nml_gauge nml_gauge_named(const char *key)
{
    enum nml_gauge gauge = 0;

    while (gauge < NML_GAUGE_COUNT && strcmp(nml_gauge_key(gauge), key) != 0) {
        gauge++;
    }
    return gauge;
}

const char *nml_gauge_label(enum nml_gauge gauge)
{
    return TR(gauge_labels[gauge]);
}

bool nml_gauge_is_latency(enum nml_gauge gauge)
{
    return strstr(nml_gauge_key(gauge), "_ns") != NULL;
}

int nml_fleet_leave_out(struct nml_fleet *fleet, const char *name, const char *reason)
{
    struct nml_omission *omission = nml_record_add(&nml_omission_schema, &fleet->left_out);

    return omission && nml_string_set(&omission->name, name) == 0
               ? nml_string_set(&omission->reason, reason)
               : -ENOMEM;
}

size_t nml_fleet_count_outliers(const struct nml_fleet *fleet)
{
    size_t count = 0;

    NML_FOR_EACH (group, fleet->groups) {
        count += group->outliers.count;
    }
    return count;
}

size_t nml_fleet_count_verdicts(const struct nml_fleet *fleet, enum nml_verdict verdict)
{
    size_t count = 0;

    NML_FOR_EACH (group, fleet->groups) {
        NML_FOR_EACH (member, group->hosts) {
            count += member->verdict == verdict;
        }
    }
    return count;
}

enum nml_verdict nml_fleet_verdict(const struct nml_fleet *fleet)
{
    if (nml_fleet_count_outliers(fleet) > 0 || nml_fleet_count_verdicts(fleet, NML_PROBLEMS) > 0) {
        return NML_PROBLEMS;
    }
    return fleet->hosts > 0 && fleet->left_out.count == 0 &&
                   nml_fleet_count_verdicts(fleet, NML_CLEAR) == (size_t)fleet->hosts
               ? NML_CLEAR
               : NML_INCONCLUSIVE;
}
