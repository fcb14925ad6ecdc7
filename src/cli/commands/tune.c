#include <stdlib.h>

#include "cli/findings.h"
#include "cli/terminal.h"
#include "view/export/tune.h"

enum syntax {
    AS_SHELL = 1,
    AS_TUNED,
};

static const char *const syntaxes[] = {[AS_SHELL] = "sh", [AS_TUNED] = "tuned"};
static const struct nml_names syntax_names = NML_NAMES(syntaxes);

struct options {
    enum syntax syntax;
    struct finding_options findings;
};

static const struct options defaults = {.syntax = AS_SHELL};

static const struct option_spec options[] = {
    {"as", "SYNTAX", TR_LATER("print a shell script (default) or a profile for tuned"),
     OPTION_SYNTAX(options, syntax, syntax_names)},
    {0},
};

static const struct option_group group = {.options = options};

static void tell_of_checks(const struct nml_snapshot *snapshot, const struct nml_tunables *tunables)
{
    bool all_made = true;

    NML_FOR_EACH (check, snapshot->skipped_checks) {
        if (nml_rule_has_tunables(check->id)) {
            terminal_say("could not check %s: %s", check->id, check->reason);
            all_made = false;
        }
    }
    if (tunables->count == 0) {
        terminal_say(
            "%s",
            all_made
                ? "nothing to change: no finding is about the governor, boost, IRQs or zone reclaim"
                : "no setting is changed; that does not mean that the unchecked ones are right");
    }
}

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    struct nml_tunables tunables = {0};
    int rc = session_diagnose(session, &own->findings, NML_CATEGORY_UNKNOWN);

    if (rc == 0) {
        rc = nml_find_tunables(session->snapshot, &tunables);
    }
    if (rc == 0) {
        (own->syntax == AS_TUNED ? nml_view_tuned_profile : nml_view_tune_script)(
            session->page.out, session->snapshot, &tunables);
        tell_of_checks(session->snapshot, &tunables);
    }
    free(tunables.items);
    return rc;
}

const struct command tune_command = {
    .name = "tune",
    .summary = TR_LATER("Print an undoable script for the governor, boost, IRQs and zone reclaim."),
    .examples = "  numalens tune -o tune.sh         # read it, then: sudo sh tune.sh\n"
                "  numalens tune --as tuned --ignore boost-off\n",
    COMMAND_OPTIONS(defaults),
    .groups = {FINDING_OPTIONS(options, findings, "ignore"),
               {.group = &group},
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .discovery = DISCOVER_ALL,
    .contents = PLAIN_CONTENTS,
    .run = run,
};
