/* Whether two groups of outputs belong to one machine. */
#pragma once

#include "import/split/group.h"

/* Whether a section stands under the machine's heading. */
bool nml_outputs_have_heading_of(const struct nml_output_group *machine,
                                 const struct nml_output_group *section);

/* The same, or it has the machine's host. */
bool nml_outputs_are_called(const struct nml_output_group *machine,
                            const struct nml_output_group *section);

/* Whether a heading or a sentence gives one the processor of the other. */
bool nml_outputs_are_mentioned(const struct nml_output_group *machine,
                               const struct nml_output_group *section);

/* 1 if a section is another machine's or another state's, and why gets the reason; 0; or -ENOMEM.
 */
int nml_outputs_are_apart(const struct nml_output_group *machine,
                          const struct nml_output_group *section, struct nml_error *why);

/* 1 if next begins the round of commands again, or is plainly another machine's; 0; or -ENOMEM. */
int nml_outputs_are_interrupted(const struct nml_output_group *group,
                                const struct nml_output_group *next);
