#include "model/host/settings.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"

static const char *const boost_switches[] = {
    [NML_BOOST_BY_CPUFREQ] = "cpufreq",
    [NML_BOOST_BY_INTEL_PSTATE] = "intel_pstate",
};
static const struct nml_names boost_switch_names = NML_NAMES(boost_switches);

static const char *const iommu_modes[] = {
    [NML_IOMMU_OFF] = "off",
    [NML_IOMMU_PASSTHROUGH] = "passthrough",
    [NML_IOMMU_TRANSLATING] = "translating",
};
const struct nml_names nml_iommu_names = NML_NAMES(iommu_modes);

static const struct nml_field srat_fields[] = {
    NML_FIELD(nml_srat, present, NML_NULLABLE),
    NML_FIELD(nml_srat, needs_root, NML_NULLABLE),
    NML_FIELD(nml_srat, cpu_domains, NML_NULLABLE),
};
static const struct nml_schema srat_schema = NML_SCHEMA(nml_srat, srat_fields, 0);

static const struct nml_field slit_fields[] = {
    NML_FIELD(nml_slit, domains, NML_NULLABLE),
    NML_FIELD(nml_slit, nearest, NML_NULLABLE),
    NML_FIELD(nml_slit, farthest, NML_NULLABLE),
};
static const struct nml_schema slit_schema = NML_SCHEMA(nml_slit, slit_fields, 0);

static const struct nml_field policy_fields[] = {
    NML_FIELD(nml_frequency_policy, cpus, NML_REQUIRED),
    NML_FIELD(nml_frequency_policy, driver, NML_NULLABLE),
    NML_FIELD(nml_frequency_policy, governor, NML_REQUIRED),
    NML_FIELD(nml_frequency_policy, energy_preference, NML_NULLABLE),
    NML_FIELD(nml_frequency_policy, least_khz, NML_NULLABLE),
    NML_FIELD(nml_frequency_policy, most_khz, NML_NULLABLE),
};
const struct nml_schema nml_frequency_policy_schema =
    NML_SCHEMA(nml_frequency_policy, policy_fields, NML_MAX_CPUS);

static const struct nml_field vulnerability_fields[] = {
    NML_FIELD(nml_vulnerability, name, NML_REQUIRED),
    NML_FIELD(nml_vulnerability, status, NML_REQUIRED),
};
static const struct nml_schema vulnerability_schema =
    NML_SCHEMA(nml_vulnerability, vulnerability_fields, NML_MOST_VULNERABILITIES);

static const struct nml_field mount_fields[] = {
    NML_FIELD(nml_mount, device, NML_REQUIRED),
    NML_FIELD(nml_mount, path, NML_REQUIRED),
    NML_FIELD(nml_mount, type, NML_REQUIRED),
    NML_FIELD(nml_mount, options, NML_REQUIRED),
};
static const struct nml_schema mount_schema = NML_SCHEMA(nml_mount, mount_fields, NML_MOST_MOUNTS);

static const struct nml_field settings_fields[] = {
    NML_FIELD(nml_settings, kernel_command_line, NML_NULLABLE),
    NML_FIELD(nml_settings, kernel_numa, NML_NULLABLE),
    NML_RECORD_FIELD(nml_settings, srat, NML_NULLABLE, srat_schema),
    NML_RECORD_FIELD(nml_settings, slit, NML_NULLABLE, slit_schema),
    NML_FIELD(nml_settings, isolated_cpus, NML_NULLABLE),
    NML_RECORDS_FIELD(nml_settings, frequency_policies, NML_NULLABLE, nml_frequency_policy_schema),
    NML_FIELD(nml_settings, boost, NML_NULLABLE),
    NML_ENUM_FIELD(nml_settings, boost_switch, NML_NULLABLE, boost_switch_names),
    NML_FIELD(nml_settings, transparent_huge_pages, NML_NULLABLE),
    NML_FIELD(nml_settings, numa_balancing, NML_NULLABLE),
    NML_FIELD(nml_settings, zone_reclaim_mode, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_settings, iommu, NML_NULLABLE, nml_iommu_names),
    NML_RECORDS_FIELD(nml_settings, vulnerabilities, NML_NULLABLE, vulnerability_schema),
    NML_RECORDS_FIELD(nml_settings, mounts, NML_NULLABLE, mount_schema),
    NML_FIELD(nml_settings, mounts_partial, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_settings, kubelet, NML_OPTIONAL, nml_kubelet_schema),
    NML_FIELD(nml_settings, needs_root, NML_OPTIONAL),
};
const struct nml_schema nml_settings_schema = NML_SCHEMA(nml_settings, settings_fields, 0);

int nml_settings_add_vulnerability(struct nml_settings *settings, const char *name,
                                   const char *status)
{
    struct nml_vulnerability *added;

    NML_FOR_EACH (known, settings->vulnerabilities) {
        if (strcmp(known->name, name) == 0) {
            return 0;
        }
    }
    if (settings->vulnerabilities.count == NML_MOST_VULNERABILITIES) {
        return 0;
    }
    added = nml_record_add(&vulnerability_schema, &settings->vulnerabilities);
    return !added || nml_string_set(&added->name, name) < 0
               ? -ENOMEM
               : nml_string_set(&added->status, status);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    while (*text) {
        hash = nml_hash(hash ^ (unsigned char)*text++);
    }
    return hash;
}

int nml_settings_add_mount(struct nml_settings *settings, const char *device, const char *path,
                           const char *type, const char *options)
{
    /* Others have no option that a rule judges, and those of network mounts can contain secrets. */
    static const char disk_types[] = "ext2 ext3 ext4 xfs btrfs f2fs";
    const uint64_t hash = hash_text(hash_text(0, device), options);
    struct nml_mount *added;

    settings->mounts.unknown = false;
    if (!nml_string_has_word(disk_types, " ", type) || settings->mounts_partial == NML_YES) {
        return 0;
    }
    NML_FOR_EACH (known, settings->mounts) {
        /* A container host binds one disk in hundreds of places. */
        if ((known->hash == hash || known->hash == 0) && strcmp(known->device, device) == 0 &&
            strcmp(known->options, options) == 0) {
            return 0;
        }
    }
    if (settings->mounts.count == NML_MOST_MOUNTS) {
        settings->mounts_partial = NML_YES;
        return 0;
    }
    added = nml_record_add(&mount_schema, &settings->mounts);
    if (!added || nml_string_set(&added->device, device) < 0 ||
        nml_string_set(&added->path, path) < 0 || nml_string_set(&added->type, type) < 0) {
        return -ENOMEM;
    }
    added->hash = hash;
    return nml_string_set(&added->options, options);
}

struct nml_phrase nml_zone_reclaim_phrase(const struct nml_settings *settings)
{
    const int mode = settings->zone_reclaim_mode;

    return mode > 0 ? nml_phrase_of("%s (%d)", TR("on"), mode)
                    : nml_phrase_of("%s", mode == 0 ? TR("off") : "");
}
