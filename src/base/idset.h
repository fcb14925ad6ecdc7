/* Sets of CPU or node numbers. They are plain values: copying is assignment, and nothing fails. */
#pragma once

#include <limits.h>

#include "base/language.h"
#include "base/text.h"

/* The most that Linux can be built for: NR_CPUS and MAX_NUMNODES. */
#define NML_MAX_CPUS 8192
#define NML_MAX_NODES 1024

#define NML_IDSET_WORD_BITS (sizeof(unsigned long) * CHAR_BIT)

/* Starts as {0}, the empty set. An unknown set behaves as empty. */
struct nml_idset {
    /* The kernel's own layout, so that system calls can take it as it is. */
    unsigned long words[NML_MAX_CPUS / NML_IDSET_WORD_BITS];
    bool unknown;
};

#define NML_FOR_EACH_ID(id, set) \
    for (int(id) = nml_idset_first(set); (id) >= 0; (id) = nml_idset_next((set), (id)))

/* Ids out of range are never members: adding or removing one does nothing. */
void nml_idset_add(struct nml_idset *set, int id);
void nml_idset_add_range(struct nml_idset *set, int first, int last);
void nml_idset_remove(struct nml_idset *set, int id);
bool nml_idset_has(const struct nml_idset *set, int id);
struct nml_idset nml_idset_of(int id);

/* Both return NML_UNKNOWN when there is none. */
int nml_idset_first(const struct nml_idset *set);
int nml_idset_next(const struct nml_idset *set, int after);

int nml_idset_count(const struct nml_idset *set);
bool nml_idset_is_empty(const struct nml_idset *set);
bool nml_idset_equals(const struct nml_idset *a, const struct nml_idset *b);
bool nml_idset_meets(const struct nml_idset *a, const struct nml_idset *b);
bool nml_idset_includes(const struct nml_idset *whole, const struct nml_idset *part);

/* A set that is to be tried against many others, with the words in which it has members. */
struct nml_sparse_set {
    const struct nml_idset *set;
    uint16_t words[NML_MAX_CPUS / NML_IDSET_WORD_BITS];
    size_t count;
};

struct nml_sparse_set nml_sparse_set_of(const struct nml_idset *set);

static inline bool nml_sparse_set_meets(const struct nml_sparse_set *sparse,
                                        const struct nml_idset *other)
{
    for (size_t i = 0; i < sparse->count; i++) {
        if (other->words[sparse->words[i]] & sparse->set->words[sparse->words[i]]) {
            return true;
        }
    }
    return false;
}

struct nml_idset nml_idset_and(const struct nml_idset *a, const struct nml_idset *b);
struct nml_idset nml_idset_or(const struct nml_idset *a, const struct nml_idset *b);
struct nml_idset nml_idset_minus(const struct nml_idset *a, const struct nml_idset *b);

/* "0-3,8" and "000000ff,00000000". -EINVAL: malformed; -ERANGE: an id of NML_MAX_CPUS or more. */
int nml_idset_parse_list(const char *text, struct nml_idset *set);
int nml_idset_parse_mask(const char *text, struct nml_idset *set);

/* Appends the cpulist form, which is empty for the empty set. */
void nml_idset_write(const struct nml_idset *set, struct nml_text *out);

/*
 * The cpulist form for messages: "none" when empty, and ending in ",..." when very long. Commands
 * and comparisons need nml_idset_write.
 */
struct nml_phrase nml_idset_phrase(const struct nml_idset *set);

/* For errors, which are always English: "node 3", "nodes 0, 2 and 4", "nodes 0-7". */
struct nml_phrase nml_idset_named(const char *noun, const struct nml_idset *set);

/* The same for a translated sentence. Only the nouns "node" and "CPU" have translations. */
struct nml_phrase nml_idset_told(const char *noun, const struct nml_idset *set);
