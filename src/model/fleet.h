/* Many hosts, side by side. */
#pragma once

#include "model/finding.h"

/* The figures that sum up a host's measurements, the most informative first. */
enum nml_gauge {
    NML_LOCAL_BANDWIDTH,
    NML_SLOWEST_NODE_BANDWIDTH,
    NML_LOCAL_LATENCY,
    NML_SLOWEST_NODE_LATENCY,
    NML_REMOTE_BANDWIDTH,
    NML_REMOTE_LATENCY,
    NML_READ_BANDWIDTH,
    NML_RDMA_BANDWIDTH,
    NML_GAUGE_COUNT,
};

struct nml_gauges {
    /* NaN where there is no reliable measurement. */
    double of[NML_GAUGE_COUNT];
    struct json_t *foreign;
};

struct nml_member {
    char *name;
    char *source;
    char *taken_at;
    struct nml_gauges figures;
    enum nml_verdict verdict;
    char *verdict_reason;
    /* Ids. */
    struct nml_strings findings;
    struct json_t *foreign;
};

/* A gauge among the hosts of a group that measured it by the same method. */
struct nml_norm {
    char *figure;
    int hosts;
    double median;
    double low;
    double high;
    /* Beyond this a host is an outlier. Unknown where the hosts are too few to say. */
    double limit;
    struct json_t *foreign;
};

struct nml_outlier {
    char *host;
    /* The gauges in which it is slow; none if it only has less hardware. */
    struct nml_strings figures;
    /* The first of them, over its peers' median. */
    double ratio;
    /* The keys of the facts, or the ids of the findings, in which it differs from its peers. */
    struct nml_strings causes;
    char *summary;
    struct json_t *foreign;
};

/* Hosts that differ from the rest of their group in a fact. */
struct nml_oddity {
    char *key;
    char *label;
    char *value;
    /* NULL if no value is the commonest. `other` is then one of those that tie, on other_range. */
    char *usual;
    char *range;
    char *other;
    char *other_range;
    struct json_t *foreign;
};

struct nml_host_group {
    char *hardware;
    char *range;
    NML_LIST(struct nml_norm) norms;
    NML_LIST(struct nml_outlier) outliers;
    NML_LIST(struct nml_oddity) differences;
    NML_LIST(struct nml_member) hosts;
    struct json_t *foreign;
};

struct nml_common_finding {
    /* The example host's finding; `alike` says whether all others have the same summary. */
    struct nml_finding finding;
    char *example;
    char *range;
    int hosts;
    bool alike;
    struct json_t *foreign;
};

/* A file or a host that is not in the result. */
struct nml_omission {
    char *name;
    char *reason;
    struct json_t *foreign;
};

struct nml_fleet {
    int hosts;
    NML_LIST(struct nml_host_group) groups;
    NML_LIST(struct nml_common_finding) findings;
    NML_LIST(struct nml_omission) left_out;
    struct json_t *foreign;
};

extern const struct nml_schema nml_fleet_schema;
extern const struct nml_schema nml_host_group_schema;
extern const struct nml_schema nml_member_schema;
extern const struct nml_schema nml_norm_schema;
extern const struct nml_schema nml_outlier_schema;
extern const struct nml_schema nml_oddity_schema;
extern const struct nml_schema nml_common_finding_schema;
extern const struct nml_schema nml_omission_schema;

/* As in the JSON: "local_bandwidth_gbs". */
const char *nml_gauge_key(enum nml_gauge gauge);

/* NML_GAUGE_COUNT if there is none. */
enum nml_gauge nml_gauge_named(const char *key);

/* For people: "local bandwidth". */
const char *nml_gauge_label(enum nml_gauge gauge);

bool nml_gauge_is_latency(enum nml_gauge gauge);

int nml_fleet_leave_out(struct nml_fleet *fleet, const char *name, const char *reason);
size_t nml_fleet_count_outliers(const struct nml_fleet *fleet);
size_t nml_fleet_count_verdicts(const struct nml_fleet *fleet, enum nml_verdict verdict);

/* An outlier counts as a problem, and a host that was left out as inconclusive. */
enum nml_verdict nml_fleet_verdict(const struct nml_fleet *fleet);
