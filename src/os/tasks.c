#include "os/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/string.h"
#include "base/units.h"

#define PF_FORKNOEXEC 0x00000040
#define PF_KTHREAD 0x00200000
#define KTHREADD 2
#define LONGEST_STAT 1024

/* As proc(5) numbers them. */
enum stat_field {
    STATE = 3,
    PARENT = 4,
    FLAGS = 9,
    MINOR_FAULTS = 10,
    CHILDRENS_MAJOR_FAULTS = 13,
    USER_TICKS = 14,
    SYSTEM_TICKS = 15,
    THREADS = 20,
    START_TICKS = 22,
    VIRTUAL_BYTES = 23,
    RESIDENT_PAGES = 24,
    PROCESSOR = 39,
};

struct nml_phrase nml_process_file(int pid, const char *name)
{
    return pid ? nml_phrase_of("proc/%d/%s", pid, name) : nml_phrase_of("proc/self/%s", name);
}

static int gone_or(int rc)
{
    return rc == -ENOENT ? -ESRCH : rc;
}

static int compare_ids(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

int nml_list_numbers(const struct nml_root *root, const char *path, size_t most,
                     struct nml_ids *ids)
{
    const int descriptor = openat(root->directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    int rc = directory ? 0 : gone_or(nml_errno());

    free(ids->items);
    *ids = (struct nml_ids){0};
    if (!directory) {
        if (descriptor >= 0) {
            close(descriptor);
        }
        return rc;
    }
    for (const struct dirent *entry;
         rc == 0 && ids->count < most && (entry = readdir(directory));) {
        const char *digits = entry->d_name;
        int64_t id;

        if (nml_string_take_number(&digits, &id) == 0 && id <= INT_MAX) {
            rc = nml_ids_add(ids, (int)id);
        }
    }
    closedir(directory);
    NML_LIST_SORT(ids, compare_ids);
    return rc;
}

int nml_list_tasks(const struct nml_root *root, int pid, struct nml_ids *ids)
{
    return nml_list_numbers(root, pid < 0 ? "proc" : nml_process_file(pid, "task").text, SIZE_MAX,
                            ids);
}

int nml_list_kernel_threads(const struct nml_root *root, struct nml_ids *ids)
{
    struct nml_text children = {0};
    struct nml_task parent;
    const char *cursor;
    int64_t id;
    int rc = 0;

    /* In a container, process 2 is not kthreadd. */
    if (nml_read_task(root, KTHREADD, 0, &parent) == 0 && parent.inert) {
        nml_root_read(root, nml_process_file(KTHREADD, "task/2/children").text, &children);
    }
    for (cursor = nml_text_string(&children); rc == 0 && nml_string_take_number(&cursor, &id) == 0;
         cursor += *cursor == ' ') {
        rc = nml_ids_add(ids, (int)id);
    }
    nml_text_release(&children);
    NML_LIST_SORT(ids, compare_ids);
    return rc;
}

int nml_list_family(const struct nml_root *root, int pid, struct nml_ids *ids)
{
    struct nml_ids all = {0};
    struct nml_ids parents = {0};
    int rc = nml_list_tasks(root, NML_UNKNOWN, &all);

    /* Not every kernel lists a process's children, but each names its parent. */
    NML_FOR_EACH (id, all) {
        struct nml_task task;

        rc = rc < 0 ? rc
                    : nml_ids_add(&parents, *id != pid && nml_read_task(root, *id, 0, &task) == 0
                                                ? task.parent
                                                : 0);
    }
    free(ids->items);
    *ids = (struct nml_ids){0};
    rc = rc < 0 ? rc : nml_ids_add(ids, pid);
    for (size_t done = 0; rc == 0 && done < ids->count; done++) {
        for (size_t i = 0; rc == 0 && i < parents.count; i++) {
            rc = parents.items[i] == ids->items[done] ? nml_ids_add(ids, all.items[i]) : 0;
        }
    }
    free(parents.items);
    free(all.items);
    return rc;
}

bool nml_has_task(const struct nml_ids *ids, int id)
{
    return ids->count > 0 && bsearch(&id, ids->items, ids->count, sizeof(id), compare_ids);
}

static int parse_stat(const char *line, struct nml_task *task)
{
    /* The name is in parentheses, and may have them too. */
    const char *name = strchr(line, '(');
    const char *cursor = strrchr(line, ')');
    int64_t fields[PROCESSOR + 1] = {0};
    bool ended;

    if (!name || !cursor || cursor < name || strlen(cursor) < 4) {
        return -ESRCH;
    }
    *task = (struct nml_task){0};
    memcpy(task->name, name + 1, NML_MIN((size_t)(cursor - name - 1), sizeof(task->name) - 1));
    ended = strchr("ZX", cursor[2]) != NULL;
    task->runnable = cursor[2] == 'R';
    cursor += 2;
    for (int field = STATE + 1; field <= PROCESSOR && (cursor = strchr(cursor, ' ')); field++) {
        cursor++;
        nml_string_take_number(&cursor, &fields[field]);
    }
    /* A main thread that has ended before the others shows as a zombie too. */
    task->inert = (fields[FLAGS] & PF_KTHREAD) || (ended && fields[THREADS] <= 1);
    task->forked = fields[FLAGS] & PF_FORKNOEXEC;
    task->parent = (int)fields[PARENT];
    for (int field = MINOR_FAULTS; field <= CHILDRENS_MAJOR_FAULTS; field++) {
        task->page_faults += fields[field];
    }
    task->thread_count = (int)fields[THREADS];
    task->start_ticks = fields[START_TICKS];
    task->cpu = (int)fields[PROCESSOR];
    task->cpu_ns =
        (fields[USER_TICKS] + fields[SYSTEM_TICKS]) * (NML_SECOND / sysconf(_SC_CLK_TCK));
    task->virtual_bytes = fields[VIRTUAL_BYTES];
    task->resident_bytes = fields[RESIDENT_PAGES] * sysconf(_SC_PAGESIZE);
    return 0;
}

/* One read, since each makes the kernel format the whole line. */
static int read_line(const struct nml_root *root, const char *path, char line[LONGEST_STAT])
{
    const int descriptor = openat(root->directory, path, O_RDONLY | O_CLOEXEC);
    int rc;

    if (descriptor < 0) {
        return gone_or(nml_errno());
    }
    rc = read(descriptor, line, LONGEST_STAT - 1) < 0 ? nml_errno() : 0;
    close(descriptor);
    return rc;
}

int nml_read_task(const struct nml_root *root, int pid, int thread, struct nml_task *task)
{
    const struct nml_phrase path =
        nml_process_file(pid, thread ? nml_phrase_of("task/%d/stat", thread).text : "stat");
    char line[LONGEST_STAT] = "";
    const int rc = read_line(root, path.text, line);

    return rc < 0 ? rc : parse_stat(line, task);
}

int64_t nml_task_clock_ns(int pid)
{
    struct timespec time;
    clockid_t clock;

    return clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0
               ? (int64_t)time.tv_sec * NML_SECOND + time.tv_nsec
               : NML_UNKNOWN;
}

bool nml_read_schedule(const struct nml_root *root, int pid, int thread,
                       struct nml_schedule *schedule)
{
    char line[LONGEST_STAT] = "";
    const char *cursor = line;
    struct nml_schedule found;

    /* A kernel that keeps no such figures prints zeros. */
    if (read_line(root, nml_phrase_of("proc/%d/task/%d/schedstat", pid, thread).text, line) < 0 ||
        nml_string_take_number(&cursor, &found.ran_ns) < 0 || found.ran_ns == 0 ||
        *cursor++ != ' ' || nml_string_take_number(&cursor, &found.waited_ns) < 0 ||
        *cursor++ != ' ' || nml_string_take_number(&cursor, &found.turns) < 0) {
        return false;
    }
    *schedule = found;
    return true;
}

int nml_nodes_of_pages(int pid, const uintptr_t *addresses, size_t count, int *nodes)
{
    /* Without target nodes the call moves nothing, and only reports. */
    return syscall(SYS_move_pages, (long)pid, count, addresses, NULL, nodes, 0L) < 0 ? nml_errno()
                                                                                     : 0;
}

void nml_read_status_set(const struct nml_root *root, int pid, const char *key,
                         struct nml_idset *set)
{
    struct nml_text status = {0};
    const char *value;

    nml_root_read(root, nml_process_file(pid, "status").text, &status);
    value = nml_find_field(nml_text_string(&status), key);
    if (value) {
        status.data[value - status.data + (ptrdiff_t)strcspn(value, "\n")] = '\0';
        nml_idset_parse_list(value, set);
    }
    nml_text_release(&status);
}
