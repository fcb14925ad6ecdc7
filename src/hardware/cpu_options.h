/* Kernel options whose effect depends on the processor. */
#pragma once

#include "model/host/machine.h"

/* Where an option has an effect. */
enum nml_option_scope {
    NML_ON_ANY_PROCESSOR,
    NML_ON_INTEL,
    NML_ON_POWER,
    NML_ON_ARM,
    NML_NOT_ON_ARM,
    /* On kernels up to 3.x, with some vendors' first patches for Spectre. */
    NML_ON_OLD_VENDOR_KERNELS,
    NML_NOWHERE,
    NML_OPTION_SCOPE_COUNT,
};

struct nml_cpu_option {
    const char *text;
    enum nml_option_scope scope;
};

struct nml_mitigation_switch {
    /* As it is spelled. */
    const char *text;
    enum nml_option_scope scope;
    /* The file in /sys/devices/system/cpu/vulnerabilities that shows its effect. NULL for all. */
    const char *flaw;
    /* What that file then says, without colons, if it does not begin with "Vulnerable". */
    const char *sign;
};

/* Both tables end with a row whose text is NULL. */

extern const struct nml_mitigation_switch nml_mitigation_switches[];

/* The beginnings of options that tuning recipes carry to machines where they do nothing. */
extern const struct nml_cpu_option nml_recipe_options[];

/* Whether the processor is known to be outside the scope. Kernels are for the caller to judge. */
bool nml_processor_ignores(const struct nml_machine *machine, enum nml_option_scope scope);
