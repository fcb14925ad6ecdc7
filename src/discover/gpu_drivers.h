/* The GPUs that this process can open, in the order in which their maker's runtime numbers them. */
#pragma once

#include "model/host/gpus.h"
#include "os/root.h"

struct nml_usable_gpu {
    /* Its place among the machine's GPUs. A partitioned one is listed for each partition. */
    int number;
    /* "GPU-8932f937-...", or empty. */
    char uuid[48];
};

struct nml_usable_gpus {
    struct nml_usable_gpu items[NML_MOST_GPUS];
    int count;
};

/* Empty if no driver says. For CUDA, the order is that of CUDA_DEVICE_ORDER=PCI_BUS_ID. */
void nml_read_usable_gpus(const struct nml_root *root, const struct nml_gpus *gpus,
                          struct nml_usable_gpus *usable);
