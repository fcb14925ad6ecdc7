#include "import/tools/memory/launch.h"

#include <stdlib.h>
#include <string.h>

#include "import/binding.h"

#define MOST_LINES_BACK 200
/* The kernel cuts a process's name to this length. */
#define NAME_BYTES 15

static int adopt_binding(const struct nml_typed_binding *typed, struct nml_process *process)
{
    struct nml_binding binding = {0};
    const int rc = nml_binding_set(&binding, typed);

    if (binding.cpu_nodes) {
        nml_idset_parse_list(binding.cpu_nodes, &process->started_on_nodes);
    }
    if (binding.cpus) {
        nml_idset_parse_list(binding.cpus, &process->allowed_cpus);
    }
    if (binding.bound == NML_YES) {
        process->memory_policy = binding.memory_policy ? binding.memory_policy : NML_POLICY_LOCAL;
    }
    free(binding.cpu_nodes);
    free(binding.cpus);
    free(binding.near);
    free(binding.memory_nodes);
    return rc;
}

int nml_find_launch(const struct nml_paste *paste, struct nml_process *process)
{
    struct nml_typed_binding found = {0};
    int launches = 0;

    for (int back = 1; back <= MOST_LINES_BACK && *nml_paste_peek(paste, -back); back++) {
        struct nml_shell shell = nml_shell_at(paste, -back);
        struct nml_typed_binding typed;
        int64_t job;
        int64_t pid;
        /* The shell answers "[1] 5120". */
        const bool is_it =
            nml_scan(nml_paste_peek(paste, 1 - back), "[%d] %d", &job, &pid) && pid == process->pid;

        while (shell.offset == -back && nml_next_program(&shell, NULL, &typed)) {
            const struct nml_word name = {typed.program.start,
                                          NML_MIN(typed.program.length, NAME_BYTES)};

            if (nml_word_is(name, process->name) && (shell.prompted || typed.bound == NML_YES)) {
                if (is_it) {
                    return adopt_binding(&typed, process);
                }
                found = typed;
                launches++;
            }
            nml_next_command(&shell);
        }
    }
    /* Of several with one name, it is unknown which this is. */
    return launches == 1 ? adopt_binding(&found, process) : 0;
}
