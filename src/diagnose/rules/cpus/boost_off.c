/* A processor that can boost its clock, with the kernel's switch for that turned off. */
#include "diagnose/check.h"
#include "hardware/processors.h"

static void report(struct nml_check *check, const struct nml_boost_support *support)
{
    nml_check_report(check, NML_ADVICE, support->certain ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("CPU frequency boost is off"));
    nml_check_say(check, NML_EVIDENCE, TR("The kernel reports boost (turbo) as disabled."));
    nml_check_say(check, NML_COST,
                  TR("No core runs above its base clock. How much faster it could run is not "
                     "known. The benefit is that timings vary less."));
    nml_check_say(check, NML_REMEDY,
                  TR("In the BIOS, enable %s. If it is already enabled, this command prints a "
                     "script that turns boost on in the kernel:"),
                  support->bios_setting);
    nml_check_add_command(check, "numalens tune");
}

/* Drivers report boost as off even on a processor that has none. */
static void run(struct nml_check *check)
{
    const enum nml_tristate enabled = check->snapshot->settings.boost;
    const struct nml_boost_support support = nml_boost_support_of(check->machine);

    if (enabled == NML_MAYBE) {
        nml_check_skip(check, TR("it is unknown whether frequency boost is on"));
    } else if (enabled == NML_NO && support.present == NML_MAYBE) {
        nml_check_skip(check, TR("frequency boost is off, but this processor may not support it"));
    } else if (enabled == NML_NO && support.present == NML_YES) {
        report(check, &support);
    }
}

static int find_tunables(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                         struct nml_tunables *tunables)
{
    /* lscpu does not name the switch, but it only ever reads cpufreq's. */
    const bool intel = snapshot->settings.boost_switch == NML_BOOST_BY_INTEL_PSTATE;

    return nml_add_tunable(
        tunables, (struct nml_tunable){.kind = intel ? NML_TUNABLE_NO_TURBO : NML_TUNABLE_BOOST,
                                       .finding = finding});
}

const struct nml_rule nml_boost_off_rule = {
    .id = "boost-off",
    .category = NML_CATEGORY_CPUS,
    .run = run,
    .find_tunables = find_tunables,
};
