#include "api/objects.h"

#include <stdlib.h>

#include "analyze/analyze.h"
#include "diagnose/diagnose.h"
#include "load/source.h"
#include "model/json/snapshot_json.h"

/* path is NULL for this host. */
static int fill(struct nml_snapshot *document, const char *path, struct nml_error *error)
{
    struct nml_strings notes = {0};
    int rc = path ? nml_discover_path(path, document, &notes, error)
                  : nml_discover_live(NML_DEPTH_ALL, document, error);

    nml_strings_release(&notes);
    NML_FOR_EACH (measurement, document->measurements) {
        rc = rc < 0 ? rc : nml_analyze(&document->machine, measurement);
    }
    /* A saved verdict is never passed on. */
    return rc == 0 && !document->findings.unknown ? nml_diagnose(document) : rc;
}

static int open_snapshot(const char *path, struct numalens_snapshot **snapshot)
{
    struct numalens_snapshot *fresh = calloc(1, sizeof(*fresh));
    struct nml_error error = {{0}};
    int rc = -ENOMEM;

    if (fresh) {
        *fresh = (struct numalens_snapshot){nml_snapshot_new(), !path};
        rc = fresh->document ? fill(fresh->document, path, &error) : rc;
    }
    if (rc < 0) {
        numalens_snapshot_free(fresh);
    } else {
        *snapshot = fresh;
    }
    return nml_api_result(rc, &error);
}

int numalens_snapshot_take(struct numalens_snapshot **snapshot)
{
    return open_snapshot(NULL, snapshot);
}

int numalens_snapshot_load(const char *path, struct numalens_snapshot **snapshot)
{
    return open_snapshot(path ? path : "", snapshot);
}

int numalens_snapshot_json(const struct numalens_snapshot *snapshot, char **json)
{
    struct nml_text text = {0};
    const int rc = nml_snapshot_write_json(snapshot->document, &text);

    if (rc < 0) {
        nml_text_release(&text);
    } else {
        *json = text.data;
    }
    return nml_api_result(rc, NULL);
}

void numalens_snapshot_free(struct numalens_snapshot *snapshot)
{
    if (snapshot) {
        nml_snapshot_free(snapshot->document);
        free(snapshot);
    }
}

int numalens_diagnose(struct numalens_snapshot *snapshot, size_t *count)
{
    const int rc = nml_diagnose(snapshot->document);

    if (rc == 0) {
        *count = snapshot->document->findings.count;
    }
    return nml_api_result(rc, NULL);
}

const char *numalens_finding(const struct numalens_snapshot *snapshot, size_t index,
                             enum numalens_finding_part part)
{
    const struct nml_finding *finding = index < snapshot->document->findings.count
                                            ? &snapshot->document->findings.items[index]
                                            : NULL;

    if (!finding || (unsigned)part > NUMALENS_FINDING_REMEDY) {
        return NULL;
    }
    return (const char *[]){
        [NUMALENS_FINDING_ID] = finding->id,
        [NUMALENS_FINDING_SEVERITY] = nml_names_get(&nml_severity_names, finding->severity),
        [NUMALENS_FINDING_SUBJECT] = finding->subject,
        [NUMALENS_FINDING_SUMMARY] = finding->summary,
        [NUMALENS_FINDING_COST] = finding->cost,
        [NUMALENS_FINDING_REMEDY] = finding->remedy,
    }[part];
}
