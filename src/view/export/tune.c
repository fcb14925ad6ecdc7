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
    /* The same in the [cpu] section of a tuned profile. */
    const char *tuned;
} files[] = {
    [NML_TUNABLE_GOVERNOR] = {CPU_DIRECTORY "/cpu", "/cpufreq/scaling_governor", "performance",
                              "governor=performance"},
    [NML_TUNABLE_ENERGY_PREFERENCE] = {CPU_DIRECTORY "/cpu",
                                       "/cpufreq/energy_performance_preference", "performance",
                                       "energy_performance_preference=performance"},
    [NML_TUNABLE_BOOST] = {CPU_DIRECTORY "/cpufreq/boost", NULL, "1", "boost=1"},
    [NML_TUNABLE_NO_TURBO] = {CPU_DIRECTORY "/intel_pstate/no_turbo", NULL, "0", "no_turbo=0"},
    [NML_TUNABLE_IRQ] = {"/proc/irq/", "/smp_affinity_list", NULL, NULL},
};

static const char script_body[] =
    "set -u\n"
    "undo=${1:-numalens-undo.sh}\n"
    "status=0\n"
    "\n"
    "# Both functions take FILE VALUE [GUARD]. IRQ numbers can change at a reboot, so nothing\n"
    "# is changed unless the file GUARD still exists.\n"
    "save() {\n"
    "    if [ ! -e \"${3:-$1}\" ] || ! old=$(cat \"$1\"); then\n"
    "        echo \"$1 is not as it was; nothing was changed. Run numalens tune again.\" >&2\n"
    "        exit 1\n"
    "    fi\n"
    "    case $old in '' | *[!A-Za-z0-9_,-]*)\n"
    "        echo \"$1 contains an unexpected value; nothing was changed.\" >&2\n"
    "        exit 1\n"
    "        ;;\n"
    "    esac\n"
    "    saved=\"$saved\n"
    "echo $old >$1 || status=1\"\n"
    "}\n"
    "\n"
    "apply() {\n"
    "    echo \"$2\" >\"$1\" || {\n"
    "        echo \"could not set $1\" >&2\n"
    "        status=1\n"
    "    }\n"
    "}\n"
    "\n"
    "saved='#!/bin/sh\n"
    "# Restores the settings from before numalens tune.\n"
    "status=0'\n"
    "changes save\n"
    "# An existing undo script has the original values, so it is never overwritten.\n"
    "if ! (set -C && printf '%s\\nexit $status\\n' \"$saved\" >\"$undo\") 2>/dev/null; then\n"
    "    echo \"cannot create $undo: it exists, or its folder is not writable; nothing was "
    "changed.\" >&2\n"
    "    exit 1\n"
    "fi\n"
    "changes apply\n"
    "echo \"To undo: sh $undo\"\n"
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

static void put_change(struct nml_text *out, const struct nml_tunable *tunable)
{
    nml_text_printf(out, "    \"$1\" %s", files[tunable->kind].before);
    if (files[tunable->kind].after) {
        nml_text_printf(out, "%d%s", tunable->id, files[tunable->kind].after);
    }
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
        nml_text_puts(out, "echo 'Nothing to change.'\n");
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

void nml_view_tuned_profile(struct nml_text *out, const struct nml_snapshot *snapshot,
                            const struct nml_tunables *tunables)
{
    const char *section = "\n[cpu]\n";
    bool written[NML_COUNT(files)] = {false};

    put_preface(out, snapshot, tunables);
    nml_text_puts(
        out, "#\n# Save this as numalens/tuned.conf in /etc/tuned/profiles (before tuned 2.23, "
             "/etc/tuned).\n"
             "# To keep the active profile's settings, name it in an include= line under [main].\n"
             "# Then activate it:\n"
             "#   tuned-adm profile numalens\n"
             "\n[main]\nsummary=Remedies from numalens\n");
    NML_FOR_EACH (tunable, *tunables) {
        if (files[tunable->kind].tuned && !written[tunable->kind]) {
            nml_text_puts(out, section);
            if (is_first_of_finding(tunables, tunable)) {
                put_reason(out, "", tunable);
            }
            nml_text_printf(out, "%s\n", files[tunable->kind].tuned);
            written[tunable->kind] = true;
            section = "";
        }
    }
    NML_FOR_EACH (tunable, *tunables) {
        if (tunable->kind != NML_TUNABLE_IRQ) {
            continue;
        }
        nml_text_puts(out, "\n");
        if (is_first_of_finding(tunables, tunable)) {
            put_reason(out, "", tunable);
            nml_text_puts(out, "# IRQ numbers can change with the hardware or kernel; then run "
                               "numalens tune again.\n");
        }
        nml_text_printf(out, "[irq%d]\ntype=irq\ndevices=irq%d\naffinity=%d\n", tunable->id,
                        tunable->id, tunable->cpu);
    }
}
