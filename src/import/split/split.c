#include "import/split/split.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "model/merge.h"

#define MOST_DEVICES 1024
/* A write-up has a few machines. Only a host's name is looked for among thousands. */
#define MOST_MACHINES_SEARCHED 16
#define MOST_TABLES_COMPARED 8
#define MOST_NOTES 8
/* Two runs on one machine in one state are closer than this. */
#define OTHER_STATE_RATIO 1.3
/* Each merge goes through a machine's nodes and devices, so those of large ones are counted. */
#define LARGE_MACHINE_PARTS 64
#define MOST_PARTS_MERGED 131072
#define MATRICES (UINT32_C(1) << NML_LATENCY_MATRIX | UINT32_C(1) << NML_BANDWIDTH_MATRIX)

/* What a tool's output says of a machine. One machine seldom has the same said twice. */
enum trait {
    PROCESSOR = 1,
    NODE_CPUS = 2,
    NODE_SIZES = 4,
    DISTANCES = 8,
    DIMMS = 16,
    COMMAND_LINE = 32,
};

/* Outputs that are taken to be one machine's: an output, a passage, a section or a machine. */
struct group {
    /* NULL if it is empty. */
    struct nml_snapshot *snapshot;
    /* Of its first output. */
    struct nml_output first;
    uint64_t host_key;
    /* Of a heading that names a state or more; and of the first one, if it is a title or more. */
    uint64_t heading_key;
    uint64_t title_key;
    int last_line;
    uint8_t traits[NML_MOST_IMPORTERS];
    /* A bit for each kind of measurement; and for those that it has from several outputs. */
    uint32_t kinds;
    uint32_t repeated_kinds;
    uint64_t figures_hash;
    /* The first table that prose separates from the description before it, or 0. */
    int loose_line;
    /* Of a machine: its earlier stretches of lines, where the latest began, and why it is apart. */
    struct nml_text lines;
    int stretch_line;
    char *difference;
};

struct nml_splitter {
    struct group passage;
    struct group section;
    NML_LIST(struct group) machines;
    /* The machine that the last section went to. */
    size_t current;
    size_t measurement_count;
    size_t parts_merged;
    struct nml_strings *notes;
    int note_count;
    struct nml_error *error;
};

_Static_assert(NML_KIND_COUNT <= 32, "a group has a bit for each kind");

static uint8_t traits_of(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    unsigned traits = (machine->model || machine->counts.cpus >= 0 ? PROCESSOR : 0) |
                      (machine->dimms_listed == NML_ALL_SLOTS ? DIMMS : 0) |
                      (snapshot->settings.kernel_command_line ? COMMAND_LINE : 0);

    /* Only the first node counts, so that a listing in two pieces repeats nothing. */
    if (machine->nodes.count > 0 && machine->nodes.items->id == 0) {
        const struct nml_node *node = machine->nodes.items;

        traits |= (node->cpus.unknown ? 0 : NODE_CPUS) | (node->memory_bytes < 0 ? 0 : NODE_SIZES) |
                  (node->distances.unknown ? 0 : DISTANCES);
    }
    return snapshot->measurements.count > 0 ? 0 : (uint8_t)traits;
}

static struct group group_of(const struct nml_output *output)
{
    struct group group = {.snapshot = output->snapshot,
                          .first = *output,
                          .last_line = output->last_line,
                          .stretch_line = output->first_line};

    if (group.first.host.length == 0 && output->heading.kind == NML_HOST) {
        group.first.host = output->heading.words;
    }
    group.host_key = nml_name_key(group.first.host);
    group.heading_key = output->heading.kind >= NML_STATE ? nml_name_key(output->heading.words) : 0;
    group.title_key = output->heading.kind >= NML_TITLE ? nml_name_key(output->heading.words) : 0;
    group.traits[output->tool_index] = traits_of(output->snapshot);
    NML_FOR_EACH (measurement, output->snapshot->measurements) {
        const uint32_t bit = UINT32_C(1) << measurement->kind;

        /* The others come several at a time from one run: a sweep for each stride. */
        if (bit & MATRICES || (measurement->kind == NML_LATENCY_BY_CPU &&
                               nml_measurement_is_from(measurement, "lat_mem_rd"))) {
            group.repeated_kinds |= group.kinds & bit;
        }
        group.kinds |= bit;
        NML_FOR_EACH (point, measurement->points) {
            group.figures_hash += nml_hash((uint64_t)(point->value * 1e3));
        }
    }
    return group;
}

static void release(struct group *group)
{
    nml_snapshot_free(group->snapshot);
    nml_text_release(&group->lines);
    free(group->difference);
    *group = (struct group){0};
}

static bool share_traits(const struct group *a, const struct group *b)
{
    uint8_t shared = 0;

    for (size_t i = 0; i < NML_MOST_IMPORTERS; i++) {
        shared |= a->traits[i] & b->traits[i];
    }
    return shared != 0;
}

static bool is_described(const struct group *group)
{
    return share_traits(group, group);
}

static struct nml_phrase name_lines(int first, int last)
{
    return first == last ? nml_phrase_of("line %d", first)
                         : nml_phrase_of("lines %d-%d", first, last);
}

static bool hosts_differ(const struct group *a, const struct group *b)
{
    return a->host_key && b->host_key &&
           (a->host_key != b->host_key || nml_domains_differ(a->first.host, b->first.host));
}

static bool contradict(const struct group *a, const struct group *b, struct nml_error *why)
{
    return nml_snapshot_compare(a->snapshot, b->snapshot, why) < 0;
}

static bool matrices_differ(const struct nml_measurement *a, const struct nml_measurement *b)
{
    const bool same_test = a->kind == b->kind && UINT32_C(1) << a->kind & MATRICES &&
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

/* Whether text introduces a matrix whose local figures are far from those of the runs just before.
 */
static bool measures_otherwise(const struct group *group, const struct group *next)
{
    const struct nml_snapshot *ours = group->snapshot;
    const struct nml_snapshot *theirs = next->snapshot;
    const size_t count = next->first.heading.kind && group->kinds & next->kinds & MATRICES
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

static int count_merge(struct nml_splitter *splitter, const struct nml_machine *machine)
{
    const size_t parts = machine->devices.count + machine->nodes.count;

    splitter->parts_merged += parts > LARGE_MACHINE_PARTS ? parts : 0;
    if (machine->devices.count > MOST_DEVICES) {
        return NML_FAIL(splitter->error, -EINVAL,
                        "a machine has more than %d devices, the most that numalens reads; leave "
                        "out those that do not matter",
                        MOST_DEVICES);
    }
    return splitter->parts_merged > MOST_PARTS_MERGED
               ? NML_FAIL(splitter->error, -EINVAL,
                          "it has too many outputs for machines of more than %d nodes and devices; "
                          "split it into smaller files",
                          LARGE_MACHINE_PARTS)
               : 0;
}

/* Empties from. */
static int absorb(struct nml_splitter *splitter, struct group *into, struct group *from)
{
    int rc;

    if (!into->snapshot) {
        *into = *from;
        *from = (struct group){0};
        return count_merge(splitter, &into->snapshot->machine);
    }
    if (!into->loose_line && from->kinds && !is_described(from) && !from->host_key &&
        from->first.heading.kind != NML_NO_HEADING) {
        into->loose_line = from->first.first_line;
    }
    into->loose_line = into->loose_line ? into->loose_line : from->loose_line;
    into->repeated_kinds |= from->repeated_kinds | (into->kinds & from->kinds);
    into->kinds |= from->kinds;
    into->figures_hash += from->figures_hash;
    into->last_line = NML_MAX(into->last_line, from->last_line);
    for (size_t i = 0; i < NML_MOST_IMPORTERS; i++) {
        into->traits[i] |= from->traits[i];
    }
    if (!into->host_key) {
        into->first.host = from->first.host;
        into->host_key = from->host_key;
    }
    if (!into->heading_key && from->heading_key) {
        into->first.heading = from->first.heading;
        into->heading_key = from->heading_key;
    } else if (into->first.heading.kind == NML_STATE && from->first.heading.kind == NML_STATE &&
               into->heading_key != from->heading_key) {
        /* It has both states now, so neither names it. */
        into->first.heading.kind = NML_TOPIC;
        into->heading_key = 0;
    }
    rc = nml_snapshot_merge(into->snapshot, from->snapshot, splitter->error);
    release(from);
    return rc < 0 ? rc : count_merge(splitter, &into->snapshot->machine);
}

static bool has_other_model(const struct group *titled, const struct group *other)
{
    const char *model = other->snapshot->machine.model;

    return titled->first.heading.kind == NML_MODEL && model && strpbrk(model, "0123456789") &&
           !titled->snapshot->machine.model &&
           !nml_words_name_model(titled->first.heading.words, model);
}

/* "## Dell" and "## HPE", each over a matrix of the same kind. */
static bool is_titled_apart(const struct group *machine, const struct group *section)
{
    const struct nml_heading *ours = &machine->first.heading;
    const struct nml_heading *theirs = &section->first.heading;

    return ours->kind >= NML_TITLE && theirs->kind == NML_TITLE && !section->host_key &&
           machine->kinds & section->kinds & MATRICES && machine->title_key != section->title_key;
}

/* Whether a heading or a sentence gives one the processor of the other. */
static bool is_mentioned(const struct group *machine, const struct group *section)
{
    const char *theirs = section->snapshot->machine.model;
    const char *ours = machine->snapshot->machine.model;

    if (machine->kinds & section->kinds) {
        return false;
    }
    if (theirs) {
        return ours ? !machine->host_key && !share_traits(machine, section) &&
                          nml_words_name_model((struct nml_words){theirs, strlen(theirs)}, ours)
                    : nml_words_name_model(machine->first.heading.words, theirs);
    }
    return (section->first.heading.kind > NML_PROSE &&
            nml_words_name_model(section->first.heading.words, ours)) ||
           nml_words_name_model(section->first.lead, ours);
}

/* Whether a section is another machine's or another state's. why gets the reason. */
static bool is_apart(const struct group *machine, const struct group *section,
                     struct nml_error *why)
{
    /* Runs of an RDMA test are judged by comparing them, so they stay together. */
    const uint32_t tables = machine->kinds & section->kinds;
    const bool repeats = share_traits(machine, section) || (tables & ~(UINT32_C(1) << NML_RDMA));
    const struct nml_heading *heading = &section->first.heading;

    if (hosts_differ(machine, section)) {
        return NML_FAIL(why, true, "its host is %.*s, not %.*s", (int)section->first.host.length,
                        section->first.host.start, (int)machine->first.host.length,
                        machine->first.host.start);
    }
    if (contradict(machine, section, why)) {
        return true;
    }
    /* The other server of an RDMA test is only its peer. */
    if (heading->kind == NML_ANOTHER && section->kinds != UINT32_C(1) << NML_RDMA &&
        !(section->host_key && machine->host_key) && !is_mentioned(machine, section)) {
        return NML_FAIL(why, true, "the text before it says so");
    }
    if (has_other_model(machine, section) || has_other_model(section, machine)) {
        return NML_FAIL(why, true, "a heading names another processor");
    }
    if (is_titled_apart(machine, section) ||
        (section->heading_key && section->heading_key != machine->heading_key &&
         section->heading_key != machine->host_key &&
         (repeats ||
          (heading->kind >= NML_LABEL && heading->kind == machine->first.heading.kind)))) {
        return NML_FAIL(why, true, "it has the heading '%.*s'", (int)heading->words.length,
                        heading->words.start);
    }
    if (measures_otherwise(machine, section)) {
        return NML_FAIL(why, true, "the same test gives other figures");
    }
    /* With the same figures, it is only quoted again. */
    return share_traits(machine, section) && tables &&
           machine->figures_hash != section->figures_hash &&
           NML_FAIL(why, true, "it describes a machine again, and has other figures");
}

/* A weak heading counts only for what the machine lacks: "Before" may stand under each of two. */
static bool has_its_heading(const struct group *machine, const struct group *section)
{
    const enum nml_heading_kind kind = section->first.heading.kind;

    if (kind < NML_TITLE || kind == NML_ANOTHER || hosts_differ(machine, section)) {
        return false;
    }
    return kind >= NML_LABEL
               ? section->heading_key == machine->heading_key ||
                     section->heading_key == machine->host_key
               : section->title_key == machine->title_key && !(machine->kinds & section->kinds) &&
                     !share_traits(machine, section);
}

static bool is_called(const struct group *machine, const struct group *section)
{
    return (section->host_key && section->host_key == machine->host_key &&
            !hosts_differ(machine, section)) ||
           has_its_heading(machine, section);
}

/* The machine that a section is meant for, unless is_apart says otherwise. */
static size_t find_machine(const struct nml_splitter *splitter, const struct group *section)
{
    const size_t count = splitter->machines.count;
    size_t found = splitter->current;
    int mentions = 0;

    for (size_t i = count; i-- > count - NML_MIN(count, MOST_MACHINES_SEARCHED);) {
        if (has_its_heading(&splitter->machines.items[i], section)) {
            return i;
        }
    }
    for (size_t i = count; i-- > 0;) {
        if (is_called(&splitter->machines.items[i], section)) {
            return i;
        }
    }
    /* Prose under one machine's heading may well compare it with another. */
    if (section->first.heading.kind <= NML_PROSE && splitter->machines.items[found].heading_key) {
        return found;
    }
    for (size_t i = count - NML_MIN(count, MOST_MACHINES_SEARCHED); i < count; i++) {
        if (is_mentioned(&splitter->machines.items[i], section)) {
            found = i;
            mentions++;
        }
    }
    return mentions == 1 ? found : splitter->current;
}

static int note_repetition(struct nml_splitter *splitter, const char *what)
{
    return splitter->note_count++ >= MOST_NOTES
               ? 0
               : nml_strings_add(splitter->notes,
                                 nml_phrase_of("%s; if they are from different machines, put a "
                                               "line such as '==> db01 <==' before each",
                                               what)
                                     .text);
}

static int join_machine(struct nml_splitter *splitter, size_t index, struct group *section)
{
    struct group *machine = &splitter->machines.items[index];
    const bool called = is_called(machine, section);
    const int loose_line = machine->loose_line;
    const bool placed = called || is_mentioned(machine, section);
    int rc = 0;

    if (!called && share_traits(machine, section)) {
        rc = note_repetition(
            splitter, nml_phrase_of("the output from line %d on agrees with that from line %d on, "
                                    "and both are taken as one machine's",
                                    section->first.first_line, machine->first.first_line)
                          .text);
    }
    if (rc == 0 && index != splitter->current && !called &&
        section->first.heading.kind == NML_PROSE && !section->snapshot->machine.model) {
        rc = nml_snapshot_warn(machine->snapshot,
                               "the output in %s is taken as this machine's, because the sentence "
                               "before it names this processor",
                               name_lines(section->first.first_line, section->last_line).text);
    }
    if (index != splitter->current && section->first.first_line > machine->last_line) {
        nml_text_printf(&machine->lines, "%d-%d, ", machine->stretch_line, machine->last_line);
        machine->stretch_line = section->first.first_line;
    }
    splitter->current = index;
    rc = rc < 0 ? rc : absorb(splitter, machine, section);
    machine->loose_line = placed ? loose_line : machine->loose_line;
    return rc;
}

static int close_section(struct nml_splitter *splitter)
{
    struct group *section = &splitter->section;
    struct nml_error why = {{0}};
    struct group *machine;
    int rc;

    if (!section->snapshot) {
        return 0;
    }
    if (splitter->machines.count > 0) {
        const size_t index = find_machine(splitter, section);

        if (!is_apart(&splitter->machines.items[index], section, &why)) {
            return join_machine(splitter, index, section);
        }
        if (index != splitter->current && !is_called(&splitter->machines.items[index], section) &&
            !is_apart(&splitter->machines.items[splitter->current], section, &why)) {
            return join_machine(splitter, splitter->current, section);
        }
    }
    if (splitter->machines.count == NML_MOST_MACHINES) {
        return NML_FAIL(splitter->error, -EINVAL,
                        "it has more than %d machines; split it into smaller files",
                        NML_MOST_MACHINES);
    }
    machine = NML_LIST_ADD(&splitter->machines);
    if (!machine) {
        return -ENOMEM;
    }
    splitter->current = splitter->machines.count - 1;
    rc = absorb(splitter, machine, section);
    return rc < 0 ? rc : nml_string_set(&machine->difference, why.message);
}

/* Whether next begins the round of commands again, or is plainly another machine's. */
static bool interrupts(const struct group *group, const struct group *next)
{
    struct nml_error why;

    return group->snapshot &&
           (hosts_differ(group, next) || share_traits(group, next) ||
            (group->first.tool_index == next->first.tool_index && group->kinds & next->kinds) ||
            measures_otherwise(group, next) || contradict(group, next, &why));
}

static int close_passage(struct nml_splitter *splitter)
{
    struct group *passage = &splitter->passage;
    const struct nml_words lead = passage->first.lead;
    int rc = 0;

    if (!passage->snapshot) {
        return 0;
    }
    /* A sentence with a number in it may name an earlier machine. */
    if (passage->first.heading.kind > NML_PROSE || interrupts(&splitter->section, passage) ||
        (lead.length > 0 && nml_words_name_model(lead, lead.start))) {
        rc = close_section(splitter);
    }
    return rc < 0 ? rc : absorb(splitter, &splitter->section, passage);
}

int nml_splitter_add(struct nml_splitter *splitter, const struct nml_output *output)
{
    struct group group = group_of(output);
    int rc = 0;

    splitter->measurement_count += output->snapshot->measurements.count;
    if (splitter->measurement_count > NML_MOST_MEASUREMENTS) {
        rc = NML_FAIL(splitter->error, -EINVAL,
                      "it has more than %d tables; split it into smaller files",
                      NML_MOST_MEASUREMENTS);
    } else if (output->heading.kind != NML_NO_HEADING || interrupts(&splitter->passage, &group)) {
        rc = close_passage(splitter);
    }
    rc = rc < 0 ? rc : absorb(splitter, &splitter->passage, &group);
    release(&group);
    return rc;
}

/* An earlier machine that has a description, lacks such tables, and has the nodes for them. */
static const struct group *find_rival(const struct nml_splitter *splitter,
                                      const struct group *machine)
{
    const size_t index = (size_t)(machine - splitter->machines.items);
    const int nodes = machine->kinds & MATRICES ? machine->snapshot->machine.counts.nodes : -1;

    for (size_t i = index; i-- > index - NML_MIN(index, MOST_MACHINES_SEARCHED);) {
        const struct group *other = &splitter->machines.items[i];
        const int other_nodes = other->snapshot->machine.counts.nodes;

        if (is_described(other) && !(other->kinds & machine->kinds) &&
            (nodes < 0 || other_nodes < 0 || nodes == other_nodes)) {
            return other;
        }
    }
    return NULL;
}

static int voice_doubts(struct nml_splitter *splitter, const struct group *machine)
{
    const bool bare = !is_described(machine) && !machine->host_key && !machine->heading_key;
    const struct group *rival = machine->kinds && (bare || machine->loose_line ||
                                                   (machine->repeated_kinds && !machine->host_key))
                                    ? find_rival(splitter, machine)
                                    : NULL;
    const struct nml_phrase lines = name_lines(
        machine->loose_line ? machine->loose_line : machine->first.first_line, machine->last_line);

    if (rival) {
        return nml_snapshot_warn(
            machine->snapshot,
            "it is unclear whose the tables in %s are: they are %s, but may be machine %zu's; to "
            "settle it, put a line such as '==> db01 <==' before each machine's outputs",
            lines.text, bare ? "judged on their own" : "taken as this machine's",
            (size_t)(rival - splitter->machines.items) + 1);
    }
    return machine->repeated_kinds
               ? note_repetition(
                     splitter,
                     nml_phrase_of("the runs of one test in %s are taken as one machine's",
                                   name_lines(machine->first.first_line, machine->last_line).text)
                         .text)
               : 0;
}

static int set_words(char **slot, struct nml_words words)
{
    return words.length > 0
               ? nml_string_set(slot, nml_phrase_of("%.*s", (int)words.length, words.start).text)
               : 0;
}

/* "Dell R740" names a machine, but "Describe the bug" does not. */
static bool is_short_title(struct nml_words title)
{
    const char *space = memchr(title.start, ' ', title.length);

    return !(*title.start & 0x80) && space == memrchr(title.start, ' ', title.length);
}

static int hand_over(struct group *machine, struct nml_excerpt *excerpt)
{
    const struct nml_heading *heading = &machine->first.heading;
    int rc = set_words(&excerpt->host, machine->first.host);

    if (rc == 0 && heading->kind >= NML_TITLE &&
        nml_name_key(heading->words) != machine->host_key &&
        (machine->heading_key ||
         (heading->kind == NML_TITLE && !machine->host_key && is_short_title(heading->words)))) {
        rc = set_words(&excerpt->heading, heading->words);
    }
    nml_text_printf(&machine->lines, machine->stretch_line < machine->last_line ? "%d-%d" : "%d",
                    machine->stretch_line, machine->last_line);
    excerpt->snapshot = machine->snapshot;
    excerpt->difference = machine->difference;
    machine->snapshot = NULL;
    machine->difference = NULL;
    return rc < 0 || machine->lines.failed ? -ENOMEM
                                           : nml_string_set(&excerpt->lines, machine->lines.data);
}

int nml_splitter_finish(struct nml_splitter *splitter, struct nml_excerpts *machines)
{
    int rc = close_passage(splitter);

    rc = rc < 0 ? rc : close_section(splitter);
    NML_FOR_EACH (machine, splitter->machines) {
        rc = rc < 0 ? rc : voice_doubts(splitter, machine);
    }
    for (size_t i = 0; rc == 0 && i < splitter->machines.count; i++) {
        struct nml_excerpt *excerpt = NML_LIST_ADD(machines);

        rc = excerpt ? hand_over(&splitter->machines.items[i], excerpt) : -ENOMEM;
    }
    return rc;
}

struct nml_splitter *nml_splitter_new(struct nml_strings *notes, struct nml_error *error)
{
    struct nml_splitter *splitter = calloc(1, sizeof(*splitter));

    if (splitter) {
        splitter->notes = notes;
        splitter->error = error;
    }
    return splitter;
}

void nml_splitter_free(struct nml_splitter *splitter)
{
    if (splitter) {
        release(&splitter->passage);
        release(&splitter->section);
        NML_FOR_EACH (machine, splitter->machines) {
            release(machine);
        }
        free(splitter->machines.items);
        free(splitter);
    }
}
