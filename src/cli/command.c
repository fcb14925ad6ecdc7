/* The list of commands. */
#include "cli/command.h"

#include <string.h>

extern const struct command doctor_command;
extern const struct command topo_command;
extern const struct command latency_command;
extern const struct command bandwidth_command;
extern const struct command c2c_command;
extern const struct command tune_command;
extern const struct command plan_command;
extern const struct command run_command;
extern const struct command pin_command;
extern const struct command inspect_command;
extern const struct command top_command;
extern const struct command optimize_command;
extern const struct command queue_command;
extern const struct command trial_command;
extern const struct command stat_command;
extern const struct command rdma_command;
extern const struct command report_command;
extern const struct command diff_command;
extern const struct command fleet_command;
extern const struct command mlc_command;
extern const struct command lat_mem_rd_command;
extern const struct command manual_command;

const struct command *command_at(size_t index)
{
    static const struct command *const commands[] = {
        &doctor_command,     &topo_command,     &latency_command, &bandwidth_command,
        &c2c_command,        &tune_command,     &plan_command,    &run_command,
        &pin_command,        &inspect_command,  &top_command,     &queue_command,
        &trial_command,      &optimize_command, &stat_command,    &rdma_command,
        &report_command,     &diff_command,     &fleet_command,   &mlc_command,
        &lat_mem_rd_command, &manual_command,
    };

    return index < NML_COUNT(commands) ? commands[index] : NULL;
}

const struct command *command_named(const char *name)
{
    size_t index = 0;

    while (command_at(index) && strcmp(command_at(index)->name, name) != 0) {
        index++;
    }
    return command_at(index);
}

bool next_option(const struct command *command, struct option_cursor *cursor)
{
    const struct option_use *use = cursor->use ? cursor->use : command->groups;
    const struct option_spec *after = cursor->spec;

    for (; use < command->groups + MOST_GROUPS && use->group; use++, after = NULL) {
        for (const struct option_spec *spec = after ? after + 1 : use->group->options; spec->name;
             spec++) {
            if (!use->only || nml_string_has_word(use->only, " ", spec->name)) {
                *cursor = (struct option_cursor){spec, use};
                return true;
            }
        }
    }
    return false;
}
