/*
 * make_fleet DIRECTORY HOSTS [NUMBER:FAULT]...: saves snapshots of made-up, measured hosts. Host
 * NUMBER gets that fault of support/fleet.h. If HOSTS is 0, it saves one large snapshot, with the
 * latencies between all pairs of 256 CPUs.
 */
#include <stdio.h>

#include "diagnose/diagnose.h"
#include "model/json/snapshot_json.h"
#include "support/check.h"
#include "support/fleet.h"

static void save(const char *directory, const char *name, struct nml_snapshot *host)
{
    struct nml_text path = {0};
    struct nml_text json = {0};
    FILE *file;

    nml_text_printf(&path, "%s/%s.json", directory, name);
    file = fopen(nml_text_string(&path), "w");
    assert_ok(nml_text_release(&path));
    REQUIRE(file);
    assert_ok(nml_diagnose(host));
    assert_ok(nml_snapshot_write_json(host, &json));
    assert_int_equal(fwrite(json.data, 1, json.length, file), json.length);
    assert_ok(fclose(file));
    nml_text_release(&json);
    nml_snapshot_free(host);
}

int main(int argc, char **argv)
{
    const long hosts = argc > 2 ? strtol(argv[2], NULL, 10) : -1;

    if (hosts == 0) {
        struct nml_snapshot *large = server_new((struct server_shape){2, 2, 16, 128, true});

        fleet_add_c2c(large, 256, 1, 1);
        save(argv[1], "large", large);
    }
    for (long number = 1; number <= hosts; number++) {
        const struct nml_phrase name = nml_phrase_of("db%0*ld", (int)strlen(argv[2]), number);
        enum fault fault = HEALTHY;
        struct nml_snapshot *host;

        for (int i = 3; i < argc; i++) {
            char *rest;

            fault = strtol(argv[i], &rest, 10) == number ? (enum fault)strtol(rest + 1, NULL, 10)
                                                         : fault;
        }
        host = fleet_host_new(name.text, (uint64_t)number, fault);
        fleet_add_c2c(host, 32, 2, (uint64_t)number);
        save(argv[1], name.text, host);
    }
    return hosts < 0;
}
