#include "diagnose/check.h"

static void run(struct nml_check *check)
{
    nml_check_skip(check, "this check is not written yet");
}

const struct nml_rule nml_rdma_uneven_rule = {
    .id = "rdma-uneven",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
