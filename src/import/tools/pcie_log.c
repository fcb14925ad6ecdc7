/*
 * The kernel's "available PCIe bandwidth" lines. Source: __pcie_print_link_status() in
 * drivers/pci/pci.c, which since Linux 4.17 prints one of
 *   mlx5_core 0000:41:00.0: 63.008 Gb/s available PCIe bandwidth (8 GT/s x8 link)
 *   pci 0000:41:00.0: 63.008 Gb/s available PCIe bandwidth, limited by 8 GT/s x8 link at
 *       0000:40:01.1 (capable of 126.016 Gb/s with 8 GT/s x16 link)
 * Later releases write a speed as "8.0 GT/s PCIe".
 */
#include <math.h>
#include <string.h>

#include "import/tools/pasted_device.h"

#define PHRASE "Gb/s available PCIe bandwidth"
#define MOST_IDLE_LINES 200

struct report {
    struct nml_phrase address;
    enum nml_device_kind kind;
    struct nml_pcie_link link;
};

static const char *read_link(const char *text, double *speed_gts, int *width)
{
    const char *lanes = text ? strstr(text, " x") : NULL;

    if (!lanes || !strstr(lanes, " link")) {
        return NULL;
    }
    *speed_gts = nml_link_speed_gts(text);
    *width = nml_link_width(lanes);
    return lanes;
}

/* Only network drivers print the line themselves; "pci" prints it for any device. */
static bool read_device(const char *line, const char *end, struct report *report)
{
    for (const char *word = line, *driver = NULL; word < end;) {
        if (nml_scan_pci_address(word, &report->address)) {
            report->kind =
                !driver || nml_scan(driver, "pci") ? NML_DEVICE_OTHER : NML_DEVICE_NETWORK;
            return true;
        }
        driver = word;
        word += strcspn(word, " ]") + 1;
    }
    return false;
}

static bool read_report(const char *line, struct report *report)
{
    const char *phrase = strstr(line, PHRASE);
    struct nml_pcie_link *link = &report->link;
    const char *rest;

    if (!phrase || !read_device(line, phrase, report)) {
        return false;
    }
    *link = (struct nml_pcie_link){.slot_speed_gts = NAN, .slot_width = NML_UNKNOWN};
    if (read_link(nml_scan(phrase, PHRASE " ("), &link->speed_gts, &link->width)) {
        link->device_speed_gts = link->speed_gts;
        link->device_width = link->width;
        return true;
    }
    rest = read_link(nml_scan(phrase, PHRASE ", limited by"), &link->speed_gts, &link->width);
    return rest && read_link(nml_scan(strstr(rest, "Gb/s with"), "Gb/s with"),
                             &link->device_speed_gts, &link->device_width);
}

static bool claims(const struct nml_paste *paste)
{
    struct report report;

    return read_report(paste->line, &report);
}

/* Returns 1 if the line is from another boot or machine. */
static int add_report(struct nml_paste *paste, struct nml_device_finder *finder,
                      const struct report *report)
{
    struct nml_device *device;
    int rc = nml_paste_find_device(paste, finder, report->address.text, &device);

    if (rc < 0) {
        return rc;
    }
    if (device && (device->pcie.width != report->link.width ||
                   device->pcie.speed_gts != report->link.speed_gts)) {
        return 1;
    }
    nml_paste_use(paste);
    if (device) {
        device->kind = report->kind == NML_DEVICE_OTHER ? device->kind : report->kind;
        return 0;
    }
    rc = nml_paste_add_device(paste, report->kind, NULL, report->address.text, &device);
    if (rc == 0) {
        device->pcie = report->link;
    }
    return rc;
}

static int read_log(struct nml_paste *paste)
{
    struct nml_device_finder finder = {0};
    struct report report;
    int rc = 0;

    do {
        if (!read_report(paste->line, &report)) {
            continue;
        }
        if (report.link.width > 0 && report.link.speed_gts > 0) {
            rc = add_report(paste, &finder, &report);
        } else {
            /* A virtual function has no link of its own. */
            nml_paste_use(paste);
        }
    } while (rc == 0 && nml_paste_next(paste) && paste->idle_lines <= MOST_IDLE_LINES);
    nml_device_finder_release(&finder);
    return NML_MIN(rc, 0);
}

const struct nml_importer nml_pcie_log_importer = {"dmesg", claims, read_log};
