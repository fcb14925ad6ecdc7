#include "discover/sosreport.h"

#include "discover/cpu_sample.h"
#include "discover/sysfs/sysfs.h"
#include "import/import.h"
#include "import/text/encoding.h"
#include "model/merge.h"

/* Named after the commands in sos's plugins. */
static const char *const outputs[] = {
    NML_SOS_DIRECTORY "/processor/lscpu",         NML_SOS_DIRECTORY "/processor/lscpu_-ae",
    NML_SOS_DIRECTORY "/numa/numactl_--hardware", NML_SOS_DIRECTORY "/hardware/dmidecode",
    NML_SOS_DIRECTORY "/infiniband/ibstat",       NML_SOS_DIRECTORY "/filesys/mount_-l",
    NML_SOS_DIRECTORY "/numa/numastat",           NML_SOS_DIRECTORY "/numa/numastat_-m",
};

static int note(struct nml_strings *notes, const char *path, const char *preface, const char *text)
{
    struct nml_text whole = {0};
    int rc;

    nml_text_printf(&whole, "%s%s: %s", path, preface, text);
    rc = nml_strings_add(notes, nml_text_string(&whole));
    return nml_text_release(&whole) < 0 ? -ENOMEM : rc;
}

/* A report describes one machine, so a file that contradicts the rest is ignored, not an error. */
static int read_output(const struct nml_root *root, const char *path, struct nml_snapshot *snapshot,
                       struct nml_strings *notes)
{
    struct nml_snapshot *part = nml_snapshot_new();
    struct nml_strings own_notes = {0};
    struct nml_error error = {{0}};
    struct nml_text content = {0};
    int rc = part ? nml_root_read(root, path, &content) : -ENOMEM;

    rc = rc < 0 ? rc : nml_decode_text(&content);
    rc = rc < 0 ? rc : nml_import(&content, part, &own_notes, &error);
    rc = rc < 0 ? rc : nml_snapshot_merge(snapshot, part, &error);
    /* On Arm, cpuinfo names only the core. lscpu, which sos runs as root, has firmware's name. */
    if (rc == 0 && part->machine.architecture && part->machine.model &&
        snapshot->machine.cpu_family < 0) {
        rc = nml_string_set(&snapshot->machine.model, part->machine.model);
    }
    NML_FOR_EACH (text, own_notes) {
        rc = rc < 0 ? rc : note(notes, path, "", *text);
    }
    if (rc == -EINVAL) {
        rc = note(notes, path, " is ignored", error.message);
    }
    nml_text_release(&content);
    nml_strings_release(&own_notes);
    nml_snapshot_free(part);
    return rc == -ENOMEM ? rc : 0;
}

/* Which parts of sys/ a report has depends on its age and on the plugins that ran. */
static int read_files(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_snapshot *part = nml_snapshot_new();
    struct nml_error error;
    int rc = -ENOMEM;

    if (part && nml_root_has(root, NML_CPU_DIRECTORY "/cpu0/topology")) {
        rc = nml_sysfs_discover(root, NML_DEPTH_ALL, part, &error);
        rc = rc < 0 ? rc : nml_snapshot_merge(snapshot, part, &error);
    }
    if (part && rc < 0) {
        rc = nml_sysfs_read_identity(root, snapshot);
        rc = rc < 0 ? rc : nml_sysfs_read_settings(root, snapshot);
        rc = rc < 0 ? rc : nml_sysfs_read_oom_kills(root, snapshot);
    }
    nml_snapshot_free(part);
    return rc;
}

int nml_sosreport_discover(const struct nml_root *root, struct nml_snapshot *snapshot,
                           struct nml_strings *notes, struct nml_error *error)
{
    int rc = read_files(root, snapshot);
    const struct nml_cpu_sample sample = nml_take_cpu_sample(&snapshot->machine);

    for (size_t i = 0; rc == 0 && i < NML_COUNT(outputs); i++) {
        rc = read_output(root, outputs[i], snapshot, notes);
    }
    rc = rc < 0 ? rc : nml_extend_cpu_sample(&sample, snapshot);
    if (rc == 0 && notes->count == 0 && snapshot->machine.counts.cpus < 0) {
        return NML_FAIL(
            error, -EINVAL,
            "the sosreport has no processor information; make a new one with: sos report -o "
            "processor,numa,hardware,kernel,filesys,infiniband");
    }
    return rc;
}
