/* Converts MLC's delays, traffic types and input files into a request. */
#pragma once

#include "base/error.h"
#include "measure/request.h"

/* MLC's load threads seem to wait after every two lines, and ours wait after every KiB. */
#define NML_CYCLES_PER_MLC_DELAY 8
#define NML_LONGEST_MLC_DELAY 1000000

int nml_mlc_add_delay(struct nml_load_request *load, int64_t delay);

/* Adds the 19 delays that MLC uses by default. */
int nml_mlc_usual_delays(struct nml_load_request *load);

/* The traffic for the number after -W; unknown if numalens has no kernel for it. */
enum nml_traffic nml_mlc_traffic(int64_t type);

#define NML_MLC_TRAFFIC_TYPES "2, 3, 5, 6, 7, 8, 10 or 11"

/* KiB, unless a suffix says otherwise. -EINVAL below 4 KiB, which is never rounded up. */
int nml_mlc_parse_size(const char *text, int64_t *bytes);

/* Read the lines of a -g file and of an -o file. An error message names the line. */
int nml_mlc_read_delays(const struct nml_strings *lines, struct nml_load_request *load,
                        struct nml_error *error);
int nml_mlc_read_teams(const struct nml_strings *lines, struct nml_load_request *load,
                       struct nml_error *error);
