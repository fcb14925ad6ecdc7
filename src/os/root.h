/*
 * Reads under a root that contains sys/ and proc/: "/" for this host, or an unpacked dump.
 * Paths are relative to it. On failure, outputs are left alone unless a function says otherwise.
 */
#pragma once

#include "base/idset.h"
#include "base/list.h"

struct nml_root {
    int directory;
    /* Whether system calls describe the same machine as the files. */
    bool live;
};

int nml_root_open_live(struct nml_root *root);
int nml_root_open_dump(const char *path, struct nml_root *root);
void nml_root_close(struct nml_root *root);

/* Appends what can be read from a descriptor, up to most_bytes. */
int nml_read_descriptor(int descriptor, size_t most_bytes, struct nml_text *content);

/* Replaces content by a file's first most_bytes; empties it on failure. */
int nml_root_read_head(const struct nml_root *root, const char *path, size_t most_bytes,
                       struct nml_text *content);

/* The same for a whole file. */
int nml_root_read(const struct nml_root *root, const char *path, struct nml_text *content);

/* A short file, without the white space around it. A long one ends in "...". */
int nml_root_read_word(const struct nml_root *root, const char *path, struct nml_phrase *word);

/* A decimal number, or a hexadecimal one after "0x". NML_UNKNOWN if there is none. */
int64_t nml_root_number(const struct nml_root *root, const char *path);

int nml_root_read_list(const struct nml_root *root, const char *path, struct nml_idset *set);
int nml_root_read_mask(const struct nml_root *root, const char *path, struct nml_idset *set);
int nml_root_read_link(const struct nml_root *root, const char *path, struct nml_phrase *target);
bool nml_root_has(const struct nml_root *root, const char *path);

/* Whether this process may read and write it, also by its cgroup's list of devices. */
bool nml_root_may_use(const struct nml_root *root, const char *path);

/* Whether its mode lets nobody write it. */
bool nml_root_is_read_only(const struct nml_root *root, const char *path);

/* Adds a directory's entries to names, in natural order: eth2 before eth10. */
int nml_root_list(const struct nml_root *root, const char *path, struct nml_strings *names);

/* The numbers N of the entries called prefixN. -ERANGE if one is limit or more. */
int nml_root_list_ids(const struct nml_root *root, const char *path, const char *prefix, int limit,
                      struct nml_idset *ids);

/*
 * Finds "key: value" or "key value" at the start of a line, as in /proc/cpuinfo, meminfo and
 * memory.stat, and returns where the first such value begins, or NULL.
 */
const char *nml_find_field(const char *content, const char *key);

/* That value up to the end of its line, with white space squeezed; empty if absent. */
struct nml_phrase nml_field_phrase(const char *content, const char *key);

/* That value as a number, in bytes if "kB" follows it; NML_UNKNOWN if absent. */
int64_t nml_field_number(const char *content, const char *key);
