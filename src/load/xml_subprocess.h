#pragma once

#include "load/source.h"

/* Reads it in a child process, since hwloc crashes on some damaged files. For the program only. */
nml_xml_reader nml_xml_discover_in_subprocess;
