/* CPU frequency governors and drivers, and whether boost is on. */
#include "discover/sysfs/sysfs.h"

#include <string.h>

static struct nml_phrase policy_file(int cpu, const char *name)
{
    return nml_phrase_of("%s/cpu%d/cpufreq/%s", NML_CPU_DIRECTORY, cpu, name);
}

static bool equals(const char *known, const struct nml_phrase *word)
{
    return strcmp(known ? known : "", word->text) == 0;
}

/* The operator or the driver may keep the clock above the lowest that the processor has. */
static int64_t read_least_khz(const struct nml_root *root, int cpu)
{
    const int64_t possible_khz = nml_root_number(root, policy_file(cpu, "cpuinfo_min_freq").text);
    const int64_t allowed_khz = nml_root_number(root, policy_file(cpu, "scaling_min_freq").text);
    const int64_t least_khz = NML_MAX(possible_khz, allowed_khz);

    return least_khz > INT_MAX ? NML_UNKNOWN : least_khz;
}

static int read_policy(const struct nml_root *root, int cpu, struct nml_settings *settings)
{
    struct nml_frequency_policy *policy;
    struct nml_phrase governor = {{0}};
    struct nml_phrase driver = {{0}};
    struct nml_phrase preference = {{0}};
    int64_t least_khz;

    nml_root_read_word(root, policy_file(cpu, "scaling_governor").text, &governor);
    if (!governor.text[0]) {
        return 0;
    }
    nml_root_read_word(root, policy_file(cpu, "scaling_driver").text, &driver);
    nml_root_read_word(root, policy_file(cpu, "energy_performance_preference").text, &preference);
    least_khz = read_least_khz(root, cpu);
    NML_FOR_EACH (known, settings->frequency_policies) {
        if (equals(known->governor, &governor) && equals(known->driver, &driver) &&
            equals(known->energy_preference, &preference) && known->least_khz == least_khz) {
            nml_idset_add(&known->cpus, cpu);
            return 0;
        }
    }
    policy = nml_record_add(&nml_frequency_policy_schema, &settings->frequency_policies);
    if (!policy || nml_string_set(&policy->governor, governor.text) < 0 ||
        nml_string_set(&policy->driver, driver.text[0] ? driver.text : NULL) < 0) {
        return -ENOMEM;
    }
    policy->cpus = nml_idset_of(cpu);
    policy->least_khz = least_khz;
    policy->most_khz = nml_root_number(root, policy_file(cpu, "cpuinfo_max_freq").text);
    if (policy->most_khz > INT_MAX) {
        policy->most_khz = NML_UNKNOWN;
    }
    return nml_string_set(&policy->energy_preference, preference.text[0] ? preference.text : NULL);
}

/*
 * On recent kernels each policy has a switch below the global one. A 0 there may have been written,
 * or may only be the default that the driver left, so it raises doubt and proves nothing.
 */
static bool may_policy_stop_boost(const struct nml_root *root, const struct nml_idset *cpus)
{
    NML_FOR_EACH_ID (cpu, cpus) {
        if (nml_root_number(root, policy_file(cpu, "boost").text) == 0) {
            return true;
        }
    }
    return false;
}

int nml_sysfs_read_frequency(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_settings *settings = &snapshot->settings;
    const int64_t no_turbo = nml_root_number(root, NML_CPU_DIRECTORY "/intel_pstate/no_turbo");
    const int64_t boost = nml_root_number(root, NML_CPU_DIRECTORY "/cpufreq/boost");
    int rc = 0;

    if (no_turbo >= 0 || boost >= 0) {
        settings->boost = nml_tristate_of(no_turbo >= 0 ? no_turbo == 0 : boost > 0);
        settings->boost_switch = no_turbo >= 0 ? NML_BOOST_BY_INTEL_PSTATE : NML_BOOST_BY_CPUFREQ;
    }
    if (no_turbo < 0 && boost > 0 && may_policy_stop_boost(root, &snapshot->machine.cpus)) {
        settings->boost = NML_MAYBE;
    }
    /* A dump may simply lack the files. */
    settings->frequency_policies.unknown = !root->live;
    NML_FOR_EACH_ID (cpu, &snapshot->machine.cpus) {
        rc = rc < 0 ? rc : read_policy(root, cpu, settings);
    }
    return rc;
}
