/* /proc/mounts, and mount. Unlike those in fstab, their options begin with "rw" or "ro". */
#include "import/tools/mounts.h"

#include <string.h>

#include "import/paste.h"

struct fields {
    struct nml_phrase device;
    struct nml_phrase path;
    struct nml_phrase type;
    struct nml_phrase options;
};

/* "/dev/sda1 on /my data type ext4 (rw,noatime) [label]" */
static bool split_sentence(const char *line, struct fields *fields)
{
    const char *path = strstr(line, " on /");
    const char *type = path ? strstr(path, " type ") : NULL;
    const char *options = nml_scan(type, " type %w (", &fields->type);

    if (!path || !options) {
        return false;
    }
    fields->device = nml_phrase_of("%.*s", (int)(path - line), line);
    path += strlen(" on ");
    fields->path = nml_phrase_of("%.*s", (int)(type - path), path);
    fields->options = nml_phrase_of("%.*s", (int)strcspn(options, ") "), options);
    return true;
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
    const char *options = fields->options.text;

    if (!strstr(line, " /")) {
        return false;
    }
    if (!split_sentence(line, fields)) {
        if (!nml_scan(line, "%w %w %w %w", &fields->device, &fields->path, &fields->type,
                      &fields->options)) {
            return false;
        }
        unescape(fields->path.text);
    }
    return fields->path.text[0] == '/' && (nml_scan(options, "rw") || nml_scan(options, "ro")) &&
           (options[2] == ',' || options[2] == '\0') && !strchr(fields->type.text, '=');
}

int nml_read_mount_line(const char *line, struct nml_settings *settings)
{
    struct fields fields;

    return split(line, &fields)
               ? nml_settings_add_mount(settings, fields.device.text, fields.path.text,
                                        fields.type.text, fields.options.text)
               : -EINVAL;
}

static bool claims(const struct nml_paste *paste)
{
    struct fields fields;

    /* Nor is a line that fstab has commented out a mount. */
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
    } while (rc == 0 && nml_paste_next(paste));
    return rc;
}

const struct nml_importer nml_mounts_importer = {"mounts", claims, read_mounts};
