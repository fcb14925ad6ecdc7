#include "import/clean.h"

#include <errno.h>
#include <string.h>
#include <utf8proc.h>

#include "base/string.h"

#define ESCAPE 0x1b
#define UNKNOWN_CHARACTER 0xfffd
#define FULL_WIDTH_FIRST 0xff01
#define FULL_WIDTH_LAST 0xff5e
#define GBK_FULL_WIDTH_ROW 0xa3

enum charset {
    UTF8,
    GBK,
    WINDOWS_1252,
};

/* A static binary has no iconv. Only the characters that an importer looks for matter. */
static const struct {
    unsigned code;
    const char *character;
} gbk_characters[] = {
    {0xa1a1, " "},  {0xa1ad, "…"},  {0xa1fb, "←"},  {0xa1a3, "。"}, {0xb1ea, "标"}, {0xb1ed, "表"},
    {0xb3a7, "厂"}, {0xb3ac, "超"}, {0xb3c6, "称"}, {0xb3cc, "程"}, {0xb4e6, "存"}, {0xb5c4, "的"},
    {0xb5e3, "点"}, {0xb7f1, "否"}, {0xb8f6, "个"}, {0xb9b9, "构"}, {0xb9dc, "管"}, {0xbac5, "号"},
    {0xbacb, "核"}, {0xbbba, "缓"}, {0xbcc7, "记"}, {0xbcdc, "架"}, {0xbdda, "节"}, {0xbdfb, "禁"},
    {0xc0eb, "离"}, {0xc0ed, "理"}, {0xc1d0, "列"}, {0xc2d4, "略"}, {0xc3bf, "每"}, {0xc3fb, "名"},
    {0xc6f4, "启"}, {0xc6f7, "器"}, {0xc9cc, "商"}, {0xcaa1, "省"}, {0xcac7, "是"}, {0xcafd, "数"},
    {0xcfb5, "系"}, {0xcfdf, "线"}, {0xd0cd, "型"}, {0xd3c3, "用"}, {0xd4da, "在"}, {0xd7f9, "座"},
};

struct span {
    const unsigned char *at;
    const unsigned char *end;
};

/* Line by line, since a ticket's prose and the output in it may have come different ways. */
static enum charset charset_of(struct span line)
{
    size_t valid = 0;
    size_t pairs = 0;
    size_t singles = 0;
    bool damaged = false;

    for (const unsigned char *at = line.at; at < line.end;) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t length = *at < 0x80 ? 1 : utf8proc_iterate(at, line.end - at, &code);

        damaged |= length < 0;
        valid += length > 2;
        at += NML_MAX(length, 1);
    }
    for (const unsigned char *at = line.at; damaged && at < line.end; at++) {
        const bool pair = *at >= 0x80 && at + 1 < line.end && at[1] > 0xa0;

        pairs += pair;
        singles += *at >= 0x80 && !pair;
        at += pair;
    }
    if (!damaged || 2 * valid > pairs + singles) {
        return UTF8;
    }
    return pairs > singles ? GBK : WINDOWS_1252;
}

static int32_t from_gbk(unsigned lead, unsigned trail)
{
    utf8proc_int32_t code = UNKNOWN_CHARACTER;

    if (lead == GBK_FULL_WIDTH_ROW && trail > 0xa0) {
        return (int32_t)trail - 0x80;
    }
    for (size_t i = 0; i < NML_COUNT(gbk_characters); i++) {
        if (gbk_characters[i].code == (lead << 8 | trail)) {
            utf8proc_iterate((const utf8proc_uint8_t *)gbk_characters[i].character, -1, &code);
        }
    }
    return code;
}

static int32_t take_character(struct span *line, enum charset charset)
{
    const unsigned first = *line->at++;
    utf8proc_int32_t code;
    utf8proc_ssize_t length;

    if (first < 0x80) {
        return (int32_t)first;
    }
    if (charset == GBK) {
        return line->at < line->end ? from_gbk(first, *line->at++) : UNKNOWN_CHARACTER;
    }
    if (charset == WINDOWS_1252) {
        /* Latin-1, but for the ligature in "cœur". */
        return first == 0x9c ? 0x153 : (int32_t)first;
    }
    length = utf8proc_iterate(line->at - 1, line->end - line->at + 1, &code);
    line->at += NML_MAX(length, 1) - 1;
    return length > 0 ? code : UNKNOWN_CHARACTER;
}

/* What follows ESC, by ECMA-48: a control sequence, a string such as a title, or a short escape. */
static void skip_escape(struct span *line)
{
    const unsigned char kind = line->at < line->end ? *line->at : 0;

    if (kind == ']') {
        while (line->at < line->end && *line->at != '\a' && *line->at != ESCAPE) {
            line->at++;
        }
        return;
    }
    line->at += kind == '[';
    while (line->at < line->end && *line->at >= ' ' && *line->at < (kind == '[' ? '@' : '0')) {
        line->at++;
    }
    line->at += line->at < line->end;
}

/* Returns 0 for a character that has no effect. */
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

static void add_characters(struct span line, struct nml_text *clean)
{
    const enum charset charset = charset_of(line);
    bool begun = false;
    bool gap = false;

    while (line.at < line.end) {
        int32_t code = take_character(&line, charset);
        utf8proc_uint8_t bytes[4];

        if (code == ESCAPE) {
            skip_escape(&line);
        }
        code = code >= ' ' && code <= '~' ? code : simplify(code);
        gap |= code == ' ';
        if (code == 0 || code == ' ' || (code == '>' && !begun)) {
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
    }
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
        return nml_string_starts_with(at, "←");
    }
}

/* The length of what is worth keeping. */
static size_t measure_content(const char *line)
{
    size_t length = *line != '\0';

    if (nml_string_starts_with(line, "```") || nml_string_starts_with(line, "~~~")) {
        return 0;
    }
    while (line[length] && !begins_comment(line, line + length)) {
        length++;
    }
    while (length > 0 && (line[length - 1] == ' ' || line[length - 1] == '`')) {
        length--;
    }
    return length;
}

int nml_clean_lines(const struct nml_text *raw, struct nml_text *clean)
{
    const unsigned char *at = (const unsigned char *)nml_text_string(raw);
    const unsigned char *end = at + raw->length;

    while (at < end && !clean->failed) {
        const unsigned char *newline = memchr(at, '\n', (size_t)(end - at));
        const struct span line = {at, newline ? newline : end};
        const size_t start = clean->length;

        add_characters(line, clean);
        clean->length = start + measure_content(nml_text_string(clean) + start);
        nml_text_add(clean, "", 1);
        at = line.end + (newline != NULL);
    }
    return clean->failed ? -ENOMEM : 0;
}
