#include "import/shell.h"

#include <string.h>

#include "import/command.h"

#define MOST_CONTINUATIONS 8
#define QUOTES "\"'`"

static bool is_continued(const char *line)
{
    return *line && line[strlen(line) - 1] == '\\';
}

struct nml_shell nml_shell_at(const struct nml_paste *paste, int offset)
{
    struct nml_shell shell = {.paste = paste, .offset = offset};
    const char *command;

    while (offset - shell.offset < MOST_CONTINUATIONS &&
           is_continued(nml_paste_peek(paste, shell.offset - 1))) {
        shell.offset--;
    }
    shell.at = nml_paste_peek(paste, shell.offset);
    command = nml_prompt_of(shell.at).command;
    shell.prompted = command != NULL;
    shell.at = command ? command : shell.at;
    return shell;
}

/* Other quotes group nothing here: they hold a command for ssh, or one that prose cites. */
static const char *end_of_word(const char *at)
{
    while (*at && !strchr(" ;|&<>", *at)) {
        if (at[0] == '=' && at[1] && strchr(QUOTES, at[1])) {
            at = strchrnul(at + 2, at[1]);
        } else if (at[0] == '$' && at[1] == '(') {
            at = strchrnul(at, ')');
        }
        at += *at != '\0';
    }
    return at;
}

static struct nml_word unquoted(const char *start, const char *end)
{
    while (start < end && strchr(QUOTES, *start)) {
        start++;
    }
    while (start < end && strchr(QUOTES, end[-1])) {
        end--;
    }
    return (struct nml_word){start, (size_t)(end - start)};
}

bool nml_next_word(struct nml_shell *shell, struct nml_word *word)
{
    const char *start = shell->at + strspn(shell->at, " ");

    while (strcmp(start, "\\") == 0 && shell->offset < MOST_CONTINUATIONS) {
        start = nml_paste_peek(shell->paste, ++shell->offset);
        /* The shell's prompt for a further line. */
        start += strspn(start, "> ");
    }
    shell->at = *start == '#' ? start + strlen(start) : end_of_word(start);
    *word = unquoted(start, shell->at);
    return *start != '#' && shell->at > start && *shell->at != '>';
}

bool nml_next_command(struct nml_shell *shell)
{
    shell->at += strcspn(shell->at, ";|&");
    shell->at += strspn(shell->at, ";|&");
    return *shell->at != '\0';
}

struct nml_word nml_word_after(struct nml_word word, const char *prefix)
{
    const size_t length = strlen(prefix);

    return word.start && word.length >= length && memcmp(word.start, prefix, length) == 0
               ? unquoted(word.start + length, word.start + word.length)
               : (struct nml_word){0};
}

bool nml_word_is(struct nml_word word, const char *text)
{
    const struct nml_word rest = nml_word_after(word, text);

    return rest.start && rest.length == 0;
}

int nml_word_number(struct nml_word word)
{
    int64_t number;
    const char *rest = nml_scan(word.start, "%d", &number);

    return rest && rest == word.start + word.length && number <= INT_MAX ? (int)number
                                                                         : NML_UNKNOWN;
}

struct nml_phrase nml_word_phrase(struct nml_word word)
{
    return nml_phrase_of("%.*s", (int)word.length, word.start ? word.start : "");
}

struct nml_word nml_option_value(struct nml_shell *shell, struct nml_word word, char letter,
                                 const char *name)
{
    struct nml_word value = nml_word_after(nml_word_after(word, "--"), name);

    if (value.length > 0) {
        return nml_word_after(value, "=");
    }
    if (!value.start && letter) {
        value = nml_word_after(word, (char[]){'-', letter, '\0'});
    }
    if (value.start && value.length == 0) {
        nml_next_word(shell, &value);
    }
    return value;
}
