#include "model/merge.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "model/merge_devices.h"
#include "model/set_aside.h"

/* A node's size varies a little from one boot to the next. */
#define SAME_SIZE_SHARE 0.95
#define LEAST_MODEL_DIGITS 3

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

/* The longest run of digits, as in "7260" or "2640"; empty if that is too short to be a model's. */
static struct nml_phrase model_number(const char *name)
{
    struct nml_phrase number = {{0}};
    size_t longest = LEAST_MODEL_DIGITS - 1;

    while (*name) {
        const size_t length = strspn(name, "0123456789");

        if (length > longest) {
            longest = length;
            number = nml_phrase_of("%.*s", (int)length, name);
        }
        name += NML_MAX(length, 1);
    }
    return number;
}

/* On Arm, the kernel names only the core, and firmware the processor. */
static bool names_a_core(const char *name)
{
    static const char *const cores[] = {"Cortex", "Neoverse", "FTC", "TaiShan", "ARMv8"};

    for (size_t i = 0; i < NML_COUNT(cores); i++) {
        if (strstr(name, cores[i])) {
            return true;
        }
    }
    return false;
}

/* Tools spell one processor differently: "Kunpeng-920" is also "Kunpeng 920-4826". */
static bool models_differ(const char *a, const char *b)
{
    return a && b && names_a_core(a) == names_a_core(b) && !strstr(a, model_number(b).text) &&
           !strstr(b, model_number(a).text);
}

static int compare_identities(const struct nml_snapshot *ours, const struct nml_snapshot *theirs,
                              struct nml_error *error)
{
    const struct nml_machine *a = &ours->machine;
    const struct nml_machine *b = &theirs->machine;
    /* On Arm, the kernel's packages need not be firmware's sockets. */
    const bool arm = (a->architecture && strcmp(a->architecture, "aarch64") == 0) ||
                     (b->architecture && strcmp(b->architecture, "aarch64") == 0);
    /* Firmware, which gives no architecture, may have the right name beside a wrong signature. */
    const bool same_name = a->model && b->model && !differ(a->model, b->model) &&
                           (!a->architecture || !b->architecture);
    const struct {
        const char *what;
        const char *values[2];
        bool (*differ)(const char *, const char *);
    } names[] = {
        {"host", {ours->host.name, theirs->host.name}, differ},
        {"processor", {a->model, b->model}, models_differ},
        {"processor's vendor", {a->vendor, b->vendor}, differ},
        {"architecture", {a->architecture, b->architecture}, differ},
    };
    const struct {
        const char *what;
        int values[2];
    } counts[] = {
        {"number of sockets", {arm ? NML_UNKNOWN : a->counts.packages, b->counts.packages}},
        {"number of CPUs", {a->counts.cpus, b->counts.cpus}},
        {"CPU family", {same_name ? NML_UNKNOWN : a->cpu_family, b->cpu_family}},
        {"CPU model", {same_name ? NML_UNKNOWN : a->cpu_model, b->cpu_model}},
    };

    for (size_t i = 0; i < NML_COUNT(names); i++) {
        const char *const *values = names[i].values;

        if (names[i].differ(values[0], values[1])) {
            return NML_FAIL(error, -EINVAL, "its %s is %s, not %s", names[i].what, values[1],
                            values[0]);
        }
    }
    for (size_t i = 0; i < NML_COUNT(counts); i++) {
        const int *values = counts[i].values;

        if (values[0] >= 0 && values[1] >= 0 && values[0] != values[1]) {
            return NML_FAIL(error, -EINVAL, "its %s is %d, not %d", counts[i].what, values[1],
                            values[0]);
        }
    }
    return 0;
}

static struct nml_phrase describe_option(const char *words)
{
    return *words ? nml_phrase_of("%.*s", (int)strcspn(words, " "), words)
                  : nml_phrase_of("nothing");
}

/* A command line can be thousands of bytes long, so the message names the first difference. */
static int compare_command_lines(const char *ours, const char *theirs, struct nml_error *error)
{
    while (ours && theirs && (*ours || *theirs)) {
        const size_t length = strcspn(ours, " ");

        if (length != strcspn(theirs, " ") || memcmp(ours, theirs, length) != 0) {
            return NML_FAIL(error, -EINVAL, "its kernel command line has %s in place of %s",
                            describe_option(theirs).text, describe_option(ours).text);
        }
        ours += length + strspn(ours + length, " ");
        theirs += length + strspn(theirs + length, " ");
    }
    return 0;
}

static int compare_node(const struct nml_node *a, const struct nml_node *b, struct nml_error *error)
{
    const double less = (double)NML_MIN(a->memory_bytes, b->memory_bytes);
    const double more = (double)NML_MAX(a->memory_bytes, b->memory_bytes);

    if (!a->cpus.unknown && !b->cpus.unknown && !nml_idset_equals(&a->cpus, &b->cpus)) {
        return NML_FAIL(error, -EINVAL, "the CPUs of its node %d are %s, not %s", a->id,
                        nml_idset_phrase(&b->cpus).text, nml_idset_phrase(&a->cpus).text);
    }
    if (less >= 0 && less < SAME_SIZE_SHARE * more) {
        return NML_FAIL(error, -EINVAL, "its node %d has %s of memory, not %s", a->id,
                        nml_size_phrase(b->memory_bytes).text,
                        nml_size_phrase(a->memory_bytes).text);
    }
    for (size_t i = 0; a->distances.count == b->distances.count && i < a->distances.count; i++) {
        if (a->distances.items[i].value != b->distances.items[i].value) {
            return NML_FAIL(error, -EINVAL,
                            "its node %d has different distances to the other nodes", a->id);
        }
    }
    return 0;
}

/* Whether other has more nodes than machine. Some sources cannot see nodes without CPUs. */
static bool exceeds(const struct nml_machine *machine, const struct nml_machine *other)
{
    const bool listed = (int)machine->nodes.count == machine->counts.nodes;
    int known = (int)machine->nodes.count;
    int unseen = 0;

    NML_FOR_EACH (node, other->nodes) {
        if (!nml_node_by_id(machine, node->id)) {
            known++;
            unseen += listed && !node->cpus.unknown && nml_idset_is_empty(&node->cpus);
        }
    }
    return machine->counts.nodes >= 0 &&
           NML_MAX(known, other->counts.nodes) - unseen > machine->counts.nodes;
}

static struct nml_phrase describe_nodes(const struct nml_machine *machine)
{
    const struct nml_idset ids = nml_node_ids(machine);

    return machine->counts.nodes > (int)machine->nodes.count
               ? nml_phrase_of(NML_PLURAL("%d node", "%d nodes", machine->counts.nodes),
                               machine->counts.nodes)
               : nml_idset_named("node", &ids);
}

static int compare_nodes(const struct nml_machine *a, const struct nml_machine *b,
                         struct nml_error *error)
{
    int rc = 0;

    if (exceeds(a, b) || exceeds(b, a)) {
        return NML_FAIL(error, -EINVAL, "it has %s, not %s", describe_nodes(b).text,
                        describe_nodes(a).text);
    }
    NML_FOR_EACH (theirs, b->nodes) {
        const struct nml_node *ours = nml_node_by_id(a, theirs->id);

        rc = rc == 0 && ours ? compare_node(ours, theirs, error) : rc;
    }
    return rc;
}

static int compare_dimms(const struct nml_machine *a, const struct nml_machine *b,
                         struct nml_error *error)
{
    bool same = a->dimms.count == b->dimms.count;

    if (a->dimms_listed != NML_ALL_SLOTS || b->dimms_listed != NML_ALL_SLOTS) {
        return 0;
    }
    for (size_t i = 0; same && i < a->dimms.count; i++) {
        same = a->dimms.items[i].size_bytes == b->dimms.items[i].size_bytes;
    }
    return same ? 0 : NML_FAIL(error, -EINVAL, "its DIMMs differ in number or size");
}

/* Figures for a CPU that the other source says does not exist. */
static int compare_measured_cpus(const struct nml_snapshot *measured,
                                 const struct nml_machine *machine, struct nml_error *error)
{
    NML_FOR_EACH (measurement, measured->measurements) {
        for (size_t i = 0; !machine->cpus.unknown && i < measurement->points.count; i++) {
            const struct nml_point *point = &measurement->points.items[i];
            const int cpu = NML_MAX(point->cpu, NML_MAX(point->cpu_a, point->cpu_b));

            if (cpu >= 0 && nml_idset_next(&machine->cpus, cpu - 1) < 0) {
                return NML_FAIL(error, -EINVAL,
                                "one has measurements of CPU %d, but the other has only CPUs %s",
                                cpu, nml_idset_phrase(&machine->cpus).text);
            }
        }
    }
    return 0;
}

int nml_snapshot_compare(const struct nml_snapshot *ours, const struct nml_snapshot *theirs,
                         struct nml_error *error)
{
    int rc = compare_identities(ours, theirs, error);

    rc = rc < 0 ? rc
                : compare_command_lines(ours->settings.kernel_command_line,
                                        theirs->settings.kernel_command_line, error);
    rc = rc < 0 ? rc : compare_nodes(&ours->machine, &theirs->machine, error);
    rc = rc < 0 ? rc : nml_compare_devices(&ours->machine, &theirs->machine, error);
    rc = rc < 0 ? rc : compare_dimms(&ours->machine, &theirs->machine, error);
    rc = rc < 0 ? rc : compare_measured_cpus(theirs, &ours->machine, error);
    return rc < 0 || !ours->machine.cpus.unknown
               ? rc
               : compare_measured_cpus(ours, &theirs->machine, error);
}

/* Figures of two moments must not mix. The later ones count, unless they say less. */
static void drop_older_figures(struct nml_node *ours, struct nml_node *theirs)
{
    const bool newer = theirs->usage.free_bytes >= 0 &&
                       (theirs->usage.cache_bytes >= 0 || ours->usage.cache_bytes < 0);

    if (newer || ours->usage.free_bytes >= 0) {
        nml_record_release(&nml_node_usage_schema, newer ? &ours->usage : &theirs->usage);
    }
    if (theirs->counters.numa_hit >= 0) {
        nml_record_release(&nml_node_counters_schema, &ours->counters);
    }
}

static int merge_oom_kills(struct nml_machine *machine, struct nml_machine *donor)
{
    int rc = 0;

    NML_FOR_EACH (kill, donor->oom_kills) {
        rc = rc < 0 ? rc : nml_oom_kills_take(&machine->oom_kills, kill);
    }
    return rc;
}

/* A paste shows processes one table at a time. The lists of a live host are whole. */
static int merge_pasted_processes(struct nml_snapshot *snapshot, struct nml_snapshot *donor)
{
    for (size_t i = 0; !donor->host.taken_at && !snapshot->host.taken_at &&
                       snapshot->processes.count > 0 && i < donor->processes.count;
         i++) {
        struct nml_process *theirs = &donor->processes.items[i];
        struct nml_process *ours = NULL;

        NML_FOR_EACH (known, snapshot->processes) {
            ours = known->pid == theirs->pid ? known : ours;
        }
        if (!ours && snapshot->processes.count >= NML_MOST_PASTED_PROCESSES) {
            continue;
        }
        ours = ours ? ours : nml_record_add(&nml_process_schema, &snapshot->processes);
        if (!ours) {
            return -ENOMEM;
        }
        nml_records_clear(&nml_node_pages_schema, &ours->pages);
        ours->pages.unknown = true;
        if (nml_record_adopt(&nml_process_schema, ours, theirs) < 0) {
            return -ENOMEM;
        }
    }
    return 0;
}

static int merge_nodes(struct nml_machine *machine, struct nml_machine *donor)
{
    machine->counts.nodes = NML_MAX(machine->counts.nodes, donor->counts.nodes);
    NML_FOR_EACH (theirs, donor->nodes) {
        struct nml_node *ours = nml_machine_node(machine, theirs->id);

        if (ours) {
            drop_older_figures(ours, theirs);
        }
        if (!ours || nml_record_adopt(&nml_node_schema, ours, theirs) < 0) {
            return -ENOMEM;
        }
    }
    return 0;
}

static int merge_devices_set_aside(struct nml_machine *machine, const struct nml_machine *donor)
{
    const struct nml_schema *schema = &nml_machine_schema;
    const size_t known = nml_aside_count(schema, machine, "devices");
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < nml_aside_count(schema, donor, "devices"); i++) {
        const struct nml_aside theirs = nml_aside_get(schema, donor, "devices", i);
        bool listed = false;

        for (size_t j = 0; !listed && j < known; j++) {
            listed = json_equal(nml_aside_get(schema, machine, "devices", j).value, theirs.value);
        }
        machine->devices.unknown = false;
        rc = listed ? 0 : nml_aside_add(schema, machine, "devices", theirs);
    }
    return rc;
}

static int append_measurements(struct nml_snapshot *snapshot, struct nml_snapshot *donor)
{
    const struct nml_schema *schema = &nml_snapshot_schema;
    const size_t before =
        snapshot->measurements.count + nml_aside_count(schema, snapshot, "measurements");
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < nml_aside_count(schema, donor, "measurements"); i++) {
        struct nml_aside theirs = nml_aside_get(schema, donor, "measurements", i);

        theirs.index += before;
        rc = nml_aside_add(schema, snapshot, "measurements", theirs);
    }
    NML_FOR_EACH (measurement, donor->measurements) {
        rc = rc < 0 ? rc : nml_snapshot_add_measurement(snapshot, measurement);
    }
    return rc;
}

/* A more complete list of slots replaces ours, unless we cannot tell how complete ours is. */
static void merge_dimms(struct nml_machine *machine, const struct nml_machine *donor)
{
    if (donor->dimms_listed > machine->dimms_listed &&
        nml_aside_count(&nml_machine_schema, machine, "dimms_listed") == 0) {
        nml_records_clear(&nml_dimm_schema, &machine->dimms);
        machine->dimms.unknown = true;
        machine->dimms_listed = NML_LISTING_UNKNOWN;
        machine->dimm_table_faulty = machine->dimms_uncounted = NML_MAYBE;
    }
}

/* Firmware may cut the name short, as in "Xeon(R) CPU E5", or add to it: "Kunpeng 920-4826". */
static size_t precision_of(const char *model)
{
    return names_a_core(model) ? 0 : 1 + strlen(model_number(model).text);
}

static void merge_models(struct nml_machine *machine, const struct nml_machine *donor)
{
    if (machine->model && donor->model &&
        precision_of(donor->model) > precision_of(machine->model)) {
        nml_string_set(&machine->model, NULL);
    }
    /* The kernel's numbers go before firmware's. */
    if (!machine->architecture && donor->architecture && donor->cpu_family >= 0 &&
        donor->cpu_model >= 0) {
        machine->cpu_family = machine->cpu_model = NML_UNKNOWN;
    }
}

int nml_snapshot_merge(struct nml_snapshot *snapshot, struct nml_snapshot *donor,
                       struct nml_error *error)
{
    const bool has_mounts = !snapshot->settings.mounts.unknown;
    int rc = nml_snapshot_compare(snapshot, donor, error);

    rc = rc < 0 ? rc : append_measurements(snapshot, donor);
    NML_FOR_EACH (warning, donor->warnings) {
        rc = rc < 0 ? rc : nml_snapshot_warn(snapshot, "%s", *warning);
    }
    NML_FOR_EACH (mount, donor->settings.mounts) {
        rc = rc < 0 || !has_mounts
                 ? rc
                 : nml_settings_add_mount(&snapshot->settings, mount->device, mount->path,
                                          mount->type, mount->options);
    }
    rc = rc < 0 ? rc : merge_nodes(&snapshot->machine, &donor->machine);
    rc = rc < 0 ? rc : merge_oom_kills(&snapshot->machine, &donor->machine);
    rc = rc < 0 ? rc : merge_pasted_processes(snapshot, donor);
    rc = rc < 0 ? rc : nml_merge_devices(&snapshot->machine, &donor->machine);
    rc = rc < 0 ? rc : merge_devices_set_aside(&snapshot->machine, &donor->machine);
    if (rc == 0) {
        merge_dimms(&snapshot->machine, &donor->machine);
        merge_models(&snapshot->machine, &donor->machine);
        rc = nml_record_adopt(&nml_snapshot_schema, snapshot, donor);
        nml_machine_settle(&snapshot->machine);
    }
    return rc;
}
