/* Undoes what editors, Windows and mail do to a text file. */
#pragma once

#include "base/text.h"

/* Turns UTF-16 into UTF-8, and drops a byte-order mark and carriage returns. */
int nml_decode_text(struct nml_text *text);
