#include "cli/session.h"

#include <stdlib.h>

#include "cli/terminal.h"
#include "view/export/tune.h"

enum syntax {
    AS_SHELL = 1,
    AS_TUNED,
};

static const char *const syntaxes[] = {[AS_SHELL] = "sh", [AS_TUNED] = "tuned"};
static const struct nml_names syntax_names = NML_NAMES(syntaxes);

static int run(struct session *session)
{
    struct nml_tunables tunables = {0};
    int rc = session_diagnose(session, NML_CATEGORY_UNKNOWN);

    if (rc == 0) {
        rc = nml_find_tunables(session->snapshot, &tunables);
    }
    if (rc == 0) {
        (session->invocation->syntax == AS_TUNED ? nml_view_tuned_profile : nml_view_tune_script)(
            session->page.out, session->snapshot, &tunables);
    }
    if (rc == 0 && tunables.count == 0) {
        terminal_say("nothing to change: no finding is about the governor, boost or interrupts");
    }
    free(tunables.items);
    return rc;
}

const struct command tune_command = {
    .name = "tune",
    .summary =
        TR_LATER("Print a script that sets the governor, boost and IRQs, and saves its own undo."),
    .examples = "  numalens tune -o tune.sh         # read it, then: sudo sh tune.sh\n"
                "  numalens tune --as tuned --ignore boost-off\n",
    .options = COMMON_OPTIONS | OPTION(AS) | OPTION(IGNORE),
    .syntaxes = &syntax_names,
    .run = run,
};
