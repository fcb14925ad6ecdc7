#include "discover/lines.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/string.h"
#include "base/units.h"
#include "import/text/clean.h"
#include "import/text/encoding.h"
#include "os/root.h"

#define MOST_BYTES ((size_t)NML_MIB)

int nml_read_lines(const char *path, struct nml_strings *lines, struct nml_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct nml_text raw = {0};
    struct nml_text clean = {0};
    int rc = descriptor < 0 ? nml_errno() : nml_read_descriptor(descriptor, MOST_BYTES, &raw);

    if (descriptor >= 0) {
        close(descriptor);
    }
    rc = rc == 0 && raw.length > MOST_BYTES ? -EFBIG : rc;
    rc = rc < 0 ? rc : nml_decode_text(&raw);
    rc = rc < 0 ? rc : nml_clean_lines(&raw, &clean);
    for (size_t at = 0; rc == 0 && at < clean.length; at += strlen(clean.data + at) + 1) {
        rc = nml_strings_add(lines, clean.data + at);
    }
    nml_text_release(&raw);
    nml_text_release(&clean);
    return rc == 0 ? 0
                   : NML_FAIL(error, -EINVAL, "cannot read %s: %s",
                              nml_string_shell_word(path).text, strerror(-rc));
}
