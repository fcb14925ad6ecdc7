/* lscpu's summary, in its three layouts, whole or grepped. */
#include "import/paste.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"
#include "import/identity.h"
#include "import/tools/lscpu/lscpu_flags.h"
#include "import/tools/lscpu/lscpu_keys.h"
#include "model/host/topology.h"

/* The longest run of lines in lscpu's output that numalens does not use. */
#define MOST_IDLE_LINES 12

struct reading {
    bool seen[NML_LSCPU_KEY_COUNT];
    int64_t numbers[NML_LSCPU_KEY_COUNT];
    struct nml_idset nodes;
    bool several_kinds;
};

static bool is_vulnerability(const struct nml_lscpu_field *field)
{
    static const char *const verdicts[] = {"Not affected", "Mitigation", "Vulnerable",
                                           "KVM:",         "Unknown",    "Processor vulnerable"};

    for (size_t i = 0; field->value && i < NML_COUNT(verdicts); i++) {
        if (nml_string_starts_with(field->value, verdicts[i])) {
            return !field->key && !strpbrk(field->name.text, ",;-");
        }
    }
    return false;
}

/* For a key that also occurs in prose: whether its value is one that only lscpu prints. */
static bool has_lscpu_value(const struct nml_lscpu_field *field)
{
    const size_t digits = strspn(field->value, "0123456789");

    switch (field->key) {
    case NML_LSCPU_ARCHITECTURE:
        return nml_scan(field->value, "x86_64") || nml_scan(field->value, "aarch64") ||
               nml_scan(field->value, "ppc64") || nml_scan(field->value, "loongarch64");
    case NML_LSCPU_CPUS:
        return digits > 0 && nml_ends_word(field->value + digits) && strchr(field->name.text, '(');
    case NML_LSCPU_FLAGS:
        return nml_scan(field->value, "fp");
    default:
        return false;
    }
}

static bool is_sure(const struct nml_lscpu_field *field)
{
    return field->key && (!field->ambiguous || has_lscpu_value(field));
}

static bool claims(const struct nml_paste *paste)
{
    const struct nml_lscpu_field field = nml_lscpu_field_of(paste->line);
    struct nml_lscpu_field next;

    if (is_sure(&field) || (is_vulnerability(&field) && nml_scan(paste->line, "Vuln"))) {
        return true;
    }
    if (!field.key) {
        return false;
    }
    next = nml_lscpu_field_of(nml_paste_peek(paste, 1));
    return next.key && !next.ambiguous;
}

/* "Vulnerability Spectre v2" and "Spectre v2" are the kernel's spectre_v2. */
static int read_vulnerability(struct nml_paste *paste, struct nml_lscpu_field *field)
{
    char *name = field->name.text;

    if ((nml_scan(name, "Vuln") || nml_scan(name, "Schwach") || (unsigned char)*name >= 0x80) &&
        strchr(name, ' ')) {
        name = strchr(name, ' ') + 1;
    }
    for (char *letter = name; *letter; letter++) {
        *letter = (char)(*letter == ' ' ? '_' : tolower((unsigned char)*letter));
    }
    nml_paste_use(paste);
    return nml_settings_add_vulnerability(&paste->part->settings, name, field->value);
}

static int read_cpu_list(struct nml_paste *paste, const char *value, struct nml_idset *cpus)
{
    struct nml_text list = {0};
    int rc;

    nml_text_add(&list, value, strspn(value, "0123456789,-"));
    /* A narrow terminal wraps a long list anywhere, even within a number. */
    while (list.length > 0 && strpbrk(nml_paste_peek(paste, 1), "0123456789") &&
           !nml_paste_peek(paste, 1)[strspn(nml_paste_peek(paste, 1), "0123456789,-")]) {
        nml_paste_next(paste);
        nml_paste_use(paste);
        nml_text_puts(&list, paste->line);
    }
    rc = strstr(value, "...") ? -EINVAL : nml_idset_parse_list(nml_text_string(&list), cpus);
    if (nml_text_release(&list) < 0) {
        return -ENOMEM;
    }
    if (rc == -ERANGE) {
        return nml_paste_check_cpu(paste, NML_MAX_CPUS);
    }
    return rc < 0 ? nml_paste_incomplete(paste, "the list of CPUs is cut off or shortened") : 0;
}

static int read_node(struct nml_paste *paste, const struct nml_lscpu_field *field,
                     struct reading *reading)
{
    struct nml_node *node;

    if (nml_paste_check_node(paste, field->node) < 0) {
        return -EINVAL;
    }
    nml_idset_add(&reading->nodes, (int)field->node);
    node = nml_machine_add_node(&paste->part->machine, (int)field->node);
    return node ? read_cpu_list(paste, field->value, &node->cpus) : -ENOMEM;
}

/* "8192K" is one cache, "128 MiB" all of them, and only "(2 instances)" says how many. */
static void read_l3(const char *value, struct nml_machine *machine)
{
    struct nml_phrase unit;
    double amount;
    int64_t unit_bytes;
    int64_t groups;
    struct nml_phrase size = nml_phrase_of("%s", value);
    char *comma = strchr(size.text, ',');
    const char *rest;

    if (comma) {
        *comma = '.';
    }
    rest = nml_scan(size.text, "%f %w", &amount, &unit);
    if (!rest || nml_parse_size(nml_phrase_of("1%s", unit.text).text, &unit_bytes) < 0 ||
        amount * (double)unit_bytes > (double)(1024 * NML_GIB)) {
        return;
    }
    *(strlen(unit.text) == 1 ? &machine->l3.group_bytes : &machine->l3.total_bytes) =
        (int64_t)(amount * (double)unit_bytes);
    if (nml_scan(rest, " (%d", &groups) && groups > 0 && groups <= NML_MAX_CPUS &&
        machine->l3.total_bytes >= 0) {
        machine->counts.l3_groups = (int)groups;
        machine->l3.group_bytes = machine->l3.total_bytes / groups;
    }
}

static int read_count(struct nml_paste *paste, const struct nml_lscpu_field *field,
                      struct reading *reading)
{
    const bool nodes = field->key == NML_LSCPU_NODES;
    const char *digits = field->value;
    int64_t number = NML_UNKNOWN;

    /* Arm has "-" for its sockets, and POWER a model that is not a number. */
    if (nml_string_take_number(&digits, &number) == -ERANGE) {
        number = INT64_MAX;
    }
    if (field->key == NML_LSCPU_FAMILY || field->key == NML_LSCPU_MODEL) {
        number = number <= INT_MAX ? number : NML_UNKNOWN;
    } else if ((nodes ? nml_paste_check_node : nml_paste_check_cpu)(paste, number - 1) < 0) {
        return -EINVAL;
    } else if (number == 0) {
        number = NML_UNKNOWN;
    }
    reading->numbers[field->key] = number;
    return 0;
}

static int read_field(struct nml_paste *paste, const struct nml_lscpu_field *field,
                      struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_phrase word;
    const bool has_word = nml_scan(field->value, "%w", &word) && strcmp(word.text, "-") != 0;

    switch (field->key) {
    case NML_LSCPU_ARCHITECTURE:
        return has_word ? nml_string_set(&machine->architecture, word.text) : 0;
    case NML_LSCPU_VENDOR:
        return has_word ? nml_string_set(&machine->vendor, word.text) : 0;
    case NML_LSCPU_MODEL_NAME:
        return has_word ? nml_string_set(&machine->model, field->value) : 0;
    case NML_LSCPU_ONLINE:
        return has_word ? read_cpu_list(paste, field->value, &machine->cpus) : 0;
    case NML_LSCPU_OFFLINE:
        return read_cpu_list(paste, field->value, &machine->offline_cpus);
    case NML_LSCPU_NODE_CPUS:
        return read_node(paste, field, reading);
    case NML_LSCPU_HYPERVISOR:
        machine->virtual_machine = NML_YES;
        return 0;
    case NML_LSCPU_BOOST:
        paste->part->settings.boost = nml_lscpu_answer(word.text);
        return 0;
    case NML_LSCPU_L3:
        read_l3(field->value, machine);
        return 0;
    case NML_LSCPU_FLAGS:
        return nml_lscpu_read_flags(paste, field->value);
    default:
        return read_count(paste, field, reading);
    }
}

static void count_parts(const struct reading *reading, struct nml_machine *machine)
{
    const int64_t *numbers = reading->numbers;
    const int64_t cores = numbers[NML_LSCPU_SOCKETS] * numbers[NML_LSCPU_CORES];
    struct nml_counts *counts = &machine->counts;

    counts->cpus =
        machine->cpus.unknown ? (int)numbers[NML_LSCPU_CPUS] : nml_idset_count(&machine->cpus);
    counts->packages = reading->several_kinds ? NML_UNKNOWN : (int)numbers[NML_LSCPU_SOCKETS];
    counts->nodes = (int)numbers[NML_LSCPU_NODES];
    /* With CPUs offline, lscpu's figures for a socket are rounded averages. */
    if (counts->packages > 0 && cores > 0 && cores <= counts->cpus &&
        cores * numbers[NML_LSCPU_THREADS] >= counts->cpus) {
        counts->cores = (int)cores;
    }
    if (machine->nodes.count > 0) {
        machine->nodes_partial = NML_YES;
    }
}

static int conclude(struct nml_paste *paste, const struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    const int listed = (int)machine->nodes.count;

    count_parts(reading, machine);
    if (reading->numbers[NML_LSCPU_CPUS] > machine->counts.cpus &&
        !reading->seen[NML_LSCPU_OFFLINE] && !reading->seen[NML_LSCPU_THREADS] && !*paste->line) {
        return nml_paste_incomplete(paste, "the list of online CPUs is shorter than the CPU count");
    }
    /* Without a CPU family, as on Arm and POWER, "Model" is a revision. */
    if (reading->numbers[NML_LSCPU_FAMILY] >= 0) {
        machine->cpu_family = (int)reading->numbers[NML_LSCPU_FAMILY];
        machine->cpu_model = (int)reading->numbers[NML_LSCPU_MODEL];
    }
    if (machine->model) {
        nml_tidy_processor_name(machine->model);
    }
    if (machine->counts.packages == 1 && !machine->cpus.unknown) {
        struct nml_package *package = nml_machine_add_package(machine, 0);

        if (!package) {
            return -ENOMEM;
        }
        package->cpus = machine->cpus;
    }
    if (machine->counts.nodes >= 0 && listed > machine->counts.nodes) {
        return nml_paste_refuse(paste,
                                "the node count is %d, but %d nodes are listed; if this is the "
                                "output of two machines, put each in a separate file",
                                machine->counts.nodes, listed);
    }
    return listed > 0 && listed < machine->counts.nodes
               ? nml_paste_note(
                     paste,
                     "the output is incomplete: it lists the CPUs of only %d of the %d nodes",
                     listed, machine->counts.nodes)
               : 0;
}

static bool is_repeated(const struct nml_lscpu_field *field, const struct reading *reading)
{
    return field->key == NML_LSCPU_NODE_CPUS
               ? nml_idset_has(&reading->nodes, (int)NML_MIN(field->node, NML_MAX_NODES))
               : reading->seen[field->key];
}

static int read_lscpu(struct nml_paste *paste)
{
    const struct nml_machine *machine = &paste->part->machine;
    struct reading reading = {0};
    int rc = 0;

    for (size_t i = 0; i < NML_COUNT(reading.numbers); i++) {
        reading.numbers[i] = NML_UNKNOWN;
    }
    do {
        struct nml_lscpu_field field = nml_lscpu_field_of(paste->line);
        const bool nearby = paste->idle_lines <= MOST_IDLE_LINES;

        if (is_vulnerability(&field) && (nearby || claims(paste))) {
            rc = read_vulnerability(paste, &field);
        } else if (!field.key) {
            continue;
        } else if (!is_repeated(&field, &reading)) {
            if (nearby || claims(paste)) {
                reading.seen[field.key] = true;
                nml_paste_use(paste);
                rc = read_field(paste, &field, &reading);
            }
        } else if (field.key >= NML_LSCPU_THREADS && machine->architecture &&
                   strcmp(machine->architecture, "aarch64") == 0 && machine->nodes.count == 0) {
            reading.several_kinds = true;
        } else if (claims(paste)) {
            break;
        }
    } while (rc == 0 && nml_paste_next(paste));
    return rc < 0 ? rc : conclude(paste, &reading);
}

const struct nml_importer nml_lscpu_importer = {"lscpu", claims, read_lscpu};
