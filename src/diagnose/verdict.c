#include "diagnose/verdict.h"

#include "base/language.h"
#include "diagnose/commands.h"
#include "diagnose/diagnose.h"
#include "diagnose/next_step.h"
#include "hardware/platforms.h"
#include "model/set_aside.h"

/* What an all-clear rests on. */
enum aspect {
    NUMA_MODE,
    NODE_MEMORY,
    /* Either of these two is enough. */
    CHANNELS,
    BANDWIDTH,
    ASPECT_COUNT,
};

static const struct {
    const char *label;
    /* It is judged if none of these was skipped: each passed or fired, even if then ignored. */
    const char *rules;
    unsigned (*needs)(const struct nml_snapshot *snapshot);
    const char *(*obstacle)(const struct nml_snapshot *snapshot);
} aspects[ASPECT_COUNT] = {
    [NUMA_MODE] = {TR_LATER("the NUMA mode"), "numa-off numa-interleaved numa-hidden",
                   nml_needs_of_numa_mode, NULL},
    [NODE_MEMORY] = {TR_LATER("the nodes' memory"), "node-without-memory node-memory-uneven",
                     nml_needs_of_node_memory, NULL},
    [CHANNELS] = {TR_LATER("the memory channels"), "channels-unpopulated", nml_needs_of_channels,
                  nml_obstacle_to_channels},
    [BANDWIDTH] = {TR_LATER("the bandwidth"), "bandwidth-below-expected", nml_needs_of_bandwidth,
                   nml_obstacle_to_bandwidth},
};

/* The rules about processes that can find a problem. */
static const char process_rules[] = "process-memory-remote process-far-from-device";

/* NULL if all of these rules judged. */
static const struct nml_skipped_check *first_skipped(const struct nml_snapshot *snapshot,
                                                     const char *rules)
{
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (nml_string_has_word(rules, " ", check->id)) {
            return check;
        }
    }
    return NULL;
}

static void start_sentence(struct nml_text *reason)
{
    nml_text_puts(reason, reason->length && nml_language_in_use() != NML_CHINESE ? " " : "");
}

static void say(struct nml_text *reason, const char *sentence)
{
    start_sentence(reason);
    nml_text_puts(reason, sentence);
}

/* "the NUMA mode, the nodes' memory and the bandwidth", from a bit for each. */
static struct nml_phrase list_aspects(unsigned set)
{
    struct nml_phrase list = {{0}};

    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (set >> aspect & 1) {
            nml_phrase_append(&list, set >> aspect == 1 ? TR(" and ") : TR(", "),
                              TR(aspects[aspect].label));
        }
    }
    return list;
}

static void say_coverage(const struct nml_snapshot *snapshot, unsigned judged, unsigned open,
                         struct nml_text *reason)
{
    if (open >> NUMA_MODE & 1 && snapshot->machine.counts.nodes == 1) {
        say(reason, TR("The kernel shows one node, and hidden NUMA could not be checked."));
    }
    if (judged) {
        say(reason, nml_phrase_of(TR("Checked: %s."), list_aspects(judged).text).text);
    }
    say(reason, nml_phrase_of(TR("Not checked: %s."), list_aspects(open).text).text);
}

/* A rule's own reason serves unless it asks for a command, which here is known not to help. */
static void say_obstacle(const struct nml_snapshot *snapshot, enum aspect aspect,
                         struct nml_text *reason)
{
    const struct nml_skipped_check *skipped = first_skipped(snapshot, aspects[aspect].rules);
    const char *why = aspects[aspect].obstacle ? aspects[aspect].obstacle(snapshot) : NULL;

    if (!why) {
        why = skipped && !nml_has_command(skipped->reason)
                  ? skipped->reason
                  : TR("the host does not give the facts that are needed");
    }
    start_sentence(reason);
    nml_text_printf(reason, TR("Here numalens cannot check %s: %s."), TR(aspects[aspect].label),
                    why);
}

static void say_next_step(const struct nml_snapshot *snapshot, unsigned open,
                          struct nml_text *reason)
{
    unsigned needs_of[ASPECT_COUNT] = {0};
    unsigned needs = 0;
    unsigned stuck = 0;

    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        /* The channels come first, since they can be checked without loading the host. */
        if (open >> aspect & 1 && !(aspect == BANDWIDTH && needs_of[CHANNELS])) {
            needs_of[aspect] = aspects[aspect].needs(snapshot);
            needs |= needs_of[aspect];
            stuck |= needs_of[aspect] ? 0 : 1U << aspect;
        }
    }
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (stuck >> aspect & 1) {
            say_obstacle(snapshot, aspect, reason);
        }
    }
    if (stuck >> BANDWIDTH & 1) {
        say(reason, TR("Instead, compare the DIMMs with the board's manual, or the host with "
                       "others of its kind (numalens fleet)."));
    }
    if (needs & NML_NEED_DMIDECODE && snapshot->machine.dimms_listed == NML_SOME_SLOTS) {
        say(reason, TR("The list of DIMM slots is incomplete. If that was all that dmidecode "
                       "printed, firmware leaves slots out, and only a measurement can help."));
    }
    if (needs) {
        say(reason, nml_phrase_of(stuck & ~(1U << CHANNELS) ? TR("To check the rest, %s")
                                                            : TR("To settle it, %s"),
                                  nml_next_step_words(needs))
                        .text);
        start_sentence(reason);
        nml_mark_command(reason, nml_next_step_command(snapshot, needs).text);
    }
}

/* Why neither the channels nor the bandwidth need be judged, or NULL. */
static const char *excuse_memory(const struct nml_machine *machine)
{
    if (machine->virtual_machine == NML_YES) {
        return TR("This is a virtual machine, so its host's nodes and DIMMs were not checked.");
    }
    return nml_platform_of(machine)->soldered_gbs[0] > 0
               ? TR("The memory is soldered, so there are no channels to fill.")
               : NULL;
}

static enum nml_verdict judge_machine(const struct nml_snapshot *snapshot, struct nml_text *reason)
{
    const unsigned memory = 1U << CHANNELS | 1U << BANDWIDTH;
    const char *excuse = excuse_memory(&snapshot->machine);
    unsigned judged = 0;
    unsigned open;

    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        judged |= first_skipped(snapshot, aspects[aspect].rules) ? 0 : 1U << aspect;
    }
    open = ((1U << ASPECT_COUNT) - 1) & ~judged & ~(judged & memory || excuse ? memory : 0);
    if (open) {
        say_coverage(snapshot, judged, open, reason);
        say_next_step(snapshot, open, reason);
        return NML_INCONCLUSIVE;
    }
    if (!(judged & memory)) {
        say(reason, excuse);
    }
    return NML_CLEAR;
}

static enum nml_verdict judge_processes(const struct nml_snapshot *snapshot,
                                        struct nml_text *reason)
{
    const struct nml_skipped_check *skipped = first_skipped(snapshot, process_rules);

    if (!skipped) {
        say(reason, TR("The machine itself was not checked; numalens doctor does that."));
        return NML_CLEAR;
    }
    nml_text_printf(reason,
                    nml_examined_at(snapshot, 0)
                        ? TR("The processes listed were checked as far as they could be, but %s")
                        : TR("No process was checked: %s"),
                    skipped->reason);
    if (!nml_has_command(skipped->reason)) {
        nml_text_printf(reason, TR("%s."), "");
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
    const size_t ignored = snapshot->ignored_findings.count;
    struct nml_text reason = {0};
    int rc;

    nml_aside_drop(&nml_snapshot_schema, snapshot, "verdict");
    /* The worst finding comes first. */
    if (snapshot->findings.count > 0 && snapshot->findings.items->severity == NML_PROBLEM) {
        snapshot->verdict = NML_PROBLEMS;
    } else if (nml_verdict_is_of_processes(snapshot)) {
        snapshot->verdict = judge_processes(snapshot, &reason);
    } else {
        snapshot->verdict = judge_machine(snapshot, &reason);
    }
    if (snapshot->verdict == NML_CLEAR && ignored > 0) {
        say(&reason, nml_phrase_of(TRN("%zu finding was ignored, as asked.",
                                       "%zu findings were ignored, as asked.", ignored),
                                   ignored)
                         .text);
    }
    rc = nml_string_set(&snapshot->verdict_reason, reason.length ? reason.data : NULL);
    return nml_text_release(&reason) < 0 ? -ENOMEM : rc;
}
