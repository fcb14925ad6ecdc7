/* Anonymous memory on a chosen node, and where the kernel really put it. */
#pragma once

#include "os/root.h"

struct nml_mapping {
    char *data;
    size_t size_bytes;
    int node;
    /* False where mbind is refused: then whoever touches a page first decides its node. */
    bool bound;
    bool from_reserve;
    void *reservation;
    size_t reserved_bytes;
};

struct nml_residence {
    /* The share of the pages that are on the mapping's node; NaN if unknown. */
    double on_node_share;
    /* True if move_pages named each page's node; false if numa_maps gave only totals. */
    bool page_by_page;
    /* NaN if unknown. */
    double huge_share;
};

size_t nml_page_bytes(void);

enum nml_paging {
    NML_PAGING_SMALL,
    NML_PAGING_TRANSPARENT,
    NML_PAGING_RESERVED_2M,
    NML_PAGING_RESERVED_1G,
    /* As from malloc: the process's memory policy and the system's huge pages. It takes no node. */
    NML_PAGING_INHERITED,
};

/*
 * Maps memory, untouched unless it is reserved. -ENOMEM: no address space; -EINVAL: we may not use
 * the node; -ENOSPC: it has too few reserved pages.
 */
int nml_mapping_open(const struct nml_root *root, size_t size_bytes, int node,
                     enum nml_paging paging, struct nml_mapping *mapping);

/* Harmless on a zeroed or closed mapping. */
void nml_mapping_close(struct nml_mapping *mapping);

/* Every page must have been written: a page that was only read is the shared zero page. */
struct nml_residence nml_mapping_locate(const struct nml_root *root,
                                        const struct nml_mapping *mapping);
