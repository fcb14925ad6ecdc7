#include "cli/placing.h"

#include <string.h>

#include "cli/terminal.h"
#include "view/text/plan.h"

static const struct option_spec options[] = {
    {"threads", "N",
     TR_LATER("use N whole cores, in the fewest L3 groups (default: all the cores of --near, "
              "--cpus or --nodes; without those, one L3 group)"),
     OPTION_INT(nml_place_request, plan.threads, 1, NML_MAX_CPUS)},
    {"instances", "K", TR_LATER("make K placements that share no CPU, balanced over the nodes"),
     OPTION_INT(nml_place_request, plan.instances, 1, NML_MAX_CPUS)},
    {"instance", "I",
     TR_LATER("use placement number I (0 to K-1), which always gets the same CPUs"),
     OPTION_INT(nml_place_request, instance, 0, NML_MAX_CPUS)},
    {"smt", NULL, TR_LATER("count SMT siblings as cores"),
     OPTION_FLAG(nml_place_request, plan.smt)},
    {"goal", "NAME",
     TR_LATER("share (default): use the fewest L3 groups; or bandwidth: use all of them"),
     OPTION_ENUM(nml_place_request, plan.goal, nml_goal_names)},
    {"near", "WHAT",
     TR_LATER("place it next to a network interface, RDMA device, disk, GPU, PCI address, file or "
              "pid:N"),
     OPTION_TEXT(nml_place_request, plan.near), .needs_devices = true},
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
    {"sample-load", NULL, TR_LATER("watch the CPUs for 0.2 s, and prefer idle ones"),
     OPTION_FLAG(nml_place_request, sample_load)},
    {"measurements", "FILE",
     TR_LATER("use the latencies in a saved run of this host, instead of the firmware's distances"),
     OPTION_TEXT(nml_place_request, measurements_path)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"sample-load measurements", "from", "it applies only to this host"},
    {"instance", "sample-load", "every launch must arrive at the same plan"},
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

    if (request->instance >= request->plan.instances) {
        return NML_FAIL(error, -EINVAL, "--instance counts from 0, and must be below --instances");
    }
    if (command->operands.kind != OPERAND_NONE && request->plan.instances > 1 &&
        request->instance < 0) {
        return NML_FAIL(error, -EINVAL,
                        "%s places one program; say which of the instances it is with --instance",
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

int placing_bind_self(struct session *session, const struct nml_place_request *asked)
{
    struct nml_place_request request = *asked;
    struct nml_strings warnings = {0};
    int rc;

    request.warnings = &warnings;
    rc = nml_place_self(session->snapshot, &request, session->error);
    placing_say_warnings(&warnings);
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
