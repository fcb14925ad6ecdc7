#include "fleet/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/language.h"
#include "base/units.h"
#include "model/host/topology.h"

/* What the kernel keeps for itself varies about this much from boot to boot. */
#define AMOUNT_TOLERANCE 0.01

/* Each reader leaves the text untouched if it does not know. */
#define READER(name)                                                             \
    static void name(const struct nml_snapshot *snapshot, struct nml_text *text, \
                     __attribute__((unused)) double *amount)

static void put_known(struct nml_text *text, const char *value)
{
    if (value) {
        nml_text_puts(text, value);
    }
}

static void put_amount(struct nml_text *text, double *amount, int count)
{
    if (count > 0) {
        nml_text_printf(text, "%d", count);
        *amount = count;
    }
}

static void put_switch(struct nml_text *text, enum nml_tristate state)
{
    put_known(text, (const char *[]){NULL, TR("off"), TR("on")}[state]);
}

static int compare_words(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void add_word(struct nml_text *text, struct nml_strings *words, const char *word)
{
    text->failed |= nml_strings_add(words, word) < 0;
}

/* In order and each once, so that equal sets read the same. Releases the words. */
static void put_words(struct nml_text *text, struct nml_strings *words)
{
    NML_LIST_SORT(words, compare_words);
    for (size_t i = 0; i < words->count; i++) {
        if (i == 0 || strcmp(words->items[i], words->items[i - 1]) != 0) {
            nml_text_printf(text, "%s%s", i ? " " : "", words->items[i]);
        }
    }
    nml_text_puts(text, words->count ? "" : TR("none"));
    nml_strings_release(words);
}

/* What was fitted, going by what the kernel has left: the next size with so few bits. */
static int64_t nominal_bytes(int64_t bytes, int bits)
{
    const int64_t step = INT64_C(1) << NML_MAX(64 - __builtin_clzll((uint64_t)bytes | 1) - bits, 0);

    return (bytes + step - 1) / step * step;
}

/* A hypervisor's are made up, and a paste that was cut short has too few. */
static bool has_dimms(const struct nml_machine *machine)
{
    return machine->dimms.count > 0 && machine->virtual_machine != NML_YES &&
           machine->dimms_listed == NML_ALL_SLOTS;
}

READER(read_model)
{
    put_known(text, snapshot->machine.model);
}

READER(read_sockets)
{
    put_amount(text, amount, snapshot->machine.counts.packages);
}

READER(read_virtual)
{
    put_known(text, (const char *[]){NULL, TR("no"), TR("yes")}[snapshot->machine.virtual_machine]);
}

READER(read_channels)
{
    const struct nml_dimms *dimms = &snapshot->machine.dimms;
    int channels = 0;
    int filled = 0;

    for (int socket = INT_MIN; has_dimms(&snapshot->machine) && nml_next_socket(dimms, &socket);) {
        const struct nml_population population = nml_population_of(dimms, socket);

        if (population.channels < 0) {
            return;
        }
        channels += population.channels;
        filled += population.filled_channels;
    }
    if (channels > 0) {
        nml_text_printf(text, TR("%d of %d"), filled, channels);
        *amount = filled;
    }
}

READER(read_modules)
{
    const struct nml_dimms *dimms = &snapshot->machine.dimms;

    for (int socket = INT_MIN; has_dimms(&snapshot->machine) && nml_next_socket(dimms, &socket);) {
        const struct nml_phrase modules = nml_modules_phrase(dimms, socket);

        nml_text_printf(text, "%s%s", text->length ? " + " : "",
                        modules.text[0] ? modules.text : TR("none"));
    }
}

READER(read_dimm_speed)
{
    int slowest_mts = INT_MAX;

    NML_FOR_EACH (dimm, snapshot->machine.dimms) {
        slowest_mts = dimm->size_bytes && dimm->speed_mts > 0
                          ? NML_MIN(slowest_mts, dimm->speed_mts)
                          : slowest_mts;
    }
    if (slowest_mts < INT_MAX && snapshot->machine.virtual_machine != NML_YES) {
        nml_text_printf(text, "%d MT/s", slowest_mts);
        *amount = slowest_mts;
    }
}

/* 0 unless every node says. */
static int64_t total_bytes(const struct nml_machine *machine)
{
    int64_t total = 0;

    NML_FOR_EACH (node, machine->nodes) {
        if (node->memory_bytes < 0 || machine->nodes_partial == NML_YES) {
            return 0;
        }
        total += node->memory_bytes;
    }
    return total;
}

READER(read_memory)
{
    const int64_t bytes = total_bytes(&snapshot->machine);

    if (bytes > 0) {
        nml_text_puts(text, nml_size_phrase(nominal_bytes(bytes, 4)).text);
        *amount = (double)bytes;
    }
}

READER(read_node_memory)
{
    const struct nml_machine *machine = &snapshot->machine;

    for (size_t i = 0;
         machine->nodes.count > 1 && total_bytes(machine) > 0 && i < machine->nodes.count; i++) {
        nml_text_printf(text, "%s%g%s", i ? ", " : "",
                        (double)nominal_bytes(machine->nodes.items[i].memory_bytes, 3) / NML_GIB,
                        i + 1 < machine->nodes.count ? "" : " GiB");
    }
}

/* Fewer nodes are a choice as often as a fault, so they have no amount. */
READER(read_nodes)
{
    put_amount(text, &(double){0}, snapshot->machine.counts.nodes);
}

READER(read_cores)
{
    put_amount(text, amount, snapshot->machine.counts.cores);
}

READER(read_cpus)
{
    put_amount(text, amount, snapshot->machine.counts.cpus);
}

READER(read_l3)
{
    put_amount(text, &(double){0}, snapshot->machine.counts.l3_groups);
}

READER(read_links)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (device, snapshot->machine.devices) {
        const struct nml_pcie_link *link = &device->pcie;

        if (link->width > 0) {
            add_word(text, &words, nml_phrase_of("%s:x%d", device->name, link->width).text);
        }
        /* An idle GPU slows its link to save power. */
        if (link->speed_gts > 0 && device->kind != NML_DEVICE_GPU) {
            add_word(text, &words, nml_phrase_of("%s:%gGT/s", device->name, link->speed_gts).text);
        }
        if (device->rate_gbit > 0) {
            add_word(text, &words,
                     nml_phrase_of("%s:%gGbit/s", device->name, device->rate_gbit).text);
        }
    }
    if (words.count > 0) {
        put_words(text, &words);
    }
}

READER(read_devices)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (device, snapshot->machine.devices) {
        const bool placed = !nml_idset_is_empty(&device->nodes);

        add_word(text, &words,
                 nml_phrase_of("%s%s%s", device->name, placed ? "@node" : "",
                               placed ? nml_idset_phrase(&device->nodes).text : "")
                     .text);
    }
    if (!snapshot->machine.devices.unknown) {
        put_words(text, &words);
    }
}

READER(read_governor)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (policy, snapshot->settings.frequency_policies) {
        const char *preference = policy->energy_preference;

        if (policy->governor) {
            add_word(text, &words,
                     nml_phrase_of("%s%s%s", policy->governor, preference ? "/" : "",
                                   preference ? preference : "")
                         .text);
        }
    }
    if (words.count > 0) {
        put_words(text, &words);
    }
}

READER(read_boost)
{
    put_switch(text, snapshot->settings.boost);
}

READER(read_options)
{
    /* These name a host's own disks, addresses and consoles. */
    static const char *const personal[] = {
        "BOOT_IMAGE=", "root=",   "resume=",  "rd.",       "ip=",     "initrd=",
        "console=",    "BOOTIF=", "netroot=", "hostname=", "ostree=", "systemd.machine_id="};
    const char *line = snapshot->settings.kernel_command_line;
    struct nml_strings words = {0};

    /* Words after "--" belong to init. */
    for (const char *at = line; at && *at && !nml_string_starts_with(at, "-- ");
         at += strspn(at, " ")) {
        const int length = (int)strcspn(at, " ");
        bool wanted = length > 0;

        for (size_t i = 0; i < NML_COUNT(personal); i++) {
            wanted &= !nml_string_starts_with(at, personal[i]);
        }
        if (wanted) {
            add_word(text, &words, nml_phrase_of("%.*s", length, at).text);
        }
        at += length;
    }
    if (line) {
        put_words(text, &words);
    }
}

READER(read_iommu)
{
    put_known(text, nml_names_get(&nml_iommu_names, snapshot->settings.iommu));
}

READER(read_huge_pages)
{
    put_known(text, snapshot->settings.transparent_huge_pages);
}

READER(read_balancing)
{
    put_switch(text, snapshot->settings.numa_balancing);
}

READER(read_unmitigated)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (flaw, snapshot->settings.vulnerabilities) {
        if (flaw->status && nml_string_starts_with(flaw->status, "Vulnerable")) {
            add_word(text, &words, flaw->name);
        }
    }
    if (snapshot->settings.vulnerabilities.count > 0) {
        put_words(text, &words);
    }
}

READER(read_isolated)
{
    const struct nml_idset *cpus = &snapshot->settings.isolated_cpus;

    put_known(text, cpus->unknown ? NULL : nml_idset_phrase(cpus).text);
}

READER(read_mounts)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (mount, snapshot->settings.mounts) {
        add_word(text, &words,
                 nml_phrase_of("%s:%s", mount->path, mount->options ? mount->options : "").text);
    }
    if (words.count > 0) {
        put_words(text, &words);
    }
}

READER(read_kernel)
{
    put_known(text, snapshot->host.kernel);
}

/* clang-format off */
#define FACT(id, key, section, follows_from, is_list, memory, rdma, read, label, having) \
    [NML_FACT_##id] = {key, label, having, read, NML_##section, NML_FACT_##follows_from, is_list, \
                       memory, rdma}

const struct nml_fact_kind nml_fact_kinds[NML_FACT_COUNT] = {
    FACT(MODEL, "model", HARDWARE, MODEL, false, true, true, read_model,
         TR_LATER("Processor"), TR_LATER("the processor %s")),
    FACT(SOCKETS, "sockets", HARDWARE, SOCKETS, false, true, true, read_sockets,
         TR_LATER("Sockets"), TR_LATER("a socket count of %s")),
    FACT(VIRTUAL, "virtual", HARDWARE, VIRTUAL, false, false, false, read_virtual,
         TR_LATER("Virtual machine"), TR_LATER("a hypervisor: %s")),
    FACT(CHANNELS, "channels", HARDWARE, CHANNELS, false, true, true, read_channels,
         TR_LATER("Channels filled"), TR_LATER("%s channels filled")),
    FACT(MODULES, "modules", HARDWARE, CHANNELS, false, true, false, read_modules,
         TR_LATER("DIMMs"), TR_LATER("DIMMs of %s")),
    FACT(MEMORY, "memory", HARDWARE, MODULES, false, true, false, read_memory,
         TR_LATER("Memory, rounded up"), TR_LATER("about %s of memory")),
    FACT(NODE_MEMORY, "node-memory", HARDWARE, MEMORY, false, true, false, read_node_memory,
         TR_LATER("Memory by node"), TR_LATER("nodes of %s")),
    FACT(DIMM_SPEED, "dimm-speed", HARDWARE, DIMM_SPEED, false, true, false, read_dimm_speed,
         TR_LATER("DIMM speed"), TR_LATER("DIMMs at %s")),
    FACT(NODES, "nodes", HARDWARE, NODES, false, true, true, read_nodes,
         TR_LATER("Nodes"), TR_LATER("a node count of %s")),
    FACT(CORES, "cores", HARDWARE, CORES, false, true, false, read_cores,
         TR_LATER("Cores"), TR_LATER("%s cores")),
    FACT(CPUS, "cpus", HARDWARE, CORES, false, true, false, read_cpus,
         TR_LATER("CPUs"), TR_LATER("%s CPUs online")),
    FACT(L3, "l3", HARDWARE, CORES, false, true, false, read_l3,
         TR_LATER("L3 groups"), TR_LATER("%s L3 groups")),
    FACT(LINKS, "links", HARDWARE, LINKS, true, false, true, read_links,
         TR_LATER("Links"), TR_LATER("the links %s")),
    FACT(DEVICES, "devices", HARDWARE, NODES, true, false, true, read_devices,
         TR_LATER("Devices"), TR_LATER("the devices %s")),
    FACT(GOVERNOR, "governor", SETTINGS, GOVERNOR, false, true, true, read_governor,
         TR_LATER("Governor"), TR_LATER("the governor %s")),
    FACT(BOOST, "boost", SETTINGS, BOOST, false, true, false, read_boost,
         TR_LATER("Boost"), TR_LATER("boost %s")),
    FACT(OPTIONS, "options", SETTINGS, OPTIONS, true, true, true, read_options,
         TR_LATER("Kernel options"), TR_LATER("the kernel options %s")),
    FACT(IOMMU, "iommu", SETTINGS, IOMMU, false, false, true, read_iommu,
         TR_LATER("IOMMU"), TR_LATER("the IOMMU %s")),
    FACT(HUGE_PAGES, "huge-pages", SETTINGS, HUGE_PAGES, false, true, false, read_huge_pages,
         TR_LATER("Huge pages"), TR_LATER("huge pages set to %s")),
    FACT(BALANCING, "balancing", SETTINGS, BALANCING, false, true, false, read_balancing,
         TR_LATER("NUMA balancing"), TR_LATER("NUMA balancing %s")),
    FACT(UNMITIGATED, "unmitigated", SETTINGS, OPTIONS, true, false, false, read_unmitigated,
         TR_LATER("Unmitigated"), TR_LATER("no mitigation of %s")),
    FACT(ISOLATED, "isolated", SETTINGS, OPTIONS, false, false, false, read_isolated,
         TR_LATER("Isolated CPUs"), TR_LATER("the isolated CPUs %s")),
    FACT(MOUNTS, "mounts", SETTINGS, MOUNTS, true, false, false, read_mounts,
         TR_LATER("Mounts"), TR_LATER("the mounts %s")),
    FACT(KERNEL, "kernel", SETTINGS, KERNEL, false, true, true, read_kernel,
         TR_LATER("Kernel"), TR_LATER("the kernel %s")),
};
/* clang-format on */

int nml_facts_read(const struct nml_snapshot *snapshot, struct nml_fact *facts)
{
    int rc = 0;

    for (size_t id = 0; id < NML_FACT_COUNT; id++) {
        struct nml_text text = {0};

        facts[id] = (struct nml_fact){0};
        nml_fact_kinds[id].read(snapshot, &text, &facts[id].amount);
        if (text.failed || (text.length > 0 && nml_string_set(&facts[id].text, text.data) < 0)) {
            rc = -ENOMEM;
        }
        nml_text_release(&text);
    }
    return rc;
}

void nml_facts_release(struct nml_fact *facts)
{
    for (size_t id = 0; id < NML_FACT_COUNT; id++) {
        free(facts[id].text);
        facts[id].text = NULL;
    }
}

bool nml_facts_differ(const struct nml_fact *a, const struct nml_fact *b)
{
    /* Only sizes are so large, and two that round differently may still be the same. */
    const bool nearly_equal =
        a->amount > (double)NML_MIB && fabs(a->amount - b->amount) < AMOUNT_TOLERANCE * a->amount;

    return a->text && b->text && strcmp(a->text, b->text) != 0 && !nearly_equal;
}

struct nml_phrase nml_fact_against(enum nml_fact_id id, const char *value, const char *other)
{
    struct nml_phrase own = {{0}};

    if (!nml_fact_kinds[id].is_list) {
        return nml_phrase_of("%s", value);
    }
    for (const char *at = value; *at; at += strspn(at, " ")) {
        const struct nml_phrase word = nml_phrase_of("%.*s", (int)strcspn(at, " "), at);

        if (!nml_string_has_word(other, " ", word.text) && strcmp(word.text, TR("none")) != 0) {
            nml_phrase_append(&own, " ", word.text);
        }
        at += strcspn(at, " ");
    }
    return own;
}
