#include "discover/sysfs.h"

#include "discover/srat.h"

#define ACPI_DIRECTORY "sys/firmware/acpi/tables"

static void read_srat(const struct nml_root *root, struct nml_srat *srat)
{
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
}

int nml_sysfs_read_settings(const struct nml_root *root, struct nml_settings *settings)
{
    struct nml_text line = {0};
    int rc = 0;

    read_srat(root, &settings->srat);
    if (nml_root_read(root, "proc/cmdline", &line) == 0 && line.data) {
        nml_string_squeeze(line.data);
        rc = nml_string_set(&settings->kernel_command_line, line.data);
    }
    nml_text_release(&line);
    return rc;
}
