/* The hosts that prefixes name. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"
#include "import/text/pattern.h"
#include "import/text/prefix.h"

/* What these say about themselves comes among their hosts' lines. */
static const char launchers[] = "pdsh clush srun slurmstepd mpirun";

/* A file named after one of these holds one of a host's outputs. */
static const char *const tool_files[] = {"lscpu", "numa",   "dmi",    "mlc",   "cmdline",
                                         "mount", "lspci",  "lstopo", "topo",  "ib",
                                         "lat",   "stream", "dmesg",  "nvidia"};

/* "db01" of "db01/numa.txt", "db01.txt" and "db01/proc/cmdline"; nothing of "lscpu.txt". */
static struct nml_capture host_in_path(const char *path, const char *end)
{
    static const char *const own[] = {"/etc/", "/boot/", "/var/log/%n:"};
    static const char *const copied[] = {"/proc/", "/sys/", "/sos_commands/"};
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    const char *file = slash ? slash + 1 : path;
    const char *dot = memrchr(file, '.', (size_t)(end - file));
    const char *stem_end = dot && !isdigit((unsigned char)dot[1]) ? dot : end;
    const char *start = nml_string_starts_with(path, "./") ? path + 2 : path;

    if (NML_MATCH_ANY(path, own)) {
        return (struct nml_capture){path, path};
    }

    for (const char *at = path; at < end; at++) {
        if (NML_MATCH_ANY(at, copied)) {
            return (struct nml_capture){NML_MIN(start, at), at};
        }
    }
    if (file + strcspn(file, "0123456789:") < stem_end ||
        (file == start && !NML_MATCH_ANY(file, tool_files))) {
        return (struct nml_capture){start, stem_end};
    }
    return (struct nml_capture){start, file > start ? slash : start};
}

static struct nml_capture host_of(const struct nml_prefix_run *run, const struct nml_prefix *prefix)
{
    const struct nml_capture label = {prefix->label, prefix->label + prefix->label_length};
    const struct nml_capture none = {prefix->label, prefix->label};

    switch (prefix->form->label) {
    case NML_LABEL_LOGGED_HOST:
        return label;
    case NML_LABEL_HOST:
        return nml_is_listed(launchers, label.start, strcspn(label.start, ":@")) ? none : label;
    case NML_LABEL_PATH:
        return host_in_path(label.start, label.end);
    case NML_LABEL_NUMBER:
        return run->spaced &&
                       (run->with_first_label > 1 || strtoull(run->first.label, NULL, 10) == 0 ||
                        nml_match(run->first.rest, " BOOT_IMAGE=", NULL))
                   ? label
                   : none;
    default:
        return none;
    }
}

struct hosted {
    struct nml_line line;
    struct nml_capture host;
    size_t place;
    size_t first_place;
};

static int compare_hosts(const struct hosted *a, const struct hosted *b)
{
    const ptrdiff_t length = a->host.end - a->host.start;
    const ptrdiff_t difference = length - (b->host.end - b->host.start);

    return difference ? (int)difference : memcmp(a->host.start, b->host.start, (size_t)length);
}

static int by_host(const void *left, const void *right)
{
    const struct hosted *a = left;
    const struct hosted *b = right;
    const int order = compare_hosts(a, b);

    return order ? order : (int)a->place - (int)b->place;
}

static int by_appearance(const void *left, const void *right)
{
    const struct hosted *a = left;
    const struct hosted *b = right;

    return a->first_place != b->first_place ? (int)a->first_place - (int)b->first_place
                                            : (int)a->place - (int)b->place;
}

/* A rank's number means nothing without the host that an outer prefix gave. */
static int name_host(struct nml_lines *lines, struct hosted *first)
{
    const int length = (int)(first->host.end - first->host.start);
    const char *outer = first->line.host;
    const bool rank = nml_match(first->host.start, "%d", NULL) == first->host.end;
    int rc;

    if (length == 0) {
        return 0;
    }
    rc = nml_strings_add(&lines->hosts, nml_phrase_of("%s%s%s%.*s", rank && outer ? outer : "",
                                                      rank && outer ? " " : "", rank ? "rank " : "",
                                                      length, first->host.start)
                                            .text);
    first->line.host = rc < 0 ? NULL : lines->hosts.items[lines->hosts.count - 1];
    return rc;
}

int nml_sort_hosts(struct nml_lines *lines, const struct nml_prefix_run *run)
{
    struct hosted *all = calloc(run->count, sizeof(*all));
    int rc = 0;

    if (!all) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < run->count; i++) {
        const struct nml_prefix prefix = nml_prefix_of(run->lines[i].text);

        all[i] = (struct hosted){.line = run->lines[i], .place = i, .first_place = i};
        all[i].host = prefix.form ? host_of(run, &prefix) : all[i - (i > 0)].host;
    }
    qsort(all, run->count, sizeof(*all), by_host);
    for (size_t i = 0; rc == 0 && i < run->count; i++) {
        if (i > 0 && compare_hosts(&all[i - 1], &all[i]) == 0) {
            all[i].first_place = all[i - 1].first_place;
            all[i].line.host = all[i - 1].line.host;
        } else {
            rc = name_host(lines, &all[i]);
        }
    }
    qsort(all, run->count, sizeof(*all), by_appearance);
    for (size_t i = 0; i < run->count; i++) {
        run->lines[i] = all[i].line;
    }
    free(all);
    return rc;
}
