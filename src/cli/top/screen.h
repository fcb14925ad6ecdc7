/*
 * The whole terminal, by escape sequences that all of today's know, so without terminfo. It is put
 * back as it was whenever a signal ends or stops the program.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A key is its character, or one of these. */
enum screen_event {
    KEY_ESCAPE = 27,
    KEY_UP = 256,
    KEY_DOWN,
    KEY_RIGHT,
    KEY_LEFT,
    KEY_HOME,
    KEY_END,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    /* The time is up, the size has changed, or the program was continued. */
    SCREEN_STALE,
    SCREEN_GONE,
};

/* Whether standard input and output are a terminal that can move its cursor. */
bool screen_is_available(void);

int screen_open(struct nml_error *error);
void screen_close(void);

void screen_size(size_t *columns, size_t *rows);

/* Replaces what is shown. The lines must fit, but a long one may run over several rows. */
int screen_draw(const char *lines, size_t columns, struct nml_error *error);

/* Returns a key or an enum screen_event, at the latest when nml_now_ns() reaches until_ns. */
int screen_wait(int64_t until_ns);
