#include "import/tools/perftest/perftest_run.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"

/* A command further from the output is one that the text only talks about. */
#define MOST_LINES_AFTER_COMMAND 30
/* Enough to tell a few paths apart, and too little to recover an address from. */
#define PATH_ID_MASK 0xffff

/* From getopt_long in perftest_parameters.c. */
#define LETTERS_WITH_VALUE "wypdimsntuSxcqIoMrQAlDfBTLEJjKkXW"

static const struct {
    const char *title;
    const char *program;
    enum nml_rdma_test test;
} tests[] = {
    {"RDMA_Write", "ib_write_bw", NML_RDMA_WRITE},
    {"RDMA_Read", "ib_read_bw", NML_RDMA_READ},
    {"Send", "ib_send_bw", NML_RDMA_SEND},
};

#define SETTING(name) offsetof(struct nml_rdma_settings, name)

/* Each as the output has it, and as an option. */
static const struct {
    const char *pattern;
    char letter;
    const char *option;
    size_t member;
} numbers[] = {
    {"Number of qps : %d", 'q', "qp", SETTING(queue_pairs)},
    {"Mtu : %d", 'm', "mtu", SETTING(mtu_bytes)},
    {"TX depth : %d", 't', "tx-depth", SETTING(tx_depth)},
    {"Post List : %d", 'l', "post_list", SETTING(post_list)},
    {"Outstand reads : %d", 'o', "outs", SETTING(outstanding_reads)},
    {"Picking device No. %d", 0, "use_cuda", SETTING(gpu)},
    {"Using ROCm Device with ID: %d", 0, "use_rocm", SETTING(gpu)},
};

struct nml_perftest_run nml_perftest_run_begin(void)
{
    struct nml_perftest_run run = {0};

    nml_record_init(&nml_rdma_settings_schema, &run.settings);
    return run;
}

static int *number_of(struct nml_perftest_run *run, size_t index)
{
    return (int *)((char *)&run->settings + numbers[index].member);
}

enum nml_rdma_test nml_perftest_test_named(const char *line)
{
    for (size_t i = 0; (strstr(line, "BW Test") || strstr(line, "_bw")) && i < NML_COUNT(tests);
         i++) {
        if (strstr(line, tests[i].program) || nml_scan(line, tests[i].title)) {
            return tests[i].test;
        }
    }
    return NML_RDMA_TEST_UNKNOWN;
}

static bool is_perftest(struct nml_word name)
{
    bool found = false;

    for (size_t i = 0; i < NML_COUNT(tests); i++) {
        found |= nml_word_is(name, tests[i].program);
    }
    return found;
}

static bool take_value(struct nml_shell *shell, struct nml_word word, char letter, const char *name,
                       struct nml_word *value)
{
    const struct nml_word given = nml_option_value(shell, word, letter, name);

    *value = given.start ? given : *value;
    return given.start != NULL;
}

/* An option that is not read here may have a value too, which must not be taken for a host. */
static void skip_value(struct nml_shell *shell, struct nml_word option)
{
    const bool is_long = option.length > 1 && option.start[1] == '-';
    struct nml_shell ahead = *shell;
    struct nml_word next;

    if (!nml_next_word(&ahead, &next)) {
        return;
    }
    if (is_long ? nml_word_is(option, "--source_ip") ||
                      (isdigit((unsigned char)*next.start) && !memchr(next.start, '.', next.length))
                : strchr(LETTERS_WITH_VALUE, option.start[option.length - 1]) != NULL) {
        *shell = ahead;
    }
}

static void read_option(struct nml_shell *shell, struct nml_word word, struct nml_perftest_run *run,
                        struct nml_typed_binding *typed)
{
    struct nml_word value = {0};

    run->gpu_memory |=
        nml_word_after(word, "--use_cuda").start || nml_word_after(word, "--use_rocm").start;
    run->bidirectional |= nml_word_is(word, "-b") || nml_word_is(word, "--bidirectional");
    if (nml_word_after(word, "--rate_limit").start) {
        run->settings.rate_limited = NML_YES;
    }
    for (size_t i = 0; i < NML_COUNT(numbers); i++) {
        if (take_value(shell, word, numbers[i].letter, numbers[i].option, &value)) {
            *number_of(run, i) = nml_word_number(value);
            return;
        }
    }
    if (take_value(shell, word, 0, "numa_node", &typed->cpu_nodes) ||
        take_value(shell, word, 0, "pin_cores", &typed->cpus)) {
        typed->bound = NML_YES;
    } else if (!take_value(shell, word, 'd', "ib-dev", &run->device) &&
               !take_value(shell, word, 'c', "connection", &run->connection)) {
        skip_value(shell, word);
    }
}

/* The client is the end that names a host. */
static void read_command(struct nml_shell *shell, struct nml_typed_binding *typed,
                         struct nml_perftest_run *run)
{
    struct nml_perftest_end *end = &run->server;
    struct nml_word word;

    run->settings.queue_pairs = NML_MAX(run->settings.queue_pairs, 1);
    run->settings.post_list = NML_MAX(run->settings.post_list, 1);
    while (nml_next_word(shell, &word)) {
        if (*word.start == '-') {
            read_option(shell, word, run, typed);
        } else {
            end = &run->client;
            run->to_localhost |=
                nml_word_is(word, "localhost") || nml_word_after(word, "127.").start;
        }
    }
    /* Of several commands in a row for one end, it is unknown which printed what follows. */
    end->typed = ++end->commands == 1 ? *typed : (struct nml_typed_binding){0};
}

static void note_commands(const struct nml_paste *paste, struct nml_perftest_run *run)
{
    struct nml_shell shell = nml_shell_at(paste, 0);
    struct nml_typed_binding typed;

    if (run->other_lines > 0) {
        run->server.commands = run->client.commands = 0;
    }
    while (nml_next_program(&shell, is_perftest, &typed)) {
        if (typed.bound != NML_MAYBE) {
            read_command(&shell, &typed, run);
            run->other_lines = 0;
        }
        nml_next_command(&shell);
    }
    run->lines_read_ahead = shell.offset;
}

static struct nml_word word_after(const char *line, const char *pattern)
{
    const char *start = nml_scan(line, pattern);

    return start && *start ? (struct nml_word){start, strcspn(start, " ")} : (struct nml_word){0};
}

struct nml_word nml_perftest_device_named(const char *line)
{
    return word_after(nml_scan(line, "Dual-port") ? strstr(line, "Device") : NULL, "Device : ");
}

static bool note_word(const char *line, const char *pattern, struct nml_word *slot)
{
    const struct nml_word word = word_after(line, pattern);

    *slot = word.start ? word : *slot;
    return word.start != NULL;
}

static bool note_address(const char *line, struct nml_perftest_run *run)
{
    const char *remote = nml_scan(line, "remote address: ");
    const char *queue = remote ? remote : nml_scan(line, "local address: ");
    const struct nml_word id = queue ? word_after(queue, "LID ") : word_after(line, "GID: ");
    struct nml_word *known;

    run->at_remote_address = queue ? remote != NULL : run->at_remote_address;
    run->remote_queue = run->remote_queue ? run->remote_queue : remote;
    known = run->at_remote_address ? &run->remote_address : &run->local_address;
    /* On Ethernet, every LID is 0. */
    if (!known->start && id.start && strspn(id.start, "0x") < id.length) {
        *known = id;
    }
    return queue || id.start;
}

static bool note_setting(const char *line, struct nml_perftest_run *run)
{
    struct nml_perftest_end *end = run->in_client_output ? &run->client : &run->server;
    struct nml_word word;
    int64_t number;

    run->in_client_output |= nml_scan(line, "TX depth") != NULL;
    for (size_t i = 0; i < NML_COUNT(numbers); i++) {
        if (nml_scan(line, numbers[i].pattern, &number) && number <= INT_MAX) {
            *number_of(run, i) = (int)number;
            return true;
        }
    }
    if ((word = nml_perftest_device_named(line)).start) {
        run->device = word;
        run->settings.dual_port = nml_tristate_of(nml_scan(line, "Dual-port : ON") != NULL);
    } else if ((word = word_after(line, "PCIe relax order: ")).start) {
        run->settings.relaxed_ordering = nml_tristate_of(nml_word_is(word, "ON"));
    } else if ((word = word_after(line, "NUMA node : ")).start) {
        /* Recent releases bind themselves, and say so. */
        end->typed.cpu_nodes = word;
        end->typed.bound = NML_YES;
    }
    return word.start || note_word(line, "Link type : ", &run->link) ||
           note_word(line, "Connection type : ", &run->connection) || note_address(line, run);
}

bool nml_perftest_note(const struct nml_paste *paste, struct nml_perftest_run *run)
{
    const char *line = paste->line;
    const enum nml_rdma_test test = nml_perftest_test_named(line);

    if (run->lines_read_ahead > 0) {
        run->lines_read_ahead--;
        return false;
    }
    if (run->other_lines == MOST_LINES_AFTER_COMMAND && paste->first_used == 0) {
        *run = nml_perftest_run_begin();
    }
    run->test = test ? test : run->test;
    run->gpu_memory |= (nml_scan(line, "allocated") && strstr(line, "GPU buffer")) ||
                       nml_scan(line, "initializing CUDA");
    if (test && !strstr(line, "BW Test")) {
        note_commands(paste, run);
        return false;
    }
    run->other_lines++;
    if (test) {
        run->bidirectional |= strstr(line, "Bidirectional") != NULL;
        run->in_client_output = false;
        /* Its title says so if a test posts lists. */
        run->settings.post_list = 1;
    }
    return test || note_setting(line, run);
}

static uint64_t hash_of(struct nml_word word)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < word.length; i++) {
        hash = nml_hash(hash ^ (unsigned char)word.start[i]);
    }
    return hash;
}

/* A shell variable says nothing. */
static int set_word(char **slot, struct nml_word word)
{
    return word.length == 0 || memchr(word.start, '$', word.length)
               ? 0
               : nml_string_set(slot, nml_word_phrase(word).text);
}

int nml_perftest_describe(const struct nml_perftest_run *run, struct nml_measurement *measurement)
{
    struct nml_conditions *conditions = &measurement->conditions;
    const uint64_t local = hash_of(run->local_address);
    const uint64_t remote = hash_of(run->remote_address);
    int rc = nml_word_is(run->link, "IB") ? nml_string_set(&conditions->link_layer, "InfiniBand")
                                          : set_word(&conditions->link_layer, run->link);

    conditions->rdma = run->settings;
    conditions->bidirectional = run->test ? nml_tristate_of(run->bidirectional) : NML_MAYBE;
    conditions->gpu_memory = run->gpu_memory ? NML_YES : NML_MAYBE;
    conditions->frequency_warnings = run->frequency_warnings ? NML_YES : NML_MAYBE;
    if (run->local_address.start && run->remote_address.start) {
        conditions->loopback = nml_tristate_of(local == remote);
        conditions->rdma.path_id = (int)((local + remote) & PATH_ID_MASK);
    }
    conditions->loopback = run->to_localhost ? NML_YES : conditions->loopback;
    rc = rc < 0 ? rc : set_word(&conditions->rdma.connection, run->connection);
    rc = rc < 0 ? rc : nml_binding_set(&conditions->binding, &run->client.typed);
    rc = rc < 0 ? rc : nml_binding_set(&conditions->server_binding, &run->server.typed);
    NML_FOR_EACH (point, measurement->points) {
        point->test = run->test;
        rc = rc < 0 ? rc : set_word(&point->device, run->device);
    }
    return rc;
}
