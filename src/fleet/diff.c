#include "fleet/diff.h"

#include <string.h>

#include "base/language.h"
#include "fleet/facts.h"

static int add_change(struct nml_diff *diff, enum nml_section section, const char *key,
                      const char *label, const char *before, const char *after)
{
    struct nml_change *change = nml_record_add(&nml_change_schema, &diff->changes);

    if (!change || nml_string_set(&change->key, key) < 0 ||
        nml_string_set(&change->label, label) < 0 || nml_string_set(&change->before, before) < 0) {
        return -ENOMEM;
    }
    change->section = section;
    return nml_string_set(&change->after, after);
}

static int diff_facts(const struct nml_snapshot *before, const struct nml_snapshot *after,
                      struct nml_diff *diff)
{
    struct nml_fact was[NML_FACT_COUNT];
    struct nml_fact is[NML_FACT_COUNT];
    int rc = nml_facts_read(before, was);

    rc = nml_facts_read(after, is) < 0 ? -ENOMEM : rc;
    for (enum nml_fact_id id = 0; rc == 0 && id < NML_FACT_COUNT; id++) {
        const struct nml_fact_kind *kind = &nml_fact_kinds[id];

        if (nml_facts_differ(&was[id], &is[id])) {
            rc = add_change(diff, kind->section, kind->key, TR(kind->label),
                            nml_fact_against(id, was[id].text, is[id].text).text,
                            nml_fact_against(id, is[id].text, was[id].text).text);
        }
    }
    nml_facts_release(was);
    nml_facts_release(is);
    return rc;
}

/* A finding that is absent may only have gone unchecked. */
static const char *standing_in(const struct nml_snapshot *snapshot,
                               const struct nml_finding *finding)
{
    NML_FOR_EACH (own, snapshot->findings) {
        if (strcmp(own->id, finding->id) == 0 && strcmp(own->subject, finding->subject) == 0) {
            return nml_names_get(&nml_severity_names, own->severity);
        }
    }
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (strcmp(check->id, finding->id) == 0) {
            return "unchecked";
        }
    }
    return "absent";
}

static int diff_findings(const struct nml_snapshot *before, const struct nml_snapshot *after,
                         struct nml_diff *diff)
{
    int rc = 0;

    for (const struct nml_snapshot *side = before; side; side = side == before ? after : NULL) {
        NML_FOR_EACH (finding, side->findings) {
            const char *was = standing_in(before, finding);
            const char *is = standing_in(after, finding);
            const bool in_both = side == after && nml_names_find(&nml_severity_names, was);

            if (rc == 0 && strcmp(was, is) != 0 && !in_both) {
                rc = add_change(diff, NML_FINDINGS,
                                nml_phrase_of("%s:%s", finding->id, finding->subject).text,
                                finding->summary, was, is);
            }
        }
    }
    return rc;
}

int nml_diff_snapshots(const struct nml_snapshot *before, const struct nml_snapshot *after,
                       struct nml_diff *diff)
{
    int rc;

    diff->changes.unknown = false;
    rc = diff_facts(before, after, diff);
    rc = rc < 0 || before == after ? rc : diff_findings(before, after, diff);
    return rc < 0 ? rc : nml_diff_measurements(before, after, diff);
}
