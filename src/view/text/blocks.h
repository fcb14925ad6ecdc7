/* Titles, and labelled lines of any length, for the views of machines, processes and fleets. */
#pragma once

#include "view/notes/notes.h"
#include "view/text/layout.h"

/* An empty line and a title in bold. The remark follows in parentheses, unless it is NULL. */
void nml_put_section_title(const struct nml_page *page, const char *title, const char *remark);

enum nml_ink nml_severity_ink(enum nml_severity severity);

/* Adds separator before the next item of a list, unless the list is still empty. */
void nml_start_item(struct nml_text *list, const char *separator);

/* As nml_put_labelled. Releases text, which can then be used for the next line. */
void nml_put_labelled_text(const struct nml_page *page, const char *label, size_t indent,
                           struct nml_text *text);

/* nml_put_labelled for a text that has commands marked in it. */
void nml_put_with_commands(const struct nml_page *page, const char *label, size_t indent,
                           const char *marked);

/* The cpulist form, never shortened. It is stored in storage, which the caller releases. */
const char *nml_whole_list(const struct nml_idset *set, struct nml_text *storage);

/* Labelled notes line up. Releases the notes. */
void nml_put_notes(const struct nml_page *page, struct nml_notes notes, size_t indent);
