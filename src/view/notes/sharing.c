#include "view/notes/sharing.h"

struct nml_phrase nml_sharing_title(const struct nml_sharing *sharing)
{
    return sharing->name ? nml_phrase_of(TR("Threads of %s (%d)"), sharing->name, sharing->pid)
                         : nml_phrase_of("%s", TR("Threads"));
}

struct nml_phrase nml_sharing_summary(const struct nml_sharing *sharing)
{
    return nml_phrase_of(
        TR("Groups: %zu; active threads: %zu; idle threads: %d; watched for %.1f s"),
        sharing->groups.count, sharing->threads.count, sharing->idle_threads, sharing->seconds);
}

const char *nml_via_label(enum nml_via via)
{
    static const char *const labels[] = {
        [NML_VIA_UNKNOWN] = TR_LATER("unknown"),
        [NML_VIA_MEMORY] = TR_LATER("memory"),
        [NML_VIA_FUTEX] = TR_LATER("lock"),
        [NML_VIA_PIPE] = TR_LATER("pipe"),
        [NML_VIA_EVENTFD] = "eventfd",
        [NML_VIA_UNIX_SOCKET] = TR_LATER("Unix socket"),
        [NML_VIA_IP_SOCKET] = TR_LATER("IP socket"),
    };

    return TR(labels[via]);
}

const char *nml_proposal_label(const struct nml_proposal *placement)
{
    return placement->kind == NML_BY_CORE ? TR("Placement on single cores")
                                          : TR("Placement in L3 groups");
}

static const char *name_of(const struct nml_sharing *sharing, int id)
{
    const struct nml_sharer *thread = nml_sharer_of(sharing, id);

    return thread && thread->name ? thread->name : "?";
}

void nml_describe_sharers(const struct nml_sharing *sharing, const struct nml_ids *ids,
                          struct nml_text *out)
{
    for (size_t i = 0; i < ids->count; i++) {
        const char *name = name_of(sharing, ids->items[i]);
        const bool last = i + 1 == ids->count;

        nml_text_printf(out, "%d", ids->items[i]);
        if (last || nml_string_compare(name, name_of(sharing, ids->items[i + 1])) != 0) {
            nml_text_printf(out, " (%s)", name);
        }
        nml_text_puts(out, last ? "" : TR(", "));
    }
}

static const char *verdict_word(enum nml_effect verdict)
{
    static const char *const words[] = {
        [NML_EFFECT_ABSENT] = TR_LATER("unknown"),  [NML_FASTER] = TR_LATER("faster"),
        [NML_NO_DIFFERENT] = TR_LATER("tied"),      [NML_SLOWER] = TR_LATER("slower"),
        [NML_EFFECT_UNKNOWN] = TR_LATER("unknown"),
    };

    return TR(words[verdict]);
}

struct nml_phrase nml_effect_phrase(const struct nml_proposal *placement)
{
    return placement->gain > 0
               ? nml_phrase_of(TR("%s: %.2f times the old rate (%.2f-%.2f), in %d rounds"),
                               verdict_word(placement->verdict), placement->gain, placement->low,
                               placement->high, placement->rounds)
               : nml_phrase_of("%s", verdict_word(placement->verdict));
}

static const char *const doubts[] = {
    [NML_DOUBT_NO_GROUPS] = TR_LATER(
        "No threads were seen to share data. Watch the target under load; if its partners are "
        "other processes, include them with --tree, --name or --unit."),
    [NML_DOUBT_PINNED] = TR_LATER("The threads of the groups are pinned already, and are left "
                                  "alone. If optimize pinned them, run it with --undo first."),
    [NML_DOUBT_NO_CHOICE] = TR_LATER("There is no other placement to try: the threads can use only "
                                     "one L3 group, and none would gain from a single core."),
    [NML_DOUBT_DRY_RUN] =
        TR_LATER("Run it without --dry-run to try this, and keep it if it gains."),
    [NML_DOUBT_UNPROVEN] = TR_LATER("--keep does not measure, so this may be slower."),
    [NML_DOUBT_NO_SIGN] =
        TR_LATER("The threads show no sign of progress, such as a queue index that rises. Give a "
                 "command that loads or measures them, after --; or use --keep."),
    [NML_DOUBT_NOISY] = TR_LATER("The rate varied too much to tell. Try under a steadier load."),
    [NML_DOUBT_ONE_SLOWER] = TR_LATER("The total rose, but one group became slower."),
    [NML_DOUBT_CUT_SHORT] = TR_LATER("Too few rounds gave a result."),
};

static const char *const signs[] = {
    [NML_SIGN_INDICES] = TR_LATER("queue indices or counters that rise in its memory"),
    [NML_SIGN_IO] = TR_LATER("the bytes that its threads read and wrote"),
    [NML_SIGN_COMMAND] = TR_LATER("your command"),
};

static void tell_what_was_done(const struct nml_optimization *optimization,
                               const struct nml_proposal *placement, struct nml_notes *notes)
{
    if (optimization->kept != NML_YES) {
        nml_notes_add(notes, "", "%s",
                      placement && placement->verdict ? TR("The threads have their old CPUs again.")
                                                      : TR("Nothing was changed."));
        return;
    }
    nml_notes_add(notes, TR("Kept:"), "%s",
                  optimization->chosen == NML_BY_CORE
                      ? TR("the placement on single cores. What a placed thread starts later has "
                           "its core too; --watch releases those.")
                      : TR("the placement in L3 groups, until the program restarts."));
    if (!nml_idset_is_empty(&optimization->page_nodes)) {
        nml_notes_add(notes, TR("Pages:"), TR("sent to %s."),
                      nml_idset_told("node", &optimization->page_nodes).text);
    }
    if (optimization->undo) {
        struct nml_text command = {0};

        nml_text_puts(&command, optimization->undo);
        nml_notes_add_command(notes, TR("Undo:"), &command);
    }
}

struct nml_notes nml_conclude_optimization(const struct nml_snapshot *snapshot)
{
    const struct nml_optimization *optimization = &snapshot->optimization;
    const struct nml_proposal *placement = nml_chosen_placement(optimization);
    struct nml_notes notes = {0};

    if (placement && placement->verdict) {
        nml_notes_add(&notes, TR("Verdict:"), "%s", nml_effect_phrase(placement).text);
    } else if (optimization->doubt != NML_DOUBT_DRY_RUN &&
               optimization->doubt != NML_DOUBT_UNPROVEN) {
        nml_notes_add(&notes, TR("Verdict:"), "%s", verdict_word(optimization->verdict));
    }
    if (optimization->measured_by && optimization->gain > 0) {
        nml_notes_add(&notes, TR("Measured by:"), "%s", TR(signs[optimization->measured_by]));
    }
    if (optimization->doubt) {
        nml_notes_add(&notes, "", "%s", TR(doubts[optimization->doubt]));
    }
    if (optimization->verdict == NML_NO_DIFFERENT &&
        optimization->measured_by != NML_SIGN_COMMAND) {
        nml_notes_add(&notes, "", "%s",
                      TR("If its load is fixed, the rate cannot rise. To compare latency instead, "
                         "give a command and --metric."));
    }
    tell_what_was_done(optimization, placement, &notes);
    return notes;
}
