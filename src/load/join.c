#include "load/join.h"

#include <string.h>
#include <strings.h>

#include "import/split/heading.h"
#include "load/load.h"
#include "model/merge.h"

static struct nml_words host_of(const struct nml_excerpt *machine)
{
    return (struct nml_words){machine->host, machine->host ? strlen(machine->host) : 0};
}

static bool is_same_host(const struct nml_excerpt *a, const struct nml_excerpt *b)
{
    return nml_name_key(host_of(a)) == nml_name_key(host_of(b)) &&
           !nml_domains_differ(host_of(a), host_of(b));
}

/* "db" fits db.east, which was found in the list, but db.west too. */
static int refuse_unclear_name(const struct nml_excerpt *machine, const struct nml_excerpt *found,
                               const struct nml_excerpts *list, struct nml_error *error)
{
    if (strcasecmp(machine->host, found->host) == 0) {
        return 0;
    }
    NML_FOR_EACH (other, *list) {
        if (is_same_host(machine, other) && !is_same_host(found, other)) {
            return NML_FAIL(error, -EINVAL,
                            "host %s in one input may be %s or %s in another; give its full name",
                            machine->host, found->host, other->host);
        }
    }
    return 0;
}

static int move(struct nml_excerpt *machine, struct nml_excerpts *machines)
{
    struct nml_excerpt *moved = NML_LIST_ADD(machines);

    if (!moved) {
        return -ENOMEM;
    }
    *moved = *machine;
    *machine = (struct nml_excerpt){0};
    return 0;
}

static int merge(const char *path, struct nml_excerpt *machine, struct nml_excerpt *more,
                 struct nml_error *error)
{
    const int rc = nml_snapshot_merge(machine->snapshot, more->snapshot, error);

    if (rc == -EINVAL) {
        return NML_FAIL(error, rc,
                        "%s describes another machine than the inputs before it: %s; run numalens "
                        "once for each machine, or give them all to numalens fleet",
                        nml_input_name(path).text, error->message);
    }
    return rc == 0 && machine->host && more->host && !is_same_host(machine, more)
               ? nml_snapshot_warn(machine->snapshot,
                                   "the inputs are taken as one machine's, though one names host "
                                   "%s and another %s; numalens fleet keeps hosts apart",
                                   machine->host, more->host)
               : rc;
}

/* As when one file has every host's lscpu, and another their MLC. */
static int join_by_name(const char *path, struct nml_excerpts *input, struct nml_excerpts *machines,
                        struct nml_error *error)
{
    const size_t known = machines->count;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < input->count; i++) {
        struct nml_excerpt *more = &input->items[i];
        size_t same = 0;

        if (known > 0 && (!more->host || !machines->items->host)) {
            return NML_FAIL(error, -EINVAL,
                            "%s and an input before it both have several machines, and not all "
                            "are named; run numalens on one of them at a time",
                            nml_input_name(path).text);
        }
        while (same < known && !is_same_host(&machines->items[same], more)) {
            same++;
        }
        if (same == known) {
            rc = move(more, machines);
            continue;
        }
        rc = refuse_unclear_name(more, &machines->items[same], machines, error);
        rc = rc < 0 ? rc : refuse_unclear_name(&machines->items[same], more, input, error);
        rc = rc < 0 ? rc : merge(path, &machines->items[same], more, error);
    }
    return rc;
}

static int pick(struct nml_excerpts *machines, int picked, struct nml_error *error)
{
    struct nml_excerpts all = *machines;
    struct nml_excerpt *machine;
    int rc;

    if ((size_t)picked > all.count) {
        return NML_FAIL(error, -EINVAL,
                        NML_PLURAL("there is no machine %d: the input has only %zu machine",
                                   "there is no machine %d: the input has only %zu machines",
                                   all.count),
                        picked, all.count);
    }
    machine = &all.items[picked - 1];
    *machines = (struct nml_excerpts){0};
    rc = all.count > 1 ? nml_string_set(&machine->snapshot->host.name, machine->host) : 0;
    rc = rc < 0 ? rc : move(machine, machines);
    nml_excerpts_release(&all);
    return rc;
}

int nml_join_inputs(const char *const *paths, struct nml_excerpts *inputs, size_t count, int picked,
                    struct nml_excerpts *machines, struct nml_error *error)
{
    bool is_picked = false;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = inputs[i].count > 1 ? join_by_name(paths[i], &inputs[i], machines, error) : 0;
    }
    if (rc == 0 && picked > 0 && machines->count > 0) {
        rc = pick(machines, picked, error);
        is_picked = true;
    }
    for (size_t i = 0; rc == 0 && i < count; i++) {
        if (inputs[i].count > 1) {
            continue;
        }
        if (machines->count > 1) {
            rc = nml_excerpts_refuse(machines, "pick one with --machine N", error);
            return NML_FAIL(error, rc, "cannot add %s to the other input: %s",
                            nml_input_name(paths[i]).text, error->message);
        }
        rc = machines->count ? merge(paths[i], machines->items, inputs[i].items, error)
                             : move(inputs[i].items, machines);
    }
    return rc < 0 || picked == 0 || is_picked ? rc : pick(machines, picked, error);
}
