#include "view/notes/notes.h"

#include <stdlib.h>

#include "diagnose/facts.h"
#include "view/kinds.h"

static void add(struct nml_notes *notes, const char *label, struct nml_text *text, bool is_command)
{
    struct nml_note *note = NML_LIST_ADD(&notes->list);

    if (note) {
        *note = (struct nml_note){nml_phrase_of("%s", label), *text, is_command};
        *text = (struct nml_text){0};
    } else {
        notes->failed = true;
        nml_text_release(text);
    }
}

void nml_notes_add_text(struct nml_notes *notes, const char *label, struct nml_text *text)
{
    add(notes, label, text, false);
}

void nml_notes_add_command(struct nml_notes *notes, const char *label, struct nml_text *command)
{
    add(notes, label, command, true);
}

void nml_notes_add(struct nml_notes *notes, const char *label, const char *format, ...)
{
    struct nml_text text = {0};
    va_list arguments;

    va_start(arguments, format);
    nml_text_vprintf(&text, format, arguments);
    va_end(arguments);
    nml_notes_add_text(notes, label, &text);
}

int nml_notes_release(struct nml_notes *notes)
{
    bool failed = notes->failed;

    NML_FOR_EACH (note, notes->list) {
        failed |= nml_text_release(&note->text) < 0;
    }
    free(notes->list.items);
    *notes = (struct nml_notes){0};
    return failed ? -ENOMEM : 0;
}

static void add_binding(struct nml_notes *notes, const char *label,
                        const struct nml_binding *binding)
{
    const struct nml_phrase phrase = nml_binding_phrase(binding);

    if (phrase.text[0]) {
        nml_notes_add(notes, label, "%s", phrase.text);
    }
}

struct nml_notes nml_explanation_of(const struct nml_machine *machine,
                                    const struct nml_measurement *measurement)
{
    nml_note_writer *const explain = nml_kind_view_of(measurement->kind)->explain;
    struct nml_notes notes = {0};

    add_binding(&notes, TR("Server:"), &measurement->conditions.server_binding);
    add_binding(&notes, measurement->kind == NML_RDMA ? TR("Client:") : TR("Run:"),
                &measurement->conditions.binding);
    nml_explain_expected(&notes, machine, measurement);
    if (explain && measurement->points.count > 0) {
        explain(&notes, machine, measurement);
    }
    if (measurement->conditions.command) {
        struct nml_text command = {0};

        nml_text_puts(&command, measurement->conditions.command);
        nml_notes_add_command(&notes, TR("Command:"), &command);
    }
    return notes;
}

struct nml_notes nml_conclusion_of(const struct nml_machine *machine,
                                   const struct nml_measurement *measurement)
{
    nml_note_writer *const conclude = nml_kind_view_of(measurement->kind)->conclude;
    struct nml_notes notes = {0};

    if (conclude) {
        conclude(&notes, machine, measurement);
    }
    return notes;
}

struct nml_phrase nml_note_of_point(const struct nml_machine *machine,
                                    const struct nml_measurement *measurement,
                                    const struct nml_point *point)
{
    nml_point_note *const note = nml_kind_view_of(measurement->kind)->point_note;

    return note ? note(machine, measurement, point) : (struct nml_phrase){{0}};
}
