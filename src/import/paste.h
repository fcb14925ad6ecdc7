/*
 * What an importer works with. It is called at a line that it claims, and reads on into a snapshot
 * of its own, passing over what it does not know, until another importer claims a line.
 */
#pragma once

#include "import/scan.h"
#include "model/snapshot.h"

struct nml_paste {
    /* Clean and never empty, but at the end of the text; so is the one before, but at its start. */
    const char *line;
    const char *previous;
    int number;
    /* The lines since the last one that was used. */
    int idle_lines;
    struct nml_snapshot *part;
    struct nml_error *error;

    /* The rest belongs to paste.c and import.c. */
    const char *end;
    const struct nml_importer *importer;
    struct nml_strings remarks;
    int first_used;
    int last_used;
    size_t point_count;
};

struct nml_importer {
    const char *name;
    bool (*claims)(const struct nml_paste *paste);
    int (*read)(struct nml_paste *paste);
};

extern const struct nml_importer nml_lscpu_importer;
extern const struct nml_importer nml_lscpu_table_importer;
extern const struct nml_importer nml_numactl_importer;
extern const struct nml_importer nml_mlc_importer;
extern const struct nml_importer nml_lat_mem_rd_importer;
extern const struct nml_importer nml_perftest_importer;
extern const struct nml_importer nml_ibstat_importer;
extern const struct nml_importer nml_dmidecode_importer;
extern const struct nml_importer nml_c2c_csv_importer;
extern const struct nml_importer nml_cmdline_importer;
extern const struct nml_importer nml_mounts_importer;

/* Each in turn, then NULL. */
const struct nml_importer *nml_importer_at(size_t index);

/* The importer that claims the line, or NULL. The one that is reading has the first say. */
const struct nml_importer *nml_paste_claimant(const struct nml_paste *paste);

/* Moves on a line. False at the end of the text, and at a line that another importer claims. */
bool nml_paste_next(struct nml_paste *paste);

/* The line that many further on; empty past the end. */
const char *nml_paste_peek(const struct nml_paste *paste, int ahead);

/* Counts the line as recognised. */
void nml_paste_use(struct nml_paste *paste);

/* Both say which line they are about. nml_paste_refuse returns -EINVAL. */
int nml_paste_refuse(struct nml_paste *paste, const char *format, ...) NML_PRINTF(2);
int nml_paste_remark(struct nml_paste *paste, const char *format, ...) NML_PRINTF(2);

/* Refuses a table that lacks something, and says what. */
int nml_paste_cut_short(struct nml_paste *paste, const char *lack);

/* Refuses a CPU or node number that is limit or more. */
int nml_paste_check_id(struct nml_paste *paste, const char *noun, int64_t id, int limit);

/* Adds a measurement to the part. The earlier ones may move. NULL: no memory. */
struct nml_measurement *nml_paste_add_measurement(struct nml_paste *paste,
                                                  enum nml_measurement_kind kind,
                                                  const char *source);

/* Appends a copy of a point that owns nothing yet; one whose value is 0 is left out. */
int nml_paste_add_point(struct nml_paste *paste, struct nml_measurement *measurement,
                        const struct nml_point *point);

/* A point of which only the value is known. */
struct nml_point nml_point_of(double value);
