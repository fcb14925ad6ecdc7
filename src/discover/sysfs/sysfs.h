/* Fills a snapshot from the sys/ and proc/ of this host or of a dump, without correcting them. */
#pragma once

#include "discover/live.h"
#include "os/root.h"

#define NML_CPU_DIRECTORY "sys/devices/system/cpu"
#define NML_NODE_DIRECTORY "sys/devices/system/node"
#define NML_PCI_DIRECTORY "sys/bus/pci/devices"

int nml_sysfs_discover(const struct nml_root *root, enum nml_depth depth,
                       struct nml_snapshot *snapshot, struct nml_error *error);

/* Its steps, in the order in which they run. A file that is missing leaves a value unknown. */
int nml_sysfs_read_identity(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_cpus(const struct nml_root *root, struct nml_snapshot *snapshot,
                        struct nml_error *error);
int nml_sysfs_read_nodes(const struct nml_root *root, struct nml_snapshot *snapshot,
                         struct nml_error *error);
int nml_sysfs_read_devices(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_aliases(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_links(const struct nml_root *root, struct nml_snapshot *snapshot);
/* The part of the links that says which ports are up, and how fast. */
int nml_sysfs_read_ports(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_settings(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_frequency(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_oom_kills(const struct nml_root *root, struct nml_snapshot *snapshot);
int nml_sysfs_read_dimms(const struct nml_root *root, struct nml_snapshot *snapshot);
