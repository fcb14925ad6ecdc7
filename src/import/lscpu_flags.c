#include "import/lscpu_flags.h"

#include <string.h>

#include "model/topology.h"

#define WIDEST_TERMINAL 320
#define LONGEST_FLAG 24

static const char flag_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789_ ";

/* A line may break within a flag or between two. For these, which rules read, we must know. */
static bool matters(const char *flag)
{
    return nml_string_has_word("aes hypervisor lahf_lm cpb ida crc32", " ", flag);
}

static bool continues(const char *line, const char *next, size_t width)
{
    return *next && !next[strspn(next, flag_characters)] && width <= WIDEST_TERMINAL &&
           strlen(line) + LONGEST_FLAG >= width;
}

/*
 * lscpu breaks a line at its last column. Where that was next to a space, the space has been
 * trimmed away, which leaves one of the two lines a character short.
 */
static bool splits_a_flag(const char *line, size_t length, const char *next, bool next_is_last,
                          size_t width)
{
    const char *space = strrchr(line, ' ');
    const struct nml_phrase head = nml_phrase_of("%s", space ? space + 1 : line);
    struct nml_phrase tail;

    nml_scan(next, "%w", &tail);
    if (matters(nml_phrase_of("%s%s", head.text, tail.text).text)) {
        return true;
    }
    return !matters(head.text) && !matters(tail.text) && length == width &&
           (next_is_last || strlen(next) == width);
}

int nml_lscpu_read_flags(struct nml_paste *paste, const char *first)
{
    struct nml_machine *machine = &paste->part->machine;
    const char *second = nml_paste_peek(paste, 1);
    const size_t first_length = strlen(first);
    const size_t width = first_length + (strlen(second) == first_length + 1);
    struct nml_text flags = {0};
    size_t length = first_length;
    int rc;

    nml_text_puts(&flags, first);
    for (const char *line = first; continues(line, nml_paste_peek(paste, 1), width);
         line = paste->line) {
        const char *next = nml_paste_peek(paste, 1);
        const bool last =
            !continues(next, nml_paste_peek(paste, 2), width) || strlen(next) + 2 < width;
        const bool split = splits_a_flag(line, length, next, last, width);

        nml_text_printf(&flags, "%s%s", split ? "" : " ", next);
        length = strlen(next) + (!split && length == width);
        nml_paste_next(paste);
        nml_paste_use(paste);
    }
    rc = nml_string_set(&machine->cpu_flags, nml_text_string(&flags));
    if (nml_has_cpu_flag(machine, "hypervisor")) {
        machine->virtual_machine = NML_YES;
    } else if (nml_has_cpu_flag(machine, "lahf_lm") && machine->virtual_machine == NML_MAYBE) {
        /* The kernel lists that one next, so the line was not cut before it. */
        machine->virtual_machine = NML_NO;
    }
    return nml_text_release(&flags) < 0 ? -ENOMEM : rc;
}
