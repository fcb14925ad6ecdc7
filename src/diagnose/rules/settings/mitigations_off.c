/* Mitigations for speculative execution flaws that have been switched off. */
#include <string.h>

#include "diagnose/check.h"
#include "diagnose/kernel_options.h"
#include "hardware/cpu_options.h"
#include "hardware/processors.h"

/* The options to blame, with spaces between them, and the flaws that they leave open. */
struct blame {
    struct nml_phrase options;
    struct nml_phrase flaws;
};

/* lscpu drops the colons from the kernel's words. */
static bool says(const struct nml_vulnerability *flaw, const char *sign)
{
    struct nml_phrase status = {{0}};
    size_t length = 0;

    for (const char *letter = flaw->status; *letter && length + 1 < sizeof(status.text); letter++) {
        if (*letter != ':') {
            status.text[length++] = *letter;
        }
    }
    return strstr(status.text, sign);
}

/* A mitigation that is on but lacks microcode is "Vulnerable" too, and says why. */
static bool is_unmitigated(const struct nml_vulnerability *flaw)
{
    return nml_string_starts_with(flaw->status, "Vulnerable") && !says(flaw, "icrocode");
}

static bool shows_effect(const struct nml_vulnerability *flaw,
                         const struct nml_mitigation_switch *row)
{
    return (!row->flaw || strcmp(flaw->name, row->flaw) == 0) &&
           (row->sign ? says(flaw, row->sign) : is_unmitigated(flaw));
}

/*
 * Without the command line, these two have no other likely cause. Off x86-64, Meltdown has: most
 * 32-bit kernels lack PTI, and POWER needs firmware's help.
 */
static bool betrays_option(const struct nml_machine *machine, const struct nml_vulnerability *flaw)
{
    return says(flaw, "no swapgs barriers") ||
           (strcmp(flaw->name, "meltdown") == 0 && is_unmitigated(flaw) &&
            (!machine->architecture || strcmp(machine->architecture, "x86_64") == 0));
}

static bool lists(const struct nml_settings *settings, const char *name)
{
    NML_FOR_EACH (flaw, settings->vulnerabilities) {
        if (name && strcmp(flaw->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Every kernel that has the list has these two in it, so without one it was cut or filtered. */
static bool lists_all(const struct nml_settings *settings)
{
    return lists(settings, "meltdown") && lists(settings, "spectre_v2");
}

static void add_once(struct nml_phrase *list, const char *separator, const char *item)
{
    if (!nml_string_has_word(list->text, separator, item)) {
        nml_phrase_append(list, separator, item);
    }
}

static struct blame find_blame(const struct nml_snapshot *snapshot)
{
    const struct nml_settings *settings = &snapshot->settings;
    struct blame blame = {0};

    for (const struct nml_mitigation_switch *row = nml_mitigation_switches; row->text; row++) {
        if (nml_processor_ignores(&snapshot->machine, row->scope) ||
            (settings->kernel_command_line && !nml_has_kernel_option(settings, row->text))) {
            continue;
        }
        if (settings->kernel_command_line && !lists_all(settings) && !lists(settings, row->flaw)) {
            add_once(&blame.options, " ", row->text);
        }
        NML_FOR_EACH (flaw, settings->vulnerabilities) {
            if (shows_effect(flaw, row) &&
                (settings->kernel_command_line || betrays_option(&snapshot->machine, flaw))) {
                add_once(&blame.options, " ", row->text);
                add_once(&blame.flaws, ", ", flaw->name);
            }
        }
    }
    return blame;
}

static void report(struct nml_check *check, const struct blame *blame)
{
    const bool seen = check->snapshot->settings.kernel_command_line;

    nml_check_report(check, NML_ADVICE, seen ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("Mitigations for CPU vulnerabilities are off"));
    if (seen) {
        nml_check_say(check, NML_EVIDENCE, TR("The kernel command line has %s."),
                      blame->options.text);
    }
    if (*blame->flaws.text) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The kernel reports that the CPU is vulnerable to: %s."),
                      blame->flaws.text);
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
    if (seen) {
        nml_check_say(check, NML_REMEDY,
                      TR("Remove these options from the kernel command line and reboot."));
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Look in /proc/cmdline for any of: %s. If none is there, the kernel was "
                         "built without the mitigation. Otherwise remove them and reboot."),
                      blame->options.text);
    }
    nml_advise_removing_options(check, blame->options.text);
}

static void run(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const struct blame blame = find_blame(check->snapshot);
    bool may_be_off = !lists_all(settings);

    NML_FOR_EACH (flaw, settings->vulnerabilities) {
        may_be_off |= is_unmitigated(flaw);
    }
    if (*blame.options.text) {
        report(check, &blame);
    } else if (may_be_off && !settings->kernel_command_line) {
        nml_skip_without_command_line(check);
    }
}

const struct nml_rule nml_mitigations_off_rule = {
    .id = "mitigations-off",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
