/* Growing arrays. An unknown list is empty too, so loops need no special case. */
#pragma once

#include "base/common.h"

/* Starts as {0}: known to be empty. */
#define NML_LIST(type)           \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
        bool unknown;            \
    }

/* Declares item as a pointer to each element in turn. */
#define NML_FOR_EACH(item, list)                           \
    for (__typeof__ (&*(list).items)(item) = (list).items; \
         (item) && (item) < (list).items + (list).count; (item)++)

/* The layout that every NML_LIST has, for code that handles any of them. */
struct nml_any_list {
    void *items;
    size_t count;
    bool unknown;
};

struct nml_any_list nml_list_load(const void *list);
void nml_list_store(void *list, struct nml_any_list value);

/* Appends a zeroed element and marks the list known. Earlier elements may move. NULL: no memory. */
void *nml_list_add(void *list, size_t item_bytes);
#define NML_LIST_ADD(list) \
    ((__typeof__((list)->items))nml_list_add((list), sizeof(__typeof__(*(list)->items))))

void nml_list_sort(void *list, size_t item_bytes, int (*compare)(const void *, const void *));
#define NML_LIST_SORT(list, compare) nml_list_sort((list), sizeof(*(list)->items), (compare))

/* Of processes, threads or descriptors, which are too large for an nml_idset. */
struct nml_ids {
    int *items;
    size_t count;
    bool unknown;
};

int nml_ids_add(struct nml_ids *ids, int id);
bool nml_ids_have(const struct nml_ids *ids, int id);

struct nml_strings {
    char **items;
    size_t count;
    bool unknown;
};

/* Appends a printable copy. */
int nml_strings_add(struct nml_strings *strings, const char *value);
bool nml_strings_contain(const struct nml_strings *strings, const char *value);
void nml_strings_release(struct nml_strings *strings);
