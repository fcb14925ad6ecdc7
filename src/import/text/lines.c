#include "import/text/lines.h"

#include <stdlib.h>
#include <string.h>

#include "import/text/clean.h"

#define TAB_COLUMNS 8

static int indent_of(const char *raw)
{
    int columns = 0;

    for (; *raw == ' ' || *raw == '\t'; raw++) {
        columns += *raw == ' ' ? 1 : TAB_COLUMNS - columns % TAB_COLUMNS;
    }
    return columns;
}

int nml_lines_read(const struct nml_text *raw, struct nml_lines *lines, struct nml_error *error)
{
    const int rc = nml_clean_lines(raw, &lines->storage);
    const char *source = nml_text_string(raw);
    const char *end = source + raw->length;
    bool after_blank = true;
    int number = 1;

    (void)error;
    for (size_t at = 0; rc == 0 && at < lines->storage.length; number++) {
        const char *text = lines->storage.data + at;
        const char *newline = memchr(source, '\n', (size_t)(end - source));

        if (*text) {
            struct nml_line *line = NML_LIST_ADD(&lines->all);

            if (!line) {
                return -ENOMEM;
            }
            *line = (struct nml_line){text, NULL, number, number, indent_of(source), after_blank};
        }
        after_blank = !*text;
        at += strlen(text) + 1;
        source = newline ? newline + 1 : end;
    }
    return rc;
}

void nml_lines_release(struct nml_lines *lines)
{
    free(lines->all.items);
    nml_strings_release(&lines->notes);
    nml_strings_release(&lines->doubts);
    nml_text_release(&lines->storage);
    *lines = (struct nml_lines){0};
}
