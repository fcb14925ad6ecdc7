#include "view/text/blocks.h"

#include "diagnose/commands.h"

void nml_put_section_title(const struct nml_page *page, const char *title, const char *remark)
{
    nml_text_puts(page->out, "\n");
    nml_put(page, NML_BOLD, title);
    if (remark) {
        nml_text_printf(page->out, TR(" (%s)"), remark);
    }
    nml_text_puts(page->out, "\n");
}

void nml_start_item(struct nml_text *list, const char *separator)
{
    nml_text_puts(list, list->length > 0 ? separator : "");
}

void nml_put_labelled_text(const struct nml_page *page, const char *label, size_t indent,
                           struct nml_text *text)
{
    nml_put_labelled(page, label, indent, nml_text_string(text));
    page->out->failed |= nml_text_release(text) < 0;
}

const char *nml_whole_list(const struct nml_idset *set, struct nml_text *storage)
{
    if (nml_idset_is_empty(set)) {
        return set->unknown ? TR("unknown") : TR("none");
    }
    nml_idset_write(set, storage);
    return nml_text_string(storage);
}

void nml_put_with_commands(const struct nml_page *page, const char *label, size_t indent,
                           const char *marked)
{
    struct nml_piece piece = {0};

    for (; nml_take_piece(&marked, &piece); label = "") {
        if (piece.is_command) {
            nml_put_command(page, indent, nml_text_string(&piece.text));
        } else if (indent == 0) {
            nml_put_paragraph(page, NML_PLAIN, 0, nml_text_string(&piece.text));
        } else {
            nml_put_labelled(page, label, indent, nml_text_string(&piece.text));
        }
    }
    page->out->failed |= nml_text_release(&piece.text) < 0;
}

void nml_put_notes(const struct nml_page *page, struct nml_notes notes, size_t indent)
{
    size_t label_width = 0;

    NML_FOR_EACH (note, notes.list) {
        label_width = NML_MAX(label_width, nml_string_width(note->label.text));
    }
    NML_FOR_EACH (note, notes.list) {
        const char *text = nml_text_string(&note->text);
        const struct nml_phrase label = nml_phrase_of("%*s%s", (int)indent, "", note->label.text);

        if (!note->label.text[0] && note->is_command) {
            nml_put_command(page, indent, text);
        } else if (!note->label.text[0]) {
            nml_put_labelled(page, "", indent, text);
        } else if (note->is_command) {
            nml_text_printf(page->out, "%s %s\n", nml_padded(label.text, indent + label_width).text,
                            text);
        } else {
            nml_put_labelled(page, label.text, indent + label_width + 1, text);
        }
    }
    page->out->failed |= nml_notes_release(&notes) < 0;
}
