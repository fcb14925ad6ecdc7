#include "import/tools/node_table.h"

#include <string.h>

int nml_read_node_columns(struct nml_paste *paste, const char *ids,
                          struct nml_node_columns *columns)
{
    int64_t id;

    columns->count = 0;
    columns->set = (struct nml_idset){0};
    while ((ids = nml_scan(ids, " %d", &id))) {
        if (nml_paste_check_node(paste, id) < 0) {
            return -EINVAL;
        }
        if (nml_idset_has(&columns->set, (int)id)) {
            return nml_paste_refuse(paste, "the header lists node %d twice", (int)id);
        }
        if (!nml_machine_node(&paste->part->machine, (int)id)) {
            return -ENOMEM;
        }
        nml_idset_add(&columns->set, (int)id);
        columns->ids[columns->count++] = (int)id;
    }
    return 0;
}

bool nml_is_number_row(const char *text)
{
    int64_t number;

    return nml_scan(text, " %d", &number) && !text[strspn(text, "0123456789 ")];
}

int nml_check_row_length(struct nml_paste *paste, const struct nml_node_columns *columns, int cells,
                         const char *rest)
{
    double extra;

    if (cells < columns->count) {
        return nml_paste_incomplete(
            paste,
            nml_phrase_of("the row has no complete figure for node %d", columns->ids[cells]).text);
    }
    rest = nml_scan(rest, " %f", &extra);
    return rest && !rest[strspn(rest, "0123456789.- ")]
               ? nml_paste_incomplete(paste, "the header has fewer columns than this row")
               : 0;
}
