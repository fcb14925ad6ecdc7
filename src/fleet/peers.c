#include "fleet/peers.h"

#include <stdlib.h>
#include <string.h>

#include "base/host_range.h"

void nml_peers_sort(struct nml_peer **peers, size_t count, nml_peer_order *order, void *key)
{
    qsort_r(peers, count, sizeof(struct nml_peer *), order, key);
}

static int compare_names(const void *left, const void *right, __attribute__((unused)) void *key)
{
    const struct nml_profile *a = nml_peer_at(left)->profile;
    const struct nml_profile *b = nml_peer_at(right)->profile;
    int order = strverscmp(a->name, b->name);

    order = order ? order : nml_string_compare(b->taken_at, a->taken_at);
    return order ? order : (a > b) - (a < b);
}

void nml_peers_sort_by_name(struct nml_peer **peers, size_t count)
{
    nml_peers_sort(peers, count, compare_names, NULL);
}

size_t nml_peers_run_length(struct nml_peer *const *peers, size_t count, nml_peer_order *order,
                            void *key)
{
    size_t length = 1;

    while (length < count && order(peers, peers + length, key) == 0) {
        length++;
    }
    return length;
}

int nml_peers_range(struct nml_peer *const *peers, size_t count, char **range)
{
    struct nml_strings names = {calloc(count + 1, sizeof(char *)), count, false};
    struct nml_text text = {0};
    int rc = -ENOMEM;

    if (names.items) {
        for (size_t i = 0; i < count; i++) {
            names.items[i] = peers[i]->profile->name;
        }
        nml_host_range_write(&names, &text);
        rc = nml_string_set(range, nml_text_string(&text));
    }
    free(names.items);
    return nml_text_release(&text) < 0 ? -ENOMEM : rc;
}
