/* An IOMMU that translates the host's own DMA. */
#include "diagnose/rules.h"

#include "diagnose/facts.h"

/* Without sysfs only an option shows it, since the default is chosen when the kernel is built. */
static const char *find_translating_option(const struct nml_snapshot *snapshot)
{
    static const char *const switches[] = {"iommu.passthrough=0", "iommu=nopt", "intel_iommu=on"};
    const struct nml_settings *settings = &snapshot->settings;
    const bool foreign =
        snapshot->machine.vendor && !nml_is_vendor(&snapshot->machine, "GenuineIntel");

    for (size_t i = 0; i < NML_COUNT(switches) - foreign; i++) {
        if (nml_has_kernel_option(settings, switches[i])) {
            return switches[i];
        }
    }
    return NULL;
}

void nml_rule_iommu_translating(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const bool shown = settings->iommu != NML_IOMMU_UNKNOWN;
    const char *option = find_translating_option(check->snapshot);
    /* The second form is older on x86, and the only one before Linux 5.3. */
    const char *cure =
        nml_is_architecture(check->machine, "aarch64") ? "iommu.passthrough=1" : "iommu=pt";

    if (shown ? settings->iommu != NML_IOMMU_TRANSLATING
              : nml_has_kernel_option(settings, "iommu=pt") ||
                    nml_has_kernel_option(settings, "iommu.passthrough=1")) {
        return;
    }
    if (!shown && !option) {
        nml_check_skip(check, TR("the IOMMU's mode is unknown"));
        return;
    }
    nml_check_report(check, NML_ADVICE, shown ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The IOMMU translates the devices' DMA"));
    if (shown) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The IOMMU group of an adapter, disk or GPU is of type DMA."));
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The kernel command line has %s, and no passthrough."), option);
    }
    nml_check_say(
        check, NML_COST,
        TR("Not measured: every buffer is mapped and unmapped, which shows at high packet or "
           "I/O rates. In return, no faulty or hostile device can write to other memory."));
    nml_check_say(
        check, NML_REMEDY,
        TR("Leave the IOMMU on in the BIOS: x2APIC and VFIO need it. If I/O is the bottleneck "
           "and the devices are trusted, boot with %s. %s"),
        cure, nml_grub_phrase(cure, true).text);
}
