#include "import/split/host_group.h"

#include <errno.h>
#include <string.h>

#include "import/command.h"
#include "import/scan.h"

/* Adds the hosts of the item at *at, and steps over it. -EINVAL if it is none, or too many. */
static int add_item(const char **at, size_t most, struct nml_strings *hosts)
{
    const char *name = *at;
    const int length = (int)nml_host_name_length(name);
    const char *close = name[length] == '[' ? strchr(name, ']') : NULL;
    const int suffix = close ? (int)nml_host_name_length(close + 1) : 0;
    int rc = length > 0 && hosts->count < most ? 0 : -EINVAL;

    *at = close ? close + 1 + suffix : name + length;
    if (rc == 0 && !close) {
        return nml_strings_add(hosts, nml_phrase_of("%.*s", length, name).text);
    }
    for (const char *range = name + length; rc == 0 && range != close;) {
        const int digits = (int)strspn(range + 1, "0123456789");
        int64_t first = 0;
        int64_t last;

        range = nml_scan(range + 1, "%d", &first);
        last = first;
        range = range && *range == '-' ? nml_scan(range, "-%d", &last) : range;
        if (!range || (*range != ',' && range != close) || last < first ||
            (uint64_t)(last - first) >= most - hosts->count) {
            return -EINVAL;
        }
        for (int64_t i = 0; rc == 0 && i <= last - first; i++) {
            rc = nml_strings_add(hosts, nml_phrase_of("%.*s%0*lld%.*s", length, name, digits,
                                                      (long long)first + i, suffix, close + 1)
                                            .text);
        }
    }
    return rc;
}

int nml_read_host_group(const char *line, const char *previous, size_t most,
                        struct nml_strings *hosts)
{
    int64_t count;
    int rc;

    if (!nml_scan(previous, "-----") || !strspn(line + nml_host_name_length(line), ",[")) {
        return 0;
    }
    rc = add_item(&line, most, hosts);
    while (rc == 0 && *line == ',') {
        line++;
        rc = add_item(&line, most, hosts);
    }
    if (rc < 0 || (*line && !nml_scan(line, " (%d)", &count))) {
        nml_strings_release(hosts);
    }
    return rc == -EINVAL ? 0 : rc;
}
