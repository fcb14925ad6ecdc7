/* A container or a Slurm job sees every GPU in sysfs, but can open only its own. */
#include "discover/gpu_drivers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "discover/trace.h"

#define KFD_DIRECTORY "sys/class/kfd/kfd/topology/nodes"

static void add(struct nml_usable_gpus *usable, int number, const char *uuid)
{
    if (usable->count < NML_MOST_GPUS) {
        struct nml_usable_gpu *gpu = &usable->items[usable->count++];

        gpu->number = number;
        (void)snprintf(gpu->uuid, sizeof(gpu->uuid), "%.47s", uuid);
    }
}

/* Source: kernel-open/nvidia/nv-procfs.c in NVIDIA's open-gpu-kernel-modules. */
static void read_nvidia(const struct nml_root *root, const struct nml_gpus *gpus,
                        struct nml_usable_gpus *usable)
{
    /* On a host without a display, the device files appear only when CUDA first starts. */
    const bool has_files = nml_root_has(root, "dev/nvidiactl");
    struct nml_text text = {0};

    for (int i = 0; i < gpus->count && gpus->items[i]->pci; i++) {
        const struct nml_phrase path =
            nml_phrase_of("%s/%s/information", NML_NVIDIA_DIRECTORY, gpus->items[i]->pci);

        if (nml_root_read(root, path.text, &text) == 0) {
            const char *fields = nml_text_string(&text);
            const long long minor = nml_field_number(fields, "Device Minor");

            if (strcmp(nml_field_phrase(fields, "GPU Excluded").text, "Yes") != 0 &&
                (!has_files ||
                 nml_root_may_use(root, nml_phrase_of("dev/nvidia%lld", minor).text))) {
                add(usable, i, nml_field_phrase(fields, "GPU UUID").text);
            }
        }
    }
    nml_text_release(&text);
}

/* Source: libhsakmt/src/topology.c and amd_filter_device.cpp in ROCm's ROCR-Runtime. */
static void add_kfd_node(const struct nml_root *root, const struct nml_gpus *gpus,
                         const char *fields, struct nml_usable_gpus *usable)
{
    const long long minor = nml_field_number(fields, "drm_render_minor");
    const int64_t location = nml_field_number(fields, "location_id");
    const int64_t domain = NML_MAX(nml_field_number(fields, "domain"), 0);
    const char *id = nml_find_field(fields, "unique_id");
    /* Without the function's number, which the driver uses to tell partitions apart. */
    const struct nml_phrase slot = nml_phrase_of(
        "%04x:%02x:%02x.", (unsigned)domain, (unsigned)location >> 8, (unsigned)location >> 3 & 31);

    for (int i = 0; minor > 0 && i < gpus->count && gpus->items[i]->pci; i++) {
        if (nml_string_starts_with(gpus->items[i]->pci, slot.text) &&
            nml_root_may_use(root, nml_phrase_of("dev/dri/renderD%lld", minor).text)) {
            add(usable, i, id ? nml_phrase_of("GPU-%016llx", strtoull(id, NULL, 10)).text : "");
            return;
        }
    }
}

static void read_kfd(const struct nml_root *root, const struct nml_gpus *gpus,
                     struct nml_usable_gpus *usable)
{
    struct nml_idset nodes = {0};
    struct nml_text text = {0};

    nml_root_list_ids(root, KFD_DIRECTORY, "", NML_MAX_CPUS, &nodes);
    NML_FOR_EACH_ID (node, &nodes) {
        nml_root_read(root, nml_phrase_of("%s/%d/properties", KFD_DIRECTORY, node).text, &text);
        add_kfd_node(root, gpus, nml_text_string(&text), usable);
    }
    nml_text_release(&text);
}

void nml_read_usable_gpus(const struct nml_root *root, const struct nml_gpus *gpus,
                          struct nml_usable_gpus *usable)
{
    usable->count = 0;
    if (gpus->maker == NML_GPU_NVIDIA) {
        read_nvidia(root, gpus, usable);
    } else if (gpus->maker == NML_GPU_AMD) {
        read_kfd(root, gpus, usable);
    }
}
