#include "load/xml_subprocess.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "discover/xml/xml.h"
#include "model/json/snapshot_json.h"
#include "os/root.h"

#define MOST_SECONDS 120

/* The first byte of the answer; the rest is a snapshot or a message. */
#define WAS_READ '+'
#define WAS_REFUSED '-'

static _Noreturn void answer(const char *xml, struct nml_snapshot *snapshot, int pipe)
{
    struct nml_error error = {"out of memory"};
    struct nml_text text = {0};
    int rc;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(MOST_SECONDS);
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    setenv("HWLOC_HIDE_ERRORS", "2", 0);
    rc = nml_xml_discover(xml, snapshot, &error);
    nml_text_printf(&text, "%c%s", rc < 0 ? WAS_REFUSED : WAS_READ, rc < 0 ? error.message : "");
    if (rc == 0) {
        nml_snapshot_write_json(snapshot, &text);
    }
    _exit(text.failed || write(pipe, text.data, text.length) != (ssize_t)text.length);
}

int nml_xml_discover_in_subprocess(const char *xml, struct nml_snapshot *snapshot,
                                   struct nml_error *error)
{
    struct nml_text text = {0};
    int ends[2];
    int child;
    int rc;

    if (pipe2(ends, O_CLOEXEC) < 0) {
        return nml_errno();
    }
    child = fork();
    if (child == 0) {
        answer(xml, snapshot, ends[1]);
    }
    rc = child < 0 ? nml_errno() : 0;
    close(ends[1]);
    rc = rc < 0 ? rc : nml_read_descriptor(ends[0], SIZE_MAX, &text);
    close(ends[0]);
    if (rc < 0 && child > 0) {
        kill(child, SIGKILL);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    if (rc == 0 && nml_text_string(&text)[0] == WAS_READ) {
        rc = nml_snapshot_read_json(text.data + 1, text.length - 1, snapshot, error);
    } else if (rc == 0) {
        rc = NML_FAIL(error, -EINVAL, "%s",
                      text.length ? text.data + 1
                                  : "this XML is so damaged that hwloc fails on it; export it "
                                    "again with lstopo FILE.xml");
    }
    nml_text_release(&text);
    return rc;
}
