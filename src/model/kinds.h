/* The kinds of measurement. measure/experiments.c and view/kinds.c have a row for each, too. */
#pragma once

#include "base/string.h"

enum nml_measurement_kind {
    NML_MEASUREMENT_UNKNOWN,
    NML_LATENCY_MATRIX,
    NML_LATENCY_SWEEP,
    NML_BANDWIDTH_MATRIX,
    NML_LATENCY_BY_CPU,
    NML_LATENCY_DISTRIBUTION,
    NML_LOADED_LATENCY,
    NML_BANDWIDTH_MIX,
    NML_BANDWIDTH_SCALING,
    NML_BANDWIDTH_SWEEP,
    NML_C2C,
    NML_CACHE_TRANSFER,
    NML_RDMA,
    NML_QUEUE,
    NML_TRIAL,
    NML_FILLS,
    /* A new kind goes just above this, so that a table without its row fails to compile. */
    NML_KIND_COUNT,
};

/* What analyze/ looks for in the points. */
enum nml_analysis {
    NML_FIND_NOTHING,
    NML_FIND_PLATEAUS,
    NML_FIND_CLASSES,
    NML_FIND_MODES,
    NML_FIND_CLUSTERS,
    NML_FIND_LOAD_KNEE,
    NML_FIND_SCALING_KNEES,
    NML_FIND_SMALL_ARRAYS,
};

struct nml_kind {
    /* The name in JSON and CSV. */
    const char *name;
    /* NULL where it varies. */
    const char *unit;
    /* The keys that every point must have. */
    const char *coordinates;
    /* Keys that also identify a point, where the points have them. */
    const char *optional_coordinates;
    enum nml_analysis analysis;
    /* Where the unit varies, the measurement's conditions say this instead. */
    bool higher_is_better;
    bool may_be_zero;
};

const struct nml_kind *nml_kind_of(enum nml_measurement_kind kind);

extern const struct nml_names nml_measurement_kind_names;
