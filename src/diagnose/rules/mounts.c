/* Mount options that buy speed with data. Source: Documentation/admin-guide/ext4.rst. */
#include "diagnose/rules.h"

static const char no_barrier[] = TR_LATER(
    "the journal's writes may reach the disk out of order, so a power cut can corrupt the "
    "file system and lose data that fsync had confirmed, unless the disk's cache is protected");

static const struct {
    const char *option;
    /* Whether hardware can make it safe. */
    bool depends_on_disk;
    const char *risk;
} hazards[] = {
    {"nobarrier", true, no_barrier},
    {"barrier=0", true, no_barrier},
    {"fsync_mode=nobarrier", true, no_barrier},
    {"data=writeback", false,
     TR_LATER("after a crash, recently written files can hold stale or foreign data")},
};

static bool has(const struct nml_mount *mount, const char *option)
{
    return nml_string_has_word(mount->options, ",", option);
}

static void judge(struct nml_check *check, const struct nml_mount *mount)
{
    struct nml_phrase unsafe = {{0}};
    bool certain = false;

    for (size_t i = 0; i < NML_COUNT(hazards); i++) {
        if (has(mount, hazards[i].option)) {
            nml_phrase_append(&unsafe, TR(" and "), hazards[i].option);
            certain |= !hazards[i].depends_on_disk;
        }
    }
    if (!unsafe.text[0] || has(mount, "ro")) {
        return;
    }
    nml_check_report_on(check, NML_PROBLEM, certain ? NML_CERTAIN : NML_LIKELY, "mount",
                        mount->path);
    nml_check_say(check, NML_SUMMARY, TR("A power cut can lose data on %s"), mount->path);
    nml_check_say(check, NML_EVIDENCE, TR("It is %s, %s, mounted with %s."), mount->device,
                  mount->type, unsafe.text);
    for (size_t i = 0; i < NML_COUNT(hazards); i++) {
        if (has(mount, hazards[i].option)) {
            nml_check_say(check, NML_COST, TR("With %s, %s."), hazards[i].option,
                          TR(hazards[i].risk));
        }
    }
    nml_check_say(check, NML_COST,
                  TR("The gain is in fsync alone, and has nothing to do with NUMA."));
    nml_check_say(check, NML_REMEDY,
                  TR("Remove %s from /etc/fstab, then unmount and mount it again."), unsafe.text);
    if (has(mount, "noatime") || has(mount, "lazytime")) {
        nml_check_say(check, NML_REMEDY, TR("The options about timestamps can stay."));
    }
}

void nml_rule_mount_unsafe(struct nml_check *check)
{
    if (check->snapshot->settings.mounts.unknown) {
        nml_check_skip(check, TR("the mounts are unknown; /proc/mounts lists them"));
    }
    NML_FOR_EACH (mount, check->snapshot->settings.mounts) {
        judge(check, mount);
    }
}
