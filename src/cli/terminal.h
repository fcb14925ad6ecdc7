/* Messages, progress and Ctrl-C. */
#pragma once

#include "measure/runner.h"
#include "view/view.h"

/* For text that goes to this descriptor or, with NML_UNKNOWN, to a file. */
struct nml_style terminal_style(int stream);

/* A line on standard error, after the program's name. */
void terminal_say(const char *format, ...) NML_PRINTF(1);

/* From here on Ctrl-C only asks the runner to stop. Progress shows on a terminal only. */
struct nml_observer terminal_begin_measuring(void);

/* Wipes the progress line, and returns whether Ctrl-C was pressed. */
bool terminal_end_measuring(void);
