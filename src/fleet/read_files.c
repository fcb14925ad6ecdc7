#include "fleet/read_files.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fleet/names.h"
#include "os/binding.h"

/* This also ends a loop of symbolic links. */
#define DEEPEST_DIRECTORY 4
#define MOST_THREADS 8
#define MOST_FILES_OF_HOST 32

struct file {
    /* As it is on the disk, which may not be printable. */
    char *path;
    char *failure;
    struct nml_profiles profiles;
    /* It is read together with the file before it, as another part of that host. */
    bool continues;
};

struct reading {
    struct nml_load_options options;
    NML_LIST(struct file) files;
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
    file->continues =
        reading->files.count > 1 && file[-1].path && nml_paths_share_host(file[-1].path, path);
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

static int add_profile(struct file *file, const struct nml_excerpts *machines, size_t index,
                       struct nml_error *error)
{
    const struct nml_excerpt *machine = &machines->items[index];
    struct nml_profile *profile = NML_LIST_ADD(&file->profiles);
    int rc = profile ? nml_profile_make(machine->snapshot, file->path, profile, error) : -ENOMEM;

    if (rc == 0 && machines->count > 1) {
        rc = nml_profile_name_excerpt(profile, machine, index + 1);
    }
    if (rc < 0 && profile) {
        nml_profile_release(profile);
    }
    return rc < 0 && machines->count > 1 ? NML_FAIL(error, rc, "machine %zu (%s): %s", index + 1,
                                                    nml_excerpt_label(machine).text, error->message)
                                         : rc;
}

/* Reads the paths as the file's hosts; or, with `trial`, only to see whether that fails. */
static int read_paths(const struct reading *reading, struct file *file, const char *const *paths,
                      size_t count, bool trial)
{
    const struct nml_phrase lead =
        nml_phrase_of("cannot read %s: ", nml_input_name(file->path).text);
    struct nml_excerpts machines = {0};
    struct nml_error error = {{0}};
    const int loaded = nml_load_machines(paths, count, &reading->options, &machines, &error);
    int rc = loaded;

    for (size_t i = 0; loaded == 0 && rc != -ENOMEM && !trial && i < machines.count; i++) {
        const int added = add_profile(file, &machines, i, &error);

        rc = added < 0 ? added : rc;
    }
    nml_excerpts_release(&machines);
    if (rc == 0 || rc == -ENOMEM) {
        return rc;
    }
    return nml_string_set(
        &file->failure,
        error.message + (nml_string_starts_with(error.message, lead.text) ? strlen(lead.text) : 0));
}

/* A file and those that continue it. One that cannot be read does not cost the host the others. */
static int read_host(const struct reading *reading, struct file *first)
{
    const struct file *end = reading->files.items + reading->files.count;
    const bool several = first + 1 < end && first[1].continues;
    const char *paths[MOST_FILES_OF_HOST];
    struct file *owner = NULL;
    size_t count = 0;
    int rc = 0;

    for (struct file *file = first; rc == 0 && file < end && (file == first || file->continues);
         file++) {
        if (count == MOST_FILES_OF_HOST) {
            rc = nml_string_set(&file->failure, "its host has too many files; join them with cat");
        } else if (several && !file->failure) {
            rc = read_paths(reading, file, (const char *const *)&file->path, 1, true);
        }
        if (!file->failure && count < MOST_FILES_OF_HOST) {
            owner = owner ? owner : file;
            paths[count++] = file->path;
        }
    }
    return rc < 0 || !owner ? rc : read_paths(reading, owner, paths, count, false);
}

static void *read_files(void *argument)
{
    struct reading *reading = argument;

    for (size_t i; !reading->out_of_memory && (i = reading->next++) < reading->files.count;) {
        if (!reading->files.items[i].continues &&
            read_host(reading, &reading->files.items[i]) < 0) {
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
    rc = rc < 0 ? rc : read_all(&reading);
    NML_FOR_EACH (file, reading.files) {
        NML_FOR_EACH (profile, file->profiles) {
            struct nml_profile *kept = rc < 0 ? NULL : NML_LIST_ADD(profiles);

            if (kept) {
                *kept = *profile;
            } else {
                nml_profile_release(profile);
                rc = -ENOMEM;
            }
        }
        free(file->profiles.items);
        if (rc == 0 && file->failure) {
            rc = nml_fleet_leave_out(fleet, file->path, file->failure);
        }
        free(file->path);
        free(file->failure);
    }
    free(reading.files.items);
    return rc < 0 ? rc : nml_profiles_name_apart(profiles);
}
