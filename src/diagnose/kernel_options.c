#include "diagnose/kernel_options.h"

#include <string.h>

struct nml_kernel_option nml_find_kernel_option(const struct nml_settings *settings,
                                                const char *prefix)
{
    const char *cursor = settings->kernel_command_line ? settings->kernel_command_line : "";
    struct nml_kernel_option found = {"", 0};

    if (!strstr(cursor, prefix)) {
        return found;
    }
    while (*(cursor += strspn(cursor, " "))) {
        const char *word = cursor;
        bool quoted = false;

        for (; *cursor && (quoted || *cursor != ' '); cursor++) {
            quoted ^= *cursor == '"';
        }
        if (cursor - word == 2 && nml_string_starts_with(word, "--")) {
            break;
        }
        if (nml_string_starts_with(word, prefix)) {
            found = (struct nml_kernel_option){word, (int)(cursor - word)};
        }
    }
    return found;
}

bool nml_has_kernel_option(const struct nml_settings *settings, const char *option)
{
    const struct nml_phrase name = nml_phrase_of("%.*s", (int)strcspn(option, "=") + 1, option);
    const struct nml_kernel_option last = nml_find_kernel_option(settings, name.text);

    return (size_t)last.length == strlen(option) && nml_string_starts_with(last.start, option);
}

void nml_advise_changing_options(struct nml_check *check, const char *removed, const char *added)
{
    nml_check_say(check, NML_REMEDY, TR("On Debian and Ubuntu, edit /etc/default/grub, then run:"));
    nml_check_add_command(check, "update-grub");
    nml_check_say(check, NML_REMEDY, TR("On RHEL, Kylin and openEuler, run:"));
    nml_check_add_command(check, "grubby --update-kernel=ALL%s%s%s%s",
                          removed ? " --remove-args=" : "",
                          removed ? nml_check_shell_word(check, removed) : "",
                          added ? " --args=" : "", added ? nml_check_shell_word(check, added) : "");
}

void nml_advise_removing_options(struct nml_check *check, const char *options)
{
    nml_advise_changing_options(check, options, NULL);
}

void nml_skip_without_command_line(struct nml_check *check)
{
    nml_check_skip(check, TR("the kernel command line (/proc/cmdline) is unknown"));
}
