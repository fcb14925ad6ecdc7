#include "fleet/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/language.h"
#include "base/units.h"
#include "model/host/topology.h"
#include "model/set_aside.h"

/* The memory that the kernel reserves varies by about this share from boot to boot. */
#define AMOUNT_TOLERANCE 0.01

/* A reader leaves the text empty if the snapshot does not have the fact. */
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

/* Takes over word, which is NULL after a failed allocation. */
static void take_word(struct nml_text *text, struct nml_strings *words, char *word)
{
    char **slot = word ? NML_LIST_ADD(words) : NULL;

    if (slot) {
        *slot = word;
    } else {
        free(word);
        text->failed = true;
    }
}

NML_PRINTF(3)
static void add_word(struct nml_text *text, struct nml_strings *words, const char *format, ...)
{
    struct nml_text word = {0};
    va_list arguments;

    va_start(arguments, format);
    nml_text_vprintf(&word, format, arguments);
    va_end(arguments);
    take_word(text, words, word.data);
}

/* Sorted and without duplicates, so that equal sets give equal text. Releases the words. */
static void put_words(struct nml_text *text, struct nml_strings *words)
{
    NML_LIST_SORT(words, compare_words);
    for (size_t i = 0; i < words->count; i++) {
        if (i == 0 || strcmp(words->items[i], words->items[i - 1]) != 0) {
            nml_text_puts(text, i ? " " : "");
            nml_text_puts(text, words->items[i]);
        }
    }
    nml_text_puts(text, words->count ? "" : TR("none"));
    nml_strings_release(words);
}

/* Estimates the installed size from the usable one, by rounding up to so many significant bits. */
static int64_t nominal_bytes(int64_t bytes, int bits)
{
    const int64_t step = INT64_C(1) << NML_MAX(64 - __builtin_clzll((uint64_t)bytes | 1) - bits, 0);

    return (bytes + step - 1) / step * step;
}

/* A hypervisor's DIMMs are not real, and a truncated paste lists too few. */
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

/* 0 unless every node's size is known. */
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

/* Having fewer nodes is often a deliberate BIOS setting, so this fact has no amount. */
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
            add_word(text, &words, "%s:x%d", device->name, link->width);
        }
        /* An idle GPU slows its link to save power. */
        if (link->speed_gts > 0 && device->kind != NML_DEVICE_GPU) {
            add_word(text, &words, "%s:%gGT/s", device->name, link->speed_gts);
        }
        if (device->rate_gbit > 0) {
            add_word(text, &words, "%s:%gGbit/s", device->name, device->rate_gbit);
        }
    }
    if (words.count > 0) {
        put_words(text, &words);
    }
}

READER(read_devices)
{
    struct nml_strings words = {0};

    /* A device of a later release's kind would seem to be missing. */
    if (nml_aside_count(&nml_machine_schema, &snapshot->machine, "devices") > 0) {
        return;
    }
    NML_FOR_EACH (device, snapshot->machine.devices) {
        struct nml_text word = {0};

        nml_text_puts(&word, device->name);
        nml_text_puts(&word, nml_idset_is_empty(&device->nodes) ? "" : "@node");
        nml_idset_write(&device->nodes, &word);
        text->failed |= word.failed;
        take_word(text, &words, word.data);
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
            add_word(text, &words, "%s%s%s", policy->governor, preference ? "/" : "",
                     preference ? preference : "");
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
    static const char *const host_specific[] = {
        "BOOT_IMAGE=", "root=",   "resume=",  "rd.",       "ip=",     "initrd=",
        "console=",    "BOOTIF=", "netroot=", "hostname=", "ostree=", "systemd.machine_id="};
    const char *line = snapshot->settings.kernel_command_line;
    struct nml_strings words = {0};

    /* Words after "--" belong to init. */
    for (const char *at = line; at && *at && !nml_string_starts_with(at, "-- ");
         at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        bool wanted = length > 0;

        for (size_t i = 0; i < NML_COUNT(host_specific); i++) {
            wanted &= !nml_string_starts_with(at, host_specific[i]);
        }
        if (wanted) {
            take_word(text, &words, strndup(at, length));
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

READER(read_zone_reclaim)
{
    nml_text_puts(text, nml_zone_reclaim_phrase(&snapshot->settings).text);
}

/* All page sizes together, as numastat gives them. What is in use changes, and is left out. */
READER(read_huge_pools)
{
    struct nml_strings words = {0};
    bool known = false;

    NML_FOR_EACH (node, snapshot->machine.nodes) {
        const int64_t bytes = nml_node_huge_bytes(node);

        known |= bytes >= 0;
        if (bytes > 0) {
            add_word(text, &words, "node%d:%lldMiB", node->id, (long long)(bytes / NML_MIB));
        }
    }
    if (known) {
        put_words(text, &words);
    }
}

READER(read_unmitigated)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (vulnerability, snapshot->settings.vulnerabilities) {
        if (vulnerability->status && nml_string_starts_with(vulnerability->status, "Vulnerable")) {
            take_word(text, &words, strdup(vulnerability->name));
        }
    }
    if (snapshot->settings.vulnerabilities.count > 0) {
        put_words(text, &words);
    }
}

READER(read_isolated)
{
    const struct nml_idset *cpus = &snapshot->settings.isolated_cpus;

    if (!cpus->unknown) {
        nml_idset_write(cpus, text);
        nml_text_puts(text, nml_idset_is_empty(cpus) ? TR("none") : "");
    }
}

READER(read_mounts)
{
    struct nml_strings words = {0};

    NML_FOR_EACH (mount, snapshot->settings.mounts) {
        add_word(text, &words, "%s:%s", mount->path, mount->options ? mount->options : "");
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
#define FACT(id, name, in_section, earlier, reader, ...)                             \
    [NML_FACT_##id] = {.key = (name), .section = NML_##in_section, .read = (reader), \
                       .follows_from = NML_FACT_##earlier, .label = __VA_ARGS__}

const struct nml_fact_kind nml_fact_kinds[NML_FACT_COUNT] = {
    FACT(MODEL, "model", HARDWARE, MODEL, read_model, TR_LATER("Processor"),
         .slows_memory = true, .slows_rdma = true, .has = TR_LATER("its processor is %s")),
    FACT(SOCKETS, "sockets", HARDWARE, SOCKETS, read_sockets, TR_LATER("Sockets"),
         .slows_memory = true, .slows_rdma = true, .has = TR_LATER("its socket count is %s")),
    FACT(VIRTUAL, "virtual", HARDWARE, VIRTUAL, read_virtual, TR_LATER("Virtual machine")),
    FACT(CHANNELS, "channels", HARDWARE, CHANNELS, read_channels, TR_LATER("Channels filled"),
         .slows_memory = true, .slows_rdma = true, .has = TR_LATER("it has %s channels filled")),
    FACT(MODULES, "modules", HARDWARE, CHANNELS, read_modules, TR_LATER("DIMMs"),
         .slows_memory = true, .has = TR_LATER("its DIMMs are %s")),
    FACT(MEMORY, "memory", HARDWARE, MODULES, read_memory, TR_LATER("Memory, rounded up"),
         .slows_memory = true, .has = TR_LATER("it has about %s of memory")),
    FACT(NODE_MEMORY, "node-memory", HARDWARE, MEMORY, read_node_memory, TR_LATER("Memory by node"),
         .slows_memory = true, .has = TR_LATER("its nodes have %s")),
    FACT(DIMM_SPEED, "dimm-speed", HARDWARE, DIMM_SPEED, read_dimm_speed, TR_LATER("DIMM speed"),
         .slows_memory = true, .has = TR_LATER("its DIMMs run at %s")),
    FACT(NODES, "nodes", HARDWARE, NODES, read_nodes, TR_LATER("Nodes"),
         .slows_memory = true, .slows_rdma = true, .has = TR_LATER("its node count is %s")),
    FACT(CORES, "cores", HARDWARE, CORES, read_cores, TR_LATER("Cores"),
         .slows_memory = true, .has = TR_LATER("its core count is %s")),
    FACT(CPUS, "cpus", HARDWARE, CORES, read_cpus, TR_LATER("CPUs"),
         .slows_memory = true, .has = TR_LATER("its count of online CPUs is %s")),
    FACT(L3, "l3", HARDWARE, CORES, read_l3, TR_LATER("L3 groups"),
         .slows_memory = true, .has = TR_LATER("its count of L3 groups is %s")),
    FACT(LINKS, "links", HARDWARE, LINKS, read_links, TR_LATER("Device links"),
         .is_list = true, .slows_rdma = true, .has = TR_LATER("its device links include %s"),
         .lacks = TR_LATER("its device links do not include %s")),
    FACT(DEVICES, "devices", HARDWARE, NODES, read_devices, TR_LATER("Devices"),
         .is_list = true, .slows_rdma = true, .has = TR_LATER("its devices include %s"),
         .lacks = TR_LATER("its devices do not include %s")),
    FACT(GOVERNOR, "governor", SETTINGS, GOVERNOR, read_governor, TR_LATER("CPU governor"),
         .slows_memory = true, .slows_rdma = true, .has = TR_LATER("its CPU governor is %s")),
    FACT(BOOST, "boost", SETTINGS, BOOST, read_boost, TR_LATER("CPU boost"),
         .slows_memory = true, .has = TR_LATER("its CPU boost is %s")),
    FACT(OPTIONS, "options", SETTINGS, OPTIONS, read_options, TR_LATER("Kernel options"),
         .is_list = true, .slows_memory = true, .slows_rdma = true,
         .has = TR_LATER("its kernel command line has %s"),
         .lacks = TR_LATER("its kernel command line lacks %s")),
    FACT(IOMMU, "iommu", SETTINGS, IOMMU, read_iommu, TR_LATER("IOMMU"),
         .slows_rdma = true, .has = TR_LATER("its IOMMU mode is %s")),
    FACT(HUGE_PAGES, "huge-pages", SETTINGS, HUGE_PAGES, read_huge_pages, TR_LATER("Huge pages"),
         .slows_memory = true, .has = TR_LATER("its transparent huge pages are set to %s")),
    FACT(BALANCING, "balancing", SETTINGS, BALANCING, read_balancing, TR_LATER("NUMA balancing"),
         .slows_memory = true, .has = TR_LATER("its NUMA balancing is %s")),
    FACT(ZONE_RECLAIM, "zone-reclaim", SETTINGS, ZONE_RECLAIM, read_zone_reclaim,
         TR_LATER("Zone reclaim")),
    FACT(HUGE_POOLS, "huge-page-pools", SETTINGS, HUGE_POOLS, read_huge_pools,
         TR_LATER("Huge page pools"), .is_list = true),
    FACT(UNMITIGATED, "unmitigated", SETTINGS, OPTIONS, read_unmitigated, TR_LATER("Vulnerable to"),
         .is_list = true),
    FACT(ISOLATED, "isolated", SETTINGS, OPTIONS, read_isolated, TR_LATER("Isolated CPUs")),
    FACT(MOUNTS, "mounts", SETTINGS, MOUNTS, read_mounts, TR_LATER("Mounts"), .is_list = true),
    FACT(KERNEL, "kernel", SETTINGS, KERNEL, read_kernel, TR_LATER("Kernel"),
         .slows_memory = true, .slows_rdma = true, .has = TR_LATER("its kernel is %s")),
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
    /* Only memory sizes exceed 1 MiB. Two nearly equal sizes can round to different texts. */
    const bool nearly_equal =
        a->amount > (double)NML_MIB && fabs(a->amount - b->amount) < AMOUNT_TOLERANCE * a->amount;

    return a->text && b->text && strcmp(a->text, b->text) != 0 && !nearly_equal;
}

/* Drops the words that the other list has too, in place. */
static void drop_common_words(char *list, const char *other)
{
    char *end = list;
    char *rest;

    for (char *word = strtok_r(list, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const size_t length = strlen(word);

        if (!nml_string_has_word(other, " ", word) && strcmp(word, TR("none")) != 0) {
            if (end > list) {
                *end++ = ' ';
            }
            end = (char *)memmove(end, word, length) + length;
        }
    }
    *end = '\0';
}

int nml_fact_contrast(enum nml_fact_id id, const struct nml_fact *a, const struct nml_fact *b,
                      char **only_a, char **only_b)
{
    if (nml_string_set(only_a, a->text) < 0 || nml_string_set(only_b, b->text) < 0) {
        return -ENOMEM;
    }
    if (nml_fact_kinds[id].is_list) {
        drop_common_words(*only_a, b->text);
        drop_common_words(*only_b, a->text);
    }
    return 0;
}
