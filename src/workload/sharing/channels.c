#include "workload/sharing/channels.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/units.h"
#include "import/scan.h"

#define MOST_DESCRIPTORS 256
#define MOST_LOOKUPS 4096
#define MOST_TABLE_BYTES (8 * NML_MIB)
/* "0100007F:1F90": all of an IPv4 address, also in its mapped form, and the port. */
#define ENDPOINT_CHARACTERS 13
#define ASSUMED_SHARE 0.25F

struct connection {
    int64_t inode;
    uint64_t local;
    uint64_t remote;
};

struct finder {
    struct nml_evidence *evidence;
    /* "net:[4026531840] net/tcp", for each table that is in `connections`. */
    struct nml_strings tables;
    NML_LIST(struct connection) connections;
    int netlink;
    bool missed;
};

int nml_assume_descriptors(struct nml_evidence *evidence, const struct nml_subject *thread)
{
    struct nml_ids descriptors = {0};
    int rc = 0;

    nml_list_numbers(evidence->root, nml_process_file(thread->id, "fd").text, MOST_DESCRIPTORS,
                     &descriptors);
    NML_FOR_EACH (descriptor, descriptors) {
        const struct nml_clue clue = {.value = (uint64_t)*descriptor,
                                      .thread = (uint32_t)(thread - evidence->threads.items),
                                      .share = ASSUMED_SHARE};

        rc = rc < 0 || *descriptor == STDERR_FILENO ? rc : nml_add_clue(evidence, clue);
    }
    free(descriptors.items);
    return rc;
}

static void connect_ends(struct nml_clue *clue, enum nml_via via, uint64_t ours, uint64_t theirs)
{
    clue->via = via;
    clue->object = nml_hash(nml_hash(ours) + nml_hash(theirs) + via);
    clue->ends = ours < theirs ? NML_ONE_END : NML_OTHER_END;
}

/* 0 if it has none. Only sockets of our own network namespace are found. */
static int64_t unix_peer(int netlink, uint32_t inode)
{
    const struct {
        struct nlmsghdr header;
        struct unix_diag_req request;
    } question = {{sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
                  {.sdiag_family = AF_UNIX,
                   .udiag_ino = inode,
                   .udiag_show = UDIAG_SHOW_PEER,
                   .udiag_cookie = {UINT32_MAX, UINT32_MAX}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg message;
        struct rtattr first;
        uint32_t peer;
    } answer = {0};

    if (send(netlink, &question, sizeof(question), 0) < 0 ||
        recv(netlink, &answer, sizeof(answer), MSG_DONTWAIT) < 0 ||
        answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
        return NML_UNKNOWN;
    }
    return answer.first.rta_type == UNIX_DIAG_PEER ? answer.peer : 0;
}

static uint64_t hash_endpoint(const char *word)
{
    uint64_t hash = 0;

    for (word += strlen(word) - NML_MIN(strlen(word), ENDPOINT_CHARACTERS); *word; word++) {
        hash = nml_hash(hash + (uint8_t)*word);
    }
    return hash;
}

static int compare_connections(const void *left, const void *right)
{
    const int64_t a = ((const struct connection *)left)->inode;
    const int64_t b = ((const struct connection *)right)->inode;

    return (a > b) - (a < b);
}

static int read_connections(struct finder *finder, int pid, const char *name)
{
    const struct nml_root *root = finder->evidence->root;
    struct nml_phrase key = {{0}};
    struct nml_text table = {0};
    char *cursor;
    int rc;

    nml_root_read_link(root, nml_process_file(pid, "ns/net").text, &key);
    nml_phrase_append(&key, " ", name);
    if (nml_strings_contain(&finder->tables, key.text)) {
        return 0;
    }
    rc = nml_strings_add(&finder->tables, key.text);
    nml_root_read_head(root, nml_process_file(pid, name).text, MOST_TABLE_BYTES, &table);
    cursor = table.data;
    for (const char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        struct nml_phrase local;
        struct nml_phrase remote;
        struct nml_phrase other;
        int64_t inode;

        if (nml_scan(line, " %w %w %w %w %w %w %w %w %w %d", &other, &local, &remote, &other,
                     &other, &other, &other, &other, &other, &inode) &&
            inode > 0) {
            rc = NML_LIST_ADD(&finder->connections) ? 0 : -ENOMEM;
            if (rc == 0) {
                finder->connections.items[finder->connections.count - 1] = (struct connection){
                    inode, hash_endpoint(local.text), hash_endpoint(remote.text)};
            }
        }
    }
    nml_text_release(&table);
    NML_LIST_SORT(&finder->connections, compare_connections);
    return rc;
}

static int find_socket(struct finder *finder, int pid, const char *path, uint64_t inode,
                       struct nml_clue *clue)
{
    static const char *const tables[][2] = {
        {"TCP", "net/tcp"}, {"TCPv6", "net/tcp6"}, {"UDP", "net/udp"}, {"UDPv6", "net/udp6"}};
    const struct connection key = {.inode = (int64_t)inode};
    const struct connection *found;
    char protocol[32] = "";

    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
    if (nml_string_starts_with(protocol, "UNIX")) {
        const int64_t peer = unix_peer(finder->netlink, (uint32_t)inode);

        finder->missed |= peer < 0;
        if (peer > 0) {
            connect_ends(clue, NML_VIA_UNIX_SOCKET, inode, (uint64_t)peer);
        }
        return 0;
    }
    for (size_t i = 0; i < NML_COUNT(tables); i++) {
        if (strcmp(protocol, tables[i][0]) == 0 &&
            read_connections(finder, pid, tables[i][1]) < 0) {
            return -ENOMEM;
        }
    }
    found = finder->connections.count > 0
                ? bsearch(&key, finder->connections.items, finder->connections.count, sizeof(key),
                          compare_connections)
                : NULL;
    if (found) {
        connect_ends(clue, NML_VIA_IP_SOCKET, found->local, found->remote);
    }
    return 0;
}

/* A thread in epoll_wait waits for each of the descriptors that fdinfo lists. */
static int add_awaited(struct nml_evidence *evidence, struct nml_clue waiter, char *cursor)
{
    const size_t first = evidence->clues.count;
    int64_t descriptor;
    int rc = 0;

    for (const char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        if (nml_scan(line, "tfd: %d", &descriptor) &&
            evidence->clues.count - first < MOST_DESCRIPTORS) {
            rc = nml_add_clue(evidence, (struct nml_clue){.value = (uint64_t)descriptor,
                                                          .thread = waiter.thread,
                                                          .passive = true});
        }
    }
    for (size_t i = first; i < evidence->clues.count; i++) {
        evidence->clues.items[i].share = waiter.share / (float)(evidence->clues.count - first);
    }
    return rc;
}

static int find_channel(struct finder *finder, size_t index)
{
    struct nml_evidence *evidence = finder->evidence;
    struct nml_clue *clue = &evidence->clues.items[index];
    const int id = evidence->threads.items[clue->thread].id;
    const struct nml_phrase path = nml_phrase_of("/proc/%d/fd/%d", id, (int)clue->value);
    struct nml_text info = {0};
    struct statx status;
    int64_t event;
    int rc = 0;

    /* A plain stat could hang on a dead file server. */
    if (statx(AT_FDCWD, path.text, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) < 0) {
        return 0;
    }
    if (S_ISSOCK(status.stx_mode)) {
        return find_socket(finder, id, path.text, status.stx_ino, clue);
    }
    nml_root_read_head(evidence->root,
                       nml_phrase_of("proc/%d/fdinfo/%d", id, (int)clue->value).text,
                       (size_t)(64 * NML_KIB), &info);
    event = nml_field_number(nml_text_string(&info), "eventfd-id");
    if (S_ISFIFO(status.stx_mode)) {
        const long mode =
            strtol(nml_field_phrase(nml_text_string(&info), "flags").text, NULL, 8) & O_ACCMODE;

        connect_ends(clue, NML_VIA_PIPE, status.stx_ino, nml_hash(status.stx_dev_minor));
        clue->ends = (mode != O_WRONLY ? NML_ONE_END : 0) | (mode != O_RDONLY ? NML_OTHER_END : 0);
    } else if (event >= 0) {
        connect_ends(clue, NML_VIA_EVENTFD, (uint64_t)event, 0);
        clue->ends = NML_BOTH_ENDS;
    } else if (!clue->passive) {
        rc = add_awaited(evidence, *clue, info.data);
    }
    nml_text_release(&info);
    return rc;
}

int nml_find_channels(struct nml_evidence *evidence, bool *missed)
{
    struct finder finder = {.evidence = evidence,
                            .netlink =
                                socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
    int lookups = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < evidence->clues.count && lookups < MOST_LOOKUPS; i++) {
        if (!evidence->clues.items[i].via) {
            rc = find_channel(&finder, i);
            lookups++;
        }
    }
    if (finder.netlink >= 0) {
        close(finder.netlink);
    }
    nml_strings_release(&finder.tables);
    free(finder.connections.items);
    *missed = finder.missed;
    return rc;
}
