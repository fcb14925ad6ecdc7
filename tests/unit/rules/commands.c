/* Commands in remedies: marked, never cut, and printed whole on a line of their own. */
#include "diagnose/commands.h"

#include <stdio.h>

#include "diagnose/diagnose.h"
#include "model/json/snapshot_json.h"
#include "support/check.h"
#include "support/server.h"
#include "support/verdict.h"
#include "view/view.h"

static struct nml_snapshot *fixture(const char *name)
{
    FILE *file = fopen(nml_phrase_of("%s/%s", FIXTURES, name).text, "r");
    struct nml_snapshot *snapshot;
    struct nml_error error = {{0}};
    char *content = NULL;
    size_t capacity = 0;

    REQUIRE(file);
    assert_true(getdelim(&content, &capacity, '\0', file) > 0);
    assert_ok(fclose(file));
    if (strstr(name, ".json")) {
        snapshot = nml_snapshot_new();
        assert_ok(nml_snapshot_read_json(content, strlen(content), snapshot, &error));
    } else {
        snapshot = snapshot_of_paste("%s", content);
    }
    free(content);
    return snapshot;
}

static void expect_valid_shell(const char *command)
{
    /* NOLINTNEXTLINE(cert-env33-c): with -n, the shell runs nothing. */
    FILE *shell = popen("sh -n", "w");

    REQUIRE(shell);
    assert_true(fprintf(shell, "%s\n", command) > 0);
    assert_ok(pclose(shell));
}

/* The findings as a terminal shows them, without the indentation. */
static struct nml_text show(const struct nml_snapshot *snapshot, size_t width)
{
    struct nml_text page = {0};
    struct nml_text lines = {0};
    char *cursor;

    nml_view_findings(&(struct nml_page){&page, {.utf8 = true, .verbose = true, .width = width}},
                      snapshot);
    cursor = page.data;
    for (const char *line; (line = nml_take_line(&cursor));) {
        nml_text_printf(&lines, "%s\n", line + strspn(line, " "));
    }
    assert_ok(nml_text_release(&page));
    REQUIRE(lines.data);
    return lines;
}

static void expect_own_lines(const struct nml_snapshot *snapshot,
                             const struct nml_strings *commands, size_t width)
{
    struct nml_text shown = show(snapshot, width);

    NML_FOR_EACH (command, *commands) {
        struct nml_text line = {0};

        nml_text_printf(&line, "\n\n%s\n", *command);
        assert_contains(shown.data, line.data + 1);
        /* No blank line separates it from its sentence. */
        assert_null(strstr(shown.data, line.data));
        nml_text_release(&line);
    }
    nml_text_release(&shown);
}

/* Adds those that are new to the list. */
static void collect_commands(const char *marked, struct nml_strings *commands)
{
    static const char *const programs[] = {"numalens ", "grubby", "dmidecode", "sudo", "dmesg"};
    struct nml_piece piece = {0};

    while (nml_take_piece(&marked, &piece)) {
        const char *text = nml_text_string(&piece.text);

        for (size_t i = 0; !piece.is_command && i < NML_COUNT(programs); i++) {
            assert_null(strstr(text, programs[i]));
        }
        if (piece.is_command && !nml_strings_contain(commands, text)) {
            assert_ok(nml_strings_add(commands, text));
        }
    }
    assert_ok(nml_text_release(&piece.text));
}

/* Checks every command of the snapshot in both languages. One must be `expected`. Frees it. */
static void expect_commands(struct nml_snapshot *snapshot, const char *expected)
{
    for (enum nml_language language = NML_CHINESE; language >= NML_ENGLISH; language--) {
        struct nml_strings commands = {0};

        nml_language_set(language);
        assert_ok(nml_diagnose(snapshot));
        NML_FOR_EACH (finding, snapshot->findings) {
            collect_commands(finding->remedy, &commands);
        }
        NML_FOR_EACH (check, snapshot->skipped_checks) {
            collect_commands(check->reason, &commands);
        }
        if (!nml_strings_contain(&commands, expected)) {
            fail_msg("no remedy has the command: %s", expected);
        }
        NML_FOR_EACH (command, commands) {
            expect_valid_shell(*command);
        }
        for (size_t width = 40; width <= 120; width++) {
            expect_own_lines(snapshot, &commands, width);
        }
        nml_strings_release(&commands);
    }
    nml_snapshot_free(snapshot);
}

static struct nml_snapshot *booted(const char *command_line, int srat_domains)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 1, 2, 16, false});

    server_set_processor(server, "HygonGenuine", 0x18, 1);
    server_set_command_line(server, command_line);
    server->settings.srat.cpu_domains = srat_domains;
    return server;
}

/* Process 7 is bound to node 0 of two, and has its device on node 1; given none, its memory. */
static struct nml_snapshot *with_far_process(const char *device)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 2, 2048, false});
    struct nml_process *process = nml_record_add(&nml_process_schema, &server->processes);
    struct nml_node_pages *pages = nml_record_add(&nml_node_pages_schema, &process->pages);
    struct nml_use *use = device ? nml_record_add(&nml_use_schema, &process->devices) : NULL;

    process->pid = 7;
    process->allowed_cpus = ids("0");
    process->memory_policy = NML_POLICY_LOCAL;
    assert_ok(nml_string_set(&process->name, "a `reboot` b"));
    pages->node = use ? 0 : 1;
    pages->bytes = NML_GIB;
    if (use) {
        use->kind = NML_USE_RDMA;
        use->nodes = ids("1");
        assert_ok(nml_string_set(&use->name, device));
    }
    return server;
}

TEST(every_command_has_a_line_of_its_own_at_any_width)
{
    expect_commands(fixture("numalens-1.json"), "numalens run --near mlx5_0 -- CMD");
    expect_commands(fixture("uneven.json"), "sudo dmidecode -t 17");
    expect_commands(fixture("pastes/perftest-near-and-far.txt"),
                    "numalens run --near mlx5_1 -- CMD");
    expect_commands(fixture("ticket.txt"), "update-grub");
    expect_commands(booted("mitigations=off nospectre_v2 iommu=nopt numa=off", 2),
                    "grubby --update-kernel=ALL --remove-args='mitigations=off nospectre_v2'");
    expect_commands(booted("quiet", 2), "dmesg | grep -i -e numa -e srat");
    expect_commands(booted(NULL, NML_UNKNOWN), "sudo numalens --no-measure");
}

TEST(a_long_cpu_list_is_not_cut)
{
    struct nml_snapshot *server = with_far_process(NULL);
    struct nml_text command = {0};

    nml_text_puts(&command, "numalens pin 7 --cpus 0");
    for (int cpu = 2; cpu < 1024; cpu += 2) {
        nml_idset_add(&server->processes.items->allowed_cpus, cpu);
        nml_text_printf(&command, ",%d", cpu);
    }
    nml_text_puts(&command, " --migrate");
    expect_commands(server, command.data);
    nml_text_release(&command);
}

TEST(long_names_and_options_are_not_cut)
{
    struct nml_text word = {0};
    struct nml_text command = {0};
    struct nml_snapshot *mounted;
    struct nml_text shown;

    nml_text_puts(&word, "tsx=");
    nml_text_repeat(&word, "x", 1000);
    nml_text_printf(&command, "grubby --update-kernel=ALL --remove-args=%s", word.data);
    expect_commands(booted(word.data, 1), command.data);
    nml_text_release(&command);
    nml_text_printf(&command, "numalens pin 7 --near %s --migrate", word.data);
    expect_commands(with_far_process(word.data), command.data);
    mounted = snapshot_of_json("'settings': {'mounts': [{'device': '/dev/sdb', 'path': '/%s', "
                               "'type': 'ext4', 'options': 'rw,nobarrier'}]}",
                               word.data);
    assert_ok(nml_diagnose(mounted));
    shown = show(mounted, 100);
    assert_contains(shown.data, word.data);
    nml_snapshot_free(mounted);
    nml_text_release(&shown);
    nml_text_release(&command);
    nml_text_release(&word);
}

TEST(a_backquote_in_a_name_marks_no_command)
{
    struct nml_snapshot *servers[] = {with_far_process("`reboot`"), booted("numa=off`reboot`", 2)};
    static const char *const commands[] = {
        "numalens pin 7 --near '`reboot`' --migrate",
        "grubby --update-kernel=ALL --remove-args='numa=off`reboot`'"};
    static const char *const sentences[] = {"Process 7 (a `reboot` b) runs",
                                            "Remove numa=off`reboot` from"};

    for (size_t i = 0; i < NML_COUNT(servers); i++) {
        struct nml_text shown;

        assert_ok(nml_diagnose(servers[i]));
        shown = show(servers[i], 100);
        assert_contains(shown.data, sentences[i]);
        assert_null(strstr(shown.data, "\nreboot"));
        nml_text_release(&shown);
        expect_commands(servers[i], commands[i]);
    }
}

static void expect_remedy_shown(const char *remedy, const char *expected)
{
    struct nml_snapshot *saved = snapshot_of_json(
        "'findings': [{'id': 'x', 'severity': 'note', 'summary': 'S', 'remedy': '%s'}]", remedy);
    struct nml_text page = {0};

    nml_view_finding(&(struct nml_page){&page, {.width = 40}}, saved->findings.items);
    assert_string_equal(strstr(page.data, "  Fix"), expected);
    nml_text_release(&page);
    nml_snapshot_free(saved);
}

TEST(marks_and_the_full_stop_after_a_command_are_not_shown)
{
    expect_remedy_shown("Run: `a b`. Then: `c`",
                        "  Fix    Run:\n           a b\n         Then:\n           c\n");
    expect_remedy_shown("运行：`a b`。完成。",
                        "  Fix    运行：\n           a b\n         完成。\n");
    expect_remedy_shown("Without marks: a b", "  Fix    Without marks: a b\n");
    expect_remedy_shown("Unclosed: `a", "  Fix    Unclosed:\n           a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_a_line_of_its_own_at_any_width),
        cmocka_unit_test(a_long_cpu_list_is_not_cut),
        cmocka_unit_test(long_names_and_options_are_not_cut),
        cmocka_unit_test(a_backquote_in_a_name_marks_no_command),
        cmocka_unit_test(marks_and_the_full_stop_after_a_command_are_not_shown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
