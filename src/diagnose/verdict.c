#include "diagnose/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "diagnose/check.h"
#include "diagnose/commands.h"
#include "diagnose/next_step.h"

static const struct {
    const char *label;
    /* All of them must have judged. */
    const char *rules;
} aspects[NML_ASPECT_COUNT] = {
    [NML_ASPECT_NUMA_MODE] = {TR_LATER("the NUMA mode"), "numa-off numa-interleaved numa-hidden"},
    [NML_ASPECT_NODE_MEMORY] = {TR_LATER("the nodes' memory"),
                                "node-without-memory node-memory-uneven"},
    [NML_ASPECT_CHANNELS] = {TR_LATER("the memory channels"), "channels-unpopulated"},
    [NML_ASPECT_BANDWIDTH] = {TR_LATER("the bandwidth"), "bandwidth-below-expected"},
};

/* A rule that did not skip has passed or fired, even if its finding was then ignored. */
static bool is_judged(const struct nml_snapshot *snapshot, enum nml_aspect aspect)
{
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (nml_string_has_word(aspects[aspect].rules, " ", check->id)) {
            return false;
        }
    }
    return aspect != NML_ASPECT_BANDWIDTH || nml_rule_by_id(aspects[aspect].rules);
}

static enum nml_verdict judge_machine(const struct nml_snapshot *snapshot, struct nml_text *reason)
{
    const bool memory_settled = is_judged(snapshot, NML_ASPECT_CHANNELS) ||
                                is_judged(snapshot, NML_ASPECT_BANDWIDTH) ||
                                snapshot->machine.virtual_machine == NML_YES;
    struct nml_phrase checked = {{0}};
    struct nml_phrase open = {{0}};
    unsigned needs = 0;

    for (enum nml_aspect aspect = 0; aspect < NML_ASPECT_COUNT; aspect++) {
        if (is_judged(snapshot, aspect)) {
            nml_phrase_append(&checked, TR(", "), TR(aspects[aspect].label));
        } else if (aspect < NML_ASPECT_CHANNELS || !memory_settled) {
            nml_phrase_append(&open, TR(", "), TR(aspects[aspect].label));
            needs |= nml_needs_of(snapshot, aspect);
        }
    }
    if (!open.text[0]) {
        return NML_CLEAR;
    }
    if (checked.text[0]) {
        nml_text_printf(reason, TR("Checked: %s. Not checked: %s."), checked.text, open.text);
    } else {
        nml_text_printf(reason, TR("Not checked: %s."), open.text);
    }
    if (needs) {
        nml_text_printf(reason, " %s ", nml_next_step_words(needs));
        nml_mark_command(reason, nml_next_step_command(needs).text);
    }
    return NML_INCONCLUSIVE;
}

bool nml_verdict_is_of_processes(const struct nml_snapshot *snapshot)
{
    NML_FOR_EACH (id, snapshot->passed_checks) {
        if (nml_category_of(*id) != NML_CATEGORY_PROCESSES) {
            return false;
        }
    }
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (nml_category_of(check->id) != NML_CATEGORY_PROCESSES) {
            return false;
        }
    }
    return true;
}

int nml_give_verdict(struct nml_snapshot *snapshot)
{
    struct nml_text reason = {0};
    int rc;

    /* The worst finding comes first. */
    if (snapshot->findings.count > 0 && snapshot->findings.items->severity == NML_PROBLEM) {
        snapshot->verdict = NML_PROBLEMS;
    } else if (nml_verdict_is_of_processes(snapshot)) {
        snapshot->verdict = snapshot->skipped_checks.count ? NML_INCONCLUSIVE : NML_CLEAR;
    } else {
        snapshot->verdict = judge_machine(snapshot, &reason);
    }
    rc = nml_string_set(&snapshot->verdict_reason, reason.length ? reason.data : NULL);
    return nml_text_release(&reason) < 0 ? -ENOMEM : rc;
}
