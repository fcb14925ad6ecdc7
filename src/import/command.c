#include "import/command.h"

#include <string.h>

size_t nml_host_name_length(const char *text)
{
    const char *at = text;

    while (((*at | ' ') >= 'a' && (*at | ' ') <= 'z') || (*at >= '0' && *at <= '9') || *at == '.' ||
           *at == '_' || *at == '-') {
        at++;
    }
    return (size_t)(at - text);
}

struct nml_prompt nml_prompt_of(const char *line)
{
    struct nml_prompt prompt = {0};
    /* A virtual environment or a chroot puts its name in front: "(base) ". */
    const char *close = *line == '(' ? strchr(line, ')') : NULL;
    const char *start = close ? close + 1 + (close[1] == ' ') : line;
    const bool bracketed = *start == '[';
    const char *at = start + bracketed;
    /* Every line comes here, and strspn is slow with so many characters. */
    const size_t name = nml_host_name_length(at);

    if (name > 0 && at[name] == '@') {
        prompt.host = at + name + 1;
        prompt.host_length = nml_host_name_length(prompt.host);
        at = prompt.host + prompt.host_length;
    } else if (name > 0 && at[name] == ':' && (at[name + 1] == '~' || at[name + 1] == '/')) {
        /* SUSE's: "db07:~ # lscpu" */
        prompt.host = at;
        prompt.host_length = name;
        at += name;
    } else {
        at += name;
    }
    if (bracketed) {
        at = strchr(at, ']') ? strchr(at, ']') + 1 : "";
    } else if (prompt.host) {
        /* The directory. */
        at += *at == ' ' && (at[1] == '~' || at[1] == '/');
        at += strcspn(at, " $#%>");
    }
    at += prompt.host && *at == ' ';
    if (*at &&
        (strchr(prompt.host ? "$#%>" : "$#", *at) || (at == line && *at == '+' && at[1] == ' '))) {
        prompt.command = at + 1 + (at[1] == ' ');
    } else if (bracketed && prompt.host && !*at) {
        /* The first line of a prompt of two. */
        prompt.command = at;
    }
    return prompt.command ? prompt : (struct nml_prompt){0};
}
