/* Collects a fleet's snapshots, and saves each as it comes. */
#include "cli/commands/fleet.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "fleet/collect.h"
#include "model/json/snapshot_json.h"

#define TIMEOUT_NS (60 * NML_SECOND)
#define MEASURING_TIMEOUT_NS (180 * NML_SECOND)

struct harvest {
    struct session *session;
    struct profiles *profiles;
    struct nml_observer observer;
    int delivered;
    int hosts;
};

/* With NULL, it only finds out whether it could. */
static int save(const struct session *session, const char *host,
                const struct nml_snapshot *snapshot)
{
    struct nml_text path = {0};
    struct nml_text json = {0};
    int rc = snapshot ? nml_snapshot_write_json(snapshot, &json) : 0;

    nml_text_printf(&path, "%s/%s.json", session->invocation->save_path, host);
    if (rc == 0 && !path.failed) {
        rc = snapshot ? output_write(path.data, NML_UNKNOWN, &json, session->error)
                      : output_check(path.data, session->error);
    }
    nml_text_release(&json);
    return nml_text_release(&path) < 0 ? -ENOMEM : rc;
}

/* -EINVAL, with the reason in flaw, if what came is no snapshot. */
static int take_snapshot(struct harvest *harvest, const char *host, const struct nml_text *text,
                         struct nml_error *flaw)
{
    struct session *session = harvest->session;
    struct nml_profile *profile = &harvest->profiles->items[harvest->delivered];
    struct nml_snapshot *snapshot = nml_snapshot_new();
    int rc = snapshot ? nml_snapshot_read_json(nml_text_string(text), text->length, snapshot, flaw)
                      : -ENOMEM;

    rc = rc < 0 ? rc : nml_string_set(&snapshot->host.collected_as, host);
    rc = rc < 0 || !session->invocation->save_path ? rc : save(session, host, snapshot);
    rc = rc < 0 ? rc : input_judge(session->invocation, snapshot);
    rc = rc < 0 ? rc : nml_profile_make(snapshot, host, profile, flaw);
    if (rc < 0) {
        nml_profile_release(profile);
    }
    nml_snapshot_free(snapshot);
    return rc;
}

static int deliver(void *context, const char *host, const struct nml_text *text,
                   const char *failure)
{
    struct harvest *harvest = context;
    struct nml_error flaw = {{0}};
    const int rc = failure ? -EINVAL : take_snapshot(harvest, host, text, &flaw);

    nml_observe(&harvest->observer, "hosts", ++harvest->delivered, harvest->hosts);
    return rc != -EINVAL ? rc
                         : nml_fleet_leave_out(&harvest->session->snapshot->fleet, host,
                                               failure ? failure : flaw.message);
}

static int prepare(struct session *session, const struct nml_strings *hosts,
                   struct profiles *profiles)
{
    const char *directory = session->invocation->save_path;

    profiles->items = calloc(hosts->count, sizeof(*profiles->items));
    if (!profiles->items) {
        return -ENOMEM;
    }
    profiles->count = hosts->count;
    if (directory && mkdir(directory, 0777) < 0 && errno != EEXIST) {
        return NML_FAIL(session->error, -EIO, "cannot make %s: %s; give another --save",
                        nml_string_shell_word(directory).text, strerror(errno));
    }
    return directory ? save(session, hosts->items[0], NULL) : 0;
}

int fleet_collect(struct session *session, struct profiles *profiles)
{
    const struct invocation *invocation = session->invocation;
    const struct nml_phrase self = nml_phrase_of("/proc/%d/exe", getpid());
    struct harvest harvest = {.session = session, .profiles = profiles};
    struct nml_collection collection = {
        .hosts = invocation->hosts,
        .measure = invocation->given & OPTION(MEASURE),
        .binary_path = invocation->given & OPTION(COPY) ? self.text : NULL,
        .timeout_ns = invocation->timeout_ns,
        .deliver = deliver,
        .context = &harvest,
    };
    struct nml_strings hosts = {0};
    int rc;

    /* Only a program with a dynamic loader has that loader's address. */
    if (collection.binary_path && getauxval(AT_BASE) != 0) {
        return NML_FAIL(
            session->error, -EINVAL,
            "--copy lends this binary, which needs this host's libraries; run the static "
            "one, from a package or from ./dev package");
    }
    if (collection.timeout_ns < 0) {
        collection.timeout_ns = collection.measure ? MEASURING_TIMEOUT_NS : TIMEOUT_NS;
    }
    harvest.observer = terminal_begin_measuring();
    collection.stop = harvest.observer.stop;
    rc = nml_collection_list_hosts(&collection, &hosts, session->error);
    harvest.hosts = (int)hosts.count;
    rc = rc < 0 ? rc : prepare(session, &hosts, profiles);
    rc = rc < 0 ? rc : nml_collect(&collection, &hosts, session->error);
    session->interrupted = terminal_end_measuring();
    nml_strings_release(&hosts);
    return rc == -EINTR ? 0 : rc;
}
