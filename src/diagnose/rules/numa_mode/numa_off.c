/* The kernel shows one node where the hardware has several. */
#include "diagnose/check.h"
#include "diagnose/rules/numa_mode/merged.h"

static void give_summary(struct nml_check *check, const struct nml_merge *merge, int domains)
{
    if (domains > 1) {
        nml_check_say(check, NML_SUMMARY,
                      TR("NUMA is off in the kernel: %d nodes show as one node"), domains);
    } else if (merge->sockets > 1) {
        nml_check_say(check, NML_SUMMARY,
                      TR("NUMA is off in the kernel: %d sockets show as one node"), merge->sockets);
    } else if (merge->dies > 1) {
        nml_check_say(check, NML_SUMMARY, TR("NUMA is off in the kernel: %d dies show as one node"),
                      merge->dies);
    } else {
        nml_check_say(check, NML_SUMMARY,
                      TR("NUMA is off in the kernel: several nodes show as one node"));
    }
}

static void run(struct nml_check *check)
{
    const struct nml_merge merge = nml_find_merge(check);
    const int domains = check->snapshot->settings.srat.cpu_domains;

    if (merge.cause != NML_MERGED_BY_KERNEL) {
        return;
    }
    nml_report_merge(check, &merge, NML_PROBLEM,
                     merge.option.length > 0 ? NML_CERTAIN : NML_LIKELY);
    give_summary(check, &merge, domains);
    if (merge.option.length > 0) {
        nml_advise_enabling_numa(check, &merge);
    } else if (domains <= 1) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Memory latency differs from CPU to CPU, so firmware is not interleaving "
                         "the memory."));
        nml_check_say(check, NML_REMEDY,
                      TR("Look for numa=off in /proc/cmdline. If it is there, remove it from the "
                         "kernel command line and reboot."));
    } else {
        nml_check_say(
            check, NML_REMEDY,
            TR("Boot a kernel built with CONFIG_NUMA and CONFIG_ACPI_NUMA. If this kernel has "
               "both, it rejected the SRAT, so update the BIOS. To see why it was rejected, run:"));
        nml_check_add_command(check, "dmesg | grep -i -e numa -e srat");
    }
}

const struct nml_rule nml_numa_off_rule = {
    .id = "numa-off",
    .category = NML_CATEGORY_NUMA_MODE,
    .run = run,
};
