/* One run of a command: load a snapshot, let the command work on it, write the result. */
#pragma once

#include "cli/options/parser.h"
#include "load/load.h"
#include "view/view.h"

struct session {
    const struct invocation *invocation;
    struct nml_snapshot *snapshot;
    /* The snapshot is of this host, and not --from another. */
    bool live;
    struct nml_result result;
    /* For the text view, which is dropped if another format was asked for. */
    struct nml_page page;
    struct nml_error *error;
    bool interrupted;
    bool fail_on_matched;
    /* The values of --ignore with a subject that no machine has had so far. */
    struct nml_strings unmatched_ignores;
    /* There is a result to show, but the job was not finished. */
    bool failed_partly;
    int program_status;
    /* The command that takes back what was changed. It is said if the session fails. */
    char *undo;
};

/* Returns a negative errno, or an exit status. */
int session_run(const struct invocation *invocation, struct nml_error *error);

/* nml_load_machines, which says what was recognised in them if it is to be verbose. */
int session_load(struct session *session, const struct words *paths,
                 struct nml_load_options options, bool verbose, struct nml_excerpts *machines);

/* Adds a measurement of the snapshot to the result. */
void session_show_measurement(struct session *session, const struct nml_measurement *measurement);

/* Every measurement, under a heading. */
void session_show_all(struct session *session);
