#include "base/idset.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"

#define WORDS (NML_MAX_CPUS / NML_IDSET_WORD_BITS)
#define MASK_GROUP_BITS 32
#define MOST_IDS_SPELLED_OUT 4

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

int nml_idset_next(const struct nml_idset *set, int after)
{
    unsigned long wanted;

    if (!in_range(after + 1)) {
        return NML_UNKNOWN;
    }
    wanted = ~(bit_of(after + 1) - 1);
    for (size_t i = word_of(after + 1); i < WORDS; i++) {
        if (set->words[i] & wanted) {
            return (int)(i * NML_IDSET_WORD_BITS) + __builtin_ctzl(set->words[i] & wanted);
        }
        wanted = ~0UL;
    }
    return NML_UNKNOWN;
}

int nml_idset_count(const struct nml_idset *set)
{
    int count = 0;

    /* From member to member, since most words are empty and plain x86-64 has no POPCNT. */
    for (int id = nml_idset_first(set); id >= 0;
         id = nml_idset_next(set, id | (int)(NML_IDSET_WORD_BITS - 1))) {
        count += __builtin_popcountl(set->words[word_of(id)]);
    }
    return count;
}

bool nml_idset_is_empty(const struct nml_idset *set)
{
    return nml_idset_first(set) < 0;
}

bool nml_idset_equals(const struct nml_idset *a, const struct nml_idset *b)
{
    return memcmp(a->words, b->words, sizeof(a->words)) == 0;
}

bool nml_idset_meets(const struct nml_idset *a, const struct nml_idset *b)
{
    const struct nml_idset common = nml_idset_and(a, b);

    return !nml_idset_is_empty(&common);
}

bool nml_idset_includes(const struct nml_idset *whole, const struct nml_idset *part)
{
    const struct nml_idset outside = nml_idset_minus(part, whole);

    return nml_idset_is_empty(&outside);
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
    for (int64_t id = first; id <= last; id++) {
        nml_idset_add(set, (int)id);
    }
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

struct nml_phrase nml_idset_phrase(const struct nml_idset *set)
{
    /* Short enough to leave room for the sentence around it. */
    const int most = 400;
    struct nml_text list = {0};
    struct nml_phrase phrase;

    if (nml_idset_is_empty(set)) {
        return nml_phrase_of("%s", set->unknown ? TR("unknown") : TR("none"));
    }
    nml_idset_write(set, &list);
    phrase = nml_phrase_of("%.*s%s", most, nml_text_string(&list),
                           list.failed || list.length > (size_t)most ? "..." : "");
    nml_text_release(&list);
    return phrase;
}

static struct nml_phrase name_ids(const char *lead, const char *comma, const char *and,
                                  const struct nml_idset *set)
{
    struct nml_phrase phrase = nml_phrase_of("%s ", lead);
    int left = nml_idset_count(set);

    if (left == 0 || left > MOST_IDS_SPELLED_OUT) {
        return nml_phrase_of("%s%s", phrase.text, nml_idset_phrase(set).text);
    }
    NML_FOR_EACH_ID (id, set) {
        const char *separator = --left > 1 ? comma : and;

        phrase = nml_phrase_of("%s%d%s", phrase.text, id, left > 0 ? separator : "");
    }
    return phrase;
}

struct nml_phrase nml_idset_named(const char *noun, const struct nml_idset *set)
{
    return name_ids(nml_phrase_of("%s%s", noun, nml_plural(nml_idset_count(set))).text, ", ",
                    " and ", set);
}

struct nml_phrase nml_idset_told(const char *noun, const struct nml_idset *set)
{
    /* Chinese has no plural, and a comma of its own for lists. */
    return nml_language_in_use() == NML_CHINESE
               ? name_ids(strcmp(noun, "node") == 0 ? TR("node") : noun, "、", TR(" and "), set)
               : nml_idset_named(noun, set);
}
