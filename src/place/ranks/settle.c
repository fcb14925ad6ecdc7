#include "place/ranks/settle.h"

#include <stdlib.h>

#include "place/ranks/launcher.h"
#include "place/ranks/visible.h"

#define MOST_SHARE_OF_A_JOB 0.75

#define ORDER_DOUBT                                                      \
    "CUDA numbers the GPUs by speed, so its first may not be gpu0; set " \
    "CUDA_DEVICE_ORDER=PCI_BUS_ID, after which the numbers are those of nvidia-smi"

/* Whether a scheduler has divided the machine. Keeping a few CPUs for the system is not that. */
static bool is_confined(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset reach =
        nml_idset_or(&machine->allowed.cpus, &snapshot->settings.isolated_cpus);

    return !machine->allowed.cpus.unknown &&
           nml_idset_count(&reach) <= MOST_SHARE_OF_A_JOB * nml_idset_count(&machine->cpus);
}

/* A launcher can show each rank only its own GPUs, whose number then says nothing of the rank. */
static bool has_own_gpus(const struct nml_rank *rank, const struct nml_gpus *all,
                         const struct nml_ids *visible)
{
    return rank->index >= 0 && rank->count != 1 && (int)visible->count < all->count &&
           (visible->count == 1 || (getenv("SLURM_GPUS_PER_TASK") && nml_has_own_cpus(rank)));
}

static int settle_gpus(const struct nml_root *root, struct nml_snapshot *snapshot,
                       const struct nml_rank *rank, const struct nml_idset *own_cpus,
                       struct nml_settled *settled, bool *order_unknown, struct nml_error *error)
{
    const struct nml_gpus gpus = nml_list_gpus(&snapshot->machine);
    struct nml_visible_gpus visible;
    const int rc = nml_find_visible_gpus(root, &gpus, &visible, error);

    settled->gpus = visible.numbers;
    settled->gpu_variable = visible.variable;
    settled->plan.gpus = &settled->gpus;
    settled->plan.spared = is_confined(snapshot) ? NML_SPARE_NONE : NML_SPARE_LOCAL;
    *order_unknown = visible.order_unknown;
    if (rc == 0 && has_own_gpus(rank, &gpus, &settled->gpus)) {
        settled->gpus.count = 1;
        settled->instance = 0;
        /* The rank cannot know the job's other GPUs. So it keeps its own CPUs, or spares all. */
        if (!settled->plan.spared && root && nml_has_own_cpus(rank)) {
            snapshot->machine.allowed.cpus = *own_cpus;
        } else {
            settled->plan.spared = NML_SPARE_ALL;
        }
    }
    return rc;
}

static int settle_rank(const struct nml_place_request *request, struct nml_rank *rank,
                       struct nml_settled *settled, struct nml_error *error)
{
    const int rc = nml_find_rank(rank, error);

    /* `--per gpu --instance $LOCAL_RANK` needs the launcher's binding undone too. */
    if (request->instance != NML_INSTANCE_OF_RANK) {
        if (!request->plan.per || request->instance < 0) {
            rank->index = NML_UNKNOWN;
        }
        return 0;
    }
    settled->instance = rank->index;
    settled->rank_variable = rank->variable;
    if (rc < 0 || request->plan.per || request->plan.instances > 1) {
        return rc;
    }
    settled->plan.instances = rank->count;
    return rank->count > 0 && rank->count <= NML_MAX_CPUS
               ? 0
               : NML_FAIL(error, -EINVAL,
                          "--instance auto: the launcher has set %s, but does not say how many "
                          "ranks this host has; add --instances or --per",
                          rank->variable);
}

int nml_settle_request(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                       bool binds, struct nml_settled *settled, struct nml_error *error)
{
    const struct nml_idset own_cpus = snapshot->machine.allowed.cpus;
    bool order_unknown = false;
    struct nml_rank rank;
    struct nml_root root;
    int rc;

    *settled = (struct nml_settled){.plan = request->plan, .instance = request->instance};
    /* A numbered instance must not depend on what runs, and a running one may fill its own node. */
    settled->plan.prefers_room = request->instance < 0 && !request->moving;
    settled->plan.live = !request->offline;
    if (request->instance != NML_INSTANCE_OF_RANK && !request->plan.per) {
        return 0;
    }
    rc = settle_rank(request, &rank, settled, error);
    rc = rc < 0 ? rc : nml_root_open_live(&root);
    if (rc < 0) {
        return rc;
    }
    if (!request->offline && rank.index >= 0) {
        snapshot->machine.allowed.cpus = nml_cpus_of_all_ranks(&root, &rank, &own_cpus);
    }
    if (request->plan.per == NML_PER_GPU) {
        rc = settle_gpus(request->offline ? NULL : &root, snapshot, &rank, &own_cpus, settled,
                         &order_unknown, error);
    }
    nml_root_close(&root);
    if (rc == 0 && order_unknown) {
        if (binds) {
            return NML_FAIL(error, -EINVAL, ORDER_DOUBT);
        }
        nml_place_warn(request, ORDER_DOUBT);
    }
    if (rc == 0 && request->offline && settled->gpu_variable) {
        nml_place_warn(request, nml_phrase_of("%s is set here, and chooses among the input's GPUs",
                                              settled->gpu_variable)
                                    .text);
    }
    return rc;
}
