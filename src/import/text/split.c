/* Text into lines. The marks around a code block end a line too, so that text beside one is kept.
 */
#include <jansson.h>
#include <string.h>

#include "import/text/clean.h"
#include "import/text/pattern.h"
#include "import/text/prefix.h"
#include "import/text/stages.h"

static const char special_bytes[] = "\033`~{<[&#";

/* Of Jira, HTML and BBCode. */
static const char *const marks[] = {
    "{code}",    "{code:%*}", "{noformat}", "{noformat:%*}", "{quote}", "<pre>",
    "<pre %*>",  "</pre>",    "<code>",     "<code %*>",     "</code>", "[code]",
    "[code=%*]", "[/code]",   "[CODE]",     "[CODE=%*]",     "[/CODE]", "<br%_%?/>%$",
};

static const struct {
    const char *name;
    const char *text;
} entities[] = {{"&gt;", ">"}, {"&lt;", "<"}, {"&quot;", "\""}, {"&amp;", "&"}, {"&nbsp;", " "}};

/* What may stand between a fence and the text on its line. */
static const char languages[] = "bash sh shell console text txt plain plaintext log output";

static const char *skip_fence(const char *line, const char *at)
{
    const char *rest;
    const char *word_end;

    if (strncmp(at, "```", 3) != 0 &&
        (strncmp(at, "~~~", 3) != 0 || at != line + strspn(line, " \t>"))) {
        return NULL;
    }
    rest = at + strspn(at, *at == '`' ? "`" : "~");
    word_end = nml_match(rest, at == line ? "%_%a" : "%a", NULL);
    if (word_end &&
        (nml_match(word_end, "%?-%?+%?+%_%$", NULL) ||
         (*word_end == ' ' && nml_is_listed(languages, rest, (size_t)(word_end - rest))))) {
        return word_end + strspn(word_end, "-+ \t");
    }
    return rest;
}

/* Adds what the byte at `at` begins: a mark, an escape, an entity or itself. Returns the rest. */
static const char *add_special(const char *line, const char *at, const char *end,
                               struct nml_text *out)
{
    const char *rest = *at == '`' || *at == '~' ? skip_fence(line, at) : NML_MATCH_ANY(at, marks);

    if (rest) {
        nml_text_add(out, "", 1);
        return rest;
    }
    if (*at == NML_ESCAPE) {
        return nml_skip_escape(at + 1, end);
    }
    /* rsyslog writes a tab in octal. */
    if (nml_string_starts_with(at, "#011") && nml_prefix_of(line).telling) {
        nml_text_puts(out, "\t");
        return at + strlen("#011");
    }
    for (size_t i = 0; *at == '&' && i < NML_COUNT(entities); i++) {
        if (nml_string_starts_with(at, entities[i].name)) {
            nml_text_puts(out, entities[i].text);
            return at + strlen(entities[i].name);
        }
    }
    nml_text_add(out, at, 1);
    return at + 1;
}

/* Appends the line's parts as strings, and lists them without their text, which may yet move. */
static int add_parts(const char *line, int number, struct nml_lines *lines)
{
    struct nml_text *out = &lines->storage;
    const char *end = line + strlen(line);
    size_t start = out->length;

    for (const char *at = line; at < end;) {
        const size_t plain = strcspn(at, special_bytes);

        nml_text_add(out, at, plain);
        at += plain;
        at = at < end ? add_special(line, at, end, out) : at;
    }
    nml_text_add(out, "", 1);
    for (; !out->failed && start < out->length; start += strlen(out->data + start) + 1) {
        struct nml_line *part = NML_LIST_ADD(&lines->all);

        if (!part) {
            return -ENOMEM;
        }
        part->number = number;
        part->last_number = number;
        if (lines->all.count > NML_MOST_LINES) {
            return -E2BIG;
        }
    }
    return out->failed ? -ENOMEM : 0;
}

/* Ansible lists a command's lines as JSON strings. Returns whether this is one, and unquotes it. */
static bool unquote(struct nml_text *line)
{
    json_t *string =
        json_loads(nml_text_string(line), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    const bool quoted = json_is_string(string);

    if (quoted) {
        line->length = 0;
        nml_text_add(line, json_string_value(string), strcspn(json_string_value(string), "\n"));
    }
    json_decref(string);
    return quoted;
}

int nml_lines_split(const struct nml_text *raw, struct nml_lines *lines, struct nml_error *error)
{
    const char *at = nml_text_string(raw);
    const char *end = at + raw->length;
    struct nml_text line = {0};
    bool after_empty = false;
    bool in_list = false;
    int rc = 0;

    for (int number = 1; rc == 0 && at < end; number++, at++) {
        line.length = 0;
        /* Zero bytes are dropped. */
        do {
            const size_t length = strcspn(at, "\n");

            nml_text_add(&line, at, length);
            at += length;
        } while (!*at && at < end && ++at < end);
        in_list =
            in_list ? unquote(&line) : strstr(nml_text_string(&line), "stdout_lines\": [") != NULL;
        /* One empty line says as much as many. */
        rc = line.length > 0 || !after_empty ? add_parts(nml_text_string(&line), number, lines) : 0;
        after_empty = line.length == 0;
    }
    rc = nml_text_release(&line) < 0 ? -ENOMEM : rc;
    if (rc == -E2BIG) {
        return NML_FAIL(error, -EINVAL,
                        "it has more than %d lines; give only the part that describes the machine",
                        NML_MOST_LINES);
    }
    at = nml_text_string(&lines->storage);
    for (size_t i = 0; rc == 0 && i < lines->all.count; i++) {
        lines->all.items[i].text = at;
        at += strlen(at) + 1;
    }
    return rc;
}
