#include "load/xml_subprocess.h"

#include <jansson.h>
#include <unistd.h>

#include "discover/xml/xml.h"
#include "model/json/snapshot_json.h"
#include "os/spawn/isolated.h"

#define MOST_SECONDS 120

/* The first byte of the child's output. A snapshot or a message follows. */
#define ACCEPTED '+'
#define REFUSED '-'

struct job {
    const char *xml;
    struct nml_snapshot *snapshot;
};

static void convert_to_json(void *context, struct nml_text *output)
{
    /*
     * Only the environment can tell hwloc to load no plugins and print nothing. It is replaced
     * whole: setenv takes a lock, and other HWLOC_ variables would change what hwloc reads.
     */
    static char no_plugins[] = "HWLOC_PLUGINS_PATH=";
    static char no_printing[] = "HWLOC_HIDE_ERRORS=2";
    static char *environment[] = {no_plugins, no_printing, NULL};
    const struct job *job = context;
    struct nml_error error = {{0}};
    int rc;

    environ = environment;
    rc = nml_xml_discover(job->xml, job->snapshot, &error);
    nml_text_printf(output, "%c%s", rc < 0 ? REFUSED : ACCEPTED, rc < 0 ? error.message : "");
    rc = rc < 0 ? rc : nml_snapshot_write_json(job->snapshot, output);
    output->failed |= rc == -ENOMEM;
}

static int explain(int rc, struct nml_error *error)
{
    switch (rc) {
    case -ECHILD:
        return NML_FAIL(error, -EINVAL,
                        "the XML is damaged, and hwloc crashed on it; export it again with lstopo "
                        "FILE.xml");
    case -ETIME:
        return NML_FAIL(error, -EINVAL,
                        "hwloc did not finish reading the XML in %d s; export it again with lstopo "
                        "FILE.xml",
                        MOST_SECONDS);
    case -EAGAIN:
        return NML_FAIL(error, rc,
                        "XML is read in a child process, and none could be started; check ulimit "
                        "-u and -n");
    default:
        return rc;
    }
}

int nml_xml_discover_in_subprocess(const char *xml, struct nml_snapshot *snapshot,
                                   struct nml_error *error)
{
    struct nml_text output = {0};
    int rc;

    /* If another thread were seeding jansson during the fork, the child would wait for it forever.
     */
    json_object_seed(0);
    rc = nml_run_isolated(convert_to_json, &(struct job){xml, snapshot}, MOST_SECONDS, &output);
    if (rc < 0) {
        rc = explain(rc, error);
    } else if (output.data[0] == ACCEPTED) {
        rc = nml_snapshot_read_json(output.data + 1, output.length - 1, snapshot, error);
    } else {
        rc = NML_FAIL(error, -EINVAL, "%s", output.data + 1);
    }
    nml_text_release(&output);
    return rc;
}
