#include "cli/help.h"

#include "cli/options.h"
#include "view/text/layout.h"

#define COMMAND_COLUMN 14
#define OPTION_COLUMN 25
#define FLAG_COLUMN 30

struct nml_phrase usage_phrase(const struct command *command)
{
    static const char *const operands[] = {
        [NO_OPERAND] = "",
        [OPTIONAL_PID] = " [PID]",
        [REQUIRED_PID] = " PID",
        [PROGRAM] = " -- PROGRAM [ARGUMENT]...",
        [DEVICE] = " DEVICE",
        [TWO_INPUTS] = " BEFORE AFTER",
        [INPUTS] = " FILE-OR-DIRECTORY...",
    };

    return command->stand_in ? nml_phrase_of("%s", command->stand_in->operands)
                             : nml_phrase_of("[OPTION]...%s", operands[command->operand]);
}

struct nml_phrase option_label(enum option_id id)
{
    const struct option_spec *spec = &option_specs[id];

    return nml_phrase_of("%s--%s%s%s",
                         spec->letter ? nml_phrase_of("-%c, ", spec->letter).text : "", spec->name,
                         spec->value_name ? " " : "", spec->value_name ? spec->value_name : "");
}

struct nml_phrase option_meaning(const struct command *command, enum option_id id)
{
    const struct option_spec *spec = &option_specs[id];
    const char *help =
        command_places(command) && spec->placing_help ? spec->placing_help : spec->help;

    help = command->option_help && command->option_help[id] ? command->option_help[id] : help;
    return id == OPTION_FORMAT || id == OPTION_AS
               ? nml_phrase_of(TR("%s: %s"), TR(help), option_choices(command, id, ", ").text)
               : nml_phrase_of("%s", TR(help));
}

const char *exit_statuses_of(const struct command *command)
{
    return command->passes_status ? TR("Exit status: the program's own; 125 could not place it, "
                                       "126 cannot execute it, 127 not found.")
                                  : TR("Exit status: 0 done, 1 could not do it, 2 bad usage or "
                                       "input, 3 --fail-on matched, 130 interrupted.");
}

static void write_commands(const struct nml_page *page)
{
    nml_text_printf(page->out, "%s numalens [COMMAND] [OPTION]...\n\n%s\n\n%s\n", TR("Usage:"),
                    TR("Maps a Linux server, measures its memory, and says what is wrong."),
                    TR("Commands (each has its own --help):"));
    for (size_t i = 0; command_at(i); i++) {
        nml_put_labelled(page, nml_phrase_of("  %s", command_at(i)->name).text, COMMAND_COLUMN,
                         TR(command_at(i)->summary));
    }
    nml_text_printf(page->out, TR("\nOptions of %s, the default command:\n"), command_at(0)->name);
}

void write_help(const struct nml_page *page, const struct invocation *invocation)
{
    const struct command *command = invocation->command;

    if (invocation->command_named) {
        nml_text_printf(page->out, "%s numalens %s %s\n\n", TR("Usage:"), command->name,
                        usage_phrase(command).text);
        nml_put_paragraph(page, NML_PLAIN, 0, TR(command->summary));
        nml_text_printf(page->out, "\n%s\n", TR("Options:"));
    } else {
        write_commands(page);
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (command->options >> id & 1) {
            nml_put_labelled(page, nml_phrase_of("  %s", option_label(id).text).text, OPTION_COLUMN,
                             option_meaning(command, id).text);
        }
    }
    for (size_t i = 0; flag_of(command, i); i++) {
        const struct flag *flag = flag_of(command, i);

        nml_put_labelled(
            page,
            nml_phrase_of("  %s%s", flag->name, flag->value_name ? flag->value_name : "").text,
            FLAG_COLUMN, TR(flag->help));
    }
    nml_text_printf(page->out, "\n%s\n%s", TR("Examples:"), command->examples);
    if (!command->stand_in) {
        nml_text_puts(page->out, "\n");
        nml_put_paragraph(page, NML_PLAIN, 0, exit_statuses_of(command));
    }
}
