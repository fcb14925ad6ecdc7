/* lscpu's summary as text, in its three layouts, whole or grepped: which lines are one listing. */
#include "import/paste.h"

#include <string.h>

#include "import/command.h"
#include "import/tools/lscpu/lscpu_summary.h"
#include "import/tools/lscpu/lscpu_wrap.h"

/* The longest run of lines in lscpu's output that numalens does not use. */
#define MOST_IDLE_LINES 12

/* What lies between the last field that was used and this line. */
enum gap {
    NO_GAP,
    /* A blank line, an ellipsis, or another command. */
    PAUSE,
    /* A remark, a heading, or one of lscpu's own headings. */
    PROSE,
};

struct reading {
    struct nml_lscpu_summary summary;
    struct nml_lscpu_margins margins;
    enum gap gap;
    bool begun;
};

static bool follows_lscpu(const struct nml_paste *paste)
{
    const char *command = nml_prompt_of(paste->previous).command;

    return command && strstr(command, "lscpu");
}

static bool is_lscpus(const struct nml_paste *paste, const struct nml_lscpu_field *field)
{
    struct nml_lscpu_field next;

    if (!field->key || nml_lscpu_is_sure(field)) {
        return field->key;
    }
    if (follows_lscpu(paste) ||
        (field->key == NML_LSCPU_L3 && nml_scan(paste->previous, "L2 cache:"))) {
        return true;
    }
    if (field->key == NML_LSCPU_VULNERABILITY || field->key == NML_LSCPU_UNUSED) {
        return false;
    }
    nml_lscpu_split(nml_paste_peek(paste, 1), &next);
    /* Only lscpu puts the stepping after a model's name. */
    return nml_lscpu_key_is_unique(next.key) ||
           (field->key == NML_LSCPU_MODEL_NAME && next.key && nml_scan(next.name.text, "Stepping"));
}

static bool claims(const struct nml_paste *paste)
{
    struct nml_lscpu_field field;

    nml_lscpu_split(paste->line, &field);
    return is_lscpus(paste, &field);
}

static bool is_prose(const struct nml_lscpu_field *field)
{
    return !field->key && (!field->value || !*field->value);
}

static enum gap gap_of(const struct nml_paste *paste, const struct nml_lscpu_field *field)
{
    const char *command = field->key ? NULL : nml_prompt_of(paste->line).command;

    if (command) {
        return *paste->line == '#' && !strstr(command, "lscpu") ? PROSE : PAUSE;
    }
    if (is_prose(field)) {
        return nml_is_ellipsis(paste->line) || strcmp(paste->line, "--") == 0 ? PAUSE : PROSE;
    }
    return nml_paste_line(paste, 0)->after_blank ? PAUSE : NO_GAP;
}

/* Whether the unbroken run of fields that begins here repeats one of the listing's. */
static bool run_repeats(const struct nml_paste *paste, const struct nml_lscpu_summary *summary)
{
    bool in_run[NML_LSCPU_KEY_COUNT] = {false};

    for (int offset = 0; offset == 0 || !nml_paste_line(paste, offset)->after_blank; offset++) {
        struct nml_lscpu_field field;

        nml_lscpu_split(nml_paste_peek(paste, offset), &field);
        /* From lscpu's first lines on, or a field of the run itself, it is yet another listing. */
        if (is_prose(&field) || (offset > 0 && field.key == NML_LSCPU_ARCHITECTURE) ||
            (offset > 0 && field.key == NML_LSCPU_CPUS) ||
            (in_run[field.key] && nml_lscpu_has(summary, &field))) {
            return false;
        }
        if (nml_lscpu_excludes(paste, summary, &field)) {
            return true;
        }
        in_run[field.key] = true;
    }
    return false;
}

/* These mean less without the fields before them, so a remark does not cut them off. */
static bool needs_earlier_fields(enum nml_lscpu_key key)
{
    return key == NML_LSCPU_ONLINE || key == NML_LSCPU_OFFLINE || key == NML_LSCPU_THREADS ||
           key == NML_LSCPU_CORES || key == NML_LSCPU_SOCKETS || key == NML_LSCPU_MODEL ||
           key == NML_LSCPU_NODE_CPUS;
}

static bool begins_another(const struct nml_paste *paste, const struct reading *reading,
                           const struct nml_lscpu_field *field)
{
    const struct nml_lscpu_summary *summary = &reading->summary;
    const bool whole = summary->seen[NML_LSCPU_ARCHITECTURE];

    if (field->key == NML_LSCPU_ARCHITECTURE || nml_lscpu_excludes(paste, summary, field) ||
        (!whole && reading->gap >= PAUSE && nml_lscpu_has(summary, field)) ||
        (!whole && reading->gap == PROSE && !needs_earlier_fields(field->key))) {
        return true;
    }
    return (reading->gap >= PAUSE || (!whole && field->key == NML_LSCPU_CPUS)) &&
           run_repeats(paste, summary);
}

static int read_field(struct nml_paste *paste, struct reading *reading,
                      struct nml_lscpu_field *field)
{
    struct nml_text value = {0};
    int rc;

    nml_paste_use(paste);
    nml_lscpu_unwrap(paste, field, nml_lscpu_cpus_left(&reading->summary, field->key),
                     &reading->margins, &value);
    field->value = nml_text_string(&value);
    rc = nml_lscpu_add(paste, &reading->summary, field);
    reading->gap = NO_GAP;
    reading->begun = true;
    return nml_text_release(&value) < 0 ? -ENOMEM : rc;
}

static int read_lscpu(struct nml_paste *paste)
{
    struct reading reading = {0};
    int rc = 0;

    do {
        struct nml_lscpu_field field;
        enum gap gap;

        nml_lscpu_split(paste->line, &field);
        gap = gap_of(paste, &field);
        reading.gap = NML_MAX(reading.gap, gap);
        if (!field.key) {
            continue;
        }
        if (!reading.begun || !begins_another(paste, &reading, &field)) {
            if (paste->idle_lines <= MOST_IDLE_LINES || is_lscpus(paste, &field)) {
                rc = read_field(paste, &reading, &field);
            }
        } else if (is_lscpus(paste, &field) || !nml_lscpu_has(&reading.summary, &field)) {
            break;
        }
    } while (rc == 0 && paste->idle_lines <= 2 * MOST_IDLE_LINES && nml_paste_next(paste));
    return rc < 0 ? rc : nml_lscpu_conclude(paste, &reading.summary);
}

const struct nml_importer nml_lscpu_importer = {"lscpu", claims, read_lscpu};
