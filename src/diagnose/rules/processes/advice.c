/* The commands of home.h. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/rules/processes/home.h"
#include "model/host/topology.h"

/* systemd reads drop-ins in the order of their names, and `systemctl edit` writes override.conf. */
#define DROP_IN "zz-numalens.conf"

/* Who starts it again, and so must be told. */
enum keeper {
    NOBODY,
    SYSTEMD,
    ENGINE,
    KUBELET,
};

static enum keeper keeper_of(const struct nml_process *process)
{
    const struct nml_cgroup *cgroup = &process->cgroup;
    const enum nml_selector_kind kind = nml_selector_of(process).kind;
    const char *type = cgroup->unit ? strrchr(cgroup->unit, '.') : NULL;

    /* A unit or container that also runs other work is not this process's to change. */
    if (process->whole != NML_YES && kind != NML_SELECT_CONTAINER) {
        return NOBODY;
    }
    if (cgroup->container) {
        return cgroup->runtime == NML_RUNTIME_KUBERNETES ? KUBELET
               : cgroup->runtime                         ? ENGINE
                                                         : NOBODY;
    }
    return type && strcmp(type, ".service") == 0 ? SYSTEMD : NOBODY;
}

/* An empty value first, since systemd would add the new one to those before it. */
static void add_setting(struct nml_text *lines, const char *key, const struct nml_idset *set)
{
    nml_text_printf(lines, " %s= %s=", key, key);
    nml_idset_write(set, lines);
}

/* It appends, so that what an earlier remedy set stays. */
static void add_drop_in(struct nml_check *check, const struct nml_cgroup *cgroup,
                        struct nml_text *lines)
{
    const bool of_user = cgroup->user_unit == NML_YES;
    const char *as = of_user ? "" : nml_check_sudo(check);
    const char *directory = of_user ? "~/.config/systemd/user/" : "/etc/systemd/system/";
    const char *name = nml_check_shell_word(check, nml_phrase_of("%s.d", cgroup->unit).text);

    nml_check_add_command(
        check,
        "%smkdir -p %s%s && printf '%%s\\n' '[Service]'%s | %stee -a %s%s/" DROP_IN
        " && %ssystemctl%s daemon-reload",
        as, directory, name, nml_check_keep(check, lines), as, directory, name, as,
        of_user ? " --user" : "");
}

/* nodes may be NULL. */
static void add_update(struct nml_check *check, const struct nml_cgroup *cgroup,
                       const struct nml_idset *cpus, const struct nml_idset *nodes)
{
    nml_check_add_command(
        check, "%s%s update --cpuset-cpus %s%s%s %s",
        cgroup->user_unit == NML_YES ? "" : nml_check_sudo(check),
        cgroup->runtime == NML_RUNTIME_PODMAN ? "podman" : "docker", nml_check_id_list(check, cpus),
        nodes ? " --cpuset-mems " : "", nodes ? nml_check_id_list(check, nodes) : "",
        nml_check_shell_word(check, nml_phrase_of("%.12s", cgroup->container).text));
}

static void add_write(struct nml_check *check, const struct nml_cpuset_limit *limit,
                      const char *name, const struct nml_idset *set, const struct nml_idset *needed)
{
    const struct nml_idset wider = nml_idset_or(set, needed);

    if (!set->unknown && !nml_idset_equals(&wider, set)) {
        nml_check_add_command(check, "echo %s | %stee %s/%s", nml_check_id_list(check, &wider),
                              nml_check_sudo(check), nml_check_shell_word(check, limit->directory),
                              name);
    }
}

/* Whether its unit or its engine set this limit, and so would set it again. */
static bool is_kept(const struct nml_process *process, const struct nml_cpuset_limit *limit)
{
    const struct nml_cgroup *cgroup = &process->cgroup;

    return keeper_of(process) == ENGINE ? strstr(limit->directory, cgroup->container) != NULL
                                        : keeper_of(process) == SYSTEMD && cgroup->version == 2 &&
                                              strcmp(basename(limit->directory), cgroup->unit) == 0;
}

/* Memory nodes are only added: taking one away would make the kernel move pages, room or not. */
static bool widen_cpuset(struct nml_check *check, const struct nml_process *process,
                         const struct nml_home *home)
{
    const struct nml_cgroup *cgroup = &process->cgroup;
    const struct nml_idset nodes = nml_idset_or(&cgroup->memory_nodes, &home->memory_nodes);
    struct nml_text lines = {0};
    bool kept = false;

    NML_FOR_EACH (limit, cgroup->limits) {
        kept |= is_kept(process, limit);
        if (!kept) {
            add_write(check, limit, "cpuset.cpus", &limit->cpus, &home->cpus);
            add_write(check, limit, "cpuset.mems", &limit->memory_nodes, &home->memory_nodes);
        }
    }
    if (kept && keeper_of(process) == ENGINE) {
        add_update(check, cgroup, &home->cpus, &nodes);
    } else if (kept) {
        add_setting(&lines, "AllowedCPUs", &home->cpus);
        add_setting(&lines, "AllowedMemoryNodes", &nodes);
        add_setting(&lines, "CPUAffinity", &home->cpus);
        add_drop_in(check, cgroup, &lines);
    }
    return kept;
}

static void advise_kubelet(struct nml_check *check)
{
    nml_check_say(
        check, NML_REMEDY,
        TR("The kubelet decides where a pod runs. For a lasting place, have it align pods, and "
           "create this one again with whole CPUs, and requests equal to its limits. The finding "
           "kubelet-unaligned of numalens doctor gives the settings."));
}

static void add_pin(struct nml_check *check, const struct nml_process *process,
                    const struct nml_home *home)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_selector selector = nml_selector_of(process);
    const struct nml_idset nodes = nml_idset_is_empty(&home->cpus)
                                       ? home->memory_nodes
                                       : nml_nodes_of_cpus(machine, &home->cpus);
    struct nml_text words = {0};

    nml_selector_write(&selector, false, &words);
    if (home->near) {
        nml_text_printf(&words, " --near %s", nml_check_shell_word(check, home->near));
    } else {
        nml_text_printf(&words, " --%s %s", home->by_cpus ? "cpus" : "nodes",
                        nml_check_id_list(check, home->by_cpus ? &home->cpus : &nodes));
    }
    /* Only root may move pages that several processes have. */
    nml_check_add_command(check, "%snumalens pin %s%s",
                          (home->migrate && process->process_count > 1) || process->pages.unknown
                              ? nml_check_sudo(check)
                              : "",
                          nml_check_keep(check, &words), home->migrate ? " --migrate" : "");
}

void nml_advise_interleaving(struct nml_check *check, const struct nml_process *process,
                             const struct nml_home *home)
{
    const char *nodes = nml_check_id_list(check, &home->memory_nodes);
    struct nml_text lines = {0};

    if (keeper_of(process) == SYSTEMD) {
        nml_check_say(
            check, NML_REMEDY,
            TR("It needs more than one node, so interleave its memory from its next start on:"));
        add_setting(&lines, "CPUAffinity", &home->cpus);
        nml_text_puts(&lines, " NUMAPolicy=interleave");
        add_setting(&lines, "NUMAMask", &home->memory_nodes);
        add_drop_in(check, &process->cgroup, &lines);
        return;
    }
    nml_check_say(
        check, NML_REMEDY,
        process->cgroup.container
            ? TR("It needs more than one node. Give the container the capability SYS_NICE, "
                 "and start the program in it with its memory interleaved:")
            : TR("It needs more than one node, so start it again with its memory interleaved:"));
    nml_check_add_command(check, "numactl --interleave=%s CMD", nodes);
}

void nml_advise_home(struct nml_check *check, const struct nml_process *process,
                     const struct nml_home *whole)
{
    const struct nml_home narrowed = nml_narrow_home(check->snapshot, process, whole);
    const struct nml_home *home = &narrowed;
    const bool widens = !nml_cpuset_allows(process, home);
    const bool kept = widens && widen_cpuset(check, process, home);
    struct nml_text lines = {0};

    add_pin(check, process, home);
    if (!nml_is_placed_alike(process)) {
        nml_check_say(
            check, NML_REMEDY,
            TR("Its processes have CPUs of their own. If the program sets those, as nginx does "
               "with worker_cpu_affinity, change that too, or a reload will undo the move."));
    }
    if (widens && !kept) {
        nml_check_say(check, NML_REMEDY,
                      TR("Also change whatever sets that cpuset, or it will come back."));
    }
    if (home->interleave) {
        nml_advise_interleaving(check, process, home);
    } else if (keeper_of(process) == KUBELET) {
        advise_kubelet(check);
    } else if (keeper_of(process) && !kept) {
        nml_check_say(check, NML_REMEDY, TR("To keep it there after a restart:"));
        if (keeper_of(process) == ENGINE) {
            add_update(check, &process->cgroup, &home->cpus, NULL);
        } else {
            add_setting(&lines, "CPUAffinity", &home->cpus);
            add_drop_in(check, &process->cgroup, &lines);
        }
    }
}

void nml_advise_cpuset(struct nml_check *check, const struct nml_process *process,
                       const struct nml_home *home)
{
    if (process->cgroup.runtime == NML_RUNTIME_KUBERNETES) {
        advise_kubelet(check);
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Have whatever sets its cpuset give it %s and the memory of %s."),
                      nml_idset_told("CPU", &home->cpus).text,
                      nml_idset_told("node", &home->memory_nodes).text);
    }
}

void nml_advise_making_room(struct nml_check *check, const struct nml_process *process,
                            const struct nml_home *home)
{
    const int64_t lacking_bytes = nml_lacking_huge_bytes(check->machine, process, home);

    if (lacking_bytes > 0) {
        nml_check_say(check, NML_REMEDY,
                      TR("Its huge pages belong on %s, whose pool lacks %s of free ones. Enlarge "
                         "that pool, and inspect it again."),
                      nml_idset_told("node", &home->memory_nodes).text,
                      nml_size_phrase(lacking_bytes).text);
        return;
    }
    nml_check_say(
        check, NML_REMEDY,
        TR("Its pages belong on %s, which has no room for another %s. Free some memory there, "
           "and inspect it again."),
        nml_idset_told("node", &home->memory_nodes).text,
        nml_size_phrase(nml_process_bytes(process, NULL) -
                        nml_process_bytes(process, &home->memory_nodes))
            .text);
}
