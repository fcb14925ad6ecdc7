#include "place/ranks/launcher.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/binding.h"
#include "os/cgroup.h"
#include "os/tasks.h"

#define SLURM_RANK "SLURM_LOCALID"
#define MOST_WRAPPERS 64

/* The innermost first: torchrun may run under mpirun, and mpirun under Slurm. */
static const struct {
    const char *index;
    const char *count;
} launchers[] = {
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {SLURM_RANK, NULL},
};

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);

    return value ? value : "";
}

static int number_of(const char *variable)
{
    const char *value = value_of(variable);
    int64_t number;

    return nml_string_take_number(&value, &number) == 0 && !*value && number <= INT_MAX
               ? (int)number
               : NML_UNKNOWN;
}

/* The list reads "4(x2),3": four tasks on each of two nodes, and three on the next. */
static int count_slurm_tasks(void)
{
    const char *rest = value_of("SLURM_STEP_TASKS_PER_NODE");
    int64_t node = number_of("SLURM_NODEID");
    int64_t tasks;

    while (node >= 0 && nml_string_take_number(&rest, &tasks) == 0) {
        int64_t nodes = 1;

        if (nml_string_starts_with(rest, "(x")) {
            rest += strlen("(x");
            nml_string_take_number(&rest, &nodes);
        }
        if (node < nodes) {
            return (int)NML_MIN(tasks, INT_MAX);
        }
        node -= nodes;
        rest += strspn(rest, "),");
    }
    return NML_UNKNOWN;
}

int nml_find_rank(struct nml_rank *rank, struct nml_error *error)
{
    struct nml_phrase variables = {{0}};

    *rank = (struct nml_rank){NML_UNKNOWN, NML_UNKNOWN, NULL};
    for (size_t i = 0; i < NML_COUNT(launchers); i++) {
        const char *variable = launchers[i].index;
        /* Training scripts use -1 for "not distributed". */
        const bool is_set = *value_of(variable) && strcmp(value_of(variable), "-1") != 0;

        if (is_set && number_of(variable) < 0) {
            return NML_FAIL(error, -EINVAL,
                            "--instance auto: %s is '%s', which is not a rank; unset it, or give "
                            "--instance a number",
                            variable, value_of(variable));
        }
        if (is_set) {
            *rank = (struct nml_rank){
                number_of(variable),
                launchers[i].count ? number_of(launchers[i].count) : count_slurm_tasks(), variable};
            return 0;
        }
        nml_phrase_append(&variables, ", ", variable);
    }
    return NML_FAIL(error, -EINVAL,
                    "--instance auto found no rank: none of %s is set; put numalens after mpirun, "
                    "srun or torchrun --no-python, or give --instance a number",
                    variables.text);
}

/* "0x00FF,0xFF00": a mask for each task of this node. Empty if Slurm has bound none. */
static struct nml_idset slurm_masks(void)
{
    const bool masks = strcmp(value_of("SLURM_CPU_BIND_TYPE"), "mask_cpu:") == 0;
    struct nml_idset cpus = {0};

    for (const char *mask = masks ? value_of("SLURM_CPU_BIND_LIST") : ""; *mask;) {
        const char *digit = mask + strcspn(mask, "*,");

        for (int first = 0; digit > mask && isxdigit((unsigned char)*--digit); first += 4) {
            const unsigned long bits = strtoul((char[]){*digit, '\0'}, NULL, 16);

            for (int bit = 0; bit < 4; bit++) {
                nml_idset_add(&cpus, bits >> bit & 1 ? first + bit : NML_UNKNOWN);
            }
        }
        mask += strcspn(mask, ",");
        mask += *mask == ',';
    }
    return cpus;
}

static bool is_slurm(const struct nml_rank *rank)
{
    return rank->variable && strcmp(rank->variable, SLURM_RANK) == 0;
}

bool nml_has_own_cpus(const struct nml_rank *rank)
{
    const struct nml_idset masks = slurm_masks();

    return is_slurm(rank) && !nml_idset_is_empty(&masks);
}

static bool has_variable(const struct nml_root *root, int pid, const char *variable)
{
    const struct nml_phrase prefix = nml_phrase_of("%s=", variable);
    struct nml_text environment = {0};
    bool found = false;

    nml_root_read(root, nml_process_file(pid, "environ").text, &environment);
    for (size_t at = 0; !found && at < environment.length;
         at += strlen(environment.data + at) + 1) {
        found = nml_string_starts_with(environment.data + at, prefix.text);
    }
    nml_text_release(&environment);
    return found;
}

/* The launcher is the nearest ancestor that is not a rank itself. 0 if it is out of sight. */
static int find_launcher(const struct nml_root *root, const char *variable)
{
    struct nml_task task = {.parent = getppid()};

    for (int i = 0; i < MOST_WRAPPERS && task.parent > 0; i++) {
        if (!has_variable(root, task.parent, variable)) {
            return task.parent;
        }
        if (nml_read_task(root, task.parent, 0, &task) < 0) {
            break;
        }
    }
    return 0;
}

struct nml_idset nml_cpus_of_all_ranks(const struct nml_root *root, const struct nml_rank *rank,
                                       const struct nml_idset *own)
{
    struct nml_cpuset_cache cache = {0};
    const struct nml_idset cpuset = *nml_cpuset_of_thread(root, 0, &cache);
    struct nml_idset cpus = cpuset;

    if (is_slurm(rank)) {
        /* Without cgroups, only the tasks' masks keep a job off the CPUs of other jobs. */
        const int allotted = number_of("SLURM_CPUS_ON_NODE");

        if (allotted >= 0 && allotted < nml_idset_count(&cpuset)) {
            cpus = nml_has_own_cpus(rank) ? slurm_masks() : *own;
        }
    } else {
        /* So a taskset or an srun around the launcher still holds. */
        const int launcher = find_launcher(root, rank->variable);

        if (launcher > 0 && nml_affinity_of(launcher, &cpus) < 0) {
            cpus = cpuset;
        }
    }
    cpus = nml_idset_and(&cpus, &cpuset);
    if (!nml_idset_is_empty(&cpus)) {
        return cpus;
    }
    return nml_idset_is_empty(&cpuset) ? *own : cpuset;
}
