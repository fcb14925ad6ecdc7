#include "os/pages.h"

#include <inttypes.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/string.h"
#include "base/units.h"
#include "os/binding.h"

#define PAGES_PER_QUERY 1024

size_t nml_page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

/* Not always 2 MiB: with 64 KiB pages Arm has 512 MiB, which only a large buffer can use. */
static size_t alignment_bytes(const struct nml_root *root, size_t size_bytes)
{
    const int64_t huge = nml_root_number(root, "sys/kernel/mm/transparent_hugepage/hpage_pmd_size");

    return huge > 0 && (size_t)huge <= size_bytes ? (size_t)huge : (size_t)(2 * NML_MIB);
}

static int bind_to_node(struct nml_mapping *mapping, size_t length)
{
    const struct nml_idset nodes = nml_idset_of(mapping->node);
    const int rc = nml_mempolicy_bind_range(mapping->data, length, MPOL_BIND, &nodes);

    mapping->bound = rc == 0;
    /* Any other failure is a refusal of the call itself: seccomp, or a kernel without NUMA. */
    return rc == -EINVAL ? rc : 0;
}

static int map_reserved(size_t size_bytes, int node, int page_shift, struct nml_mapping *mapping)
{
    const size_t page_bytes = (size_t)1 << page_shift;
    struct nml_mapping fresh = {.size_bytes = size_bytes,
                                .node = node,
                                .from_reserve = true,
                                .reserved_bytes = round_up(size_bytes, page_bytes)};
    int rc;

    fresh.reservation =
        mmap(NULL, fresh.reserved_bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | page_shift << MAP_HUGE_SHIFT, -1, 0);
    if (fresh.reservation == MAP_FAILED) {
        return -ENOSPC;
    }
    fresh.data = fresh.reservation;
    rc = bind_to_node(&fresh, fresh.reserved_bytes);
    /*
     * The reserve is counted for the whole host, so a node or a cgroup can still run out. Writing
     * to a page ourselves would then raise SIGBUS; a system call that writes to it only fails.
     */
    for (size_t offset = 0; rc == 0 && offset < fresh.reserved_bytes; offset += page_bytes) {
        rc = syscall(SYS_getcpu, fresh.data + offset, NULL, NULL) < 0 ? -ENOSPC : 0;
    }
    if (rc < 0) {
        nml_mapping_close(&fresh);
    }
    *mapping = fresh;
    return rc;
}

static int map_ordinary(const struct nml_root *root, size_t size_bytes, int node,
                        enum nml_paging paging, struct nml_mapping *mapping)
{
    const size_t alignment = alignment_bytes(root, size_bytes);
    /* Whole 2 MiB pages, so that even a small buffer can have one. */
    const size_t length = round_up(size_bytes, (size_t)(2 * NML_MIB));
    /* Inaccessible pages on both sides keep the mapping on a line of its own in /proc. */
    struct nml_mapping fresh = {.size_bytes = size_bytes,
                                .node = node,
                                .reserved_bytes = length + alignment + nml_page_bytes()};
    int rc;

    fresh.reservation =
        mmap(NULL, fresh.reserved_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh.reservation == MAP_FAILED) {
        return -ENOMEM;
    }
    fresh.data = (char *)fresh.reservation + (alignment - (uintptr_t)fresh.reservation % alignment);
    rc = mprotect(fresh.data, length, PROT_READ | PROT_WRITE) < 0 ? -ENOMEM : 0;
    if (rc == 0 && paging != NML_PAGING_INHERITED) {
        rc = bind_to_node(&fresh, length);
        /* Only advice: nml_mapping_locate reports what came of it. */
        madvise(fresh.data, length,
                paging == NML_PAGING_TRANSPARENT ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    }
    if (rc < 0) {
        nml_mapping_close(&fresh);
    }
    *mapping = fresh;
    return rc;
}

int nml_mapping_open(const struct nml_root *root, size_t size_bytes, int node,
                     enum nml_paging paging, struct nml_mapping *mapping)
{
    if (paging == NML_PAGING_RESERVED_2M || paging == NML_PAGING_RESERVED_1G) {
        return map_reserved(size_bytes, node, paging == NML_PAGING_RESERVED_2M ? 21 : 30, mapping);
    }
    return map_ordinary(root, size_bytes, node, paging, mapping);
}

void nml_mapping_close(struct nml_mapping *mapping)
{
    if (mapping->reservation) {
        munmap(mapping->reservation, mapping->reserved_bytes);
    }
    *mapping = (struct nml_mapping){0};
}

static size_t page_count(const struct nml_mapping *mapping)
{
    return round_up(mapping->size_bytes, nml_page_bytes()) / nml_page_bytes();
}

static double share_by_move_pages(const struct nml_mapping *mapping)
{
    const size_t page_bytes = nml_page_bytes();
    const size_t total = page_count(mapping);
    size_t on_node = 0;

    for (size_t done = 0; done < total; done += PAGES_PER_QUERY) {
        const size_t count = NML_MIN(total - done, (size_t)PAGES_PER_QUERY);
        void *pages[PAGES_PER_QUERY];
        int nodes[PAGES_PER_QUERY];

        for (size_t i = 0; i < count; i++) {
            pages[i] = mapping->data + (done + i) * page_bytes;
        }
        /* Without target nodes the call moves nothing, and only reports. */
        if (syscall(SYS_move_pages, 0L, count, pages, NULL, nodes, 0L) < 0) {
            return NAN;
        }
        for (size_t i = 0; i < count; i++) {
            on_node += nodes[i] == mapping->node;
        }
    }
    return (double)on_node / (double)total;
}

/* In numa_maps and smaps an entry begins with its address, and a separator. */
static const char *find_entry(const struct nml_text *table, const struct nml_mapping *mapping,
                              char separator)
{
    const struct nml_phrase start =
        nml_phrase_of("\n%08" PRIxPTR "%c", (uintptr_t)mapping->data, separator);
    const char *content = nml_text_string(table);
    const char *found = strstr(content, start.text);

    if (nml_string_starts_with(content, start.text + 1)) {
        return content;
    }
    return found ? found + 1 : NULL;
}

static double share_by_numa_maps(const struct nml_root *root, const struct nml_mapping *mapping)
{
    struct nml_text table = {0};
    const char *entry;
    double share = NAN;

    nml_root_read(root, "proc/self/numa_maps", &table);
    entry = find_entry(&table, mapping, ' ');
    if (entry) {
        const char *end = entry + strcspn(entry, "\n");
        const struct nml_phrase key = nml_phrase_of(" N%d=", mapping->node);
        const char *count = memmem(entry, (size_t)(end - entry), key.text, strlen(key.text));
        int64_t pages = 0;

        if (count) {
            count += strlen(key.text);
            nml_string_take_number(&count, &pages);
        }
        share = fmin((double)pages / (double)page_count(mapping), 1);
    }
    nml_text_release(&table);
    return share;
}

static double huge_share(const struct nml_root *root, const struct nml_mapping *mapping)
{
    struct nml_text table = {0};
    const char *entry;
    int64_t huge_bytes;

    nml_root_read(root, "proc/self/smaps", &table);
    entry = find_entry(&table, mapping, '-');
    huge_bytes = entry ? nml_field_number(entry, "AnonHugePages") : NML_UNKNOWN;
    nml_text_release(&table);
    return huge_bytes < 0 ? (double)NAN : fmin((double)huge_bytes / (double)mapping->size_bytes, 1);
}

struct nml_residence nml_mapping_locate(const struct nml_root *root,
                                        const struct nml_mapping *mapping)
{
    struct nml_residence residence = {.on_node_share = share_by_move_pages(mapping),
                                      .huge_share =
                                          mapping->from_reserve ? 1 : huge_share(root, mapping)};

    residence.page_by_page = !isnan(residence.on_node_share);
    /* numa_maps counts reserved pages in their own size. */
    if (!residence.page_by_page && !mapping->from_reserve) {
        residence.on_node_share = share_by_numa_maps(root, mapping);
    }
    return residence;
}
