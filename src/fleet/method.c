#include "fleet/method.h"

#include "base/hash.h"
#include "base/language.h"

/* Each aspect is a text, or NULL where it is unknown or does not apply. */

static const char *tool_of(const struct nml_measurement *measurement)
{
    const bool emulates_mlc = measurement->source_version &&
                              nml_string_starts_with(measurement->source_version, "stand-in");

    /* `numalens rdma` runs perftest. */
    if (measurement->kind == NML_RDMA) {
        return NULL;
    }
    return emulates_mlc ? "numalens mlc" : measurement->source;
}

static const char *order_of(const struct nml_measurement *measurement)
{
    const struct nml_conditions *conditions = &measurement->conditions;

    if (conditions->pattern == NML_PATTERN_SEQUENTIAL) {
        return conditions->prefetchers_off == NML_YES ? TR("sequential with prefetchers off")
                                                      : TR("sequential");
    }
    return conditions->pattern ? TR("random") : NULL;
}

/* MLC shuffles within a window, as our windowed chase does. */
static const char *tlb_of(const struct nml_measurement *measurement)
{
    const struct nml_conditions *conditions = &measurement->conditions;

    if (conditions->pattern == NML_PATTERN_RANDOM && !nml_measurement_is_from(measurement, "mlc")) {
        return conditions->huge_page_share > 0.5 ? TR("included, on huge pages") : TR("included");
    }
    return conditions->pattern ? TR("left out") : NULL;
}

static const char *traffic_of(const struct nml_measurement *measurement)
{
    return nml_names_get(&nml_traffic_names, measurement->conditions.traffic);
}

static const char *test_of(const struct nml_measurement *measurement)
{
    return measurement->points.count
               ? nml_names_get(&nml_rdma_test_names, measurement->points.items[0].test)
               : NULL;
}

static const char *path_of(const struct nml_measurement *measurement)
{
    return (const char *[]){NULL, TR("over the wire"),
                            TR("on one host")}[measurement->conditions.loopback];
}

static const char *direction_of(const struct nml_measurement *measurement)
{
    return measurement->conditions.bidirectional == NML_YES ? TR("both directions together")
                                                            : TR("one direction");
}

static const char *memory_of(const struct nml_measurement *measurement)
{
    return measurement->conditions.gpu_memory == NML_YES ? TR("GPU memory") : TR("main memory");
}

static const char *unit_of(const struct nml_measurement *measurement)
{
    return measurement->conditions.metric ? measurement->conditions.metric : measurement->unit;
}

static const char *load_of(const struct nml_measurement *measurement)
{
    /* A latency test drops disturbed samples, but other work always takes some of the bandwidth. */
    if (!nml_higher_is_better(measurement)) {
        return NULL;
    }
    return measurement->conditions.host_busy == NML_YES ? TR("busy") : TR("idle");
}

static const char *fills_of(const struct nml_measurement *measurement)
{
    return measurement->conditions.counts_loads == NML_YES ? TR("retired loads") : TR("fills");
}

static const struct {
    const char *name;
    const char *(*of)(const struct nml_measurement *measurement);
} aspects[] = {
    {TR_LATER("Access order"), order_of},
    {TR_LATER("TLB misses"), tlb_of},
    {TR_LATER("Tool"), tool_of},
    {TR_LATER("Traffic"), traffic_of},
    {TR_LATER("RDMA test"), test_of},
    {TR_LATER("RDMA path"), path_of},
    {TR_LATER("Direction"), direction_of},
    {TR_LATER("Buffer location"), memory_of},
    {TR_LATER("Metric"), unit_of},
    {TR_LATER("Host load"), load_of},
    {TR_LATER("Counted events"), fills_of},
};

/* The stride changes the cost of a load only in lmbench's access pattern. */
static int64_t parameter_of(const struct nml_measurement *measurement)
{
    return nml_measurement_is_from(measurement, "lat_mem_rd") ? measurement->conditions.stride_bytes
                                                              : measurement->conditions.work_ns;
}

uint64_t nml_method_of(const struct nml_measurement *measurement)
{
    uint64_t hash = nml_hash((uint64_t)parameter_of(measurement));

    for (size_t i = 0; i < NML_COUNT(aspects); i++) {
        for (const char *at = aspects[i].of(measurement); at && *at; at++) {
            hash = nml_hash(hash ^ (unsigned char)*at);
        }
        hash = nml_hash(hash);
    }
    return hash;
}

int nml_add_number_caveat(struct nml_strings *caveats, const char *what, int64_t was, int64_t is)
{
    return nml_strings_add(
        caveats,
        nml_phrase_of(TR("%s: %lld in A, %lld in B."), what, (long long)was, (long long)is).text);
}

int nml_method_caveats(const struct nml_measurement *before, const struct nml_measurement *after,
                       struct nml_strings *caveats)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(aspects); i++) {
        const char *was = aspects[i].of(before);
        const char *is = aspects[i].of(after);

        /* Pastes often omit an aspect. Only an unknown order matters: it can make a factor of 20.
         */
        if (nml_string_compare(was, is) != 0 && ((was && is) || aspects[i].of == order_of)) {
            rc = nml_strings_add(caveats,
                                 nml_phrase_of(TR("%s: %s in A, %s in B."), TR(aspects[i].name),
                                               was ? was : TR("unknown"), is ? is : TR("unknown"))
                                     .text);
        }
    }
    if (rc == 0 && parameter_of(before) >= 0 && parameter_of(after) >= 0 &&
        parameter_of(before) != parameter_of(after)) {
        rc = nml_add_number_caveat(
            caveats, before->kind == NML_QUEUE ? TR("Work per item, ns") : TR("Stride, bytes"),
            parameter_of(before), parameter_of(after));
    }
    return rc;
}
