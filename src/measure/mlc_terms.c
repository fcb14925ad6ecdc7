#include "measure/mlc_terms.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "import/scan.h"

#define MOST_DELAYS 1000
#define LARGEST_BUFFER_BYTES (NML_GIB << 14)

/* MLC counts an ordinary store as a read and a write; our kernels make that read explicitly. */
static const struct {
    int type;
    enum nml_traffic traffic;
    /* The type that an -o file uses for the same traffic over two nodes. */
    int two_node_type;
} types[] = {
    {2, NML_TRAFFIC_2_1, 0},    {3, NML_TRAFFIC_3_1, 23},   {5, NML_TRAFFIC_1_1, 0},
    {6, NML_TRAFFIC_WRITE, 0},  {7, NML_TRAFFIC_TRIAD, 27}, {8, NML_TRAFFIC_COPY, 0},
    {10, NML_TRAFFIC_TRIAD, 0}, {11, NML_TRAFFIC_3_1, 0},   {0, NML_TRAFFIC_READ, 21},
};

int nml_mlc_add_delay(struct nml_load_request *load, int64_t delay)
{
    size_t *slot = NML_LIST_ADD(&load->delays);

    if (slot) {
        *slot = (size_t)delay * NML_CYCLES_PER_MLC_DELAY;
    }
    return slot ? 0 : -ENOMEM;
}

int nml_mlc_usual_delays(struct nml_load_request *load)
{
    static const int delays[] = {0,   2,    8,    15,   50,   100,  200,  300,  400,  500,
                                 700, 1000, 1300, 1700, 2500, 3500, 5000, 9000, 20000};
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(delays); i++) {
        rc = nml_mlc_add_delay(load, delays[i]);
    }
    return rc;
}

static enum nml_traffic traffic_of(int64_t type, bool two_nodes)
{
    for (size_t i = 0; type > 0 && i < NML_COUNT(types); i++) {
        if (type == (two_nodes ? types[i].two_node_type : types[i].type)) {
            return types[i].traffic;
        }
    }
    return NML_TRAFFIC_UNKNOWN;
}

enum nml_traffic nml_mlc_traffic(int64_t type)
{
    return traffic_of(type, false);
}

int nml_mlc_parse_size(const char *text, int64_t *bytes)
{
    const bool bare = !text[strspn(text, "0123456789.")];

    return nml_parse_size(nml_phrase_of("%s%s", text, bare ? "K" : "").text, bytes) == 0 &&
                   *bytes >= NML_SMALLEST_BUFFER_BYTES && *bytes <= LARGEST_BUFFER_BYTES
               ? 0
               : -EINVAL;
}

int nml_mlc_read_delays(const struct nml_strings *lines, struct nml_load_request *load,
                        struct nml_error *error)
{
    for (size_t i = 0; i < lines->count; i++) {
        int64_t delay = 0;
        const char *rest = nml_scan(lines->items[i], "%d", &delay);

        if (!lines->items[i][0] || lines->items[i][0] == '#') {
            continue;
        }
        if (!rest || *rest || delay > NML_LONGEST_MLC_DELAY || load->delays.count == MOST_DELAYS) {
            return NML_FAIL(error, -EINVAL,
                            "line %zu: each line must be one delay from 0 to %d, and the file may "
                            "have at most %d delays",
                            i + 1, NML_LONGEST_MLC_DELAY, MOST_DELAYS);
        }
        if (nml_mlc_add_delay(load, delay) < 0) {
            return -ENOMEM;
        }
    }
    return load->delays.count
               ? 0
               : NML_FAIL(error, -EINVAL, "the file has no delays; write one on each line");
}

/* cpus is the line's first word, and rest what follows it. Returns NULL, or what is wrong. */
static const char *read_team(const char *cpus, const char *rest, struct nml_load_team *team)
{
    struct nml_phrase type;
    struct nml_phrase order;
    struct nml_phrase size;
    int64_t number = 0;
    int64_t nodes[2] = {0};
    int64_t percent = 0;
    const char *place = nml_scan(rest, " %w %w %w", &type, &order, &size);
    const char *second = nml_scan(place, " dram %d", &nodes[0]);
    const bool two_nodes = second && *second;
    const char *end = two_nodes ? nml_scan(second, " dram %d %d", &nodes[1], &percent) : second;

    if (place && strstr(place, "pmem")) {
        return "pmem is not implemented";
    }
    if (!end || *end || percent > 100 || NML_MAX(nodes[0], nodes[1]) >= NML_MAX_NODES ||
        nml_idset_parse_list(cpus, &team->cpus) < 0 || nml_idset_is_empty(&team->cpus) ||
        nml_mlc_parse_size(size.text, &team->thread_bytes) < 0) {
        return "expected 'CPUS TYPE seq|rand KIB dram NODE', such as '0-7 R seq 40000 dram 1'";
    }
    team->shuffled = strcmp(order.text, "rand") == 0;
    if (!team->shuffled && strcmp(order.text, "seq") != 0) {
        return "the order must be seq or rand";
    }
    end = nml_scan(type.text, "W%d", &number);
    team->traffic = end && !*end ? traffic_of(number, two_nodes) : NML_TRAFFIC_UNKNOWN;
    team->traffic = strcmp(type.text, "R") == 0 && !two_nodes ? NML_TRAFFIC_READ : team->traffic;
    team->nodes[0] = (int)nodes[percent == 100];
    team->nodes[1] = (int)nodes[1];
    team->second_percent = (int)percent % 100;
    return team->traffic ? NULL
                         : "this traffic type is not implemented; use R, or W followed "
                           "by " NML_MLC_TRAFFIC_TYPES "; with two nodes, use W21, W23 or W27";
}

int nml_mlc_read_teams(const struct nml_strings *lines, struct nml_load_request *load,
                       struct nml_error *error)
{
    struct nml_idset taken = {0};

    for (size_t i = 0; i < lines->count; i++) {
        struct nml_load_team team = {0};
        const char *fault;
        char *cpus;

        if (!lines->items[i][0] || lines->items[i][0] == '#') {
            continue;
        }
        /* A list such as 0,2,4,... can be too long for a phrase. */
        cpus = strndup(lines->items[i], strcspn(lines->items[i], " "));
        if (!cpus) {
            return -ENOMEM;
        }
        fault = read_team(cpus, lines->items[i] + strlen(cpus), &team);
        free(cpus);
        if (fault || nml_idset_meets(&taken, &team.cpus)) {
            return NML_FAIL(error, -EINVAL, "line %zu: %s", i + 1,
                            fault ? fault : "one of these CPUs is already used on an earlier line");
        }
        taken = nml_idset_or(&taken, &team.cpus);
        if (!NML_LIST_ADD(&load->teams)) {
            return -ENOMEM;
        }
        load->teams.items[load->teams.count - 1] = team;
    }
    return load->teams.count
               ? 0
               : NML_FAIL(
                     error, -EINVAL,
                     "the file lists no threads; write lines such as '0-7 R seq 40000 dram 1'");
}
