/* libFuzzer's entry to each parser, which NUMALENS_PARSER names. What is read is then used. */
#include <stdlib.h>
#include <string.h>

#include "analyze/analyze.h"
#include "base/host_range.h"
#include "base/units.h"
#include "diagnose/diagnose.h"
#include "discover/finish.h"
#include "discover/sysfs/smbios.h"
#include "discover/sysfs/srat.h"
#include "discover/xml/xml.h"
#include "fleet/diff.h"
#include "fleet/fleet.h"
#include "import/import.h"
#include "import/text/clean.h"
#include "import/text/encoding.h"
#include "measure/mlc_terms.h"
#include "model/json/snapshot_json.h"
#include "view/format.h"
#include "view/text/side_by_side.h"
#include "view/view.h"

#define MUST(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct nml_error error;

static void write_formats(const struct nml_snapshot *snapshot, unsigned contents,
                          struct nml_text *out)
{
    struct nml_result result = {.contents = contents, .snapshot = snapshot};

    NML_FOR_EACH (measurement, snapshot->measurements) {
        const struct nml_measurement **slot = NML_LIST_ADD(&result.measurements);

        MUST(slot);
        *slot = measurement;
    }
    for (size_t i = 0; nml_format_at(i); i++) {
        if (nml_format_at(i)->contents & contents) {
            nml_format_at(i)->write(out, &result);
        }
    }
    free(result.measurements.items);
}

static void show(struct nml_snapshot *snapshot, struct nml_text *out)
{
    const struct nml_page page = {
        out, {.utf8 = true, .verbose = snapshot->measurements.count % 2, .width = 80}};
    struct nml_profile profile;

    nml_view_machine(&page, &snapshot->machine);
    nml_view_settings(&page, &snapshot->settings);
    NML_FOR_EACH (measurement, snapshot->measurements) {
        nml_view_measurement(&page, &snapshot->machine, measurement);
    }
    nml_view_findings(&page, snapshot);
    write_formats(snapshot, NML_CONTENT_MEASUREMENTS | NML_CONTENT_METRICS | NML_CONTENT_REPORT,
                  out);
    nml_record_release(&nml_diff_schema, &snapshot->diff);
    nml_record_release(&nml_fleet_schema, &snapshot->fleet);
    MUST(nml_string_set(&snapshot->diff.before, "a") == 0 &&
         nml_string_set(&snapshot->diff.after, "b") == 0);
    MUST(nml_diff_snapshots(snapshot, snapshot, &snapshot->diff) == 0);
    nml_view_diff(&page, &snapshot->diff);
    write_formats(snapshot, NML_CONTENT_DIFF, out);
    if (nml_profile_make(snapshot, "file", &profile, &error) == 0) {
        MUST(nml_fleet_compare(&profile, 1, &snapshot->fleet) == 0);
        nml_view_fleet(&page, &snapshot->fleet);
        write_formats(snapshot, NML_CONTENT_FLEET, out);
    }
    nml_profile_release(&profile);
}

/* Whatever is accepted must save, and open again. */
static void use(struct nml_snapshot *snapshot)
{
    struct nml_snapshot *again = nml_snapshot_new();
    struct nml_text out = {0};

    NML_FOR_EACH (measurement, snapshot->measurements) {
        MUST(nml_analyze(&snapshot->machine, measurement) == 0);
    }
    MUST(nml_diagnose(snapshot) == 0 && nml_snapshot_write_json(snapshot, &out) == 0);
    MUST(nml_snapshot_read_json(out.data, out.length, again, &error) == 0);
    show(snapshot, &out);
    nml_snapshot_free(again);
    nml_text_release(&out);
}

static void fuzz_paste(struct nml_text *text, struct nml_snapshot *snapshot)
{
    struct nml_excerpts machines = {0};
    struct nml_strings notes = {0};
    struct nml_text out = {0};
    const struct nml_page page = {&out, {.width = 80}};

    (void)snapshot;
    if (nml_decode_text(text) == 0 && nml_import_machines(text, &machines, &notes, &error) == 0 &&
        machines.count > 0) {
        for (size_t i = 0; i < machines.count; i++) {
            MUST(nml_discovery_finish(machines.items[i].snapshot) == 0);
            nml_view_excerpt_title(&page, &machines, i);
        }
        nml_view_side_by_side(&page, &machines);
        MUST(machines.count == 1 || nml_excerpts_refuse(&machines, "", &error) == -EINVAL);
        use(machines.items[text->length % machines.count].snapshot);
    }
    nml_excerpts_release(&machines);
    nml_text_release(&out);
    nml_strings_release(&notes);
}

/* A tab in front sends the same document through jansson, which must agree with the scanner. */
static void fuzz_snapshot(struct nml_text *text, struct nml_snapshot *snapshot)
{
    struct nml_snapshot *other = nml_snapshot_new();
    struct nml_text texts[3] = {{0}};
    const int rc = nml_snapshot_read_json(text->data, text->length, snapshot, &error);

    nml_text_puts(&texts[0], "\t");
    nml_text_add(&texts[0], text->data, text->length);
    MUST(nml_snapshot_read_json(texts[0].data, texts[0].length, other, &error) == rc);
    if (rc == 0) {
        MUST(nml_snapshot_write_json(snapshot, &texts[1]) == 0 &&
             nml_snapshot_write_json(other, &texts[2]) == 0);
        MUST(strcmp(texts[1].data, texts[2].data) == 0);
        use(snapshot);
    }
    for (size_t i = 0; i < NML_COUNT(texts); i++) {
        nml_text_release(&texts[i]);
    }
    nml_snapshot_free(other);
}

/* Only our own parser, and in this process. hwloc, which comes next, is known to crash. */
static void fuzz_xml(struct nml_text *text, struct nml_snapshot *snapshot)
{
    struct nml_text plain = {0};
    int version;

    (void)snapshot;
    nml_xml_prepare(text->data, &plain, &version, &error);
    nml_text_release(&plain);
}

/* Without the zero byte and the spare room of a text, so that reading past the end shows. */
static unsigned char *exact_copy(const struct nml_text *text)
{
    unsigned char *copy = malloc(text->length);

    MUST(copy);
    return memcpy(copy, text->data, text->length);
}

static void fuzz_smbios(struct nml_text *text, struct nml_snapshot *snapshot)
{
    unsigned char *table = exact_copy(text);

    if (nml_smbios_read_slots(table, text->length, &snapshot->machine) == 0) {
        use(snapshot);
    }
    free(table);
}

static void fuzz_srat(struct nml_text *text, struct nml_snapshot *snapshot)
{
    unsigned char *table = exact_copy(text);

    MUST(nml_srat_count_cpu_domains(table, text->length) >= NML_UNKNOWN);
    nml_slit_summarize(table, text->length, &snapshot->settings.slit);
    free(table);
}

static void fuzz_ids(struct nml_text *text, struct nml_snapshot *snapshot)
{
    struct nml_idset set;
    struct nml_idset again;
    struct nml_text list = {0};

    (void)snapshot;
    if (nml_idset_parse_list(text->data, &set) == 0 ||
        nml_idset_parse_mask(text->data, &set) == 0) {
        nml_idset_write(&set, &list);
        MUST(nml_idset_parse_list(nml_text_string(&list), &again) == 0 &&
             nml_idset_equals(&set, &again));
    }
    nml_text_release(&list);
}

static void fuzz_sizes(struct nml_text *text, struct nml_snapshot *snapshot)
{
    int64_t value;

    (void)snapshot;
    MUST(nml_parse_size(text->data, &value) < 0 || (value >= 0 && nml_size_phrase(value).text[0]));
    MUST(nml_parse_duration(text->data, &value) < 0 ||
         (value >= 0 && nml_duration_phrase(value).text[0]));
    MUST(nml_mlc_parse_size(text->data, &value) < 0 || value >= NML_SMALLEST_BUFFER_BYTES);
}

/* MLC's two files, and host names. */
static void fuzz_lines(struct nml_text *text, struct nml_snapshot *snapshot)
{
    struct nml_load_request load = {0};
    struct nml_strings lines = {0};
    struct nml_text clean = {0};

    (void)snapshot;
    MUST(nml_clean_lines(text, &clean) == 0);
    for (size_t at = 0; at < clean.length; at += strlen(clean.data + at) + 1) {
        MUST(nml_strings_add(&lines, clean.data + at) == 0);
    }
    nml_mlc_read_delays(&lines, &load, &error);
    nml_mlc_read_teams(&lines, &load, &error);
    nml_host_range_write(&lines, &clean);
    free(load.delays.items);
    free(load.teams.items);
    nml_strings_release(&lines);
    nml_text_release(&clean);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(struct nml_text *text, struct nml_snapshot *snapshot);
    } parsers[] = {
        {"paste", fuzz_paste},   {"snapshot", fuzz_snapshot}, {"xml", fuzz_xml},
        {"smbios", fuzz_smbios}, {"srat", fuzz_srat},         {"ids", fuzz_ids},
        {"sizes", fuzz_sizes},   {"lines", fuzz_lines},
    };
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_text text = {0};
    size_t index = 0;

    while (nml_string_compare(parsers[index].name, getenv("NUMALENS_PARSER")) != 0) {
        index++;
        MUST(index < NML_COUNT(parsers));
    }
    nml_language_set(size % 2 ? NML_CHINESE : NML_ENGLISH);
    nml_text_add(&text, (const char *)data, size);
    if (size > 0) {
        parsers[index].run(&text, snapshot);
    }
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
    return 0;
}
