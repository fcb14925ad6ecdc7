/* ibstat, and its sibling ibstatus: the state and rate of an RDMA device's ports. */
#include "import/paste.h"

#include <string.h>
#include <strings.h>

#define MOST_IDLE_LINES 10

struct port {
    enum nml_tristate active;
    double rate_gbit;
    struct nml_phrase link_layer;
};

static const char *find_name(const char *line)
{
    static const char *const openings[] = {"CA '", "CA: '", "Infiniband device '"};

    for (size_t i = 0; i < NML_COUNT(openings); i++) {
        const char *name = nml_scan(line, openings[i]);

        if (name && *name != '\'' && strchr(name, '\'')) {
            return name;
        }
    }
    return NULL;
}

static bool claims(const struct nml_paste *paste)
{
    return find_name(paste->line) != NULL;
}

static int end_port(struct nml_device *device, struct port *port)
{
    /* If only the rate was pasted, assume that the port is in use. */
    const bool active = port->active != NML_NO;
    const int rc =
        port->active || port->rate_gbit > 0
            ? nml_device_add_port(device, active, port->rate_gbit,
                                  port->link_layer.text[0] ? port->link_layer.text : NULL)
            : 0;

    *port = (struct port){0};
    return rc;
}

static bool note_field(const char *line, struct port *port)
{
    struct nml_phrase key;
    const char *value = nml_split_field(line, &key);

    if (value && strcasecmp(key.text, "State") == 0) {
        port->active = nml_tristate_of(strcasestr(value, "Active") != NULL);
        return true;
    }
    if (value && strcasecmp(key.text, "Rate") == 0) {
        return nml_scan(value, "%f", &port->rate_gbit);
    }
    return (strcmp(key.text, "Link layer") == 0 || strcmp(key.text, "link_layer") == 0) &&
           nml_scan(value, "%w", &port->link_layer);
}

static int read_ibstat(struct nml_paste *paste)
{
    struct nml_machine *machine = &paste->part->machine;
    const char *name = find_name(paste->line);
    const struct nml_idset nodes = {.unknown = true};
    struct port port = {0};
    int64_t number;
    int rc = nml_machine_add_device(machine, NML_DEVICE_RDMA,
                                    nml_phrase_of("%.*s", (int)strcspn(name, "'"), name).text, NULL,
                                    &nodes);

    nml_paste_use(paste);
    while (rc == 0 && nml_paste_next(paste) && !claims(paste) &&
           paste->idle_lines <= MOST_IDLE_LINES) {
        if (nml_scan(paste->line, "Port %d :", &number)) {
            nml_paste_use(paste);
            rc = end_port(machine->devices.items, &port);
        } else if (note_field(paste->line, &port)) {
            nml_paste_use(paste);
        }
    }
    return rc < 0 ? rc : end_port(machine->devices.items, &port);
}

const struct nml_importer nml_ibstat_importer = {"ibstat", claims, read_ibstat};
