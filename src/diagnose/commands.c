#include "diagnose/commands.h"

#include <string.h>

#include "base/string.h"

#define MARK '`'

void nml_mark_prose(struct nml_text *marked, const char *prose)
{
    for (const char *mark; (mark = strchr(prose, MARK)); prose = mark + 1) {
        nml_text_add(marked, prose, (size_t)(mark + 1 - prose));
        nml_text_add(marked, mark, 1);
    }
    nml_text_puts(marked, prose);
}

void nml_mark_command(struct nml_text *marked, const char *command)
{
    nml_text_printf(marked, "%c", MARK);
    nml_mark_prose(marked, command);
    nml_text_printf(marked, "%c", MARK);
}

bool nml_has_command(const char *marked)
{
    while ((marked = strchr(marked, MARK)) && marked[1] == MARK) {
        marked += 2;
    }
    return marked != NULL;
}

/* Copies the text before the next mark, and returns that mark or the end. */
static const char *copy_to_mark(const char *marked, struct nml_text *out)
{
    for (; *marked && (marked[0] != MARK || marked[1] == MARK); marked++) {
        nml_text_add(out, marked, 1);
        marked += *marked == MARK;
    }
    return marked;
}

static const char *skip_prefix(const char *text, const char *prefix)
{
    return nml_string_starts_with(text, prefix) ? text + strlen(prefix) : text;
}

bool nml_take_piece(const char **marked, struct nml_piece *piece)
{
    const char *at = *marked + strspn(*marked, " ");

    if (!*at) {
        return false;
    }
    piece->text.failed = nml_text_release(&piece->text) < 0;
    piece->is_command = at[0] == MARK && at[1] != MARK;
    at = copy_to_mark(at + piece->is_command, &piece->text);
    if (piece->is_command && *at) {
        at = skip_prefix(skip_prefix(at + 1, "."), "。");
    }
    *marked = at;
    return true;
}
