/* Messages, progress and Ctrl-C. */
#pragma once

#include "measure/runner/runner.h"
#include "view/view.h"

/*
 * Keeps our own files from taking the number of a standard stream that is closed. It stays closed
 * to reading and writing, and to a program that we start.
 */
void terminal_hold_closed_streams(void);

/* The language that was asked for or, given 0, the locale's if the text is for people. */
void terminal_choose_language(enum nml_language asked, bool for_people);

/* Whether it is a terminal that takes escape sequences. */
bool terminal_is_capable(int descriptor);

/* For text that goes to this descriptor or, with NML_UNKNOWN, to a file. */
struct nml_style terminal_style(int stream);

/* A line on standard error, after the program's name. */
void terminal_say(const char *format, ...) NML_PRINTF(1);

/* From here on Ctrl-C only asks the runner to stop. Progress shows on a terminal only. */
struct nml_observer terminal_begin_measuring(void);

/* So do the other signals that ask a program to end. */
void terminal_stop_on_any_signal(void);

/* Wipes the progress line, and returns whether Ctrl-C was pressed. */
bool terminal_end_measuring(void);

/* From here on only SIGKILL ends the program, so that it can report what it changes. */
void terminal_finish_undisturbed(void);

/* Starts a command to paste. It works even if we are not on the PATH. */
void terminal_name_program(struct nml_text *command);

/* Sets *command to the one that undoes a saved move. */
int terminal_offer_undo(const char *path, char **command);
