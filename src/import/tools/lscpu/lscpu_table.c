/* lscpu -e and -p: a row for each CPU, under a header or a command that names the columns. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/command.h"
#include "import/tools/lscpu/lscpu_rows.h"

/* More than lscpu has. */
#define MOST_COLUMNS 32
/* Above the header of -p. */
#define COMMENT_LINES 3
#define LINES_OF_HEAD 10

struct header {
    struct nml_lscpu_heading headings[MOST_COLUMNS];
    int count;
    /* Up to the last column that is used. */
    int needed;
    /* With -p, these columns have as many cells as the row's CPU has caches. */
    int first_cache;
    int caches;
    /* " " for -e, "," for -p. */
    const char *separator;
    /* Before the first row. */
    int lines;
};

static bool read_names(const char *names, const char *separator, struct header *header)
{
    bool has[NML_COLUMN_COUNT + 1] = {false};

    header->separator = separator;
    header->count = 0;
    header->needed = 0;
    header->first_cache = 0;
    header->caches = 0;
    while (*names && header->count < MOST_COLUMNS) {
        const size_t length = strcspn(names, separator);
        const struct nml_lscpu_heading heading = nml_lscpu_heading_of(names, length);

        if ((*names == 'L' && isdigit((unsigned char)names[1])) ||
            (length == strlen("CACHE") && strncasecmp(names, "CACHE", length) == 0)) {
            header->first_cache = header->caches++ ? header->first_cache : header->count;
        }
        header->headings[header->count++] = heading;
        header->needed = heading.column == NML_COLUMN_COUNT ? header->needed : header->count;
        has[heading.column] = true;
        names += length + (names[length] != '\0');
    }
    return has[NML_COLUMN_CPU] && (has[NML_COLUMN_NODE] || has[NML_COLUMN_SOCKET] ||
                                   has[NML_COLUMN_CORE] || has[NML_COLUMN_ONLINE]);
}

static bool read_header(const char *line, struct header *header)
{
    const char *names = line + (*line == '#' ? strspn(line, "# ") : 0);

    if (!isupper((unsigned char)*names) || !strstr(names, "CPU")) {
        return false;
    }
    if (!strchr(names, ' ')) {
        return read_names(names, ",", header);
    }
    return !line[strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789di:-% ")] &&
           read_names(line, " ", header);
}

/* From the options of lscpu, for rows whose header was filtered out. */
static bool read_command(const char *line, struct header *header)
{
    const char *command = strstr(line, "lscpu ");
    struct nml_phrase word;

    /* These rearrange the columns. */
    if (!command || strstr(command, "cut ") || strstr(command, "awk ")) {
        return false;
    }
    while ((command = nml_scan(command, " %w", &word)) && *word.text != '|') {
        const char *letter = *word.text == '-' ? word.text + 1 + strspn(word.text + 1, "abcy") : "";
        const char *parse = *letter == 'p' ? letter + 1 : nml_scan(word.text, "--parse");
        const char *extended = *letter == 'e' ? letter + 1 : nml_scan(word.text, "--extended");
        const char *names = parse ? parse : extended;

        word.text[strcspn(word.text, "|;")] = '\0';
        if (names) {
            names += *names == '=';
            /* The default columns of -e depend on the machine. */
            if (!read_names(*names || !parse ? names : "CPU,CORE,SOCKET,NODE", ",", header)) {
                return false;
            }
            header->separator = parse ? "," : " ";
            return true;
        }
    }
    return false;
}

static bool is_row(const char *line, const struct header *header)
{
    const size_t digits = strspn(line, "0123456789.");
    const char *rest = line + digits;

    if (*header->separator == ',') {
        return *rest == ',' && (digits > 0 || header->headings[0].column != NML_COLUMN_CPU) &&
               rest[1] != ' ';
    }
    return digits > 0 && *rest == ' ' &&
           (rest[1] == '-' || isdigit((unsigned char)rest[1]) ||
            (header->count > 1 && header->headings[1].column == NML_COLUMN_ONLINE));
}

static bool find_header(const struct nml_paste *paste, struct header *header)
{
    if (isdigit((unsigned char)*paste->line)) {
        header->lines = 0;
        return read_command(paste->previous, header) && is_row(paste->line, header);
    }
    header->lines =
        nml_scan(paste->line, "# The following is the parsable") ? COMMENT_LINES + 1 : 1;
    return read_header(nml_paste_peek(paste, header->lines - 1), header) &&
           is_row(nml_paste_peek(paste, header->lines), header);
}

static bool claims(const struct nml_paste *paste)
{
    struct header header;

    return find_header(paste, &header);
}

/* How many more cells the row has for its caches than the header has names; negative if fewer. */
static int extra_caches(const char *row, const struct header *header)
{
    int extra = 1 - header->count;

    if (*header->separator != ',' || header->caches == 0) {
        return 0;
    }
    for (; *row; row++) {
        extra += *row == ',';
    }
    return extra > -header->caches ? extra : 0;
}

static int read_row(struct nml_paste *paste, const struct header *header,
                    struct nml_lscpu_rows *rows)
{
    const int extra = extra_caches(paste->line, header);
    const int after_caches = header->first_cache + header->caches + extra;
    struct nml_lscpu_row row = nml_lscpu_empty_row();
    int count = 0;

    for (const char *cell = paste->line; cell; count++) {
        const size_t length = strcspn(cell, header->separator);
        const int column = count >= after_caches
                               ? count - extra
                               : NML_MIN(count, header->first_cache + header->caches - 1);

        if (column < header->needed) {
            nml_lscpu_set_cell(&row, header->headings[column], cell, length);
        }
        cell = cell[length] ? cell + length + 1 : NULL;
    }
    /* A model's name may have one comma. */
    if (*header->separator == ',' && header->lines > 0 && count > header->count + 1) {
        return nml_paste_refuse(
            paste, "the row has more columns than the header; paste the output again, unchanged");
    }
    return count - extra < header->needed
               ? nml_paste_incomplete(paste, "the row has fewer columns than the header")
               : nml_lscpu_add_row(paste, rows, &row);
}

static struct nml_idset listed_cpus(const struct nml_machine *machine)
{
    return nml_idset_or(&machine->cpus, &machine->offline_cpus);
}

/* A bare number is the start of the next CPU's row, unless it can be another command's output. */
static bool is_cut_row(const struct nml_paste *paste, const char *command)
{
    struct nml_idset cpus;

    if (paste->line[strspn(paste->line, "0123456789")] || nml_paste_line(paste, 0)->after_blank ||
        strpbrk(command, ";&")) {
        return false;
    }
    cpus = listed_cpus(&paste->part->machine);
    return !*nml_paste_peek(paste, 1) &&
           nml_string_starts_with(nml_phrase_of("%d", nml_idset_count(&cpus)).text, paste->line);
}

/* Whether the command's filter may have left out some CPUs. */
static bool is_filtered(const char *command, const struct nml_machine *machine, int lines)
{
    const char *filter = strchr(command, '|');
    const char *head = filter ? strstr(filter, "head") : NULL;
    const struct nml_idset cpus = listed_cpus(machine);
    int64_t most_lines = LINES_OF_HEAD;

    if (head) {
        nml_scan(head + strspn(head, "headlins -="), "%d", &most_lines);
        return lines >= most_lines;
    }
    /* A filter that names the comment sign removes only the header. */
    return filter && !strchr(filter, '#') && nml_idset_next(&cpus, nml_idset_count(&cpus) - 1) >= 0;
}

static int read_rows(struct nml_paste *paste, const struct header *header, const char *command,
                     struct nml_lscpu_rows *rows)
{
    int rc = 0;

    do {
        if (is_row(paste->line, header) || is_cut_row(paste, command)) {
            nml_paste_use(paste);
            rc = read_row(paste, header, rows);
        } else if (nml_is_ellipsis(paste->line)) {
            nml_paste_use(paste);
            rc = nml_paste_incomplete(paste, "some rows were left out");
        } else if (!is_row(nml_paste_peek(paste, 1), header) ||
                   (nml_prompt_of(paste->line).command && *paste->line != '#')) {
            break;
        }
        /* The CSV of core-to-core-latency has rows like those of -p. */
    } while (rc == 0 && (nml_paste_next(paste) || is_row(paste->line, header)) && !claims(paste));
    return rc;
}

static int read_table(struct nml_paste *paste)
{
    struct nml_machine *machine = &paste->part->machine;
    const char *command = strstr(paste->previous, "lscpu") ? paste->previous : "";
    const struct nml_line *first = nml_paste_line(paste, 0);
    struct nml_lscpu_rows rows = {0};
    struct header header;
    struct nml_idset cpus;
    int rc;

    if (!find_header(paste, &header)) {
        return 0;
    }
    while (nml_paste_line(paste, 0) < first + header.lines) {
        nml_paste_use(paste);
        nml_paste_next(paste);
    }
    rc = read_rows(paste, &header, command, &rows);
    cpus = listed_cpus(machine);
    if (rc == 0 && is_filtered(command, machine, header.lines + nml_idset_count(&cpus))) {
        machine->cpus = machine->offline_cpus = (struct nml_idset){.unknown = true};
        rc = nml_paste_note(
            paste,
            "the command keeps only some of the rows, so they are not used; paste all of them");
    } else if (rc == 0) {
        rc = nml_lscpu_add_groups(machine, &rows);
    }
    free(rows.items);
    return rc;
}

const struct nml_importer nml_lscpu_table_importer = {"lscpu -e", claims, read_table};
