#include "workload/perftest.h"

#include <string.h>

#include "base/units.h"
#include "os/cpu.h"
#include "os/root.h"
#include "place/bind.h"

#define MOST_OUTPUT_BYTES ((size_t)NML_MIB)
#define SECONDS_PER_RUN "2"

const char *nml_perftest_program(enum nml_rdma_test test)
{
    static const char *const programs[] = {
        [NML_RDMA_WRITE] = "ib_write_bw",
        [NML_RDMA_READ] = "ib_read_bw",
        [NML_RDMA_SEND] = "ib_send_bw",
    };

    return programs[test];
}

static void keep_line(void *context, const char *line)
{
    struct nml_text *output = context;

    if (output->length < MOST_OUTPUT_BYTES) {
        nml_text_printf(output, "%s\n", line);
    }
}

static int start(const char *const *words, const struct nml_instance *place,
                 struct nml_perftest_end *end, struct nml_error *error)
{
    end->child.on_line = keep_line;
    end->child.context = &end->output;
    return nml_child_start(&end->child,
                           &(struct nml_launch){(char *const *)words, nml_bind_launch, place, true},
                           error);
}

int nml_perftest_open(struct nml_perftest *perftest, const struct nml_rdma_request *request,
                      struct nml_error *error)
{
    const char *const words[] = {nml_perftest_program(request->test), "--help", NULL};
    struct nml_perftest_end end = {0};
    int rc = start(words, NULL, &end, error);

    if (rc == 0) {
        nml_child_wait(&end.child, nml_now_ns() + request->timeout_ns, NULL);
    }
    *perftest = (struct nml_perftest){
        *request, strstr(nml_text_string(&end.output), "--disable_numa") != NULL};
    nml_perftest_close(&end);
    return rc == 0 && end.child.outcome.rc < 0
               ? NML_FAIL(error, -ENOENT, "%s; install the package perftest",
                          end.child.outcome.error.message)
               : rc;
}

int nml_perftest_start(const struct nml_perftest *perftest, const char *host,
                       const struct nml_instance *place, struct nml_perftest_end *end,
                       struct nml_error *error)
{
    const struct nml_rdma_request *request = &perftest->request;
    const struct nml_phrase size = nml_phrase_of("%lld", (long long)request->message_bytes);
    const struct nml_phrase port = nml_phrase_of("%d", request->port);
    /* -F only silences a warning about idle cores' clocks. */
    const char *const words[] = {nml_perftest_program(request->test),
                                 "-F",
                                 "-d",
                                 request->device,
                                 "-s",
                                 size.text,
                                 "-p",
                                 port.text,
                                 "-D",
                                 SECONDS_PER_RUN,
                                 perftest->binds_itself ? "--disable_numa" : host,
                                 perftest->binds_itself ? host : NULL,
                                 NULL};

    return start(words, place, end, error);
}

void nml_perftest_close(struct nml_perftest_end *end)
{
    nml_child_stop(&end->child);
    nml_text_release(&end->output);
}

bool nml_port_is_taken(int port)
{
    /* The local port, a remote address of zeros, and the state LISTEN. */
    static const struct {
        const char *path;
        int address_digits;
    } tables[] = {{"proc/net/tcp", 8}, {"proc/net/tcp6", 32}};
    struct nml_text table = {0};
    struct nml_root root;
    bool taken = false;

    if (nml_root_open_live(&root) < 0) {
        return false;
    }
    for (size_t i = 0; i < NML_COUNT(tables); i++) {
        nml_root_read(&root, tables[i].path, &table);
        taken = taken ||
                strstr(nml_text_string(&table), nml_phrase_of(":%04X %0*d:0000 0A ", (unsigned)port,
                                                              tables[i].address_digits, 0)
                                                    .text);
    }
    nml_text_release(&table);
    nml_root_close(&root);
    return taken;
}
