#include "view/html/html.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "diagnose/commands.h"
#include "view/captions.h"
#include "view/html/ranges.h"

#define TEXT_WIDTH 130

static void put_escaped(struct nml_text *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};

    while (*text) {
        const size_t plain = strcspn(text, special);

        nml_text_add(out, text, plain);
        text += plain;
        if (*text) {
            nml_text_puts(out, entities[strchr(special, *text++) - special]);
        }
    }
}

void nml_html(struct nml_text *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (const char *at; (at = strchr(format, '%'));) {
        const int digits = at[1] == '.' ? at[2] - '0' : 6;
        const char *kind = at + 1 + strspn(at + 1, ".0123456789z");

        nml_text_add(out, format, (size_t)(at - format));
        format = kind + 1;
        if (*kind == 's') {
            put_escaped(out, va_arg(arguments, const char *));
        } else if (*kind == 'd') {
            nml_text_printf(out, "%d", va_arg(arguments, int));
        } else if (*kind == 'u') {
            nml_text_printf(out, "%zu", va_arg(arguments, size_t));
        } else if (*kind == '%') {
            nml_text_puts(out, "%");
        } else {
            nml_text_printf(out, *kind == 'f' ? "%.*f" : "%.*g", digits, va_arg(arguments, double));
        }
    }
    nml_text_puts(out, format);
    va_end(arguments);
}

const char *nml_verdict_class(enum nml_verdict verdict)
{
    if (verdict == NML_CLEAR) {
        return "good";
    }
    return verdict == NML_PROBLEMS ? "problem" : "open";
}

void nml_html_open_verdict(struct nml_text *out, enum nml_verdict verdict, const char *headline)
{
    nml_html(out, "<div class=\"headline %s\">\n<p class=\"verdict\">%s</p>\n",
             nml_verdict_class(verdict), headline);
}

struct nml_phrase nml_time_phrase(const char *taken_at)
{
    struct tm utc = {0};
    const char *rest = strptime(taken_at, "%Y-%m-%dT%H:%M:%SZ", &utc);
    struct nml_phrase time;

    return rest && !*rest && strftime(time.text, sizeof(time.text), "%Y-%m-%d %H:%M UTC", &utc)
               ? time
               : nml_phrase_of("%s", taken_at);
}

void nml_html_notes(struct nml_text *out, const char *class, struct nml_notes notes)
{
    NML_FOR_EACH (note, notes.list) {
        nml_html(out, "<p class=\"%s\">", class);
        if (note->label.text[0]) {
            nml_html(out, "<span class=\"faint\">%s</span> ", note->label.text);
        }
        nml_html(out, note->is_command ? "<code class=\"command\">%s</code></p>\n" : "%s</p>\n",
                 nml_text_string(&note->text));
    }
    out->failed |= nml_notes_release(&notes) < 0;
}

void nml_html_row(struct nml_text *out, const char *label, const char *value)
{
    if (value && *value) {
        nml_html(out, "<dt>%s</dt><dd>%s</dd>\n", label, value);
    }
}

void nml_html_with_commands(struct nml_text *out, const char *marked)
{
    struct nml_piece piece = {0};

    while (nml_take_piece(&marked, &piece)) {
        nml_html(out, piece.is_command ? "<code class=\"command\">%s</code>" : "%s",
                 nml_text_string(&piece.text));
    }
    out->failed |= nml_text_release(&piece.text) < 0;
}

struct nml_page nml_html_text_page(struct nml_text *out)
{
    return (struct nml_page){out, {.utf8 = true, .width = TEXT_WIDTH}};
}

void nml_html_open_finding(struct nml_text *out, const struct nml_finding *finding,
                           const char *summary, size_t number)
{
    const char *label = TR("Seen");

    nml_html(out,
             "<article class=\"card finding %s\" id=\"finding-%zu\">\n<h3><code>%s</code>"
             "<span class=\"tag\">%s</span> %s <small>%s</small></h3>\n<dl>\n",
             nml_names_get(&nml_severity_names, finding->severity), number, finding->id,
             nml_severity_tag(finding->severity), summary,
             finding->confidence == NML_LIKELY ? TR(" (likely)") : "");
    NML_FOR_EACH (item, finding->evidence) {
        nml_html_row(out, label, *item);
        label = "";
    }
    nml_html_row(out, TR("Cost"), finding->cost);
    if (finding->remedy) {
        nml_html(out, "<dt>%s</dt><dd>", TR("Fix"));
        nml_html_with_commands(out, finding->remedy);
        nml_html(out, "</dd>\n");
    }
}

void nml_html_close_finding(struct nml_text *out)
{
    nml_html(out, "</dl>\n</article>\n");
}

struct nml_phrase nml_point_tip(const struct nml_measurement *measurement,
                                const struct nml_point *point)
{
    struct nml_phrase tip =
        nml_phrase_of("%s: %s %s", nml_point_label(measurement->kind, point).text,
                      nml_figure_of(measurement, point->value).text, measurement->unit);

    if (point->low < point->high) {
        tip = nml_phrase_of("%s (%s - %s)", tip.text, nml_figure_of(measurement, point->low).text,
                            nml_figure_of(measurement, point->high).text);
    }
    if (point->bandwidth_gbs > 0) {
        tip = nml_phrase_of("%s, %s GB/s", tip.text, nml_figure_phrase(point->bandwidth_gbs).text);
    }
    if (nml_has_range(point)) {
        nml_phrase_append(&tip, TR("; "), nml_healthy_phrase(point).text);
    }
    /* Network links are rated in bits. */
    if (point->message_bytes >= 0) {
        tip = nml_phrase_of("%s, %s Gbit/s", tip.text, nml_figure_phrase(8 * point->value).text);
    }
    return nml_point_is_reliable(point) ? tip
                                        : nml_phrase_of("%s %s", tip.text, nml_point_mark(point));
}

double nml_scale_at(const struct nml_scale *scale, double value)
{
    const double share = scale->logarithmic
                             ? log(value / scale->low) / log(scale->high / scale->low)
                             : (value - scale->low) / (scale->high - scale->low);

    /* Clamped, whatever the value: fmax ignores NaN. */
    return scale->from + fmin(fmax(share, 0), 1) * (scale->to - scale->from);
}

double nml_round_step(double span, int parts)
{
    const double least = fmax(span / parts, 1e-12);
    const double power = pow(10, floor(log10(least)));

    if (least <= 2 * power) {
        return least <= power ? power : 2 * power;
    }
    return least <= 5 * power ? 5 * power : 10 * power;
}
