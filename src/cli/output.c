#include "cli/output.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/string.h"

#define MOST_LINKS 40

struct target {
    /* With the symbolic links followed, so that they survive. */
    char path[PATH_MAX];
    char directory[PATH_MAX];
    struct stat status;
    bool exists;
    /* A device, a pipe or an open descriptor, which cannot be replaced. */
    bool in_place;
};

static bool join(char *result, const char *first, const char *separator, const char *second)
{
    const int length = snprintf(result, PATH_MAX, "%s%s%s", first, separator, second);

    return length >= 0 && length < PATH_MAX;
}

static int find_target(const char *path, struct target *target)
{
    target->exists = stat(path, &target->status) == 0;
    if (target->exists && S_ISDIR(target->status.st_mode)) {
        return -EISDIR;
    }
    target->in_place = target->exists && !S_ISREG(target->status.st_mode);
    if (!join(target->path, path, "", "")) {
        return -ENAMETOOLONG;
    }
    for (int links = 0; links < MOST_LINKS; links++) {
        char scratch[PATH_MAX] = "";

        join(scratch, target->path, "", "");
        join(target->directory, dirname(scratch), "", "");
        target->in_place |= nml_string_starts_with(target->path, "/proc/") ||
                            nml_string_starts_with(target->path, "/dev/fd/");
        memset(scratch, 0, sizeof(scratch));
        if (target->in_place || readlink(target->path, scratch, sizeof(scratch) - 1) < 0) {
            return 0;
        }
        if (!(scratch[0] == '/' ? join(target->path, scratch, "", "")
                                : join(target->path, target->directory, "/", scratch))) {
            return -ENAMETOOLONG;
        }
    }
    return -ELOOP;
}

static int complain(const char *path, int rc, struct nml_error *error)
{
    if (rc == 0) {
        return 0;
    }
    return NML_FAIL(error, -EIO, "cannot write %s: %s%s",
                    path ? nml_string_shell_word(path).text : "the output", strerror(-rc),
                    path ? "; give another path with -o" : "");
}

int output_check(const char *path, struct nml_error *error)
{
    struct target target;
    int rc = path ? find_target(path, &target) : 0;

    if (path && rc == 0 &&
        ((target.exists && access(target.path, W_OK) < 0) ||
         (!target.in_place && access(target.directory, W_OK | X_OK) < 0))) {
        rc = nml_errno();
    }
    return complain(path, rc, error);
}

static int write_all(int descriptor, const struct nml_text *content)
{
    for (size_t done = 0; done < content->length;) {
        const ssize_t written = write(descriptor, content->data + done, content->length - done);

        if (written < 0 && errno != EINTR) {
            return nml_errno();
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}

static int write_in_place(const struct target *target, int flag, const struct nml_text *content)
{
    const int descriptor = open(target->path, O_WRONLY | flag | O_CLOEXEC);
    int rc;

    if (descriptor < 0) {
        return nml_errno();
    }
    rc = write_all(descriptor, content);
    close(descriptor);
    return rc;
}

static mode_t mode_for(const struct target *target)
{
    const mode_t mask = umask(0);

    umask(mask);
    return target->exists ? target->status.st_mode & 0777 : 0666 & ~mask;
}

static int replace(const struct target *target, const struct nml_text *content)
{
    char temporary[PATH_MAX];
    bool owner_kept;
    int descriptor;
    int rc;

    if (!join(temporary, target->directory, "/", ".numalens-XXXXXX")) {
        return -ENAMETOOLONG;
    }
    descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0) {
        return nml_errno();
    }
    rc = write_all(descriptor, content);
    owner_kept =
        !target->exists || fchown(descriptor, target->status.st_uid, target->status.st_gid) == 0;
    /* Not every file system has modes, and the content matters more. */
    fchmod(descriptor, mode_for(target));
    if (rc == 0 && fsync(descriptor) < 0) {
        rc = nml_errno();
    }
    if (close(descriptor) < 0 && rc == 0) {
        rc = nml_errno();
    }
    if (rc == 0 && !owner_kept) {
        /* Only root can give a file away. The copy has at least shown that there is room. */
        unlink(temporary);
        return write_in_place(target, O_TRUNC, content);
    }
    if (rc == 0 && rename(temporary, target->path) < 0) {
        rc = nml_errno();
    }
    if (rc < 0) {
        unlink(temporary);
    }
    return rc;
}

/* Signals wait until it is done, so that none leaves the temporary file behind. */
static int replace_undisturbed(const struct target *target, const struct nml_text *content)
{
    sigset_t all;
    sigset_t before;
    int rc;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    rc = replace(target, content);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return rc;
}

int output_write(const char *path, int stream, const struct nml_text *content,
                 struct nml_error *error)
{
    struct target target;
    int rc = path ? find_target(path, &target) : write_all(stream, content);

    if (path && rc == 0) {
        rc = target.in_place ? write_in_place(&target, O_APPEND, content)
                             : replace_undisturbed(&target, content);
    }
    return complain(path, rc, error);
}
