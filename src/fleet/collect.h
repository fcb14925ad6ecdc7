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
    /* A static numalens to copy to the hosts that have none, or NULL. */
    const char *binary_path;
    int64_t timeout_ns;
    /* May be NULL. */
    const atomic_bool *stop;
    /* Called once for each host: with the output of its numalens, or the reason for a failure. */
    int (*deliver)(void *context, const char *host, const struct nml_text *snapshot,
                   const char *failure);
    void *context;
};

/*
 * Every name is safe to use as a file name and as an argument. -EINVAL: the list of hosts is not
 * valid; -ENOENT: ClusterShell is not installed.
 */
int nml_collection_list_hosts(const struct nml_collection *collection, struct nml_strings *hosts,
                              struct nml_error *error);

/* A host that fails does not fail the collection. After -EINTR some hosts are not delivered. */
int nml_collect(const struct nml_collection *collection, const struct nml_strings *hosts,
                struct nml_error *error);
