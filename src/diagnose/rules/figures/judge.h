/* How a machine's figures stand against those of healthy machines. */
#pragma once

#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "hardware/expected.h"

/* The figures that are beyond the line: the best of each node, of local memory or of remote. */
struct nml_abnormal {
    struct nml_idset nodes;
    struct nml_range values;
    /* The worst of them. */
    const struct nml_measurement *run;
    const struct nml_point *point;
    struct nml_expectation expected;
};

struct nml_judgement {
    struct nml_abnormal local;
    struct nml_abnormal remote;
    /* Those whose local figure is either normal or abnormal. */
    struct nml_idset judged;
    /* A bandwidth is below its range, by no more than the unknown DIMMs could explain. */
    bool doubtful;
};

/* Whether there are figures, and healthy ones to compare them with. If not, the check is skipped.
 */
bool nml_check_has_figures(struct nml_check *check, const struct nml_yardstick *yardstick,
                           bool bandwidth);

void nml_judge_figures(struct nml_check *check, const struct nml_yardstick *yardstick,
                       bool bandwidth, struct nml_judgement *judgement);

/* Opens a likely problem about the nodes, or about the machine if they are all of its nodes. */
void nml_report_abnormal(struct nml_check *check, const struct nml_yardstick *yardstick,
                         const struct nml_idset *nodes);

/* Whether an earlier rule has reported this. */
bool nml_was_found(const struct nml_check *check, const char *id);

/* The last words of a remedy: how to repeat the test, and what would excuse the figure. */
void nml_advise_repeating(struct nml_check *check, const char *command);
