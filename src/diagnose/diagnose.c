#include "diagnose/diagnose.h"

#include <string.h>

#include "diagnose/check.h"
#include "diagnose/verdict.h"

/* Findings of one severity are shown in this order. docs/findings.md explains each. */
/* clang-format off */
#define EACH_RULE(RULE) \
    RULE(numa_off) \
    RULE(numa_interleaved) \
    RULE(numa_hidden) \
    RULE(node_without_memory) \
    RULE(node_memory_uneven) \
    RULE(node_bandwidth_uneven) \
    RULE(node_latency_uneven) \
    RULE(node_oom_kill) \
    RULE(node_memory_exhausted) \
    RULE(numa_misses) \
    RULE(zone_reclaim) \
    RULE(hugepages_uneven) \
    RULE(channels_unpopulated) \
    RULE(dimms_mixed) \
    RULE(dimm_speed_below_rated) \
    RULE(split_l3) \
    RULE(topology_contradicted) \
    RULE(cpu_frequency_scaling) \
    RULE(boost_off) \
    RULE(bandwidth_below_expected) \
    RULE(latency_above_expected) \
    RULE(pcie_link_degraded) \
    RULE(device_node_unknown) \
    RULE(rdma_below_link_rate) \
    RULE(rdma_uneven) \
    RULE(gpu_far_from_nic) \
    RULE(irqs_far_from_device) \
    RULE(cpuset_memory_remote) \
    RULE(cpus_oversubscribed) \
    RULE(process_far_from_device) \
    RULE(process_memory_remote) \
    RULE(process_spans_l3) \
    RULE(kubelet_unaligned) \
    RULE(mount_unsafe) \
    RULE(iommu_translating) \
    RULE(mitigations_off) \
    RULE(kernel_option_ignored) \
    RULE(crypto_missing)
/* clang-format on */

#define DECLARE(name) extern const struct nml_rule nml_##name##_rule;
#define POINT_TO(name) &nml_##name##_rule,

EACH_RULE(DECLARE)
static const struct nml_rule *const rules[] = {EACH_RULE(POINT_TO)};

const char *nml_rule_id(size_t index)
{
    return index < NML_COUNT(rules) ? rules[index]->id : NULL;
}

const struct nml_rule *nml_rule_by_id(const char *id)
{
    for (size_t i = 0; i < NML_COUNT(rules); i++) {
        if (strcmp(rules[i]->id, id) == 0) {
            return rules[i];
        }
    }
    return NULL;
}

enum nml_category nml_category_of(const char *finding_id)
{
    const struct nml_rule *rule = nml_rule_by_id(finding_id);

    return rule ? rule->category : NML_CATEGORY_UNKNOWN;
}

/* An insertion sort, which unlike qsort keeps the rules' order within a severity. */
static void put_worst_first(struct nml_finding *findings, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct nml_finding moving = findings[i];
        size_t at = i;

        for (; at > 0 && findings[at - 1].severity < moving.severity; at--) {
            findings[at] = findings[at - 1];
        }
        findings[at] = moving;
    }
}

int nml_diagnose_only(struct nml_snapshot *snapshot, enum nml_category category)
{
    int rc = 0;

    nml_records_clear(&nml_finding_schema, &snapshot->findings);
    nml_records_clear(&nml_skipped_check_schema, &snapshot->skipped_checks);
    nml_strings_release(&snapshot->passed_checks);
    nml_strings_release(&snapshot->ignored_findings);
    snapshot->ignored_findings.unknown = true;
    for (size_t i = 0; rc == 0 && i < NML_COUNT(rules); i++) {
        rc = category == NML_CATEGORY_UNKNOWN || rules[i]->category == category
                 ? nml_check_run(snapshot, rules[i])
                 : 0;
    }
    put_worst_first(snapshot->findings.items, snapshot->findings.count);
    return rc < 0 ? rc : nml_give_verdict(snapshot);
}

int nml_diagnose(struct nml_snapshot *snapshot)
{
    return nml_diagnose_only(snapshot, NML_CATEGORY_UNKNOWN);
}

static bool names_rule(const char *pattern, const char *id)
{
    return strcspn(pattern, ":") == strlen(id) && nml_string_starts_with(pattern, id);
}

bool nml_ignore_pattern_is_valid(const char *pattern)
{
    for (size_t i = 0; i < NML_COUNT(rules); i++) {
        if (names_rule(pattern, rules[i]->id)) {
            return true;
        }
    }
    return false;
}

static int note_ignored(struct nml_snapshot *snapshot, const struct nml_finding *finding)
{
    struct nml_text name = {0};
    int rc;

    nml_text_printf(&name, "%s:%s", finding->id, finding->subject);
    rc = nml_strings_add(&snapshot->ignored_findings, nml_text_string(&name));
    return nml_text_release(&name) < 0 ? -ENOMEM : rc;
}

int nml_ignore_findings(struct nml_snapshot *snapshot, const char *pattern)
{
    const char *colon = strchr(pattern, ':');
    size_t kept = 0;
    int rc = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        if (names_rule(pattern, finding->id) &&
            (!colon || strcmp(colon + 1, finding->subject) == 0)) {
            rc = rc < 0 ? rc : note_ignored(snapshot, finding);
            nml_record_release(&nml_finding_schema, finding);
        } else {
            snapshot->findings.items[kept++] = *finding;
        }
    }
    snapshot->findings.count = kept;
    return rc == 0 && snapshot->verdict ? nml_give_verdict(snapshot) : rc;
}
