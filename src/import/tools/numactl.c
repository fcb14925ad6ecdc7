/* numactl -H, whole or in fragments. */
#include "import/tools/node_table.h"

#include <string.h>

#include "base/units.h"
#include "import/command.h"
#include "import/tools/cpu_list.h"
#include "model/host/topology.h"

#define LOCAL_DISTANCE 10
#define LARGEST_DISTANCE 255

/* In the order in which numactl prints them. The three for a node come for each in turn. */
enum kind {
    OTHER,
    AVAILABLE,
    CPUS,
    SIZE,
    FREE,
    DISTANCE_TITLE,
    DISTANCES,
};

struct line {
    enum kind kind;
    /* The node; for AVAILABLE, the node count. */
    int64_t number;
    const char *value;
};

struct reading {
    struct line last;
    /* It began with numactl's first line. */
    bool whole;
    /* Its command has a filter, such as head. */
    bool filtered;
    /* The length of the last list of CPUs that was not empty; and whether the next may be cut off.
     */
    int cpus_per_node;
    bool open_ended;
};

static bool is_about_node(enum kind kind)
{
    return kind >= CPUS && kind <= FREE;
}

static struct line split_line(const char *text)
{
    static const char *const keys[] = {[CPUS] = "cpus : ", [SIZE] = "size : ", [FREE] = "free : "};
    struct line line = {OTHER, 0, NULL};
    const char *rest = nml_scan(text, "node %d ", &line.number);

    for (unsigned kind = CPUS; rest && kind <= FREE; kind++) {
        if (nml_scan(rest, keys[kind])) {
            return (struct line){kind, line.number, nml_scan(rest, keys[kind])};
        }
    }
    line.value = nml_scan(text, "available : %d nodes (", &line.number);
    if (line.value) {
        line.kind = AVAILABLE;
    } else if (nml_scan(text, "node distances :") ||
               nml_scan(text, "No distance information available")) {
        line.kind = DISTANCE_TITLE;
    }
    return line;
}

static bool is_distance_header(const struct nml_paste *paste)
{
    int64_t id;

    return nml_is_number_row(nml_scan(paste->line, "node")) &&
           (nml_scan(paste->previous, "node distances") ||
            nml_scan(nml_paste_peek(paste, 1), "%d : %d", &id, &id));
}

static struct line this_line(const struct nml_paste *paste)
{
    return is_distance_header(paste) ? (struct line){DISTANCES, 0, nml_scan(paste->line, "node")}
                                     : split_line(paste->line);
}

static bool claims(const struct nml_paste *paste)
{
    return (*paste->line == 'n' || *paste->line == 'a') && this_line(paste).kind != OTHER;
}

static int read_available(struct nml_paste *paste, const char *list, int64_t count)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_text ids = {0};
    struct nml_idset nodes = {0};
    int rc;

    nml_text_add(&ids, list, strcspn(list, ")"));
    rc = nml_idset_parse_list(nml_text_string(&ids), &nodes);
    nml_text_release(&ids);
    if (count > NML_MAX_NODES || nml_idset_next(&nodes, NML_MAX_NODES - 1) >= 0) {
        return nml_paste_check_node(paste, NML_MAX_NODES);
    }
    if (rc < 0 || nml_idset_count(&nodes) != count) {
        return nml_paste_incomplete(paste, "the list of nodes does not match the node count");
    }
    machine->counts.nodes = (int)count;
    NML_FOR_EACH_ID (id, &nodes) {
        rc = nml_machine_add_node(machine, id) ? rc : -ENOMEM;
    }
    return rc;
}

static int count_words(const char *text)
{
    int count = *text != '\0';

    for (; (text = strchr(text, ' ')); text++) {
        count++;
    }
    return count;
}

/*
 * Mail breaks a long list at its spaces. A lone number may instead be another command's output,
 * unless numactl's next line follows it, or the node needs it to match the one before.
 */
static bool continues_list(const struct nml_paste *paste, const struct nml_text *list, int64_t node,
                           bool lacks_one)
{
    const char *next = nml_paste_peek(paste, 1);
    const char *last_word = list->length ? memrchr(list->data, ' ', list->length) : NULL;
    const struct line after = split_line(nml_paste_peek(paste, 2));
    int64_t last = INT64_MAX;
    int64_t first;

    if (list->length == 0 || list->data[list->length - 1] == ')' ||
        next[strspn(next, "0123456789,-() ")] || !nml_scan(next + (*next == '('), "%d", &first)) {
        return false;
    }
    if (list->data[list->length - 1] == ',' || *next == '(' ||
        (after.kind == CPUS ? after.number > node
                            : is_about_node(after.kind) && after.number == node)) {
        return true;
    }
    nml_scan(last_word ? last_word : list->data, " %d", &last);
    return first > last && nml_is_number_row(next) && (strchr(next, ' ') || lacks_one);
}

static int read_cpus(struct nml_paste *paste, struct reading *reading, const char *value,
                     struct nml_node *node)
{
    struct nml_text list = {0};
    int words = count_words(value);
    int count;
    int rc;

    nml_text_puts(&list, value);
    while (continues_list(paste, &list, node->id, words + 1 == reading->cpus_per_node)) {
        nml_paste_next(paste);
        nml_paste_use(paste);
        nml_text_printf(&list, " %s", paste->line);
        words += count_words(paste->line);
    }
    if (strstr(nml_text_string(&list), "...")) {
        node->has_cpus = NML_YES;
        return nml_text_release(&list);
    }
    rc = nml_read_cpu_list(paste, nml_text_string(&list), &node->cpus);
    count = nml_idset_count(&node->cpus);
    reading->open_ended =
        !strchr(nml_text_string(&list), ')') && (count == 0 || count != reading->cpus_per_node);
    reading->cpus_per_node = count > 0 ? count : reading->cpus_per_node;
    return nml_text_release(&list) < 0 ? -ENOMEM : rc;
}

static int read_size(struct nml_paste *paste, const char *value, struct nml_node *node)
{
    int64_t mib;

    if (nml_scan(value, "<not available>")) {
        return 0;
    }
    if (!nml_scan(value, "%d MB", &mib)) {
        return nml_paste_incomplete(paste, "the node's size does not end in MB");
    }
    if (mib > NML_LARGEST_NODE_BYTES / NML_MIB) {
        return nml_paste_refuse(paste, "the node's size is above %s, which no real node has",
                                nml_size_phrase(NML_LARGEST_NODE_BYTES).text);
    }
    node->memory_bytes = mib * NML_MIB;
    return 0;
}

/* Without its unit, the figure may have been cut off. */
static void read_free(const char *value, struct nml_node *node)
{
    int64_t mib;

    if (nml_scan(value, "%d MB", &mib) && mib <= NML_LARGEST_NODE_BYTES / NML_MIB) {
        node->usage.free_bytes = mib * NML_MIB;
    }
}

static int read_distance_row(struct nml_paste *paste, const struct nml_node_columns *columns,
                             const char *cells, struct nml_node *node)
{
    int count = 0;

    for (; count < columns->count; count++) {
        int64_t distance;

        cells = nml_scan(cells, " %d", &distance);
        if (!cells || distance < LOCAL_DISTANCE) {
            break;
        }
        if (distance > LARGEST_DISTANCE) {
            return nml_paste_refuse(paste, "a distance is above %d, the largest that Linux reports",
                                    LARGEST_DISTANCE);
        }
        if (nml_node_add_distance(node, columns->ids[count], distance) < 0) {
            return -ENOMEM;
        }
    }
    return nml_check_row_length(paste, columns, count, cells);
}

static int read_distances(struct nml_paste *paste, const char *ids, bool filtered)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_node_columns columns;
    int rc = nml_read_node_columns(paste, ids, &columns);
    struct nml_idset missing = columns.set;
    bool abridged = false;

    while (rc == 0 && !nml_idset_is_empty(&missing)) {
        const char *line = nml_paste_peek(paste, 1);
        int64_t id;
        const char *cells = nml_scan(line, "%d :", &id);

        if (!nml_is_ellipsis(line) &&
            (!cells || !nml_idset_has(&missing, (int)NML_MIN(id, NML_MAX_NODES)))) {
            break;
        }
        nml_paste_next(paste);
        nml_paste_use(paste);
        abridged |= !cells;
        if (cells) {
            nml_idset_remove(&missing, (int)id);
            rc = read_distance_row(paste, &columns, cells, nml_machine_node(machine, (int)id));
        }
    }
    /* grep for "node" leaves the header alone. No row shows that it is whole. */
    if (!abridged && nml_idset_equals(&missing, &columns.set)) {
        return rc;
    }
    if (rc == 0 && !abridged && !filtered && !nml_idset_is_empty(&missing)) {
        return nml_paste_incomplete(paste, nml_phrase_of("the distances from %s are missing",
                                                         nml_idset_named("node", &missing).text)
                                               .text);
    }
    machine->counts.nodes = machine->counts.nodes < 0 ? columns.count : machine->counts.nodes;
    return rc;
}

static int read_line(struct nml_paste *paste, struct reading *reading, const struct line *line)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_node *node;

    if (line->kind == AVAILABLE) {
        reading->whole = true;
        return read_available(paste, line->value, line->number);
    }
    if (!is_about_node(line->kind)) {
        return line->kind == DISTANCES ? read_distances(paste, line->value, reading->filtered) : 0;
    }
    if (nml_paste_check_node(paste, line->number) < 0) {
        return -EINVAL;
    }
    node = nml_machine_node(machine, (int)line->number);
    if (!node) {
        return -ENOMEM;
    }
    if (line->kind == CPUS) {
        return read_cpus(paste, reading, line->value, node);
    }
    if (line->kind == FREE) {
        read_free(line->value, node);
    }
    return line->kind == SIZE ? read_size(paste, line->value, node) : 0;
}

static int note_unknowns(struct nml_paste *paste)
{
    struct nml_idset unsized = {0};
    bool some_sized = false;
    bool cpus_known = false;

    NML_FOR_EACH (node, paste->part->machine.nodes) {
        some_sized |= node->memory_bytes >= 0;
        if (node->memory_bytes < 0) {
            nml_idset_add(&unsized, node->id);
            cpus_known |= !node->cpus.unknown;
        }
    }
    if (!some_sized || nml_idset_is_empty(&unsized)) {
        return 0;
    }
    return nml_paste_note(
        paste,
        cpus_known ? "the output is incomplete, so the memory of %s is unknown"
                   : "the output is incomplete, so the CPUs and memory of %s are unknown",
        nml_idset_named("node", &unsized).text);
}

static int conclude(struct nml_paste *paste, const struct reading *reading)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_idset cpus = {0};
    bool sized = false;

    machine->nodes_partial = NML_YES;
    if (machine->counts.nodes >= 0 && (int)machine->nodes.count > machine->counts.nodes) {
        return nml_paste_refuse(paste,
                                "the node count is %d, but %zu nodes are listed; if this is the "
                                "output of two machines, put each in a separate file",
                                machine->counts.nodes, machine->nodes.count);
    }
    NML_FOR_EACH (node, machine->nodes) {
        sized |= node->memory_bytes >= 0;
        /* A size should follow, so the text may have ended in the middle of these CPUs. */
        if (sized && reading->last.kind == CPUS && reading->last.number == node->id &&
            reading->open_ended && !reading->filtered) {
            node->has_cpus = nml_node_has_cpus(node) ? NML_YES : NML_MAYBE;
            node->cpus = (struct nml_idset){.unknown = true};
        }
        cpus = cpus.unknown || node->cpus.unknown ? (struct nml_idset){.unknown = true}
                                                  : nml_idset_or(&cpus, &node->cpus);
    }
    if (machine->counts.nodes >= 0 && !nml_idset_is_empty(&cpus)) {
        machine->cpus = cpus;
    }
    return note_unknowns(paste);
}

static bool comes_after(const struct line *line, const struct line *last)
{
    return is_about_node(line->kind) && is_about_node(last->kind) && line->number != last->number
               ? line->number > last->number
               : line->kind > last->kind;
}

/* Authors put remarks into a listing. But between fragments, prose may introduce another machine.
 */
static bool may_interrupt(const struct nml_paste *paste, const struct reading *reading)
{
    if (nml_is_ellipsis(paste->line) || strcmp(paste->line, "--") == 0) {
        return true;
    }
    return reading->whole && reading->last.kind != AVAILABLE &&
           (*paste->line == '#' || !nml_prompt_of(paste->line).command);
}

static int read_numactl(struct nml_paste *paste)
{
    const char *command = strstr(paste->previous, "numactl");
    struct reading reading = {.filtered = command && strchr(command, '|')};
    int rc = 0;

    do {
        const struct line line = this_line(paste);
        const bool stranger =
            paste->idle_lines > 1 && reading.whole && is_about_node(line.kind) &&
            !nml_node_by_id(&paste->part->machine, (int)NML_MIN(line.number, NML_MAX_NODES));

        if (line.kind == OTHER ? !may_interrupt(paste, &reading)
                               : stranger || !comes_after(&line, &reading.last)) {
            break;
        }
        if (line.kind != OTHER) {
            nml_paste_use(paste);
            rc = read_line(paste, &reading, &line);
            reading.last = line;
        }
    } while (rc == 0 && nml_paste_next(paste));
    return rc < 0 ? rc : conclude(paste, &reading);
}

const struct nml_importer nml_numactl_importer = {"numactl -H", claims, read_numactl};
