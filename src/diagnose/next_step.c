#include "diagnose/next_step.h"

#include "base/language.h"
#include "hardware/platforms.h"

#define ON_THE_HOST (NML_NEED_ROOT | NML_NEED_MEASURING | NML_NEED_IDLE_HOST)

static const struct {
    enum nml_need need;
    const char *command;
} tools[] = {
    {NML_NEED_LSCPU, "lscpu"},
    {NML_NEED_NUMACTL, "numactl -H"},
    {NML_NEED_CMDLINE, "cat /proc/cmdline"},
    {NML_NEED_DMIDECODE, "sudo dmidecode -t 4,16,17"},
};

/* Then it has read all that the tools would print, as far as its user was allowed to. */
static bool numalens_ran_on_host(const struct nml_snapshot *snapshot)
{
    return snapshot->host.taken_at != NULL;
}

static unsigned needs_of_numa_mode(const struct nml_snapshot *snapshot)
{
    const struct nml_counts *counts = &snapshot->machine.counts;

    if (numalens_ran_on_host(snapshot)) {
        return snapshot->settings.srat.needs_root == NML_YES ? NML_NEED_ROOT : 0;
    }
    return (counts->packages < 1 || counts->nodes < 1 ? NML_NEED_LSCPU : 0) |
           (counts->nodes <= 1 && !snapshot->settings.kernel_command_line ? NML_NEED_CMDLINE : 0);
}

static unsigned needs_of_channels(const struct nml_snapshot *snapshot)
{
    if (numalens_ran_on_host(snapshot)) {
        return nml_strings_contain(&snapshot->settings.needs_root, "SMBIOS") ? NML_NEED_ROOT : 0;
    }
    return snapshot->machine.dimms_listed != NML_ALL_SLOTS ? NML_NEED_DMIDECODE : 0;
}

unsigned nml_needs_of(const struct nml_snapshot *snapshot, enum nml_aspect aspect)
{
    switch (aspect) {
    case NML_ASPECT_NUMA_MODE:
        return needs_of_numa_mode(snapshot);
    case NML_ASPECT_NODE_MEMORY:
        return numalens_ran_on_host(snapshot) ? 0 : NML_NEED_NUMACTL;
    case NML_ASPECT_CHANNELS:
        return needs_of_channels(snapshot);
    default:
        return 0;
    }
}

const char *nml_next_step_words(unsigned needs)
{
    return needs & ON_THE_HOST ? TR("To check the rest, run on the host:")
                               : TR("To check the rest, add the whole output of:");
}

struct nml_phrase nml_next_step_command(unsigned needs)
{
    struct nml_phrase line = {{0}};

    if (needs & ON_THE_HOST) {
        return nml_phrase_of("%snumalens", needs & NML_NEED_ROOT ? "sudo " : "");
    }
    for (size_t i = 0; i < NML_COUNT(tools); i++) {
        if (needs & tools[i].need) {
            nml_phrase_append(&line, "; ", tools[i].command);
        }
    }
    return line;
}
