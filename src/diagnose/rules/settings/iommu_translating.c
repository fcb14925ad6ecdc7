/* An IOMMU that translates the host's own DMA. */
#include <string.h>

#include "diagnose/check.h"
#include "diagnose/kernel_options.h"
#include "hardware/cpu_options.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

struct iommu_option {
    const char *text;
    enum nml_option_scope scope;
    enum nml_iommu mode;
};

/* Sources: iommu_setup() in arch/x86/kernel/pci-dma.c, and drivers/iommu/iommu.c. */
static const struct iommu_option mode_options[] = {
    {"iommu=off", NML_NOT_ON_ARM, NML_IOMMU_OFF},
    {"iommu=pt", NML_NOT_ON_ARM, NML_IOMMU_PASSTHROUGH},
    {"iommu=nopt", NML_NOT_ON_ARM, NML_IOMMU_TRANSLATING},
    {"iommu.passthrough=1", NML_ON_ANY_PROCESSOR, NML_IOMMU_PASSTHROUGH},
    {"iommu.passthrough=on", NML_ON_ANY_PROCESSOR, NML_IOMMU_PASSTHROUGH},
    {"iommu.passthrough=0", NML_ON_ANY_PROCESSOR, NML_IOMMU_TRANSLATING},
    {"iommu.passthrough=off", NML_ON_ANY_PROCESSOR, NML_IOMMU_TRANSLATING},
};

/* Whoever sets this and no mode gets the kernel's default, which is nearly always to translate. */
static const struct iommu_option intel_on = {"intel_iommu=on", NML_ON_INTEL, NML_IOMMU_TRANSLATING};

/* The last one counts. NULL if there is none. */
static const struct iommu_option *find_option(const struct nml_snapshot *snapshot)
{
    const struct nml_settings *settings = &snapshot->settings;
    const struct iommu_option *last = NULL;
    const char *last_start = NULL;

    for (size_t i = 0; i < NML_COUNT(mode_options); i++) {
        const struct iommu_option *row = &mode_options[i];
        const struct nml_kernel_option option = nml_find_kernel_option(settings, row->text);

        if (option.length > 0 && !nml_processor_ignores(&snapshot->machine, row->scope) &&
            (!last || option.start > last_start)) {
            last = row;
            last_start = option.start;
        }
    }
    if (!last && !nml_processor_ignores(&snapshot->machine, intel_on.scope) &&
        nml_string_starts_with(nml_find_kernel_option(settings, "intel_iommu=").start,
                               intel_on.text)) {
        return &intel_on;
    }
    return last;
}

/*
 * Passthrough turns SEV-SNP off: iommu_snp_enable() in drivers/iommu/amd/init.c. With encrypted
 * memory, the kernel avoids it too: iommu_subsys_init() in drivers/iommu/iommu.c. The flag sme
 * proves nothing, since older kernels show it when encryption is off.
 */
static bool needs_translation(const struct nml_snapshot *snapshot)
{
    return nml_has_cpu_flag(&snapshot->machine, "sev_snp") ||
           nml_has_kernel_option(&snapshot->settings, "kvm_amd.sev_snp=1") ||
           nml_has_kernel_option(&snapshot->settings, "mem_encrypt=on");
}

/* On x86, iommu.passthrough works only since Linux 5.3. On Arm, nothing else does. */
static const char *passthrough_option(const struct nml_machine *machine,
                                      const struct iommu_option *option)
{
    return nml_architecture_of(machine) == NML_X86 ||
                   (option && option->scope != NML_ON_ANY_PROCESSOR)
               ? "iommu=pt"
               : "iommu.passthrough=1";
}

static void give_remedy(struct nml_check *check, const struct iommu_option *option)
{
    const struct nml_machine *machine = check->machine;
    const char *passthrough = passthrough_option(machine, option);
    const bool is_arm = nml_architecture_of(machine) == NML_ARM;
    const bool may_be_amd =
        machine->vendor ? nml_is_vendor(machine, "AuthenticAMD") : !is_arm && option != &intel_on;
    const bool chosen = option && option != &intel_on && option->mode == NML_IOMMU_TRANSLATING;

    if (chosen) {
        nml_check_say(check, NML_REMEDY,
                      TR("First find out why %s was set, because some platforms and drivers need "
                         "it. It must be removed for what follows."),
                      option->text);
    }
    /* Only the flags would rule SNP out. */
    if (!machine->cpu_flags && may_be_amd) {
        nml_check_say(check, NML_REMEDY,
                      TR("Change nothing on a host of SEV-SNP guests: passthrough turns SNP off."));
    }
    nml_check_say(check, NML_REMEDY,
                  is_arm ? TR("Leave the SMMU on in the BIOS, because VFIO needs it. If I/O is the "
                              "bottleneck and you trust the devices, add %s to the kernel command "
                              "line and reboot.")
                         : TR("Leave the IOMMU on in the BIOS, because x2APIC and VFIO need it. If "
                              "I/O is the bottleneck and you trust the devices, add %s to the "
                              "kernel command line and reboot."),
                  passthrough);
    nml_advise_changing_options(check, chosen ? option->text : NULL, passthrough);
}

static void report(struct nml_check *check, const struct iommu_option *option, bool shown)
{
    nml_check_report(check, NML_ADVICE, shown ? NML_CERTAIN : NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The IOMMU translates the devices' DMA addresses"));
    if (shown) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("An adapter, disk or GPU is in an IOMMU group of type DMA."));
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      option == &intel_on
                          ? TR("The kernel command line has %s, and no passthrough option.")
                          : TR("The kernel command line has %s."),
                      option->text);
    }
    nml_check_say(check, NML_COST,
                  TR("Every I/O buffer is mapped and unmapped, which takes "
                     "noticeable time at high packet or I/O rates. The benefit is that a faulty or "
                     "hostile device cannot write to other memory."));
    give_remedy(check, option);
}

static void run(struct nml_check *check)
{
    const enum nml_architecture architecture = nml_architecture_of(check->machine);
    const struct iommu_option *option = find_option(check->snapshot);
    const enum nml_iommu shown = check->snapshot->settings.iommu;
    const enum nml_iommu mode = shown == NML_IOMMU_UNKNOWN && option ? option->mode : shown;

    if (mode == NML_IOMMU_UNKNOWN) {
        nml_check_skip(check, TR("the IOMMU's mode is unknown"));
        return;
    }
    /* If passthrough was asked for, the kernel has refused it, as for an untrusted device. */
    if (mode != NML_IOMMU_TRANSLATING || needs_translation(check->snapshot) ||
        (option && strcmp(option->text, passthrough_option(check->machine, option)) == 0)) {
        return;
    }
    if (architecture == NML_IBM_Z || architecture == NML_OTHER_ARCHITECTURE) {
        nml_check_skip(check, TR("passthrough is known to work only on x86 and Arm"));
        return;
    }
    report(check, option, shown != NML_IOMMU_UNKNOWN);
}

const struct nml_rule nml_iommu_translating_rule = {
    .id = "iommu-translating",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
