#include "diagnose/check.h"

#include <ctype.h>

#include "diagnose/commands.h"

int nml_check_run(struct nml_snapshot *snapshot, const struct nml_rule *rule)
{
    struct nml_check check = {
        .snapshot = snapshot, .machine = &snapshot->machine, .results = snapshot, .id = rule->id};

    rule->run(&check);
    nml_strings_release(&check.kept);
    if (check.out_of_memory) {
        return -ENOMEM;
    }
    return check.finding || check.skipped ? 0 : nml_strings_add(&snapshot->passed_checks, rule->id);
}

/* Moves text into a string of the snapshot. */
static void store(struct nml_check *check, char **slot, struct nml_text *text)
{
    check->out_of_memory |= nml_string_set(slot, nml_text_string(text)) < 0;
    check->out_of_memory |= nml_text_release(text) < 0;
}

static void skip(struct nml_check *check, const char *reason, bool needs_root)
{
    struct nml_text marked = {0};

    check->skipped = nml_record_add(&nml_skipped_check_schema, &check->results->skipped_checks);
    if (!check->skipped || nml_string_set(&check->skipped->id, check->id) < 0) {
        check->out_of_memory = true;
        return;
    }
    check->skipped->needs_root = needs_root;
    nml_mark_prose(&marked, reason);
    store(check, &check->skipped->reason, &marked);
}

void nml_check_skip(struct nml_check *check, const char *reason)
{
    skip(check, reason, false);
}

void nml_check_skip_without_root(struct nml_check *check, const char *reason)
{
    skip(check, reason, true);
}

void nml_check_report_on(struct nml_check *check, enum nml_severity severity,
                         enum nml_confidence confidence, const char *kind, const char *name)
{
    struct nml_text subject = {0};

    check->finding = nml_record_add(&nml_finding_schema, &check->results->findings);
    check->skipped = NULL;
    check->remedy_ends_in_command = false;
    if (!check->finding || nml_string_set(&check->finding->id, check->id) < 0) {
        check->out_of_memory = true;
        return;
    }
    check->finding->severity = severity;
    check->finding->confidence = confidence;
    nml_text_printf(&subject, "%s%s%s", kind, name ? ":" : "", name ? name : "");
    store(check, &check->finding->subject, &subject);
}

void nml_check_report(struct nml_check *check, enum nml_severity severity,
                      enum nml_confidence confidence, const struct nml_idset *nodes)
{
    nml_check_report_on(check, severity, confidence, nodes ? "node" : "machine",
                        nodes ? nml_check_id_list(check, nodes) : NULL);
}

/* What has been said so far, ready for more. Chinese leaves no space between sentences. */
static struct nml_text resume(const char *so_far, bool needs_full_stop)
{
    const bool chinese = nml_language_in_use() == NML_CHINESE;
    const char *full_stop = chinese ? "。" : ".";
    struct nml_text text = {0};

    if (so_far) {
        nml_text_printf(&text, "%s%s%s", so_far, needs_full_stop ? full_stop : "",
                        chinese ? "" : " ");
    }
    return text;
}

static void add_sentence(struct nml_check *check, enum nml_part part, const char *sentence)
{
    struct nml_finding *finding = check->finding;
    char **slot = part == NML_SUMMARY ? &finding->summary : &finding->cost;
    struct nml_text text;

    if (part == NML_EVIDENCE) {
        check->out_of_memory |= nml_strings_add(&finding->evidence, sentence) < 0;
    } else if (part == NML_REMEDY) {
        text = resume(finding->remedy, check->remedy_ends_in_command);
        nml_mark_prose(&text, sentence);
        store(check, &finding->remedy, &text);
        check->remedy_ends_in_command = false;
    } else {
        text = resume(*slot, false);
        nml_text_puts(&text, sentence);
        store(check, slot, &text);
    }
}

void nml_check_say(struct nml_check *check, enum nml_part part, const char *format, ...)
{
    struct nml_text sentence = {0};
    va_list arguments;

    va_start(arguments, format);
    nml_text_vprintf(&sentence, format, arguments);
    va_end(arguments);
    if (!check->out_of_memory && sentence.length > 0) {
        sentence.data[0] = (char)toupper((unsigned char)sentence.data[0]);
        add_sentence(check, part, sentence.data);
    }
    check->out_of_memory |= nml_text_release(&sentence) < 0;
}

void nml_check_add_command(struct nml_check *check, const char *format, ...)
{
    struct nml_text command = {0};
    va_list arguments;

    va_start(arguments, format);
    nml_text_vprintf(&command, format, arguments);
    va_end(arguments);
    if (!check->out_of_memory) {
        char **slot = check->skipped ? &check->skipped->reason : &check->finding->remedy;
        struct nml_text text = resume(*slot, false);

        /* Two marks in a row would read as one literal backquote. */
        nml_text_puts(&text, text.length && text.data[text.length - 1] == '`' ? " " : "");
        nml_mark_command(&text, nml_text_string(&command));
        store(check, slot, &text);
        check->remedy_ends_in_command = !check->skipped;
    }
    check->out_of_memory |= nml_text_release(&command) < 0;
}

const char *nml_check_keep(struct nml_check *check, struct nml_text *text)
{
    check->out_of_memory |= nml_strings_add(&check->kept, nml_text_string(text)) < 0;
    check->out_of_memory |= nml_text_release(text) < 0;
    return check->out_of_memory ? "" : check->kept.items[check->kept.count - 1];
}

const char *nml_check_sudo(const struct nml_check *check)
{
    return check->snapshot->host.as_root == NML_YES ? "" : "sudo ";
}

const char *nml_check_id_list(struct nml_check *check, const struct nml_idset *set)
{
    struct nml_text list = {0};

    nml_idset_write(set, &list);
    return nml_check_keep(check, &list);
}

const char *nml_check_shell_word(struct nml_check *check, const char *word)
{
    struct nml_text quoted = {0};

    nml_text_add_shell_word(&quoted, word);
    return nml_check_keep(check, &quoted);
}
