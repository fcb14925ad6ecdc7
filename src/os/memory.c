#include "os/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/string.h"

static int64_t read_field(const struct nml_root *root, const char *path, const char *key)
{
    struct nml_text content = {0};
    int64_t bytes;

    nml_root_read(root, path, &content);
    /* Old kernels begin a node's meminfo with an empty line, which this skips like any other. */
    bytes = nml_field_number(nml_text_string(&content), key);
    nml_text_release(&content);
    return bytes;
}

int64_t nml_node_meminfo_bytes(const struct nml_root *root, int node, const char *key)
{
    return read_field(root, nml_phrase_of("sys/devices/system/node/node%d/meminfo", node).text,
                      nml_phrase_of("Node %d %s", node, key).text);
}

int64_t nml_meminfo_bytes(const struct nml_root *root, const char *key)
{
    return read_field(root, "proc/meminfo", key);
}

void nml_volunteer_for_oom_kill(void)
{
    static const char highest[] = "1000";
    const int descriptor = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    /* nml_memory_room is the main protection, so a refusal here is not an error. */
    if (descriptor >= 0) {
        const ssize_t written = write(descriptor, highest, strlen(highest));

        (void)written;
        close(descriptor);
    }
}
