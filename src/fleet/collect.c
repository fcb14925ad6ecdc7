#include "fleet/collect.h"

#include <stdlib.h>
#include <string.h>

#include "base/string.h"
#include "base/units.h"
#include "os/spawn/child.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:"
#define LONGEST_NAME 240
#define MOST_HOSTS 1000000
#define MOST_SNAPSHOT_BYTES ((size_t)(16 * NML_MIB))

/* An argument has at most 128 KiB; and clush keeps a copy of its input for every host. */
#define MOST_LIST_BYTES 100000
#define MOST_COPIES 128

/*
 * What the hosts run. It contains no outside text, and is one line with no single quote inside, so
 * that any login shell passes it on. Its output lines start with "@", unlike ssh's own messages.
 */
#define REPORT(command) "{ " command " 2>&1; echo \"status $?\"; } | sed \"s/^/@/\""
#define RUN_INSTALLED(options)                                                       \
    "sh -c 'PATH=$PATH:/usr/local/bin; command -v numalens >/dev/null || exec echo " \
    "@missing; " REPORT("numalens " options) "'"
/* The home directory is tried first, because /tmp is often mounted noexec. */
#define RUN_COPY(options)                                                                 \
    "sh -c 'd=$(mktemp -d \"$HOME/.numalens.XXXXXX\" 2>/dev/null || mktemp -d) || exit; " \
    "trap \"rm -rf \\\"\\$d\\\"\" EXIT; trap \"exit 1\" HUP INT PIPE TERM; "              \
    "cat >\"$d/numalens\" && chmod 700 \"$d/numalens\" && " REPORT("\"$d/numalens\" " options) "'"
#define SCRIPT(copy, options) ((copy) ? RUN_COPY(options) : RUN_INSTALLED(options))

/* With buffering, clush's stdout and stderr could mix within a line. */
#define RUN_CLUSH "PYTHONUNBUFFERED=1 exec clush \"$@\" <\"$0\""

enum state {
    WAITING,
    LACKS_PROGRAM,
    DELIVERED,
};

struct host {
    const char *name;
    enum state state;
    bool timed_out;
    struct nml_text output;
    char *last_message;
};

struct job {
    const struct nml_collection *collection;
    /* In the order of strcmp. */
    struct host *hosts;
    size_t count;
    int rc;
};

struct listing {
    struct nml_strings *names;
    struct nml_phrase bad_name;
    int rc;
};

static int run(struct nml_child *child, const char *const *words, const atomic_bool *stop,
               struct nml_error *error)
{
    const struct nml_launch launch = {.words = (char *const *)words, .reads_output = true};
    int rc = nml_child_start(child, &launch, error);

    rc = rc < 0 ? rc : nml_child_wait(child, INT64_MAX, stop);
    nml_child_stop(child);
    return rc < 0 ? rc : nml_child_judge(child, error);
}

static void take_name(void *context, const char *line)
{
    struct listing *listing = context;

    if (line[strspn(line, NAME_LETTERS)] || strchr("-.", *line) || strlen(line) > LONGEST_NAME) {
        listing->bad_name = nml_phrase_of("%s", line);
    } else if (listing->rc == 0) {
        listing->rc =
            listing->names->count < MOST_HOSTS ? nml_strings_add(listing->names, line) : -E2BIG;
    }
}

int nml_collection_list_hosts(const struct nml_collection *collection, struct nml_strings *hosts,
                              struct nml_error *error)
{
    const char *words[] = {"nodeset", "--expand", "--separator=\\n", "--", collection->hosts, NULL};
    struct listing listing = {.names = hosts};
    struct nml_child child = {.on_line = take_name, .context = &listing};
    const int rc = run(&child, words, collection->stop, error);

    if (rc == -ENOENT) {
        return NML_FAIL(
            error, rc,
            "--hosts needs ClusterShell's nodeset and clush; install the package clustershell");
    }
    if (rc == -ECHILD) {
        return NML_FAIL(error, -EINVAL, "cannot expand --hosts: %s", child.last_words.text);
    }
    if (rc == 0 && listing.bad_name.text[0]) {
        return NML_FAIL(error, -EINVAL,
                        "'%s' is not a valid host name; give --hosts names such as db[01-16], or a "
                        "group such as @rack3",
                        listing.bad_name.text);
    }
    if (rc == 0 && hosts->count == 0) {
        return NML_FAIL(error, -EINVAL, "--hosts matches no host; check the names or the group");
    }
    return rc < 0 ? rc : listing.rc;
}

static int compare_hosts(const void *left, const void *right)
{
    return strcmp(((const struct host *)left)->name, ((const struct host *)right)->name);
}

/* failure is NULL for a success. */
static void deliver(struct job *job, struct host *host, const char *failure)
{
    const struct nml_collection *collection = job->collection;

    if (job->rc == 0) {
        job->rc = host->output.failed ? -ENOMEM
                                      : collection->deliver(collection->context, host->name,
                                                            &host->output, failure);
    }
    nml_text_release(&host->output);
    host->state = DELIVERED;
}

static void take_marked(struct job *job, struct host *host, const char *text)
{
    if (strcmp(text, "missing") == 0) {
        host->state = LACKS_PROGRAM;
    } else if (strcmp(text, "status 0") == 0) {
        deliver(job, host, NULL);
    } else if (nml_string_starts_with(text, "status ")) {
        deliver(job, host,
                nml_phrase_of("numalens exited with %s%s%s", text, host->last_message ? ": " : "",
                              host->last_message ? host->last_message : "")
                    .text);
    } else if (host->output.length > MOST_SNAPSHOT_BYTES) {
        deliver(job, host,
                nml_phrase_of("its output is over %s, which is too large for a snapshot",
                              nml_size_phrase(MOST_SNAPSHOT_BYTES).text)
                    .text);
    } else if (*text && strchr("{} ", *text)) {
        nml_text_printf(&host->output, "%s\n", text);
    } else if (nml_string_set(&host->last_message, text) < 0) {
        job->rc = -ENOMEM;
    }
}

/* "db01: text" comes from the host or its ssh, and "clush: db01: text" from clush. */
static void take_line(void *context, const char *line)
{
    struct job *job = context;
    const bool from_clush = nml_string_starts_with(line, "clush: ");
    const char *start = line + (from_clush ? strlen("clush: ") : 0);
    const char *text = strstr(start, ": ");
    const struct nml_phrase name = nml_phrase_of("%.*s", text ? (int)(text - start) : 0, start);
    struct host *host = bsearch(&(struct host){.name = name.text}, job->hosts, job->count,
                                sizeof(*host), compare_hosts);

    if (!host || !text || host->state != WAITING) {
        return;
    }
    text += strlen(": ");
    if (from_clush) {
        host->timed_out |= strstr(text, "timeout") != NULL;
    } else if (*text == '@') {
        take_marked(job, host, text + 1);
    } else if (*text && nml_string_set(&host->last_message, text) < 0) {
        job->rc = -ENOMEM;
    }
}

static int run_clush(struct job *job, const char *list, bool copy, struct nml_child *child,
                     struct nml_error *error)
{
    const struct nml_collection *collection = job->collection;
    const char *script =
        collection->measure ? SCRIPT(copy, "--json") : SCRIPT(copy, "--json --no-measure");
    const struct nml_phrase seconds =
        nml_phrase_of("%.3f", (double)collection->timeout_ns / NML_SECOND);
    /* With "maxrc: yes" in clush.conf, one dead host would look like a failure of clush itself. */
    const char *words[] = {"sh",
                           "-c",
                           RUN_CLUSH,
                           copy ? collection->binary_path : "/dev/null",
                           "-O",
                           "maxrc=no",
                           "--color=never",
                           "-u",
                           seconds.text,
                           "-w",
                           list,
                           "--",
                           script,
                           NULL};
    const struct nml_child unstarted = {.on_line = take_line, .context = job};
    int rc;

    *child = unstarted;
    rc = run(child, words, collection->stop, error);
    /* Before 1.7 it has no -O, and no maxrc either. */
    if (rc == -ECHILD && strstr(child->last_words.text, "error: no such option: -O")) {
        words[2] = "shift 2; " RUN_CLUSH;
        *child = unstarted;
        rc = run(child, words, collection->stop, error);
    }
    return rc;
}

static struct nml_phrase describe_failure(const struct job *job, const struct host *host,
                                          const struct nml_child *clush)
{
    if (host->timed_out) {
        return nml_phrase_of("no answer within %s; try a longer --timeout",
                             nml_duration_phrase(job->collection->timeout_ns).text);
    }
    return nml_phrase_of("unreachable: %s",
                         host->last_message ? host->last_message : clush->last_words.text);
}

/* One run of clush, for as many of the hosts from *next on as it can take. */
static int run_batch(struct job *job, size_t *next, bool copy, struct nml_error *error)
{
    const size_t first = *next;
    struct nml_text list = {0};
    struct nml_child clush;
    size_t taken = 0;
    int rc = 0;

    for (; *next < job->count && list.length < MOST_LIST_BYTES && (!copy || taken < MOST_COPIES);
         ++*next) {
        struct host *host = &job->hosts[*next];

        if (host->state == (copy ? LACKS_PROGRAM : WAITING)) {
            host->state = WAITING;
            nml_text_printf(&list, "%s%s", taken++ ? "," : "", host->name);
        }
    }
    if (taken > 0) {
        rc = list.failed ? -ENOMEM : run_clush(job, list.data, copy, &clush, error);
    }
    nml_text_release(&list);
    if (rc == -ECHILD) {
        return NML_FAIL(error, -EIO, "clush failed: %s", error->message);
    }
    for (size_t i = first; rc == 0 && taken > 0 && i < *next; i++) {
        if (job->hosts[i].state == WAITING) {
            deliver(job, &job->hosts[i], describe_failure(job, &job->hosts[i], &clush).text);
        }
    }
    return rc < 0 ? rc : job->rc;
}

int nml_collect(const struct nml_collection *collection, const struct nml_strings *hosts,
                struct nml_error *error)
{
    struct job job = {collection, calloc(hosts->count, sizeof(struct host)), hosts->count, 0};
    int rc = 0;

    if (!job.hosts) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < job.count; i++) {
        job.hosts[i].name = hosts->items[i];
    }
    qsort(job.hosts, job.count, sizeof(*job.hosts), compare_hosts);
    for (int copy = 0; copy <= (collection->binary_path != NULL); copy++) {
        for (size_t next = 0; rc == 0 && next < job.count;) {
            rc = run_batch(&job, &next, copy, error);
        }
    }
    for (size_t i = 0; i < job.count; i++) {
        if (rc == 0 && job.hosts[i].state == LACKS_PROGRAM) {
            deliver(&job, &job.hosts[i],
                    "numalens is not installed there; install it, or give --copy");
        }
        nml_text_release(&job.hosts[i].output);
        free(job.hosts[i].last_message);
    }
    free(job.hosts);
    return rc < 0 ? rc : job.rc;
}
