#include "import/text/cut.h"

#include <ctype.h>
#include <string.h>

#include "import/text/pattern.h"

const char *nml_word_before(const char *line, const char *end, const char *separators)
{
    while (end > line && !strchr(separators, end[-1])) {
        end--;
    }
    return end;
}

bool nml_is_field(const char *line)
{
    const char *start = nml_skip_blanks(line);
    const char *end = nml_match(start, "%k", NULL);

    return end &&
           (isupper((unsigned char)*start) || (*start & 0xc0) == 0xc0 ||
            ((*line == '\t' || start > line + 1) && islower((unsigned char)*start))) &&
           (*end == ':' || memmem(start, (size_t)(end - start), "：", strlen("：")));
}

const char *nml_behind_prefixes(const char *line)
{
    for (struct nml_prefix prefix; (prefix = nml_prefix_of(line)).telling;) {
        line = prefix.rest;
    }
    return line;
}

const char *nml_cut_line_after(const struct nml_cut *cut, size_t offset)
{
    return cut->at + offset < cut->count ? cut->lines[cut->at + offset].text : "";
}

bool nml_has_option(const char *text)
{
    for (const char *at = strchr(text, '-'); at; at = strchr(at + 1, '-')) {
        if ((at == text || at[-1] == ' ') && nml_match(at, "-%?-%a", NULL)) {
            return true;
        }
    }
    return false;
}

/* The cells of nvidia-smi topo. */
static const char *const links[] = {"X%b",    "NV%d%b", "SYS%b", "SOC%b",
                                    "NODE%b", "PHB%b",  "PXB%b", "PIX%b"};

bool nml_is_link(const char *word)
{
    return NML_MATCH_ANY(word, links) != NULL;
}

bool nml_is_link_row(const char *line)
{

    const char *name = nml_skip_blanks(line);
    const char *link = nml_match(name, "%n ", NULL);

    return link && isalpha((unsigned char)*name) && nml_is_digit(name[strcspn(name, " \t") - 1]) &&
           !nml_match(name, "%?N%?V%d", NULL) && nml_is_link(link);
}
