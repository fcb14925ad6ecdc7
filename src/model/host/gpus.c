#include "model/host/gpus.h"

#include <string.h>

#include "model/host/topology.h"

/* Source: pci.ids. Hygon's DCU has AMD's programming interface. */
static const struct {
    const char *vendor;
    enum nml_gpu_maker maker;
} makers[] = {
    {"10de:", NML_GPU_NVIDIA},
    {"1002:", NML_GPU_AMD},
    {"1d94:", NML_GPU_AMD},
    {"19e5:", NML_GPU_HUAWEI},
};

static enum nml_gpu_maker maker_of(const struct nml_device *gpu)
{
    for (size_t i = 0; gpu->pci_id && i < NML_COUNT(makers); i++) {
        if (nml_string_starts_with(gpu->pci_id, makers[i].vendor)) {
            return makers[i].maker;
        }
    }
    return NML_GPU_OTHER;
}

/* The maker with the most GPUs, which leaves out a processor's own graphics or a display card. */
static enum nml_gpu_maker main_maker(const struct nml_machine *machine)
{
    int counts[NML_GPU_NVIDIA + 1] = {0};
    enum nml_gpu_maker best = NML_GPU_OTHER;

    NML_FOR_EACH (device, machine->devices) {
        counts[maker_of(device)] += device->kind == NML_DEVICE_GPU && device->pci;
    }
    for (unsigned maker = NML_GPU_OTHER + 1; maker < NML_COUNT(counts); maker++) {
        best = counts[maker] > 0 && counts[maker] >= counts[best] ? maker : best;
    }
    return best;
}

static const struct nml_device *named_by_nvidia_smi(const struct nml_machine *machine, int number)
{
    return nml_device_by_name(machine, nml_phrase_of("GPU%d", number).text);
}

struct nml_gpus nml_list_gpus(const struct nml_machine *machine)
{
    struct nml_gpus gpus = {.maker = NML_GPU_NVIDIA};

    /* nvidia-smi's own numbers hold, even if another tool shows only some of the GPUs. */
    while (gpus.count < NML_MOST_GPUS &&
           (gpus.items[gpus.count] = named_by_nvidia_smi(machine, gpus.count))) {
        gpus.count++;
    }
    if (gpus.count > 0) {
        return gpus;
    }
    gpus.maker = main_maker(machine);
    NML_FOR_EACH (device, machine->devices) {
        if (device->kind == NML_DEVICE_GPU && device->pci && maker_of(device) == gpus.maker &&
            gpus.count < NML_MOST_GPUS) {
            int at = gpus.count++;

            for (; at > 0 && strcmp(gpus.items[at - 1]->pci, device->pci) > 0; at--) {
                gpus.items[at] = gpus.items[at - 1];
            }
            gpus.items[at] = device;
        }
    }
    return gpus;
}

int nml_gpu_number(const struct nml_gpus *gpus, const struct nml_device *device)
{
    for (int i = 0; i < gpus->count; i++) {
        if (gpus->items[i] == device) {
            return i;
        }
    }
    return NML_UNKNOWN;
}

struct nml_phrase nml_device_label(const struct nml_gpus *gpus, const struct nml_device *device)
{
    const int number = nml_gpu_number(gpus, device);

    return number < 0 || nml_string_starts_with(device->name, "GPU")
               ? nml_phrase_of("%s", device->name)
               : nml_phrase_of("gpu%d=%s", number, device->name);
}
