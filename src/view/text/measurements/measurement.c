#include "view/kinds.h"

#define INDENT 2

/* Labelled notes line up. Releases the notes. */
static void put_notes(const struct nml_page *page, struct nml_notes notes)
{
    size_t label_width = 0;

    NML_FOR_EACH (note, notes.list) {
        label_width = NML_MAX(label_width, nml_string_width(note->label.text));
    }
    NML_FOR_EACH (note, notes.list) {
        const char *text = nml_text_string(&note->text);
        const struct nml_phrase label = nml_phrase_of("%*s%s", INDENT, "", note->label.text);

        if (!note->label.text[0] && note->is_command) {
            nml_put_command(page, INDENT, text);
        } else if (!note->label.text[0]) {
            nml_put_labelled(page, "", INDENT, text);
        } else if (note->is_command) {
            nml_text_printf(page->out, "%s %s\n", label.text, text);
        } else {
            nml_put_labelled(page, label.text, INDENT + label_width + 1, text);
        }
    }
    page->out->failed |= nml_notes_release(&notes) < 0;
}

void nml_view_measurement(const struct nml_page *page, const struct nml_machine *machine,
                          const struct nml_measurement *measurement)
{
    const struct nml_cautions cautions = nml_cautions_of(measurement);
    struct nml_text conditions = {0};

    nml_text_puts(page->out, "\n");
    nml_put(page, NML_BOLD, nml_title_of(measurement->kind, measurement->unit).text);
    nml_text_printf(page->out, "%s\n", nml_subtitle_of(measurement).text);
    if (measurement->points.count > 0) {
        nml_kind_view_of(measurement->kind)->text_picture(page, machine, measurement);
    }
    put_notes(page, nml_explanation_of(machine, measurement));
    nml_describe_conditions(measurement, &conditions);
    if (conditions.length > 0) {
        nml_text_repeat(page->out, " ", INDENT);
        nml_put_paragraph(page, NML_FAINT, INDENT, nml_text_string(&conditions));
    }
    page->out->failed |= nml_text_release(&conditions) < 0;
    for (const char *const *caution = cautions.items; *caution; caution++) {
        nml_text_repeat(page->out, " ", INDENT);
        nml_put_paragraph(page, NML_YELLOW, 2 * (size_t)INDENT, *caution);
    }
    put_notes(page, nml_conclusion_of(machine, measurement));
}
