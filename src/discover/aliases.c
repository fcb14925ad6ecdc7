/* Names to place a program near, traced to their nodes here so that planning needs no I/O. */
#include "discover/aliases.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "discover/processes/processes.h"
#include "discover/sysfs/sysfs.h"
#include "discover/trace.h"
#include "import/scan.h"
#include "model/host/topology.h"
#include "os/files.h"

static const struct {
    const char *directory;
    void (*trace)(const struct nml_root *root, const char *name, struct nml_trace *trace);
} classes[] = {
    {"sys/class/net", nml_trace_interface},
    {"sys/class/infiniband", nml_trace_rdma},
    {"sys/class/block", nml_trace_disk},
};

static struct nml_alias *add(struct nml_machine *machine, const char *name,
                             const struct nml_trace *trace)
{
    struct nml_alias *alias = NULL;

    /* What a name stands for may have changed since the snapshot was taken. */
    NML_FOR_EACH (known, machine->aliases) {
        alias = strcmp(known->name, name) == 0 ? known : alias;
    }
    alias = alias ? alias : nml_record_add(&nml_alias_schema, &machine->aliases);
    if (!alias || nml_string_set(&alias->name, name) < 0 ||
        nml_string_set(&alias->via, trace->ends > 0 ? trace->names.text : NULL) < 0) {
        return NULL;
    }
    alias->nodes = nml_trace_nodes(trace);
    return alias;
}

int nml_sysfs_read_aliases(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    int rc = 0;

    for (size_t i = 0; i < NML_COUNT(classes); i++) {
        struct nml_strings names = {0};

        nml_root_list(root, classes[i].directory, &names);
        NML_FOR_EACH (name, names) {
            struct nml_trace trace = {0};

            if (!nml_device_by_name(machine, *name) &&
                machine->aliases.count < nml_alias_schema.most_in_list) {
                classes[i].trace(root, *name, &trace);
            }
            rc = rc == 0 && trace.ends > 0 && !add(machine, *name, &trace) ? -ENOMEM : rc;
        }
        nml_strings_release(&names);
    }
    return rc;
}

static void trace_device_file(const struct nml_root *root, const char *path, dev_t device,
                              struct nml_trace *trace)
{
    const struct nml_phrase rdma = nml_rdma_name(root, path);

    if (rdma.text[0]) {
        nml_trace_rdma(root, rdma.text, trace);
    } else if (nml_string_starts_with(path, "/dev/nvidia")) {
        nml_trace_gpu(root, path + strlen("/dev/"), trace);
    } else {
        nml_trace_hardware(
            root, nml_phrase_of("sys/dev/char/%u:%u", major(device), minor(device)).text, trace);
    }
}

static int trace_path(const struct nml_root *root, const char *path, struct nml_trace *trace)
{
    struct nml_text mountinfo = {0};
    struct nml_file file;
    const int rc = nml_file_examine(root, path, &file);

    if (rc < 0) {
        return rc;
    }
    if (file.kind == NML_FILE_CHARACTER_DEVICE) {
        trace_device_file(root, path, file.device, trace);
        return 0;
    }
    if (major(file.device) == 0 && nml_root_read(root, "proc/self/mountinfo", &mountinfo) == 0) {
        nml_mount_device(nml_text_string(&mountinfo), file.mount_id, &file.device);
    }
    nml_text_release(&mountinfo);
    if (major(file.device) != 0) {
        nml_trace_disk(root, nml_disk_name(root, file.device).text, trace);
    }
    return 0;
}

static int add_process(const struct nml_root *root, const char *name, struct nml_machine *machine,
                       struct nml_error *error)
{
    struct nml_trace trace = {.ends = 1};
    struct nml_process process;
    struct nml_alias *alias;
    struct nml_idset cpus;
    int64_t pid = 0;
    const char *rest = nml_scan(name, "pid:%d", &pid);
    int count;
    int rc;

    if (!rest || *rest || pid < 1 || pid > INT_MAX) {
        return NML_FAIL(error, -EINVAL,
                        "'%s' does not name a process; write pid: and a process id, as in pid:1234",
                        name);
    }
    rc = nml_read_process(root, (int)pid, &process, error);
    if (rc == 0) {
        cpus = nml_is_confined(machine, &process) ? process.allowed_cpus
                                                  : nml_process_cpus(&process, false, &count);
        trace.nodes = nml_nodes_of_cpus(machine, &cpus);
        trace.names = nml_phrase_of("%s", process.name);
        alias = add(machine, name, &trace);
        if (alias) {
            alias->cpus = cpus;
        }
        rc = alias ? 0 : -ENOMEM;
    }
    nml_record_release(&nml_process_schema, &process);
    return rc;
}

int nml_add_alias(const struct nml_root *root, const char *name, struct nml_machine *machine,
                  struct nml_error *error)
{
    const struct nml_phrase pci = nml_pci_spelling(name);
    struct nml_trace trace = {0};
    bool found = false;
    int rc;

    if (nml_string_starts_with(name, "pid:")) {
        return add_process(root, name, machine, error);
    }
    for (size_t i = 0; !found && name[0] != '.' && !strchr(name, '/') && i < NML_COUNT(classes);
         i++) {
        found = nml_root_has(root, nml_phrase_of("%s/%s", classes[i].directory, name).text);
        if (found) {
            classes[i].trace(root, name, &trace);
        }
    }
    if (!found && pci.text[0]) {
        nml_trace_hardware(root, nml_phrase_of("%s/%s", NML_PCI_DIRECTORY, pci.text).text, &trace);
    } else if (!found && !strchr(name, '/')) {
        nml_trace_gpu(root, name, &trace);
    }
    if (!found && trace.ends == 0 && !nml_device_by_name(machine, name)) {
        rc = trace_path(root, name, &trace);
        if (rc < 0 && strchr(name, '/')) {
            return NML_FAIL(error, -EINVAL, "cannot find the device behind %s: %s",
                            nml_string_shell_word(name).text, strerror(-rc));
        }
        found = rc == 0;
    }
    return (found || trace.ends > 0) && !add(machine, name, &trace) ? -ENOMEM : 0;
}
