#include "diagnose/check.h"

static void run(struct nml_check *check)
{
    nml_check_skip(check, "this check is not written yet");
}

const struct nml_rule nml_gpu_far_from_nic_rule = {
    .id = "gpu-far-from-nic",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
