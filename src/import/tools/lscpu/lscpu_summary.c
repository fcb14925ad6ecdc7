#include "import/tools/lscpu/lscpu_summary.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"
#include "import/identity.h"
#include "import/tools/cpu_list.h"
#include "model/host/topology.h"

static int number_of(const struct nml_lscpu_summary *summary, enum nml_lscpu_key key)
{
    return summary->seen[key] ? (int)summary->numbers[key] : NML_UNKNOWN;
}

static bool begins(const char *text, const char *prefix)
{
    return text && nml_string_starts_with(text, prefix);
}

bool nml_lscpu_has(const struct nml_lscpu_summary *summary, const struct nml_lscpu_field *field)
{
    if (field->key == NML_LSCPU_NODE_CPUS) {
        return nml_idset_has(&summary->nodes, (int)NML_MIN(field->node, NML_MAX_NODES));
    }
    return summary->seen[field->key] && field->key != NML_LSCPU_VULNERABILITY &&
           field->key != NML_LSCPU_UNUSED;
}

bool nml_lscpu_excludes(const struct nml_paste *paste, const struct nml_lscpu_summary *summary,
                        const struct nml_lscpu_field *field)
{
    const struct nml_machine *machine = &paste->part->machine;
    const bool arm = begins(machine->architecture, "aarch64") || begins(machine->model, "Cortex-");

    return nml_lscpu_has(summary, field) &&
           !(arm && field->key >= NML_LSCPU_THREADS && machine->nodes.count == 0);
}

int nml_lscpu_cpus_left(const struct nml_lscpu_summary *summary, enum nml_lscpu_key key)
{
    const int online = number_of(summary, NML_LSCPU_ONLINE);
    const int present = number_of(summary, NML_LSCPU_CPUS);

    if (key == NML_LSCPU_NODE_CPUS && NML_MAX(online, present) >= 0) {
        return NML_MAX(0, (online < 0 ? present : online) - nml_idset_count(&summary->node_cpus));
    }
    return key == NML_LSCPU_OFFLINE && present >= 0 ? present - NML_MAX(online, 0) : present;
}

/* "Vulnerability Spectre v2", in any language, and "Spectre v2" are the kernel's spectre_v2. */
static int read_vulnerability(struct nml_paste *paste, const struct nml_lscpu_field *field)
{
    struct nml_phrase name = {{0}};
    struct nml_phrase word;

    for (const char *rest = field->name.text; (rest = nml_scan(rest, " %w", &word));) {
        bool ascii = true;

        for (char *letter = word.text; *letter; letter++) {
            ascii &= (unsigned char)*letter < 0x80;
            *letter = (char)tolower((unsigned char)*letter);
        }
        if (ascii && !begins(word.text, "vuln") && !begins(word.text, "schwach")) {
            nml_phrase_append(&name, "_", word.text);
        }
    }
    return *name.text
               ? nml_settings_add_vulnerability(&paste->part->settings, name.text, field->value)
               : 0;
}

static int read_online(struct nml_paste *paste, struct nml_lscpu_summary *summary, const char *list)
{
    struct nml_idset *cpus = &paste->part->machine.cpus;
    const int present = number_of(summary, NML_LSCPU_CPUS);
    const int rc = *list ? nml_read_cpu_list(paste, list, cpus) : 0;
    const int online = cpus->unknown ? NML_UNKNOWN : nml_idset_count(cpus);

    summary->numbers[NML_LSCPU_ONLINE] = online;
    if (rc == 0 && present >= 0 && online > present) {
        return nml_paste_refuse(paste,
                                "the CPU count is %d, but %d CPUs are listed as online; paste the "
                                "output again, unchanged",
                                present, online);
    }
    return rc;
}

/*
 * In a container, lxcfs may count only its own CPUs. The host's nodes then have the same even
 * number of CPUs each, and leave no gap in the numbers; a garbled list does neither.
 */
static bool may_be_hosts_nodes(const struct nml_machine *machine,
                               const struct nml_lscpu_summary *summary)
{
    const int count = nml_idset_count(&summary->node_cpus);
    int size = 0;

    NML_FOR_EACH (node, machine->nodes) {
        const int cpus = nml_idset_count(&node->cpus);

        if (cpus % 2 != 0 || (size > 0 && cpus > 0 && cpus != size)) {
            return false;
        }
        size = NML_MAX(size, cpus);
    }
    return count > number_of(summary, NML_LSCPU_CPUS) &&
           nml_idset_next(&summary->node_cpus, count - 1) < 0;
}

/* What the nodes' lists have that the rest of the output denies; empty if nothing. */
static struct nml_phrase describe_excess(const struct nml_machine *machine,
                                         const struct nml_lscpu_summary *summary)
{
    const int present = number_of(summary, NML_LSCPU_CPUS);
    const int in_nodes = nml_idset_count(&summary->node_cpus);
    const struct nml_idset listed = nml_idset_or(&machine->cpus, &machine->offline_cpus);
    const struct nml_idset others = nml_idset_minus(&summary->node_cpus, &listed);

    if (present >= 0 && in_nodes > present) {
        return nml_phrase_of("the CPU count is %d, but the nodes' lists have %d CPUs", present,
                             in_nodes);
    }
    return nml_idset_count(&listed) == present && !nml_idset_is_empty(&others)
               ? nml_phrase_of("the nodes' lists have %s, but the machine has only %s",
                               nml_idset_named("CPU", &others).text,
                               nml_idset_named("CPU", &listed).text)
               : (struct nml_phrase){{0}};
}

static int check_nodes(struct nml_paste *paste, const struct nml_lscpu_summary *summary)
{
    struct nml_machine *machine = &paste->part->machine;
    const struct nml_phrase excess = describe_excess(machine, summary);

    if (!*excess.text) {
        return 0;
    }
    /* IBM Z lists every CPU that could be added. */
    if (begins(machine->vendor, "IBM/S390") && !machine->cpus.unknown) {
        NML_FOR_EACH (node, machine->nodes) {
            node->cpus = nml_idset_and(&node->cpus, &machine->cpus);
        }
        return 0;
    }
    if (!may_be_hosts_nodes(machine, summary)) {
        return nml_paste_refuse(paste, "%s; paste the output again, unchanged", excess.text);
    }
    NML_FOR_EACH (node, machine->nodes) {
        node->has_cpus = nml_node_has_cpus(node) ? NML_YES : NML_NO;
        node->cpus = (struct nml_idset){.unknown = true};
    }
    return nml_paste_note(paste,
                          "%s, as in a container that sees its host's nodes; the CPUs of each node "
                          "are left unknown",
                          excess.text);
}

static int read_node(struct nml_paste *paste, struct nml_lscpu_summary *summary,
                     const struct nml_lscpu_field *field)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_node *node;
    int rc;

    if (nml_paste_check_node(paste, field->node) < 0) {
        return -EINVAL;
    }
    nml_idset_add(&summary->nodes, (int)field->node);
    node = nml_machine_add_node(machine, (int)field->node);
    if (!node) {
        return -ENOMEM;
    }
    rc = summary->seen[NML_LSCPU_MASK] ? 0 : nml_read_cpu_list(paste, field->value, &node->cpus);
    summary->node_cpus = nml_idset_or(&summary->node_cpus, &node->cpus);
    /* Now rather than at the end, so that a message names a line of the nodes. */
    return rc == 0 && (int)machine->nodes.count == number_of(summary, NML_LSCPU_NODES)
               ? check_nodes(paste, summary)
               : rc;
}

static int read_flags(struct nml_machine *machine, const char *flags)
{
    const int rc = nml_string_set(&machine->cpu_flags, flags);

    if (nml_has_cpu_flag(machine, "hypervisor")) {
        machine->virtual_machine = NML_YES;
    } else if (nml_has_cpu_flag(machine, "lahf_lm") && machine->virtual_machine == NML_MAYBE) {
        /* The kernel lists lahf_lm right after "hypervisor", so that flag was not cut off. */
        machine->virtual_machine = NML_NO;
    }
    return rc;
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
                      struct nml_lscpu_summary *summary)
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
    summary->numbers[field->key] = number;
    return 0;
}

int nml_lscpu_add(struct nml_paste *paste, struct nml_lscpu_summary *summary,
                  const struct nml_lscpu_field *field)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_phrase word;
    const bool has_word = nml_scan(field->value, "%w", &word) && strcmp(word.text, "-") != 0;

    if (nml_lscpu_has(summary, field)) {
        summary->several_kinds = true;
        return 0;
    }
    summary->seen[field->key] = true;
    switch (field->key) {
    case NML_LSCPU_ARCHITECTURE:
        return has_word ? nml_string_set(&machine->architecture, word.text) : 0;
    case NML_LSCPU_VENDOR:
        return has_word ? nml_string_set(&machine->vendor, word.text) : 0;
    case NML_LSCPU_MODEL_NAME:
        return has_word ? nml_string_set(&machine->model, field->value) : 0;
    case NML_LSCPU_BIOS_VENDOR:
        if (nml_platform_is_virtual(field->value, NULL)) {
            machine->virtual_machine = NML_YES;
        }
        return 0;
    case NML_LSCPU_BIOS_MODEL_NAME:
        summary->bios_model = nml_phrase_of("%s", field->value);
        return 0;
    case NML_LSCPU_ONLINE:
        return read_online(paste, summary, field->value);
    case NML_LSCPU_OFFLINE:
        return nml_read_cpu_list(paste, field->value, &machine->offline_cpus);
    case NML_LSCPU_MASK:
        return nml_paste_note(paste, "masks of CPUs are not read; run lscpu without --hex");
    case NML_LSCPU_NODE_CPUS:
        return read_node(paste, summary, field);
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
        return read_flags(machine, field->value);
    case NML_LSCPU_VULNERABILITY:
        return read_vulnerability(paste, field);
    case NML_LSCPU_UNUSED:
        return 0;
    default:
        return read_count(paste, field, summary);
    }
}

static void count_parts(const struct nml_lscpu_summary *summary, struct nml_machine *machine)
{
    const int online = number_of(summary, NML_LSCPU_ONLINE);
    const int64_t threads = number_of(summary, NML_LSCPU_THREADS);
    struct nml_counts *counts = &machine->counts;
    int cores;

    counts->cpus = online < 0 ? number_of(summary, NML_LSCPU_CPUS) : online;
    counts->packages = summary->several_kinds ? NML_UNKNOWN : number_of(summary, NML_LSCPU_SOCKETS);
    counts->nodes = number_of(summary, NML_LSCPU_NODES);
    cores = counts->packages * number_of(summary, NML_LSCPU_CORES);
    /* With CPUs offline, lscpu's figures for a socket are rounded averages. */
    if (counts->packages > 0 && cores > 0 &&
        cores <= (counts->cpus < 0 ? NML_MAX_CPUS : counts->cpus) &&
        (counts->cpus < 0 || cores * threads >= counts->cpus)) {
        counts->cores = cores;
    }
    if (machine->nodes.count > 0) {
        machine->nodes_partial = NML_YES;
    }
}

static int conclude_nodes(struct nml_paste *paste, const struct nml_lscpu_summary *summary)
{
    const int listed = (int)paste->part->machine.nodes.count;
    const int count = paste->part->machine.counts.nodes;
    int rc;

    if (listed == 0 || listed == count) {
        return 0;
    }
    if (count >= 0 && listed > count) {
        return nml_paste_refuse(paste,
                                "the node count is %d, but %d nodes are listed; if this is the "
                                "output of two machines, put each in a separate file",
                                count, listed);
    }
    rc = check_nodes(paste, summary);
    return rc == 0 && listed < count
               ? nml_paste_note(
                     paste,
                     "the output is incomplete: it lists the CPUs of only %d of the %d nodes",
                     listed, count)
               : rc;
}

/* On Arm, "Model name" is that of the core, and only firmware names the processor. */
static int name_processor(const struct nml_lscpu_summary *summary, struct nml_machine *machine)
{
    /* lscpu appends the part number and the clock: dmi_decode_cputype() in lscpu-dmi.c. */
    static const char *const fillers[] = {" CPU @",       "To be filled", "Not Specified",
                                          "NotSpecified", "Unknown",      "Default string"};
    struct nml_phrase name = nml_phrase_of(" %s", summary->bios_model.text);
    const char *core = machine->model ? machine->model : "";
    const struct nml_phrase family = nml_phrase_of("%.*s", (int)strcspn(core, "- "), core);

    for (size_t i = 0; i < NML_COUNT(fillers); i++) {
        char *filler = strcasestr(name.text, fillers[i]);

        if (filler) {
            *filler = '\0';
        }
    }
    nml_string_squeeze(name.text);
    /* QEMU gives the type of its machine, such as virt-8.2. */
    if (begins(name.text, "virt-")) {
        machine->virtual_machine = NML_YES;
        return 0;
    }
    /* The kernel's names for x86 processors have spaces, and those for Arm's cores have none. */
    if (!*name.text || strchr(core, ' ') || summary->seen[NML_LSCPU_FAMILY]) {
        return 0;
    }
    /* The core's name stays, since other sources have nothing else to be matched by. */
    return nml_string_set(&machine->model, strstr(name.text, family.text)
                                               ? name.text
                                               : nml_phrase_of("%s (%s)", name.text, core).text);
}

int nml_lscpu_conclude(struct nml_paste *paste, const struct nml_lscpu_summary *summary)
{
    struct nml_machine *machine = &paste->part->machine;

    count_parts(summary, machine);
    if (number_of(summary, NML_LSCPU_CPUS) > machine->counts.cpus &&
        !summary->seen[NML_LSCPU_OFFLINE] && !summary->seen[NML_LSCPU_THREADS] && !*paste->line) {
        return nml_paste_incomplete(paste, "the list of online CPUs is shorter than the CPU count");
    }
    /* Without a CPU family, as on Arm and POWER, "Model" is a revision. */
    if (number_of(summary, NML_LSCPU_FAMILY) >= 0) {
        machine->cpu_family = number_of(summary, NML_LSCPU_FAMILY);
        machine->cpu_model = number_of(summary, NML_LSCPU_MODEL);
    }
    if (name_processor(summary, machine) < 0) {
        return -ENOMEM;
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
    return conclude_nodes(paste, summary);
}
