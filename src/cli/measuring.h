/* The options and steps that the measuring commands share. */
#pragma once

#include "cli/session.h"
#include "measure/experiments.h"

/* Its struct is an nml_request. */
extern const struct option_group measuring_options;

/* One of a command's kinds of measurement, and the option that chose it. Both are 0 if none did. */
struct mode {
    enum nml_measurement_kind kind;
    const char *option;
};

option_reader option_read_mode;

/* clang-format off */
#define MEASURING_OPTIONS(record, member, names) \
    {&measuring_options, TYPED_OFFSET(record, member, struct nml_request), (names)}
#define OPTION_MODE(record, member, kind) \
    OPTION_CUSTOM(record, member, struct mode, option_read_mode), .least = (kind)
/* clang-format on */

/* With Ctrl-C and progress. After -EINTR the snapshot has the points that were finished. */
int measure_live(struct nml_snapshot *snapshot, const struct nml_request *request,
                 nml_experiment *experiment, struct nml_error *error);

/* The same for a session, unless its snapshot came --from another machine. */
int session_measure(struct session *session, const struct nml_request *request,
                    nml_experiment *experiment);

/* Which measurements a command is to show. */
struct selection {
    /* The first is the default. An input that lacks it shows the others. Ends with 0. */
    const enum nml_measurement_kind *kinds;
    struct mode mode;
    /* Unless unknown, only measurements with these conditions. */
    enum nml_pattern pattern;
    enum nml_traffic traffic;
};

/* Measures what is selected, or looks for it in the input, and shows it under a heading. */
int session_show_selection(struct session *session, const struct nml_request *request,
                           const struct selection *selection);
