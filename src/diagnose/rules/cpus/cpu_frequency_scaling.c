/* A governor or an energy preference that lowers the clock. */
#include <string.h>

#include "diagnose/check.h"

/* The raw value of "balance_power", from 0 for "performance" to 255 for "power". */
#define BALANCE_POWER 192

/* From the best to the worst. */
enum clock_mode {
    FULL_SPEED,
    UNDECIDED,
    FOLLOWS_LOAD,
    FAVOURS_POWER,
    SLOWEST,
};

static bool is_one_of(const char *value, const char *words)
{
    return value && nml_string_has_word(words, " ", value);
}

/* The kernel shows a number for a preference that has no name. */
static bool favours_power(const char *preference)
{
    int64_t raw;

    return is_one_of(preference, "power balance_power") ||
           (nml_string_take_number(&preference, &raw) == 0 && raw >= BALANCE_POWER);
}

/*
 * Drivers with a setpolicy callback (Linux 6.12, drivers/cpufreq) scale the clock themselves, and
 * call that "powersave". Under all others it is the generic governor, which asks for the lowest
 * clock. Among those are intel_cpufreq, which is intel_pstate in passive mode and has a preference
 * file too, and amd-pstate, which is its passive and guided modes.
 */
static enum clock_mode clock_mode_of(const struct nml_frequency_policy *policy)
{
    if (policy->least_khz > 0 && policy->least_khz == policy->most_khz) {
        return FULL_SPEED;
    }
    if (strcmp(policy->governor, "powersave") != 0) {
        return is_one_of(policy->governor, "ondemand conservative schedutil") ? FOLLOWS_LOAD
                                                                              : FULL_SPEED;
    }
    if (policy->driver &&
        !is_one_of(policy->driver, "intel_pstate amd-pstate-epp amd_pstate_epp")) {
        return SLOWEST;
    }
    if (!policy->energy_preference) {
        return FOLLOWS_LOAD;
    }
    if (favours_power(policy->energy_preference)) {
        return FAVOURS_POWER;
    }
    return policy->driver ? FULL_SPEED : UNDECIDED;
}

static bool lowers_clock(const struct nml_frequency_policy *policy)
{
    return clock_mode_of(policy) >= FOLLOWS_LOAD;
}

static void give_evidence(struct nml_check *check, const struct nml_frequency_policy *policy)
{
    const struct nml_phrase cpus = nml_idset_phrase(&policy->cpus);
    const char *driver = policy->driver ? policy->driver : TR("unknown");

    if (policy->energy_preference) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("CPUs %s: driver %s, governor %s, energy preference %s."), cpus.text,
                      driver, policy->governor, policy->energy_preference);
    } else {
        nml_check_say(check, NML_EVIDENCE, TR("CPUs %s: driver %s, governor %s."), cpus.text,
                      driver, policy->governor);
    }
}

static void give_cost(struct nml_check *check, const struct nml_frequency_policy *policy)
{
    static const char *const effects[] = {
        [FOLLOWS_LOAD] = TR_LATER(
            "An idle core takes time to raise its clock, so short bursts of work run slowly."),
        [FAVOURS_POWER] = TR_LATER("The processor picks a lower clock even under load."),
        [SLOWEST] = TR_LATER("This governor keeps every core at its lowest clock."),
    };

    nml_check_say(check, NML_COST, "%s", TR(effects[clock_mode_of(policy)]));
    if (policy->least_khz > 0 && policy->most_khz > policy->least_khz) {
        nml_check_say(
            check, NML_COST,
            clock_mode_of(policy) == SLOWEST
                ? TR("Calculated: a core is %.1f times as slow (%.1f instead of %.1f GHz).")
                : TR("Calculated: a core is up to %.1f times as slow (%.1f instead of %.1f GHz)."),
            (double)policy->most_khz / (double)policy->least_khz, 1e-6 * (double)policy->least_khz,
            1e-6 * (double)policy->most_khz);
    }
}

static void run(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const struct nml_frequency_policy *worst = NULL;

    if (settings->frequency_policies.count == 0) {
        nml_check_skip(
            check,
            settings->frequency_policies.unknown
                ? TR("the CPU frequency governor is unknown")
                : TR("there is no cpufreq driver, so firmware or a hypervisor sets the clock"));
        return;
    }
    NML_FOR_EACH (policy, settings->frequency_policies) {
        worst =
            clock_mode_of(policy) > (worst ? clock_mode_of(worst) : FULL_SPEED) ? policy : worst;
    }
    if (!worst) {
        return;
    }
    if (!lowers_clock(worst)) {
        nml_check_skip(check,
                       TR("the cpufreq driver is unknown, and it decides what powersave does"));
        return;
    }
    nml_check_report(check, NML_ADVICE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY,
                  clock_mode_of(worst) == SLOWEST ? TR("The CPUs are kept at their lowest clock")
                                                  : TR("The CPUs slow down to save power"));
    NML_FOR_EACH (policy, settings->frequency_policies) {
        if (lowers_clock(policy)) {
            give_evidence(check, policy);
        }
    }
    give_cost(check, worst);
    nml_check_say(check, NML_REMEDY,
                  TR("If response time matters more than power use, switch to the performance "
                     "governor. This command prints a script that does so:"));
    nml_check_add_command(check, "numalens tune");
}

static int find_tunables(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                         struct nml_tunables *tunables)
{
    int rc = 0;

    NML_FOR_EACH (policy, snapshot->settings.frequency_policies) {
        NML_FOR_EACH_ID (cpu, &policy->cpus) {
            struct nml_tunable tunable = {
                .kind = NML_TUNABLE_GOVERNOR, .finding = finding, .id = cpu};

            rc = rc == 0 && lowers_clock(policy) ? nml_add_tunable(tunables, tunable) : rc;
            /* Setting the governor also changes the preference, so the undo script must save it. */
            tunable.kind = NML_TUNABLE_ENERGY_PREFERENCE;
            if (rc == 0 && lowers_clock(policy) && policy->energy_preference) {
                rc = nml_add_tunable(tunables, tunable);
            }
        }
    }
    return rc;
}

const struct nml_rule nml_cpu_frequency_scaling_rule = {
    .id = "cpu-frequency-scaling",
    .category = NML_CATEGORY_CPUS,
    .run = run,
    .find_tunables = find_tunables,
};
