/* The cleaning stage, on lines whose right reading is plain. */
#include "import/text/lines.h"
#include "base/string.h"
#include "import/text/clean.h"
#include "support/check.h"

/* "HOST|TEXT" for each line, then "note: ..." and "doubt: ...". */
static const char *read_lines(const char *input)
{
    static char result[2048];
    struct nml_text raw = {0};
    struct nml_text out = {0};
    struct nml_lines lines = {0};
    struct nml_error error;

    nml_text_puts(&raw, input);
    assert_ok(nml_lines_read(&raw, &lines, &error));
    NML_FOR_EACH (line, lines.all) {
        nml_text_printf(&out, "%s%s%s\n", line->host ? line->host : "", line->host ? "|" : "",
                        line->text);
    }
    NML_FOR_EACH (note, lines.notes) {
        nml_text_printf(&out, "note: %s\n", *note);
    }
    NML_FOR_EACH (doubt, lines.doubts) {
        nml_text_printf(&out, "doubt: %s\n", *doubt);
    }
    assert_in_range(out.length, 0, sizeof(result) - 1);
    memcpy(result, nml_text_string(&out), out.length + 1);
    nml_lines_release(&lines);
    nml_text_release(&raw);
    nml_text_release(&out);
    return result;
}

#define assert_reads(input, expected) assert_string_equal(read_lines(input), (expected))
#define assert_stays(input) assert_reads(input, input)

TEST(a_prefix_names_its_host)
{
    static const struct {
        const char *prefix;
        const char *host;
    } rows[] = {
        {"db01: ", "db01|"},
        {"db[01-03]: ", "db[01-03]|"},
        {"db[01,07]: ", "db[01,07]|"},
        {"alder: ", "alder|"},
        {"db01.example.com:\u00a0", "db01.example.com|"},
        {"db01/numa.txt:", "db01|"},
        {"./db01.txt:", "db01|"},
        {"db01/proc/meminfo:", "db01|"},
        {"numactl.txt:", ""},
        {"\033[35mdb01/numa.txt\033[m\033[36m:\033[m", "db01|"},
        {" 3: ", "rank 3|"},
        {"db01: 0: ", "db01 rank 0|"},
        {"[1,7]<stdout>:", "rank 7|"},
        {"[prterun-db01-4242@1,7]<stdout>: ", "rank 7|"},
        {"[pod/probe-x7/main] 2031-03-04T09:15:02.123456789Z ", "probe-x7|"},
        {"web-1  | ", "web-1|"},
        {"probe-x7 main ", "probe-x7|"},
        {"test (arm)\tRun probe\t\ufeff2031-03-04T09:15:02.1234567Z ", ""},
        {"2031-03-04T09:15:02.123456+01:00 db01 root: ", "db01|"},
        {"Mar 04 09:15:02 db01 bash[123]: ", "db01|"},
        {"3月 04 09:15:02 db01 root: ", "db01|"},
        {"2031-03-04T09:15:02+01:00 db01 bash[123]: ", "db01|"},
        {"Tue 2031-03-04 09:15:02 UTC db01 bash[123]: ", "db01|"},
        {"Tue, 04 Mar 2031 09:15:02 GMT ", ""},
        {"I0304 09:15:02.123456    4242 probe.go:12] ", ""},
        {"2031-03-04T09:15:02.123456789Z stdout F ", ""},
        {"[Tue Mar  4 09:15:02 2031] ", ""},
        {"> > db01: ", "db01|"},
        {"# ", ""},
        {"// ", ""},
    };

    for (size_t i = 0; i < NML_COUNT(rows); i++) {
        const char *prefix = rows[i].prefix;

        assert_reads(
            nml_phrase_of("%snode 0 size: 1 MB\n%s\n%snode 1 size: 2 MB\n", prefix, prefix, prefix)
                .text,
            nml_phrase_of("%snode 0 size: 1 MB\n%snode 1 size: 2 MB\n", rows[i].host, rows[i].host)
                .text);
    }
}

TEST(hosts_that_interleave_are_sorted_apart)
{
    assert_reads("db02: node 0 size: 1 MB\ndb01: node 0 size: 2 MB\n"
                 "pdsh@login: db03: ssh exited with exit code 255\n"
                 "db01: node 1 size: 3 MB\ndb02: node 1 size: 4 MB\nAny ideas?\n",
                 "db02|node 0 size: 1 MB\ndb02|node 1 size: 4 MB\ndb01|node 0 size: 2 MB\n"
                 "db01|node 1 size: 3 MB\ndb03: ssh exited with exit code 255\nAny ideas?\n");
    assert_reads("1: node distances:\n0: node distances:\n0: node   0   1\n1: node   0\n"
                 "0:   0:  10  21\n1:   0:  10\n0:   1:  21  10\n",
                 "rank 1|node distances:\nrank 1|node 0\nrank 1|0: 10\nrank 0|node distances:\n"
                 "rank 0|node 0 1\nrank 0|0: 10 21\nrank 0|1: 21 10\n");
    assert_reads("3:node 0 size: 1 MB\n6:node 1 size: 2 MB\n",
                 "node 0 size: 1 MB\nnode 1 size: 2 MB\n");
}

TEST(what_a_tool_repeats_is_no_prefix)
{
    assert_stays("Size: 32 GB\nSize: 32 GB\nSize: No Module Installed\nSize: 32 GB\n");
    assert_stays("node distances:\nnode 0 1 2\n0: 10 21 21\n1: 21 10 21\n2: 21 21 10\n");
    assert_stays("core:0\ncore:6\ncore:12\n");
    assert_stays("0000:3b:00.0 Ethernet controller: A\n0000:3b:00.1 Ethernet controller: A\n");
    assert_stays("# /dev/sda1 /a ext4 rw,nobarrier 0 0\n# /dev/sda2 /b ext4 rw,nobarrier 0 0\n");
    assert_stays("# lat_mem_rd -t 64M\n# lat_mem_rd -t 128M\n");
    assert_stays("op@db01:~$ lscpu\nop@db01:~$ uname\nop@db01:~$ numactl -H\n");
}

TEST(a_line_keeps_its_place_and_indentation)
{
    struct nml_text raw = {0};
    struct nml_lines lines = {0};
    struct nml_error error;

    nml_text_puts(&raw, "db01: NUMA node(s): 2\ndb01:\ndb01:   Core(s) per socket: 4\n"
                        "db01: /dev/sda1 /data ext4 rw,noatime,nob\narrier 0 0\n");
    assert_ok(nml_lines_read(&raw, &lines, &error));
    assert_int_equal(lines.all.count, 3);
    assert_true(lines.all.items[1].after_blank && !lines.all.items[2].after_blank);
    assert_int_equal(lines.all.items[1].indent, 2);
    assert_int_equal(lines.all.items[2].indent, 0);
    assert_int_equal(lines.all.items[2].number, 4);
    assert_int_equal(lines.all.items[2].last_number, 5);
    nml_lines_release(&lines);
    nml_text_release(&raw);
}

TEST(a_wrapped_line_is_joined)
{
    assert_reads("BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro quiet nu\nma=off\n",
                 "BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro quiet numa=off\n"
                 "note: lines 1-2 are wrapped at column 46, and were joined\n");
    assert_reads("We have:\n\n    NUMA node1 CPU(s):               8-15,40-4\n    7\n",
                 "We have:\nNUMA node1 CPU(s): 8-15,40-47\n"
                 "note: lines 3-4 are wrapped at column 42, and were joined\n");
    assert_reads("> /dev/mapper/vg-data /data/mysql ext4 rw,nob\n> arrier 0 0\n",
                 "/dev/mapper/vg-data /data/mysql ext4 rw,nobarrier 0 0\n"
                 "note: lines 1-2 are wrapped at column 43, and were joined\n");
}

TEST(an_option_after_a_cut_value_is_kept)
{
    assert_contains(
        read_lines("BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro LANG=en_US.U\nTF-8 numa=off\n"),
        "LANG=en_US.UTF-8 numa=off\n");
    assert_stays("BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro LANG=C\ntry numa=off\n");
}

TEST(a_wrap_at_spaces_is_joined_with_a_doubt)
{
    assert_contains(read_lines("/dev/mapper/vg-data /data/mysql "
                               "ext4\nrw,noatime,nodiratime,nobarrier,data=ordered 0 0\n"),
                    "/data/mysql ext4 rw,noatime,nodiratime,nobarrier,data=ordered 0 0\n"
                    "doubt: lines 1-2 seem to be wrapped at column 48");
}

TEST(a_narrow_paste_that_breaks_oddly_is_doubted)
{
    assert_non_null(strstr(read_lines("/dev/mapper/vg-db /srv/db ex\nt4 rw,noatime,nodiratime,ata\n"
                                      "cl 0 0\n"),
                           "wrapped at column 28"));
    assert_non_null(
        strstr(read_lines("Model name: Example(R) Gold 1234\n CPU @ 2.80GHz\nCPU(s): 8\n"
                          "Model name: Example(R) Gold 1234\n CPU @ 2.80GHz\n"),
               "doubt: lines 1-5 seem to be wrapped at column 32"));
    assert_stays("our db is slow, can you\nhave a look at this one\nplease\nCPU(s): 8\n");
}

TEST(escapes_of_rsyslog_and_ansible_are_undone)
{
    assert_reads("Mar  4 09:15:02 db01 root: 0#01181.5#011140.2\n", "db01|0 81.5 140.2\n");
    assert_stays("see ticket #0112\n");
    assert_reads("\"out.stdout_lines\": [\n\"CPU(s):\\t8\",\n\"\",\n\"Socket(s): 2\"\n]\n\"a\"\n",
                 "\"out.stdout_lines\": [\nCPU(s): 8\nSocket(s): 2\n]\n\"a\"\n");
}

TEST(two_paragraphs_that_begin_alike_name_no_host)
{
    assert_null(strchr(read_lines("note: available: 2 nodes (0-1)\n\nnote: that is all\n"), '|'));
}

TEST(the_end_of_checking_is_noted)
{
    static const char *const rows[][2] = {{"a short line\n", "for a wrap"},
                                          {"word: and some others\n", "for a prefix"}};

    for (size_t i = 0; i < NML_COUNT(rows); i++) {
        struct nml_text raw = {0};
        struct nml_lines lines = {0};
        struct nml_error error;

        for (int copy = 0; copy < 10000; copy++) {
            nml_text_puts(&raw, rows[i][0]);
        }
        assert_ok(nml_lines_read(&raw, &lines, &error));
        assert_int_equal(lines.notes.count, i + 1);
        assert_non_null(strstr(lines.notes.items[i], rows[i][1]));
        nml_lines_release(&lines);
        nml_text_release(&raw);
    }
}

TEST(a_line_that_is_only_the_longest_is_not_joined)
{
    assert_stays("NUMA node0 CPU(s): 0-7\nNUMA node1 CPU(s): 8-15\n16\n");
    assert_stays("BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro numa=off\nlscpu\n");
    assert_stays("Numa node 0 1 2 3\n0 80.0 130.0 130.0 130.0\n1 130.0 80.0 130.0 130.0\n"
                 "2 130.0 130.0 80.0 130.0\n3 130.0 130.0 130.0 80.0\n");
    assert_stays("make -C build --jobs 4 install\ncmake --build build -j 4\n");
}

TEST(text_beside_a_fence_is_kept)
{
    static const char *const inputs[] = {
        "```node 0 size: 0 MB\n```",
        "```console\nnode 0 size: 0 MB```",
        "```text node 0 size: 0 MB\n```",
        "`node 0 size: 0 MB`",
        "~~~\nnode 0 size: 0 MB\n~~~",
        "{code:title=a b}node 0 size: 0 MB{code}",
        "{noformat}node 0 size: 0 MB\n",
        "[code]node 0 size: 0 MB[/code]",
        "<pre><code class=\"x\">node 0 size:&nbsp;0 MB</code></pre>",
    };

    for (size_t i = 0; i < NML_COUNT(inputs); i++) {
        assert_reads(inputs[i], "node 0 size: 0 MB\n");
    }
    assert_reads("See ```node 0 size: 0 MB``` here", "See\nnode 0 size: 0 MB\nhere\n");
}

TEST(a_comment_goes_but_output_stays)
{
    assert_reads("CPU(s): 16 # few\nSocket(s): 2 #1\ndb07:~ # lscpu # again\n",
                 "CPU(s): 16\nSocket(s): 2\ndb07:~ # lscpu\n");
    assert_stays("LnkCap: Port #0, Speed 8GT/s\n[root@db07 ~] # lscpu\n==> db01 <==\n"
                 "{\"field\": \"Model name:\", \"data\": \"Chip #2 // B\"},\nPU L#0 (P#0)\n");
}

TEST(a_list_has_comments_but_no_prefixes)
{
    static const char expected[] = "\0root@db01\0db02\0db03: a";
    struct nml_text raw = {0};
    struct nml_text clean = {0};

    nml_text_puts(&raw, "```text\nroot@db01 # old\ndb02 #2\ndb03: a\n");
    assert_ok(nml_clean_lines(&raw, &clean));
    assert_int_equal(clean.length, sizeof(expected));
    assert_memory_equal(clean.data, expected, sizeof(expected));
    nml_text_release(&raw);
    nml_text_release(&clean);
}

TEST(too_many_lines_are_refused)
{
    struct nml_text raw = {0};
    struct nml_lines lines = {0};
    struct nml_error error;

    nml_text_repeat(&raw, "a\n", NML_MOST_LINES + 1);
    assert_int_equal(nml_lines_read(&raw, &lines, &error), -EINVAL);
    assert_contains(error.message, "more than 4194304 lines");
    nml_lines_release(&lines);
    nml_text_release(&raw);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_names_its_host),
        cmocka_unit_test(hosts_that_interleave_are_sorted_apart),
        cmocka_unit_test(what_a_tool_repeats_is_no_prefix),
        cmocka_unit_test(a_line_keeps_its_place_and_indentation),
        cmocka_unit_test(a_wrapped_line_is_joined),
        cmocka_unit_test(an_option_after_a_cut_value_is_kept),
        cmocka_unit_test(a_wrap_at_spaces_is_joined_with_a_doubt),
        cmocka_unit_test(a_narrow_paste_that_breaks_oddly_is_doubted),
        cmocka_unit_test(escapes_of_rsyslog_and_ansible_are_undone),
        cmocka_unit_test(two_paragraphs_that_begin_alike_name_no_host),
        cmocka_unit_test(the_end_of_checking_is_noted),
        cmocka_unit_test(a_line_that_is_only_the_longest_is_not_joined),
        cmocka_unit_test(text_beside_a_fence_is_kept),
        cmocka_unit_test(a_comment_goes_but_output_stays),
        cmocka_unit_test(a_list_has_comments_but_no_prefixes),
        cmocka_unit_test(too_many_lines_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
