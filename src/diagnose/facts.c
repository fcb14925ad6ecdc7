#include "diagnose/facts.h"

#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"

/*
 * One node carries the crash kernel, the kernel's image, the bounce buffers and firmware's
 * regions: up to a few GiB, though never most of a small node. Page structures take 1.6 %, and
 * some kernels keep them all on one node. One DIMM of sixteen, 6.25 %, stays above the sum on any
 * node that has sixteen.
 */
#define RESERVED_SHARE 0.03
#define RESERVED_BYTES (3 * NML_GIB)
#define RESERVED_MOST_SHARE 0.25

struct nml_phrase nml_kernel_option(const struct nml_settings *settings, const char *prefix)
{
    const char *cursor = settings->kernel_command_line ? settings->kernel_command_line : "";
    struct nml_phrase found = {{0}};

    while (*(cursor += strspn(cursor, " "))) {
        const char *word = cursor;
        bool quoted = false;

        for (; *cursor && (quoted || *cursor != ' '); cursor++) {
            quoted ^= *cursor == '"';
        }
        if (cursor - word == 2 && nml_string_starts_with(word, "--")) {
            break;
        }
        if (nml_string_starts_with(word, prefix)) {
            found = nml_phrase_of("%.*s", (int)(cursor - word), word);
        }
    }
    return found;
}

bool nml_has_kernel_option(const struct nml_settings *settings, const char *option)
{
    const size_t name_length = strcspn(option, "=");
    const struct nml_phrase name = nml_phrase_of("%.*s", (int)name_length + 1, option);

    return strcmp(nml_kernel_option(settings, name.text).text, option) == 0;
}

struct nml_phrase nml_grub_phrase(const char *options, bool add)
{
    return nml_phrase_of(
        TR("On Debian and Ubuntu, edit /etc/default/grub and run update-grub; on RHEL, "
           "Kylin and openEuler: grubby --update-kernel=ALL --%sargs=%s"),
        add ? "" : "remove-", nml_string_shell_word(options).text);
}

bool nml_is_vendor(const struct nml_machine *machine, const char *vendor)
{
    return machine->vendor && strcmp(machine->vendor, vendor) == 0;
}

bool nml_is_architecture(const struct nml_machine *machine, const char *architecture)
{
    return machine->architecture && strcmp(machine->architecture, architecture) == 0;
}

static const char *kind_of(const struct nml_node *node)
{
    return node->memory_kind ? node->memory_kind : "DRAM";
}

bool nml_nodes_are_alike(const struct nml_node *a, const struct nml_node *b)
{
    /* Where a paste gives neither's CPUs, both count 0. */
    return nml_node_has_cpus(a) && nml_node_has_cpus(b) &&
           nml_idset_count(&a->cpus) == nml_idset_count(&b->cpus) && a->memory_bytes != 0 &&
           b->memory_bytes != 0 && strcmp(kind_of(a), kind_of(b)) == 0;
}

bool nml_node_is_short(const struct nml_node *node, const struct nml_node *peer)
{
    const double full = (double)peer->memory_bytes;
    const double explained =
        RESERVED_SHARE * full + NML_MIN((double)RESERVED_BYTES, RESERVED_MOST_SHARE * full);

    return node->memory_bytes > 0 && peer->memory_bytes > 0 &&
           full - (double)node->memory_bytes > explained;
}

void nml_range_add(struct nml_range *range, double value)
{
    range->low = range->count ? NML_MIN(range->low, value) : value;
    range->high = range->count ? NML_MAX(range->high, value) : value;
    range->count++;
}

struct nml_range nml_local_range(const struct nml_measurement *matrix,
                                 const struct nml_idset *nodes)
{
    struct nml_range range = {0};

    NML_FOR_EACH_ID (node, nodes) {
        const struct nml_point *point = matrix ? nml_measurement_cell(matrix, node, node) : NULL;

        if (nml_point_is_reliable(point)) {
            nml_range_add(&range, point->value);
        }
    }
    return range;
}
