#include "cli/overwrite.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "load/load.h"
#include "model/json/snapshot_json.h"
#include "os/root.h"

/* As deep as fleet looks. */
#define DEEPEST_DIRECTORY 4
#define LARGEST_SNAPSHOT_BYTES ((size_t)(256 * NML_MIB))
#define HEAD_BYTES 512

enum content {
    OTHER,
    HOST_SNAPSHOT,
    FLEET_RESULT,
};

struct output {
    /* With the symbolic links followed. */
    char *path;
    struct stat status;
};

/* What is read of a dump. A report may be kept beside these. */
static const char *const dump_directories[] = {"sys", "proc", "run", "sos_commands"};

/* Near the start of fleet's result as text in each language, as CSV and as HTML. */
static const char *const fleet_marks[] = {
    " hardware group",
    " 个硬件组",
    "status,host,hardware,",
    "content=\"default-src 'none'; style-src 'unsafe-inline'\"",
};

static enum content content_of(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct nml_snapshot *snapshot = nml_snapshot_new();
    enum content content = OTHER;
    struct nml_text text = {0};
    struct nml_error ignored;

    if (descriptor >= 0) {
        nml_read_descriptor(descriptor, LARGEST_SNAPSHOT_BYTES, &text);
        close(descriptor);
    }
    for (size_t i = 0; i < NML_COUNT(fleet_marks); i++) {
        if (memmem(nml_text_string(&text), NML_MIN(text.length, HEAD_BYTES), fleet_marks[i],
                   strlen(fleet_marks[i]))) {
            content = FLEET_RESULT;
        }
    }
    if (snapshot &&
        nml_snapshot_read_json(nml_text_string(&text), text.length, snapshot, &ignored) == 0) {
        content = snapshot->fleet.hosts >= 0 ? FLEET_RESULT : HOST_SNAPSHOT;
    }
    nml_snapshot_free(snapshot);
    nml_text_release(&text);
    return content;
}

static bool is_output(const char *input, const struct output *output)
{
    struct stat status;

    return (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(input, &status)) == 0 &&
           status.st_dev == output->status.st_dev && status.st_ino == output->status.st_ino;
}

static bool lies_below(const char *directory, const struct output *output)
{
    char *real = realpath(directory, NULL);
    const bool below =
        real && nml_string_starts_with(output->path, real) && output->path[strlen(real)] == '/';

    free(real);
    return below;
}

/* fleet reads every file in a directory; the other commands read only a dump there. */
static bool directory_holds(const char *path, const struct output *output, bool every_file,
                            int depth)
{
    struct nml_strings entries = {0};
    struct nml_root root;
    bool found = false;
    bool is_dump;

    if (depth > (every_file ? DEEPEST_DIRECTORY : 1) || nml_root_open_dump(path, &root) < 0) {
        return false;
    }
    nml_root_list(&root, ".", &entries);
    nml_root_close(&root);
    is_dump = nml_path_is_dump(path);
    NML_FOR_EACH (entry, entries) {
        struct nml_text inner = {0};
        const char *name;

        nml_text_printf(&inner, "%s/%s", path, *entry);
        name = nml_text_string(&inner);
        for (size_t i = 0; is_dump && i < NML_COUNT(dump_directories); i++) {
            found = found || (strcmp(*entry, dump_directories[i]) == 0 && lies_below(name, output));
        }
        if (!found && !is_dump && **entry != '.') {
            found = (every_file && is_output(name, output)) ||
                    directory_holds(name, output, every_file, depth + 1);
        }
        nml_text_release(&inner);
    }
    nml_strings_release(&entries);
    return found;
}

static bool would_destroy(const struct invocation *invocation, const char *input,
                          const struct output *output)
{
    const unsigned contents = invocation->command->contents;
    const bool is_fleet = contents & NML_CONTENT_FLEET;
    const bool writes_its_input = invocation->common.format->contents & NML_CONTENT_SNAPSHOT &&
                                  !invocation->format_replaced && !is_fleet &&
                                  !(contents & NML_CONTENT_DIFF);

    if (is_output(input, output)) {
        const enum content content = content_of(output->path);

        return is_fleet ? content != FLEET_RESULT : !writes_its_input || content == OTHER;
    }
    return directory_holds(input, output, is_fleet, 0) &&
           !(is_fleet && content_of(output->path) == FLEET_RESULT);
}

int refuse_overwriting_input(const struct invocation *invocation, struct nml_error *error)
{
    const char *path = invocation->common.output_path;
    const struct words *inputs = invocation->command->operands.kind == OPERAND_PATHS
                                     ? &invocation->operands
                                     : &invocation->common.from;
    struct output output = {.path = path ? realpath(path, NULL) : NULL};
    int rc = 0;

    if (output.path && stat(output.path, &output.status) == 0 && S_ISREG(output.status.st_mode) &&
        output.status.st_size > 0) {
        for (size_t i = 0; rc == 0 && i < inputs->count; i++) {
            if (would_destroy(invocation, inputs->items[i], &output)) {
                rc = NML_FAIL(error, -EINVAL,
                              "cannot write %s: that would destroy what is read from %s; give "
                              "another path with -o",
                              nml_string_shell_word(path).text,
                              nml_input_name(inputs->items[i]).text);
            }
        }
    }
    free(output.path);
    return rc;
}
