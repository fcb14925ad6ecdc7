#include "discover/processes/owner.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"
#define ID_DIGITS 64
#define LEAST_UID_DIGITS 32

/* A line reads "id:controllers:path"; version 2 names no controllers. */
struct line {
    struct nml_phrase controllers;
    const char *path;
    const char *end;
};

/* One directory of a line's path. */
struct step {
    struct nml_phrase name;
    const char *end;
};

/* The first mark that the path has, up to the id, decides. Each driver's spelling contains it. */
static const struct {
    const char *mark;
    enum nml_runtime runtime;
} runtimes[] = {
    {"kubepods", NML_RUNTIME_KUBERNETES},
    {"libpod", NML_RUNTIME_PODMAN},
    {"docker", NML_RUNTIME_DOCKER},
};

static bool take_line(const char **cursor, struct line *line)
{
    const char *end = strchrnul(*cursor, '\n');
    const char *first = memchr(*cursor, ':', (size_t)(end - *cursor));
    const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;

    if (!second) {
        return false;
    }
    *line =
        (struct line){nml_phrase_of("%.*s", (int)(second - first - 1), first + 1), second + 1, end};
    *cursor = end + (*end != '\0');
    return true;
}

/* The step starts as {0}. */
static bool take_step(const struct line *line, struct step *step)
{
    const char *start = (step->end ? step->end : line->path) + 1;
    const size_t length = start < line->end ? strcspn(start, "/\n") : 0;

    if (length > 0) {
        *step = (struct step){nml_phrase_of("%.*s", (int)length, start), start + length};
    }
    return length > 0;
}

static bool is_like(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, 0) == 0;
}

/* The monitor that Podman and CRI-O keep beside a container has its id too, but is no part of it.
 */
static bool is_monitor(const char *name)
{
    return strstr(name, "conmon") != NULL;
}

/* "ID", "docker-ID.scope", "libpod-payload-ID" or "kubepods-podUID.slice:cri-containerd:ID" */
static struct nml_phrase container_id(const char *name)
{
    /* Podman's pods have such ids too. */
    for (const char *at = name; *at && !is_monitor(name) && !strstr(name, "libpod_pod_"); at++) {
        if ((at == name || strchr("-:", at[-1])) && strspn(at, HEX_DIGITS) == ID_DIGITS &&
            (!at[ID_DIGITS] || strcmp(at + ID_DIGITS, ".scope") == 0)) {
            return nml_phrase_of("%.*s", ID_DIGITS, at);
        }
    }
    return (struct nml_phrase){{0}};
}

/* "podUID", or "kubepods-burstable-podUID.slice" with underscores for the dashes. */
static struct nml_phrase pod_uid(const char *name)
{
    for (const char *at = name; (at = strstr(at, "pod")); at++) {
        const size_t length = strspn(at + 3, HEX_DIGITS "-_");

        if (length >= LEAST_UID_DIGITS && (at == name || at[-1] == '-') && !strchr("-_", at[3])) {
            struct nml_phrase uid = nml_phrase_of("%.*s", (int)length, at + 3);

            for (char *mark; (mark = strchr(uid.text, '_'));) {
                *mark = '-';
            }
            return uid;
        }
    }
    return (struct nml_phrase){{0}};
}

/* systemd puts an underscore before a name that could be taken for a controller's file. */
static const char *unit_name(const struct step *step)
{
    return step->name.text + (step->name.text[0] == '_');
}

static int name_container(const struct line *line, const struct step *step,
                          struct nml_cgroup *cgroup)
{
    cgroup->runtime = NML_RUNTIME_UNKNOWN;
    for (size_t i = 0; !cgroup->runtime && i < NML_COUNT(runtimes); i++) {
        if (memmem(line->path, (size_t)(step->end - line->path), runtimes[i].mark,
                   strlen(runtimes[i].mark))) {
            cgroup->runtime = runtimes[i].runtime;
        }
    }
    return nml_string_set(&cgroup->container, container_id(step->name.text).text);
}

/* The innermost of each counts. A unit within a container is not one of this host's. */
static int name_steps(const struct line *line, struct nml_cgroup *cgroup)
{
    bool below_user_manager = false;
    int rc = 0;

    for (struct step step = {0}; rc == 0 && take_step(line, &step);) {
        const char *name = step.name.text;

        rc = *pod_uid(name).text ? nml_string_set(&cgroup->pod, pod_uid(name).text) : 0;
        if (rc == 0 && *container_id(name).text) {
            rc = name_container(line, &step, cgroup);
        } else if (rc == 0 && !cgroup->container &&
                   (is_like(name, "*.service") || is_like(name, "*.scope"))) {
            rc = nml_string_set(&cgroup->unit, unit_name(&step));
            cgroup->user_unit = below_user_manager ? NML_YES : NML_MAYBE;
            below_user_manager |= is_like(name, "user@*.service");
        }
    }
    return rc;
}

/* Under version 1, only systemd's own hierarchy is sure to show the unit. */
static int rank(const struct line *line)
{
    if (line->end - line->path <= 1) {
        return 1;
    }
    if (!*line->controllers.text || strcmp(line->controllers.text, "name=systemd") == 0) {
        return 4;
    }
    return nml_string_has_word(line->controllers.text, ",", "cpuset") ? 3 : 2;
}

int nml_name_cgroup(const char *membership, struct nml_cgroup *cgroup)
{
    struct nml_text path = {0};
    struct line best = {0};
    int rc;

    for (struct line line; take_line(&membership, &line);) {
        best = !best.path || rank(&line) > rank(&best) ? line : best;
    }
    if (!best.path) {
        return 0;
    }
    nml_text_add(&path, best.path, (size_t)(best.end - best.path));
    rc = nml_string_set(&cgroup->path, nml_text_string(&path));
    return nml_text_release(&path) < 0 || rc < 0 ? -ENOMEM : name_steps(&best, cgroup);
}

/* The path may be absolute, and may begin with the directory of a version 1 hierarchy. */
static bool is_within(const struct line *line, const char *path)
{
    static const char mount[] = "/sys/fs/cgroup/";
    const char *controllers = line->controllers.text;
    size_t length;

    if (nml_string_starts_with(path, mount)) {
        const char *name = nml_string_starts_with(controllers, "name=") ? controllers + 5
                           : *controllers                               ? controllers
                                                                        : "unified";
        const struct nml_phrase first =
            nml_phrase_of("%.*s", (int)strcspn(path + strlen(mount), "/,"), path + strlen(mount));

        path += strlen(mount);
        path += nml_string_has_word(name, ",", first.text) ? strcspn(path, "/") : 0;
    }
    path += strspn(path, "/");
    for (length = strlen(path); length > 0 && path[length - 1] == '/';) {
        length--;
    }
    return length > 0 && line->path + length < line->end &&
           memcmp(line->path + 1, path, length) == 0 && strchr("/\n", line->path[1 + length]);
}

static bool is_container(const struct line *line, const struct step *step, const char *name,
                         struct nml_phrase *found)
{
    /* Without an engine, a container has the name that its runtime was given. */
    static const char *const named[] = {"crun-%s.scope", "runc-%s.scope", "lxc.payload.%s"};
    const char *id = strstr(name, "://") ? strstr(name, "://") + 3 : name;

    *found = container_id(step->name.text);
    if (*id && nml_string_starts_with(found->text, id)) {
        return true;
    }
    *found = pod_uid(step->name.text);
    if (*id && nml_string_starts_with(found->text, id)) {
        return !is_monitor(memrchr(line->path, '/', (size_t)(line->end - line->path)));
    }
    *found = step->name;
    for (size_t i = 0; i < NML_COUNT(named); i++) {
        if (strcmp(nml_phrase_fill(named[i], id).text, found->text) == 0) {
            return true;
        }
    }
    return strcmp(id, found->text) == 0 && line->path + 1 + strlen(id) == line->end;
}

static bool is_unit(const struct line *line, const struct step *step, const char *name,
                    struct nml_phrase *found)
{
    const bool has_type =
        is_like(name, "*.service") || is_like(name, "*.scope") || is_like(name, "*.slice");

    *found = nml_phrase_of("%.*s", (int)(step->end - line->path), line->path);
    return strcmp(unit_name(step), nml_phrase_of("%s%s", name, has_type ? "" : ".service").text) ==
           0;
}

bool nml_cgroup_matches(const char *membership, const struct nml_selector *selector,
                        struct nml_phrase *found)
{
    *found = (struct nml_phrase){{0}};
    for (struct line line; take_line(&membership, &line);) {
        if (selector->kind == NML_SELECT_CGROUP && is_within(&line, selector->name)) {
            return true;
        }
        for (struct step step = {0};
             selector->kind != NML_SELECT_CGROUP && take_step(&line, &step);) {
            if (selector->kind == NML_SELECT_CONTAINER
                    ? is_container(&line, &step, selector->name, found)
                    : is_unit(&line, &step, selector->name, found)) {
                return true;
            }
            if (selector->kind == NML_SELECT_UNIT && *container_id(step.name.text).text) {
                break;
            }
        }
    }
    return false;
}
