#include "import/tools/lscpu/lscpu_rows.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/tools/lscpu/lscpu_keys.h"

/* A CPU, and the group that it is in. */
struct member {
    int64_t id;
    int64_t socket;
    int cpu;
};

struct nml_lscpu_heading nml_lscpu_heading_of(const char *name, size_t length)
{
    static const char *const names[NML_COLUMN_COUNT] = {"CPU",  "NODE", "SOCKET",
                                                        "CORE", "L3",   "ONLINE"};
    const char *end = name + length;

    for (int colons = 0; name < end; colons++) {
        const char *colon = memchr(name, ':', (size_t)(end - name));
        const size_t part = (size_t)((colon ? colon : end) - name);

        for (unsigned column = 0; column < NML_COLUMN_COUNT; column++) {
            if (strlen(names[column]) == part && strncasecmp(name, names[column], part) == 0) {
                return (struct nml_lscpu_heading){column, colons};
            }
        }
        name = colon ? colon + 1 : end;
    }
    return (struct nml_lscpu_heading){NML_COLUMN_COUNT, 0};
}

struct nml_lscpu_row nml_lscpu_empty_row(void)
{
    struct nml_lscpu_row row;

    for (size_t i = 0; i < NML_COLUMN_COUNT; i++) {
        row.ids[i] = NML_UNKNOWN;
    }
    return row;
}

void nml_lscpu_set_cell(struct nml_lscpu_row *row, struct nml_lscpu_heading heading,
                        const char *cell, size_t length)
{
    const char *end = cell + length;

    for (int i = 0; cell && i < heading.colons_before; i++) {
        cell = memchr(cell, ':', (size_t)(end - cell));
        cell = cell ? cell + 1 : NULL;
    }
    if (!cell || cell == end || *cell == '-' || heading.column == NML_COLUMN_COUNT) {
        return;
    }
    if (heading.column == NML_COLUMN_ONLINE) {
        const enum nml_tristate online =
            nml_lscpu_answer(nml_phrase_of("%.*s", (int)(end - cell), cell).text);

        row->ids[heading.column] = online == NML_MAYBE ? NML_UNKNOWN : online == NML_YES;
    } else {
        nml_scan(cell, "%d", &row->ids[heading.column]);
    }
}

int nml_lscpu_add_row(struct nml_paste *paste, struct nml_lscpu_rows *rows,
                      const struct nml_lscpu_row *row)
{
    struct nml_machine *machine = &paste->part->machine;
    const int64_t *ids = row->ids;
    const bool placed =
        ids[NML_COLUMN_NODE] >= 0 || ids[NML_COLUMN_SOCKET] >= 0 || ids[NML_COLUMN_CORE] >= 0;
    int cpu;

    if (ids[NML_COLUMN_CPU] < 0) {
        return nml_paste_incomplete(paste, "the row has no CPU number");
    }
    if (nml_paste_check_cpu(paste, ids[NML_COLUMN_CPU]) < 0 ||
        nml_paste_check_node(paste, ids[NML_COLUMN_NODE]) < 0) {
        return -EINVAL;
    }
    cpu = (int)ids[NML_COLUMN_CPU];
    if (nml_idset_has(&machine->cpus, cpu) || nml_idset_has(&machine->offline_cpus, cpu)) {
        return nml_paste_refuse(paste,
                                "CPU %d is listed twice; if this is the output of two machines, "
                                "paste each with its header",
                                cpu);
    }
    if (ids[NML_COLUMN_ONLINE] == 0 || (ids[NML_COLUMN_ONLINE] < 0 && !placed)) {
        nml_idset_add(&machine->offline_cpus, cpu);
        return 0;
    }
    nml_idset_add(&machine->cpus, cpu);
    if (!NML_LIST_ADD(rows)) {
        return -ENOMEM;
    }
    rows->items[rows->count - 1] = *row;
    return 0;
}

static int add_group(struct nml_machine *machine, enum nml_lscpu_column column, int64_t id,
                     const struct nml_idset *cpus)
{
    struct nml_package *package;
    struct nml_node *node;

    if (column == NML_COLUMN_SOCKET) {
        package = nml_machine_add_package(machine, (int)NML_MIN(id, INT_MAX));
        if (package) {
            package->cpus = *cpus;
        }
        return package ? 0 : -ENOMEM;
    }
    if (column == NML_COLUMN_NODE) {
        node = nml_machine_add_node(machine, (int)id);
        if (node) {
            node->cpus = *cpus;
        }
        return node ? 0 : -ENOMEM;
    }
    if (column == NML_COLUMN_CORE) {
        return nml_machine_add_core(machine, cpus) ? 0 : -ENOMEM;
    }
    return nml_machine_add_l3_group(machine, cpus) ? 0 : -ENOMEM;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;

    return a->socket != b->socket ? (a->socket > b->socket) - (a->socket < b->socket)
                                  : (a->id > b->id) - (a->id < b->id);
}

static int add_column(struct nml_machine *machine, const struct nml_lscpu_rows *rows,
                      enum nml_lscpu_column column, struct member *members)
{
    size_t count = 0;
    int rc = 0;

    NML_FOR_EACH (row, *rows) {
        /* With --physical, each socket numbers its cores from 0. */
        members[count] = (struct member){
            row->ids[column], column == NML_COLUMN_CORE ? row->ids[NML_COLUMN_SOCKET] : 0,
            (int)row->ids[NML_COLUMN_CPU]};
        count += row->ids[column] >= 0;
    }
    qsort(members, count, sizeof(*members), compare_members);
    for (size_t next = 0; rc == 0 && next < count;) {
        const struct member *first = &members[next];
        struct nml_idset cpus = {0};

        while (next < count && compare_members(first, &members[next]) == 0) {
            nml_idset_add(&cpus, members[next++].cpu);
        }
        rc = add_group(machine, column, first->id, &cpus);
    }
    return rc;
}

int nml_lscpu_add_groups(struct nml_machine *machine, const struct nml_lscpu_rows *rows)
{
    struct member *members = calloc(rows->count + 1, sizeof(*members));
    int rc = members ? 0 : -ENOMEM;

    for (unsigned column = NML_COLUMN_NODE; rc == 0 && column <= NML_COLUMN_L3; column++) {
        rc = add_column(machine, rows, column, members);
    }
    free(members);
    return rc;
}
