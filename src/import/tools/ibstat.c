/* ibstat, and its sibling ibstatus: the state and rate of an RDMA device's ports. */
#include <string.h>
#include <strings.h>

#include "import/tools/pasted_device.h"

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

static bool is_other_field(const char *line)
{
    static const char keys[] =
        "CA type|Number of ports|Firmware version|Hardware version|Node GUID|System image GUID|"
        "Physical state|Base lid|LMC|SM lid|Capability mask|Port GUID|default gid|base lid|sm lid|"
        "phys state";
    struct nml_phrase key;

    return nml_split_field(line, &key) && nml_string_has_word(keys, "|", key.text);
}

/* Returns 1 if the device was listed before. ibstatus names it again for each further port. */
static int begin_device(struct nml_paste *paste, struct nml_device_finder *finder,
                        struct nml_device **device)
{
    const char *start = find_name(paste->line);
    const char *end = strchr(start, '\'');
    const struct nml_phrase name = nml_phrase_of("%.*s", (int)(end - start), start);
    struct nml_device *listed;
    int64_t port = 1;

    if (nml_paste_find_device(paste, finder, name.text, &listed) < 0) {
        return -ENOMEM;
    }
    if (!nml_scan(end, "' port %d", &port) && nml_scan(paste->line, "CA:")) {
        nml_scan(nml_paste_peek(paste, 1), "Port %d :", &port);
    }
    if (listed && (listed != *device || port == 1)) {
        return 1;
    }
    nml_paste_use(paste);
    return listed ? 0 : nml_paste_add_device(paste, NML_DEVICE_RDMA, name.text, NULL, device);
}

static int read_ibstat(struct nml_paste *paste)
{
    struct nml_device_finder finder = {0};
    struct nml_device *device = NULL;
    struct port port = {0};
    int64_t number;
    int rc = begin_device(paste, &finder, &device);

    while (rc == 0 && nml_paste_next(paste) && paste->idle_lines <= MOST_IDLE_LINES) {
        if (claims(paste)) {
            rc = end_port(device, &port);
            rc = rc < 0 ? rc : begin_device(paste, &finder, &device);
        } else if (nml_scan(paste->line, "Port %d :", &number)) {
            nml_paste_use(paste);
            rc = end_port(device, &port);
        } else if (note_field(paste->line, &port) || is_other_field(paste->line)) {
            nml_paste_use(paste);
        }
    }
    nml_device_finder_release(&finder);
    return rc < 0 ? rc : end_port(device, &port);
}

const struct nml_importer nml_ibstat_importer = {"ibstat", claims, read_ibstat};
