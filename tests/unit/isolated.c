/* Running a function in a child process, whatever the program does with signals and children. */
#include "os/spawn/isolated.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/cpu.h"
#include "support/check.h"

#define LONG_OUTPUT_BYTES 300000

/* In memory that children share. */
static volatile struct {
    int handler_calls;
    int pipe_holder;
} * shared;

static void write_much(void *context, struct nml_text *output)
{
    nml_text_repeat(output, context, LONG_OUTPUT_BYTES);
}

static void crash_with(void *context, struct nml_text *output)
{
    nml_text_puts(output, "unfinished");
    if (*(int *)context == SIGABRT) {
        abort();
    }
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void hang(__attribute__((unused)) void *context,
                 __attribute__((unused)) struct nml_text *output)
{
    sleep(60);
}

/* Leaves a process that has the pipe open, as a fork in another thread does. Then may crash. */
static void leak_pipe(void *crash, struct nml_text *output)
{
    const int pid = fork();

    if (pid == 0) {
        sleep(60);
        _exit(0);
    }
    shared->pipe_holder = pid;
    if (crash) {
        abort();
    }
    nml_text_puts(output, "done");
}

static void count_call(void)
{
    shared->handler_calls++;
}

static void count_signal(__attribute__((unused)) int number)
{
    count_call();
}

static void reap_all(__attribute__((unused)) int number)
{
    const int saved = errno;

    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
    errno = saved;
}

static void expect_long_output(void)
{
    struct nml_text output = {0};

    assert_ok(nml_run_isolated(write_much, (char[]){"x"}, 30, &output));
    assert_int_equal(output.length, LONG_OUTPUT_BYTES);
    assert_int_equal(strspn(output.data, "x"), LONG_OUTPUT_BYTES);
    nml_text_release(&output);
}

static void expect_crash(int number)
{
    struct nml_text output = {0};

    assert_int_equal(nml_run_isolated(crash_with, &number, 30, &output), -ECHILD);
    assert_int_equal(output.length, 0);
}

TEST(it_works_whatever_the_program_does_with_sigchld)
{
    void (*const handlers[])(int) = {SIG_IGN, reap_all, SIG_DFL};

    for (size_t i = 0; i < NML_COUNT(handlers); i++) {
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handlers[i]}, NULL);
        expect_long_output();
        expect_crash(SIGSEGV);
    }
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(the_programs_handlers_do_not_run_in_the_child)
{
    static const int numbers[] = {SIGSEGV, SIGABRT};

    assert_ok(atexit(count_call));
    expect_long_output();
    for (size_t i = 0; i < NML_COUNT(numbers); i++) {
        struct sigaction before;

        sigaction(numbers[i],
                  &(struct sigaction){.sa_handler = count_signal, .sa_flags = (int)SA_RESETHAND},
                  &before);
        expect_crash(numbers[i]);
        sigaction(numbers[i], &before, NULL);
    }
    assert_int_equal(shared->handler_calls, 0);
}

TEST(the_time_limit_works_though_the_program_ignores_sigalrm)
{
    signal(SIGALRM, SIG_IGN);
    assert_int_equal(nml_run_isolated(hang, NULL, 1, &(struct nml_text){0}), -ETIME);
}

TEST(another_process_that_has_the_pipe_open_causes_no_wait)
{
    for (int crash = 0; crash < 2; crash++) {
        const int64_t start_ns = nml_now_ns();
        struct nml_text output = {0};

        assert_int_equal(nml_run_isolated(leak_pipe, crash ? &crash : NULL, 30, &output),
                         crash ? -ECHILD : 0);
        assert_true(nml_now_ns() - start_ns < 30 * NML_SECOND);
        assert_true(shared->pipe_holder > 0);
        assert_ok(kill(shared->pipe_holder, SIGKILL));
        assert_string_equal(nml_text_string(&output), crash ? "" : "done");
        nml_text_release(&output);
    }
}

TEST(the_program_may_have_closed_its_standard_streams)
{
    const int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    struct nml_text output = {0};
    int rc;

    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    rc = nml_run_isolated(write_much, (char[]){"x"}, 30, &output);
    dup2(saved[0], STDOUT_FILENO);
    dup2(saved[1], STDERR_FILENO);
    assert_ok(rc);
    assert_int_equal(output.length, LONG_OUTPUT_BYTES);
    nml_text_release(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_works_whatever_the_program_does_with_sigchld),
        cmocka_unit_test(the_programs_handlers_do_not_run_in_the_child),
        cmocka_unit_test(the_time_limit_works_though_the_program_ignores_sigalrm),
        cmocka_unit_test(another_process_that_has_the_pipe_open_causes_no_wait),
        cmocka_unit_test(the_program_may_have_closed_its_standard_streams),
    };

    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return shared == MAP_FAILED ? EXIT_FAILURE : cmocka_run_group_tests(tests, NULL, NULL);
}
