#include <string.h>
#include <unistd.h>

#include "cli/help.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/terminal.h"

const struct command *command_at(size_t index)
{
    static const struct command *const commands[] = {
        &doctor_command, &topo_command,  &latency_command, &bandwidth_command, &c2c_command,
        &tune_command,   &plan_command,  &run_command,     &pin_command,       &inspect_command,
        &queue_command,  &trial_command, &stat_command,    &rdma_command,
    };

    return index < NML_COUNT(commands) ? commands[index] : NULL;
}

static int describe_program(const struct invocation *invocation, struct nml_error *error)
{
    struct nml_text text = {0};
    const struct nml_page page = {&text, terminal_style(STDOUT_FILENO)};
    int rc;

    if (invocation->given & OPTION(HELP)) {
        write_help(&page, invocation);
    } else {
        nml_text_puts(&text, "numalens " NUMALENS_VERSION "\n");
    }
    rc = text.failed ? -ENOMEM : output_write(NULL, STDOUT_FILENO, &text, error);
    nml_text_release(&text);
    return rc;
}

int main(int argc, char **argv)
{
    struct invocation invocation;
    struct nml_error error = {{0}};
    int rc = parse_arguments(argc, argv, &invocation, &error);

    if (rc == -EINVAL) {
        nml_error_set(&error, "%s; see numalens %s%s--help", error.message,
                      invocation.command_named ? invocation.command->name : "",
                      invocation.command_named ? " " : "");
    } else if (rc == 0) {
        rc = invocation.given & (OPTION(HELP) | OPTION(VERSION))
                 ? describe_program(&invocation, &error)
                 : session_run(&invocation, &error);
    }
    release_invocation(&invocation);
    if (rc >= 0) {
        return rc;
    }
    terminal_say("%s", rc == -ENOMEM || !error.message[0] ? strerror(-rc) : error.message);
    if (invocation.command->passes_status) {
        return EXIT_LAUNCH_FAILED;
    }
    return rc == -EINVAL ? EXIT_BAD_INPUT : EXIT_FAILED;
}
