#include "workload/optimize/watch.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "load/load.h"
#include "os/cpu.h"
#include "workload/optimize/decisions.h"
#include "workload/sharing/look.h"

#define USUAL_INTERVAL_NS (60 * NML_SECOND)
/* New groups get their second look so much sooner. */
#define SECOND_LOOK_DIVISOR 6
/* Beyond this much CPU time, it uses at most one part in so many. */
#define FREE_CPU_NS (250 * NML_MS)
#define CPU_DIVISOR 600

#define FIRST_CENSUS_NS (500 * NML_MS)
#define LEAST_BUSY_CPUS 0.05
#define MOST_PROCESSES 256

struct watch {
    const struct nml_watch_request *request;
    const struct nml_observer *observer;
    struct nml_error *error;
    struct nml_root root;
    struct nml_census census;
    struct nml_decisions decisions;
    struct nml_watch_counts counts;
    /* Warnings are logged once. */
    struct nml_strings told;
    /* A target that is given by its id; that id may be reused. */
    struct nml_held leader;
    bool awaits_second_look;
};

static void say(const struct watch *watch, struct nml_phrase line)
{
    nml_string_make_printable(line.text);
    watch->request->log(watch->request->context, line.text);
}

static int say_once(struct watch *watch, const char *line)
{
    if (nml_strings_contain(&watch->told, line)) {
        return 0;
    }
    say(watch, nml_phrase_of("%s", line));
    return nml_strings_add(&watch->told, line);
}

/* The busiest services first. */
static int find_busy(const struct watch *watch, struct nml_service *service)
{
    NML_FOR_EACH (other, watch->census.services) {
        NML_FOR_EACH (member, other->members) {
            if (member->busy_cpus >= LEAST_BUSY_CPUS && service->members.count < MOST_PROCESSES) {
                if (!NML_LIST_ADD(&service->members)) {
                    return -ENOMEM;
                }
                service->members.items[service->members.count - 1] = *member;
            }
        }
    }
    return 0;
}

/* A target that has a name may come back, so then no members are no error. */
static int find_members(struct watch *watch, struct nml_service *service)
{
    const struct nml_selector *target = &watch->request->target;
    int rc = nml_census_update(&watch->root, &watch->census);

    if (rc == 0 && !target->kind && watch->census.updates == 1) {
        rc = nml_sleep_until(watch->observer, nml_now_ns() + FIRST_CENSUS_NS);
        rc = rc < 0 ? rc : nml_census_update(&watch->root, &watch->census);
    }
    if (rc < 0 || !target->kind) {
        return rc < 0 ? rc : find_busy(watch, service);
    }
    if (watch->leader.id && !nml_process_lives(&watch->root, watch->leader)) {
        return NML_FAIL(watch->error, -ESRCH, "process %d has ended", watch->leader.id);
    }
    rc = nml_census_select(&watch->root, &watch->census, target, service, watch->error);
    if (rc == 0 && target->pid) {
        watch->leader = nml_hold(service->members.items);
    }
    return rc == -ESRCH && !target->pid
               ? say_once(watch, nml_phrase_of("waiting: %s", watch->error->message).text)
               : rc;
}

static int undo_decision(struct watch *watch, size_t index, const char *why)
{
    struct nml_decision *decision = &watch->decisions.list.items[index];
    struct nml_undone undone = {0};
    struct nml_error error = {"out of memory"};
    int rc = 0;

    if (decision->moves.path) {
        rc = nml_undo(&watch->root, &decision->moves, &undone, &error);
        watch->counts.undone++;
        say(watch,
            rc < 0 ? nml_phrase_of("%s: could not undo: %s", decision->label.text, error.message)
                   : nml_phrase_of(NML_PLURAL("%s: undone for %zu thread: %s",
                                              "%s: undone for %zu threads: %s", undone.threads),
                                   decision->label.text, undone.threads, why));
    }
    nml_drop_decision(&watch->decisions, index);
    return rc;
}

/* The move that the thread has its CPUs from, though no decision has placed it; or NULL. */
static const struct nml_move *inherited_move(const struct watch *watch,
                                             const struct nml_sharer *thread,
                                             const struct nml_decision **from)
{
    const struct nml_move *found = NULL;
    struct nml_task task = {0};

    NML_FOR_EACH (decision, watch->decisions.list) {
        if (nml_move_of(&decision->moves, (struct nml_held){thread->id, thread->start_ticks})) {
            return NULL;
        }
    }
    nml_read_task(&watch->root, thread->pid, thread->id, &task);
    NML_FOR_EACH (decision, watch->decisions.list) {
        if (!found && task.parent > 0 && thread->start_ticks >= decision->moves.since_ticks) {
            found = nml_move_passed_on(&decision->moves, thread->pid, &thread->allowed_cpus);
            found = found
                        ? found
                        : nml_move_passed_on(&decision->moves, task.parent, &thread->allowed_cpus);
            *from = decision;
        }
    }
    return found;
}

/* Returns whether there were any. */
static bool release_heirs(const struct watch *watch, const struct nml_sharing *sharing)
{
    size_t count = 0;

    NML_FOR_EACH (thread, sharing->threads) {
        const struct nml_decision *from = NULL;
        const struct nml_move *move = thread->pinned ? inherited_move(watch, thread, &from) : NULL;

        count += move && nml_take_back_move(&from->moves, move, thread->id) == 0;
    }
    if (count > 0) {
        say(watch, nml_phrase_of(NML_PLURAL("released %zu new thread from the CPUs it inherited",
                                            "released %zu new threads from the CPUs they inherited",
                                            count),
                                 count));
    }
    return count > 0;
}

/* Returns whether it undid anything: the look then shows a placement that is no more. */
static bool review(struct watch *watch, const struct nml_sharing *sharing)
{
    const int64_t undone = watch->counts.undone;

    for (size_t i = watch->decisions.list.count; i > 0; i--) {
        struct nml_decision *decision = &watch->decisions.list.items[i - 1];

        if (decision->moves.path && !nml_root_has(&watch->root, decision->moves.path + 1)) {
            nml_moves_release(&decision->moves);
            decision->looks_left = decision->back_off_looks = NML_MOST_LOOKS;
            watch->counts.undone++;
            say(watch, nml_phrase_of("%s: undone by someone else; next try after %d looks",
                                     decision->label.text, NML_MOST_LOOKS));
        } else if (nml_is_outdated(decision, sharing)) {
            undo_decision(watch, i - 1, "the groups have changed or ended");
        } else if (decision->moves.path && decision->looks_left == 0) {
            undo_decision(watch, i - 1, "the placement is due to be tried again");
        }
    }
    return watch->counts.undone > undone;
}

static struct nml_phrase label_of(const struct watch *watch, int pid)
{
    const struct nml_census_entry *entry = nml_census_find(&watch->census, pid);

    return nml_phrase_of("%s (%d)", entry ? entry->member.task.name : "process", pid);
}

static struct nml_phrase describe(const struct nml_optimization *optimization)
{
    const struct nml_proposal *placement = nml_chosen_placement(optimization);
    struct nml_phrase line =
        nml_phrase_of("%s, %s", optimization->kept == NML_YES ? "kept" : "not kept",
                      nml_names_get(&nml_effect_names, optimization->verdict));
    struct nml_idset cpus = {0};
    size_t threads = 0;

    if (optimization->doubt) {
        line = nml_phrase_of("%s (%s)", line.text,
                             nml_names_get(&nml_doubt_names, optimization->doubt));
    }
    if (optimization->gain > 0) {
        line = nml_phrase_of("%s, gain %.2f (%.2f-%.2f)", line.text, optimization->gain,
                             optimization->low, optimization->high);
    }
    if (!placement) {
        return line;
    }
    NML_FOR_EACH (part, placement->parts) {
        threads += part->threads.count;
        cpus = nml_idset_or(&cpus, &part->cpus);
    }
    return nml_phrase_of("%s; %zu threads by %s on %s", line.text, threads,
                         placement->kind == NML_BY_CORE ? "core" : "L3 group",
                         nml_idset_named("CPU", &cpus).text);
}

/* On a whole host, one service at a time, so that each has its own verdict. Returns a pid, or 0. */
static int choose_groups(struct watch *watch, const struct nml_sharing *sharing, bool *chosen)
{
    const struct nml_service *owner = NULL;
    int pid = 0;

    for (size_t i = 0; i < sharing->groups.count; i++) {
        const struct nml_ids *group = &sharing->groups.items[i].threads;
        const struct nml_sharer *first = nml_sharer_of(sharing, *group->items);
        const struct nml_service *service = nml_service_of(&watch->census, first->pid);

        if (nml_is_undecided(&watch->decisions, group)) {
            chosen[i] = nml_is_agreed(&watch->decisions, group) &&
                        (!pid || watch->request->target.kind || service == owner);
            watch->awaits_second_look |= !chosen[i];
        }
        if (chosen[i] && !pid) {
            owner = service;
            pid = first->pid;
        }
    }
    return pid;
}

static int decide(struct watch *watch, struct nml_snapshot *snapshot, struct nml_meter *meter,
                  bool *chosen, int pid)
{
    const struct nml_optimization *optimization = &snapshot->optimization;
    const size_t count = snapshot->sharing.groups.count;
    struct nml_moves moves = {.mover = NML_WHILE_OPTIMIZING};
    struct nml_decision *decision = NULL;
    struct nml_phrase line;
    /* Also those that turn out to show no progress wait for their next turn. */
    bool *movable = memcpy(chosen + count, chosen, count);
    const int rc = nml_decide(&watch->root, snapshot, meter, watch->request->resolve, movable,
                              &moves, watch->error);

    if (rc != -EINTR && rc != -ENOMEM) {
        decision = nml_add_decision(&watch->decisions, &snapshot->sharing, chosen, &moves);
    }
    nml_moves_release(&moves);
    if (!decision) {
        return rc == -EINTR ? rc : -ENOMEM;
    }
    decision->label = label_of(watch, pid);
    watch->counts.decisions[rc < 0 ? NML_EFFECT_UNKNOWN : optimization->verdict]++;
    line = rc < 0 ? nml_phrase_of("failed: %s", watch->error->message) : describe(optimization);
    say(watch, decision->moves.path
                   ? nml_phrase_of("%s: %s", decision->label.text, line.text)
                   : nml_phrase_of("%s: %s; next try after %d looks", decision->label.text,
                                   line.text, decision->back_off_looks));
    return 0;
}

static int act(struct watch *watch, struct nml_snapshot *snapshot, struct nml_meter *meter)
{
    const struct nml_sharing *sharing = &snapshot->sharing;
    bool *chosen = calloc(2 * sharing->groups.count + 1, sizeof(*chosen));
    int pid = 0;
    int rc;

    if (!chosen) {
        return -ENOMEM;
    }
    watch->awaits_second_look = release_heirs(watch, sharing);
    watch->awaits_second_look |= review(watch, sharing);
    pid = watch->awaits_second_look ? 0 : choose_groups(watch, sharing, chosen);
    rc = pid ? decide(watch, snapshot, meter, chosen, pid) : 0;
    free(chosen);
    NML_FOR_EACH (warning, snapshot->warnings) {
        rc = rc < 0 ? rc : say_once(watch, nml_phrase_of("warning: %s", *warning).text);
    }
    return rc < 0 ? rc : nml_copy_groups(sharing, NULL, &watch->decisions.seen);
}

static int take_look(struct watch *watch)
{
    struct nml_meter meter = {.observer = watch->observer};
    struct nml_snapshot *snapshot = NULL;
    struct nml_service service = {0};
    int rc = find_members(watch, &service);

    rc = rc < 0 ? rc : nml_load_live(NML_DEPTH_CPUS, &snapshot, watch->error);
    if (rc == 0 && service.members.count > 0) {
        rc = nml_look(&watch->root, &service, &(struct nml_pause){nml_meter_pause, &meter},
                      snapshot, &meter.progress, watch->error);
        /* The busy processes of a host may all have ended, or be another user's. */
        if (rc == -ESRCH || (rc == -EACCES && !watch->request->target.kind)) {
            rc = rc == -ESRCH ? 0 : say_once(watch, "warning: only root can watch the whole host");
        }
    }
    if (rc == 0 && watch->counts.looks == 0) {
        say(watch, nml_phrase_of("watching; active threads: %zu, groups: %zu",
                                 snapshot->sharing.threads.count, snapshot->sharing.groups.count));
    }
    rc = rc < 0 ? rc : act(watch, snapshot, &meter);
    watch->counts.looks++;
    watch->counts.groups = snapshot ? (int64_t)snapshot->sharing.groups.count : 0;
    nml_meter_close(&meter);
    nml_snapshot_free(snapshot);
    free(service.members.items);
    return rc;
}

static void report(struct watch *watch)
{
    watch->counts.placed_threads = 0;
    NML_FOR_EACH (decision, watch->decisions.list) {
        watch->counts.placed_threads += (int64_t)decision->moves.threads.count;
    }
    watch->counts.cpu_seconds = (double)nml_thread_cpu_ns() / NML_SECOND;
    watch->counts.at_seconds = time(NULL);
    watch->request->report(watch->request->context, &watch->counts);
}

static int keep_looking(struct watch *watch)
{
    const int64_t start_ns = nml_now_ns();
    const int64_t asked_ns = watch->request->interval_ns;
    bool hurried = false;
    int rc = 0;

    while (rc == 0) {
        int64_t next_ns = nml_now_ns();

        rc = take_look(watch);
        report(watch);
        hurried = watch->awaits_second_look && !hurried;
        next_ns += (asked_ns ? asked_ns : USUAL_INTERVAL_NS) / (hurried ? SECOND_LOOK_DIVISOR : 1);
        if (!asked_ns) {
            next_ns =
                NML_MAX(next_ns, start_ns + CPU_DIVISOR * (nml_thread_cpu_ns() - FREE_CPU_NS));
        }
        rc = rc < 0 ? rc : nml_sleep_until(watch->observer, next_ns);
    }
    if (rc == -ESRCH && watch->leader.id) {
        say(watch, nml_phrase_of("%s", watch->error->message));
        return 0;
    }
    return rc == -EINTR ? 0 : rc;
}

int nml_watch_and_optimize(const struct nml_watch_request *request,
                           const struct nml_observer *observer, struct nml_error *error)
{
    struct watch watch = {.request = request, .observer = observer, .error = error};
    struct nml_guard guard = {0};
    int rc = nml_root_open_live(&watch.root);

    if (rc < 0) {
        return rc;
    }
    nml_raise_priority();
    rc = nml_guard_optimizer(&watch.root, &guard, error);
    rc = rc < 0 ? rc : keep_looking(&watch);
    while (watch.decisions.list.count > 0) {
        if (undo_decision(&watch, watch.decisions.list.count - 1, "the watch is ending") < 0) {
            rc = NML_FAIL(error, -ENOTRECOVERABLE,
                          "not everything was undone; to try again, run numalens optimize --undo");
        }
    }
    report(&watch);
    nml_guard_stop(&guard);
    free(watch.decisions.list.items);
    nml_release_groups(&watch.decisions.seen);
    nml_strings_release(&watch.told);
    nml_census_release(&watch.census);
    nml_root_close(&watch.root);
    return rc;
}
