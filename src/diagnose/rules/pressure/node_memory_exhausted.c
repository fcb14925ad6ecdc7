#include "diagnose/check.h"

static void run(struct nml_check *check)
{
    nml_check_skip(check, "it is not written yet");
}

const struct nml_rule nml_node_memory_exhausted_rule = {
    .id = "node-memory-exhausted",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
};
