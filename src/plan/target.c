#include "plan/target.h"

#include <stdlib.h>
#include <string.h>

#include "import/scan.h"
#include "model/host/gpus.h"
#include "model/host/topology.h"

static const struct nml_device *find_gpu(const struct nml_machine *machine, int64_t number)
{
    const struct nml_gpus gpus = nml_list_gpus(machine);

    return number < gpus.count ? gpus.items[number] : NULL;
}

static const struct nml_device *find_device(const struct nml_machine *machine, const char *name)
{
    const struct nml_phrase pci = nml_pci_spelling(name);
    const struct nml_device *named = nml_device_by_name(machine, name);
    int64_t numbers[2];
    const char *rest = nml_scan(name, "gpu%d", &numbers[0]);

    NML_FOR_EACH (device, machine->devices) {
        named = !named && device->pci && strcmp(device->pci, pci.text) == 0 ? device : named;
    }
    if (!named && rest && !*rest) {
        return find_gpu(machine, numbers[0]);
    }
    /* hwloc's XML has only the controller of a disk. */
    if (!named && machine->aliases.unknown &&
        nml_scan(name, "nvme%dn%d", &numbers[0], &numbers[1])) {
        return nml_device_by_name(machine, nml_phrase_of("nvme%lld", (long long)numbers[0]).text);
    }
    return named;
}

/* *device stays NULL for an alias. */
static bool look_up(const struct nml_machine *machine, const char *name, struct nml_target *target,
                    const struct nml_device **device)
{
    NML_FOR_EACH (alias, machine->aliases) {
        if (strcmp(alias->name, name) == 0) {
            target->nodes = alias->nodes;
            target->cpus = alias->cpus;
            if (alias->via && strcmp(alias->via, name) != 0) {
                target->via = alias->via;
            }
            return true;
        }
    }
    name += nml_string_starts_with(name, "/dev/") ? strlen("/dev/") : 0;
    *device = find_device(machine, name);
    if (*device) {
        target->nodes = (*device)->nodes;
    }
    return *device != NULL;
}

static int fail_for_unknown_name(const struct nml_machine *machine, const char *name,
                                 struct nml_error *error)
{
    const struct nml_gpus gpus = nml_list_gpus(machine);
    struct nml_phrase names = {{0}};

    NML_FOR_EACH (device, machine->devices) {
        nml_phrase_append(&names, " ", nml_device_label(&gpus, device).text);
    }
    NML_FOR_EACH (alias, machine->aliases) {
        nml_phrase_append(&names, " ", alias->name);
    }
    if (!names.text[0]) {
        return NML_FAIL(error, -EINVAL,
                        "there is no device named %s; no devices are known on this machine",
                        nml_string_shell_word(name).text);
    }
    return NML_FAIL(error, -EINVAL, "there is no device named %s; the known devices are: %s",
                    nml_string_shell_word(name).text, names.text);
}

static const char *why_no_node(const struct nml_machine *machine, const struct nml_device *device)
{
    if (device && !device->cpus.unknown) {
        return "nvidia-smi gives only its CPUs, so add the output of lscpu -e";
    }
    /* Only a live host or a dump has aliases, and there the kernel was asked. */
    if (device && device->nodeless != NML_YES && machine->aliases.unknown) {
        return "the input does not give it (the whole output of lstopo does, if firmware reports "
               "it)";
    }
    return "the firmware does not report it, or it is not backed by local hardware";
}

int nml_find_target(const struct nml_machine *machine, const char *name, struct nml_target *target,
                    struct nml_error *error)
{
    const struct nml_device *device = NULL;
    char *printable = NULL;
    bool found;

    *target = (struct nml_target){0};
    /* The snapshot's names were made printable too. */
    if (nml_string_set(&printable, name) < 0) {
        return -ENOMEM;
    }
    found = look_up(machine, printable, target, &device);
    free(printable);
    if (!found) {
        return fail_for_unknown_name(machine, name, error);
    }
    if (nml_idset_is_empty(&target->nodes) && machine->counts.nodes != 1) {
        return NML_FAIL(error, -ENOSPC, "the node of %s is unknown: %s",
                        nml_string_shell_word(name).text, why_no_node(machine, device));
    }
    return 0;
}

static int find_named(const struct nml_machine *machine, const struct nml_plan_request *request,
                      const char *name, struct nml_target *target, struct nml_error *error)
{
    const int rc = nml_find_target(machine, name, target, error);

    if (rc == -EINVAL) {
        nml_error_set(error, "%s: %s", request->names->near, error->message);
    } else if (rc == -ENOSPC) {
        nml_error_set(error, "%s; choose a node with %s instead", error->message,
                      request->names->nodes);
    }
    return rc;
}

int nml_find_request_target(const struct nml_machine *machine,
                            const struct nml_plan_request *request, struct nml_target *target,
                            struct nml_error *error)
{
    struct nml_idset common_nodes = nml_node_ids(machine);
    struct nml_idset common_socket = nml_cpus_of_nodes(machine, &common_nodes);
    struct nml_idset all_nodes = {0};
    struct nml_phrase places = {{0}};

    if (request->near.count == 1) {
        return find_named(machine, request, request->near.names[0], target, error);
    }
    *target = (struct nml_target){0};
    for (int i = 0; i < request->near.count; i++) {
        const char *name = request->near.names[i];
        struct nml_target one;
        const int rc = find_named(machine, request, name, &one, error);
        const struct nml_idset cpus = nml_cpus_of_nodes(machine, &one.nodes);
        const struct nml_idset socket = nml_cpus_of_sockets(machine, &cpus);

        if (rc < 0) {
            return rc;
        }
        target->cpus = nml_idset_or(&target->cpus, &one.cpus);
        all_nodes = nml_idset_or(&all_nodes, &one.nodes);
        common_nodes = nml_idset_and(&common_nodes, &one.nodes);
        common_socket = nml_idset_and(&common_socket, &socket);
        nml_phrase_append(&places, ", ",
                          nml_phrase_of("%s is on %s", nml_string_shell_word(name).text,
                                        nml_idset_named("node", &one.nodes).text)
                              .text);
    }
    if (!nml_idset_is_empty(&common_nodes) || machine->counts.nodes == 1) {
        target->nodes = common_nodes;
        return 0;
    }
    common_nodes = nml_nodes_of_cpus(machine, &common_socket);
    target->nodes = nml_idset_and(&all_nodes, &common_nodes);
    return nml_idset_is_empty(&target->nodes)
               ? NML_FAIL(error, -ENOSPC,
                          "no CPU is near all of them, since they are not in one socket: %s; "
                          "name only the one that matters most, or use devices of one socket",
                          places.text)
               : 0;
}
