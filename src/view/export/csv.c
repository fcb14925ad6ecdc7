/* RFC 4180, but with plain newlines. Scripts rely on the order: new columns go at the end. */
#include "view/export/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "view/format.h"

void nml_view_csv_header(struct nml_text *out)
{
    nml_text_puts(out,
                  "kind,unit,cpu_node,memory_node,size_bytes,value,low,high,disturbed,"
                  "undersized,threads,pattern,traffic,source,cpu,cpu_a,cpu_b,percentile,delay,"
                  "bandwidth_gbs,domain,unsteady,transfer,writer_node,device,test,message_bytes,"
                  "model,ring,placement,cpus,standing,origin\n");
}

void nml_csv_integer(struct nml_text *out, int64_t value)
{
    nml_text_puts(out, value < 0 ? "," : nml_phrase_of(",%" PRId64, value).text);
}

void nml_csv_real(struct nml_text *out, double value)
{
    nml_text_puts(out, isnan(value) ? "," : nml_phrase_of(",%.15g", value).text);
}

void nml_csv_string(struct nml_text *out, const char *value)
{
    const char *text = value ? value : "";
    const char first = text[strspn(text, " ")];
    /* A spreadsheet would run these as formulas; after an apostrophe they are text. */
    const bool formula = first && strchr("=+-@", first);
    const char *quote = formula || strpbrk(text, ",;\"") ? "\"" : "";

    nml_text_printf(out, ",%s%s", quote, formula ? "'" : "");
    for (; *text; text++) {
        nml_text_add(out, text, 1);
        nml_text_puts(out, *text == '"' ? "\"" : "");
    }
    nml_text_puts(out, quote);
}

void nml_view_csv_rows(struct nml_text *out, const struct nml_measurement *measurement)
{
    NML_FOR_EACH (point, measurement->points) {
        nml_text_puts(out, nml_kind_of(measurement->kind)->name);
        nml_csv_string(out, measurement->unit);
        nml_csv_integer(out, point->cpu_node);
        nml_csv_integer(out, point->memory_node);
        nml_csv_integer(out, point->size_bytes);
        nml_csv_real(out, point->value);
        nml_csv_real(out, point->low);
        nml_csv_real(out, point->high);
        nml_csv_string(out, point->disturbed ? "true" : "false");
        nml_csv_string(out, point->undersized ? "true" : "false");
        nml_csv_integer(out, point->threads);
        nml_csv_string(out, nml_names_get(&nml_pattern_names, measurement->conditions.pattern));
        nml_csv_string(
            out, nml_names_get(&nml_traffic_names,
                               point->traffic ? point->traffic : measurement->conditions.traffic));
        nml_csv_string(out, measurement->source);
        nml_csv_integer(out, point->cpu);
        nml_csv_integer(out, point->cpu_a);
        nml_csv_integer(out, point->cpu_b);
        nml_csv_real(out, point->percentile);
        nml_csv_integer(out, point->delay);
        nml_csv_real(out, point->bandwidth_gbs);
        nml_csv_string(out, nml_names_get(&nml_domain_names, point->domain));
        nml_csv_string(out, point->unsteady == NML_YES ? "true" : "false");
        nml_csv_string(out, nml_names_get(&nml_transfer_names, point->transfer));
        nml_csv_integer(out, point->writer_node);
        nml_csv_string(out, point->device);
        nml_csv_string(out, nml_names_get(&nml_rdma_test_names, point->test));
        nml_csv_integer(out, point->message_bytes);
        nml_csv_string(out, nml_names_get(&nml_queue_model_names, point->model));
        nml_csv_string(out, nml_names_get(&nml_ring_kind_names, point->ring));
        nml_csv_string(out, nml_names_get(&nml_arrangement_names, point->placement));
        nml_csv_string(out, point->placement ? point->cpus : NULL);
        nml_csv_string(out, nml_names_get(&nml_standing_names, point->standing));
        nml_csv_string(out, nml_names_get(&nml_origin_names, point->origin));
        nml_text_puts(out, "\n");
    }
}

static void write_csv(struct nml_text *out, const struct nml_result *result)
{
    if (result->contents & NML_CONTENT_DIFF) {
        nml_view_diff_csv(out, &result->snapshot->diff);
    } else if (result->contents & NML_CONTENT_FLEET) {
        nml_view_fleet_csv(out, &result->snapshot->fleet);
    } else {
        nml_view_csv_header(out);
        NML_FOR_EACH (measurement, result->measurements) {
            nml_view_csv_rows(out, *measurement);
        }
    }
}

const struct nml_format nml_csv_format = {
    .name = "csv",
    .suffix = ".csv",
    .contents = NML_CONTENT_MEASUREMENTS | NML_CONTENT_DIFF | NML_CONTENT_FLEET,
    .write = write_csv,
};
