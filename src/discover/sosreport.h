/* An unpacked sosreport: a copy of parts of sys/ and proc/, and the output of commands. */
#pragma once

#include "model/snapshot.h"
#include "os/root.h"

#define NML_SOS_DIRECTORY "sos_commands"

int nml_sosreport_discover(const struct nml_root *root, struct nml_snapshot *snapshot,
                           struct nml_strings *notes, struct nml_error *error);
