/* Kernel options from tuning recipes that do nothing on this machine. */
#include "diagnose/rules.h"

#include <string.h>

#include "diagnose/facts.h"

enum scope {
    UNLESS_INTEL,
    UNLESS_POWER,
    UNLESS_OLD_VENDOR_KERNEL,
    ALWAYS,
    SCOPE_COUNT,
};

static const char *const reasons[SCOPE_COUNT] = {
    [UNLESS_INTEL] = TR_LATER("Only for Intel's processors"),
    [UNLESS_POWER] = TR_LATER("Only for POWER"),
    [UNLESS_OLD_VENDOR_KERNEL] = TR_LATER("Only for some vendors' kernels of 2018"),
    [ALWAYS] = TR_LATER("Not an option of Linux"),
};

/* Sources: kernel-parameters.txt, cpu_vuln_whitelist in arch/x86/kernel/cpu/common.c, and
 * numa_setup(). */
static const struct {
    const char *prefix;
    enum scope scope;
} options[] = {
    {"nopti", UNLESS_INTEL},
    {"pti=off", UNLESS_INTEL},
    {"l1tf=", UNLESS_INTEL},
    {"mds=", UNLESS_INTEL},
    {"tsx=", UNLESS_INTEL},
    {"tsx_async_abort=", UNLESS_INTEL},
    {"intel_iommu=", UNLESS_INTEL},
    {"intel_pstate=", UNLESS_INTEL},
    {"intel_idle.max_cstate=", UNLESS_INTEL},
    {"no_stf_barrier", UNLESS_POWER},
    {"noibrs", UNLESS_OLD_VENDOR_KERNEL},
    {"noibpb", UNLESS_OLD_VENDOR_KERNEL},
    {"numa=on", ALWAYS},
};

/* A paste shows the release in the name of the image, if at all. */
static bool is_newer_than_3(const struct nml_snapshot *snapshot)
{
    const struct nml_phrase image = nml_kernel_option(&snapshot->settings, "BOOT_IMAGE=");
    const char *name = strstr(image.text, "vmlinuz-");
    const char *release = snapshot->host.kernel;
    int64_t major;

    release = release || !name ? release : name + strlen("vmlinuz-");
    return release && nml_string_take_number(&release, &major) == 0 && major > 3;
}

static bool applies(const struct nml_snapshot *snapshot, enum scope scope)
{
    const struct nml_machine *machine = &snapshot->machine;

    switch (scope) {
    case UNLESS_INTEL:
        return nml_is_vendor(machine, "AuthenticAMD") || nml_is_vendor(machine, "HygonGenuine") ||
               nml_is_architecture(machine, "aarch64");
    case UNLESS_POWER:
        return nml_is_architecture(machine, "x86_64") || nml_is_architecture(machine, "aarch64");
    case UNLESS_OLD_VENDOR_KERNEL:
        return is_newer_than_3(snapshot);
    default:
        return true;
    }
}

void nml_rule_kernel_option_ignored(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    struct nml_phrase by_scope[SCOPE_COUNT] = {0};
    struct nml_phrase all = {{0}};
    int count = 0;

    if (!settings->kernel_command_line) {
        nml_check_skip(check, TR("the kernel command line is unknown; /proc/cmdline has it"));
    }
    for (size_t i = 0; i < NML_COUNT(options); i++) {
        const struct nml_phrase option = nml_kernel_option(settings, options[i].prefix);

        if (option.text[0] && applies(check->snapshot, options[i].scope)) {
            nml_phrase_append(&by_scope[options[i].scope], " ", option.text);
            nml_phrase_append(&all, " ", option.text);
            count++;
        }
    }
    if (count == 0) {
        return;
    }
    nml_check_report(check, NML_NOTE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY, TR("%d kernel option%s nothing here"), count,
                  count == 1 ? " does" : "s do");
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        if (by_scope[scope].text[0]) {
            nml_check_say(check, NML_EVIDENCE, TR("%s: %s."), TR(reasons[scope]),
                          by_scope[scope].text);
        }
    }
    nml_check_say(check, NML_COST,
                  TR("None here, but on other hardware the same line may take effect."));
    nml_check_say(check, NML_REMEDY, TR("Drop them at the next reboot. %s"),
                  nml_grub_phrase(all.text, false).text);
}
