/*
 * Commands within a remedy, or within the reason for a skipped check. Each stands between
 * backquotes, so that a view can show it whole. A backquote that is only text, as in a device's
 * name, is doubled. No other text of a snapshot is marked in this way.
 */
#pragma once

#include "base/text.h"

/* Both append to marked. A command must not be empty, or begin with a backquote. */
void nml_mark_prose(struct nml_text *marked, const char *prose);
void nml_mark_command(struct nml_text *marked, const char *command);

bool nml_has_command(const char *marked);

/* Starts as {0}. The caller releases text after the last piece. */
struct nml_piece {
    struct nml_text text;
    bool is_command;
};

/*
 * Replaces piece by the prose or the command at *marked, without the marks, and steps past it.
 * The full stop after a command is dropped. False when nothing is left.
 */
bool nml_take_piece(const char **marked, struct nml_piece *piece);
