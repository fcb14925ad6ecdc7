/* Source: config/v1beta1/types.go in kubernetes/kubelet, and kubelet --help. */
#include "discover/kubelet/kubelet.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum setting {
    CPU_POLICY,
    CPU_OPTIONS,
    TOPOLOGY_POLICY,
    RESERVED_CPUS,
    RESERVED_RESOURCES,
};

static const struct {
    const char *key;
    const char *flag;
    enum setting setting;
} settings[] = {
    {"cpuManagerPolicy", "cpu-manager-policy", CPU_POLICY},
    {"cpuManagerPolicyOptions", "cpu-manager-policy-options", CPU_OPTIONS},
    {"topologyManagerPolicy", "topology-manager-policy", TOPOLOGY_POLICY},
    {"reservedSystemCPUs", "reserved-cpus", RESERVED_CPUS},
    {"kubeReserved", "kube-reserved", RESERVED_RESOURCES},
    {"systemReserved", "system-reserved", RESERVED_RESOURCES},
};

static int switch_option(struct nml_strings *options, const char *name, const char *value)
{
    size_t kept = 0;

    NML_FOR_EACH (option, *options) {
        if (strcmp(*option, name) == 0) {
            free(*option);
        } else {
            options->items[kept++] = *option;
        }
    }
    options->count = kept;
    /* What Go's ParseBool takes for true. */
    return nml_string_has_word("true True TRUE t T 1", " ", value) ? nml_strings_add(options, name)
                                                                   : 0;
}

/* name is that of an entry of a map, or empty. */
static int take(struct nml_kubelet *kubelet, enum setting setting, const char *name,
                const char *value)
{
    const bool is_set = *value && !nml_string_has_word("null ~", " ", value);

    switch (setting) {
    case CPU_POLICY:
        return nml_string_set(&kubelet->cpu_manager_policy, is_set ? value : "none");
    case TOPOLOGY_POLICY:
        return nml_string_set(&kubelet->topology_manager_policy, is_set ? value : "none");
    case CPU_OPTIONS:
        return switch_option(&kubelet->cpu_manager_options, name, value);
    case RESERVED_CPUS:
    case RESERVED_RESOURCES:
        if (is_set && (setting == RESERVED_CPUS ||
                       (strcmp(name, "cpu") == 0 && strpbrk(value, "123456789")))) {
            kubelet->reserves_cpu = NML_YES;
        }
        break;
    }
    return 0;
}

static const char *scalar(yaml_document_t *document, int index)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);

    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static int take_value(struct nml_kubelet *kubelet, enum setting setting, yaml_document_t *document,
                      int index)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    int rc = 0;

    if (!node || node->type != YAML_MAPPING_NODE) {
        return take(kubelet, setting, "", scalar(document, index));
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         rc == 0 && pair < node->data.mapping.pairs.top; pair++) {
        rc = take(kubelet, setting, scalar(document, pair->key), scalar(document, pair->value));
    }
    return rc;
}

static int take_document(struct nml_kubelet *kubelet, yaml_document_t *document)
{
    const yaml_node_t *top = yaml_document_get_root_node(document);
    int rc = 0;

    if (!top || top->type != YAML_MAPPING_NODE) {
        return -EINVAL;
    }
    for (const yaml_node_pair_t *pair = top->data.mapping.pairs.start;
         pair < top->data.mapping.pairs.top; pair++) {
        for (size_t i = 0; rc == 0 && i < NML_COUNT(settings); i++) {
            if (strcmp(scalar(document, pair->key), settings[i].key) == 0) {
                rc = take_value(kubelet, settings[i].setting, document, pair->value);
            }
        }
    }
    return rc;
}

int nml_kubelet_take_file(struct nml_kubelet *kubelet, const struct nml_text *content)
{
    yaml_parser_t parser;
    yaml_document_t document;
    int rc = -EINVAL;

    if (!yaml_parser_initialize(&parser)) {
        return -ENOMEM;
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)nml_text_string(content),
                                 content->length);
    if (yaml_parser_load(&parser, &document)) {
        rc = take_document(kubelet, &document);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return rc;
}

/* A map is written "cpu=500m,memory=1Gi". */
static int take_pairs(struct nml_kubelet *kubelet, enum setting setting, const char *value)
{
    struct nml_phrase pairs = nml_phrase_of("%s", value);
    char *rest = pairs.text;
    int rc = 0;

    for (char *pair; rc == 0 && (pair = strsep(&rest, ", "));) {
        const char *name = strsep(&pair, "=");

        rc = take(kubelet, setting, name, pair ? pair : "");
    }
    return rc;
}

int nml_kubelet_take_flag(struct nml_kubelet *kubelet, const char *flag, const char *value)
{
    for (size_t i = 0; i < NML_COUNT(settings); i++) {
        const enum setting setting = settings[i].setting;

        if (strcmp(flag, settings[i].flag) != 0) {
            continue;
        }
        if (setting < RESERVED_CPUS && !nml_strings_contain(&kubelet->flags, flag) &&
            nml_strings_add(&kubelet->flags, flag) < 0) {
            return -ENOMEM;
        }
        /* The flag's map replaces the file's. */
        if (setting == CPU_OPTIONS) {
            nml_strings_release(&kubelet->cpu_manager_options);
        }
        return setting == CPU_OPTIONS || setting == RESERVED_RESOURCES
                   ? take_pairs(kubelet, setting, value)
                   : take(kubelet, setting, "", value);
    }
    return 0;
}
