/* lscpu -e: a row for each CPU, under a header that names the columns. */
#include "import/paste.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "import/tools/lscpu/lscpu_keys.h"

enum column {
    CPU,
    NODE,
    SOCKET,
    CORE,
    L3,
    ONLINE,
    COLUMN_COUNT,
};

struct header {
    /* Each column's position, or NML_UNKNOWN. */
    int positions[COLUMN_COUNT];
    /* The caches share a column, as in "L1d:L1i:L2:L3". */
    int colons_before_l3;
    int needed_words;
};

struct row {
    int64_t ids[COLUMN_COUNT];
};

struct rows {
    struct row *items;
    size_t count;
    bool unknown;
};

static bool read_header(const char *line, struct header *header)
{
    static const char *const names[COLUMN_COUNT] = {"CPU",  "NODE", "SOCKET",
                                                    "CORE", "L3",   "ONLINE"};
    struct nml_phrase word;

    *header = (struct header){{-1, -1, -1, -1, -1, -1}, 0, 0};
    for (int position = 0; (line = nml_scan(line, " %w", &word)); position++) {
        if (word.text[strspn(word.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789di:-%")]) {
            return false;
        }
        for (size_t column = 0; column < COLUMN_COUNT; column++) {
            if (nml_string_has_word(word.text, ":", names[column])) {
                header->positions[column] = position;
                header->needed_words = position + 1;
            }
        }
        for (const char *at = strstr(word.text, "L3"); at && at > word.text; at--) {
            header->colons_before_l3 += at[-1] == ':';
        }
    }
    return header->positions[CPU] >= 0 &&
           (header->positions[NODE] >= 0 || header->positions[SOCKET] >= 0 ||
            header->positions[CORE] >= 0);
}

static bool claims(const struct nml_paste *paste)
{
    struct header header;

    return isupper((unsigned char)*paste->line) && strstr(paste->line, "CPU") &&
           read_header(paste->line, &header) && isdigit((unsigned char)*nml_paste_peek(paste, 1));
}

static int64_t read_cell(const char *word, enum column column, const struct header *header)
{
    int64_t id = NML_UNKNOWN;

    if (column == ONLINE) {
        return nml_lscpu_answer(word) != NML_NO;
    }
    for (int i = 0; column == L3 && word && i < header->colons_before_l3; i++) {
        word = strchr(word, ':') ? strchr(word, ':') + 1 : NULL;
    }
    nml_scan(word, "%d", &id);
    return id;
}

static int read_row(struct nml_paste *paste, const struct header *header, struct rows *rows)
{
    struct nml_machine *machine = &paste->part->machine;
    struct row row = {{-1, -1, -1, -1, -1, -1}};
    const char *rest = paste->line;
    struct nml_phrase word;
    int cpu;

    for (int position = 0; position < header->needed_words; position++) {
        rest = nml_scan(rest, " %w", &word);
        for (unsigned column = 0; rest && column < COLUMN_COUNT; column++) {
            if (header->positions[column] == position) {
                row.ids[column] = read_cell(word.text, column, header);
            }
        }
    }
    if (!rest || row.ids[CPU] < 0) {
        return nml_paste_incomplete(paste, "the row has fewer columns than the header");
    }
    if (nml_paste_check_cpu(paste, row.ids[CPU]) < 0 ||
        nml_paste_check_node(paste, row.ids[NODE]) < 0) {
        return -EINVAL;
    }
    cpu = (int)row.ids[CPU];
    if (nml_idset_has(&machine->cpus, cpu) || nml_idset_has(&machine->offline_cpus, cpu)) {
        return nml_paste_refuse(paste,
                                "CPU %d is listed twice; if this is the output of two machines, "
                                "put each in a separate file",
                                cpu);
    }
    if (row.ids[ONLINE] == 0 || (row.ids[NODE] < 0 && row.ids[SOCKET] < 0 && row.ids[CORE] < 0)) {
        nml_idset_add(&machine->offline_cpus, cpu);
        return 0;
    }
    nml_idset_add(&machine->cpus, cpu);
    if (!NML_LIST_ADD(rows)) {
        return -ENOMEM;
    }
    rows->items[rows->count - 1] = row;
    return 0;
}

static int add_group(struct nml_machine *machine, enum column column, int64_t id,
                     const struct nml_idset *cpus)
{
    struct nml_package *package;
    struct nml_node *node;

    if (column == SOCKET) {
        package = nml_machine_add_package(machine, (int)NML_MIN(id, INT_MAX));
        if (package) {
            package->cpus = *cpus;
        }
        return package ? 0 : -ENOMEM;
    }
    if (column == NODE) {
        node = nml_machine_add_node(machine, (int)id);
        if (node) {
            node->cpus = *cpus;
        }
        return node ? 0 : -ENOMEM;
    }
    if (column == CORE) {
        return nml_machine_add_core(machine, cpus) ? 0 : -ENOMEM;
    }
    return nml_machine_add_l3_group(machine, cpus) ? 0 : -ENOMEM;
}

static int add_groups(struct nml_machine *machine, const struct rows *rows, enum column column)
{
    struct nml_idset done = {0};
    int rc = 0;

    NML_FOR_EACH (row, *rows) {
        struct nml_idset cpus = {0};

        if (rc < 0 || row->ids[column] < 0 || nml_idset_has(&done, (int)row->ids[CPU])) {
            continue;
        }
        for (const struct row *other = row; other < rows->items + rows->count; other++) {
            /* With --physical, each socket numbers its cores from 0. */
            if (other->ids[column] == row->ids[column] &&
                (column != CORE || other->ids[SOCKET] == row->ids[SOCKET])) {
                nml_idset_add(&cpus, (int)other->ids[CPU]);
            }
        }
        done = nml_idset_or(&done, &cpus);
        rc = add_group(machine, column, row->ids[column], &cpus);
    }
    return rc;
}

static bool is_row(const char *line)
{
    int64_t id;
    const char *rest = nml_scan(line, "%d", &id);

    return nml_ends_word(rest) && (!*rest || rest[1] == '-' || isdigit((unsigned char)rest[1]));
}

static int read_table(struct nml_paste *paste)
{
    struct rows rows = {0};
    struct header header;
    int rc = 0;

    read_header(paste->line, &header);
    nml_paste_use(paste);
    while (rc == 0 && nml_paste_next(paste) && !claims(paste)) {
        if (is_row(paste->line)) {
            nml_paste_use(paste);
            rc = read_row(paste, &header, &rows);
        } else if (nml_is_ellipsis(paste->line)) {
            nml_paste_use(paste);
            rc = nml_paste_incomplete(paste, "some rows were left out");
        } else if (!is_row(nml_paste_peek(paste, 1))) {
            break;
        }
    }
    for (unsigned column = NODE; rc == 0 && column <= L3; column++) {
        rc = add_groups(&paste->part->machine, &rows, column);
    }
    free(rows.items);
    return rc;
}

const struct nml_importer nml_lscpu_table_importer = {"lscpu -e", claims, read_table};
