/* What a measurement means, in words. The text and the page show the same notes. */
#pragma once

#include "base/language.h"
#include "model/host/topology.h"
#include "model/measurement.h"

struct nml_note {
    /* "Page faults:", or empty for a sentence. */
    struct nml_phrase label;
    struct nml_text text;
    /* It must be shown in one piece. */
    bool is_command;
};

struct nml_notes {
    NML_LIST(struct nml_note) list;
    bool failed;
};

/* A measurement that is explained has a point. One that is concluded may have none. */
typedef void nml_note_writer(struct nml_notes *notes, const struct nml_machine *machine,
                             const struct nml_measurement *measurement);

/* What follows a measurement's picture; and what comes last. Release both. */
struct nml_notes nml_explanation_of(const struct nml_machine *machine,
                                    const struct nml_measurement *measurement);
struct nml_notes nml_conclusion_of(const struct nml_machine *machine,
                                   const struct nml_measurement *measurement);

/* -ENOMEM if any note is missing or short. */
int nml_notes_release(struct nml_notes *notes);

/* label may be "". */
void nml_notes_add(struct nml_notes *notes, const char *label, const char *format, ...)
    NML_PRINTF(3);

/* Both take over the text. */
void nml_notes_add_text(struct nml_notes *notes, const char *label, struct nml_text *text);
void nml_notes_add_command(struct nml_notes *notes, const char *label, struct nml_text *command);

nml_note_writer nml_explain_distances;
nml_note_writer nml_explain_place;
nml_note_writer nml_explain_knee;
nml_note_writer nml_explain_distribution;
nml_note_writer nml_explain_classes;
nml_note_writer nml_explain_clusters;
nml_note_writer nml_explain_expected;
nml_note_writer nml_explain_rdma_nodes;
nml_note_writer nml_conclude_queue;
nml_note_writer nml_conclude_trial;
nml_note_writer nml_conclude_fills;

/* A few words beside one point, such as "86 % of peak"; often empty. */
typedef struct nml_phrase nml_point_note(const struct nml_machine *machine,
                                         const struct nml_measurement *measurement,
                                         const struct nml_point *point);

/* The one that the measurement's kind has, if any. */
nml_point_note nml_note_of_point;

nml_point_note nml_note_knee;
nml_point_note nml_note_saturation;
nml_point_note nml_note_share_of_peak;
nml_point_note nml_note_share_of_port;
nml_point_note nml_note_share_of_best;
nml_point_note nml_note_share_of_fills;
nml_point_note nml_note_standing;

/* Figures behind those notes, which the text shows in a column or as the length of a bar. */

/* NaN where the port's rate is unknown, or does not limit the figures. */
double nml_rdma_port_gbit(const struct nml_machine *machine, const struct nml_measurement *rdma);

/* The highest rate of the point's model. */
double nml_best_queue_rate(const struct nml_measurement *queue, const struct nml_point *point);

/* From 0 to 1. NaN for a count that is no part of a whole. */
double nml_share_of_fills(const struct nml_measurement *fills, const struct nml_point *point);

/* Empty unless the point's counter ran for only a part of the time. */
struct nml_phrase nml_counted_time_phrase(const struct nml_point *point);

/* The pairs of CPUs that have one relation in the reported topology. */
struct nml_pair_group {
    const char *relation;
    /* With its mark: "25.0*". */
    struct nml_phrase median;
    struct nml_phrase range;
    size_t pairs;
};

struct nml_pair_groups {
    struct nml_pair_group items[NML_UNRELATED + 1];
    size_t count;
};

/* Nearest first. c2c must have a point. */
int nml_group_pairs(const struct nml_machine *machine, const struct nml_measurement *c2c,
                    struct nml_pair_groups *groups);
