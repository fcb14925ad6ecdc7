#include "import/split/compare.h"

#include <string.h>

#include "model/merge.h"

#define MOST_TABLES_COMPARED 8
/* Two runs on one machine in one state are closer than this. */
#define OTHER_STATE_RATIO 1.3

static bool hosts_differ(const struct nml_output_group *a, const struct nml_output_group *b)
{
    return a->host_key && b->host_key &&
           (a->host_key != b->host_key || nml_domains_differ(a->first.host, b->first.host));
}

/* 1, 0 or -ENOMEM. */
static int contradict(const struct nml_output_group *a, const struct nml_output_group *b,
                      struct nml_error *why)
{
    const int rc = nml_snapshot_compare(a->snapshot, b->snapshot, why);

    return rc == -EINVAL ? 1 : rc;
}

static bool matrices_differ(const struct nml_measurement *a, const struct nml_measurement *b)
{
    const bool same_test = a->kind == b->kind && UINT32_C(1) << a->kind & NML_MATRIX_KINDS &&
                           a->conditions.pattern == b->conditions.pattern &&
                           a->conditions.traffic == b->conditions.traffic;

    for (size_t i = 0; same_test && i < NML_MIN(a->points.count, b->points.count); i++) {
        const struct nml_point *ours = &a->points.items[i];
        const struct nml_point *theirs = &b->points.items[i];

        if (ours->cpu_node == ours->memory_node && ours->cpu_node == theirs->cpu_node &&
            ours->memory_node == theirs->memory_node &&
            NML_MAX(ours->value, theirs->value) >
                OTHER_STATE_RATIO * NML_MIN(ours->value, theirs->value)) {
            return true;
        }
    }
    return false;
}

/* Whether text introduces a matrix whose local figures are far from the runs just before. */
static bool measures_otherwise(const struct nml_output_group *group,
                               const struct nml_output_group *next)
{
    const struct nml_snapshot *ours = group->snapshot;
    const struct nml_snapshot *theirs = next->snapshot;
    const size_t count = next->first.heading.kind && group->kinds & next->kinds & NML_MATRIX_KINDS
                             ? ours->measurements.count
                             : 0;

    for (size_t i = count - NML_MIN(count, MOST_TABLES_COMPARED); i < count; i++) {
        for (size_t j = 0; j < NML_MIN(theirs->measurements.count, MOST_TABLES_COMPARED); j++) {
            if (matrices_differ(&ours->measurements.items[i], &theirs->measurements.items[j])) {
                return true;
            }
        }
    }
    return false;
}

static bool has_other_model(const struct nml_output_group *titled,
                            const struct nml_output_group *other)
{
    const char *model = other->snapshot->machine.model;

    return titled->first.heading.kind == NML_MODEL && model && strpbrk(model, "0123456789") &&
           !titled->snapshot->machine.model &&
           !nml_words_name_model(titled->first.heading.words, model);
}

/* "## Dell" and "## HPE", each over a matrix of the same kind. */
static bool is_titled_apart(const struct nml_output_group *machine,
                            const struct nml_output_group *section)
{
    const struct nml_heading *ours = &machine->first.heading;
    const struct nml_heading *theirs = &section->first.heading;

    return ours->kind >= NML_TITLE && theirs->kind == NML_TITLE && !section->host_key &&
           machine->kinds & section->kinds & NML_MATRIX_KINDS &&
           machine->title_key != section->title_key;
}

bool nml_outputs_are_mentioned(const struct nml_output_group *machine,
                               const struct nml_output_group *section)
{
    const char *theirs = section->snapshot->machine.model;
    const char *ours = machine->snapshot->machine.model;

    if (machine->kinds & section->kinds) {
        return false;
    }
    if (theirs) {
        return ours ? !machine->host_key && !nml_outputs_share_traits(machine, section) &&
                          nml_words_name_model((struct nml_words){theirs, strlen(theirs)}, ours)
                    : nml_words_name_model(machine->first.heading.words, theirs);
    }
    return (section->first.heading.kind > NML_PROSE &&
            nml_words_name_model(section->first.heading.words, ours)) ||
           nml_words_name_model(section->first.lead, ours);
}

int nml_outputs_are_apart(const struct nml_output_group *machine,
                          const struct nml_output_group *section, struct nml_error *why)
{
    /* Runs of an RDMA test are judged by comparing them, so they stay together. */
    const uint32_t tables = machine->kinds & section->kinds;
    const bool repeats =
        nml_outputs_share_traits(machine, section) || (tables & ~(UINT32_C(1) << NML_RDMA));
    const struct nml_heading *heading = &section->first.heading;
    int rc;

    if (hosts_differ(machine, section)) {
        return NML_FAIL(why, 1, "its host is %.*s, not %.*s", (int)section->first.host.length,
                        section->first.host.start, (int)machine->first.host.length,
                        machine->first.host.start);
    }
    rc = contradict(machine, section, why);
    if (rc != 0) {
        return rc;
    }
    /* The other server of an RDMA test is only its peer. */
    if (heading->kind == NML_ANOTHER && section->kinds != UINT32_C(1) << NML_RDMA &&
        !(section->host_key && machine->host_key) && !nml_outputs_are_mentioned(machine, section)) {
        return NML_FAIL(why, 1, "the text before it says so");
    }
    if (has_other_model(machine, section) || has_other_model(section, machine)) {
        return NML_FAIL(why, 1, "a heading names another processor");
    }
    if (is_titled_apart(machine, section) ||
        (section->heading_key && section->heading_key != machine->heading_key &&
         section->heading_key != machine->host_key &&
         (repeats ||
          (heading->kind >= NML_LABEL && heading->kind == machine->first.heading.kind)))) {
        return NML_FAIL(why, 1, "it has the heading '%.*s'", (int)heading->words.length,
                        heading->words.start);
    }
    if (measures_otherwise(machine, section)) {
        return NML_FAIL(why, 1, "the same test gives other figures");
    }
    /* With the same figures, it is only quoted again. */
    return nml_outputs_share_traits(machine, section) && tables &&
           machine->figures_hash != section->figures_hash &&
           NML_FAIL(why, 1, "it describes a machine again, and has other figures");
}

/* A weak heading counts only for what the machine lacks: "Before" may stand under each of two. */
bool nml_outputs_have_heading_of(const struct nml_output_group *machine,
                                 const struct nml_output_group *section)
{
    const enum nml_heading_kind kind = section->first.heading.kind;

    if (kind < NML_TITLE || kind == NML_ANOTHER || hosts_differ(machine, section)) {
        return false;
    }
    return kind >= NML_LABEL
               ? section->heading_key == machine->heading_key ||
                     section->heading_key == machine->host_key
               : section->title_key == machine->title_key && !(machine->kinds & section->kinds) &&
                     !nml_outputs_share_traits(machine, section);
}

bool nml_outputs_are_called(const struct nml_output_group *machine,
                            const struct nml_output_group *section)
{
    return (section->host_key && section->host_key == machine->host_key &&
            !hosts_differ(machine, section)) ||
           nml_outputs_have_heading_of(machine, section);
}

int nml_outputs_are_interrupted(const struct nml_output_group *group,
                                const struct nml_output_group *next)
{
    struct nml_error why;

    if (!group->snapshot) {
        return 0;
    }
    if (hosts_differ(group, next) || nml_outputs_share_traits(group, next) ||
        (group->first.tool_index == next->first.tool_index && group->kinds & next->kinds) ||
        measures_otherwise(group, next)) {
        return 1;
    }
    return contradict(group, next, &why);
}
