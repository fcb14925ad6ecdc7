/* What the commands and the output of a perftest run say about it, apart from its figures. */
#pragma once

#include "import/binding.h"

/* Its words point into the paste. */
struct nml_perftest_run {
    enum nml_rdma_test test;
    struct nml_word device;
    struct nml_word link;
    struct nml_word connection;
    /* Without its string. */
    struct nml_rdma_settings settings;
    bool to_localhost;
    bool bidirectional;
    bool gpu_memory;
    bool frequency_warnings;
    /* The first address that each end gives: its LID or, on Ethernet, its GID. */
    struct nml_word local_address;
    struct nml_word remote_address;
    bool at_remote_address;
    /* The first "remote address" line, which the other end prints as its "local address". */
    const char *remote_queue;
    bool in_client_output;
    struct nml_perftest_end {
        struct nml_typed_binding typed;
        /* Its commands since the last line that was none. */
        int commands;
    } server, client;
    /* The lines that were neither since the last command, or the last line of output. */
    int other_lines;
    /* The further lines of a command that backslashes continue. */
    int lines_read_ahead;
};

struct nml_perftest_run nml_perftest_run_begin(void);

/* Of a title, or of any line that names one of the programs. */
enum nml_rdma_test nml_perftest_test_named(const char *line);

/* Absent unless this is the line of the output that names the adapter. */
struct nml_word nml_perftest_device_named(const char *line);

/* Takes in the paste's line. Returns whether it is part of the output; a command is not. */
bool nml_perftest_note(const struct nml_paste *paste, struct nml_perftest_run *run);

/* Sets the conditions, and the test and device of the points. */
int nml_perftest_describe(const struct nml_perftest_run *run, struct nml_measurement *measurement);
