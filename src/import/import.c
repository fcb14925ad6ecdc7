#include "import/import.h"

#include <stdlib.h>
#include <string.h>

#include "import/command.h"
#include "import/paste.h"
#include "import/split/host_group.h"
#include "import/split/split.h"
#include "import/unused.h"
#include "model/merge.h"

#define MOST_PARTS 16384
#define MOST_PARTS_LISTED 16
#define MOST_DAMAGED_PARTS 64
/* Of outputs that stand for several hosts, and so are read again for each. */
#define MOST_BYTES_REREAD ((size_t)1 << 20)

struct reading {
    struct nml_lines lines;
    /* An enum nml_line_use for each line. */
    uint8_t *uses;
    struct nml_paste paste;
    struct nml_splitter *splitter;
    /* What the lines before `scanned` say about the next output. */
    struct nml_output next;
    size_t scanned;
    /* The host of the last output, and whether a command has run on it since. */
    struct nml_words last_host;
    bool last_host_is_named;
    /* The host of a group that is being read for, or NULL; and all such names so far. */
    const char *member;
    struct nml_strings members;
    bool rereading;
    size_t bytes_reread;
    struct nml_text listed;
    /* An output is several parts if it is read for several hosts. */
    int outputs;
    int parts;
    int damaged_parts;
    struct nml_error first_damage;
};

struct nml_phrase nml_importers_phrase(void)
{
    struct nml_phrase names = {{0}};

    for (size_t i = 0; nml_importer_at(i); i++) {
        nml_phrase_append(&names, nml_importer_at(i + 1) ? ", " : " or ", nml_importer_at(i)->name);
    }
    return names;
}

static struct nml_heading heading_at(const struct reading *reading, size_t index)
{
    const struct nml_line *line = &reading->lines.all.items[index];

    return nml_heading_of(line, index > 0 ? line[-1].text : "");
}

static void scan_line(struct reading *reading, size_t index)
{
    const char *text = reading->lines.all.items[index].text;
    const struct nml_heading heading = heading_at(reading, index);
    const struct nml_words host = nml_host_of_command(text);
    struct nml_output *next = &reading->next;

    /* After a heading or prose, output may be any host's; and so may a file that is shown. */
    if (host.length > 0 || heading.kind != NML_NO_HEADING || nml_prompt_of(text).host) {
        next->host = host;
    }
    if (host.length > 0 && nml_name_key(host) == nml_name_key(reading->last_host)) {
        reading->last_host_is_named = true;
    }
    /* Only a sentence that ends in a colon is about what follows. */
    if (heading.kind >= NML_PROSE && heading.kind <= NML_ANOTHER) {
        next->lead = heading.kind > NML_PROSE || text[strlen(text) - 1] == ':'
                         ? heading.words
                         : (struct nml_words){0};
    }
    /* Of "Server B" and then "After", the first says more. */
    if (heading.kind != NML_NO_HEADING && heading.kind >= next->heading.kind) {
        next->heading = heading;
    }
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

/* Gives the part to the splitter, with what the lines before it say. */
static int add_part(struct reading *reading)
{
    struct nml_paste *paste = &reading->paste;
    const size_t offset = (size_t)(paste->lines - reading->lines.all.items);
    const struct nml_line *first = &paste->lines[paste->first_index];
    struct nml_output output;

    for (; reading->scanned < offset + paste->first_index; reading->scanned++) {
        scan_line(reading, reading->scanned);
    }
    output = reading->next;
    reading->next = (struct nml_output){.host = output.host};
    for (; reading->scanned <= offset + paste->last_index; reading->scanned++) {
        reading->uses[reading->scanned] =
            NML_MAX(reading->uses[reading->scanned], NML_LINE_PASSED_OVER);
    }
    if (first->host) {
        output.host = (struct nml_words){first->host, strlen(first->host)};
    }
    if (reading->member) {
        output.host = (struct nml_words){reading->member, strlen(reading->member)};
        output.heading = (struct nml_heading){NML_HOST, output.host};
    }
    /* A test between two hosts belongs with what is known of either. */
    if (!first->host && !reading->member && reading->last_host_is_named &&
        paste->part->measurements.count > 0 && paste->part->measurements.items->kind == NML_RDMA) {
        output.host = reading->last_host;
    }
    reading->last_host = output.host;
    reading->last_host_is_named = false;
    while (nml_importer_at(output.tool_index) != paste->importer) {
        output.tool_index++;
    }
    settle_part(paste->part);
    output.snapshot = paste->part;
    output.first_line = paste->first_used;
    output.last_line = paste->last_used;
    paste->part = NULL;
    return nml_splitter_add(reading->splitter, &output);
}

static int list_part(struct reading *reading)
{
    const struct nml_paste *paste = &reading->paste;

    reading->parts++;
    if (!reading->rereading && ++reading->outputs <= MOST_PARTS_LISTED) {
        nml_text_printf(
            &reading->listed, "%s%s on %s", reading->outputs > 1 ? ", " : "recognised ",
            paste->importer->name,
            nml_name_lines(nml_line_range(paste->first_used, paste->last_used).text).text);
    }
    return reading->parts <= MOST_PARTS
               ? 0
               : NML_FAIL(paste->error, -EINVAL,
                          "it has more than %d outputs; split it into smaller files", MOST_PARTS);
}

/* One damaged table should not cost the other machines their verdicts. */
static int replace_damaged_part(struct reading *reading)
{
    struct nml_paste *paste = &reading->paste;

    if (reading->damaged_parts++ == 0) {
        reading->first_damage = *paste->error;
    }
    if (reading->damaged_parts > MOST_DAMAGED_PARTS || paste->point_count > NML_MOST_POINTS ||
        paste->slot_count > NML_MOST_PASTED_SLOTS) {
        return -EINVAL;
    }
    if (paste->first_used == 0) {
        nml_paste_use(paste);
    }
    nml_snapshot_clear(paste->part);
    return nml_snapshot_warn(paste->part, "an output is left out of the verdict: %s",
                             paste->error->message);
}

static int read_part(struct reading *reading)
{
    struct nml_paste *paste = &reading->paste;
    int rc;

    paste->part = nml_snapshot_new();
    paste->first_used = 0;
    paste->last_used = 0;
    paste->idle_lines = 0;
    rc = paste->part ? paste->importer->read(paste) : -ENOMEM;
    if (rc == -EINVAL) {
        rc = replace_damaged_part(reading);
    } else if (rc == 0 && paste->first_used > 0) {
        rc = list_part(reading);
    }
    if (rc == 0 && paste->first_used > 0) {
        rc = add_part(reading);
    }
    nml_snapshot_free(paste->part);
    paste->part = NULL;
    return rc;
}

static int read_stretch(struct reading *reading, size_t from, size_t to)
{
    struct nml_paste *paste = &reading->paste;
    int rc = 0;

    nml_paste_start(paste, reading->lines.all.items + from, to - from);
    paste->uses = reading->uses + from;
    while (rc == 0 && *paste->line) {
        const size_t start = paste->at;

        paste->importer = nml_paste_claimant(paste);
        if (paste->importer) {
            rc = read_part(reading);
            paste->importer = NULL;
        }
        if (paste->at == start) {
            nml_paste_next(paste);
        }
    }
    return rc;
}

/* Reads the output under a heading of several hosts once for each, and then the lines after it. */
static int read_for_each_host(struct reading *reading, size_t from, size_t to)
{
    const struct nml_line *lines = reading->lines.all.items;
    struct nml_strings hosts = {0};
    size_t end = from + 1;
    size_t bytes = 1;
    int rc;

    if (from == 0 || *lines[from - 1].text != '-') {
        return read_stretch(reading, from, to);
    }
    for (; end < to && !nml_prompt_of(lines[end].text).command; end++) {
        bytes += strlen(lines[end].text);
    }
    rc = nml_read_host_group(
        lines[from].text, lines[from - 1].text,
        NML_MIN((MOST_BYTES_REREAD - reading->bytes_reread) / bytes, NML_MOST_MACHINES), &hosts);
    reading->bytes_reread += hosts.count * bytes;
    NML_FOR_EACH (host, hosts) {
        rc = rc < 0 ? rc : nml_strings_add(&reading->members, *host);
        reading->member = rc < 0 ? NULL : reading->members.items[reading->members.count - 1];
        reading->rereading = host > hosts.items;
        rc = rc < 0 ? rc : read_stretch(reading, from, end);
    }
    reading->member = NULL;
    reading->rereading = false;
    from = hosts.count > 0 ? end : from;
    nml_strings_release(&hosts);
    return rc < 0 || from == to ? rc : read_stretch(reading, from, to);
}

/* No importer reads on past a line that names another host, machine or state. */
static int read_stretches(struct reading *reading)
{
    const struct nml_line *lines = reading->lines.all.items;
    const size_t count = reading->lines.all.count;
    uint64_t host_key = 0;
    size_t commands = 0;
    size_t from = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        const uint64_t key =
            lines[i].text[1] ? nml_name_key(nml_host_of_command(lines[i].text)) : 0;
        size_t to = from;

        if ((i > 0 && nml_string_compare(lines[i].host, lines[i - 1].host) != 0) ||
            heading_at(reading, i).kind >= NML_ANOTHER) {
            to = i;
        } else if (key && host_key && key != host_key) {
            /* The commands at both ends of a test stay with its output. */
            to = NML_MAX(i - commands, from);
        }
        rc = to > from ? read_for_each_host(reading, from, to) : 0;
        from = to;
        host_key = key ? key : host_key;
        commands = key ? commands + 1 : 0;
    }
    return rc < 0 || count == 0 ? rc : read_for_each_host(reading, from, count);
}

static int add_all(struct nml_strings *notes, const struct nml_strings *more)
{
    int rc = 0;

    NML_FOR_EACH (note, *more) {
        rc = rc < 0 ? rc : nml_strings_add(notes, *note);
    }
    return rc;
}

static int add_notes(struct reading *reading, struct nml_strings *notes)
{
    const int omitted = reading->paste.omitted_notes;
    int rc;

    if (reading->outputs > MOST_PARTS_LISTED) {
        nml_text_printf(&reading->listed, " and %d more", reading->outputs - MOST_PARTS_LISTED);
    }
    rc = reading->parts > 0 ? nml_strings_add(notes, nml_text_string(&reading->listed)) : 0;
    rc = rc < 0 ? rc : add_all(notes, &reading->lines.notes);
    rc = rc < 0 ? rc : add_all(notes, &reading->paste.notes);
    if (rc == 0 && omitted > 0) {
        rc =
            nml_strings_add(notes, nml_phrase_of(NML_PLURAL("%d more note is not shown",
                                                            "%d more notes are not shown", omitted),
                                                 omitted)
                                       .text);
    }
    return rc < 0 ? rc : nml_note_unused_lines(&reading->lines, reading->uses, notes);
}

static int refuse(const struct reading *reading, struct nml_error *error)
{
    const struct nml_lines *lines = &reading->lines;
    int last = 1;

    if (reading->damaged_parts > 0) {
        *error = reading->first_damage;
        return -EINVAL;
    }
    NML_FOR_EACH (line, lines->all) {
        last = NML_MAX(last, line->last_number);
    }
    return NML_FAIL(error, -ENODATA, "its content is not recognised (%s)",
                    last > 1 ? nml_phrase_of("lines 1-%d", last).text : "line 1");
}

static int read_machines(struct reading *reading, struct nml_excerpts *machines,
                         struct nml_strings *notes, struct nml_error *error)
{
    int rc = read_stretches(reading);

    rc = rc < 0 ? rc : nml_splitter_finish(reading->splitter, machines);
    if (rc == 0 && (reading->parts == 0 || (reading->damaged_parts > 0 && machines->count == 1))) {
        rc = refuse(reading, error);
    }
    if (rc < 0) {
        /* A wrap may be the cause. */
        add_all(notes, &reading->lines.notes);
        add_all(notes, &reading->lines.doubts);
        return rc;
    }
    *error = (struct nml_error){{0}};
    NML_FOR_EACH (machine, *machines) {
        NML_FOR_EACH (doubt, reading->lines.doubts) {
            rc = rc < 0 ? rc : nml_snapshot_warn(machine->snapshot, "%s", *doubt);
        }
    }
    return rc < 0 ? rc : add_notes(reading, notes);
}

int nml_import_machines(const struct nml_text *text, struct nml_excerpts *machines,
                        struct nml_strings *notes, struct nml_error *error)
{
    struct reading reading = {.paste.error = error};
    int rc = nml_lines_read(text, &reading.lines, error);

    if (rc == 0) {
        reading.uses = calloc(reading.lines.all.count + 1, sizeof(*reading.uses));
        reading.splitter = nml_splitter_new(&reading.paste.notes, error);
        rc = reading.uses && reading.splitter ? read_machines(&reading, machines, notes, error)
                                              : -ENOMEM;
    }
    nml_splitter_free(reading.splitter);
    free(reading.uses);
    nml_strings_release(&reading.members);
    nml_strings_release(&reading.paste.notes);
    nml_lines_release(&reading.lines);
    return nml_text_release(&reading.listed) < 0 ? -ENOMEM : rc;
}

int nml_import(const struct nml_text *text, struct nml_snapshot *snapshot,
               struct nml_strings *notes, struct nml_error *error)
{
    struct nml_excerpts machines = {0};
    int rc = nml_import_machines(text, &machines, notes, error);

    if (rc == 0) {
        rc = machines.count == 1
                 ? nml_snapshot_merge(snapshot, machines.items->snapshot, error)
                 : nml_excerpts_refuse(&machines, "put each in a file of its own", error);
    }
    nml_excerpts_release(&machines);
    return rc;
}
