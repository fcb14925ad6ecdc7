#include "support/verdict.h"

#include <stdio.h>

#include "diagnose/diagnose.h"
#include "import/import.h"
#include "load/slots.h"
#include "model/json/snapshot_json.h"
#include "support/check.h"

struct nml_snapshot *snapshot_of_paste(const char *format, ...)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_strings notes = {0};
    struct nml_error error = {{0}};
    struct nml_text text = {0};
    va_list arguments;

    va_start(arguments, format);
    nml_text_vprintf(&text, format, arguments);
    va_end(arguments);
    nml_import(&text, snapshot, &notes, &error);
    assert_string_equal(error.message, "");
    assert_ok(nml_load_slots(snapshot));
    nml_strings_release(&notes);
    nml_text_release(&text);
    return snapshot;
}

struct nml_snapshot *snapshot_of_json(const char *format, ...)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_error error = {{0}};
    struct nml_text text = {0};
    va_list arguments;

    nml_text_puts(&text, "{'format': 'numalens/1', ");
    va_start(arguments, format);
    nml_text_vprintf(&text, format, arguments);
    va_end(arguments);
    nml_text_puts(&text, "}");
    for (char *quote = text.data; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    nml_snapshot_read_json(text.data, text.length, snapshot, &error);
    assert_string_equal(error.message, "");
    nml_text_release(&text);
    return snapshot;
}

const struct nml_finding *find_finding(struct nml_snapshot *snapshot, const char *id)
{
    assert_ok(nml_diagnose(snapshot));
    NML_FOR_EACH (finding, snapshot->findings) {
        if (strcmp(finding->id, id) == 0) {
            assert_true(finding->summary && finding->evidence.count > 0 && finding->cost &&
                        finding->remedy);
            return finding;
        }
    }
    return NULL;
}

struct nml_phrase take_verdict(struct nml_snapshot *snapshot, const char *id)
{
    const struct nml_finding *finding = find_finding(snapshot, id);
    struct nml_phrase verdict = nml_phrase_of("no such rule");

    if (finding) {
        verdict = nml_phrase_of("%s %s", nml_names_get(&nml_severity_names, finding->severity),
                                finding->subject);
    } else if (nml_strings_contain(&snapshot->passed_checks, id)) {
        verdict = nml_phrase_of("passed");
    }
    NML_FOR_EACH (skipped, snapshot->skipped_checks) {
        verdict = strcmp(skipped->id, id) == 0 ? nml_phrase_of("skipped") : verdict;
    }
    nml_snapshot_free(snapshot);
    return verdict;
}

static const char *take_wording(struct nml_snapshot *snapshot, const char *id)
{
    static char wording[8192];
    const struct nml_finding *finding = find_finding(snapshot, id);
    struct nml_text text = {0};

    REQUIRE(finding);
    NML_FOR_EACH (item, finding->evidence) {
        nml_text_printf(&text, "%s\n", *item);
    }
    snprintf(wording, sizeof(wording), "%s\n%s%s\n%s", finding->summary, nml_text_string(&text),
             finding->cost, finding->remedy);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
    return wording;
}

void assert_says(struct nml_snapshot *snapshot, const char *id, const char *part)
{
    const char *wording = take_wording(snapshot, id);

    assert_contains(wording, part);
}
