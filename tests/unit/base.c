#include <errno.h>

#include "base/stats.h"
#include "base/string.h"
#include "import/text/encoding.h"
#include "support/check.h"

TEST(sizes_are_powers_of_1024)
{
    static const char *const nonsense[] = {"", "G", "-1", "1e9", "nan", "1X", "0x10", "1.", "1,5G"};
    int64_t bytes;

    assert_ok(nml_parse_size("1.5GiB", &bytes));
    assert_int_equal(bytes, 1536 * NML_MIB);
    assert_ok(nml_parse_size("64 kB", &bytes));
    assert_int_equal(bytes, 65536);
    for (size_t i = 0; i < NML_COUNT(nonsense); i++) {
        assert_int_equal(nml_parse_size(nonsense[i], &bytes), -EINVAL);
    }
    assert_int_equal(nml_parse_size("99999999T", &bytes), -ERANGE);
}

TEST(times_default_to_seconds)
{
    int64_t ns;

    assert_ok(nml_parse_duration("0.25", &ns));
    assert_int_equal(ns, 250 * NML_MS);
    assert_ok(nml_parse_duration("2m", &ns));
    assert_int_equal(ns, 120 * NML_SECOND);
    assert_ok(nml_parse_duration("2ms", &ns));
    assert_int_equal(ns, 2 * NML_MS);
}

TEST(figures_keep_three_digits)
{
    assert_string_equal(nml_size_phrase(1536 * NML_KIB).text, "1.5 MiB");
    assert_string_equal(nml_size_phrase(1023 * NML_GIB).text, "1023 GiB");
    assert_string_equal(nml_figure_phrase(1.184).text, "1.18");
    assert_string_equal(nml_figure_phrase(99.96).text, "100");
    assert_string_equal(nml_range_phrase(143.4, 158.8).text, "143-159");
    assert_string_equal(nml_range_phrase(143.1, 143.4).text, "143");
}

TEST(an_outlier_moves_neither_median_nor_spread)
{
    double values[] = {105, 100, 104, 9000, 101, 103, 102, 106, 107, 108, 109};
    const struct nml_summary summary = nml_summarize(values, NML_COUNT(values));

    assert_near(summary.median, 105, 0);
    assert_near(summary.low, 101, 1e-9);
    assert_near(summary.high, 109, 1e-9);
}

TEST(input_text_cannot_control_the_terminal)
{
    char text[] = "a\033[2J\tb\xff\xc2\x9b海光";

    nml_string_make_printable(text);
    assert_string_equal(text, "a?[2J b?"
                              "?海光");
    assert_int_equal(nml_string_width("海光 7"), 6);
    assert_string_equal(nml_string_shell_word("a/b.tar").text, "a/b.tar");
    assert_string_equal(nml_string_shell_word("it's $(x)").text, "'it'\\''s $(x)'");
}

static void assert_decodes(const char *bytes, size_t length, const char *expected)
{
    struct nml_text text = {0};

    nml_text_add(&text, bytes, length);
    assert_ok(nml_decode_text(&text));
    assert_string_equal(nml_text_string(&text), expected);
    nml_text_release(&text);
}

TEST(windows_text_reads_like_plain_text)
{
    assert_decodes("\xef\xbb\xbf{\r\n}\r", 8, "{\n}\n");
    assert_decodes("\xff\xfe{\0\x77\x6d", 6, "{海");
    assert_decodes("\xfe\xff\x6d\x77\0\r\0\n", 8, "海\n");
    assert_decodes("\0{\0}", 4, "{}");
    assert_decodes("{\0}\0", 4, "{}");
}

TEST(an_emoji_or_a_stray_byte_in_utf16_loses_no_other_text)
{
    assert_decodes("{\0\x3d\xd8\x00\xde}\0", 8, "{}");
    assert_decodes("\0{\xd8\x3d\xde\x00\0}", 8, "{}");
    assert_decodes("{\0\x00\xde}\0\x3d\xd8", 8, "{}");
    assert_decodes("{\0}\0\n", 5, "{}");
    assert_decodes("\xff\xfe", 2, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(times_default_to_seconds),
        cmocka_unit_test(figures_keep_three_digits),
        cmocka_unit_test(an_outlier_moves_neither_median_nor_spread),
        cmocka_unit_test(input_text_cannot_control_the_terminal),
        cmocka_unit_test(windows_text_reads_like_plain_text),
        cmocka_unit_test(an_emoji_or_a_stray_byte_in_utf16_loses_no_other_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
