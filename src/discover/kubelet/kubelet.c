#include "discover/kubelet/kubelet.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/units.h"
#include "import/scan.h"
#include "os/cpu.h"
#include "os/spawn/child.h"
#include "os/tasks.h"

#define USUAL_DIRECTORY "/var/lib/kubelet"
#define VERSION_TIMEOUT_NS (5 * NML_SECOND)

/* Without one of these, the processes are not searched. */
static const char *const signs[] = {
    "var/lib/kubelet",
    "var/lib/rancher",
    "etc/kubernetes",
    "home/kubernetes",
    "sys/fs/cgroup/kubepods",
    "sys/fs/cgroup/kubepods.slice",
    "sys/fs/cgroup/cpuset/kubepods",
    "sys/fs/cgroup/cpuset/kubepods.slice",
};

/* If no command line names the file: kubeadm's, Kubespray's, EKS's two, GKE's, OpenShift's. */
static const char *const usual_files[] = {
    "/var/lib/kubelet/config.yaml",         "/etc/kubernetes/kubelet-config.yaml",
    "/etc/kubernetes/kubelet/config.json",  "/etc/kubernetes/kubelet/kubelet-config.json",
    "/home/kubernetes/kubelet-config.yaml", "/etc/kubernetes/kubelet.conf",
};

static const char *const usual_directories[] = {
    "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d",
    "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d",
};

/* Any user can call a process kubelet, and so can root in a container. */
static bool is_kubelet(const struct nml_root *root, int pid)
{
    struct nml_phrase name = {{0}};
    struct nml_text status = {0};
    bool genuine;

    nml_root_read_word(root, nml_process_file(pid, "comm").text, &name);
    if (strcmp(name.text, "kubelet") != 0) {
        return false;
    }
    nml_root_read(root, nml_process_file(pid, "status").text, &status);
    genuine =
        !root->live ||
        (nml_string_starts_with(nml_field_phrase(nml_text_string(&status), "Uid").text, "0 ") &&
         !strchr(nml_field_phrase(nml_text_string(&status), "NSpid").text, ' '));
    nml_text_release(&status);
    return genuine;
}

/* Leaves the words, each ended by a zero byte; none if no kubelet runs. */
static void read_command(const struct nml_root *root, struct nml_text *command)
{
    struct nml_ids pids = {0};

    nml_list_tasks(root, NML_UNKNOWN, &pids);
    NML_FOR_EACH (pid, pids) {
        if (command->length == 0 && is_kubelet(root, *pid)) {
            nml_root_read(root, nml_process_file(*pid, "cmdline").text, command);
        }
    }
    free(pids.items);
}

/* Steps to the next "--flag=value" or "--flag value". Returns the value, or NULL after the last. */
static const char *next_flag(const struct nml_text *command, size_t *at, struct nml_phrase *flag)
{
    while (*at < command->length) {
        const char *word = command->data + *at;
        const size_t length = strcspn(word, "=");

        *at += strlen(word) + 1;
        if (nml_string_starts_with(word, "--") && (word[length] || *at < command->length)) {
            *flag = nml_phrase_of("%.*s", (int)length - 2, word + 2);
            return word[length] ? word + length + 1 : command->data + *at;
        }
    }
    return NULL;
}

static const char *flag_value(const struct nml_text *command, const char *name)
{
    const char *last = NULL;
    struct nml_phrase flag;
    size_t at = 0;

    for (const char *value; (value = next_flag(command, &at, &flag));) {
        last = strcmp(flag.text, name) == 0 && *value ? value : last;
    }
    return last;
}

static int take_file(const struct nml_root *root, const char *path, struct nml_kubelet *kubelet)
{
    struct nml_text content = {0};
    int rc = nml_root_read(root, path + strspn(path, "/"), &content);

    rc = rc < 0 ? rc : nml_kubelet_take_file(kubelet, &content);
    nml_text_release(&content);
    return rc;
}

static int take_drop_ins(const struct nml_root *root, const char *directory,
                         struct nml_kubelet *kubelet)
{
    struct nml_strings names = {0};
    int rc = nml_root_list(root, directory + strspn(directory, "/"), &names);

    NML_FOR_EACH (name, names) {
        const char *suffix = strrchr(*name, '.');

        if (rc == 0 && suffix && strcmp(suffix, ".conf") == 0) {
            rc = take_file(root, nml_phrase_of("%s/%s", directory, *name).text, kubelet);
        }
    }
    nml_strings_release(&names);
    return rc;
}

/* On most hosts, /etc/kubernetes/kubelet.conf has credentials instead. */
static const char *find_usual_file(const struct nml_root *root)
{
    struct nml_text content = {0};
    const char *found = NULL;

    for (size_t i = 0; !found && i < NML_COUNT(usual_files); i++) {
        const int rc = nml_root_read(root, usual_files[i] + 1, &content);

        if (rc == -EACCES || (rc == 0 && !strstr(usual_files[i], ".conf")) ||
            strstr(nml_text_string(&content), "KubeletConfiguration")) {
            found = usual_files[i];
        }
    }
    nml_text_release(&content);
    return found;
}

static int read_configuration(const struct nml_root *root, const struct nml_text *command,
                              struct nml_kubelet *kubelet)
{
    const char *path = command->length > 0 ? flag_value(command, "config") : find_usual_file(root);
    const char *directory = flag_value(command, "config-dir");
    struct nml_phrase flag;
    size_t at = 0;
    int rc;

    for (size_t i = 0; command->length == 0 && i < NML_COUNT(usual_directories); i++) {
        directory = nml_root_has(root, usual_directories[i] + 1) ? usual_directories[i] : directory;
    }
    rc = command->length > 0 || path || directory ? 0 : -ENOENT;
    if (nml_string_set(&kubelet->config_path, path) < 0 ||
        nml_string_set(&kubelet->config_directory, directory) < 0 ||
        nml_string_set(&kubelet->cpu_manager_policy, "none") < 0 ||
        nml_string_set(&kubelet->topology_manager_policy, "none") < 0) {
        return -ENOMEM;
    }
    kubelet->reserves_cpu = NML_NO;
    rc = rc < 0 || !path ? rc : take_file(root, path, kubelet);
    rc = rc < 0 || !directory ? rc : take_drop_ins(root, directory, kubelet);
    for (const char *value; rc == 0 && (value = next_flag(command, &at, &flag));) {
        rc = nml_kubelet_take_flag(kubelet, flag.text, value);
    }
    if (rc < 0) {
        nml_string_set(&kubelet->cpu_manager_policy, NULL);
        nml_string_set(&kubelet->topology_manager_policy, NULL);
        nml_strings_release(&kubelet->cpu_manager_options);
        kubelet->cpu_manager_options.unknown = true;
        kubelet->reserves_cpu = NML_MAYBE;
        kubelet->needs_root = rc == -EACCES ? NML_YES : NML_MAYBE;
    }
    return rc == -ENOMEM ? rc : 0;
}

static int read_state(const struct nml_root *root, const char *directory,
                      struct nml_kubelet *kubelet)
{
    const struct nml_phrase path = nml_phrase_of("%s/cpu_manager_state", directory);
    struct nml_text content = {0};
    json_t *state;
    int rc = nml_string_set(&kubelet->state_path, path.text);

    if (nml_root_read(root, path.text + strspn(path.text, "/"), &content) == -EACCES) {
        kubelet->needs_root = NML_YES;
    }
    state = json_loads(nml_text_string(&content), 0, NULL);
    rc = rc < 0 ? rc
                : nml_string_set(&kubelet->state_policy,
                                 json_string_value(json_object_get(state, "policyName")));
    json_decref(state);
    nml_text_release(&content);
    return rc;
}

/* No file has the version, so the program is asked, if root runs it and only root can edit it. */
static int ask_version(char *program, struct nml_kubelet *kubelet)
{
    char *const words[] = {program, (char[]){"--version"}, NULL};
    struct nml_child child = {0};
    struct nml_error ignored;
    struct nml_phrase version;
    struct stat status;
    bool answered;

    if (*program != '/' || strcmp(strrchr(program, '/'), "/kubelet") != 0 ||
        stat(program, &status) < 0 || status.st_uid != 0 ||
        status.st_mode & (status.st_gid == 0 ? S_IWOTH : S_IWGRP | S_IWOTH)) {
        return 0;
    }
    answered = nml_child_start(&child, &(struct nml_launch){.words = words, .reads_output = true},
                               &ignored) == 0 &&
               nml_child_wait(&child, nml_now_ns() + VERSION_TIMEOUT_NS, NULL) == 0 &&
               nml_scan(child.last_words.text, "Kubernetes %w", &version);
    nml_child_stop(&child);
    return answered ? nml_string_set(&kubelet->version, version.text) : 0;
}

int nml_read_kubelet(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_kubelet *kubelet = &snapshot->settings.kubelet;
    struct nml_text command = {0};
    const char *directory;
    bool any_sign = false;
    int rc;

    for (size_t i = 0; !any_sign && i < NML_COUNT(signs); i++) {
        any_sign = nml_root_has(root, signs[i]);
    }
    if (!any_sign) {
        /* A dump may just have left these out. */
        kubelet->running = root->live ? NML_NO : NML_MAYBE;
        return 0;
    }
    read_command(root, &command);
    directory = flag_value(&command, "root-dir");
    kubelet->running = nml_tristate_of(command.length > 0);
    rc = read_configuration(root, &command, kubelet);
    rc = rc < 0 ? rc : read_state(root, directory ? directory : USUAL_DIRECTORY, kubelet);
    if (rc == 0 && root->live && command.length > 0) {
        rc = ask_version(command.data, kubelet);
    }
    /* An empty directory is what removing the package leaves. */
    if (command.length == 0 && !kubelet->config_path && !kubelet->config_directory &&
        !kubelet->state_policy && kubelet->needs_root != NML_YES) {
        nml_record_release(&nml_kubelet_schema, kubelet);
        kubelet->running = root->live ? NML_NO : NML_MAYBE;
    }
    nml_text_release(&command);
    return rc;
}
