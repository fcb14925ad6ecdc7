#include "discover/xml/xml.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#include "discover/core_kinds.h"
#include "discover/finish.h"
#include "import/identity.h"

#define NEWEST_XML_VERSION 2

struct nml_idset nml_idset_of_bitmap(hwloc_const_bitmap_t bitmap)
{
    struct nml_idset set = {0};

    for (unsigned i = 0; bitmap && i < NML_COUNT(set.words); i++) {
        set.words[i] = hwloc_bitmap_to_ith_ulong(bitmap, i);
    }
    return set;
}

/* Processor details sit on the packages, or on the root where there are none. */
static const char *find_info(hwloc_topology_t topology, const char *name)
{
    struct hwloc_obj *package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *value = package ? hwloc_obj_get_info_by_name(package, name) : NULL;

    return value ? value : hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology), name);
}

static int number_in(const char *text)
{
    int64_t value;

    return text && nml_string_take_number(&text, &value) == 0 && value <= INT_MAX ? (int)value
                                                                                  : NML_UNKNOWN;
}

static int read_identity(hwloc_topology_t topology, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    const char *arm_name = nml_arm_processor_name(find_info(topology, "CPUImplementer"),
                                                  find_info(topology, "CPUPart"));
    const struct {
        char **slot;
        const char *value;
    } strings[] = {
        {&snapshot->host.name, find_info(topology, "HostName")},
        {&snapshot->host.kernel, find_info(topology, "OSRelease")},
        {&machine->model, arm_name ? arm_name : find_info(topology, "CPUModel")},
        {&machine->vendor, find_info(topology, "CPUVendor")},
        {&machine->architecture, find_info(topology, "Architecture")},
    };

    for (size_t i = 0; i < NML_COUNT(strings); i++) {
        if (nml_string_set(strings[i].slot, strings[i].value) < 0) {
            return -ENOMEM;
        }
    }
    if (machine->model) {
        nml_tidy_processor_name(machine->model);
    }
    machine->cpu_family = number_in(find_info(topology, "CPUFamilyNumber"));
    machine->cpu_model = number_in(find_info(topology, "CPUModelNumber"));
    if (nml_platform_is_virtual(find_info(topology, "DMISysVendor"),
                                find_info(topology, "DMIProductName"))) {
        machine->virtual_machine = NML_YES;
    }
    return 0;
}

static int64_t cache_bytes(const struct hwloc_obj *cache)
{
    const bool plausible =
        cache && cache->attr->cache.size > 0 && cache->attr->cache.size >> 40 == 0;

    return plausible ? (int64_t)cache->attr->cache.size : NML_UNKNOWN;
}

static int add_package(hwloc_topology_t topology, struct hwloc_obj *object,
                       struct nml_machine *machine)
{
    struct nml_package *package = nml_machine_add_package(
        machine, object->os_index <= INT_MAX ? (int)object->os_index : NML_UNKNOWN);

    (void)topology;
    if (!package) {
        return -ENOMEM;
    }
    package->cpus = nml_idset_of_bitmap(object->cpuset);
    return 0;
}

static int add_core(hwloc_topology_t topology, struct hwloc_obj *object,
                    struct nml_machine *machine)
{
    const struct nml_idset cpus = nml_idset_of_bitmap(object->cpuset);
    struct nml_core *core = nml_machine_add_core(machine, &cpus);

    if (!core) {
        return -ENOMEM;
    }
    core->l1d_bytes =
        cache_bytes(hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L1CACHE, object));
    core->l2_bytes =
        cache_bytes(hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L2CACHE, object));
    return 0;
}

static int add_l3_group(hwloc_topology_t topology, struct hwloc_obj *object,
                        struct nml_machine *machine)
{
    const struct nml_idset cpus = nml_idset_of_bitmap(object->cpuset);
    struct nml_l3_group *group = nml_machine_add_l3_group(machine, &cpus);

    (void)topology;
    if (!group) {
        return -ENOMEM;
    }
    group->size_bytes = cache_bytes(object);
    return 0;
}

static int add_cpu(hwloc_topology_t topology, struct hwloc_obj *object, struct nml_machine *machine)
{
    (void)topology;
    nml_idset_add(&machine->cpus, hwloc_bitmap_first(object->cpuset));
    return 0;
}

static int read_cpus(hwloc_topology_t topology, struct nml_machine *machine)
{
    static const struct {
        hwloc_obj_type_t type;
        int (*add)(hwloc_topology_t, struct hwloc_obj *, struct nml_machine *);
    } readers[] = {
        {HWLOC_OBJ_PU, add_cpu},
        {HWLOC_OBJ_PACKAGE, add_package},
        {HWLOC_OBJ_CORE, add_core},
        {HWLOC_OBJ_L3CACHE, add_l3_group},
    };
    int rc = 0;

    machine->cpus = (struct nml_idset){0};
    machine->cores.unknown = false;
    machine->l3_groups.unknown = false;
    for (size_t i = 0; i < NML_COUNT(readers); i++) {
        struct hwloc_obj *object = NULL;

        while (rc == 0 &&
               (object = hwloc_get_next_obj_by_type(topology, readers[i].type, object))) {
            rc = readers[i].add(topology, object, machine);
        }
    }
    return rc;
}

static struct nml_core_rating rate_cpu(hwloc_topology_t topology, int cpu)
{
    struct nml_core_rating rating = {NML_MAYBE, NML_UNKNOWN, NML_UNKNOWN};
    const struct hwloc_obj *unit = hwloc_get_pu_obj_by_os_index(topology, (unsigned)cpu);
    const int kind = unit ? hwloc_cpukinds_get_by_cpuset(topology, unit->cpuset, 0) : -1;
    struct hwloc_info_s *infos = NULL;
    unsigned count = 0;

    if (kind >= 0) {
        hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, NULL, &count, &infos, 0);
    }
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(infos[i].name, "CoreType") == 0) {
            rating.declared_efficient = nml_tristate_of(strcmp(infos[i].value, "IntelCore") != 0);
        } else if (strcmp(infos[i].name, "LinuxCapacity") == 0) {
            rating.capacity = number_in(infos[i].value);
        } else if (strcmp(infos[i].name, "FrequencyMaxMHz") == 0) {
            rating.top_khz = INT64_C(1000) * number_in(infos[i].value);
        }
    }
    return rating;
}

static int read_core_kinds(hwloc_topology_t topology, struct nml_machine *machine)
{
    struct nml_core_rating *ratings = calloc(machine->cores.count + 1, sizeof(*ratings));

    if (!ratings) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < machine->cores.count; i++) {
        ratings[i] = rate_cpu(topology, nml_idset_first(&machine->cores.items[i].cpus));
    }
    nml_assign_core_kinds(machine, ratings);
    free(ratings);
    return 0;
}

static bool exceeds(hwloc_const_bitmap_t ids, int limit)
{
    return hwloc_bitmap_next(ids, limit - 1) >= 0;
}

static int read_topology(hwloc_topology_t topology, struct nml_snapshot *snapshot,
                         struct nml_error *error)
{
    struct nml_machine *machine = &snapshot->machine;

    if (exceeds(hwloc_topology_get_topology_cpuset(topology), NML_MAX_CPUS) ||
        exceeds(hwloc_topology_get_topology_nodeset(topology), NML_MAX_NODES)) {
        return NML_FAIL(error, -EINVAL,
                        "the XML has a CPU number above %d or a node number above %d, the highest "
                        "that Linux supports",
                        NML_MAX_CPUS - 1, NML_MAX_NODES - 1);
    }
    if (read_identity(topology, snapshot) < 0 || read_cpus(topology, machine) < 0 ||
        read_core_kinds(topology, machine) < 0 || nml_xml_read_nodes(topology, machine) < 0 ||
        nml_xml_read_devices(topology, machine) < 0) {
        return -ENOMEM;
    }
    machine->allowed.memory_nodes =
        nml_idset_of_bitmap(hwloc_topology_get_allowed_nodeset(topology));
    if (!nml_idset_is_empty(&machine->cpus)) {
        machine->allowed.cpus = nml_idset_of_bitmap(hwloc_topology_get_allowed_cpuset(topology));
    } else if (nml_snapshot_warn(
                   snapshot,
                   "the XML lists no cores or CPUs; they were probably removed from the file") <
               0) {
        return -ENOMEM;
    }
    return nml_discovery_finish(snapshot);
}

static bool load(hwloc_topology_t topology, const struct nml_text *xml)
{
    /* By default hwloc drops what the cgroup forbade, and with it every memoryless node. */
    return hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
           hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
           hwloc_topology_set_xmlbuffer(topology, xml->data, (int)xml->length + 1) == 0 &&
           hwloc_topology_load(topology) == 0;
}

int nml_xml_discover(const char *xml, struct nml_snapshot *snapshot, struct nml_error *error)
{
    struct nml_text plain = {0};
    hwloc_topology_t topology;
    int version = 0;
    int rc = nml_xml_prepare(xml, &plain, &version, error);

    if (rc == 0 && version > NEWEST_XML_VERSION) {
        rc = NML_FAIL(error, -EINVAL,
                      "it is hwloc XML v%d, and numalens reads v1 and v2; convert it with hwloc "
                      "3's lstopo -i OLD.xml --export-xml-flags v2 NEW.xml",
                      version);
    }
    if (rc == 0 && hwloc_topology_init(&topology) < 0) {
        rc = -ENOMEM;
    }
    if (rc == 0) {
        rc = load(topology, &plain)
                 ? read_topology(topology, snapshot, error)
                 : NML_FAIL(error, -EINVAL,
                            "hwloc rejects this XML; export it again with lstopo FILE.xml, or set "
                            "HWLOC_XML_VERBOSE=1 to see the reason");
        hwloc_topology_destroy(topology);
    }
    nml_text_release(&plain);
    return rc;
}
