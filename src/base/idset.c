#include "base/idset.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"

#define WORDS (NML_MAX_CPUS / NML_IDSET_WORD_BITS)
#define MASK_GROUP_BITS 32
/* Leaves room in a phrase for the sentence around the list. */
#define MOST_LIST_BYTES 400

static const char blanks[] = " \t\r\n";

static bool in_range(int id)
{
    return id >= 0 && id < NML_MAX_CPUS;
}

static size_t word_of(int id)
{
    return (size_t)id / NML_IDSET_WORD_BITS;
}

static unsigned long bit_of(int id)
{
    return 1UL << ((size_t)id % NML_IDSET_WORD_BITS);
}

void nml_idset_add(struct nml_idset *set, int id)
{
    if (in_range(id)) {
        set->words[word_of(id)] |= bit_of(id);
        set->unknown = false;
    }
}

void nml_idset_add_range(struct nml_idset *set, int first, int last)
{
    first = NML_MAX(first, 0);
    last = NML_MIN(last, NML_MAX_CPUS - 1);
    for (size_t i = word_of(first); first <= last && i <= word_of(last); i++) {
        const unsigned long from = i == word_of(first) ? ~(bit_of(first) - 1) : ~0UL;
        const unsigned long to = i == word_of(last) ? 2 * bit_of(last) - 1 : ~0UL;

        set->words[i] |= from & to;
        set->unknown = false;
    }
}

void nml_idset_remove(struct nml_idset *set, int id)
{
    if (in_range(id)) {
        set->words[word_of(id)] &= ~bit_of(id);
    }
}

bool nml_idset_has(const struct nml_idset *set, int id)
{
    return in_range(id) && (set->words[word_of(id)] & bit_of(id)) != 0;
}

struct nml_idset nml_idset_of(int id)
{
    struct nml_idset set = {0};

    nml_idset_add(&set, id);
    return set;
}

int nml_idset_first(const struct nml_idset *set)
{
    return nml_idset_next(set, -1);
}

/* The first word from this one on that has a member, or WORDS. */
static size_t next_word(const struct nml_idset *set, size_t from)
{
    const unsigned long *words = set->words;

    while (from + 8 <= WORDS &&
           !(words[from] | words[from + 1] | words[from + 2] | words[from + 3] | words[from + 4] |
             words[from + 5] | words[from + 6] | words[from + 7])) {
        from += 8;
    }
    while (from < WORDS && !words[from]) {
        from++;
    }
    return from;
}

int nml_idset_next(const struct nml_idset *set, int after)
{
    unsigned long bits;
    size_t word;

    if (!in_range(after + 1)) {
        return NML_UNKNOWN;
    }
    word = word_of(after + 1);
    bits = set->words[word] & ~(bit_of(after + 1) - 1);
    if (!bits) {
        word = next_word(set, word + 1);
        bits = word < WORDS ? set->words[word] : 0;
    }
    return bits ? (int)(word * NML_IDSET_WORD_BITS) + __builtin_ctzl(bits) : NML_UNKNOWN;
}

int nml_idset_count(const struct nml_idset *set)
{
    int count = 0;

    /* Most words are empty, and plain x86-64 has no POPCNT. */
    for (size_t i = next_word(set, 0); i < WORDS; i = next_word(set, i + 1)) {
        count += __builtin_popcountl(set->words[i]);
    }
    return count;
}

bool nml_idset_is_empty(const struct nml_idset *set)
{
    return next_word(set, 0) == WORDS;
}

bool nml_idset_equals(const struct nml_idset *a, const struct nml_idset *b)
{
    return memcmp(a->words, b->words, sizeof(a->words)) == 0;
}

/* Without a branch, so that the compiler can use vectors. */
bool nml_idset_meets(const struct nml_idset *a, const struct nml_idset *b)
{
    unsigned long common = 0;

    for (size_t i = 0; i < WORDS; i++) {
        common |= a->words[i] & b->words[i];
    }
    return common != 0;
}

bool nml_idset_includes(const struct nml_idset *whole, const struct nml_idset *part)
{
    unsigned long outside = 0;

    for (size_t i = 0; i < WORDS; i++) {
        outside |= part->words[i] & ~whole->words[i];
    }
    return outside == 0;
}

struct nml_sparse_set nml_sparse_set_of(const struct nml_idset *set)
{
    struct nml_sparse_set sparse = {.set = set};

    for (size_t i = 0; i < WORDS; i++) {
        if (set->words[i]) {
            sparse.words[sparse.count++] = (uint16_t)i;
        }
    }
    return sparse;
}

struct nml_idset nml_idset_and(const struct nml_idset *a, const struct nml_idset *b)
{
    struct nml_idset result = {0};

    for (size_t i = 0; i < WORDS; i++) {
        result.words[i] = a->words[i] & b->words[i];
    }
    return result;
}

struct nml_idset nml_idset_or(const struct nml_idset *a, const struct nml_idset *b)
{
    struct nml_idset result = {0};

    for (size_t i = 0; i < WORDS; i++) {
        result.words[i] = a->words[i] | b->words[i];
    }
    return result;
}

struct nml_idset nml_idset_minus(const struct nml_idset *a, const struct nml_idset *b)
{
    struct nml_idset result = {0};

    for (size_t i = 0; i < WORDS; i++) {
        result.words[i] = a->words[i] & ~b->words[i];
    }
    return result;
}

static int take_range(const char **cursor, struct nml_idset *set)
{
    int64_t first = 0;
    int rc = nml_string_take_number(cursor, &first);
    int64_t last = first;

    if (rc == 0 && **cursor == '-') {
        (*cursor)++;
        rc = nml_string_take_number(cursor, &last);
    }
    if (rc < 0) {
        return rc;
    }
    if (last < first) {
        return -EINVAL;
    }
    if (last >= NML_MAX_CPUS) {
        return -ERANGE;
    }
    nml_idset_add_range(set, (int)first, (int)last);
    return 0;
}

int nml_idset_parse_list(const char *text, struct nml_idset *set)
{
    struct nml_idset parsed = {0};
    bool more = text[strspn(text, blanks)] != '\0';

    while (more) {
        int rc;

        text += strspn(text, blanks);
        rc = take_range(&text, &parsed);
        if (rc < 0) {
            return rc;
        }
        text += strspn(text, blanks);
        if (*text != ',' && *text != '\0') {
            return -EINVAL;
        }
        more = *text++ == ',';
    }
    *set = parsed;
    return 0;
}

int nml_idset_parse_mask(const char *text, struct nml_idset *set)
{
    struct nml_idset parsed = {0};
    size_t groups = 1;

    for (const char *c = text; *c; c++) {
        groups += *c == ',';
    }
    /* The most significant group comes first. */
    while (groups-- > 0) {
        char *end;
        unsigned long long bits = strtoull(text, &end, 16);

        if (!isxdigit((unsigned char)*text) || bits >> MASK_GROUP_BITS ||
            (groups > 0 ? *end != ',' : end[strspn(end, blanks)] != '\0')) {
            return -EINVAL;
        }
        if (bits && groups >= NML_MAX_CPUS / MASK_GROUP_BITS) {
            return -ERANGE;
        }
        for (; bits; bits &= bits - 1) {
            nml_idset_add(&parsed, (int)(groups * MASK_GROUP_BITS) + __builtin_ctzll(bits));
        }
        text = end + (groups > 0);
    }
    *set = parsed;
    return 0;
}

void nml_idset_write(const struct nml_idset *set, struct nml_text *out)
{
    const char *separator = "";

    for (int first = nml_idset_first(set); first >= 0;) {
        int last = first;

        while (nml_idset_has(set, last + 1)) {
            last++;
        }
        nml_text_printf(out, "%s%d", separator, first);
        if (last > first) {
            nml_text_printf(out, "-%d", last);
        }
        separator = ",";
        first = nml_idset_next(set, last);
    }
}

/* A list that is too long ends in ",...", after its last whole item. */
static struct nml_phrase shortened_list(const struct nml_idset *set)
{
    struct nml_text list = {0};
    struct nml_phrase phrase;
    const char *cut;

    nml_idset_write(set, &list);
    cut = list.length > MOST_LIST_BYTES ? memrchr(list.data, ',', MOST_LIST_BYTES) : NULL;
    phrase = cut ? nml_phrase_of("%.*s,...", (int)(cut - list.data), list.data)
                 : nml_phrase_of("%s%s", nml_text_string(&list), list.failed ? "..." : "");
    nml_text_release(&list);
    return phrase;
}

struct nml_phrase nml_idset_phrase(const struct nml_idset *set)
{
    if (nml_idset_is_empty(set)) {
        return nml_phrase_of("%s", set->unknown ? TR("unknown") : TR("none"));
    }
    return shortened_list(set);
}

/* "0, 2 and 4" for up to four ids, else the cpulist form. */
static struct nml_phrase spell_out(const struct nml_idset *set, bool translated)
{
    const int a = nml_idset_first(set);
    const int b = nml_idset_next(set, a);
    const int c = nml_idset_next(set, b);

    switch (nml_idset_count(set)) {
    case 2:
        return nml_phrase_of(translated ? TR("%d and %d") : "%d and %d", a, b);
    case 3:
        return nml_phrase_of(translated ? TR("%d, %d and %d") : "%d, %d and %d", a, b, c);
    case 4:
        return nml_phrase_of(translated ? TR("%d, %d, %d and %d") : "%d, %d, %d and %d", a, b, c,
                             nml_idset_next(set, c));
    default:
        return nml_idset_phrase(set);
    }
}

struct nml_phrase nml_idset_named(const char *noun, const struct nml_idset *set)
{
    return nml_phrase_of(NML_PLURAL("%s %s", "%ss %s", nml_idset_count(set)), noun,
                         spell_out(set, false).text);
}

struct nml_phrase nml_idset_told(const char *noun, const struct nml_idset *set)
{
    const int count = nml_idset_count(set);

    if (strcmp(noun, "node") == 0) {
        return nml_phrase_of(TRN("node %s", "nodes %s", count), spell_out(set, true).text);
    }
    if (strcmp(noun, "CPU") == 0) {
        return nml_phrase_of(TRN("CPU %s", "CPUs %s", count), spell_out(set, true).text);
    }
    return nml_idset_named(noun, set);
}
