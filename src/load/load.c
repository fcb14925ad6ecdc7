#include "load/load.h"

#include <stdlib.h>

#include "analyze/analyze.h"
#include "diagnose/diagnose.h"
#include "hardware/expected.h"
#include "load/join.h"
#include "load/slots.h"
#include "load/source.h"
#include "model/merge_devices.h"
#include "model/set_aside.h"

/* Later releases find this warning in a saved snapshot by its beginning, so that must stay. */
#define LATER_RELEASE "the input has values that this numalens does not know: "
#define MOST_CAUSES_NAMED 8

/* Empties notes. */
static int pass_on_notes(const char *input_name, struct nml_strings *notes,
                         const struct nml_load_options *options)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && options->notes && i < notes->count; i++) {
        struct nml_text line = {0};

        nml_text_printf(&line, "%s: %s", input_name, notes->items[i]);
        rc = line.failed ? -ENOMEM : nml_strings_add(options->notes, line.data);
        nml_text_release(&line);
    }
    nml_strings_release(notes);
    return rc;
}

const char *nml_later_release_warning(const struct nml_snapshot *snapshot)
{
    NML_FOR_EACH (warning, snapshot->warnings) {
        if (nml_string_starts_with(*warning, LATER_RELEASE)) {
            return *warning;
        }
    }
    return NULL;
}

/* They were about the release that saved the snapshot. */
static void drop_later_release_warnings(struct nml_strings *warnings)
{
    size_t kept = 0;

    NML_FOR_EACH (warning, *warnings) {
        if (nml_string_starts_with(*warning, LATER_RELEASE)) {
            free(*warning);
        } else {
            warnings->items[kept++] = *warning;
        }
    }
    warnings->count = kept;
}

static int warn_of_later_release(struct nml_snapshot *snapshot)
{
    struct nml_strings causes = {0};
    struct nml_text list = {0};
    int rc = nml_aside_list_causes(&nml_snapshot_schema, snapshot, MOST_CAUSES_NAMED + 1, &causes);

    drop_later_release_warnings(&snapshot->warnings);
    for (size_t i = 0; i < causes.count; i++) {
        nml_text_printf(&list, "%s%s", i ? ", " : "",
                        i < MOST_CAUSES_NAMED ? causes.items[i] : "and more");
    }
    if (rc == 0 && causes.count > 0) {
        rc = nml_snapshot_warn(snapshot,
                               LATER_RELEASE "%s. What they describe is kept, but is not shown or "
                                             "checked; a newer numalens would show it",
                               nml_text_string(&list));
    }
    nml_strings_release(&causes);
    return nml_text_release(&list) < 0 ? -ENOMEM : rc;
}

int nml_load_finish(struct nml_snapshot *snapshot, const struct nml_load_options *options)
{
    int rc = nml_load_slots(snapshot);

    NML_FOR_EACH (measurement, snapshot->measurements) {
        rc = rc < 0 ? rc : nml_analyze(&snapshot->machine, measurement);
        nml_mark_expected(&snapshot->machine, measurement);
    }
    if (rc == 0 && (options->diagnose || snapshot->verdict || !snapshot->findings.unknown)) {
        rc = nml_diagnose(snapshot);
    }
    for (size_t i = 0; rc == 0 && options->ignored && i < options->ignored->count; i++) {
        rc = nml_ignore_findings(snapshot, options->ignored->items[i]);
    }
    /* Last, when the saved findings are gone, and with them their unknown values. */
    return rc < 0 ? rc : warn_of_later_release(snapshot);
}

static int read_path(const char *path, const struct nml_load_options *options,
                     struct nml_excerpts *machines, struct nml_error *error)
{
    struct nml_strings notes = {0};
    const int rc = nml_discover_path(path, machines, &notes, error);
    const int noted = pass_on_notes(nml_input_name(path).text, &notes, options);

    return rc < 0 ? rc : noted;
}

static int finish_all(struct nml_excerpts *machines, const struct nml_load_options *options)
{
    int rc = 0;

    NML_FOR_EACH (machine, *machines) {
        if (machine->lines) {
            nml_take_node_cpus_from_devices(&machine->snapshot->machine);
        }
        rc = rc < 0 ? rc : nml_load_finish(machine->snapshot, options);
    }
    return rc;
}

/* Gives the only machine to the caller, and releases the list. */
static int hand_over_only(int rc, struct nml_excerpts *machines, struct nml_snapshot **snapshot,
                          struct nml_error *error)
{
    *snapshot = NULL;
    if (rc == 0 && machines->count > 1) {
        rc = nml_excerpts_refuse(machines, NML_SAVE_ONE_MACHINE, error);
    } else if (rc == 0) {
        *snapshot = nml_excerpts_take_only(machines);
    }
    nml_excerpts_release(machines);
    return rc;
}

int nml_load_live(enum nml_depth depth, struct nml_snapshot **snapshot, struct nml_error *error)
{
    struct nml_snapshot *loaded = nml_snapshot_new();
    int rc = loaded ? nml_discover_live(depth, loaded, error) : -ENOMEM;

    rc = rc < 0 ? rc : nml_load_slots(loaded);
    if (rc < 0) {
        nml_snapshot_free(loaded);
    }
    *snapshot = rc < 0 ? NULL : loaded;
    return rc == -EINVAL ? -EIO : rc;
}

int nml_load_machines(const char *const *paths, size_t count,
                      const struct nml_load_options *options, struct nml_excerpts *machines,
                      struct nml_error *error)
{
    struct nml_excerpts *inputs = calloc(count, sizeof(*inputs));
    int rc = inputs ? 0 : -ENOMEM;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = read_path(paths[i], options, &inputs[i], error);
    }
    rc = rc < 0 ? rc : nml_join_inputs(paths, inputs, count, options->machine, machines, error);
    for (size_t i = 0; inputs && i < count; i++) {
        nml_excerpts_release(&inputs[i]);
    }
    free(inputs);
    return rc < 0 ? rc : finish_all(machines, options);
}

int nml_load_paths(const char *const *paths, size_t count, const struct nml_load_options *options,
                   struct nml_snapshot **snapshot, struct nml_error *error)
{
    struct nml_excerpts machines = {0};
    const int loaded = nml_load_machines(paths, count, options, &machines, error);
    const int rc = hand_over_only(loaded, &machines, snapshot, error);

    return rc == loaded ? rc
                        : NML_FAIL(error, rc, "cannot read %s: %s", nml_input_name(paths[0]).text,
                                   error->message);
}

int nml_load_buffer(const void *data, size_t size_bytes, const struct nml_load_options *options,
                    struct nml_snapshot **snapshot, struct nml_error *error)
{
    struct nml_excerpts machines = {0};
    struct nml_strings notes = {0};
    int rc = nml_discover_buffer(data, size_bytes, &machines, &notes, error);
    const int noted = pass_on_notes("the input", &notes, options);

    rc = rc < 0 ? rc : noted;
    rc = rc < 0 ? rc : finish_all(&machines, options);
    return hand_over_only(rc, &machines, snapshot, error);
}
