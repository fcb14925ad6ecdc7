#include "workload/optimize/optimize.h"

#include <stdlib.h>
#include <string.h>

#include "os/cpu.h"
#include "place/arrange.h"
#include "place/members.h"
#include "plan/placements.h"
#include "workload/optimize/pages.h"
#include "workload/optimize/prove.h"
#include "workload/sharing/look.h"

/* For a command to connect, and for the target to start the workers that serve it. */
#define LOAD_START_NS (300 * NML_MS)

/* A group whose progress cannot be seen could be harmed unnoticed, so it is not moved. */
static int plan_measurable(struct nml_snapshot *snapshot, const struct nml_meter *meter,
                           bool *chosen)
{
    size_t counts[NML_SIGN_COMMAND + 1] = {0};
    int rc = 0;

    for (size_t i = 0; !meter->words && i < meter->progress.gauges.count; i++) {
        counts[meter->progress.gauges.items[i].kind] += chosen[i];
        chosen[i] &= meter->progress.gauges.items[i].kind != NML_SIGN_UNKNOWN;
    }
    if (!meter->words && counts[NML_SIGN_INDICES] + counts[NML_SIGN_IO] == 0) {
        snapshot->optimization.doubt = NML_DOUBT_NO_SIGN;
        return 0;
    }
    if (counts[NML_SIGN_UNKNOWN] > 0) {
        rc = nml_plan_placements(snapshot, chosen);
        snapshot->optimization.doubt =
            snapshot->optimization.doubt ? NML_DOUBT_NO_SIGN : NML_NO_DOUBT;
        rc = rc < 0 ? rc
                    : nml_snapshot_warn(snapshot,
                                        "some groups show no sign of progress, and are left "
                                        "where they are; a command of yours would measure all");
    }
    if (meter->words) {
        snapshot->optimization.measured_by = NML_SIGN_COMMAND;
    } else {
        snapshot->optimization.measured_by =
            counts[NML_SIGN_IO] > counts[NML_SIGN_INDICES] ? NML_SIGN_IO : NML_SIGN_INDICES;
    }
    return rc;
}

static int keep(const struct nml_root *root, struct nml_snapshot *snapshot, struct nml_moves *kept,
                struct nml_error *error)
{
    struct nml_optimization *optimization = &snapshot->optimization;
    const struct nml_proposal *placement = nml_chosen_placement(optimization);
    struct nml_undone undone = {0};
    struct nml_error ignored;
    int rc = nml_record_placements(root, &snapshot->sharing, &placement, 1, kept, error);

    rc = rc < 0 ? rc : nml_arrange(root, kept, 0, 1, error);
    if (rc == 0 && optimization->verdict == NML_FASTER) {
        rc = nml_bring_pages(root, snapshot, kept);
    }
    if (rc < 0 && kept->path) {
        nml_undo(root, kept, &undone, &ignored);
    }
    optimization->kept = nml_tristate_of(rc == 0);
    return rc;
}

int nml_decide(const struct nml_root *root, struct nml_snapshot *snapshot, struct nml_meter *meter,
               enum nml_resolve resolve, bool *chosen, struct nml_moves *kept,
               struct nml_error *error)
{
    struct nml_optimization *optimization = &snapshot->optimization;
    int rc = nml_locate_groups(root, snapshot, chosen);

    rc = rc < 0 ? rc : nml_plan_placements(snapshot, chosen);
    if (rc < 0 || optimization->doubt) {
        return rc;
    }
    if (resolve != NML_KEEP_IF_FASTER) {
        optimization->doubt = resolve == NML_ONLY_PLAN ? NML_DOUBT_DRY_RUN : NML_DOUBT_UNPROVEN;
        return resolve == NML_ONLY_PLAN ? 0 : keep(root, snapshot, kept, error);
    }
    rc = plan_measurable(snapshot, meter, chosen);
    rc = rc < 0 || optimization->doubt ? rc : nml_prove(root, snapshot, meter, error);
    if (rc == 0 && optimization->verdict == NML_FASTER) {
        rc = *meter->observer->stop ? -EINTR : keep(root, snapshot, kept, error);
    }
    return rc;
}

static int look_at(const struct nml_root *root, struct nml_service *service,
                   struct nml_snapshot *snapshot, struct nml_meter *meter, struct nml_error *error)
{
    int rc = 0;

    nml_observe(meter->observer, "watching", 0, 1);
    if (meter->words) {
        rc = nml_meter_pause(meter, nml_now_ns() + LOAD_START_NS);
        rc = rc < 0 ? rc : nml_refresh_service(root, service, error);
    }
    rc = rc < 0 ? rc
                : nml_look(root, service, &(struct nml_pause){nml_meter_pause, meter}, snapshot,
                           &meter->progress, error);
    rc = rc < 0 ? rc : nml_refresh_service(root, service, error);
    snapshot->sharing.pid = service->members.items->pid;
    return rc < 0 ? rc : nml_string_set(&snapshot->sharing.name, service->members.items->task.name);
}

static int decide_all(const struct nml_root *root, struct nml_snapshot *snapshot,
                      struct nml_meter *meter, enum nml_resolve resolve, struct nml_error *error)
{
    const size_t count = snapshot->sharing.groups.count;
    bool *chosen = calloc(count + 1, sizeof(*chosen));
    struct nml_moves kept = {.mover = NML_BY_OPTIMIZE};
    struct nml_guard guard = {0};
    int rc = chosen ? 0 : -ENOMEM;

    for (size_t i = 0; chosen && i < count; i++) {
        chosen[i] = true;
    }
    if (rc == 0 && resolve == NML_KEEP_IF_FASTER) {
        rc = nml_guard_optimizer(root, &guard, error);
    }
    rc = rc < 0 ? rc : nml_decide(root, snapshot, meter, resolve, chosen, &kept, error);
    nml_child_stop(&meter->child);
    nml_guard_stop(&guard);
    nml_moves_release(&kept);
    free(chosen);
    return rc;
}

int nml_optimize(struct nml_snapshot *snapshot, const struct nml_selector *target,
                 struct nml_meter *meter, enum nml_resolve resolve, struct nml_error *error)
{
    struct nml_service service = {0};
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    nml_raise_priority();
    rc = nml_find_service(&root, target, &service, error);
    rc = rc < 0 ? rc : look_at(&root, &service, snapshot, meter, error);
    rc = rc < 0 ? rc : decide_all(&root, snapshot, meter, resolve, error);
    free(service.members.items);
    nml_root_close(&root);
    return rc;
}

int nml_optimize_undo(const struct nml_selector *target, struct nml_undone *undone,
                      struct nml_error *error)
{
    struct nml_service service = {0};
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    rc = target->kind ? nml_find_service(&root, target, &service, error) : 0;
    rc = rc < 0 ? rc : nml_undo_optimized(&root, target->kind ? &service : NULL, undone, error);
    free(service.members.items);
    nml_root_close(&root);
    return rc;
}
