#include "fleet/diff.h"

#include <string.h>

#include "base/language.h"
#include "fleet/facts.h"

/* NULL if memory runs out. */
static struct nml_change *add_change(struct nml_diff *diff, enum nml_section section,
                                     const char *key, const char *label)
{
    struct nml_change *change = nml_record_add(&nml_change_schema, &diff->changes);

    if (!change || nml_string_set(&change->key, key) < 0 ||
        nml_string_set(&change->label, label) < 0) {
        return NULL;
    }
    change->section = section;
    return change;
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
            struct nml_change *change = add_change(diff, kind->section, kind->key, TR(kind->label));

            rc = change ? nml_fact_contrast(id, &was[id], &is[id], &change->before, &change->after)
                        : -ENOMEM;
        }
    }
    nml_facts_release(was);
    nml_facts_release(is);
    return rc;
}

/* The name of its severity, "absent", or "unchecked" if its rule was skipped. */
static const char *state_in(const struct nml_snapshot *snapshot, const struct nml_finding *finding)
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

static int add_finding_change(struct nml_diff *diff, const struct nml_finding *finding,
                              const char *was, const char *is)
{
    struct nml_text key = {0};
    struct nml_change *change;

    nml_text_printf(&key, "%s:%s", finding->id, finding->subject);
    change = add_change(diff, NML_FINDINGS, nml_text_string(&key), finding->summary);
    if (nml_text_release(&key) < 0 || !change || nml_string_set(&change->before, was) < 0) {
        return -ENOMEM;
    }
    return nml_string_set(&change->after, is);
}

static int diff_findings(const struct nml_snapshot *before, const struct nml_snapshot *after,
                         struct nml_diff *diff)
{
    int rc = 0;

    for (const struct nml_snapshot *side = before; side; side = side == before ? after : NULL) {
        NML_FOR_EACH (finding, side->findings) {
            const char *was = state_in(before, finding);
            const char *is = state_in(after, finding);
            const bool in_both = side == after && nml_names_find(&nml_severity_names, was);
            /* It comes and goes as the hypervisor moves the vCPUs. */
            const bool is_fleeting = strcmp(finding->id, "topology-contradicted") == 0 &&
                                     before->machine.virtual_machine == NML_YES &&
                                     after->machine.virtual_machine == NML_YES;

            if (rc == 0 && strcmp(was, is) != 0 && !in_both && !is_fleeting) {
                rc = add_finding_change(diff, finding, was, is);
            }
        }
    }
    return rc;
}

int nml_diff_snapshots(const struct nml_snapshot *before, const struct nml_snapshot *after,
                       struct nml_diff *diff)
{
    int rc;

    diff->verdict_before = before->verdict;
    diff->verdict_after = after->verdict;
    diff->changes.unknown = false;
    rc = diff_facts(before, after, diff);
    rc = rc < 0 || before == after ? rc : diff_findings(before, after, diff);
    return rc < 0 ? rc : nml_diff_measurements(before, after, diff);
}
