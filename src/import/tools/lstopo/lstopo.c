/* lstopo's text, from hwloc 1 and 2: its lines become a tree. Source: lstopo-text.c. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "import/tools/lstopo/tree.h"

#define MOST_IDLE_LINES 4
#define DEEPEST_NESTING 64

/* A name that begins another comes after it. -v adds "Cache" to the caches' names. */
static const struct {
    const char *name;
    enum nml_object_type type;
} types[] = {
    {"PU", NML_OBJECT_PU},
    {"Core", NML_OBJECT_CORE},
    {"L1i", NML_OBJECT_OTHER_CACHE},
    {"L1d", NML_OBJECT_L1D},
    {"L1", NML_OBJECT_L1D},
    {"L2i", NML_OBJECT_OTHER_CACHE},
    {"L2d", NML_OBJECT_L2},
    {"L2", NML_OBJECT_L2},
    {"L3", NML_OBJECT_L3},
    {"L4", NML_OBJECT_OTHER_CACHE},
    {"L5", NML_OBJECT_OTHER_CACHE},
    {"Mem", NML_OBJECT_OTHER_CACHE},
    {"NUMANode", NML_OBJECT_NODE},
    {"Die", NML_OBJECT_DIE},
    {"Package", NML_OBJECT_PACKAGE},
    {"Socket", NML_OBJECT_PACKAGE},
    {"Group", NML_OBJECT_GROUP},
    {"Machine", NML_OBJECT_MACHINE},
    {"HostBridge", NML_OBJECT_HOST_BRIDGE},
    {"Bridge Host->PCI", NML_OBJECT_HOST_BRIDGE},
    {"Bridge PCI->PCI", NML_OBJECT_BRIDGE},
    {"PCIBridge", NML_OBJECT_BRIDGE},
    {"PCI", NML_OBJECT_PCI},
    {"Network", NML_OBJECT_NETWORK},
    {"Net", NML_OBJECT_NETWORK},
    {"OpenFabrics", NML_OBJECT_RDMA},
    {"GPU", NML_OBJECT_GPU},
    {"CoProc", NML_OBJECT_GPU},
    {"Co-Processor", NML_OBJECT_GPU},
    {"Block", NML_OBJECT_DISK},
    {"DMA", NML_OBJECT_MISC},
    {"Misc", NML_OBJECT_MISC},
};

struct reader {
    struct nml_tree tree;
    /* The innermost object that may still get children, or NML_UNKNOWN. */
    int open;
    int depth;
    struct nml_idset cpus;
    struct nml_idset nodes;
};

const char *nml_object_find(const struct nml_object *object, const char *words)
{
    const char *found = memmem(object->text, (size_t)object->length, words, strlen(words));

    return found ? found + strlen(words) : NULL;
}

/* Returns what follows the name of the type, with its level or "Cache". */
static const char *read_type(const char *text, enum nml_object_type *type)
{
    for (size_t i = 0; i < NML_COUNT(types); i++) {
        if (*text == types[i].name[0] && nml_string_starts_with(text, types[i].name)) {
            const char *rest = text + strlen(types[i].name);

            *type = types[i].type;
            rest += *type == NML_OBJECT_GROUP ? strspn(rest, "0123456789") : 0;
            rest += nml_string_starts_with(rest, "Cache") ? strlen("Cache") : 0;
            return *rest == '(' || nml_ends_word(rest) ? rest : NULL;
        }
    }
    return NULL;
}

/* Whether the rest is lstopo's, and not a sentence that begins with "Core" or "Package". */
static bool follows_type(const char *rest, enum nml_object_type type)
{
    int64_t number;

    if (*rest == '(' || nml_scan(rest, " L#") || nml_scan(rest, " P#") ||
        nml_scan(rest, " (%d", &number) || nml_scan(rest, " (P#") || nml_scan(rest, " +") ||
        nml_scan(rest, " \"")) {
        return true;
    }
    if (type == NML_OBJECT_PCI) {
        return *rest && rest[1 + strspn(rest + 1, "0123456789abcdef")] == ':';
    }
    return !*rest || (nml_scan(rest, " (") && (strchr(rest, '=') || type == NML_OBJECT_MISC));
}

static int number_after(const struct nml_object *object, const char *words)
{
    int64_t number;

    return nml_scan(nml_object_find(object, words), "%d", &number) ? (int)NML_MIN(number, INT_MAX)
                                                                   : NML_UNKNOWN;
}

/* hwloc's KB, MB, GB and TB are binary. */
static int64_t size_at(const char *text)
{
    static const char units[] = "KMGT";
    int64_t number;
    const char *unit = nml_scan(text, "%d", &number);
    const char *power = unit && *unit ? strchr(units, *unit) : NULL;
    const int shift = power ? 10 * (int)(power - units + 1) : 0;

    return power && (nml_scan(unit + 1, "B") || nml_scan(unit + 1, "iB")) &&
                   number <= NML_LARGEST_NODE_BYTES >> shift
               ? number << shift
               : NML_UNKNOWN;
}

/* "(16MB)", "(P#0 64GB)", and with -v "(size=16384KB" or "(P#0 local=65536KB". */
static int64_t size_of(const struct nml_object *object)
{
    const char *sized = nml_object_find(object, " (");
    int64_t number;

    if (nml_scan(sized, "P#%d", &number)) {
        sized = nml_scan(sized, "P#%d ", &number);
    }
    if (sized && *sized >= 'a') {
        sized += strcspn(sized, "= )");
        sized += *sized == '=';
    }
    return size_at(sized);
}

/* Reads one object of a chain, and returns what follows it. NULL if there is none. */
static const char *read_object(const char *text, struct nml_object *object)
{
    int64_t copies = 1;
    const char *collapsed = nml_scan(text, "%d x { ", &copies);
    const char *start = collapsed ? collapsed : text;
    const char *end = read_type(start, &object->type);

    if (!end || !follows_type(end, object->type)) {
        return NULL;
    }
    for (int open = 0; *end && (open > 0 || *end != '+'); end++) {
        open += (*end == '(') - (*end == ')');
    }
    *object = (struct nml_object){.type = object->type, .text = start};
    object->length = (int)(end - start);
    object->copies = collapsed ? (int)NML_MIN(copies, INT_MAX) : 1;
    object->logical = number_after(object, " L#");
    object->physical = number_after(object, "P#");
    object->size_bytes = object->type <= NML_OBJECT_L1D ? size_of(object) : NML_UNKNOWN;
    return end;
}

static bool claims(const struct nml_paste *paste)
{
    struct nml_object object;
    struct nml_object next;

    if (!strchr("MGPSN", *paste->line) || !read_object(paste->line, &object) ||
        object.type > NML_OBJECT_NODE) {
        return false;
    }
    if (object.type == NML_OBJECT_MACHINE) {
        return read_object(nml_paste_peek(paste, 1), &next) || strstr(paste->line, " L#");
    }
    return object.logical >= 0 || object.physical >= 0;
}

static void close_object(struct reader *reader)
{
    struct nml_object *objects = reader->tree.objects.items;
    struct nml_object *object = &objects[reader->open];

    object->end = (int)reader->tree.objects.count;
    if (object->parent >= 0) {
        objects[object->parent].pu_count += object->pu_count;
    }
    reader->open = object->parent;
    reader->depth--;
}

static void close_through(struct reader *reader, int index)
{
    while (reader->open >= index && reader->open > 0) {
        close_object(reader);
    }
}

static bool are_peers(const struct nml_object *a, const struct nml_object *b)
{
    const bool has_levels = a->type == NML_OBJECT_GROUP || a->type == NML_OBJECT_OTHER_CACHE;

    return a->type == b->type &&
           (!has_levels || strncmp(a->text, b->text, strcspn(a->text, " (") + 1) == 0);
}

/* Whether, going by the order alone, object cannot be inside open. */
static bool ends(const struct nml_object *open, const struct nml_object *object)
{
    if (open->type >= NML_OBJECT_HOST_BRIDGE) {
        return object->type <= open->type || open->type > NML_OBJECT_PCI;
    }
    return open->type == NML_OBJECT_PU ||
           (open->type > NML_OBJECT_L3 && object->type >= NML_OBJECT_HOST_BRIDGE);
}

/* An object ends the one before it of its type, even where the indentation says otherwise. */
static void close_for(struct reader *reader, const struct nml_object *object, bool chained)
{
    const struct nml_object *objects = reader->tree.objects.items;
    const bool flat = reader->tree.flat;
    /* hwloc 2 lists a node straight after its parent, which may be inside another node's. */
    const bool first_child =
        object->type == NML_OBJECT_NODE && objects[reader->open].type < NML_OBJECT_NODE;

    while (!chained && reader->open > 0 &&
           (flat ? ends(&objects[reader->open], object)
                 : objects[reader->open].indent >= object->indent)) {
        close_object(reader);
    }
    for (int at = reader->open; at > 0 && !first_child; at = objects[at].parent) {
        if (are_peers(&objects[at], object) && (flat || object->type != NML_OBJECT_BRIDGE)) {
            close_through(reader, at);
            break;
        }
    }
    if (reader->depth >= DEEPEST_NESTING) {
        close_object(reader);
    }
}

static int add_object(struct reader *reader, const struct nml_object *object, bool chained)
{
    struct nml_object *added;

    if (reader->open >= 0) {
        close_for(reader, object, chained);
    }
    added = NML_LIST_ADD(&reader->tree.objects);
    if (!added) {
        return -ENOMEM;
    }
    *added = *object;
    added->parent = reader->open;
    added->pu_count = object->type == NML_OBJECT_PU;
    reader->open = (int)reader->tree.objects.count - 1;
    reader->depth++;
    return 0;
}

/* Returns 1 if the object was listed before, so that a second listing has begun. */
static int check_object(struct nml_paste *paste, struct reader *reader,
                        const struct nml_object *object)
{
    const bool node = object->type == NML_OBJECT_NODE;
    struct nml_idset *seen = node ? &reader->nodes : &reader->cpus;

    if (object->type == NML_OBJECT_MACHINE) {
        return reader->open >= 0;
    }
    if (!node && object->type != NML_OBJECT_PU) {
        return 0;
    }
    if (nml_idset_has(seen, object->physical)) {
        return 1;
    }
    nml_idset_add(seen, object->physical);
    return node ? nml_paste_check_node(paste, object->physical)
                : nml_paste_check_cpu(paste, object->physical);
}

/* A line is indented further than the last, or as far as an open object other than the machine. */
static bool has_lost_indent(const struct reader *reader, const struct nml_object *object)
{
    const struct nml_object *objects = reader->tree.objects.items;
    int at = reader->open;

    if (at < 0 || object->indent > objects[at].indent) {
        return false;
    }
    while (at > 0 && objects[at].indent > object->indent) {
        at = objects[at].parent;
    }
    return objects[at].indent != object->indent || object->indent == objects->indent;
}

static int read_line(struct nml_paste *paste, struct reader *reader)
{
    static const struct nml_object no_machine = {
        .text = "", .logical = NML_UNKNOWN, .physical = NML_UNKNOWN, .size_bytes = NML_UNKNOWN};
    const char *rest = paste->line;
    struct nml_object object;
    int rc = 0;

    for (bool chained = false; rc == 0 && rest && (rest = read_object(rest, &object));
         chained = true) {
        object.indent = nml_paste_line(paste, 0)->indent;
        rc = check_object(paste, reader, &object);
        reader->tree.flat |= rc == 0 && !chained && has_lost_indent(reader, &object);
        if (rc == 0 && reader->open < 0 && object.type != NML_OBJECT_MACHINE) {
            reader->tree.abridged = true;
            rc = add_object(reader, &no_machine, false);
        }
        if (rc == 0) {
            nml_paste_use(paste);
            rc = add_object(reader, &object, chained);
        }
        rest = nml_scan(rest, "+ ");
    }
    if (nml_is_ellipsis(paste->line) && paste->idle_lines == 1) {
        reader->tree.abridged = true;
        nml_paste_use(paste);
    }
    return rc;
}

static int read_lstopo(struct nml_paste *paste)
{
    struct reader reader = {.open = NML_UNKNOWN};
    int rc;

    do {
        rc = read_line(paste, &reader);
    } while (rc == 0 && nml_paste_next(paste) && paste->idle_lines <= MOST_IDLE_LINES);
    while (reader.open >= 0) {
        close_object(&reader);
    }
    rc = rc < 0 ? rc : nml_tree_describe(paste, &reader.tree);
    free(reader.tree.objects.items);
    return rc;
}

const struct nml_importer nml_lstopo_importer = {"lstopo", claims, read_lstopo};
