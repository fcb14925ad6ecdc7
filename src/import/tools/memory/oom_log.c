/*
 * Source: dump_header() and dump_oom_summary() in mm/oom_kill.c of Linux 6.1. A report has
 *   dd invoked oom-killer: gfp_mask=0x140dca(GFP_HIGHUSER_MOVABLE), order=0, oom_score_adj=0
 *   Node 0 Normal free:44812kB boost:0kB min:45012kB low:...
 *   oom-kill:constraint=CONSTRAINT_CPUSET,nodemask=(null),cpuset=a,mems_allowed=0,global_oom,
 *       task_memcg=/a,task=dd,pid=192,uid=0
 *   Out of memory: Killed process 192 (dd) total-vm:719768kB, anon-rss:433352kB, ...
 * Recalled: before 5.0 there is no "oom-kill:" line, but "dd cpuset=a mems_allowed=0", and from 4.9
 * the first line has "nodemask=1".
 */
#include "import/tools/memory/oom_log.h"

#include <limits.h>
#include <string.h>

#include "base/units.h"
#include "import/command.h"
#include "import/paste.h"

#define BEGINNING " invoked oom-killer:"
#define SUMMARY "oom-kill:constraint=CONSTRAINT_"
#define END "Killed process "
/* Between reports; within one, the kernel lists every process. */
#define MOST_IDLE_LINES 200
/* A zone's free memory, in multiples of its lowest watermark. */
#define FULL_ZONE 2
#define FREE_ZONE 20

static const char *after(const char *line, const char *key)
{
    const char *found = strstr(line, key);

    return found ? found + strlen(key) : NULL;
}

/* The set stays as it is for "(null)", and for a list that a pager or the line's end has cut. */
static void read_nodes(const char *list, bool ends_line, struct nml_idset *nodes)
{
    size_t length = list ? strspn(list, "0123456789-,") : 0;
    struct nml_idset read = {0};

    if (length == 0 ||
        !(ends_line ? nml_ends_word(list + length)
                    : list[length - 1] == ',' && list[length] != '\0' && list[length] != '>')) {
        return;
    }
    length -= list[length - 1] == ',';
    if (nml_idset_parse_list(nml_phrase_of("%.*s", (int)length, list).text, &read) == 0 &&
        nml_idset_next(&read, NML_MAX_NODES - 1) < 0) {
        *nodes = read;
    }
}

static struct nml_phrase text_until(const char *text, const char *end)
{
    const char *found = text ? strstr(text, end) : NULL;

    return found ? nml_phrase_of("%.*s", (int)(found - text), text) : (struct nml_phrase){{0}};
}

static int set_victim(struct nml_oom_kill *kill, int64_t pid, const char *name)
{
    kill->pid = pid <= INT_MAX ? (int)pid : NML_UNKNOWN;
    return *name ? nml_string_set(&kill->name, name) : 0;
}

static int read_summary(struct nml_oom_reader *reader, const char *text)
{
    struct nml_oom_kill *kill = &reader->kill;
    const struct nml_phrase cpuset = text_until(after(text, ",cpuset="), ",mems_allowed=");
    const struct nml_phrase path = text_until(after(text, ",task_memcg="), ",task=");
    const char *leaf = strrchr(path.text, '/');
    int64_t pid = NML_UNKNOWN;

    reader->settled = true;
    if (nml_scan(text, "MEMORY_POLICY")) {
        kill->confined_by = NML_BY_POLICY;
        read_nodes(after(text, "nodemask="), false, &kill->nodes);
    } else if (nml_scan(text, "CPUSET")) {
        kill->confined_by = NML_BY_CPUSET;
        read_nodes(after(text, "mems_allowed="), false, &kill->nodes);
    } else {
        return nml_scan(text, "NONE") || nml_scan(text, "MEMCG") ? 0 : -EINVAL;
    }
    if (kill->nodes.unknown) {
        return -EINVAL;
    }
    nml_scan(after(text, ",pid="), "%d", &pid);
    /* The cgroup is the victim's, and so the cpuset's path only if they have the same name. */
    if (kill->confined_by == NML_BY_CPUSET &&
        nml_string_set(&kill->cpuset,
                       leaf && strcmp(leaf + 1, cpuset.text) == 0 ? path.text : cpuset.text) < 0) {
        return -ENOMEM;
    }
    return set_victim(kill, pid, text_until(after(text, ",task="), ",pid=").text);
}

static void read_zone(struct nml_oom_reader *reader, const char *line)
{
    int64_t node;
    int64_t free_kib;
    int64_t least_kib;

    if (nml_scan(after(line, "Node "), "%d Normal free:%dkB", &node, &free_kib) &&
        nml_scan(after(line, " min:"), "%dkB", &least_kib) && node < NML_MAX_NODES &&
        least_kib > 0) {
        nml_idset_add(&reader->full_nodes, free_kib / FULL_ZONE < least_kib ? (int)node : -1);
        nml_idset_add(&reader->free_nodes, free_kib / FREE_ZONE > least_kib ? (int)node : -1);
    }
}

/* For a kernel that does not name the constraint. The zones listed are those of the cpuset. */
static void infer(struct nml_oom_reader *reader)
{
    struct nml_oom_kill *kill = &reader->kill;
    const bool masked = !nml_idset_is_empty(&reader->policy_nodes) &&
                        !nml_idset_includes(&reader->policy_nodes, &reader->cpuset_nodes);

    kill->inferred = true;
    if (masked ||
        (!nml_idset_is_empty(&reader->full_nodes) && !nml_idset_is_empty(&reader->free_nodes))) {
        kill->confined_by = NML_BY_POLICY;
        kill->nodes = masked ? reader->policy_nodes : reader->full_nodes;
        nml_string_set(&kill->cpuset, NULL);
    } else if (kill->cpuset && strcmp(kill->cpuset, "/") != 0 &&
               !nml_idset_is_empty(&reader->cpuset_nodes)) {
        kill->confined_by = NML_BY_CPUSET;
        kill->nodes = reader->cpuset_nodes;
    }
}

void nml_oom_reader_start(struct nml_oom_reader *reader, struct nml_oom_kills *kills)
{
    *reader = (struct nml_oom_reader){.kills = kills};
    nml_record_init(&nml_oom_kill_schema, &reader->kill);
}

int nml_oom_reader_finish(struct nml_oom_reader *reader)
{
    const bool killed = reader->settled || reader->kill.pid >= 0;
    int other_kills = reader->other_kills;
    int rc = 0;

    if (killed && !reader->settled) {
        infer(reader);
    }
    if (reader->kill.confined_by && !reader->kill.nodes.unknown) {
        rc = nml_oom_kills_take(reader->kills, &reader->kill);
    } else if (reader->settled || (killed && reader->begun)) {
        reader->kills->unknown = false;
        other_kills++;
    }
    nml_record_discard(&nml_oom_kill_schema, &reader->kill);
    nml_oom_reader_start(reader, reader->kills);
    reader->other_kills = other_kills;
    return rc;
}

static int read_end(struct nml_oom_reader *reader, const char *line)
{
    const char *text = after(line, END);
    int64_t pid = NML_UNKNOWN;
    int64_t kib;
    int rc;

    nml_scan(text, "%d", &pid);
    /* grep may have left the summary of one kill and the last line of another. */
    rc = reader->kill.pid >= 0 && reader->kill.pid != pid ? nml_oom_reader_finish(reader) : 0;
    reader->settled |= strstr(line, "Memory cgroup out of memory") != NULL;
    if (nml_scan(after(text, "anon-rss:"), "%dkB", &kib) && kib <= INT64_MAX / NML_KIB) {
        reader->kill.anonymous_bytes = kib * NML_KIB;
    }
    rc = rc < 0 ? rc : set_victim(&reader->kill, pid, text_until(after(text, "("), ") total").text);
    return rc < 0 ? rc : nml_oom_reader_finish(reader);
}

static bool is_end(const char *line)
{
    int64_t pid;

    return nml_scan(after(line, END), "%d", &pid) && strstr(line, " total-vm:");
}

int nml_oom_reader_take(struct nml_oom_reader *reader, const char *line, int64_t age_seconds)
{
    const char *summary = after(line, SUMMARY);
    int rc = 0;

    if (strstr(line, BEGINNING)) {
        rc = nml_oom_reader_finish(reader);
        reader->begun = true;
        read_nodes(after(line, "nodemask="), false, &reader->policy_nodes);
    } else if (summary) {
        rc = reader->kill.confined_by || reader->kill.pid >= 0 ? nml_oom_reader_finish(reader) : 0;
        reader->kill.age_seconds = age_seconds;
        rc = rc < 0 ? rc : read_summary(reader, summary);
    } else if (is_end(line)) {
        reader->kill.age_seconds = age_seconds;
        rc = read_end(reader, line);
    } else if (!reader->begun) {
        return 0;
    } else if (strstr(line, " cpuset=") && strstr(line, " mems_allowed=")) {
        read_nodes(after(line, " mems_allowed="), true, &reader->cpuset_nodes);
        rc = nml_string_set(&reader->kill.cpuset,
                            text_until(after(line, " cpuset="), " mems_allowed=").text);
    } else if (strstr(line, "as a result of limit of") ||
               strstr(line, "mem_cgroup_out_of_memory") ||
               strstr(line, "Memory cgroup out of memory")) {
        reader->settled = true;
    } else {
        read_zone(reader, line);
        return 0;
    }
    return rc < 0 ? rc : 1;
}

static bool claims(const struct nml_paste *paste)
{
    return strstr(paste->line, BEGINNING) || strstr(paste->line, SUMMARY) || is_end(paste->line);
}

static int read_log(struct nml_paste *paste)
{
    struct nml_oom_kills *kills = &paste->part->machine.oom_kills;
    struct nml_oom_reader reader;
    int rc;

    nml_oom_reader_start(&reader, kills);
    do {
        rc = nml_oom_reader_take(&reader, paste->line, NML_UNKNOWN);
        if (rc != 0) {
            nml_paste_use(paste);
        }
    } while (
        rc >= 0 && nml_paste_next(paste) &&
        (reader.begun ? !nml_prompt_of(paste->line).host : paste->idle_lines <= MOST_IDLE_LINES));
    if (nml_oom_reader_finish(&reader) < 0 || rc == -ENOMEM) {
        return -ENOMEM;
    }
    if (rc < 0) {
        return nml_paste_incomplete(paste, "the line ends before its list of nodes does");
    }
    if (kills->unknown) {
        return nml_paste_note(paste, "this does not say why memory ran out; paste the report from "
                                     "its line with 'invoked oom-killer' to 'Killed process'");
    }
    return reader.other_kills == 0
               ? 0
               : nml_paste_note(paste,
                                NML_PLURAL("%d process was killed at a cgroup's limit or with the "
                                           "whole host full, which is no fault of a node",
                                           "%d processes were killed at a cgroup's limit or with "
                                           "the whole host full, which is no fault of a node",
                                           reader.other_kills),
                                reader.other_kills);
}

const struct nml_importer nml_oom_log_importer = {"the OOM killer's report", claims, read_log};
