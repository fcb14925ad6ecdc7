#include "load/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "discover/finish.h"
#include "discover/sosreport.h"
#include "discover/sysfs/sysfs.h"
#include "import/import.h"
#include "import/scan.h"
#include "import/text/encoding.h"
#include "load/archive.h"
#include "load/xml_subprocess.h"
#include "model/json/snapshot_json.h"

#define MOST_INPUT_BYTES ((size_t)(64 * NML_MIB))
/* Room for every pair of 1,024 CPUs, so that numalens can open whatever it saves. */
#define MOST_SNAPSHOT_BYTES ((size_t)(256 * NML_MIB))

struct input {
    const char *path;
    struct nml_excerpts *machines;
    struct nml_strings *notes;
    struct nml_error *error;
};

/* For an input that describes one machine. NULL: no memory. */
static struct nml_snapshot *add_only_machine(const struct input *input)
{
    struct nml_excerpt *machine = NML_LIST_ADD(input->machines);

    return machine ? machine->snapshot = nml_snapshot_new() : NULL;
}

static bool is_dump(const struct nml_root *root, const char *directory)
{
    return nml_root_has(root, nml_phrase_of("%s/%s", directory, NML_CPU_DIRECTORY).text) ||
           nml_root_has(root, nml_phrase_of("%s/%s", directory, NML_SOS_DIRECTORY).text);
}

bool nml_path_is_dump(const char *path)
{
    struct nml_root root;
    bool found = false;

    if (nml_root_open_dump(path, &root) == 0) {
        found = is_dump(&root, ".");
        nml_root_close(&root);
    }
    return found;
}

/* Archives usually unpack into one folder of their own, and users often give its parent. */
static int enter_only_dump(struct nml_root *root, const char *path, struct nml_error *error)
{
    struct nml_strings entries = {0};
    struct nml_text inner = {0};
    int dumps = 0;
    int rc;

    nml_root_list(root, ".", &entries);
    NML_FOR_EACH (entry, entries) {
        if (is_dump(root, *entry) && dumps++ == 0) {
            nml_text_printf(&inner, "%s/%s", path, *entry);
        }
    }
    if (dumps == 1) {
        nml_root_close(root);
        rc = nml_root_open_dump(nml_text_string(&inner), root);
    } else if (dumps > 1) {
        rc = NML_FAIL(error, -EINVAL, "it contains %d dumps; give one of them, such as %s", dumps,
                      nml_text_string(&inner));
    } else {
        rc = NML_FAIL(error, -EINVAL,
                      "the directory has no %s; give the directory that contains sys/, or a text "
                      "file in it; numalens fleet reads every file of a directory",
                      NML_CPU_DIRECTORY);
    }
    nml_text_release(&inner);
    nml_strings_release(&entries);
    return rc;
}

static int read_directory(const struct input *input)
{
    struct nml_snapshot *snapshot = add_only_machine(input);
    struct nml_root root;
    int rc = snapshot ? nml_root_open_dump(input->path, &root) : -ENOMEM;

    if (rc < 0) {
        return rc;
    }
    if (!is_dump(&root, ".")) {
        rc = enter_only_dump(&root, input->path, input->error);
    }
    if (rc == 0) {
        rc = nml_root_has(&root, NML_SOS_DIRECTORY)
                 ? nml_sosreport_discover(&root, snapshot, input->notes, input->error)
                 : nml_sysfs_discover(&root, NML_DEPTH_ALL, snapshot, input->error);
    }
    nml_root_close(&root);
    return rc;
}

static size_t limit_for(const struct nml_text *content)
{
    return nml_text_string(content)[0] == '{' ? MOST_SNAPSHOT_BYTES : MOST_INPUT_BYTES;
}

static int refuse_content(const struct input *input, const char *cause)
{
    return NML_FAIL(input->error, -EINVAL,
                    "%s; give a snapshot (numalens --json), hwloc XML, a directory with sys/ and "
                    "proc/, an unpacked sosreport, or the output of %s",
                    cause, nml_importers_phrase().text);
}

/* Blanks a Markdown fence around the whole content, and returns where the rest begins. */
static const char *strip_fence(struct nml_text *content)
{
    char *start = content->data + strspn(content->data, " \t\n");
    char *closing = nml_string_starts_with(start, "```") ? strstr(start, "\n```") : NULL;
    char *inner = closing ? start + strcspn(start, "\n") : NULL;

    if (!inner || !strchr("{<", inner[strspn(inner, " \t\n")]) ||
        closing[strspn(closing, "` \t\n")]) {
        return start;
    }
    memset(start, ' ', (size_t)(inner - start));
    memset(closing, ' ', strlen(closing));
    return inner + strspn(inner, " \t\n");
}

/* A ticket may begin with "{code}", and lscpu's JSON is a paste too. */
static bool is_snapshot(const char *start)
{
    const char *member = *start == '{' ? start + 1 + strspn(start + 1, " \t\n") : NULL;

    return member && strchr("\"}", *member) && !nml_scan(member, "\"lscpu\"") &&
           !nml_scan(member, "\"cpus\"") && !nml_scan(member, "\"field\"");
}

static int read_paste(const struct input *input, const struct nml_text *content)
{
    int rc = nml_import_machines(content, input->machines, input->notes, input->error);

    NML_FOR_EACH (machine, *input->machines) {
        rc = rc < 0 ? rc : nml_discovery_finish(machine->snapshot);
    }
    return rc == -ENODATA ? refuse_content(input, input->error->message) : rc;
}

static int read_content(const struct input *input, struct nml_text *content)
{
    int rc = nml_refuse_archive(input->path, content, input->error);
    struct nml_snapshot *snapshot;
    const char *start;
    bool is_json;

    if (rc == 0 && content->length > limit_for(content)) {
        return NML_FAIL(input->error, -EINVAL,
                        "it is larger than %s; give only the part that describes the machine",
                        nml_size_phrase((int64_t)limit_for(content)).text);
    }
    rc = rc < 0 ? rc : nml_decode_text(content);
    if (rc < 0) {
        return rc;
    }
    start = content->data ? strip_fence(content) : NULL;
    if (!start || start == content->data + content->length) {
        return refuse_content(input, "it is empty");
    }
    is_json = is_snapshot(start);
    /* A chat may begin with "<name>". */
    if (!is_json && !(*start == '<' && (start[1] == '?' || strstr(start, "<topology")))) {
        return read_paste(input, content);
    }
    snapshot = add_only_machine(input);
    if (!snapshot) {
        return -ENOMEM;
    }
    return is_json ? nml_snapshot_read_json(content->data, content->length, snapshot, input->error)
                   : nml_xml_discover_in_subprocess(start, snapshot, input->error);
}

static int read_file(const struct input *input, bool standard_input)
{
    const int descriptor = standard_input ? STDIN_FILENO : open(input->path, O_RDONLY | O_CLOEXEC);
    struct nml_text content = {0};
    int rc;

    if (descriptor < 0) {
        return nml_errno();
    }
    rc = nml_read_descriptor(descriptor, 1, &content);
    if (rc == 0 && content.length > 0) {
        rc = nml_read_descriptor(descriptor, limit_for(&content), &content);
    }
    if (!standard_input) {
        close(descriptor);
    }
    if (rc == 0) {
        rc = read_content(input, &content);
    }
    nml_text_release(&content);
    return rc;
}

struct nml_phrase nml_input_name(const char *path)
{
    struct nml_phrase name =
        strcmp(path, "-") == 0 ? nml_phrase_of("standard input") : nml_string_shell_word(path);

    nml_string_make_printable(name.text);
    return name;
}

int nml_discover_buffer(const void *data, size_t size_bytes, struct nml_excerpts *machines,
                        struct nml_strings *notes, struct nml_error *error)
{
    const struct input input = {"FILE", machines, notes, error};
    struct nml_text content = {0};
    int rc;

    /* One byte over the limit is enough to be refused. */
    nml_text_add(&content, size_bytes ? data : "", NML_MIN(size_bytes, MOST_SNAPSHOT_BYTES + 1));
    rc = content.failed ? -ENOMEM : read_content(&input, &content);
    nml_text_release(&content);
    return rc;
}

int nml_discover_path(const char *path, struct nml_excerpts *machines, struct nml_strings *notes,
                      struct nml_error *error)
{
    const bool standard_input = strcmp(path, "-") == 0;
    struct nml_error cause = {{0}};
    const struct input input = {path, machines, notes, &cause};
    struct stat status;
    const int rc = !standard_input && stat(path, &status) == 0 && S_ISDIR(status.st_mode)
                       ? read_directory(&input)
                       : read_file(&input, standard_input);

    if (rc == 0) {
        return 0;
    }
    if (!cause.message[0]) {
        nml_error_set(&cause, "%s%s", strerror(-rc), rc == -ENOENT ? "; check the path" : "");
    }
    return NML_FAIL(error, rc == -ENOMEM || rc == -EAGAIN ? rc : -EINVAL, "cannot read %s: %s",
                    nml_input_name(path).text, cause.message);
}
