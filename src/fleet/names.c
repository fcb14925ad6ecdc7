#include "fleet/names.h"

#include <stdlib.h>
#include <string.h>

#include "import/split/heading.h"

struct path {
    /* With its slash; and its own name. Both may be empty. */
    struct nml_words directory;
    struct nml_words directory_name;
    struct nml_words stem;
    bool is_json;
};

struct entry {
    struct nml_profile *profile;
    /* No other host came from its directory. */
    bool alone;
};

static struct nml_words last_component(const char *path, size_t length)
{
    size_t start;

    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    for (start = length; start > 0 && path[start - 1] != '/';) {
        start--;
    }
    return (struct nml_words){path + start, length - start};
}

static struct path split_path(const char *text)
{
    struct path path = {.stem = last_component(text, strlen(text))};
    const char *dot = strrchr(path.stem.start, '.');

    if (dot && dot > path.stem.start && nml_string_has_word("json txt xml log out", " ", dot + 1)) {
        path.stem.length = (size_t)(dot - path.stem.start);
        path.is_json = strcmp(dot, ".json") == 0;
    }
    path.directory = (struct nml_words){text, (size_t)(path.stem.start - text)};
    path.directory_name = last_component(text, path.directory.length);
    if (strspn(path.directory_name.start, ".") >= path.directory_name.length) {
        path.directory_name.length = 0;
    }
    return path;
}

static struct nml_phrase phrase_of(struct nml_words words)
{
    return nml_phrase_of("%.*s", (int)words.length, words.start);
}

static bool share_directory(const char *a, const char *b)
{
    const size_t length = split_path(a).directory.length;

    return length == split_path(b).directory.length && memcmp(a, b, length) == 0;
}

static bool is_named_by_directory(const struct path *path)
{
    return path->directory_name.length > 0 && nml_is_topic(path->stem);
}

struct nml_phrase nml_host_of_path(const char *text)
{
    const struct path path = split_path(text);

    return phrase_of(is_named_by_directory(&path) ? path.directory_name : path.stem);
}

bool nml_paths_share_host(const char *a, const char *b)
{
    const struct path first = split_path(a);
    const struct path second = split_path(b);

    return is_named_by_directory(&first) && is_named_by_directory(&second) && !first.is_json &&
           !second.is_json && share_directory(a, b) && strcmp(a, b) != 0;
}

static int set_joined(char **slot, const char *left, char between, const char *right)
{
    struct nml_text text = {0};
    int rc;

    nml_text_printf(&text, "%s%c%s", left, between, right);
    rc = text.failed ? -ENOMEM : nml_string_set(slot, text.data);
    nml_text_release(&text);
    return rc;
}

int nml_profile_name_excerpt(struct nml_profile *profile, const struct nml_excerpt *machine,
                             size_t number)
{
    const struct nml_phrase digits = nml_phrase_of("%zu", number);
    const int rc = set_joined(&profile->source, profile->source, '#', digits.text);

    profile->is_excerpt = true;
    if (rc < 0 || machine->host) {
        return rc < 0 ? rc : nml_string_set(&profile->name, machine->host);
    }
    return set_joined(&profile->name, profile->name, '#', digits.text);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->profile->name,
                  ((const struct entry *)right)->profile->name);
}

/* db01.txt beside db01.json is one host, and so is a file that was given twice. */
static bool is_same_place(const struct nml_profile *a, const struct nml_profile *b)
{
    return a->is_excerpt || b->is_excerpt ? strcmp(a->source, b->source) == 0
                                          : share_directory(a->source, b->source);
}

/* First by its directory: "db01" for db01/ticket.txt, "rack1/n01" for one of many in rack1/. */
static int rename_host(const struct entry *entry, bool first_try)
{
    struct nml_profile *profile = entry->profile;
    const struct path path = split_path(profile->source);
    const struct nml_phrase directory = phrase_of(path.directory_name);

    if (profile->names_itself) {
        return 0;
    }
    if (!first_try || profile->is_excerpt) {
        return set_joined(&profile->name, profile->name, '@', profile->source);
    }
    if (!directory.text[0] || is_named_by_directory(&path)) {
        return 0;
    }
    return entry->alone ? nml_string_set(&profile->name, directory.text)
                        : set_joined(&profile->name, directory.text, '/', profile->name);
}

static int rename_namesakes(struct entry *entries, size_t count, bool first_try)
{
    int rc = 0;

    qsort(entries, count, sizeof(*entries), compare_names);
    for (size_t start = 0, end; rc == 0 && start < count; start = end) {
        bool apart = false;

        for (end = start + 1; end < count && compare_names(&entries[start], &entries[end]) == 0;
             end++) {
            apart |= !is_same_place(entries[start].profile, entries[end].profile);
        }
        for (size_t i = start; rc == 0 && apart && i < end; i++) {
            rc = rename_host(&entries[i], first_try);
        }
    }
    return rc;
}

int nml_profiles_name_apart(struct nml_profiles *profiles)
{
    struct entry *entries = calloc(profiles->count + 1, sizeof(*entries));
    size_t count = 0;
    int rc;

    if (!entries) {
        return -ENOMEM;
    }
    NML_FOR_EACH (profile, *profiles) {
        if (profile->name) {
            const bool alone =
                count == 0 || !share_directory(entries[count - 1].profile->source, profile->source);

            if (!alone) {
                entries[count - 1].alone = false;
            }
            entries[count++] = (struct entry){profile, alone};
        }
    }
    rc = rename_namesakes(entries, count, true);
    rc = rc < 0 ? rc : rename_namesakes(entries, count, false);
    free(entries);
    return rc;
}
