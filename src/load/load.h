/*
 * The one way to a snapshot that is ready for use: its measurements are analysed, and findings that
 * were saved in it are replaced by today's. On success *snapshot is the caller's to free.
 */
#pragma once

#include "discover/live.h"
#include "import/excerpt.h"

/* Advice for nml_excerpts_refuse, where there is no --machine. */
#define NML_SAVE_ONE_MACHINE "save one with: numalens --from FILE --machine N -o machine.json"

/* Starts as {0}. */
struct nml_load_options {
    /* Run the rules even if the input has no saved findings. */
    bool diagnose;
    /* Patterns for nml_ignore_findings. May be NULL. */
    const struct nml_strings *ignored;
    /* Receives a line "INPUT: what was recognised" for each note, also on failure. May be NULL. */
    struct nml_strings *notes;
    /* Keep only this one of a paste's machines, from 1. */
    int machine;
};

/* This host. It never returns -EINVAL, which would blame the user's input. */
int nml_load_live(enum nml_depth depth, struct nml_snapshot **snapshot, struct nml_error *error);

/*
 * The machines of the inputs, into an empty list that the caller releases even after a failure.
 * Pastes of several hosts are joined by the hosts' names; all other inputs must describe one
 * machine, and are merged. "-" is standard input. Safe on several threads.
 */
int nml_load_machines(const char *const *paths, size_t count,
                      const struct nml_load_options *options, struct nml_excerpts *machines,
                      struct nml_error *error);

/* The same for one machine. Several are refused. */
int nml_load_paths(const char *const *paths, size_t count, const struct nml_load_options *options,
                   struct nml_snapshot **snapshot, struct nml_error *error);

/* The content of a file. An error gives only the cause, since there is no name to give. */
int nml_load_buffer(const void *data, size_t size_bytes, const struct nml_load_options *options,
                    struct nml_snapshot **snapshot, struct nml_error *error);

/*
 * The one of the snapshot's warnings that lists the values from a later release, or NULL. For
 * callers that show another snapshot than the one they loaded, as diff and fleet do.
 */
const char *nml_later_release_warning(const struct nml_snapshot *snapshot);

/* The last step of loading, for a snapshot that the caller has read from JSON itself. */
int nml_load_finish(struct nml_snapshot *snapshot, const struct nml_load_options *options);

/* How messages name a path: printable and quoted, or "standard input". */
struct nml_phrase nml_input_name(const char *path);

/* Whether the directory is one machine's copy of sys/ and proc/, or its sosreport. */
bool nml_path_is_dump(const char *path);
