/* A snapshot as text. Views append to out, and print nothing themselves. */
#pragma once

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

void nml_view_settings(const struct nml_page *page, const struct nml_settings *settings);

void nml_view_measurement(const struct nml_page *page, const struct nml_machine *machine,
                          const struct nml_measurement *measurement);

void nml_view_finding(const struct nml_page *page, const struct nml_finding *finding);

/* All of them, and the tally. */
void nml_view_findings(const struct nml_page *page, const struct nml_snapshot *snapshot);

/* What root would add, if anything. */
void nml_view_unread(const struct nml_page *page, const struct nml_settings *settings);

/* CSV: the header, and then one row for each point. */
void nml_view_csv_header(struct nml_text *out);
void nml_view_csv_rows(struct nml_text *out, const struct nml_measurement *measurement);
