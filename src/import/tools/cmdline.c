/* /proc/cmdline. A boot loader's configuration looks similar, but may not be what is running. */
#include "import/paste.h"

#include <ctype.h>
#include <string.h>

/* The options that usually come without a value, and so look like prose. */
static const char bare_options[] =
    "ro rw quiet splash rhgb nomodeset nosmt nopti nopcid noibrs noibpb nospectre_v1 nospectre_v2 "
    "nospec_store_bypass_disable no_stf_barrier";

/* Whether the text is kernel options, rather than a sentence that mentions one. */
static bool is_options(const char *text)
{
    struct nml_phrase word;
    int sure = 0;
    int others = 0;

    while ((text = nml_scan(text, " %w", &word))) {
        const size_t name = strspn(word.text, "abcdefghijklmnopqrstuvwxyzBOTIMAGELN0123456789_.-");

        if ((name > 0 && word.text[name] == '=') ||
            nml_string_has_word(bare_options, " ", word.text)) {
            sure++;
        } else if (word.text[name] || isupper((unsigned char)word.text[0])) {
            others += 2;
        } else {
            others++;
        }
    }
    return sure > others;
}

static const char *find_options(const struct nml_paste *paste)
{
    static const char loaders[] = "linux linux16 linuxefi kernel options append";
    const char *line = paste->line;
    const char *logged = strstr(line, "ommand line: ");
    struct nml_phrase first;

    if (logged || nml_scan(line, "/proc/cmdline:")) {
        line = strchr(logged ? logged : line, ':') + 1;
        line += *line == ' ';
    }
    if (nml_scan(line, "BOOT_IMAGE=")) {
        return line;
    }
    if (!nml_scan(line, "%w", &first) || nml_string_has_word(loaders, " ", first.text) ||
        strstr(first.text, "=\"") || nml_scan(line, "kernelopts=")) {
        return NULL;
    }
    return (strstr(paste->previous, "cat /proc/cmdline") || nml_scan(line, "root=") ||
            strstr(line, " root=")) &&
                   is_options(line)
               ? line
               : NULL;
}

static bool claims(const struct nml_paste *paste)
{
    return strchr(paste->line, '=') && find_options(paste);
}

static int read_cmdline(struct nml_paste *paste)
{
    struct nml_text options = {0};
    const char *part = find_options(paste);
    int rc = 0;

    /* Mail wraps long lines, and losing a numa=off would change the verdict. */
    do {
        nml_paste_use(paste);
        nml_text_printf(&options, "%s%s", options.length ? " " : "", part);
        part = nml_paste_next(paste) && !nml_scan(paste->line, "BOOT_IMAGE=") &&
                       !strstr(paste->line, "=\"") && is_options(paste->line) &&
                       !(claims(paste) && strstr(nml_text_string(&options), "root="))
                   ? paste->line
                   : NULL;
    } while (part);
    if (strstr(nml_text_string(&options), "...")) {
        rc = nml_paste_incomplete(paste, "some options were replaced by '...'");
    } else {
        rc = nml_string_set(&paste->part->settings.kernel_command_line, nml_text_string(&options));
    }
    return nml_text_release(&options) < 0 ? -ENOMEM : rc;
}

const struct nml_importer nml_cmdline_importer = {"/proc/cmdline", claims, read_cmdline};
