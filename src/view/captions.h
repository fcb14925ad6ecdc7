/* Titles, labels and cautions that the text and the page share. */
#pragma once

#include "model/host/machine.h"
#include "model/measurement.h"

/* "Latency, ns" */
struct nml_phrase nml_title_of(enum nml_measurement_kind kind, const char *unit);

/* What follows the title: " (one way)", or nothing. */
struct nml_phrase nml_subtitle_of(const struct nml_measurement *measurement);

/* Writes how it was measured into an empty line, which stays empty if nothing is known. */
void nml_describe_conditions(const struct nml_measurement *measurement, struct nml_text *line);

/* What a reader must know before trusting a measurement. The list ends with NULL. */
struct nml_cautions {
    const char *items[16];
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

/* A value as the measurement's kind shows it. */
struct nml_phrase nml_figure_of(const struct nml_measurement *measurement, double value);

/* The number that every view gives the socket at this index of machine->packages. */
int nml_socket_number(const struct nml_machine *machine, size_t index);
