/* The GPUs that a program started from here would see, in its order. */
#pragma once

#include "base/error.h"
#include "discover/gpu_drivers.h"

struct nml_visible_gpus {
    /* The numbers of the machine's GPUs. The items are the caller's to free. */
    struct nml_ids numbers;
    /* The last variable that chose among them, or NULL. */
    const char *variable;
    /* CUDA may number them otherwise, and cannot safely be told not to. */
    bool order_unknown;
};

/* root is NULL for another host, where only the variables count. -EINVAL if they leave none. */
int nml_find_visible_gpus(const struct nml_root *root, const struct nml_gpus *gpus,
                          struct nml_visible_gpus *visible, struct nml_error *error);
