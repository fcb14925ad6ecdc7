#include "import/excerpt.h"

#include <stdlib.h>

#include "import/text/lines.h"

/* What leaves room for the rest of the error. */
#define MOST_LIST_BYTES 480

struct nml_phrase nml_excerpt_name(const struct nml_excerpt *excerpt)
{
    struct nml_phrase name = nml_phrase_of("%s", excerpt->host ? excerpt->host : "");

    if (excerpt->heading) {
        nml_phrase_append(&name, ", ", excerpt->heading);
    }
    return name;
}

struct nml_phrase nml_excerpt_label(const struct nml_excerpt *excerpt)
{
    const char *model = excerpt->snapshot->machine.model;
    struct nml_phrase label = nml_excerpt_name(excerpt);

    if (!label.text[0] && model) {
        label = nml_phrase_of("%s", model);
    }
    nml_phrase_append(&label, ", ", nml_name_lines(excerpt->lines).text);
    return label;
}

int nml_excerpts_refuse(const struct nml_excerpts *machines, const char *advice,
                        struct nml_error *error)
{
    struct nml_text list = {0};
    size_t listed = 0;

    for (; listed < machines->count && list.length < MOST_LIST_BYTES; listed++) {
        nml_text_printf(&list, "%s%zu (%s)", listed ? ", " : "", listed + 1,
                        nml_excerpt_label(&machines->items[listed]).text);
    }
    if (listed < machines->count) {
        nml_text_printf(&list, " and %zu more", machines->count - listed);
    }
    nml_error_set(error,
                  "it has %zu machines or states: %s. The second seems to come from another "
                  "machine or state: %s; %s",
                  machines->count, nml_text_string(&list), machines->items[1].difference, advice);
    return nml_text_release(&list) < 0 ? -ENOMEM : -EINVAL;
}

struct nml_snapshot *nml_excerpts_take_only(struct nml_excerpts *machines)
{
    struct nml_snapshot *snapshot = machines->items->snapshot;

    machines->items->snapshot = NULL;
    nml_excerpts_release(machines);
    return snapshot;
}

void nml_excerpts_release(struct nml_excerpts *machines)
{
    NML_FOR_EACH (machine, *machines) {
        nml_snapshot_free(machine->snapshot);
        free(machine->host);
        free(machine->heading);
        free(machine->lines);
        free(machine->difference);
    }
    free(machines->items);
    *machines = (struct nml_excerpts){0};
}
