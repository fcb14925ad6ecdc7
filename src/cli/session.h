/* One run of a command: load a snapshot, let the command work on it, write the result. */
#pragma once

#include "cli/cli.h"
#include "diagnose/diagnose.h"
#include "discover/processes.h"
#include "measure/experiments.h"
#include "view/view.h"

struct session {
    const struct invocation *invocation;
    struct nml_snapshot *snapshot;
    /* For the text view; it is dropped if another format was asked for. */
    struct nml_page page;
    struct nml_text csv;
    struct nml_error *error;
    bool interrupted;
    bool fail_on_matched;
    /* There is a result to show, and yet the job was not done. */
    bool fell_short;
    int program_status;
};

/* Returns a negative errno, or an exit status. */
int session_run(const struct invocation *invocation, struct nml_error *error);

/* Runs an experiment on this host, unless the snapshot came --from elsewhere. */
int session_measure(struct session *session, nml_experiment *experiment);

/* Watches the named process or, with none, surveys them all; unless the snapshot came --from
 * elsewhere. */
int session_survey(struct session *session, enum nml_survey survey);

/* Works out the findings whose ids begin with prefix, less those to --ignore, and notes whether
 * --fail-on matches. */
int session_diagnose(struct session *session, enum nml_category category);

/* Those three in turn, for a verdict on the whole host. */
int session_examine(struct session *session, nml_experiment *set);

void session_show_measurement(struct session *session, const struct nml_measurement *measurement);

/* Every measurement, under a heading. */
void session_show_all(struct session *session);

/* One of a command's experiments, and the option that chooses it. The first needs none. */
struct mode {
    option_set option;
    enum nml_measurement_kind kind;
};

/*
 * Measures the chosen mode, or looks for it in the input, and shows it under a heading. With no
 * mode chosen and no figures of the first in the input, it shows those of the others. A mode
 * without an experiment can only be imported.
 */
int session_show_mode(struct session *session, const struct mode *modes, size_t count);
