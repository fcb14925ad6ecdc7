#include "measure/probes/lookout.h"

#include "base/units.h"
#include "discover/room.h"
#include "os/cgroup.h"
#include "os/cpu.h"

/* Of the room, the part that buffers may take where a kill would take others along. */
#define SMALL_SHARE_ONE_IN 4

/* Faster than a program faults pages in. The next look comes before it could reach the floor. */
#define FASTEST_GROWTH_BYTES_PER_NS 8
#define SHORTEST_PAUSE_NS NML_MS
#define LONGEST_PAUSE_NS (100 * NML_MS)
#define HIGHEST_FLOOR_BYTES NML_GIB

struct nml_lookout nml_lookout_of(const struct nml_root *root)
{
    return (struct nml_lookout){.root = root,
                                .shares_fate = nml_cgroup_shares_fate(root),
                                /* Version 1 writes a huge number for no limit. */
                                .has_cgroup_limit = nml_cgroup_room_bytes(root) < INT64_MAX / 2,
                                .due_ns = INT64_MAX};
}

/* Only the bounds that are cheap to read. */
static struct nml_room look(const struct nml_lookout *lookout)
{
    const int64_t host_bytes = nml_meminfo_bytes(lookout->root, "MemAvailable");
    const int64_t cgroup_bytes =
        lookout->has_cgroup_limit ? nml_cgroup_room_bytes(lookout->root) : INT64_MAX / 2;

    return host_bytes >= 0 && host_bytes < cgroup_bytes
               ? (struct nml_room){host_bytes, "the host's available memory"}
               : (struct nml_room){cgroup_bytes, "the cgroup's memory limit"};
}

struct nml_room nml_lookout_room(const struct nml_lookout *lookout, int node)
{
    const struct nml_room room = nml_memory_room(lookout->root, node);
    const int64_t small_bytes =
        lookout->shares_fate
            ? (look(lookout).bytes + lookout->held_bytes) / SMALL_SHARE_ONE_IN - lookout->held_bytes
            : INT64_MAX;

    return room.bytes <= small_bytes
               ? room
               : (struct nml_room){NML_MAX(small_bytes, 0),
                                   "a quarter of the room (running out would kill the other "
                                   "programs of this pod or service)"};
}

static void set_due(struct nml_lookout *lookout, int64_t left_bytes)
{
    const int64_t pause_ns = (left_bytes - lookout->floor_bytes) / FASTEST_GROWTH_BYTES_PER_NS;

    lookout->due_ns =
        nml_now_ns() + NML_MIN(NML_MAX(pause_ns, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
}

void nml_lookout_add(struct nml_lookout *lookout, size_t size_bytes)
{
    const int64_t left_bytes = look(lookout).bytes - (int64_t)size_bytes;

    lookout->held_bytes += (int64_t)size_bytes;
    lookout->floor_bytes =
        NML_MIN(left_bytes / (lookout->shares_fate ? 2 : 8), HIGHEST_FLOOR_BYTES);
    set_due(lookout, left_bytes);
}

void nml_lookout_remove(struct nml_lookout *lookout, size_t size_bytes)
{
    lookout->held_bytes -= (int64_t)size_bytes;
    lookout->due_ns = lookout->held_bytes > 0 ? lookout->due_ns : INT64_MAX;
}

int nml_lookout_check(struct nml_lookout *lookout, struct nml_error *error)
{
    struct nml_room room;

    if (!lookout || nml_now_ns() < lookout->due_ns) {
        return 0;
    }
    room = look(lookout);
    if (room.bytes < lookout->floor_bytes) {
        return NML_FAIL(error, -ENOBUFS,
                        "other programs grew until %s left only %s, so numalens gave its memory "
                        "back; try again when they are steady",
                        room.bound, nml_size_phrase(room.bytes).text);
    }
    set_due(lookout, room.bytes);
    return 0;
}
