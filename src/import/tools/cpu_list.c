#include "import/tools/cpu_list.h"

#include <ctype.h>
#include <string.h>

/* Steps back over a number, and returns it; NML_UNKNOWN if there is none. */
static int64_t number_before(const char *list, size_t *end)
{
    int64_t number = NML_UNKNOWN;
    const size_t before = *end;

    while (*end > 0 && isdigit((unsigned char)list[*end - 1])) {
        --*end;
    }
    nml_scan(*end < before ? list + *end : NULL, "%d", &number);
    return number;
}

bool nml_cpu_list_is_cut(const char *list, size_t length)
{
    int64_t last;

    if (length == 0 || strchr(",-", list[length - 1])) {
        return length > 0;
    }
    last = number_before(list, &length);
    while (length > 0 && strchr(",- ", list[length - 1])) {
        length--;
    }
    return last >= 0 && last <= number_before(list, &length);
}

/* A remark is words, set off by a space or a bracket. */
static bool is_end(const char *rest)
{
    const unsigned char first = (unsigned char)rest[*rest == ' '];

    return !first || first == '(' || first >= 0x80 || strchr("[\"'|*;", first) ||
           (*rest == ' ' && (isalpha(first) || !strpbrk(rest, "0123456789")));
}

/* Checks what follows the list: numactl --cpu-compress puts the number of CPUs there. */
static int check_count(struct nml_paste *paste, const char *rest, const struct nml_idset *cpus)
{
    int64_t count;
    const char *bracket = nml_scan(rest, " (");
    const char *close = nml_scan(bracket, "%d", &count);

    if (bracket && !*(close ? close : bracket)) {
        return nml_paste_incomplete(paste, "the number of CPUs is cut off");
    }
    if (close && *close == ')' && count != nml_idset_count(cpus)) {
        return nml_paste_refuse(paste,
                                "the CPU count in brackets is %lld, but the list has %d; paste the "
                                "output again, unchanged",
                                (long long)count, nml_idset_count(cpus));
    }
    return 0;
}

int nml_read_cpu_list(struct nml_paste *paste, const char *text, struct nml_idset *cpus)
{
    struct nml_idset listed = {0};
    const char *rest = text;
    int64_t last = NML_UNKNOWN;
    bool ascending = true;

    for (const char *item = text; isdigit((unsigned char)*item); item = rest + strspn(rest, ", ")) {
        const int64_t previous = last;
        int64_t first = INT64_MAX;

        nml_string_take_number(&item, &first);
        last = first;
        rest = nml_scan(item, "-%d", &last);
        rest = rest ? rest : item;
        if (nml_paste_check_cpu(paste, NML_MAX(first, last)) < 0) {
            return -EINVAL;
        }
        ascending &= previous < first && first <= last;
        nml_idset_add_range(&listed, (int)first, (int)last);
    }
    if (strstr(rest, "...") || (*rest && !rest[strspn(rest, ",- ")])) {
        return nml_paste_incomplete(paste, "the list of CPUs is cut off or shortened");
    }
    if (last < 0 ? *rest && !nml_scan(rest, "(%d)", &last) : !is_end(rest)) {
        return nml_paste_note(paste, "the list of CPUs cannot be read, so they are left unknown");
    }
    if (!ascending) {
        return nml_paste_incomplete(paste, "the CPU numbers are not in ascending order");
    }
    *cpus = listed;
    return check_count(paste, rest, cpus);
}
