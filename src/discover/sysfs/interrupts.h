/* Where devices' interrupts go, and which adapters raise many. */
#pragma once

#include "model/snapshot.h"
#include "os/root.h"

/* Of a device with a PCI address. */
int nml_read_irqs(const struct nml_root *root, struct nml_device *device);

/* How often each interrupt has fired, by its number. As {0}, it describes the moment of boot. */
struct nml_irq_counts {
    NML_LIST(int64_t) counts;
    double uptime_seconds;
};

/* The list's items are the caller's to free. Without the files, it stays empty. */
int nml_read_irq_counts(const struct nml_root *root, struct nml_irq_counts *counts);

/* Replaces load->busy_adapters by those that have been busy since `then`. */
int nml_read_busy_adapters(const struct nml_root *root, const struct nml_irq_counts *then,
                           struct nml_load *load);
