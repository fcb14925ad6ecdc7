/* dmidecode's Memory Device records, or what grep has left of them, as rows of values. */
#pragma once

#include "import/paste.h"

/* In the order in which dmidecode prints them. */
enum nml_dmi_key {
    NML_DMI_NONE,
    NML_DMI_SIZE,
    NML_DMI_LOCATOR,
    NML_DMI_BANK,
    NML_DMI_TYPE,
    NML_DMI_TYPE_DETAIL,
    NML_DMI_RATED_SPEED,
    NML_DMI_RANK,
    NML_DMI_SPEED,
    NML_DMI_TECHNOLOGY,
    NML_DMI_PERSISTENT_SIZE,
    NML_DMI_KEY_COUNT,
};

struct nml_dmi_field {
    enum nml_dmi_key key;
    const char *value;
    /* The number that `uniq -c` has put before it, or 0. */
    int64_t count;
};

/* The values point into the paste's lines; NULL for a line that is not there. */
struct nml_dmi_row {
    const char *values[NML_DMI_KEY_COUNT];
};

/* The output of one command. */
struct nml_dmi_list {
    NML_LIST(struct nml_dmi_row) rows;
    bool has[NML_DMI_KEY_COUNT];
    /* So its order is no longer that of the slots. */
    bool sorted;
};

struct nml_dmi_field nml_dmi_field_of(const char *line);

/* 0 for an empty slot, NML_UNKNOWN for anything but a size. The value may be NULL. */
int64_t nml_dmi_size_bytes(const char *value);

/* Whether it is 0 or, like a DRAM module's, a power of two or three times that. */
bool nml_dmi_is_usual_size(int64_t bytes);

/* 0 for anything but a speed. The value may be NULL. */
int64_t nml_dmi_speed_mts(const char *value);

/*
 * Pairs the lists of separate greps, and adds the slots to the part. *uneven: some lack a line that
 * others have.
 */
int nml_dmi_add_slots(struct nml_paste *paste, struct nml_dmi_list *lists, size_t count,
                      bool *uneven);
