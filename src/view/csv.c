/* RFC 4180, but with plain newlines. Scripts rely on the order: new columns go at the end. */
#include "view/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void nml_view_csv_header(struct nml_text *out)
{
    nml_text_puts(out,
                  "kind,unit,cpu_node,memory_node,size_bytes,value,low,high,disturbed,"
                  "undersized,threads,pattern,traffic,source,cpu,cpu_a,cpu_b,percentile,delay,"
                  "bandwidth_gbs,domain,unsteady,transfer,writer_node,device,test,message_bytes,"
                  "model,ring,placement,cpus,standing,origin\n");
}

static void put_integer(struct nml_text *out, int64_t value)
{
    nml_text_puts(out, value < 0 ? "," : nml_phrase_of(",%" PRId64, value).text);
}

static void put_real(struct nml_text *out, double value)
{
    nml_text_puts(out, isnan(value) ? "," : nml_phrase_of(",%.15g", value).text);
}

static void put_string(struct nml_text *out, const char *value)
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
        nml_text_puts(out, nml_names_get(&nml_measurement_kind_names, measurement->kind));
        put_string(out, measurement->unit);
        put_integer(out, point->cpu_node);
        put_integer(out, point->memory_node);
        put_integer(out, point->size_bytes);
        put_real(out, point->value);
        put_real(out, point->low);
        put_real(out, point->high);
        put_string(out, point->disturbed ? "true" : "false");
        put_string(out, point->undersized ? "true" : "false");
        put_integer(out, point->threads);
        put_string(out, nml_names_get(&nml_pattern_names, measurement->conditions.pattern));
        put_string(out, nml_names_get(&nml_traffic_names, point->traffic
                                                              ? point->traffic
                                                              : measurement->conditions.traffic));
        put_string(out, measurement->source);
        put_integer(out, point->cpu);
        put_integer(out, point->cpu_a);
        put_integer(out, point->cpu_b);
        put_real(out, point->percentile);
        put_integer(out, point->delay);
        put_real(out, point->bandwidth_gbs);
        put_string(out, nml_names_get(&nml_domain_names, point->domain));
        put_string(out, point->unsteady == NML_YES ? "true" : "false");
        put_string(out, nml_names_get(&nml_transfer_names, point->transfer));
        put_integer(out, point->writer_node);
        put_string(out, point->device);
        put_string(out, nml_names_get(&nml_rdma_test_names, point->test));
        put_integer(out, point->message_bytes);
        put_string(out, nml_names_get(&nml_queue_model_names, point->model));
        put_string(out, nml_names_get(&nml_ring_kind_names, point->ring));
        put_string(out, nml_names_get(&nml_arrangement_names, point->placement));
        put_string(out, point->placement ? point->cpus : NULL);
        put_string(out, nml_names_get(&nml_standing_names, point->standing));
        put_string(out, nml_names_get(&nml_origin_names, point->origin));
        nml_text_puts(out, "\n");
    }
}
