#include "import/import.h"

#include "import/paste.h"
#include "model/merge.h"

#define MOST_PARTS 100000
#define MOST_DEVICES 1024
#define MOST_PARTS_LISTED 16

struct tally {
    struct nml_text listed;
    int parts;
};

struct nml_phrase nml_importers_phrase(void)
{
    struct nml_phrase names = {{0}};

    for (size_t i = 0; nml_importer_at(i); i++) {
        nml_phrase_append(&names, nml_importer_at(i + 1) ? ", " : " or ", nml_importer_at(i)->name);
    }
    return names;
}

static struct nml_phrase describe_part(const struct nml_paste *paste)
{
    return paste->first_used == paste->last_used
               ? nml_phrase_of("%s on line %d", paste->importer->name, paste->first_used)
               : nml_phrase_of("%s on lines %d-%d", paste->importer->name, paste->first_used,
                               paste->last_used);
}

static void settle_part(struct nml_snapshot *part)
{
    size_t kept = 0;

    nml_machine_settle(&part->machine);
    NML_FOR_EACH (measurement, part->measurements) {
        if (measurement->points.count == 0) {
            nml_record_release(&nml_measurement_schema, measurement);
        } else {
            nml_measurement_sort(measurement);
            part->measurements.items[kept++] = *measurement;
        }
    }
    part->measurements.count = kept;
}

static int add_part(struct nml_paste *paste, struct nml_snapshot *snapshot, struct tally *tally)
{
    int rc;

    settle_part(paste->part);
    if (++tally->parts > MOST_PARTS || snapshot->machine.devices.count > MOST_DEVICES ||
        snapshot->measurements.count + paste->part->measurements.count > NML_MOST_MEASUREMENTS) {
        return nml_paste_refuse(paste,
                                "the input has more than %d outputs, %d devices or %d tables; "
                                "split it into smaller files",
                                MOST_PARTS, MOST_DEVICES, NML_MOST_MEASUREMENTS);
    }
    rc = nml_snapshot_merge(snapshot, paste->part, paste->error);
    if (rc == -EINVAL) {
        return NML_FAIL(
            paste->error, rc,
            "%s seems to come from another machine than the text before it: %s; put each "
            "machine (or its output before and after a change) in a separate file, and run "
            "numalens on each",
            describe_part(paste).text, paste->error->message);
    }
    if (tally->parts <= MOST_PARTS_LISTED) {
        nml_text_printf(&tally->listed, "%s%s", tally->parts > 1 ? ", " : "recognised ",
                        describe_part(paste).text);
    }
    return rc;
}

static int read_part(struct nml_paste *paste, struct nml_snapshot *snapshot, struct tally *tally)
{
    int rc;

    paste->part = nml_snapshot_new();
    paste->first_used = 0;
    paste->last_used = 0;
    paste->idle_lines = 0;
    rc = paste->part ? paste->importer->read(paste) : -ENOMEM;
    if (rc == 0 && paste->first_used > 0) {
        rc = add_part(paste, snapshot, tally);
    }
    nml_snapshot_free(paste->part);
    return rc;
}

static int read_parts(struct nml_paste *paste, struct nml_snapshot *snapshot, struct tally *tally)
{
    int rc = 0;

    while (rc == 0 && *paste->line) {
        const char *start = paste->line;

        paste->importer = nml_paste_claimant(paste);
        if (paste->importer) {
            rc = read_part(paste, snapshot, tally);
            paste->importer = NULL;
        }
        if (paste->line == start) {
            nml_paste_next(paste);
        }
    }
    return rc;
}

static int add_notes(const struct nml_paste *paste, const struct tally *tally,
                     struct nml_strings *notes)
{
    int rc = nml_strings_add(notes, nml_text_string(&tally->listed));

    NML_FOR_EACH (note, paste->notes) {
        rc = rc < 0 ? rc : nml_strings_add(notes, *note);
    }
    if (rc == 0 && paste->omitted_notes > 0) {
        rc = nml_strings_add(
            notes, nml_phrase_of(NML_PLURAL("%d more note is not shown",
                                            "%d more notes are not shown", paste->omitted_notes),
                                 paste->omitted_notes)
                       .text);
    }
    return rc;
}

int nml_import(const struct nml_text *text, struct nml_snapshot *snapshot,
               struct nml_strings *notes, struct nml_error *error)
{
    struct nml_paste paste = {.error = error};
    struct nml_lines lines = {0};
    struct tally tally = {0};
    int rc = nml_lines_read(text, &lines, error);
    const int last = lines.all.count ? lines.all.items[lines.all.count - 1].last_number : 1;

    if (rc == 0) {
        nml_paste_start(&paste, lines.all.items, lines.all.count);
        rc = read_parts(&paste, snapshot, &tally);
    }
    if (tally.parts > MOST_PARTS_LISTED) {
        nml_text_printf(&tally.listed, " and %d more", tally.parts - MOST_PARTS_LISTED);
    }
    if (rc == 0) {
        rc = tally.parts > 0
                 ? add_notes(&paste, &tally, notes)
                 : NML_FAIL(error, -ENODATA, "its content is not recognised (%s)",
                            last > 1 ? nml_phrase_of("lines 1-%d", last).text : "line 1");
    }
    nml_strings_release(&paste.notes);
    nml_lines_release(&lines);
    return nml_text_release(&tally.listed) < 0 ? -ENOMEM : rc;
}
