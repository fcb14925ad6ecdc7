/* A governor or an energy preference that lowers the clock. */
#include <string.h>

#include "diagnose/check.h"

enum clock_mode {
    FULL_SPEED,
    FOLLOWS_LOAD,
    FAVOURS_POWER,
    SLOWEST,
};

static bool is_one_of(const char *value, const char *words)
{
    return value && nml_string_has_word(words, " ", value);
}

/* Documentation/admin-guide/pm/intel_pstate.rst and amd-pstate.rst. */
static enum clock_mode clock_mode_of(const struct nml_frequency_policy *policy)
{
    /* Their "powersave" is not the generic governor of that name, but their own way of scaling. */
    const bool scales_itself =
        is_one_of(policy->driver, "intel_pstate amd-pstate-epp amd_pstate_epp");

    if (strcmp(policy->governor, "powersave") != 0) {
        return is_one_of(policy->governor, "ondemand conservative schedutil") ? FOLLOWS_LOAD
                                                                              : FULL_SPEED;
    }
    if (policy->energy_preference) {
        return is_one_of(policy->energy_preference, "power balance_power") ? FAVOURS_POWER
                                                                           : FULL_SPEED;
    }
    return scales_itself || !policy->driver ? FOLLOWS_LOAD : SLOWEST;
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
    nml_check_report(check, NML_ADVICE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY,
                  clock_mode_of(worst) == SLOWEST ? TR("The CPUs are kept at their lowest clock")
                                                  : TR("The CPUs slow down to save power"));
    NML_FOR_EACH (policy, settings->frequency_policies) {
        if (clock_mode_of(policy) != FULL_SPEED) {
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

            rc = rc == 0 && clock_mode_of(policy) != FULL_SPEED ? nml_add_tunable(tunables, tunable)
                                                                : rc;
            /* Setting the governor also changes the preference, so the undo script must save it. */
            tunable.kind = NML_TUNABLE_ENERGY_PREFERENCE;
            if (rc == 0 && clock_mode_of(policy) != FULL_SPEED && policy->energy_preference) {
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
