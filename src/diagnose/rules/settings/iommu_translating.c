/* An IOMMU that translates the host's own DMA. */
#include "diagnose/check.h"
#include "diagnose/kernel_options.h"
#include "hardware/processors.h"

/* Without sysfs, only an option shows the mode: the default depends on how the kernel was built. */
static const char *find_translating_option(const struct nml_snapshot *snapshot)
{
    static const char *const switches[] = {"iommu.passthrough=0", "iommu=nopt", "intel_iommu=on"};
    const struct nml_settings *settings = &snapshot->settings;
    const bool not_intel =
        snapshot->machine.vendor && !nml_is_vendor(&snapshot->machine, "GenuineIntel");

    for (size_t i = 0; i < NML_COUNT(switches) - not_intel; i++) {
        if (nml_has_kernel_option(settings, switches[i])) {
            return switches[i];
        }
    }
    return NULL;
}

static void run(struct nml_check *check)
{
    const struct nml_settings *settings = &check->snapshot->settings;
    const bool shown = settings->iommu != NML_IOMMU_UNKNOWN;
    const char *option = find_translating_option(check->snapshot);
    /* On x86, iommu.passthrough works only since Linux 5.3. */
    const char *passthrough =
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
    nml_check_say(check, NML_SUMMARY, TR("The IOMMU translates the devices' DMA addresses"));
    if (shown) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("An adapter, disk or GPU is in an IOMMU group of type DMA."));
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The kernel command line has %s, and no passthrough option."), option);
    }
    nml_check_say(check, NML_COST,
                  TR("Every I/O buffer is mapped and unmapped, which takes "
                     "noticeable time at high packet or I/O rates. The benefit is that a faulty or "
                     "hostile device cannot write to other memory."));
    nml_check_say(
        check, NML_REMEDY,
        TR("Leave the IOMMU on in the BIOS, because x2APIC and VFIO need it. If I/O is the "
           "bottleneck and you trust the devices, add %s to the kernel command line and reboot."),
        passthrough);
    nml_advise_adding_options(check, passthrough);
}

const struct nml_rule nml_iommu_translating_rule = {
    .id = "iommu-translating",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
