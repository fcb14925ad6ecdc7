/* An adapter's interrupts that are handled on a different socket from its own. */
#include <string.h>

#include "analyze/trust.h"
#include "diagnose/check.h"
#include "diagnose/kernel_options.h"
#include "model/host/topology.h"

/* Fewer far interrupts than one in this many may be a control queue, or irqbalance at work. */
#define TOLERATED_ONE_IN 4

struct routing {
    /* The CPUs of the device's socket, and those of them that may take interrupts. */
    struct nml_idset socket;
    struct nml_idset usable;
    struct nml_idset far_cpus;
    int movable;
    int far;
};

static struct nml_idset destination_of(const struct nml_irq *irq)
{
    const struct nml_idset routed = nml_idset_and(&irq->effective_cpus, &irq->allowed_cpus);

    return nml_idset_is_empty(&routed) ? irq->allowed_cpus : routed;
}

static bool is_far(const struct nml_irq *irq, const struct routing *routing)
{
    const struct nml_idset destination = destination_of(irq);

    return !irq->managed && !nml_idset_is_empty(&destination) &&
           !nml_idset_meets(&destination, &routing->socket);
}

static struct routing examine(const struct nml_snapshot *snapshot, const struct nml_device *device)
{
    const struct nml_idset own = nml_cpus_of_nodes(&snapshot->machine, &device->nodes);
    struct routing routing = {.socket = nml_cpus_of_sockets(&snapshot->machine, &own)};

    routing.usable = nml_idset_minus(&routing.socket, &snapshot->settings.isolated_cpus);
    NML_FOR_EACH (irq, device->irqs) {
        routing.movable += !irq->managed;
        if (is_far(irq, &routing)) {
            const struct nml_idset destination = destination_of(irq);

            routing.far++;
            routing.far_cpus = nml_idset_or(&routing.far_cpus, &destination);
        }
    }
    return routing;
}

/* With a queue for every CPU, those beyond the near socket's are far by design. */
static int count_misplaced(const struct routing *routing)
{
    const int room = nml_idset_count(&routing->usable);

    return room > 0 ? routing->far - NML_MAX(routing->movable - room, 0) : 0;
}

/* One adapter may be both an interface and an RDMA device. NVMe spreads its queues by design. */
static bool is_first_of_adapter(const struct nml_machine *machine, const struct nml_device *device)
{
    if (!device->pci || device->active == NML_NO || device->irqs.count == 0 ||
        (device->kind != NML_DEVICE_NETWORK && device->kind != NML_DEVICE_RDMA)) {
        return false;
    }
    for (const struct nml_device *other = machine->devices.items; other < device; other++) {
        if (other->pci && strcmp(other->pci, device->pci) == 0 && other->active != NML_NO) {
            return false;
        }
    }
    return true;
}

static void report(struct nml_check *check, const struct nml_device *device,
                   const struct routing *routing)
{
    const struct nml_measurement *latency = nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX);
    const struct nml_idset far_nodes = nml_nodes_of_cpus(check->machine, &routing->far_cpus);
    const int node = nml_idset_first(&device->nodes);
    const struct nml_point *near = latency ? nml_measurement_cell(latency, node, node) : NULL;
    const struct nml_point *far =
        latency ? nml_measurement_cell(latency, nml_idset_first(&far_nodes), node) : NULL;

    nml_check_report_on(check, NML_ADVICE, NML_CERTAIN, "device", device->name);
    nml_check_say(check, NML_SUMMARY, TR("Interrupts of %s go to another socket"), device->name);
    nml_check_say(check, NML_EVIDENCE,
                  TRN("The adapter is on %s, but %d of its %d interrupts goes to %s.",
                      "The adapter is on %s, but %d of its %d interrupts go to %s.", routing->far),
                  nml_idset_told("node", &device->nodes).text, routing->far, routing->movable,
                  nml_idset_told("CPU", &routing->far_cpus).text);
    nml_check_say(check, NML_COST,
                  TR("The packets that those CPUs handle cross the link between the sockets."));
    if (nml_point_is_reliable(near) && nml_point_is_reliable(far)) {
        nml_check_say(check, NML_COST,
                      TR("Measured: memory on the adapter's node takes %.0f ns from those CPUs, "
                         "and %.0f ns from its own."),
                      far->value, near->value);
    }
    nml_check_say(
        check, NML_REMEDY,
        TR("Route the interrupts to CPUs %s, unless the programs that use the adapter must run on "
           "the other socket. This command prints a script that routes them:"),
        nml_check_id_list(check, &routing->usable));
    nml_check_add_command(check, "numalens tune");
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    bool judged = false;

    if (!machine->devices.unknown &&
        (machine->counts.packages == 1 || machine->counts.nodes == 1)) {
        return;
    }
    if (nml_find_kernel_option(&check->snapshot->settings, "irqaffinity=").length > 0) {
        nml_check_skip(
            check, TR("irqaffinity= on the kernel command line places the interrupts on purpose"));
        return;
    }
    NML_FOR_EACH (device, machine->devices) {
        if (is_first_of_adapter(machine, device) && !nml_idset_is_empty(&device->nodes) &&
            machine->packages.count > 0) {
            const struct routing routing = examine(check->snapshot, device);
            const int misplaced = count_misplaced(&routing);

            judged = true;
            if (misplaced > 0 && misplaced * TOLERATED_ONE_IN >= routing.movable) {
                report(check, device, &routing);
            }
        }
    }
    if (!judged) {
        nml_check_skip(check, TR("no active adapter has a known node and known interrupts"));
    }
}

/* The CPU with the fewest of the device's interrupts; on its own node, if that is no worse. */
static int choose_cpu(const struct routing *routing, const struct nml_idset *own,
                      const uint16_t *loads)
{
    int chosen = nml_idset_first(&routing->usable);

    NML_FOR_EACH_ID (cpu, &routing->usable) {
        if (loads[cpu] < loads[chosen] || (loads[cpu] == loads[chosen] && nml_idset_has(own, cpu) &&
                                           !nml_idset_has(own, chosen))) {
            chosen = cpu;
        }
    }
    return chosen;
}

static int tune_device(const struct nml_snapshot *snapshot, struct nml_tunable tunable,
                       struct nml_tunables *tunables)
{
    const struct routing routing = examine(snapshot, tunable.device);
    const struct nml_idset own = nml_cpus_of_nodes(&snapshot->machine, &tunable.device->nodes);
    uint16_t loads[NML_MAX_CPUS] = {0};
    int rc = 0;

    NML_FOR_EACH (irq, tunable.device->irqs) {
        const struct nml_idset destination = destination_of(irq);

        if (nml_idset_count(&destination) == 1) {
            loads[nml_idset_first(&destination)]++;
        }
    }
    NML_FOR_EACH (irq, tunable.device->irqs) {
        if (rc == 0 && is_far(irq, &routing) && !nml_idset_is_empty(&routing.usable)) {
            tunable.id = irq->id;
            tunable.cpu = choose_cpu(&routing, &own, loads);
            loads[tunable.cpu]++;
            rc = nml_add_tunable(tunables, tunable);
        }
    }
    return rc;
}

static int find_tunables(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                         struct nml_tunables *tunables)
{
    NML_FOR_EACH (device, snapshot->machine.devices) {
        if (strcmp(device->name, finding->subject + strlen("device:")) == 0 &&
            is_first_of_adapter(&snapshot->machine, device)) {
            return tune_device(
                snapshot,
                (struct nml_tunable){.kind = NML_TUNABLE_IRQ, .finding = finding, .device = device},
                tunables);
        }
    }
    return 0;
}

const struct nml_rule nml_irqs_far_from_device_rule = {
    .id = "irqs-far-from-device",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
    .find_tunables = find_tunables,
};
