/* hwloc crashes on some damaged XML, so it only ever runs in a child process. */
#pragma once

#include "model/snapshot.h"

/* As nml_xml_discover. -EAGAIN if no process could be started. */
int nml_xml_discover_in_subprocess(const char *xml, struct nml_snapshot *snapshot,
                                   struct nml_error *error);
