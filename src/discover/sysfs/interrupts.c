#include "discover/sysfs/interrupts.h"

#include <stdlib.h>

#include "discover/sysfs/sysfs.h"
#include "discover/trace.h"
#include "import/scan.h"
#include "os/tasks.h"

#define MOST_VECTORS 2048
/* An idle queue fires a few times a second, and a loaded one thousands of times. */
#define BUSY_PER_SECOND 200

static void read_affinity(const struct nml_root *root, int irq, const char *name,
                          struct nml_idset *cpus)
{
    const struct nml_phrase path = nml_phrase_of("proc/irq/%d/%s", irq, name);

    if (nml_root_read_list(root, nml_phrase_of("%s_list", path.text).text, cpus) < 0) {
        nml_root_read_mask(root, path.text, cpus);
    }
}

/* Its MSI vectors or, without any, its one line. */
static int list_irqs(const struct nml_root *root, const char *pci, struct nml_ids *irqs)
{
    const struct nml_phrase directory = nml_phrase_of("%s/%s", NML_PCI_DIRECTORY, pci);
    int64_t line;

    if (nml_list_numbers(root, nml_phrase_of("%s/msi_irqs", directory.text).text, MOST_VECTORS,
                         irqs) == -ENOMEM) {
        return -ENOMEM;
    }
    line =
        irqs->count > 0 ? 0 : nml_root_number(root, nml_phrase_of("%s/irq", directory.text).text);
    return line > 0 && line <= INT_MAX ? nml_ids_add(irqs, (int)line) : 0;
}

static int add_irq(const struct nml_root *root, int id, struct nml_device *device)
{
    struct nml_idset allowed = {.unknown = true};
    struct nml_irq *irq;

    read_affinity(root, id, "smp_affinity", &allowed);
    if (allowed.unknown) {
        return 0;
    }
    irq = nml_record_add(&nml_irq_schema, &device->irqs);
    if (!irq) {
        return -ENOMEM;
    }
    irq->id = id;
    irq->allowed_cpus = allowed;
    read_affinity(root, id, "effective_affinity", &irq->effective_cpus);
    /* In a dump, a file's permissions are not the kernel's. */
    irq->managed = root->live && nml_root_is_read_only(
                                     root, nml_phrase_of("proc/irq/%d/smp_affinity_list", id).text);
    return 0;
}

int nml_read_irqs(const struct nml_root *root, struct nml_device *device)
{
    struct nml_ids irqs = {0};
    int rc = list_irqs(root, device->pci, &irqs);

    NML_FOR_EACH (irq, irqs) {
        rc = rc < 0 ? rc : add_irq(root, *irq, device);
    }
    free(irqs.items);
    return rc;
}

/* /proc/interrupts has a column for each CPU, and takes far longer on a large machine. */
int nml_read_irq_counts(const struct nml_root *root, struct nml_irq_counts *counts)
{
    struct nml_phrase uptime = {{0}};
    struct nml_text stat = {0};
    const char *rest = NULL;
    int64_t count;
    int rc = 0;

    *counts = (struct nml_irq_counts){0};
    nml_root_read_word(root, "proc/uptime", &uptime);
    if (nml_scan(uptime.text, "%f", &counts->uptime_seconds) &&
        nml_root_read(root, "proc/stat", &stat) == 0) {
        /* The first number is the total. */
        rest = nml_scan(nml_find_field(nml_text_string(&stat), "intr"), "%d", &count);
    }
    while (rc == 0 && rest && *rest++ == ' ' && nml_string_take_number(&rest, &count) == 0) {
        int64_t *slot = NML_LIST_ADD(&counts->counts);

        rc = slot ? (*slot = count, 0) : -ENOMEM;
    }
    nml_text_release(&stat);
    return rc;
}

static int list_busy_irqs(const struct nml_root *root, const struct nml_irq_counts *then,
                          struct nml_ids *busy)
{
    struct nml_irq_counts now;
    int rc = nml_read_irq_counts(root, &now);
    const double least = BUSY_PER_SECOND * (now.uptime_seconds - then->uptime_seconds);

    /* Number 0 is the timer. */
    for (size_t irq = 1; rc == 0 && least > 0 && irq < now.counts.count; irq++) {
        const int64_t before = irq < then->counts.count ? then->counts.items[irq] : 0;

        rc = (double)(now.counts.items[irq] - before) >= least ? nml_ids_add(busy, (int)irq) : 0;
    }
    free(now.counts.items);
    return rc;
}

/* Takes the interrupts out of `busy`, since an interface and an RDMA device may share them. */
static int add_adapter(const struct nml_root *root, const char *directory, const char *name,
                       struct nml_ids *busy, struct nml_load *load)
{
    struct nml_trace trace = {0};
    struct nml_ids irqs = {0};
    struct nml_idset cpus = {0};
    struct nml_busy_adapter *adapter;
    size_t kept = 0;
    int rc;

    nml_trace_hardware(root, nml_phrase_of("%s/%s", directory, name).text, &trace);
    rc = trace.pci.text[0] ? list_irqs(root, trace.pci.text, &irqs) : 0;
    NML_FOR_EACH (irq, *busy) {
        struct nml_idset routed = {0};

        if (!nml_ids_have(&irqs, *irq)) {
            busy->items[kept++] = *irq;
            continue;
        }
        read_affinity(root, *irq, "effective_affinity", &routed);
        if (nml_idset_is_empty(&routed)) {
            read_affinity(root, *irq, "smp_affinity", &routed);
        }
        /* A wider mask does not say which of its CPUs is interrupted. */
        cpus = nml_idset_count(&routed) == 1 ? nml_idset_or(&cpus, &routed) : cpus;
    }
    busy->count = kept;
    free(irqs.items);
    if (rc < 0 || nml_idset_is_empty(&cpus) ||
        load->busy_adapters.count == nml_busy_adapter_schema.most_in_list) {
        return rc;
    }
    adapter = nml_record_add(&nml_busy_adapter_schema, &load->busy_adapters);
    if (!adapter) {
        return -ENOMEM;
    }
    adapter->cpus = cpus;
    return nml_string_set(&adapter->name, name);
}

int nml_read_busy_adapters(const struct nml_root *root, const struct nml_irq_counts *then,
                           struct nml_load *load)
{
    static const char *const directories[] = {"sys/class/net", "sys/class/infiniband"};
    struct nml_ids busy = {0};
    int rc = list_busy_irqs(root, then, &busy);

    nml_records_clear(&nml_busy_adapter_schema, &load->busy_adapters);
    for (size_t i = 0; busy.count > 0 && i < NML_COUNT(directories); i++) {
        struct nml_strings names = {0};

        nml_root_list(root, directories[i], &names);
        NML_FOR_EACH (name, names) {
            rc = rc < 0 || busy.count == 0 ? rc
                                           : add_adapter(root, directories[i], *name, &busy, load);
        }
        nml_strings_release(&names);
    }
    load->busy_adapters.unknown = load->busy_adapters.count == 0;
    free(busy.items);
    return rc;
}
