#include "diagnose/check.h"

static void run(struct nml_check *check)
{
    nml_check_skip(check, "it is not written yet");
}

const struct nml_rule nml_cpus_oversubscribed_rule = {
    .id = "cpus-oversubscribed",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
