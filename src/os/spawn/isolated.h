/* Runs a function that may crash or hang in a child process. Safe in any thread of any program. */
#pragma once

#include "base/text.h"

/*
 * It runs after fork(), so it may allocate memory, but must take no other lock that another thread
 * could have had. It has no standard output or error, and none of the program's signal handlers.
 */
typedef void nml_isolated_function(void *context, struct nml_text *output);

/*
 * Fills the empty output with all that the function added to its own. -ECHILD if the function
 * crashed, -ETIME if it took more than most_seconds, -EAGAIN if no process could be started.
 */
int nml_run_isolated(nml_isolated_function *function, void *context, unsigned most_seconds,
                     struct nml_text *output);
