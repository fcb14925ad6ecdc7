#include "discover/sysfs/srat.h"

#include <string.h>

#include "base/bytes.h"

/* Layouts: include/acpi/actbl3.h in the kernel. */
#define LENGTH_OFFSET 4
#define REVISION_OFFSET 8
#define ENTRIES_OFFSET 48
#define ENABLED_FLAG 1U
#define SLIT_COUNT_OFFSET 36
#define SLIT_ROWS_OFFSET 44

enum entry_type {
    ENTRY_APIC = 0,
    ENTRY_X2APIC = 2,
    ENTRY_GICC = 3,
};

static const struct layout {
    enum entry_type type;
    size_t length;
    size_t domain_offset;
    size_t flags_offset;
} layouts[] = {
    {ENTRY_APIC, 16, 2, 4},
    {ENTRY_X2APIC, 24, 4, 12},
    {ENTRY_GICC, 18, 2, 10},
};

struct domains {
    uint32_t ids[NML_MAX_NODES];
    size_t count;
};

static uint32_t domain_of(const struct layout *layout, const unsigned char *entry, int revision)
{
    if (layout->type != ENTRY_APIC) {
        return nml_read_u32(entry + layout->domain_offset);
    }
    /* Bytes 9 to 11 hold the upper part, but before revision 2 may hold anything. */
    return entry[layout->domain_offset] | (revision >= 2 ? nml_read_u32(entry + 8) & ~0xffU : 0);
}

static bool note_domain(struct domains *domains, uint32_t id)
{
    for (size_t i = 0; i < domains->count; i++) {
        if (domains->ids[i] == id) {
            return true;
        }
    }
    if (domains->count == NML_COUNT(domains->ids)) {
        return false;
    }
    domains->ids[domains->count++] = id;
    return true;
}

static bool read_entry(const unsigned char *entry, int revision, struct domains *domains)
{
    for (size_t i = 0; i < NML_COUNT(layouts); i++) {
        if (entry[0] == layouts[i].type) {
            return entry[1] >= layouts[i].length &&
                   (!(nml_read_u32(entry + layouts[i].flags_offset) & ENABLED_FLAG) ||
                    note_domain(domains, domain_of(&layouts[i], entry, revision)));
        }
    }
    return true;
}

int nml_srat_count_cpu_domains(const unsigned char *table, size_t length)
{
    struct domains domains = {.count = 0};

    if (length < ENTRIES_OFFSET || memcmp(table, "SRAT", 4) != 0 ||
        nml_read_u32(table + LENGTH_OFFSET) > length) {
        return NML_UNKNOWN;
    }
    length = nml_read_u32(table + LENGTH_OFFSET);
    for (size_t offset = ENTRIES_OFFSET; offset < length; offset += table[offset + 1]) {
        if (length - offset < 2 || table[offset + 1] < 2 || table[offset + 1] > length - offset ||
            !read_entry(table + offset, table[REVISION_OFFSET], &domains)) {
            return NML_UNKNOWN;
        }
    }
    return (int)domains.count;
}

void nml_slit_summarize(const unsigned char *table, size_t length, struct nml_slit *slit)
{
    const size_t count = length >= SLIT_ROWS_OFFSET ? nml_read_u32(table + SLIT_COUNT_OFFSET) : 0;

    if (count == 0 || count > NML_MAX_NODES || memcmp(table, "SLIT", 4) != 0 ||
        length < SLIT_ROWS_OFFSET + count * count) {
        return;
    }
    slit->domains = (int)count;
    for (size_t cell = 0; cell < count * count; cell++) {
        const int distance = table[SLIT_ROWS_OFFSET + cell];

        if (cell / count != cell % count) {
            slit->nearest = slit->nearest < 0 ? distance : NML_MIN(slit->nearest, distance);
            slit->farthest = NML_MAX(slit->farthest, distance);
        }
    }
}
