#include "view/text/layout.h"

#include <stdlib.h>
#include <string.h>

#define COMMAND_INSET 2
#define ENTRY_GAP 2
#define MOST_ENTRIES_STACKED 3

static const char *const escapes[] = {
    [NML_PLAIN] = "\033[0m",  [NML_BOLD] = "\033[1m",      [NML_FAINT] = "\033[2m",
    [NML_RED] = "\033[1;31m", [NML_YELLOW] = "\033[1;33m", [NML_CYAN] = "\033[36m",
};

void nml_put(const struct nml_page *page, enum nml_ink ink, const char *text)
{
    if (page->style.colour && ink != NML_PLAIN && *text) {
        nml_text_printf(page->out, "%s%s%s", escapes[ink], text, escapes[NML_PLAIN]);
    } else {
        nml_text_puts(page->out, text);
    }
}

const char *nml_dot(const struct nml_page *page)
{
    return page->style.utf8 ? "·" : ".";
}

struct nml_phrase nml_padded(const char *text, size_t columns)
{
    const size_t width = nml_string_width(text);

    return nml_phrase_of("%s%*s", text, (int)(columns - NML_MIN(width, columns)), "");
}

/* U+3000 and above, in three bytes: Chinese and its punctuation. */
static bool is_ideograph(const char *text)
{
    return (unsigned char)text[0] >= 0xe3 && (unsigned char)text[0] <= 0xef && text[1] && text[2];
}

static bool may_not_begin_line(const char *text)
{
    return is_ideograph(text) && memmem("，。：；、）", strlen("，。：；、）"), text, 3);
}

/* Chinese has no spaces, and breaks between any two characters. */
static size_t word_length(const char *start)
{
    const char *end = start;

    end += nml_string_starts_with(end, "（") ? 3 : 0;
    if (is_ideograph(end)) {
        end += 3;
    } else {
        while (*end && *end != ' ' && !is_ideograph(end)) {
            end++;
        }
        /* A figure keeps its per cent sign. */
        end += nml_string_starts_with(end, " %") ? 2 + strspn(end + 2, ",.;:)") : 0;
    }
    while (may_not_begin_line(end)) {
        end += 3;
    }
    return (size_t)(end - start);
}

void nml_put_paragraph(const struct nml_page *page, enum nml_ink ink, size_t indent,
                       const char *text)
{
    const size_t room = page->style.width > indent ? page->style.width - indent : 0;
    size_t used = 0;

    while (text[strspn(text, " ")]) {
        const size_t spaces = strspn(text, " ");
        const char *start = text + spaces;
        const size_t length = word_length(start);
        char *word = strndup(start, length);

        if (!word) {
            page->out->failed = true;
            return;
        }
        if (used > 0 && used + spaces + nml_string_width(word) > room) {
            nml_text_end_line(page->out);
            nml_text_repeat(page->out, " ", indent);
            used = 0;
        } else {
            nml_text_repeat(page->out, " ", spaces);
            used += spaces;
        }
        nml_put(page, ink, word);
        used += nml_string_width(word);
        free(word);
        text = start + length;
    }
    nml_text_end_line(page->out);
}

void nml_put_labelled(const struct nml_page *page, const char *label, size_t indent,
                      const char *text)
{
    const size_t width = nml_string_width(label);
    const size_t padding = width < indent ? indent - width : 1;

    nml_text_puts(page->out, label);
    nml_text_repeat(page->out, " ", padding);
    nml_put_paragraph(page, NML_PLAIN, width + padding, text);
}

void nml_put_command(const struct nml_page *page, size_t indent, const char *command)
{
    nml_text_repeat(page->out, " ", indent + COMMAND_INSET);
    nml_text_printf(page->out, "%s\n", command);
}

void nml_table_add(struct nml_table *table, enum nml_alignment alignment, enum nml_ink ink,
                   const char *text)
{
    struct nml_cell *cell = NML_LIST_ADD(&table->cells);

    if (cell) {
        *cell = (struct nml_cell){strdup(text), table->next_column++, alignment, ink};
    }
    table->failed = table->failed || !cell || !cell->text;
}

void nml_table_end_row(struct nml_table *table)
{
    table->next_column = 0;
}

static void put_cells(const struct nml_page *page, const struct nml_table *table, size_t *widths,
                      size_t gap)
{
    NML_FOR_EACH (cell, table->cells) {
        const size_t width = nml_string_width(cell->text);

        widths[cell->column] = NML_MAX(widths[cell->column], width);
    }
    NML_FOR_EACH (cell, table->cells) {
        const size_t padding = widths[cell->column] - nml_string_width(cell->text);

        if (cell->column == 0 && cell != table->cells.items) {
            nml_text_end_line(page->out);
        }
        nml_text_repeat(page->out, " ", gap + (cell->alignment == NML_RIGHT ? padding : 0));
        nml_put(page, cell->ink, cell->text);
        nml_text_repeat(page->out, " ", cell->alignment == NML_LEFT ? padding : 0);
    }
    nml_text_end_line(page->out);
}

void nml_put_table(const struct nml_page *page, struct nml_table *table, size_t gap)
{
    size_t *widths = calloc(table->cells.count + 1, sizeof(*widths));

    if (widths && !table->failed) {
        put_cells(page, table, widths, gap);
    } else {
        page->out->failed = true;
    }
    NML_FOR_EACH (cell, table->cells) {
        free(cell->text);
    }
    free(table->cells.items);
    free(widths);
    *table = (struct nml_table){0};
}

void nml_entries_add(struct nml_entries *entries, const char *label, struct nml_text *text)
{
    entries->failed |= nml_strings_add(&entries->labels, label) < 0 ||
                       nml_strings_add(&entries->texts, nml_text_string(text)) < 0;
    entries->failed |= nml_text_release(text) < 0;
}

static size_t widest(const struct nml_strings *strings)
{
    size_t most = 0;

    NML_FOR_EACH (string, *strings) {
        const size_t width = nml_string_width(*string);

        most = NML_MAX(most, width);
    }
    return most;
}

static void put_entries(const struct nml_page *page, const struct nml_entries *entries)
{
    const size_t count = entries->texts.count;
    const size_t label_width = widest(&entries->labels);
    const size_t indent = ENTRY_GAP + label_width + (label_width > 0);
    const size_t entry_width = indent + widest(&entries->texts) + ENTRY_GAP;
    const size_t across = count > MOST_ENTRIES_STACKED ? page->style.width / entry_width : 1;
    const size_t rows = across > 1 ? (count + across - 1) / across : count;
    /* Rows are of about equal length, so that eight entries make two rows of four. */
    const size_t per_row = rows > 0 ? (count + rows - 1) / rows : 1;

    for (size_t i = 0; i < count; i++) {
        const char *label = entries->labels.items[i];
        const char *text = entries->texts.items[i];

        nml_text_printf(page->out, "%*s%s", ENTRY_GAP, "", label);
        nml_text_repeat(page->out, " ", indent - ENTRY_GAP - nml_string_width(label));
        if ((i + 1) % per_row == 0 || i + 1 == count) {
            nml_put_paragraph(page, NML_PLAIN, indent, text);
        } else {
            nml_text_puts(page->out, text);
            nml_text_repeat(page->out, " ", entry_width - indent - nml_string_width(text));
        }
    }
}

void nml_put_entries(const struct nml_page *page, struct nml_entries *entries)
{
    if (entries->failed) {
        page->out->failed = true;
    } else {
        put_entries(page, entries);
    }
    nml_strings_release(&entries->labels);
    nml_strings_release(&entries->texts);
}
