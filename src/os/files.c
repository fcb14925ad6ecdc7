#include "os/files.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "os/tasks.h"

int nml_file_examine(const struct nml_root *root, const char *path, struct nml_file *file)
{
    const int descriptor = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    int rc;

    if (descriptor < 0) {
        return nml_errno();
    }
    rc = fstat(descriptor, &status) < 0 ? nml_errno() : 0;
    if (rc == 0) {
        *file = (struct nml_file){NML_FILE_ORDINARY, status.st_dev,
                                  nml_descriptor_mount(root, 0, descriptor)};
    }
    if (rc == 0 && (S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode))) {
        file->kind = S_ISBLK(status.st_mode) ? NML_FILE_BLOCK_DEVICE : NML_FILE_CHARACTER_DEVICE;
        file->device = status.st_rdev;
    }
    close(descriptor);
    return rc;
}

int nml_descriptor_mount(const struct nml_root *root, int pid, int descriptor)
{
    struct nml_text info = {0};
    int64_t id;

    nml_root_read_head(
        root, nml_process_file(pid, nml_phrase_of("fdinfo/%d", descriptor).text).text, 256, &info);
    id = nml_field_number(nml_text_string(&info), "mnt_id");
    nml_text_release(&info);
    return id <= INT_MAX ? (int)id : NML_UNKNOWN;
}

/* How much of the path a mount point covers, plus 1; or 0. mountinfo writes a space as \040. */
static size_t covered_length(const char *point, const char *path)
{
    size_t length = 0;

    for (; *point && *point != ' '; point++, length++) {
        const bool escaped = *point == '\\' && strspn(point + 1, "01234567") >= 3;
        const int letter = escaped ? (point[1] - '0') * 64 + (point[2] - '0') * 8 + point[3] - '0'
                                   : (unsigned char)*point;

        if (!path[length] || (unsigned char)path[length] != letter) {
            return 0;
        }
        point += escaped ? 3 : 0;
    }
    return length == 1 || !path[length] || path[length] == '/' ? length + 1 : 0;
}

int nml_mount_of_path(const char *mountinfo, const char *path)
{
    size_t longest = 1;
    int mount_id = NML_UNKNOWN;

    for (const char *line = mountinfo; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        const char *point = line;
        const char *digits = line;
        int64_t id;

        for (int field = 0; point && field < 4; field++) {
            point = strchr(point + 1, ' ');
        }
        /* Of two mounts on one point, the later hides the earlier. */
        if (point && covered_length(point + 1, path) >= longest &&
            nml_string_take_number(&digits, &id) == 0 && id <= INT_MAX) {
            longest = covered_length(point + 1, path);
            mount_id = (int)id;
        }
    }
    return mount_id;
}

/* "36 35 98:0 /root /point rw - ext4 /dev/sda1 rw" */
bool nml_mount_device(const char *mountinfo, int mount_id, dev_t *device)
{
    const struct nml_phrase start = nml_phrase_of("\n%d ", mount_id);
    const char *found = strstr(mountinfo, start.text);
    const char *line = nml_string_starts_with(mountinfo, start.text + 1) ? mountinfo : found;
    const char *cursor = line ? strchr(line + strcspn(line, " ") + 1, ' ') : NULL;
    const char *tail = cursor ? strstr(cursor, " - ") : NULL;
    struct nml_phrase source;
    struct stat status;
    int64_t numbers[2] = {0};

    for (size_t i = 0; tail && i < NML_COUNT(numbers); i++) {
        cursor++;
        nml_string_take_number(&cursor, &numbers[i]);
    }
    *device = makedev((unsigned)numbers[0], (unsigned)numbers[1]);
    /* Btrfs has made-up device numbers, but its source names the disk. */
    if (tail && numbers[0] == 0 && sscanf(tail, " - %*s %511s", source.text) == 1 &&
        nml_string_starts_with(source.text, "/dev/") && stat(source.text, &status) == 0 &&
        S_ISBLK(status.st_mode)) {
        *device = status.st_rdev;
    }
    return major(*device) != 0;
}

struct in6_addr nml_mapped_address(uint32_t network_order)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), network_order}};
}

int nml_list_addresses(struct nml_addresses *addresses)
{
    struct ifaddrs *all;
    int rc = 0;

    if (getifaddrs(&all) < 0) {
        return nml_errno();
    }
    for (const struct ifaddrs *each = all; rc == 0 && each; each = each->ifa_next) {
        const int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
        struct nml_address *added;

        if (family != AF_INET && family != AF_INET6) {
            continue;
        }
        added = NML_LIST_ADD(addresses);
        if (!added) {
            rc = -ENOMEM;
            continue;
        }
        added->address =
            family == AF_INET
                ? nml_mapped_address(((const struct sockaddr_in *)each->ifa_addr)->sin_addr.s_addr)
                : ((const struct sockaddr_in6 *)each->ifa_addr)->sin6_addr;
        /* "eth0:1" is only a label. */
        snprintf(added->interface, sizeof(added->interface), "%.*s",
                 (int)strcspn(each->ifa_name, ":"), each->ifa_name);
    }
    freeifaddrs(all);
    return rc;
}
