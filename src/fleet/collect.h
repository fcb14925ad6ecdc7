/* Runs numalens on other hosts, through ClusterShell. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

struct nml_collection {
    /* As clush -w takes them. */
    const char *hosts;
    bool measure;
    /* A static numalens to lend to the hosts that have none, or NULL. */
    const char *binary_path;
    int64_t timeout_ns;
    /* May be NULL. */
    const atomic_bool *stop;
    /* Called once for each host: with what its numalens printed, or with why there is nothing. */
    int (*deliver)(void *context, const char *host, const struct nml_text *snapshot,
                   const char *failure);
    void *context;
};

/* Every name is safe as a file's, and as an argument. -EINVAL: bad hosts; -ENOENT: no ClusterShell.
 */
int nml_collection_list_hosts(const struct nml_collection *collection, struct nml_strings *hosts,
                              struct nml_error *error);

/* A host's failure is none of the collection's. After -EINTR some have not been delivered. */
int nml_collect(const struct nml_collection *collection, const struct nml_strings *hosts,
                struct nml_error *error);
