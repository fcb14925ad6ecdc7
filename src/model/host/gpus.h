/* The GPUs that programs compute on, by the numbers that "gpu0" refers to. */
#pragma once

#include "model/host/machine.h"

#define NML_MOST_GPUS 256

/* In rising order of how sure it is that such a GPU is there to compute. */
enum nml_gpu_maker {
    NML_GPU_OTHER,
    NML_GPU_HUAWEI,
    NML_GPU_AMD,
    NML_GPU_NVIDIA,
};

struct nml_gpus {
    const struct nml_device *items[NML_MOST_GPUS];
    int count;
    enum nml_gpu_maker maker;
};

/* In bus order, as nvidia-smi has them. Of several makers' GPUs, only one's are counted. */
struct nml_gpus nml_list_gpus(const struct nml_machine *machine);

/* NML_UNKNOWN for a device that is not among them. */
int nml_gpu_number(const struct nml_gpus *gpus, const struct nml_device *device);

/* "gpu0=card1" for one of them; otherwise just the name. */
struct nml_phrase nml_device_label(const struct nml_gpus *gpus, const struct nml_device *device);
