/* A kernel that reclaims on a full node before it takes memory from another. */
#include "diagnose/rules/pressure/nodes.h"

/* The bits of vm.zone_reclaim_mode that write out dirty pages, and that swap. */
#define WRITES_OR_SWAPS 6

static void run(struct nml_check *check)
{
    const int mode = check->snapshot->settings.zone_reclaim_mode;

    if (mode == 0 || !nml_may_spill(check->machine)) {
        return;
    }
    if (mode < 0) {
        nml_check_skip(check, TR("vm.zone_reclaim_mode is unknown"));
        return;
    }
    nml_check_report(check, NML_ADVICE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY,
                  TR("The kernel drops a full node's page cache rather than use another node"));
    nml_check_say(check, NML_EVIDENCE,
                  TR("The setting vm.zone_reclaim_mode is %d; the default is 0."), mode);
    nml_check_say(check, NML_COST,
                  TR("Programs stall while it does so, and files are read from disk again although "
                     "memory is free. That hurts databases and file servers; jobs that each fit in "
                     "one node can gain from it."));
    if (mode & WRITES_OR_SWAPS) {
        nml_check_say(check, NML_COST, TR("With this value it also writes pages out to disk."));
    }
    nml_check_say(check, NML_REMEDY, TR("Unless it was chosen for such jobs, turn it off:"));
    nml_check_add_command(check, "%ssysctl vm.zone_reclaim_mode=0", nml_check_sudo(check));
    nml_check_say(check, NML_REMEDY,
                  TR("To keep it off, change it in /etc/sysctl.d or in the tuned profile too."));
}

static int find_tunables(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                         struct nml_tunables *tunables)
{
    (void)snapshot;
    return nml_add_tunable(
        tunables, (struct nml_tunable){.kind = NML_TUNABLE_ZONE_RECLAIM, .finding = finding});
}

const struct nml_rule nml_zone_reclaim_rule = {
    .id = "zone-reclaim",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
    .find_tunables = find_tunables,
};
