#include "import/split/split.h"

#include <stdlib.h>
#include <string.h>

#include "import/split/compare.h"
#include "import/split/doubts.h"
#include "import/tools/pasted_device.h"

/* Each merge goes through a machine's nodes and devices, so those of large ones are counted. */
#define LARGE_MACHINE_PARTS 64
#define MOST_PARTS_MERGED 131072

struct nml_splitter {
    struct nml_output_group passage;
    struct nml_output_group section;
    NML_LIST(struct nml_output_group) machines;
    /* The machine that the last section went to. */
    size_t current;
    size_t measurement_count;
    size_t parts_merged;
    struct nml_doubts doubts;
    struct nml_error *error;
};

static int count_merge(struct nml_splitter *splitter, const struct nml_machine *machine)
{
    const size_t parts = machine->devices.count + machine->nodes.count;

    splitter->parts_merged += parts > LARGE_MACHINE_PARTS ? parts : 0;
    if (machine->devices.count > NML_MOST_PASTED_DEVICES) {
        return NML_FAIL(splitter->error, -EINVAL,
                        "a machine has more than %d devices, the most that numalens reads; leave "
                        "out those that do not matter",
                        NML_MOST_PASTED_DEVICES);
    }
    return splitter->parts_merged > MOST_PARTS_MERGED
               ? NML_FAIL(splitter->error, -EINVAL,
                          "it has too many outputs for machines of more than %d nodes and devices; "
                          "split it into smaller files",
                          LARGE_MACHINE_PARTS)
               : 0;
}

/* Empties from. */
static int absorb(struct nml_splitter *splitter, struct nml_output_group *into,
                  struct nml_output_group *from)
{
    const int rc = nml_outputs_merge(into, from, splitter->error);

    return rc < 0 ? rc : count_merge(splitter, &into->snapshot->machine);
}

/* The machine that a section is meant for, unless it proves to be apart. */
static size_t find_machine(const struct nml_splitter *splitter,
                           const struct nml_output_group *section)
{
    const size_t count = splitter->machines.count;
    size_t found = splitter->current;
    int mentions = 0;

    for (size_t i = count; i-- > count - NML_MIN(count, NML_MOST_MACHINES_SEARCHED);) {
        if (nml_outputs_have_heading_of(&splitter->machines.items[i], section)) {
            return i;
        }
    }
    for (size_t i = count; i-- > 0;) {
        if (nml_outputs_are_called(&splitter->machines.items[i], section)) {
            return i;
        }
    }
    /* Prose under one machine's heading may well compare it with another. */
    if (section->first.heading.kind <= NML_PROSE && splitter->machines.items[found].heading_key) {
        return found;
    }
    for (size_t i = count - NML_MIN(count, NML_MOST_MACHINES_SEARCHED); i < count; i++) {
        if (nml_outputs_are_mentioned(&splitter->machines.items[i], section)) {
            found = i;
            mentions++;
        }
    }
    return mentions == 1 ? found : splitter->current;
}

static int join_machine(struct nml_splitter *splitter, size_t index,
                        struct nml_output_group *section)
{
    struct nml_output_group *machine = &splitter->machines.items[index];
    const bool called = nml_outputs_are_called(machine, section);
    const int loose_line = machine->loose_line;
    const bool placed = called || nml_outputs_are_mentioned(machine, section);
    int rc =
        called ? 0
               : nml_doubt_joining(&splitter->doubts, machine, section, index == splitter->current);

    if (index != splitter->current && section->first.first_line > machine->last_line) {
        nml_text_printf(&machine->lines, "%s, ",
                        nml_line_range(machine->stretch_line, machine->last_line).text);
        machine->stretch_line = section->first.first_line;
    }
    splitter->current = index;
    rc = rc < 0 ? rc : absorb(splitter, machine, section);
    machine->loose_line = placed ? loose_line : machine->loose_line;
    return rc;
}

static int close_section(struct nml_splitter *splitter)
{
    struct nml_output_group *section = &splitter->section;
    struct nml_error why = {{0}};
    struct nml_output_group *machine;
    int rc;

    if (!section->snapshot) {
        return 0;
    }
    if (splitter->machines.count > 0) {
        size_t index = find_machine(splitter, section);

        rc = nml_outputs_are_apart(&splitter->machines.items[index], section, &why);
        if (rc > 0 && index != splitter->current &&
            !nml_outputs_are_called(&splitter->machines.items[index], section)) {
            index = splitter->current;
            rc = nml_outputs_are_apart(&splitter->machines.items[index], section, &why);
        }
        if (rc <= 0) {
            return rc < 0 ? rc : join_machine(splitter, index, section);
        }
    }
    if (splitter->machines.count == NML_MOST_MACHINES) {
        return NML_FAIL(splitter->error, -EINVAL,
                        "it has more than %d machines; split it into smaller files",
                        NML_MOST_MACHINES);
    }
    machine = NML_LIST_ADD(&splitter->machines);
    if (!machine) {
        return -ENOMEM;
    }
    splitter->current = splitter->machines.count - 1;
    rc = absorb(splitter, machine, section);
    return rc < 0 ? rc : nml_string_set(&machine->difference, why.message);
}

static int close_passage(struct nml_splitter *splitter)
{
    struct nml_output_group *passage = &splitter->passage;
    const struct nml_words lead = passage->first.lead;
    int rc;

    if (!passage->snapshot) {
        return 0;
    }
    /* A sentence with a number in it may name an earlier machine. */
    rc = passage->first.heading.kind > NML_PROSE ||
                 (lead.length > 0 && nml_words_name_model(lead, lead.start))
             ? 1
             : nml_outputs_are_interrupted(&splitter->section, passage);
    rc = rc > 0 ? close_section(splitter) : rc;
    return rc < 0 ? rc : absorb(splitter, &splitter->section, passage);
}

int nml_splitter_add(struct nml_splitter *splitter, const struct nml_output *output)
{
    struct nml_output_group group = nml_outputs_of(output);
    int rc;

    splitter->measurement_count += output->snapshot->measurements.count;
    if (splitter->measurement_count > NML_MOST_MEASUREMENTS) {
        rc = NML_FAIL(splitter->error, -EINVAL,
                      "it has more than %d tables; split it into smaller files",
                      NML_MOST_MEASUREMENTS);
    } else {
        rc = output->heading.kind != NML_NO_HEADING
                 ? 1
                 : nml_outputs_are_interrupted(&splitter->passage, &group);
        rc = rc > 0 ? close_passage(splitter) : rc;
    }
    rc = rc < 0 ? rc : absorb(splitter, &splitter->passage, &group);
    nml_outputs_release(&group);
    return rc;
}

static int set_words(char **slot, struct nml_words words)
{
    return words.length > 0
               ? nml_string_set(slot, nml_phrase_of("%.*s", (int)words.length, words.start).text)
               : 0;
}

/* "Dell R740" names a machine, but "Describe the bug" does not. */
static bool is_short_title(struct nml_words title)
{
    const char *space = memchr(title.start, ' ', title.length);

    return !(*title.start & 0x80) && space == memrchr(title.start, ' ', title.length);
}

static int hand_over(struct nml_output_group *machine, struct nml_excerpt *excerpt)
{
    const struct nml_heading *heading = &machine->first.heading;
    int rc = set_words(&excerpt->host, machine->first.host);

    if (rc == 0 && heading->kind >= NML_TITLE &&
        nml_name_key(heading->words) != machine->host_key &&
        (machine->heading_key ||
         (heading->kind == NML_TITLE && !machine->host_key && is_short_title(heading->words)))) {
        rc = set_words(&excerpt->heading, heading->words);
    }
    nml_text_puts(&machine->lines, nml_line_range(machine->stretch_line, machine->last_line).text);
    excerpt->snapshot = machine->snapshot;
    excerpt->difference = machine->difference;
    machine->snapshot = NULL;
    machine->difference = NULL;
    return rc < 0 || machine->lines.failed ? -ENOMEM
                                           : nml_string_set(&excerpt->lines, machine->lines.data);
}

int nml_splitter_finish(struct nml_splitter *splitter, struct nml_excerpts *machines)
{
    int rc = close_passage(splitter);

    rc = rc < 0 ? rc : close_section(splitter);
    rc = rc < 0 ? rc
                : nml_doubt_machines(&splitter->doubts, splitter->machines.items,
                                     splitter->machines.count);
    for (size_t i = 0; rc == 0 && i < splitter->machines.count; i++) {
        struct nml_excerpt *excerpt = NML_LIST_ADD(machines);

        rc = excerpt ? hand_over(&splitter->machines.items[i], excerpt) : -ENOMEM;
    }
    return rc;
}

struct nml_splitter *nml_splitter_new(struct nml_strings *notes, struct nml_error *error)
{
    struct nml_splitter *splitter = calloc(1, sizeof(*splitter));

    if (splitter) {
        splitter->doubts.notes = notes;
        splitter->error = error;
    }
    return splitter;
}

void nml_splitter_free(struct nml_splitter *splitter)
{
    if (splitter) {
        nml_outputs_release(&splitter->passage);
        nml_outputs_release(&splitter->section);
        NML_FOR_EACH (machine, splitter->machines) {
            nml_outputs_release(machine);
        }
        free(splitter->machines.items);
        free(splitter);
    }
}
