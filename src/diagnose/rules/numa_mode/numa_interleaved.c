/* Firmware, or a hypervisor, presents several sockets or dies as one node. */
#include "diagnose/check.h"
#include "diagnose/rules/numa_mode/merged.h"
#include "hardware/processors.h"

static void run(struct nml_check *check)
{
    const struct nml_merge merge = nml_find_merge(check);
    const struct nml_srat *srat = &check->snapshot->settings.srat;
    const bool proven = srat->cpu_domains >= 0 || srat->present == NML_NO || !merge.only_node;
    const bool across_sockets = merge.sockets > 1;
    const int parts = across_sockets ? merge.sockets : merge.dies;

    if (merge.cause != NML_MERGED_BY_FIRMWARE) {
        return;
    }
    nml_report_merge(check, &merge, across_sockets ? NML_PROBLEM : NML_ADVICE,
                     proven ? NML_CERTAIN : NML_LIKELY);
    if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_SUMMARY,
                      across_sockets ? TR("The hypervisor shows %d sockets as one node")
                                     : TR("The hypervisor shows %d dies as one node"),
                      parts);
        nml_advise_virtual_nodes(check);
    } else {
        nml_check_say(check, NML_SUMMARY,
                      across_sockets
                          ? TR("Firmware interleaves the memory of %d sockets into one node")
                          : TR("Firmware interleaves the memory of %d dies into one node"),
                      parts);
        nml_check_say(check, NML_REMEDY, "%s",
                      TR(nml_processor_of(check->machine)->interleave_remedy));
        if (!across_sockets) {
            nml_check_say(check, NML_REMEDY,
                          TR("Keep the present setting if a single unpinned program needs all the "
                             "memory of a socket."));
        }
    }
    if (merge.option.length > 0) {
        nml_advise_enabling_numa(check, &merge);
    }
}

const struct nml_rule nml_numa_interleaved_rule = {
    .id = "numa-interleaved",
    .category = NML_CATEGORY_NUMA_MODE,
    .run = run,
};
