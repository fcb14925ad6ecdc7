#include <string.h>
#include <unistd.h>

#include "cli/help.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/terminal.h"

static int describe_program(const struct invocation *invocation, struct nml_error *error)
{
    struct nml_text text = {0};
    const struct nml_page page = {&text, terminal_style(STDOUT_FILENO)};
    int rc;

    if (invocation->common.help) {
        write_help(&page, invocation->command, invocation->command_named);
    } else {
        nml_text_puts(&text, "numalens " NUMALENS_VERSION "\n");
    }
    rc = text.failed ? -ENOMEM : output_write(NULL, STDOUT_FILENO, &text, error);
    nml_text_release(&text);
    return rc;
}

/* A stand-in is named by the program's name or by the first word. Returns the words after it. */
static char **find_stand_in(char **argv, const struct command **command)
{
    for (int i = 0; i < 2 && argv[i]; i++) {
        const char *slash = i == 0 ? strrchr(argv[i], '/') : NULL;

        *command = command_named(slash ? slash + 1 : argv[i]);
        if (*command && (*command)->stand_in) {
            return argv + i + 1;
        }
    }
    return NULL;
}

static int run_stand_in(struct invocation *invocation, char **words, struct nml_error *error)
{
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "--help") == 0) {
            invocation->common.help = true;
            terminal_choose_language(0, true);
            return describe_program(invocation, error);
        }
    }
    return invocation->command->stand_in->run(words, error);
}

/* Output for programs must not change with the locale of whoever starts it. */
static bool is_for_people(const struct invocation *invocation)
{
    return invocation->common.help || invocation->common.version ||
           (invocation->common.format->for_people && !invocation->format_replaced);
}

static int run_command_line(int argc, char **argv, struct invocation *invocation,
                            struct nml_error *error)
{
    const int rc = parse_arguments(argc, argv, invocation, error);

    if (rc == -EINVAL) {
        return NML_FAIL(error, rc, "%s; see numalens %s%s--help", error->message,
                        invocation->command_named ? invocation->command->name : "",
                        invocation->command_named ? " " : "");
    }
    if (rc < 0) {
        return rc;
    }
    terminal_choose_language(invocation->common.language, is_for_people(invocation));
    return invocation->common.help || invocation->common.version
               ? describe_program(invocation, error)
               : session_run(invocation, error);
}

static int status_of_failure(const struct command *command, int rc)
{
    if (command->passes_status) {
        return EXIT_LAUNCH_FAILED;
    }
    if (rc == -EINVAL) {
        return command->stand_in ? command->stand_in->bad_usage_status : EXIT_BAD_INPUT;
    }
    return rc == -EINTR ? EXIT_INTERRUPTED : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {.command_named = true};
    struct nml_error error = {{0}};
    char **words = find_stand_in(argv, &invocation.command);
    int rc;

    terminal_hold_closed_streams();
    rc = words ? run_stand_in(&invocation, words, &error)
               : run_command_line(argc, argv, &invocation, &error);
    release_invocation(&invocation);
    if (rc >= 0) {
        return rc;
    }
    terminal_say("%s", rc == -ENOMEM || !error.message[0] ? strerror(-rc) : error.message);
    return status_of_failure(invocation.command, rc);
}
