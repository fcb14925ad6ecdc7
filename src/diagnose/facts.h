/* Small helpers that rules of several categories share. */
#pragma once

#include "analyze/trust.h"

/* With smaller messages, the message rate limits an RDMA test, and not the link. */
#define NML_LARGE_MESSAGE_BYTES (INT64_C(64) << 10)
#define NML_BITS_PER_BYTE 8

/* -1, 0 or 1, for sorting. */
#define NML_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct nml_range {
    double low;
    double high;
    int count;
};

void nml_range_add(struct nml_range *range, double value);

/* The reliable figures from each of the nodes to its own memory. matrix may be NULL. */
struct nml_range nml_local_range(const struct nml_measurement *matrix,
                                 const struct nml_idset *nodes);

/* "bound to node 0, memory on node 1"; empty if the command is unknown. */
struct nml_phrase nml_binding_phrase(const struct nml_binding *binding);

/* Appends an item to a list, after separator unless it is the first. */
void nml_add_item(struct nml_text *list, const char *separator, const char *item);
