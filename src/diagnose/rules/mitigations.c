/* Defences against speculative execution that have been switched off. */
#include "diagnose/rules.h"

#include <string.h>

#include "diagnose/facts.h"

/* Source: Documentation/admin-guide/kernel-parameters.txt. */
static const struct {
    const char *option;
    /* AMD and Hygon are not affected by what it defends against. */
    bool intel_only;
} switches[] = {
    {"mitigations=off", false},
    {"nospectre_v1", false},
    {"nospectre_v2", false},
    {"spectre_v2=off", false},
    {"retbleed=off", false},
    {"spec_rstack_overflow=off", false},
    {"nospec_store_bypass_disable", false},
    {"spec_store_bypass_disable=off", false},
    {"nopti", true},
    {"pti=off", true},
    {"l1tf=off", true},
    {"mds=off", true},
    {"tsx_async_abort=off", true},
};

static struct nml_phrase find_switches(const struct nml_snapshot *snapshot)
{
    const bool spared =
        snapshot->machine.vendor && !nml_is_vendor(&snapshot->machine, "GenuineIntel");
    struct nml_phrase found = {{0}};

    for (size_t i = 0; i < NML_COUNT(switches); i++) {
        if (nml_has_kernel_option(&snapshot->settings, switches[i].option) &&
            !(switches[i].intel_only && spared)) {
            nml_phrase_append(&found, " ", switches[i].option);
        }
    }
    return found;
}

/* Others are also "Vulnerable" for want of microcode. These words only a switch brings about. */
static bool was_switched_off(const struct nml_vulnerability *flaw)
{
    return nml_string_starts_with(flaw->status, "Vulnerable") &&
           (strcmp(flaw->name, "meltdown") == 0 || strstr(flaw->status, "no swapgs barriers"));
}

void nml_rule_mitigations_off(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const struct nml_phrase options = find_switches(check->snapshot);
    struct nml_phrase open = {{0}};
    bool switched_off = options.text[0];

    NML_FOR_EACH (flaw, settings->vulnerabilities) {
        switched_off |= !settings->kernel_command_line && was_switched_off(flaw);
        if (nml_string_starts_with(flaw->status, "Vulnerable")) {
            nml_phrase_append(&open, ", ", flaw->name);
        }
    }
    if (!settings->kernel_command_line && settings->vulnerabilities.unknown) {
        nml_check_skip(check, TR("the kernel command line is unknown; /proc/cmdline has it"));
        return;
    }
    /* The kernel's own report outranks the command line. */
    if (!switched_off || (!settings->vulnerabilities.unknown && !open.text[0])) {
        return;
    }
    nml_check_report(check, NML_ADVICE, options.text[0] ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("Defences against CPU vulnerabilities are off"));
    if (options.text[0]) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line has %s."), options.text);
    }
    if (open.text[0]) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel reports as vulnerable: %s."), open.text);
    }
    nml_check_say(
        check, NML_COST,
        TR("Any local program, container or guest may be able to read the memory of the kernel "
           "and of others.%s The gain is in system calls and context switches; memory and NUMA "
           "get no faster."),
        nml_is_vendor(check->machine, "HygonGenuine")
            ? TR(" Linux lists Hygon as affected by Retbleed and SRSO.")
            : "");
    nml_check_say(check, NML_REMEDY, TR("Remove %s and reboot. %s"),
                  options.text[0] ? TR("these options")
                                  : TR("mitigations=off and its like from the kernel command line"),
                  nml_grub_phrase(options.text[0] ? options.text : "mitigations=off", false).text);
}
