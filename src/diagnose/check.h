/* What a rule is, and how it reports. A rule that neither reports nor skips has passed. */
#pragma once

#include "diagnose/diagnose.h"
#include "diagnose/tunables.h"

enum nml_part {
    NML_SUMMARY,
    NML_EVIDENCE, /* each call is one item */
    NML_COST,
    NML_REMEDY,
};

/* One run of one rule. */
struct nml_check {
    const struct nml_snapshot *snapshot;
    const struct nml_machine *machine;
    /* For a rule to set. */
    bool out_of_memory;

    /* The rest belongs to check.c. */
    struct nml_snapshot *results;
    const char *id;
    struct nml_finding *finding;
    struct nml_skipped_check *skipped;
    bool remedy_ends_in_command;
    struct nml_strings kept;
};

/* Each is defined in rules/CATEGORY/ID.c, and listed in diagnose.c. */
struct nml_rule {
    const char *id;
    enum nml_category category;
    void (*run)(struct nml_check *check);
    /* Only if `numalens tune` can apply the remedy: adds the settings that clear the finding. */
    int (*find_tunables)(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                         struct nml_tunables *tunables);
};

/* NULL if no rule has this id. */
const struct nml_rule *nml_rule_by_id(const char *id);

int nml_check_run(struct nml_snapshot *snapshot, const struct nml_rule *rule);

/* The rule cannot judge. The reason is a sentence without a capital letter or a full stop. */
void nml_check_skip(struct nml_check *check, const char *reason);
void nml_check_skip_without_root(struct nml_check *check, const char *reason);

/* Opens a finding about some nodes or, given NULL, about the machine. */
void nml_check_report(struct nml_check *check, enum nml_severity severity,
                      enum nml_confidence confidence, const struct nml_idset *nodes);

/* The same about something with a name; the subject is then "KIND:NAME". */
void nml_check_report_on(struct nml_check *check, enum nml_severity severity,
                         enum nml_confidence confidence, const char *kind, const char *name);

/*
 * Adds whole sentences to the open finding. The first letter becomes a capital, so the text may
 * begin with "node 1" but not with a name from the input.
 */
void nml_check_say(struct nml_check *check, enum nml_part part, const char *format, ...)
    NML_PRINTF(3);

/*
 * Adds a shell command to the remedy, or to the reason for skipping, which must so far end in a
 * colon. Commands are not translated.
 */
void nml_check_add_command(struct nml_check *check, const char *format, ...) NML_PRINTF(2);

/* "sudo ", unless numalens ran as root. */
const char *nml_check_sudo(const struct nml_check *check);

/* Arguments of any length for those two. Each lasts until the rule returns. */
const char *nml_check_id_list(struct nml_check *check, const struct nml_idset *set);
const char *nml_check_shell_word(struct nml_check *check, const char *word);

/* The same from a text, which it releases. */
const char *nml_check_keep(struct nml_check *check, struct nml_text *text);
