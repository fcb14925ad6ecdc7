#include <string.h>

#include "cli/completions.h"
#include "cli/help.h"
#include "cli/session.h"

static void put_roff(struct nml_text *out, const char *text)
{
    nml_text_puts(out, "\\&");
    for (; *text; text++) {
        static const char specials[] = "\\-'\n";
        static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\n\\&"};
        const char *special = strchr(specials, *text);

        if (special) {
            nml_text_puts(out, escapes[special - specials]);
        } else {
            nml_text_add(out, text, 1);
        }
    }
    nml_text_puts(out, "\n");
}

static void put_entry(struct nml_text *out, const char *label, const char *meaning)
{
    nml_text_puts(out, ".TP\n.B\n");
    put_roff(out, label);
    put_roff(out, meaning);
}

/* Some options mean the same everywhere, and are described once. */
static void put_options(struct nml_text *out, const struct command *command, bool general)
{
    for (struct option_cursor at = {0}; next_option(command, &at);) {
        struct nml_text meaning = {0};

        if (nml_string_has_word("lang help version", " ", at.spec->name) == general) {
            write_option_meaning(command, at.spec, &meaning);
            put_entry(out, option_label(at.spec).text, nml_text_string(&meaning));
            out->failed |= nml_text_release(&meaning) < 0;
        }
    }
}

static void put_command(struct nml_text *out, const struct command *command)
{
    nml_text_puts(out, ".SS\n");
    put_roff(out, nml_phrase_of("numalens %s %s", command->name, usage_phrase(command).text).text);
    put_roff(out, TR(command->summary));
    put_options(out, command, false);
    for (size_t i = 0; flag_of(command, i); i++) {
        const struct flag *flag = flag_of(command, i);

        put_entry(out,
                  nml_phrase_of("%s%s", flag->name, flag->value_name ? flag->value_name : "").text,
                  TR(flag->help));
    }
    nml_text_puts(out, ".PP\n.nf\n");
    put_roff(out, command->examples);
    nml_text_puts(out, ".fi\n");
}

static void write_man_page(struct nml_text *out)
{
    nml_text_printf(out,
                    ".TH NUMALENS 1 \"\" \"numalens " NUMALENS_VERSION
                    "\"\n.ad l\n.nh\n.SH NAME\nnumalens \\- %s\n"
                    ".SH SYNOPSIS\n.B numalens\n[COMMAND] [OPTION]...\n.SH DESCRIPTION\n",
                    TR("Maps a Linux server, measures its memory, and says what is wrong."));
    put_roff(out,
             TR("It needs no root and changes no setting. Without a command, it runs doctor."));
    put_options(out, command_at(0), true);
    nml_text_puts(out, ".SH COMMANDS\n");
    for (size_t i = 0; command_at(i); i++) {
        put_command(out, command_at(i));
    }
    nml_text_puts(out, ".SH EXIT STATUS\n");
    put_roff(out, exit_statuses_of(command_at(0)));
    put_entry(out, "run, stat", exit_statuses_of(command_named("run")));
    nml_text_puts(out, ".SH SEE ALSO\nlscpu(1), numactl(8), clush(1)\n");
}

enum syntax {
    AS_MAN = 1,
    AS_BASH,
    AS_ZSH,
    AS_FISH,
};

static const char *const syntaxes[] = {
    [AS_MAN] = "man", [AS_BASH] = "bash", [AS_ZSH] = "zsh", [AS_FISH] = "fish"};
static const struct nml_names syntax_names = NML_NAMES(syntaxes);

struct options {
    enum syntax syntax;
};

static const struct options defaults = {AS_MAN};

static const struct option_spec options[] = {
    {"as", "SYNTAX", TR_LATER("what to print (default: man)"),
     OPTION_SYNTAX(options, syntax, syntax_names)},
    {0},
};
static const struct option_group group = {.options = options};

static int run(struct session *session)
{
    static void (*const writers[])(struct nml_text *) = {
        [AS_MAN] = write_man_page,
        [AS_BASH] = write_bash_completion,
        [AS_ZSH] = write_zsh_completion,
        [AS_FISH] = write_fish_completion,
    };
    const struct options *own = session->invocation->options;

    writers[own->syntax](session->page.out);
    return 0;
}

const struct command manual_command = {
    .name = "manual",
    .summary = TR_LATER("Print the manual page, or a shell's completions."),
    .examples = "  numalens manual | man -l -\n"
                "  eval \"$(numalens manual --as bash)\"\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group}, SOME_OUTPUT_OPTIONS("output lang")},
    .option_help =
        (const struct option_help[]){{"output", TR_LATER("write the result to FILE")}, {0}},
    .discovery = DISCOVER_NOTHING,
    .contents = NML_CONTENT_TEXT,
    .run = run,
};
