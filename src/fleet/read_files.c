#include "fleet/read_files.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/binding.h"

/* This also ends a loop of symbolic links. */
#define DEEPEST_DIRECTORY 4
#define MOST_THREADS 8

struct file {
    /* As it is on the disk, which may not be printable. */
    char *path;
    char *failure;
};

struct reading {
    struct nml_load_options options;
    NML_LIST(struct file) files;
    struct nml_profile *profiles;
    atomic_size_t next;
    atomic_bool out_of_memory;
};

static int add_path(struct reading *reading, const char *path, int depth);

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int add_file(struct reading *reading, const char *path, const char *failure)
{
    struct file *file = NML_LIST_ADD(&reading->files);

    if (!file) {
        return -ENOMEM;
    }
    file->path = strdup(path);
    return file->path ? nml_string_set(&file->failure, failure) : -ENOMEM;
}

static int add_directory(struct reading *reading, const char *path, int depth)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_shown, versionsort);
    int rc = count < 0 ? add_file(reading, path, strerror(errno)) : 0;

    for (int i = 0; i < count; i++) {
        struct nml_text inner = {0};

        nml_text_printf(&inner, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                        entries[i]->d_name);
        rc = rc < 0 || inner.failed ? -ENOMEM : add_path(reading, inner.data, depth + 1);
        nml_text_release(&inner);
        free(entries[i]);
    }
    free(entries);
    return rc;
}

static int add_path(struct reading *reading, const char *path, int depth)
{
    struct stat status;

    if (stat(path, &status) < 0 || S_ISREG(status.st_mode) || nml_path_is_dump(path)) {
        return add_file(reading, path, NULL);
    }
    if (S_ISDIR(status.st_mode)) {
        return depth < DEEPEST_DIRECTORY
                   ? add_directory(reading, path, depth)
                   : add_file(reading, path,
                              "the directory is nested too deeply; give it as an argument");
    }
    /* Reading a pipe that was only found in a directory could block forever. */
    return add_file(reading, path, depth > 0 ? "it is not a regular file" : NULL);
}

static int read_file(const struct reading *reading, struct file *file, struct nml_profile *profile)
{
    struct nml_snapshot *snapshot = NULL;
    struct nml_error error = {{0}};
    const char *path = file->path;
    int rc = nml_load_paths(&path, 1, &reading->options, &snapshot, &error);

    rc = rc < 0 ? rc : nml_profile_make(snapshot, file->path, profile, &error);
    nml_snapshot_free(snapshot);
    if (rc < 0) {
        const struct nml_phrase lead =
            nml_phrase_of("cannot read %s: ", nml_input_name(file->path).text);

        nml_profile_release(profile);
        return rc == -ENOMEM ? rc
                             : nml_string_set(&file->failure,
                                              error.message +
                                                  (nml_string_starts_with(error.message, lead.text)
                                                       ? strlen(lead.text)
                                                       : 0));
    }
    return 0;
}

static void *read_files(void *argument)
{
    struct reading *reading = argument;

    for (size_t i; !reading->out_of_memory && (i = reading->next++) < reading->files.count;) {
        if (!reading->files.items[i].failure &&
            read_file(reading, &reading->files.items[i], &reading->profiles[i]) < 0) {
            reading->out_of_memory = true;
        }
    }
    return NULL;
}

static int read_all(struct reading *reading)
{
    struct nml_idset cpus = {0};
    pthread_t helpers[MOST_THREADS - 1];
    size_t started = 0;
    size_t wanted;

    nml_affinity_of(0, &cpus);
    wanted = NML_MIN((size_t)NML_MAX(nml_idset_count(&cpus), 1) - 1, NML_COUNT(helpers));
    /* A thread that cannot start only leaves more to the others. */
    while (started < wanted && pthread_create(&helpers[started], NULL, read_files, reading) == 0) {
        started++;
    }
    read_files(reading);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
    return reading->out_of_memory ? -ENOMEM : 0;
}

int nml_fleet_read_files(const char *const *paths, size_t count, const struct nml_strings *ignored,
                         struct nml_profiles *profiles, struct nml_fleet *fleet)
{
    struct reading reading = {.options = {.diagnose = true, .ignored = ignored}};
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = add_path(&reading, paths[i], 0);
    }
    reading.profiles = calloc(reading.files.count + 1, sizeof(*reading.profiles));
    *profiles = (struct nml_profiles){reading.profiles, reading.profiles ? reading.files.count : 0};
    rc = rc < 0 || !reading.profiles ? -ENOMEM : read_all(&reading);
    NML_FOR_EACH (file, reading.files) {
        if (rc == 0 && file->failure) {
            rc = nml_fleet_leave_out(fleet, file->path, file->failure);
        }
        free(file->path);
        free(file->failure);
    }
    free(reading.files.items);
    return rc;
}
