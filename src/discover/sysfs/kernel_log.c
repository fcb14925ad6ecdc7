/* The processes that were killed on full nodes, from this host's log or a sosreport's copy. */
#include "discover/sysfs/sysfs.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "discover/sosreport.h"
#include "import/scan.h"
#include "import/tools/memory/oom_log.h"

/* The kernel refuses to read a record into less. */
#define RECORD_BYTES 8192
/* A record of this priority or more was written by a program. */
#define FIRST_USER_PRIORITY 8
#define MICROSECONDS 1000000

/* Each read gives one record: "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT". Opening it needs root
 * on most hosts, and consumes nothing. */
static int read_live(struct nml_oom_reader *reader)
{
    const int descriptor = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char record[RECORD_BYTES + 1];
    struct timespec now = {0};
    ssize_t length;
    int rc = 0;

    if (descriptor < 0) {
        return 0;
    }
    clock_gettime(CLOCK_MONOTONIC, &now);
    /* EPIPE: newer records have overwritten the next one. */
    while (rc != -ENOMEM && ((length = read(descriptor, record, RECORD_BYTES)) > 0 ||
                             (length < 0 && errno == EPIPE))) {
        int64_t priority;
        int64_t sequence;
        int64_t stamp;

        record[NML_MAX(length, 0)] = '\0';
        record[strcspn(record, "\n")] = '\0';
        if (nml_scan(record, "%d,%d,%d,", &priority, &sequence, &stamp)) {
            reader->kills->unknown = false;
            rc = priority < FIRST_USER_PRIORITY
                     ? nml_oom_reader_take(reader, record,
                                           NML_MAX(now.tv_sec - stamp / MICROSECONDS, 0))
                     : 0;
        }
    }
    close(descriptor);
    return rc == -ENOMEM ? rc : 0;
}

static int read_copy(const struct nml_root *root, struct nml_oom_reader *reader)
{
    struct nml_phrase uptime = {{0}};
    struct nml_text log = {0};
    int64_t now = NML_UNKNOWN;
    char *cursor;
    int rc = 0;

    nml_root_read_word(root, "proc/uptime", &uptime);
    nml_scan(uptime.text, "%d", &now);
    nml_root_read(root, NML_SOS_DIRECTORY "/kernel/dmesg", &log);
    cursor = log.data;
    for (const char *line; rc != -ENOMEM && (line = nml_take_line(&cursor));) {
        int64_t stamp;
        const bool dated = nml_scan(line, "[ %d.", &stamp) != NULL;

        reader->kills->unknown &= !dated;
        rc = nml_oom_reader_take(reader, line,
                                 dated && now >= 0 ? NML_MAX(now - stamp, 0) : NML_UNKNOWN);
    }
    nml_text_release(&log);
    return rc == -ENOMEM ? rc : 0;
}

int nml_sysfs_read_oom_kills(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_oom_reader reader;
    struct nml_text counters = {0};
    int rc = 0;

    nml_oom_reader_start(&reader, &snapshot->machine.oom_kills);
    /* Anyone may read this count, so the log is needed only after a kill. */
    nml_root_read(root, "proc/vmstat", &counters);
    if (nml_field_number(nml_text_string(&counters), "oom_kill") == 0) {
        reader.kills->unknown = false;
    } else if (snapshot->machine.nodes.count != 1) {
        rc = root->live ? read_live(&reader) : read_copy(root, &reader);
    }
    nml_text_release(&counters);
    return nml_oom_reader_finish(&reader) < 0 ? -ENOMEM : rc;
}
