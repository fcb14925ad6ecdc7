#include "hardware/expected_text.h"

#include <math.h>

#include "base/units.h"

/* Shares are shown in whole percent. */
#define SAME_SHARE 0.99

struct nml_phrase nml_span_phrase(double low, double high)
{
    return round(low) == round(high) ? nml_phrase_of(TR("about %.0f"), round(low))
                                     : nml_phrase_of(TR("%.0f to %.0f"), round(low), round(high));
}

static struct nml_phrase healthy_share_phrase(const struct nml_expectation *expected)
{
    const int count = expected->bottleneck_count;
    const struct nml_phrase span = nml_span_phrase(100 * expected->low / expected->peak_gbs,
                                                   100 * expected->high / expected->peak_gbs);

    switch (expected->bottleneck) {
    case NML_BY_CORES:
        return nml_phrase_of(
            TRN("estimated for %d core: %s %%", "estimated for %d cores: %s %%", count), count,
            span.text);
    case NML_BY_CCDS:
        return nml_phrase_of(
            TRN("estimated for %d CCD: %s %%", "estimated for %d CCDs: %s %%", count), count,
            span.text);
    case NML_BY_CHANNELS:
        break;
    }
    return nml_phrase_of(TR("healthy: %s %%"), span.text);
}

/* Why a figure outside the range raises no finding. Empty for any other. */
static struct nml_phrase margin_phrase(const struct nml_measurement *run, double worst,
                                       const struct nml_expectation *expected)
{
    if (!nml_higher_is_better(run) && round(worst) > round(expected->high) &&
        worst <= expected->alarm) {
        return nml_phrase_of(TR("abnormal above %.0f ns"), expected->alarm);
    }
    if (worst < SAME_SHARE * expected->low && worst >= expected->alarm && expected->peak_gbs > 0) {
        return nml_phrase_of(TR("abnormal below %.0f %%"),
                             100 * expected->alarm / expected->peak_gbs);
    }
    return (struct nml_phrase){{0}};
}

struct nml_phrase nml_expectation_phrase(const struct nml_measurement *run, double low, double high,
                                         const struct nml_expectation *expected)
{
    const char *unit = nml_kind_of(run->kind)->unit;
    struct nml_phrase phrase = nml_phrase_of("%s %s", nml_range_phrase(low, high).text, unit);
    struct nml_phrase healthy;
    struct nml_phrase margin;

    if (expected->peak_gbs > 0) {
        const double least = round(100 * low / expected->peak_gbs);
        const double most = round(100 * high / expected->peak_gbs);

        phrase = nml_phrase_of(
            TR("%s, %s %% of %s"), phrase.text,
            (least == most ? nml_phrase_of("%.0f", least) : nml_phrase_of("%.0f-%.0f", least, most))
                .text,
            nml_figure_phrase(expected->peak_gbs).text);
    }
    if (expected->low > 0) {
        healthy = expected->peak_gbs > 0
                      ? healthy_share_phrase(expected)
                      : nml_phrase_of(TR("healthy: %s %s"),
                                      nml_span_phrase(expected->low, expected->high).text, unit);
    } else if (!nml_higher_is_better(run) && expected->normal > 0) {
        healthy = nml_phrase_of(TR("healthy: under %.0f ns"), expected->normal);
    } else {
        return phrase;
    }
    phrase = nml_phrase_of(TR("%s; %s"), phrase.text, healthy.text);
    margin = margin_phrase(run, nml_higher_is_better(run) ? low : high, expected);
    return margin.text[0] ? nml_phrase_of(TR("%s; %s"), phrase.text, margin.text) : phrase;
}

struct nml_phrase nml_peak_phrase(const struct nml_yardstick *yardstick,
                                  const struct nml_expectation *expected)
{
    const int channels = nml_useful_channels(yardstick->platform);

    if (!expected->peak_assumed) {
        return nml_phrase_of("%s", TR("The peak is that of the DIMMs that are installed."));
    }
    if (channels == 0) {
        return nml_phrase_of("%s", TR("The peak is that of the soldered memory."));
    }
    return nml_phrase_of(yardstick->layout_assumed
                             ? TR("The layout is not fully known, so this is the lowest peak, with "
                                  "%d channels at %d MT/s in a socket.")
                             : TR("The peak assumes %d channels at %d MT/s in each socket."),
                         channels, yardstick->mts[0]);
}
