/* Picks the socket, the channel and the like out of firmware's name for a memory slot. */
#pragma once

#include "base/common.h"

/* Numbers are as the name has them, or NML_UNKNOWN. */
struct nml_slot_name {
    int socket;
    char channel[12];
    int position;
    int number;
};

#define NML_NO_SLOT_NAME ((struct nml_slot_name){NML_UNKNOWN, "", NML_UNKNOWN, NML_UNKNOWN})

/*
 * Whether the whole name matches one of the patterns, which "|" separates. If so, what it says is
 * added to *parts. NULL counts as an empty name. Capitals and digits match themselves, in either
 * case, and:
 *
 *   space  any punctuation, or none     _  some punctuation     *  anything     @  a letter
 *   s  the socket's number              l  its letter           x  its one digit
 *   n  the channel's number             c  its letter           y  its one digit
 *   p  the position's number            q  its letter, to C     z  its one digit, to 3
 *   #  the slot's number, or one that does not matter
 */
bool nml_slot_name_matches(const char *patterns, const char *name, struct nml_slot_name *parts);
