#include "discover/processes/shared_memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/units.h"
#include "os/pages.h"

/* A page that nobody has touched is looked up in every process, so many processes get fewer. */
#define MOST_LOOKUPS 500000
#define LEAST_SAMPLES 512
#define MOST_SAMPLES 8000
/* As a pid for move_pages. */
#define OURS 0
/* After so many forked workers in a row with the same mappings, siblings of their size have them.
 */
#define LEAST_ALIKE 32
#define MOST_SIZE_GAP_BYTES (16 * NML_MIB)

struct mapping {
    /* The same in each process that maps this memory. */
    uint64_t object;
    int pid;
    uint64_t address;
    uint64_t offset;
    uint64_t bytes;
};

struct search {
    NML_LIST(struct mapping) mappings;
    /* One page is looked up in each stretch of this size. */
    uint64_t stride_bytes;
    struct nml_shared_memory *shared;
    uintptr_t addresses[MOST_SAMPLES + 2];
    int samples[MOST_SAMPLES + 2];
    int nodes[MOST_SAMPLES + 2];
};

bool nml_is_memory_file(const char *path)
{
    static const char *const starts[] = {"/dev/shm/", "/SYSV", "/memfd:", "/dev/zero",
                                         "/anon_hugepage"};

    for (size_t i = 0; i < NML_COUNT(starts); i++) {
        if (nml_string_starts_with(path, starts[i])) {
            return true;
        }
    }
    return false;
}

/* "7f12000-7f13000 rw-s 00000000 00:01 1027    /dev/zero (deleted)" */
static bool parse_mapping(char *line, struct mapping *mapping)
{
    char *at = strchr(line, ' ');
    const char *path = at && strnlen(at, 6) == 6 && at[4] == 's' ? strchr(at, '/') : NULL;

    if (!path || (at[2] != 'w' && !nml_is_memory_file(path))) {
        return false;
    }
    mapping->offset = strtoull(at + 5, &at, 16);
    /* System V numbers its segments apart from the files of the same device. */
    mapping->object = nml_string_starts_with(path, "/SYSV");
    for (; at < path; at++) {
        mapping->object = *at == ' ' ? mapping->object : nml_hash(mapping->object + (uint8_t)*at);
    }
    mapping->address = strtoull(line, &at, 16);
    mapping->bytes = strtoull(at + 1, NULL, 16) - mapping->address;
    return true;
}

static int read_mappings(const struct nml_root *root, int pid, struct search *search)
{
    struct nml_text maps = {0};
    int rc = nml_root_read(root, nml_process_file(pid, "maps").text, &maps);
    char *cursor = maps.data;

    search->shared->estimated |= rc < 0;
    for (char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        struct mapping mapping = {.pid = pid};

        if (parse_mapping(line, &mapping)) {
            rc = NML_LIST_ADD(&search->mappings) ? 0 : -ENOMEM;
            if (rc == 0) {
                search->mappings.items[search->mappings.count - 1] = mapping;
            }
        }
    }
    nml_text_release(&maps);
    return rc == -ENOMEM ? rc : 0;
}

static int compare_mappings(const void *left, const void *right)
{
    const struct mapping *a = left;
    const struct mapping *b = right;

    return a->object != b->object ? (a->object > b->object) - (a->object < b->object)
                                  : (a->offset > b->offset) - (a->offset < b->offset);
}

static bool is_like(const struct nml_task *a, const struct nml_task *b)
{
    return a->forked && b->forked && a->parent == b->parent &&
           llabs(a->virtual_bytes - b->virtual_bytes) <= MOST_SIZE_GAP_BYTES;
}

/* Gives pid the last `count` mappings too. */
static int repeat_mappings(int pid, size_t count, struct search *search)
{
    search->shared->estimated |= count > 0;
    for (size_t i = 0; i < count; i++) {
        struct mapping *copy = NML_LIST_ADD(&search->mappings);

        if (!copy) {
            return -ENOMEM;
        }
        *copy = *(copy - count);
        copy->pid = pid;
    }
    return 0;
}

/* Reading a map takes half a millisecond, so those of a large pool of workers are inferred. */
static int gather_mappings(const struct nml_root *root, const struct nml_service *service,
                           struct search *search)
{
    const struct nml_task *model = &service->members.items->task;
    uint64_t model_hash = 0;
    size_t count = 0;
    int alike = 0;
    int rc = 0;

    NML_FOR_EACH (member, service->members) {
        const size_t first = search->mappings.count;
        uint64_t hash = 0;

        if (rc < 0 || (alike >= LEAST_ALIKE && is_like(model, &member->task))) {
            rc = rc < 0 ? rc : repeat_mappings(member->pid, count, search);
            continue;
        }
        rc = read_mappings(root, member->pid, search);
        count = search->mappings.count - first;
        for (size_t i = first; i < first + count; i++) {
            const struct mapping *at = &search->mappings.items[i];

            hash = nml_hash(nml_hash(nml_hash(hash + at->object) + at->address) + at->bytes);
        }
        alike = hash == model_hash ? alike + 1 : 0;
        model = &member->task;
        model_hash = hash;
    }
    NML_LIST_SORT(&search->mappings, compare_mappings);
    return rc;
}

/* The mappings from `first` on that overlap in one object. Returns the one after them. */
static const struct mapping *take_range(const struct search *search, const struct mapping *first,
                                        uint64_t *bytes)
{
    const struct mapping *at = first;

    for (*bytes = 0; at < search->mappings.items + search->mappings.count &&
                     at->object == first->object && at->offset - first->offset <= *bytes;
         at++) {
        *bytes = NML_MAX(*bytes, at->offset - first->offset + at->bytes);
    }
    return at;
}

static int open_range(const struct mapping *first, uint64_t bytes, struct nml_segment *segment)
{
    return nml_segment_open(first->pid, first->address, first->address + first->bytes,
                            first->offset, bytes, segment);
}

/* Looks up the samples of the range at `start` that no other process has touched. */
static bool look_up(struct search *search, const struct mapping *mapping, uint64_t start,
                    struct nml_idset *found)
{
    const uint64_t stride = search->stride_bytes;
    const uint64_t from = mapping->offset - start;
    const uint64_t page_bytes = nml_page_bytes();
    size_t count = 0;
    int rc = 0;

    for (uint64_t sample = from / stride; sample * stride < from + mapping->bytes; sample++) {
        /* At even steps, every sample of interleaved memory could be on the same node. */
        const uint64_t at = sample * stride + nml_hash(mapping->object + sample) % stride;

        if (!nml_idset_has(found, (int)sample) && at >= from && at < from + mapping->bytes) {
            search->samples[count] = (int)sample;
            search->addresses[count++] = (mapping->address + at - from) & ~(page_bytes - 1);
        }
    }
    for (size_t done = 0; rc == 0 && mapping->pid == OURS && done < count;
         done += NML_SEGMENT_BATCH) {
        rc = nml_segment_reach(search->addresses + done, NML_MIN(count - done, NML_SEGMENT_BATCH));
    }
    if (rc < 0 || (count > 0 &&
                   nml_nodes_of_pages(mapping->pid, search->addresses, count, search->nodes) < 0)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (search->nodes[i] >= 0 && search->nodes[i] < NML_MAX_NODES) {
            nml_idset_add(found, search->samples[i]);
            search->shared->bytes[search->nodes[i]] += (int64_t)stride;
        }
    }
    return true;
}

static bool look_up_ourselves(struct search *search, const struct mapping *first, uint64_t bytes,
                              struct nml_idset *found)
{
    struct nml_segment segment;
    bool done = open_range(first, bytes, &segment) == 0;

    if (done) {
        done = look_up(
            search,
            &(struct mapping){first->object, OURS, (uintptr_t)segment.data, first->offset, bytes},
            first->offset, found);
        nml_segment_close(&segment);
    }
    return done;
}

static void sample_ranges(struct search *search, size_t processes)
{
    const struct mapping *end = search->mappings.items + search->mappings.count;
    const uint64_t samples =
        NML_MIN(NML_MAX(MOST_LOOKUPS / processes, LEAST_SAMPLES), MOST_SAMPLES);
    const uint64_t page_bytes = nml_page_bytes();
    uint64_t total_bytes = 0;
    uint64_t bytes;

    for (const struct mapping *at = search->mappings.items; at < end; total_bytes += bytes) {
        at = take_range(search, at, &bytes);
    }
    search->stride_bytes = (total_bytes / page_bytes / samples + 1) * page_bytes;
    search->shared->estimated |= search->stride_bytes > page_bytes;
    for (const struct mapping *at = search->mappings.items; at < end;) {
        const struct mapping *next = take_range(search, at, &bytes);
        const uint64_t start = at->offset;
        struct nml_idset found = {0};

        at = look_up_ourselves(search, at, bytes, &found) ? next : at;
        for (; at < next; at++) {
            search->shared->estimated |= !look_up(search, at, start, &found);
        }
    }
}

int nml_locate_shared_memory(const struct nml_root *root, const struct nml_service *service,
                             struct nml_shared_memory *shared)
{
    struct search *search = calloc(1, sizeof(*search));
    int rc;

    if (!search) {
        return -ENOMEM;
    }
    search->shared = shared;
    shared->estimated = !root->live;
    rc = root->live ? gather_mappings(root, service, search) : 0;
    if (rc == 0 && search->mappings.count > 0) {
        sample_ranges(search, service->members.count);
    }
    free(search->mappings.items);
    free(search);
    return rc;
}

int nml_visit_segments(const struct nml_root *root, const struct nml_service *service,
                       nml_segment_visitor *visit, void *context)
{
    struct search *search = calloc(1, sizeof(*search));
    struct nml_shared_memory unused = {0};
    int rc;

    if (!search) {
        return -ENOMEM;
    }
    search->shared = &unused;
    rc = gather_mappings(root, service, search);
    for (size_t i = 0; rc == 0 && i < search->mappings.count;) {
        const struct mapping *first = &search->mappings.items[i];
        struct nml_segment segment;
        uint64_t bytes;

        i += (size_t)(take_range(search, first, &bytes) - first);
        if (open_range(first, bytes, &segment) == 0) {
            rc = visit(&segment, context);
            nml_segment_close(&segment);
        }
    }
    free(search->mappings.items);
    free(search);
    return rc;
}
