/* An expectation in words. Findings and the notes under a measurement use the same. */
#pragma once

#include "hardware/expected.h"

/* "77 to 80", or "about 81" if both ends read the same. */
struct nml_phrase nml_span_phrase(double low, double high);

/* "31.0 GB/s, 7 % of 461; healthy: 77 to 80 %", for figures of the run from low to high. */
struct nml_phrase nml_expectation_phrase(const struct nml_measurement *run, double low, double high,
                                         const struct nml_expectation *expected);

/* A sentence on what the peak rests on. */
struct nml_phrase nml_peak_phrase(const struct nml_yardstick *yardstick,
                                  const struct nml_expectation *expected);
