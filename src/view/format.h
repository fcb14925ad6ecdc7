/* The formats of a result. */
#pragma once

#include "model/snapshot.h"

/* What a command's result contains, which decides the formats that can show it. */
enum nml_content {
    NML_CONTENT_TEXT = 1 << 0,
    NML_CONTENT_SNAPSHOT = 1 << 1,
    NML_CONTENT_MEASUREMENTS = 1 << 2,
    /* A host's state, for monitoring. */
    NML_CONTENT_METRICS = 1 << 3,
    /* All that is known of a host, with a verdict. */
    NML_CONTENT_REPORT = 1 << 4,
    NML_CONTENT_DIFF = 1 << 5,
    NML_CONTENT_FLEET = 1 << 6,
    /* Which threads talk to each other. */
    NML_CONTENT_SHARING = 1 << 7,
};

struct nml_result {
    /* A set of enum nml_content. */
    unsigned contents;
    const struct nml_snapshot *snapshot;
    /* For a page: the user's title or NULL, and whether long tables are whole. */
    const char *title;
    bool verbose;
    /* What the command wrote for the terminal. */
    struct nml_text text;
    /* Those of the snapshot's measurements that were asked for. */
    NML_LIST(const struct nml_measurement *) measurements;
};

struct nml_format {
    const char *name;
    /* Of a file that -o writes in this format, as in ".csv"; NULL for none. */
    const char *suffix;
    /* It can show a result that has any of these contents. */
    unsigned contents;
    /* People read it, so it follows their locale. */
    bool for_people;
    /* A failure sticks in out. */
    void (*write)(struct nml_text *out, const struct nml_result *result);
};

/* Each format in turn, then NULL: text, json, csv, prometheus, html. */
const struct nml_format *nml_format_at(size_t index);

/* In Prometheus's format. No name is also in a snapshot's metrics, so both files can be collected.
 */
void nml_write_watch_metrics(struct nml_text *out, const struct nml_watch_counts *counts);
