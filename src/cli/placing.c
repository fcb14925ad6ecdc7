#include "cli/placing.h"

#include <stdlib.h>
#include <string.h>

#include "cli/terminal.h"
#include "view/text/plan.h"

static int read_instance(const struct option_spec *spec, const char *value, void *member,
                         struct nml_error *error)
{
    *(int *)member = NML_INSTANCE_OF_RANK;
    return strcmp(value, "auto") == 0 || option_read_int(spec, value, member, error) == 0
               ? 0
               : option_refuse(spec, "auto, or a number from 0 to 8192", value, error);
}

static int read_near(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    struct nml_near *near = member;

    return near->count < NML_MOST_NEAR
               ? option_read_text(spec, value, &near->names[near->count++], error)
               : NML_FAIL(error, -EINVAL, "--near can be given at most %d times", NML_MOST_NEAR);
}

static const struct option_spec options[] = {
    {"threads", "N",
     TR_LATER("use N whole cores, in the fewest L3 groups (default: all the cores of --near, "
              "--cpus or --nodes; without those, one L3 group)"),
     OPTION_INT(nml_place_request, plan.threads, 1, NML_MAX_CPUS)},
    {"instances", "K", TR_LATER("make K placements that share no CPU, balanced over the nodes"),
     OPTION_INT(nml_place_request, plan.instances, 1, NML_MAX_CPUS)},
    {"per", "KIND",
     TR_LATER("make a placement for each gpu, rdma or network adapter, node or l3 group, on its "
              "own node"),
     OPTION_ENUM(nml_place_request, plan.per, nml_per_names), .needs_devices = true},
    {"instance", "I",
     TR_LATER("use placement number I, counting from 0; auto takes the local rank from torchrun, "
              "mpirun or Slurm"),
     OPTION_CUSTOM(nml_place_request, instance, int, read_instance), .most = NML_MAX_CPUS},
    {"smt", NULL, TR_LATER("count SMT siblings as cores"),
     OPTION_FLAG(nml_place_request, plan.smt)},
    {"goal", "NAME",
     TR_LATER("share (default): use the fewest L3 groups; or bandwidth: use all of them"),
     OPTION_ENUM(nml_place_request, plan.goal, nml_goal_names)},
    {"near", "WHAT",
     TR_LATER("place it next to a network interface, RDMA device, disk, GPU, PCI address, file or "
              "pid:N; repeat it to be near several"),
     OPTION_CUSTOM(nml_place_request, plan.near, struct nml_near, read_near),
     .needs_devices = true},
    {"cpus", "LIST",
     TR_LATER("choose among these CPUs, as in 0-3,8; isolated CPUs are used only if listed here"),
     OPTION_IDSET(nml_place_request, plan.cpus)},
    {"nodes", "LIST", TR_LATER("choose among the CPUs of these nodes"),
     OPTION_IDSET(nml_place_request, plan.nodes)},
    {"cpu-nodes", "LIST", TR_LATER("the same as --nodes, for use with --memory-nodes"),
     OPTION_IDSET(nml_place_request, plan.nodes)},
    {"memory-nodes", "LIST", TR_LATER("take the memory from these nodes (default: the nearest)"),
     OPTION_IDSET(nml_place_request, plan.memory_nodes)},
    {"avoid", "LIST", TR_LATER("never use these CPUs"),
     OPTION_IDSET(nml_place_request, plan.avoid)},
    {"memory", "POLICY",
     TR_LATER("preferred, interleave, local, or bind (the kernel kills the program if the node "
              "fills up); the default is preferred if the memory is on one node"),
     OPTION_ENUM(nml_place_request, plan.memory_policy, nml_policy_names)},
    {"memory-size", "SIZE",
     TR_LATER("use enough nodes for this much memory in each instance, or refuse"),
     OPTION_SIZE(nml_place_request, plan.memory_bytes)},
    {"sample-load", NULL, TR_LATER("watch the CPUs for 0.2 s, and prefer idle ones"),
     OPTION_FLAG(nml_place_request, sample_load)},
    {"measurements", "FILE",
     TR_LATER("use the latencies in a saved run of this host, instead of the firmware's distances"),
     OPTION_TEXT(nml_place_request, measurements_path)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"sample-load measurements", "from", "it applies only to this host"},
    {"instance per", "sample-load", "every launch must arrive at the same plan"},
    {"per", "instances", "--per decides the number of instances"},
    {"per", "near", "each instance is near its own device; --nodes can narrow the choice"},
    {"nodes", "cpu-nodes memory-nodes", "use --cpu-nodes with --memory-nodes, or --nodes alone"},
    {0},
};

static void set_defaults(void *values)
{
    *(struct nml_place_request *)values = nml_place_request_default();
}

const struct option_group placing_options = {options, conflicts, .init = set_defaults};

int placing_check(const struct invocation *invocation, const struct nml_place_request *request,
                  struct nml_error *error)
{
    const struct command *command = invocation->command;

    if (request->instance != NML_INSTANCE_OF_RANK && !request->plan.per &&
        request->instance >= request->plan.instances) {
        return NML_FAIL(error, -EINVAL, "--instance counts from 0, and must be below --instances");
    }
    if (command->operands.kind != OPERAND_NONE && request->plan.instances > 1 &&
        request->instance < 0) {
        return NML_FAIL(error, -EINVAL,
                        "%s places one program; say which of the instances it is with --instance, "
                        "or under a launcher with --instance auto",
                        command->name);
    }
    return 0;
}

void placing_say_warnings(struct nml_strings *warnings)
{
    NML_FOR_EACH (warning, *warnings) {
        terminal_say("warning: %s", *warning);
    }
    nml_strings_release(warnings);
}

/* CUDA must count the GPUs as the plan did. A script can pass the adapter on to NCCL or UCX. */
static int export_devices(const struct nml_instance *instance)
{
    const char *adapter = instance->gpu ? instance->adapter : instance->device;
    const char *order = getenv("CUDA_DEVICE_ORDER");

    return (instance->gpu && setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", !order || !*order) < 0) ||
                   (adapter && setenv("NUMALENS_ADAPTER", adapter, 1) < 0)
               ? -ENOMEM
               : 0;
}

int placing_bind_self(struct session *session, const struct nml_place_request *asked)
{
    struct nml_place_request request = *asked;
    struct nml_strings warnings = {0};
    int rc;

    request.warnings = &warnings;
    rc = nml_place_self(session->snapshot, &request, session->error);
    placing_say_warnings(&warnings);
    rc = rc < 0 ? rc : export_devices(session->snapshot->plan.instances.items);
    if (rc == 0 && session->page.style.verbose) {
        const struct nml_instance *instance = session->snapshot->plan.instances.items;
        struct nml_text cpus = {0};

        nml_idset_write(&instance->cpus, &cpus);
        terminal_say("CPUs %s, memory %s: %s", nml_text_string(&cpus),
                     nml_memory_phrase(instance).text, instance->reason);
        rc = nml_text_release(&cpus);
    }
    return rc;
}

int placing_exec_failed(struct session *session, int code)
{
    nml_error_set(session->error, "cannot run %s: %s",
                  nml_string_shell_word(session->invocation->program[0]).text, strerror(code));
    terminal_say("%s", session->error->message);
    return code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
