#include "cli/help.h"

#include <string.h>

#include "view/text/layout.h"

#define COMMAND_COLUMN 14
#define OPTION_COLUMN 25
#define FLAG_COLUMN 30

struct nml_phrase usage_phrase(const struct command *command)
{
    const char *operands = command->operands.usage;

    return command->stand_in
               ? nml_phrase_of("%s", command->stand_in->usage)
               : nml_phrase_of("[OPTION]...%s%s", operands ? " " : "", operands ? operands : "");
}

struct nml_phrase option_label(const struct option_spec *spec)
{
    return nml_phrase_of("%s--%s%s%s",
                         spec->letter ? nml_phrase_of("-%c, ", spec->letter).text : "", spec->name,
                         spec->value_name ? " " : "", spec->value_name ? spec->value_name : "");
}

void write_option_meaning(const struct command *command, const struct option_spec *spec,
                          struct nml_text *out)
{
    const char *help = spec->help;

    for (const struct option_help *other = command->option_help; other && other->name; other++) {
        help = strcmp(other->name, spec->name) == 0 ? other->help : help;
    }
    if (spec->lists_choices) {
        nml_text_printf(out, TR("%s: %s"), TR(help), "");
        option_write_choices(spec, command, ", ", out);
    } else {
        nml_text_puts(out, TR(help));
    }
}

const char *exit_statuses_of(const struct command *command)
{
    if (command->passes_status) {
        return TR("Exit status: the program's own; or 125 if it could not be placed, 126 if it "
                  "cannot be executed, 127 if it was not found.");
    }
    for (struct option_cursor at = {0}; next_option(command, &at);) {
        if (strcmp(at.spec->name, "fail-on") == 0) {
            return TR("Exit status: 0 done, 1 failed, 2 bad usage or input, 3 --fail-on matched, "
                      "130 interrupted.");
        }
    }
    return TR("Exit status: 0 done, 1 failed, 2 bad usage or input, 130 interrupted.");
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

void write_help(const struct nml_page *page, const struct command *command, bool is_named)
{
    if (is_named) {
        nml_text_printf(page->out, "%s numalens %s %s\n\n", TR("Usage:"), command->name,
                        usage_phrase(command).text);
        nml_put_paragraph(page, NML_PLAIN, 0, TR(command->summary));
        nml_text_printf(page->out, "\n%s\n", TR("Options:"));
    } else {
        write_commands(page);
    }
    for (struct option_cursor at = {0}; next_option(command, &at);) {
        struct nml_text meaning = {0};

        write_option_meaning(command, at.spec, &meaning);
        nml_put_labelled(page, nml_phrase_of("  %s", option_label(at.spec).text).text,
                         OPTION_COLUMN, nml_text_string(&meaning));
        page->out->failed |= nml_text_release(&meaning) < 0;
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
