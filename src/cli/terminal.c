#include "cli/terminal.h"

#include <fcntl.h>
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

bool terminal_is_capable(int descriptor)
{
    const char *kind = environment("TERM");

    return isatty(descriptor) && kind && strcmp(kind, "dumb") != 0;
}

/* By name, since a static binary cannot load locales. */
static const char *locale_of(const char *category)
{
    const char *const variables[] = {"LC_ALL", category, "LANG"};

    for (size_t i = 0; i < NML_COUNT(variables); i++) {
        if (environment(variables[i])) {
            return environment(variables[i]);
        }
    }
    return "C";
}

static bool locale_is_utf8(void)
{
    return strcasestr(locale_of("LC_CTYPE"), "utf-8") || strcasestr(locale_of("LC_CTYPE"), "utf8");
}

void terminal_choose_language(enum nml_language asked, bool for_people)
{
    const char *messages = locale_of("LC_MESSAGES");
    const char *characters = locale_of("LC_CTYPE");
    const bool simplified =
        nml_string_starts_with(messages, "zh_CN") || nml_string_starts_with(messages, "zh_SG");
    /* The C locale says nothing of the terminal, but GBK's would garble UTF-8. */
    const bool garbles =
        !locale_is_utf8() && strcmp(characters, "C") != 0 && strcmp(characters, "POSIX") != 0;

    if (asked == NML_CHINESE && garbles && for_people) {
        terminal_say("warning: Chinese needs a UTF-8 locale; set LANG=zh_CN.UTF-8");
    } else if (asked == NML_CHINESE || (!asked && for_people && simplified && locale_is_utf8())) {
        nml_language_set(NML_CHINESE);
    }
}

void terminal_hold_closed_streams(void)
{
    int descriptor;

    do {
        descriptor = open("/", O_PATH | O_CLOEXEC);
    } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) {
        close(descriptor);
    }
}

struct nml_style terminal_style(int stream)
{
    struct nml_style style = {.utf8 = locale_is_utf8(), .width = USUAL_WIDTH};
    struct winsize size;

    if (stream >= 0) {
        style.colour = terminal_is_capable(stream) && !environment("NO_COLOR");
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

static void stop_on(int signal_number)
{
    /* Not reset after the first: timeout(1) and some shells send the signal twice. */
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};

    sigaction(signal_number, &action, NULL);
}

void terminal_stop_on_any_signal(void)
{
    static const int signals[] = {SIGTERM, SIGHUP, SIGQUIT};

    for (size_t i = 0; i < NML_COUNT(signals); i++) {
        struct sigaction old;

        /* As under nohup. */
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) {
            stop_on(signals[i]);
        }
    }
}

struct nml_observer terminal_begin_measuring(void)
{
    stop_on(SIGINT);
    return (struct nml_observer){
        .stop = &interrupted,
        .progress = terminal_is_capable(STDERR_FILENO) ? show_progress : NULL,
    };
}

bool terminal_end_measuring(void)
{
    if (terminal_is_capable(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
    }
    return interrupted;
}

void terminal_finish_undisturbed(void)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

void terminal_name_program(struct nml_text *command)
{
    char *program = strchr(program_invocation_name, '/') ? realpath("/proc/self/exe", NULL) : NULL;

    nml_text_add_shell_word(command, program ? program : program_invocation_name);
    free(program);
}

int terminal_offer_undo(const char *path, char **command)
{
    struct nml_text text = {0};
    int rc;

    terminal_name_program(&text);
    nml_text_puts(&text, " pin --undo ");
    nml_text_add_shell_word(&text, path);
    rc = nml_string_set(command, nml_text_string(&text));
    return nml_text_release(&text) < 0 ? -ENOMEM : rc;
}
