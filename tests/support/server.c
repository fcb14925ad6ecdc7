#include "support/server.h"

#include "support/check.h"

/* The CPUs of the index-th of so many equal parts. */
static struct nml_idset part(struct server_shape shape, int index, int parts)
{
    struct nml_idset cpus = {0};

    for (int core = index * shape.cores / parts; core < (index + 1) * shape.cores / parts; core++) {
        nml_idset_add(&cpus, core);
        nml_idset_add(&cpus, shape.smt ? core + shape.cores : core);
    }
    return cpus;
}

static void add_node(struct nml_machine *machine, struct server_shape shape, int id)
{
    struct nml_node *node = nml_machine_add_node(machine, id);

    node->cpus = part(shape, id, shape.nodes);
    node->memory_bytes = 64 * NML_GIB;
    for (int to = 0; to < shape.nodes; to++) {
        const bool same_socket =
            to * shape.sockets / shape.nodes == id * shape.sockets / shape.nodes;

        assert_ok(nml_node_add_distance(node, to, to == id ? 10 : 32 - 16 * same_socket));
    }
    nml_idset_add(&machine->allowed.memory_nodes, id);
}

struct nml_snapshot *server_new(struct server_shape shape)
{
    struct nml_snapshot *server = nml_snapshot_new();
    struct nml_machine *machine = &server->machine;

    machine->cpus = machine->allowed.cpus = part(shape, 0, 1);
    machine->virtual_machine = NML_NO;
    assert_ok(nml_string_set(&machine->architecture, "x86_64"));
    for (int i = 0; i < shape.sockets; i++) {
        nml_machine_add_package(machine, i)->cpus = part(shape, i, shape.sockets);
    }
    for (int i = 0; i < shape.nodes; i++) {
        add_node(machine, shape, i);
    }
    for (int i = 0; i < shape.l3_groups; i++) {
        const struct nml_idset cpus = part(shape, i, shape.l3_groups);

        nml_machine_add_l3_group(machine, &cpus)->size_bytes = 32 * NML_MIB;
    }
    for (int i = 0; i < shape.cores; i++) {
        const struct nml_idset cpus = part(shape, i, shape.cores);
        struct nml_core *core = nml_machine_add_core(machine, &cpus);

        core->kind = NML_CORE_STANDARD;
        core->l1d_bytes = 32 * NML_KIB;
        core->l2_bytes = NML_MIB;
    }
    nml_machine_settle(machine);
    return server;
}

void server_set_processor(struct nml_snapshot *server, const char *vendor, int family, int model)
{
    assert_ok(nml_string_set(&server->machine.vendor, vendor));
    server->machine.cpu_family = family;
    server->machine.cpu_model = model;
}

void server_set_gib(struct nml_snapshot *server, const double *gib_of_each_node)
{
    NML_FOR_EACH (node, server->machine.nodes) {
        node->memory_bytes = (int64_t)(*gib_of_each_node++ * (double)NML_GIB);
    }
}

void server_set_command_line(struct nml_snapshot *server, const char *line)
{
    assert_ok(nml_string_set(&server->settings.kernel_command_line, line));
}

struct nml_measurement *server_add_measurement(struct nml_snapshot *server,
                                               enum nml_measurement_kind kind)
{
    struct nml_measurement *measurement =
        nml_record_add(&nml_measurement_schema, &server->measurements);

    measurement->kind = kind;
    assert_ok(nml_string_set(&measurement->unit, nml_kind_of(kind)->unit));
    return measurement;
}

struct nml_point *server_add_cell(struct nml_measurement *matrix, int cpu_node, int memory_node,
                                  double value)
{
    struct nml_point *point = nml_record_add(&nml_point_schema, &matrix->points);

    point->cpu_node = cpu_node;
    point->memory_node = memory_node;
    point->value = value;
    point->low = 0.99 * value;
    point->high = 1.01 * value;
    return point;
}
