#include "api/objects.h"

#include <stdlib.h>

#include "diagnose/diagnose.h"
#include "load/load.h"
#include "model/json/snapshot_json.h"
#include "place/former_cpus.h"

/* Gives the document to the caller, or frees it after a failure. */
static int hand_over(int rc, struct nml_snapshot *document, bool live,
                     const struct nml_error *error, struct numalens_snapshot **snapshot)
{
    struct numalens_snapshot *fresh = rc < 0 ? NULL : malloc(sizeof(*fresh));

    if (!fresh) {
        nml_snapshot_free(document);
        return rc < 0 ? nml_api_result(rc, error) : nml_api_result(-ENOMEM, NULL);
    }
    *fresh = (struct numalens_snapshot){document, live};
    *snapshot = fresh;
    return 0;
}

int numalens_snapshot_take(struct numalens_snapshot **snapshot)
{
    struct nml_snapshot *document = NULL;
    struct nml_error error = {{0}};
    const int rc = nml_load_live(NML_DEPTH_ALL, &document, &error);

    return hand_over(rc < 0 ? rc : nml_allow_former_cpus(document), document, true, &error,
                     snapshot);
}

int numalens_snapshot_load(const char *path, struct numalens_snapshot **snapshot)
{
    struct nml_snapshot *document = NULL;
    struct nml_error error = {{0}};
    const int rc = path ? nml_load_paths(&path, 1, &(struct nml_load_options){0}, &document, &error)
                        : NML_FAIL(&error, -EINVAL, "%s(): path is NULL", __func__);

    return hand_over(rc, document, false, &error, snapshot);
}

int numalens_snapshot_load_buffer(const void *data, size_t bytes,
                                  struct numalens_snapshot **snapshot)
{
    struct nml_snapshot *document = NULL;
    struct nml_error error = {{0}};
    const int rc =
        data ? nml_load_buffer(data, bytes, &(struct nml_load_options){0}, &document, &error)
             : NML_FAIL(&error, -EINVAL, "data is NULL");

    if (rc < 0 && error.message[0]) {
        nml_error_set(&error, "cannot read the buffer: %s", error.message);
    }
    return hand_over(rc, document, false, &error, snapshot);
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

static const struct nml_finding *finding_at(const struct numalens_snapshot *snapshot, size_t index)
{
    return index < snapshot->document->findings.count ? &snapshot->document->findings.items[index]
                                                      : NULL;
}

const char *numalens_finding(const struct numalens_snapshot *snapshot, size_t index,
                             enum numalens_finding_part part)
{
    const struct nml_finding *finding = finding_at(snapshot, index);

    if (!finding || (unsigned)part > NUMALENS_FINDING_CONFIDENCE) {
        return NULL;
    }
    return (const char *[]){
        [NUMALENS_FINDING_ID] = finding->id,
        [NUMALENS_FINDING_SEVERITY] = nml_names_get(&nml_severity_names, finding->severity),
        [NUMALENS_FINDING_SUBJECT] = finding->subject,
        [NUMALENS_FINDING_SUMMARY] = finding->summary,
        [NUMALENS_FINDING_COST] = finding->cost,
        [NUMALENS_FINDING_REMEDY] = finding->remedy,
        [NUMALENS_FINDING_CONFIDENCE] = nml_names_get(&nml_confidence_names, finding->confidence),
    }[part];
}

const char *numalens_finding_evidence(const struct numalens_snapshot *snapshot, size_t index,
                                      size_t line)
{
    const struct nml_finding *finding = finding_at(snapshot, index);

    return finding && line < finding->evidence.count ? finding->evidence.items[line] : NULL;
}

enum numalens_verdict numalens_snapshot_verdict(const struct numalens_snapshot *snapshot)
{
    static const enum numalens_verdict verdicts[] = {
        [NML_VERDICT_UNKNOWN] = NUMALENS_VERDICT_NONE,
        [NML_PROBLEMS] = NUMALENS_VERDICT_PROBLEMS,
        [NML_CLEAR] = NUMALENS_VERDICT_CLEAR,
        [NML_INCONCLUSIVE] = NUMALENS_VERDICT_INCONCLUSIVE,
    };

    return verdicts[snapshot->document->verdict];
}

const char *numalens_snapshot_verdict_reason(const struct numalens_snapshot *snapshot)
{
    return snapshot->document->verdict_reason;
}
