#include "cli/terminal.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_WIDTH 100
#define LEAST_WIDTH 40
#define PROGRESS_WIDTH 20

static atomic_bool interrupted;

static const char *environment(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

static bool is_capable_terminal(int descriptor)
{
    const char *kind = environment("TERM");

    return isatty(descriptor) && kind && strcmp(kind, "dumb") != 0;
}

/* By name, since a static binary cannot load locales. */
static bool locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    for (size_t i = 0; i < NML_COUNT(variables); i++) {
        const char *locale = environment(variables[i]);

        if (locale) {
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
        }
    }
    return false;
}

struct nml_style terminal_style(int stream)
{
    struct nml_style style = {.utf8 = locale_is_utf8(), .width = USUAL_WIDTH};
    struct winsize size;

    if (stream >= 0) {
        style.colour = is_capable_terminal(stream) && !environment("NO_COLOR");
        if (ioctl(stream, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
            style.width = NML_MAX(size.ws_col, LEAST_WIDTH);
        }
    }
    return style;
}

void terminal_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("numalens: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

static void show_progress(void *context, const char *what, int done, int total)
{
    const int filled = PROGRESS_WIDTH * done / NML_MAX(total, 1);

    (void)context;
    fprintf(stderr, "\r\033[K%s [%.*s%*s] %d/%d", what, filled, "####################",
            PROGRESS_WIDTH - filled, "", done, total);
}

struct nml_observer terminal_begin_measuring(void)
{
    /* Not reset after the first: timeout(1) and some shells send the signal twice. */
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};

    sigaction(SIGINT, &action, NULL);
    return (struct nml_observer){
        .stop = &interrupted,
        .progress = is_capable_terminal(STDERR_FILENO) ? show_progress : NULL,
    };
}

bool terminal_end_measuring(void)
{
    if (is_capable_terminal(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
    }
    return interrupted;
}
