#include "base/list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"

/* Copies, since reading a typed list through another struct type would break aliasing rules. */
struct nml_any_list nml_list_load(const void *list)
{
    struct nml_any_list value;

    memcpy(&value, list, sizeof(value));
    return value;
}

void nml_list_store(void *list, struct nml_any_list value)
{
    memcpy(list, &value, sizeof(value));
}

void *nml_list_add(void *list, size_t item_bytes)
{
    struct nml_any_list value = nml_list_load(list);
    char *item;

    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    if ((value.count & (value.count - 1)) == 0) {
        void *items = realloc(value.items, (value.count ? 2 * value.count : 1) * item_bytes);

        if (!items) {
            return NULL;
        }
        value.items = items;
    }
    item = (char *)value.items + value.count * item_bytes;
    memset(item, 0, item_bytes);
    value.count++;
    value.unknown = false;
    nml_list_store(list, value);
    return item;
}

void nml_list_sort(void *list, size_t item_bytes, int (*compare)(const void *, const void *))
{
    const struct nml_any_list value = nml_list_load(list);

    /* Most lists are in order already, and their items can be large. */
    for (size_t i = 1; i < value.count; i++) {
        const char *item = (const char *)value.items + i * item_bytes;

        if (compare(item - item_bytes, item) > 0) {
            qsort(value.items, value.count, item_bytes, compare);
            return;
        }
    }
}

int nml_ids_add(struct nml_ids *ids, int id)
{
    int *slot = NML_LIST_ADD(ids);

    if (slot) {
        *slot = id;
    }
    return slot ? 0 : -ENOMEM;
}

bool nml_ids_have(const struct nml_ids *ids, int id)
{
    NML_FOR_EACH (known, *ids) {
        if (*known == id) {
            return true;
        }
    }
    return false;
}

int nml_strings_add(struct nml_strings *strings, const char *value)
{
    char *copy = NULL;
    char **slot;

    if (nml_string_set(&copy, value) < 0) {
        return -ENOMEM;
    }
    slot = NML_LIST_ADD(strings);
    if (!slot) {
        free(copy);
        return -ENOMEM;
    }
    *slot = copy;
    return 0;
}

bool nml_strings_contain(const struct nml_strings *strings, const char *value)
{
    NML_FOR_EACH (item, *strings) {
        if (strcmp(*item, value) == 0) {
            return true;
        }
    }
    return false;
}

void nml_strings_release(struct nml_strings *strings)
{
    NML_FOR_EACH (item, *strings) {
        free(*item);
    }
    free(strings->items);
    *strings = (struct nml_strings){0};
}
