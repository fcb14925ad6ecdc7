#include "diagnose/check.h"

#include <ctype.h>

int nml_check_run(struct nml_snapshot *snapshot, const char *id,
                  void (*rule)(struct nml_check *check))
{
    struct nml_check check = {
        .snapshot = snapshot, .machine = &snapshot->machine, .verdict = snapshot, .id = id};

    rule(&check);
    if (check.out_of_memory) {
        return -ENOMEM;
    }
    return check.spoke ? 0 : nml_strings_add(&snapshot->passed_checks, id);
}

static void skip(struct nml_check *check, const char *reason, bool needs_root)
{
    struct nml_skipped_check *skipped =
        nml_record_add(&nml_skipped_check_schema, &check->verdict->skipped_checks);

    check->spoke = true;
    if (!skipped || nml_string_set(&skipped->id, check->id) < 0 ||
        nml_string_set(&skipped->reason, reason) < 0) {
        check->out_of_memory = true;
        return;
    }
    skipped->needs_root = needs_root;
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
    struct nml_finding *finding = nml_record_add(&nml_finding_schema, &check->verdict->findings);
    struct nml_text subject = {0};

    check->spoke = true;
    check->finding = finding;
    nml_text_printf(&subject, "%s%s%s", kind, name ? ":" : "", name ? name : "");
    if (finding && nml_string_set(&finding->id, check->id) == 0 &&
        nml_string_set(&finding->subject, nml_text_string(&subject)) == 0) {
        finding->severity = severity;
        finding->confidence = confidence;
    } else {
        check->out_of_memory = true;
    }
    check->out_of_memory |= nml_text_release(&subject) < 0;
}

void nml_check_report(struct nml_check *check, enum nml_severity severity,
                      enum nml_confidence confidence, const struct nml_idset *nodes)
{
    struct nml_text list = {0};

    if (nodes) {
        nml_idset_write(nodes, &list);
    }
    nml_check_report_on(check, severity, confidence, nodes ? "node" : "machine",
                        nodes ? nml_text_string(&list) : NULL);
    check->out_of_memory |= nml_text_release(&list) < 0;
}

void nml_check_say(struct nml_check *check, enum nml_part part, const char *format, ...)
{
    struct nml_finding *finding = check->finding;
    struct nml_text text = {0};
    va_list arguments;
    char **slot;
    size_t start;
    int rc;

    if (check->out_of_memory) {
        return;
    }
    slot = (char **[]){[NML_SUMMARY] = &finding->summary,
                       [NML_EVIDENCE] = NULL,
                       [NML_COST] = &finding->cost,
                       [NML_REMEDY] = &finding->remedy}[part];
    if (slot && *slot) {
        /* Chinese leaves no space between sentences. */
        nml_text_printf(&text, "%s%s", *slot, nml_language_in_use() == NML_CHINESE ? "" : " ");
    }
    start = text.length;
    va_start(arguments, format);
    nml_text_vprintf(&text, format, arguments);
    va_end(arguments);
    /* A name from the input, at the start of a sentence, is quoted or has a noun before it. */
    if (text.length > start) {
        text.data[start] = (char)toupper((unsigned char)text.data[start]);
    }
    rc = slot ? nml_string_set(slot, nml_text_string(&text))
              : nml_strings_add(&finding->evidence, nml_text_string(&text));
    check->out_of_memory = nml_text_release(&text) < 0 || rc < 0;
}
