/* Fills a snapshot from the XML that hwloc's lstopo writes. */
#pragma once

#include "model/snapshot.h"

struct hwloc_topology;
struct hwloc_bitmap_s;

int nml_xml_discover(const char *xml, struct nml_snapshot *snapshot, struct nml_error *error);

/* Its steps. */

/* Checks the document, and rewrites it in the plain form that hwloc's own parser requires. */
int nml_xml_prepare(const char *xml, struct nml_text *plain, int *version, struct nml_error *error);

int nml_xml_read_nodes(struct hwloc_topology *topology, struct nml_machine *machine);
int nml_xml_read_devices(struct hwloc_topology *topology, struct nml_machine *machine);

struct nml_idset nml_idset_of_bitmap(const struct hwloc_bitmap_s *bitmap);
