#include "hardware/cpu_options.h"

#include "hardware/processors.h"

/*
 * Sources: Documentation/admin-guide/kernel-parameters.txt, and cpu_vuln_whitelist in
 * arch/x86/kernel/cpu/common.c for the flaws that AMD and Hygon do not have.
 */
const struct nml_cpu_option nml_mitigation_switches[] = {
    {"mitigations=off", NML_ON_ANY_PROCESSOR},
    {"nospectre_v1", NML_ON_ANY_PROCESSOR},
    {"nospectre_v2", NML_ON_ANY_PROCESSOR},
    {"spectre_v2=off", NML_ON_ANY_PROCESSOR},
    {"retbleed=off", NML_ON_ANY_PROCESSOR},
    {"spec_rstack_overflow=off", NML_ON_ANY_PROCESSOR},
    {"nospec_store_bypass_disable", NML_ON_ANY_PROCESSOR},
    {"spec_store_bypass_disable=off", NML_ON_ANY_PROCESSOR},
    {"nopti", NML_ON_INTEL},
    {"pti=off", NML_ON_INTEL},
    {"l1tf=off", NML_ON_INTEL},
    {"mds=off", NML_ON_INTEL},
    {"tsx_async_abort=off", NML_ON_INTEL},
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
    {"intel_iommu=", NML_ON_INTEL},
    {"intel_pstate=", NML_ON_INTEL},
    {"intel_idle.max_cstate=", NML_ON_INTEL},
    {"no_stf_barrier", NML_ON_POWER},
    {"noibrs", NML_ON_OLD_VENDOR_KERNELS},
    {"noibpb", NML_ON_OLD_VENDOR_KERNELS},
    {"numa=on", NML_NOWHERE},
    {0},
};

bool nml_processor_ignores(const struct nml_machine *machine, enum nml_option_scope scope)
{
    switch (scope) {
    case NML_ON_INTEL:
        return nml_is_vendor(machine, "AuthenticAMD") || nml_is_vendor(machine, "HygonGenuine") ||
               nml_is_architecture(machine, "aarch64");
    case NML_ON_POWER:
        return nml_is_architecture(machine, "x86_64") || nml_is_architecture(machine, "aarch64");
    default:
        return scope == NML_NOWHERE;
    }
}
