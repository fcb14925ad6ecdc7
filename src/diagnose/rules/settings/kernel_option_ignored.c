/* Kernel options from tuning recipes that do nothing on this machine. */
#include <string.h>

#include "diagnose/check.h"
#include "diagnose/kernel_options.h"
#include "hardware/cpu_options.h"

/* A paste shows the release in the name of the image, if at all. */
static bool is_newer_than_3(const struct nml_snapshot *snapshot)
{
    static const char stem[] = "vmlinuz-";
    const struct nml_kernel_option image =
        nml_find_kernel_option(&snapshot->settings, "BOOT_IMAGE=");
    const char *name = memmem(image.start, (size_t)image.length, stem, strlen(stem));
    const char *release = snapshot->host.kernel;
    int64_t major;

    release = release || !name ? release : name + strlen(stem);
    return release && nml_string_take_number(&release, &major) == 0 && major > 3;
}

static bool is_ignored(const struct nml_snapshot *snapshot, enum nml_option_scope scope)
{
    return scope == NML_ON_OLD_VENDOR_KERNELS ? is_newer_than_3(snapshot)
                                              : nml_processor_ignores(&snapshot->machine, scope);
}

/* Appends the ignored options of one scope to list, and returns how many there are. */
static int list_ignored(const struct nml_snapshot *snapshot, enum nml_option_scope scope,
                        struct nml_text *list)
{
    int count = 0;

    for (const struct nml_cpu_option *row = nml_recipe_options; row->text; row++) {
        const struct nml_kernel_option option =
            row->scope == scope ? nml_find_kernel_option(&snapshot->settings, row->text)
                                : (struct nml_kernel_option){0};

        if (option.length > 0 && is_ignored(snapshot, scope)) {
            nml_text_printf(list, "%s%.*s", list->length > 0 ? " " : "", option.length,
                            option.start);
            count++;
        }
    }
    return count;
}

static void report(struct nml_check *check, int count, const char *options)
{
    static const char *const labels[NML_OPTION_SCOPE_COUNT] = {
        [NML_ON_INTEL] = TR_LATER("Only for Intel processors"),
        [NML_ON_POWER] = TR_LATER("Only for POWER processors"),
        [NML_ON_ARM] = TR_LATER("Only for Arm processors"),
        [NML_NOT_ON_ARM] = TR_LATER("Not for Arm processors"),
        [NML_ON_OLD_VENDOR_KERNELS] = TR_LATER("Only for some vendors' kernels of 2018"),
        [NML_NOWHERE] = TR_LATER("Not a Linux option"),
    };

    nml_check_report(check, NML_NOTE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY,
                  TRN("%d kernel option has no effect on this machine",
                      "%d kernel options have no effect on this machine", count),
                  count);
    for (enum nml_option_scope scope = 0; scope < NML_OPTION_SCOPE_COUNT; scope++) {
        struct nml_text list = {0};

        if (list_ignored(check->snapshot, scope, &list) > 0) {
            nml_check_say(check, NML_EVIDENCE, TR("%s: %s."), TR(labels[scope]),
                          nml_check_keep(check, &list));
        }
    }
    nml_check_say(check, NML_COST,
                  TR("There is no cost on this machine, but the same command line may have an "
                     "effect on other hardware."));
    nml_check_say(check, NML_REMEDY,
                  TRN("Remove this option from the kernel command line before the next reboot.",
                      "Remove these options from the kernel command line before the next reboot.",
                      count));
    nml_advise_removing_options(check, options);
}

static void run(struct nml_check *check)
{
    struct nml_text all = {0};
    int count = 0;

    if (!check->snapshot->settings.kernel_command_line) {
        nml_skip_without_command_line(check);
        return;
    }
    for (enum nml_option_scope scope = 0; scope < NML_OPTION_SCOPE_COUNT; scope++) {
        count += list_ignored(check->snapshot, scope, &all);
    }
    if (count > 0) {
        report(check, count, nml_check_keep(check, &all));
    }
}

const struct nml_rule nml_kernel_option_ignored_rule = {
    .id = "kernel-option-ignored",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
