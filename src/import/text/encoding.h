/* Makes a text file from Windows or from mail look like one from Linux. */
#pragma once

#include "base/text.h"

/*
 * Converts UTF-16 to UTF-8, without the characters above U+FFFF such as emoji. Drops a byte-order
 * mark, and turns CRLF and CR into LF.
 */
int nml_decode_text(struct nml_text *text);
