/* The files that a user names. */
#pragma once

#include "cli/cli.h"

/* Once, before any is read and before any thread starts. */
void input_prepare(void);

struct nml_phrase input_name(const char *path);

/* Into a new snapshot, which is the caller's even on failure. aloud says what was recognised. */
int input_read(const char *path, bool aloud, struct nml_snapshot **snapshot,
               struct nml_error *error);

/* Works out what its figures mean, and its findings less those to --ignore. */
int input_judge(const struct invocation *invocation, struct nml_snapshot *snapshot);
