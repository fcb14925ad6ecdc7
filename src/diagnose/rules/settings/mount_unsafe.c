/* Mount options that risk data for speed. Source: Documentation/admin-guide/ext4.rst. */
#include "diagnose/check.h"
#include "diagnose/facts.h"

static const struct {
    const char *option;
    /* A disk with a protected write cache makes these safe. */
    bool disables_barriers;
} hazards[] = {
    {"nobarrier", true},
    {"barrier=0", true},
    {"fsync_mode=nobarrier", true},
    {"data=writeback", false},
};

static bool has(const struct nml_mount *mount, const char *option)
{
    return nml_string_has_word(mount->options, ",", option);
}

static void give_cost(struct nml_check *check, const struct nml_mount *mount)
{
    for (size_t i = 0; i < NML_COUNT(hazards); i++) {
        if (has(mount, hazards[i].option)) {
            nml_check_say(
                check, NML_COST,
                hazards[i].disables_barriers
                    ? TR("With %s, journal writes can reach the disk out of order. Unless the "
                         "disk's write cache is protected, a power cut can corrupt the file system "
                         "and lose data that fsync had confirmed.")
                    : TR("With %s, a crash can leave old data, or another file's data, in recently "
                         "written files."),
                hazards[i].option);
        }
    }
    nml_check_say(check, NML_COST,
                  TR("The only gain is a faster fsync, which has nothing to do with NUMA."));
}

static void judge(struct nml_check *check, const struct nml_mount *mount)
{
    struct nml_phrase unsafe = {{0}};
    bool certain = false;

    for (size_t i = 0; i < NML_COUNT(hazards); i++) {
        if (has(mount, hazards[i].option)) {
            nml_phrase_append(&unsafe, TR(" and "), hazards[i].option);
            certain |= !hazards[i].disables_barriers;
        }
    }
    if (!unsafe.text[0] || has(mount, "ro")) {
        return;
    }
    nml_check_report_on(check, NML_PROBLEM, certain ? NML_CERTAIN : NML_LIKELY, "mount",
                        mount->path);
    nml_check_say(check, NML_SUMMARY, TR("A power cut can lose data on %s"), mount->path);
    nml_check_say(check, NML_EVIDENCE, TR("The %s file system on %s is mounted with %s."),
                  mount->type, mount->device, unsafe.text);
    give_cost(check, mount);
    nml_check_say(check, NML_REMEDY,
                  TR("Remove %s from /etc/fstab, then unmount the file system and mount it again."),
                  unsafe.text);
    if (has(mount, "noatime") || has(mount, "lazytime")) {
        nml_check_say(check, NML_REMEDY, TR("The options noatime and lazytime are safe to keep."));
    }
}

static void run(struct nml_check *check)
{
    if (check->snapshot->settings.mounts.unknown) {
        nml_check_skip(check, TR("the mount options (/proc/mounts) are unknown"));
    }
    NML_FOR_EACH (mount, check->snapshot->settings.mounts) {
        judge(check, mount);
    }
    if (check->snapshot->settings.mounts_partial == NML_YES) {
        nml_check_skip(check, TR("there are more file systems than numalens reads"));
    }
}

const struct nml_rule nml_mount_unsafe_rule = {
    .id = "mount-unsafe",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
