/* The settings of firmware and the kernel. */
#pragma once

#include "model/host/kubelet.h"

#define NML_MOST_MOUNTS 4096
#define NML_MOST_VULNERABILITIES 256

/* Firmware's table of nodes, which stays visible when the kernel ignores it. */
struct nml_srat {
    enum nml_tristate present;
    enum nml_tristate needs_root;
    /* Proximity domains that have a CPU. */
    int cpu_domains;
    struct json_t *foreign;
};

/* Firmware's table of distances, which also stays visible. */
struct nml_slit {
    int domains;
    /* Between two different domains; 10 is local. */
    int nearest;
    int farthest;
    struct json_t *foreign;
};

/* CPUs that have the same frequency settings. */
struct nml_frequency_policy {
    struct nml_idset cpus;
    char *driver;
    char *governor;
    char *energy_preference;
    int64_t least_khz;
    int64_t most_khz;
    struct json_t *foreign;
};

enum nml_boost_switch {
    NML_BOOST_SWITCH_UNKNOWN,
    NML_BOOST_BY_CPUFREQ,
    NML_BOOST_BY_INTEL_PSTATE,
};

/* In rising order of cost. */
enum nml_iommu {
    NML_IOMMU_UNKNOWN,
    NML_IOMMU_OFF,
    NML_IOMMU_PASSTHROUGH,
    NML_IOMMU_TRANSLATING,
};

struct nml_vulnerability {
    /* As in /sys/devices/system/cpu/vulnerabilities. */
    char *name;
    char *status;
    struct json_t *foreign;
};

struct nml_mount {
    char *device;
    char *path;
    char *type;
    char *options;
    /* Of device and options, for nml_settings_add_mount to find repeats; 0 from elsewhere. */
    uint64_t hash;
    struct json_t *foreign;
};

struct nml_settings {
    char *kernel_command_line;
    /* Whether the kernel shows nodes at all. */
    enum nml_tristate kernel_numa;
    struct nml_srat srat;
    struct nml_slit slit;
    struct nml_idset isolated_cpus;
    NML_LIST(struct nml_frequency_policy) frequency_policies;
    enum nml_tristate boost;
    enum nml_boost_switch boost_switch;
    char *transparent_huge_pages;
    enum nml_tristate numa_balancing;
    /* vm.zone_reclaim_mode: a mask, and 0 for off. */
    int zone_reclaim_mode;
    enum nml_iommu iommu;
    NML_LIST(struct nml_vulnerability) vulnerabilities;
    /* File systems on disks, each once. */
    NML_LIST(struct nml_mount) mounts;
    /* Yes if there were more than NML_MOST_MOUNTS. */
    enum nml_tristate mounts_partial;
    struct nml_kubelet kubelet;
    /* What could not be read without root: "SRAT", "SLIT", "SMBIOS". */
    struct nml_strings needs_root;
    struct json_t *foreign;
};

extern const struct nml_schema nml_settings_schema;
extern const struct nml_schema nml_frequency_policy_schema;
extern const struct nml_names nml_iommu_names;

/* Each of these leaves out what is listed already, and whatever exceeds the list's limit; see
 * mounts_partial. */
int nml_settings_add_vulnerability(struct nml_settings *settings, const char *name,
                                   const char *status);
int nml_settings_add_mount(struct nml_settings *settings, const char *device, const char *path,
                           const char *type, const char *options);

/* "off", "on (1)"; empty if it is unknown. */
struct nml_phrase nml_zone_reclaim_phrase(const struct nml_settings *settings);
