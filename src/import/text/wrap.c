/*
 * Wrapped lines. A block that was wrapped has no line beyond some width, and the lines that reach
 * that width break where no tool would (import/text/breaks.h). Only such a block is joined.
 */
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "import/text/breaks.h"
#include "import/text/clean.h"
#include "import/text/cut.h"
#include "import/text/pattern.h"
#include "import/text/prefix.h"
#include "import/text/stages.h"

#define NARROWEST 20
/* Below this, keys and titles are cut, and few beginnings of lines can be recognised. */
#define NARROWEST_SURE 40
/* Few people write prose narrower than this. */
#define NARROWEST_PROSE 60
#define USUAL_WIDTH 80
#define WIDEST 500
/* A block ends this many lines after the last one that reaches its width. */
#define LONGEST_GAP 100
#define ENOUGH_EVIDENCE 3
#define MOST_MESSAGES 8

/* What a program counts when it wraps. */
struct ruler {
    bool tab_stops;
    enum {
        BYTES,
        CHARACTERS,
        COLUMNS
    } unit;
};

/* A terminal; fold; fold -b; a script. */
static const struct ruler rulers[] = {
    {true, COLUMNS}, {true, BYTES}, {false, BYTES}, {false, CHARACTERS}};

enum join {
    KEEP,
    GLUE,
    SPACE
};

struct piece {
    int width;
    /* The width with the next line's first character, and with its first word between spaces. */
    int with_character;
    int with_word;
    enum join join;
    /* The width of the last block that it was found in; 0 once it is in a wrapped one. */
    int block_width;
    /* The next piece that is as wide, or 0. Places count from 1. */
    size_t next_alike;
};

struct block {
    size_t first;
    size_t last;
    int width;
    /* At spaces, as mail does it. */
    bool soft;
    bool doubtful;
};

/* How the text reads with one ruler. */
struct reading {
    const struct nml_line *lines;
    const struct nml_line_end *ends;
    size_t count;
    struct piece *pieces;
    NML_LIST(struct block) blocks;
    int evidence;
    struct nml_text scratch;
};

/* The column after at most `bytes` of the text, and at least one character. */
static int advance(const struct ruler *ruler, int column, const char *text, size_t bytes)
{
    for (const char *at = text; *at && (size_t)(at - text) < bytes && column <= 2 * WIDEST;) {
        utf8proc_int32_t code = (unsigned char)*at;
        const utf8proc_ssize_t length =
            code < 0x80 || ruler->unit == BYTES
                ? 0
                : utf8proc_iterate((const utf8proc_uint8_t *)at, (utf8proc_ssize_t)strnlen(at, 4),
                                   &code);

        if (code == '\t' && ruler->tab_stops) {
            column += NML_TAB_COLUMNS - column % NML_TAB_COLUMNS;
        } else {
            column += length > 0 && ruler->unit == COLUMNS ? utf8proc_charwidth(code) : 1;
        }
        at += NML_MAX(length, 1);
    }
    return column;
}

static void measure(struct reading *reading, const struct ruler *ruler, size_t *first_of_width)
{
    for (size_t i = reading->count; i-- > 0;) {
        struct piece *piece = &reading->pieces[i];
        const int width = advance(ruler, 0, reading->lines[i].text, SIZE_MAX);

        *piece = (struct piece){.width = width, .block_width = WIDEST + 1};
        if (reading->ends[i].kind != NML_BREAK_OWN) {
            const char *next = reading->lines[i + 1].text;
            const char *word = nml_skip_blanks(next);
            const size_t length = strcspn(word, " \t");

            piece->with_character = advance(ruler, width, next, 1);
            piece->with_word = advance(ruler, width + 2, word, length + (word[length] == '\t'));
        }
        if (width <= WIDEST) {
            piece->next_alike = first_of_width[width];
            first_of_width[width] = i + 1;
        }
    }
}

static bool is_within(const struct reading *reading, size_t index, size_t member, int width)
{
    return reading->pieces[index].width <= width && reading->pieces[index].block_width > 0 &&
           reading->lines[index].host == reading->lines[member].host;
}

static struct block find_block(const struct reading *reading, size_t member)
{
    struct block block = {member, member, reading->pieces[member].width, false, false};

    while (block.first > 0 && member - block.first < LONGEST_GAP &&
           is_within(reading, block.first - 1, member, block.width)) {
        block.first--;
    }
    while (block.last + 1 < reading->count && block.last - member < LONGEST_GAP &&
           is_within(reading, block.last + 1, member, block.width)) {
        block.last++;
        member = reading->pieces[block.last].width == block.width ? block.last : member;
    }
    return block;
}

static bool ends_in_blank(const char *text)
{
    return *text && strchr(" \t", text[strlen(text) - 1]);
}

/* The breaks of a block, by what they speak for. */
struct tally {
    int hard;
    int in_word;
    int full;
    int soft;
    int short_of_edge;
    bool keeps_spaces;
};

static struct tally count_evidence(const struct reading *reading, const struct block *block)
{
    static const int weights[] = {[NML_BREAK_ODD] = 1,
                                  [NML_BREAK_ODD_AT_SPACE] = 1,
                                  [NML_BREAK_NUMBER] = 1,

                                  [NML_BREAK_UNFINISHED] = ENOUGH_EVIDENCE,
                                  [NML_BREAK_IN_WORD] = ENOUGH_EVIDENCE};
    struct tally tally = {0};

    for (size_t i = block->first; i < block->last; i++) {
        const struct piece *piece = &reading->pieces[i];
        const enum nml_break kind = reading->ends[i].kind;

        if (kind == NML_BREAK_OWN) {
            continue;
        }
        if (piece->with_character > block->width && kind != NML_BREAK_BETWEEN_WORDS) {
            const bool blank = ends_in_blank(reading->lines[i].text);

            tally.hard += reading->ends[i].in_output ? weights[kind] + blank : 0;
            tally.in_word += kind == NML_BREAK_IN_WORD;
            tally.full++;
            tally.keeps_spaces |= blank;
        } else if (piece->with_word > block->width && reading->ends[i].in_output) {
            tally.soft += kind == NML_BREAK_UNFINISHED || kind == NML_BREAK_BETWEEN_WORDS
                              ? ENOUGH_EVIDENCE
                              : 0;
            tally.short_of_edge +=
                piece->width < block->width - 1 && !nml_blank_length(reading->lines[i + 1].text);
        }
    }
    return tally;
}

static enum join choose_hard_join(const struct reading *reading, size_t index, struct block *block,
                                  const struct tally *tally)
{
    const struct piece *piece = &reading->pieces[index];
    const enum nml_break kind = reading->ends[index].kind;
    const char *text = reading->lines[index].text;
    if (piece->with_character > block->width) {
        /* If no break lies within a word or keeps its space, each may have lost one. */
        block->doubtful |=
            kind == NML_BREAK_NUMBER ||
            (tally->in_word == 0 && !tally->keeps_spaces &&
             !nml_blank_length(reading->lines[index + 1].text) && kind != NML_BREAK_BETWEEN_WORDS);
        return kind == NML_BREAK_BETWEEN_WORDS || kind == NML_BREAK_ODD_AT_SPACE ? SPACE : GLUE;
    }
    /* Without a word that was cut, a wrap at spaces can look like this one. */
    if (kind >= (tally->in_word > 0 ? NML_BREAK_BETWEEN_WORDS : NML_BREAK_ODD) &&
        kind != NML_BREAK_NUMBER && piece->with_word > block->width) {
        block->doubtful = true;
        return SPACE;
    }
    /* The spaces at the edge may have been trimmed: one between words, or a table's padding. */
    if (tally->keeps_spaces || kind == NML_BREAK_NUMBER || ends_in_blank(text)) {
        return KEEP;
    }
    if (kind == NML_BREAK_AFTER_KEY ||
        (piece->width == block->width - 1 && kind >= NML_BREAK_ODD)) {
        return SPACE;
    }
    if ((kind >= NML_BREAK_ODD && piece->width > block->width - NML_TAB_COLUMNS) ||
        (kind >= NML_BREAK_BETWEEN_WORDS && reading->ends[index].in_output)) {
        block->doubtful = true;
        return SPACE;
    }
    return KEEP;
}

static enum join choose_soft_join(const struct reading *reading, size_t index, int width)
{
    const enum nml_break kind = reading->ends[index].kind;

    if (reading->pieces[index].with_word <= width || kind == NML_BREAK_NUMBER) {
        return KEEP;
    }
    /* A word that is longer than a line is cut all the same. */
    return reading->pieces[index].width == width && !strpbrk(reading->lines[index].text, " \t")
               ? GLUE
               : SPACE;
}

/* For the line after one that just fills the width. */
static bool begins_surely(struct reading *reading, size_t index)
{
    const char *text = reading->lines[index].text;

    return !*text || nml_match(text, "%_%u%k:", NULL) || nml_prefix_of(text).telling ||
           nml_raw_claimant(text, "", &reading->scratch);
}

static int add_block(struct reading *reading, struct block block, int evidence)
{
    struct block *added = NML_LIST_ADD(&reading->blocks);

    if (!added) {
        return -ENOMEM;
    }
    *added = block;
    reading->evidence += evidence;
    return 0;
}

static int judge_block(struct reading *reading, struct block block)
{
    const struct tally tally = count_evidence(reading, &block);

    const int usual = block.width == USUAL_WIDTH && tally.hard > 0;
    size_t first = SIZE_MAX;
    size_t last = 0;

    block.soft = tally.hard + usual < ENOUGH_EVIDENCE ||
                 (tally.in_word == 0 && tally.short_of_edge > tally.full);
    block.doubtful = block.soft || block.width < NARROWEST_SURE;
    if (block.soft &&
        tally.soft + (tally.short_of_edge > tally.full ? tally.hard : 0) < ENOUGH_EVIDENCE) {
        for (size_t i = block.first; i <= block.last; i++) {
            reading->pieces[i].block_width = block.width;
        }
        return 0;
    }
    for (size_t i = block.first; i <= block.last; i++) {
        struct piece *piece = &reading->pieces[i];

        piece->block_width = 0;
        if (i < block.last && reading->ends[i].kind != NML_BREAK_OWN) {
            piece->join = block.soft ? choose_soft_join(reading, i, block.width)
                                     : choose_hard_join(reading, i, &block, &tally);
        }
        block.doubtful |= i < block.last && piece->join == KEEP && piece->width == block.width &&
                          !begins_surely(reading, i + 1);
        if (piece->join != KEEP) {
            first = NML_MIN(first, i);
            last = i + 1;
        }
    }
    if (last == 0) {
        return 0;
    }
    return add_block(reading, (struct block){first, last, block.width, block.soft, block.doubtful},
                     block.soft ? 1 : tally.hard + tally.full);
}

/* People break their own lines at any width. */
static bool is_words(const char *text)
{
    return !strpbrk(text, "0123456789\"/=_") && !nml_is_field(text);
}

/*
 * Too little to join lines by, but enough to say so: in a paste that is narrow throughout, values
 * lie below their keys, or lines break oddly just where the next word would not have fitted.
 */
static int doubt_narrow_paste(struct reading *reading)
{
    struct block block = {.last = reading->count - 1, .doubtful = true};
    int signs = 0;

    for (size_t i = 0; i <= block.last; i++) {
        block.width = NML_MAX(block.width, reading->pieces[i].width);
    }
    for (size_t i = 0; i < block.last && block.width < NARROWEST_PROSE; i++) {
        const struct piece *piece = &reading->pieces[i];
        const struct nml_line_end *end = &reading->ends[i];

        if (end->kind == NML_BREAK_OWN || strspn(reading->lines[i + 1].text, " \t") > 1 ||
            (is_words(reading->lines[i].text) && is_words(reading->lines[i + 1].text))) {
            continue;
        }
        if (end->kind == NML_BREAK_OPEN) {
            signs += piece->width == block.width && piece[1].width < block.width;
        } else {
            signs += (piece->with_word > block.width) +
                     (end->kind == NML_BREAK_AFTER_KEY && end->in_output);
        }
    }
    return signs >= 2 ? add_block(reading, block, 1) : 0;
}

/* The widest blocks come first, since the last pieces of their lines look like narrower ones. */
static int find_blocks(struct reading *reading, const struct ruler *ruler)
{
    size_t first_of_width[WIDEST + 1] = {0};
    int rc = 0;

    reading->pieces = calloc(reading->count, sizeof(*reading->pieces));
    if (!reading->pieces) {
        return -ENOMEM;
    }
    measure(reading, ruler, first_of_width);
    for (int width = WIDEST; width >= NARROWEST; width--) {
        for (size_t place = first_of_width[width]; rc == 0 && place > 0;
             place = reading->pieces[place - 1].next_alike) {
            if (reading->pieces[place - 1].block_width > width) {
                rc = judge_block(reading, find_block(reading, place - 1));
            }
        }
    }
    return rc == 0 && reading->blocks.count == 0 ? doubt_narrow_paste(reading) : rc;
}

static int by_place(const void *a, const void *b)
{
    return (int)((const struct block *)a)->first - (int)((const struct block *)b)->first;
}

static int report(struct reading *reading, struct nml_lines *lines)
{
    int rc = 0;

    NML_LIST_SORT(&reading->blocks, by_place);
    NML_FOR_EACH (block, reading->blocks) {
        struct nml_strings *messages = block->doubtful ? &lines->doubts : &lines->notes;
        const struct nml_phrase place =
            nml_name_lines(nml_line_range(reading->lines[block->first].number,
                                          reading->lines[block->last].last_number)
                               .text);
        const struct nml_phrase message =
            block->doubtful
                ? nml_phrase_of(
                      "%s seem to be wrapped at column %d, and may have been joined wrongly; "
                      "if the result looks wrong, save the output to a file and give that",
                      place.text, block->width)
                : nml_phrase_of("%s are wrapped at column %d, and were joined", place.text,
                                block->width);

        if (rc == 0 && messages->count <= MOST_MESSAGES) {
            rc = nml_strings_add(messages, messages->count < MOST_MESSAGES
                                               ? message.text
                                               : "later lines are wrapped too");
        }
    }
    return rc;
}

static int join(const struct piece *pieces, struct nml_lines *lines)
{
    struct nml_text joined = {0};
    struct nml_line *all = lines->all.items;
    const char *text;
    size_t kept = 0;

    for (size_t i = 0; i < lines->all.count; i++) {
        nml_text_puts(&joined, all[i].text);
        nml_text_add(&joined, pieces[i].join == SPACE ? " " : "", pieces[i].join != GLUE);
        if (i > 0 && pieces[i - 1].join != KEEP) {
            all[kept - 1].last_number = all[i].last_number;
        } else {
            all[kept++] = all[i];
        }
    }
    lines->all.count = kept;
    nml_text_release(&lines->storage);
    lines->storage = joined;
    text = nml_text_string(&joined);
    for (size_t i = 0; !joined.failed && i < kept; i++) {
        all[i].text = text;
        text += strlen(text) + 1;
    }
    return joined.failed ? -ENOMEM : 0;
}

/* Without tabs or other than ASCII, rulers agree. */
static bool differs_from_first(const struct ruler *ruler, const struct nml_text *text)
{
    bool ascii = true;

    for (size_t i = 0; ascii && i < text->length; i++) {
        ascii = (unsigned char)text->data[i] < 0x80;
    }
    return !ascii ||
           (!ruler->tab_stops && ruler->unit == BYTES && memchr(text->data, '\t', text->length));
}

static void release(struct reading *reading)
{
    free(reading->pieces);
    free(reading->blocks.items);
    nml_text_release(&reading->scratch);
}

int nml_lines_unwrap(struct nml_lines *lines)
{
    static const char unchecked[] = "there are too many short lines to check them all for a wrap; "
                                    "if the result looks wrong, give fewer outputs at a time";
    const size_t count = lines->all.count;
    struct nml_line_end *ends = calloc(count + 1, sizeof(*ends));
    struct reading best = {0};
    int rc = ends ? nml_judge_breaks(lines->all.items, count, ends) : -ENOMEM;
    bool possible = false;

    if (rc > 0) {
        rc = nml_strings_contain(&lines->notes, unchecked)
                 ? 0
                 : nml_strings_add(&lines->notes, unchecked);
    }
    for (size_t i = 0; rc == 0 && i < count; i++) {
        possible |= ends[i].kind != NML_BREAK_OWN;
    }
    for (size_t i = 0; rc == 0 && possible && i < NML_COUNT(rulers); i++) {
        struct reading reading = {.lines = lines->all.items, .ends = ends, .count = count};

        if (i == 0 || differs_from_first(&rulers[i], &lines->storage)) {
            rc = find_blocks(&reading, &rulers[i]);
        }
        if (reading.evidence > best.evidence) {
            release(&best);
            best = reading;
        } else {
            release(&reading);
        }
    }
    if (rc == 0 && best.pieces) {
        rc = report(&best, lines);
        rc = rc < 0 ? rc : join(best.pieces, lines);
    }
    release(&best);
    free(ends);
    return rc;
}
