#include "os/root.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/string.h"
#include "base/units.h"

/* Far above any file that we read whole; it only stops a dump from exhausting memory. */
#define MOST_FILE_BYTES ((size_t)(64 * NML_MIB))

int nml_root_open_dump(const char *path, struct nml_root *root)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (directory < 0) {
        return nml_errno();
    }
    *root = (struct nml_root){.directory = directory};
    return 0;
}

int nml_root_open_live(struct nml_root *root)
{
    const int rc = nml_root_open_dump("/", root);

    if (rc == 0) {
        root->live = true;
    }
    return rc;
}

void nml_root_close(struct nml_root *root)
{
    close(root->directory);
    root->directory = -1;
}

int nml_read_descriptor(int descriptor, size_t most_bytes, struct nml_text *content)
{
    char block[16384];

    while (most_bytes > 0 && !content->failed) {
        const ssize_t length = read(descriptor, block, NML_MIN(most_bytes, sizeof(block)));

        if (length == 0) {
            break;
        }
        if (length > 0) {
            nml_text_add(content, block, (size_t)length);
            most_bytes -= (size_t)length;
        } else if (errno != EINTR) {
            return nml_errno();
        }
    }
    return content->failed ? -ENOMEM : 0;
}

int nml_root_read_head(const struct nml_root *root, const char *path, size_t most_bytes,
                       struct nml_text *content)
{
    /* Non-blocking, or a FIFO in a dump would hang us. */
    const int descriptor = openat(root->directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int rc = descriptor < 0 ? nml_errno() : 0;

    nml_text_release(content);
    if (rc < 0) {
        return rc;
    }
    rc = nml_read_descriptor(descriptor, most_bytes, content);
    close(descriptor);
    if (rc < 0) {
        nml_text_release(content);
    }
    return rc;
}

int nml_root_read(const struct nml_root *root, const char *path, struct nml_text *content)
{
    const int rc = nml_root_read_head(root, path, MOST_FILE_BYTES + 1, content);

    if (content->length > MOST_FILE_BYTES) {
        nml_text_release(content);
        return -EFBIG;
    }
    return rc;
}

int nml_root_read_word(const struct nml_root *root, const char *path, struct nml_phrase *word)
{
    struct nml_text content = {0};
    const int rc = nml_root_read_head(root, path, sizeof(word->text), &content);

    if (rc == 0) {
        *word = nml_phrase_of("%s", nml_text_string(&content));
        nml_string_squeeze(word->text);
    }
    nml_text_release(&content);
    return rc;
}

int64_t nml_root_number(const struct nml_root *root, const char *path)
{
    struct nml_phrase word;
    long long value;
    char *end;

    if (nml_root_read_word(root, path, &word) < 0) {
        return NML_UNKNOWN;
    }
    value = strtoll(word.text, &end, nml_string_starts_with(word.text, "0x") ? 16 : 10);
    return end == word.text || *end || value < 0 ? NML_UNKNOWN : value;
}

static int read_set(const struct nml_root *root, const char *path,
                    int (*parse)(const char *, struct nml_idset *), struct nml_idset *set)
{
    struct nml_text content = {0};
    int rc = nml_root_read(root, path, &content);

    if (rc == 0) {
        rc = parse(nml_text_string(&content), set);
    }
    nml_text_release(&content);
    return rc;
}

int nml_root_read_list(const struct nml_root *root, const char *path, struct nml_idset *set)
{
    return read_set(root, path, nml_idset_parse_list, set);
}

int nml_root_read_mask(const struct nml_root *root, const char *path, struct nml_idset *set)
{
    return read_set(root, path, nml_idset_parse_mask, set);
}

int nml_root_read_link(const struct nml_root *root, const char *path, struct nml_phrase *target)
{
    /* One byte more than fits, so that a longer target ends in "...". */
    char link[sizeof(target->text) + 1] = "";

    if (readlinkat(root->directory, path, link, sizeof(link) - 1) < 0) {
        return nml_errno();
    }
    *target = nml_phrase_of("%s", link);
    return 0;
}

bool nml_root_has(const struct nml_root *root, const char *path)
{
    struct stat status;

    return fstatat(root->directory, path, &status, 0) == 0;
}

bool nml_root_may_use(const struct nml_root *root, const char *path)
{
    return faccessat(root->directory, path, R_OK | W_OK, 0) == 0;
}

bool nml_root_is_read_only(const struct nml_root *root, const char *path)
{
    struct stat status;

    return fstatat(root->directory, path, &status, 0) == 0 && !(status.st_mode & S_IWUSR);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

int nml_root_list(const struct nml_root *root, const char *path, struct nml_strings *names)
{
    const int descriptor = openat(root->directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory;
    int rc = 0;

    if (descriptor < 0) {
        return nml_errno();
    }
    directory = fdopendir(descriptor);
    if (!directory) {
        close(descriptor);
        return -ENOMEM;
    }
    for (const struct dirent *entry; rc == 0 && (entry = readdir(directory));) {
        if (entry->d_name[0] != '.') {
            rc = nml_strings_add(names, entry->d_name);
        }
    }
    closedir(directory);
    NML_LIST_SORT(names, compare_names);
    return rc;
}

int nml_root_list_ids(const struct nml_root *root, const char *path, const char *prefix, int limit,
                      struct nml_idset *ids)
{
    struct nml_strings names = {0};
    struct nml_idset found = {0};
    int rc = nml_root_list(root, path, &names);

    NML_FOR_EACH (name, names) {
        const char *digits = nml_string_starts_with(*name, prefix) ? *name + strlen(prefix) : "";
        int64_t id;

        if (nml_string_take_number(&digits, &id) < 0 || *digits) {
            continue;
        }
        if (id < limit) {
            nml_idset_add(&found, (int)id);
        } else {
            rc = -ERANGE;
        }
    }
    nml_strings_release(&names);
    if (rc == 0) {
        *ids = found;
    }
    return rc;
}

const char *nml_find_field(const char *content, const char *key)
{
    const size_t key_length = strlen(key);

    for (const char *line = content; *line;) {
        const size_t length = strcspn(line, "\n");

        if (strncmp(line, key, key_length) == 0) {
            const char *after = line + key_length;
            const char *value = after + strspn(after, " \t");

            if (*value == ':') {
                return value + 1 + strspn(value + 1, " \t");
            }
            /* If a colon follows later, the key is a longer one: "model" is not "model name". */
            if (value > after && !memchr(line, ':', length)) {
                return value;
            }
        }
        line += length + (line[length] != '\0');
    }
    return NULL;
}

struct nml_phrase nml_field_phrase(const char *content, const char *key)
{
    const char *value = nml_find_field(content, key);
    struct nml_phrase phrase = {{0}};

    if (value) {
        phrase = nml_phrase_of("%.*s", (int)strcspn(value, "\n"), value);
        nml_string_squeeze(phrase.text);
    }
    return phrase;
}

int64_t nml_field_number(const char *content, const char *key)
{
    int64_t value;

    return nml_parse_size(nml_field_phrase(content, key).text, &value) == 0 ? value : NML_UNKNOWN;
}
