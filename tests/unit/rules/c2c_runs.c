#include "support/check.h"
#include "support/server.h"
#include "support/verdict.h"

/* A run over so many pairs of one L3 group. */
static void add_run(struct nml_snapshot *server, int pairs, double ns)
{
    struct nml_measurement *c2c = server_add_measurement(server, NML_C2C);

    for (int pair = 0; pair < pairs; pair++) {
        struct nml_point *point = server_add_cell(c2c, 0, 0, ns);

        point->cpu_a = 0;
        point->cpu_b = pair + 1;
    }
}

static void expect_in_any_order(int clean_pairs, bool is_guest, const char *verdict)
{
    for (int slow_run = 0; slow_run < 2; slow_run++) {
        struct nml_snapshot *server = server_new((struct server_shape){1, 1, 2, 16, false});

        server_set_processor(server, "AuthenticAMD", 0x19, 1);
        server->machine.virtual_machine = nml_tristate_of(is_guest);
        for (int run = 0; run < 2; run++) {
            add_run(server, run == slow_run ? 4 : clean_pairs, run == slow_run ? 400 : 25);
        }
        expect(server, "topology-contradicted", verdict);
    }
}

TEST(only_a_clean_run_as_thorough_clears_a_host)
{
    expect_in_any_order(4, false, "passed");
    expect_in_any_order(1, false, "advice machine");
    expect_in_any_order(4, true, "advice machine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_clean_run_as_thorough_clears_a_host),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
