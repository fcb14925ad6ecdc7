#include "cli/options/parser.h"

static const struct option_spec specs[] = {
    {"pid", "PID", TR_LATER("the running process with this id"),
     OPTION_INT(common_options, target.pid, 1, INT_MAX)},
    {"tree", NULL, TR_LATER("the process and all its descendants"),
     OPTION_FLAG(common_options, target.tree)},
    {"name", "GLOB", TR_LATER("all processes whose names match"),
     OPTION_TEXT(common_options, target.name)},
    {"unit", "NAME", TR_LATER("all processes of a systemd unit"),
     OPTION_TEXT(common_options, target.unit)},
    {"cgroup", "PATH", TR_LATER("all processes in a cgroup, or below it"),
     OPTION_TEXT(common_options, target.cgroup)},
    {"container", "ID",
     TR_LATER("all processes of a container or a Kubernetes pod; the start of its id is enough"),
     OPTION_TEXT(common_options, target.container)},
    {0},
};
const struct option_group target_options = {.options = specs, .common = true};

int settle_target(struct invocation *invocation, struct nml_error *error)
{
    const struct target_options *given = &invocation->common.target;
    const int pid = given->pid ? given->pid : invocation->pid;
    const struct nml_selector choices[] = {
        {given->tree ? NML_SELECT_TREE : NML_SELECT_PID, pid, NULL},
        {NML_SELECT_NAME, 0, given->name},
        {NML_SELECT_UNIT, 0, given->unit},
        {NML_SELECT_CGROUP, 0, given->cgroup},
        {NML_SELECT_CONTAINER, 0, given->container},
    };
    /* Counted as given, since the second of two --unit would silently replace the first. */
    int count = invocation->pid > 0;

    NML_FOR_EACH (option, invocation->given) {
        count += option->group == &target_options && option->value && option->spec != &specs[0];
    }
    if (count + (given->pid > 0) > 1) {
        return NML_FAIL(error, -EINVAL,
                        "give one target: a process id, --name, --unit, --cgroup or --container");
    }
    if (given->tree && !pid) {
        return NML_FAIL(error, -EINVAL, "--tree needs %s",
                        invocation->command->operands.kind == OPERAND_PID ? "a process id"
                                                                          : "--pid");
    }
    for (size_t i = 0; i < NML_COUNT(choices); i++) {
        invocation->target = choices[i].pid || choices[i].name ? choices[i] : invocation->target;
    }
    return 0;
}
