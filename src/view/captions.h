/* The words around a measurement, which the terminal and the page share. */
#pragma once

#include "model/measurement.h"

/* "Latency, ns"; and what follows it, if anything, from a space on. */
struct nml_phrase nml_title_of(enum nml_measurement_kind kind, const char *unit);
const char *nml_axes_of(const struct nml_measurement *measurement);

/* Appends a line of clauses; none, if nothing is known. */
void nml_describe_conditions(const struct nml_measurement *measurement, struct nml_text *line);

/* What a reader must know before trusting it, and then NULL. */
struct nml_cautions {
    const char *items[10];
};

struct nml_cautions nml_cautions_of(const struct nml_measurement *measurement);

/* "*" for a disturbed point, "!" for an unsteady one, "~" for an undersized one, or a space. */
const char *nml_point_mark(const struct nml_point *point);

/* Which of the measurement's points it is: "node 0 to 3", "8 MiB". */
struct nml_phrase nml_point_label(enum nml_measurement_kind kind, const struct nml_point *point);

const char *nml_transfer_label(enum nml_transfer transfer);
const char *nml_origin_label(enum nml_origin origin);
const char *nml_domain_label(enum nml_domain domain);

/* A figure, with millions and more abbreviated: "149", "837 M". */
struct nml_phrase nml_value_phrase(double value);
