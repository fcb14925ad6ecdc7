#include "cli/completions.h"

#include <string.h>

#include "cli/help.h"

/* An option, or a stand-in's long flag, as a shell needs to know it. Starts as {0}. */
struct offer {
    const char *name;
    char letter;
    bool takes_value;
    bool takes_path;
    struct nml_text choices;
    struct nml_text meaning;

    struct option_cursor cursor;
    size_t next_flag;
};

/* Steps to the command's next offer. After the last, nothing is left to release. */
static bool next_offer(const struct command *command, struct offer *offer, struct nml_text *out)
{
    out->failed |= nml_text_release(&offer->choices) < 0;
    out->failed |= nml_text_release(&offer->meaning) < 0;
    if (next_option(command, &offer->cursor)) {
        const struct option_spec *spec = offer->cursor.spec;

        offer->name = spec->name;
        offer->letter = spec->letter;
        offer->takes_value = spec->value_name != NULL;
        offer->takes_path =
            spec->value_name && nml_string_has_word("PATH FILE DIRECTORY", " ", spec->value_name);
        option_write_choices(spec, command, " ", &offer->choices);
        write_option_meaning(command, spec, &offer->meaning);
        return true;
    }
    while (flag_of(command, offer->next_flag)) {
        const struct flag *flag = flag_of(command, offer->next_flag++);

        if (nml_string_starts_with(flag->name, "--")) {
            offer->name = flag->name + 2;
            nml_text_puts(&offer->meaning, TR(flag->help));
            return true;
        }
    }
    return false;
}

/* Within single quotes, with a backslash before each of the special characters. */
static void put_quoted(struct nml_text *out, const char *text, const char *special)
{
    for (; *text; text++) {
        nml_text_puts(out, strchr(special, *text) ? "\\" : "");
        nml_text_add(out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    }
}

static void put_command_names(struct nml_text *out)
{
    for (size_t i = 0; command_at(i); i++) {
        nml_text_printf(out, "%s%s", i ? " " : "", command_at(i)->name);
    }
}

static void put_bash_command(struct nml_text *out, const struct command *command)
{
    for (struct offer offer = {0}; next_offer(command, &offer, out);) {
        if (offer.takes_value) {
            nml_text_printf(
                out, "    %s,--%s%s) words='%s' ;;\n", command->name, offer.name,
                offer.letter ? nml_phrase_of(" | %s,-%c", command->name, offer.letter).text : "",
                nml_text_string(&offer.choices));
        }
    }
    nml_text_printf(out, "    %s,*) words='", command->name);
    for (struct offer offer = {0}; next_offer(command, &offer, out);) {
        nml_text_printf(out, " --%s", offer.name);
    }
    nml_text_printf(out, "'%s ;;\n", command == command_at(0) ? "$commands" : "");
}

void write_bash_completion(struct nml_text *out)
{
    nml_text_puts(out, "_numalens() {\n    local command=doctor word words commands=' ");
    put_command_names(out);
    nml_text_puts(out, " '\n"
                       "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                       "        [[ $word != -- ]] || return\n"
                       "        [[ $commands != *\" $word \"* ]] || command=$word commands=\n"
                       "    done\n"
                       "    case $command,$3 in\n");
    for (size_t i = 0; command_at(i); i++) {
        put_bash_command(out, command_at(i));
    }
    nml_text_puts(
        out,
        "    esac\n"
        "    # An operand is a file or a program, which the shell offers when we offer nothing.\n"
        "    [[ $words != ' --'* || $2 == -* || -n $commands ]] || return\n"
        "    COMPREPLY=($(compgen -W \"$words\" -- \"$2\"))\n"
        "}\ncomplete -o default -F _numalens numalens\n");
}

static void put_zsh_command(struct nml_text *out, const struct command *command)
{
    static const char *const operands[] = {
        [OPERAND_NONE] = "",
        [OPERAND_PID] = " '1:process:_pids'",
        [OPERAND_NAME] = " '1:name: '",
        [OPERAND_PATHS] = " '*:input:_files'",
        [OPERAND_PROGRAM] = " '*::program:_normal'",
    };

    nml_text_printf(out, "%s) _arguments -S", command->name);
    for (struct offer offer = {0}; next_offer(command, &offer, out);) {
        nml_text_printf(out, " \\\n    '*'%s'[",
                        offer.letter ? nml_phrase_of("{-%c,--%s}", offer.letter, offer.name).text
                                     : nml_phrase_of("--%s", offer.name).text);
        put_quoted(out, nml_text_string(&offer.meaning), "[]:\\");
        nml_text_puts(out, offer.takes_value ? "]:value:" : "]");
        if (offer.choices.length > 0) {
            nml_text_printf(out, "(%s)", nml_text_string(&offer.choices));
        } else if (offer.takes_value) {
            nml_text_puts(out, offer.takes_path ? "_files" : " ");
        }
        nml_text_puts(out, "'");
    }
    nml_text_printf(out, "%s ;;\n", operands[command->operands.kind]);
}

void write_zsh_completion(struct nml_text *out)
{
    nml_text_puts(out, "#compdef numalens\nlocal command=doctor\nlocal -a commands=(\n");
    for (size_t i = 0; command_at(i); i++) {
        nml_text_printf(out, "    '%s:", command_at(i)->name);
        put_quoted(out, TR(command_at(i)->summary), "");
        nml_text_puts(out, "'\n");
    }
    nml_text_puts(
        out, ")\nif [[ $words[2] != -* ]]; then\n"
             "    (( CURRENT > 2 )) || { _describe command commands; return }\n"
             "    command=$words[2]\n    shift words\n    (( CURRENT-- ))\nfi\ncase $command in\n");
    for (size_t i = 0; command_at(i); i++) {
        put_zsh_command(out, command_at(i));
    }
    nml_text_puts(out, "esac\n");
}

static void put_fish_command(struct nml_text *out, const struct command *command)
{
    nml_text_printf(
        out, "complete -c numalens -f -n \"not __fish_seen_subcommand_from $commands\" -a %s -d '",
        command->name);
    put_quoted(out, TR(command->summary), "\\");
    nml_text_puts(out, "'\n");
    for (struct offer offer = {0}; next_offer(command, &offer, out);) {
        nml_text_printf(out, "complete -c numalens -n \"__fish_seen_subcommand_from %s%s\" -l %s",
                        command->name,
                        command == command_at(0) ? "; or not __fish_seen_subcommand_from $commands"
                                                 : "",
                        offer.name);
        nml_text_puts(out, offer.letter ? nml_phrase_of(" -s %c", offer.letter).text : "");
        if (offer.takes_value) {
            nml_text_printf(out, " %s -a '%s'", offer.takes_path ? "-r -F" : "-x",
                            nml_text_string(&offer.choices));
        }
        nml_text_puts(out, " -d '");
        put_quoted(out, nml_text_string(&offer.meaning), "\\");
        nml_text_puts(out, "'\n");
    }
}

void write_fish_completion(struct nml_text *out)
{
    nml_text_puts(out, "set -l commands ");
    put_command_names(out);
    nml_text_puts(out, "\n");
    for (size_t i = 0; command_at(i); i++) {
        put_fish_command(out, command_at(i));
    }
}
