#include "cli/help.h"

#include "cli/options.h"
#include "view/layout.h"

#define COMMAND_COLUMN 14
#define OPTION_COLUMN 25
#define FLAG_COLUMN 30

static void write_commands(const struct nml_page *page)
{
    nml_text_puts(page->out, "Usage: numalens [COMMAND] [OPTION]...\n\n"
                             "Maps a Linux server, measures its memory, and says what is wrong.\n\n"
                             "Commands (each has its own --help):\n");
    for (size_t i = 0; command_at(i); i++) {
        nml_put_labelled(page, nml_phrase_of("  %s", command_at(i)->name).text, COMMAND_COLUMN,
                         command_at(i)->summary);
    }
    nml_text_printf(page->out, "\nOptions of %s, the default command:\n", command_at(0)->name);
}

static struct nml_phrase describe(const struct command *command, int id)
{
    const struct option_spec *spec = &option_specs[id];

    if (command->option_help && command->option_help[id]) {
        return nml_phrase_of("%s", command->option_help[id]);
    }
    if (id == OPTION_FORMAT) {
        return nml_phrase_of("%s: %s", spec->help, formats_phrase(command).text);
    }
    if (id == OPTION_AS) {
        return nml_phrase_of("%s: %s", spec->help, nml_names_phrase(command->syntaxes).text);
    }
    return nml_phrase_of("%s", command_places(command) && spec->placing_help ? spec->placing_help
                                                                             : spec->help);
}

static void write_stand_in(const struct nml_page *page, const struct command *command)
{
    const struct stand_in *stand_in = command->stand_in;

    nml_text_printf(page->out, "Usage: numalens %s %s\n\n", command->name, stand_in->operands);
    nml_put_paragraph(page, NML_PLAIN, 0, command->summary);
    nml_text_puts(page->out, "\nOptions:\n");
    for (size_t i = 0; stand_in->flag_at(i); i++) {
        const struct flag *flag = stand_in->flag_at(i);

        nml_put_labelled(
            page,
            nml_phrase_of("  %s%s", flag->name, flag->value_name ? flag->value_name : "").text,
            FLAG_COLUMN, flag->help);
    }
    nml_text_printf(page->out, "\nExamples:\n%s", command->examples);
}

void write_help(const struct nml_page *page, const struct invocation *invocation)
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
    const struct command *command = invocation->command;

    if (command->stand_in) {
        write_stand_in(page, command);
        return;
    }
    if (invocation->command_named) {
        nml_text_printf(page->out, "Usage: numalens %s [OPTION]...%s\n\n", command->name,
                        operands[command->operand]);
        nml_put_paragraph(page, NML_PLAIN, 0, command->summary);
        nml_text_puts(page->out, "\nOptions:\n");
    } else {
        write_commands(page);
    }
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        const struct nml_phrase letter = nml_phrase_of("-%c, ", spec->letter);
        const struct nml_phrase label =
            nml_phrase_of("  %s--%s %s", spec->letter ? letter.text : "", spec->name,
                          spec->value_name ? spec->value_name : "");

        if (command->options >> id & 1) {
            nml_put_labelled(page, label.text, OPTION_COLUMN, describe(command, id).text);
        }
    }
    nml_text_printf(page->out, "\nExamples:\n%s\n", command->examples);
    nml_put_paragraph(
        page, NML_PLAIN, 0,
        command->passes_status
            ? "Exit status: the program's own; 125 could not place it, 126 cannot execute it, 127 "
              "not found."
            : "Exit status: 0 done, 1 could not do it, 2 bad usage or input, 3 --fail-on "
              "matched, 130 interrupted.");
}
