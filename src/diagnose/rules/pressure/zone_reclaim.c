#include "diagnose/check.h"

static void run(struct nml_check *check)
{
    nml_check_skip(check, "it is not written yet");
}

const struct nml_rule nml_zone_reclaim_rule = {
    .id = "zone-reclaim",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
};
