#include "place/moves.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/scan.h"
#include "place/bind.h"

#define FIRST_LINE "numalens undo 1"
#define FILE_PREFIX "undo-"
#define OPTIMIZE_PREFIX FILE_PREFIX "optimize-"
#define DIRECTORY_COUNT 4
#define LARGEST_FILE_BYTES (256 * NML_MIB)

bool nml_thread_lives(const struct nml_root *root, int pid, struct nml_held thread)
{
    struct nml_task task;

    return nml_read_task(root, pid, thread.id, &task) == 0 && !task.inert &&
           task.start_ticks == thread.start_ticks;
}

bool nml_process_lives(const struct nml_root *root, struct nml_held process)
{
    return nml_thread_lives(root, process.id, process);
}

int nml_moves_index(struct nml_moves *moves, const struct nml_idset *cpus, size_t *index)
{
    for (*index = 0; *index < moves->sets.count; ++*index) {
        if (nml_idset_equals(&moves->sets.items[*index], cpus)) {
            return 0;
        }
    }
    if (!NML_LIST_ADD(&moves->sets)) {
        return -ENOMEM;
    }
    moves->sets.items[*index] = *cpus;
    return 0;
}

int nml_moves_add(struct nml_moves *moves, struct nml_move move, const struct nml_idset *cpus)
{
    if (nml_moves_index(moves, cpus, &move.new_cpus) < 0 || !NML_LIST_ADD(&moves->threads)) {
        return -ENOMEM;
    }
    moves->threads.items[moves->threads.count - 1] = move;
    return 0;
}

int nml_make_move(const struct nml_root *root, const struct nml_moves *moves,
                  const struct nml_move *move, struct nml_error *error)
{
    const int rc = nml_thread_lives(root, move->process.id, move->thread)
                       ? nml_bind_cpus(move->thread.id, &moves->sets.items[move->new_cpus], error)
                       : 0;

    return rc == 0 || rc == -ESRCH
               ? 0
               : NML_FAIL(error, rc, "thread %d: %s", move->thread.id, error->message);
}

const struct nml_move *nml_move_of(const struct nml_moves *moves, struct nml_held thread)
{
    NML_FOR_EACH (move, moves->threads) {
        if (move->thread.id == thread.id && move->thread.start_ticks == thread.start_ticks) {
            return move;
        }
    }
    return NULL;
}

const struct nml_move *nml_move_passed_on(const struct nml_moves *moves, int pid,
                                          const struct nml_idset *cpus)
{
    const struct nml_idset *sets = moves->sets.items;
    const struct nml_move *found = NULL;

    NML_FOR_EACH (move, moves->threads) {
        if ((!pid || move->process.id == pid) && (!found || found->old_cpus != move->old_cpus) &&
            nml_idset_equals(&sets[move->new_cpus], cpus) &&
            (!found ||
             nml_idset_count(&sets[move->old_cpus]) > nml_idset_count(&sets[found->old_cpus]))) {
            found = move;
        }
    }
    return found;
}

/* Ids and start times mean nothing after a reboot, or in another container. */
static struct nml_phrase host_line(const struct nml_root *root)
{
    struct nml_phrase boot = {{0}};
    struct nml_phrase namespace = {{0}};

    nml_root_read_word(root, "proc/sys/kernel/random/boot_id", &boot);
    nml_root_read_link(root, "proc/self/ns/pid", &namespace);
    return nml_phrase_of("host %s %s", boot.text, namespace.text);
}

static void write_record(const struct nml_root *root, const struct nml_moves *moves,
                         struct nml_text *out)
{
    nml_text_printf(out, FIRST_LINE "\n%s\nsince %" PRId64 "\n", host_line(root).text,
                    moves->since_ticks);
    nml_text_puts(out, moves->mover == NML_BY_PIN ? "" : "optimize\n");
    if (moves->group) {
        nml_text_printf(out, "group %s %s\n",
                        nml_names_get(&nml_selector_kind_names, moves->group_kind), moves->group);
    }
    if (!nml_idset_is_empty(&moves->page_nodes)) {
        nml_text_printf(out, "pages %d ", moves->home_node);
        nml_idset_write(&moves->page_nodes, out);
        nml_text_puts(out, "\n");
    }
    NML_FOR_EACH (set, moves->sets) {
        nml_text_puts(out, "cpus ");
        nml_idset_write(set, out);
        nml_text_puts(out, "\n");
    }
    NML_FOR_EACH (move, moves->threads) {
        nml_text_printf(out, "thread %d %" PRId64 " %d %" PRId64 " %zu %zu %d\n", move->process.id,
                        move->process.start_ticks, move->thread.id, move->thread.start_ticks,
                        move->old_cpus, move->new_cpus, move->was_unpinned);
    }
    nml_text_puts(out, "end\n");
}

static int read_thread(const char *line, struct nml_moves *moves)
{
    const int64_t sets = (int64_t)moves->sets.count;
    struct nml_move move = {0};
    int64_t pid;
    int64_t thread;
    int64_t old_cpus;
    int64_t new_cpus;
    int64_t unpinned;

    if (!nml_scan(line, "thread %d %d %d %d %d %d %d", &pid, &move.process.start_ticks, &thread,
                  &move.thread.start_ticks, &old_cpus, &new_cpus, &unpinned) ||
        NML_MIN(pid, thread) < 1 || NML_MAX(pid, thread) > INT_MAX ||
        NML_MAX(old_cpus, new_cpus) >= sets) {
        return -EINVAL;
    }
    move.process.id = (int)pid;
    move.thread.id = (int)thread;
    move.old_cpus = (size_t)old_cpus;
    move.was_unpinned = unpinned != 0;
    return nml_moves_add(moves, move, &moves->sets.items[new_cpus]);
}

static int read_line(const char *line, struct nml_moves *moves)
{
    struct nml_phrase kind;
    const char *rest;
    int64_t node;

    if (nml_scan(line, "since %d", &moves->since_ticks)) {
        return 0;
    }
    if (strcmp(line, "optimize") == 0) {
        moves->mover = NML_BY_OPTIMIZE;
        return 0;
    }
    if ((rest = nml_scan(line, "group %w ", &kind))) {
        moves->group_kind = nml_names_find(&nml_selector_kind_names, kind.text);
        return moves->group_kind < NML_SELECT_UNIT ? -EINVAL : nml_string_set(&moves->group, rest);
    }
    if ((rest = nml_scan(line, "pages %d ", &node)) && node < NML_MAX_NODES) {
        moves->home_node = (int)node;
        return nml_idset_parse_list(rest, &moves->page_nodes);
    }
    if ((rest = nml_scan(line, "cpus "))) {
        struct nml_idset *set = NML_LIST_ADD(&moves->sets);

        return set ? nml_idset_parse_list(rest, set) : -ENOMEM;
    }
    return read_thread(line, moves);
}

static int read_record(const struct nml_root *root, char *cursor, struct nml_moves *moves,
                       const char **why)
{
    const char *line;
    int rc = 0;

    *why = "it is not an undo file of numalens, or it is damaged";
    if (nml_string_compare(nml_take_line(&cursor), FIRST_LINE) != 0) {
        return -EINVAL;
    }
    if (nml_string_compare(nml_take_line(&cursor), host_line(root).text) != 0) {
        *why = "it was saved before the last boot, in another container or on another host";
        return -EINVAL;
    }
    while (rc == 0 && (line = nml_take_line(&cursor))) {
        if (strcmp(line, "end") == 0) {
            return 0;
        }
        rc = read_line(line, moves);
    }
    return rc == -ENOMEM ? rc : -EINVAL;
}

int nml_moves_load(const struct nml_root *root, const char *path, struct nml_moves *moves,
                   struct nml_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct nml_text text = {0};
    int rc =
        descriptor < 0 ? nml_errno() : nml_read_descriptor(descriptor, LARGEST_FILE_BYTES, &text);
    const char *why = rc == -ENOENT ? "there is no such file; it is removed once the move is undone"
                                    : strerror(-rc);

    if (descriptor >= 0) {
        close(descriptor);
    }
    rc = rc < 0 ? rc : read_record(root, text.data, moves, &why);
    nml_text_release(&text);
    if (rc < 0 && rc != -ENOMEM) {
        return NML_FAIL(error, -EINVAL, "cannot undo %s: %s", nml_string_shell_word(path).text,
                        why);
    }
    moves->path = rc < 0 ? NULL : strdup(path);
    return moves->path ? 0 : -ENOMEM;
}

static void remove_if_spent(const struct nml_root *root, const char *path)
{
    struct nml_moves moves = {0};
    struct nml_error ignored;
    bool spent = nml_moves_load(root, path, &moves, &ignored) == 0 && moves.threads.count > 0;

    NML_FOR_EACH (move, moves.threads) {
        spent = spent && !nml_process_lives(root, move->process);
    }
    if (spent) {
        nml_moves_forget(&moves);
    }
    nml_moves_release(&moves);
}

/* Others can write to its parent. */
static bool is_ours_alone(const char *directory)
{
    struct stat status;

    return lstat(directory, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static int prepare_directory(const struct nml_root *root, const char *directory)
{
    struct nml_strings names = {0};

    if (mkdir(directory, S_IRWXU) < 0 && errno != EEXIST) {
        return nml_errno();
    }
    if (!is_ours_alone(directory)) {
        return -EACCES;
    }
    nml_root_list(root, directory + 1, &names);
    NML_FOR_EACH (name, names) {
        if (nml_string_starts_with(*name, FILE_PREFIX)) {
            remove_if_spent(root, nml_phrase_of("%s/%s", directory, *name).text);
        }
    }
    nml_strings_release(&names);
    return 0;
}

/* The path ends in XXXXXX, which becomes the new file's own. */
static int write_new(struct nml_phrase *path, const struct nml_text *text)
{
    const int descriptor = mkostemp(path->text, O_CLOEXEC);
    int rc = 0;

    if (descriptor < 0) {
        return nml_errno();
    }
    errno = ENOSPC;
    if (write(descriptor, text->data, text->length) != (ssize_t)text->length) {
        rc = nml_errno();
        unlink(path->text);
    }
    close(descriptor);
    return rc;
}

/* Each place for the records in turn; empty for one that is not set. */
static struct nml_phrase directory_at(size_t index)
{
    const char *const parents[DIRECTORY_COUNT] = {secure_getenv("TMPDIR"), "/run", "/tmp",
                                                  "/dev/shm"};

    return parents[index] && parents[index][0] == '/'
               ? nml_phrase_of("%s/numalens-%u", parents[index], (unsigned)geteuid())
               : (struct nml_phrase){{0}};
}

static struct nml_phrase name_of(enum nml_mover mover, int pid)
{
    if (mover == NML_BY_PIN) {
        return nml_phrase_of(FILE_PREFIX "%d-", pid);
    }
    return nml_phrase_of(mover == NML_BY_OPTIMIZE ? OPTIMIZE_PREFIX "%d-" : OPTIMIZE_PREFIX "by%d-",
                         pid);
}

static int create(const struct nml_root *root, struct nml_moves *moves, const struct nml_text *text)
{
    const int pid = moves->threads.count > 0 ? moves->threads.items->process.id : 0;
    const struct nml_phrase name =
        name_of(moves->mover, moves->mover == NML_WHILE_OPTIMIZING ? getpid() : pid);
    int rc = -ENOENT;

    for (size_t i = 0; i < DIRECTORY_COUNT; i++) {
        const struct nml_phrase directory = directory_at(i);
        struct nml_phrase path = nml_phrase_of("%s/%sXXXXXX", directory.text, name.text);

        if (directory.text[0]) {
            rc = prepare_directory(root, directory.text);
            rc = rc < 0 ? rc : write_new(&path, text);
        }
        if (rc == 0) {
            moves->path = strdup(path.text);
            return moves->path ? 0 : -ENOMEM;
        }
    }
    return rc;
}

int nml_moves_list(const struct nml_root *root, int optimizer, struct nml_strings *paths)
{
    const struct nml_phrase prefix =
        optimizer ? name_of(NML_WHILE_OPTIMIZING, optimizer) : nml_phrase_of(OPTIMIZE_PREFIX);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < DIRECTORY_COUNT; i++) {
        const struct nml_phrase directory = directory_at(i);
        struct nml_strings names = {0};

        if (is_ours_alone(directory.text)) {
            nml_root_list(root, directory.text + 1, &names);
        }
        NML_FOR_EACH (name, names) {
            const struct nml_phrase path = nml_phrase_of("%s/%s", directory.text, *name);

            /* A name with a dot is a replacement that is still being written. */
            if (rc == 0 && nml_string_starts_with(*name, prefix.text) && !strchr(*name, '.') &&
                !nml_strings_contain(paths, path.text)) {
                rc = nml_strings_add(paths, path.text);
            }
        }
        nml_strings_release(&names);
    }
    return rc;
}

static int replace(const char *path, const struct nml_text *text)
{
    struct nml_phrase temporary = nml_phrase_of("%s.XXXXXX", path);
    int rc = write_new(&temporary, text);

    if (rc == 0 && rename(temporary.text, path) < 0) {
        rc = nml_errno();
        unlink(temporary.text);
    }
    return rc;
}

int nml_moves_save(const struct nml_root *root, struct nml_moves *moves, struct nml_error *error)
{
    struct nml_text text = {0};
    int rc = -ENOMEM;

    write_record(root, moves, &text);
    if (!text.failed) {
        rc = moves->path ? replace(moves->path, &text) : create(root, moves, &text);
    }
    nml_text_release(&text);
    return rc == 0 || rc == -ENOMEM
               ? rc
               : NML_FAIL(error, -EIO,
                          "cannot save how to undo the move in %s: %s; set TMPDIR to a directory "
                          "that can be written",
                          moves->path ? moves->path : "/run, /tmp or /dev/shm", strerror(-rc));
}

void nml_moves_forget(struct nml_moves *moves)
{
    if (moves->path) {
        unlink(moves->path);
    }
    free(moves->path);
    moves->path = NULL;
}

void nml_moves_release(struct nml_moves *moves)
{
    free(moves->threads.items);
    free(moves->sets.items);
    free(moves->group);
    free(moves->path);
    *moves = (struct nml_moves){0};
}
