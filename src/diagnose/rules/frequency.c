/* Clocks that are held down: by the governor, or by having boost off. */
#include "diagnose/rules.h"

#include <string.h>

#include "diagnose/facts.h"
#include "diagnose/tunables.h"
#include "model/host/topology.h"

enum pace {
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
static enum pace pace_of(const struct nml_frequency_policy *policy)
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

static void give_frequency_cost(struct nml_check *check, const struct nml_frequency_policy *policy)
{
    static const char *const effects[] = {
        [FOLLOWS_LOAD] = TR_LATER(
            "A core that was idle starts slowly, so short bursts of work wait for the clock."),
        [FAVOURS_POWER] = TR_LATER("The processor picks a lower clock even under load."),
        [SLOWEST] = TR_LATER("This governor holds every core at its lowest clock."),
    };

    nml_check_say(check, NML_COST, "%s", TR(effects[pace_of(policy)]));
    if (policy->least_khz > 0 && policy->most_khz > policy->least_khz) {
        nml_check_say(check, NML_COST,
                      TR("By arithmetic, %s%.1f times as slow: %.1f GHz against %.1f."),
                      pace_of(policy) == SLOWEST ? "" : TR("up to "),
                      (double)policy->most_khz / (double)policy->least_khz,
                      1e-6 * (double)policy->least_khz, 1e-6 * (double)policy->most_khz);
    }
}

void nml_rule_cpu_frequency_scaling(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const struct nml_frequency_policy *worst = NULL;

    if (settings->frequency_policies.count == 0) {
        nml_check_skip(
            check,
            settings->frequency_policies.unknown
                ? TR("the governor is unknown")
                : TR("there is no cpufreq driver, so firmware or a hypervisor sets the clock"));
        return;
    }
    NML_FOR_EACH (policy, settings->frequency_policies) {
        worst = pace_of(policy) > (worst ? pace_of(worst) : FULL_SPEED) ? policy : worst;
    }
    if (!worst) {
        return;
    }
    nml_check_report(check, NML_ADVICE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY, "%s",
                  pace_of(worst) == SLOWEST ? TR("The CPUs are held at their lowest clock")
                                            : TR("The CPUs slow down to save power"));
    NML_FOR_EACH (policy, settings->frequency_policies) {
        if (pace_of(policy) != FULL_SPEED) {
            nml_check_say(check, NML_EVIDENCE, TR("CPUs %s: driver %s, governor %s%s%s."),
                          nml_idset_phrase(&policy->cpus).text,
                          policy->driver ? policy->driver : TR("unknown"), policy->governor,
                          policy->energy_preference ? TR(", energy preference ") : "",
                          policy->energy_preference ? policy->energy_preference : "");
        }
    }
    give_frequency_cost(check, worst);
    nml_check_say(
        check, NML_REMEDY,
        TR("Where response time matters more than power, use the performance governor. For a "
           "script that does so: numalens tune"));
}

int nml_tune_frequency(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                       struct nml_tunables *tunables)
{
    int rc = 0;

    NML_FOR_EACH (policy, snapshot->settings.frequency_policies) {
        NML_FOR_EACH_ID (cpu, &policy->cpus) {
            struct nml_tunable tunable = {
                .kind = NML_TUNABLE_GOVERNOR, .finding = finding, .id = cpu};

            rc = rc == 0 && pace_of(policy) != FULL_SPEED ? nml_add_tunable(tunables, tunable) : rc;
            /* The governor overrides it, so an undo must know the old one. */
            tunable.kind = NML_TUNABLE_ENERGY_PREFERENCE;
            if (rc == 0 && pace_of(policy) != FULL_SPEED && policy->energy_preference) {
                rc = nml_add_tunable(tunables, tunable);
            }
        }
    }
    return rc;
}

/* Arm's driver shows a switch even where there is nothing to switch, and Intel's says "off" then.
 */
static enum nml_tristate has_boost(const struct nml_machine *machine)
{
    if (nml_has_cpu_flag(machine, "ida") || nml_has_cpu_flag(machine, "cpb")) {
        return NML_YES;
    }
    if (nml_has_cpu_flag(machine, "lahf_lm")) {
        return NML_NO;
    }
    return nml_is_vendor(machine, "AuthenticAMD") || nml_is_vendor(machine, "HygonGenuine")
               ? NML_YES
               : NML_MAYBE;
}

void nml_rule_boost_off(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    /* The kernel sets Hygon's cpb flag whatever the processor says. */
    const bool proven = check->machine->cpu_flags && !nml_is_vendor(check->machine, "HygonGenuine");

    if (settings->boost == NML_MAYBE) {
        nml_check_skip(check, TR("no switch for boost is shown"));
    } else if (settings->boost == NML_NO && has_boost(check->machine) == NML_MAYBE) {
        nml_check_skip(check, TR("boost is shown as off, but this processor may have none"));
    } else if (settings->boost == NML_NO && has_boost(check->machine) == NML_YES) {
        nml_check_report(check, NML_ADVICE, proven ? NML_CERTAIN : NML_LIKELY, NULL);
        nml_check_say(check, NML_SUMMARY, TR("Boost is off"));
        nml_check_say(check, NML_EVIDENCE, TR("The kernel's switch for it is off."));
        nml_check_say(
            check, NML_COST,
            TR("No core runs above its base clock; by how much it could is not known here. In "
               "return, timings vary less."));
        nml_check_say(check, NML_REMEDY,
                      TR("In the BIOS, enable %s. If it is on there, this prints a script for the "
                         "kernel's switch: numalens tune"),
                      nml_is_vendor(check->machine, "GenuineIntel") ? "Turbo Mode"
                                                                    : "Core Performance Boost");
    }
}

int nml_tune_boost(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                   struct nml_tunables *tunables)
{
    /* lscpu does not say which switch it read, but knows only cpufreq's. */
    const bool intel = snapshot->settings.boost_switch == NML_BOOST_BY_INTEL_PSTATE;

    return nml_add_tunable(
        tunables, (struct nml_tunable){.kind = intel ? NML_TUNABLE_NO_TURBO : NML_TUNABLE_BOOST,
                                       .finding = finding});
}
