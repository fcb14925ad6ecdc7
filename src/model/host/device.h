/* Adapters, disks and GPUs, and how each is attached. */
#pragma once

#include "model/schema.h"

enum nml_device_kind {
    NML_DEVICE_UNKNOWN,
    NML_DEVICE_NETWORK,
    NML_DEVICE_RDMA,
    NML_DEVICE_NVME,
    NML_DEVICE_GPU,
    /* From a paste: a card of another kind, or one whose kind is not shown. */
    NML_DEVICE_OTHER,
};

/* A PCIe link as it trained, and the best that each of its two ends can do. */
struct nml_pcie_link {
    double speed_gts;
    int width;
    double device_speed_gts;
    int device_width;
    double slot_speed_gts;
    int slot_width;
    /* For a source that says that the device can do more, but not how much. */
    enum nml_tristate speed_downgraded;
    enum nml_tristate width_downgraded;
    struct json_t *foreign;
};

struct nml_irq {
    int id;
    struct nml_idset allowed_cpus;
    /* Where it is routed. After a change, that follows only with the next interrupt. */
    struct nml_idset effective_cpus;
    /* The kernel places it, and refuses changes. */
    bool managed;
    struct json_t *foreign;
};

struct nml_device {
    char *name;
    enum nml_device_kind kind;
    char *pci;
    /* Of a GPU: its vendor and model, as in "10de:2330". */
    char *pci_id;
    /* From the root down: "pci0000:c0/0000:c0:01.1/0000:c1:00.0". */
    char *pci_bridges;
    struct nml_idset nodes;
    /* Yes if the kernel says that it has no node; unknown if the source does not say. */
    enum nml_tristate nodeless;
    /* The CPUs near it, as nvidia-smi lists them: a cpuset or the column's width may hide some. */
    struct nml_idset cpus;
    /* Of a GPU, for a source that says this without giving every adapter's node. */
    enum nml_tristate rdma_on_node;
    /* Of a GPU, for a source without bridges: the adapters on its nearest PCIe switch. */
    struct nml_strings rdma_on_switch;
    struct nml_pcie_link pcie;
    /* The data rate of an adapter's link, for a source that gives neither speed nor width. */
    double pcie_gbit;
    /* Whether a port is up, and the signalling rate of the slowest one that is. */
    enum nml_tristate active;
    double rate_gbit;
    /* "InfiniBand" or "Ethernet", of an RDMA device. */
    char *link_layer;
    NML_LIST(struct nml_irq) irqs;
    struct json_t *foreign;
};

/* Another name that leads to hardware: a bond, a VLAN, a disk, a file's path, or "pid:N". */
struct nml_alias {
    char *name;
    /* The hardware behind it, as text for messages. */
    char *via;
    struct nml_idset nodes;
    /* Of a process. */
    struct nml_idset cpus;
    struct json_t *foreign;
};

extern const struct nml_schema nml_alias_schema;
extern const struct nml_schema nml_device_schema;
extern const struct nml_schema nml_irq_schema;
extern const struct nml_names nml_device_kind_names;

/* Whether the source knew it only by its PCI address. */
bool nml_device_is_nameless(const struct nml_device *device);

/* Takes one of an RDMA device's ports into account. link_layer may be NULL. */
int nml_device_add_port(struct nml_device *device, bool active, double rate_gbit,
                        const char *link_layer);

/* "0000:c1:00.0" for that, for "C1:00.0" and for nvidia-smi's "00000000:C1:00.0". Empty for no
 * address. */
struct nml_phrase nml_pci_spelling(const char *text);

/* The data rate of the port, without the overhead of its line code; NaN if unknown. */
double nml_port_data_gbit(const struct nml_device *device);

/* The same for a PCIe link, in each direction. */
double nml_pcie_data_gbit(double speed_gts, int width);
