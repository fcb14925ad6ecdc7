#include "model/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "model/topology.h"

static const struct nml_field host_fields[] = {
    NML_FIELD(nml_host, name, NML_NULLABLE),
    NML_FIELD(nml_host, kernel, NML_NULLABLE),
    NML_FIELD(nml_host, taken_at, NML_NULLABLE),
};
static const struct nml_schema host_schema = NML_SCHEMA(nml_host, host_fields, 0);

static const struct nml_field srat_fields[] = {
    NML_FIELD(nml_srat, present, NML_NULLABLE),
    NML_FIELD(nml_srat, needs_root, NML_NULLABLE),
    NML_FIELD(nml_srat, cpu_domains, NML_NULLABLE),
};
static const struct nml_schema srat_schema = NML_SCHEMA(nml_srat, srat_fields, 0);

static const struct nml_field settings_fields[] = {
    NML_FIELD(nml_settings, kernel_command_line, NML_NULLABLE),
    NML_FIELD(nml_settings, kernel_numa, NML_NULLABLE),
    NML_RECORD_FIELD(nml_settings, srat, NML_NULLABLE, srat_schema),
};
static const struct nml_schema settings_schema = NML_SCHEMA(nml_settings, settings_fields, 0);

static const struct nml_field load_fields[] = {
    NML_FIELD(nml_load, busy_cpus, NML_NULLABLE),
    NML_FIELD(nml_load, busy, NML_NULLABLE),
};
static const struct nml_schema load_schema = NML_SCHEMA(nml_load, load_fields, 0);

static const struct nml_field snapshot_fields[] = {
    NML_RECORD_FIELD(nml_snapshot, host, NML_NULLABLE, host_schema),
    NML_RECORD_FIELD(nml_snapshot, machine, NML_NULLABLE, nml_machine_schema),
    NML_RECORD_FIELD(nml_snapshot, settings, NML_NULLABLE, settings_schema),
    NML_RECORD_FIELD(nml_snapshot, load, NML_NULLABLE, load_schema),
    NML_RECORDS_FIELD(nml_snapshot, measurements, NML_NULLABLE, nml_measurement_schema),
    NML_RECORDS_FIELD(nml_snapshot, findings, NML_OPTIONAL, nml_finding_schema),
    NML_RECORDS_FIELD(nml_snapshot, skipped_checks, NML_OPTIONAL, nml_skipped_check_schema),
    NML_FIELD(nml_snapshot, passed_checks, NML_OPTIONAL),
    NML_FIELD(nml_snapshot, warnings, NML_NULLABLE),
};
const struct nml_schema nml_snapshot_schema = NML_SCHEMA(nml_snapshot, snapshot_fields, 0);

struct nml_snapshot *nml_snapshot_new(void)
{
    struct nml_snapshot *snapshot = malloc(sizeof(*snapshot));

    if (snapshot) {
        nml_record_init(&nml_snapshot_schema, snapshot);
        snapshot->measurements.unknown = false;
        snapshot->warnings.unknown = false;
    }
    return snapshot;
}

void nml_snapshot_free(struct nml_snapshot *snapshot)
{
    if (snapshot) {
        nml_record_release(&nml_snapshot_schema, snapshot);
        free(snapshot);
    }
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

static int check_same_machine(const struct nml_snapshot *a, const struct nml_snapshot *b,
                              struct nml_error *error)
{
    const struct nml_idset nodes[] = {nml_node_ids(&a->machine), nml_node_ids(&b->machine)};
    const struct {
        const char *what;
        const char *values[2];
    } names[] = {
        {"host", {a->host.name, b->host.name}},
        {"processor", {a->machine.model, b->machine.model}},
    };
    const struct {
        const char *what;
        int values[2];
    } counts[] = {
        {"sockets", {a->machine.counts.packages, b->machine.counts.packages}},
        {"CPUs", {a->machine.counts.cpus, b->machine.counts.cpus}},
    };

    for (size_t i = 0; i < NML_COUNT(names); i++) {
        const char *const *values = names[i].values;

        if (values[0] && values[1] && strcmp(values[0], values[1]) != 0) {
            return NML_FAIL(error, -EINVAL, "its %s is %s, not %s", names[i].what, values[1],
                            values[0]);
        }
    }
    for (size_t i = 0; i < NML_COUNT(counts); i++) {
        const int *values = counts[i].values;

        if (values[0] >= 0 && values[1] >= 0 && values[0] != values[1]) {
            return NML_FAIL(error, -EINVAL, "it has %d %s, not %d", values[1], counts[i].what,
                            values[0]);
        }
    }
    if (a->machine.nodes.count && b->machine.nodes.count &&
        !nml_idset_equals(&nodes[0], &nodes[1])) {
        return NML_FAIL(error, -EINVAL, "its nodes are %s, not %s",
                        nml_idset_phrase(&nodes[1]).text, nml_idset_phrase(&nodes[0]).text);
    }
    return 0;
}

int nml_snapshot_merge(struct nml_snapshot *snapshot, struct nml_snapshot *donor,
                       struct nml_error *error)
{
    int rc = check_same_machine(snapshot, donor, error);

    NML_FOR_EACH (measurement, donor->measurements) {
        rc = rc < 0 ? rc : nml_snapshot_add_measurement(snapshot, measurement);
    }
    NML_FOR_EACH (warning, donor->warnings) {
        rc = rc < 0 ? rc : nml_snapshot_warn(snapshot, "%s", *warning);
    }
    if (rc < 0) {
        return rc;
    }
    /* Both lists are sorted and have the same ids, and either may lack sizes or distances. */
    for (size_t i = 0; i < NML_MIN(snapshot->machine.nodes.count, donor->machine.nodes.count);
         i++) {
        nml_record_adopt(&nml_node_schema, &snapshot->machine.nodes.items[i],
                         &donor->machine.nodes.items[i]);
    }
    nml_record_adopt(&nml_snapshot_schema, snapshot, donor);
    return 0;
}
