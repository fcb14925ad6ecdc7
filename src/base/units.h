/* Sizes and times, to and from text. */
#pragma once

#include "base/common.h"

#define NML_KIB INT64_C(1024)
#define NML_MIB (1024 * NML_KIB)
#define NML_GIB (1024 * NML_MIB)

#define NML_MS INT64_C(1000000)
#define NML_SECOND (1000 * NML_MS)

/* "4096", "64K", "1.5GiB", "256 MB": every suffix is a power of 1024. -EINVAL or -ERANGE. */
int nml_parse_size(const char *text, int64_t *bytes);

/* "500ms", "2s", "1.5m", "1h"; a bare number is seconds. -EINVAL or -ERANGE. */
int nml_parse_duration(const char *text, int64_t *ns);

/* "48 KiB", "1.5 MiB", "62.3 GiB", or "unknown". */
struct nml_phrase nml_size_phrase(int64_t bytes);

/* "250 ms", "45 s", "3 min 5 s". */
struct nml_phrase nml_duration_phrase(int64_t ns);

/* A figure to three significant digits, but never without its whole part: "1.18", "1204". */
struct nml_phrase nml_figure_phrase(double value);

/* "143-159", or one figure when both ends read the same. */
struct nml_phrase nml_range_phrase(double low, double high);
