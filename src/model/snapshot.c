#include "model/snapshot.h"

#include <stdlib.h>

static const struct nml_field host_fields[] = {
    NML_FIELD(nml_host, name, NML_NULLABLE),    NML_FIELD(nml_host, collected_as, NML_OPTIONAL),
    NML_FIELD(nml_host, kernel, NML_NULLABLE),  NML_FIELD(nml_host, taken_at, NML_NULLABLE),
    NML_FIELD(nml_host, as_root, NML_OPTIONAL),
};
static const struct nml_schema host_schema = NML_SCHEMA(nml_host, host_fields, 0);

static const struct nml_field pinned_cpus_fields[] = {
    NML_FIELD(nml_pinned_cpus, cpus, NML_REQUIRED),
    NML_FIELD(nml_pinned_cpus, processes, NML_REQUIRED),
};
const struct nml_schema nml_pinned_cpus_schema =
    NML_SCHEMA(nml_pinned_cpus, pinned_cpus_fields, NML_MAX_CPUS);

static const struct nml_field busy_adapter_fields[] = {
    NML_FIELD(nml_busy_adapter, name, NML_REQUIRED),
    NML_FIELD(nml_busy_adapter, cpus, NML_REQUIRED),
};
const struct nml_schema nml_busy_adapter_schema =
    NML_SCHEMA(nml_busy_adapter, busy_adapter_fields, NML_MAX_CPUS);

static const struct nml_field cpu_load_fields[] = {
    NML_FIELD(nml_cpu_load, cpu, NML_REQUIRED),
    NML_FIELD(nml_cpu_load, busy, NML_REQUIRED),
};
const struct nml_schema nml_cpu_load_schema =
    NML_SCHEMA(nml_cpu_load, cpu_load_fields, NML_MAX_CPUS);

static const struct nml_field node_load_fields[] = {
    NML_FIELD(nml_node_load, node, NML_REQUIRED),
    NML_FIELD(nml_node_load, numa_miss_per_second, NML_NULLABLE),
    NML_FIELD(nml_node_load, numa_foreign_per_second, NML_NULLABLE),
};
const struct nml_schema nml_node_load_schema =
    NML_SCHEMA(nml_node_load, node_load_fields, NML_MAX_NODES);

static const struct nml_field load_fields[] = {
    NML_FIELD(nml_load, busy_cpus, NML_NULLABLE),
    NML_FIELD(nml_load, busy, NML_NULLABLE),
    NML_FIELD(nml_load, occupied_cpus, NML_OPTIONAL),
    {.key = "holds",
     .offset = offsetof(struct nml_load, pinned_cpus),
     .type = NML_FIELD_RECORDS,
     .presence = NML_OPTIONAL,
     .schema = &nml_pinned_cpus_schema},
    NML_RECORDS_FIELD(nml_load, busy_adapters, NML_OPTIONAL, nml_busy_adapter_schema),
    NML_FIELD(nml_load, watched_seconds, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_load, cpus, NML_OPTIONAL, nml_cpu_load_schema),
    NML_RECORDS_FIELD(nml_load, nodes, NML_OPTIONAL, nml_node_load_schema),
};
static const struct nml_schema load_schema = NML_SCHEMA(nml_load, load_fields, 0);

static const char *const hidden_processes[] = {
    [NML_OTHER_USERS_HIDDEN] = "other-users",
    [NML_ALL_HIDDEN] = "all",
};
static const struct nml_names hidden_process_names = NML_NAMES(hidden_processes);

static const struct nml_field snapshot_fields[] = {
    NML_RECORD_FIELD(nml_snapshot, host, NML_NULLABLE, host_schema),
    NML_RECORD_FIELD(nml_snapshot, machine, NML_NULLABLE, nml_machine_schema),
    NML_RECORD_FIELD(nml_snapshot, settings, NML_NULLABLE, nml_settings_schema),
    NML_RECORD_FIELD(nml_snapshot, load, NML_NULLABLE, load_schema),
    NML_RECORDS_FIELD(nml_snapshot, processes, NML_NULLABLE, nml_process_schema),
    NML_RECORDS_FIELD(nml_snapshot, services, NML_OPTIONAL, nml_process_schema),
    {NML_ENUM_MEMBER(nml_snapshot, hidden_processes, NML_OPTIONAL, hidden_process_names),
     .fallback = NML_OTHER_USERS_HIDDEN},
    NML_RECORDS_FIELD(nml_snapshot, measurements, NML_NULLABLE, nml_measurement_schema),
    NML_ENUM_FIELD(nml_snapshot, verdict, NML_OPTIONAL, nml_verdict_names),
    NML_FIELD(nml_snapshot, verdict_reason, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_snapshot, findings, NML_OPTIONAL, nml_finding_schema),
    NML_RECORDS_FIELD(nml_snapshot, skipped_checks, NML_OPTIONAL, nml_skipped_check_schema),
    NML_FIELD(nml_snapshot, passed_checks, NML_OPTIONAL),
    NML_FIELD(nml_snapshot, ignored_findings, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_snapshot, plan, NML_OPTIONAL, nml_plan_schema),
    NML_RECORD_FIELD(nml_snapshot, sharing, NML_OPTIONAL, nml_sharing_schema),
    NML_RECORD_FIELD(nml_snapshot, optimization, NML_OPTIONAL, nml_optimization_schema),
    NML_RECORD_FIELD(nml_snapshot, diff, NML_OPTIONAL, nml_diff_schema),
    NML_RECORD_FIELD(nml_snapshot, fleet, NML_OPTIONAL, nml_fleet_schema),
    NML_FIELD(nml_snapshot, warnings, NML_NULLABLE),
};
const struct nml_schema nml_snapshot_schema = NML_SCHEMA(nml_snapshot, snapshot_fields, 0);

static void init(struct nml_snapshot *snapshot)
{
    nml_record_init(&nml_snapshot_schema, snapshot);
    snapshot->measurements.unknown = false;
    snapshot->warnings.unknown = false;
}

void nml_snapshot_clear(struct nml_snapshot *snapshot)
{
    nml_record_discard(&nml_snapshot_schema, snapshot);
    init(snapshot);
}

struct nml_snapshot *nml_snapshot_new(void)
{
    struct nml_snapshot *snapshot = malloc(sizeof(*snapshot));

    if (snapshot) {
        init(snapshot);
    }
    return snapshot;
}

void nml_snapshot_free(struct nml_snapshot *snapshot)
{
    if (snapshot) {
        nml_record_discard(&nml_snapshot_schema, snapshot);
        free(snapshot);
    }
}

const struct nml_process *nml_examined_at(const struct nml_snapshot *snapshot, size_t index)
{
    if (index < snapshot->services.count) {
        return &snapshot->services.items[index];
    }
    index -= snapshot->services.count;
    return index < snapshot->processes.count ? &snapshot->processes.items[index] : NULL;
}

const struct nml_process *nml_service_by_pid(const struct nml_snapshot *snapshot, int pid)
{
    NML_FOR_EACH (service, snapshot->services) {
        if (service->pid == pid) {
            return service;
        }
    }
    return NULL;
}

int nml_snapshot_warn(struct nml_snapshot *snapshot, const char *format, ...)
{
    struct nml_text warning = {0};
    va_list arguments;
    int rc = 0;

    va_start(arguments, format);
    nml_text_vprintf(&warning, format, arguments);
    va_end(arguments);
    if (!nml_strings_contain(&snapshot->warnings, nml_text_string(&warning))) {
        rc = nml_strings_add(&snapshot->warnings, nml_text_string(&warning));
    }
    return nml_text_release(&warning) < 0 ? -ENOMEM : rc;
}

int nml_snapshot_add_measurement(struct nml_snapshot *snapshot, struct nml_measurement *measurement)
{
    struct nml_measurement *slot = NML_LIST_ADD(&snapshot->measurements);

    if (!slot) {
        return -ENOMEM;
    }
    *slot = *measurement;
    nml_record_init(&nml_measurement_schema, measurement);
    return 0;
}

int nml_snapshot_add_own_measurement(struct nml_snapshot *snapshot,
                                     struct nml_measurement *measurement)
{
    nml_measurement_sort(measurement);
    if ((!measurement->unit &&
         nml_string_set(&measurement->unit, nml_kind_of(measurement->kind)->unit) < 0) ||
        (!measurement->source && nml_string_set(&measurement->source, "numalens") < 0)) {
        return -ENOMEM;
    }
    return nml_snapshot_add_measurement(snapshot, measurement);
}
