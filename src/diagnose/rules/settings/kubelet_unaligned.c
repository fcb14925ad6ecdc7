/* A Kubernetes node that lets pods spread over nodes and L3 groups. See KEPs 693 and 4800. */
#include <string.h>

#include "diagnose/check.h"
#include "import/scan.h"
#include "model/host/topology.h"

#define L3_OPTION "prefer-align-cpus-by-uncorecache"
/* The minor versions in which that option came, and in which it stopped needing a gate. */
#define L3_OPTION_ALPHA 32
#define L3_OPTION_BETA 34
/* With more, the topology manager does not start: its search grows as a power of their number. */
#define MOST_NODES_OF_TOPOLOGY_MANAGER 8

/* What the configuration lacks. */
struct gaps {
    bool static_policy;
    bool topology_policy;
    /* Unknown if it depends on a version that is unknown. */
    enum nml_tristate l3_option;
    /* There are L3 groups to align to, but not in this version. */
    bool too_old;
    int64_t minor;
};

static bool is(const char *value, const char *word)
{
    return nml_string_compare(value, word) == 0;
}

static struct gaps find_gaps(const struct nml_machine *machine, const struct nml_kubelet *kubelet)
{
    const struct nml_strings *options = &kubelet->cpu_manager_options;
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    /* Whoever distributes pods on purpose cannot have the option too. */
    const bool wants_l3 = machine->counts.l3_groups > nml_idset_count(&with_cpus) &&
                          !nml_strings_contain(options, L3_OPTION) &&
                          !nml_strings_contain(options, "distribute-cpus-across-numa") &&
                          !nml_strings_contain(options, "distribute-cpus-across-cores");
    struct gaps gaps = {
        .static_policy = !is(
            kubelet->state_policy ? kubelet->state_policy : kubelet->cpu_manager_policy, "static"),
        .topology_policy =
            nml_idset_count(&with_cpus) > 1 &&
            machine->counts.nodes <= MOST_NODES_OF_TOPOLOGY_MANAGER &&
            (!kubelet->topology_manager_policy || is(kubelet->topology_manager_policy, "none")),
        .minor = NML_UNKNOWN,
    };

    nml_scan(kubelet->version, "v1.%d", &gaps.minor);
    gaps.too_old = wants_l3 && gaps.minor >= 0 && gaps.minor < L3_OPTION_ALPHA;
    gaps.l3_option =
        wants_l3 && gaps.minor < 0 ? NML_MAYBE : nml_tristate_of(wants_l3 && !gaps.too_old);
    return gaps;
}

static void give_evidence(struct nml_check *check, const struct nml_kubelet *kubelet,
                          const struct gaps *gaps)
{
    const struct nml_counts *counts = &check->machine->counts;

    nml_check_say(check, NML_SUMMARY,
                  gaps->static_policy     ? TR("The kubelet aligns no pod to a node or an L3 group")
                  : gaps->topology_policy ? TR("The kubelet does not align pods to nodes")
                                          : TR("The kubelet does not align pods to L3 groups"));
    if (counts->l3_groups > counts->nodes) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("The host has %d node and %d L3 groups.",
                          "The host has %d nodes and %d L3 groups.", counts->nodes),
                      counts->nodes, counts->l3_groups);
    } else {
        nml_check_say(check, NML_EVIDENCE, TR("The host has %d nodes."), counts->nodes);
    }
    if (kubelet->cpu_manager_policy) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The kubelet is configured with the CPU manager policy %s, and the "
                         "topology manager policy %s."),
                      kubelet->cpu_manager_policy,
                      kubelet->topology_manager_policy ? kubelet->topology_manager_policy : "none");
    }
    if (kubelet->state_policy && kubelet->state_path &&
        !is(kubelet->state_policy, kubelet->cpu_manager_policy)) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("It last started with the CPU manager policy %s (%s)."),
                      kubelet->state_policy, kubelet->state_path);
    }
    if (gaps->l3_option == NML_YES) {
        nml_check_say(check, NML_EVIDENCE, TR("Its version, %s, has the option %s, which is off."),
                      kubelet->version, L3_OPTION);
    }
    nml_check_say(check, NML_COST,
                  TR("A pod's threads can be spread over L3 groups and nodes, away from their "
                     "memory and devices. Aligning helps pods that keep several CPUs busy, and "
                     "does little for many small ones."));
}

/* The value is JSON, which is YAML too. */
static void add_line(struct nml_check *check, const char *key, const char *value)
{
    const char *path = check->snapshot->settings.kubelet.config_path;
    const bool is_json = path && is(strrchr(path, '.'), ".json");

    nml_check_add_command(check, is_json ? "\"%s\": %s," : "%s: %s", key, value);
}

static void name_file(struct nml_check *check, const struct nml_kubelet *kubelet)
{
    if (kubelet->config_directory && !kubelet->config_path) {
        nml_check_say(check, NML_REMEDY,
                      TR("Set these in a new .conf file in %s, after the same apiVersion and kind "
                         "as in the other files there:"),
                      kubelet->config_directory);
        return;
    }
    nml_check_say(check, NML_REMEDY,
                  TR("Set these in %s, merging them with any keys of the same name:"),
                  kubelet->config_path ? kubelet->config_path : TR("the kubelet's configuration"));
}

static void give_lines(struct nml_check *check, const struct nml_kubelet *kubelet,
                       const struct gaps *gaps)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_core *core = nml_core_of_cpu(machine, nml_idset_first(&machine->cpus));

    name_file(check, kubelet);
    add_line(check, "cpuManagerPolicy", "\"static\"");
    if (gaps->static_policy && kubelet->reserves_cpu != NML_YES) {
        add_line(check, "reservedSystemCPUs",
                 nml_phrase_of("\"%s\"", core ? nml_idset_phrase(&core->cpus).text : "0").text);
    }
    if (gaps->topology_policy) {
        add_line(check, "topologyManagerPolicy", "\"best-effort\"");
    }
    if (gaps->l3_option == NML_MAYBE) {
        nml_check_say(check, NML_REMEDY,
                      TR("Its version is unknown; kubelet --version shows it. From 1.32 on, add "
                         "these for the L3 groups; from 1.34 on, the first is enough:"));
    }
    if (gaps->l3_option != NML_NO) {
        add_line(check, "cpuManagerPolicyOptions", "{\"" L3_OPTION "\": \"true\"}");
    }
    if (gaps->l3_option != NML_NO && gaps->minor < L3_OPTION_BETA) {
        add_line(check, "featureGates", "{\"CPUManagerPolicyAlphaOptions\": true}");
    }
    if (kubelet->config_directory && kubelet->config_path) {
        nml_check_say(check, NML_REMEDY, TR("The files in %s overrule it."),
                      kubelet->config_directory);
    }
    if (gaps->too_old) {
        nml_check_say(check, NML_REMEDY,
                      TR("Aligning pods to L3 groups needs version 1.32, not %s."),
                      kubelet->version);
    }
    NML_FOR_EACH (flag, kubelet->flags) {
        nml_check_say(check, NML_REMEDY,
                      TR("Move its flag --%s into that file, since a flag overrules it."), *flag);
    }
}

static void give_steps(struct nml_check *check, const struct nml_kubelet *kubelet)
{
    const char *sudo = nml_check_sudo(check);

    nml_check_say(check, NML_REMEDY,
                  TR("Drain the node, and restart the kubelet without its old state, which it "
                     "would refuse. Under k3s or RKE2, put their unit in place of kubelet:"));
    nml_check_add_command(
        check, "%ssystemctl stop kubelet && %srm -f %s && %ssystemctl start kubelet", sudo, sudo,
        nml_check_shell_word(check, kubelet->state_path ? kubelet->state_path
                                                        : "/var/lib/kubelet/cpu_manager_state"),
        sudo);
    nml_check_say(
        check, NML_REMEDY,
        TR("A container is aligned only if it asks for whole CPUs, and every container of "
           "its pod has CPU and memory requests equal to its limits. No other pod can "
           "then use those CPUs."));
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_kubelet *kubelet = &check->snapshot->settings.kubelet;
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const struct gaps gaps = find_gaps(machine, kubelet);
    /* A state that is ahead of the file means that the real configuration is elsewhere. */
    const bool known = gaps.static_policy ? kubelet->state_policy || kubelet->cpu_manager_policy
                                          : is(kubelet->cpu_manager_policy, "static");

    if (kubelet->running == NML_MAYBE) {
        nml_check_skip(check, TR("the input does not show whether this is a Kubernetes node"));
    } else if (!kubelet->state_path ||
               (nml_idset_count(&with_cpus) < 2 && machine->counts.l3_groups < 2)) {
        return;
    } else if (!known && kubelet->needs_root == NML_YES) {
        nml_check_skip_without_root(check, TR("only root can read the kubelet's configuration"));
    } else if (!known) {
        nml_check_skip(check,
                       TR("the kubelet's configuration was not found, or is not valid YAML"));
    } else if (gaps.static_policy || gaps.topology_policy || gaps.l3_option == NML_YES) {
        nml_check_report(check, NML_ADVICE, kubelet->running == NML_YES ? NML_CERTAIN : NML_LIKELY,
                         NULL);
        give_evidence(check, kubelet, &gaps);
        /* The configuration may be right already, and only wait for a restart. */
        if (!is(kubelet->cpu_manager_policy, "static") || kubelet->reserves_cpu != NML_YES ||
            gaps.topology_policy || gaps.l3_option != NML_NO) {
            give_lines(check, kubelet, &gaps);
        }
        give_steps(check, kubelet);
    } else if (gaps.l3_option == NML_MAYBE) {
        nml_check_skip(check,
                       TR("the kubelet aligns pods to nodes, but its version is unknown, and "
                          "so whether it could align them to L3 groups"));
    }
}

const struct nml_rule nml_kubelet_unaligned_rule = {
    .id = "kubelet-unaligned",
    .category = NML_CATEGORY_SETTINGS,
    .run = run,
};
