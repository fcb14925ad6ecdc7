#include "import/unused.h"

#include <ctype.h>
#include <string.h>

#include "import/command.h"
#include "import/scan.h"

#define LEAST_BLOCK_LINES 3
#define MOST_BLOCKS_LISTED 8

/* One line with such words is enough: it is a known tool's, in a form that was not understood. */
static const char *const telltales[] = {
    "NUMA node",    "Numa node",    " cpus: ",     "node distances", "Core(s) per",
    "Bank Locator", "BW average",   "BOOT_IMAGE=", "console=tty",    "LnkSta:",
    "NUMANode L#",  "CPU Affinity", "Triad:",
};

struct block {
    int first;
    int last;
    int lines;
    /* Lines of "key: value"; those of them that have a number; and lines of numbers. */
    int fields;
    int figures;
    int rows;
    bool telltale;
    /* It adjoins output that was read, whose other fields it probably is. */
    bool adjoins;
    /* One of dmidecode's many records that are not about processors or memory. */
    bool is_other_record;
};

static bool is_row(const char *line)
{
    int words = 0;
    int numbers = 0;

    for (; *line; words++) {
        numbers += isdigit((unsigned char)*line) != 0;
        line += strcspn(line, " ");
        line += *line == ' ';
    }
    return numbers >= 2 && 2 * numbers > words;
}

static bool has_telltale(const char *line)
{
    /* Prose and commands name these too, but give them no values. */
    for (size_t i = 0; i < NML_COUNT(telltales) && strpbrk(line, ":=#"); i++) {
        const char *found = strstr(line, telltales[i]);

        if (found && strpbrk(found, "0123456789") && nml_string_width(found) == strlen(found) &&
            !strstr(line, "grep ") && !strchr(".?", line[strlen(line) - 1])) {
            return true;
        }
    }
    return false;
}

static void add_line(struct block *block, const struct nml_line *line)
{
    struct nml_phrase key;
    const char *value = nml_split_field(line->text, &key);

    block->is_other_record |= nml_string_starts_with(line->text, "Handle 0x");
    block->first = block->lines++ ? block->first : line->number;
    block->last = line->last_number;
    block->fields += value && *value;
    block->figures += value && strpbrk(value, "0123456789");
    block->rows += is_row(line->text);
    block->telltale |= has_telltale(line->text);
}

static bool is_output(const struct block *block)
{
    if (block->is_other_record && !block->telltale) {
        return false;
    }
    /* A row just after a table may be one that the table has lost. */
    if (block->adjoins) {
        return block->rows > 0 && block->fields == 0;
    }
    return block->telltale || block->rows >= 2 ||
           (block->lines >= LEAST_BLOCK_LINES &&
            3 * (block->fields + block->rows) >= 2 * block->lines &&
            3 * (block->figures + block->rows) > block->lines);
}

static void end_block(struct block *block, struct nml_text *list, int *count)
{
    if (is_output(block) && ++*count <= MOST_BLOCKS_LISTED) {
        nml_text_printf(list, "%s%s", list->length ? ", " : "",
                        nml_line_range(block->first, block->last).text);
    }
    *block = (struct block){0};
}

int nml_note_unused_lines(const struct nml_lines *lines, const uint8_t *uses,
                          struct nml_strings *notes)
{
    struct block block = {0};
    struct nml_text list = {0};
    int count = 0;
    int rc = 0;

    for (size_t i = 0; i < lines->all.count; i++) {
        const struct nml_line *line = &lines->all.items[i];
        const bool is_command = uses[i] != NML_LINE_USED && nml_prompt_of(line->text).command;

        if (line->after_blank || is_command || (i > 0 && line->host != line[-1].host)) {
            end_block(&block, &list, &count);
        }
        if (uses[i] == NML_LINE_USED) {
            block.adjoins = true;
            end_block(&block, &list, &count);
            block.adjoins = true;
        } else if (!is_command) {
            add_line(&block, line);
            block.adjoins |= uses[i] == NML_LINE_PASSED_OVER && line->indent > 0;
        }
    }
    end_block(&block, &list, &count);
    if (count > MOST_BLOCKS_LISTED) {
        nml_text_printf(&list, " and %d more places", count - MOST_BLOCKS_LISTED);
    }
    if (count > 0) {
        const struct nml_phrase place = nml_name_lines(nml_text_string(&list));

        rc = nml_strings_add(notes,
                             nml_phrase_of(nml_string_starts_with(place.text, "lines")
                                               ? "%s look like a tool's output, but were not used"
                                               : "%s looks like a tool's output, but was not used",
                                           place.text)
                                 .text);
    }
    return nml_text_release(&list) < 0 ? -ENOMEM : rc;
}
