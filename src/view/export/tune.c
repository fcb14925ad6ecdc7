/*
 * Every path and value is made of our own words and numbers. Text from the input appears only in
 * comments and as one quoted word. It has no line breaks, so it cannot escape from a comment.
 */
#include "view/export/tune.h"

#include <string.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu"

static const struct {
    /* The path, around the CPU's or IRQ's number if it has one. */
    const char *before;
    const char *after;
    const char *value;
    /* For tuned: the same in its [cpu] section, and whether its [sysfs] section writes the file. */
    const char *cpu_option;
    bool in_sysfs_section;
} files[] = {
    [NML_TUNABLE_GOVERNOR] = {CPU_DIRECTORY "/cpu", "/cpufreq/scaling_governor", "performance",
                              "governor=performance", false},
    /*
     * [cpu] saves the preference after the governor has changed it, so only an earlier [sysfs] can
     * restore it. The option is still needed, to override that of an included profile.
     */
    [NML_TUNABLE_ENERGY_PREFERENCE] = {CPU_DIRECTORY "/cpu",
                                       "/cpufreq/energy_performance_preference", "performance",
                                       "energy_performance_preference=performance", true},
    /* [cpu] boost= writes each policy's switch, which the kernel refuses while this one is off. */
    [NML_TUNABLE_BOOST] = {CPU_DIRECTORY "/cpufreq/boost", NULL, "1", NULL, true},
    [NML_TUNABLE_NO_TURBO] = {CPU_DIRECTORY "/intel_pstate/no_turbo", NULL, "0", "no_turbo=0",
                              false},
    [NML_TUNABLE_IRQ] = {"/proc/irq/", "/smp_affinity_list", NULL, NULL, false},
    [NML_TUNABLE_ZONE_RECLAIM] = {"/proc/sys/vm/zone_reclaim_mode", NULL, "0", NULL, false},
};

static const char script_body[] =
    "set -u\n"
    "undo=${1:-numalens-undo.sh}\n"
    "case $undo in /*) ;; *) undo=$PWD/$undo ;; esac\n"
    "boot_file=/proc/sys/kernel/random/boot_id\n"
    "boot=\"boot=$(cat $boot_file)\"\n"
    "newline='\n"
    "'\n"
    "saved='' status=0\n"
    "\n"
    "refuse() {\n"
    "    printf 'Nothing was changed: %s\\n' \"$1\" >&2\n"
    "    exit 1\n"
    "}\n"
    "\n"
    "quote() {\n"
    "    case $1 in\n"
    "    *[!A-Za-z0-9_./-]*) printf '%s\\n' \"$1\" | sed \"s/'/'\\\"'\\\"'/g; 1s/^/'/; "
    "\\$s/\\$/'/\" ;;\n"
    "    *) printf '%s\\n' \"$1\" ;;\n"
    "    esac\n"
    "}\n"
    "\n"
    "# Both functions take FILE VALUE [GUARD]. IRQ numbers can change at a reboot, so nothing\n"
    "# is changed unless the file GUARD still exists.\n"
    "save() {\n"
    "    if [ ! -e \"${3:-$1}\" ] || ! old=$(cat \"$1\"); then\n"
    "        refuse \"$1 is not as it was. Run numalens tune again.\"\n"
    "    fi\n"
    "    [ -w \"$1\" ] || refuse \"$1 is not writable. Run this script as root, outside any "
    "container.\"\n"
    "    case $old in '' | *[!A-Za-z0-9_,-]*) refuse \"$1 contains an unexpected value.\" ;; esac\n"
    "    case $saved in\n"
    "    *\" $1$newline\"*) ;;\n"
    "    *) saved=\"${saved}restore $old $1$newline\" ;;\n"
    "    esac\n"
    "}\n"
    "\n"
    "apply() {\n"
    "    echo \"$2\" >\"$1\" || {\n"
    "        echo \"Could not set $1.\" >&2\n"
    "        status=1\n"
    "    }\n"
    "}\n"
    "\n"
    "write_undo() {\n"
    "    cat <<END\n"
    "#!/bin/sh\n"
    "# Restores the settings from before numalens tune, and then removes itself.\n"
    "$boot\n"
    "if [ \"\\$boot\" != \"\\$(cat $boot_file)\" ]; then\n"
    "    echo 'Nothing was restored: these settings are from another host, or from before a "
    "reboot.' >&2\n"
    "    exit 1\n"
    "fi\n"
    "status=0\n"
    "restore() { [ \"\\$(cat \"\\$2\")\" = \"\\$1\" ] || echo \"\\$1\" >\"\\$2\" || status=1; }\n"
    "$saved\n"
    "[ \\$status -ne 0 ] || rm -f $(quote \"$undo\")\n"
    "exit \\$status\n"
    "END\n"
    "}\n"
    "\n"
    "# The undo script of an earlier run has the original values, so they are kept.\n"
    "if [ -f \"$undo\" ] && [ -O \"$undo\" ] && [ ! -h \"$undo\" ] && grep -qxF \"$boot\" "
    "\"$undo\"; then\n"
    "    saved=$(grep '^restore ' \"$undo\")$newline\n"
    "elif [ -e \"$undo\" ] || [ -h \"$undo\" ]; then\n"
    "    refuse \"$(quote \"$undo\") exists, and is not your undo script from this boot. Remove "
    "it, or give another name as the argument.\"\n"
    "fi\n"
    "changes save\n"
    "if ! draft=$(mktemp \"$undo.XXXXXX\") || ! write_undo >\"$draft\" || ! mv -f \"$draft\" "
    "\"$undo\"; then\n"
    "    rm -f \"$draft\"\n"
    "    refuse \"cannot write $(quote \"$undo\"). Give another name as the argument.\"\n"
    "fi\n"
    "changes apply\n"
    "[ $status -eq 0 ] || echo 'It is safe to run this script again: the original values are "
    "kept.' >&2\n"
    "printf 'To undo: sh %s\\n' \"$(quote \"$undo\")\"\n"
    "exit $status\n";

static void put_preface(struct nml_text *out, const struct nml_snapshot *snapshot,
                        const struct nml_tunables *tunables)
{
    const char *name = snapshot->host.name ? snapshot->host.name : snapshot->machine.model;
    const char *heading =
        "#\n# These findings cannot be fixed at run time; numalens doctor says what to do:\n";

    nml_text_puts(out, "# Made by numalens tune for ");
    nml_text_add_shell_word(out, name ? name : "unknown");
    nml_text_puts(out, ".\n");
    NML_FOR_EACH (finding, snapshot->findings) {
        bool fixed = false;

        NML_FOR_EACH (tunable, *tunables) {
            fixed = fixed || tunable->finding == finding;
        }
        if (!fixed && finding->severity > NML_NOTE) {
            nml_text_printf(out, "%s#   %s\n", heading, finding->id);
            heading = "";
        }
    }
    heading = "#\n# These checks could not be made, so their settings are left as they are:\n";
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (nml_rule_has_tunables(check->id)) {
            nml_text_printf(out, "%s#   %s: %s\n", heading, check->id, check->reason);
            heading = "";
        }
    }
}

static void put_no_change(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    struct nml_phrase skipped = {{0}};

    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (nml_rule_has_tunables(check->id)) {
            nml_phrase_append(&skipped, ", ", check->id);
        }
    }
    if (skipped.text[0]) {
        nml_text_printf(out, "echo 'Nothing was changed. These checks could not be made: %s.'\n",
                        skipped.text);
    } else {
        nml_text_puts(out, "echo 'Nothing to change.'\n");
    }
}

static bool is_first_of_finding(const struct nml_tunables *tunables,
                                const struct nml_tunable *tunable)
{
    return tunable == tunables->items || tunable->finding != tunable[-1].finding;
}

static void put_reason(struct nml_text *out, const char *indent, const struct nml_tunable *tunable)
{
    nml_text_printf(out, "%s# %s: %s.\n", indent, tunable->finding->id, tunable->finding->summary);
    if (tunable->kind == NML_TUNABLE_IRQ) {
        nml_text_printf(
            out,
            "%s# irqbalance would move these IRQs again: stop it, or use its --banirq option.\n",
            indent);
    }
}

static void put_path(struct nml_text *out, const struct nml_tunable *tunable)
{
    nml_text_puts(out, files[tunable->kind].before);
    if (files[tunable->kind].after) {
        nml_text_printf(out, "%d%s", tunable->id, files[tunable->kind].after);
    }
}

static void put_change(struct nml_text *out, const struct nml_tunable *tunable)
{
    nml_text_puts(out, "    \"$1\" ");
    put_path(out, tunable);
    if (tunable->kind != NML_TUNABLE_IRQ) {
        nml_text_printf(out, " %s\n", files[tunable->kind].value);
        return;
    }
    nml_text_printf(out, " %d", tunable->cpu);
    /* A single interrupt may be a legacy one and not an MSI, and then it has no such file. */
    if (tunable->device->irqs.count > 1) {
        nml_text_puts(out, " /sys/bus/pci/devices/");
        nml_text_add_shell_word(out, tunable->device->pci);
        nml_text_printf(out, "/msi_irqs/%d", tunable->id);
    }
    nml_text_puts(out, "\n");
}

void nml_view_tune_script(struct nml_text *out, const struct nml_snapshot *snapshot,
                          const struct nml_tunables *tunables)
{
    nml_text_puts(out, "#!/bin/sh\n");
    put_preface(out, snapshot, tunables);
    if (tunables->count == 0) {
        put_no_change(out, snapshot);
        return;
    }
    nml_text_puts(out, "#\n# Read this script, then run it as root:\n"
                       "#   sh THIS-FILE [UNDO-FILE]\n"
                       "# The changes last until a reboot. For a permanent tuned profile, run:\n"
                       "#   numalens tune --as tuned\n"
                       "\nchanges() {\n");
    NML_FOR_EACH (tunable, *tunables) {
        if (is_first_of_finding(tunables, tunable)) {
            nml_text_puts(out, tunable == tunables->items ? "" : "\n");
            put_reason(out, "    ", tunable);
        }
        put_change(out, tunable);
    }
    nml_text_printf(out, "}\n\n%s", script_body);
}

static void put_sysfs_section(struct nml_text *out, const struct nml_tunables *tunables)
{
    const char *heading = "\n[sysfs]\n";

    NML_FOR_EACH (tunable, *tunables) {
        if (files[tunable->kind].in_sysfs_section) {
            nml_text_puts(out, heading);
            if (is_first_of_finding(tunables, tunable)) {
                put_reason(out, "", tunable);
            }
            put_path(out, tunable);
            nml_text_printf(out, "=%s\n", files[tunable->kind].value);
            heading = "";
        }
    }
}

static void put_cpu_section(struct nml_text *out, const struct nml_tunables *tunables)
{
    const char *heading = "\n[cpu]\n";
    bool written[NML_COUNT(files)] = {false};

    NML_FOR_EACH (tunable, *tunables) {
        if (files[tunable->kind].cpu_option && !written[tunable->kind]) {
            nml_text_puts(out, heading);
            if (is_first_of_finding(tunables, tunable)) {
                put_reason(out, "", tunable);
            }
            nml_text_printf(out, "%s\n", files[tunable->kind].cpu_option);
            written[tunable->kind] = true;
            heading = "";
        }
    }
}

static void put_sysctl_section(struct nml_text *out, const struct nml_tunables *tunables)
{
    NML_FOR_EACH (tunable, *tunables) {
        if (tunable->kind == NML_TUNABLE_ZONE_RECLAIM) {
            nml_text_puts(out, "\n[sysctl]\n");
            put_reason(out, "", tunable);
            nml_text_puts(out, "vm.zone_reclaim_mode=0\n");
        }
    }
}

static void put_irq_sections(struct nml_text *out, const struct nml_tunables *tunables)
{
    NML_FOR_EACH (tunable, *tunables) {
        if (tunable->kind != NML_TUNABLE_IRQ) {
            continue;
        }
        nml_text_puts(out, "\n");
        if (is_first_of_finding(tunables, tunable)) {
            put_reason(out, "", tunable);
            nml_text_puts(
                out, "# type=irq needs tuned 2.23 or later. An older one skips these sections.\n"
                     "# IRQ numbers can change with the hardware or kernel; then run "
                     "numalens tune again.\n");
        }
        nml_text_printf(out, "[irq%d]\ntype=irq\ndevices=irq%d\naffinity=%d\n", tunable->id,
                        tunable->id, tunable->cpu);
    }
}

void nml_view_tuned_profile(struct nml_text *out, const struct nml_snapshot *snapshot,
                            const struct nml_tunables *tunables)
{
    put_preface(out, snapshot, tunables);
    nml_text_puts(
        out, "#\n# Save this as numalens/tuned.conf in /etc/tuned/profiles (before tuned 2.23, "
             "/etc/tuned).\n"
             "# To keep the active profile's settings, name it in an include= line under [main].\n"
             "# Then activate it:\n"
             "#   tuned-adm profile numalens\n"
             "\n[main]\nsummary=Remedies from numalens\n");
    put_sysfs_section(out, tunables);
    put_cpu_section(out, tunables);
    put_sysctl_section(out, tunables);
    put_irq_sections(out, tunables);
}
