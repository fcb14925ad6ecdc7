/* nvidia-smi topo -m: the GPUs' nodes and CPUs, and through them those of the RDMA adapters. */
#include <stdlib.h>
#include <string.h>

#include "import/tools/pasted_device.h"

/* The legend of the paths comes between the table and that of the adapters. */
#define MOST_IDLE_LINES 4
/* What a paste leaves of the underlining, or a label such as "GPU Topology:". */
#define LONGEST_LEAD_IN 24
#define SEPARATORS " |"

enum path {
    NO_PATH,
    /* The same device, or NVLink, which says nothing of the nodes. */
    UNTOLD,
    WITHIN_NODE,
    ACROSS_NODES,
};

/* A GPU and an adapter with only PCIe switches between them; both are columns. */
struct switch_mates {
    size_t gpu;
    size_t adapter;
};

/* Source: the command's own legend. SOC is the old name of SYS. */
static const struct {
    const char *word;
    enum path path;
} paths[] = {
    {"X", UNTOLD},         {"PIX", WITHIN_NODE},  {"PXB", WITHIN_NODE},  {"PHB", WITHIN_NODE},
    {"NODE", WITHIN_NODE}, {"SYS", ACROSS_NODES}, {"SOC", ACROSS_NODES},
};

/* Each column is one of the part's devices, in the same order. */
struct table {
    /* After the devices: CPU Affinity, and in later releases NUMA Affinity and GPU NUMA ID. */
    int affinity_columns;
    struct nml_device_finder columns;
    /* The GPUs whose rows have not been read. */
    struct nml_idset missing;
    /* Adapters that seem to share a node with GPUs of different nodes, as in a virtual machine. */
    struct nml_idset ambiguous;
    NML_LIST(struct switch_mates) mates;
};

static const char *next_word(const char *text, struct nml_phrase *word)
{
    return text ? nml_scan(text + strspn(text, SEPARATORS), "%w", word) : NULL;
}

static enum path path_of(const char *word)
{
    int64_t links;

    for (size_t i = 0; i < NML_COUNT(paths); i++) {
        if (strcmp(word, paths[i].word) == 0) {
            return paths[i].path;
        }
    }
    return nml_scan(word, "NV%d", &links) || strcmp(word, "NV#") == 0 ? UNTOLD : NO_PATH;
}

static const char *find_columns(const char *line)
{
    const char *first = memmem(line, strnlen(line, LONGEST_LEAD_IN), "GPU0", strlen("GPU0"));

    return nml_ends_word(nml_scan(first, "GPU0")) && strstr(first, " CPU Affinity") ? first : NULL;
}

static bool is_first_row(const char *line)
{
    return nml_scan(line + strspn(line, SEPARATORS), "GPU0");
}

static bool claims(const struct nml_paste *paste)
{
    /* A Markdown table has a rule under its heading. */
    return find_columns(paste->line) &&
           (is_first_row(nml_paste_peek(paste, 1)) || is_first_row(nml_paste_peek(paste, 2)));
}

static int read_heading(struct nml_paste *paste, struct table *table)
{
    const char *rest = find_columns(paste->line);
    const char *last = strstr(rest, "CPU Affinity");
    struct nml_device *device;
    struct nml_phrase word;
    int64_t number;
    int rc = 0;

    table->affinity_columns = 1 + (strstr(last, "NUMA") != NULL) + (strstr(last, "GPU") != NULL);
    while (rc == 0 && (rest = next_word(rest, &word)) && strcmp(word.text, "CPU") != 0) {
        rc = nml_paste_add_device(
            paste, nml_scan(word.text, "GPU%d", &number) ? NML_DEVICE_GPU : NML_DEVICE_RDMA,
            word.text, NULL, &device);
        if (rc == 0 && device->kind == NML_DEVICE_GPU) {
            nml_idset_add(&table->missing, (int)paste->part->machine.devices.count - 1);
        }
    }
    return rc;
}

/* Unknown for "N/A". A list that was cut to fit its column may end in a comma. */
static struct nml_idset list_of(struct nml_phrase word)
{
    const size_t length = strlen(word.text);
    struct nml_idset set;

    if (length > 0 && word.text[length - 1] == ',') {
        word.text[length - 1] = '\0';
    }
    return nml_idset_parse_list(word.text, &set) == 0 && !nml_idset_is_empty(&set)
               ? set
               : (struct nml_idset){.unknown = true};
}

static int read_affinity(struct nml_paste *paste, const struct table *table, const char *rest,
                         struct nml_device *gpu)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_phrase words[3] = {0};
    struct nml_node *node;
    int count = 0;
    bool has_cpus;

    while (count < table->affinity_columns && (rest = next_word(rest, &words[count]))) {
        count++;
    }
    /* The CPUs are blank if a cpuset allows none of them. */
    has_cpus = count == table->affinity_columns || strpbrk(words[0].text, "-,");
    gpu->cpus = has_cpus ? list_of(words[0]) : gpu->cpus;
    gpu->nodes = list_of(words[has_cpus]);
    if (nml_idset_next(&gpu->nodes, NML_MAX_NODES - 1) >= 0) {
        return nml_paste_check_node(paste, NML_MAX_NODES);
    }
    if (nml_idset_count(&gpu->nodes) != 1) {
        return 0;
    }
    node = nml_machine_node(machine, nml_idset_first(&gpu->nodes));
    if (!node) {
        return -ENOMEM;
    }
    node->has_cpus = gpu->cpus.unknown ? node->has_cpus : NML_YES;
    machine->nodes_partial = NML_YES;
    return 0;
}

static void place_adapter(struct table *table, int column, struct nml_device *adapter,
                          const struct nml_device *gpu)
{
    const bool placed = !adapter->nodes.unknown || !adapter->cpus.unknown;

    if (nml_idset_has(&table->ambiguous, column)) {
        return;
    }
    if (!placed) {
        adapter->nodes = gpu->nodes;
        adapter->cpus = gpu->cpus;
    } else if (gpu->nodes.unknown
                   ? !gpu->cpus.unknown && !nml_idset_equals(&adapter->cpus, &gpu->cpus)
                   : !nml_idset_equals(&adapter->nodes, &gpu->nodes)) {
        nml_idset_add(&table->ambiguous, column);
        adapter->nodes = adapter->cpus = (struct nml_idset){.unknown = true};
    }
}

static void place_adapters(struct nml_machine *machine, struct table *table, const char *cells,
                           struct nml_device *gpu)
{
    /* Without one node of its own, a GPU's SYS means only another PCI domain. */
    const bool has_place =
        table->affinity_columns > 1 ? nml_idset_count(&gpu->nodes) == 1 : !gpu->cpus.unknown;
    struct nml_phrase word;

    NML_FOR_EACH (device, machine->devices) {
        cells = next_word(cells, &word);
        if (device->kind == NML_DEVICE_RDMA && path_of(word.text) == WITHIN_NODE) {
            gpu->rdma_on_node = NML_YES;
            place_adapter(table, (int)(device - machine->devices.items), device, gpu);
        } else if (device->kind == NML_DEVICE_RDMA && path_of(word.text) == ACROSS_NODES &&
                   has_place && gpu->rdma_on_node != NML_YES) {
            gpu->rdma_on_node = NML_NO;
        }
    }
}

/* Those on the GPU's own switch (PIX) or, if there is none, those a few switches away (PXB). */
static int note_mates(const struct nml_machine *machine, struct table *table, const char *cells,
                      const struct nml_device *gpu)
{
    static const char *const ways[] = {"PIX", "PXB"};
    const size_t before = table->mates.count;

    for (size_t way = 0; way < NML_COUNT(ways) && table->mates.count == before; way++) {
        const char *rest = cells;
        struct nml_phrase word;

        for (size_t i = 0; i < machine->devices.count; i++) {
            rest = next_word(rest, &word);
            if (machine->devices.items[i].kind == NML_DEVICE_RDMA &&
                strcmp(word.text, ways[way]) == 0) {
                struct switch_mates *mates = NML_LIST_ADD(&table->mates);

                if (!mates) {
                    return -ENOMEM;
                }
                *mates = (struct switch_mates){(size_t)(gpu - machine->devices.items), i};
            }
        }
    }
    return 0;
}

/* After the legend, which gives the adapters their names. */
static int name_mates(struct nml_machine *machine, const struct table *table)
{
    int rc = 0;

    NML_FOR_EACH (mates, table->mates) {
        struct nml_strings *names = &machine->devices.items[mates->gpu].rdma_on_switch;
        const char *name = machine->devices.items[mates->adapter].name;

        rc = rc < 0 || nml_strings_contain(names, name) ? rc : nml_strings_add(names, name);
    }
    return rc;
}

static int read_row(struct nml_paste *paste, struct table *table)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_phrase name;
    struct nml_phrase word;
    const char *cells = next_word(paste->line, &name);
    const char *rest = cells;
    struct nml_device *device;
    int rc;

    if (!cells) {
        return 0;
    }
    for (size_t i = 0; i < machine->devices.count; i++) {
        rest = next_word(rest, &word);
        if (!rest || path_of(word.text) == NO_PATH) {
            return 0;
        }
    }
    rc = nml_paste_find_device(paste, &table->columns, name.text, &device);
    if (!device) {
        return rc;
    }
    nml_paste_use(paste);
    if (device->kind != NML_DEVICE_GPU) {
        return 0;
    }
    if (next_word(rest, &word)) {
        nml_idset_remove(&table->missing, (int)(device - machine->devices.items));
    }
    rc = read_affinity(paste, table, rest, device);
    place_adapters(machine, table, cells, device);
    return rc < 0 ? rc : note_mates(machine, table, cells, device);
}

/* "NIC0: mlx5_0" */
static int read_name(struct nml_paste *paste, struct table *table, int64_t number, const char *name)
{
    struct nml_device *device;
    const int rc = nml_paste_find_device(paste, &table->columns,
                                         nml_phrase_of("NIC%lld", (long long)number).text, &device);

    if (!device) {
        return rc;
    }
    nml_paste_use(paste);
    return nml_string_set(&device->name, name);
}

static bool is_legend(const char *line)
{
    struct nml_phrase word;

    return nml_scan(line, "Legend:") || nml_scan(line, "NIC Legend:") ||
           (nml_scan(line, "%w =", &word) && path_of(word.text) != NO_PATH);
}

static int read_topology(struct nml_paste *paste)
{
    struct table table = {0};
    struct nml_phrase name;
    int64_t number;
    int rc;

    nml_paste_use(paste);
    rc = read_heading(paste, &table);
    while (rc == 0 && nml_paste_next(paste) && !claims(paste) &&
           paste->idle_lines <= MOST_IDLE_LINES) {
        if (nml_scan(paste->line, "NIC%d: %w", &number, &name)) {
            rc = read_name(paste, &table, number, name.text);
        } else if (is_legend(paste->line)) {
            nml_paste_use(paste);
        } else {
            rc = read_row(paste, &table);
        }
    }
    rc = rc < 0 ? rc : name_mates(&paste->part->machine, &table);
    free(table.mates.items);
    nml_device_finder_release(&table.columns);
    return rc == 0 && !nml_idset_is_empty(&table.missing)
               ? nml_snapshot_warn(paste->part,
                                   "some GPUs' rows of nvidia-smi topo -m are missing, cut or "
                                   "wrapped, so their nodes are unknown; paste the whole table")
               : rc;
}

const struct nml_importer nml_nvidia_topo_importer = {"nvidia-smi topo -m", claims, read_topology};
