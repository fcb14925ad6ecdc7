/* Several sockets show as one node, and the input does not say why. */
#include "diagnose/check.h"
#include "diagnose/rules/numa_mode/merged.h"
#include "hardware/processors.h"

static void report_lack_of_memory(struct nml_check *check, const struct nml_merge *merge)
{
    nml_report_merge(check, merge, NML_PROBLEM, NML_LIKELY);
    nml_check_say(check, NML_SUMMARY,
                  merge->sockets > 1
                      ? TR("%d sockets show as one node, probably because one has no memory")
                      : TR("%d dies show as one node, probably because one has no memory"),
                  merge->sockets > 1 ? merge->sockets : merge->dies);
    nml_check_say(check, NML_EVIDENCE,
                  TR("The nodes differ in size, or their numbers have a gap. Old kernels leave out "
                     "a node that has no memory, and give its CPUs to another."));
    nml_check_say(check, NML_REMEDY, TR("Look for missing or failed DIMMs in the output of:"));
    nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
}

static void run(struct nml_check *check)
{
    const struct nml_merge merge = nml_find_merge(check);

    if (merge.cause == NML_MERGED_FOR_LACK_OF_MEMORY) {
        report_lack_of_memory(check, &merge);
    }
    if (merge.cause != NML_MERGED_BY_EITHER) {
        return;
    }
    nml_report_merge(check, &merge, NML_PROBLEM, NML_CERTAIN);
    nml_check_say(check, NML_SUMMARY, TR("%d sockets show as one node, and the cause is unknown"),
                  merge.sockets);
    if (check->machine->virtual_machine == NML_YES) {
        nml_advise_virtual_nodes(check);
        return;
    }
    nml_check_say(check, NML_REMEDY, TR("To find the cause, run this on the host itself:"));
    nml_check_add_command(check, "sudo numalens --no-measure");
    nml_check_say(check, NML_REMEDY, TR("Or read its kernel command line:"));
    nml_check_add_command(check, "cat /proc/cmdline");
    nml_check_say(check, NML_REMEDY,
                  TR("If numa=off is there, remove it and reboot. If it is not, and every "
                     "socket has DIMMs, firmware is interleaving the memory."));
    nml_check_say(check, NML_REMEDY, "%s", TR(nml_processor_of(check->machine)->interleave_remedy));
}

const struct nml_rule nml_numa_hidden_rule = {
    .id = "numa-hidden",
    .category = NML_CATEGORY_NUMA_MODE,
    .run = run,
};
