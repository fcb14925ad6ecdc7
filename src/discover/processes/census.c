/* Keeps track of every process, and sorts them into services. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "discover/processes/owner.h"
#include "discover/processes/services.h"
#include "os/cpu.h"

/* A sleeping process can change its parent or cgroup, so each is read once in this many updates. */
#define UPDATES_PER_ROUND 32
/* A process that has used less of a CPU than this is treated alike, but for its time. */
#define MOST_QUIET_SHARE 0.005
#define SHORT_ID_DIGITS 12
#define LEAST_LISTED_BUSY_CPUS 0.05

/* Programs that start the work of others. What runs below one is not a part of it. */
static const char launchers[] =
    "sh bash dash ash zsh ksh csh tcsh fish busybox sudo su doas runuser env timeout time watch "
    "nohup xargs flock strace make sleep login agetty sshd sshd-session screen SCREEN script cron "
    "crond CRON atd init systemd (sd-pam) tini docker-init dumb-init catatonit pause conmon "
    "containerd-shim supervisord runsv s6-supervise slurmstepd";

/* The same for units. */
static const char *const launcher_units[] = {
    "*.scope",       "user@*",       "ssh.service",   "sshd.service", "ssh@*",
    "sshd@*",        "cron.service", "crond.service", "atd.service",  "*getty@*",
    "rc-local.*",    "supervisor*",  "slurmd.*",      "pbs.service",  "containerd.*",
    "cloud-final.*", "jenkins.*",    "*runner*",      "jupyter*",     "*-terminal-*",
};

static int compare_pids(const void *left, const void *right)
{
    return ((const struct nml_census_entry *)left)->member.pid -
           ((const struct nml_census_entry *)right)->member.pid;
}

const struct nml_census_entry *nml_census_find(const struct nml_census *census, int pid)
{
    const struct nml_census_entry key = {.member.pid = pid};

    return census->entries.count == 0 ? NULL
                                      : bsearch(&key, census->entries.items, census->entries.count,
                                                sizeof(key), compare_pids);
}

static int choose_owner(const struct nml_cgroup *cgroup, struct nml_census_entry *entry)
{
    bool is_service = cgroup->unit != NULL;

    for (size_t i = 0; is_service && i < NML_COUNT(launcher_units); i++) {
        is_service = fnmatch(launcher_units[i], cgroup->unit, 0) != 0;
    }
    if (cgroup->container) {
        entry->owner_kind = NML_SELECT_CONTAINER;
        return nml_string_set(&entry->owner,
                              nml_phrase_of("%.*s", SHORT_ID_DIGITS, cgroup->container).text);
    }
    /* Several users may have a unit of one name. */
    entry->owner_kind = !is_service                    ? NML_SELECT_NOTHING
                        : cgroup->user_unit == NML_YES ? NML_SELECT_CGROUP
                                                       : NML_SELECT_UNIT;
    return nml_string_set(&entry->owner, !is_service                    ? NULL
                                         : cgroup->user_unit == NML_YES ? cgroup->path
                                                                        : cgroup->unit);
}

static int read_membership(const struct nml_root *root, const struct nml_census *census,
                           struct nml_census_entry *entry)
{
    struct nml_text text = {0};
    struct nml_cgroup cgroup;
    int rc;

    nml_root_read(root, nml_process_file(entry->member.pid, "cgroup").text, &text);
    if (entry->membership && strcmp(entry->membership, nml_text_string(&text)) == 0) {
        return nml_text_release(&text);
    }
    entry->member.cgroup_hash = 0;
    for (size_t i = 0; i < text.length; i++) {
        entry->member.cgroup_hash = nml_hash(entry->member.cgroup_hash + (uint8_t)text.data[i]);
    }
    nml_record_init(&nml_cgroup_schema, &cgroup);
    rc = nml_name_cgroup(nml_text_string(&text), &cgroup);
    /* Whatever runs numalens also runs other work, as a build agent does. */
    if (strcmp(nml_text_string(&text), nml_text_string(&census->own_membership)) == 0) {
        nml_record_release(&nml_cgroup_schema, &cgroup);
    }
    rc = rc < 0 ? rc : choose_owner(&cgroup, entry);
    nml_record_discard(&nml_cgroup_schema, &cgroup);
    free(entry->membership);
    entry->membership = strdup(nml_text_string(&text));
    return nml_text_release(&text) < 0 || !entry->membership ? -ENOMEM : rc;
}

/* The entry is the last update's, or has only a pid. */
static int refresh(const struct nml_root *root, const struct nml_census *census, int64_t now_ns,
                   struct nml_census_entry *entry)
{
    struct nml_service_member *member = &entry->member;
    const struct nml_task before = member->task;
    const bool is_due = ((unsigned)member->pid + census->updates) % UPDATES_PER_ROUND == 0;
    const double window_ns = (double)(now_ns - census->at_ns);
    bool is_new = !entry->membership;
    int64_t clock_ns = root->live ? nml_task_clock_ns(member->pid) : NML_UNKNOWN;

    member->busy_cpus = 0;
    if (is_new || clock_ns != entry->clock_ns || clock_ns < 0 || before.runnable) {
        member->idle_since_ns = 0;
    } else if (member->idle_since_ns == 0) {
        member->idle_since_ns = census->at_ns;
    }
    if (!is_new && !is_due && !before.runnable && clock_ns >= entry->clock_ns &&
        (double)(clock_ns - entry->clock_ns) < MOST_QUIET_SHARE * window_ns) {
        member->busy_cpus = (double)(clock_ns - entry->clock_ns) / window_ns;
        entry->clock_ns = clock_ns;
        return 0;
    }
    if (nml_read_task(root, member->pid, 0, &member->task) < 0 || member->task.inert) {
        return -ESRCH;
    }
    is_new |= member->task.start_ticks != before.start_ticks;
    clock_ns = clock_ns < 0 ? member->task.cpu_ns : clock_ns;
    if (census->updates > 0) {
        member->busy_cpus =
            (double)NML_MAX(clock_ns - (is_new ? 0 : entry->clock_ns), 0) / window_ns;
    }
    entry->clock_ns = clock_ns;
    if (!is_new && !is_due && strcmp(before.name, member->task.name) == 0) {
        return 0;
    }
    entry->is_launcher = nml_string_has_word(launchers, " ", member->task.name) ||
                         nml_string_starts_with(member->task.name, "tmux");
    return read_membership(root, census, entry);
}

static void release_entry(struct nml_census_entry *entry)
{
    free(entry->membership);
    free(entry->owner);
}

/* Moves what is known of each process from the census into next. */
static int read_entries(const struct nml_root *root, struct nml_census *census,
                        struct nml_census *next)
{
    const int self = root->live ? getpid() : 0;
    struct nml_ids pids = {0};
    struct nml_ids kernel = {0};
    size_t old = 0;
    int rc = nml_list_tasks(root, NML_UNKNOWN, &pids);

    rc = rc < 0 ? rc : nml_list_kernel_threads(root, &kernel);
    NML_FOR_EACH (pid, pids) {
        struct nml_census_entry entry = {.member.pid = *pid};

        if (rc < 0 || *pid == self || nml_has_task(&kernel, *pid)) {
            continue;
        }
        while (old < census->entries.count && census->entries.items[old].member.pid < *pid) {
            old++;
        }
        if (old < census->entries.count && census->entries.items[old].member.pid == *pid) {
            entry = census->entries.items[old];
            census->entries.items[old++] = (struct nml_census_entry){0};
        }
        rc = refresh(root, census, next->at_ns, &entry);
        if (rc == 0 && NML_LIST_ADD(&next->entries)) {
            next->entries.items[next->entries.count - 1] = entry;
        } else {
            release_entry(&entry);
            rc = rc == -ESRCH ? 0 : -ENOMEM;
        }
    }
    free(kernel.items);
    free(pids.items);
    return rc;
}

int nml_service_add(const struct nml_census *census, const struct nml_census_entry *entry,
                    struct nml_service *service)
{
    struct nml_service_member *last = NML_LIST_ADD(&service->members);
    struct nml_service_member *first = service->members.items;
    const struct nml_census_entry *leader;
    bool leads;

    if (!last) {
        return -ENOMEM;
    }
    *last = entry->member;
    service->busy_cpus += last->busy_cpus;
    service->cpu_ns += last->task.cpu_ns;
    leader = nml_census_find(census, first->pid);
    leads = service->selector.kind <= NML_SELECT_TREE ? last->pid == service->selector.pid
            : leader->is_launcher != entry->is_launcher
                ? leader->is_launcher
                : last->task.start_ticks < first->task.start_ticks;
    if (leads && last > first) {
        const struct nml_service_member former = *first;

        *first = *last;
        for (; last > first + 1 && last[-1].pid > former.pid; last--) {
            *last = last[-1];
        }
        *last = former;
    }
    return 0;
}

/* Its parent, if the two could be parts of one program. */
static const struct nml_census_entry *kin_above(const struct nml_census *census,
                                                const struct nml_census_entry *entry)
{
    const struct nml_census_entry *parent = nml_census_find(census, entry->member.task.parent);

    return parent && !parent->is_launcher && !parent->owner &&
                   parent->member.cgroup_hash == entry->member.cgroup_hash
               ? parent
               : NULL;
}

/* A process and the service that it belongs to. */
struct place {
    const struct nml_census_entry *entry;
    struct nml_selector selector;
    bool has_workers;
};

static int compare_selectors(const struct nml_selector *a, const struct nml_selector *b)
{
    return a->pid != b->pid ? a->pid - b->pid : nml_string_compare(a->name, b->name);
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    const int order = compare_selectors(&a->selector, &b->selector);

    return order ? order : compare_pids(a->entry, b->entry);
}

static void find_places(const struct nml_census *census, struct place *places)
{
    const struct nml_census_entry *entries = census->entries.items;

    NML_FOR_EACH (entry, census->entries) {
        const struct nml_census_entry *parent = entry->owner ? NULL : kin_above(census, entry);

        if (parent && entry->member.task.forked &&
            strcmp(parent->member.task.name, entry->member.task.name) == 0) {
            places[parent - entries].has_workers = true;
        }
    }
    NML_FOR_EACH (entry, census->entries) {
        struct place *place = &places[entry - entries];
        const struct nml_census_entry *above = entry->owner ? NULL : entry;

        place->entry = entry;
        place->selector = entry->owner
                              ? (struct nml_selector){entry->owner_kind, 0, entry->owner}
                              : (struct nml_selector){NML_SELECT_PID, entry->member.pid, NULL};
        /* Parents that were read at different moments could form a loop. */
        for (size_t steps = 0; above && steps < census->entries.count; steps++) {
            if (places[above - entries].has_workers) {
                place->selector = (struct nml_selector){NML_SELECT_TREE, above->member.pid, NULL};
            }
            above = kin_above(census, above);
        }
    }
}

static int compare_busiest_first(const void *left, const void *right)
{
    const struct nml_service *a = left;
    const struct nml_service *b = right;

    if (a->busy_cpus != b->busy_cpus) {
        return a->busy_cpus < b->busy_cpus ? 1 : -1;
    }
    return a->cpu_ns != b->cpu_ns ? (a->cpu_ns < b->cpu_ns ? 1 : -1)
                                  : a->members.items->pid - b->members.items->pid;
}

static int group(struct nml_census *census)
{
    struct place *places = calloc(census->entries.count + 1, sizeof(*places));
    struct nml_service *service = NULL;
    int rc = 0;

    if (!places) {
        return -ENOMEM;
    }
    find_places(census, places);
    for (size_t i = 0; i < census->entries.count; i++) {
        census->entries.items[i].is_alone = places[i].selector.kind == NML_SELECT_PID;
    }
    qsort(places, census->entries.count, sizeof(*places), compare_places);
    for (size_t i = 0; rc == 0 && i < census->entries.count; i++) {
        if (!service || compare_selectors(&service->selector, &places[i].selector) != 0) {
            service = NML_LIST_ADD(&census->services);
        }
        if (service) {
            service->selector = places[i].selector;
            service->whole = places[i].entry->owner != NULL;
        }
        rc = service ? nml_service_add(census, places[i].entry, service) : -ENOMEM;
    }
    free(places);
    if (rc == 0) {
        NML_LIST_SORT(&census->services, compare_busiest_first);
    }
    return rc;
}

int nml_census_update(const struct nml_root *root, struct nml_census *census)
{
    struct nml_census next = {.at_ns = nml_now_ns(), .updates = census->updates + 1};
    int rc;

    nml_root_read(root, nml_process_file(0, "cgroup").text, &census->own_membership);
    rc = read_entries(root, census, &next);
    nml_census_release(census);
    *census = next;
    return rc < 0 ? rc : group(census);
}

void nml_census_release(struct nml_census *census)
{
    NML_FOR_EACH (entry, census->entries) {
        release_entry(entry);
    }
    NML_FOR_EACH (service, census->services) {
        free(service->members.items);
    }
    nml_text_release(&census->own_membership);
    free(census->entries.items);
    free(census->services.items);
    *census = (struct nml_census){0};
}

const struct nml_service *nml_service_of(const struct nml_census *census, int pid)
{
    NML_FOR_EACH (service, census->services) {
        NML_FOR_EACH (member, service->members) {
            if (member->pid == pid) {
                return service;
            }
        }
    }
    return NULL;
}

bool nml_service_is_worth_listing(const struct nml_census *census,
                                  const struct nml_service *service)
{
    return service->busy_cpus >= LEAST_LISTED_BUSY_CPUS ||
           !nml_census_find(census, service->members.items->pid)->is_launcher;
}
