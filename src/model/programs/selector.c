#include "model/programs/selector.h"

static const char *const kinds[] = {
    [NML_SELECT_PID] = "pid",       [NML_SELECT_TREE] = "tree",
    [NML_SELECT_NAME] = "name",     [NML_SELECT_UNIT] = "unit",
    [NML_SELECT_CGROUP] = "cgroup", [NML_SELECT_CONTAINER] = "container",
};
const struct nml_names nml_selector_kind_names = NML_NAMES(kinds);

void nml_selector_write(const struct nml_selector *selector, bool pid_is_option,
                        struct nml_text *command)
{
    if (selector->kind <= NML_SELECT_TREE) {
        nml_text_printf(command, "%s%d%s", pid_is_option ? "--pid " : "", selector->pid,
                        selector->kind == NML_SELECT_TREE ? " --tree" : "");
    } else {
        nml_text_printf(command, "--%s ", kinds[selector->kind]);
        nml_text_add_shell_word(command, selector->name);
    }
}
