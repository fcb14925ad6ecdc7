/* MLC's command line. */
#pragma once

#include "cli/command.h"
#include "measure/request.h"

/* The first five make the default run, in this order. */
enum mlc_mode {
    MLC_LATENCY_MATRIX,
    MLC_PEAK,
    MLC_BANDWIDTH_MATRIX,
    MLC_LOADED,
    MLC_C2C,
    MLC_IDLE,
    MLC_MAXIMUM,
    MLC_VERSION,
    MLC_DEFAULT_RUN,
};

struct mlc_arguments {
    enum mlc_mode mode;
    bool force;
    /* By letter: the flag's value, "" if it has none, or NULL if it was not given. */
    const char *values[128];
};

const struct flag *mlc_flag_at(size_t index);

int mlc_parse(char **words, struct mlc_arguments *arguments, struct nml_error *error);

/* What one mode asks of the experiments. Whether it succeeds or not, it must be released. */
int mlc_make_request(const struct mlc_arguments *arguments, enum mlc_mode mode,
                     const struct nml_machine *machine, struct nml_request *request,
                     struct nml_error *error);
void mlc_release_request(struct nml_request *request);

/* The flag's value if it was given and the mode uses it, or NULL. */
const char *mlc_value(const struct mlc_arguments *arguments, enum mlc_mode mode, char letter);
