#include "measure/runner/buffer.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "model/host/topology.h"

/* Twice the minimum, because adaptive caches keep part of a buffer that is too large for them. */
#define CACHE_MULTIPLE (INT64_C(2) * NML_LEAST_CACHE_MULTIPLE)

/* Covers caches that the system does not describe, such as Arm's system-level cache. */
#define LEAST_DEFAULT_BYTES (256 * NML_MIB)

#define GRANULE_BYTES (2 * NML_MIB)
#define MOST_SETUP_THREADS 16
#define LEAST_SHARE_ON_NODE 0.99

int64_t nml_buffer_wanted_bytes(const struct nml_runner *runner, const struct nml_idset *cpus)
{
    const int64_t by_caches = CACHE_MULTIPLE * nml_cache_bytes(runner->machine, cpus);

    if (runner->request->size_bytes > 0) {
        return runner->request->size_bytes;
    }
    return NML_MAX(by_caches, LEAST_DEFAULT_BYTES);
}

static int64_t asked_traffic_bytes(const struct nml_runner *runner, const struct nml_idset *cpus,
                                   enum nml_traffic traffic)
{
    return runner->request->thread_bytes * nml_idset_count(cpus) * nml_buffers_per_thread(traffic);
}

int64_t nml_buffer_traffic_bytes(const struct nml_runner *runner, const struct nml_idset *cpus,
                                 enum nml_traffic traffic)
{
    return runner->request->thread_bytes > 0 ? asked_traffic_bytes(runner, cpus, traffic)
                                             : nml_buffer_wanted_bytes(runner, cpus);
}

size_t nml_buffer_used_bytes(const struct nml_runner *runner, const struct nml_buffer *buffer,
                             const struct nml_idset *cpus, enum nml_traffic traffic)
{
    return runner->request->thread_bytes > 0
               ? NML_MIN((size_t)asked_traffic_bytes(runner, cpus, traffic),
                         buffer->mapping.size_bytes)
               : buffer->mapping.size_bytes;
}

bool nml_buffer_is_undersized(const struct nml_runner *runner, size_t size_bytes,
                              const struct nml_idset *cpus)
{
    const int64_t cache_bytes = nml_cache_bytes(runner->machine, cpus);

    return (int64_t)size_bytes <
           (cache_bytes > 0 ? NML_LEAST_CACHE_MULTIPLE * cache_bytes : LEAST_DEFAULT_BYTES);
}

static bool size_is_given(const struct nml_request *request)
{
    return request->size_bytes > 0 || request->thread_bytes > 0;
}

/* Returns 1 if the caller should use transparent huge pages instead, which exist only at 2 MiB. */
static int map_from_reserve(struct nml_runner *runner, int node, int64_t size_bytes,
                            struct nml_mapping *mapping)
{
    const int64_t page_bytes = runner->request->reserved_page_bytes;
    const bool gigantic = page_bytes == NML_GIB;
    const enum nml_paging paging = gigantic ? NML_PAGING_RESERVED_1G : NML_PAGING_RESERVED_2M;

    if (runner->backend->map(runner->backend, (size_t)size_bytes, node, paging, mapping) == 0) {
        return 0;
    }
    if (gigantic) {
        return NML_FAIL(runner->error, -ENOSPC,
                        "not enough free 1 GiB huge pages on node %d (the test needs %lld); "
                        "reserve them in /sys/devices/system/node/node%d/hugepages",
                        node, (long long)((size_bytes + page_bytes - 1) / page_bytes), node);
    }
    return nml_snapshot_warn(runner->snapshot, "too few 2 MiB huge pages are reserved, so "
                                               "transparent huge pages were used instead") < 0
               ? -ENOMEM
               : 1;
}

static int report_no_room(struct nml_runner *runner, int node, int64_t wanted_bytes,
                          struct nml_room room)
{
    const struct nml_phrase advice =
        size_is_given(runner->request) && room.bytes > 0
            ? nml_phrase_of("give a smaller %s", runner->request->size_option)
            : nml_phrase_of("free some memory, or raise the limit");

    return NML_FAIL(runner->error, -ENOSPC,
                    "not enough memory for a buffer of %s on node %d: %s allows only %s; %s",
                    nml_size_phrase(wanted_bytes).text, node, room.bound,
                    nml_size_phrase(room.bytes).text, advice.text);
}

static int map_what_fits(struct nml_runner *runner, int node, int64_t wanted_bytes, bool may_shrink,
                         struct nml_mapping *mapping)
{
    const enum nml_paging paging =
        runner->request->pages == NML_PAGES_HUGE ? NML_PAGING_TRANSPARENT : NML_PAGING_SMALL;
    struct nml_room room = runner->backend->room(runner->backend, node);
    int64_t size_bytes = wanted_bytes;
    int rc = -ENOMEM;

    while (rc == -ENOMEM) {
        if (size_bytes > room.bytes) {
            size_bytes = may_shrink ? room.bytes / GRANULE_BYTES * GRANULE_BYTES : 0;
        }
        if (size_bytes == 0) {
            return report_no_room(runner, node, wanted_bytes, room);
        }
        rc = runner->backend->map(runner->backend, (size_t)size_bytes, node, paging, mapping);
        if (rc == -ENOMEM) {
            room = (struct nml_room){size_bytes / 2, "the kernel's limit on mappings"};
        }
    }
    if (rc < 0) {
        return NML_FAIL(
            runner->error, -ENOSPC,
            "cannot allocate memory on node %d; check that this process's cpuset allows that node",
            node);
    }
    if (size_bytes == wanted_bytes) {
        return 0;
    }
    return nml_snapshot_warn(runner->snapshot,
                             "the test buffers were made smaller than planned, to stay within %s",
                             room.bound);
}

static int choose_setup_cpus(struct nml_runner *runner, struct nml_buffer *buffer)
{
    const struct nml_mapping *mapping = &buffer->mapping;
    const struct nml_machine *machine = runner->machine;
    /* On a busy host use one thread: many that zero pages would saturate memory. */
    const int most = runner->snapshot->load.busy == NML_YES ? 1 : MOST_SETUP_THREADS;
    struct nml_idset candidates = nml_cpus_on_node(machine, &runner->scope.cpus, mapping->node);

    if (nml_idset_is_empty(&candidates)) {
        candidates = mapping->bound
                         ? runner->scope.cpus
                         : nml_cpus_on_node(machine, &machine->allowed.cpus, mapping->node);
    }
    if (nml_idset_is_empty(&candidates)) {
        return NML_FAIL(runner->error, -ENOSPC,
                        "cannot put pages on node %d: mbind is refused, and first touch needs a "
                        "usable CPU on that node; in a container, add CAP_SYS_NICE",
                        mapping->node);
    }
    return nml_pick_cpus(machine, &candidates, &runner->occupied, most, &buffer->setup_cpus);
}

/* A write, since a read would map the shared zero page. */
static void touch(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_mapping *mapping = state;
    const size_t page_bytes = nml_page_bytes();

    for (size_t offset = from_byte; offset < to_byte; offset += page_bytes) {
        mapping->data[offset] = 1;
    }
}

static int warn_of_fallbacks(struct nml_runner *runner, bool bound, enum nml_placement_check check)
{
    /* By the check, then by whether mbind worked. */
    static const char *const warnings[][2] = {
        [NML_CHECK_NONE] =
            {
                "mbind and move_pages are refused, as in most containers: pages were placed by "
                "first touch, and their placement could not be verified",
                "move_pages is refused, as in most containers: pages were placed by mbind, but "
                "their placement could not be verified",
            },
        [NML_CHECK_NUMA_MAPS] =
            {
                "mbind and move_pages are refused, as in most containers: pages were placed by "
                "first touch, and their placement was verified only by the totals in numa_maps",
                "move_pages is refused, as in most containers: pages were placed by mbind, and "
                "their placement was verified only by the totals in numa_maps",
            },
        [NML_CHECK_MOVE_PAGES] =
            {
                "mbind is refused, as in most containers: pages were placed by first touch, and "
                "the placement of each page was verified",
                NULL,
            },
    };
    const char *warning = warnings[check][bound];

    return warning ? nml_snapshot_warn(runner->snapshot, "%s", warning) : 0;
}

static int verify(struct nml_runner *runner, const struct nml_mapping *mapping)
{
    struct nml_conditions *conditions = &runner->measurement.conditions;
    const struct nml_residence residence = runner->backend->locate(runner->backend, mapping);
    enum nml_placement_check check = NML_CHECK_NONE;

    if (residence.on_node_share < LEAST_SHARE_ON_NODE) {
        return NML_FAIL(runner->error, -ENOSPC,
                        "only %.0f %% of the pages meant for node %d were allocated there; check "
                        "whether the node is full, or a memory policy is set (numactl --show)",
                        floor(100 * residence.on_node_share), mapping->node);
    }
    if (!isnan(residence.on_node_share)) {
        check = residence.page_by_page ? NML_CHECK_MOVE_PAGES : NML_CHECK_NUMA_MAPS;
    }
    conditions->placement = mapping->bound ? NML_PLACEMENT_MBIND : NML_PLACEMENT_FIRST_TOUCH;
    conditions->placement_check = check;
    if (conditions->placement_verified != NML_NO) {
        conditions->placement_verified = nml_tristate_of(check != NML_CHECK_NONE);
    }
    /* fmin ignores NaN, which means unknown. */
    conditions->huge_page_share =
        nml_round_figure(fmin(conditions->huge_page_share, residence.huge_share));
    /* A kernel without NUMA has neither call, and needs neither: it has only one node. */
    if (runner->snapshot->settings.kernel_numa == NML_NO) {
        return 0;
    }
    return warn_of_fallbacks(runner, mapping->bound, check);
}

static int open_buffer(struct nml_runner *runner, int node, int64_t wanted_bytes, bool may_shrink,
                       struct nml_buffer *buffer)
{
    int rc;

    *buffer = (struct nml_buffer){0};
    rc = runner->request->reserved_page_bytes > 0
             ? map_from_reserve(runner, node, wanted_bytes, &buffer->mapping)
             : 1;
    if (rc > 0) {
        rc = map_what_fits(runner, node, wanted_bytes, may_shrink, &buffer->mapping);
    }
    if (rc == 0) {
        rc = choose_setup_cpus(runner, buffer);
    }
    if (rc == 0) {
        const struct nml_setup_job job = {touch, &buffer->mapping, buffer->mapping.size_bytes};

        rc = nml_runner_work(runner, &buffer->setup_cpus, &job);
    }
    if (rc == 0) {
        rc = verify(runner, &buffer->mapping);
    }
    if (rc < 0) {
        nml_buffer_close(runner, buffer);
    }
    return rc;
}

int nml_buffer_open(struct nml_runner *runner, int node, int64_t wanted_bytes,
                    struct nml_buffer *buffer)
{
    return open_buffer(runner, node, wanted_bytes, !size_is_given(runner->request), buffer);
}

int nml_buffer_open_fixed(struct nml_runner *runner, int node, size_t size_bytes,
                          struct nml_buffer *buffer)
{
    return open_buffer(runner, node, (int64_t)size_bytes, false, buffer);
}

int nml_buffer_share(struct nml_runner *runner, const struct nml_buffer *buffer, size_t size_bytes,
                     const struct nml_idset *team, const struct nml_idset *sharers,
                     struct nml_traffic_source *source)
{
    const int threads = nml_idset_count(sharers);
    const int rc = nml_traffic_share(source, team, sharers, &buffer->mapping, size_bytes);

    if (rc != -EINVAL) {
        return rc;
    }
    return NML_FAIL(
        runner->error, rc,
        NML_PLURAL("a buffer of %s is too small for %d thread; raise %s to %dK or more",
                   "a buffer of %s is too small for %d threads; raise %s to %dK or more", threads),
        nml_size_phrase((int64_t)size_bytes).text, threads, runner->request->size_option,
        threads * (int)(NML_LEAST_SLICE_BYTES / NML_KIB));
}

void nml_buffer_mark(struct nml_runner *runner, const struct nml_buffer *buffer,
                     const struct nml_idset *cpus, struct nml_point *point)
{
    point->memory_node = buffer->mapping.node;
    point->size_bytes = (int64_t)buffer->mapping.size_bytes;
    point->threads = nml_idset_count(cpus);
    point->undersized = nml_buffer_is_undersized(runner, buffer->mapping.size_bytes, cpus);
    point->disturbed = point->disturbed || nml_buffer_has_moved(runner, buffer);
}

void nml_buffer_close(struct nml_runner *runner, struct nml_buffer *buffer)
{
    if (buffer->mapping.size_bytes > 0) {
        runner->backend->unmap(runner->backend, &buffer->mapping);
    }
    *buffer = (struct nml_buffer){0};
}

static void flush(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_mapping *mapping = state;

    nml_flush_lines(mapping->data + from_byte, to_byte - from_byte);
}

int nml_buffer_flush_head(struct nml_runner *runner, const struct nml_buffer *buffer,
                          size_t size_bytes)
{
    const struct nml_setup_job job = {flush, &buffer->mapping, size_bytes};

    return nml_runner_work(runner, &buffer->setup_cpus, &job);
}

int nml_buffer_flush(struct nml_runner *runner, const struct nml_buffer *buffer)
{
    return nml_buffer_flush_head(runner, buffer, buffer->mapping.size_bytes);
}

bool nml_buffer_has_moved(struct nml_runner *runner, const struct nml_buffer *buffer)
{
    return !buffer->mapping.bound &&
           runner->backend->locate(runner->backend, &buffer->mapping).on_node_share <
               LEAST_SHARE_ON_NODE;
}
