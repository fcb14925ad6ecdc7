/* /proc/mounts, and mount. Unlike those in fstab, their options begin with "rw" or "ro". */
#include "import/tools/mounts.h"

#include <stdlib.h>
#include <string.h>

#include "import/paste.h"

/* Pieces of the line, since a path or the options can be longer than a phrase. */
struct piece {
    const char *start;
    size_t length;
};

struct fields {
    struct piece device;
    struct piece path;
    struct piece type;
    struct piece options;
    bool escaped;
};

/* Takes the next word, which ends at any of `ends`. Returns the rest, or NULL if there is none. */
static const char *take_word(const char *text, const char *ends, struct piece *word)
{
    text = nml_scan(text, " ");
    *word = (struct piece){text, text ? strcspn(text, ends) : 0};
    return word->length > 0 ? text + word->length : NULL;
}

/* mount: "/dev/sda1 on /my data type ext4 (rw,noatime) [label]" */
static bool split_sentence(const char *line, struct fields *fields)
{
    const char *path = strstr(line, " on /");
    const char *type = path ? strstr(path, " type ") : NULL;
    const char *rest = take_word(nml_scan(type, " type"), " ", &fields->type);

    if (!path || !take_word(nml_scan(rest, " ("), ") ", &fields->options)) {
        return false;
    }
    fields->device = (struct piece){line, (size_t)(path - line)};
    path += strlen(" on ");
    fields->path = (struct piece){path, (size_t)(type - path)};
    fields->escaped = false;
    return true;
}

/* /proc/mounts: "/dev/sda1 /my\040data ext4 rw,noatime 0 0" */
static bool split_columns(const char *line, struct fields *fields)
{
    line = take_word(line, " ", &fields->device);
    line = take_word(line, " ", &fields->path);
    line = take_word(line, " ", &fields->type);
    fields->escaped = true;
    return take_word(line, " ", &fields->options);
}

/* The kernel writes a space in a path as \040. */
static void unescape(char *path)
{
    char *out = path;

    for (const char *in = path; *in; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3 && in[1] <= '1') {
            *out++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static bool split(const char *line, struct fields *fields)
{
    const struct piece *options = &fields->options;

    return strstr(line, " /") && (split_sentence(line, fields) || split_columns(line, fields)) &&
           fields->path.start[0] == '/' &&
           (nml_scan(options->start, "rw") || nml_scan(options->start, "ro")) &&
           (options->length == 2 || options->start[2] == ',') &&
           !memchr(fields->type.start, '=', fields->type.length);
}

/* The piece as a string, within a copy of its line. */
static char *string_of(struct piece piece, const char *line, char *copy)
{
    char *string = copy + (piece.start - line);

    string[piece.length] = '\0';
    return string;
}

int nml_read_mount_line(const char *line, struct nml_settings *settings)
{
    struct fields fields;
    char *copy;
    char *path;
    int rc;

    if (!split(line, &fields)) {
        return -EINVAL;
    }
    copy = strdup(line);
    if (!copy) {
        return -ENOMEM;
    }
    path = string_of(fields.path, line, copy);
    if (fields.escaped) {
        unescape(path);
    }
    rc = nml_settings_add_mount(settings, string_of(fields.device, line, copy), path,
                                string_of(fields.type, line, copy),
                                string_of(fields.options, line, copy));
    free(copy);
    return rc;
}

static bool claims(const struct nml_paste *paste)
{
    struct fields fields;

    /* A line that begins with "#" is commented out, as in fstab. */
    return *paste->line != '#' && split(paste->line, &fields);
}

static int read_mounts(struct nml_paste *paste)
{
    int rc = 0;

    do {
        if (claims(paste)) {
            nml_paste_use(paste);
            rc = nml_read_mount_line(paste->line, &paste->part->settings);
        }
    } while (rc == 0 && paste->part->settings.mounts_partial != NML_YES && nml_paste_next(paste));
    if (rc == 0 && paste->part->settings.mounts_partial == NML_YES) {
        return nml_paste_refuse(paste,
                                "the output lists more than %d file systems on disks, the most "
                                "that numalens reads; split it into smaller files",
                                NML_MOST_MOUNTS);
    }
    return rc;
}

const struct nml_importer nml_mounts_importer = {"mounts", claims, read_mounts};
