/* The processes that a target names. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "discover/processes/owner.h"
#include "discover/processes/services.h"

/* The kernel cuts a process's name here. */
#define LONGEST_NAME 15
#define LEAST_STEM 3

struct search {
    const struct nml_root *root;
    const struct nml_census *census;
    struct nml_selector selector;
    /* The different units or containers that matched. */
    struct nml_strings found;
};

static bool descends_from(const struct nml_census *census, int pid, int ancestor)
{
    for (size_t steps = 0; pid != ancestor && steps < census->entries.count; steps++) {
        const struct nml_census_entry *entry = nml_census_find(census, pid);

        if (!entry) {
            return false;
        }
        pid = entry->member.task.parent;
    }
    return pid == ancestor;
}

static bool has_name(const struct search *search, const struct nml_service_member *member)
{
    struct nml_text words = {0};
    bool matches = fnmatch(search->selector.name, member->task.name, 0) == 0;

    if (!matches && strlen(member->task.name) == LONGEST_NAME) {
        const char *whole;

        nml_root_read_head(search->root, nml_process_file(member->pid, "cmdline").text, PATH_MAX,
                           &words);
        whole = basename(nml_text_string(&words));
        matches = nml_string_starts_with(whole, member->task.name) &&
                  fnmatch(search->selector.name, whole, 0) == 0;
    }
    nml_text_release(&words);
    return matches;
}

/* A script that runs numalens may well match a name, but is never what the name meant. */
static bool is_our_wrapper(const struct search *search, const struct nml_census_entry *entry)
{
    return search->root->live && entry->member.pid != search->selector.pid &&
           (entry->is_launcher || search->selector.kind == NML_SELECT_NAME) &&
           descends_from(search->census, getppid(), entry->member.pid);
}

static bool selects(const struct search *search, const struct nml_census_entry *entry,
                    struct nml_phrase *found)
{
    *found = (struct nml_phrase){{0}};
    switch (search->selector.kind) {
    case NML_SELECT_TREE:
        return descends_from(search->census, entry->member.pid, search->selector.pid);
    case NML_SELECT_NAME:
        return has_name(search, &entry->member);
    default:
        return nml_cgroup_matches(entry->membership, &search->selector, found);
    }
}

/* As for systemctl, a unit's name means the system's before any user's. */
static int gather(struct search *search, bool with_user_units, struct nml_service *service)
{
    int rc = 0;

    NML_FOR_EACH (entry, search->census->entries) {
        struct nml_phrase found;

        if (rc == 0 && selects(search, entry, &found) && !is_our_wrapper(search, entry) &&
            (with_user_units || !strstr(found.text, ".service/"))) {
            rc = nml_service_add(search->census, entry, service);
            if (rc == 0 && !nml_strings_contain(&search->found, found.text)) {
                rc = nml_strings_add(&search->found, found.text);
            }
        }
    }
    return rc;
}

/* Not from the census, since a thread's id, or our own, will do too. */
static int add_one(struct search *search, struct nml_service *service)
{
    struct nml_service_member member = {.pid = search->selector.pid};

    if (nml_read_task(search->root, member.pid, 0, &member.task) < 0 || member.task.inert) {
        return 0;
    }
    if (!NML_LIST_ADD(&service->members)) {
        return -ENOMEM;
    }
    *service->members.items = member;
    return nml_strings_add(&search->found, "");
}

/* Debian's redis.service is such a link to redis-server.service. Empty if there is none. */
static struct nml_phrase unit_behind_alias(const struct nml_root *root, const char *name)
{
    static const char *const links[] = {"etc/systemd/system/%s.service", "etc/systemd/system/%s",
                                        "lib/systemd/system/%s.service", "lib/systemd/system/%s"};
    struct nml_phrase target = {{0}};

    for (size_t i = 0; !*target.text && i < NML_COUNT(links); i++) {
        nml_root_read_link(root, nml_phrase_fill(links[i], name).text, &target);
    }
    return nml_phrase_of("%s", basename(target.text));
}

/* " (did you mean redis-server.service?)", or nothing. */
static struct nml_phrase suggest(const struct search *search)
{
    const char *typed = search->selector.name + strspn(search->selector.name, "*");
    const struct nml_phrase stem = nml_phrase_of("%.*s", (int)strcspn(typed, ".@*"), typed);
    struct nml_phrase names = {{0}};

    NML_FOR_EACH (entry, search->census->entries) {
        const char *name = search->selector.kind == NML_SELECT_NAME ? entry->member.task.name
                           : entry->owner && entry->owner_kind != NML_SELECT_CONTAINER
                               ? basename(entry->owner)
                               : "";
        const size_t length = strcspn(name, ".@");

        if (NML_MIN(strlen(stem.text), length) >= LEAST_STEM &&
            (strcasestr(name, stem.text) || strncasecmp(name, stem.text, length) == 0) &&
            !nml_string_has_word(names.text, " ", name) && !is_our_wrapper(search, entry)) {
            nml_phrase_append(&names, " or ", name);
        }
    }
    return *names.text ? nml_phrase_of(" (did you mean %s?)", names.text) : names;
}

static int refuse_missing(const struct search *search, struct nml_error *error)
{
    const char *name = search->selector.name;
    const int pid = search->selector.pid;
    struct nml_task task;
    const char *hidden = nml_read_task(search->root, 1, 0, &task) < 0
                             ? "; /proc hides some processes from this user"
                             : "";

    switch (search->selector.kind) {
    case NML_SELECT_NAME:
        return NML_FAIL(error, -ESRCH, "no process has a name like '%s'%s%s", name,
                        suggest(search).text, hidden);
    case NML_SELECT_UNIT:
        return NML_FAIL(error, -ESRCH, "no process runs in a unit '%s'%s%s", name,
                        suggest(search).text,
                        *hidden ? hidden : "; numalens inspect lists the services");
    case NML_SELECT_CGROUP:
        return NML_FAIL(error, -ESRCH,
                        "no process runs in a cgroup '%s'; give a path below the top one, as "
                        "/proc/PID/cgroup shows it%s",
                        name, hidden);
    case NML_SELECT_CONTAINER:
        return NML_FAIL(error, -ESRCH,
                        "no process runs in a container '%s'; give its id, as docker ps, podman ps "
                        "or crictl ps shows it, or a pod's UID%s",
                        name, hidden);
    default:
        return nml_read_task(search->root, pid, 0, &task) == 0 && task.inert
                   ? NML_FAIL(error, -ESRCH, "process %d is a kernel thread or has exited", pid)
                   : NML_FAIL(error, -ESRCH,
                              "there is no process %d, or it is hidden from this user", pid);
    }
}

static int refuse_ambiguous(const struct search *search, struct nml_error *error)
{
    struct nml_phrase list = {{0}};

    NML_FOR_EACH (found, search->found) {
        nml_phrase_append(&list, ", ", *found);
    }
    return NML_FAIL(error, -EINVAL,
                    search->selector.kind == NML_SELECT_UNIT
                        ? "several units are called '%s'; give one of these to --cgroup: %s"
                        : "several ids begin with '%s'; give more of one: %s",
                    search->selector.name, list.text);
}

int nml_census_select(const struct nml_root *root, const struct nml_census *census,
                      const struct nml_selector *selector, struct nml_service *service,
                      struct nml_error *error)
{
    struct search search = {root, census, *selector, {0}};
    int rc;

    *service = (struct nml_service){.selector = *selector};
    rc = selector->kind == NML_SELECT_PID ? add_one(&search, service)
                                          : gather(&search, false, service);
    if (rc == 0 && service->members.count == 0 && selector->kind == NML_SELECT_UNIT) {
        const struct nml_phrase real = unit_behind_alias(root, selector->name);

        search.selector.name = real.text;
        rc = gather(&search, false, service);
        search.selector.name = selector->name;
        rc = rc < 0 || service->members.count > 0 ? rc : gather(&search, true, service);
    }
    if (rc == 0 && search.found.count != 1) {
        rc = search.found.count ? refuse_ambiguous(&search, error) : refuse_missing(&search, error);
    }
    if (rc == 0 && selector->kind != NML_SELECT_PID) {
        const struct nml_service *known = nml_service_of(census, service->members.items->pid);

        service->whole = known->whole && known->members.count == service->members.count;
    }
    nml_strings_release(&search.found);
    if (rc < 0) {
        free(service->members.items);
        *service = (struct nml_service){0};
    }
    return rc;
}

int nml_find_service(const struct nml_root *root, const struct nml_selector *selector,
                     struct nml_service *service, struct nml_error *error)
{
    struct nml_census census = {0};
    int rc = nml_census_update(root, &census);

    *service = (struct nml_service){0};
    rc = rc == -ENOMEM ? rc : nml_census_select(root, &census, selector, service, error);
    nml_census_release(&census);
    return rc;
}
