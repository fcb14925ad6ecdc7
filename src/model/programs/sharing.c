#include "model/programs/sharing.h"

#define MOST_PAIRS (1 << 18)
#define MOST_PLACEMENTS 16

static const char *const vias[] = {
    [NML_VIA_MEMORY] = "memory",
    [NML_VIA_FUTEX] = "futex",
    [NML_VIA_PIPE] = "pipe",
    [NML_VIA_EVENTFD] = "eventfd",
    [NML_VIA_UNIX_SOCKET] = "unix-socket",
    [NML_VIA_IP_SOCKET] = "ip-socket",
};
const struct nml_names nml_via_names = NML_NAMES(vias);

static const char *const placement_kinds[] = {[NML_BY_L3] = "l3-groups", [NML_BY_CORE] = "cores"};
const struct nml_names nml_proposal_kind_names = NML_NAMES(placement_kinds);

static const char *const effects[] = {
    [NML_FASTER] = "faster",
    [NML_NO_DIFFERENT] = "tied",
    [NML_SLOWER] = "slower",
    [NML_EFFECT_UNKNOWN] = "unknown",
};
const struct nml_names nml_effect_names = NML_NAMES(effects);

static const char *const doubts[] = {
    [NML_DOUBT_NO_GROUPS] = "no-groups", [NML_DOUBT_PINNED] = "pinned",
    [NML_DOUBT_NO_CHOICE] = "no-choice", [NML_DOUBT_DRY_RUN] = "dry-run",
    [NML_DOUBT_UNPROVEN] = "unproven",   [NML_DOUBT_NO_SIGN] = "no-sign",
    [NML_DOUBT_NOISY] = "noisy",         [NML_DOUBT_ONE_SLOWER] = "one-group-slower",
    [NML_DOUBT_CUT_SHORT] = "cut-short",
};
const struct nml_names nml_doubt_names = NML_NAMES(doubts);

static const char *const signs[] = {
    [NML_SIGN_INDICES] = "indices",
    [NML_SIGN_IO] = "io",
    [NML_SIGN_COMMAND] = "command",
};
static const struct nml_names sign_names = NML_NAMES(signs);

static const struct nml_field sharer_fields[] = {
    NML_FIELD(nml_sharer, id, NML_REQUIRED),
    NML_FIELD(nml_sharer, pid, NML_NULLABLE),
    NML_FIELD(nml_sharer, name, NML_NULLABLE),
    NML_FIELD(nml_sharer, cpu, NML_NULLABLE),
    NML_FIELD(nml_sharer, busy, NML_NULLABLE),
    NML_FIELD(nml_sharer, waiting, NML_NULLABLE),
    NML_FIELD(nml_sharer, sleeps_per_second, NML_NULLABLE),
    NML_FIELD(nml_sharer, samples, NML_NULLABLE),
    NML_FIELD(nml_sharer, allowed_cpus, NML_NULLABLE),
    NML_FIELD(nml_sharer, pinned, NML_NULLABLE),
    NML_FIELD(nml_sharer, memory_node, NML_OPTIONAL),
    NML_FIELD(nml_sharer, device_node, NML_OPTIONAL),
};
const struct nml_schema nml_sharer_schema = NML_SCHEMA(nml_sharer, sharer_fields, NML_MOST_SHARERS);

static const struct nml_field pair_fields[] = {
    NML_FIELD(nml_pair, a, NML_REQUIRED),
    NML_FIELD(nml_pair, b, NML_REQUIRED),
    NML_FIELD(nml_pair, weight, NML_REQUIRED),
    NML_ENUM_FIELD(nml_pair, via, NML_NULLABLE, nml_via_names),
};
const struct nml_schema nml_pair_schema = NML_SCHEMA(nml_pair, pair_fields, MOST_PAIRS);

static const struct nml_field group_fields[] = {NML_FIELD(nml_thread_group, threads, NML_REQUIRED)};
const struct nml_schema nml_thread_group_schema =
    NML_SCHEMA(nml_thread_group, group_fields, NML_MOST_SHARERS);

static const struct nml_field sharing_fields[] = {
    NML_FIELD(nml_sharing, pid, NML_OPTIONAL),
    NML_FIELD(nml_sharing, name, NML_OPTIONAL),
    NML_FIELD(nml_sharing, seconds, NML_NULLABLE),
    NML_FIELD(nml_sharing, idle_threads, NML_NULLABLE),
    NML_RECORDS_FIELD(nml_sharing, groups, NML_NULLABLE, nml_thread_group_schema),
    NML_RECORDS_FIELD(nml_sharing, pairs, NML_NULLABLE, nml_pair_schema),
    NML_RECORDS_FIELD(nml_sharing, threads, NML_NULLABLE, nml_sharer_schema),
};
const struct nml_schema nml_sharing_schema = NML_SCHEMA(nml_sharing, sharing_fields, 0);

static const struct nml_field part_fields[] = {
    NML_FIELD(nml_assignment, threads, NML_REQUIRED),
    NML_FIELD(nml_assignment, cpus, NML_REQUIRED),
};
const struct nml_schema nml_assignment_schema =
    NML_SCHEMA(nml_assignment, part_fields, NML_MOST_SHARERS);

static const struct nml_field placement_fields[] = {
    NML_ENUM_FIELD(nml_proposal, kind, NML_REQUIRED, nml_proposal_kind_names),
    NML_RECORDS_FIELD(nml_proposal, parts, NML_REQUIRED, nml_assignment_schema),
    NML_ENUM_FIELD(nml_proposal, verdict, NML_NULLABLE, nml_effect_names),
    NML_FIELD(nml_proposal, gain, NML_NULLABLE),
    NML_FIELD(nml_proposal, low, NML_NULLABLE),
    NML_FIELD(nml_proposal, high, NML_NULLABLE),
    NML_ENUM_FIELD(nml_proposal, doubt, NML_NULLABLE, nml_doubt_names),
    NML_FIELD(nml_proposal, rounds, NML_NULLABLE),
};
const struct nml_schema nml_proposal_schema =
    NML_SCHEMA(nml_proposal, placement_fields, MOST_PLACEMENTS);

static const struct nml_field optimization_fields[] = {
    NML_ENUM_FIELD(nml_optimization, verdict, NML_NULLABLE, nml_effect_names),
    NML_FIELD(nml_optimization, gain, NML_NULLABLE),
    NML_FIELD(nml_optimization, low, NML_NULLABLE),
    NML_FIELD(nml_optimization, high, NML_NULLABLE),
    NML_FIELD(nml_optimization, kept, NML_NULLABLE),
    NML_ENUM_FIELD(nml_optimization, doubt, NML_NULLABLE, nml_doubt_names),
    NML_ENUM_FIELD(nml_optimization, chosen, NML_NULLABLE, nml_proposal_kind_names),
    NML_ENUM_FIELD(nml_optimization, measured_by, NML_NULLABLE, sign_names),
    NML_RECORDS_FIELD(nml_optimization, placements, NML_NULLABLE, nml_proposal_schema),
    NML_FIELD(nml_optimization, page_nodes, NML_OPTIONAL),
    NML_FIELD(nml_optimization, undo, NML_OPTIONAL),
};
const struct nml_schema nml_optimization_schema =
    NML_SCHEMA(nml_optimization, optimization_fields, 0);

const struct nml_sharer *nml_sharer_of(const struct nml_sharing *sharing, int id)
{
    NML_FOR_EACH (thread, sharing->threads) {
        if (thread->id == id) {
            return thread;
        }
    }
    return NULL;
}

const struct nml_thread_group *nml_group_of(const struct nml_sharing *sharing, int id)
{
    NML_FOR_EACH (group, sharing->groups) {
        if (nml_ids_have(&group->threads, id)) {
            return group;
        }
    }
    return NULL;
}

const struct nml_assignment *nml_assignment_of(const struct nml_proposal *placement, int id)
{
    NML_FOR_EACH (part, placement->parts) {
        if (nml_ids_have(&part->threads, id)) {
            return part;
        }
    }
    return NULL;
}

const struct nml_proposal *nml_chosen_placement(const struct nml_optimization *optimization)
{
    NML_FOR_EACH (placement, optimization->placements) {
        if (placement->kind == optimization->chosen) {
            return placement;
        }
    }
    return NULL;
}
