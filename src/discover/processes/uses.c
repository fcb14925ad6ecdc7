/* The devices behind a process's open files and sockets. */
#include "discover/processes/processes.h"

#include <stdlib.h>
#include <string.h>

#include "discover/trace.h"
#include "import/scan.h"
#include "os/files.h"
#include "os/tasks.h"

/* Beyond this many, a server's descriptors are just more connections on the same interfaces. */
#define MOST_DESCRIPTORS 16384
#define ADDRESS_WORD_DIGITS 8

struct scan {
    const struct nml_root *root;
    int pid;
    struct nml_process *process;
    struct nml_text mountinfo;
    NML_LIST(int64_t) sockets;
    /* Mounts, by id, whose disk has been looked for. */
    struct nml_idset mounts;
};

static int add_use(struct scan *scan, enum nml_use_kind kind, const char *name)
{
    static void (*const tracers[])(const struct nml_root *, const char *, struct nml_trace *) = {
        [NML_USE_RDMA] = nml_trace_rdma,        [NML_USE_GPU] = nml_trace_gpu,
        [NML_USE_BLOCK] = nml_trace_disk,       [NML_USE_FILE] = nml_trace_disk,
        [NML_USE_SOCKET] = nml_trace_interface,
    };
    struct nml_trace trace = {0};
    struct nml_use *use;

    NML_FOR_EACH (known, scan->process->devices) {
        if (known->kind == kind && strcmp(known->name, name) == 0) {
            return 0;
        }
    }
    if (*name && scan->process->devices.count < nml_use_schema.most_in_list) {
        tracers[kind](scan->root, name, &trace);
    }
    if (trace.ends == 0) {
        return 0;
    }
    use = nml_record_add(&nml_use_schema, &scan->process->devices);
    if (!use) {
        return -ENOMEM;
    }
    use->kind = kind;
    use->nodes = nml_trace_nodes(&trace);
    return nml_string_set(&use->name, name);
}

static int read_storage(struct scan *scan, int descriptor, const char *target)
{
    const int pid = scan->pid;
    struct nml_file file;
    int mount;

    if (nml_string_starts_with(target, "/dev/") && !nml_string_starts_with(target, "/dev/shm/")) {
        return nml_file_examine(scan->root, nml_phrase_of("/proc/%d/fd/%d", pid, descriptor).text,
                                &file) == 0 &&
                       file.kind == NML_FILE_BLOCK_DEVICE
                   ? add_use(scan, NML_USE_BLOCK, nml_disk_name(scan->root, file.device).text)
                   : 0;
    }
    if (!scan->mountinfo.data) {
        nml_root_read(scan->root, nml_process_file(pid, "mountinfo").text, &scan->mountinfo);
    }
    mount = nml_descriptor_mount(scan->root, pid, descriptor);
    mount = mount < 0 ? nml_mount_of_path(nml_text_string(&scan->mountinfo), target) : mount;
    if (mount < 0 || nml_idset_has(&scan->mounts, mount)) {
        return 0;
    }
    nml_idset_add(&scan->mounts, mount);
    return nml_mount_device(nml_text_string(&scan->mountinfo), mount, &file.device)
               ? add_use(scan, NML_USE_FILE, nml_disk_name(scan->root, file.device).text)
               : 0;
}

static int read_descriptor(struct scan *scan, int descriptor, bool direct_only)
{
    struct nml_phrase target = {{0}};
    int64_t inode;
    int64_t *slot;

    /* Listing the descriptors takes fewer rights than following them. */
    if (nml_root_read_link(
            scan->root, nml_process_file(scan->pid, nml_phrase_of("fd/%d", descriptor).text).text,
            &target) == -EACCES) {
        scan->process->devices.unknown = scan->process->devices.count == 0;
        return -EACCES;
    }
    if (nml_scan(target.text, "/dev/infiniband/")) {
        return add_use(scan, NML_USE_RDMA, nml_rdma_name(scan->root, target.text).text);
    }
    if (nml_scan(target.text, "/dev/nvidia") || nml_scan(target.text, "/dev/dri/")) {
        return add_use(scan, NML_USE_GPU, strrchr(target.text, '/') + 1);
    }
    if (direct_only || !nml_scan(target.text, "socket:[%d]", &inode)) {
        return !direct_only && target.text[0] == '/' ? read_storage(scan, descriptor, target.text)
                                                     : 0;
    }
    slot = NML_LIST_ADD(&scan->sockets);
    if (!slot) {
        return -ENOMEM;
    }
    *slot = inode;
    return 0;
}

static int compare_inodes(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

/* The kernel prints each 32 bits as a number of this machine's byte order. */
static struct in6_addr parse_address(const char *digits)
{
    const size_t words = strcspn(digits, ":") / ADDRESS_WORD_DIGITS;
    struct in6_addr address = {0};

    for (size_t i = 0; i < words && i < NML_COUNT(address.s6_addr32); i++) {
        address.s6_addr32[i] = (uint32_t)strtoul(
            nml_phrase_of("%.8s", digits + i * ADDRESS_WORD_DIGITS).text, NULL, 16);
    }
    return words == 1 ? nml_mapped_address(address.s6_addr32[0]) : address;
}

/* A socket that listens on every address belongs to no interface. */
static int read_socket_table(struct scan *scan, const char *name, struct nml_addresses *addresses)
{
    struct nml_text table = {0};
    char *cursor;
    int rc = 0;

    nml_root_read(scan->root, nml_process_file(scan->pid, name).text, &table);
    cursor = table.data;
    for (const char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        struct nml_phrase local;
        struct nml_phrase other;
        struct in6_addr address;
        int64_t inode;

        if (!nml_scan(line, " %w %w %w %w %w %w %w %w %w %d", &other, &local, &other, &other,
                      &other, &other, &other, &other, &other, &inode) ||
            !bsearch(&inode, scan->sockets.items, scan->sockets.count, sizeof(inode),
                     compare_inodes)) {
            continue;
        }
        address = parse_address(local.text);
        NML_FOR_EACH (known, *addresses) {
            if (rc == 0 && known->interface[0] &&
                memcmp(known->address.s6_addr, address.s6_addr, sizeof(address.s6_addr)) == 0) {
                rc = add_use(scan, NML_USE_SOCKET, known->interface);
                /* Marks the interface as done. */
                known->interface[0] = '\0';
            }
        }
    }
    nml_text_release(&table);
    return rc;
}

static int read_sockets(struct scan *scan)
{
    static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
    struct nml_addresses addresses = {0};
    struct nml_phrase ours = {{0}};
    struct nml_phrase theirs = {{0}};
    int rc = 0;

    /* In another network namespace, the same address is another interface. */
    nml_root_read_link(scan->root, nml_process_file(0, "ns/net").text, &ours);
    nml_root_read_link(scan->root, nml_process_file(scan->pid, "ns/net").text, &theirs);
    if (strcmp(ours.text, theirs.text) == 0) {
        nml_list_addresses(&addresses);
    }
    NML_LIST_SORT(&scan->sockets, compare_inodes);
    for (size_t i = 0; rc == 0 && addresses.count > 0 && i < NML_COUNT(tables); i++) {
        rc = read_socket_table(scan, tables[i], &addresses);
    }
    free(addresses.items);
    return rc;
}

int nml_read_uses(const struct nml_root *root, const int *pids, size_t count, bool direct_only,
                  struct nml_process *process)
{
    struct scan scan = {.root = root, .process = process};
    struct nml_ids descriptors = {0};
    int rc = 0;

    /* The first comes last, and lends its tables of sockets, which are slow to read, to all. */
    for (size_t i = count; rc != -ENOMEM && i > 0; i--) {
        scan.pid = pids[i - 1];
        rc = nml_list_numbers(root, nml_process_file(scan.pid, "fd").text, MOST_DESCRIPTORS,
                              &descriptors);
        process->devices.unknown &= rc < 0;
        NML_FOR_EACH (descriptor, descriptors) {
            rc = rc < 0 ? rc : read_descriptor(&scan, *descriptor, direct_only);
        }
        nml_text_release(&scan.mountinfo);
    }
    if (rc != -ENOMEM && scan.sockets.count > 0) {
        rc = read_sockets(&scan);
    }
    free(descriptors.items);
    free(scan.sockets.items);
    return rc == -ENOMEM ? rc : 0;
}
