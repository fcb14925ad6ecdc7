#include "diagnose/diagnose.h"

#include <string.h>

#include "diagnose/rules.h"

/* Findings of one severity are shown in this order. docs/findings.md explains each. */
static const struct {
    const char *id;
    enum nml_category category;
    void (*run)(struct nml_check *check);
} rules[] = {
    {"numa-off", NML_CATEGORY_NUMA_MODE, nml_rule_numa_off},
    {"numa-interleaved", NML_CATEGORY_NUMA_MODE, nml_rule_numa_interleaved},
    {"numa-hidden", NML_CATEGORY_NUMA_MODE, nml_rule_numa_hidden},
    {"node-without-memory", NML_CATEGORY_NODES, nml_rule_node_without_memory},
    {"node-memory-uneven", NML_CATEGORY_NODES, nml_rule_node_memory_uneven},
    {"node-bandwidth-uneven", NML_CATEGORY_NODES, nml_rule_node_bandwidth_uneven},
    {"channels-unpopulated", NML_CATEGORY_DIMMS, nml_rule_channels_unpopulated},
    {"dimms-mixed", NML_CATEGORY_DIMMS, nml_rule_dimms_mixed},
    {"dimm-speed-below-rated", NML_CATEGORY_DIMMS, nml_rule_dimm_speed_below_rated},
    {"split-l3", NML_CATEGORY_CPUS, nml_rule_split_l3},
    {"topology-contradicted", NML_CATEGORY_CPUS, nml_rule_topology_contradicted},
    {"cpu-frequency-scaling", NML_CATEGORY_CPUS, nml_rule_cpu_frequency_scaling},
    {"boost-off", NML_CATEGORY_CPUS, nml_rule_boost_off},
    {"pcie-link-degraded", NML_CATEGORY_DEVICES, nml_rule_pcie_link_degraded},
    {"device-node-unknown", NML_CATEGORY_DEVICES, nml_rule_device_node_unknown},
    {"rdma-below-link-rate", NML_CATEGORY_DEVICES, nml_rule_rdma_below_link_rate},
    {"irqs-far-from-device", NML_CATEGORY_DEVICES, nml_rule_irqs_far_from_device},
    {"process-far-from-device", NML_CATEGORY_PROCESSES, nml_rule_process_far_from_device},
    {"process-memory-remote", NML_CATEGORY_PROCESSES, nml_rule_process_memory_remote},
    {"process-spans-l3", NML_CATEGORY_PROCESSES, nml_rule_process_spans_l3},
    {"mount-unsafe", NML_CATEGORY_SETTINGS, nml_rule_mount_unsafe},
    {"iommu-translating", NML_CATEGORY_SETTINGS, nml_rule_iommu_translating},
    {"mitigations-off", NML_CATEGORY_SETTINGS, nml_rule_mitigations_off},
    {"kernel-option-ignored", NML_CATEGORY_SETTINGS, nml_rule_kernel_option_ignored},
    {"crypto-missing", NML_CATEGORY_CPUS, nml_rule_crypto_missing},
};

const char *nml_rule_id(size_t index)
{
    return index < NML_COUNT(rules) ? rules[index].id : NULL;
}

enum nml_category nml_category_of(const char *finding_id)
{
    for (size_t i = 0; i < NML_COUNT(rules); i++) {
        if (strcmp(rules[i].id, finding_id) == 0) {
            return rules[i].category;
        }
    }
    return NML_CATEGORY_UNKNOWN;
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
    for (size_t i = 0; rc == 0 && i < NML_COUNT(rules); i++) {
        rc = category == NML_CATEGORY_UNKNOWN || rules[i].category == category
                 ? nml_check_run(snapshot, rules[i].id, rules[i].run)
                 : 0;
    }
    put_worst_first(snapshot->findings.items, snapshot->findings.count);
    return rc;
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
        if (names_rule(pattern, rules[i].id)) {
            return true;
        }
    }
    return false;
}

void nml_ignore_findings(struct nml_snapshot *snapshot, const char *pattern)
{
    const char *colon = strchr(pattern, ':');
    size_t kept = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        if (names_rule(pattern, finding->id) &&
            (!colon || strcmp(colon + 1, finding->subject) == 0)) {
            nml_record_release(&nml_finding_schema, finding);
        } else {
            snapshot->findings.items[kept++] = *finding;
        }
    }
    snapshot->findings.count = kept;
}
