/* Which device a path or an open file is on, and which interface an address belongs to. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "base/string.h"
#include "os/root.h"

enum nml_file_kind {
    NML_FILE_ORDINARY,
    NML_FILE_BLOCK_DEVICE,
    NML_FILE_CHARACTER_DEVICE,
};

struct nml_file {
    enum nml_file_kind kind;
    /* The device itself, or that of the file system. */
    dev_t device;
    /* NML_UNKNOWN before Linux 3.15. */
    int mount_id;
};

int nml_file_examine(const struct nml_root *root, const char *path, struct nml_file *file);

/* The mount of an open file. Unlike stat, this cannot hang on a dead file server. */
int nml_descriptor_mount(const struct nml_root *root, int pid, int descriptor);

/* The same by a path, for kernels before 3.15, given the text of a mountinfo. */
int nml_mount_of_path(const char *mountinfo, const char *path);

/* The block device under a mount, given the text of a mountinfo. False if there is none. */
bool nml_mount_device(const char *mountinfo, int mount_id, dev_t *device);

struct nml_address {
    /* IPv4 in its mapped form. */
    struct in6_addr address;
    char interface[32];
};

struct nml_addresses {
    struct nml_address *items;
    size_t count;
    bool unknown;
};

/* Of this process's network namespace. The items are the caller's to free. */
int nml_list_addresses(struct nml_addresses *addresses);

struct in6_addr nml_mapped_address(uint32_t network_order);
