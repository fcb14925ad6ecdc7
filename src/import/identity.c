#include "import/identity.h"

#include <string.h>

#include "base/string.h"

/* Source: arch/arm64/include/asm/cputype.h in the kernel; Phytium from util-linux's lscpu-arm.c. */
static const struct {
    const char *implementer;
    const char *part;
    const char *name;
} arm_processors[] = {
    {"0x41", "0xd08", "Arm Cortex-A72"},   {"0x41", "0xd0c", "Arm Neoverse N1"},
    {"0x41", "0xd40", "Arm Neoverse V1"},  {"0x41", "0xd49", "Arm Neoverse N2"},
    {"0x41", "0xd4f", "Arm Neoverse V2"},  {"0x43", "0x0af", "Cavium ThunderX2"},
    {"0x46", "0x001", "Fujitsu A64FX"},    {"0x48", "0xd01", "HiSilicon Kunpeng 920"},
    {"0x70", "0x662", "Phytium FTC662"},   {"0x70", "0x663", "Phytium FTC663"},
    {"0xc0", "0xac3", "Ampere AmpereOne"},
};

/* Parts of the vendor or the product. They matter on Arm, which has no "hypervisor" CPU flag. */
static const char *const virtual_platforms[] = {
    "QEMU",
    "KVM",
    "Xen",
    "Bochs",
    "VMware",
    "VirtualBox",
    "Parallels",
    "OpenStack",
    "Virtual Machine",
    "Amazon EC2",
    "Google Compute Engine",
    "Alibaba Cloud ECS",
};

const char *nml_arm_processor_name(const char *implementer, const char *part)
{
    for (size_t i = 0; implementer && part && i < NML_COUNT(arm_processors); i++) {
        if (strcmp(arm_processors[i].implementer, implementer) == 0 &&
            strcmp(arm_processors[i].part, part) == 0) {
            return arm_processors[i].name;
        }
    }
    return NULL;
}

bool nml_platform_is_virtual(const char *vendor, const char *product)
{
    /* Amazon's bare-metal instances keep the vendor's name. */
    if (product && strstr(product, ".metal")) {
        return false;
    }
    for (size_t i = 0; i < NML_COUNT(virtual_platforms); i++) {
        if ((vendor && strstr(vendor, virtual_platforms[i])) ||
            (product && strstr(product, virtual_platforms[i]))) {
            return true;
        }
    }
    return false;
}

void nml_tidy_processor_name(char *name)
{
    if (nml_string_starts_with(name, "POWER")) {
        name[strcspn(name, ",")] = '\0';
    }
    nml_string_squeeze(name);
}
