/* Nodes that are full while another has room. If all are full of cache, that is Linux at work. */
#include "base/units.h"
#include "diagnose/rules/pressure/nodes.h"

/* Of a node's size: the room that makes it an alternative, and the cache that relieves it. */
#define ROOMY_SHARE 0.25
#define RELIEF_SHARE 0.1
#define MOST_NODES_DESCRIBED 4

enum filling {
    NOT_FULL,
    PROGRAMS,
    CACHE,
    /* Programs and a fair amount of cache; or the kernel's own memory, as for ZFS. */
    MIXED,
    UNTOLD,
    FILLING_COUNT,
};

static double share_of(const struct nml_node *node, int64_t bytes)
{
    return (double)NML_MAX(bytes, 0) /
           (double)(node->memory_bytes - NML_MAX(nml_node_huge_bytes(node), 0));
}

static enum filling filling_of(const struct nml_node *node)
{
    const struct nml_node_usage *usage = &node->usage;
    double cache;

    if (!nml_node_is_for_all(node) || !nml_node_is_full(node)) {
        return NOT_FULL;
    }
    if (usage->cache_bytes < 0) {
        return UNTOLD;
    }
    cache = share_of(node, usage->cache_bytes) + share_of(node, usage->reclaimable_slab_bytes);
    if (cache >= 0.5) {
        return CACHE;
    }
    return cache < RELIEF_SHARE &&
                   share_of(node, usage->anonymous_bytes) + share_of(node, usage->shmem_bytes) >=
                       0.5
               ? PROGRAMS
               : MIXED;
}

/* Another node's cache is room for programs, but not for more cache. */
static int64_t room_for(enum filling filling, const struct nml_node *node)
{
    return filling == PROGRAMS ? NML_MAX(nml_node_room_bytes(node), node->usage.free_bytes)
                               : node->usage.free_bytes;
}

static const struct nml_node *roomiest(const struct nml_machine *machine, enum filling filling)
{
    const struct nml_node *best = NULL;

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_node_is_for_all(node) && node->memory_bytes > 0 &&
            share_of(node, room_for(filling, node)) >= ROOMY_SHARE &&
            (!best || room_for(filling, node) > room_for(filling, best))) {
            best = node;
        }
    }
    return best;
}

static void describe(struct nml_check *check, const struct nml_node *node)
{
    const struct nml_node_usage *usage = &node->usage;
    const struct {
        const char *format;
        int64_t bytes;
    } uses[] = {
        {TR("%s of page cache"), usage->cache_bytes},
        {TR("%s of programs' memory"), usage->anonymous_bytes},
        {TR("%s of shared memory and tmpfs"), usage->shmem_bytes},
        {TR("%s of the kernel's caches"), usage->reclaimable_slab_bytes},
        {TR("%s of huge pages"), nml_node_huge_bytes(node)},
    };
    struct nml_phrase list = nml_phrase_of(TR("%s free"), nml_size_phrase(usage->free_bytes).text);

    for (size_t i = 0; i < NML_COUNT(uses); i++) {
        if (uses[i].bytes > node->memory_bytes / 100) {
            nml_phrase_append(
                &list, TR(", "),
                nml_phrase_fill(uses[i].format, nml_size_phrase(uses[i].bytes).text).text);
        }
    }
    nml_check_say(check, NML_EVIDENCE, TR("Node %d has %s: %s."), node->id,
                  nml_size_phrase(node->memory_bytes).text, list.text);
}

/* `example` is one of the full nodes. */
static void give_remedy(struct nml_check *check, enum filling filling,
                        const struct nml_node *example)
{
    const bool slab = share_of(example, example->usage.reclaimable_slab_bytes) >= RELIEF_SHARE;

    if (filling == UNTOLD) {
        nml_check_say(check, NML_REMEDY,
                      TR("To tell page cache from programs and huge pages, add the output of:"));
        nml_check_add_command(check, "numastat -m");
    } else if (slab || share_of(example, nml_node_droppable_bytes(example)) >= RELIEF_SHARE) {
        nml_check_say(check, NML_REMEDY,
                      TR("Drop the cache at a quiet time, since every node's files will have to be "
                         "read from disk again:"));
        nml_check_add_command(check, "sync && %ssysctl vm.drop_caches=%d", nml_check_sudo(check),
                              slab ? 3 : 1);
        nml_advise_spreading(
            check, TR("To keep it even, spread the memory of whatever reads or writes the most:"));
    } else {
        if (share_of(example, example->usage.shmem_bytes) >= RELIEF_SHARE) {
            nml_check_say(check, NML_REMEDY,
                          TR("Files in tmpfs, such as /dev/shm, stay until they are removed."));
        }
        nml_advise_spreading(check, TR("Start some of the programs on other nodes, or restart "
                                       "the largest with its memory spread out:"));
    }
}

static void report(struct nml_check *check, enum filling filling, const struct nml_node *other)
{
    const struct nml_node *example = NULL;
    struct nml_idset nodes = {0};
    int count = 0;

    NML_FOR_EACH (node, check->machine->nodes) {
        /* A small node's room is of little use to a large one. */
        if (filling_of(node) == filling &&
            share_of(node, room_for(filling, other)) >= RELIEF_SHARE) {
            nml_idset_add(&nodes, node->id);
            example = example ? example : node;
            count++;
        }
    }
    if (!example) {
        return;
    }
    nml_check_report(check, filling == PROGRAMS ? NML_PROBLEM : NML_ADVICE,
                     filling == UNTOLD || other->cpus.unknown ? NML_LIKELY : NML_CERTAIN, &nodes);
    nml_check_say(check, NML_SUMMARY,
                  filling == CACHE ? TRN("%s is full of page cache while node %d has room",
                                         "%s are full of page cache while node %d has room", count)
                                   : TRN("%s is full while node %d has room",
                                         "%s are full while node %d has room", count),
                  nml_idset_told("node", &nodes).text, other->id);
    count = 0;
    NML_FOR_EACH (node, check->machine->nodes) {
        if (nml_idset_has(&nodes, node->id) && count++ < MOST_NODES_DESCRIBED) {
            describe(check, node);
        }
    }
    describe(check, other);
    nml_check_say(check, NML_COST,
                  check->snapshot->settings.zone_reclaim_mode > 0
                      ? TR("Programs on a full node wait for the kernel to reclaim memory.")
                      : TR("Programs on a full node get new memory from other nodes, which is "
                           "slower."));
    if (filling == PROGRAMS) {
        nml_check_say(check, NML_COST, TR("One that is bound to it is swapped out or killed."));
    }
    give_remedy(check, filling, example);
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    bool known = machine->nodes.count > 1;

    if (!nml_may_spill(machine)) {
        return;
    }
    for (enum filling filling = PROGRAMS; filling < FILLING_COUNT; filling++) {
        const struct nml_node *other = roomiest(machine, filling);

        if (other) {
            report(check, filling, other);
        }
    }
    NML_FOR_EACH (node, machine->nodes) {
        known &=
            !nml_node_is_ordinary(node) || (node->usage.free_bytes >= 0 && node->memory_bytes > 0);
    }
    if (!check->finding && !known) {
        nml_skip_for_output(check, TR("the nodes' free memory is unknown; add the output of:"),
                            "numastat -m");
    }
}

const struct nml_rule nml_node_memory_exhausted_rule = {
    .id = "node-memory-exhausted",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
};
