#include "import/text/lines.h"

#include <stdlib.h>
#include <string.h>

#include "import/text/clean.h"
#include "import/text/stages.h"

/* An importer knows its lines by their beginning. */
#define CLAIMED_BYTES 400
#define SMALLEST_MARGIN 2

static void add_beginning(const char *raw, struct nml_text *clean)
{
    char beginning[CLAIMED_BYTES + 1];
    const size_t length = strnlen(raw, CLAIMED_BYTES);

    memcpy(beginning, raw, length);
    beginning[length] = '\0';
    nml_clean_line(beginning, clean);
}

const struct nml_importer *nml_raw_claimant(const char *line, const char *next,
                                            struct nml_text *scratch)
{
    struct nml_line pair[2] = {{0}};
    struct nml_paste paste = {0};

    scratch->length = 0;
    nml_text_add(scratch, "", 0);
    add_beginning(line, scratch);
    add_beginning(next, scratch);
    if (scratch->failed || !*scratch->data) {
        return NULL;
    }
    pair[0].text = scratch->data;
    pair[1].text = scratch->data + strlen(scratch->data) + 1;
    nml_paste_start(&paste, pair, *pair[1].text ? 2 : 1);
    return nml_paste_claimant(&paste);
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, " ")];
}

/*
 * Markdown and mail indent whole paragraphs, and so the pieces of wrapped lines too. The margin
 * moves from the text to `indent`.
 */
static void remove_margins(struct nml_lines *lines)
{
    struct nml_line *all = lines->all.items;

    for (size_t first = 0; first < lines->all.count;) {
        size_t margin = SIZE_MAX;
        size_t shared = SIZE_MAX;
        size_t end = first;
        size_t at = first;

        for (; at <= lines->all.count && shared >= SMALLEST_MARGIN; at++) {
            if (at == lines->all.count || is_blank(all[at].text)) {
                margin = shared;
                end = at;
            } else {
                shared = NML_MIN(shared, strspn(all[at].text, " "));
            }
        }
        for (; first < end; first++) {
            all[first].indent = (int)strnlen(all[first].text, margin);
            all[first].text += all[first].indent;
        }
        while (at < lines->all.count && !is_blank(all[at].text)) {
            at++;
        }
        first = at;
    }
}

/* Cleans every line, and drops those that are then empty. */
static int clean_all(struct nml_lines *lines)
{
    struct nml_text clean = {0};
    const char *text;
    bool after_blank = true;
    size_t kept = 0;

    NML_FOR_EACH (line, lines->all) {
        line->indent += nml_clean_line(line->text, &clean);
    }
    nml_text_release(&lines->storage);
    lines->storage = clean;
    if (clean.failed) {
        return -ENOMEM;
    }
    text = nml_text_string(&clean);
    NML_FOR_EACH (line, lines->all) {
        line->text = text;
        line->after_blank = after_blank;
        after_blank = !*text;
        if (*text) {
            lines->all.items[kept++] = *line;
        }
        text += strlen(text) + 1;
    }
    lines->all.count = kept;
    return 0;
}

int nml_lines_read(const struct nml_text *raw, struct nml_lines *lines, struct nml_error *error)
{
    int rc = nml_lines_split(raw, lines, error);

    if (rc == 0) {
        remove_margins(lines);
    }
    /* A terminal wraps lines that have their prefix; mail and logs add one to each piece. */
    rc = rc < 0 ? rc : nml_lines_unwrap(lines);
    rc = rc < 0 ? rc : nml_lines_unprefix(lines);
    rc = rc <= 0 ? rc : nml_lines_unwrap(lines);
    rc = rc < 0 ? rc : clean_all(lines);
    lines->all.count = rc < 0 ? 0 : lines->all.count;
    return rc;
}

void nml_lines_release(struct nml_lines *lines)
{
    free(lines->all.items);
    nml_strings_release(&lines->notes);
    nml_strings_release(&lines->doubts);
    nml_strings_release(&lines->hosts);
    nml_text_release(&lines->storage);
    *lines = (struct nml_lines){0};
}

struct nml_phrase nml_line_range(int first, int last)
{
    return first < last ? nml_phrase_of("%d-%d", first, last) : nml_phrase_of("%d", first);
}

struct nml_phrase nml_name_lines(const char *ranges)
{
    return nml_phrase_of("%s %s", strpbrk(ranges, "-,") ? "lines" : "line", ranges);
}
