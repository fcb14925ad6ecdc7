#include "discover/sysfs/node_memory.h"

#include <string.h>

#include "base/units.h"
#include "discover/sysfs/sysfs.h"
#include "os/memory.h"

#define DEFAULT_SCALE_FACTOR 10
#define SCALE_FACTOR_UNIT 10000.0

static struct nml_phrase node_file(const struct nml_node *node, const char *name)
{
    return nml_phrase_of("%s/node%d/%s", NML_NODE_DIRECTORY, node->id, name);
}

/* "Node 0 MemFree:  123 kB", or the same without "Node 0". */
static void take_meminfo(char *cursor, struct nml_node_usage *usage)
{
    for (char *line; (line = nml_take_line(&cursor));) {
        char *colon = strchr(line, ':');
        const char *key = colon ? memrchr(line, ' ', (size_t)(colon - line)) : NULL;
        const char *figure = colon ? colon + 1 + strspn(colon + 1, " ") : "";
        int64_t kib;

        if (colon && nml_string_take_number(&figure, &kib) == 0 && kib <= INT64_MAX / NML_KIB) {
            *colon = '\0';
            nml_node_usage_take(usage, key ? key + 1 : line, kib * NML_KIB);
        }
    }
}

static void take_numastat(char *cursor, struct nml_node_counters *counters)
{
    for (char *line; (line = nml_take_line(&cursor));) {
        char *space = strchr(line, ' ');
        const char *figure = space ? space + 1 : "";
        int64_t count;

        if (space && nml_string_take_number(&figure, &count) == 0) {
            *space = '\0';
            nml_node_counters_take(counters, line, count);
        }
    }
}

/*
 * The high watermark's share of a node, as __setup_per_zone_wmarks works it out. /proc/zoneinfo
 * would say, but it has a paragraph for every CPU in every zone. Negative if unknown.
 */
static double watermark_share(const struct nml_root *root)
{
    const int64_t min_free_kib = nml_root_number(root, "proc/sys/vm/min_free_kbytes");
    const int64_t factor = nml_root_number(root, "proc/sys/vm/watermark_scale_factor");
    const int64_t host_bytes = nml_meminfo_bytes(root, "MemTotal");
    const double scaled = (double)(factor < 0 ? DEFAULT_SCALE_FACTOR : factor) / SCALE_FACTOR_UNIT;
    double least;

    if (min_free_kib < 0 || host_bytes <= 0) {
        return -1;
    }
    least = (double)min_free_kib * (double)NML_KIB / (double)host_bytes;
    return NML_MIN(least + 2 * NML_MAX(least / 4, scaled), 1);
}

void nml_read_node_usage(const struct nml_root *root, struct nml_machine *machine)
{
    /* Without NUMA support the one node has no files of its own. */
    const bool whole_host = machine->nodes.count == 1 && !nml_root_has(root, NML_NODE_DIRECTORY);
    const double share = watermark_share(root);
    struct nml_text content = {0};

    NML_FOR_EACH (node, machine->nodes) {
        nml_record_release(&nml_node_usage_schema, &node->usage);
        nml_record_release(&nml_node_counters_schema, &node->counters);
        nml_root_read(root, whole_host ? "proc/meminfo" : node_file(node, "meminfo").text,
                      &content);
        take_meminfo(content.data, &node->usage);
        if (share >= 0 && node->memory_bytes >= 0 && node->usage.free_bytes >= 0) {
            node->usage.watermark_bytes = (int64_t)(share * (double)node->memory_bytes);
        }
        nml_root_read(root, node_file(node, "numastat").text, &content);
        take_numastat(content.data, &node->counters);
    }
    nml_text_release(&content);
}

static int read_pool(const struct nml_root *root, const char *name, struct nml_node *node)
{
    static const char prefix[] = "hugepages-";
    const struct nml_phrase pool = node_file(node, nml_phrase_of("hugepages/%s", name).text);
    const int64_t pages = nml_root_number(root, nml_phrase_of("%s/nr_hugepages", pool.text).text);
    int64_t page_bytes;
    int64_t free_pages;

    if (pages < 0 || !nml_string_starts_with(name, prefix) ||
        nml_parse_size(name + strlen(prefix), &page_bytes) < 0 || page_bytes <= 0 ||
        pages > NML_LARGEST_NODE_BYTES / page_bytes) {
        return 0;
    }
    free_pages =
        pages > 0 ? nml_root_number(root, nml_phrase_of("%s/free_hugepages", pool.text).text) : 0;
    return nml_node_add_huge_pool(node, page_bytes, pages * page_bytes,
                                  free_pages < 0 ? NML_UNKNOWN
                                                 : NML_MIN(free_pages, pages) * page_bytes);
}

int nml_read_huge_pools(const struct nml_root *root, struct nml_machine *machine)
{
    int rc = 0;

    NML_FOR_EACH (node, machine->nodes) {
        struct nml_strings names = {0};

        nml_records_clear(&nml_huge_pool_schema, &node->huge_pools);
        node->huge_pools.unknown = true;
        nml_root_list(root, node_file(node, "hugepages").text, &names);
        NML_FOR_EACH (name, names) {
            rc = rc < 0 ? rc : read_pool(root, *name, node);
        }
        nml_strings_release(&names);
    }
    return rc;
}
