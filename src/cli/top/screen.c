#include "cli/top/screen.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "os/cpu.h"
#include "view/text/top/window.h"

/* The alternate screen, without a cursor; and back. A terminal without one keeps the last frame. */
#define ENTER "\033[?1049h\033[?25l"
#define LEAVE "\033[0m\033[999B\r\033[K\033[?25h\033[?1049l"
/* The bytes of one key come closer together than this, which tells them from Esc. */
#define SEQUENCE_NS (50 * NML_MS)

/* Signal handlers can reach only static state. */
static struct termios original;
static volatile sig_atomic_t taken;
static volatile sig_atomic_t continued;
static sigset_t waiting_mask;

static void give_back(void)
{
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);

    /* After SIGSTOP the shell has the terminal, and has set it as it likes. */
    if (taken && (foreground < 0 || foreground == getpgrp())) {
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    }
    if (taken) {
        taken = write(STDOUT_FILENO, LEAVE, sizeof(LEAVE) - 1) < 0 && errno == EINTR;
    }
}

/* In the background, tcdrain stops the program until it is in the foreground. */
static int take(void)
{
    struct termios raw;

    if (tcdrain(STDIN_FILENO) < 0 || (!taken && tcgetattr(STDIN_FILENO, &original) < 0)) {
        return nml_errno();
    }
    raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    taken = true;
    continued = false;
    return tcsetattr(STDIN_FILENO, TCSANOW, &raw) < 0 ||
                   write(STDOUT_FILENO, ENTER, sizeof(ENTER) - 1) < 0
               ? nml_errno()
               : 0;
}

/* Lets the signal do what it would have done, once the terminal is as it was. */
static void pass_on(int number)
{
    const int saved_errno = errno;
    struct sigaction own;

    give_back();
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    raise(number);
    sigaction(number, &own, NULL);
    continued = true;
    errno = saved_errno;
}

static void wake(int number)
{
    continued |= number == SIGCONT;
}

int screen_open(struct nml_error *error)
{
    static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGTSTP, SIGALRM,
                                    SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT, SIGBUS,  SIGSEGV};
    static const int waking[] = {SIGWINCH, SIGCONT};
    sigset_t held;
    int rc;

    for (size_t i = 0; i < NML_COUNT(passed_on); i++) {
        struct sigaction action;

        if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            action = (struct sigaction){.sa_handler = pass_on, .sa_flags = SA_NODEFER | SA_RESTART};
            sigaction(passed_on[i], &action, NULL);
        }
    }
    /* These come only while waiting, so that none is missed and no frame is cut in two. */
    sigemptyset(&held);
    sigaddset(&held, SIGTSTP);
    for (size_t i = 0; i < NML_COUNT(waking); i++) {
        sigaction(waking[i], &(struct sigaction){.sa_handler = wake}, NULL);
        sigaddset(&held, waking[i]);
    }
    sigprocmask(SIG_BLOCK, &held, &waiting_mask);
    rc = take();
    return rc < 0
               ? NML_FAIL(error, -EIO, "cannot set up the terminal: %s; try --once", strerror(-rc))
               : 0;
}

void screen_close(void)
{
    give_back();
}

bool screen_is_available(void)
{
    return isatty(STDIN_FILENO) && terminal_is_capable(STDOUT_FILENO);
}

void screen_size(size_t *columns, size_t *rows)
{
    struct winsize size = {0};

    /* A serial console has no size. */
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *columns = size.ws_col ? size.ws_col : 80;
    *rows = size.ws_row ? size.ws_row : 24;
}

int screen_draw(const char *lines, size_t columns, struct nml_error *error)
{
    struct nml_text out = {0};
    int rc;

    nml_text_puts(&out, "\033[H");
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        const size_t width = nml_line_width(lines);

        nml_text_add(&out, lines, length);
        lines += length + (lines[length] == '\n');
        /* On a full row, erasing would take its last character. */
        if (width == 0 || width % columns != 0) {
            nml_text_puts(&out, "\033[K");
        }
        nml_text_puts(&out, *lines ? "\r\n" : "");
    }
    rc = out.failed ? -ENOMEM : output_write(NULL, STDOUT_FILENO, &out, error);
    nml_text_release(&out);
    return rc;
}

static int next_byte(int64_t wait_ns)
{
    const struct timespec wait = {wait_ns / NML_SECOND, wait_ns % NML_SECOND};
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    unsigned char byte;

    if (ppoll(&input, 1, &wait, &waiting_mask) <= 0) {
        return SCREEN_STALE;
    }
    return read(STDIN_FILENO, &byte, 1) == 1 ? byte : SCREEN_GONE;
}

/* After Esc: "[" or "O", perhaps numbers, and a letter or "~". */
static int read_sequence(void)
{
    static const char letters[] = "ABCDHF";
    static const int numbered[] = {[1] = KEY_HOME,      [4] = KEY_END,  [5] = KEY_PAGE_UP,
                                   [6] = KEY_PAGE_DOWN, [7] = KEY_HOME, [8] = KEY_END};
    int byte = next_byte(SEQUENCE_NS);
    size_t number = 0;

    if (byte != '[' && byte != 'O') {
        return KEY_ESCAPE;
    }
    while ((byte = next_byte(SEQUENCE_NS)) >= '0' && byte <= ';') {
        number = NML_MIN(10 * number + (size_t)(byte - '0'), NML_COUNT(numbered));
    }
    if (byte == '~' && number < NML_COUNT(numbered)) {
        return numbered[number];
    }
    return byte >= 'A' && byte <= 'Z' && strchr(letters, byte)
               ? KEY_UP + (int)(strchr(letters, byte) - letters)
               : SCREEN_STALE;
}

int screen_wait(int64_t until_ns)
{
    const int64_t left_ns = until_ns - nml_now_ns();
    const int byte = next_byte(NML_MAX(left_ns, 0));
    const int event = byte == KEY_ESCAPE ? read_sequence() : byte;

    return continued && take() < 0 ? SCREEN_GONE : event;
}
