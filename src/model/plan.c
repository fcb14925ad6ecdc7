#include "model/plan.h"

static const char *const policies[] = {
    [NML_POLICY_PREFERRED] = "preferred",
    [NML_POLICY_BIND] = "bind",
    [NML_POLICY_INTERLEAVE] = "interleave",
    [NML_POLICY_LOCAL] = "local",
};
const struct nml_names nml_policy_names = NML_NAMES(policies);

static const struct nml_field instance_fields[] = {
    NML_FIELD(nml_instance, cpus, NML_REQUIRED),
    NML_FIELD(nml_instance, memory_nodes, NML_NULLABLE),
    NML_ENUM_FIELD(nml_instance, memory_policy, NML_NULLABLE, nml_policy_names),
    NML_FIELD(nml_instance, device, NML_OPTIONAL),
    NML_FIELD(nml_instance, gpu, NML_OPTIONAL),
    NML_FIELD(nml_instance, adapter, NML_OPTIONAL),
    NML_FIELD(nml_instance, reason, NML_NULLABLE),
};
const struct nml_schema nml_instance_schema =
    NML_SCHEMA(nml_instance, instance_fields, NML_MAX_CPUS);

static const struct nml_field plan_fields[] = {
    NML_RECORDS_FIELD(nml_plan, instances, NML_NULLABLE, nml_instance_schema),
    NML_FIELD(nml_plan, undo, NML_OPTIONAL),
};
const struct nml_schema nml_plan_schema = NML_SCHEMA(nml_plan, plan_fields, 0);
