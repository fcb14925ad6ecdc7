#include "cli/commands/fleet_hosts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "fleet/collect.h"
#include "model/json/snapshot_json.h"

#define TIMEOUT_NS (60 * NML_SECOND)
#define MEASURING_TIMEOUT_NS (180 * NML_SECOND)

struct progress {
    struct session *session;
    const struct hosts_request *request;
    struct nml_load_options options;
    struct nml_profiles *profiles;
    struct nml_observer observer;
    int delivered;
    int hosts;
};

/* Given no snapshot, it only checks that the file could be written. */
static int save(const struct progress *progress, const char *host,
                const struct nml_snapshot *snapshot)
{
    struct nml_error *error = progress->session->error;
    struct nml_text path = {0};
    struct nml_text json = {0};
    int rc = snapshot ? nml_snapshot_write_json(snapshot, &json) : 0;

    nml_text_printf(&path, "%s/%s.json", progress->request->save_path, host);
    if (rc == 0 && !path.failed) {
        rc = snapshot ? output_write(path.data, NML_UNKNOWN, &json, error)
                      : output_check(path.data, error);
    }
    nml_text_release(&json);
    return nml_text_release(&path) < 0 ? -ENOMEM : rc;
}

/* -EINVAL, with the reason in cause, if the text is not a snapshot. */
static int take_snapshot(struct progress *progress, const char *host, const struct nml_text *text,
                         struct nml_error *cause)
{
    struct nml_profile *profile = &progress->profiles->items[progress->delivered];
    struct nml_snapshot *snapshot = nml_snapshot_new();
    int rc = snapshot ? nml_snapshot_read_json(nml_text_string(text), text->length, snapshot, cause)
                      : -ENOMEM;

    rc = rc < 0 ? rc : nml_string_set(&snapshot->host.collected_as, host);
    /* It is saved with the host's own findings, before any are replaced or ignored. */
    rc = rc < 0 || !progress->request->save_path ? rc : save(progress, host, snapshot);
    rc = rc < 0 ? rc : nml_load_finish(snapshot, &progress->options);
    rc = rc < 0 ? rc : nml_profile_make(snapshot, host, profile, cause);
    if (rc < 0) {
        nml_profile_release(profile);
    }
    nml_snapshot_free(snapshot);
    return rc;
}

static int deliver(void *context, const char *host, const struct nml_text *text,
                   const char *failure)
{
    struct progress *progress = context;
    struct nml_error cause = {{0}};
    const int rc = failure ? -EINVAL : take_snapshot(progress, host, text, &cause);

    nml_observe(&progress->observer, "hosts", ++progress->delivered, progress->hosts);
    return rc != -EINVAL ? rc
                         : nml_fleet_leave_out(&progress->session->snapshot->fleet, host,
                                               failure ? failure : cause.message);
}

static int prepare(struct progress *progress, const struct nml_strings *hosts)
{
    struct nml_profiles *profiles = progress->profiles;
    const char *directory = progress->request->save_path;

    profiles->items = calloc(hosts->count, sizeof(*profiles->items));
    if (!profiles->items) {
        return -ENOMEM;
    }
    profiles->count = hosts->count;
    if (directory && mkdir(directory, 0777) < 0 && errno != EEXIST) {
        return NML_FAIL(progress->session->error, -EIO,
                        "cannot create %s: %s; give another directory with --save",
                        nml_string_shell_word(directory).text, strerror(errno));
    }
    return directory ? save(progress, hosts->items[0], NULL) : 0;
}

int fleet_collect(struct session *session, const struct hosts_request *request,
                  const struct nml_strings *ignored, struct nml_profiles *profiles)
{
    const struct nml_phrase self = nml_phrase_of("/proc/%d/exe", getpid());
    struct progress progress = {.session = session,
                                .request = request,
                                .options = {.diagnose = true, .ignored = ignored},
                                .profiles = profiles};
    struct nml_collection collection = {
        .hosts = request->hosts,
        .measure = request->measure,
        .binary_path = request->copy ? self.text : NULL,
        .timeout_ns = request->timeout_ns,
        .deliver = deliver,
        .context = &progress,
    };
    struct nml_strings hosts = {0};
    int rc;

    /* Only a program with a dynamic loader has that loader's address. */
    if (collection.binary_path && getauxval(AT_BASE) != 0) {
        return NML_FAIL(session->error, -EINVAL,
                        "--copy needs the static binary, and this one uses shared libraries; get "
                        "it from a package, or build it with ./dev package");
    }
    if (collection.timeout_ns == 0) {
        collection.timeout_ns = collection.measure ? MEASURING_TIMEOUT_NS : TIMEOUT_NS;
    }
    progress.observer = terminal_begin_measuring();
    collection.stop = progress.observer.stop;
    rc = nml_collection_list_hosts(&collection, &hosts, session->error);
    progress.hosts = (int)hosts.count;
    rc = rc < 0 ? rc : prepare(&progress, &hosts);
    rc = rc < 0 ? rc : nml_collect(&collection, &hosts, session->error);
    session->interrupted = terminal_end_measuring();
    nml_strings_release(&hosts);
    return rc == -EINTR ? 0 : rc;
}
