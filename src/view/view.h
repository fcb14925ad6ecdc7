/* The parts of a snapshot as text. Views append to out and print nothing. See also format.h. */
#pragma once

#include "base/language.h"
#include "model/snapshot.h"

struct nml_style {
    bool utf8;
    bool colour;
    bool verbose;
    /* Leave out the large pictures. */
    bool brief;
    size_t width;
};

struct nml_page {
    struct nml_text *out;
    struct nml_style style;
};

/* One line: the processor, its sockets and its nodes. */
void nml_view_heading(const struct nml_page *page, const struct nml_machine *machine);

/* Cores, nodes, L3 groups, DIMMs and devices. */
void nml_view_machine(const struct nml_page *page, const struct nml_machine *machine);

/* Parts of those two, which the HTML page also uses. */
struct nml_phrase nml_heading_phrase(const struct nml_machine *machine, const char *separator);
void nml_describe_dimms(const struct nml_machine *machine, int socket, struct nml_text *line);
const char *nml_device_kind_label(enum nml_device_kind kind);
struct nml_phrase nml_links_phrase(const struct nml_device *device);

void nml_view_settings(const struct nml_page *page, const struct nml_settings *settings);

void nml_view_measurement(const struct nml_page *page, const struct nml_machine *machine,
                          const struct nml_measurement *measurement);

void nml_view_finding(const struct nml_page *page, const struct nml_finding *finding);

/* "PROBLEM" */
const char *nml_severity_tag(enum nml_severity severity);

/* "Problems", "Clear" or "Inconclusive". */
const char *nml_verdict_word(enum nml_verdict verdict);

/* "2 problems, 1 note.", from a count for each severity, and the words that stand for 0 problems.
 */
struct nml_phrase nml_tally_phrase(const char *without_problems, const int *counts);

/* The headline of a diagnosed snapshot: its verdict, and the tally. verdict_reason follows it. */
struct nml_phrase nml_verdict_phrase(const struct nml_snapshot *snapshot);

/* All the findings, and the tally. */
void nml_view_findings(const struct nml_page *page, const struct nml_snapshot *snapshot);

/* Names the firmware tables that only root could have read, if any. */
void nml_view_unread(const struct nml_page *page, const struct nml_settings *settings);

/* The groups with their evidence, the placements, and the verdict. */
void nml_view_optimization(const struct nml_page *page, const struct nml_snapshot *snapshot);

void nml_view_diff(const struct nml_page *page, const struct nml_diff *diff);
void nml_view_diff_csv(struct nml_text *out, const struct nml_diff *diff);

void nml_view_fleet(const struct nml_page *page, const struct nml_fleet *fleet);
void nml_view_fleet_csv(struct nml_text *out, const struct nml_fleet *fleet);
