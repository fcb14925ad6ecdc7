#include "os/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "os/tasks.h"

/* File names: Documentation/admin-guide/cgroup-v2.rst and cgroup-v1/ in the kernel. */
struct version {
    const char *file_system;
    bool unified;
    const char *limits[2];
    const char *usage;
    const char *idle_cache_key;
    const char *cpus[2];
    const char *memory_nodes[2];
};

/* Version 1 first: where both are mounted, a controller that it has is absent from version 2. */
static const struct version versions[] = {
    {"cgroup",
     false,
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     "total_inactive_file",
     {"cpuset.effective_cpus", "cpuset.cpus"},
     {"cpuset.effective_mems", "cpuset.mems"}},
    {"cgroup2",
     true,
     {"memory.max", "memory.high"},
     "memory.current",
     "inactive_file",
     {"cpuset.cpus.effective"},
     {"cpuset.mems.effective"}},
};

/* The paths of nested containers are several hundred bytes long, too long for a phrase. */
struct path {
    char text[PATH_MAX];
};

struct mount {
    struct path subtree;
    struct path point;
    char file_system[32];
    char options[PATH_MAX];
};

struct group {
    const struct version *version;
    struct path directory;
    /* How much of directory is the mount point. */
    size_t top_length;
};

/* Empty if it is too long, so that opening it fails, as the whole path would. */
static struct path join(const char *first, const char *separator, const char *second)
{
    struct path path;

    if (snprintf(path.text, sizeof(path.text), "%s%s%s", first, separator, second) >= PATH_MAX) {
        path.text[0] = '\0';
    }
    return path;
}

_Static_assert(PATH_MAX == 4096, "the widths in the two formats below");

static bool parse_mountinfo_line(const char *line, struct mount *mount)
{
    const char *rest = strstr(line, " - ");

    return rest &&
           sscanf(line, "%*s %*s %*s %4095s %4095s", mount->subtree.text, mount->point.text) == 2 &&
           sscanf(rest, " - %31s %*s %4095s", mount->file_system, mount->options) == 2;
}

static bool parse_mounts_line(const char *line, struct mount *mount)
{
    *mount = (struct mount){.subtree = {"/"}};
    return sscanf(line, "%*s %4095s %31s %4095s", mount->point.text, mount->file_system,
                  mount->options) == 3;
}

static bool find_mount(const struct nml_root *root, const struct version *version,
                       const char *controller, struct mount *mount)
{
    struct nml_text table = {0};
    const bool detailed = nml_root_read(root, "proc/self/mountinfo", &table) == 0;
    bool found = false;
    char *rest;

    if (!detailed) {
        nml_root_read(root, "proc/mounts", &table);
    }
    rest = table.data;
    for (const char *line; !found && (line = strsep(&rest, "\n"));) {
        found = (detailed ? parse_mountinfo_line(line, mount) : parse_mounts_line(line, mount)) &&
                mount->point.text[0] == '/' &&
                strcmp(mount->file_system, version->file_system) == 0 &&
                (version->unified || nml_string_has_word(mount->options, ",", controller));
    }
    nml_text_release(&table);
    return found;
}

/* Lines of /proc/self/cgroup read "id:controllers:path"; version 2 names no controllers. */
static bool find_membership(const struct nml_root *root, int pid, const struct version *version,
                            const char *controller, struct path *path)
{
    struct nml_text table = {0};
    bool found = false;
    char *rest;

    if (nml_root_read(root, nml_process_file(pid, "cgroup").text, &table) < 0) {
        found = strcmp(controller, "cpuset") == 0 &&
                nml_root_read(root, nml_process_file(pid, "cpuset").text, &table) == 0;
        *path = join(nml_text_string(&table), "", "");
        path->text[strcspn(path->text, "\n")] = '\0';
        nml_text_release(&table);
        return found;
    }
    rest = table.data;
    for (char *line; !found && (line = strsep(&rest, "\n"));) {
        const char *controllers = strsep(&line, ":") ? strsep(&line, ":") : NULL;

        found = controllers && line &&
                (version->unified ? *controllers == '\0'
                                  : nml_string_has_word(controllers, ",", controller));
        if (found) {
            *path = join(line, "", "");
        }
    }
    nml_text_release(&table);
    return found;
}

static bool find_group(const struct nml_root *root, int pid, const char *controller,
                       struct group *group)
{
    for (size_t i = 0; i < NML_COUNT(versions); i++) {
        struct mount mount;
        struct path path;
        const char *below = path.text;

        if (!find_mount(root, &versions[i], controller, &mount) ||
            !find_membership(root, pid, &versions[i], controller, &path)) {
            continue;
        }
        /* A container without a cgroup namespace has only its own subtree mounted. */
        if (strcmp(mount.subtree.text, "/") != 0 &&
            nml_string_starts_with(below, mount.subtree.text)) {
            below += strlen(mount.subtree.text);
        }
        group->version = &versions[i];
        group->directory = join(mount.point.text + 1, "", below);
        group->top_length = strlen(mount.point.text + 1);
        return strlen(group->directory.text) >= group->top_length;
    }
    return false;
}

static bool climb(struct group *group)
{
    char *slash = strrchr(group->directory.text + group->top_length, '/');

    if (slash) {
        *slash = '\0';
    }
    return slash != NULL;
}

static struct path file_of(const struct group *group, const char *name)
{
    return join(group->directory.text, "/", name);
}

/* A group without the controller inherits from the nearest one above that has it. */
static void read_inherited_set(const struct nml_root *root, struct group group,
                               const char *const names[2], struct nml_idset *set)
{
    do {
        for (size_t i = 0; i < 2 && names[i]; i++) {
            struct nml_idset found;

            if (nml_root_read_list(root, file_of(&group, names[i]).text, &found) == 0 &&
                !nml_idset_is_empty(&found)) {
                *set = found;
                return;
            }
        }
    } while (climb(&group));
}

void nml_cgroup_read_cpuset(const struct nml_root *root, int pid, struct nml_idset *cpus,
                            struct nml_idset *memory_nodes)
{
    struct group group;

    if (find_group(root, pid, "cpuset", &group)) {
        read_inherited_set(root, group, group.version->cpus, cpus);
        read_inherited_set(root, group, group.version->memory_nodes, memory_nodes);
    }
}

const struct nml_idset *nml_cpuset_of_thread(const struct nml_root *root, int thread,
                                             struct nml_cpuset_cache *cache)
{
    struct nml_phrase name = {"none"};

    if (nml_root_read_word(root, nml_process_file(thread, "cpuset").text, &name) < 0) {
        nml_root_read_word(root, nml_process_file(thread, "cgroup").text, &name);
    }
    if (strcmp(name.text, cache->name.text) != 0) {
        struct nml_idset online = {0};
        struct nml_idset nodes;

        nml_root_read_list(root, "sys/devices/system/cpu/online", &online);
        cache->cpus = online;
        nml_cgroup_read_cpuset(root, thread, &cache->cpus, &nodes);
        cache->cpus = nml_idset_and(&cache->cpus, &online);
        cache->name = name;
    }
    return &cache->cpus;
}

int nml_cgroup_cpuset_version(const struct nml_root *root, int pid)
{
    struct group group;

    return find_group(root, pid, "cpuset", &group) ? 1 + group.version->unified : NML_UNKNOWN;
}

int nml_cgroup_list_cpusets(const struct nml_root *root, int pid, struct nml_strings *directories)
{
    struct group group;
    int rc = 0;

    if (!find_group(root, pid, "cpuset", &group)) {
        return 0;
    }
    for (const char *end = group.directory.text + group.top_length; rc == 0 && *end && end[1];) {
        struct path directory = join("/", "", group.directory.text);

        end = strchrnul(end + 1, '/');
        directory.text[NML_MIN(end - group.directory.text + 1, PATH_MAX - 1)] = '\0';
        rc = nml_strings_add(directories, directory.text);
    }
    return rc;
}

/* cpu.max reads "50000 100000", or "max 100000"; version 1 has a file for each number. */
static double quota_cpus(const struct nml_root *root, const struct group *group)
{
    struct nml_phrase both = {{0}};
    const char *cursor = both.text;
    int64_t quota_us = NML_UNKNOWN;
    int64_t period_us = NML_UNKNOWN;

    if (!group->version->unified) {
        quota_us = nml_root_number(root, file_of(group, "cpu.cfs_quota_us").text);
        period_us = nml_root_number(root, file_of(group, "cpu.cfs_period_us").text);
    } else if (nml_root_read_word(root, file_of(group, "cpu.max").text, &both) == 0 &&
               nml_string_take_number(&cursor, &quota_us) == 0 && *cursor++ == ' ') {
        nml_string_take_number(&cursor, &period_us);
    }
    return quota_us > 0 && period_us > 0 ? (double)quota_us / (double)period_us : NAN;
}

struct nml_cpu_quota nml_cgroup_read_quota(const struct nml_root *root, int pid)
{
    struct nml_cpu_quota quota = {NAN, NML_UNKNOWN, NML_UNKNOWN};
    struct nml_text statistics = {0};
    struct group group;

    for (bool more = find_group(root, pid, "cpu", &group); more; more = climb(&group)) {
        const double cpus = quota_cpus(root, &group);

        if (!isnan(cpus) && !(cpus >= quota.cpus)) {
            nml_root_read(root, file_of(&group, "cpu.stat").text, &statistics);
            quota = (struct nml_cpu_quota){
                cpus, nml_field_number(nml_text_string(&statistics), "nr_periods"),
                nml_field_number(nml_text_string(&statistics), "nr_throttled")};
        }
    }
    nml_text_release(&statistics);
    return quota;
}

static int64_t used_bytes(const struct nml_root *root, const struct group *group)
{
    const int64_t usage = nml_root_number(root, file_of(group, group->version->usage).text);
    struct nml_text statistics = {0};
    int64_t idle_cache;

    nml_root_read(root, file_of(group, "memory.stat").text, &statistics);
    idle_cache = nml_field_number(nml_text_string(&statistics), group->version->idle_cache_key);
    nml_text_release(&statistics);
    return NML_MAX(usage - NML_MAX(idle_cache, 0), 0);
}

int64_t nml_cgroup_room_bytes(const struct nml_root *root)
{
    int64_t room = INT64_MAX;
    struct group group;

    if (!find_group(root, 0, "memory", &group)) {
        return room;
    }
    do {
        for (size_t i = 0; i < 2 && group.version->limits[i]; i++) {
            /* "max" does not parse as a number, and means no limit. */
            const int64_t limit =
                nml_root_number(root, file_of(&group, group.version->limits[i]).text);

            if (limit >= 0) {
                const int64_t left = limit - used_bytes(root, &group);

                room = NML_MIN(room, NML_MAX(left, 0));
            }
        }
    } while (climb(&group));
    return room;
}

bool nml_cgroup_shares_fate(const struct nml_root *root)
{
    struct group group;
    bool shared = false;

    for (bool more = find_group(root, 0, "memory", &group), own = true; more && !shared;
         more = climb(&group), own = false) {
        const char *suffix = strrchr(group.directory.text, '.');

        shared = nml_root_number(root, file_of(&group, "memory.oom.group").text) == 1 ||
                 (own && suffix && strcmp(suffix, ".service") == 0);
    }
    return shared;
}
