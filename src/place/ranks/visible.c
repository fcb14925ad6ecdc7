#include "place/ranks/visible.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/scan.h"

/* In the order in which they apply: each one's numbers count what those before it have left. */
static const struct {
    const char *name;
    /* It is ignored when this other one is set. */
    const char *unless;
    enum nml_gpu_maker maker;
    /* A container runtime has acted on it, so it counts only where the driver cannot be asked. */
    bool of_container;
} variables[] = {
    {"NVIDIA_VISIBLE_DEVICES", NULL, NML_GPU_NVIDIA, true},
    {"CUDA_VISIBLE_DEVICES", NULL, NML_GPU_NVIDIA, false},
    {"ROCR_VISIBLE_DEVICES", NULL, NML_GPU_AMD, false},
    {"HIP_VISIBLE_DEVICES", NULL, NML_GPU_AMD, false},
    {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", NML_GPU_AMD, false},
    {"ASCEND_VISIBLE_DEVICES", NULL, NML_GPU_HUAWEI, true},
    {"ASCEND_RT_VISIBLE_DEVICES", NULL, NML_GPU_HUAWEI, false},
    {"CUDA_VISIBLE_DEVICES", NULL, NML_GPU_OTHER, false},
};

/* An index, or the start of one GPU's UUID. NML_UNKNOWN if it names none, or several. */
static int find(const struct nml_usable_gpus *gpus, const char *word)
{
    const char *rest = word;
    int found = NML_UNKNOWN;
    int matches = 0;
    int64_t index;

    if (nml_string_take_number(&rest, &index) == 0 && !*rest) {
        return index < gpus->count ? (int)index : NML_UNKNOWN;
    }
    for (int i = 0; i < gpus->count; i++) {
        if (strlen(word) > strlen("GPU-") &&
            strncasecmp(gpus->items[i].uuid, word, strlen(word)) == 0) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : NML_UNKNOWN;
}

/* As in CUDA and ROCm, the list ends at the first entry that is invalid or repeated. */
static int narrow(struct nml_usable_gpus *gpus, const char *variable, bool *by_index,
                  struct nml_error *error)
{
    const struct nml_usable_gpus before = *gpus;
    const char *value = getenv(variable);
    struct nml_idset taken = {0};

    gpus->count = 0;
    *by_index = false;
    for (const char *rest = value ? value : ""; *rest; rest += *rest == ',') {
        struct nml_phrase word = nml_phrase_of("%.*s", (int)strcspn(rest, ","), rest);
        bool is_uuid;
        int index;

        rest += strcspn(rest, ",");
        nml_string_squeeze(word.text);
        is_uuid =
            nml_string_starts_with(word.text, "GPU-") || nml_string_starts_with(word.text, "MIG-");
        index = is_uuid && before.count == 1 ? 0 : find(&before, word.text);
        if (index < 0 && is_uuid) {
            return NML_FAIL(
                error, -EINVAL,
                "cannot tell which GPU %s in %s is, since only a loaded driver on this host shows "
                "UUIDs, and none of MIG; give numbers instead, or name the GPU with --near",
                nml_string_shell_word(word.text).text, variable);
        }
        if (index < 0 || nml_idset_has(&taken, index)) {
            break;
        }
        *by_index |= !is_uuid;
        nml_idset_add(&taken, index);
        gpus->items[gpus->count++] = before.items[index];
    }
    return gpus->count > 0 ? 0
                           : NML_FAIL(error, -EINVAL,
                                      "%s='%s' leaves no GPU; it can choose among numbers below %d",
                                      variable, value, before.count);
}

/* Unless told, CUDA puts the fastest first. Telling it would change which GPUs a job gets. */
static bool may_reorder(const struct nml_gpus *gpus, const struct nml_usable_gpus *usable)
{
    const char *order = getenv("CUDA_DEVICE_ORDER");
    bool mixed = false;

    if (gpus->maker != NML_GPU_NVIDIA || usable->count < 2) {
        return false;
    }
    for (int i = 1; i < usable->count; i++) {
        mixed |= nml_string_compare(gpus->items[usable->items[i].number]->pci_id,
                                    gpus->items[usable->items[0].number]->pci_id) != 0;
    }
    return order && *order ? strcmp(order, "PCI_BUS_ID") != 0 : mixed;
}

/* hwloc's names rsmi0, rsmi1 and so on give ROCm's order, which need not be the bus's. */
static void list_all(const struct nml_gpus *gpus, struct nml_usable_gpus *usable)
{
    struct nml_idset named = {0};

    for (int i = 0; i < gpus->count; i++) {
        int64_t index;

        if (nml_scan(gpus->items[i]->name, "rsmi%d", &index) && index < gpus->count) {
            usable->items[index].number = i;
            nml_idset_add(&named, (int)index);
        }
    }
    for (int i = 0; nml_idset_count(&named) < gpus->count && i < gpus->count; i++) {
        usable->items[i].number = i;
    }
    usable->count = gpus->count;
}

int nml_find_visible_gpus(const struct nml_root *root, const struct nml_gpus *gpus,
                          struct nml_visible_gpus *visible, struct nml_error *error)
{
    struct nml_usable_gpus usable = {0};
    bool by_index = true;
    bool from_driver;
    int rc = 0;

    *visible = (struct nml_visible_gpus){0};
    if (root) {
        nml_read_usable_gpus(root, gpus, &usable);
    }
    from_driver = usable.count > 0;
    if (!from_driver) {
        list_all(gpus, &usable);
    }
    visible->order_unknown = may_reorder(gpus, &usable);
    for (size_t i = 0; rc == 0 && gpus->count > 0 && i < NML_COUNT(variables); i++) {
        const char *value = getenv(variables[i].name);

        /* A container's may also be "all", "void" or a path. */
        if (value && variables[i].maker == gpus->maker &&
            !(variables[i].unless && getenv(variables[i].unless)) &&
            !(variables[i].of_container &&
              (from_driver || !*value || value[strspn(value, "0123456789,")]))) {
            visible->variable = variables[i].name;
            rc = narrow(&usable, variables[i].name, &by_index, error);
        }
    }
    visible->order_unknown &= by_index;
    for (int i = 0; rc == 0 && i < usable.count; i++) {
        rc = nml_ids_add(&visible->numbers, usable.items[i].number);
    }
    return rc;
}
