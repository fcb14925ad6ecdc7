#include "view/text/machine_parts.h"

#include "base/units.h"
#include "model/host/topology.h"

#define FACT_COLUMN 9
#define MOST_CPUS_LISTED 4

/* What follows the processor's name. */
struct nml_phrase nml_heading_phrase(const struct nml_machine *machine, const char *separator)
{
    const struct nml_counts *counts = &machine->counts;
    const struct nml_phrase parts[] = {
        nml_phrase_of(TRN("%d socket", "%d sockets", counts->packages), counts->packages),
        nml_phrase_of(TRN("%d node", "%d nodes", counts->nodes), counts->nodes),
        nml_phrase_of("%s", TR("virtual machine")),
    };
    const bool applies[] = {counts->packages >= 0, counts->nodes >= 0,
                            machine->virtual_machine == NML_YES};
    struct nml_phrase heading = {{0}};

    for (size_t i = 0; i < NML_COUNT(parts); i++) {
        heading =
            applies[i] ? nml_phrase_of("%s%s%s", heading.text, separator, parts[i].text) : heading;
    }
    return heading;
}

void nml_view_heading(const struct nml_page *page, const struct nml_machine *machine)
{
    nml_put(page, NML_BOLD, machine->model ? machine->model : TR("Unknown processor"));
    nml_text_puts(page->out, nml_heading_phrase(machine, page->style.utf8 ? " · " : ", ").text);
    nml_text_end_line(page->out);
}

/* Siblings are nearly always numbered by one rule, which is easier to read than a list. */
static struct nml_phrase describe_siblings(const struct nml_machine *machine,
                                           enum nml_core_kind kind)
{
    const struct nml_core *example = NULL;
    bool regular = true;
    int step = 0;

    NML_FOR_EACH (core, machine->cores) {
        const int first = nml_idset_first(&core->cpus);
        const int second = nml_idset_next(&core->cpus, first);

        if (core->kind != kind || second < 0) {
            continue;
        }
        regular = regular && (!example || second - first == step);
        example = example ? example : core;
        step = second - first;
    }
    if (!example) {
        return nml_phrase_of(TR("no SMT"));
    }
    if (!regular) {
        return nml_phrase_of(TR("SMT siblings include CPUs %s"),
                             nml_idset_phrase(&example->cpus).text);
    }
    if (nml_idset_count(&example->cpus) > 2) {
        return nml_phrase_of(TR("SMT siblings are CPUs %s and so on"),
                             nml_idset_phrase(&example->cpus).text);
    }
    return nml_phrase_of(TR("SMT siblings are CPUs n and n+%d"), step);
}

static struct nml_phrase count_cpus(int count)
{
    return nml_phrase_of(TRN("%d CPU", "%d CPUs", count), count);
}

static void put_cores(const struct nml_page *page, const struct nml_machine *machine,
                      enum nml_core_kind kind, const char **label)
{
    const struct nml_core *example = NULL;
    struct nml_idset cpus = {0};
    struct nml_text line = {0};
    int count = 0;

    NML_FOR_EACH (core, machine->cores) {
        if (core->kind == kind) {
            cpus = nml_idset_or(&cpus, &core->cpus);
            example = core;
            count++;
        }
    }
    if (!example) {
        return;
    }
    if (kind > NML_CORE_STANDARD) {
        struct nml_text list = {0};

        nml_text_printf(&line, TRN("%d %s core (CPUs %s)", "%d %s cores (CPUs %s)", count), count,
                        nml_names_get(&nml_core_kind_names, kind), nml_whole_list(&cpus, &list));
        line.failed |= nml_text_release(&list) < 0;
    } else {
        nml_text_printf(&line, TR("%d (%s)"), count, count_cpus(nml_idset_count(&cpus)).text);
    }
    nml_text_printf(&line, "; %s", describe_siblings(machine, kind).text);
    if (example->l1d_bytes > 0 || example->l2_bytes > 0) {
        nml_text_printf(&line, "; L1d %s, L2 %s", nml_size_phrase(example->l1d_bytes).text,
                        nml_size_phrase(example->l2_bytes).text);
    }
    nml_put_labelled_text(page, *label, FACT_COLUMN, &line);
    *label = "";
}

/* For a source that counts the parts without listing them. */
static void put_counts(const struct nml_page *page, const struct nml_machine *machine)
{
    const struct nml_counts *counts = &machine->counts;
    const struct nml_phrase cpus = count_cpus(counts->cpus);
    struct nml_phrase l3 = {{0}};

    if (machine->cores.count == 0 && counts->cpus > 0) {
        nml_put_labelled(page, TR("Cores"), FACT_COLUMN,
                         counts->cores > 0
                             ? nml_phrase_of(TR("%d (%s)"), counts->cores, cpus.text).text
                             : nml_phrase_of(TR("unknown (%s)"), cpus.text).text);
    }
    if (machine->l3.group_bytes > 0) {
        l3 = counts->l3_groups > 0 ? nml_phrase_of("%d x %s", counts->l3_groups,
                                                   nml_size_phrase(machine->l3.group_bytes).text)
                                   : nml_phrase_of(TR("%s in each group"),
                                                   nml_size_phrase(machine->l3.group_bytes).text);
    } else if (machine->l3.total_bytes > 0) {
        l3 = nml_phrase_of(TR("%s in total"), nml_size_phrase(machine->l3.total_bytes).text);
    }
    if (l3.text[0] &&
        (machine->l3_groups.count == 0 || machine->l3_groups.items[0].size_bytes < 0)) {
        nml_put_labelled(page, "L3", FACT_COLUMN, l3.text);
    }
}

static void put_allowed(const struct nml_page *page, const struct nml_machine *machine)
{
    const struct nml_allowed *allowed = &machine->allowed;
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const bool all_cpus = nml_idset_includes(&allowed->cpus, &machine->cpus);
    const bool all_memory = nml_idset_includes(&allowed->memory_nodes, &with_memory);
    struct nml_text line = {0};
    struct nml_text list = {0};

    if (allowed->cpus.unknown) {
        return;
    }
    if (all_cpus && all_memory && !allowed->memory_nodes.unknown) {
        nml_put_labelled(page, TR("Usable"), FACT_COLUMN, TR("all CPUs and all memory"));
        return;
    }
    if (all_cpus) {
        nml_text_puts(&line, TR("all CPUs"));
    } else {
        nml_text_printf(&line, TRN("only CPU %s", "only CPUs %s", nml_idset_count(&allowed->cpus)),
                        nml_whole_list(&allowed->cpus, &list));
    }
    if (!allowed->memory_nodes.unknown) {
        nml_text_printf(&line, "%s%s", TR("; "),
                        all_memory
                            ? TR("all memory")
                            : nml_phrase_of(TR("only the memory of %s"),
                                            nml_idset_told("node", &allowed->memory_nodes).text)
                                  .text);
    }
    line.failed |= nml_text_release(&list) < 0;
    nml_put_labelled_text(page, TR("Usable"), FACT_COLUMN, &line);
}

static void put_offline(const struct nml_page *page, const struct nml_idset *cpus)
{
    struct nml_text line = {0};
    struct nml_text list = {0};

    nml_text_printf(&line, TRN("CPU %s", "CPUs %s", nml_idset_count(cpus)),
                    nml_whole_list(cpus, &list));
    line.failed |= nml_text_release(&list) < 0;
    nml_put_labelled_text(page, TR("Offline"), FACT_COLUMN, &line);
}

static void put_each_core(const struct nml_page *page, const struct nml_machine *machine)
{
    struct nml_text line = {0};

    NML_FOR_EACH (core, machine->cores) {
        nml_start_item(&line, "  ");
        nml_idset_write(&core->cpus, &line);
    }
    nml_put_section_title(page, TR("CPUs of each core"), NULL);
    nml_put_labelled_text(page, "", 2, &line);
}

void nml_view_machine(const struct nml_page *page, const struct nml_machine *machine)
{
    const char *label = TR("Cores");

    for (unsigned kind = NML_CORE_UNKNOWN; kind <= NML_CORE_EFFICIENCY; kind++) {
        put_cores(page, machine, kind, &label);
    }
    put_counts(page, machine);
    if (!nml_idset_is_empty(&machine->offline_cpus)) {
        put_offline(page, &machine->offline_cpus);
    }
    put_allowed(page, machine);
    nml_view_nodes(page, machine);
    nml_view_node_usage(page, machine);
    nml_view_l3_groups(page, machine);
    nml_view_dimms(page, machine);
    nml_view_devices(page, machine);
    if (page->style.verbose && machine->cores.count > 0) {
        put_each_core(page, machine);
    }
}

struct nml_phrase nml_nodes_label(const struct nml_idset *nodes)
{
    const int count = nml_idset_count(nodes);

    return count > 0
               ? nml_phrase_of(TRN("Node %s:", "Nodes %s:", count), nml_idset_phrase(nodes).text)
               : nml_phrase_of(TR("Unknown node:"));
}

struct nml_phrase nml_device_nodes_phrase(const struct nml_idset *nodes)
{
    return nml_idset_is_empty(nodes) ? nml_phrase_of(TR("unknown node"))
                                     : nml_idset_told("node", nodes);
}

struct nml_phrase nml_cpus_phrase(const struct nml_idset *cpus)
{
    const int first = nml_idset_first(cpus);
    const int step = nml_idset_next(cpus, first) - first;
    const int count = nml_idset_count(cpus);
    bool regular = step > 1 && count > MOST_CPUS_LISTED;
    int expected = first;

    NML_FOR_EACH_ID (cpu, cpus) {
        regular = regular && cpu == expected;
        expected += step;
    }
    return regular ? nml_phrase_of("%d,%d,...,%d", first, first + step, expected - step)
                   : nml_idset_phrase(cpus);
}
