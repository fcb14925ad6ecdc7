/* Tables, paragraphs and emphasis on a terminal. */
#pragma once

#include "view/view.h"

enum nml_ink {
    NML_PLAIN,
    NML_BOLD,
    NML_FAINT,
    NML_RED,
    NML_YELLOW,
    NML_CYAN,
};

void nml_put(const struct nml_page *page, enum nml_ink ink, const char *text);

/* A middle dot, or a full stop where there is no UTF-8. */
const char *nml_dot(const struct nml_page *page);

/* The text, padded with spaces to a width of so many columns. */
struct nml_phrase nml_padded(const char *text, size_t columns);

/* Wraps text, which begins at column indent, and ends the line. */
void nml_put_paragraph(const struct nml_page *page, enum nml_ink ink, size_t indent,
                       const char *text);

/* A label, and a paragraph beside it that begins at column indent. */
void nml_put_labelled(const struct nml_page *page, const char *label, size_t indent,
                      const char *text);

/*
 * A command on a line of its own, a little to the right of a paragraph at indent. It is never
 * wrapped or cut, so that it can be pasted.
 */
void nml_put_command(const struct nml_page *page, size_t indent, const char *command);

enum nml_alignment {
    NML_LEFT,
    NML_RIGHT,
};

struct nml_cell {
    char *text;
    size_t column;
    enum nml_alignment alignment;
    enum nml_ink ink;
};

/* Starts as {0}. */
struct nml_table {
    NML_LIST(struct nml_cell) cells;
    size_t next_column;
    bool failed;
};

void nml_table_add(struct nml_table *table, enum nml_alignment alignment, enum nml_ink ink,
                   const char *text);
void nml_table_end_row(struct nml_table *table);

/* Writes the table with `gap` spaces before each column, and frees it. */
void nml_put_table(const struct nml_page *page, struct nml_table *table, size_t gap);

/* Labelled texts, set side by side where they are short. Starts as {0}. */
struct nml_entries {
    struct nml_strings labels;
    struct nml_strings texts;
    bool failed;
};

/* Releases text. */
void nml_entries_add(struct nml_entries *entries, const char *label, struct nml_text *text);

/* Writes the entries, and frees them. */
void nml_put_entries(const struct nml_page *page, struct nml_entries *entries);
