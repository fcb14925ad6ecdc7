#include "model/json/snapshot_json.h"

#include <jansson.h>
#include <string.h>

#include "model/json/record_json.h"

int nml_snapshot_write_json(const struct nml_snapshot *snapshot, struct nml_text *out)
{
    nml_record_to_json(&nml_snapshot_schema, NML_SNAPSHOT_FORMAT, snapshot, out);
    nml_text_puts(out, "\n");
    return out->failed ? -ENOMEM : 0;
}

static int take_format(json_t *document, struct nml_error *error)
{
    const char *format = json_string_value(json_object_get(document, "format"));

    if (!format || !nml_string_starts_with(format, "numalens/")) {
        return NML_FAIL(error, -EINVAL,
                        "this JSON is not a snapshot: it has no \"format\": \"%s\"; save one with "
                        "numalens --json",
                        NML_SNAPSHOT_FORMAT);
    }
    if (strcmp(format, NML_SNAPSHOT_FORMAT) != 0) {
        return NML_FAIL(error, -EINVAL,
                        "the snapshot has format %s, and this release reads %s; use a newer "
                        "numalens",
                        format, NML_SNAPSHOT_FORMAT);
    }
    json_object_del(document, "format");
    return 0;
}

static int validate(const struct nml_snapshot *snapshot, struct nml_error *error)
{
    struct nml_idset seen = {0};

    NML_FOR_EACH (node, snapshot->machine.nodes) {
        if (node->id >= NML_MAX_NODES || nml_idset_has(&seen, node->id)) {
            return NML_FAIL(error, -EINVAL, "node %d is listed twice, or its id is above %d",
                            node->id, NML_MAX_NODES - 1);
        }
        nml_idset_add(&seen, node->id);
    }
    NML_FOR_EACH (measurement, snapshot->measurements) {
        const int rc = nml_measurement_validate(measurement, error);

        if (rc < 0) {
            return rc;
        }
    }
    return 0;
}

static int add_advice(int rc, struct nml_error *error)
{
    return rc != -EINVAL
               ? rc
               : NML_FAIL(error, rc,
                          "%s; the snapshot is damaged; save it again with numalens --json",
                          error->message);
}

static int read_tree(const char *text, size_t length, struct nml_snapshot *snapshot,
                     struct nml_error *error)
{
    json_error_t complaint;
    json_t *document = json_loadb(text, length, JSON_REJECT_DUPLICATES, &complaint);
    int rc;

    if (!document) {
        return NML_FAIL(error, -EINVAL,
                        "line %d is not valid JSON (%s); the file was probably cut short or edited",
                        complaint.line, complaint.text);
    }
    rc = take_format(document, error);
    if (rc == 0) {
        rc = add_advice(nml_record_from_json(&nml_snapshot_schema, document, snapshot, error),
                        error);
    }
    json_decref(document);
    return rc;
}

int nml_snapshot_read_json(const char *text, size_t length, struct nml_snapshot *snapshot,
                           struct nml_error *error)
{
    int rc = 0;

    if (!nml_record_scan(&nml_snapshot_schema, NML_SNAPSHOT_FORMAT, text, length, snapshot)) {
        nml_snapshot_clear(snapshot);
        rc = read_tree(text, length, snapshot, error);
    }
    rc = rc < 0 ? rc : add_advice(validate(snapshot, error), error);
    if (rc == 0) {
        nml_machine_settle(&snapshot->machine);
        NML_FOR_EACH (measurement, snapshot->measurements) {
            nml_measurement_sort(measurement);
        }
    }
    return rc;
}
