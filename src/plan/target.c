#include "plan/target.h"

#include <string.h>

#include "import/scan.h"
#include "model/host/topology.h"

/* "gpu2": counted in the order of the bus, as nvidia-smi does. */
static const struct nml_device *find_gpu(const struct nml_machine *machine, int64_t index)
{
    NML_FOR_EACH (device, machine->devices) {
        int64_t before = 0;

        NML_FOR_EACH (other, machine->devices) {
            before += other->kind == NML_DEVICE_GPU && other->pci && device->pci &&
                      strcmp(other->pci, device->pci) < 0;
        }
        if (device->kind == NML_DEVICE_GPU && device->pci && before == index) {
            return device;
        }
    }
    return NULL;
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

static bool look_up(const struct nml_machine *machine, const char *name, struct nml_target *target)
{
    const struct nml_device *device;

    NML_FOR_EACH (alias, machine->aliases) {
        if (strcmp(alias->name, name) == 0) {
            target->nodes = alias->nodes;
            target->cpus = alias->cpus;
            if (alias->via && strcmp(alias->via, name) != 0) {
                target->label = nml_phrase_of("%.200s (%.200s)", name, alias->via);
            }
            return true;
        }
    }
    name += nml_string_starts_with(name, "/dev/") ? strlen("/dev/") : 0;
    device = find_device(machine, name);
    if (device) {
        target->nodes = device->nodes;
    }
    return device != NULL;
}

int nml_find_target(const struct nml_machine *machine, const char *name, struct nml_target *target,
                    struct nml_error *error)
{
    struct nml_phrase names = {{0}};
    struct nml_phrase wanted = nml_phrase_of("%s", name);

    /* The snapshot's names have been through this too. */
    nml_string_make_printable(wanted.text);
    *target = (struct nml_target){.label = wanted};
    if (!look_up(machine, wanted.text, target)) {
        NML_FOR_EACH (device, machine->devices) {
            nml_phrase_append(&names, " ", device->name);
        }
        NML_FOR_EACH (alias, machine->aliases) {
            nml_phrase_append(&names, " ", alias->name);
        }
        return NML_FAIL(error, -EINVAL, "--near %s: there is no such device here; %s%s",
                        nml_string_shell_word(name).text,
                        names.text[0] ? "there are: " : "none is known", names.text);
    }
    if (nml_idset_is_empty(&target->nodes) && machine->counts.nodes != 1) {
        return NML_FAIL(
            error, -ENOSPC,
            "the node of %s is unknown: firmware gives none, or no local hardware is behind "
            "it; choose one with --nodes",
            target->label.text);
    }
    return 0;
}
