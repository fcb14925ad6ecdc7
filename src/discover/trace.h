/* Follows a name through bonds, VLANs, bridges, partitions and RAID, down to the hardware. */
#pragma once

#include <sys/types.h>

#include "base/string.h"
#include "os/root.h"

#define NML_NVIDIA_DIRECTORY "proc/driver/nvidia/gpus"

/* Starts as {0}. Each function adds what it finds. */
struct nml_trace {
    /* The number of hardware devices found. */
    int ends;
    /* Their names, as a label for people. A very long list ends in "...". */
    struct nml_phrase names;
    /* The PCI function of the last device, if it has one. */
    struct nml_phrase pci;
    /* The nodes of those devices whose node is known. */
    struct nml_idset nodes;
    int depth;
};

/* Adds the sysfs entry at path if it is a link into devices/, but not into devices/virtual/. */
void nml_trace_hardware(const struct nml_root *root, const char *path, struct nml_trace *trace);

void nml_trace_interface(const struct nml_root *root, const char *name, struct nml_trace *trace);
void nml_trace_rdma(const struct nml_root *root, const char *name, struct nml_trace *trace);
void nml_trace_disk(const struct nml_root *root, const char *name, struct nml_trace *trace);

/* "nvidia3", "card0", "renderD128" */
void nml_trace_gpu(const struct nml_root *root, const char *name, struct nml_trace *trace);

/* The kernel's name for a block device; empty if there is none. */
struct nml_phrase nml_disk_name(const struct nml_root *root, dev_t device);

/* The RDMA device behind /dev/infiniband/uverbsN; empty for any other path. */
struct nml_phrase nml_rdma_name(const struct nml_root *root, const char *path);

/* The nodes found; unknown if there are none. */
struct nml_idset nml_trace_nodes(const struct nml_trace *trace);
