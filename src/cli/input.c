#include "cli/input.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/analyze.h"
#include "cli/terminal.h"
#include "diagnose/diagnose.h"
#include "load/xml_subprocess.h"

void input_prepare(void)
{
    /* hwloc takes these two wishes only from the environment: no plugins, and no printing. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    setenv("HWLOC_HIDE_ERRORS", "2", 0);
}

struct nml_phrase input_name(const char *path)
{
    struct nml_phrase name =
        strcmp(path, "-") == 0 ? nml_phrase_of("standard input") : nml_string_shell_word(path);

    nml_string_make_printable(name.text);
    return name;
}

int input_read(const char *path, bool aloud, struct nml_snapshot **snapshot,
               struct nml_error *error)
{
    struct nml_strings notes = {0};
    int rc;

    *snapshot = nml_snapshot_new();
    rc = *snapshot ? nml_discover_path_with(nml_xml_discover_in_subprocess, path, *snapshot, &notes,
                                            error)
                   : -ENOMEM;
    for (size_t i = 0; aloud && i < notes.count; i++) {
        terminal_say("%s: %s", input_name(path).text, notes.items[i]);
    }
    nml_strings_release(&notes);
    return rc;
}

int input_judge(const struct invocation *invocation, struct nml_snapshot *snapshot)
{
    int rc = 0;

    NML_FOR_EACH (measurement, snapshot->measurements) {
        rc = rc < 0 ? rc : nml_analyze(&snapshot->machine, measurement);
    }
    rc = rc < 0 ? rc : nml_diagnose(snapshot);
    NML_FOR_EACH (pattern, invocation->ignored) {
        nml_ignore_findings(snapshot, *pattern);
    }
    return rc;
}
