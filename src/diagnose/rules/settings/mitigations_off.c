/* Mitigations for speculative execution flaws that have been switched off. */
#include <string.h>

#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/kernel_options.h"
#include "hardware/cpu_options.h"
#include "hardware/processors.h"

/* Those on the command line that matter on this processor, with spaces between them. */
static const char *find_switches(struct nml_check *check)
{
    const bool not_intel = check->machine->vendor && !nml_is_vendor(check->machine, "GenuineIntel");
    struct nml_text found = {0};

    for (const struct nml_cpu_option *row = nml_mitigation_switches; row->text; row++) {
        if (nml_has_kernel_option(&check->snapshot->settings, row->text) &&
            !(row->scope == NML_ON_INTEL && not_intel)) {
            nml_add_item(&found, " ", row->text);
        }
    }
    return nml_check_keep(check, &found);
}

/* Missing microcode also gives "Vulnerable". Only a kernel option gives one of these two. */
static bool was_switched_off(const struct nml_vulnerability *flaw)
{
    return nml_string_starts_with(flaw->status, "Vulnerable") &&
           (strcmp(flaw->name, "meltdown") == 0 || strstr(flaw->status, "no swapgs barriers"));
}

static void report(struct nml_check *check, const char *options, const char *flaws)
{
    nml_check_report(check, NML_ADVICE, *options ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("Mitigations for CPU vulnerabilities are off"));
    if (*options) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line has %s."), options);
    }
    if (*flaws) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The kernel reports that the CPU is vulnerable to: %s."), flaws);
    }
    nml_check_say(check, NML_COST,
                  TR("Any local program, container or guest may be able to read the memory of the "
                     "kernel and of other programs."));
    if (nml_is_vendor(check->machine, "HygonGenuine")) {
        nml_check_say(check, NML_COST, TR("Linux lists Hygon as affected by Retbleed and SRSO."));
    }
    nml_check_say(check, NML_COST,
                  TR("The only gain is faster system calls and context switches. Memory and NUMA "
                     "get no faster."));
    nml_check_say(check, NML_REMEDY,
                  *options ? TR("Remove these options from the kernel command line and reboot.")
                           : TR("Remove mitigations=off and similar options from the kernel "
                                "command line and reboot."));
    nml_advise_removing_options(check, *options ? options : "mitigations=off");
}

static void run(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const char *options = find_switches(check);
    struct nml_text flaws = {0};
    bool switched_off = *options;

    if (!settings->kernel_command_line && settings->vulnerabilities.unknown) {
        nml_skip_without_command_line(check);
        return;
    }
    NML_FOR_EACH (flaw, settings->vulnerabilities) {
        switched_off |= !settings->kernel_command_line && was_switched_off(flaw);
        if (nml_string_starts_with(flaw->status, "Vulnerable")) {
            nml_add_item(&flaws, ", ", flaw->name);
        }
    }
    /* If the kernel reports nothing as vulnerable, the options do no harm. */
    if (switched_off && (settings->vulnerabilities.unknown || flaws.length > 0)) {
        report(check, options, nml_text_string(&flaws));
    }
    check->out_of_memory |= nml_text_release(&flaws) < 0;
}

const struct nml_rule nml_mitigations_off_rule = {
    .id = "mitigations-off",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
