#include <errno.h>

#include "support/check.h"

#include "base/string.h"

TEST(lists_are_read_and_written_in_order)
{
    const struct nml_idset set = ids(" 8191, 3,0-1 ,63-64,2\n");

    assert_ids(&set, "0-3,63-64,8191");
    assert_int_equal(nml_idset_count(&set), 7);
    assert_int_equal(nml_idset_next(&set, 3), 63);
    assert_int_equal(nml_idset_next(&set, 8191), NML_UNKNOWN);
    assert_false(nml_idset_has(&set, -1));
}

TEST(a_bad_list_leaves_the_set_alone)
{
    static const char *const malformed[] = {"a",  "1-",  "-1",  "3-2", "1,,2",
                                            "1,", "1 2", "0x3", "1.5"};
    struct nml_idset set = ids("5");

    for (size_t i = 0; i < NML_COUNT(malformed); i++) {
        assert_int_equal(nml_idset_parse_list(malformed[i], &set), -EINVAL);
    }
    assert_int_equal(nml_idset_parse_list("0-8192", &set), -ERANGE);
    assert_int_equal(nml_idset_parse_list("99999999999999999999", &set), -ERANGE);
    assert_ids(&set, "5");
}

TEST(masks_start_with_their_highest_group)
{
    struct nml_idset set;

    assert_ok(nml_idset_parse_mask("1,00000000,8000000f\n", &set));
    assert_ids(&set, "0-3,31,64");
    assert_int_equal(nml_idset_parse_mask("", &set), -EINVAL);
    assert_int_equal(nml_idset_parse_mask("ff,", &set), -EINVAL);
    assert_int_equal(nml_idset_parse_mask("100000000", &set), -EINVAL);
}

TEST(sets_combine)
{
    const struct nml_idset a = ids("0-3,2000");
    const struct nml_idset b = ids("3-4,2000");
    const struct nml_idset both = nml_idset_and(&a, &b);
    const struct nml_idset either = nml_idset_or(&a, &b);
    const struct nml_idset rest = nml_idset_minus(&a, &b);

    assert_ids(&both, "3,2000");
    assert_ids(&either, "0-4,2000");
    assert_ids(&rest, "0-2");
    assert_true(nml_idset_includes(&a, &both) && !nml_idset_includes(&a, &b));
    assert_true(nml_idset_meets(&a, &b) && !nml_idset_meets(&rest, &b));
}

TEST(sets_fit_into_sentences)
{
    const struct nml_idset sets[] = {ids("3"), ids("0,2,4,6"), ids("0-7"), ids("0-2")};

    assert_string_equal(nml_idset_named("node", &sets[0]).text, "node 3");
    assert_string_equal(nml_idset_named("node", &sets[1]).text, "nodes 0, 2, 4 and 6");
    assert_string_equal(nml_idset_named("node", &sets[2]).text, "nodes 0-7");
    assert_string_equal(nml_idset_told("CPU", &sets[0]).text, "CPU 3");
    assert_string_equal(nml_idset_told("CPU", &sets[3]).text, "CPUs 0, 1 and 2");
}

TEST(a_long_list_is_shortened_after_a_whole_id)
{
    struct nml_idset even = {0};

    for (int id = 1000; id < 2000; id += 2) {
        nml_idset_add(&even, id);
    }
    assert_string_equal(strstr(nml_idset_phrase(&even).text, ",1156,"), ",1156,1158,...");
}

TEST(a_range_of_any_length_is_found_from_any_place)
{
    static const int ends[] = {0, 1, 63, 64, 65, 511, 512, 575, 4000, 7680, 8191};

    for (size_t i = 0; i < NML_COUNT(ends); i++) {
        for (size_t j = i; j < NML_COUNT(ends); j++) {
            struct nml_idset set;
            struct nml_sparse_set sparse;

            assert_int_equal(
                nml_idset_parse_list(nml_phrase_of("%d-%d", ends[i], ends[j]).text, &set), 0);
            sparse = nml_sparse_set_of(&set);
            assert_int_equal(nml_idset_first(&set), ends[i]);
            assert_int_equal(nml_idset_count(&set), ends[j] - ends[i] + 1);
            assert_true(nml_idset_next(&set, ends[j]) < 0);
            for (size_t k = 0; k < NML_COUNT(ends); k++) {
                const struct nml_idset one = nml_idset_of(ends[k]);

                assert_int_equal(nml_sparse_set_meets(&sparse, &one), i <= k && k <= j);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_of_any_length_is_found_from_any_place),
        cmocka_unit_test(lists_are_read_and_written_in_order),
        cmocka_unit_test(a_bad_list_leaves_the_set_alone),
        cmocka_unit_test(masks_start_with_their_highest_group),
        cmocka_unit_test(sets_combine),
        cmocka_unit_test(sets_fit_into_sentences),
        cmocka_unit_test(a_long_list_is_shortened_after_a_whole_id),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
