#include "diagnose/check.h"

static void run(struct nml_check *check)
{
    nml_check_skip(check, "it is not written yet");
}

const struct nml_rule nml_cpuset_memory_remote_rule = {
    .id = "cpuset-memory-remote",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
