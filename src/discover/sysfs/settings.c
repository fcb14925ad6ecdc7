#include "discover/sysfs/sysfs.h"

#include <limits.h>
#include <string.h>

#include "discover/sysfs/srat.h"
#include "import/tools/mounts.h"

#define ACPI_DIRECTORY "sys/firmware/acpi/tables"
#define VULNERABILITY_DIRECTORY NML_CPU_DIRECTORY "/vulnerabilities"

static int read_srat(const struct nml_root *root, struct nml_settings *settings)
{
    struct nml_srat *srat = &settings->srat;
    struct nml_text table = {0};
    const int rc = nml_root_read(root, ACPI_DIRECTORY "/SRAT", &table);

    if (rc == 0) {
        srat->present = NML_YES;
        srat->needs_root = NML_NO;
        srat->cpu_domains = nml_srat_count_cpu_domains(
            (const unsigned char *)nml_text_string(&table), table.length);
    } else if (nml_root_has(root, ACPI_DIRECTORY "/SRAT")) {
        srat->present = NML_YES;
        srat->needs_root = nml_tristate_of(rc == -EACCES);
    } else if (nml_root_has(root, ACPI_DIRECTORY "/FACP")) {
        /* Every ACPI system has a FACP, so the tables are not just hidden, as in a container. */
        srat->present = NML_NO;
        srat->needs_root = NML_NO;
    }
    nml_text_release(&table);
    return rc == -EACCES ? nml_strings_add(&settings->needs_root, "SRAT") : 0;
}

static int read_slit(const struct nml_root *root, struct nml_settings *settings)
{
    struct nml_text table = {0};
    const int rc = nml_root_read(root, ACPI_DIRECTORY "/SLIT", &table);

    nml_slit_summarize((const unsigned char *)nml_text_string(&table), table.length,
                       &settings->slit);
    nml_text_release(&table);
    return rc == -EACCES ? nml_strings_add(&settings->needs_root, "SLIT") : 0;
}

static int read_command_line(const struct nml_root *root, struct nml_settings *settings)
{
    struct nml_text line = {0};
    int rc = 0;

    if (nml_root_read(root, "proc/cmdline", &line) == 0 && line.data) {
        nml_string_squeeze(line.data);
        rc = nml_string_set(&settings->kernel_command_line, line.data);
    }
    nml_text_release(&line);
    return rc;
}

static int read_memory_settings(const struct nml_root *root, struct nml_settings *settings)
{
    const int64_t balancing = nml_root_number(root, "proc/sys/kernel/numa_balancing");
    const int64_t reclaim = nml_root_number(root, "proc/sys/vm/zone_reclaim_mode");
    struct nml_phrase choices = {{0}};
    char *chosen;

    settings->zone_reclaim_mode = reclaim <= INT_MAX ? (int)reclaim : NML_UNKNOWN;
    if (balancing >= 0) {
        settings->numa_balancing = nml_tristate_of(balancing > 0);
    }
    /* "always [madvise] never" */
    nml_root_read_word(root, "sys/kernel/mm/transparent_hugepage/enabled", &choices);
    chosen = strchr(choices.text, '[');
    if (!chosen) {
        return 0;
    }
    chosen[strcspn(chosen, "]")] = '\0';
    return nml_string_set(&settings->transparent_huge_pages, chosen + 1);
}

static int read_vulnerabilities(const struct nml_root *root, struct nml_settings *settings)
{
    struct nml_strings names = {0};
    int rc = 0;

    nml_root_list(root, VULNERABILITY_DIRECTORY, &names);
    NML_FOR_EACH (name, names) {
        struct nml_phrase status;

        if (rc == 0 &&
            nml_root_read_word(root, nml_phrase_of("%s/%s", VULNERABILITY_DIRECTORY, *name).text,
                               &status) == 0) {
            rc = nml_settings_add_vulnerability(settings, *name, status.text);
        }
    }
    nml_strings_release(&names);
    return rc;
}

static int read_mounts(const struct nml_root *root, struct nml_settings *settings)
{
    struct nml_text mounts = {0};
    char *cursor;
    int rc = 0;

    if (nml_root_read(root, "proc/mounts", &mounts) < 0) {
        nml_root_read(root, "proc/self/mounts", &mounts);
    }
    cursor = mounts.data;
    for (const char *line; rc != -ENOMEM && (line = nml_take_line(&cursor));) {
        rc = nml_read_mount_line(line, settings);
    }
    nml_text_release(&mounts);
    return rc == -ENOMEM ? rc : 0;
}

int nml_sysfs_read_settings(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    static int (*const steps[])(const struct nml_root *, struct nml_settings *) = {
        read_srat,   read_slit, read_command_line, read_memory_settings, read_vulnerabilities,
        read_mounts,
    };
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(steps); i++) {
        rc = steps[i](root, &snapshot->settings);
    }
    return rc;
}
