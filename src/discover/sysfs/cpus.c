#include "discover/sysfs/sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "discover/core_kinds.h"
#include "discover/finish.h"
#include "discover/sosreport.h"

#define MOST_CACHES_PER_CPU 16

static struct nml_phrase cpu_file(int cpu, const char *name)
{
    return nml_phrase_of("%s/cpu%d/%s", NML_CPU_DIRECTORY, cpu, name);
}

static struct nml_phrase cache_file(int cpu, int index, const char *name)
{
    return cpu_file(cpu, nml_phrase_of("cache/index%d/%s", index, name).text);
}

static int read_online(const struct nml_root *root, struct nml_machine *machine,
                       struct nml_error *error)
{
    struct nml_idset present = {0};
    int rc = nml_root_list_ids(root, NML_CPU_DIRECTORY, "cpu", NML_MAX_CPUS, &present);

    if (rc == 0) {
        rc = nml_root_read_list(root, NML_CPU_DIRECTORY "/online", &machine->cpus);
    }
    if (rc == -ENOENT) {
        machine->cpus = present;
        NML_FOR_EACH_ID (cpu, &present) {
            if (nml_root_number(root, cpu_file(cpu, "online").text) == 0) {
                nml_idset_remove(&machine->cpus, cpu);
            }
        }
    } else if (rc == -ERANGE) {
        return NML_FAIL(error, -EINVAL,
                        "%s lists a CPU number above %d, the highest that Linux supports",
                        NML_CPU_DIRECTORY, NML_MAX_CPUS - 1);
    } else if (rc == -EINVAL) {
        return NML_FAIL(error, rc, "%s/online is not a list of CPUs, such as 0-7",
                        NML_CPU_DIRECTORY);
    } else if (rc < 0) {
        return NML_FAIL(error, rc, "cannot read %s/online: %s", NML_CPU_DIRECTORY, strerror(-rc));
    }
    if (nml_idset_is_empty(&machine->cpus)) {
        return NML_FAIL(error, -EINVAL, "%s lists no online CPU; copy that whole directory",
                        NML_CPU_DIRECTORY);
    }
    nml_root_read_list(root, NML_CPU_DIRECTORY "/present", &present);
    machine->offline_cpus = nml_idset_minus(&present, &machine->cpus);
    return 0;
}

/* Every kernel has the mask, but some dumps only the list. Offline CPUs may linger in either. */
static bool read_sharers(const struct nml_root *root, const struct nml_machine *machine,
                         const char *list_path, const char *mask_path, struct nml_idset *cpus)
{
    if (nml_root_read_mask(root, mask_path, cpus) < 0 &&
        nml_root_read_list(root, list_path, cpus) < 0) {
        return false;
    }
    *cpus = nml_idset_and(cpus, &machine->cpus);
    return !nml_idset_is_empty(cpus);
}

static int join_package(struct nml_machine *machine, int id, int cpu)
{
    struct nml_package *package = NULL;

    NML_FOR_EACH (candidate, machine->packages) {
        package = candidate->id == id ? candidate : package;
    }
    package = package ? package : nml_machine_add_package(machine, id);
    if (!package) {
        return -ENOMEM;
    }
    nml_idset_add(&package->cpus, cpu);
    return 0;
}

static int read_packages(const struct nml_root *root, struct nml_machine *machine)
{
    int rc = 0;

    NML_FOR_EACH_ID (cpu, &machine->cpus) {
        const int64_t id =
            nml_root_number(root, cpu_file(cpu, "topology/physical_package_id").text);

        /* POWER partitions say -1. Counting only the others would be wrong. */
        if (id < 0 || id > INT_MAX) {
            nml_records_clear(&nml_package_schema, &machine->packages);
            machine->packages.unknown = true;
            break;
        }
        rc = rc < 0 ? rc : join_package(machine, (int)id, cpu);
    }
    return rc;
}

static int add_l3_group(const struct nml_root *root, struct nml_machine *machine, int cpu,
                        int index, int64_t size_bytes)
{
    struct nml_l3_group *group;
    struct nml_idset cpus;

    if (!read_sharers(root, machine, cache_file(cpu, index, "shared_cpu_list").text,
                      cache_file(cpu, index, "shared_cpu_map").text, &cpus)) {
        return 0;
    }
    NML_FOR_EACH (known, machine->l3_groups) {
        if (nml_idset_equals(&known->cpus, &cpus)) {
            return 0;
        }
    }
    group = nml_machine_add_l3_group(machine, &cpus);
    if (!group) {
        return -ENOMEM;
    }
    group->size_bytes = size_bytes;
    return 0;
}

static int read_caches(const struct nml_root *root, struct nml_machine *machine, int cpu,
                       struct nml_core *core)
{
    int rc = 0;

    for (int index = 0; rc == 0 && index < MOST_CACHES_PER_CPU; index++) {
        const int64_t level = nml_root_number(root, cache_file(cpu, index, "level").text);
        int64_t size_bytes = NML_UNKNOWN;
        struct nml_phrase word;

        if (level < 0) {
            break;
        }
        /* The caches are described, so an empty list now means that there is no L3 cache. */
        machine->l3_groups.unknown = false;
        if (nml_root_read_word(root, cache_file(cpu, index, "type").text, &word) == 0 &&
            strcmp(word.text, "Instruction") == 0) {
            continue;
        }
        if (nml_root_read_word(root, cache_file(cpu, index, "size").text, &word) == 0) {
            nml_parse_size(word.text, &size_bytes);
        }
        if (size_bytes == 0 || size_bytes > 1024 * NML_GIB) {
            size_bytes = NML_UNKNOWN;
        }
        if (level == 1) {
            core->l1d_bytes = size_bytes;
        } else if (level == 2) {
            core->l2_bytes = size_bytes;
        } else if (level == 3) {
            rc = add_l3_group(root, machine, cpu, index, size_bytes);
        }
    }
    return rc;
}

static bool has_core(const struct nml_machine *machine, int cpu, const struct nml_idset *siblings)
{
    NML_FOR_EACH (core, machine->cores) {
        if (nml_idset_has(&core->cpus, cpu) && nml_idset_equals(&core->cpus, siblings)) {
            return true;
        }
    }
    return false;
}

static int read_cores(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    struct nml_idset undescribed = {0};

    NML_FOR_EACH_ID (cpu, &machine->cpus) {
        struct nml_idset siblings;

        if (!read_sharers(root, machine, cpu_file(cpu, "topology/thread_siblings_list").text,
                          cpu_file(cpu, "topology/thread_siblings").text, &siblings)) {
            nml_idset_add(&undescribed, cpu);
        } else if (!has_core(machine, cpu, &siblings)) {
            struct nml_core *core = nml_machine_add_core(machine, &siblings);

            if (!core || read_caches(root, machine, cpu, core) < 0) {
                return -ENOMEM;
            }
        }
    }
    /* A sosreport has lscpu's output to fall back on. */
    if (nml_root_has(root, NML_SOS_DIRECTORY)) {
        return 0;
    }
    return nml_warn_about_cpus(snapshot,
                               "sysfs does not describe the cores and caches of some online CPUs, "
                               "so the counts of cores and L3 groups leave them out",
                               &undescribed);
}

static int read_core_kinds(const struct nml_root *root, struct nml_machine *machine)
{
    struct nml_core_rating *ratings = calloc(machine->cores.count + 1, sizeof(*ratings));
    struct nml_idset atoms = {0};
    const bool declared = nml_root_read_list(root, "sys/devices/cpu_atom/cpus", &atoms) == 0;

    if (!ratings) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < machine->cores.count; i++) {
        const int cpu = nml_idset_first(&machine->cores.items[i].cpus);

        ratings[i] = (struct nml_core_rating){
            declared ? nml_tristate_of(nml_idset_has(&atoms, cpu)) : NML_MAYBE,
            nml_root_number(root, cpu_file(cpu, "cpu_capacity").text),
            nml_root_number(root, cpu_file(cpu, "cpufreq/cpuinfo_max_freq").text),
        };
    }
    nml_assign_core_kinds(machine, ratings);
    free(ratings);
    return 0;
}

int nml_sysfs_read_cpus(const struct nml_root *root, struct nml_snapshot *snapshot,
                        struct nml_error *error)
{
    int rc = read_online(root, &snapshot->machine, error);

    if (rc == 0) {
        rc = read_packages(root, &snapshot->machine);
    }
    if (rc == 0) {
        rc = read_cores(root, snapshot);
    }
    return rc < 0 ? rc : read_core_kinds(root, &snapshot->machine);
}
