#include "discover/sysfs/sysfs.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "import/identity.h"

/* Enough for the first CPU's record. Reading all of a big host's takes tens of milliseconds. */
#define CPUINFO_HEAD_BYTES 8192
#define LAST_32_BIT_ARM 7

static int set_if_any(char **slot, const char *value)
{
    return value && *value && !*slot ? nml_string_set(slot, value) : 0;
}

static int small_number(const char *cpuinfo, const char *key)
{
    const int64_t value = nml_field_number(cpuinfo, key);

    return value <= INT_MAX ? (int)value : NML_UNKNOWN;
}

static int read_processor(const char *cpuinfo, struct nml_machine *machine)
{
    const struct nml_phrase implementer = nml_field_phrase(cpuinfo, "CPU implementer");
    const struct nml_phrase part = nml_field_phrase(cpuinfo, "CPU part");

    if (set_if_any(&machine->model, nml_arm_processor_name(implementer.text, part.text)) < 0 ||
        set_if_any(&machine->model, nml_field_phrase(cpuinfo, "model name").text) < 0 ||
        set_if_any(&machine->model, nml_field_phrase(cpuinfo, "Model Name").text) < 0 ||
        set_if_any(&machine->model, nml_field_phrase(cpuinfo, "cpu").text) < 0 ||
        set_if_any(&machine->vendor, nml_field_phrase(cpuinfo, "vendor_id").text) < 0) {
        return -ENOMEM;
    }
    if (machine->model) {
        nml_tidy_processor_name(machine->model);
    }
    if (machine->vendor) {
        machine->cpu_family = small_number(cpuinfo, "cpu family");
        machine->cpu_model = small_number(cpuinfo, "model");
    }
    if (small_number(cpuinfo, "CPU architecture") == LAST_32_BIT_ARM) {
        return set_if_any(&machine->architecture, "armv7l");
    }
    return set_if_any(&machine->architecture,
                      implementer.text[0] ? "aarch64" : nml_field_phrase(cpuinfo, "arch").text);
}

static int read_flags(const char *cpuinfo, struct nml_machine *machine)
{
    const char *x86 = nml_find_field(cpuinfo, "flags");
    const char *flags = x86 ? x86 : nml_find_field(cpuinfo, "Features");
    struct nml_text line = {0};
    int rc = 0;

    if (flags) {
        nml_text_add(&line, flags, strcspn(flags, "\r\n"));
        rc = set_if_any(&machine->cpu_flags, line.data);
    }
    return nml_text_release(&line) < 0 ? -ENOMEM : rc;
}

static enum nml_tristate is_virtual(const struct nml_root *root, const char *cpuinfo)
{
    const char *flags = nml_find_field(cpuinfo, "flags");
    struct nml_phrase vendor = {{0}};
    struct nml_phrase product = {{0}};

    nml_root_read_word(root, "sys/class/dmi/id/sys_vendor", &vendor);
    nml_root_read_word(root, "sys/class/dmi/id/product_name", &product);
    if ((flags && nml_string_has_word(flags, " \r\n", "hypervisor")) ||
        nml_platform_is_virtual(vendor.text, product.text)) {
        return NML_YES;
    }
    return flags || vendor.text[0] ? NML_NO : NML_MAYBE;
}

static int read_live_host(struct nml_snapshot *snapshot)
{
    const time_t now = time(NULL);
    char stamp[sizeof("2000-01-01T00:00:00Z")] = "";
    struct utsname system = {0};
    struct tm utc;

    snapshot->host.as_root = nml_tristate_of(geteuid() == 0);
    uname(&system);
    if (gmtime_r(&now, &utc)) {
        strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", &utc);
    }
    if (set_if_any(&snapshot->host.name, system.nodename) < 0 ||
        set_if_any(&snapshot->host.kernel, system.release) < 0 ||
        set_if_any(&snapshot->host.taken_at, stamp) < 0) {
        return -ENOMEM;
    }
    return set_if_any(&snapshot->machine.architecture, system.machine);
}

static int read_dumped_host(const struct nml_root *root, struct nml_host *host)
{
    struct nml_phrase name = {{0}};
    struct nml_phrase release = {{0}};
    struct nml_phrase banner;

    nml_root_read_word(root, "proc/sys/kernel/hostname", &name);
    if (nml_root_read_word(root, "proc/sys/kernel/osrelease", &release) < 0 &&
        nml_root_read_word(root, "proc/version", &banner) == 0) {
        sscanf(banner.text, "Linux version %127s", release.text);
    }
    return set_if_any(&host->name, name.text) < 0 ? -ENOMEM
                                                  : set_if_any(&host->kernel, release.text);
}

int nml_sysfs_read_identity(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_text cpuinfo = {0};
    int rc = root->live ? read_live_host(snapshot) : read_dumped_host(root, &snapshot->host);

    nml_root_read_head(root, "proc/cpuinfo", CPUINFO_HEAD_BYTES, &cpuinfo);
    if (rc == 0) {
        rc = read_processor(nml_text_string(&cpuinfo), &snapshot->machine);
    }
    if (rc == 0) {
        rc = read_flags(nml_text_string(&cpuinfo), &snapshot->machine);
    }
    snapshot->machine.virtual_machine = is_virtual(root, nml_text_string(&cpuinfo));
    nml_text_release(&cpuinfo);
    return rc;
}
