#include "import/text/clean.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <utf8proc.h>

#include "base/string.h"
#include "import/command.h"
#include "import/text/legacy_words.h"

/* Each costs a look at the whole line. */
#define MOST_MARKS 8
#define UNKNOWN_CHARACTER 0xfffd
#define FULL_WIDTH_FIRST 0xff01
#define FULL_WIDTH_LAST 0xff5e

struct span {
    const unsigned char *at;
    const unsigned char *end;
};

/* The longest listed word that the text begins with, or NULL. */
static const struct nml_legacy_word *find_legacy_word(const char *text)
{
    size_t low = 0;

    for (size_t high = nml_legacy_word_count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (strcmp(nml_legacy_words[middle].bytes, text) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    while (low-- > 0 && nml_legacy_words[low].bytes[0] == text[0]) {
        if (nml_string_starts_with(text, nml_legacy_words[low].bytes)) {
            return &nml_legacy_words[low];
        }
    }
    return NULL;
}

static int32_t take_utf8(struct span *text)
{
    utf8proc_int32_t code;
    const utf8proc_ssize_t length = utf8proc_iterate(text->at, text->end - text->at, &code);

    if (length > 0) {
        text->at += length;
        return code;
    }
    /* Taking half of a GBK character would misalign the separator after it. */
    text->at += text->at[0] > 0xa0 && text->at[1] > 0xa0 ? 2 : 1;
    return UNKNOWN_CHARACTER;
}

/* A word in GBK or Windows-1252 is replaced by its UTF-8, which waits in `word` to be taken. */
static int32_t take_character(struct span *line, struct span *word)
{
    const unsigned char *start = line->at;
    const struct nml_legacy_word *legacy;
    int32_t code;

    if (word->at < word->end) {
        return take_utf8(word);
    }
    if (*start < 0x80) {
        return *line->at++;
    }
    code = take_utf8(line);
    legacy = find_legacy_word((const char *)start);
    /* The first bytes of a word can be valid UTF-8 by chance, so the longer reading wins. */
    if (!legacy || start + strlen(legacy->bytes) < line->at + (code != UNKNOWN_CHARACTER)) {
        return code;
    }
    line->at = start + strlen(legacy->bytes);
    word->at = (const unsigned char *)legacy->utf8;
    word->end = word->at + strlen(legacy->utf8);
    return take_utf8(word);
}

const char *nml_skip_escape(const char *at, const char *end)
{
    const int kind = at < end ? *at : 0;

    if (kind == ']') {
        while (at < end && *at != '\a' && *at != NML_ESCAPE) {
            at++;
        }
        return at;
    }
    at += kind == '[';
    while (at < end && *at >= ' ' && *at < (kind == '[' ? '@' : '0')) {
        at++;
    }
    return at + (at < end);
}

/* The ASCII form of spaces and punctuation; 0 for an invisible character. */
static int32_t simplify(int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);

    if (code >= FULL_WIDTH_FIRST && code <= FULL_WIDTH_LAST) {
        return code - FULL_WIDTH_FIRST + '!';
    }
    if (code == '\t' || category == UTF8PROC_CATEGORY_ZS) {
        return ' ';
    }
    if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF) {
        return 0;
    }
    /* Word processors curl quotes and lengthen dashes. */
    if (code == 0x2018 || code == 0x2019) {
        return '\'';
    }
    if (code == 0x201c || code == 0x201d) {
        return '"';
    }
    return category == UTF8PROC_CATEGORY_PD || code == 0x2212 ? '-' : code;
}

/* Most text is ASCII with single spaces, and is clean as it is. */
static void add_plain_words(struct span *line, struct nml_text *clean)
{
    const unsigned char *end = line->at;

    for (const unsigned char *at = end; at < line->end && *at >= ' ' && *at <= '~'; at++) {
        if (*at != ' ') {
            end = at + 1;
        } else if (at > end) {
            break;
        }
    }
    nml_text_add(clean, (const char *)line->at, (size_t)(end - line->at));
    line->at = end;
}

/* Returns the columns of space before the text. */
static int add_characters(struct span line, struct nml_text *clean)
{
    struct span word = {line.at, line.at};
    int indent = 0;
    bool begun = false;
    bool gap = false;

    while (line.at < line.end || word.at < word.end) {
        int32_t code = take_character(&line, &word);
        const int columns = code == '\t' ? NML_TAB_COLUMNS - indent % NML_TAB_COLUMNS : 1;
        utf8proc_uint8_t bytes[4];

        if (code == NML_ESCAPE) {
            line.at = (const unsigned char *)nml_skip_escape((const char *)line.at,
                                                             (const char *)line.end);
        }
        code = code >= ' ' && code <= '~' ? code : simplify(code);
        gap |= code == ' ';
        indent += code == ' ' && !begun ? columns : 0;
        if (code == 0 || code == ' ' || ((code == '>' || code == '`') && !begun)) {
            continue;
        }
        if (gap && begun) {
            nml_text_add(clean, " ", 1);
        }
        if (code == 0x2026) {
            nml_text_puts(clean, "...");
        } else {
            nml_text_add(clean, (const char *)bytes, (size_t)utf8proc_encode_char(code, bytes));
        }
        begun = true;
        gap = false;
        if (word.at == word.end) {
            add_plain_words(&line, clean);
        }
    }
    return indent;
}

static bool begins_comment(const char *line, const char *at)
{
    /* A line that begins with "#" is a prompt or a heading, and "://" is part of an address. */
    switch (*at) {
    case '#':
        return at[-1] == ' ' && line[0] != '#';
    case '/':
        return (at[1] == '/' && at[-1] != ':') || (at[1] == '*' && at[-1] == ' ');
    case '<':
        return at[1] == '-' || at[1] == '=' || at[1] == '<';
    default:
        return (unsigned char)*at >= 0x80 && nml_string_starts_with(at, "←");
    }
}

/* Tools print some of the marks of a comment themselves. */
static bool is_output(const char *line, const char *at)
{
    const char *command = *at == '#' ? nml_prompt_of(line).command : NULL;

    /* "db07:~ # lscpu", and lspci's "Port #0" */
    if (*at == '#' &&
        ((command && at < command) ||
         (isdigit((unsigned char)at[1]) && at - line > 1 && isalpha((unsigned char)at[-2])))) {
        return true;
    }
    /* JSON, and the headings of head and tail */
    return nml_string_starts_with(line, "{\"") || (*line == '"' && strstr(line, "\":")) ||
           nml_string_starts_with(line, "==>");
}

/* Ends the line that begins at `start`, without its comment or closing backquotes. */
static void end_line(struct nml_text *clean, size_t start, bool pasted)
{
    const char *line = nml_text_string(clean) + start;
    size_t length = *line != '\0';

    for (int marks = 0; line[length]; length++) {
        if (begins_comment(line, line + length) &&
            (!pasted || (marks++ < MOST_MARKS && !is_output(line, line + length)))) {
            break;
        }
    }
    while (length > 0 && (line[length - 1] == ' ' || line[length - 1] == '`')) {
        length--;
    }
    clean->length = start + length;
    nml_text_add(clean, "", 1);
}

int nml_clean_line(const char *raw, struct nml_text *clean)
{
    const unsigned char *at = (const unsigned char *)raw;
    const size_t start = clean->length;
    const int indent = add_characters((struct span){at, at + strlen(raw)}, clean);

    end_line(clean, start, true);
    return indent;
}

int nml_clean_lines(const struct nml_text *raw, struct nml_text *clean)
{
    const unsigned char *at = (const unsigned char *)nml_text_string(raw);
    const unsigned char *end = at + raw->length;

    while (at < end && !clean->failed) {
        const unsigned char *newline = memchr(at, '\n', (size_t)(end - at));
        const struct span line = {at, newline ? newline : end};
        const char *word = (const char *)at + strspn((const char *)at, " \t>");
        const size_t start = clean->length;

        if (!nml_string_starts_with(word, "```") && !nml_string_starts_with(word, "~~~")) {
            add_characters(line, clean);
        }
        end_line(clean, start, false);
        at = line.end + (newline != NULL);
    }
    return clean->failed ? -ENOMEM : 0;
}
