#include "view/format.h"

#include "model/json/snapshot_json.h"

extern const struct nml_format nml_csv_format;
extern const struct nml_format nml_prometheus_format;
extern const struct nml_format nml_html_format;

static void write_text(struct nml_text *out, const struct nml_result *result)
{
    nml_text_add(out, nml_text_string(&result->text), result->text.length);
    out->failed |= result->text.failed;
}

static void write_json(struct nml_text *out, const struct nml_result *result)
{
    out->failed |= nml_snapshot_write_json(result->snapshot, out) < 0;
}

static const struct nml_format text_format = {
    .name = "text",
    .contents = NML_CONTENT_TEXT,
    .for_people = true,
    .write = write_text,
};

static const struct nml_format json_format = {
    .name = "json",
    .suffix = ".json",
    .contents = NML_CONTENT_SNAPSHOT,
    .write = write_json,
};

static const struct nml_format *const formats[] = {
    &text_format, &json_format, &nml_csv_format, &nml_prometheus_format, &nml_html_format,
};

const struct nml_format *nml_format_at(size_t index)
{
    return index < NML_COUNT(formats) ? formats[index] : NULL;
}
