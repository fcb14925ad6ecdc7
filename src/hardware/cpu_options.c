#include "hardware/cpu_options.h"

#include "hardware/processors.h"

#define SWITCH(option, where, name) .text = (option), .scope = (where), .flaw = (name)

/*
 * Sources, in Linux 6.12: Documentation/admin-guide/kernel-parameters.txt;
 * arch/x86/kernel/cpu/bugs.c and arch/arm64/kernel/proton-pack.c for the signs; and
 * cpu_vuln_whitelist in arch/x86/kernel/cpu/common.c for the flaws that AMD and Hygon do not have.
 */
const struct nml_mitigation_switch nml_mitigation_switches[] = {
    {SWITCH("mitigations=off", NML_ON_ANY_PROCESSOR, NULL)},
    {SWITCH("nospectre_v1", NML_NOT_ON_ARM, "spectre_v1")},
    {SWITCH("nospectre_v2", NML_ON_ANY_PROCESSOR, "spectre_v2")},
    {SWITCH("spectre_v2=off", NML_NOT_ON_ARM, "spectre_v2")},
    {SWITCH("retbleed=off", NML_NOT_ON_ARM, "retbleed")},
    {SWITCH("spec_rstack_overflow=off", NML_NOT_ON_ARM, "spec_rstack_overflow")},
    {SWITCH("nospec_store_bypass_disable", NML_NOT_ON_ARM, "spec_store_bypass")},
    {SWITCH("spec_store_bypass_disable=off", NML_NOT_ON_ARM, "spec_store_bypass")},
    {SWITCH("tsa=off", NML_NOT_ON_ARM, "tsa")},
    {SWITCH("vmscape=off", NML_NOT_ON_ARM, "vmscape")},
    {SWITCH("nopti", NML_ON_INTEL, "meltdown")},
    {SWITCH("pti=off", NML_ON_INTEL, "meltdown")},
    {SWITCH("l1tf=off", NML_ON_INTEL, "l1tf"), .sign = "VMX vulnerable"},
    {SWITCH("mds=off", NML_ON_INTEL, "mds")},
    {SWITCH("tsx_async_abort=off", NML_ON_INTEL, "tsx_async_abort")},
    {SWITCH("mmio_stale_data=off", NML_ON_INTEL, "mmio_stale_data")},
    {SWITCH("srbds=off", NML_ON_INTEL, "srbds")},
    {SWITCH("gather_data_sampling=off", NML_ON_INTEL, "gather_data_sampling")},
    {SWITCH("reg_file_data_sampling=off", NML_ON_INTEL, "reg_file_data_sampling")},
    {SWITCH("indirect_target_selection=off", NML_ON_INTEL, "indirect_target_selection")},
    {SWITCH("spectre_bhi=off", NML_ON_INTEL, "spectre_v2"), .sign = "BHI Vulnerable"},
    {SWITCH("kpti=0", NML_ON_ARM, "meltdown")},
    {SWITCH("kpti=off", NML_ON_ARM, "meltdown")},
    {SWITCH("ssbd=force-off", NML_ON_ARM, "spec_store_bypass")},
    {SWITCH("nospectre_bhb", NML_ON_ARM, "spectre_v2"), .sign = "but not BHB"},
    {0},
};

/* The same sources, and numa_setup() in arch/x86/mm/numa.c. */
const struct nml_cpu_option nml_recipe_options[] = {
    {"nopti", NML_ON_INTEL},
    {"pti=off", NML_ON_INTEL},
    {"l1tf=", NML_ON_INTEL},
    {"mds=", NML_ON_INTEL},
    {"tsx=", NML_ON_INTEL},
    {"tsx_async_abort=", NML_ON_INTEL},
    {"mmio_stale_data=", NML_ON_INTEL},
    {"srbds=", NML_ON_INTEL},
    {"gather_data_sampling=", NML_ON_INTEL},
    {"intel_iommu=", NML_ON_INTEL},
    {"intel_pstate=", NML_ON_INTEL},
    {"intel_idle.max_cstate=", NML_ON_INTEL},
    {"no_stf_barrier", NML_ON_POWER},
    {"kpti=", NML_ON_ARM},
    {"ssbd=", NML_ON_ARM},
    {"nospectre_bhb", NML_ON_ARM},
    {"nospectre_v1", NML_NOT_ON_ARM},
    {"spectre_v2=", NML_NOT_ON_ARM},
    {"retbleed=", NML_NOT_ON_ARM},
    {"spec_rstack_overflow=", NML_NOT_ON_ARM},
    {"nospec_store_bypass_disable", NML_NOT_ON_ARM},
    {"spec_store_bypass_disable=", NML_NOT_ON_ARM},
    {"iommu=", NML_NOT_ON_ARM},
    {"amd_iommu=", NML_NOT_ON_ARM},
    {"amd_pstate=", NML_NOT_ON_ARM},
    {"numa=noacpi", NML_NOT_ON_ARM},
    {"noibrs", NML_ON_OLD_VENDOR_KERNELS},
    {"noibpb", NML_ON_OLD_VENDOR_KERNELS},
    {"numa=on", NML_NOWHERE},
    {0},
};

bool nml_processor_ignores(const struct nml_machine *machine, enum nml_option_scope scope)
{
    const enum nml_architecture architecture = nml_architecture_of(machine);

    switch (scope) {
    case NML_ON_INTEL:
        return nml_is_vendor(machine, "AuthenticAMD") || nml_is_vendor(machine, "HygonGenuine") ||
               architecture == NML_ARM;
    case NML_ON_POWER:
        return architecture == NML_X86 || architecture == NML_ARM;
    case NML_ON_ARM:
        return architecture == NML_X86;
    case NML_NOT_ON_ARM:
        return architecture == NML_ARM;
    default:
        return scope == NML_NOWHERE;
    }
}
