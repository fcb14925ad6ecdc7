#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/command.h"
#include "cli/compat/measure.h"
#include "cli/output.h"
#include "load/load.h"
#include "view/export/compat.h"

#define USAGE "[-P <parallelism>] [-W <warmup>] [-N <repetitions>] [-t] len [stride...]"
#define BAD_USAGE_STATUS 255
#define DEFAULT_REPETITIONS 11
#define DEFAULT_STRIDE_BYTES 64
#define SMALLEST_SIZE_BYTES 512
/* The slots of a chain are counted in 32 bits. */
#define MOST_SLOTS INT64_C(4000000000)

static const struct flag flags[] = {
    {"-P", " N", TR_LATER("measure on N CPUs at once, each with its own buffer")},
    {"-W", " N", TR_LATER("warm up for N microseconds at each size")},
    {"-N", " N", TR_LATER("repeat N times, and report the fastest (default: 11)")},
    {"-t", NULL, TR_LATER("defeat the prefetchers and the TLB")},
    {"len", NULL, TR_LATER("the largest size, in MiB or with K, M or G")},
    {"stride", NULL, TR_LATER("the distance between loads, in bytes or with k or m (default: 64)")},
};

static const struct flag *flag_at(size_t index)
{
    return index < NML_COUNT(flags) ? &flags[index] : NULL;
}

static int read_number(char letter, const char *text, struct nml_request *request,
                       struct nml_error *error)
{
    const char *digits = text;
    const int least = letter != 'W';
    int64_t number;

    if (nml_string_take_number(&digits, &number) < 0 || *digits || number < least ||
        number > INT_MAX) {
        return NML_FAIL(error, -EINVAL, "-%c takes a number of %d or more, not '%s'", letter, least,
                        text);
    }
    if (letter == 'W') {
        request->stride.warmup_ns = number * 1000;
    } else {
        *(letter == 'P' ? &request->threads : &request->stride.repetitions) = (int)number;
    }
    return 0;
}

/* Leaves optind at the length. */
static int read_flags(int count, char **words, struct nml_request *request, struct nml_error *error)
{
    int rc = 0;

    for (int code; rc == 0 && (code = getopt(count, words, ":P:W:N:t")) >= 0;) {
        if (code == ':' || code == '?') {
            return NML_FAIL(error, -EINVAL, "-%c %s", optopt,
                            code == ':' ? "needs a value" : "is not an option");
        }
        request->stride.thrash |= code == 't';
        rc = code == 't' ? 0 : read_number((char)code, optarg, request, error);
    }
    return rc;
}

static int read_length(const char *text, struct nml_request *request, struct nml_error *error)
{
    if (!text) {
        return NML_FAIL(error, -EINVAL, "a length is needed");
    }
    if (nml_parse_size(
            nml_phrase_of("%s%s", text, text[strspn(text, "0123456789.")] ? "" : "M").text,
            &request->size_bytes) < 0 ||
        request->size_bytes < SMALLEST_SIZE_BYTES) {
        return NML_FAIL(error, -EINVAL, "'%s' is not a length such as 64, 512K or 1G", text);
    }
    return 0;
}

static int read_stride(const char *text, struct nml_request *request, struct nml_error *error)
{
    int64_t *bytes = &request->stride_bytes;

    if (nml_parse_size(text, bytes) < 0 || *bytes == 0 || *bytes % (int64_t)sizeof(void *) ||
        *bytes > request->size_bytes || request->size_bytes / *bytes > MOST_SLOTS) {
        return NML_FAIL(
            error, -EINVAL,
            "'%s' is not a valid stride: give a multiple of %zu bytes, up to the length", text,
            sizeof(void *));
    }
    return 0;
}

static int sweep(struct nml_snapshot *snapshot, const struct nml_request *request,
                 const char *ending, struct nml_error *error)
{
    const struct nml_measurement *result;
    struct nml_text out = {0};
    int rc = measure_completely(snapshot, request, nml_measure_stride_sweep, &result, error);

    if (rc == 0) {
        nml_view_lat_mem_rd(&out, result);
        nml_text_puts(&out, ending);
        rc = out.failed ? -ENOMEM : output_write(NULL, STDERR_FILENO, &out, error);
    }
    nml_text_release(&out);
    return rc;
}

static int read_arguments(char **words, struct nml_request *request, char ***strides,
                          struct nml_error *error)
{
    int count = 1;
    int rc;

    while (words[count - 1]) {
        count++;
    }
    /* getopt skips the first word, which is the command's name. */
    rc = read_flags(count, words - 1, request, error);
    rc = rc < 0 ? rc : read_length(words[optind - 1], request, error);
    *strides = words + optind;
    for (char **stride = *strides; rc == 0 && *stride; stride++) {
        rc = read_stride(*stride, request, error);
    }
    return rc;
}

static int run(char **words, struct nml_error *error)
{
    struct nml_request request = nml_request_default();
    struct nml_snapshot *snapshot = NULL;
    char **strides;
    int rc;

    request.threads = 1;
    request.stride_bytes = DEFAULT_STRIDE_BYTES;
    request.stride.repetitions = DEFAULT_REPETITIONS;
    if (read_arguments(words, &request, &strides, error) < 0) {
        struct nml_text usage = {0};
        struct nml_error ignored;

        nml_text_puts(&usage, "Usage: lat_mem_rd " USAGE "\n");
        output_write(NULL, STDERR_FILENO, &usage, &ignored);
        nml_text_release(&usage);
        return -EINVAL;
    }
    rc = nml_load_live(NML_DEPTH_CPUS, &snapshot, error);
    if (rc == 0 && !*strides) {
        rc = sweep(snapshot, &request, "", error);
    }
    for (; rc == 0 && *strides; strides++) {
        read_stride(*strides, &request, error);
        rc = sweep(snapshot, &request, "\n", error);
    }
    nml_snapshot_free(snapshot);
    return rc;
}

static const struct stand_in stand_in = {USAGE, flag_at, run, BAD_USAGE_STATUS};

const struct command lat_mem_rd_command = {
    .name = "lat_mem_rd",
    .summary = TR_LATER("Replace lmbench's lat_mem_rd: the same flags and the same output layout."),
    .examples = "  numactl -C 6 -m 0 numalens lat_mem_rd -W 5 -N 5 -t 64M\n",
    .stand_in = &stand_in,
};
