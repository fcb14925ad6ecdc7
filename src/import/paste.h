/*
 * The interface for importers. An importer is called at a line that it claims. It reads into its
 * own snapshot, `part`, and skips lines that it does not know, until another importer claims a
 * line.
 */
#pragma once

#include "import/scan.h"
#include "import/text/lines.h"
#include "model/snapshot.h"

/* Of all its machines together. */
#define NML_MOST_PASTED_SLOTS 65536

struct nml_paste {
    /* `line` is empty only at the end of a host's text, `previous` only at its start. */
    const char *line;
    const char *previous;
    /* The lines since the last one that was used. */
    int idle_lines;
    struct nml_snapshot *part;
    struct nml_error *error;

    /* The rest belongs to paste.c and import.c. */
    const struct nml_line *lines;
    size_t count;
    size_t at;
    const struct nml_importer *importer;
    struct nml_strings notes;
    int omitted_notes;
    /* The part's first and last line: their numbers in the input, and their places in `lines`. */
    int first_used;
    int last_used;
    size_t first_index;
    size_t last_index;
    /* An enum nml_line_use for each of `lines`; may be NULL. */
    uint8_t *uses;
    size_t point_count;
    size_t slot_count;
};

struct nml_importer {
    const char *name;
    bool (*claims)(const struct nml_paste *paste);
    int (*read)(struct nml_paste *paste);
};

/* Begins to read these lines. */
void nml_paste_start(struct nml_paste *paste, const struct nml_line *lines, size_t count);

/* NULL after the last importer. */
const struct nml_importer *nml_importer_at(size_t index);

/* The importer that claims the line, or NULL. The one that is reading is asked first. */
const struct nml_importer *nml_paste_claimant(const struct nml_paste *paste);

/* Steps to the next line. False at the end, and at a line that another importer claims. */
bool nml_paste_next(struct nml_paste *paste);

/* A later or an earlier line, counted from this one. Outside the host's text, its text is empty. */
const struct nml_line *nml_paste_line(const struct nml_paste *paste, int offset);

/* The text of that line. */
const char *nml_paste_peek(const struct nml_paste *paste, int offset);

/* Counts the line as recognised. */
void nml_paste_use(struct nml_paste *paste);

/* Both put the line number and the tool in front. nml_paste_refuse returns -EINVAL. */
int nml_paste_refuse(struct nml_paste *paste, const char *format, ...) NML_PRINTF(2);
int nml_paste_note(struct nml_paste *paste, const char *format, ...) NML_PRINTF(2);

/* Refuses incomplete output. `reason` is a clause that says what is missing. */
int nml_paste_incomplete(struct nml_paste *paste, const char *reason);

/* These refuse a CPU or node number that Linux cannot have. */
int nml_paste_check_cpu(struct nml_paste *paste, int64_t cpu);
int nml_paste_check_node(struct nml_paste *paste, int64_t node);

/* Adds a measurement to the part. The earlier ones may move. NULL: no memory. */
struct nml_measurement *nml_paste_add_measurement(struct nml_paste *paste,
                                                  enum nml_measurement_kind kind,
                                                  const char *source);

/* Appends a copy of a point that has no strings yet. A point whose value is 0 is left out. */
int nml_paste_add_point(struct nml_paste *paste, struct nml_measurement *measurement,
                        const struct nml_point *point);

/* A point with a value and everything else unknown. */
struct nml_point nml_point_of(double value);
