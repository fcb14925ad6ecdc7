#include "workload/command.h"

#include <errno.h>

#include "base/string.h"

int nml_record_command(struct nml_conditions *conditions, char *const *words)
{
    struct nml_text command = {0};
    int rc;

    for (size_t i = 0; words[i]; i++) {
        nml_text_puts(&command, i > 0 ? " " : "");
        nml_text_add_shell_word(&command, words[i]);
    }
    rc = nml_string_set(&conditions->command, nml_text_string(&command));
    return nml_text_release(&command) < 0 ? -ENOMEM : rc;
}
