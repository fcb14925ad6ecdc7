#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/string.h"

struct unit {
    const char *spellings[4];
    int64_t factor;
};

static const struct unit size_units[] = {
    {{"B", ""}, 1},
    {{"KiB", "K", "KB", "Ki"}, NML_KIB},
    {{"MiB", "M", "MB", "Mi"}, NML_MIB},
    {{"GiB", "G", "GB", "Gi"}, NML_GIB},
    {{"TiB", "T", "TB", "Ti"}, 1024 * NML_GIB},
};

static const struct unit time_units[] = {
    {{"ms"}, NML_MS},
    {{"s", "sec", ""}, NML_SECOND},
    {{"m", "min"}, 60 * NML_SECOND},
    {{"h"}, 3600 * NML_SECOND},
};

static const struct unit *find_unit(const struct unit *units, size_t count, const char *suffix)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < NML_COUNT(units[i].spellings) && units[i].spellings[j]; j++) {
            if (strcasecmp(units[i].spellings[j], suffix) == 0) {
                return &units[i];
            }
        }
    }
    return NULL;
}

/* Not strtod: that follows the locale, and takes "nan", "1e9" and hexadecimal. */
static int parse_quantity(const char *text, const struct unit *units, size_t count, int64_t *out)
{
    const struct unit *unit;
    double fraction = 0;
    int64_t whole;
    const int rc = nml_string_take_number(&text, &whole);

    if (rc < 0) {
        return rc;
    }
    if (text[0] == '.' && isdigit((unsigned char)text[1])) {
        double weight = 1;

        for (text++; isdigit((unsigned char)*text); text++) {
            weight /= 10;
            fraction += (*text - '0') * weight;
        }
    }
    unit = find_unit(units, count, text + strspn(text, " "));
    if (!unit) {
        return -EINVAL;
    }
    /* Half the range, so that a deadline or a rounded size cannot overflow later. */
    if (whole >= INT64_MAX / 2 / unit->factor) {
        return -ERANGE;
    }
    *out = whole * unit->factor + llround(fraction * (double)unit->factor);
    return 0;
}

int nml_parse_size(const char *text, int64_t *bytes)
{
    return parse_quantity(text, size_units, NML_COUNT(size_units), bytes);
}

int nml_parse_duration(const char *text, int64_t *ns)
{
    return parse_quantity(text, time_units, NML_COUNT(time_units), ns);
}

struct nml_phrase nml_size_phrase(int64_t bytes)
{
    size_t i = NML_COUNT(size_units) - 1;
    double value;

    if (bytes < 0) {
        return nml_phrase_of("%s", TR("unknown"));
    }
    while (i > 0 && bytes < size_units[i].factor) {
        i--;
    }
    value = (double)bytes / (double)size_units[i].factor;
    return nml_phrase_of("%.*g %s", value < 999.5 ? 3 : 10, value < 999.5 ? value : round(value),
                         size_units[i].spellings[0]);
}

struct nml_phrase nml_figure_phrase(double value)
{
    const int decimals = (value < 99.95) + (value < 9.995) + (value < 0.9995);

    return nml_phrase_of("%.*f", decimals, value);
}

struct nml_phrase nml_range_phrase(double low, double high)
{
    const struct nml_phrase from = nml_figure_phrase(low);
    const struct nml_phrase to = nml_figure_phrase(high);

    return strcmp(from.text, to.text) == 0 ? from : nml_phrase_of("%s-%s", from.text, to.text);
}

struct nml_phrase nml_duration_phrase(int64_t ns)
{
    const long long seconds = ns / NML_SECOND;

    if (seconds >= 120) {
        return nml_phrase_of("%lld min %lld s", seconds / 60, seconds % 60);
    }
    return seconds > 0 ? nml_phrase_of("%.3g s", (double)ns / NML_SECOND)
                       : nml_phrase_of("%.3g ms", (double)ns / NML_MS);
}
